//! The append-only store of records: an ordinary orphan branch, on which nothing is believed until it is verified.
//!
//! A record lives at `ab/cd/<delivery>/<digest of its bytes>.json`, where `abcd` starts the digest of the delivery's
//! name. So finding or adding one reads four small trees, however old the ledger is.
//!
//! `reader` finds a delivery's files and `opening` turns them into records. `sync` exchanges the ledger with a remote,
//! and `mirror` does so for a server. `cache` keeps the `losses` of its history, so that no search of all of it need be
//! made twice.
//! A ledger that is past one of the `limits` is *flooded*, and `repair` replaces it.

mod cache;
mod deliveries;
mod difference;
mod error;
mod inventory;
mod limits;
mod losses;
mod mirror;
mod opening;
mod probe;
mod reader;
mod remote;
mod repair;
mod sync;

pub use cache::LedgerCache;
pub(crate) use difference::lacking_in;
pub use error::SyncError;
pub use mirror::{Mirror, RemoteBranches};
pub use opening::open_all;
pub use probe::HookProbe;
pub use reader::{File, Reader};
pub(crate) use remote::Remote;
pub use repair::{BEFORE_REPAIR, Repaired};
pub use sync::Synced;

use std::path::PathBuf;

use crate::{
    git::{self, Item, ItemKind, Repo},
    names::{Digest, GitId, RepoPath, Slug, Timestamp},
    record::Sealed,
};

pub const BRANCH: &str = "countersign-ledger";
/// It is fetched with the ledger. `versions` reads and writes it.
pub const POLICY_BRANCH: &str = "countersign-policy";
const LOCAL_REF: &str = "refs/heads/countersign-ledger";
/// How many names a record's path has.
const RECORD_DEPTH: usize = 4;
/// How many versions of a folder one thread compares in a row.
const RUN: usize = 256;
/// To search fewer commits than this takes less time than to write the cache.
const LONG_SEARCH: usize = 4;

/// The ledger's tips at the moment it was opened.
#[derive(Debug, Clone)]
pub struct LedgerTips {
    local: Option<GitId>,
    /// Each remote's name and tracking branch, the default remote's first.
    shared: Vec<(String, GitId)>,
    /// The team's remote, if this clone has neither its ledger nor the word of a `sync` that it has none.
    pub unseen_remote: Option<String>,
}

impl LedgerTips {
    pub fn of(repo: &Repo) -> git::Result<Self> {
        let mut shared = Vec::new();
        for remote in remotes(repo) {
            shared.extend(repo.ref_target(&tracking_ref(&remote))?.map(|tip| (remote, tip)));
        }
        // With several remotes and no default, any of them may be the team's.
        let teams = repo.default_remote().map_or_else(|| repo.remotes(), |remote| vec![remote]);
        let is_seen =
            |remote: &String| shared.iter().any(|(name, _)| name == remote) || absence_note(repo, remote).exists();
        let unseen_remote = teams.first().filter(|_| !teams.iter().any(is_seen)).cloned();
        Ok(Self { local: repo.ref_target(LOCAL_REF)?, shared, unseen_remote })
    }

    pub fn all(&self) -> Vec<GitId> {
        self.local.into_iter().chain(self.shared.iter().map(|(_, tip)| *tip)).collect()
    }

    /// The commit for a new approval to cite: one that others will have too, if there is one.
    pub fn to_cite(&self) -> Option<GitId> {
        self.shared.first().map(|(_, tip)| *tip).or(self.local)
    }
}

/// Adds records in one commit: all of them or, if it is interrupted, none. Those already there are left as they are.
pub fn append(repo: &Repo, records: &[Sealed], message: &str, now: Timestamp) -> git::Result<()> {
    let _lock = repo.lock()?;
    let items = record_items(repo, records)?;
    let tips = LedgerTips::of(repo)?;
    if let (None, Some((remote, tip))) = (tips.local, tips.shared.first()) {
        // The local ledger starts from the remote's, so `sync` must notice if the remote drops that commit.
        repo.set_ref(&last_seen_ref(remote), *tip)?;
    }
    let parent = tips.local.or(tips.to_cite());
    if parent.is_none() && items.is_empty() {
        return Ok(());
    }
    let tip = commit_files(repo, parent, &items, message, now)?;
    if Some(tip) == parent { Ok(()) } else { repo.move_ref(LOCAL_REF, tips.local, tip) }
}

