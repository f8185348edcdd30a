//! Running tasks in parallel, and never the same one twice.

use std::{
    collections::{BTreeMap, BTreeSet},
    ffi::OsString,
    sync::{
        Mutex,
        atomic::{AtomicBool, AtomicUsize, Ordering},
    },
    thread,
    time::Duration,
};

use serde::{Deserialize, Serialize};

use super::{
    Generated, MutationError, MutationTarget,
    error::Result,
    failure::has_failed,
    trial::{CodeState, Trial, TrialTask},
    worker::{TrialSettings, Worker},
};
use crate::{names::Digest, record::GradingMethod};

/// Trials by the digest of all that went into them. The cache and a shard's result are both this.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Trials(BTreeMap<Digest, Trial>);

impl Trials {
    /// Where both have a trial, the one that went wrong stands.
    pub fn absorb(&mut self, other: Self) {
        for (key, trial) in other.0 {
            if self.0.get(&key).is_none_or(Trial::is_healthy) {
                self.0.insert(key, trial);
            }
        }
    }

    /// Whether every run of unmutated code passed, and no test was flaky.
    pub fn were_healthy(&self) -> bool {
        self.0.values().all(Trial::is_healthy)
    }
}

/// Told what is being done, how much of it is done, and how much there is.
pub type OnProgress<'a> = &'a (dyn Fn(&str, usize, usize) + Sync);

pub struct Scheduler<'a> {
    /// All that the commands get. See [`crate::runner::scrub`].
    pub environment: &'a [(OsString, OsString)],
    /// What each scratch copy takes from the work tree.
    pub generated: &'a [Generated],
    pub time_limit: Duration,
    pub interrupted: &'a AtomicBool,
    /// How many commands run at once. With none, every result must be `known`.
    pub jobs: usize,
    /// Whether the piece of work at a position is this worker's to try.
    pub takes: &'a dyn Fn(usize) -> bool,
    pub progress: OnProgress<'a>,
    /// Earlier results.
    pub known: Trials,
    /// The results that were needed, whether known or new.
    pub used: Trials,
}

impl Scheduler<'_> {
    /// Does work that other grades rest on, of which each shard needs the whole.
    pub fn unsharded<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let takes = std::mem::replace(&mut self.takes, &|_| true);
        let done = work(self);
        self.takes = takes;
        done
    }
}

/// A scheduler at work on one project.
pub(super) struct Session<'a, 'b> {
    scheduler: &'a mut Scheduler<'b>,
    project: &'a MutationTarget<'a>,
    /// Each is made by the thread that first needs it.
    workers: Vec<Option<Worker>>,
    /// How many tasks at once are expected, so that workers get ready together.
    breadth: usize,
    /// Of the project's content, the command and the mutants.
    context: Digest,
}

impl<'a, 'b> Session<'a, 'b> {
    pub fn new(scheduler: &'a mut Scheduler<'b>, project: &'a MutationTarget<'a>, breadth: usize) -> Self {
        let sources = project
            .sources
            .iter()
            .map(|source| (&source.path, source.mutants.iter().map(|mutant| mutant.fingerprint).collect::<Vec<_>>()));
        let (version, command) = (env!("CARGO_PKG_VERSION"), project.select.as_str());
        let context = serde_json::json!([
            version,
            GradingMethod::CURRENT,
            project.content(),
            command,
            project.reports,
            Vec::from_iter(sources)
        ]);
        Self {
            scheduler,
            project,
            workers: Vec::new(),
            breadth: breadth.max(2),
            context: Digest::of(context.to_string()),
        }
    }

    /// The pieces of work that are this shard's.
    pub fn share<T>(&self, work: impl IntoIterator<Item = T>) -> Vec<T> {
        work.into_iter()
            .enumerate()
            .filter(|(position, _)| (self.scheduler.takes)(*position))
            .map(|(_, it)| it)
            .collect()
    }

