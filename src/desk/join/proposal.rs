//! Putting a change of passkeys on the policy's branch.

use std::time::Instant;

use super::ceremony::Proven;
use crate::{
    admin::{
        requests::{PasskeyChange, Request},
        versions::{Administration, good_until_now},
    },
    desk::{
        repository::Repository,
        visit::{Failure, Outcome},
    },
    language::{Worded, phrase},
    policy::{Fingerprint, Policy, Unauthorized},
    say,
    workflow::{Error, Workspace},
};

/// How many passkeys one invitation can propose, and how many of one person's can wait at once.
pub const MAX_TRIES: usize = 3;
/// Each lost race means that another writer's push landed.
const MAX_ATTEMPTS: usize = 8;

/// Returns once the remote has the change that `decide` gives, or if it gives none. It is asked again whenever the
/// branch has moved, so its limits hold however many copies of the desk there are.
pub fn propose(
    repository: &Repository,
    decide: impl Fn(&Workspace, &[Request]) -> Outcome<Option<PasskeyChange>>,
) -> Outcome<()> {
    let (_turn, mut failed) = (repository.proposing.lock(), None);
    let not_pushed = |cause: &str| Failure::from(Error::cannot(say!("desk.not-pushed", cause)));
    for _ in 0..MAX_ATTEMPTS {
        repository.refresh_to_write(Instant::now());
        if let Some(fault) = repository.fault() {
            return Err(not_pushed(fault.cause()));
        }
        let current = repository.current().ok_or(Failure::NotFound)?;
        let workspace = repository.workspace(&current)?;
        let administration = Administration::of(&workspace)?;
        // A push can fail after the remote has taken it, and this then finds that nothing is left to do.
        let Some(change) = decide(&workspace, &administration.requests()?)? else { return Ok(()) };
        let tip = current.branches.policy().ok_or_else(|| Error::cannot(phrase("desk.no-policy-branch")))?;
        if failed.as_ref().is_some_and(|(before, _)| *before == tip) {
            break;
        }
        let (previous, next) = administration.request_after(&change, tip)?;
        match repository.mirror.propose(tip, &previous.text, &next.text, workspace.now) {
            Ok(()) => {
                repository.log(&format!("{}, version {}", summary(&change), next.policy.digest));
                repository.refresh_to_write(Instant::now());
                return Ok(());
            }
            Err(cause) => failed = Some((tip, cause.to_string())),
        }
    }
    let cause = failed.map(|(_, cause)| cause).unwrap_or_default();
    repository.log(&cause);
    Err(not_pushed(&cause))
}

/// Refuses a passkey that could not log in once the change is in force.
pub fn check_usable(workspace: &Workspace, change: &PasskeyChange, passkey: &Proven) -> Outcome<()> {
    let refused = |cause: String| Failure::Mistake(say!("desk.passkey-refused", cause));
    let after = Administration::of(workspace)?.with_change(change).map_err(|cause| refused(cause.to_string()))?;
    match after.log_in(&passkey.key, passkey.may_be_synced, workspace.now) {
        Ok(_) => Ok(()),
        Err(Unauthorized::Synced { .. }) => Err(Failure::Mistake(phrase("desk.synced-refused").into())),
        Err(cause) => Err(refused(cause.localized())),
    }
}

/// It spares what has landed. A later revocation can still spare less, and none could ever spare more.
pub fn revocation(workspace: &Workspace, key: Option<&Fingerprint>) -> Outcome<PasskeyChange> {
    let keys = Vec::from_iter(key.cloned());
    let spared = good_until_now(workspace, &keys)?.into_iter().collect();
    Ok(PasskeyChange { added: Vec::new(), revoked: keys.into_iter().collect(), spared })
}

pub fn lists(policy: &Policy, key: &Fingerprint) -> bool {
    policy.keys().any(|(_, listed, _)| listed.fingerprint() == *key)
}

fn summary(change: &PasskeyChange) -> String {
    let added = change.added.iter().map(|it| format!("to enrol {} for {}", it.key.fingerprint(), it.identity));
    let revoked = change.revoked.iter().map(|key| format!("to revoke {key}"));
    format!("proposed {}", Vec::from_iter(added.chain(revoked)).join(" and "))
}
