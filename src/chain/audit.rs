//! The contract's rules, applied to a whole tree and not just to a change.

use schemars::JsonSchema;
use serde::Serialize;

use crate::{
    gate::{self, Finding},
    git::Trees,
    names::{GitId, RepoPath},
    workflow::{Result, Workspace},
};

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Audit {
    pub tree: GitId,
    pub files: usize,
    pub findings: Vec<Finding>,
}

/// The tree is `head`'s or, by default and without a policy, the work tree.
pub fn audit_tree(workspace: &Workspace, head: Option<&str>) -> Result<Audit> {
    let commit = workspace.repo.objects().commit(workspace.repo.resolve(head.unwrap_or("HEAD"))?)?;
    let snapshot = workspace.snapshot_unless(head)?;
    let (objects, tree) =
        snapshot.map_or_else(|| (workspace.repo.objects().clone(), commit.tree), |it| (it.objects, it.tree));
    let paths: Vec<RepoPath> = objects.diff(objects.empty_tree()?, tree)?.into_iter().map(|it| it.path).collect();
    let findings = gate::audit(&Trees::single(objects, commit.id, tree), workspace.policy(), &paths)?;
    Ok(Audit { tree, files: paths.len(), findings })
}
