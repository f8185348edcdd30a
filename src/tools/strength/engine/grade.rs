//! From what became of each mutant to grades.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::{
    SourceFile, Ungraded,
    select::Chosen,
    trial::{MutantIndex, Trial, has_failed},
};
use crate::{
    criteria::{TestCase, TestOutcome},
    documents::StrengthRule,
    record::{Grade, Graded, Strength, Tally},
};

const MAX_UNKILLED_SHOWN: usize = 100;

/// From the most telling to the least.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum MutantOutcome {
    Killed,
    Timeout,
    Survived,
    Unviable,
}

/// All that was learnt about one criterion.
pub(super) struct Examined<'a> {
    pub ungraded: &'a Ungraded,
    /// Its tests, their cases as a report names them, and the same as a runner takes them.
    pub tests: BTreeSet<String>,
    pub cases: BTreeSet<String>,
    pub chosen: BTreeSet<Chosen>,
    /// A grade that was settled before any mutant was tried, and why.
    pub verdict: Option<(Grade, String)>,
    /// One of its tests that both failed and passed on one of its mutants.
    pub wavered: Option<String>,
    pub reached: BTreeSet<MutantIndex>,
    /// The lines that LCOV says it runs, by source.
    pub covered: BTreeMap<usize, BTreeSet<usize>>,
    /// The mutants that its grade rests on. Those of its landed grade are among them even if it reaches them no more.
    pub picked: BTreeSet<MutantIndex>,
    pub fates: BTreeMap<MutantIndex, MutantOutcome>,
}

impl Examined<'_> {
    /// Tests that cannot be relied on have killed nothing.
    pub fn settle(&mut self, grade: Grade, why: impl Into<String>) {
        self.verdict = Some((grade, why.into()));
        self.fates.clear();
    }

    /// Only a failure of its own tests in the report is a kill. An exit code cannot tell that from a build error.
    /// A test that is skipped, or expected to fail, was built and has noticed nothing.
    pub fn fate(&self, trial: &Trial) -> MutantOutcome {
        if trial.timed_out {
            MutantOutcome::Timeout
        } else if trial.cases.iter().any(|case| has_failed(case) && self.cases.contains(&case.to_string())) {
            MutantOutcome::Killed
        } else if self.are_all_among(trial.cases.iter()) {
            MutantOutcome::Survived
        } else {
            MutantOutcome::Unviable
        }
    }

    /// Whether all its tests ran and passed. Some runners report the tests that were not chosen as skipped.
    pub fn has_passed(&self, trial: &Trial) -> bool {
        let passed = trial.cases.iter().filter(|case| matches!(case.outcome, TestOutcome::Passed | TestOutcome::Flaky));
        self.fate(trial) == MutantOutcome::Survived && self.are_all_among(passed)
    }

    fn are_all_among<'c>(&self, cases: impl Iterator<Item = &'c TestCase>) -> bool {
        let names: HashSet<String> = cases.map(ToString::to_string).collect();
        self.cases.iter().all(|name| names.contains(name))
    }
}

pub(super) fn strength(sources: &[SourceFile], criteria: &[Examined<'_>], rule: StrengthRule) -> Strength {
    let (mut mutants, mut unkilled) = (Tally::default(), Vec::new());
    for (file, source) in sources.iter().enumerate() {
        for (at, mutant) in source.mutants.iter().enumerate().filter(|(_, mutant)| mutant.is_own) {
            let fate = criteria.iter().filter_map(|criterion| criterion.fates.get(&(file, at))).min().copied();
            let is_reached = criteria.iter().any(|criterion| criterion.reached.contains(&(file, at)));
            *(if is_reached { count(&mut mutants, fate) } else { &mut mutants.unreached }) += 1;
            if (!is_reached || fate == Some(MutantOutcome::Survived)) && unkilled.len() < MAX_UNKILLED_SHOWN {
                unkilled.push(source.edit(mutant));
            }
        }
    }
    let criteria = criteria.iter().map(|criterion| graded(sources, criterion, rule)).collect();
    Strength { threshold: rule.threshold, cap: rule.cap, criteria, mutants, unkilled, baseline: None }
}

fn graded(sources: &[SourceFile], criterion: &Examined<'_>, rule: StrengthRule) -> Graded {
    let (mut mutants, mut survivors, mut tried) = (Tally::default(), Vec::new(), BTreeMap::<_, Vec<_>>::new());
    let mut lines = criterion.covered.clone();
    for spot @ &(file, at) in criterion.reached.union(&criterion.picked) {
        let Some((source, mutant)) = sources.get(file).and_then(|it| Some((it, it.mutants.get(at)?))) else { continue };
        let is_reached = criterion.reached.contains(spot);
        lines.entry(file).or_default().extend(is_reached.then_some(mutant.line));
        if !criterion.picked.contains(spot) {
            mutants.untried += u32::from(mutant.is_own);
            continue;
        }
        let fate = criterion.fates.get(spot).copied();
        let is_abandoned = !is_reached && criterion.verdict.is_none();
        *(if is_abandoned { &mut mutants.unreached } else { count(&mut mutants, fate) }) += 1;
        survivors.extend((is_abandoned || fate == Some(MutantOutcome::Survived)).then(|| source.edit(mutant)));
        tried.entry(source.path.clone()).or_default().push(mutant.fingerprint);
    }
    let unproven = |why: &str| (Grade::Unproven, Some(why.to_owned()));
    let (strength, why) = match &criterion.verdict {
        Some((grade, why)) => (*grade, Some(why.clone())),
        None if sources.iter().all(|source| source.mutants.is_empty()) => unproven("there is no line to mutate"),
        None if criterion.picked.is_disjoint(&criterion.reached) => {
            unproven("its tests run none of the mutated lines, or load another copy of the code than the scratch one")
        }
        None if mutants.decided() == 0 => unproven("each of its mutants timed out or did not build"),
        None if rule.threshold.is_reached(mutants.killed, mutants.decided()) => (Grade::Kept, None),
        None => (Grade::Weak, None),
    };
    let lines = lines.iter().filter(|(_, lines)| !lines.is_empty());
    let lines = lines.filter_map(|(file, lines)| Some((sources.get(*file)?.path.clone(), ranges(lines)))).collect();
    let Ungraded { id, capability, source, .. } = criterion.ungraded;
    let (id, capability, tests) = (id.clone(), capability.clone(), criterion.tests.iter().cloned().collect());
    Graded { id, strength, why, capability, source: source.clone(), tests, mutants, survivors, lines, tried }
}

fn count(tally: &mut Tally, fate: Option<MutantOutcome>) -> &mut u32 {
    match fate {
        Some(MutantOutcome::Killed) => &mut tally.killed,
        Some(MutantOutcome::Timeout) => &mut tally.timeout,
        Some(MutantOutcome::Survived) => &mut tally.survived,
        Some(MutantOutcome::Unviable) => &mut tally.unviable,
        None => &mut tally.untried,
    }
}

/// Such as `3-9,14`.
fn ranges(lines: &BTreeSet<usize>) -> String {
    let lines = Vec::from_iter(lines.iter().copied());
    let runs = lines.chunk_by(|one, next| one + 1 == *next).map(|run| match run {
        [first, .., last] => format!("{first}-{last}"),
        _ => run.iter().map(ToString::to_string).collect(),
    });
    runs.collect::<Vec<_>>().join(",")
}
