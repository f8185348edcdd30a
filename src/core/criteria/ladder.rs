//! The one place where test outcomes become the status of a criterion.

use std::collections::HashSet;

use schemars::JsonSchema;
use serde::Serialize;
use strum::Display;

use super::{Outcome, Resolution, TestCase, TestIndex};
use crate::{names::Id, text::listed};

/// What the tests say about a criterion. Only `Passing` proves it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Display, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Status {
    /// No test is named for it, and none cites it.
    Unbound,
    /// A name matches no test in the report, or several.
    NotRun,
    Skipped,
    Failing,
    Passing,
}

/// A criterion's status, with its grounds.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Standing {
    pub status: Status,
    /// The cases that are bound to it.
    pub tests: Vec<String>,
    /// Whether any of them passed only on a retry.
    pub flaky: bool,
    /// The cause of any status but `Passing`.
    pub why: Option<String>,
}

impl Standing {
    /// Adds the claims that files hold snippets. Each is the line found, or why it is false.
    pub fn with_assertions<'a>(self, checked: impl IntoIterator<Item = &'a Result<usize, String>>) -> Self {
        let checked: Vec<_> = checked.into_iter().collect();
        let false_ones: Vec<_> = checked.iter().filter_map(|result| result.as_ref().err()).collect();
        match self.status {
            _ if !false_ones.is_empty() => {
                Self { status: Status::Failing, why: Some(listed(false_ones.iter())), ..self }
            }
            Status::Unbound if !checked.is_empty() => Self { status: Status::Passing, why: None, ..self },
            _ => self,
        }
    }
}

impl TestIndex<'_> {
    /// Judges a criterion by the tests `named` for it and those that cite it. Every one of their cases must pass.
    pub fn standing(&self, criterion: Option<&Id>, named: &[&str], allow_flaky: bool) -> Standing {
        let mut cases = Vec::new();
        let mut unresolved = Vec::new();
        for name in named {
            match self.resolve(name) {
                Resolution::Found(found) => cases.extend(found),
                Resolution::Ambiguous(tests) => {
                    unresolved.push(format!("{name} is ambiguous: it could be {}", listed(tests.iter())));
                }
                Resolution::Missing => {
                    let hint = self.nearest(name).map(|test| format!(" (the nearest is {test})"));
                    unresolved.push(format!("{name} is not in the test report{}", hint.unwrap_or_default()));
                }
            }
        }
        cases.extend(criterion.into_iter().flat_map(|id| self.citing(id)));

        let failing = causes(&cases, |outcome| match outcome {
            Outcome::Passed | Outcome::Skipped | Outcome::NotRun => false,
            Outcome::Flaky => !allow_flaky,
            Outcome::Failed | Outcome::Errored | Outcome::RerunsFailed => true,
        });
        unresolved.extend(causes(&cases, |outcome| outcome == Outcome::NotRun));
        let skipped = causes(&cases, |outcome| outcome == Outcome::Skipped);
        let id = criterion.map(|id| format!(", {id}")).unwrap_or_default();
        let unbound = cases.is_empty().then(|| format!("no test is named for it, and none cites its id{id}"));
        let rungs = [
            (Status::Failing, failing),
            (Status::NotRun, unresolved),
            (Status::Skipped, skipped),
            (Status::Unbound, unbound.into_iter().collect()),
        ];
        let stop = rungs.into_iter().find(|(_, causes)| !causes.is_empty());
        Standing {
            status: stop.as_ref().map_or(Status::Passing, |(status, _)| *status),
            tests: distinct(cases.iter().map(ToString::to_string)),
            flaky: cases.iter().any(|case| case.outcome == Outcome::Flaky),
            why: stop.map(|(_, causes)| listed(causes.iter())),
        }
    }
}

fn causes(cases: &[&TestCase], counts: impl Fn(Outcome) -> bool) -> Vec<String> {
    distinct(cases.iter().filter(|case| counts(case.outcome)).map(|case| format!("{case} {}", case.outcome.in_words())))
}

fn distinct(texts: impl Iterator<Item = String>) -> Vec<String> {
    let mut seen = HashSet::new();
    texts.filter(|text| seen.insert(text.clone())).collect()
}
