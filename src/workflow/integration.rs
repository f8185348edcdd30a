//! The branches on which a change counts as landed.

use super::{Result, Workspace};
use crate::names::{GitId, RepoPath};

impl Workspace {
    /// The policy's `integration`, or else the default base.
    pub(super) fn integration_name(&self) -> String {
        self.policy().and_then(|policy| policy.integration.clone()).unwrap_or_else(|| self.repo.default_base())
    }

    /// The tip of the integration branch, then those of the policy's other `branches`. Nothing has landed on one that
    /// this clone lacks.
    pub(crate) fn integration_tips(&self) -> Result<Vec<GitId>> {
        let name = self.integration_name();
        let mut tips = Vec::from_iter(self.repo.resolve(&name));
        let Some(policy) = self.policy().filter(|policy| !policy.branches.is_empty()) else { return Ok(tips) };
        // They are sought beside the integration branch: in CI, a local branch can have a name that a fork chose.
        let short = name.strip_prefix("refs/remotes/");
        let first = short.unwrap_or(&name).split_once('/').map(|(first, _)| first);
        let remote = first.filter(|first| short.is_some() || self.repo.remotes().iter().any(|remote| remote == first));
        let prefix = remote.map_or("refs/heads/".into(), |remote| format!("refs/remotes/{remote}/"));
        for (name, tip) in self.repo.refs_below(&prefix)? {
            let is_named = name.strip_prefix(&prefix).is_some_and(|name| policy.branches.matches(&RepoPath::new(name)));
            tips.extend((is_named && !tips.contains(&tip)).then_some(tip));
        }
        Ok(tips)
    }
}
