//! Some tests to run on some state of the code, and what came of that.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::{
    select::Chosen,
    trace::{MutantIndex, Reach, Shape, number},
};
use crate::criteria::TestCase;

/// A mutant may pass this many times as many switches as the unmutated code did, and `SPARE_TICKS` more.
const TICK_GROWTH: u64 = 50;
const SPARE_TICKS: u64 = 100_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
pub(super) enum CodeState {
    Unmutated,
    /// Unmutated, for the sake of the LCOV that the command writes.
    Covered,
    /// It behaves as it did, and tells what ran.
    Observed,
    /// The same once more, after the mutants.
    Restored,
    /// With `in_entries`, a result is changed only where it is handed straight to a test.
    Mutated {
        mutant: MutantIndex,
        in_entries: bool,
    },
}

#[derive(Debug, Clone)]
pub(super) struct TrialTask {
    pub code: CodeState,
    /// An empty set stands for all of the tests.
    pub tests: BTreeSet<Chosen>,
    /// Whether the command must be started anew for them.
    pub is_afresh: bool,
    /// How many switches they pass on the unmutated code.
    pub ticks: u64,
    /// Whether any one kill will do, so that it need not be known which of the tests notice.
    pub needs_one_kill: bool,
}

/// How the tests of a task ended, taken together. The last that applies stands.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Ending {
    Passed,
    Skipped,
    /// One is missing from the report, as after a failed build.
    #[default]
    Incomplete,
    Failed,
    TimedOut,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Trial {
    pub ending: Ending,
    pub milliseconds: u64,
    /// Every case, if the task was the whole suite.
    pub cases: Vec<TestCase>,
    /// The cases that failed on a mutant.
    pub failed: BTreeSet<String>,
    /// Those that did so by an assertion, in every run.
    pub asserted: BTreeMap<String, Assertion>,
    /// A case that did so in only some runs, if none did in all.
    pub wavered: Option<String>,
    pub was_switched_on: bool,
    pub has_altered: bool,
    pub reach: Reach,
    /// Whether the command had to be started anew to observe the tests.
    pub is_afresh: bool,
    /// The mutants that ran before any test did, and those that a compiler refused.
    pub early: BTreeSet<MutantIndex>,
    pub unbuilt: BTreeSet<MutantIndex>,
    /// The lines that ran, by source, if there is LCOV.
    pub covered: BTreeMap<usize, BTreeSet<usize>>,
    /// The end of the output, if no mutant was on and the command failed or wrote no report.
    pub complaint: String,
    /// What was said of a test file that could not be loaded.
    pub unloaded: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Assertion {
    /// Of the results that the case was handed.
    pub shapes: BTreeSet<Shape>,
    /// Whether it would have passed on any value at all.
    pub is_hollow: bool,
}

impl CodeState {
    pub fn mutant(self) -> Option<MutantIndex> {
        match self {
            Self::Mutated { mutant, .. } => Some(mutant),
            _ => None,
        }
    }

    pub fn is_as_written(self) -> bool {
        matches!(self, Self::Unmutated | Self::Covered)
    }
}

impl TrialTask {
    /// What the file `switch` is to hold.
    pub fn switch(&self) -> String {
        let CodeState::Mutated { mutant, in_entries } = self.code else {
            return format!("-1 {} 0", u8::from(self.code == CodeState::Observed));
        };
        let limit = self.ticks.saturating_mul(TICK_GROWTH).saturating_add(SPARE_TICKS).min(1 << 50);
        format!("{} {} {limit}", number(mutant), u8::from(!in_entries))
    }
}

impl Trial {
    /// Whether it gives no reason to think that another run would go otherwise.
    pub fn is_healthy(&self) -> bool {
        self.complaint.is_empty() && self.wavered.is_none()
    }

    /// Leaves only the assertions that failed in `first` too.
    pub fn repeating(mut self, first: Self) -> Self {
        self.asserted.retain(|case, _| first.asserted.contains_key(case));
        self.wavered = first.asserted.into_keys().next().filter(|_| self.asserted.is_empty());
        self
    }
}
