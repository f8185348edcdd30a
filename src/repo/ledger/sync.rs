//! Exchanging the ledger with a remote. This is the only place that runs `git`, which knows the user's credentials
//! and transports. It never force-pushes.

use std::{
    collections::HashSet,
    ffi::OsString,
    process::{Command, Stdio},
    thread,
    time::{Duration, Instant},
};

use schemars::JsonSchema;
use serde::Serialize;

use super::{LOCAL_REF, RECORD_DEPTH, reader::read_file, tracking_ref};
use crate::{
    git::{self, Item, Kind, Repo},
    names::{Digest, GitId, RepoPath, Timestamp},
};

/// Each lost race means that someone else's push landed, so this many are lost only under a flood.
const MAX_ATTEMPTS: u64 = 200;
/// A push can fail while the remote stands still, because another holds its lock. More failures than this are a refusal.
const MAX_FAILURES_IN_PLACE: u64 = 6;
const LONGEST_WAIT: Duration = Duration::from_secs(10);
/// A fetch that touches only the refs that it names.
const FETCH: [&str; 9] = [
    "fetch",
    "--no-tags",
    "--prune",
    "--no-prune-tags",
    "--no-write-fetch-head",
    "--no-recurse-submodules",
    "--no-auto-gc",
    "--no-filter",
    "--refmap=",
];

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

#[derive(Debug, Clone, Default, Serialize, JsonSchema)]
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
            return Err(SyncError::UnknownRemote(without_credentials(remote)));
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
            let started = Instant::now();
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
            // With no destination, git would take one from `remote.<name>.push`, and that setting's force too.
            let refspec = format!("{LOCAL_REF}:{LOCAL_REF}");
            match exchange.git(&["push", "--no-follow-tags", "--recurse-submodules=no", "--", remote, &refspec])? {
                Ok(_) => {
                    synced.sent = exchange.added(theirs, ours)?.len();
                    exchange.remember(ours)?;
                    return Ok(synced);
                }
                Err(said) => failure = said,
            }
            // Waiting a random while keeps the losers of one race from all meeting in the next.
            // They collide for as long as an attempt takes, so that is the unit.
            let turns = if has_moved { 4 << attempt.min(3) } else { 1 };
            let longest = started.elapsed().saturating_mul(turns).min(LONGEST_WAIT);
            thread::sleep(longest / 1024 * (getrandom::u32().unwrap_or(u32::MAX) % 1024));
        }
        Err(SyncError::Remote { action: "push", said: failure })
    }

    /// Fetches the ledger as [`Self::run`] does, and then every other branch. It pushes nothing.
    pub fn with_branches(
        repo: &Repo,
        remote: &str,
        environment: &[(OsString, OsString)],
        now: Timestamp,
    ) -> Result<Self, SyncError> {
        let synced = Self::run(repo, remote, true, environment, now)?;
        let (all, but_the_ledger) = (format!("+refs/heads/*:refs/remotes/{remote}/*"), format!("^{LOCAL_REF}"));
        let arguments = [&FETCH[..], &["--", remote, &all, &but_the_ledger]].concat();
        let fetched = Exchange { repo, remote, environment, now }.git(&arguments)?;
        fetched.map(|_| synced).map_err(|said| SyncError::Remote { action: "fetch", said })
    }
}

