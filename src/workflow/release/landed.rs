//! Whether a commit can be released: it has landed, and the policy's `adopted_at` lies behind it.

use crate::{
    findings::{Message, Remedy},
    gate::{Code, Finding, landing_commit},
    git::{Objects, Repo},
    load::{integration_name, integration_tips},
    names::GitId,
    policy::Policy,
    workflow::{Error, Result, history::History},
};

/// Audits with `audit`, from the policy's `adopted_at` up to the commit that landed `commit`.
pub fn audit_for_release(
    repo: &Repo,
    policy: &Policy,
    commit: GitId,
    audit: impl FnOnce(GitId, GitId) -> Result<History>,
) -> Result<History> {
    let (objects, branch) = (repo.objects(), integration_name(repo, Some(policy)));
    let adopted_at = policy.adopted_at.ok_or_else(|| {
        Error::cannot(
            "the policy has no adopted_at, so it does not say where a release's audit starts. An administrator adds \
             the line `adopted_at = \"COMMIT\"`, with the full id of the last commit that landed before Countersign",
        )
    })?;
    let Some(landing) = landing_commit(objects, commit, &integration_tips(repo, Some(policy))?)? else {
        let message = Message::ReleaseNotLanded { commit: commit.short(), branch };
        return Err(Finding::new(Code::NotLanded, commit, message, Remedy::ReleaseWhatLanded).into());
    };
    audit(adopted_at, landing).map_err(|error| off_the_line(objects, adopted_at, landing).unwrap_or(error))
}

/// `None` if the line holds `adopted_at`, or cannot be read to its end.
fn off_the_line(objects: &Objects, adopted_at: GitId, commit: GitId) -> Option<Error> {
    if objects.first_parents(commit).any(|it| it.map_or(true, |it| it.id == adopted_at)) {
        return None;
    }
    Some(Error::cannot(format!(
        "the policy's adopted_at, {adopted_at}, is not on the first-parent line of {}. Only a commit that came after \
         it on that line can be released",
        commit.short()
    )))
}
