//! Finding the files that the ledger holds, or ever held, about some deliveries.

use std::collections::{BTreeMap, HashSet};

use super::{Tips, folder};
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

/// A file in a delivery's folder, not yet read.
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
    delivery: Option<Slug>,
    versions_seen: HashSet<GitId>,
    files_seen: HashSet<(Vec<u8>, Item)>,
}

impl Reader {
    pub fn new<'a>(objects: &Objects, tips: &Tips, deliveries: impl IntoIterator<Item = &'a Slug>) -> Self {
        let mut wanted = Folder::default();
        for delivery in deliveries {
            let mut at = &mut wanted;
            for name in folder(delivery).components() {
                let path = at.path.join(name);
                at = at.below.entry(name.to_vec()).or_insert_with(|| Folder { path, ..Folder::default() });
            }
            at.delivery = Some(delivery.clone());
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
        if let Some(delivery) = &self.delivery {
            let unseen = tree.iter().filter(|(name, item)| self.files_seen.insert((name.to_vec(), *item)));
            found.extend(unseen.map(|(name, item)| File {
                delivery: delivery.clone(),
                path: self.path.join(name),
                item,
            }));
        }
        for (name, folder) in &mut self.below {
            if let Some(item) = tree.get(name).filter(|item| item.is_folder()) {
                folder.visit(objects, item.id, found)?;
            }
        }
        Ok(())
    }
}

impl File {
    /// The file's bytes, or why they cannot be a record.
    pub fn read(&self, objects: &Objects) -> git::Result<Result<Vec<u8>, Defect>> {
        if !matches!(self.item.kind, Kind::File | Kind::Executable) {
            return Ok(Err(Defect::NotAFile));
        }
        Ok(objects.small_blob(self.item.id, MAX_RECORD_BYTES)?.ok_or(Defect::TooLarge))
    }

    pub fn open(&self, objects: &Objects) -> git::Result<Result<AnyRecord, Defect>> {
        Ok(self.read(objects)?.and_then(|bytes| AnyRecord::open(&self.path.to_string(), &bytes)))
    }
}
