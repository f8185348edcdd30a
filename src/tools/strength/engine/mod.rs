//! Mutation: break the code in small ways, and see whether each criterion's own tests notice.
//!
//! `source` finds the mutants, by the rules in `languages`. `experiment` decides which tests run on which code, the
//! `lab` runs each such `trial` in a `scratch` copy, by `forking` where it can, and `grade` turns what happened into
//! grades.

mod experiment;
mod forking;
mod grade;
mod lab;
mod languages;
mod lcov;
mod namesakes;
mod scratch;
mod select;
mod source;
#[cfg(test)]
mod tests;
mod trial;

use std::{collections::BTreeMap, path::Path};

pub use lab::{Lab, Progress, Trials};
pub use scratch::usually_ignored;
pub use select::Select;
use sha2::{Digest as _, Sha256};
pub use source::Source;

use crate::{
    documents::Place,
    git::{Item, Objects},
    names::{Capability, Digest, Globs, Id, RepoPath},
    tools::trace::source::Citation,
};

/// The largest file that is mutated, or searched for tests of one name.
pub(crate) const MAX_SOURCE_BYTES: usize = 4 << 20;

/// Why nothing could be graded.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Error(String);

pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    fn of(cause: impl ToString) -> Self {
        Self(cause.to_string())
    }

    fn scratch(cause: std::io::Error) -> Self {
        Self(format!("cannot write a scratch copy: {cause}"))
    }
}

/// What is copied, broken and run.
pub struct Project<'a> {
    /// The user's work tree, from which only installed dependencies and submodules are taken.
    pub root: &'a Path,
    pub objects: &'a Objects,
    /// Every file of the tree, and in `items` what each holds.
    pub paths: Vec<RepoPath>,
    pub items: Vec<Item>,
    pub sources: Vec<Source>,
    pub select: Select,
    /// Where the command writes its reports, if it takes no `{report}`.
    pub reports: Globs,
    pub citations: Vec<Citation>,
}

/// A criterion to grade.
#[derive(Clone)]
pub struct Promise {
    pub id: Id,
    /// The id that tests cite it by, which is longer where several specs have the same one.
    pub cited_as: Option<Id>,
    pub capability: Option<Capability>,
    /// The spec that declares it, if that is no living spec.
    pub source: Option<RepoPath>,
    /// The tests named for it. Those that cite it count too.
    pub named: Vec<String>,
    /// The mutants that its landed grade rests on.
    pub tried: BTreeMap<RepoPath, Vec<u32>>,
    /// Whether it is another delivery's, graded again only to see that it has not weakened.
    pub is_guarded: bool,
}

impl Promise {
    pub fn new(id: Id, named: Vec<String>) -> Self {
        Self {
            cited_as: Some(id.clone()),
            id,
            capability: None,
            source: None,
            named,
            tried: BTreeMap::new(),
            is_guarded: false,
        }
    }
}

impl Project<'_> {
    /// A digest of every file but Countersign's own documents, which no test depends on.
    fn content(&self) -> Digest {
        let mut hasher = Sha256::new();
        for (path, item) in self.paths.iter().zip(&self.items).filter(|(path, _)| Place::of(path) == Place::Project) {
            hasher.update(format!("{path}\n{:?} {}\n", item.kind, item.id));
        }
        hasher.into()
    }
}

/// Whether the last components of `path` are `ending`.
fn ends_with(path: &RepoPath, ending: &[u8]) -> bool {
    path.as_bytes().strip_suffix(ending).is_some_and(|above| above.is_empty() || above.ends_with(b"/"))
}
