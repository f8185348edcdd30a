//! Which tests run on which code.
//!
//! 1. The whole suite, unmutated, shows which tests each criterion has and that they pass.
//! 2. Each criterion's tests, alone, show which mutants they reach and which results they are handed.
//! 3. They run, alone, on the mutants that its grade turns on: see `examined`. Other tests could leave state that fails them.
//! 4. A sample of the other mutants shows the `gaps` of the suite.
//! 5. Each criterion's tests run alone with no mutant again, and must still pass.
//!
//! A criterion's mutants and their fates follow from its own tests only, so no other's tests can move its grade.
//!
//! In step 1 two workers run the suite at once. If that fails a test which passes alone, the tests share something,
//! such as a port, and one worker does all the rest. In step 3 a run in which an assertion fails is repeated, and a test
//! that fails only once makes its criterion `unproven`. A failure in step 5 makes the criterion `broken`. Tests that fail
//! in those ways lose all their kills. Shards share the edits of step 3, by criterion, and step 4, and repeat the rest.

use std::time::Duration;

use super::{
    MutationError, MutationTarget, Scheduler, Ungraded,
    duplicate_names::set_aside,
    error::Result,
    examined::{Examined, MutantOutcome},
    gaps,
    grade::{self, Suite},
    scheduler::Session,
    select::Chosen,
    trace::MutantIndex,
    trial::{CodeState, Ending, Trial, TrialTask},
};
use crate::{
    criteria::{Resolution, Status, TestIndex},
    documents::StrengthRule,
    record::{Grade, Strength},
    tools::trace::source::cite,
};

/// A mutant may take this many times as long as the whole suite did, and `SLACK` more.
const SLOWDOWN: u32 = 3;
const SLACK: Duration = Duration::from_secs(10);
const TRYING: &str = "trying mutants";
/// Each wave of edits is this many times as large as the last, since most good tests notice one of the first.
const WAVE_GROWTH: usize = 4;

impl Scheduler<'_> {
    pub fn assess(
        &mut self,
        project: &MutationTarget<'_>,
        to_grade: &[Ungraded],
        rule: StrengthRule,
    ) -> Result<Strength> {
        let (mut criteria, mut suite) = (Vec::new(), Suite::default());
        if !to_grade.is_empty() {
            let mut session = Session::new(self, project, to_grade.len());
            let survey = survey(&mut session, project)?;
            let index = TestIndex::new(&survey.cases);
            criteria = to_grade.iter().map(|ungraded| bind(project, &index, ungraded)).collect();
            let is_unproven = |it: &Examined<'_>| matches!(it.verdict, Some((Grade::Unproven, _)));
            if let Some(unloaded) = survey.unloaded.as_ref().filter(|_| criteria.iter().any(is_unproven)) {
                return Err(MutationError(format!("in a scratch copy, the runner cannot load {unloaded}")));
            }
            set_aside(project, &survey.cases, &mut criteria)?;
            let complaint = observe(&mut session, project, &mut criteria, &mut suite)?;
            refuse_if_obstructed(&criteria, complaint.as_ref().unwrap_or(&survey.complaint))?;

            let limit = Duration::from_millis(survey.milliseconds).saturating_mul(SLOWDOWN).saturating_add(SLACK);
            try_results(&mut session, &mut criteria, limit)?;
            let order = gaps::likeliest_first(&criteria);
            try_edits(&mut session, &mut criteria, limit)?;
            suite.sampled = gaps::find(&mut session, &mut criteria, &order, rule.cap, limit)?;
            confirm(&mut session, &mut criteria)?;
        }
        Ok(grade::strength(&project.sources, &criteria, &suite, rule))
    }
}

fn survey(session: &mut Session<'_, '_>, project: &MutationTarget<'_>) -> Result<Trial> {
    if !project.select.names_report() && project.reports.is_empty() {
        return Err(MutationError(
            "`Select:` must write a JUnit report: at {report}, or where the plan's `Report:` says".into(),
        ));
    }
    let mut trial = session.run_suite("running the unmutated tests")?;
    if trial.ending == Ending::TimedOut || trial.cases.is_empty() {
        let what = if trial.ending == Ending::TimedOut { "timed out" } else { "reported no tests" };
        return Err(MutationError(format!(
            "in a scratch copy, `{}` {what}{}",
            project.select.as_str(),
            trial.complaint
        )));
    }
    cite(&mut trial.cases, &project.citations);
    Ok(trial)
}

