//! Finding the files that the ledger holds, or ever held, about some deliveries.

use std::{
    collections::{BTreeMap, HashSet, VecDeque},
    sync::{Arc, Mutex, PoisonError, atomic::AtomicUsize},
};

use super::{
    LedgerTips, RECORD_DEPTH, RUN,
    cache::LedgerCache,
    folder, leads_to_records,
    limits::{MAX_FILES_PER_FOLDER, flooded},
    runs_per_thread,
};
use crate::{
    git::{self, Commit, Item, ItemKind, Objects, UnfitObject},
    names::{GitId, RepoPath, Slug},
    record::{Defect, MAX_RECORD_BYTES},
};

/// More than any delivery's name or record's has, so cutting a name to this changes only how junk is reported.
const KEPT_NAME_BYTES: usize = 128;
const RECENT_COMMITS: usize = 4_000;

/// Each method returns only the files that no earlier call returned.
pub struct Reader {
    objects: Objects,
    tips: Vec<GitId>,
    cache: Option<LedgerCache>,
    wanted: WantedFolder,
    /// The commits back to which history has been read. `None` is the beginning.
    checkpoints: HashSet<Option<GitId>>,
    /// Why history could not be read. What was then passed over counts as seen, so no later search can be trusted.
    failure: Option<git::GitError>,
}

/// A file in a delivery's folder, or junk on the way to it, not yet read.
#[derive(Debug, Clone)]
pub struct File {
    pub delivery: Slug,
    pub path: RepoPath,
    pub(super) item: Item,
    /// The size of its delivery's records that have been opened.
    pub(super) held: Arc<AtomicUsize>,
}

/// A folder on the way to a wanted delivery's, or that folder itself.
#[derive(Default)]
struct WantedFolder {
    path: RepoPath,
    below: BTreeMap<Vec<u8>, WantedFolder>,
    /// The wanted deliveries at or below it.
    deliveries: Vec<Slug>,
    versions_seen: HashSet<GitId>,
    files_seen: Mutex<HashSet<(Vec<u8>, Item)>>,
    held: Arc<AtomicUsize>,
}

