//! Answers the gate's questions about files and history from [`Trees`].

use std::collections::BTreeMap;

use super::{Item, ItemKind, Mainline, Trees, rebase};
use crate::{
    gate::{Files, Lineage, Merged, Node, Side, TipPosition, Unreadable},
    names::{GitId, RepoPath, Slug, Timestamp},
    subject::{Change, Entry, Version},
};

impl Trees {
    fn node(&self, root: GitId, path: &RepoPath, max_bytes: usize) -> Result<Node, Unreadable> {
        let Some(Item { kind, id }) = self.find(root, path)? else { return Ok(Node::Absent) };
        Ok(match kind {
            ItemKind::File => self.objects().small_blob(id, max_bytes)?.map_or(Node::TooLarge, Node::File),
            ItemKind::Executable => self.objects().small_blob(id, max_bytes)?.map_or(Node::TooLarge, Node::Executable),
            ItemKind::Link | ItemKind::Submodule => Node::LinkOrSubmodule,
            ItemKind::Folder => Node::Folder,
        })
    }
}

impl Files for Trees {
    fn read(&self, side: Side, path: &RepoPath, max_bytes: usize) -> Result<Node, Unreadable> {
        self.node(self.root(side), path, max_bytes)
    }

    fn read_at(&self, commit: GitId, path: &RepoPath, max_bytes: usize) -> Result<Node, Unreadable> {
        self.node(self.objects().commit(commit)?.tree, path, max_bytes)
    }

    fn version(&self, side: Side, path: &RepoPath) -> Result<Option<Version>, Unreadable> {
        Ok(self.version_of(path, self.file(self.root(side), path)?)?)
    }

    fn is_unchanged(&self, side: Side, path: &RepoPath) -> Result<bool, Unreadable> {
        let (then, now) = (self.root(Side::MergeBase), self.root(side));
        Ok(then == now || self.find(then, path)? == self.find(now, path)?)
    }

    fn lineages(&self, signed: &[&Entry], signed_on: GitId, tips: &[GitId]) -> Result<Vec<Lineage>, Unreadable> {
        Ok(self.find_lineages(signed, signed_on, tips)?)
    }

    fn arrivals(&self, slugs: &[&Slug]) -> BTreeMap<Slug, GitId> {
        Mainline::of(self.objects(), self.base_commit).arrival_commits(slugs).unwrap_or_default()
    }

    fn at(&self, commit: GitId) -> Result<Box<dyn Files>, Unreadable> {
        Ok(Box::new(Self::of_commit(self.objects(), commit)?))
    }

    fn list(&self, side: Side, folder: &RepoPath) -> Result<Vec<RepoPath>, Unreadable> {
        self.list_starting(side, folder, b"")
    }

    fn list_starting(&self, side: Side, folder: &RepoPath, prefix: &[u8]) -> Result<Vec<RepoPath>, Unreadable> {
        let Some(found) = self.find(self.root(side), folder)?.filter(|item| item.is_folder()) else {
            return Ok(Vec::new());
        };
        let tree = self.objects().tree(found.id)?;
        Ok(tree.names().filter(|name| name.starts_with(prefix)).map(|name| folder.join(name)).collect())
    }

    fn was_on_base_since(&self, checkpoints: &[GitId], path: &RepoPath) -> Result<bool, Unreadable> {
        Ok(self.find_on_base_since(checkpoints, path)?)
    }

    fn versions_since(&self, checkpoints: &[GitId], path: &RepoPath) -> Result<Vec<GitId>, Unreadable> {
        Ok(self.find_versions_since(checkpoints, path)?)
    }

    fn base_as_of(&self, time: Timestamp) -> Result<Option<GitId>, Unreadable> {
        Ok(self.find_base_as_of(time)?)
    }

    fn had_landed_at(&self, tip: GitId, folder: &RepoPath) -> Result<bool, Unreadable> {
        Ok(self.objects().exists(tip)
            && self.objects().is_ancestor(self.landing_commit, tip)?
            && (self.find(self.objects().commit(tip)?.tree, folder)?.is_some()
                || (!self.exists(Side::Head, folder)? && self.shows_landing(tip)?)))
    }

    fn position_of(&self, tip: GitId, is_main: bool, paths: &[&RepoPath]) -> Result<TipPosition, Unreadable> {
        Ok(self.find_position(tip, is_main, paths)?)
    }

    fn head_date(&self) -> Result<Timestamp, Unreadable> {
        Ok(self.objects().commit(self.head_commit)?.time)
    }

    fn merged_at(&self) -> Option<Timestamp> {
        self.merged_at
    }

    fn brings(&self, commit: GitId) -> Result<bool, Unreadable> {
        Ok(self.objects().exists(commit)
            && self.objects().is_ancestor(commit, self.head_commit)?
            && !self.objects().is_ancestor(commit, self.base_commit)?)
    }

    fn is_change_on_base(&self, tree: GitId) -> Result<bool, Unreadable> {
        Ok(self.find_change_on_base(tree)?)
    }

    fn change_of(&self, head: GitId) -> Result<Option<Change>, Unreadable> {
        let objects = self.objects();
        if !objects.exists(head) {
            return Err(Unreadable(format!("this clone lacks {head}, the head of the pull request. Fetch it")));
        }
        let [merge_base] = objects.divergence(&[head], &[self.base_commit])?.merge_bases(objects)?[..] else {
            return Ok(None);
        };
        Ok(Some(objects.change(&objects.diff(objects.commit(merge_base)?.tree, objects.commit(head)?.tree)?)?))
    }

    fn merged(&self, path: &RepoPath) -> Result<Merged<Vec<u8>>, Unreadable> {
        let (Some(ours), Some(theirs)) =
            (self.file(self.root(Side::Base), path)?, self.file(self.root(Side::Head), path)?)
        else {
            return Ok(Merged::Unknown);
        };
        Ok(match self.objects().merge_file(self.file(self.root(Side::MergeBase), path)?, &ours.into(), theirs)? {
            Merged::Clean(file) => file.bytes(self.objects())?.map_or(Merged::Unknown, Merged::Clean),
            Merged::Conflict
                if !self
                    .may_have_merge_driver(path, &[self.root(Side::Base), self.root(Side::Head)], |_| Ok(None))? =>
            {
                Merged::Conflict
            }
            Merged::Conflict | Merged::Unknown => Merged::Unknown,
        })
    }

    fn strays_in_rebase(&self) -> Result<Vec<RepoPath>, Unreadable> {
        let Some(divergence) = &self.divergence else { return Err(Unreadable("there is no branch to rebase".into())) };
        Ok(rebase::strays(self, divergence, self.base_commit)?)
    }
}
