//! Finds the cases that Cucumber or behave reports for a Gherkin scenario.
//!
//! | Runner | Class | Name | Name of an outline's row |
//! |---|---|---|---|
//! | Cucumber | `Feature` | `Rule - Scenario` | `Rule - Scenario - Examples - #1.2`, then `: Title` if that differs |
//! | behave | `folder.file.Feature` | `Scenario` | `Title -- @1.2 Examples` |
//!
//! The feature's name must match too, so a report that lacks it binds nothing.

use std::{
    collections::{BTreeSet, HashMap},
    sync::Arc,
};

use super::{
    Obstacle, TestCase, TestIndex,
    key::{Table, WordsKey},
};
use crate::{
    names::{Id, RepoPath},
    text::single_spaced,
};

/// A scenario, as what a report must hold to prove it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Scenario {
    /// That of its criterion, before any spec's name is put in front. It is made from the feature's name and its own.
    id: Id,
    feature: Arc<str>,
    file: Option<RepoPath>,
    runs: Arc<[ExpectedRun]>,
}

/// A scenario as its file gives it.
pub(crate) struct WrittenScenario<'a> {
    pub id: Id,
    pub rule: &'a str,
    pub name: &'a str,
    /// Empty unless it is an outline.
    pub rows: Vec<ExampleRow<'a>>,
}

pub(crate) struct ExampleRow<'a> {
    /// Of the table and of the row in it, as in `1.2`.
    pub number: String,
    pub examples: &'a str,
    /// The names of the scenario and of its examples, with this row's values in them.
    pub filled: [String; 2],
}

/// A scenario, or one row of an outline.
#[derive(Debug, PartialEq, Eq)]
struct ExpectedRun {
    cucumber: ExpectedName,
    behave: ExpectedName,
}

#[derive(Debug, PartialEq, Eq)]
struct ExpectedName {
    name: String,
    /// How many runs of the feature have this name. No report tells two of them from two runs of one.
    namesakes: usize,
}

impl Scenario {
    pub(crate) fn all_of(feature: &str, written: &[WrittenScenario<'_>]) -> Vec<Self> {
        let feature: Arc<str> = single_spaced(feature).into();
        let names: Vec<_> = written.iter().map(|it| it.reported_names(&feature)).collect();
        let mut counts: HashMap<&str, [usize; 2]> = HashMap::new();
        for [cucumber, behave] in names.iter().flatten() {
            counts.entry(cucumber).or_default()[0] += 1;
            counts.entry(behave).or_default()[1] += 1;
        }
        let expect = |name: &str, runner: usize| ExpectedName { name: name.into(), namesakes: counts[name][runner] };
        let run = |it: &[String; 2]| ExpectedRun { cucumber: expect(&it[0], 0), behave: expect(&it[1], 1) };
        let scenario = |(it, names): (&WrittenScenario<'_>, &Vec<_>)| Self {
            id: it.id.clone(),
            feature: feature.clone(),
            file: None,
            runs: names.iter().map(run).collect(),
        };
        written.iter().zip(&names).map(scenario).collect()
    }

    /// Its feature, with each name under which a runner reports one of its runs.
    pub fn reported_as(&self) -> impl Iterator<Item = (&str, &str)> {
        self.runs.iter().flat_map(|run| [&run.cucumber, &run.behave]).map(|it| (&*self.feature, it.name.as_str()))
    }

    pub(crate) fn place_in(&mut self, file: &RepoPath) {
        self.file = Some(file.clone());
    }

    /// What each criterion that it proves costs to judge.
    pub(crate) fn bytes(&self) -> usize {
        self.runs.iter().map(|run| self.feature.len() + run.cucumber.name.len() + run.behave.name.len() + 1).sum()
    }

    /// Each class that behave may give, since it counts the file's path from a folder of its choice.
    fn behave_classes(&self) -> Vec<String> {
        let path = self.file.as_ref().map(ToString::to_string).unwrap_or_default();
        let Some(path) = path.strip_suffix(".feature") else { return Vec::new() };
        let starts = [0].into_iter().chain(path.match_indices('/').map(|(at, _)| at + 1));
        starts.map(|at| single_spaced(&format!("{}.{}", path[at..].replace('/', "."), self.feature))).collect()
    }
}

impl WrittenScenario<'_> {
    /// For each of its runs, Cucumber's name and behave's.
    fn reported_names(&self, feature: &str) -> Vec<[String; 2]> {
        let joined = |parts: &[&str]| Vec::from_iter(parts.iter().copied().filter(|it| !it.is_empty())).join(" - ");
        let of_row = |ExampleRow { number, examples, filled: [title, filled_examples] }: &ExampleRow<'_>| {
            let row = if title == self.name { format!("#{number}") } else { format!("#{number}: {title}") };
            [joined(&[self.rule, self.name, examples, &row]), format!("{title} -- @{number} {filled_examples}")]
        };
        let mut names: Vec<_> = self.rows.iter().map(of_row).collect();
        if names.is_empty() {
            names.push([joined(&[self.rule, self.name]), self.name.into()]);
        }
        // A case with no name is read as having its class for one.
        let named = |name: String| if name.is_empty() { feature.into() } else { single_spaced(&name) };
        names.into_iter().map(|[cucumber, behave]| [named(cucumber), single_spaced(&behave)]).collect()
    }
}

