//! `run`: build, verify and review, round after round, with an adapter doing an agent's part.
//!
//! Before each step the gate is asked afresh, so a drive can be stopped anywhere and resumed. The only record that it
//! writes is the review.

pub mod command;

mod adapter;
mod journal;
mod protocol;
mod steps;
mod watch;

use std::{
    ffi::OsString,
    io::Write,
    sync::{
        atomic::{AtomicBool, Ordering},
        mpsc::{self, RecvTimeoutError},
    },
    thread,
    time::{Duration, Instant},
};

use schemars::JsonSchema;
use serde::Serialize;

use self::journal::{Desk, Journal};
pub use self::{
    adapter::{Adapter, Limits, Origin},
    protocol::Abilities,
};
use crate::{
    gate::{Code, Finding},
    names::Slug,
    workflow::{Error, Result, Target, Workspace},
};

const POLL: Duration = Duration::from_millis(20);

pub struct Options<'a> {
    pub slug: &'a Slug,
    pub target: &'a Target,
    pub adapter: &'a Adapter,
    /// For each of the adapter's processes.
    pub limits: Limits<'a>,
    /// All that the plan's commands get.
    pub test_environment: &'a [(OsString, OsString)],
    /// This and `rounds` are for all the drives of one approved plan together.
    pub budget: Duration,
    pub rounds: u32,
    /// Forget what earlier drives spent, and why they stopped.
    pub restart: bool,
    pub announce: &'a dyn Fn(&Turn),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Turn {
    pub round: u32,
    pub step: Work,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, strum::Display, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Work {
    Build,
    Verify,
    Review,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Progress {
    /// The tests pass on the work tree, and so does its review. That is no acceptance.
    Reviewed,
    Blocked,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Driven {
    pub outcome: Progress,
    pub delivery: Slug,
    /// Why it stopped short.
    pub findings: Vec<Finding>,
    /// What the gate asks for once it is reviewed.
    pub next: Option<Finding>,
    /// The steps that this drive began.
    pub turns: Vec<Turn>,
    /// This and `seconds` include earlier drives.
    pub rounds: u32,
    pub seconds: u64,
}

struct Drive<'a> {
    workspace: Workspace,
    options: &'a Options<'a>,
    /// Set once the user interrupts or the time is spent.
    stop: &'a AtomicBool,
    live: &'a mut (dyn Write + Send),
    desk: Desk,
    journal: Journal,
    started: Instant,
    spent_before: Duration,
    abilities: Option<Abilities>,
    turns: Vec<Turn>,
    /// The gate's time when the drive began.
    began: i64,
}

/// What the adapter and the tests print goes to `live`.
pub fn drive_delivery(workspace: Workspace, options: &Options<'_>, live: &mut (dyn Write + Send)) -> Result<Driven> {
    let desk = Desk::take(&workspace.repo, options.slug)?;
    let journal = resume(&workspace, &desk, options)?;
    let (stop, started, began) = (&AtomicBool::new(false), Instant::now(), workspace.now.unix());
    let spent_before = Duration::from_millis(journal.milliseconds);
    let (time_left, interrupted) = (options.budget.saturating_sub(spent_before), options.limits.interrupted);
    let (abilities, turns) = Default::default();
    let mut drive =
        Drive { workspace, options, stop, live, desk, journal, started, spent_before, abilities, turns, began };
    let ended = thread::scope(|scope| {
        let (_driving, end) = mpsc::channel::<()>();
        scope.spawn(move || {
            while !interrupted.load(Ordering::SeqCst) && started.elapsed() < time_left {
                if end.recv_timeout(POLL) == Err(RecvTimeoutError::Disconnected) {
                    return;
                }
            }
            stop.store(true, Ordering::SeqCst);
        });
        drive.go()
    });
    drive.conclude(ended)
}

/// Refuses unless the last adapter kept within bounds, and the spec and the plan are approved.
fn resume(workspace: &Workspace, desk: &Desk, options: &Options<'_>) -> Result<Journal> {
    let mut journal = match desk.read() {
        read if options.restart => Journal { builders: read.unwrap_or_default().builders, ..Journal::default() },
        read => read?,
    };
    let mut inspection = workspace.inspect_work_tree(options.target)?;
    let standing = steps::Standing::of(&mut inspection, options.slug);
    journal.watch.take().map(|watch| watch.check(&inspection, options.slug)).transpose()?;
    let agreement = Some(standing?.agreement);
    if journal.agreement == agreement {
        return Ok(journal);
    }
    Ok(Journal { agreement, to_build: Some(Default::default()), builders: journal.builders, ..Journal::default() })
}

impl Drive<'_> {
    fn spent(&self) -> Duration {
        self.spent_before.saturating_add(self.started.elapsed())
    }

    fn save(&mut self) -> Result<()> {
        self.journal.milliseconds = self.spent().as_millis().try_into().unwrap_or(u64::MAX);
        self.desk.write(&self.journal)
    }

    fn out_of_time(&self) -> Finding {
        let (slug, budget) = (self.options.slug, self.options.budget.as_secs());
        let message = format!("{slug} has used its budget of {budget} s");
        Finding::new(Code::BudgetSpent, slug, message, "Look at what it has done. To go on, raise --budget.").of(slug)
    }

    fn conclude(mut self, ended: Result<Option<Finding>>) -> Result<Driven> {
        self.save()?;
        let (outcome, findings, next) = match ended {
            Ok(next) => (Progress::Reviewed, Vec::new(), next),
            Err(Error::Refused(findings)) => (Progress::Blocked, findings, None),
            Err(_) if self.options.limits.interrupted.load(Ordering::SeqCst) => {
                return Err(Error::cannot("interrupted: the work so far is kept, and running again resumes"));
            }
            Err(_) if self.stop.load(Ordering::SeqCst) => (Progress::Blocked, vec![self.out_of_time()], None),
            Err(error) => return Err(error),
        };
        let (delivery, rounds, seconds) = (self.options.slug.clone(), self.journal.rounds, self.spent().as_secs());
        Ok(Driven { outcome, delivery, findings, next, turns: self.turns, rounds, seconds })
    }
}
