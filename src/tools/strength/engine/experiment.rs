//! Which tests run on which code.
//!
//! 1. The whole suite, unmutated, shows which tests each criterion has and that they pass.
//! 2. Each criterion's tests, alone, show which mutants they reach in the scratch copy.
//! 3. Each criterion's tests, alone, run on each of its mutants. Other tests could leave state that fails them.
//! 4. A mutant that is still alive is tried with the tests that reach it and whose criterion's cap left it out.
//! 5. Tests that killed anything run alone on the unmutated code again, and must still pass.
//!
//! A criterion's mutants and their fates follow from its own tests only, so no other's tests can move its grade.
//!
//! In step 1 two workers run the suite at once. If that fails a test which passes alone, the tests share something,
//! such as a port, and one worker does all the rest. Step 2 reads LCOV if the command writes it, and else probes. In
//! step 3 a run with a failure is repeated, and a test that fails only once makes its criterion `unproven`. Kills in
//! step 4 move no grade. A failure in step 5 makes the criterion `broken`. Tests that fail step 3 or 5 in those ways
//! lose all their kills.
//!
//! Up to the cap, a criterion's mutants are sampled by a hash of their content. So the runner starts twice for the
//! suite, and for each criterion twice unmutated, once for each survivor and twice for each kill. Each shard repeats
//! the unmutated runs, and a compiled language builds a mutant once for each worker that meets it.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use super::{
    MutationError, MutationTarget, Scheduler, Ungraded,
    duplicate_names::set_aside,
    error::Result,
    grade::{self, Examined, MutantOutcome},
    scheduler::Session,
    select::Chosen,
    trial::{CodeState, MutantIndex, TrialTask},
};
use crate::{
    criteria::{Resolution, Status, TestCase, TestIndex},
    documents::StrengthRule,
    record::{Grade, Strength},
    tools::trace::source::cite,
};

/// A mutant may take this many times as long as the whole suite did, and `SLACK` more.
const SLOWDOWN: u32 = 3;
const SLACK: Duration = Duration::from_secs(10);
const TRYING: &str = "trying mutants";

impl Scheduler<'_> {
    pub fn assess(
        &mut self,
        project: &MutationTarget<'_>,
        to_grade: &[Ungraded],
        rule: StrengthRule,
    ) -> Result<Strength> {
        let mut criteria = Vec::new();
        if !to_grade.is_empty() {
            let mut session = Session::new(self, project, to_grade.len());
            let (cases, usual_time) = survey(&mut session, project)?;
            let index = TestIndex::new(&cases);
            criteria = to_grade.iter().map(|ungraded| bind(project, &index, ungraded)).collect();
            set_aside(project, &cases, &mut criteria)?;
            observe(&mut session, project, &mut criteria)?;
            criteria.iter_mut().for_each(|criterion| pick(project, criterion, rule.cap));
            let limit = usual_time.saturating_mul(SLOWDOWN).saturating_add(SLACK);
            attack(&mut session, &mut criteria, limit)?;
            confirm(&mut session, &mut criteria)?;
        }
        Ok(grade::strength(&project.sources, &criteria, rule))
    }
}

fn survey(session: &mut Session<'_, '_>, project: &MutationTarget<'_>) -> Result<(Vec<TestCase>, Duration)> {
    if !project.select.names_report() && project.reports.is_empty() {
        return Err(MutationError(
            "`Select:` must write a JUnit report: at {report}, or where the plan's `Report:` says".into(),
        ));
    }
    let mut trial = session.run_suite("running the unmutated tests")?;
    if trial.timed_out || trial.cases.is_empty() {
        let what = if trial.timed_out { "timed out" } else { "reported no tests" };
        return Err(MutationError(format!(
            "in a scratch copy, `{}` {what}{}",
            project.select.as_str(),
            trial.complaint
        )));
    }
    cite(&mut trial.cases, &project.citations);
    Ok((trial.cases, Duration::from_millis(trial.milliseconds)))
}

