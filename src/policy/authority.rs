//! What a key may sign or an account approve, and when.

use std::collections::BTreeSet;

use super::{Fingerprint, Key, Policy, Signer};
use crate::names::{AccountId, Identity, Role, Timestamp};

/// Why a key's signature, or an account's approval, does not count.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Unauthorized {
    #[error("the key {fingerprint}{} is revoked", .identity.as_ref().map(|name| format!(" of {name}")).unwrap_or_default())]
    Revoked { fingerprint: Fingerprint, identity: Option<Identity> },
    #[error("the key {fingerprint} is not enrolled in the policy")]
    NotEnrolled { fingerprint: Fingerprint },
    #[error("the key {fingerprint} of {identity} lapsed at {valid_until}")]
    Lapsed { fingerprint: Fingerprint, identity: Identity, valid_until: Timestamp },
    #[error("the key of {identity} is enrolled for {}, but this needs the role {}", list(.holds, " and "), list(.needs, " or "))]
    WrongRole { identity: Identity, holds: Vec<Role>, needs: Vec<Role> },
    #[error("the key {fingerprint} of {identity} is not a hardware (sk-) key, which the policy requires of people")]
    NotHardware { fingerprint: Fingerprint, identity: Identity },
    #[error("the account {account} is not enrolled in the policy")]
    AccountNotEnrolled { account: AccountId },
    #[error("the account {account} of {identity} is revoked")]
    AccountRevoked { account: AccountId, identity: Identity },
    #[error("the account {account} of {identity} lapsed at {valid_until}")]
    AccountLapsed { account: AccountId, identity: Identity, valid_until: Timestamp },
    #[error("the account {account} of {identity} is not enrolled for {needs}")]
    AccountWrongRole { account: AccountId, identity: Identity, needs: Role },
    #[error("{identity} approved with an account, and the policy requires hardware (sk-) keys of people")]
    AccountNotHardware { identity: Identity },
}

fn list(roles: &[Role], separator: &str) -> String {
    roles.iter().map(Role::to_string).collect::<Vec<_>>().join(separator)
}

impl Policy {
    /// The entry that lists the key, even as retired, lapsed or revoked. It says whose key it is, and grants nothing.
    pub fn enrolled(&self, key: &Key) -> Option<&Signer> {
        self.find(key).map(|(signer, _)| signer)
    }

    pub fn is_revoked(&self, key: &Key) -> bool {
        self.revoked_keys.contains(&key.fingerprint())
    }

    /// Who signs with `key`, if it may sign in one of these roles at that time.
    pub fn authorize(&self, key: &Key, any_of: &[Role], at: Timestamp) -> Result<&Identity, Unauthorized> {
        if self.is_revoked(key) {
            let identity = self.enrolled(key).map(|signer| signer.identity.clone());
            return Err(Unauthorized::Revoked { fingerprint: key.fingerprint(), identity });
        }
        let (signer, end) =
            self.find(key).ok_or_else(|| Unauthorized::NotEnrolled { fingerprint: key.fingerprint() })?;
        self.check_entry(signer, key, end, any_of, at).map(|()| &signer.identity)
    }

    /// Whose account it is. It grants nothing.
    pub fn holder_of(&self, account: AccountId) -> Option<&Identity> {
        self.accounts().find(|&(_, listed)| listed == account).map(|(signer, _)| &signer.identity)
    }

    /// Who approves with `account`, if it may approve in this role at that time.
    pub fn authorize_account(&self, account: AccountId, role: Role, at: Timestamp) -> Result<&Identity, Unauthorized> {
        let entry = self.accounts().find(|&(_, listed)| listed == account);
        let (signer, _) = entry.ok_or(Unauthorized::AccountNotEnrolled { account })?;
        self.check_account(signer, account, role, at).map(|()| &signer.identity)
    }

    /// Every account that the policy lists, usable or not, with its entry.
    pub fn accounts(&self) -> impl Iterator<Item = (&Signer, AccountId)> {
        self.signers.iter().filter_map(|signer| Some((signer, signer.account?)))
    }

    /// Every account that [`Policy::authorize_account`] admits in this role at that time, with its holder.
    pub fn usable_accounts(&self, role: Role, at: Timestamp) -> impl Iterator<Item = (&Identity, AccountId)> {
        let usable = self.accounts().filter(move |&(signer, id)| self.check_account(signer, id, role, at).is_ok());
        usable.map(|(signer, account)| (&signer.identity, account))
    }

    /// The distinct identities that could sign in this role at that time, in alphabetical order.
    pub fn holders(&self, role: Role, at: Timestamp) -> Vec<&Identity> {
        let mut identities: BTreeSet<_> = self.usable_keys(role, at).map(|(identity, _)| identity).collect();
        identities.extend(self.usable_accounts(role, at).map(|(identity, _)| identity));
        identities.into_iter().collect()
    }

    /// Every key that [`Policy::authorize`] admits in this role at that time, with its holder.
    pub fn usable_keys(&self, role: Role, at: Timestamp) -> impl Iterator<Item = (&Identity, &Key)> {
        let revoked: BTreeSet<_> = self.revoked_keys.iter().collect();
        self.keys()
            .filter(move |&(signer, key, end)| {
                self.check_entry(signer, key, end, &[role], at).is_ok() && !revoked.contains(&key.fingerprint())
            })
            .map(|(signer, key, _)| (&signer.identity, key))
    }

    /// Every key that the policy lists, usable or not, with its entry and its end.
    pub fn keys(&self) -> impl Iterator<Item = (&Signer, &Key, Option<Timestamp>)> {
        self.signers.iter().flat_map(|signer| signer.keys().map(move |(key, end)| (signer, key, end)))
    }

    fn find(&self, key: &Key) -> Option<(&Signer, Option<Timestamp>)> {
        self.keys().find(|&(_, listed, _)| listed == key).map(|(signer, _, end)| (signer, end))
    }

    fn check_account(
        &self,
        signer: &Signer,
        account: AccountId,
        role: Role,
        at: Timestamp,
    ) -> Result<(), Unauthorized> {
        let identity = signer.identity.clone();
        if self.revoked_accounts.contains(&account) {
            Err(Unauthorized::AccountRevoked { account, identity })
        } else if let Some(valid_until) = signer.valid_until.filter(|&end| end <= at) {
            Err(Unauthorized::AccountLapsed { account, identity, valid_until })
        } else if !signer.roles.contains(&role) {
            Err(Unauthorized::AccountWrongRole { account, identity, needs: role })
        } else if self.require_hardware_keys {
            Err(Unauthorized::AccountNotHardware { identity })
        } else {
            Ok(())
        }
    }

    fn check_entry(
        &self,
        signer: &Signer,
        key: &Key,
        end: Option<Timestamp>,
        any_of: &[Role],
        at: Timestamp,
    ) -> Result<(), Unauthorized> {
        let identity = || signer.identity.clone();
        if let Some(valid_until) = end.filter(|&end| end <= at) {
            return Err(Unauthorized::Lapsed { fingerprint: key.fingerprint(), identity: identity(), valid_until });
        }
        let Some(role) = signer.roles.iter().find(|role| any_of.contains(role)) else {
            let (holds, needs) = (signer.roles.clone(), any_of.to_vec());
            return Err(Unauthorized::WrongRole { identity: identity(), holds, needs });
        };
        if self.require_hardware_keys && !role.is_service() && !key.is_hardware() {
            return Err(Unauthorized::NotHardware { fingerprint: key.fingerprint(), identity: identity() });
        }
        Ok(())
    }
}
