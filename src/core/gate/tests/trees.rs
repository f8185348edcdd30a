//! A repository of three trees.

use std::collections::BTreeSet;

use super::*;
use crate::{
    names::{GitId, Timestamp},
    subject::{Entry, Version},
};

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Blob {
    File(String),
    Executable(String),
    Link(String),
}

pub type Tree = BTreeMap<RepoPath, Blob>;

#[derive(Clone, Default)]
pub struct Trees {
    pub base: Tree,
    pub merge_base: Tree,
    pub head: Tree,
    /// What the base held after [`MERGE_BASE`], and holds no longer.
    pub once_on_base: Vec<RepoPath>,
    /// What git would merge a file to, where it would not conflict.
    pub merged: BTreeMap<RepoPath, Merged<Vec<u8>>>,
    pub strays_in_rebase: Vec<RepoPath>,
    /// A path whose object this clone lacks.
    pub lost: Option<RepoPath>,
}

/// The merge base that every approval cites.
pub const MERGE_BASE: GitId = GitId::Sha1([1; 20]);

/// A commit of the integration branch that holds the head.
pub const LATER_TIP: GitId = GitId::Sha1([2; 20]);

pub const HEAD: GitId = GitId::Sha1([3; 20]);

impl Blob {
    fn version(&self) -> Version {
        match self {
            Self::File(text) => Version::File(Digest::of(text)),
            Self::Executable(text) => Version::Executable(Digest::of(text)),
            Self::Link(target) => Version::Link(Digest::of(target)),
        }
    }
}

fn diff(before: &Tree, after: &Tree) -> Change {
    let paths: BTreeSet<&RepoPath> = before.keys().chain(after.keys()).collect();
    let entries = paths.into_iter().filter(|path| before.get(path) != after.get(path)).map(|path| {
        let [old, new] = [before, after].map(|tree| tree.get(path).map(Blob::version));
        Entry { path: path.clone(), old, new }
    });
    entries.collect::<Vec<_>>().try_into().unwrap()
}

impl Trees {
    pub fn branch(&self) -> Branch {
        let change = diff(&self.merge_base, &self.head);
        Branch {
            head: HEAD,
            merge_base: MERGE_BASE,
            tree: GitId::Sha256(*diff(&Tree::new(), &self.head).digest().as_bytes()),
            changed_on_base: change
                .paths()
                .filter(|it| self.base.get(it) != self.merge_base.get(it))
                .cloned()
                .collect(),
            change,
            collisions: Vec::new(),
            authored: Vec::new(),
        }
    }

    /// Replays the branch on the base. Where both changed a file, the branch's version wins.
    pub fn rebase(&mut self) {
        let mut head = self.base.clone();
        for path in diff(&self.merge_base, &self.head).paths() {
            head.remove(path);
            head.extend(self.head.remove_entry(path));
        }
        (self.merge_base, self.head) = (self.base.clone(), head);
    }

    fn side(&self, side: Side) -> &Tree {
        match side {
            Side::Base => &self.base,
            Side::MergeBase => &self.merge_base,
            Side::Head => &self.head,
        }
    }
}

impl Files for Trees {
    fn read(&self, side: Side, path: &RepoPath, max_bytes: usize) -> Result<Node, Unreadable> {
        if self.lost.as_ref() == Some(path) {
            return Err(Unreadable(format!("{path} is lost")));
        }
        Ok(match self.side(side).get(path) {
            Some(Blob::Link(_)) => Node::LinkOrSubmodule,
            Some(Blob::File(text) | Blob::Executable(text)) if text.len() > max_bytes => Node::TooLarge,
            Some(Blob::File(text)) => Node::File(text.clone().into()),
            Some(Blob::Executable(text)) => Node::Executable(text.clone().into()),
            None if self.list(side, path)?.is_empty() => Node::Absent,
            None => Node::Folder,
        })
    }

    /// It has no history, so nothing carries. That is tested on real repositories.
    fn read_at(&self, commit: GitId, _: &RepoPath, _: usize) -> Result<Node, Unreadable> {
        Err(Unreadable(format!("{commit} is not here")))
    }

    fn version(&self, side: Side, path: &RepoPath) -> Result<Option<Version>, Unreadable> {
        Ok(self.side(side).get(path).map(Blob::version))
    }

    fn is_unchanged(&self, side: Side, path: &RepoPath) -> Result<bool, Unreadable> {
        let is_there = |it: &&RepoPath| *it == path || it.below(path.as_bytes()).is_some();
        let mut paths = self.side(side).keys().chain(self.side(Side::MergeBase).keys()).filter(is_there);
        Ok(paths.all(|path| self.version(side, path) == self.version(Side::MergeBase, path)))
    }

    fn lineages(&self, signed: &[&Entry], _: GitId, _: &[GitId]) -> Result<Vec<Lineage>, Unreadable> {
        Ok(vec![Lineage::NeverHeld { versions: Vec::new(), content_at: None }; signed.len()])
    }

    fn arrivals(&self, _: &[&Slug]) -> BTreeMap<Slug, GitId> {
        BTreeMap::new()
    }

    fn at(&self, commit: GitId) -> Result<Box<dyn Files>, Unreadable> {
        Err(Unreadable(format!("{commit} is not here")))
    }

    fn list(&self, side: Side, folder: &RepoPath) -> Result<Vec<RepoPath>, Unreadable> {
        let name = folder.to_string();
        let inside = self.side(side).keys().filter_map(|path| path.below(&name)?.split(|&byte| byte == b'/').next());
        Ok(inside.map(|name| folder.join(name)).collect::<BTreeSet<_>>().into_iter().collect())
    }

    fn was_on_base_since(&self, checkpoints: &[GitId], path: &RepoPath) -> Result<bool, Unreadable> {
        Ok(checkpoints.first() == Some(&MERGE_BASE) && self.once_on_base.contains(path))
    }

    fn versions_since(&self, _: &[GitId], _: &RepoPath) -> Result<Vec<GitId>, Unreadable> {
        Ok(Vec::new())
    }

    fn base_as_of(&self, _: crate::names::Timestamp) -> Result<Option<GitId>, Unreadable> {
        Ok(None)
    }

    fn had_landed_at(&self, tip: GitId, _: &RepoPath) -> Result<bool, Unreadable> {
        Ok(tip == LATER_TIP)
    }

    fn position_of(&self, tip: GitId, _: bool, _: &[&RepoPath]) -> Result<TipPosition, Unreadable> {
        Ok(if tip == MERGE_BASE { TipPosition::Lacking } else { TipPosition::Unknown })
    }

    fn head_date(&self) -> Result<Timestamp, Unreadable> {
        Ok(Timestamp::from_unix(0))
    }

    fn merged_at(&self) -> Option<Timestamp> {
        None
    }

    fn brings(&self, commit: GitId) -> Result<bool, Unreadable> {
        Ok(commit == HEAD)
    }

    fn is_change_on_base(&self, _: GitId) -> Result<bool, Unreadable> {
        Ok(false)
    }

    fn change_of(&self, head: GitId) -> Result<Option<Change>, Unreadable> {
        Ok((head == HEAD).then(|| self.branch().change))
    }

    fn merged(&self, path: &RepoPath) -> Result<Merged<Vec<u8>>, Unreadable> {
        Ok(self.merged.get(path).cloned().unwrap_or(Merged::Conflict))
    }

    fn strays_in_rebase(&self) -> Result<Vec<RepoPath>, Unreadable> {
        Ok(self.strays_in_rebase.clone())
    }
}
