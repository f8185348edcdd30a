//! Exchanging the ledger with a remote. This is the only place that runs `git`, which knows the user's credentials
//! and transports. It never force-pushes.

use std::{
    ffi::OsString,
    process::{Command, Stdio},
    thread,
    time::Duration,
};

use serde::Serialize;

use super::{LOCAL_REF, tracking_ref};
use crate::{
    git::{self, Difference, Item, Kind, Repo},
    names::{Digest, GitId, RepoPath, Timestamp},
    record::MAX_RECORD_BYTES,
};

/// Each lost race means that someone else's push landed, so this many are lost only under a flood.
const MAX_ATTEMPTS: u64 = 200;
/// A push can fail while the remote stands still, because another holds its lock. More failures than this are a refusal.
const MAX_FAILURES_IN_PLACE: u64 = 6;

#[derive(Debug, thiserror::Error)]
pub enum SyncError {
    #[error("no remote is named {0:?}: add it with `git remote add`")]
    UnknownRemote(String),
    #[error("cannot run git: {0}")]
    Spawn(#[from] std::io::Error),
    #[error("`git {action}` failed, and the records are safe in the local ledger: {said}")]
    Remote { action: &'static str, said: String },
    #[error(transparent)]
    Git(#[from] git::Error),
}

#[derive(Debug, Clone, Default, Serialize)]
pub struct Synced {
    pub remote: String,
    pub received: usize,
    pub sent: usize,
    /// The remote no longer had a commit that it had before, so it does not protect the ledger.
    pub was_rewound: bool,
}

struct Exchange<'a> {
    repo: &'a Repo,
    remote: &'a str,
    environment: &'a [(OsString, OsString)],
    now: Timestamp,
}

impl Synced {
    /// Fetches, merges by union, and pushes unless `fetch_only`. `git` gets exactly `environment`.
    pub fn run(
        repo: &Repo,
        remote: &str,
        fetch_only: bool,
        environment: &[(OsString, OsString)],
        now: Timestamp,
    ) -> Result<Self, SyncError> {
        if !repo.remotes().iter().any(|known| known == remote) {
            return Err(SyncError::UnknownRemote(remote.into()));
        }
        let _lock = repo.lock()?;
        let exchange = Exchange { repo, remote, environment, now };
        let mut synced = Self { remote: remote.into(), ..Self::default() };
        // The fetch overwrites the tracking branch, which may hold what a rewound remote has lost.
        let tracked = repo.ref_target(&tracking_ref(remote))?;
        synced.received += exchange.merge(tracked.filter(|tip| exchange.is_whole(*tip)))?;
        let mut known: Vec<GitId> = tracked.into_iter().chain(repo.ref_target(&exchange.last_seen_ref())?).collect();

        let (mut failures_in_place, mut failure) = (0, String::new());
        for attempt in 1..=MAX_ATTEMPTS {
            let theirs = exchange.fetch()?;
            for earlier in &known {
                synced.was_rewound |= !theirs.map_or(Ok(false), |tip| repo.objects().is_ancestor(*earlier, tip))?;
            }
            let has_moved = attempt == 1 || known.as_slice() != theirs.as_slice();
            failures_in_place = if has_moved { 0 } else { failures_in_place + 1 };
            known = theirs.into_iter().collect();
            synced.received += exchange.merge(theirs)?;
            exchange.remember(theirs)?;
            let ours = repo.ref_target(LOCAL_REF)?;
            if fetch_only || ours == theirs {
                return Ok(synced);
            }
            if failures_in_place >= MAX_FAILURES_IN_PLACE {
                break;
            }
            match exchange.git(&["push", "--no-follow-tags", "--recurse-submodules=no", "--", remote, LOCAL_REF])? {
                Ok(()) => {
                    synced.sent = exchange.added(theirs, ours)?.len();
                    exchange.remember(ours)?;
                    return Ok(synced);
                }
                Err(said) => failure = said,
            }
            // Waiting a random while keeps the losers of one race from all meeting in the next.
            let longest = 40 * attempt.min(25);
            thread::sleep(Duration::from_millis(getrandom::u64().unwrap_or(longest) % (longest + 1)));
        }
        Err(SyncError::Remote { action: "push", said: failure })
    }
}

impl Exchange<'_> {
    /// Returns the remote's tip, or `None` if it has no ledger.
    fn fetch(&self) -> Result<Option<GitId>, SyncError> {
        let tracking = tracking_ref(self.remote);
        self.repo.clear_abandoned_lock(&tracking)?;
        // A pattern may match nothing without failing, and pruning then shows that the branch is gone.
        let refspec = format!("+{LOCAL_REF}*:{tracking}*");
        let mut arguments = vec!["fetch", "--no-tags", "--prune", "--no-prune-tags", "--no-write-fetch-head"];
        arguments.extend(["--no-recurse-submodules", "--no-auto-gc", "--no-filter", "--refmap="]);
        // Git's way of asking for all of one branch's history, and no more of the others'.
        arguments.extend(self.repo.is_shallow().then_some("--depth=2147483647"));
        arguments.extend(["--", self.remote, &refspec]);
        self.git(&arguments)?.map_err(|said| SyncError::Remote { action: "fetch", said })?;
        Ok(self.repo.ref_target(&tracking)?)
    }

    /// Makes the local ledger hold all of `theirs` too. Returns how many files that added.
    fn merge(&self, theirs: Option<GitId>) -> git::Result<usize> {
        let (ours, objects) = (self.repo.ref_target(LOCAL_REF)?, self.repo.objects());
        let Some(theirs) = theirs else { return Ok(0) };
        let merged = match ours {
            Some(ours) if objects.is_ancestor(theirs, ours)? => return Ok(0),
            Some(ours) => {
                let (their_tree, missing) = (objects.commit(theirs)?.tree, self.lacking_in(theirs, ours)?);
                if missing.is_empty() && objects.is_ancestor(ours, theirs)? {
                    theirs
                } else {
                    let union = self.repo.write_tree(their_tree, &missing)?;
                    self.repo.write_commit(union, &[theirs, ours], "Merge ledgers", self.now)?
                }
            }
            None => theirs,
        };
        self.repo.move_ref(LOCAL_REF, ours, merged, self.now)?;
        Ok(self.added(ours, Some(merged))?.len())
    }

    /// The records at `ours` that `theirs` lacks, or holds damaged. A record's name is its digest, so two never
    /// conflict, and a file that is not named so is junk that need not be carried over.
    fn lacking_in(&self, theirs: GitId, ours: GitId) -> git::Result<Vec<(RepoPath, Item)>> {
        let mut lacking = Vec::new();
        for Difference { path, new, .. } in self.added(Some(theirs), Some(ours))? {
            let Some(item) = new.filter(|item| item.kind == Kind::File) else { continue };
            let bytes = self.repo.objects().small_blob(item.id, MAX_RECORD_BYTES)?;
            if bytes.is_some_and(|bytes| path.file_name() == format!("{}.json", Digest::of(bytes)).as_bytes()) {
                lacking.push((path, item));
            }
        }
        Ok(lacking)
    }

    fn added(&self, before: Option<GitId>, after: Option<GitId>) -> git::Result<Vec<Difference>> {
        let objects = self.repo.objects();
        let tree = |tip: Option<GitId>| tip.map_or_else(|| objects.empty_tree(), |tip| Ok(objects.commit(tip)?.tree));
        let mut differences = objects.diff(tree(before)?, tree(after)?)?;
        differences.retain(|difference| difference.new.is_some());
        Ok(differences)
    }

    /// Whether a tip can be compared with the local ledger. In a shallow clone that may have to wait for the fetch.
    fn is_whole(&self, tip: GitId) -> bool {
        let ours = self.repo.ref_target(LOCAL_REF).ok().flatten();
        ours.is_none_or(|ours| self.repo.objects().is_ancestor(tip, ours).is_ok())
    }

    /// Any `git fetch` moves the tracking branch, so noticing a rewind needs a ref of our own.
    fn remember(&self, tip: Option<GitId>) -> git::Result<()> {
        let Some(tip) = tip else { return Ok(()) };
        for name in [self.last_seen_ref(), tracking_ref(self.remote)] {
            let before = self.repo.ref_target(&name)?;
            if before != Some(tip) {
                self.repo.move_ref(&name, before, tip, self.now)?;
            }
        }
        Ok(())
    }

    fn last_seen_ref(&self) -> String {
        format!("refs/countersign/last-seen/{}", self.remote)
    }

    /// The inner error is what git said.
    fn git(&self, arguments: &[&str]) -> std::io::Result<Result<(), String>> {
        let mut git = Command::new("git");
        git.env_clear().envs(self.environment.iter().cloned()).stdin(Stdio::null());
        git.current_dir(self.repo.root().unwrap_or(self.repo.git_dir())).arg("--git-dir").arg(self.repo.git_dir());
        // A mirror remote would turn the push into a forced one of every ref.
        let done = git.args(["-c", &format!("remote.{}.mirror=false", self.remote)]).args(arguments).output()?;
        Ok(if done.status.success() { Ok(()) } else { Err(String::from_utf8_lossy(&done.stderr).trim().into()) })
    }
}