fn bind<'a>(project: &MutationTarget<'_>, index: &TestIndex<'_>, ungraded: &'a Ungraded) -> Examined<'a> {
    let mut named: Vec<&str> = ungraded.named.iter().map(String::as_str).collect();
    // A landed plan cannot be edited, so a test that has gone is judged by what the others still kill.
    named.retain(|name| !ungraded.is_guarded || index.resolve_proof(name) != Resolution::Missing);
    let standing = index.standing(ungraded.cited_as.as_ref(), &named, true);
    let bound = standing.tests.iter().flat_map(|name| match index.resolve(name) {
        Resolution::Found(cases) => cases,
        _ => Vec::new(),
    });
    let cases: Vec<&TestCase> = bound.collect();
    let chosen: BTreeSet<Chosen> = cases.iter().map(|case| Chosen::of(case, &project.paths)).collect();
    let verdict = match standing.status {
        Status::Passing if chosen.iter().any(|test| test.is_like_an_option(&project.select)) => {
            Some((Grade::Unproven, "the name of one of its tests would be taken for an option".into()))
        }
        Status::Passing => None,
        Status::Failing => Some((Grade::Broken, standing.why.unwrap_or_default().to_string())),
        _ => Some((Grade::Unproven, standing.why.unwrap_or_default().to_string())),
    };
    let (wavered, reached, covered, picked, fates) = Default::default();
    let tests = cases.iter().map(|case| case.test_name()).collect();
    let cases = cases.iter().map(ToString::to_string).collect();
    Examined { ungraded, tests, cases, chosen, verdict, wavered, reached, covered, picked, fates }
}

fn observe(session: &mut Session<'_, '_>, project: &MutationTarget<'_>, criteria: &mut [Examined<'_>]) -> Result<()> {
    let has_mutants = project.sources.iter().any(|source| !source.mutants.is_empty());
    let mut open: Vec<_> = criteria.iter_mut().filter(|it| has_mutants && it.verdict.is_none()).collect();
    let trials =
        session.run("finding the lines that the tests run", &alone(CodeState::Observed, &open), Duration::MAX)?;
    for (criterion, trial) in open.iter_mut().zip(trials) {
        if criterion.has_passed(&trial) {
            (criterion.reached, criterion.covered) = (trial.reached, trial.covered);
        } else {
            let why = "its tests are flaky, or fail once the code is probed; if so, have `Select:` write {coverage}";
            criterion.settle(Grade::Unproven, why);
        }
    }
    open.retain(|criterion| criterion.verdict.is_some());
    try_alone(session, open, "its tests pass with the whole suite, and fail alone")
}