    /// Runs the whole suite, unmutated. With several workers it runs twice at once: tests that share a port or a
    /// database then fail each other, as they would seem to kill mutants, and all else is left to one worker.
    pub fn run_suite(&mut self, doing: &str) -> Result<Trial> {
        let task = TrialTask {
            code: CodeState::Unmutated,
            tests: BTreeSet::new(),
            is_afresh: true,
            ticks: 0,
            needs_one_kill: false,
        };
        let failures = |trial: &Trial| -> BTreeSet<String> {
            trial.cases.iter().filter(|case| has_failed(case)).map(ToString::to_string).collect()
        };
        let (key, jobs, time_limit) = (self.key(&task), self.scheduler.jobs, self.scheduler.time_limit);
        let mut together = Vec::new();
        if jobs > 1 && !self.scheduler.known.0.contains_key(&key) {
            // With nothing to do, the workers only get ready, so that the two runs start together.
            self.execute(doing, &[], time_limit)?;
            together = self.execute(doing, &[(key, &task); 2], time_limit)?;
            match together.iter().all(|(_, trial)| trial.is_healthy() && failures(trial).is_empty()) {
                true => self.scheduler.used.0.extend(together.drain(..)),
                false => self.scheduler.jobs = 1,
            }
        }
        let suite = self.run(doing, &[task], time_limit)?.pop().unwrap_or_default();
        let went_alike = |trial: &Trial| failures(trial) == failures(&suite) && trial.cases.len() == suite.cases.len();
        if together.iter().all(|(_, trial)| went_alike(trial)) {
            self.scheduler.jobs = jobs;
        }
        Ok(suite)
    }

    /// The trials are in the tasks' order.
    pub fn run(&mut self, doing: &str, tasks: &[TrialTask], time_limit: Duration) -> Result<Vec<Trial>> {
        let keys: Vec<Digest> = tasks.iter().map(|task| self.key(task)).collect();
        // In order, so that a worker builds a mutant once for all the criteria that try it.
        let (mut pending, mut seen) = (Vec::new(), BTreeSet::new());
        for (key, task) in keys.iter().zip(tasks) {
            match self.scheduler.known.0.remove(key) {
                Some(trial) => drop(self.scheduler.used.0.insert(*key, trial)),
                None if !self.scheduler.used.0.contains_key(key) && seen.insert(key) => pending.push((*key, task)),
                None => {}
            }
        }
        if !pending.is_empty() {
            let done = self.execute(doing, &pending, time_limit.min(self.scheduler.time_limit))?;
            self.scheduler.used.0.extend(done);
        }
        let missing =
            || MutationError("the shards lack a result: they ran with other options, or their tests differed".into());
        keys.iter().map(|key| self.scheduler.used.0.get(key).cloned().ok_or_else(missing)).collect()
    }

    fn key(&self, task: &TrialTask) -> Digest {
        Digest::of(serde_json::json!([self.context, task.code, task.tests, task.needs_one_kill]).to_string())
    }

    fn execute(
        &mut self,
        doing: &str,
        tasks: &[(Digest, &TrialTask)],
        time_limit: Duration,
    ) -> Result<Vec<(Digest, Trial)>> {
        let Scheduler { environment, generated, interrupted, jobs, progress, .. } = *self.scheduler;
        progress(doing, 0, tasks.len());
        self.breadth = self.breadth.max(tasks.len());
        self.workers.resize_with(jobs.min(self.breadth), || None);
        let setting = TrialSettings { project: self.project, environment, generated, interrupted, time_limit };
        let shares = setting.shares(tasks, jobs);
        let (next, done) = (AtomicUsize::new(0), Mutex::new(Vec::new()));
        let give_up = |_: &MutationError| next.store(tasks.len(), Ordering::SeqCst);
        let work = |place: &mut Option<Worker>| {
            let worker = place.take().map_or_else(|| Worker::new(&setting), Ok).inspect_err(give_up)?;
            let worker = place.insert(worker);
            while let Some(share) = shares.get(next.fetch_add(1, Ordering::SeqCst)) {
                let (keys, share): (Vec<Digest>, Vec<&TrialTask>) = share.iter().copied().unzip();
                let trials = worker.run(&setting, &share).inspect_err(give_up)?;
                let mut done = done.lock().map_err(MutationError::of)?;
                done.extend(keys.into_iter().zip(trials));
                progress(doing, done.len(), tasks.len());
            }
            Ok(())
        };
        thread::scope(|scope| {
            let threads: Vec<_> = self.workers.iter_mut().map(|worker| scope.spawn(|| work(worker))).collect();
            threads.into_iter().try_for_each(|it| it.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
        })?;
        done.into_inner().map_err(MutationError::of)
    }
}
