//! Where a passkey must be used, and for what it then counts.
//!
//! These rules hold for what a passkey grants. A withdrawal or an objection only blocks, and is not held to them, so
//! that no later change of `[passkeys]` can drop one.

use super::{Ceremony, Credential, CredentialName, Key, Passkeys, Policy, Signer, Unauthorized};
use crate::{
    language::{Joined, Quoted},
    names::{Role, Timestamp},
};

impl Policy {
    /// Who may log in with this passkey at that time. Every person may look, as long as passkeys count for `reader`.
    pub fn log_in(&self, key: &Key, may_be_synced: bool, at: Timestamp) -> Result<&Signer, Unauthorized> {
        let signer = self.current_holder(Credential::Key(key), at)?;
        let mut held = signer.roles.clone();
        held.extend(held.iter().all(|role| !role.is_service()).then_some(Role::Reader));
        self.check_passkey(key, &held, || self.name_key(key))?;
        self.check_unsynced(key, may_be_synced).map(|()| signer)
    }

    /// Checks how a signature by `key` was made, which [`Self::authorize`] cannot see. `None` is a plain signature.
    pub(crate) fn check_ceremony(&self, key: &Key, ceremony: Option<&Ceremony>) -> Result<(), Unauthorized> {
        let what = || self.name_key(key);
        let Some(Ceremony { origin, may_be_synced }) = ceremony else {
            // The plain form says nothing of an origin, and so would skip every check.
            return if key.is_passkey() { Err(Unauthorized::NotFromBrowser { what: what() }) } else { Ok(()) };
        };
        let wanted = &self.passkeys_for(key, what)?.origin;
        if origin != wanted.as_str() {
            let quoted = Quoted(format!("{origin:.300}"));
            return Err(Unauthorized::OtherOrigin { what: what(), quoted, origin: wanted.clone() });
        }
        self.check_unsynced(key, *may_be_synced)
    }

    /// Checks that `key` is a passkey that counts for one of the roles that it is used in.
    pub(super) fn check_passkey(
        &self,
        key: &Key,
        used_in: &[Role],
        what: impl Fn() -> CredentialName,
    ) -> Result<(), Unauthorized> {
        let roles = &self.passkeys_for(key, &what)?.roles;
        if used_in.iter().any(|role| roles.contains(role)) {
            return Ok(());
        }
        let (allowed, needs) = (Joined::All(roles.clone()), Joined::Any(used_in.to_vec()));
        Err(Unauthorized::PasskeyRole { what: what(), allowed, needs })
    }

    fn passkeys_for(&self, key: &Key, what: impl Fn() -> CredentialName) -> Result<&Passkeys, Unauthorized> {
        let passkeys = self.passkeys.as_ref().ok_or_else(|| Unauthorized::NoPasskeys { what: what() })?;
        if !key.is_passkey_of(&passkeys.origin) {
            return Err(Unauthorized::OtherHost { what: what(), origin: passkeys.origin.clone() });
        }
        Ok(passkeys)
    }

    fn check_unsynced(&self, key: &Key, may_be_synced: bool) -> Result<(), Unauthorized> {
        if self.require_hardware_keys && may_be_synced {
            return Err(Unauthorized::Synced { what: self.name_key(key) });
        }
        Ok(())
    }
}
