//! The mutants that no criterion's tests notice. They are gaps of the suite, and move no grade.
//!
//! Each criterion names a sample of the mutants that it reaches, up to the cap. Each of those meets the tests that are
//! likeliest to kill it, and if it lives, all the other cases that reach it, together. A failure there is tried again
//! with that criterion's tests, alone and whole, since it could come of the state that other cases leave.

use std::{cmp::Reverse, collections::BTreeSet, time::Duration};

use super::{
    error::Result,
    examined::{Examined, MutantOutcome, outcome},
    scheduler::Session,
    trace::MutantIndex,
    trial::{CodeState, TrialTask},
};

const DOING: &str = "looking for gaps";

/// A mutant, and the criteria that reach it.
type Meeting = (MutantIndex, Vec<usize>);

/// The order in which criteria meet a mutant: those that notice results first, and of those the narrowest.
pub(super) fn likeliest_first(criteria: &[Examined<'_>]) -> Vec<usize> {
    let mut order: Vec<usize> = (0..criteria.len()).filter(|at| criteria[*at].verdict.is_none()).collect();
    order.sort_by_key(|at| (Reverse(criteria[*at].has_killed()), criteria[*at].reach.reached.len()));
    order
}

/// Gives the mutants that were sampled.
pub(super) fn find(
    session: &mut Session<'_, '_>,
    criteria: &mut [Examined<'_>],
    order: &[usize],
    cap: u32,
    limit: Duration,
) -> Result<BTreeSet<MutantIndex>> {
    let sample = |at: &usize| criteria[*at].sample(cap, |_, mutant| mutant.is_own && mutant.is_a_fault());
    let sampled: BTreeSet<MutantIndex> = order.iter().flat_map(sample).collect();
    let reaching = |spot| order.iter().copied().filter(|at| criteria[*at].reach.reached.contains(&spot)).collect();
    let mut meetings: Vec<Meeting> = session.share(&sampled).into_iter().map(|it| (*it, reaching(*it))).collect();

    meet_the_first(session, criteria, &mut meetings, limit)?;
    let together: Vec<TrialTask> = meetings.iter().map(|meeting| task(criteria, meeting)).collect();
    for ((spot, positions), trial) in meetings.iter_mut().zip(session.run(DOING, &together, limit)?) {
        let is_telling = |case: &str| match trial.asserted.is_empty() {
            true => trial.failed.contains(case),
            false => trial.asserted.contains_key(case),
        };
        let has_failed = |at: &usize| criteria[*at].chosen.iter().any(|case| is_telling(case.shown()));
        let (suspects, others): (Vec<usize>, Vec<usize>) = positions.iter().copied().partition(has_failed);
        if let Some(criterion) = others.first().map(|at| &mut criteria[*at]).filter(|_| suspects.is_empty()) {
            criterion.sampled.insert(*spot, outcome(criterion.sources, *spot, &criterion.reach, &trial));
        }
        *positions = suspects;
    }
    meet_the_first(session, criteria, &mut meetings, limit)?;
    Ok(sampled)
}

/// Has each mutant that no test has failed on meet the first of its criteria, and leaves the meetings that are still open.
fn meet_the_first(
    session: &mut Session<'_, '_>,
    criteria: &mut [Examined<'_>],
    meetings: &mut Vec<Meeting>,
    limit: Duration,
) -> Result<()> {
    let is_open = |criteria: &[Examined<'_>], (spot, positions): &Meeting| {
        let mut fates = criteria.iter().flat_map(|it| [it.fates.get(spot), it.sampled.get(spot)]).flatten();
        !positions.is_empty() && fates.all(|fate| *fate > MutantOutcome::Mistyped)
    };
    meetings.retain(|meeting| is_open(criteria, meeting));
    let pairs: Vec<_> = meetings.iter_mut().map(|(spot, positions)| (*spot, positions.remove(0))).collect();
    let tasks: Vec<TrialTask> = pairs.iter().map(|(spot, at)| criteria[*at].task_on(*spot)).collect();
    let mut hung = BTreeSet::new();
    for ((spot, at), trial) in pairs.into_iter().zip(session.run(DOING, &tasks, limit)?) {
        let fate = outcome(criteria[at].sources, spot, &criteria[at].reach, &trial);
        criteria[at].sampled.insert(spot, fate);
        hung.extend((fate == MutantOutcome::Timeout).then_some(spot));
    }
    meetings.retain(|meeting| is_open(criteria, meeting) && !hung.contains(&meeting.0));
    Ok(())
}

fn task(criteria: &[Examined<'_>], (mutant, positions): &Meeting) -> TrialTask {
    let meeting = || positions.iter().map(|at| &criteria[*at]);
    let cases = meeting().flat_map(|it| it.chosen.iter().filter(|case| it.reach.may_meet(case.argument(), *mutant)));
    TrialTask {
        code: CodeState::Mutated { mutant: *mutant, in_entries: meeting().all(|it| it.reach.is_entry(*mutant)) },
        tests: cases.cloned().collect(),
        is_afresh: meeting().any(|criterion| criterion.is_afresh),
        ticks: meeting().fold(0, |ticks, criterion| criterion.reach.ticks.saturating_add(ticks)),
        needs_one_kill: true,
    }
}
