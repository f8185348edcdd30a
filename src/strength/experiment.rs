//! Which tests run on which code.
//!
//! 1. The whole suite, unmutated, shows which tests each criterion has and that they pass.
//! 2. Each criterion's tests, alone, show which mutants they reach in the scratch copy.
//! 3. Each criterion's tests, alone, meet each of its mutants. Beside another's, they could fail on what those left.
//! 4. A mutant that is still alive meets the tests that reach it past their criterion's cap.
//!
//! Where criteria run code of their own, steps 2 and 3 take them in `pools`.
//!
//! A criterion's mutants and their fates follow from its own tests only, so no other's tests can move its grade.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use super::{
    Error, Lab, Project, Promise, Result,
    grade::{self, Examined, Fate},
    lab::Session,
    pools::Pools,
    select::Chosen,
    trial::{Code, Spot, Task},
};
use crate::{
    criteria::{self, Resolution, Status, TestCase, TestIndex},
    documents::{Percent, StrengthRule},
    record::{Grade, Strength},
};

/// A mutant may take this many times as long as the whole suite did, and `SLACK` more.
const SLOWDOWN: u32 = 3;
const SLACK: Duration = Duration::from_secs(10);
/// Each run of a round holds most of the suite, so rounds pay only if that is quick.
const QUICK_SUITE: Duration = Duration::from_secs(10);

impl Lab<'_> {
    pub fn assess(&mut self, project: &Project<'_>, promises: &[Promise], rule: StrengthRule) -> Result<Strength> {
        let mut criteria = Vec::new();
        if !promises.is_empty() {
            let is_sharded = self.is_sharded;
            let mut session = Session::new(self, project);
            let (cases, usual_time) = survey(&mut session, project)?;
            let index = TestIndex::new(&cases);
            criteria = promises.iter().map(|promise| bind(project, &index, promise)).collect();
            let pools = observe(&mut session, project, &mut criteria)?;
            criteria.iter_mut().for_each(|criterion| pick(project, criterion, rule.cap));
            // Shards must split the work alike, however long the suite took each.
            let pools = if usual_time < QUICK_SUITE && !is_sharded { pools } else { Pools::default() };
            let limit = usual_time.saturating_mul(SLOWDOWN).saturating_add(SLACK);
            attack(&mut session, &mut criteria, &pools, rule.threshold, limit)?;
        }
        Ok(grade::strength(&project.sources, &criteria, rule))
    }
}

fn survey(session: &mut Session<'_, '_>, project: &Project<'_>) -> Result<(Vec<TestCase>, Duration)> {
    if !project.select.names_report() && project.reports.is_empty() {
        return Err(Error(
            "`Select:` must write a JUnit report: at {report}, or where the plan's `Report:` says".into(),
        ));
    }
    let task = Task { code: Code::Unmutated, tests: BTreeSet::new() };
    let mut trial = session.run("running the unmutated tests", &[task], Duration::MAX)?.pop().unwrap_or_default();
    if trial.timed_out || trial.cases.is_empty() {
        let what = if trial.timed_out { "timed out" } else { "reported no tests" };
        return Err(Error(format!("in a scratch copy, `{}` {what}{}", project.select.as_str(), trial.complaint)));
    }
    criteria::cite(&mut trial.cases, &project.citations);
    Ok((trial.cases, Duration::from_millis(trial.milliseconds)))
}

fn bind<'a>(project: &Project<'_>, index: &TestIndex<'_>, promise: &'a Promise) -> Examined<'a> {
    let mut named: Vec<&str> = promise.named.iter().map(String::as_str).collect();
    // A landed plan cannot be edited, so a test that has gone is judged by what the others still kill.
    named.retain(|name| !promise.is_guarded || index.resolve(name) != Resolution::Missing);
    let standing = index.standing(Some(&promise.cited_as), &named, true);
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
        Status::Failing => Some((Grade::Broken, standing.why.unwrap_or_default())),
        _ => Some((Grade::Unproven, standing.why.unwrap_or_default())),
    };
    let (passes_alone, passes_in_pools, reached, covered, picked, fates) = Default::default();
    let tests = cases.iter().map(|case| case.test_name()).collect();
    let cases = cases.iter().map(ToString::to_string).collect();
    Examined { promise, tests, cases, chosen, verdict, passes_alone, passes_in_pools, reached, covered, picked, fates }
}

