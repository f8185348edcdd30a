//! What a key may sign or an account approve, and when.

use std::{collections::BTreeSet, fmt};

use super::{Fingerprint, Key, Policy, Signer};
use crate::language::{Joined, Quoted, messages};
use crate::names::{AccountId, Digest, Identity, Origin, PhaseKind, Role, Timestamp};

/// How someone proves who they are: by a key, or by an account on the forge.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Credential<'a> {
    Key(&'a Key),
    Account(AccountId),
}

messages! {
    /// Why a key's signature, or an account's approval, does not count.
    pub enum Unauthorized in "unauthorized" {
        Revoked { what: CredentialName },
        NotEnrolled { what: CredentialName },
        Lapsed { what: CredentialName, valid_until: Timestamp },
        Retired { what: CredentialName },
        WrongRole { what: CredentialName, holds: Joined<Role>, needs: Joined<Role> },
        NotHardware { what: CredentialName },
        Synced { what: CredentialName },
        NoPasskeys { what: CredentialName },
        OtherHost { what: CredentialName, origin: Origin },
        OtherOrigin { what: CredentialName, quoted: Quoted, origin: Origin },
        NotFromBrowser { what: CredentialName },
        PasskeyRole { what: CredentialName, allowed: Joined<Role>, needs: Joined<Role> },
        PasskeyRatifies { what: CredentialName },
    }
}

impl std::error::Error for Unauthorized {}

messages! {
    /// A credential, as a sentence names it.
    pub enum CredentialName in "credentials" {
        Key { fingerprint: String },
        Account { account: AccountId },
        Held { credential: Box<CredentialName>, holder: Identity },
    }
}

/// A credential as the policy lists it: in whose entry, and until when.
type ListedCredential<'a> = (&'a Signer, Credential<'a>, Option<Timestamp>);

impl Policy {
    /// Who vouches with `credential`, if it may do so in one of these roles at that time.
    pub fn authorize(
        &self,
        credential: Credential<'_>,
        any_of: &[Role],
        at: Timestamp,
    ) -> Result<&Identity, Unauthorized> {
        let listing = self.listing(credential)?;
        self.check(listing, any_of, at).map(|()| &listing.0.identity)
    }

    /// Like [`Self::authorize`], for a signature that the key's revocation spares.
    pub fn authorize_spared(&self, key: &Key, any_of: &[Role], at: Timestamp) -> Result<&Identity, Unauthorized> {
        let listing = self.find(Credential::Key(key));
        let listing = listing.ok_or_else(|| Unauthorized::NotEnrolled { what: Credential::Key(key).name() })?;
        self.check_entry(listing, any_of, at).map(|()| &listing.0.identity)
    }

    /// Like [`Self::authorize`], for a ratification. That answers for a gate that was bypassed, so no passkey signs one,
    /// although the same role may grant an exception with it.
    pub fn authorize_ratifier(&self, key: &Key, at: Timestamp) -> Result<&Identity, Unauthorized> {
        let identity = self.authorize(Credential::Key(key), &[PhaseKind::Ratification.role()], at)?;
        if key.is_passkey() { Err(Unauthorized::PasskeyRatifies { what: self.name_key(key) }) } else { Ok(identity) }
    }

    /// The entry of a credential that is neither revoked nor lapsed, whatever its roles.
    pub(super) fn current_holder(&self, credential: Credential<'_>, at: Timestamp) -> Result<&Signer, Unauthorized> {
        let listing = self.listing(credential)?;
        self.check_unrevoked(listing)?;
        check_unlapsed(listing, at).map(|()| listing.0)
    }

    pub(crate) fn name_key(&self, key: &Key) -> CredentialName {
        let credential = Credential::Key(key);
        self.enrolled(key).map_or_else(|| credential.name(), |signer| credential.held_by(signer))
    }

