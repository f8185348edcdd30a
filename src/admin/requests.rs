//! Proposals that only enrol or revoke passkeys, as the desk makes them. Such a *request* says nothing about the rest of
//! the policy, so it can be made again on a later version, and several can be made in one.

use std::collections::BTreeSet;

use super::edit;
use crate::{
    names::{Digest, Identity, Role, Timestamp},
    policy::{Fingerprint, GoodUntil, Key, Policy, PolicyError},
    succession::{PolicyChain, PolicyVersion},
    versions::BranchContents,
};

/// For how many days a request outlasts the version that it follows. No invitation lasts longer.
pub const MAX_DAYS: u8 = 14;
pub(super) const SECONDS_A_DAY: i64 = 24 * 60 * 60;

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct PasskeyChange {
    pub added: Vec<Enrolment>,
    pub revoked: BTreeSet<Fingerprint>,
    pub spared: BTreeSet<GoodUntil>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Enrolment {
    pub identity: Identity,
    pub name: Option<String>,
    pub roles: Vec<Role>,
    pub key: Key,
    pub valid_until: Option<Timestamp>,
}

#[derive(Debug, Clone)]
pub struct Request {
    pub digest: Digest,
    /// As its proposer claims.
    pub at: Timestamp,
    pub change: PasskeyChange,
    /// Whether it follows the version in force.
    pub is_open: bool,
    /// Whether admins can still approve it. One that has been made again on a later version waits no longer.
    pub waits: bool,
}

impl PasskeyChange {
    /// The version's text with this change, and with every revocation so far. A key that it has revoked stays as it is.
    pub fn applied_to(&self, version: &PolicyVersion) -> Result<String, PolicyError> {
        let mut text = String::from_utf8_lossy(&version.text).into_owned();
        for Enrolment { identity, name, roles, key, valid_until } in &self.added {
            text = edit::enroll(&text, identity, roles, key)?;
            text = edit::describe_signer(&text, identity, (Some(key), None), name.as_deref(), *valid_until)?;
        }
        let keys = Vec::from_iter(self.revoked.difference(&version.policy.revoked_keys).cloned());
        let spared = Vec::from_iter(self.spared.iter().filter(|it| keys.contains(&it.key)).cloned());
        edit::with_revocations_of(&edit::spare(&edit::revoke(&text, &keys)?, &keys, &spared)?, &version.policy)
    }

    /// The order in which changes are put together makes no difference.
    pub(super) fn include(&mut self, other: &Self) {
        self.added.extend(other.added.iter().cloned());
        self.added.sort_by_key(|it| (it.identity.clone(), it.key.fingerprint()));
        self.added.dedup();
        self.revoked.extend(other.revoked.iter().cloned());
        self.spared.extend(other.spared.iter().cloned());
    }

    /// Whether the proposal is this change to `previous`, to the byte.
    pub(super) fn makes(&self, previous: &PolicyVersion, proposal: &PolicyVersion) -> bool {
        let stamp = |text: String| edit::stamp(&text, previous.policy.digest, proposal.policy.proposed.as_ref()?).ok();
        self.applied_to(previous).ok().and_then(stamp).is_some_and(|text| text.as_bytes() == proposal.text)
    }

    /// `None` if the proposal changes anything else.
    fn between(previous: &PolicyVersion, proposal: &PolicyVersion) -> Option<Self> {
        let (old, new) = (&previous.policy, &proposal.policy);
        let change = Self {
            added: passkeys_added(old, new).collect(),
            revoked: &new.revoked_keys - &old.revoked_keys,
            spared: &new.good_until - &old.good_until,
        };
        let is_passkey =
            |named: &Fingerprint| old.keys().any(|(_, key, _)| key.is_passkey() && key.fingerprint() == *named);
        let is_request = change != Self::default() && change.revoked.iter().all(is_passkey);
        (is_request && change.makes(previous, proposal)).then_some(change)
    }

    /// Whether it means under `later` what it meant under `previous`, and has something left to do. A passkey that was
    /// asked for with a key that has since been revoked, or for someone who has since got another, is not wanted.
    fn outlasts(&self, previous: &Policy, later: &Policy) -> bool {
        let keys_of = |policy: &Policy, identity: &Identity| -> Vec<_> {
            let theirs = policy.keys().filter(|(signer, ..)| signer.identity == *identity);
            let others = theirs.filter(|(_, key, _)| !self.revoked.contains(&key.fingerprint()));
            others.map(|(signer, key, end)| (key.clone(), signer.roles.clone(), end, policy.is_revoked(key))).collect()
        };
        let is_as_before = |new: &Enrolment| {
            keys_of(previous, &new.identity) == keys_of(later, &new.identity) && !later.is_revoked(&new.key)
        };
        self.added.iter().all(is_as_before) && !(self.added.is_empty() && self.revoked.is_subset(&later.revoked_keys))
    }
}

/// The requests that are not in force: those that are open, and the recent ones of the rest.
pub(super) fn find(chain: &PolicyChain, contents: &BranchContents, now: Timestamp) -> Vec<Request> {
    let request = |proposal: PolicyVersion| {
        let (previous, at) = (chain.version(proposal.policy.previous?)?, proposal.policy.proposed.as_ref()?.at);
        let is_open = previous.policy.digest == chain.newest().digest;
        let is_recent = now.unix() - at.unix() <= i64::from(MAX_DAYS) * SECONDS_A_DAY;
        if at.is_well_after(now) || !is_open && !is_recent {
            return None;
        }
        let change = PasskeyChange::between(previous, &proposal)?;
        let mut later = chain.versions().iter().skip_while(|it| it.policy.previous != proposal.policy.previous);
        let waits = later.all(|later| change.outlasts(&previous.policy, &later.policy));
        Some(Request { digest: proposal.policy.digest, at, change, is_open, waits })
    };
    let unsigned = contents.digests().filter(|digest| chain.version(*digest).is_none());
    let mut requests: Vec<Request> =
        unsigned.flat_map(|digest| PolicyVersion::find(digest, contents)).filter_map(request).collect();
    requests.sort_by_key(|request| (request.is_open, request.at, request.digest));
    let mut seen = Vec::new();
    for request in requests.iter_mut().rev().filter(|request| request.waits) {
        request.waits = request.is_open || !seen.contains(&request.change);
        seen.push(request.change.clone());
    }
    requests
}

/// The entries of `new` for passkeys that `old` does not list.
pub(super) fn passkeys_added<'a>(old: &'a Policy, new: &'a Policy) -> impl Iterator<Item = Enrolment> + 'a {
    let is_new = |key: &Key| key.is_passkey() && old.keys().all(|(_, listed, _)| listed != key);
    new.keys().filter(move |(_, key, _)| is_new(key)).map(|(signer, key, valid_until)| Enrolment {
        identity: signer.identity.clone(),
        name: signer.name.clone(),
        roles: signer.roles.clone(),
        key: key.clone(),
        valid_until,
    })
}
