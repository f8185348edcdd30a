//! Reading the ledger's whole history at the cost of what is new in it.
//!
//! An entry says that some tips, and a few commits behind them, hold every file that the history of those tips ever did.
//! Commits never change, so that stays true. It is used only while the ledger still has those tips in its history.
//!
//! A false entry could hide a deleted objection or withdrawal. So the cache is kept with the user's own files, like that
//! of the policy's versions, or in a server's memory.

use std::{
    collections::BTreeSet,
    fs,
    path::{Path, PathBuf},
    sync::{Arc, Mutex, PoisonError},
};

use super::{LONG_SEARCH, losses::commits_with_lost_files};
use crate::{
    cache,
    git::{self, Commit, Objects, Repo},
    names::{Digest, GitId},
};

/// A server's slowest thread may be this many pushes behind.
const ENTRIES_IN_MEMORY: usize = 64;

/// Clones share their entries.
#[derive(Debug, Clone)]
pub struct LedgerCache(Store);

#[derive(Debug, Clone)]
enum Store {
    File(PathBuf),
    Memory(Arc<Mutex<Vec<SearchedHistory>>>),
}

#[derive(Debug, Clone, Default)]
struct SearchedHistory {
    tips: Vec<GitId>,
    /// The commits behind them that hold a file which they lack.
    losing: BTreeSet<GitId>,
}

impl LedgerCache {
    /// `state` is a folder that no branch, job or other user can write to. A shallow or partial clone has no cache, so
    /// that it fails for want of what it lacks.
    pub fn of(repo: &Repo, state: &Path) -> Option<Self> {
        let clone = repo.shared_dir().parent()?.canonicalize().ok().filter(|_| repo.fetch_command().is_none())?;
        let name = Digest::of(clone.as_os_str().as_encoded_bytes()).to_string();
        Some(Self(Store::File(state.join("ledgers").join(name))))
    }

    /// For a process that lasts, and has a full clone.
    pub fn in_memory() -> Self {
        Self(Store::Memory(Arc::default()))
    }

    /// Whether it keeps every search, however short. The whole history then costs less than any part of it.
    pub(super) fn keeps_up(&self) -> bool {
        matches!(self.0, Store::Memory(_))
    }

    /// Commits in the history of `tips` that between them hold every file that any does. The newest come first.
    pub(super) fn covering(&self, objects: &Objects, tips: &[GitId]) -> git::Result<Vec<Commit>> {
        let usable = self.entries().into_iter().find_map(|known| Some((known.commits_since(objects, tips)?, known)));
        let (mut unsearched, known) = match usable {
            Some(usable) => usable,
            None => (objects.divergence(tips, &[])?.ours, SearchedHistory::default()),
        };
        let is_long = unsearched.len() >= if self.keeps_up() { 1 } else { LONG_SEARCH };
        unsearched.extend(commits(objects, &known.tips)?);
        if !is_long {
            return Ok([unsearched, commits(objects, &known.losing)?].concat());
        }
        let at_tips = commits(objects, tips)?;
        let mut losing = commits_with_lost_files(objects, &at_tips, &Vec::from_iter(unsearched.iter().rev()))?;
        losing.extend(&known.losing);
        let mut behind = commits(objects, &losing)?;
        behind.sort_by_key(|commit| std::cmp::Reverse(commit.time));
        self.put(SearchedHistory { tips: tips.to_vec(), losing }, known);
        Ok([at_tips, behind].concat())
    }

    /// The newest first. A file that is damaged, or that another version of the program wrote, has none.
    fn entries(&self) -> Vec<SearchedHistory> {
        let text = match &self.0 {
            Store::File(file) => fs::read_to_string(file).unwrap_or_default(),
            Store::Memory(entries) => return entries.lock().unwrap_or_else(PoisonError::into_inner).clone(),
        };
        let lines = text.split_once('\n').filter(|(sum, lines)| *sum == checksum(lines)).map_or("", |(_, lines)| lines);
        let ids = |list: &str| list.split_whitespace().map(str::parse).collect::<Result<Vec<GitId>, _>>().ok();
        let entry = |line: &str| {
            let (tips, losing) = line.split_once(':')?;
            Some(SearchedHistory { tips: ids(tips)?, losing: ids(losing)?.into_iter().collect() })
        };
        lines.lines().filter_map(entry).collect()
    }

    /// An older entry serves a thread that noted its tips before these, and a ledger that drops what it never pushed.
    fn put(&self, newest: SearchedHistory, older: SearchedHistory) {
        let file = match &self.0 {
            Store::File(file) => file,
            Store::Memory(entries) => {
                let mut entries = entries.lock().unwrap_or_else(PoisonError::into_inner);
                entries.retain(|entry| entry.tips != newest.tips);
                entries.insert(0, newest);
                return entries.truncate(ENTRIES_IN_MEMORY);
            }
        };
        let line = |SearchedHistory { tips, losing }: &SearchedHistory| {
            let tips = String::from_iter(tips.iter().map(|tip| format!("{tip} ")));
            format!("{tips}:{}\n", String::from_iter(losing.iter().map(|commit| format!(" {commit}"))))
        };
        let lines: String = [newest, older].iter().filter(|entry| !entry.tips.is_empty()).map(line).collect();
        cache::keep(file, &format!("{}\n{lines}", checksum(&lines)));
    }
}

