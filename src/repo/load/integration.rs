//! The branches on which a change counts as landed.

use crate::{
    Result,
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
    let given = integration_name(repo, policy);
    // A CI job may have only the remote's copy of it, and a tag may share its name.
    let remote = repo.default_remote().unwrap_or_else(|| "origin".into());
    let spellings = [given.clone(), format!("refs/heads/{given}"), format!("refs/remotes/{remote}/{given}")];
    let found = spellings.into_iter().find_map(|name| Some((repo.resolve(&name).ok()?, name)));
    let (mut tips, name) = found.map_or((Vec::new(), given), |(tip, name)| (vec![tip], name));
    let Some(policy) = policy.filter(|policy| !policy.branches.is_empty()) else { return Ok(tips) };
    // They are sought beside the integration branch: in CI, a local branch can have a name that a fork chose.
    let short = name.strip_prefix("refs/remotes/");
    let first = short.unwrap_or(&name).split_once('/').map(|(first, _)| first);
    let remote = first.filter(|first| short.is_some() || repo.remotes().iter().any(|remote| remote == first));
    let prefix = remote.map_or("refs/heads/".into(), |remote| format!("refs/remotes/{remote}/"));
    for (name, tip) in repo.refs_below(&prefix)? {
        let is_named = name.strip_prefix(&prefix).is_some_and(|name| policy.branches.matches(&RepoPath::new(name)));
        tips.extend((is_named && !tips.contains(&tip)).then_some(tip));
    }
    Ok(tips)
}
