//! The paths that differ between two trees. It reads only the folders that differ, and detects no renames.

use std::{
    borrow::Cow,
    cmp::Ordering,
    collections::{BTreeMap, HashMap},
};

use unicode_normalization::UnicodeNormalization;

use super::{GitError, Item, ItemKind, Objects, Result, Tree, tree::order};
use crate::{
    documents::Place,
    names::{Digest, GitId, RepoPath},
    subject::{Change, Entry, Version},
};

/// A few trees that name each other many times over can stand for billions of paths.
const MAX_CHANGED_PATHS: usize = 1_000_000;
const MAX_FOLDER_DEPTH: usize = 256;
/// How many folders are compared between two checks of the limit.
const BATCH: usize = 512;
/// A folder near the root changes often, and so lies at the end of a long chain of deltas.
const FOLDERS_PER_THREAD: usize = 8;

/// A path whose item differs. `None` is a side on which it does not exist.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Difference {
    pub path: RepoPath,
    pub old: Option<Item>,
    pub new: Option<Item>,
}

#[derive(Default)]
pub(super) struct Comparison {
    /// In the order of their paths. Folders are left out.
    pub files: Vec<Difference>,
    pub collisions: Vec<(RepoPath, RepoPath)>,
}

impl Objects {
    pub fn diff(&self, old: GitId, new: GitId) -> Result<Vec<Difference>> {
        Ok(self.compare(old, new)?.files)
    }

    pub(super) fn compare(&self, old: GitId, new: GitId) -> Result<Comparison> {
        let root = |id| Some(Item { kind: ItemKind::Folder, id });
        self.compare_below(Difference { path: RepoPath::default(), old: root(old), new: root(new) })
    }

    pub(super) fn compare_below(&self, top: Difference) -> Result<Comparison> {
        let mut folders = vec![top];
        let (mut whole, mut count, mut is_counted) = (Comparison::default(), 0, false);
        for _ in 0..MAX_FOLDER_DEPTH {
            if !is_counted && folders.len() > BATCH {
                let distinct = with_repeats(folders.iter().map(|folder| (folder.clone(), 1)));
                is_counted = 2 * distinct.len() < folders.len();
                is_counted.then(|| self.refuse_too_many(distinct, count)).transpose()?;
            }
            for batch in std::mem::take(&mut folders).chunks(BATCH) {
                let compare = |objects: &Self, folder: &Difference| {
                    if let Some((old, new)) =
                        folder.old.zip(folder.new).filter(|_| batch.len() < 2 * FOLDERS_PER_THREAD)
                    {
                        objects.read_ahead([old.id, new.id]);
                    }
                    objects.compare_folder(folder)
                };
                for found in self.map_in_shares(FOLDERS_PER_THREAD, batch, compare)? {
                    count += found.files.len();
                    whole.collisions.extend(found.collisions);
                    for difference in found.files {
                        if difference.is_folder() { folders.push(difference) } else { whole.files.push(difference) }
                    }
                }
                check_count(count)?;
            }
            if folders.is_empty() {
                whole.files.sort_unstable_by(|a, b| a.path.cmp(&b.path));
                return Ok(whole);
            }
        }
        Err(GitError(format!("folders are nested deeper than the limit of {MAX_FOLDER_DEPTH}")))
    }

    /// Counts what differs below folders that repeat one another, at the cost of those that are distinct.
    fn refuse_too_many(&self, mut folders: Vec<(Difference, usize)>, mut count: usize) -> Result<()> {
        for _ in 0..MAX_FOLDER_DEPTH {
            let mut below = Vec::new();
            for (folder, times) in folders {
                let found = self.compare_folder(&folder)?.files;
                count = count.saturating_add(found.len().saturating_mul(times));
                check_count(count)?;
                below.extend(found.into_iter().filter(Difference::is_folder).map(|folder| (folder, times)));
            }
            folders = with_repeats(below);
        }
        Ok(())
    }

