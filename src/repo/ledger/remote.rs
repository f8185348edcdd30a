//! Reaching a remote's ledger and policy. `git` does it, since it knows the user's credentials and transports.

use std::{ffi::OsString, fs, time::Duration};

use super::{
    BRANCH, LOCAL_REF, POLICY_BRANCH, SyncError, absence_note, is_branch_fetched, last_seen_ref, tracking_ref,
    tracking_ref_of,
};
use crate::{
    git::{self, Repo, program},
    names::GitId,
};

/// A fetch that touches only the refs that it names.
pub(super) const FETCH: [&str; 9] = [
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
/// All of one branch's history. Git reads the next number as `--unshallow`, which deepens every branch.
const WHOLE_BRANCH: &str = "--depth=2147483646";
/// Holds one ref, named like the ledger's branch, for what is about to be pushed. The policy's branch has a like folder.
const OUTGOING: &str = "refs/countersign/outgoing";

const BRANCHES: [&str; 2] = [BRANCH, POLICY_BRANCH];

pub(crate) struct Remote<'a> {
    repo: &'a Repo,
    pub name: &'a str,
    environment: &'a [(OsString, OsString)],
    /// How long one `git` may run for a mirror. A person at a terminal decides that for themselves.
    patience: Option<Duration>,
}

impl<'a> Remote<'a> {
    pub fn named(name: &'a str, repo: &'a Repo, environment: &'a [(OsString, OsString)]) -> Result<Self, SyncError> {
        match repo.remotes().iter().any(|known| known == name) {
            true => Ok(Self { repo, name, environment, patience: None }),
            false => Err(SyncError::UnknownRemote(without_credentials(name))),
        }
    }

    pub(super) fn within(self, patience: Duration) -> Self {
        Self { patience: Some(patience), ..self }
    }

    /// Fetches the ledger and the policy's branch. Returns the ledger's tip, or `None` if the remote has none.
    pub fn fetch(&self) -> Result<Option<GitId>, SyncError> {
        let [ledger, policy] = BRANCHES.map(|branch| self.refspec(branch));
        let tracking = BRANCHES.map(|branch| tracking_ref_of(self.name, branch));
        tracking.iter().try_for_each(|name| self.repo.clear_abandoned_lock(name))?;
        let depth = self.repo.is_shallow().then_some(WHOLE_BRANCH);
        let fetch = |more: &[&str]| {
            self.git("fetch", &[&FETCH, depth.as_slice(), more, &["--", self.name, &ledger, &policy]].concat())
        };
        let tips = || tracking.iter().map(|name| self.repo.ref_target(name)).collect::<git::Result<Vec<_>>>();
        let before = tips()?;
        fetch(&[])?;
        // While one branch has news, git leaves out the other, and so does not deepen it.
        if depth.is_some() && before.iter().zip(tips()?).filter(|(old, new)| old.is_some() && *old == new).count() == 1
        {
            fetch(&[])?;
        }
        // A fetch skips the commits that are here, even those that came without their files.
        for name in tracking.iter().filter(|_| self.repo.is_partial(self.name)) {
            let missing = || self.git("rev-list", &["rev-list", "--objects", "--quiet", "--missing=print", name, "--"]);
            if self.repo.ref_target(name)?.is_some() && !missing().is_ok_and(|listed| listed.is_empty()) {
                fetch(&["--refetch"])?;
            }
        }
        let tip = self.repo.ref_target(&tracking_ref(self.name))?;
        self.note_absence(tip.is_none());
        Ok(tip)
    }

