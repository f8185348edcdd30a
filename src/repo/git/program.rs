//! Running `git` on a repository, for what gix cannot do: reach a remote, use reftables, or add a work tree.

use std::{
    ffi::OsString,
    fs::File,
    io::{self, Read, Seek},
    path::Path,
    process::{Command, Output},
    thread,
    time::{Duration, Instant},
};

use super::{Context, GitError, Repo, Result, environment};

/// Hooks are often kept in the work tree, where they are the candidate's code. The first setting stops those that are
/// files, and the `hook` ones those that a configuration names.
const NO_HOOKS: [&str; 4] = [
    "core.hooksPath=/dev/null",
    "core.fsmonitor=false",
    "hook.reference-transaction.enabled=false",
    "hook.pre-push.enabled=false",
];

impl Repo {
    /// `git` as the user would run it here. It gets `variables`, less Countersign's secrets.
    pub fn git_as_user(&self, variables: &[(OsString, OsString)]) -> Result<Command> {
        self.aim(environment::git(Some(variables)))
    }

    /// Like [`Self::git_as_user`], but it runs no hook.
    pub fn git_without_hooks(&self, variables: &[(OsString, OsString)]) -> Result<Command> {
        self.git_as_user(variables).map(without_hooks)
    }

    /// `git` for work on refs. It has no credentials, runs no hook, fetches nothing and sees history as it is stored.
    pub(super) fn git_for_refs(&self) -> Result<Command> {
        let mut git = without_hooks(self.aim(self.environment.git_without_settings())?);
        git.env("GIT_NO_LAZY_FETCH", "1").env("GIT_GRAFT_FILE", "");
        git.args(["--no-replace-objects", "-c", "core.commitGraph=false", "-c", "reftable.lockTimeout=3000"]);
        Ok(git)
    }

    /// Points `git` at this repository. Git trusts any that `--git-dir` names, so the owner is checked first.
    fn aim(&self, mut git: Command) -> Result<Command> {
        self.check_owner()?;
        let git_dir = std::path::absolute(self.git_dir()).context(|| "cannot tell the current folder".into())?;
        git.current_dir(self.root().unwrap_or(&git_dir)).arg("--git-dir").arg(&git_dir);
        git.envs(self.named_objects.iter().flat_map(|named| named.variables.iter().cloned()));
        git.envs(self.environment.get("GIT_REFERENCE_BACKEND").map(|value| ("GIT_REFERENCE_BACKEND", value)));
        Ok(git)
    }

    /// Another user's repository can be read, since that runs nothing that its settings name. Anything more needs what
    /// git needs: that `safe.directory` lists it.
    pub(super) fn check_owner(&self) -> Result<()> {
        let place = self.root().unwrap_or(self.git_dir());
        let explain = |said| GitError(format!("another user owns {}: {said}", place.display()));
        self.owner.get_or_init(|| self.ask_git_to_open(place).map_err(explain)).clone()
    }

    /// Leaves `safe.directory` and `safe.bareRepository` to git, since how it reads them changes between releases.
    pub(super) fn ask_git_to_open(&self, folder: &Path) -> Result<()> {
        let mut git = self.environment.git_with_settings();
        printed(run(git.current_dir(folder).args(["rev-parse", "--git-dir"]))?).map(drop)
    }
}

/// The shell that git itself would use. On Windows it is found beside git.
pub fn git_shell() -> Command {
    gix::path::env::shell_command()
}

/// `git` for a command that needs no repository. It gets `variables`, less Countersign's secrets.
pub(crate) fn git_anywhere(variables: &[(OsString, OsString)]) -> Command {
    let mut git = without_hooks(environment::git(Some(variables)));
    // Otherwise it would obey the settings of whatever repository the process was started in.
    git.arg("--git-dir=");
    git
}

fn without_hooks(mut git: Command) -> Command {
    git.args(NO_HOOKS.iter().flat_map(|setting| ["-c", setting]));
    git
}

pub(crate) fn run(git: &mut Command) -> Result<Output> {
    git.output().context(|| "cannot run git".into())
}

/// Like [`run`], but it kills a git that outlasts `patience`.
pub(crate) fn run_within(git: &mut Command, patience: Option<Duration>) -> Result<Output> {
    let Some(patience) = patience else { return run(git) };
    let mut attempt = || {
        // A pipe would stay open for as long as a transport that git started.
        let (stdout, stderr, started) = (tempfile::tempfile()?, tempfile::tempfile()?, Instant::now());
        let mut child = git.stdout(stdout.try_clone()?).stderr(stderr.try_clone()?).spawn()?;
        let read = |mut file: File| {
            let mut bytes = Vec::new();
            file.rewind().and_then(|()| file.read_to_end(&mut bytes)).map(|_| bytes)
        };
        while started.elapsed() < patience {
            if let Some(status) = child.try_wait()? {
                return Ok(Output { status, stdout: read(stdout)?, stderr: read(stderr)? });
            }
            thread::sleep((started.elapsed() / 16).min(Duration::from_millis(100)));
        }
        child.kill().and_then(|()| child.wait())?;
        Err(io::Error::other(format!("it was stopped after {} seconds", patience.as_secs())))
    };
    attempt().context(|| "cannot run git".into())
}

/// What git printed, or else its complaint.
pub(crate) fn printed(done: Output) -> Result<String> {
    let text = |bytes| String::from_utf8_lossy(bytes).trim().to_owned();
    match text(&done.stderr) {
        _ if done.status.success() => Ok(text(&done.stdout)),
        silence if silence.is_empty() => Err(GitError(format!("git ended with {}", done.status))),
        complaint => Err(GitError(complaint)),
    }
}
