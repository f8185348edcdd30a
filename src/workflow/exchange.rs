//! Getting records to and from other clones.

use std::{ffi::OsString, path::PathBuf};

use super::{Error, Result, Workspace, files};
use crate::{
    ledger::Synced,
    record::{MAX_RECORD_BYTES, Sealed},
};

/// These would point `git` at another repository than the one that was opened.
const REPOSITORY_VARIABLES: [&str; 6] =
    ["GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY", "GIT_NAMESPACE", "GIT_INDEX_FILE"];

impl Workspace {
    /// Adds records that their signers wrote with `--out`: all of them, or none if one is damaged.
    pub fn import(&self, paths: &[PathBuf]) -> Result<Vec<Sealed>> {
        let read = |path: &PathBuf| {
            let bytes = files::read(path, MAX_RECORD_BYTES)?;
            // Mail and editors add a byte order mark, which is no part of the envelope.
            let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes).to_vec();
            Sealed::read("", bytes).map_err(|defect| files::invalid(path, defect))
        };
        let records = paths.iter().map(read).collect::<Result<Vec<_>>>()?;
        self.store(&records, "Import records")?;
        Ok(records)
    }

    /// `git` needs the user's `environment` to reach the remote, but none of Countersign's own variables.
    pub fn sync(
        &self,
        remote: Option<&str>,
        fetch_only: bool,
        environment: impl IntoIterator<Item = (OsString, OsString)>,
    ) -> Result<Synced> {
        let (remote, environment) = self.reach(remote, environment)?;
        Ok(Synced::run(&self.repo, &remote, fetch_only, &environment, self.now)?)
    }

    /// Fetches the default remote's ledger and branches.
    pub fn fetch(&self, environment: impl IntoIterator<Item = (OsString, OsString)>) -> Result<Synced> {
        let (remote, environment) = self.reach(None, environment)?;
        Ok(Synced::with_branches(&self.repo, &remote, &environment, self.now)?)
    }

    fn reach(
        &self,
        remote: Option<&str>,
        environment: impl IntoIterator<Item = (OsString, OsString)>,
    ) -> Result<(String, Vec<(OsString, OsString)>)> {
        let remote = remote.map(String::from).or_else(|| self.repo.default_remote());
        let remote = remote.ok_or_else(|| Error::cannot("there is no `origin`: name the remote, or add one"))?;
        let is_for_git = |name: &str| !name.starts_with("COUNTERSIGN_") && !REPOSITORY_VARIABLES.contains(&name);
        let environment: Vec<_> =
            environment.into_iter().filter(|(name, _)| is_for_git(&name.to_string_lossy())).collect();
        Ok((remote, environment))
    }
}
