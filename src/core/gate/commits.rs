//! What the shape of history shows to have landed. To be anywhere in a branch's history is not enough: drafts are there
//! too, and so is a parent that a merge took nothing from.

use super::{Files, Node, Unreadable};
use crate::{
    names::{GitId, RepoPath},
    subject::{carry, lines::MAX_TEXT_BYTES},
};

type Result<T> = std::result::Result<T, Unreadable>;

pub struct CommitLinks {
    pub tree: GitId,
    pub parents: Vec<GitId>,
}

/// Read-only access to how commits are linked.
pub trait CommitGraph {
    fn links(&self, commit: GitId) -> Result<CommitLinks>;

    fn descends_from(&self, commit: GitId, ancestor: GitId) -> Result<bool>;

    fn merge_bases(&self, one: GitId, other: GitId) -> Result<Vec<GitId>>;

    /// The oldest commit of `base`'s first-parent line that descends from `ancestor`.
    fn arrival_of(&self, ancestor: GitId, base: GitId) -> Result<GitId>;
}

/// The commit whose audit answers for a release of `commit`: itself if an integration branch stood at it, or else a merge
/// of it with the very same tree. `None` if it has landed on none of the branches whose `tips` these are.
pub fn landing_commit(graph: &dyn CommitGraph, commit: GitId, tips: &[GitId]) -> Result<Option<GitId>> {
    let (tree, mut merge) = (graph.links(commit)?.tree, None);
    for &tip in tips {
        let mut next = graph.descends_from(tip, commit)?.then_some(tip);
        while let Some(own) = next {
            if own == commit {
                return Ok(Some(commit));
            }
            let links = graph.links(own)?;
            if links.tree == tree && links.parents.iter().skip(1).any(|parent| *parent == commit) {
                merge = merge.or(Some(own));
                break;
            }
            next = links.parents.first().copied();
        }
    }
    Ok(merge)
}

/// Whether `base` has held a file as its ancestor `cut` has it, or that ancestor's edits to it. If not, the file is a
/// draft that some branch altered or dropped before it was merged, and nothing carries from it.
pub fn has_held(
    graph: &dyn CommitGraph,
    files: &dyn Files,
    [mut base, mut cut]: [GitId; 2],
    path: &RepoPath,
    has_landed_by_itself: impl Fn(GitId) -> bool,
) -> Result<bool> {
    let text_at = |commit| files.read_at(commit, path, MAX_TEXT_BYTES).map(Node::into_content);
    let Some(wanted) = text_at(cut)? else { return Ok(false) };
    while cut != base && !has_landed_by_itself(cut) {
        let arrival = graph.arrival_of(cut, base)?;
        let Some(&before) = graph.links(arrival)?.parents.first() else { return Ok(false) };
        let landed = text_at(arrival)?;
        if before == cut || landed.as_ref() == Some(&wanted) {
            break;
        }
        let [fork] = graph.merge_bases(cut, before)?[..] else { return Ok(false) };
        let (Some(old), Some(onto), Some(landed)) = (text_at(fork)?, text_at(before)?, landed) else {
            return Ok(false);
        };
        if old != wanted {
            return Ok(carry(&old, &wanted, &onto) == Some(landed));
        }
        // The branch left the file alone, so it has it from where it was cut.
        (base, cut) = (before, fork);
    }
    Ok(true)
}
