//! Reading and writing a git repository, through gix.
//!
//! The environment can say where a repository is, but neither it nor the user's configuration changes what is read there.
//! Replace refs, grafts and commit-graph files are ignored, and every object is checked against its id as it is read.

mod branch;
mod checkout;
mod diff;
mod environment;
mod graph;
mod inflate;
mod large;
mod merge;
mod objects;
mod open;
mod patch_id;
pub(crate) mod program;
mod rebase;
mod refs;
mod reftable;
mod staged;
mod status;
mod tree;
mod trees;
mod worktree;
mod write;

pub use branch::{Fork, Tips};
pub use checkout::Content;
pub use diff::Difference;
pub use environment::GitEnvironment;
pub use graph::Divergence;
pub use large::Unfit;
pub use merge::merge_text;
pub use objects::{Commit, Objects};
pub use refs::branch_ref;
pub use tree::{Item, Kind, Tree};
pub use trees::Trees;
pub use worktree::{Snapshot, WorkTree};

use std::{
    path::{Path, PathBuf},
    sync::OnceLock,
};

use crate::{gate::Unreadable, names::GitId};

#[derive(Debug, Clone, thiserror::Error)]
#[error("{0}")]
pub struct Error(String);

impl Error {
    pub(crate) fn new(message: String) -> Self {
        Self(message)
    }
}

pub type Result<T> = std::result::Result<T, Error>;

/// The last lifts a limit on objects that gix sets when another user owns the checkout, as in many a CI container.
const SETTINGS: [&str; 3] =
    ["core.useReplaceRefs=false", "core.commitGraph=false", "gitoxide.objects.allocLimitIfReducedTrust=0"];

#[derive(Clone)]
pub struct Repo {
    inner: gix::Repository,
    objects: Objects,
    environment: GitEnvironment,
    named_objects: Option<open::NamedObjects>,
    named_index: Option<PathBuf>,
    has_ref_files: bool,
    /// The answer of [`Self::check_owner`], which for another user's repository is found only when it is needed.
    owner: OnceLock<Result<()>>,
}

impl Repo {
    pub fn objects(&self) -> &Objects {
        &self.objects
    }

    /// `None` for a bare repository.
    pub fn root(&self) -> Option<&Path> {
        self.inner.workdir()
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
fn fetch_command(repo: &gix::Repository) -> Option<&'static str> {
    let is_partial = repo.remote_names().iter().any(|remote| is_promisor(repo, &remote.to_string()));
    match (repo.is_shallow().unwrap_or(true), is_partial) {
        (true, true) => Some("git fetch --unshallow && git fetch --refetch --no-filter"),
        (true, false) => Some("git fetch --unshallow"),
        (false, true) => Some("git fetch --refetch --no-filter"),
        (false, false) => None,
    }
}

impl From<Error> for Unreadable {
    fn from(error: Error) -> Self {
        Self(error.0)
    }
}

trait Context<T> {
    fn context(self, doing: impl FnOnce() -> String) -> Result<T>;
}

impl<T, E: std::error::Error + 'static> Context<T> for std::result::Result<T, E> {
    fn context(self, doing: impl FnOnce() -> String) -> Result<T> {
        self.map_err(|error| {
            let causes = std::iter::successors(Some(&error as &dyn std::error::Error), |error| error.source());
            Error(causes.fold(doing(), |message, cause| format!("{message}: {cause}")))
        })
    }
}

fn from_gix(id: gix::ObjectId) -> Result<GitId> {
    match id {
        gix::ObjectId::Sha1(bytes) => Ok(GitId::Sha1(bytes)),
        gix::ObjectId::Sha256(bytes) => Ok(GitId::Sha256(bytes)),
        _ => Err(Error(format!("{id} is in an unknown object format"))),
    }
}

fn to_gix(id: GitId) -> gix::ObjectId {
    match id {
        GitId::Sha1(bytes) => gix::ObjectId::Sha1(bytes),
        GitId::Sha256(bytes) => gix::ObjectId::Sha256(bytes),
    }
}
