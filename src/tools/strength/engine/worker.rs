//! Running tasks in one scratch copy: by a quick way where one answers, and else by the `Select:` command.

use std::{
    collections::{BTreeMap, BTreeSet, HashSet},
    ffi::OsString,
    fs, io,
    sync::atomic::{AtomicBool, Ordering},
    time::Duration,
};

use bstr::ByteSlice;

use super::{
    Generated, MutationError, MutationTarget, SourceFile,
    error::Result,
    failure::{Asked, Judge, Ran, has_failed, read_report},
    languages::Language,
    lcov,
    quick::{Answer, Forking, Programs, Rehearsed, vitest},
    scratch::Scratch,
    switchable::{self, Switchable},
    trace::{MutantIndex, Trace},
    trial::{Assertion, CodeState, Ending, Trial, TrialTask},
};
use crate::{
    criteria::TestOutcome,
    runner::{End, Finished, Job, find_reports},
};

const LOG_LINES_KEPT: usize = 15;
const REPEATS: usize = 2;
/// A compiler reports one kind of error at a time.
const MAX_BUILDS: usize = 12;
/// Fewer are not worth a second start of vitest, and more gain little from sharing a fork.
const TASKS_WORTH_A_START: usize = 30;
/// What each further task adds to the time limit of a rehearsal, as a share of it.
const TASKS_PER_LIMIT: u32 = 20;

pub(super) struct Worker {
    /// It comes first, so that it ends before its folder goes. `Some(None)` if pytest cannot be forked.
    forking: Option<Option<Forking>>,
    programs: Programs,
    scratch: Scratch,
    holds: Vec<Form>,
    /// By source. Empty until they are needed.
    switchables: Vec<Switchable>,
    early: BTreeSet<MutantIndex>,
    unbuilt: BTreeSet<MutantIndex>,
}

/// What one source file holds.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Form {
    AsWritten,
    Switchable,
    Probed,
    Edited(usize),
}

/// What workers share.
pub(super) struct TrialSettings<'a> {
    pub project: &'a MutationTarget<'a>,
    pub environment: &'a [(OsString, OsString)],
    pub generated: &'a [Generated],
    pub interrupted: &'a AtomicBool,
    pub time_limit: Duration,
}

impl TrialSettings<'_> {
    fn job<'a>(&'a self, scratch: &'a Scratch) -> Job<'a> {
        let Self { interrupted, time_limit, .. } = *self;
        Job { dir: &scratch.root, environment: &scratch.environment, time_limit, interrupted }
    }

    fn go_on(&self) -> Result<()> {
        match self.interrupted.load(Ordering::SeqCst) {
            true => Err(MutationError("interrupted: this run counts for nothing".into())),
            false => Ok(()),
        }
    }

    /// Whether the task can be run with nothing changed but the switch.
    fn may_be_quick(&self, task: &TrialTask) -> bool {
        let source = task.code.mutant().and_then(|(file, _)| self.project.sources.get(file));
        !task.is_afresh && !task.code.is_as_written() && source.is_none_or(|it| it.rules.switch.is_some())
    }

    fn may_be_rehearsed(&self, task: &TrialTask) -> bool {
        let select = &self.project.select;
        // Tests are observed alone, to show that they pass alone.
        self.may_be_quick(task)
            && (select.is_vitest() || (select.forking().is_some() && task.code != CodeState::Observed))
    }

    /// The tasks in the shares in which `jobs` workers are to take them.
    pub fn shares<'t, K: Copy>(&self, tasks: &[(K, &'t TrialTask)], jobs: usize) -> Vec<Vec<(K, &'t TrialTask)>> {
        let is_bulk = |(_, task): &(K, &TrialTask)| self.may_be_rehearsed(task) && task.code != CodeState::Observed;
        let (bulk, single): (Vec<_>, Vec<_>) = tasks.iter().copied().partition(is_bulk);
        let even = bulk.len().div_ceil(jobs.max(1));
        let mut shares: Vec<Vec<_>> = if self.project.select.is_vitest() {
            bulk.chunks(even.max(TASKS_WORTH_A_START)).map(<[_]>::to_vec).collect()
        } else {
            // Slow tests lie together, so the tasks are dealt out like cards.
            let count = (even.div_ceil(TASKS_WORTH_A_START) * jobs).min(bulk.len());
            (0..count).map(|first| bulk.iter().skip(first).step_by(count).copied().collect()).collect()
        };
        shares.extend(single.into_iter().map(|task| vec![task]));
        shares
    }
}