    /// If the note cannot be written, the gate only goes on asking for a `sync`.
    fn note_absence(&self, is_absent: bool) {
        let note = absence_note(self.repo, self.name);
        let write = || note.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::write(&note, ""));
        drop(if is_absent { write() } else { fs::remove_file(&note) });
    }

    pub fn fetch_other_branches(&self) -> Result<(), SyncError> {
        self.fetch_branches_starting_with(&[""], &[])
    }

    /// It tells the remote only of the commits `held`, unless there are none. The remote would otherwise go through the
    /// files of every open branch, to learn what not to send.
    pub(super) fn fetch_branches_starting_with(&self, prefixes: &[&str], held: &[GitId]) -> Result<(), SyncError> {
        let held = held.iter().map(|commit| format!("--negotiation-tip={commit}"));
        // A branch named HEAD would be written through the symbolic ref, and so replace the default branch.
        let others = [BRANCH, POLICY_BRANCH, "HEAD"].map(|branch| format!("^refs/heads/{branch}"));
        let refspecs = prefixes.iter().map(|prefix| self.refspec(prefix)).chain(others);
        let arguments = Vec::from_iter(held.chain(["--".into(), self.name.into()]).chain(refspecs));
        self.git("fetch", &Vec::from_iter(FETCH.into_iter().chain(arguments.iter().map(String::as_str)))).map(drop)
    }

    /// Makes a plain `git fetch` bring both branches too, which in a single-branch clone it would not.
    pub fn keep_fetching(&self) -> Result<(), SyncError> {
        let has_policy = self.repo.ref_target(&tracking_ref_of(self.name, POLICY_BRANCH))?.is_some();
        for branch in [BRANCH].into_iter().chain(has_policy.then_some(POLICY_BRANCH)) {
            if !is_branch_fetched(self.repo, self.name, branch)? {
                let (key, earlier) = (format!("remote.{}.fetch", self.name), format!(r"^\+refs/heads/{branch}\*:"));
                self.git(
                    "config",
                    &["config", "--local", "--replace-all", "--", &key, &self.refspec(branch), &earlier],
                )?;
            }
        }
        Ok(())
    }

    /// Pushes `tip` as the ledger. It must descend from the remote's.
    pub fn push(&self, tip: GitId) -> Result<(), SyncError> {
        self.push_branch(BRANCH, tip, &[])?;
        Ok(self.remember(tip)?)
    }

    /// Forces `tip` on the remote's ledger, unless that has moved from `expected`.
    pub fn replace(&self, expected: GitId, tip: GitId) -> Result<(), SyncError> {
        self.push_branch(BRANCH, tip, &[&format!("--force-with-lease={LOCAL_REF}:{expected}")])?;
        Ok(self.remember(tip)?)
    }

    pub fn push_branch(&self, branch: &str, tip: GitId, options: &[&str]) -> Result<(), SyncError> {
        let outgoing = if branch == BRANCH { OUTGOING.into() } else { format!("{OUTGOING}-{branch}") };
        self.repo.set_ref(&format!("{outgoing}/{branch}"), tip)?;
        // A pattern's destination is taken literally. Git would also match a plain name against a tag of that name.
        let refspec = format!("{outgoing}/*:refs/heads/*");
        let push = ["push", "--no-follow-tags", "--recurse-submodules=no"];
        self.git("push", &[&push, options, &["--", self.name, &refspec]].concat()).map(drop)
    }

    pub fn delete(&self, full_name: &str) -> Result<(), SyncError> {
        let refspec = format!(":{full_name}");
        self.git("push", &["push", "--no-follow-tags", "--recurse-submodules=no", "--", self.name, &refspec]).map(drop)
    }

    /// Notes that the remote's ledger is at `tip`.
    pub fn remember(&self, tip: GitId) -> git::Result<()> {
        [last_seen_ref(self.name), tracking_ref(self.name)].iter().try_for_each(|name| self.repo.set_ref(name, tip))
    }

    /// A pattern may match nothing without failing, and pruning then shows that the branch is gone.
    fn refspec(&self, branch: &str) -> String {
        format!("+refs/heads/{branch}*:{}*", tracking_ref_of(self.name, branch))
    }

    /// Returns what git printed.
    pub(super) fn git(&self, action: &'static str, arguments: &[&str]) -> Result<String, SyncError> {
        let mut git = self.repo.git_without_hooks(self.environment)?;
        // A mirror remote would turn the push into a forced one of every ref.
        git.args(["-c", &format!("remote.{}.mirror=false", self.name)]).args(arguments);
        let printed = program::printed(program::run_within(&mut git, self.patience)?);
        printed.map_err(|said| without_credentials(&said.to_string())).map_err(|said| match self.patience {
            None => SyncError::Remote { action, said },
            Some(_) => SyncError::Mirror { action, said },
        })
    }
}

/// Git hides a password in a URL, but not a token that stands as the user's name, and a remote helper may hide neither.
pub(super) fn without_credentials(text: &str) -> String {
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
