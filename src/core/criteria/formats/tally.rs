//! Adds up the cases of a report in any format, and holds the report to the totals that it declares.

use std::{
    collections::HashMap,
    hash::{DefaultHasher, Hash, Hasher},
    mem,
};

use quick_xml::events::BytesStart;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::error::Cause;
use crate::{
    criteria::{Label, Report, ReportDefect, TestCase, TestOutcome},
    language::List,
};

/// Decides whether a case stays in memory.
pub type Keep<'a> = &'a mut dyn FnMut(&TestCase) -> bool;

const MAX_CASES: usize = 5_000_000;
const FAULTS: [TestOutcome; 3] = [TestOutcome::Failed, TestOutcome::Errored, TestOutcome::RerunsFailed];

/// What it means when a case fails and a later one of the same name passes. The report cannot tell.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Repeats {
    /// They are two tests, and one failed.
    #[default]
    Tests,
    /// They are one test, which is flaky.
    Retries,
}

/// What the elements of one format mean.
pub(super) trait Format {
    fn open(&mut self, tag: &BytesStart<'_>, tally: &mut Tally<'_>) -> Result<(), Cause>;

    fn close(&mut self, tally: &mut Tally<'_>);

    /// Where the text that comes next is to go, if it is wanted.
    fn account(&mut self) -> Option<&mut String> {
        None
    }
}

/// Totals as runners count them, with every attempt.
#[derive(Clone, Copy, Default)]
pub(super) struct Counts {
    pub tests: u64,
    pub skips: u64,
    pub failures: u64,
}

impl Counts {
    pub fn since(self, before: Self) -> Self {
        Self {
            tests: self.tests - before.tests,
            skips: self.skips - before.skips,
            failures: self.failures - before.failures,
        }
    }
}

pub(super) struct Tally<'a> {
    /// What the elements so far account for. It only grows.
    pub shown: Counts,
    /// If they are wanted, what the runner says of each case that is added.
    pub accounts: Option<&'a mut Vec<String>>,
    report: Report,
    keep: Keep<'a>,
    repeats: Repeats,
    /// With [`Repeats::Retries`], every case, since any may turn out to be an attempt.
    attempts: Vec<TestCase>,
    cases_met: usize,
    /// The most by which any suite's totals exceed what it shows.
    unshown: Counts,
    has_unlisted: bool,
    /// The suites that hold an error or a failure outside their cases.
    broken_suites: Vec<Label>,
}

impl<'a> Tally<'a> {
    pub fn new(repeats: Repeats, keep: Keep<'a>) -> Self {
        Self {
            shown: Counts::default(),
            accounts: None,
            report: Report::default(),
            keep,
            repeats,
            attempts: Vec::new(),
            cases_met: 0,
            unshown: Counts::default(),
            has_unlisted: false,
            broken_suites: Vec::new(),
        }
    }

    pub fn meet_case(&mut self) -> Result<(), Cause> {
        self.cases_met += 1;
        self.shown.tests += 1;
        if self.cases_met > MAX_CASES { Err(Cause::TooManyCases { limit: MAX_CASES }) } else { Ok(()) }
    }

    /// Meets a case whose element states its outcome.
    pub fn meet(&mut self, outcome: TestOutcome) -> Result<TestOutcome, Cause> {
        self.shown.skips += u64::from(outcome == TestOutcome::Skipped);
        self.shown.failures += u64::from(FAULTS.contains(&outcome));
        self.meet_case().map(|()| outcome)
    }

    /// Takes a case that has been met, once nothing can change it.
    pub fn add(&mut self, case: TestCase) {
        match self.repeats {
            Repeats::Tests => self.count(case),
            Repeats::Retries => self.attempts.push(case),
        }
    }

