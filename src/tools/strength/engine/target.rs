//! What is mutated, and the criteria that are graded on it.

use std::{collections::BTreeMap, path::Path};

use sha2::{Digest as _, Sha256};

use super::{Select, SourceFile, select::ends_with};
use crate::{
    criteria::TestCase,
    documents::Place,
    git::{Item, Objects},
    names::{Capability, Digest, Globs, Id, RepoPath},
    tools::trace::source::{Citation, may_hold_tests},
};

/// The largest file that is mutated, or searched for tests of one name.
pub const MAX_SOURCE_BYTES: usize = 4 << 20;

/// What is copied, broken and run.
pub struct MutationTarget<'a> {
    /// The user's work tree, from which only installed dependencies and submodules are taken.
    pub root: &'a Path,
    pub objects: &'a Objects,
    /// Every file of the tree, and in `items` what each holds.
    pub paths: Vec<RepoPath>,
    pub items: Vec<Item>,
    pub sources: Vec<SourceFile>,
    pub select: Select,
    /// Where the command writes its reports, if it takes no `{report}`.
    pub reports: Globs,
    pub citations: Vec<Citation>,
}

/// A criterion to grade.
#[derive(Clone)]
pub struct Ungraded {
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

impl Ungraded {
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

impl MutationTarget<'_> {
    /// As runners report a test file that they could not load: by its path, or as a Python module.
    pub(super) fn is_named_after_a_file(&self, case: &TestCase) -> bool {
        let module = format!("{}.py", case.name.replace('.', "/"));
        let is_it = |path: &RepoPath| {
            ends_with(path, module.as_bytes())
                || ends_with(path, case.name.as_bytes())
                || case.name.ends_with(&format!("/{path}"))
        };
        self.paths.iter().any(|path| may_hold_tests(path) && is_it(path))
    }

    /// A digest of every file but Countersign's own documents, which no test depends on.
    pub(super) fn content(&self) -> Digest {
        let mut hasher = Sha256::new();
        for (path, item) in self.paths.iter().zip(&self.items).filter(|(path, _)| Place::of(path) == Place::Project) {
            hasher.update(format!("{path}\n{:?} {}\n", item.kind, item.id));
        }
        hasher.into()
    }
}