impl Reader {
    pub fn new<'a>(objects: &Objects, tips: &LedgerTips, deliveries: impl IntoIterator<Item = &'a Slug>) -> Self {
        Self::at(objects, tips.all(), deliveries)
    }

    pub(crate) fn at<'a>(objects: &Objects, tips: Vec<GitId>, deliveries: impl IntoIterator<Item = &'a Slug>) -> Self {
        let mut wanted = WantedFolder::default();
        for delivery in deliveries {
            let mut at = &mut wanted;
            at.deliveries.push(delivery.clone());
            for name in folder(delivery).components() {
                let path = at.path.join(name);
                at = at.below.entry(name.to_vec()).or_insert_with(|| WantedFolder { path, ..WantedFolder::default() });
                at.deliveries.push(delivery.clone());
            }
        }
        Self { objects: objects.abridging(), tips, cache: None, wanted, checkpoints: HashSet::new(), failure: None }
    }

    pub(crate) fn with_cache(self, cache: Option<LedgerCache>) -> Self {
        Self { cache, ..self }
    }

    /// The files at the tips.
    pub fn present(&mut self) -> git::Result<Vec<File>> {
        let roots = self.tips.iter().map(|tip| Ok(self.objects.commit(*tip)?.tree)).collect::<git::Result<_>>()?;
        self.visit(roots)
    }

    /// The files in any commit after `checkpoint`, along every parent. With no checkpoint, or one that this clone does not
    /// have, or with a cache that keeps up, that is the whole history. It fails if the history is too shallow to tell.
    pub fn since(&mut self, checkpoint: Option<GitId>) -> git::Result<Vec<File>> {
        let is_whole_cheaper = self.cache.as_ref().is_some_and(LedgerCache::keeps_up);
        let checkpoint = checkpoint.filter(|commit| !is_whole_cheaper && self.objects.exists(*commit));
        if self.has_read_since(checkpoint) {
            return Ok(Vec::new());
        }
        let commits = match self.cache.as_ref().filter(|_| checkpoint.is_none()) {
            Some(cache) => cache.covering(&self.objects, &self.tips)?,
            None => self.objects.divergence(&self.tips, checkpoint.as_slice())?.ours,
        };
        let found = self.visit_commits(&commits)?;
        // What came after a descendant of the checkpoint came after the checkpoint too, and needs no walk of its own.
        self.checkpoints.insert(checkpoint);
        let mut descendants: HashSet<GitId> = checkpoint.into_iter().collect();
        for commit in commits.iter().rev() {
            if commit.parents.iter().any(|parent| descendants.contains(parent)) {
                descendants.insert(commit.id);
            }
        }
        self.checkpoints.extend(descendants.into_iter().map(Some));
        Ok(found)
    }

    /// Like [`Self::since`] for each checkpoint.
    pub fn since_each(&mut self, checkpoints: impl IntoIterator<Item = Option<GitId>>) -> git::Result<Vec<File>> {
        let mut checkpoints: Vec<_> =
            checkpoints.into_iter().filter(|checkpoint| !self.has_read_since(*checkpoint)).collect();
        if checkpoints.contains(&None) {
            return self.since(None);
        }
        // The walk to the oldest usually serves for all. Dates decide only the cost.
        checkpoints.sort_by_cached_key(|checkpoint| Some(self.objects.commit((*checkpoint)?).ok()?.time));
        let mut found = Vec::new();
        for checkpoint in checkpoints {
            found.extend(self.since(checkpoint)?);
        }
        Ok(found)
    }

    /// The files in the newest [`RECENT_COMMITS`], as far as this clone has those.
    pub fn recent(&mut self) -> git::Result<Vec<File>> {
        let (mut commits, mut seen, mut unread) = (Vec::new(), HashSet::new(), VecDeque::from(self.tips.clone()));
        while let Some(id) = unread.pop_front().filter(|_| commits.len() < RECENT_COMMITS && !self.has_read_since(None))
        {
            if let Some(Ok(commit)) = seen.insert(id).then(|| self.objects.commit(id)) {
                unread.extend(&commit.parents);
                commits.push(commit);
            }
        }
        self.visit_commits(&commits)
    }

    /// The files at some checkpoints. With those [since](Self::since) them, that is all that the ledger had not lost by
    /// then. `None` if one of them may not be in its history.
    pub fn held_at(&mut self, checkpoints: &[GitId]) -> Option<Vec<File>> {
        let outside = self.objects.divergence(&self.tips, checkpoints).ok()?.theirs;
        let inside = |id: &GitId| self.objects.commit(*id).ok().filter(|_| outside.iter().all(|it| it.id != *id));
        let commits = checkpoints.iter().map(inside).collect::<Option<Vec<_>>>()?;
        self.visit_commits(&commits).ok()
    }

    /// The files in the commits that later tips have gained, less those that these tips hold.
    pub fn gained_by(mut self, later: &LedgerTips) -> git::Result<Vec<File>> {
        self.present()?;
        let commits = self.objects.divergence(&later.all(), &self.tips)?.ours;
        self.visit_commits(&commits)
    }

    fn has_read_since(&self, checkpoint: Option<GitId>) -> bool {
        self.wanted.below.is_empty() || self.checkpoints.contains(&None) || self.checkpoints.contains(&checkpoint)
    }

    fn visit_commits(&mut self, newest_first: &[Commit]) -> git::Result<Vec<File>> {
        if let Some(cause) = &self.failure {
            return Err(cause.clone());
        }
        // Oldest first, the order in which a pack's deltas tend to build on each other.
        let found = self.visit(newest_first.iter().rev().map(|commit| commit.tree).collect());
        self.failure = found.as_ref().err().cloned();
        found
    }

    /// Goes down a level at a time, through every version of each wanted folder that has not been seen.
    fn visit(&mut self, roots: Vec<GitId>) -> git::Result<Vec<File>> {
        let (mut level, mut found) = (vec![(&mut self.wanted, roots)], Vec::new());
        for depth in 0..RECORD_DEPTH {
            for (folder, versions) in &mut level {
                versions.retain(|version| folder.versions_seen.insert(*version));
            }
            let runs =
                level.iter().enumerate().flat_map(|(at, (_, versions))| versions.chunks(RUN).map(move |run| (at, run)));
            let runs: Vec<_> = runs.collect();
            let read = self.objects.map_in_shares(runs_per_thread(&runs), &runs, |objects, (at, run)| {
                level[*at].0.entries_in(objects, run, depth).map(|entries| (*at, entries))
            })?;
            let mut versions_below = vec![BTreeMap::<Vec<u8>, Vec<GitId>>::new(); level.len()];
            for (at, (name, item)) in
                read.into_iter().flat_map(|(at, entries)| entries.into_iter().map(move |it| (at, it)))
            {
                let folder = &mut *level[at].0;
                if leads_to_records(depth, &name, item) {
                    versions_below[at].entry(name).or_default().push(item.id);
                } else {
                    // Junk above a delivery's folder is reported once, with the first delivery that passes it.
                    let (path, held) = (folder.path.join(&name), Arc::clone(&folder.held));
                    found.extend(folder.deliveries.first().cloned().map(|delivery| File {
                        delivery,
                        path,
                        item,
                        held,
                    }));
                }
            }
            let below = level.into_iter().zip(versions_below).flat_map(|((folder, _), mut versions)| {
                folder.below.iter_mut().filter_map(move |(name, folder)| Some((folder, versions.remove(name)?)))
            });
            level = below.collect();
        }
        // Which thread met a file first must not show.
        found.sort_unstable_by(|one, other| (&one.path, one.item).cmp(&(&other.path, other.item)));
        Ok(found)
    }
}

