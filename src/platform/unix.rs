//! Linux and macOS.

use std::{
    ffi::{OsString, c_int},
    fs::{self, File, Permissions},
    io::{self, PipeReader, PipeWriter},
    os::{
        fd::AsRawFd,
        unix::{
            fs::PermissionsExt,
            process::{CommandExt, ExitStatusExt},
        },
    },
    path::Path,
    process::{Child, Command, ExitStatus},
    thread,
    time::{Duration, Instant, SystemTime},
};

use rustix::process::{Pid, Signal, kill_process_group, test_kill_process_group};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use tempfile::TempDir;

/// How a user or CI asks a program to stop.
pub const STOP_SIGNALS: [c_int; 3] = [SIGINT, SIGTERM, SIGHUP];
/// The variables that say where temporary files go.
pub const TEMP_VARIABLES: [&str; 1] = ["TMPDIR"];
pub(super) const ESSENTIAL_VARIABLES: [&str; 1] = ["PATH"];

/// How long processes get to end on SIGTERM before they are killed.
const GRACE: Duration = Duration::from_secs(2);

/// `sh -c`. The script gets `parameters` as `$1` and so on.
pub fn shell(script: &str, parameters: &[OsString]) -> Command {
    let mut shell = Command::new("/bin/sh");
    shell.args(["-c", script, "/bin/sh"]).args(parameters);
    shell
}

/// A process and all that it starts: here, a process group.
pub struct ProcessTree(Child);

impl ProcessTree {
    pub fn spawn(mut command: Command) -> io::Result<Self> {
        command.process_group(0).spawn().map(Self)
    }

    /// How the first process ended, if it has.
    pub fn try_wait(&mut self) -> io::Result<Option<ExitStatus>> {
        self.0.try_wait()
    }

    /// Ends whatever is still running.
    pub fn end(&mut self) -> io::Result<()> {
        end_group(Pid::from_child(&self.0), || self.0.try_wait().is_ok());
        self.0.kill()?;
        self.0.wait().map(drop)
    }
}

/// Ends a process group, gently at first. Its leader stays a member until it is waited for, which `reap` tries.
pub fn end_group(group: Pid, mut reap: impl FnMut() -> bool) {
    // Signalling fails when nothing is left to signal, which is the aim.
    if kill_process_group(group, Signal::TERM).is_ok() {
        let asked = Instant::now();
        while reap() && test_kill_process_group(group).is_ok() && asked.elapsed() < GRACE {
            thread::sleep((asked.elapsed() / 2).clamp(Duration::from_micros(50), Duration::from_millis(20)));
        }
        kill_process_group(group, Signal::KILL).ok();
    }
}

/// The signal that ended a process.
pub fn signal_of(status: ExitStatus) -> Option<i32> {
    status.signal()
}

/// A pipe for a [`ProcessTree`]'s output, on which no read waits once the tree has ended. A process that left the group
/// can hold it open for ever, so here no read waits at all.
pub fn output_pipe() -> io::Result<(PipeReader, PipeWriter)> {
    let (reader, writer) = io::pipe()?;
    rustix::io::ioctl_fionbio(&reader, true)?;
    Ok((reader, writer))
}

/// Runs `script` through `run`, so that its [`ProcessTree`] ends even if we are killed.
///
/// A watcher reads a pipe whose other end only we hold. Even SIGKILL closes that end, and it then kills the group.
pub fn tethered<T>(script: &str, run: impl FnOnce(&str) -> io::Result<T>) -> io::Result<T> {
    let (watched, _held) = io::pipe()?;
    rustix::io::fcntl_setfd(&watched, rustix::io::FdFlags::empty())?;
    run(&format!(
        "(read -r _ </dev/fd/{pipe}; kill -s KILL 0) >/dev/null 2>&1 &
         {script}
         status=$?; kill $!; wait $! 2>/dev/null; exit $status",
        pipe = watched.as_raw_fd(),
    ))
}

pub fn symlink(target: &Path, link: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(target, link)
}

pub fn make_executable(path: &Path) -> io::Result<()> {
    fs::set_permissions(path, Permissions::from_mode(0o755))
}

/// It works on a read-only file too.
pub fn set_modified(path: &Path, time: SystemTime) -> io::Result<()> {
    File::open(path)?.set_modified(time)
}

/// A temporary folder that no other user can read.
pub fn private_folder() -> io::Result<TempDir> {
    tempfile::Builder::new().prefix("countersign-").permissions(Permissions::from_mode(0o700)).tempdir()
}

/// What to lock, to have a folder to oneself.
pub fn lock_for(folder: &Path) -> io::Result<File> {
    File::open(folder)
}
