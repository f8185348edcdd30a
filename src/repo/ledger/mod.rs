//! The append-only store of records: an ordinary orphan branch, on which nothing is believed until it is verified.
//!
//! A record lives at `ab/cd/<delivery>/<digest of its bytes>.json`, where `abcd` starts the digest of the delivery's
//! name. So finding or adding one reads four small trees, however old the ledger is.

mod note;
mod opening;
mod reader;
mod sync;

pub use opening::open_all;
pub use reader::{File, Reader};
pub use sync::{SyncError, Synced};

use std::collections::BTreeSet;

use crate::{
    git::{self, Item, Kind, Repo},
    names::{Digest, GitId, RepoPath, Slug, Timestamp},
    record::Sealed,
};

pub const BRANCH: &str = "countersign-ledger";
const LOCAL_REF: &str = "refs/heads/countersign-ledger";
/// How many names a record's path has.
const RECORD_DEPTH: usize = 4;

/// The ledger's tips at the moment it was opened.
#[derive(Debug, Clone)]
pub struct Tips {
    local: Option<GitId>,
    /// The remote-tracking branches, the default remote's first.
    shared: Vec<GitId>,
}

impl Tips {
    pub fn of(repo: &Repo) -> git::Result<Self> {
        let (mut remotes, default) = (repo.remotes(), repo.default_remote());
        // CI jobs often fetch into `origin/` with no remote configured.
        remotes.extend(default.is_none().then(|| "origin".into()));
        remotes.sort_by_key(|remote| Some(remote) != default.as_ref());
        let shared = remotes.iter().filter_map(|remote| repo.ref_target(&tracking_ref(remote)).transpose());
        Ok(Self { local: repo.ref_target(LOCAL_REF)?, shared: shared.collect::<git::Result<_>>()? })
    }

    pub fn all(&self) -> Vec<GitId> {
        self.local.iter().chain(&self.shared).copied().collect()
    }

    /// The deliveries that have a folder at any tip.
    pub fn deliveries(&self, repo: &Repo) -> git::Result<BTreeSet<Slug>> {
        let objects = repo.objects();
        let mut trees =
            self.all().into_iter().map(|tip| Ok(objects.commit(tip)?.tree)).collect::<git::Result<BTreeSet<_>>>()?;
        for _shard in 0..2 {
            for tree in std::mem::take(&mut trees) {
                trees.extend(objects.tree(tree)?.iter().filter(|(_, item)| item.is_folder()).map(|(_, item)| item.id));
            }
        }
        let mut slugs = BTreeSet::new();
        for tree in trees {
            slugs.extend(
                objects.tree(tree)?.iter().filter_map(|(name, _)| str::from_utf8(name).ok()?.parse::<Slug>().ok()),
            );
        }
        Ok(slugs)
    }

    /// The commit for a new approval to cite: one that others will have too, if there is one.
    pub fn to_cite(&self) -> Option<GitId> {
        self.shared.first().copied().or(self.local)
    }
}

/// Adds records in one commit: all of them or, if it is interrupted, none. Those already there are left as they are.
pub fn append(repo: &Repo, records: &[Sealed], message: &str, now: Timestamp) -> git::Result<()> {
    let _lock = repo.lock()?;
    let mut items = Vec::new();
    for record in records {
        items.push((path_of(record), Item { kind: Kind::File, id: repo.write_blob(&record.bytes)? }));
    }
    let tips = Tips::of(repo)?;
    let parent = tips.local.or(tips.to_cite());
    let objects = repo.objects();
    let before = parent.map_or_else(|| objects.empty_tree(), |parent| Ok(objects.commit(parent)?.tree))?;
    let after = repo.write_tree(before, &items)?;
    if after == before {
        return Ok(());
    }
    repo.move_ref(LOCAL_REF, tips.local, repo.write_commit(after, parent.as_slice(), message, now)?)
}

/// Where a record is stored.
pub fn path_of(record: &Sealed) -> RepoPath {
    folder(&record.delivery).join(format!("{}.json", Digest::of(&record.bytes)))
}

fn folder(delivery: &Slug) -> RepoPath {
    let [first, second, ..] = *Digest::of(delivery.as_str()).as_bytes();
    RepoPath::new(format!("{first:02x}/{second:02x}/{delivery}"))
}

fn tracking_ref(remote: &str) -> String {
    format!("refs/remotes/{remote}/{BRANCH}")
}