    /// Compares the names directly in one folder. Here, and only here, `files` holds folders too.
    fn compare_folder(&self, folder: &Difference) -> Result<Comparison> {
        let (old, new) = (self.folder(folder.old)?, self.folder(folder.new)?);
        for (side, tree) in [(folder.old, &old), (folder.new, &new)] {
            if let Some(Item { id, .. }) = side.filter(|_| !tree.is_well_formed()) {
                return Err(GitError(format!(
                    "tree {id} at \"{}\" has repeated, unsorted or unsafe names",
                    folder.path
                )));
            }
        }
        // No file stands for it in a change, and it could take the place of the settings or close a delivery's name.
        if folder.new.is_some() && new.iter().len() == 0 && Place::of(&folder.path) != Place::Project {
            return Err(GitError(format!("{} is a folder with nothing in it. Remove it", folder.path)));
        }
        let [mut olds, mut news] = old.middles(&new).map(Iterator::peekable);
        let (mut files, mut added) = (Vec::new(), Vec::new());
        loop {
            let (before, after) = match (olds.peek(), news.peek()) {
                (Some(before), Some(after)) => match order(*before, *after) {
                    Ordering::Less => (olds.next(), None),
                    Ordering::Equal => (olds.next(), news.next()),
                    Ordering::Greater => (None, news.next()),
                },
                _ => (olds.next(), news.next()),
            };
            let Some((name, _)) = before.or(after) else { break };
            let (old, new) = (before.map(|(_, item)| item), after.map(|(_, item)| item));
            if old != new {
                added.extend(old.is_none().then_some(name));
                files.push(Difference { path: folder.path.join(name), old, new });
            }
        }
        let collisions = collisions(&added, &new).map(|(a, b)| (folder.path.join(a), folder.path.join(b))).collect();
        Ok(Comparison { files, collisions })
    }

    /// Names each side's content by its SHA-256, so that no subject rests on SHA-1. Each blob is read once.
    pub fn change(&self, differences: &[Difference]) -> Result<Change> {
        let items = differences.iter().flat_map(|difference| [difference.old, difference.new]).flatten();
        let mut seen = std::collections::HashSet::new();
        let blobs: Vec<GitId> =
            items.filter(|it| it.kind != ItemKind::Submodule && seen.insert(it.id)).map(|it| it.id).collect();
        let digests = self.map(&blobs, |objects, id| objects.digest(*id))?;
        let digests: HashMap<GitId, Digest> = blobs.into_iter().zip(digests).collect();
        let version = |side: Option<Item>| {
            let Some(Item { kind, id }) = side else { return Ok(None) };
            match (kind, digests.get(&id)) {
                (ItemKind::File, Some(digest)) => Ok(Some(Version::File(*digest))),
                (ItemKind::Executable, Some(digest)) => Ok(Some(Version::Executable(*digest))),
                (ItemKind::Link, Some(digest)) => Ok(Some(Version::Link(*digest))),
                (ItemKind::Submodule, _) => Ok(Some(Version::Submodule(id))),
                _ => Err(GitError(format!("object {id} is not a file"))),
            }
        };
        let entry = |it: &Difference| Ok(Entry { path: it.path.clone(), old: version(it.old)?, new: version(it.new)? });
        let entries = differences.iter().map(entry).collect::<Result<Vec<_>>>()?;
        Change::try_from(entries).map_err(|invalid| GitError(invalid.to_string()))
    }
}

impl Difference {
    fn is_folder(&self) -> bool {
        self.old.or(self.new).is_some_and(Item::is_folder)
    }
}

/// The first of the folders that differ in the same way, with how many times they do.
fn with_repeats(folders: impl IntoIterator<Item = (Difference, usize)>) -> Vec<(Difference, usize)> {
    let mut distinct = BTreeMap::new();
    for (folder, times) in folders {
        distinct.entry((folder.old, folder.new)).or_insert((folder, 0)).1 += times;
    }
    distinct.into_values().collect()
}

fn check_count(differing: usize) -> Result<()> {
    if differing > MAX_CHANGED_PATHS {
        return Err(GitError(format!("more than the limit of {MAX_CHANGED_PATHS} files and folders differ")));
    }
    Ok(())
}

/// Each added name that shares a file with another name where case or Unicode form is ignored, as on macOS.
pub(super) fn collisions<'a>(added: &[&'a [u8]], tree: &'a Tree) -> impl Iterator<Item = (&'a [u8], &'a [u8])> {
    let by_folded: BTreeMap<Cow<'_, [u8]>, &[u8]> = added.iter().map(|name| (fold(name), *name)).collect();
    // Folding keeps a first letter that is ASCII in its place, which rules out most of a large folder at a glance.
    let mut starts_one = [false; 256];
    by_folded.keys().filter_map(|name| name.first()).for_each(|first| starts_one[usize::from(*first)] = true);
    let may_collide = move |name: &&[u8]| {
        name.first().is_some_and(|first| !first.is_ascii() || starts_one[usize::from(first.to_ascii_lowercase())])
    };
    let others = tree.names().take(if added.is_empty() { 0 } else { usize::MAX });
    others
        .filter(may_collide)
        .filter_map(move |other| by_folded.get(&fold(other)).filter(|name| **name != other).map(|name| (*name, other)))
}

fn fold(name: &[u8]) -> Cow<'_, [u8]> {
    match (!name.is_ascii()).then(|| std::str::from_utf8(name)) {
        Some(Ok(text)) => Cow::Owned(text.to_lowercase().nfd().collect::<String>().into_bytes()),
        _ if name.iter().any(u8::is_ascii_uppercase) => Cow::Owned(name.to_ascii_lowercase()),
        _ => Cow::Borrowed(name),
    }
}