impl<'a> TestIndex<'a> {
    /// The scenario's cases, and why they are not enough. `criterion` is its id among all specs.
    pub fn cases_of(&self, criterion: Option<&Id>, scenario: &Scenario) -> (Vec<&'a TestCase>, Vec<Obstacle>) {
        let (positions, obstacles) = self.runs_of(criterion, scenario);
        (self.at(positions), obstacles)
    }

    pub(super) fn runs_of(&self, criterion: Option<&Id>, scenario: &Scenario) -> (BTreeSet<usize>, Vec<Obstacle>) {
        let (mut positions, mut obstacles) = (BTreeSet::new(), Vec::new());
        let classes = scenario.behave_classes();
        for ExpectedRun { cucumber, behave } in scenario.runs.iter() {
            let by_cucumber = self.called(&scenario.feature, &cucumber.name);
            let in_class =
                |class: &String| self.called(class, if behave.name.is_empty() { class } else { &behave.name });
            let by_behave: Vec<usize> = classes.iter().flat_map(in_class).collect();
            if (by_cucumber.is_empty() || cucumber.namesakes > 1) && (by_behave.is_empty() || behave.namesakes > 1) {
                let name = format!("{}: {}", scenario.feature, cucumber.name);
                let is_absent = by_cucumber.is_empty() && by_behave.is_empty();
                obstacles.push(if is_absent { Obstacle::Missing { name } } else { Obstacle::NamesakeMissing { name } });
            }
            positions.extend(by_cucumber.into_iter().chain(by_behave));
        }
        let has_twin = criterion.is_some_and(|id| id.as_str().ends_with(&format!(".{}", scenario.id)));
        obstacles.extend(has_twin.then(|| Obstacle::TwinFeature { feature: scenario.feature.to_string() }));
        (positions, obstacles)
    }

    fn called(&self, class: &str, name: &str) -> Vec<usize> {
        let entry = |(at, case): (usize, &TestCase)| (key(&case.class, &case.name), at);
        let table = self.full_names.get_or_init(|| Table::new(self.cases.iter().enumerate().map(entry).collect()));
        let is_so = |case: &TestCase| single_spaced(&case.class) == class && single_spaced(&case.name) == name;
        table.get(key(class, name)).filter(|&at| self.cases.get(at).is_some_and(is_so)).collect()
    }
}

fn key(class: &str, name: &str) -> u64 {
    WordsKey::of(class.split_whitespace().chain([""]).chain(name.split_whitespace()))
}
