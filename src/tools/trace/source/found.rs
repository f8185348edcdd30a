//! What is found in a source file.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::lexer::Syntax;
use crate::names::{Id, RepoPath};

pub(super) const MAX_GROUPS: usize = 32;

/// One mention of an id.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Citation {
    pub file: RepoPath,
    pub line: usize,
    pub id: Id,
    /// The test that it stands in, or right above.
    pub test: Option<SourceTest>,
}

/// A test as its source declares it.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SourceTest {
    /// The modules, classes or suites around it, outermost first. In Go, its package.
    pub groups: Vec<String>,
    pub title: String,
    /// Other names that a runner may report it by.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub aliases: Vec<String>,
}

impl SourceTest {
    /// A name by which its runner's report will know it.
    pub fn name_in(&self, file: &RepoPath) -> String {
        let parts = self.groups.iter().chain([&self.title]).map(String::as_str).collect::<Vec<_>>();
        match Syntax::of(file.file_name()) {
            Some(Syntax::Python) => format!("{file}::{}", parts.join("::")),
            // By default, Jest and Mocha report no file.
            Some(Syntax::Script) => parts.join(" > "),
            Some(Syntax::Java) => parts.join("."),
            Some(Syntax::Rust) => parts.join("::"),
            // A report names a Go package by its folder, which need not be its name.
            Some(Syntax::Go) | None => self.title.clone(),
        }
    }
}

/// A test, and where it is.
pub(super) struct TestSpan {
    /// From its first attribute or decorator to its end.
    pub(super) range: Range<usize>,
    /// Where its name stands.
    pub(super) name_at: usize,
    pub(super) test: SourceTest,
}