impl Worker {
    pub fn new(setting: &TrialSettings<'_>) -> Result<Self> {
        let scratch = Scratch::new(setting.project, setting.environment, setting.generated)?;
        switchable::install(&scratch).map_err(MutationError::scratch)?;
        let holds = vec![Form::AsWritten; setting.project.sources.len()];
        let (forking, programs, switchables, early, unbuilt) = Default::default();
        Ok(Self { forking, programs, scratch, holds, switchables, early, unbuilt })
    }

    /// The trials are in the tasks' order.
    pub fn run(&mut self, setting: &TrialSettings<'_>, tasks: &[&TrialTask]) -> Result<Vec<Trial>> {
        let mut trials = self.rehearse(setting, tasks)?;
        let run = |(position, task): (usize, &&TrialTask)| {
            let trial = trials.remove(&position).map_or_else(|| self.run_one(setting, task), Ok)?;
            // The tests may need a new process, or may call the code while they are being collected.
            let is_in_doubt = trial.ending != Ending::Passed || trial.reach.reached.is_empty();
            if task.code != CodeState::Observed || !is_in_doubt || trial.is_afresh {
                return Ok(trial);
            }
            let mut afresh = self.run_plainly(setting, task)?;
            // What is called for a whole file is no one test's last result.
            afresh.reach.last.retain(|_, _| trial.ending != Ending::Passed);
            Ok(afresh)
        };
        tasks.iter().enumerate().map(run).collect()
    }

    /// A failure on a mutant must repeat. The further runs follow at once, while the mutant is still built.
    fn run_one(&mut self, setting: &TrialSettings<'_>, task: &TrialTask) -> Result<Trial> {
        let mut trial = self.run_once(setting, task)?;
        for _ in 0..REPEATS {
            if !trial.asserted.is_empty() {
                trial = self.run_once(setting, task)?.repeating(trial);
            }
        }
        Ok(trial)
    }

    fn run_once(&mut self, setting: &TrialSettings<'_>, task: &TrialTask) -> Result<Trial> {
        let answer = if setting.may_be_quick(task) { self.run_quickly(setting, task)? } else { None };
        setting.go_on()?;
        match answer {
            Some(answer) => Ok(self.trial(setting, task, &answer)),
            None => self.run_plainly(setting, task),
        }
    }

    /// The trials of those tasks that can be run in one process, by their positions.
    fn rehearse(&mut self, setting: &TrialSettings<'_>, tasks: &[&TrialTask]) -> Result<BTreeMap<usize, Trial>> {
        let (select, mut trials) = (&setting.project.select, BTreeMap::new());
        let mut open: Vec<_> = tasks.iter().copied().enumerate().collect();
        open.retain(|(_, task)| setting.may_be_rehearsed(task));
        while let Some((_, first)) = open.first() {
            let observing = TrialTask { code: CodeState::Restored, ..TrialTask::clone(first) };
            if !select.is_vitest() && !self.is_forking(setting, first)? {
                break;
            }
            self.prepare(setting, &observing)?;
            let (count, tasks) = (open.len(), Vec::from_iter(open.iter().map(|(_, task)| *task)));
            let time_limit = setting.time_limit.saturating_mul(1 + u32::try_from(count).unwrap_or(0) / TASKS_PER_LIMIT);
            let job = Job { time_limit, ..setting.job(&self.scratch) };
            let rehearsed = match &mut self.forking {
                Some(Some(forking)) => forking.rehearse(&self.scratch, &job, &tasks),
                _ => {
                    let rehearsed = vitest::rehearse(select, &self.scratch, &job, &tasks);
                    self.early.extend(Trace::read(&self.scratch.read("trace")).reach.reached);
                    rehearsed.map_err(MutationError::scratch)?
                }
            };
            setting.go_on()?;
            for ((position, task), rehearsed) in std::mem::take(&mut open).into_iter().zip(rehearsed) {
                match rehearsed {
                    Rehearsed::Answered(answer) => {
                        let trial = self.trial(setting, task, &answer);
                        let is_sure = if task.code.mutant().is_some() {
                            trial.was_switched_on
                        } else {
                            trial.ending == Ending::Passed
                        };
                        trials.extend(is_sure.then_some((position, trial)));
                    }
                    Rehearsed::Unanswered => open.push((position, task)),
                    Rehearsed::Suspect => {}
                }
            }
            if open.len() == count {
                break;
            }
        }
        Ok(trials)
    }