fn observe(session: &mut Session<'_, '_>, project: &Project<'_>, criteria: &mut [Examined<'_>]) -> Result<Pools> {
    const DOING: &str = "finding the lines that the tests run";
    let has_mutants = project.sources.iter().any(|source| !source.mutants.is_empty());
    let mut open: Vec<usize> =
        (0..criteria.len()).filter(|&at| has_mutants && criteria[at].verdict.is_none()).collect();
    // LCOV is wanted for each criterion by itself.
    let pools = if project.select.writes_coverage() { Pools::default() } else { Pools::of(open.clone()) };
    let trials = session.run(DOING, &pools.observations(criteria), Duration::MAX)?;
    open.retain(|&position| {
        let criterion = &mut criteria[position];
        criterion.passes_in_pools = pools.passes(position, criterion, &trials);
        let Some(reached) = pools.reach(position, &trials).filter(|_| criterion.passes_in_pools) else { return true };
        criterion.reached = reached;
        false
    });

    let trials = session.run(DOING, &alone(Code::Observed, criteria, &open), Duration::MAX)?;
    let mut upset = Vec::new();
    for (position, trial) in open.into_iter().zip(trials) {
        let criterion = &mut criteria[position];
        criterion.passes_alone = criterion.fate(&trial) == Fate::Survived;
        if criterion.passes_alone {
            (criterion.reached, criterion.covered) = (trial.reached, trial.covered);
        } else {
            criterion.verdict = Some((
                Grade::Unproven,
                "its tests fail once the code is probed; have `Select:` write {coverage}".into(),
            ));
            upset.push(position);
        }
    }
    try_alone(session, criteria, &upset)?;
    Ok(pools)
}