fn bind<'a>(project: &'a MutationTarget<'_>, index: &TestIndex<'_>, ungraded: &'a Ungraded) -> Examined<'a> {
    let mut named: Vec<&str> = ungraded.named.iter().map(String::as_str).collect();
    // A landed plan cannot be edited, so a test that has gone is judged by what the others still kill.
    named.retain(|name| !ungraded.is_guarded || index.resolve_proof(name) != Resolution::Missing);
    let standing = index.standing(ungraded.cited_as.as_ref(), &named, true);
    let bound = standing.tests.iter().flat_map(|name| match index.resolve(name) {
        Resolution::Found(cases) => cases,
        _ => Vec::new(),
    });
    let mut criterion = Examined::new(&project.sources, ungraded);
    criterion.chosen = bound.map(|case| Chosen::of(case, &project.paths)).collect();
    let why = standing.why.unwrap_or_default().to_string();
    match standing.status {
        Status::Passing if criterion.chosen.iter().any(|test| test.is_like_an_option(&project.select)) => {
            criterion.obstruct("the name of one of its tests would be taken for an option");
        }
        Status::Passing => {}
        Status::Failing => criterion.settle(Grade::Broken, why),
        Status::Unbound => criterion.settle(Grade::Unproven, why),
        Status::NotRun | Status::Skipped => criterion.obstruct(why),
    }
    criterion
}

