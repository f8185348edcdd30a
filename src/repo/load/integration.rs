//! The branches on which a change counts as landed.
//!
//! It is not enough for a step to be somewhere in such a branch's history, since a branch that undid the step may have
//! brought it there. The steps inside a merge are judged as of that merge.

use crate::{
    Result,
    gate::{HEADS, integration_on_server},
    git::Repo,
    names::{GitId, RepoPath},
    policy::Policy,
};

/// The policy's `integration`, or else the default base.
pub fn integration_name(repo: &Repo, policy: Option<&Policy>) -> String {
    policy.and_then(|policy| policy.integration.clone()).unwrap_or_else(|| repo.default_base())
}

/// The tip of the integration branch, then those of the policy's other `branches`. Nothing has landed on one that
/// this clone lacks.
pub fn integration_tips(repo: &Repo, policy: Option<&Policy>) -> Result<Vec<GitId>> {
    tips_beside(repo, policy, &integration_ref(repo, policy).unwrap_or_default())
}

/// The tips by which a record shows what had landed before it. A fetch moves no local branch, so where the policy names
/// those, what the default remote has of them counts too.
pub fn tips_to_note(repo: &Repo, policy: Option<&Policy>) -> Result<Vec<GitId>> {
    let integration = integration_ref(repo, policy).unwrap_or_default();
    let mut tips = tips_beside(repo, policy, &integration)?;
    let Some((name, remote)) = integration.strip_prefix(HEADS).zip(repo.default_remote()) else { return Ok(tips) };
    let tracking = format!("refs/remotes/{remote}/{name}");
    // The first is the main branch's, and the newer of the two.
    match (tip_of(repo, &integration), tip_of(repo, &tracking)) {
        (None, Some(shared)) => tips.insert(0, shared),
        (Some(own), Some(shared)) if repo.objects().is_ancestor(own, shared).unwrap_or(false) => tips[0] = shared,
        _ => {}
    }
    Ok(tips.into_iter().chain(tips_beside(repo, policy, &tracking)?).fold(Vec::new(), with_tip))
}

/// The full names and tips of the policy's `branches`. They are sought beside the integration branch.
pub(super) fn other_integration_branches(repo: &Repo, policy: Option<&Policy>) -> Result<Vec<(String, GitId)>> {
    match policy.filter(|policy| !policy.branches.is_empty()) {
        Some(_) => branches_beside(repo, policy, &integration_ref(repo, policy).unwrap_or_default()),
        None => Ok(Vec::new()),
    }
}

fn tips_beside(repo: &Repo, policy: Option<&Policy>, integration: &str) -> Result<Vec<GitId>> {
    let others = branches_beside(repo, policy, integration)?.into_iter().map(|(_, tip)| tip);
    Ok(others.fold(Vec::from_iter(tip_of(repo, integration)), with_tip))
}

fn with_tip(mut tips: Vec<GitId>, tip: GitId) -> Vec<GitId> {
    tips.extend((!tips.contains(&tip)).then_some(tip));
    tips
}

fn tip_of(repo: &Repo, full_name: &str) -> Option<GitId> {
    let exists = !full_name.is_empty() && !matches!(repo.ref_target(full_name), Ok(None));
    exists.then(|| repo.resolve(full_name).ok()).flatten()
}

fn branches_beside(repo: &Repo, policy: Option<&Policy>, integration: &str) -> Result<Vec<(String, GitId)>> {
    let Some(named) = policy.map(|policy| &policy.branches).filter(|named| !named.is_empty()) else {
        return Ok(Vec::new());
    };
    let remote = integration.strip_prefix("refs/remotes/").and_then(|name| name.split_once('/'));
    let prefix = remote.map_or(HEADS.into(), |(remote, _)| format!("refs/remotes/{remote}/"));
    let mut branches = repo.refs_below(&prefix)?;
    branches.retain(|(name, _)| name.strip_prefix(&prefix).is_some_and(|name| named.matches(&RepoPath::new(name))));
    Ok(branches)
}

/// The integration branch's full name: the best that exists, or else the best.
fn integration_ref(repo: &Repo, policy: Option<&Policy>) -> Option<String> {
    let full_names = match policy.and_then(|policy| policy.integration.as_deref()) {
        _ if repo.is_server() => integration_on_server(policy, repo.current_branch().as_deref()),
        Some(name) => full_names(repo, name),
        None => full_names(repo, repo.default_base().trim_start_matches("refs/heads/")),
    };
    // One that cannot be read is not passed over for the next.
    full_names.iter().find(|name| !matches!(repo.ref_target(name), Ok(None))).or(full_names.first()).cloned()
}

/// The branches that `name` may stand for, best first. The remote's comes before the local one, which may hold a trial
/// merge or have a name that a fork chose. A tag never counts, since any writer can push one.
fn full_names(repo: &Repo, name: &str) -> Vec<String> {
    if name.starts_with("refs/") {
        return vec![name.into()];
    }
    if name.split_once('/').is_some_and(|(first, _)| repo.remotes().iter().any(|remote| remote == first)) {
        return vec![format!("refs/remotes/{name}")];
    }
    let tracking = repo.default_remote().map(|remote| format!("refs/remotes/{remote}/{name}"));
    tracking.into_iter().chain([format!("refs/heads/{name}")]).collect()
}