impl SearchedHistory {
    /// What `tips` have gained. `None` if they have lost a commit, as after a rewind or a repair.
    fn commits_since(&self, objects: &Objects, tips: &[GitId]) -> Option<Vec<Commit>> {
        let parted = objects.divergence(tips, &self.tips).ok()?;
        // Dates can make a shared commit seem to be on one side only.
        let mut doubtful = parted.theirs.iter().filter(|commit| self.tips.contains(&commit.id));
        let is_kept = |commit: &Commit| tips.iter().any(|tip| objects.is_ancestor(commit.id, *tip).unwrap_or(false));
        doubtful.all(is_kept).then_some(parted.ours)
    }
}

fn commits<'a>(objects: &Objects, ids: impl IntoIterator<Item = &'a GitId>) -> git::Result<Vec<Commit>> {
    ids.into_iter().map(|id| objects.commit(*id)).collect()
}

fn checksum(lines: &str) -> String {
    Digest::of(format!("{}\n{lines}", env!("CARGO_PKG_VERSION"))).to_string()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::{
        git::{Item, ItemKind},
        ledger::{Reader, folder},
        names::{RepoPath, Slug, Timestamp},
    };

    /// Records, and junk at each level above and below them.
    fn place(slug: &Slug, choice: usize) -> RepoPath {
        let names: Vec<String> = folder(slug).components().map(|name| String::from_utf8_lossy(name).into()).collect();
        RepoPath::new(match choice {
            0..3 => [&names[..choice], &["junk".into()]].concat().join("/"),
            3 => format!("{}/deep/junk", folder(slug)),
            _ => format!("{}/{choice}.json", folder(slug)),
        })
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn a_damaged_file_gives_what_was_written_or_nothing(
            ids in prop::collection::vec("[0-9a-f]{40}", 1..5),
            (at, lost, added) in (any::<prop::sample::Index>(), 0..90_usize, prop::collection::vec(any::<u8>(), 0..3)),
        ) {
            let folder = tempfile::tempdir().unwrap();
            let (file, ids) = (folder.path().join("cache"), Vec::from_iter(ids.iter().map(|id| id.parse().unwrap())));
            let (cache, (tips, losing)) = (LedgerCache(Store::File(file.clone())), ids.split_at(ids.len().div_ceil(2)));
            let entry = SearchedHistory { tips: tips.into(), losing: losing.iter().copied().collect() };
            let read = || Vec::from_iter(cache.entries().into_iter().map(|it| (it.tips, it.losing)));
            cache.put(entry.clone(), SearchedHistory::default());
            let (written, mut damaged) = (vec![(entry.tips, entry.losing)], fs::read(&file).unwrap());
            prop_assert_eq!(&read(), &written);
            let at = at.index(damaged.len());
            damaged.splice(at..damaged.len().min(at + lost), added);
            fs::remove_file(&file).and_then(|()| fs::write(&file, damaged)).unwrap();
            prop_assert!(read().is_empty() || read() == written);
        }
    }

    proptest! {
        #![proptest_config(proptest::test_runner::Config {
            cases: 2,
            rng_seed: proptest::test_runner::RngSeed::Fixed(1),
            ..Default::default()
        })]

        /// Each commit has a recent parent, and some a second one or the tree of an older commit. Dates are at random.
        #[test]
        fn the_cache_changes_no_answer_whatever_the_history_and_however_many_threads_share_it(
            steps in prop::collection::vec((0..24_usize, 0..6_usize, 0..40_usize, 0..1000_usize), 700),
        ) {
            let folders = [(); 3].map(|()| tempfile::tempdir().unwrap());
            let repo = Repo::aside(folders[0].path(), folders[1].path(), std::iter::empty()).unwrap();
            let (objects, cache) = (repo.objects(), LedgerCache::of(&repo, folders[2].path()).unwrap());
            let slugs: Vec<Slug> = (0..6).map(|number| format!("d{number}").parse().unwrap()).collect();
            let blobs = [b"a", b"b", b"c"].map(|text| repo.write_blob(text).unwrap());
            let mut commits: Vec<(GitId, GitId)> = Vec::new();
            for (kind, slug, choice, other) in steps {
                let back = |by: usize| commits.iter().rev().nth(by).copied();
                let (parent, other_one) = (back(usize::from(kind == 0)), back(other % 30));
                let start = if kind == 1 { other_one } else { parent }.map_or(objects.empty_tree().unwrap(), |it| it.1);
                let item = Item { kind: ItemKind::File, id: blobs[if kind == 2 { other % 3 } else { 0 }] };
                let tree = repo.write_tree(start, &[(place(&slugs[slug], choice), item)]).unwrap();
                let parents = Vec::from_iter(parent.into_iter().chain(other_one.filter(|_| kind == 3)).map(|it| it.0));
                commits.push((repo.write_commit(tree, &parents, "", Timestamp::from_unix(other as i64)).unwrap(), tree));
            }
            let in_memory = LedgerCache::in_memory();
            let check = |tips: &[usize]| {
                let files = |cache| {
                    let tips = tips.iter().map(|at| commits[*at].0).collect();
                    let found = Reader::at(objects, tips, &slugs).with_cache(cache).since(None).unwrap();
                    Vec::from_iter(found.into_iter().map(|file| (file.path, file.item)))
                };
                let uncached = files(None);
                for cache in [&cache, &in_memory] {
                    assert_eq!(files(Some(cache.clone())), uncached, "at {tips:?}");
                }
            };
            for tips in [&[300][..], &[300], &[320, 100], &[699, 650], &[699, 650], &[310], &[280], &[50], &[690]] {
                check(tips);
            }
            assert!(cache.covering(objects, &[commits[690].0]).unwrap().len() < 300);
            std::thread::scope(|scope| {
                for tip in [270, 450, 699] {
                    scope.spawn(move || [tip, tip - 1].map(|tip| check(&[tip])));
                }
            });
        }
    }
}
