//! What the gate is told about a branch, and the only way it can ask for more.

use std::collections::{BTreeMap, BTreeSet};

use crate::{
    names::{GitId, Identity, RepoPath, Slug, Timestamp},
    subject::{Change, Entry, Version},
};

/// A branch, relative to the base it would merge into.
#[derive(Debug, Clone)]
pub struct Branch {
    pub head: GitId,
    pub merge_base: GitId,
    /// The tree being judged: the head's, or a snapshot of the work tree.
    pub tree: GitId,
    /// Every path that differs between the merge base and the head.
    pub change: Change,
    /// The paths of `change` that the base has also changed or moved since the merge base.
    pub changed_on_base: Vec<RepoPath>,
    /// An added path, and another that differs from it only in case or Unicode form.
    pub collisions: Vec<(RepoPath, RepoPath)>,
    /// The commits whose author may be an enrolled signer. A merge counts for what git alone would not have made.
    pub authored: Vec<Authored>,
}

#[derive(Debug, Clone)]
pub struct Authored {
    pub author: Identity,
    pub commit: GitId,
    pub paths: Vec<RepoPath>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Side {
    /// The tip of the branch being merged into. Its rules are the ones in force.
    Base,
    MergeBase,
    Head,
}

/// What a tree holds at a path.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Node {
    Absent,
    File(Vec<u8>),
    Executable(Vec<u8>),
    /// A file larger than the reader asked for.
    TooLarge,
    Folder,
    LinkOrSubmodule,
}

impl Node {
    /// The bytes of a file, executable or not.
    pub fn into_content(self) -> Option<Vec<u8>> {
        let (Self::File(content) | Self::Executable(content)) = self else { return None };
        Some(content)
    }
}

/// What git makes of a file that both sides changed.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Merged<T> {
    Clean(T),
    /// Git is certain to stop.
    Conflict,
    /// It depends on git's diff algorithm or settings.
    Unknown,
}

/// What the base's history shows of the content that an edit was signed on.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Lineage {
    /// The base held it. The commits `over` have changed it since.
    Held { content_at: GitId, over: Vec<GitId> },
    NeverHeld {
        /// A commit that made each version of the file on the base's line, newest first. None unless the base has the
        /// integration branch's tip that the signer noted.
        versions: Vec<GitId>,
        /// The signer's merge base, if it is here and has the content. Clones differ in that, so no verdict rests on it.
        content_at: Option<GitId>,
    },
}

/// Where a tip that an approval notes stands, relative to the step being judged.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TipPosition {
    /// This clone does not have it.
    Unknown,
    Lacking,
    /// It has the step's last commit, or is another commit of the step's own line.
    Holding,
    /// One of the step's merges brought it in. If it `has_all` of the change, that had landed before the merge was made.
    Merged {
        has_all: bool,
    },
}

/// How a revert compares with the delivery that it names.
#[derive(Debug, Clone, Default)]
pub struct Undoing {
    /// The paths at which the branch does the inverse of what landed.
    pub(super) undone: BTreeSet<RepoPath>,
    /// The paths at which the delivery landed something that the branch does not undo.
    pub(super) left: BTreeSet<RepoPath>,
    /// Another revert has undone it already. The same lines may be there again, but they are another delivery's.
    pub(super) is_repeat: bool,
}

/// The repository lacks something, or holds it damaged. No verdict can be given.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Unreadable(pub String);

/// Whether any answer is yes. It stops at the first that is, or that cannot be had.
pub(super) fn any_holds(mut answers: impl Iterator<Item = Result<bool, Unreadable>>) -> Result<bool, Unreadable> {
    answers.find(|answer| *answer != Ok(false)).unwrap_or(Ok(false))
}

/// Read-only access to the three trees, and to the history between them.
pub trait Files {
    fn read(&self, side: Side, path: &RepoPath, max_bytes: usize) -> Result<Node, Unreadable>;

    /// The same, in any commit.
    fn read_at(&self, commit: GitId, path: &RepoPath, max_bytes: usize) -> Result<Node, Unreadable>;

