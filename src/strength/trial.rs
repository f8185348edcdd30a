//! One run of the `Select:` command in a scratch copy.

use std::{
    collections::{BTreeMap, BTreeSet},
    ffi::OsStr,
    fs::{self, File},
    io::{self, BufReader},
    os::unix::ffi::OsStrExt,
    path::Path,
    time::Duration,
};

use bstr::ByteSlice;
use serde::{Deserialize, Serialize};

use super::{Error, Project, Result, Source, lcov, scratch::Scratch, select::Chosen};
use crate::{
    criteria::{Report, TestCase},
    runner::{End, Job, find_reports},
};

const LOG_LINES_KEPT: usize = 15;

/// The state of the code. Numbers are positions among the project's sources and their mutants.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub(super) enum Code {
    Unmutated,
    /// It behaves as it did, and tells which lines ran.
    Observed,
    Mutated(Vec<Spot>),
}

/// A source, and one of its mutants.
pub(super) type Spot = (usize, usize);

#[derive(Debug, Clone)]
pub(super) struct Task {
    pub code: Code,
    /// None stands for all.
    pub tests: BTreeSet<Chosen>,
}

/// What came of a task.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Trial {
    pub timed_out: bool,
    pub milliseconds: u64,
    pub cases: Vec<TestCase>,
    pub reached: BTreeSet<Spot>,
    /// The lines that ran, by source, if there is LCOV.
    pub covered: BTreeMap<usize, BTreeSet<usize>>,
    /// The end of the output, if the code was not mutated and the command failed or wrote no report.
    pub complaint: String,
}

/// A scratch copy, and the sources in it that are not as they were.
pub(super) struct Worker {
    pub scratch: Scratch,
    pub holds: Code,
}

/// What workers share.
pub(super) struct Setting<'a> {
    pub sources: &'a [Source],
    pub select: &'a super::Select,
    pub reports: &'a crate::names::Globs,
    pub interrupted: &'a std::sync::atomic::AtomicBool,
    pub time_limit: Duration,
}

impl Code {
    /// The state of one source.
    fn within(&self, file: usize) -> Self {
        let Self::Mutated(spots) = self else { return self.clone() };
        let spots: Vec<Spot> = spots.iter().copied().filter(|(mutated, _)| *mutated == file).collect();
        if spots.is_empty() { Self::Unmutated } else { Self::Mutated(spots) }
    }
}

impl Worker {
    pub fn new(project: &Project<'_>, environment: &[(std::ffi::OsString, std::ffi::OsString)]) -> Result<Self> {
        Ok(Self { scratch: Scratch::new(project, environment)?, holds: Code::Unmutated })
    }

    pub fn run(&mut self, setting: &Setting<'_>, task: &Task) -> Result<Trial> {
        let Setting { sources, select, interrupted, time_limit, .. } = *setting;
        let uses_coverage = task.code == Code::Observed && select.writes_coverage();
        self.prepare(sources, if uses_coverage { &Code::Unmutated } else { &task.code }).map_err(Error::scratch)?;
        let Scratch { root, output, environment, .. } = &self.scratch;
        let (report, coverage) = (output.join("junit.xml"), output.join("lcov.info"));
        let usual = || find_reports(root, setting.reports).map(|all| all.into_iter().map(|(_, place)| place).collect());
        let reports = || match select.names_report() {
            true => Ok(Vec::from_iter(report.is_file().then(|| report.clone()))),
            false => usual(),
        };
        // After a failed build, a command could copy the last run's report to `{report}`.
        usual().map_err(Error::of)?.iter().try_for_each(fs::remove_file).map_err(Error::scratch)?;

        let (script, parameters) = select.invocation(&task.tests, &report, &coverage);
        let job = Job { dir: root, environment, time_limit, interrupted };
        let finished = job.run_with(&script, &parameters, &mut io::sink());
        let finished = finished.map_err(|error| Error(format!("cannot run `{}`: {error}", select.as_str())))?;
        if finished.end == End::Interrupted {
            return Err(Error("interrupted: this run counts for nothing".into()));
        }
        let read = |place: &_| Report::read(BufReader::new(File::open(place).ok()?)).ok();
        let mut trial = Trial {
            timed_out: finished.end == End::TimedOut,
            milliseconds: finished.duration.as_millis().try_into().unwrap_or(u64::MAX),
            cases: reports().map_err(Error::of)?.iter().filter_map(read).flat_map(|report| report.tests).collect(),
            ..Trial::default()
        };
        if task.code == Code::Unmutated && (finished.end != End::Exited(0) || trial.cases.is_empty()) {
            let last: Vec<&[u8]> = finished.log.trim_end().rsplit_str("\n").take(LOG_LINES_KEPT).collect();
            trial.complaint = last.iter().rev().map(|line| format!("\n{:.200}", line.to_str_lossy())).collect();
        }
        if uses_coverage && !trial.cases.is_empty() {
            let written =
                fs::read(&coverage).map_err(|error| Error(format!("`Select:` wrote no {{coverage}}: {error}")))?;
            trial.read_coverage(sources, root, &written);
        } else if task.code == Code::Observed {
            trial.read_markers(sources, output);
        }
        Ok(trial)
    }

    /// Writes only the files that differ, so that a compiler has little to redo.
    fn prepare(&mut self, sources: &[Source], code: &Code) -> io::Result<()> {
        self.scratch.begin_run()?;
        let held = std::mem::replace(&mut self.holds, code.clone());
        for (file, source) in sources.iter().enumerate() {
            let text = match code.within(file) {
                same if same == held.within(file) => continue,
                Code::Unmutated => source.text.clone(),
                Code::Observed => source.probed(file, &self.scratch.output),
                Code::Mutated(spots) => source.mutated(spots.iter().filter_map(|(_, at)| source.mutants.get(*at))),
            };
            self.scratch.write(&source.path, &text)?;
        }
        self.scratch.reset()
    }
}

impl Trial {
    fn read_markers(&mut self, sources: &[Source], markers: &Path) {
        for (file, source) in sources.iter().enumerate() {
            for (at, mutant) in source.mutants.iter().enumerate() {
                if markers.join(Source::marker(file, mutant)).exists() {
                    self.reached.insert((file, at));
                }
            }
        }
    }

    /// A file outside the scratch copy is another copy, and running it shows nothing.
    fn read_coverage(&mut self, sources: &[Source], root: &Path, report: &[u8]) {
        for (named, lines) in lcov::read(report) {
            let named = Path::new(OsStr::from_bytes(named));
            let inside = named.strip_prefix(root).unwrap_or(named).as_os_str().as_bytes();
            // A command that changes folder first reports paths from there.
            let is_nested = named.is_relative() && !root.join(named).exists();
            let is_meant = |source: &Source| {
                source.path.as_bytes() == inside || (is_nested && super::ends_with(&source.path, inside))
            };
            let Some((file, source)) = sources.iter().enumerate().find(|(_, source)| is_meant(source)) else {
                continue;
            };
            let reached = source.mutants.iter().enumerate().filter(|(_, mutant)| lcov::ran(&lines, mutant.line));
            self.reached.extend(reached.map(|(at, _)| (file, at)));
            self.covered.entry(file).or_default().extend(lines.iter().filter(|(_, ran)| **ran).map(|(line, _)| line));
        }
    }
}
