//! The variables that say where a repository is, and those that `git` needs to start.

use std::{
    ffi::{OsStr, OsString},
    process::{Command, Stdio},
};

use crate::names::secrets;

/// Each names a repository, or a part of one.
const LOCATING: [&str; 11] = [
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_COMMON_DIR",
    "GIT_INDEX_FILE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_QUARANTINE_PATH",
    "GIT_REFERENCE_BACKEND",
    "GIT_CEILING_DIRECTORIES",
    "GIT_DISCOVERY_ACROSS_FILESYSTEM",
    "GIT_NAMESPACE",
];
const TO_START: [&str; 2] = ["PATH", "SYSTEMROOT"];
/// With every `GIT_CONFIG_*`, these lead git to the user's settings.
const TO_FIND_SETTINGS: [&str; 6] = ["HOME", "XDG_CONFIG_HOME", "USERPROFILE", "HOMEDRIVE", "HOMEPATH", "SUDO_UID"];

/// What a program's environment says to git. Collect it from `std::env::vars_os()`: it keeps nothing else.
///
/// The default names no repository, and a `git` that is asked about one inherits the process's variables, less those
/// that name another and Countersign's secrets.
#[derive(Clone, Default)]
pub struct GitEnvironment(Option<Vec<(OsString, OsString)>>);

impl FromIterator<(OsString, OsString)> for GitEnvironment {
    fn from_iter<T: IntoIterator<Item = (OsString, OsString)>>(variables: T) -> Self {
        let matters = |name: &OsStr| is_among(name, &LOCATING) || is_among(name, &TO_START) || finds_settings(name);
        Self(Some(variables.into_iter().filter(|(name, _)| matters(name)).collect()))
    }
}

impl GitEnvironment {
    pub(super) fn get(&self, name: &str) -> Option<&OsStr> {
        self.0.iter().flatten().find(|(known, _)| known == name).map(|(_, value)| &**value)
    }

    /// Without the variables that name a repository, for opening another one.
    pub(super) fn naming_nothing(&self) -> Self {
        let mut other = self.clone();
        other.0.iter_mut().for_each(|variables| variables.retain(|(name, _)| !is_among(name, &LOCATING)));
        other
    }

    /// A `git` that sees the user's settings.
    pub(super) fn git_with_settings(&self) -> Command {
        git(self.0.as_deref())
    }

    /// A `git` that sees only a repository's own settings.
    pub(super) fn git_without_settings(&self) -> Command {
        let mut git = git(self.0.as_deref());
        let of_settings = self.0.iter().flatten().map(|(name, _)| name).filter(|name| finds_settings(name));
        of_settings.fold(&mut git, Command::env_remove).env("GIT_CONFIG_NOSYSTEM", "1");
        git
    }
}

/// A `git` with these variables, or else the process's, less those that name a repository and Countersign's secrets.
pub(super) fn git(variables: Option<&[(OsString, OsString)]>) -> Command {
    let mut git = Command::new("git");
    if let Some(variables) = variables {
        git.env_clear().envs(variables.iter().cloned());
    }
    LOCATING.iter().chain(&secrets::ALL).fold(&mut git, Command::env_remove).stdin(Stdio::null());
    git
}

fn finds_settings(name: &OsStr) -> bool {
    is_among(name, &TO_FIND_SETTINGS) || name.as_encoded_bytes().starts_with(b"GIT_CONFIG_")
}

/// On Windows the letter case of a variable's name does not matter.
fn is_among(name: &OsStr, names: &[&str]) -> bool {
    names.iter().any(|known| name == *known || cfg!(windows) && name.eq_ignore_ascii_case(known))
}
