//! What differs between Unix and Windows: the shell, processes, signals, links, modes and locks.
//!
//! Each system's file gives the same names, with the same meanings.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod system;

use std::{
    path::{MAIN_SEPARATOR_STR, Path},
    process::Command,
};

use bstr::ByteSlice;

pub use self::system::*;
use crate::names::RepoPath;

/// A path inside a work tree, as git spells it.
pub fn repo_path(relative: &Path) -> RepoPath {
    RepoPath::new(relative.as_os_str().as_encoded_bytes().replace(MAIN_SEPARATOR_STR, "/"))
}

/// Leaves a command only those of our variables that programs need in order to start.
pub fn seal_environment(command: &mut Command) -> &mut Command {
    let essential = ESSENTIAL_VARIABLES.iter().filter_map(|name| Some((name, std::env::var_os(name)?)));
    command.env_clear().envs(essential)
}
