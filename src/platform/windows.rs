//! Windows, with the shell of Git for Windows.

use std::{
    ffi::{OsStr, OsString, c_int},
    fs::{self, File},
    io::{self, PipeReader, PipeWriter, Write},
    os::windows::{
        ffi::{OsStrExt, OsStringExt},
        fs::{OpenOptionsExt, symlink_dir, symlink_file},
        process::CommandExt,
    },
    path::{Path, PathBuf},
    process::{Command, ExitStatus, Stdio},
    time::{Duration, SystemTime},
};

use process_wrap::std::{ChildWrapper, CommandWrap, JobObject, KillOnDrop};
use signal_hook::consts::{SIGBREAK, SIGINT};
use tempfile::TempDir;

use crate::git::{Content, git_shell};

/// Ctrl-C and Ctrl-Break.
pub const STOP_SIGNALS: [c_int; 2] = [SIGINT, SIGBREAK];
pub const TEMP_VARIABLES: [&str; 3] = ["TMPDIR", "TEMP", "TMP"];
pub(super) const ESSENTIAL_VARIABLES: [&str; 7] =
    ["PATH", "PATHEXT", "SystemRoot", "ProgramData", "ProgramFiles", "TEMP", "TMP"];

const ERROR_PRIVILEGE_NOT_HELD: i32 = 1314;
const FILE_WRITE_ATTRIBUTES: u32 = 0x100;

pub fn shell(script: &str, parameters: &[OsString]) -> Command {
    let mut shell = git_shell();
    shell.arg("-c").raw_arg(quoted(script.as_ref())).arg("sh");
    parameters.iter().fold(&mut shell, |shell, parameter| shell.raw_arg(quoted(parameter)));
    shell
}

/// Git's shell splits its own command line, and not as Rust's quoting expects: it expands wildcards outside double
/// quotes, and takes a backslash inside them for an escape.
fn quoted(word: &OsStr) -> OsString {
    let [quote, backslash] = [b'"', b'\\'].map(u16::from);
    let escape = |unit| (unit == quote || unit == backslash).then_some(backslash).into_iter().chain([unit]);
    OsString::from_wide(&Vec::from_iter([quote].into_iter().chain(word.encode_wide().flat_map(escape)).chain([quote])))
}

/// A job object, which no process can leave, and which the system ends when we do.
pub struct ProcessTree(Box<dyn ChildWrapper>);

impl ProcessTree {
    pub fn spawn(command: Command) -> io::Result<Self> {
        CommandWrap::from(command).wrap(JobObject).wrap(KillOnDrop).spawn().map(Self)
    }

    pub fn try_wait(&mut self) -> io::Result<Option<ExitStatus>> {
        // Below the two wrappers is the first process. They would answer only once the whole job had ended.
        self.0.inner_mut().inner_mut().try_wait()
    }

    /// Windows has no gentle way.
    pub fn end(&mut self) -> io::Result<()> {
        self.0.kill()
    }
}

/// None is ever made.
pub type ForkChannel = File;

/// Windows cannot fork.
pub fn fork_channel(_: Duration) -> io::Result<(ForkChannel, Stdio)> {
    Err(io::ErrorKind::Unsupported.into())
}

/// There is never one to end.
pub fn end_fork(_: i32) {}

/// Every process here ends with a code.
pub fn signal_of(_: ExitStatus) -> Option<i32> {
    None
}

/// Ending the job closes every copy of the writing end.
pub fn output_pipe() -> io::Result<(PipeReader, PipeWriter)> {
    io::pipe()
}

/// A job object is tethered as it is.
pub fn tethered<T>(script: &str, run: impl FnOnce(&str) -> io::Result<T>) -> io::Result<T> {
    run(script)
}

/// Links need Developer Mode or an administrator. Without either this does as git does, and writes the target to a
/// plain file.
pub fn symlink(target: &Path, link: &Path) -> io::Result<()> {
    // A target with forward slashes is never followed.
    let native: PathBuf = target.components().collect();
    let is_to_folder = link.parent().is_some_and(|folder| folder.join(&native).is_dir());
    match if is_to_folder { symlink_dir(&native, link) } else { symlink_file(&native, link) } {
        Err(error) if error.raw_os_error() == Some(ERROR_PRIVILEGE_NOT_HELD) => {
            fs::write(link, target.as_os_str().as_encoded_bytes())
        }
        made => made,
    }
}

/// A link is a plain file that names its target, and no file has a mode, as in git's own checkouts here.
pub fn create_checked_out(path: &Path, content: &Content) -> io::Result<()> {
    File::create_new(path)?.write_all(&content.bytes)
}

/// There is no such mode here. Git's shell runs any file that starts with `#!`.
pub fn make_executable(_: &Path) -> io::Result<()> {
    Ok(())
}

pub fn set_modified(path: &Path, time: SystemTime) -> io::Result<()> {
    File::options().access_mode(FILE_WRITE_ATTRIBUTES).open(path)?.set_modified(time)
}

/// It inherits the access list of the user's own temporary folder.
pub fn private_folder() -> io::Result<TempDir> {
    tempfile::Builder::new().prefix("countersign-").tempdir()
}

/// A folder cannot be locked here, so a file in it is.
pub fn lock_for(folder: &Path) -> io::Result<File> {
    File::options().create(true).truncate(false).write(true).open(folder.join(".countersign.lock"))
}

/// A folder has no count of links to show it.
pub fn is_known_to_hold_folders(_folder: &Path, _count: usize) -> bool {
    false
}
