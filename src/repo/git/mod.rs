//! The only user of gix.
//!
//! A repository is opened with no regard for the environment or the user's configuration. Replace refs, grafts and
//! commit-graph files are ignored, and every object is checked against its id as it is read.

mod branch;
mod checkout;
mod diff;
mod graph;
mod large_blob;
mod objects;
mod refs;
mod staged;
mod tree;
mod trees;
mod worktree;
mod write;

pub use branch::{Fork, Tips};
pub use checkout::Content;
pub use diff::Difference;
pub use graph::Divergence;
pub use objects::{Commit, Objects};
pub use refs::branch_ref;
pub use tree::{Item, Kind, Tree};
pub use trees::Trees;
pub use worktree::{Snapshot, WorkTree};

use std::{
    io::Write,
    path::{Path, PathBuf},
};

use bstr::ByteSlice;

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

pub struct Repo {
    inner: gix::Repository,
    objects: Objects,
}

impl Repo {
    /// Opens the repository that holds `folder`.
    pub fn discover(folder: &Path) -> Result<Self> {
        let options = gix::open::Options::isolated().config_overrides(SETTINGS);
        let inner =
            options.discover(folder).context(|| format!("cannot open a git repository at {}", folder.display()))?;
        Ok(Self { objects: Objects::of(&inner), inner })
    }

    /// Makes an empty repository in `aside` whose work tree is `folder`, which is left as it is.
    pub fn aside(folder: &Path, aside: &Path, ignored: impl Iterator<Item = String>) -> Result<Self> {
        let cannot = || format!("cannot make a repository in {}", aside.display());
        gix::create::into(aside, gix::create::Kind::WithWorktree, Default::default()).context(cannot)?;
        let quoted = folder.as_os_str().as_encoded_bytes().replace("\\", "\\\\").replace("\"", "\\\"");
        let settings = [b"[core]\nbare = false\nworktree = \"", &*quoted.replace("\n", "\\n"), b"\"\n"].concat();
        let config = std::fs::File::options().append(true).open(aside.join(".git/config"));
        config.and_then(|mut file| file.write_all(&settings)).context(cannot)?;
        std::fs::write(aside.join(".git/info/exclude"), Vec::from_iter(ignored).join("\n")).context(cannot)?;
        Self::discover(aside)
    }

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
        self.inner.config_snapshot().boolean(format!("remote.{remote}.promisor").as_str()).unwrap_or(false)
    }

    /// Like [`Self::private_dir`], but the same for every work tree of the clone.
    pub fn shared_dir(&self) -> PathBuf {
        self.inner.common_dir().join("countersign")
    }

    pub fn is_shallow(&self) -> bool {
        self.inner.is_shallow().unwrap_or(true)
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
