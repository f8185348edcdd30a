//! From the outcomes of a criterion's tests to its status.

use std::{collections::HashSet, hash::Hash};

use schemars::JsonSchema;
use serde::Serialize;
use strum::Display;

use super::{Resolution, Scenario, TestCase, TestIndex, TestOutcome};
use crate::{
    documents::Mistake,
    language::{List, messages, terms},
    names::Id,
};

/// What the tests say about a criterion. Only `Passing` proves it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Display, Serialize, JsonSchema)]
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

terms!(Status);

/// A criterion's status, with its grounds.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Standing {
    pub status: Status,
    /// The cases that are bound to it.
    pub tests: Vec<String>,
    /// Whether any of them passed only on a retry.
    pub flaky: bool,
    /// The cause of any status but `Passing`.
    #[schemars(with = "Option<String>")]
    pub why: Option<List<Obstacle>>,
}

messages! {
    /// Why tests do not prove a criterion.
    pub enum Obstacle in "obstacles" {
        Unbound,
        Uncited { id: Id },
        Ambiguous { name: String, tests: List<String> },
        Missing { name: String },
        Mistyped { name: String, nearest: String },
        NamesakeMissing { name: String },
        TwinFeature { feature: String },
        NotRun { test: String },
        Skipped { test: String },
        Flaky { test: String },
        Failed { test: String },
        Errored { test: String },
        RerunsFailed { test: String },
        FalseAssertion { cause: Mistake },
    }
}

impl Standing {
    /// Adds the checked `path#snippet` assertions. Each is the line on which the snippet was found, or why it was not.
    pub fn with_assertions<'a>(self, checked: impl IntoIterator<Item = &'a Result<usize, Mistake>>) -> Self {
        let checked: Vec<_> = checked.into_iter().collect();
        let false_ones: Vec<_> = checked.iter().filter_map(|result| result.as_ref().err()).collect();
        match self.status {
            _ if !false_ones.is_empty() => {
                let why = List::of(false_ones).map(|cause| Obstacle::FalseAssertion { cause });
                Self { status: Status::Failing, why: Some(why), ..self }
            }
            Status::Unbound if !checked.is_empty() => Self { status: Status::Passing, why: None, ..self },
            _ => self,
        }
    }
}

impl TestIndex<'_> {
    /// Judges a criterion by the tests `named` for it and those that cite it. Every one of their cases must pass.
    pub fn standing(&self, criterion: Option<&Id>, named: &[&str], allow_flaky: bool) -> Standing {
        self.standing_with(None, criterion, named, allow_flaky)
    }

    /// The same for a criterion that may be a scenario. Other tests stand in for that only if it has no case at all.
    pub fn standing_with(
        &self,
        scenario: Option<&Scenario>,
        criterion: Option<&Id>,
        named: &[&str],
        allow_flaky: bool,
    ) -> Standing {
        let resolve = if criterion.is_some() { Self::resolve_proof } else { Self::resolve };
        self.judge(scenario, criterion, named.iter().map(|&name| (name, resolve(self, name))).collect(), allow_flaky)
    }

    /// Judges one name from a plan or a spec by itself.
    pub fn standing_of_proof(&self, name: &str) -> Standing {
        self.judge(None, None, vec![(name, self.resolve_proof(name))], true)
    }

    fn judge(
        &self,
        scenario: Option<&Scenario>,
        criterion: Option<&Id>,
        named: Vec<(&str, Resolution<'_>)>,
        allow_flaky: bool,
    ) -> Standing {
        let mut cases = Vec::new();
        let mut unresolved = Vec::new();
        for (name, resolution) in named {
            match resolution {
                Resolution::Found(found) => cases.extend(found),
                Resolution::Ambiguous(tests) => {
                    let tests = List::from_iter(tests.iter()).map(ToString::to_string);
                    unresolved.push(Obstacle::Ambiguous { name: name.into(), tests });
                }
                Resolution::Missing => unresolved.push(match self.nearest(name) {
                    Some(test) => Obstacle::Mistyped { name: name.into(), nearest: test.to_string() },
                    None => Obstacle::Missing { name: name.into() },
                }),
            }
        }
        cases.extend(criterion.into_iter().flat_map(|id| self.citing(id)));
        let runs = scenario.map(|scenario| self.cases_of(criterion, scenario));
        if let Some((own, obstacles)) = runs.filter(|(own, _)| cases.is_empty() || !own.is_empty()) {
            cases.extend(own);
            unresolved.extend(obstacles);
        }

        let failing = causes(&cases, |outcome| match outcome {
            TestOutcome::Passed | TestOutcome::Skipped | TestOutcome::NotRun => false,
            TestOutcome::Flaky => !allow_flaky,
            TestOutcome::Failed | TestOutcome::Errored | TestOutcome::RerunsFailed => true,
        });
        unresolved.extend(causes(&cases, |outcome| outcome == TestOutcome::NotRun));
        let skipped = causes(&cases, |outcome| outcome == TestOutcome::Skipped);
        let unbound =
            cases.is_empty().then(|| criterion.cloned().map_or(Obstacle::Unbound, |id| Obstacle::Uncited { id }));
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
            flaky: cases.iter().any(|case| case.outcome == TestOutcome::Flaky),
            why: stop.map(|(_, causes)| List::from_iter(causes)),
        }
    }
}

fn causes(cases: &[&TestCase], counts: impl Fn(TestOutcome) -> bool) -> Vec<Obstacle> {
    let obstacle = |case: &&TestCase| {
        let test = case.to_string();
        match case.outcome {
            TestOutcome::Passed => None,
            TestOutcome::Flaky => Some(Obstacle::Flaky { test }),
            TestOutcome::Skipped => Some(Obstacle::Skipped { test }),
            TestOutcome::Failed => Some(Obstacle::Failed { test }),
            TestOutcome::Errored => Some(Obstacle::Errored { test }),
            TestOutcome::RerunsFailed => Some(Obstacle::RerunsFailed { test }),
            TestOutcome::NotRun => Some(Obstacle::NotRun { test }),
        }
    };
    distinct(cases.iter().filter(|case| counts(case.outcome)).filter_map(obstacle))
}

fn distinct<T: Clone + Eq + Hash>(items: impl Iterator<Item = T>) -> Vec<T> {
    let mut seen = HashSet::new();
    items.filter(|item| seen.insert(item.clone())).collect()
}
