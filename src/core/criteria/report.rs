use std::ops::AddAssign;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::TestCase;

use crate::language::{List, messages};

messages! {
    /// Why a report is not of a green run.
    pub enum ReportDefect in "report-defects" {
        Failed { tests: List<String> },
        Errored { tests: List<String> },
        RerunsFailed { tests: List<String> },
        BrokenSuites { suites: List<String> },
        UnshownFailures,
        UnshownTests,
        UnshownSkips,
        Unlisted,
        NoCases,
    }
}

impl ReportDefect {
    /// Whether the run is no evidence. What a runner never lists hides no failure, and a bound test is missed by name.
    pub fn voids_evidence(&self) -> bool {
        *self != Self::Unlisted
    }
}

/// How many cases ended each way, counted from the cases and never taken from a report's own totals.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Totals {
    pub tests: u64,
    pub passed: u64,
    pub failed: u64,
    pub errored: u64,
    pub skipped: u64,
    /// The part of `passed` that needed a retry.
    pub flaky: u64,
    /// Errors and failures that belong to a suite and to none of its cases.
    pub suite_errors: u64,
}

impl AddAssign for Totals {
    fn add_assign(&mut self, other: Self) {
        self.tests = self.tests.saturating_add(other.tests);
        self.passed = self.passed.saturating_add(other.passed);
        self.failed = self.failed.saturating_add(other.failed);
        self.errored = self.errored.saturating_add(other.errored);
        self.skipped = self.skipped.saturating_add(other.skipped);
        self.flaky = self.flaky.saturating_add(other.flaky);
        self.suite_errors = self.suite_errors.saturating_add(other.suite_errors);
    }
}

/// What one run of the tests reported.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Report {
    pub totals: Totals,
    pub tests: Vec<TestCase>,
    /// Every reason that this is not a green run.
    pub defects: Vec<ReportDefect>,
}

impl Report {
    /// Joins the files of one run. A file without cases is ordinary as long as another has some.
    pub fn merge(reports: impl IntoIterator<Item = Report>) -> Report {
        let mut reports = reports.into_iter();
        let mut whole = reports.next().unwrap_or_default();
        for report in reports {
            whole.totals += report.totals;
            whole.tests.extend(report.tests);
            whole.defects.extend(report.defects);
        }
        whole.defects.retain(|defect| *defect != ReportDefect::NoCases);
        if whole.tests.is_empty() {
            whole.defects.push(ReportDefect::NoCases);
        }
        whole
    }
}
