//! What a base's history shows of a change that left no folder behind.

use std::{
    collections::HashSet,
    num::NonZero,
    sync::{LazyLock, Mutex, PoisonError},
};

use clru::CLruCache;

use super::{Objects, Result, Trees};
use crate::{
    gate::Side,
    names::{GitId, RepoPath, Timestamp},
};

/// Pairs of trees, of which the second has every name that the first has. A server asks about the same versions of the
/// folder of deliveries for each branch, and in an old project each is costly to read. What is true of ids is true in any
/// repository.
static ONLY_GREW: LazyLock<Mutex<CLruCache<[GitId; 2], ()>>> = LazyLock::new(|| CLruCache::new(PAIRS_KEPT).into());
const PAIRS_KEPT: NonZero<usize> = NonZero::new(4096).unwrap();

impl Objects {
    pub(crate) fn only_grew(&self, pair @ [old, new]: [GitId; 2]) -> Result<bool> {
        let known = || ONLY_GREW.lock().unwrap_or_else(PoisonError::into_inner);
        if old == new || known().get(&pair).is_some() {
            return Ok(true);
        }
        let (new, old) = (self.tree(new)?, self.tree(old)?);
        let only_grew = old.unlike(&new).all(|(name, _)| new.get(name).is_some());
        if only_grew {
            known().put(pair, ());
        }
        Ok(only_grew)
    }
}

impl Trees {
    pub(super) fn find_on_base_since(&self, checkpoints: &[GitId], path: &RepoPath) -> Result<bool> {
        let objects = self.objects();
        let checkpoint = checkpoints.iter().copied().find(|commit| objects.exists(*commit));
        if checkpoint == Some(self.base_commit) {
            return Ok(false);
        }
        // The last version of the path's folder that was seen to lack it.
        let (holder, mut lacking) = (path.folders().last().unwrap_or_default(), None);
        for commit in objects.divergence(&[self.base_commit], checkpoint.as_slice())?.ours {
            let folder = self.find(commit.tree, &holder)?.filter(|item| item.is_folder()).map(|item| item.id);
            let must_lack = folder.zip(lacking).map_or(Ok(false), |(old, new)| objects.only_grew([old, new]))?;
            if !must_lack && self.find(commit.tree, path)?.is_some() {
                return Ok(true);
            }
            lacking = folder;
        }
        Ok(false)
    }

    /// A commit that leaves the path alone adds nothing, so a long-lived side branch does not bring its old content.
    pub(super) fn find_versions_since(&self, checkpoints: &[GitId], path: &RepoPath) -> Result<Vec<GitId>> {
        let objects = self.objects();
        let known: Vec<GitId> = checkpoints.iter().copied().filter(|commit| objects.exists(*commit)).collect();
        let (mut seen, mut commits) = (HashSet::new(), Vec::new());
        if known.contains(&self.base_commit) {
            return Ok(commits);
        }
        for commit in objects.divergence(&[self.base_commit], &known)?.exactly_ours(objects, &known)? {
            let Some(&parent) = commit.parents.first() else { continue };
            let (old, new) = (self.file(objects.commit(parent)?.tree, path)?, self.file(commit.tree, path)?);
            let sides = [(new, commit.id), (old, parent)].into_iter().filter(|_| old != new);
            commits.extend(sides.filter(|(item, _)| seen.insert(*item)).map(|(_, commit)| commit));
        }
        Ok(commits)
    }

    pub(super) fn find_base_as_of(&self, time: Timestamp) -> Result<Option<GitId>> {
        let mut last = None;
        for commit in self.objects().first_parents(self.base_commit) {
            let commit = commit?;
            last = Some(commit.id);
            if commit.time <= time {
                break;
            }
        }
        Ok(last)
    }

    /// To be in a tip's history is not yet to have landed: a branch that undid the change may have brought it. So the tip
    /// must still hold the change, or have the commit that landed it on its own line.
    pub(super) fn shows_landing(&self, tip: GitId) -> Result<bool> {
        let (objects, tree) = (self.objects(), self.objects().commit(tip)?.tree);
        for difference in objects.diff(self.root(Side::MergeBase), self.root(Side::Head))? {
            if self.file(tree, &difference.path)? != difference.new {
                return Ok(objects.first_parents(tip).flatten().any(|commit| commit.id == self.landing_commit));
            }
        }
        Ok(true)
    }
}
