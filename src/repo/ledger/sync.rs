//! Exchanging the ledger with a remote, by union, and the policy's branch with it. It never force-pushes.

use std::{
    ffi::OsString,
    thread,
    time::{Duration, Instant},
};

use schemars::JsonSchema;
use serde::Serialize;

use super::{
    LOCAL_REF, RECORD_DEPTH, SyncError,
    difference::{added, lacking_in},
    inventory::Inventory,
    last_seen_ref,
    remote::Remote,
    tracking_ref,
};
use crate::{
    git::{self, Repo},
    names::{GitId, Timestamp},
    versions::PolicySynced,
};

/// Each lost race means that someone else's push landed, so this many are lost only under a flood.
const MAX_ATTEMPTS: u64 = 200;
/// A push can fail while the remote stands still, because another holds its lock. More failures than this are a refusal.
const MAX_FAILURES_IN_PLACE: u64 = 6;
const LONGEST_WAIT: Duration = Duration::from_secs(10);

#[derive(Debug, Clone, Default, Serialize, JsonSchema)]
pub struct Synced {
    pub remote: String,
    pub received: usize,
    pub sent: usize,
    /// The remote no longer had a commit that it had before, so it does not protect the ledger.
    pub was_rewound: bool,
    /// What became of the policy's branch, if there is one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub policy: Option<PolicySynced>,
}

impl Synced {
    /// Fetches, merges by union, and pushes unless `fetch_only`. `git` gets `environment`, less Countersign's secrets.
    pub fn run(
        repo: &Repo,
        remote: &str,
        fetch_only: bool,
        environment: &[(OsString, OsString)],
        now: Timestamp,
    ) -> crate::Result<Self> {
        Self::with(repo, &Remote::named(remote, repo, environment)?, fetch_only, now)
    }

    pub(super) fn with(repo: &Repo, remote: &Remote<'_>, fetch_only: bool, now: Timestamp) -> crate::Result<Self> {
        let _lock = repo.lock()?;
        let policy_before = PolicySynced::tracked(repo, remote.name)?;
        let synced = Self::exchange(repo, remote, fetch_only, now);
        // Even after a failure, the fetch may have overwritten what a rewound remote has lost.
        let policy = PolicySynced::run(repo, remote, policy_before, fetch_only || synced.is_err(), now);
        let synced = synced?;
        remote.keep_fetching()?;
        Ok(Self { policy: policy?, ..synced })
    }

    /// Fetches the ledger as [`Self::run`] does, and then every other branch. It pushes nothing.
    pub fn with_branches(
        repo: &Repo,
        remote: &str,
        environment: &[(OsString, OsString)],
        now: Timestamp,
    ) -> crate::Result<Self> {
        let synced = Self::run(repo, remote, true, environment, now)?;
        Remote::named(remote, repo, environment)?.fetch_other_branches()?;
        Ok(synced)
    }

    fn exchange(repo: &Repo, remote: &Remote<'_>, fetch_only: bool, now: Timestamp) -> Result<Self, SyncError> {
        let objects = &repo.objects().abridging();
        let mut synced = Self { remote: remote.name.into(), ..Self::default() };
        // The fetch overwrites the tracking branch, which may hold what a rewound remote has lost.
        let (tracked, last_seen) =
            (repo.ref_target(&tracking_ref(remote.name))?, repo.ref_target(&last_seen_ref(remote.name))?);
        if let Some(tracked) = tracked {
            if last_seen.is_none_or(|seen| objects.is_ancestor(seen, tracked).is_ok_and(|is| is)) {
                remote.remember(tracked)?;
            }
            if is_comparable(repo, remote, tracked)? {
                synced.received += merge(repo, tracked, now)?;
            }
        }
        let mut known: Vec<GitId> = tracked.into_iter().chain(last_seen).collect();

        let (mut attempt, mut failures_in_place) = (0, 0);
        loop {
            attempt += 1;
            let started = Instant::now();
            let theirs = remote.fetch()?;
            for &earlier in &known {
                if !theirs.map_or(Ok(false), |tip| objects.is_ancestor(earlier, tip))? {
                    synced.was_rewound = true;
                    synced.received += merge(repo, earlier, now)?;
                }
            }
            if synced.was_rewound && Inventory::of(objects, repo.ref_target(LOCAL_REF)?.as_slice())?.is_flooded {
                return Err(SyncError::WouldRestoreFlood(synced.remote));
            }
            let has_moved = attempt == 1 || known.as_slice() != theirs.as_slice();
            failures_in_place = if has_moved { 1 } else { failures_in_place + 1 };
            known = theirs.into_iter().collect();
            if let Some(theirs) = theirs {
                synced.received += merge(repo, theirs, now)?;
                remote.remember(theirs)?;
            }
            let unsent = repo.ref_target(LOCAL_REF)?.filter(|ours| !fetch_only && Some(*ours) != theirs);
            let Some(ours) = unsent else { return Ok(synced) };
            match remote.push(ours) {
                Ok(()) => return Ok(Self { sent: added(objects, theirs, Some(ours), RECORD_DEPTH)?.len(), ..synced }),
                Err(SyncError::Remote { .. })
                    if attempt < MAX_ATTEMPTS && failures_in_place <= MAX_FAILURES_IN_PLACE => {}
                Err(failure) => return Err(failure),
            }
            // Waiting a random while keeps the losers of one race from all meeting in the next.
            // They collide for as long as an attempt takes, so that is the unit.
            let turns = if has_moved { 4 << attempt.min(3) } else { 1 };
            let longest = started.elapsed().saturating_mul(turns).min(LONGEST_WAIT);
            thread::sleep(longest / 1024 * (getrandom::u32().unwrap_or(u32::MAX) % 1024));
        }
    }
}

/// Makes the local ledger hold all of `theirs` too. Returns how many files that added.
pub(super) fn merge(repo: &Repo, theirs: GitId, now: Timestamp) -> git::Result<usize> {
    let (ours, objects) = (repo.ref_target(LOCAL_REF)?, &repo.objects().abridging());
    let merged = match ours {
        Some(ours) if objects.is_ancestor(theirs, ours)? => return Ok(0),
        Some(ours) => {
            let (their_tree, missing) =
                (objects.commit(theirs)?.tree, lacking_in(objects, theirs, ours, RECORD_DEPTH)?);
            if missing.is_empty() && objects.is_ancestor(ours, theirs)? {
                theirs
            } else {
                repo.write_commit(repo.write_tree(their_tree, &missing)?, &[theirs, ours], "Merge ledgers", now)?
            }
        }
        None => theirs,
    };
    repo.move_ref(LOCAL_REF, ours, merged)?;
    Ok(added(objects, ours, Some(merged), RECORD_DEPTH)?.len())
}

/// Whether a tip can be merged as it is. In a shallow or partial clone it may have to wait for the fetch.
fn is_comparable(repo: &Repo, remote: &Remote<'_>, tip: GitId) -> git::Result<bool> {
    let (ours, objects) = (repo.ref_target(LOCAL_REF)?, &repo.objects().abridging());
    Ok(ours.is_none_or(|ours| objects.is_ancestor(tip, ours).is_ok())
        && (!repo.is_partial(remote.name) || added(objects, ours, Some(tip), RECORD_DEPTH).is_ok()))
}