fn record_items(repo: &Repo, records: &[Sealed]) -> git::Result<Vec<(RepoPath, Item)>> {
    let item =
        |record: &Sealed| Ok((path_of(record), Item { kind: ItemKind::File, id: repo.write_blob(&record.bytes)? }));
    records.iter().map(item).collect()
}

/// A commit that adds `files` to `parent`, or `parent` itself if it has them all.
pub(crate) fn commit_files(
    repo: &Repo,
    parent: Option<GitId>,
    files: &[(RepoPath, Item)],
    message: &str,
    now: Timestamp,
) -> git::Result<GitId> {
    let objects = repo.objects().abridging();
    let before = parent.map_or_else(|| objects.empty_tree(), |parent| Ok(objects.commit(parent)?.tree))?;
    let after = repo.write_tree(before, files)?;
    parent.filter(|_| after == before).map_or_else(|| repo.write_commit(after, parent.as_slice(), message, now), Ok)
}

/// Whether a plain `git fetch` from `remote` brings its ledger to where the gate reads it.
pub fn is_fetched_by_git(repo: &Repo, remote: &str) -> git::Result<bool> {
    is_branch_fetched(repo, remote, BRANCH)
}

fn is_branch_fetched(repo: &Repo, remote: &str, branch: &str) -> git::Result<bool> {
    let read = [format!("refs/heads/{branch}"), tracking_ref_of(remote, branch)];
    Ok(repo.fetch_destinations(remote, &read[0])?.iter().any(|name| read.contains(name)))
}

/// The branches below `prefix`, less the ledger and the policy's, which hold no work and may have junk at their tips.
pub fn other_branches(repo: &Repo, prefix: &str) -> git::Result<Vec<(String, GitId)>> {
    let mut ours = Vec::new();
    for branch in [BRANCH, POLICY_BRANCH] {
        ours.push(format!("refs/heads/{branch}"));
        ours.extend(remotes(repo).iter().map(|remote| tracking_ref_of(remote, branch)));
    }
    let mut branches = repo.refs_below(prefix)?;
    branches.retain(|(name, _)| !ours.contains(name));
    Ok(branches)
}

/// Where a record is stored.
pub fn path_of(record: &Sealed) -> RepoPath {
    folder(&record.delivery).join(format!("{}.json", Digest::of(&record.bytes)))
}

fn folder(delivery: &Slug) -> RepoPath {
    let [first, second, ..] = *Digest::of(delivery.as_str()).as_bytes();
    RepoPath::new(format!("{first:02x}/{second:02x}/{delivery}"))
}

/// Whether an entry of a folder `depth` below the root is one of the ledger's own folders.
fn leads_to_records(depth: usize, name: &[u8], item: Item) -> bool {
    let is_shard = name.len() == 2 && name.iter().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'));
    item.is_folder() && (depth < 2 && is_shard || depth == 2)
}

/// One full run of a folder's versions is work enough for a thread, and so are a few dozen short ones.
fn runs_per_thread<T>(runs: &[(usize, &[T])]) -> usize {
    if runs.iter().any(|(_, run)| run.len() == RUN) { 1 } else { super::git::parallel::ITEMS_PER_THREAD }
}

/// The remotes whose ledgers are read, the default one first.
pub(crate) fn remotes(repo: &Repo) -> Vec<String> {
    let (mut remotes, default) = (repo.remotes(), repo.default_remote());
    // CI jobs often fetch into `origin/` with no remote configured.
    remotes.extend((!remotes.iter().any(|remote| remote == "origin")).then(|| "origin".into()));
    remotes.sort_by_key(|remote| Some(remote) != default.as_ref());
    remotes
}

/// Any `git fetch` moves the tracking branch, so noticing a rewind needs a ref of our own.
fn last_seen_ref(remote: &str) -> String {
    format!("refs/countersign/last-seen/{remote}")
}

/// An empty file that says that the remote had no ledger when it was last asked. No ref can say that.
fn absence_note(repo: &Repo, remote: &str) -> PathBuf {
    repo.shared_dir().join("no-ledger").join(Digest::of(remote).to_string())
}

fn tracking_ref(remote: &str) -> String {
    tracking_ref_of(remote, BRANCH)
}

pub(crate) fn tracking_ref_of(remote: &str, branch: &str) -> String {
    format!("refs/remotes/{remote}/{branch}")
}