impl WantedFolder {
    /// The files in these versions of the folder that have not been seen, and the folders that lead to wanted deliveries.
    fn entries_in(&self, objects: &Objects, versions: &[GitId], depth: usize) -> git::Result<Vec<(Vec<u8>, Item)>> {
        let (mut previous, mut entries) = (Arc::default(), Vec::new());
        for version in versions {
            let tree = objects.tree(*version)?;
            for (name, item) in tree.unlike(&previous) {
                let name = name.get(..KEPT_NAME_BYTES).unwrap_or(name);
                let matters = match leads_to_records(depth, name, item) {
                    true => self.below.contains_key(name),
                    false => self.is_new(name, item)?,
                };
                entries.extend(matters.then(|| (name.to_vec(), item)));
            }
            previous = tree;
        }
        Ok(entries)
    }

    /// Notes a file. Above a delivery's folder it can only be junk, so past the limit it is safe to pass over.
    fn is_new(&self, name: &[u8], item: Item) -> git::Result<bool> {
        let (mut seen, file) = (self.files_seen.lock().unwrap_or_else(PoisonError::into_inner), (name.to_vec(), item));
        match self.deliveries.first() {
            _ if seen.len() < MAX_FILES_PER_FOLDER => Ok(seen.insert(file)),
            Some(delivery) if self.below.is_empty() && !seen.contains(&file) => {
                Err(flooded(delivery, &format!("it has had more than the limit of {MAX_FILES_PER_FOLDER} files")))
            }
            _ => Ok(false),
        }
    }
}

pub(super) fn read_file(objects: &Objects, item: Item) -> git::Result<Result<Vec<u8>, Defect>> {
    if !matches!(item.kind, ItemKind::File | ItemKind::Executable) {
        return Ok(Err(Defect::NotPlainFile));
    }
    Ok(objects.file(item.id, MAX_RECORD_BYTES)?.map_err(|unfit| match unfit {
        UnfitObject::TooLarge => Defect::TooLarge { limit: MAX_RECORD_BYTES },
        UnfitObject::NotABlob => Defect::NotPlainFile,
    }))
}

impl File {
    /// The file's bytes, or why they cannot be a record.
    pub fn read(&self, objects: &Objects) -> git::Result<Result<Vec<u8>, Defect>> {
        if self.path.components().count() != RECORD_DEPTH {
            return Ok(Err(Defect::Misplaced));
        }
        read_file(objects, self.item)
    }
}
