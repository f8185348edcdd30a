//! Revocations, which accumulate from one version to the next.

use std::collections::BTreeSet;

use super::{Fingerprint, GoodUntil, Key, Policy};
use crate::names::Digest;

impl Policy {
    /// Adds the revocations of another version. Where both revoke a key, only what both spare is spared.
    pub fn accumulate_revocations(&mut self, other: &Self) {
        let outright: BTreeSet<Fingerprint> =
            self.revoked_outright().chain(other.revoked_outright()).cloned().collect();
        self.revoked_keys.extend(other.revoked_keys.iter().cloned());
        self.revoked_accounts.extend(&other.revoked_accounts);
        self.good_until.extend(other.good_until.iter().cloned());
        self.good_until.retain(|spared| !outright.contains(&spared.key));
    }

    pub fn revokes_the_same_as(&self, other: &Self) -> bool {
        (&self.revoked_keys, &self.revoked_accounts, &self.good_until)
            == (&other.revoked_keys, &other.revoked_accounts, &other.good_until)
    }

    /// Whether the key is revoked with a `good_until`.
    pub fn was_once_good(&self, key: &Key) -> bool {
        self.good_until.iter().any(|spared| spared.key == key.fingerprint())
    }

    fn revoked_outright(&self) -> impl Iterator<Item = &Fingerprint> {
        self.revoked_keys.iter().filter(|key| self.good_until.iter().all(|spared| spared.key != **key))
    }

    /// A digest of what it revokes and spares, as a successor of `previous`.
    pub fn revocations_digest(&self, previous: Digest) -> Digest {
        let keys = self.revoked_keys.iter().map(|key| format!("key {key}\n"));
        let accounts = self.revoked_accounts.iter().map(|account| format!("account {account}\n"));
        let spared = self.good_until.iter().map(|GoodUntil { key, commit, ledger }| {
            format!("good_until {key} {commit}{}\n", String::from_iter(ledger.iter().map(|tip| format!(" {tip}"))))
        });
        let lines: BTreeSet<String> = keys.chain(accounts).chain(spared).collect();
        Digest::of(format!("previous {previous}\n{}", String::from_iter(lines)))
    }

    /// Whether its own bytes show that no earlier version revokes more. After an edit by hand they do not.
    pub fn lists_every_revocation(&self) -> bool {
        let stated = self.proposed.as_ref().and_then(|proposed| proposed.revocations);
        self.previous.is_none_or(|previous| stated == Some(self.revocations_digest(previous)))
    }
}
