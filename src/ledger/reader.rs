//! Finding the files that the ledger holds, or ever held, about some deliveries.

use std::collections::{BTreeMap, HashSet};

use super::{RECORD_DEPTH, Tips, folder};
use crate::{
    git::{self, Item, Kind, Objects},
    names::{GitId, RepoPath, Slug},
    record::{AnyRecord, Defect, MAX_RECORD_BYTES},
};

/// Each method returns only the files that no earlier call returned.
pub struct Reader {
    objects: Objects,
    tips: Vec<GitId>,
    wanted: Folder,
    visited: HashSet<GitId>,
    /// The points back to which history has been read. `None` is the beginning.
    horizons: HashSet<Option<GitId>>,
}

/// A file in a delivery's folder, or junk on the way to it, not yet read.
#[derive(Debug, Clone)]
pub struct File {
    pub delivery: Slug,
    pub path: RepoPath,
    item: Item,
}

/// A folder on the way to a wanted delivery's, or that folder itself.
#[derive(Default)]
struct Folder {
    path: RepoPath,
    below: BTreeMap<Vec<u8>, Folder>,
    /// The wanted deliveries at or below it.
    deliveries: Vec<Slug>,
    versions_seen: HashSet<GitId>,
    files_seen: HashSet<(Vec<u8>, Item)>,
}

impl Reader {
    pub fn new<'a>(objects: &Objects, tips: &Tips, deliveries: impl IntoIterator<Item = &'a Slug>) -> Self {
        let mut wanted = Folder::default();
        for delivery in deliveries {
            let mut at = &mut wanted;
            at.deliveries.push(delivery.clone());
            for name in folder(delivery).components() {
                let path = at.path.join(name);
                at = at.below.entry(name.to_vec()).or_insert_with(|| Folder { path, ..Folder::default() });
                at.deliveries.push(delivery.clone());
            }
        }
        Self { objects: objects.clone(), tips: tips.all(), wanted, visited: HashSet::new(), horizons: HashSet::new() }
    }

    /// The files at the tips.
    pub fn present(&mut self) -> git::Result<Vec<File>> {
        let mut found = Vec::new();
        for tip in &self.tips {
            self.wanted.visit(&self.objects, self.objects.commit(*tip)?.tree, &mut found)?;
        }
        Ok(found)
    }

    /// The files in any commit after `horizon`, along every parent. With no horizon, or one that this clone does not
    /// have, that is the whole history. It fails if the history is too shallow to tell.
    pub fn since(&mut self, horizon: Option<GitId>) -> git::Result<Vec<File>> {
        let horizon = horizon.filter(|commit| self.objects.exists(*commit));
        let mut found = Vec::new();
        if self.wanted.below.is_empty() || self.horizons.contains(&None) || self.horizons.contains(&horizon) {
            return Ok(found);
        }
        for commit in self.objects.divergence(&self.tips, horizon.as_slice())?.ours {
            if self.visited.insert(commit.id) {
                self.wanted.visit(&self.objects, commit.tree, &mut found)?;
            }
        }
        self.horizons.insert(horizon);
        Ok(found)
    }

    pub fn objects(&self) -> &Objects {
        &self.objects
    }
}

impl Folder {
    fn visit(&mut self, objects: &Objects, version: GitId, found: &mut Vec<File>) -> git::Result<()> {
        if !self.versions_seen.insert(version) {
            return Ok(());
        }
        let tree = objects.tree(version)?;
        let depth = if self.path.as_bytes().is_empty() { 0 } else { self.path.components().count() };
        for (name, item) in tree.iter().filter(|(name, item)| !leads_to_records(depth, name, *item)) {
            if self.files_seen.insert((name.to_vec(), item)) {
                // Junk above a delivery's folder is reported once, with the first delivery that passes it.
                let file = |delivery: &Slug| File { delivery: delivery.clone(), path: self.path.join(name), item };
                found.extend(self.deliveries.first().map(file));
            }
        }
        for (name, folder) in &mut self.below {
            if let Some(item) = tree.get(name).filter(|item| item.is_folder()) {
                folder.visit(objects, item.id, found)?;
            }
        }
        Ok(())
    }
}

/// Whether an entry of a folder `depth` below the root is one of the ledger's own folders.
fn leads_to_records(depth: usize, name: &[u8], item: Item) -> bool {
    let is_shard = name.len() == 2 && name.iter().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'));
    item.is_folder() && (depth < 2 && is_shard || depth == 2)
}

pub(super) fn read_file(objects: &Objects, item: Item) -> git::Result<Result<Vec<u8>, Defect>> {
    if !matches!(item.kind, Kind::File | Kind::Executable) {
        return Ok(Err(Defect::NotAFile));
    }
    match objects.small_blob(item.id, MAX_RECORD_BYTES) {
        Err(_) if objects.is_not_a_blob(item.id) => Ok(Err(Defect::NotAFile)),
        read => Ok(read?.ok_or(Defect::TooLarge)),
    }
}

impl File {
    /// The file's bytes, or why they cannot be a record.
    pub fn read(&self, objects: &Objects) -> git::Result<Result<Vec<u8>, Defect>> {
        if self.path.components().count() != RECORD_DEPTH {
            return Ok(Err(Defect::Misplaced));
        }
        read_file(objects, self.item)
    }

    pub fn open(&self, objects: &Objects) -> git::Result<Result<AnyRecord, Defect>> {
        Ok(self.read(objects)?.and_then(|bytes| AnyRecord::open(&self.path.to_string(), &bytes)))
    }
}
