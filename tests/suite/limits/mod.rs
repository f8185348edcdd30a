//! The rows of `docs/limits.md`, and the checks that keep that page true.

mod documents;
mod others;

use std::fs;

use crate::support::*;

/// The rows that no test reaches, each with a file under `src` and the code there that ends in its figure.
const CONSTANTS: [(&str, &str, &str); 16] = [
    ("The wait for a forge's reply", "http/mod.rs", "timeout: Duration::from_secs("),
    ("The wait for a rate limit to end", "http/mod.rs", "longest_pause: Duration::from_secs("),
    ("Races that `sync` loses", "ledger/sync.rs", "MAX_ATTEMPTS: u64 = "),
    ("Bounds that `history` tries for one run", "workflow/history/run.rs", "MAX_TRIES: usize = "),
    ("Folders that `drift` descends for specs", "workflow/tracing/drift.rs", "MAX_DEPTH: usize = "),
    ("Suites around a test in a source file", "criteria/source/mod.rs", "MAX_GROUPS: usize = "),
    ("An adapter's program on the base", "workflow/drive/adapter.rs", "MAX_PROGRAM_BYTES: usize = "),
    ("A command's log", "runner/job.rs", "MAX_LOG_BYTES: usize = "),
    ("A log given to an agent or an adapter", "runner/tail.rs", "KEPT_BYTES: usize = "),
    ("Cases in evidence that nothing names", "workflow/runs.rs", "SPARE_TESTS: usize = "),
    ("Strangers' markers on a request", "provider/mod.rs", "MOST_BY_STRANGERS: usize = "),
    ("One diff in the dossier", "dossier/diff.rs", "MAX_SHOWN_BYTES: usize = "),
    ("All diffs in the dossier", "dossier/diff.rs", "MAX_PAGE_BYTES: usize = "),
    ("A comment on a request", "provider/comment.rs", "MOST_BYTES: usize = "),
    ("A job summary on GitHub", "cli/actions.rs", "MAX_SUMMARY_BYTES: usize = "),
    ("Errors, and warnings, annotated on GitHub", "cli/actions.rs", "MAX_ANNOTATIONS: usize = "),
];
const ROOT: &str = env!("CARGO_MANIFEST_DIR");

#[test]
fn every_row_of_the_page_has_a_test() {
    let files = walkdir::WalkDir::new(format!("{ROOT}/tests")).into_iter().map(|entry| entry.unwrap().into_path());
    let sources = files.filter(|path| path.extension().is_some_and(|extension| extension == "rs"));
    let tests: String = sources.map(|path| fs::read_to_string(path).unwrap()).collect();
    let untested: Vec<_> = stated_limits().filter(|(name, _)| !tests.contains(&format!("\"{name}\""))).collect();
    assert_eq!(untested, []);
}

#[test]
fn the_page_agrees_with_the_constants() {
    for (name, file, start) in CONSTANTS {
        let source = fs::read_to_string(format!("{ROOT}/src/{file}")).unwrap();
        let value = source.split_once(start).expect(name).1.split([';', ')']).next().unwrap().replace('_', "");
        let (number, shift) = value.split_once(" << ").unwrap_or((&value, "0"));
        let figure = number.parse::<usize>().unwrap() << shift.parse::<u32>().unwrap();
        assert!(stated_limits().any(|row| row == (name, figure)), "{name} is {figure} in the code");
    }
}

fn repeated(count: usize, item: impl Fn(usize) -> String) -> String {
    (0..count).map(item).collect()
}