    fn count(&mut self, case: TestCase) {
        let totals = &mut self.report.totals;
        totals.tests += 1;
        totals.flaky += u64::from(case.outcome == TestOutcome::Flaky);
        *match case.outcome {
            TestOutcome::Passed | TestOutcome::Flaky | TestOutcome::RerunsFailed => &mut totals.passed,
            TestOutcome::Skipped | TestOutcome::NotRun => &mut totals.skipped,
            TestOutcome::Failed => &mut totals.failed,
            TestOutcome::Errored => &mut totals.errored,
        } += 1;
        if (self.keep)(&case) || FAULTS.contains(&case.outcome) {
            self.report.tests.push(case);
        }
    }

    /// Notes an error or a failure that belongs to no case.
    pub fn broken(&mut self, suite: Option<&str>) {
        let suite = suite.unwrap_or("(unnamed)");
        self.report.totals.suite_errors += 1;
        if self.broken_suites.last().is_none_or(|last| **last != *suite) {
            self.broken_suites.push(suite.into());
        }
    }

    /// Holds what has been shown since `before` to what was declared for it.
    pub fn compare(&mut self, declared: Counts, before: Counts) {
        let (shown, most) = (self.shown.since(before), &mut self.unshown);
        most.tests = most.tests.max(declared.tests.saturating_sub(shown.tests));
        most.skips = most.skips.max(declared.skips.saturating_sub(shown.skips));
        most.failures = most.failures.max(declared.failures.saturating_sub(shown.failures));
    }

    /// Notes tests of a kind that the runner counts and never lists.
    pub fn unlisted(&mut self, tests: u64) {
        self.has_unlisted |= tests > 0;
    }

    pub fn finish(mut self) -> Report {
        fold_retries(mem::take(&mut self.attempts)).for_each(|case| self.count(case));
        let Self { mut report, broken_suites, unshown, has_unlisted, .. } = self;
        for outcome in FAULTS {
            let tests =
                List::from_iter(report.tests.iter().filter(|case| case.outcome == outcome)).map(TestCase::to_string);
            report.defects.extend(match outcome {
                _ if tests.is_empty() => None,
                TestOutcome::Errored => Some(ReportDefect::Errored { tests }),
                TestOutcome::RerunsFailed => Some(ReportDefect::RerunsFailed { tests }),
                _ => Some(ReportDefect::Failed { tests }),
            });
        }
        if !broken_suites.is_empty() {
            let suites = List::from_iter(&broken_suites).map(ToString::to_string);
            report.defects.push(ReportDefect::BrokenSuites { suites });
        }
        // Runners count a red run in many ways, and it is red already.
        if report.defects.is_empty() {
            report.defects.extend(match unshown {
                Counts { failures: 1.., .. } => Some(ReportDefect::UnshownFailures),
                Counts { skips: 1.., .. } => Some(ReportDefect::UnshownSkips),
                Counts { tests: 1.., .. } => Some(ReportDefect::UnshownTests),
                _ => has_unlisted.then_some(ReportDefect::Unlisted),
            });
        }
        if report.totals.tests == 0 {
            report.defects.push(ReportDefect::NoCases);
        }
        report
    }
}

/// Drops each failure that a pass of the same test follows, and makes that pass flaky.
fn fold_retries(mut cases: Vec<TestCase>) -> impl Iterator<Item = TestCase> {
    let mut failures: HashMap<u64, Vec<usize>> = HashMap::new();
    let mut is_attempt = vec![false; cases.len()];
    for (position, case) in cases.iter_mut().enumerate() {
        match case.outcome {
            TestOutcome::Failed | TestOutcome::Errored => failures.entry(identity(case)).or_default().push(position),
            TestOutcome::Passed | TestOutcome::Flaky => {
                for attempt in failures.remove(&identity(case)).unwrap_or_default() {
                    (is_attempt[attempt], case.outcome) = (true, TestOutcome::Flaky);
                }
            }
            _ => {}
        }
    }
    cases.into_iter().zip(is_attempt).filter_map(|(case, is_attempt)| (!is_attempt).then_some(case))
}

/// What all attempts at one case share.
pub(super) fn identity(case: &TestCase) -> u64 {
    let mut hasher = DefaultHasher::new();
    (&*case.class, &case.name, [&case.file, &case.suite, &case.project].map(|it| it.as_deref())).hash(&mut hasher);
    hasher.finish()
}
