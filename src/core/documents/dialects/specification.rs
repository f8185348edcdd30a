//! The model that every dialect is read into.

use schemars::JsonSchema;
use serde::Serialize;
use strum::Display;

use super::Clause;
use crate::{
    documents::Problem,
    names::{Digest, Globs, Id, RepoPath},
};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Display, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Dialect {
    #[default]
    Countersign,
    Kiro,
    SpecKit,
    OpenSpec,
    OnSpec,
    SpecCheck,
    /// A plain Markdown list of criteria.
    List,
    Json,
    Gherkin,
}

/// What a spec declares, whatever its dialect.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Specification {
    pub dialect: Dialect,
    /// The id that the spec gives itself.
    pub id: Option<Id>,
    pub title: String,
    /// As the spec states it, in lower case: `draft`, `approved` or `superseded`. The gate never reads it.
    pub status: Option<String>,
    pub requirements: Vec<Clause>,
    pub criteria: Vec<Clause>,
    /// What is struck out or removed.
    pub retired: Vec<Clause>,
    /// The paths that the spec governs.
    pub covers: Globs,
    pub non_goals: Vec<String>,
    /// The tickets and documents that it comes from.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub refs: Vec<String>,
    /// What must stay true. These are not criteria, and the gate never reads them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub invariants: Vec<String>,
    /// What looked like a declaration and was not counted.
    pub notes: Vec<Problem>,
    /// Whether it lists changes to another spec of the same name.
    pub delta: bool,
}

impl Specification {
    /// The requirements, then the criteria.
    pub fn clauses(&self) -> impl Iterator<Item = &Clause> {
        self.requirements.iter().chain(&self.criteria)
    }

    /// Tells its scenarios which file they are in.
    pub(super) fn place_in(&mut self, file: &RepoPath) {
        self.criteria.iter_mut().flat_map(|it| &mut it.evidence.scenario).for_each(|it| it.place_in(file));
    }

    /// A digest of all that the spec declares. Layout and the prose around the declarations do not change it.
    pub fn hash(&self) -> Digest {
        let clauses: Vec<_> = self.clauses().map(|it| (&it.id, it.hash, &it.requirement)).collect();
        Digest::of(serde_json::json!([clauses, self.covers, self.non_goals]).to_string())
    }
}
