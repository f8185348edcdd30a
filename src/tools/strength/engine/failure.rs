//! How each test ended, and whether a failure was by one of the test's own assertions.

use std::fs;

use bstr::ByteSlice;
use regex::bytes::Captures;

use super::{
    MutationTarget, SourceFile,
    languages::is_found,
    scratch::Scratch,
    select::ends_with,
    switchable::{Switchable, named},
};
use crate::criteria::{Report, TestCase, TestOutcome};

const MAX_STATEMENT_LINES: usize = 20;

/// A case, and its runner's account of its failure.
pub(super) struct Ran {
    pub case: TestCase,
    pub account: Vec<u8>,
}

pub(super) fn has_failed(case: &TestCase) -> bool {
    matches!(case.outcome, TestOutcome::Failed | TestOutcome::Errored | TestOutcome::RerunsFailed)
}

/// A report, or else what `cargo test` prints.
pub(super) fn read_report(report: &[u8]) -> Vec<Ran> {
    let Ok(cases) = Report::read_accounts(report) else { return read_libtest(report, "") };
    cases.into_iter().map(|(case, account)| Ran { case, account: account.into() }).collect()
}

/// What Rust's own test programs print. Each case's class is `program`, until Cargo names another.
pub(super) fn read_libtest(output: &[u8], program: &str) -> Vec<Ran> {
    let (mut ran, mut class, mut accounted) = (Vec::<Ran>::new(), program.to_owned(), None);
    for line in output.to_str_lossy().lines() {
        let result = line.strip_prefix("test ").and_then(|rest| rest.split_once(" ... "));
        if let Some(path) = line.trim().strip_prefix("Running ").and_then(|rest| rest.strip_suffix(')')) {
            let file = path.rsplit(['/', '\\']).next().unwrap_or(path);
            (class, accounted) = (file.rsplit_once('-').map_or(file, |(name, _)| name).into(), None);
        } else if let Some(name) = line.strip_prefix("---- ").and_then(|rest| rest.strip_suffix(" stdout ----")) {
            accounted = ran.iter().rposition(|it| *it.case.name == *name);
        } else if let Some(it) = accounted.and_then(|at| ran.get_mut(at)) {
            it.account.extend([line.as_bytes(), b"\n"].concat());
        } else if let Some((name, verdict)) = result {
            let outcome = match verdict.split(',').next() {
                Some("ok") => TestOutcome::Passed,
                Some("FAILED") => TestOutcome::Failed,
                Some("ignored") => TestOutcome::Skipped,
                _ => continue,
            };
            let (class, name) = (class.as_str().into(), name.trim_end_matches(" - should panic").into());
            ran.push(Ran { case: TestCase { class, name, outcome, ..TestCase::default() }, account: Vec::new() });
        }
    }
    ran
}

/// Judges the failures on a mutant of `mutated`.
pub(super) struct Judge<'a> {
    pub project: &'a MutationTarget<'a>,
    pub scratch: &'a Scratch,
    pub switchables: &'a [Switchable],
    pub mutated: &'a SourceFile,
}

/// What the assertion that failed asks for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Asked {
    Value,
    /// A yes or a no, or that something is there, is not empty or has a type.
    Presence,
}

impl Judge<'_> {
    /// An error in a fixture is no assertion, nor is a crash, nor an assertion in the product's own code.
    pub fn assertion(&self, Ran { case, account }: &Ran) -> Option<Asked> {
        let marks = &self.mutated.rules.failure;
        if case.outcome != TestOutcome::Failed
            || !marks.assertion.0.is_match(account)
            || is_found(&marks.crash, account)
        {
            return None;
        }
        let is_hollow = |text: &[u8]| marks.hollow.0.is_match(text) && !is_found(&marks.telling, text);
        let places: Vec<_> = marks.place.iter().flat_map(|place| place.0.captures_iter(account)).collect();
        let statements: Vec<_> = places.iter().filter_map(|place| self.statement_at(place)).collect();
        if statements.is_empty() && !places.is_empty() {
            return None;
        }
        let are_hollow = !statements.is_empty() && statements.iter().all(|statement| is_hollow(statement));
        Some(if are_hollow || is_hollow(account) { Asked::Presence } else { Asked::Value })
    }

    /// `None` if the place is in the product, and nothing if its file is not the project's.
    fn statement_at(&self, place: &Captures<'_>) -> Option<Vec<u8>> {
        let [line, column] = ["line", "column"].map(|name| place.name(name)?.as_bytes().to_str().ok()?.parse().ok());
        let (file, line) = (&place["file"], line.unwrap_or(0));
        let source = named(&self.project.sources, file);
        // Rust's tests lie in the product's files too.
        let is_among_tests = |source: usize| {
            self.mutated.rules.switch.is_some()
                && self.switchables.get(source).is_some_and(|it| !it.is_in_a_function(line))
        };
        if !source.is_none_or(is_among_tests) {
            return None;
        }
        let fitting = self.project.paths.iter().filter(|path| ends_with(path, &file.replace("\\", "/")));
        let texts = fitting.flat_map(|path| fs::read(self.scratch.root.join(path.as_bytes().to_path_lossy())));
        Some(texts.map(|text| statement(&text, line, column)).collect::<Vec<_>>().join(&b'\n'))
    }
}

/// The code from a place to the end of the line on which its brackets close. With no column, it begins on the line above
/// if that opens a block, since in Go the condition stands there.
fn statement(text: &[u8], line: usize, column: Option<usize>) -> Vec<u8> {
    let text = text.to_str_lossy();
    let above = line.checked_sub(2).and_then(|at| text.lines().nth(at));
    let mut statement = above.filter(|it| column.is_none() && it.trim_end().ends_with('{')).unwrap_or("").to_owned();
    let mut skipped = column.unwrap_or(0).saturating_sub(1);
    for line in text.lines().skip(line.saturating_sub(1)).take(MAX_STATEMENT_LINES) {
        statement.push_str(String::from_iter(line.chars().skip(std::mem::take(&mut skipped))).trim());
        if statement.matches('(').count() <= statement.matches(')').count() {
            break;
        }
    }
    statement.into()
}
