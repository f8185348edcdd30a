//! Linux and macOS.

use std::{
    ffi::{OsStr, OsString, c_int},
    fs::{self, File, Permissions},
    io::{self, PipeReader, PipeWriter, Write},
    os::{
        fd::{AsRawFd, OwnedFd},
        unix::{
            ffi::OsStrExt,
            fs::{MetadataExt, OpenOptionsExt, PermissionsExt},
            net::UnixStream,
            process::{CommandExt, ExitStatusExt},
        },
    },
    path::Path,
    process::{Child, Command, ExitStatus, Stdio},
    thread,
    time::{Duration, Instant, SystemTime},
};

use rustix::process::{Pid, Signal, kill_process_group, test_kill_process_group};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use tempfile::TempDir;

use crate::git::{Content, ItemKind};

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
fn end_group(group: Pid, mut reap: impl FnMut() -> bool) {
    // Signalling fails when nothing is left to signal, which is the aim.
    if kill_process_group(group, Signal::TERM).is_ok() {
        let asked = Instant::now();
        while reap() && test_kill_process_group(group).is_ok() && asked.elapsed() < GRACE {
            thread::sleep((asked.elapsed() / 2).clamp(Duration::from_micros(50), Duration::from_millis(20)));
        }
        kill_process_group(group, Signal::KILL).ok();
    }
}

/// Our end of a line to a process that forks on request.
pub type ForkChannel = UnixStream;

/// A line on which a read gives up after `patience`, and its other end as the process's standard input.
pub fn fork_channel(patience: Duration) -> io::Result<(ForkChannel, Stdio)> {
    let (ours, theirs) = UnixStream::pair()?;
    ours.set_read_timeout(Some(patience))?;
    Ok((ours, OwnedFd::from(theirs).into()))
}

/// Ends the process group that such a fork leads. To the system an id below 2 would mean other processes.
pub fn end_fork(id: i32) {
    if let Some(group) = Some(id).filter(|id| *id > 1).and_then(Pid::from_raw) {
        end_group(group, || true);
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

/// A new file or link, with the mode that git would give it.
pub fn create_checked_out(path: &Path, Content { kind, bytes }: &Content) -> io::Result<()> {
    if *kind == ItemKind::Link {
        return symlink(OsStr::from_bytes(bytes).as_ref(), path);
    }
    let mode = if *kind == ItemKind::Executable { 0o777 } else { 0o666 };
    File::options().mode(mode).write(true).create_new(true).open(path)?.write_all(bytes)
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

/// Whether a folder's count of links shows that it holds just so many folders. On many file systems it never does.
pub fn is_known_to_hold_folders(folder: &Path, count: usize) -> bool {
    fs::metadata(folder).is_ok_and(|it| it.nlink() == count as u64 + 2)
}