    fn run_quickly(&mut self, setting: &TrialSettings<'_>, task: &TrialTask) -> Result<Option<Answer>> {
        let MutationTarget { select, sources, .. } = setting.project;
        if select.is_cargo() && sources.iter().any(|source| source.language == Language::Rust) {
            if !self.programs.has_met(&task.tests) {
                self.run_plainly(setting, &TrialTask { code: CodeState::Restored, ..task.clone() })?;
                self.programs.meet(&self.scratch, &task.tests);
            }
            self.prepare(setting, task)?;
            return Ok(self.programs.run(&self.scratch, &setting.job(&self.scratch), &task.tests));
        }
        if !self.is_forking(setting, task)? {
            return Ok(None);
        }
        self.prepare(setting, task)?;
        let job = setting.job(&self.scratch);
        Ok(self.forking.iter_mut().flatten().find_map(|forking| forking.run(&self.scratch, &job, task)))
    }

    /// Starts the pytest that is to be forked, the first time.
    fn is_forking(&mut self, setting: &TrialSettings<'_>, task: &TrialTask) -> Result<bool> {
        let select = &setting.project.select;
        if self.forking.is_none() && select.forking().is_some() {
            self.prepare(setting, &TrialTask { code: CodeState::Restored, ..task.clone() })?;
            self.forking = Some(Forking::start(select, &self.scratch, &setting.job(&self.scratch)));
            self.early.extend(Trace::read(&self.scratch.read("trace")).reach.reached);
        }
        Ok(matches!(self.forking, Some(Some(_))))
    }

    /// Mutants that the compiler refuses are left out, and the rest is built again.
    fn run_plainly(&mut self, setting: &TrialSettings<'_>, task: &TrialTask) -> Result<Trial> {
        let MutationTarget { sources, select, .. } = setting.project;
        let (mut finished, mut ran) = self.run_command(setting, task)?;
        for _ in (1..MAX_BUILDS).filter(|_| !task.code.is_as_written()) {
            let refused = switchable::refused(sources, &self.switchables, &self.unbuilt, &finished.log);
            if !ran.is_empty() || refused.is_empty() {
                break;
            }
            self.unbuilt.extend(refused);
            self.switchables.clear();
            (finished, ran) = self.run_command(setting, task)?;
        }
        let answer = Answer { ran, timed_out: finished.end == End::TimedOut, trace: self.scratch.read("trace") };
        let mut trial = self.trial(setting, task, &answer);
        trial.is_afresh = true;
        trial.milliseconds = finished.duration.as_millis().try_into().unwrap_or(u64::MAX);
        if task.code.mutant().is_none() && (finished.end != End::Exited(0) || answer.ran.is_empty()) {
            trial.complaint = last_lines(&finished.log);
        }
        if task.tests.is_empty() {
            let is_a_file = |it: &&Ran| has_failed(&it.case) && setting.project.is_named_after_a_file(&it.case);
            trial.unloaded =
                answer.ran.iter().find(is_a_file).map(|it| format!("{}:{}", it.case.name, last_lines(&it.account)));
            trial.cases = answer.ran.into_iter().map(|it| it.case).collect();
        } else if task.code == CodeState::Covered && !answer.ran.is_empty() {
            trial.covered = lcov::lines_run(&self.scratch, sources, &mut trial.reach.reached)?;
        } else if task.code == CodeState::Observed && !select.writes_coverage() {
            for (file, source) in sources.iter().enumerate().filter(|(_, source)| source.rules.probe.is_some()) {
                let is_marked =
                    |at: &usize| self.scratch.output.join(SourceFile::marker(file, &source.mutants[*at])).exists();
                trial.reach.reached.extend((0..source.mutants.len()).filter(is_marked).map(|at| (file, at)));
            }
        }
        Ok(trial)
    }

    fn run_command(&mut self, setting: &TrialSettings<'_>, task: &TrialTask) -> Result<(Finished, Vec<Ran>)> {
        self.prepare(setting, task)?;
        let (select, scratch) = (&setting.project.select, &self.scratch);
        let usual = || {
            let found = find_reports(&scratch.root, &setting.project.reports).map_err(MutationError::of)?;
            Ok::<Vec<_>, MutationError>(found.into_iter().map(|(_, place)| place).collect())
        };
        // After a failed build, a command could copy the last run's report to `{report}`.
        usual()?.iter().try_for_each(fs::remove_file).map_err(MutationError::scratch)?;
        let (script, parameters) = select.invocation(&task.tests, &scratch.places());
        let finished = setting.job(scratch).run_with(&script, &parameters, &mut io::sink());
        let finished = finished.map_err(|error| MutationError(format!("cannot run `{}`: {error}", select.as_str())))?;
        setting.go_on()?;
        let reports = if select.names_report() { vec![scratch.places().report] } else { usual()? };
        Ok((finished, reports.iter().flat_map(|place| read_report(&Scratch::read_at(place))).collect()))
    }

