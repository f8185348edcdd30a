//! What a drive is given, what it keeps track of, and how it ends.

use std::{
    ffi::OsString,
    io::Write,
    sync::atomic::{AtomicBool, Ordering},
    time::{Duration, Instant},
};

use schemars::JsonSchema;
use serde::Serialize;

use super::{
    Abilities, Adapter, ProcessLimits,
    journal::{Journal, JournalFile},
};
use crate::{
    findings::{Message, Remedy},
    gate::{Code, Finding},
    names::Slug,
    workflow::{Error, Result, Target, Workspace},
};

pub struct DriveOptions<'a> {
    pub slug: &'a Slug,
    pub target: &'a Target,
    pub adapter: &'a Adapter,
    /// For each of the adapter's processes.
    pub limits: ProcessLimits<'a>,
    /// All that the plan's commands get.
    pub test_environment: &'a [(OsString, OsString)],
    /// This and `rounds` limit all the drives of one approved plan together.
    pub budget: Duration,
    pub rounds: u32,
    /// Forget what earlier drives spent, and why they stopped.
    pub restart: bool,
    pub announce: &'a dyn Fn(&Turn),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Turn {
    pub round: u32,
    pub step: DriveStep,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, strum::Display, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum DriveStep {
    Build,
    Verify,
    Review,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum DriveOutcome {
    /// The tests pass on the work tree, and so does its review. That is no acceptance.
    Reviewed,
    Blocked,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Driven {
    pub outcome: DriveOutcome,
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

pub(super) struct Drive<'a> {
    pub(super) workspace: Workspace,
    pub(super) options: &'a DriveOptions<'a>,
    /// Set once the user interrupts or the time is spent.
    pub(super) stop: &'a AtomicBool,
    pub(super) live: &'a mut (dyn Write + Send),
    pub(super) journal_file: JournalFile,
    pub(super) journal: Journal,
    pub(super) started: Instant,
    pub(super) spent_before: Duration,
    pub(super) abilities: Option<Abilities>,
    pub(super) turns: Vec<Turn>,
    /// The gate's time when the drive began.
    pub(super) began: i64,
}

impl Drive<'_> {
    pub(super) fn spent(&self) -> Duration {
        self.spent_before.saturating_add(self.started.elapsed())
    }

    pub(super) fn save(&mut self) -> Result<()> {
        self.journal.milliseconds = self.spent().as_millis().try_into().unwrap_or(u64::MAX);
        self.journal_file.write(&self.journal)
    }

    pub(super) fn out_of_time(&self) -> Finding {
        let (slug, seconds) = (self.options.slug, self.options.budget.as_secs());
        let message = Message::TimeSpent { slug: slug.clone(), seconds };
        Finding::new(Code::BudgetSpent, slug, message, Remedy::RaiseBudget).of(slug)
    }

    pub(super) fn conclude(mut self, ended: Result<Option<Finding>>) -> Result<Driven> {
        self.save()?;
        let (outcome, findings, next) = match ended {
            Ok(next) => (DriveOutcome::Reviewed, Vec::new(), next),
            Err(Error::Refused(findings)) => (DriveOutcome::Blocked, findings, None),
            Err(_) if self.options.limits.interrupted.load(Ordering::SeqCst) => {
                return Err(Error::cannot("interrupted: the work so far is kept, and running again resumes"));
            }
            Err(_) if self.stop.load(Ordering::SeqCst) => (DriveOutcome::Blocked, vec![self.out_of_time()], None),
            Err(error) => return Err(error),
        };
        let (delivery, rounds, seconds) = (self.options.slug.clone(), self.journal.rounds, self.spent().as_secs());
        Ok(Driven { outcome, delivery, findings, next, turns: self.turns, rounds, seconds })
    }
}
