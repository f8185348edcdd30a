//! One run of vitest for many mutants, since starting it costs a thousand times what a test does.
//!
//! `vitest.js` is added to the test files. It repeats each test in its own process, once for each mutant.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs, io,
};

use bstr::ByteSlice;

use super::answer::{Rehearsed, read_answers};
use crate::{
    names::RepoPath,
    runner::Job,
    tools::strength::engine::{Select, scratch::Scratch, source::quoted, switchable::JAVASCRIPT, trial::TrialTask},
};

/// The test files are changed in the working copy alone, so the next run finds them as they were.
pub(in super::super) fn rehearse(
    select: &Select,
    scratch: &Scratch,
    job: &Job<'_>,
    tasks: &[&TrialTask],
) -> io::Result<Vec<Rehearsed>> {
    let mut plan = BTreeMap::<&RepoPath, BTreeMap<&str, Vec<_>>>::new();
    for (position, task) in tasks.iter().enumerate() {
        for (at, test) in task.tests.iter().enumerate() {
            if let Some(file) = &test.file {
                plan.entry(file).or_default().entry(test.argument()).or_default().push((position, at, task.switch()));
            }
        }
    }
    for (position, file) in plan.keys().enumerate() {
        let place = scratch.root.join(file.as_bytes().to_path_lossy());
        // On the first line, so that no other moves.
        let start = format!(
            "import * as _countersignVitest from 'vitest'; _countersignRehearse(_countersignVitest, {}, {position}); ",
            quoted(&scratch.output)
        );
        let end = format!("\n;{JAVASCRIPT}{}", include_str!("vitest.js"));
        fs::write(&place, [start.as_bytes(), &fs::read(&place)?, end.as_bytes()].concat())?;
    }
    let listed: Vec<Vec<_>> = plan.values().map(|tests| tests.iter().collect()).collect();
    fs::write(scratch.output.join("plan"), serde_json::to_vec(&listed)?)?;
    let (script, parameters) = select.invocation_in(&BTreeSet::new(), plan.into_keys().collect(), &scratch.places());
    job.run_with(&script, &parameters, &mut io::sink())?;

    Ok(read_answers(&scratch.read("answers"), tasks))
}
