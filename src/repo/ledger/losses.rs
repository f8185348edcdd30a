//! Which commits of the ledger hold a file that its tips have lost, whatever delivery it is about.
//!
//! It goes down a level at a time, through each version of each folder once, so a merge costs only the trees that it
//! made. To name a commit needlessly changes no answer. So one that is costly or cannot be read is just named, and left
//! to the reader of the deliveries that it concerns.

use std::{
    collections::{BTreeMap, BTreeSet, HashSet},
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
};

use super::{RECORD_DEPTH, RUN, leads_to_records, runs_per_thread};
use crate::{
    git::{self, Commit, Objects, Tree},
    names::GitId,
};

/// No folder that only Countersign has written to comes near this size.
const MAX_TREE_BYTES: u64 = 1 << 20;
/// A few small trees can name millions of folders, so a search reads only so much, and so much more for each commit.
const BUDGET_BYTES: u64 = 256 << 20;
const BUDGET_BYTES_PER_COMMIT: u64 = 128 << 10;
/// What it costs of that budget to note a version of a folder for the next level.
const BYTES_PER_VERSION: u64 = 4 << 10;

/// A version of a folder, and the first commit that has it.
#[derive(Clone, Copy)]
struct FolderVersion {
    tree: GitId,
    commit: GitId,
}

struct FolderPast {
    at_tips: Vec<GitId>,
    versions: Vec<FolderVersion>,
}

/// What a run of one folder's versions shows.
#[derive(Default)]
struct Compared {
    losing: Vec<GitId>,
    below: BTreeMap<Vec<u8>, FolderPast>,
}

struct Budget(AtomicU64);

/// Enough of `oldest_first` that they and the `tips` hold every file that any of them does.
pub(super) fn commits_with_lost_files(
    objects: &Objects,
    tips: &[Commit],
    oldest_first: &[&Commit],
) -> git::Result<BTreeSet<GitId>> {
    let budget = Budget(AtomicU64::new(BUDGET_BYTES + BUDGET_BYTES_PER_COMMIT * oldest_first.len() as u64));
    let versions = oldest_first.iter().map(|commit| FolderVersion { tree: commit.tree, commit: commit.id }).collect();
    let mut level = vec![FolderPast { at_tips: tips.iter().map(|tip| tip.tree).collect(), versions }];
    let mut losing = BTreeSet::new();
    for depth in 0..RECORD_DEPTH {
        for FolderPast { at_tips, versions } in &mut level {
            let mut seen: HashSet<GitId> = at_tips.iter().copied().collect();
            versions.retain(|version| seen.insert(version.tree));
        }
        let runs = level.iter().enumerate().flat_map(|(at, it)| it.versions.chunks(RUN).map(move |run| (at, run)));
        let runs: Vec<_> = runs.collect();
        let compared = objects.map_in_shares(runs_per_thread(&runs), &runs, |objects, &(at, run)| {
            git::Result::Ok((at, compare(objects, &budget, &level[at].at_tips, run, depth)))
        })?;
        let mut below = BTreeMap::<_, FolderPast>::new();
        for (at, found) in compared {
            losing.extend(found.losing);
            for (name, FolderPast { at_tips, versions }) in found.below {
                below
                    .entry((at, name))
                    .or_insert(FolderPast { at_tips, versions: Vec::new() })
                    .versions
                    .extend(versions);
            }
        }
        level = below.into_values().collect();
    }
    Ok(losing)
}

fn compare(objects: &Objects, budget: &Budget, at_tips: &[GitId], run: &[FolderVersion], depth: usize) -> Compared {
    let held: Vec<Arc<Tree>> = at_tips.iter().filter_map(|tree| budget.read(objects, *tree)).collect();
    let (mut previous, mut found) = (held.first().cloned().unwrap_or_default(), Compared::default());
    for &FolderVersion { tree, commit } in run {
        let Some(tree) = budget.read(objects, tree) else {
            found.losing.push(commit);
            continue;
        };
        let is_kept = tree.unlike(&previous).all(|(name, item)| {
            let now = || held.iter().filter_map(|tree| tree.get(name));
            if now().any(|now| now == item) {
                return true;
            }
            let goes_on = leads_to_records(depth, name, item) && budget.spend(BYTES_PER_VERSION);
            if goes_on {
                let at_tips = now().filter(|now| now.is_folder()).map(|now| now.id).collect();
                let folder = found.below.entry(name.to_vec()).or_insert(FolderPast { at_tips, versions: Vec::new() });
                folder.versions.push(FolderVersion { tree: item.id, commit });
            }
            goes_on
        });
        found.losing.extend((!is_kept).then_some(commit));
        previous = tree;
    }
    found
}

impl Budget {
    fn spend(&self, bytes: u64) -> bool {
        self.0.try_update(Ordering::Relaxed, Ordering::Relaxed, |left| left.checked_sub(bytes)).is_ok()
    }

    fn read(&self, objects: &Objects, tree: GitId) -> Option<Arc<Tree>> {
        objects.size(tree).ok().filter(|bytes| *bytes <= MAX_TREE_BYTES && self.spend(*bytes))?;
        objects.tree(tree).ok()
    }
}
