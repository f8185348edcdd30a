//! An open repository: where it is, and what kind of clone.

use std::{
    collections::BTreeMap,
    ffi::OsString,
    path::{Path, PathBuf},
    sync::OnceLock,
};

use super::{GitEnvironment, Objects, Result};
use crate::names::GitId;

/// Overrides of the repository's own settings. The last lifts a limit on the size of objects, which gix sets when another
/// user owns the checkout, as in many CI containers.
pub(super) const SETTINGS: [&str; 3] =
    ["core.useReplaceRefs=false", "core.commitGraph=false", "gitoxide.objects.allocLimitIfReducedTrust=0"];

#[derive(Clone)]
pub struct Repo {
    pub(super) inner: gix::Repository,
    pub(super) objects: Objects,
    pub(super) environment: GitEnvironment,
    pub(super) named_objects: Option<NamedObjects>,
    pub(super) named_index: Option<PathBuf>,
    pub(super) has_ref_files: bool,
    /// Set by [`Self::as_server`].
    pub(super) served: Option<BTreeMap<String, GitId>>,
    /// The answer of [`Self::check_owner`], which for another user's repository is found only when it is needed.
    pub(super) owner: OnceLock<Result<()>>,
}

/// The folders of objects that the environment names, as it does in a pre-receive hook.
#[derive(Clone)]
pub(super) struct NamedObjects {
    /// The repository with only the folder that new objects go to.
    pub writer: gix::Repository,
    /// The same folders, for a `git` that starts elsewhere.
    pub variables: [(&'static str, OsString); 2],
}

impl Repo {
    pub fn objects(&self) -> &Objects {
        &self.objects
    }

    /// The same repository for another thread. It shares the open packs, and what has been read of them.
    pub fn for_another_thread(&self) -> Self {
        Self { objects: self.objects.for_another_thread(), ..self.clone() }
    }

    /// `None` for a bare repository.
    pub fn root(&self) -> Option<&Path> {
        self.inner.workdir()
    }

    /// Every work tree of the clone that can be opened.
    pub fn work_tree_roots(&self) -> Vec<PathBuf> {
        let all = self.inner.worktrees_including_main().into_iter().flatten().flatten();
        let others = all.filter_map(|repo| repo.workdir().map(Path::to_owned));
        self.root().map(Path::to_owned).into_iter().chain(others).collect()
    }

    pub fn git_dir(&self) -> &Path {
        self.inner.git_dir()
    }

    /// Where this checkout keeps what is neither committed nor shared.
    pub fn private_dir(&self) -> PathBuf {
        self.git_dir().join("countersign")
    }

    /// Whether it was cloned from `remote` with a filter, and so may lack blobs or trees.
    pub fn is_partial(&self, remote: &str) -> bool {
        is_promisor(&self.inner, remote)
    }

    /// The command that fetches what a shallow or partial clone lacks. `None` for a full clone.
    pub fn fetch_command(&self) -> Option<&'static str> {
        fetch_command(&self.inner)
    }

    /// Like [`Self::private_dir`], but the same for every work tree of the clone.
    pub fn shared_dir(&self) -> PathBuf {
        self.inner.common_dir().join("countersign")
    }

    pub fn is_shallow(&self) -> bool {
        self.inner.is_shallow().unwrap_or(true)
    }
}

fn is_promisor(repo: &gix::Repository, remote: &str) -> bool {
    let config = repo.config_snapshot();
    config.boolean(format!("remote.{remote}.promisor").as_str()) == Some(true)
        || config.string("extensions.partialClone").is_some_and(|name| name == remote)
}

/// Git refuses `--unshallow` in a clone that is not shallow, and with it leaves out files even if told to refetch.
pub(super) fn fetch_command(repo: &gix::Repository) -> Option<&'static str> {
    let is_partial = repo.remote_names().iter().any(|remote| is_promisor(repo, &remote.to_string()));
    match (repo.is_shallow().unwrap_or(true), is_partial) {
        (true, true) => Some("git fetch --unshallow && git fetch --refetch --no-filter"),
        (true, false) => Some("git fetch --unshallow"),
        (false, true) => Some("git fetch --refetch --no-filter"),
        (false, false) => None,
    }
}
