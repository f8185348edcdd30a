//! Whose objections and withdrawals a new policy stops counting.

use std::collections::BTreeSet;

use strum::IntoEnumIterator;

use super::{Differences, Effect, list};
use crate::{
    language::term,
    names::{PhaseKind, Role},
    policy::{Policy, Signer},
    say,
};

impl Differences {
    /// The gate finds a former signer in the earlier versions, so only a policy that names none forgets them. That a
    /// revocation voids objections is said with it.
    pub(super) fn dropped_objections(&mut self, old: &Policy, new: &Policy) {
        for (signer, key, _) in old.keys().filter(|(_, key, _)| new.previous.is_none() && !new.is_revoked(key)) {
            let kept = new.enrolled(key).filter(|now| now.identity == signer.identity);
            let holds = |signer: &Signer, role: &Role| signer.roles.contains(role);
            let is_lost = |role: &Role| holds(signer, role) && !kept.is_some_and(|now| holds(now, role));
            let lost: BTreeSet<Role> = PhaseKind::iter().map(PhaseKind::role).filter(is_lost).collect();
            if lost.is_empty() || old.is_revoked(key) {
                continue;
            }
            let (identity, roles, key) = (&signer.identity, list(lost.iter().map(term)), key.fingerprint());
            let (effect, change) = match old.has_admin() {
                true => (Effect::Neutral, say!("difference.objections-need-successor", identity, roles, key)),
                false => (Effect::Looser, say!("difference.objections-dropped", identity, roles, key)),
            };
            self.add(effect, "signers", change, None);
        }
    }

    /// A key that leaves without being revoked takes its withdrawals with it, which revives what its holder approved with
    /// a key that stays.
    pub(super) fn dropped_withdrawals(&mut self, old: &Policy, new: &Policy) {
        let is_forgotten = |key| new.previous.is_none() && new.enrolled(key).is_none() && !new.is_revoked(key);
        for (signer, key, _) in old.keys().filter(|(_, key, _)| is_forgotten(key)) {
            let identity = &signer.identity;
            if !old.has_admin()
                && old.keys().any(|(it, key, _)| it.identity == *identity && new.enrolled(key).is_some())
            {
                let change = say!("difference.withdrawals-dropped", identity, key = key.fingerprint());
                self.add(Effect::Looser, "signers", change, None);
            }
        }
    }
}
