//! The part of evidence that says whether the tests notice when the code breaks.

use std::{collections::BTreeMap, fmt};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    documents::Percent,
    names::{Capability, Digest, Id, RepoPath, Slug},
};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Strength {
    #[serde(default, skip_serializing_if = "GradingMethod::is_first")]
    pub method: GradingMethod,
    pub threshold: Percent,
    pub cap: u32,
    pub criteria: Vec<Graded>,
    /// How the mutants of the delivery's own change ended, under any criterion's tests.
    pub mutants: Tally,
    /// The first few of those mutants that no test killed.
    pub unkilled: Vec<Edit>,
    /// The landed grades that this change could lower, as the attester found them. `None` if it did not look.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub baseline: Option<BTreeMap<Id, LandedGrade>>,
}

/// How grades were made. Those of two methods cannot be compared.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct GradingMethod(u32);

/// From the worst to the best.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, strum::Display, JsonSchema,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Grade {
    /// Its tests fail on the code as it is.
    Broken,
    /// No mutant showed whether its tests catch a fault.
    Unproven,
    Weak,
    Kept,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Graded {
    pub id: Id,
    pub strength: Grade,
    /// The cause of `Broken` or `Unproven`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub why: Option<String>,
    /// Its grade on the merge base by this run's method, if its landed grade was made by another.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub on_base: Option<Grade>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub capability: Option<Capability>,
    /// The spec that declares it, if that is no living spec.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source: Option<RepoPath>,
    pub tests: Vec<String>,
    pub mutants: Tally,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub survivors: Vec<Edit>,
    /// The lines of the mutated files that its tests are known to run, such as `3-9,14`.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub lines: BTreeMap<RepoPath, String>,
    /// The files that it was graded on, with the fingerprints of the mutants that a later delivery is to try again.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub tried: BTreeMap<RepoPath, Vec<u32>>,
}

/// How many mutants ended each way.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Tally {
    pub killed: u32,
    pub survived: u32,
    /// No test runs their line.
    pub unreached: u32,
    /// A test failed, but not by an assertion about a value.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub crashed: u32,
    pub timeout: u32,
    /// They did not build, or the tests gave no result.
    pub unviable: u32,
    /// They were past the cap on mutants, and were not run.
    pub untried: u32,
}

/// A line, and what a mutant made of it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Edit {
    pub path: RepoPath,
    pub line: usize,
    pub before: String,
    pub after: String,
}

/// A grade in the attested evidence of a delivery that has landed.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct LandedGrade {
    pub strength: Grade,
    #[serde(default, skip_serializing_if = "GradingMethod::is_first")]
    pub method: GradingMethod,
    pub delivery: Slug,
    pub record: Digest,
}

impl GradingMethod {
    /// Any failure was a kill, and a sample of all the mutants that a criterion's tests reach counted.
    pub const FIRST: Self = Self(1);
    /// Only an assertion about a value kills, and each test must notice its own last result.
    pub const CURRENT: Self = Self(3);

    fn is_first(&self) -> bool {
        *self == Self::FIRST
    }
}

impl Default for GradingMethod {
    fn default() -> Self {
        Self::FIRST
    }
}

fn is_zero(count: &u32) -> bool {
    *count == 0
}

impl Strength {
    /// The grade that a criterion must not fall below. A change of method is no regression, so where the landed grade's
    /// differs, what this method gives the base may stand in for it.
    pub fn least_for(&self, criterion: &Id, landed: &LandedGrade) -> Grade {
        let on_base = self.of(criterion).and_then(|graded| graded.on_base).filter(|_| landed.method != self.method);
        on_base.unwrap_or(landed.strength)
    }

    pub fn of(&self, criterion: &Id) -> Option<&Graded> {
        self.criteria.iter().find(|graded| graded.id == *criterion)
    }
}

impl Tally {
    /// How many mutants count towards a grade: those killed, those that survived, and those that no test reaches.
    pub fn decided(&self) -> u32 {
        self.killed.saturating_add(self.survived).saturating_add(self.unreached)
    }
}

impl fmt::Display for Edit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}: {}  =>  {}", self.path, self.line, self.before, self.after)
    }
}
