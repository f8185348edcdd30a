//! Rust's test programs, started again as Cargo or nextest started them, which takes a hundredth of the time.
//!
//! Switchable code leaves a note of its program, folder and variables the first time that it runs.

use std::{
    collections::{BTreeMap, BTreeSet},
    ffi::OsString,
    fs, io,
    path::PathBuf,
};

use super::answer::Answer;
use crate::{
    runner::{End, Job},
    tools::strength::engine::{failure::read_libtest, scratch::Scratch, select::Chosen},
};

struct Program {
    path: OsString,
    folder: PathBuf,
    environment: Vec<(OsString, OsString)>,
}

/// By the name of their target. `None` where there is none, or more than one.
#[derive(Default)]
pub(in super::super) struct Programs(BTreeMap<String, Option<Program>>);

impl Programs {
    /// Whether the command has been run on tests of all these programs.
    pub fn has_met(&self, tests: &BTreeSet<Chosen>) -> bool {
        tests.iter().all(|test| self.0.contains_key(&target(test)))
    }

    /// Reads the notes that a run of `tests` has left.
    pub fn meet(&mut self, scratch: &Scratch, tests: &BTreeSet<Chosen>) {
        let notes: Vec<_> = fs::read_dir(scratch.beside("programs")).into_iter().flatten().flatten().collect();
        for target in tests.iter().map(target).collect::<BTreeSet<_>>() {
            let is_its = |note: &&fs::DirEntry| {
                note.file_name().to_string_lossy().rsplit_once('-').is_some_and(|(name, _)| name == target)
            };
            let program = match Vec::from_iter(notes.iter().filter(is_its))[..] {
                [only] => fs::read_to_string(only.path()).ok().and_then(|note| Program::read(&note)),
                _ => None,
            };
            self.0.insert(target, program);
        }
    }

    pub fn run(&self, scratch: &Scratch, job: &Job<'_>, tests: &BTreeSet<Chosen>) -> Option<Answer> {
        let mut by_target = BTreeMap::<_, Vec<_>>::new();
        tests.iter().for_each(|test| by_target.entry(target(test)).or_default().push(test));
        let programs = by_target.iter().map(|(target, tests)| Some((self.0.get(target)?.as_ref()?, tests)));
        let mut answer = Answer::default();
        for (Program { path, folder, environment }, tests) in programs.collect::<Option<Vec<_>>>()? {
            let options = ["--exact", "--test-threads=1", "--include-ignored"].into_iter();
            let arguments = options.chain(tests.iter().map(|test| test.argument())).map(OsString::from);
            let command: Vec<OsString> = [path.clone()].into_iter().chain(arguments).collect();
            let job = Job { dir: folder, environment, ..*job };
            let finished = job.run_with(r#"exec "$@""#, &command, &mut io::sink()).ok()?;
            answer.timed_out |= finished.end == End::TimedOut;
            for mut ran in read_libtest(&finished.log, "") {
                let Some(test) = tests.iter().find(|test| *test.argument() == *ran.case.name) else { continue };
                ran.case = test.case(ran.case.outcome);
                answer.ran.push(ran);
            }
        }
        Some(Answer { trace: scratch.read("trace"), ..answer })
    }
}

impl Program {
    fn read(note: &str) -> Option<Self> {
        let mut parts = note.split('\0');
        let (path, folder) = (parts.next()?.into(), parts.next()?.into());
        let environment = parts.filter_map(|it| it.split_once('=')).map(|(name, value)| (name.into(), value.into()));
        Some(Self { path, folder, environment: environment.collect() })
    }
}

/// nextest's class is `crate`, `crate::test` or `crate::bin/name`.
fn target(test: &Chosen) -> String {
    test.class().rsplit([':', '/']).next().unwrap_or_default().replace('-', "_")
}