fn alone(code: Code, criteria: &[Examined<'_>], positions: &[usize]) -> Vec<Task> {
    positions.iter().map(|&position| Task { code: code.clone(), tests: criteria[position].chosen.clone() }).collect()
}

/// Settles the grade of each of these criteria whose tests do not pass alone on the unmutated code.
fn try_alone(session: &mut Session<'_, '_>, criteria: &mut [Examined<'_>], positions: &[usize]) -> Result<()> {
    let trials = session.run("running tests alone", &alone(Code::Unmutated, criteria, positions), Duration::MAX)?;
    for (&position, trial) in positions.iter().zip(trials) {
        let criterion = &mut criteria[position];
        let (grade, why) = match criterion.fate(&trial) {
            Fate::Survived => continue,
            Fate::Killed => (Grade::Broken, "its tests pass with the whole suite, and fail alone"),
            Fate::Timeout => (Grade::Broken, "its tests time out when they run alone"),
            Fate::Unviable => (Grade::Unproven, "`Select:` did not run its tests when it was given their names"),
        };
        criterion.verdict = Some((grade, why.into()));
        criterion.fates.clear();
    }
    Ok(())
}

/// Those of its landed grade come first. Fingerprints are hashes, so the rest is an even sample that stays the same.
fn pick(project: &Project<'_>, criterion: &mut Examined<'_>, cap: u32) {
    let Promise { tried, is_guarded, .. } = criterion.promise;
    let ranked = criterion.reached.iter().filter_map(|&(file, at)| {
        let source = project.sources.get(file)?;
        let mutant = source.mutants.get(at)?;
        let is_new = !tried.get(&source.path).is_some_and(|tried| tried.contains(&mutant.fingerprint));
        (mutant.is_own || !is_new).then_some((is_new, mutant.fingerprint, (file, at)))
    });
    let mut ranked: Vec<_> = ranked.collect();
    ranked.sort_unstable();
    // New code is not another delivery's to answer for, unless it has replaced all of the old.
    if *is_guarded && ranked.first().is_some_and(|(is_new, ..)| !is_new) {
        ranked.retain(|(is_new, ..)| !is_new);
    }
    criterion.picked = ranked.into_iter().take(cap as usize).map(|(.., spot)| spot).collect();
}

/// A mutant, and the criteria whose tests it is to meet in one run.
type Meeting = (Spot, Vec<usize>);

fn attack(
    session: &mut Session<'_, '_>,
    criteria: &mut [Examined<'_>],
    pools: &Pools,
    threshold: Percent,
    limit: Duration,
) -> Result<()> {
    let picked = criteria.iter().flat_map(|criterion| &criterion.picked);
    let mut reaching: BTreeMap<Spot, Vec<usize>> = picked.map(|spot| (*spot, Vec::new())).collect();
    for (position, criterion) in criteria.iter().enumerate() {
        for spot in &criterion.reached {
            reaching.entry(*spot).and_modify(|positions| positions.push(position));
        }
    }
    let rounds = pools.rounds(criteria, |spot| reaching.get(spot).is_some_and(|positions| positions.len() == 1));
    let tasks: Vec<Task> = rounds.iter().flat_map(|round| pools.attacks(criteria, round)).collect();
    let trials = session.run("trying mutants", &tasks, limit)?;
    let mut pooled_survivors = BTreeMap::<usize, Vec<Spot>>::new();
    for (round, trials) in rounds.into_iter().zip(trials.chunks(pools.count().max(1))) {
        for (position, spot) in round {
            let Some(fate) = pools.fate(position, &criteria[position], trials) else { continue };
            criteria[position].fates.insert(spot, fate);
            pooled_survivors.entry(position).or_default().extend((fate == Fate::Survived).then_some(spot));
            reaching.remove(&spot);
        }
    }

    let (reaching, mut meetings) = (session.share(reaching), Vec::new());
    for (spot, positions) in &reaching {
        let pickers = positions.iter().filter(|&&position| criteria[position].picked.contains(spot));
        meetings.extend(pickers.map(|&position| (*spot, vec![position])));
    }
    let mut met = BTreeSet::new();
    loop {
        met.extend(meet(session, criteria, meetings, limit)?);
        meetings = doubts(criteria, &mut pooled_survivors, threshold);
        if meetings.is_empty() {
            break;
        }
    }
    let past_the_cap = |(spot, mut positions): Meeting| {
        let is_alive = positions.iter().all(|&position| criteria[position].fates.get(&spot) != Some(&Fate::Killed));
        positions.retain(|&position| !criteria[position].picked.contains(&spot));
        (is_alive && !positions.is_empty()).then_some((spot, positions))
    };
    let meetings = reaching.into_iter().filter_map(past_the_cap).collect();
    met.extend(meet(session, criteria, meetings, limit)?);
    // Out of its pools, a test that leans on another would fail whatever the mutant.
    met.retain(|&position| !criteria[position].passes_alone);
    try_alone(session, criteria, &Vec::from_iter(met))
}

/// A neighbour's test may have done what the mutant left undone. So survivors of pools are tried alone, one for each
/// criterion, until those that are certain make it weak.
fn doubts(criteria: &[Examined<'_>], survivors: &mut BTreeMap<usize, Vec<Spot>>, threshold: Percent) -> Vec<Meeting> {
    let next = |(&position, doubted): (&usize, &mut Vec<Spot>)| {
        let Examined { picked, fates, .. } = &criteria[position];
        let is_certain = |spot: &Spot| fates.get(spot) == Some(&Fate::Survived) && !doubted.contains(spot);
        let at_best = picked.iter().filter(|spot| !is_certain(spot)).count();
        let could_be_kept = threshold.is_reached(at_best as u32, picked.len() as u32);
        Some((doubted.pop().filter(|_| could_be_kept)?, vec![position]))
    };
    survivors.iter_mut().filter_map(next).collect()
}

/// Gives the criteria whose tests ran alone.
fn meet(
    session: &mut Session<'_, '_>,
    criteria: &mut [Examined<'_>],
    mut meetings: Vec<Meeting>,
    limit: Duration,
) -> Result<BTreeSet<usize>> {
    let mut met = BTreeSet::new();
    while !meetings.is_empty() {
        let task = |(spot, positions): &Meeting| Task {
            code: Code::Mutated(vec![*spot]),
            tests: positions.iter().flat_map(|&position| criteria[position].chosen.iter().cloned()).collect(),
        };
        let trials = session.run("trying mutants", &meetings.iter().map(task).collect::<Vec<_>>(), limit)?;
        for ((spot, positions), trial) in std::mem::take(&mut meetings).into_iter().zip(trials) {
            for &position in &positions {
                let criterion = &mut criteria[position];
                let fate = criterion.fate(&trial);
                criterion.fates.insert(spot, fate);
                if positions.len() == 1 {
                    met.insert(position);
                    criterion.passes_alone |= fate == Fate::Survived;
                } else if fate != Fate::Survived {
                    // A failure, a hang or a crash may have been another criterion's doing.
                    meetings.push((spot, vec![position]));
                }
            }
        }
    }
    Ok(met)
}
