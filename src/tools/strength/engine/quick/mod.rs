//! Ways to run tests on switchable code without starting their runner anew for each mutant.
//!
//! Whenever one of them has no answer, the `Select:` command is run in the plain way.
//!
//! pytest and vitest *rehearse*: one process runs many tasks in turn. What a mutant leaves behind could fail the tasks
//! after it, so after a failure the test must pass with no mutant, and then fail with it twice more. A cache could hide a
//! mutant, so it must be seen to be switched on. A task that does not meet these terms is run again by itself.
//!
//! The process writes lines of JSON to the file `answers`: `[TASK, null]` as it begins some of a task's tests, and
//! `[TASK, [ENDINGS, TRACE]]` once they have met the terms. An ending is a test's position, outcome and account. The
//! outcome is `flaky` if the failure did not repeat.

mod answer;
mod forking;
mod programs;
pub(super) mod vitest;

#[cfg(test)]
pub(super) use answer::read_answers;
pub(super) use answer::{Answer, Rehearsed};
pub(super) use forking::Forking;
pub(super) use programs::Programs;