/// A kill shows nothing if the tests have begun to fail by themselves.
fn confirm(session: &mut Session<'_, '_>, criteria: &mut [Examined<'_>]) -> Result<()> {
    let killers =
        criteria.iter_mut().filter(|criterion| criterion.fates.values().any(|fate| *fate == MutantOutcome::Killed));
    let why = "its tests passed on the unmutated code, and later failed on it: they are flaky, or keep state elsewhere";
    try_alone(session, killers.collect(), why)?;
    for criterion in criteria.iter_mut().filter(|criterion| criterion.verdict.is_none()) {
        if let Some(test) = criterion.wavered.take() {
            criterion.settle(Grade::Unproven, format!("{test} is flaky: it both failed and passed on one mutant"));
        }
    }
    Ok(())
}

fn alone(code: CodeState, criteria: &[&mut Examined<'_>]) -> Vec<TrialTask> {
    criteria.iter().map(|criterion| TrialTask { code, tests: criterion.chosen.clone() }).collect()
}

/// Settles the grade of each of these criteria whose tests do not pass alone on the unmutated code.
fn try_alone(session: &mut Session<'_, '_>, criteria: Vec<&mut Examined<'_>>, if_they_fail: &str) -> Result<()> {
    let trials = session.run("running tests alone", &alone(CodeState::Unmutated, &criteria), Duration::MAX)?;
    for (criterion, trial) in criteria.into_iter().zip(trials) {
        let (grade, why) = match criterion.fate(&trial) {
            _ if criterion.has_passed(&trial) => continue,
            MutantOutcome::Killed => (Grade::Broken, if_they_fail),
            MutantOutcome::Timeout => (Grade::Broken, "its tests time out when they run alone"),
            MutantOutcome::Survived | MutantOutcome::Unviable => {
                (Grade::Unproven, "`Select:` did not run its tests when it was given their names")
            }
        };
        criterion.settle(grade, why);
    }
    Ok(())
}

/// Those of its landed grade come first, reached or not: else deleting a test would take its mutants away with it.
/// Fingerprints are hashes, so the rest is an even sample that stays the same.
fn pick(project: &MutationTarget<'_>, criterion: &mut Examined<'_>, cap: u32) {
    let Ungraded { tried, is_guarded, .. } = criterion.ungraded;
    let mut landed = BTreeSet::new();
    for (file, source) in project.sources.iter().enumerate() {
        let Some(tried) = tried.get(&source.path).map(BTreeSet::from_iter) else { continue };
        let remaining = source.mutants.iter().enumerate().filter(|(_, mutant)| tried.contains(&mutant.fingerprint));
        landed.extend(remaining.map(|(at, _)| (file, at)));
    }
    let ranked = criterion.reached.union(&landed).filter_map(|spot @ &(file, at)| {
        let source = project.sources.get(file)?;
        let mutant = source.mutants.get(at)?;
        let is_new = !landed.contains(spot);
        // Renaming a function changes all its fingerprints, and none of its body's lines.
        let stands_in = landed.is_empty() && tried.contains_key(&source.path);
        (mutant.is_own || !is_new || stands_in).then_some((is_new, mutant.fingerprint, *spot))
    });
    let mut ranked: Vec<_> = ranked.collect();
    ranked.sort_unstable();
    // New code is not another delivery's to answer for, unless it has replaced all of the old.
    if *is_guarded && !landed.is_empty() {
        ranked.retain(|(is_new, ..)| !is_new);
    }
    criterion.picked = ranked.into_iter().take(cap as usize).map(|(.., spot)| spot).collect();
}

/// A mutant, and some criteria that reach it.
type MutantRun = (MutantIndex, Vec<usize>);

fn attack(session: &mut Session<'_, '_>, criteria: &mut [Examined<'_>], limit: Duration) -> Result<()> {
    let picked = criteria.iter().flat_map(|criterion| criterion.picked.intersection(&criterion.reached));
    let mut reaching: BTreeMap<MutantIndex, Vec<usize>> = picked.map(|spot| (*spot, Vec::new())).collect();
    for (position, criterion) in criteria.iter().enumerate() {
        for spot in &criterion.reached {
            reaching.entry(*spot).and_modify(|positions| positions.push(position));
        }
    }
    let (mut others, mut own) = (session.share(reaching), Vec::new());
    for (spot, positions) in &mut others {
        let pickers = positions.extract_if(.., |position| criteria[*position].picked.contains(spot));
        own.extend(pickers.map(|position| (*spot, position)));
    }
    meet_alone(session, criteria, own, limit)?;
    past_the_cap(session, criteria, others, limit)
}

/// All the others' tests run together. Those that do not pass then run alone, until one of them kills the mutant.
fn past_the_cap(
    session: &mut Session<'_, '_>,
    criteria: &mut [Examined<'_>],
    mut meetings: Vec<MutantRun>,
    limit: Duration,
) -> Result<()> {
    let is_open = |criteria: &[Examined<'_>], (spot, positions): &MutantRun| {
        !positions.is_empty()
            && criteria.iter().all(|criterion| criterion.fates.get(spot) != Some(&MutantOutcome::Killed))
    };
    meetings.retain(|meeting| is_open(criteria, meeting));
    let together: Vec<TrialTask> = meetings.iter().map(|(spot, positions)| task(criteria, *spot, positions)).collect();
    for ((spot, positions), trial) in meetings.iter_mut().zip(session.run(TRYING, &together, limit)?) {
        positions.retain(|&position| {
            let has_passed = criteria[position].has_passed(&trial);
            criteria[position].fates.extend(has_passed.then_some((*spot, MutantOutcome::Survived)));
            !has_passed
        });
    }
    while !meetings.is_empty() {
        let next = meetings.iter_mut().filter_map(|(spot, positions)| Some((*spot, positions.pop()?))).collect();
        meet_alone(session, criteria, next, limit)?;
        meetings.retain(|meeting| is_open(criteria, meeting));
    }
    Ok(())
}

fn meet_alone(
    session: &mut Session<'_, '_>,
    criteria: &mut [Examined<'_>],
    pairs: Vec<(MutantIndex, usize)>,
    limit: Duration,
) -> Result<()> {
    let tasks: Vec<TrialTask> = pairs.iter().map(|&(spot, position)| task(criteria, spot, &[position])).collect();
    for ((spot, position), trial) in pairs.into_iter().zip(session.run(TRYING, &tasks, limit)?) {
        let criterion = &mut criteria[position];
        criterion.fates.insert(spot, criterion.fate(&trial));
        if criterion.picked.contains(&spot) && criterion.wavered.is_none() {
            criterion.wavered = trial.wavered.intersection(&criterion.cases).next().cloned();
        }
    }
    Ok(())
}

fn task(criteria: &[Examined<'_>], spot: MutantIndex, positions: &[usize]) -> TrialTask {
    let tests = positions.iter().flat_map(|&position| criteria[position].chosen.iter().cloned());
    TrialTask { code: CodeState::Mutated(spot), tests: tests.collect() }
}
