//! What the program takes from its surroundings: the time, the folder and variables.

use std::path::PathBuf;

use crate::{
    names::{Timestamp, secrets::OWN_PREFIX},
    workflow::{Error, Result},
};

/// A job has one of these. Most services set the first, and the rest are for those that may not.
const JOB_VARIABLES: [&str; 7] =
    ["CI", "TF_BUILD", "JENKINS_URL", "TEAMCITY_VERSION", "bamboo_buildKey", "GO_PIPELINE_NAME", "CODEBUILD_BUILD_ID"];

pub fn now() -> Timestamp {
    Timestamp::from_unix(time::OffsetDateTime::now_utc().unix_timestamp())
}

pub fn current_folder() -> Result<PathBuf> {
    std::env::current_dir().map_err(|error| Error::cannot(format!("cannot tell the current folder: {error}")))
}

/// Where the user's own state is kept. CI has none, since an earlier job on the worker could have written there.
pub fn state_folder() -> Option<PathBuf> {
    if JOB_VARIABLES.iter().any(|name| std::env::var_os(name).is_some()) {
        return None;
    }
    let named = std::env::var_os("XDG_STATE_HOME").filter(|folder| !folder.is_empty()).map(PathBuf::from);
    Some(named.or_else(|| Some(std::env::home_dir()?.join(".local/state")))?.join("countersign"))
}

/// CI gives a secret or a variable that is not defined as an empty one, which must not read as "no policy".
pub fn variable(name: &str) -> Result<Option<std::ffi::OsString>> {
    match std::env::var_os(name) {
        Some(value) if value.is_empty() => Err(Error::cannot(format!("{name} is set but empty"))),
        value => Ok(value),
    }
}

/// What `git` and `ssh-keygen` are given. They need the user's own credentials, and none of ours.
pub fn child_environment() -> impl Iterator<Item = (std::ffi::OsString, std::ffi::OsString)> {
    // Windows finds a variable whatever the case of its name.
    std::env::vars_os()
        .filter(|(name, _)| !name.to_ascii_uppercase().as_encoded_bytes().starts_with(OWN_PREFIX.as_bytes()))
}