    /// Only the task's own tests count. An exit code could not tell a failure from a build error.
    fn trial(&self, setting: &TrialSettings<'_>, task: &TrialTask, answer: &Answer) -> Trial {
        let (project, trace) = (setting.project, Trace::read(&answer.trace));
        let tests: BTreeMap<_, _> = task.tests.iter().map(|test| ((test.class(), test.name()), test)).collect();
        let own = answer.ran.iter().filter_map(|it| Some((it, *tests.get(&(&*it.case.class, &*it.case.name))?)));
        let own: Vec<_> = own.collect();
        let ending = match () {
            () if answer.timed_out || trace.has_spun => Ending::TimedOut,
            () if own.iter().any(|(it, _)| has_failed(&it.case)) => Ending::Failed,
            () if own.iter().map(|(_, test)| test).collect::<BTreeSet<_>>().len() < tests.len() => Ending::Incomplete,
            () if own.iter().any(|(it, _)| it.case.outcome == TestOutcome::Skipped) => Ending::Skipped,
            () => Ending::Passed,
        };
        let mut trial = Trial {
            ending,
            was_switched_on: trace.was_switched_on,
            has_altered: trace.has_altered,
            ..Trial::default()
        };
        let Some(mutated) = task.code.mutant().and_then(|(file, _)| project.sources.get(file)) else {
            let (early, unbuilt) = (self.early.clone(), self.unbuilt.clone());
            return if task.code == CodeState::Observed {
                Trial { reach: trace.reach, early, unbuilt, ..trial }
            } else {
                trial
            };
        };
        let judge = Judge { project, scratch: &self.scratch, switchables: &self.switchables, mutated };
        let arguments: HashSet<&str> = task.tests.iter().map(|test| test.argument()).collect();
        for (ran, test) in own.iter().filter(|(it, _)| ending == Ending::Failed && has_failed(&it.case)) {
            trial.failed.insert(test.shown().into());
            let Some(asked) = judge.assertion(ran) else { continue };
            let shapes = trace.shapes_seen(|other| other != test.argument() && arguments.contains(other));
            trial.asserted.insert(test.shown().into(), Assertion { shapes, is_hollow: asked == Asked::Presence });
        }
        let has_wavered = |it: &Ran| it.case.outcome == TestOutcome::Flaky && !it.account.is_empty();
        trial.wavered = own.iter().find(|(it, _)| has_wavered(it)).map(|(_, test)| test.shown().into());
        trial
    }

    /// Writes only the files that differ, so that a compiler has little to redo.
    fn prepare(&mut self, setting: &TrialSettings<'_>, task: &TrialTask) -> Result<()> {
        let (project, scratch) = (setting.project, &mut self.scratch);
        scratch.begin_run(&task.switch()).map_err(MutationError::scratch)?;
        let is_renewed = self.switchables.is_empty() && !task.code.is_as_written();
        if is_renewed {
            let of = |source @ (_, file)| {
                let is_crate = switchable::may_be_a_crate(project, file);
                Switchable::of(source, is_crate, &self.unbuilt, &scratch.helpers(), &scratch.output).unwrap_or_default()
            };
            self.switchables = project.sources.iter().enumerate().map(of).collect();
        }
        for (file, (source, held)) in project.sources.iter().zip(&mut self.holds).enumerate() {
            let form = match task.code {
                code if code.is_as_written() => Form::AsWritten,
                _ if source.rules.switch.is_some() => Form::Switchable,
                CodeState::Observed if !project.select.writes_coverage() => Form::Probed,
                CodeState::Mutated { mutant: (mutated, at), .. } if mutated == file => Form::Edited(at),
                _ => Form::AsWritten,
            };
            let text = match form {
                same if std::mem::replace(held, form) == same && !(is_renewed && same == Form::Switchable) => continue,
                Form::AsWritten => source.text.clone(),
                Form::Switchable => self.switchables.get(file).map(|it| it.text.clone()).unwrap_or_default(),
                Form::Probed => source.probed(file, &scratch.output),
                Form::Edited(at) => source.mutants.get(at).map_or(source.text.clone(), |it| source.mutated(it)),
            };
            scratch.write(&source.path, &text).map_err(MutationError::scratch)?;
        }
        if task.code.is_as_written() {
            // The programs are about to be built without their switches.
            self.programs = Programs::default();
        }
        scratch.reset().map_err(MutationError::scratch)
    }
}

/// Each on a line of its own, less any codes for colour.
fn last_lines(log: &[u8]) -> String {
    let plain = anstream::adapter::strip_bytes(log).into_vec();
    let last: Vec<&[u8]> = plain.trim_end().rsplit_str("\n").take(LOG_LINES_KEPT).collect();
    last.iter().rev().map(|line| format!("\n{:.200}", line.to_str_lossy())).collect()
}