    fn listing(&self, credential: Credential<'_>) -> Result<ListedCredential<'_>, Unauthorized> {
        self.find(credential).ok_or_else(|| match self.revokes(credential) {
            true => Unauthorized::Revoked { what: credential.name() },
            false => Unauthorized::NotEnrolled { what: credential.name() },
        })
    }

    fn check(&self, listing: ListedCredential<'_>, any_of: &[Role], at: Timestamp) -> Result<(), Unauthorized> {
        self.check_unrevoked(listing)?;
        self.check_entry(listing, any_of, at)
    }

    fn check_unrevoked(&self, (signer, credential, _): ListedCredential<'_>) -> Result<(), Unauthorized> {
        if self.revokes(credential) { Err(Unauthorized::Revoked { what: credential.held_by(signer) }) } else { Ok(()) }
    }

    fn check_entry(&self, listing: ListedCredential<'_>, any_of: &[Role], at: Timestamp) -> Result<(), Unauthorized> {
        check_unlapsed(listing, at)?;
        let (signer, credential, _) = listing;
        let what = || credential.held_by(signer);
        let used_in: Vec<Role> = signer.roles.iter().copied().filter(|role| any_of.contains(role)).collect();
        let Some(role) = used_in.first() else {
            let (holds, needs) = (Joined::All(signer.roles.clone()), Joined::Any(any_of.to_vec()));
            return Err(Unauthorized::WrongRole { what: what(), holds, needs });
        };
        match credential {
            // No clock judges a version of the policy, so a key's end could not stop it from signing one.
            Credential::Key(key) if used_in == [Role::Admin] && signer.public_key.as_ref() != Some(key) => {
                Err(Unauthorized::Retired { what: what() })
            }
            Credential::Key(key) if key.is_passkey() => self.check_passkey(key, &used_in, what),
            Credential::Key(key) if key.is_hardware() => Ok(()),
            _ if self.require_hardware_keys && !role.is_service() => Err(Unauthorized::NotHardware { what: what() }),
            _ => Ok(()),
        }
    }

    /// Every credential that [`Policy::authorize`] admits in this role at that time, with its holder.
    pub fn usable(&self, role: Role, at: Timestamp) -> impl Iterator<Item = (&Identity, Credential<'_>)> {
        let usable =
            self.listings().filter(move |&it| it.0.roles.contains(&role) && self.check(it, &[role], at).is_ok());
        usable.map(|(signer, credential, _)| (&signer.identity, credential))
    }

    /// The distinct identities that could vouch in this role at that time.
    pub fn holders(&self, role: Role, at: Timestamp) -> BTreeSet<&Identity> {
        self.usable(role, at).map(|(identity, _)| identity).collect()
    }

    /// The entry that lists the key, even as retired, lapsed or revoked. It says whose key it is, and grants nothing.
    pub fn enrolled(&self, key: &Key) -> Option<&Signer> {
        let in_other_version =
            || self.other_versions.signers.iter().find(|it| it.keys().any(|(listed, _)| listed == key));
        self.find(Credential::Key(key)).map(|(signer, ..)| signer).or_else(in_other_version)
    }

    /// Whose account it is. It grants nothing.
    pub fn holder_of(&self, account: AccountId) -> Option<&Identity> {
        self.find(Credential::Account(account)).map(|(signer, ..)| &signer.identity)
    }

    /// Whether the key's revocation spares the step being judged, and this record is among those it found in the ledger.
    pub fn spares(&self, key: &Key, record: Digest, found: &BTreeSet<(Fingerprint, Digest)>) -> bool {
        let keys = &self.other_versions.spared_keys;
        !keys.is_empty() && keys.contains(&key.fingerprint()) && found.contains(&(key.fingerprint(), record))
    }

    pub fn is_revoked(&self, key: &Key) -> bool {
        self.revoked_keys.contains(&key.fingerprint())
    }

    /// Every key that the policy lists, usable or not, with its entry and the moment at which it lapses.
    pub fn keys(&self) -> impl Iterator<Item = (&Signer, &Key, Option<Timestamp>)> {
        self.signers.iter().flat_map(|signer| signer.keys().map(move |(key, end)| (signer, key, end)))
    }

    /// Every account that the policy lists, usable or not, with its entry.
    pub fn accounts(&self) -> impl Iterator<Item = (&Signer, AccountId)> {
        self.signers.iter().filter_map(|signer| Some((signer, signer.account?)))
    }

    /// The keys, then the accounts.
    pub fn listings(&self) -> impl Iterator<Item = ListedCredential<'_>> {
        let keys = self.keys().map(|(signer, key, end)| (signer, Credential::Key(key), end));
        keys.chain(self.accounts().map(|(signer, id)| (signer, Credential::Account(id), signer.valid_until)))
    }

    fn find(&self, credential: Credential<'_>) -> Option<ListedCredential<'_>> {
        self.listings().find(|&(_, listed, _)| listed == credential)
    }

    fn revokes(&self, credential: Credential<'_>) -> bool {
        match credential {
            Credential::Key(key) => self.is_revoked(key),
            Credential::Account(account) => self.revoked_accounts.contains(&account),
        }
    }
}

fn check_unlapsed((signer, credential, end): ListedCredential<'_>, at: Timestamp) -> Result<(), Unauthorized> {
    match end.filter(|&end| end <= at) {
        Some(valid_until) => Err(Unauthorized::Lapsed { what: credential.held_by(signer), valid_until }),
        None => Ok(()),
    }
}

impl Credential<'_> {
    fn held_by(self, signer: &Signer) -> CredentialName {
        CredentialName::Held { credential: self.name().into(), holder: signer.identity.clone() }
    }

    fn name(self) -> CredentialName {
        match self {
            Self::Key(key) => CredentialName::Key { fingerprint: key.fingerprint().to_string() },
            Self::Account(account) => CredentialName::Account { account },
        }
    }
}

impl fmt::Display for Credential<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.name().fmt(f)
    }
}
