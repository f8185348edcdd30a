//! What changes in `[passkeys]`.

use super::{Differences, Effect, Texts, texts};
use crate::{
    language::{phrase, term},
    policy::Policy,
    say,
};

impl Differences {
    /// A new origin is both looser and stricter: another site is trusted, and what was signed at the old one is not.
    pub(super) fn passkeys(&mut self, old: &Policy, new: &Policy, is_successor: bool) {
        let voids = if is_successor { phrase("voids.on-open") } else { phrase("voids.on-all") };
        let (was, is) = (trust_in_passkeys(old), trust_in_passkeys(new));
        for what in is.difference(&was) {
            self.add(Effect::Looser, "passkeys", say!("difference.adds", what), None);
        }
        for what in was.difference(&is) {
            self.add(Effect::Stricter, "passkeys", say!("difference.removes", what), Some(voids));
        }
    }
}

fn trust_in_passkeys(policy: &Policy) -> Texts {
    let Some(passkeys) = &policy.passkeys else { return Texts::new() };
    let mut trusted = texts(&passkeys.roles, |role| say!("difference.passkeys-for", role = term(role)));
    trusted.insert(say!("difference.passkeys-at", origin = passkeys.origin));
    trusted.extend((!policy.require_hardware_keys).then(|| phrase("difference.passkeys-synced").into()));
    trusted
}