/// Gives the end of the output of a run that failed only once it was observed.
fn observe(
    session: &mut Session<'_, '_>,
    project: &MutationTarget<'_>,
    criteria: &mut [Examined<'_>],
    suite: &mut Suite,
) -> Result<Option<String>> {
    const DOING: &str = "finding the code that the tests run";
    let has_own = project.sources.iter().any(|source| source.mutants.iter().any(|mutant| mutant.is_own));
    for criterion in open(criteria).into_iter().filter(|it| !has_own && it.ungraded.tried.is_empty()) {
        criterion.settle(Grade::Unproven, "there is no line to mutate");
    }
    let mut open = open(criteria);
    if project.select.writes_coverage() {
        let trials = session.run(DOING, &alone(CodeState::Covered, &open), Duration::MAX)?;
        for (criterion, trial) in open.iter_mut().zip(trials) {
            (criterion.covered, criterion.reach) = (trial.covered, trial.reach);
        }
    }
    let (trials, mut complaint) = (session.run(DOING, &alone(CodeState::Observed, &open), Duration::MAX)?, None);
    let mut failed = Vec::new();
    for (criterion, mut trial) in open.into_iter().zip(trials) {
        suite.early.append(&mut trial.early);
        suite.unbuilt.append(&mut trial.unbuilt);
        if trial.ending != Ending::Passed {
            criterion.obstruct("its tests are flaky, or fail once the code is made to report what runs");
            complaint.get_or_insert(trial.complaint);
            failed.push(criterion);
            continue;
        }
        trial.reach.reached.append(&mut criterion.reach.reached);
        (criterion.reach, criterion.is_afresh) = (trial.reach, trial.is_afresh);
        let why = "its tests run none of the mutated lines, or load another copy of the code than the scratch one";
        if criterion.reach.reached.is_empty() && project.sources.iter().all(|source| source.rules.switch.is_some()) {
            criterion.obstruct(why);
        } else if !criterion.reach.reached.iter().any(|spot| criterion.is_at_stake(*spot)) {
            criterion.settle(Grade::Unproven, why);
        }
    }
    try_alone(session, failed, "its tests pass with the whole suite, and fail alone")?;
    Ok(complaint)
}

/// A run in which no criterion can be graded, and some only for want of a working set-up, has no result.
fn refuse_if_obstructed(criteria: &[Examined<'_>], complaint: &str) -> Result<()> {
    let is_unproven = |it: &Examined<'_>| matches!(it.verdict, Some((Grade::Unproven, _)));
    match criteria.iter().find(|it| it.is_obstructed).filter(|_| criteria.iter().all(is_unproven)) {
        Some(Examined { ungraded, verdict: Some((_, why)), .. }) => {
            Err(MutationError(format!("no criterion could be graded. {}: {why}{complaint}", ungraded.id)))
        }
        _ => Ok(()),
    }
}

fn try_results(session: &mut Session<'_, '_>, criteria: &mut [Examined<'_>], limit: Duration) -> Result<()> {
    let mut open = open(criteria);
    let results: Vec<_> = open.iter().map(|criterion| criterion.results()).collect();
    let trials = try_each(session, &open, &results, limit)?;
    for (criterion, trials) in open.iter_mut().zip(trials) {
        trials.iter().for_each(|(spot, trial)| _ = criterion.learn(*spot, trial));
    }
    Ok(())
}

/// What a wave shows past its first kill is set aside, so that no count depends on the size of the waves.
fn try_edits(session: &mut Session<'_, '_>, criteria: &mut [Examined<'_>], limit: Duration) -> Result<()> {
    let (mut open, mut size) = (session.share(open(criteria)), 1_usize);
    loop {
        let leads =
            |it: &&mut Examined<'_>| it.leads().into_iter().take(if it.wavered.is_some() { 0 } else { size }).collect();
        let wave: Vec<Vec<MutantIndex>> = open.iter().map(leads).collect();
        if wave.iter().all(Vec::is_empty) {
            return Ok(());
        }
        let trials = try_each(session, &open, &wave, limit)?;
        for (criterion, trials) in open.iter_mut().zip(trials) {
            let _ = trials.iter().any(|(spot, trial)| criterion.learn(*spot, trial) == MutantOutcome::Killed);
        }
        size = size.saturating_mul(WAVE_GROWTH);
    }
}

/// Runs each criterion's tests on each of the mutants that are listed for it.
fn try_each(
    session: &mut Session<'_, '_>,
    criteria: &[&mut Examined<'_>],
    mutants: &[Vec<MutantIndex>],
    limit: Duration,
) -> Result<Vec<Vec<(MutantIndex, Trial)>>> {
    let tasks = criteria.iter().zip(mutants).flat_map(|(it, spots)| spots.iter().map(|spot| it.task_on(*spot)));
    let mut trials = session.run(TRYING, &tasks.collect::<Vec<_>>(), limit)?.into_iter();
    Ok(mutants.iter().map(|spots| spots.iter().copied().zip(&mut trials).collect()).collect())
}

/// A kill shows nothing if the tests have begun to fail by themselves.
fn confirm(session: &mut Session<'_, '_>, criteria: &mut [Examined<'_>]) -> Result<()> {
    let open = open(criteria);
    let trials = session.run("running tests alone", &alone(CodeState::Restored, &open), Duration::MAX)?;
    let mut failed = Vec::new();
    for (criterion, trial) in open.into_iter().zip(trials) {
        if trial.ending != Ending::Passed {
            criterion.settle(Grade::Unproven, "its tests are flaky: they both failed and passed with no mutant");
            failed.push(criterion);
        } else if let Some(test) = criterion.wavered.take() {
            criterion.settle(Grade::Unproven, format!("{test} is flaky: it both failed and passed on one mutant"));
        }
    }
    let why = "its tests passed on the unmutated code, and later failed on it: they are flaky, or keep state elsewhere";
    try_alone(session, failed, why)
}

fn open<'c, 'a>(criteria: &'c mut [Examined<'a>]) -> Vec<&'c mut Examined<'a>> {
    criteria.iter_mut().filter(|criterion| criterion.verdict.is_none()).collect()
}

fn alone(code: CodeState, criteria: &[&mut Examined<'_>]) -> Vec<TrialTask> {
    criteria.iter().map(|criterion| criterion.task(code)).collect()
}

/// Settles the grade of each of these criteria whose tests do not pass alone on the unmutated code.
fn try_alone(session: &mut Session<'_, '_>, criteria: Vec<&mut Examined<'_>>, if_they_fail: &str) -> Result<()> {
    let trials = session.run("running tests alone", &alone(CodeState::Unmutated, &criteria), Duration::MAX)?;
    for (criterion, trial) in criteria.into_iter().zip(trials) {
        match trial.ending {
            Ending::Passed => {}
            Ending::Failed => criterion.settle(Grade::Broken, if_they_fail),
            Ending::TimedOut => criterion.settle(Grade::Broken, "its tests time out when they run alone"),
            Ending::Skipped | Ending::Incomplete => {
                criterion.obstruct("`Select:` did not run its tests when it was given their names");
            }
        }
    }
    Ok(())
}
