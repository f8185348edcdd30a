//! What a quick way tells of a task.

use crate::criteria::TestOutcome;
use crate::tools::strength::engine::{failure::Ran, trial::TrialTask};

/// What came of running some tests once.
#[derive(Default)]
pub(in super::super) struct Answer {
    pub ran: Vec<Ran>,
    pub timed_out: bool,
    pub trace: String,
}

/// What became of one task of a rehearsal.
pub(in super::super) enum Rehearsed {
    Answered(Answer),
    /// It hung, wavered, or left the process unfit for other mutants.
    Suspect,
    Unanswered,
}

type Line = (usize, Option<(Vec<(usize, TestOutcome, String)>, String)>);

pub(in super::super) fn read_answers(text: &str, tasks: &[&TrialTask]) -> Vec<Rehearsed> {
    let mut answers: Vec<_> =
        tasks.iter().map(|task| (Answer::default(), Vec::from_iter(&task.tests), 0_isize)).collect();
    for (task, ended) in text.lines().flat_map(serde_json::from_str::<Line>) {
        let Some((answer, tests, open)) = answers.get_mut(task) else { continue };
        *open += if ended.is_some() { -1 } else { 1 };
        let (endings, trace) = ended.unwrap_or_default();
        answer.trace += &trace;
        for (at, outcome, account) in endings {
            answer.ran.extend(tests.get(at).map(|test| Ran { case: test.case(outcome), account: account.into() }));
        }
    }
    let is_whole =
        |answer: &Answer, count| answer.ran.len() >= count || answer.ran.iter().any(|it| !it.account.is_empty());
    let rehearsed = answers.into_iter().map(|(answer, tests, open)| match open {
        0 if is_whole(&answer, tests.len()) => Rehearsed::Answered(answer),
        0 => Rehearsed::Unanswered,
        _ => Rehearsed::Suspect,
    });
    rehearsed.collect()
}