    fn version(&self, side: Side, path: &RepoPath) -> Result<Option<Version>, Unreadable>;

    /// Whether `side` holds just what the merge base does, at `path` and below it. No file is read.
    fn is_unchanged(&self, side: Side, path: &RepoPath) -> Result<bool, Unreadable>;

    /// The lineage of each entry that was signed on the commit `signed_on`, by a signer who noted `tips`.
    fn lineages(&self, signed: &[&Entry], signed_on: GitId, tips: &[GitId]) -> Result<Vec<Lineage>, Unreadable>;

    /// The commit of the base's first-parent line that brought each of these deliveries. Empty if the clone is too shallow.
    fn arrivals(&self, slugs: &[&Slug]) -> BTreeMap<Slug, GitId>;

    /// A view of one commit, which is then all three sides.
    fn at(&self, commit: GitId) -> Result<Box<dyn Files>, Unreadable>;

    /// The paths directly inside a folder.
    fn list(&self, side: Side, folder: &RepoPath) -> Result<Vec<RepoPath>, Unreadable>;

    /// Whether `path` existed in any commit that the base has gained since the first of `checkpoints` that is here. If
    /// none is, in any commit of the base at all.
    fn was_on_base_since(&self, checkpoints: &[GitId], path: &RepoPath) -> Result<bool, Unreadable>;

    /// A commit for each content that `path` was changed from or to, by the commits that the base has and those of
    /// `checkpoints` that are here have not.
    fn versions_since(&self, checkpoints: &[GitId], path: &RepoPath) -> Result<Vec<GitId>, Unreadable>;

    /// The newest commit on the base's line that claims to be no later than `time`, or else its first.
    fn base_as_of(&self, time: Timestamp) -> Result<Option<GitId>, Unreadable>;

    /// Whether `tip` is here, has the commit that landed the head in its history, and holds a delivery's `folder`. If the
    /// head has no such folder, `tip` must hold the change, or have that commit on its own line.
    fn had_landed_at(&self, tip: GitId, folder: &RepoPath) -> Result<bool, Unreadable>;

    /// Where `tip` stands, for the change at `paths`. Unless it `is_main`, one that is dated before the head and has none
    /// of that change is taken to lack it.
    fn position_of(&self, tip: GitId, is_main: bool, paths: &[&RepoPath]) -> Result<TipPosition, Unreadable>;

    /// The date that the head claims.
    fn head_date(&self) -> Result<Timestamp, Unreadable>;

    /// The date of the merge commit that landed the head, if one did.
    fn merged_at(&self) -> Option<Timestamp>;

    /// Whether `commit` is here, and the head has it and the base does not.
    fn brings(&self, commit: GitId) -> Result<bool, Unreadable>;

    /// Whether `tree` is the head's whole change, made on the base or on a commit in its history. It need not be here.
    fn is_change_on_base(&self, tree: GitId) -> Result<bool, Unreadable>;

    /// The change of another branch on the same base. `None` if that has several merge bases.
    fn change_of(&self, head: GitId) -> Result<Option<Change>, Unreadable>;

    /// What a merge or a squash would land at `path`.
    fn merged(&self, path: &RepoPath) -> Result<Merged<Vec<u8>>, Unreadable>;

    /// The paths at which a rebase-merge may land something other than a merge would. None if it must stop first.
    fn strays_in_rebase(&self) -> Result<Vec<RepoPath>, Unreadable>;

    /// Like [`Self::list`], for the names that start with `prefix`.
    fn list_starting(&self, side: Side, folder: &RepoPath, prefix: &[u8]) -> Result<Vec<RepoPath>, Unreadable> {
        Ok(self.list(side, folder)?.into_iter().filter(|path| path.file_name().starts_with(prefix)).collect())
    }

    fn exists(&self, side: Side, path: &RepoPath) -> Result<bool, Unreadable> {
        Ok(self.read(side, path, 0)? != Node::Absent)
    }
}