impl Exchange<'_> {
    /// Returns the remote's tip, or `None` if it has no ledger.
    fn fetch(&self) -> Result<Option<GitId>, SyncError> {
        let tracking = tracking_ref(self.remote);
        self.repo.clear_abandoned_lock(&tracking)?;
        // A pattern may match nothing without failing, and pruning then shows that the branch is gone.
        let refspec = format!("+{LOCAL_REF}*:{tracking}*");
        let mut arguments = FETCH.to_vec();
        // Git's way of asking for all of one branch's history, and no more of the others'.
        arguments.extend(self.repo.is_shallow().then_some("--depth=2147483647"));
        let fetch = |more: &[&str]| {
            let fetched = self.git(&[&arguments, more, &["--", self.remote, &refspec]].concat())?;
            fetched.map_err(|said| SyncError::Remote { action: "fetch", said })
        };
        fetch(&[])?;
        let tip = self.repo.ref_target(&tracking)?;
        // A fetch skips the commits that are here, even those that came without their files.
        if tip.is_some() && self.repo.is_partial(self.remote) {
            let missing = self.git(&["rev-list", "--objects", "--quiet", "--missing=print", &tracking, "--"])?;
            if !missing.is_ok_and(|listed| listed.is_empty()) {
                fetch(&["--refetch"])?;
                return Ok(self.repo.ref_target(&tracking)?);
            }
        }
        Ok(tip)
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
        self.repo.move_ref(LOCAL_REF, ours, merged)?;
        Ok(self.added(ours, Some(merged))?.len())
    }

    /// The records at `ours` that `theirs` lacks, or holds damaged. A record's name is its digest, so two never
    /// conflict, and a file that is not named so is junk that need not be carried over.
    fn lacking_in(&self, theirs: GitId, ours: GitId) -> git::Result<Vec<(RepoPath, Item)>> {
        let mut lacking = Vec::new();
        for (path, item) in self.added(Some(theirs), Some(ours))? {
            let bytes = read_file(self.repo.objects(), item)?;
            if bytes.is_ok_and(|bytes| path.file_name() == format!("{}.json", Digest::of(bytes)).as_bytes()) {
                lacking.push((path, item));
            }
        }
        Ok(lacking)
    }

    /// The new or changed files that lie where records do. Unlike a diff, this passes over malformed trees, and reads
    /// a tree once however often junk names it.
    fn added(&self, before: Option<GitId>, after: Option<GitId>) -> git::Result<Vec<(RepoPath, Item)>> {
        let objects = self.repo.objects();
        let root = |tip| objects.commit(tip).map(|commit| Item { kind: Kind::Folder, id: commit.tree });
        let Some(after) = after else { return Ok(Vec::new()) };
        let mut level = vec![(RepoPath::default(), before.map(root).transpose()?, root(after)?)];
        let mut seen = HashSet::new();
        for _ in 0..RECORD_DEPTH {
            for (path, old, new) in std::mem::take(&mut level).into_iter().filter(|(.., new)| seen.insert(*new)) {
                let (old, new) = (objects.folder(old.filter(|_| new.is_folder()))?, objects.folder(Some(new))?);
                let changed = new.sound().filter(|(name, item)| old.get(name) != Some(*item));
                level.extend(changed.map(|(name, item)| (path.join(name), old.get(name), item)));
            }
        }
        Ok(level.into_iter().filter(|(.., item)| item.kind == Kind::File).map(|(path, _, item)| (path, item)).collect())
    }

    /// Whether a tip can be compared with the local ledger. A shallow or partial clone may need the fetch first.
    fn is_whole(&self, tip: GitId) -> bool {
        let ours = self.repo.ref_target(LOCAL_REF).ok().flatten();
        ours.is_none_or(|ours| self.repo.objects().is_ancestor(tip, ours).is_ok())
            && (!self.repo.is_partial(self.remote) || self.added(ours, Some(tip)).is_ok())
    }

    /// Any `git fetch` moves the tracking branch, so noticing a rewind needs a ref of our own.
    fn remember(&self, tip: Option<GitId>) -> git::Result<()> {
        let Some(tip) = tip else { return Ok(()) };
        for name in [self.last_seen_ref(), tracking_ref(self.remote)] {
            let before = self.repo.ref_target(&name)?;
            if before != Some(tip) {
                self.repo.move_ref(&name, before, tip)?;
            }
        }
        Ok(())
    }

    fn last_seen_ref(&self) -> String {
        format!("refs/countersign/last-seen/{}", self.remote)
    }

    /// Returns what git printed. The inner error is its complaint.
    fn git(&self, arguments: &[&str]) -> std::io::Result<Result<Vec<u8>, String>> {
        let mut git = Command::new("git");
        git.env_clear().envs(self.environment.iter().cloned()).stdin(Stdio::null());
        git.current_dir(self.repo.root().unwrap_or(self.repo.git_dir())).arg("--git-dir").arg(self.repo.git_dir());
        // Hooks are often kept in the work tree, where they are the candidate's code.
        git.args(["-c", "core.hooksPath=/dev/null", "-c", "core.fsmonitor=false"]);
        // A mirror remote would turn the push into a forced one of every ref.
        let done = git.args(["-c", &format!("remote.{}.mirror=false", self.remote)]).args(arguments).output()?;
        Ok(if done.status.success() {
            Ok(done.stdout)
        } else {
            Err(without_credentials(String::from_utf8_lossy(&done.stderr).trim()))
        })
    }
}

/// Git hides a password in a URL, but not a token that stands as the user's name, and a remote helper may hide neither.
fn without_credentials(text: &str) -> String {
    let mut parts = text.split("://");
    let start = parts.next().unwrap_or_default().to_owned();
    parts.fold(start, |shown, part| {
        let authority = part.split(|c: char| c == '/' || c.is_whitespace()).next().unwrap_or_default();
        let credentials = authority.rsplit_once('@').map(|(credentials, _)| credentials);
        match credentials.and_then(|credentials| part.strip_prefix(credentials)) {
            Some(rest) => format!("{shown}://***{rest}"),
            None => format!("{shown}://{part}"),
        }
    })
}
