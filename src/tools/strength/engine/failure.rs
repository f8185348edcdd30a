//! How each test ended, and whether a failure was by one of the test's own assertions.

use std::fs;

use bstr::ByteSlice;

use super::{
    MutationTarget, SourceFile,
    languages::is_found,
    scratch::Scratch,
    select::ends_with,
    switchable::{Switchable, named},
};
use crate::criteria::{Report, TestCase, TestOutcome};

/// A case, and its runner's account of its failure.
pub(super) struct Ran {
    pub case: TestCase,
    pub account: Vec<u8>,
}

impl Ran {
    /// The account as a person would read it.
    pub fn told(&self) -> Vec<u8> {
        let inside = self.account.split_once_str(">").and_then(|(_, rest)| rest.split_str("</").next());
        let entities = [("&lt;", "<"), ("&gt;", ">"), ("&quot;", "\""), ("&apos;", "'"), ("&amp;", "&")];
        entities
            .iter()
            .fold(inside.unwrap_or(&self.account).into(), |text: Vec<u8>, (entity, it)| text.replace(entity, it))
    }
}

pub(super) fn has_failed(case: &TestCase) -> bool {
    matches!(case.outcome, TestOutcome::Failed | TestOutcome::Errored | TestOutcome::RerunsFailed)
}

/// A report, or else what `cargo test` prints.
pub(super) fn read_report(report: &[u8]) -> Vec<Ran> {
    let Ok(Report { tests, .. }) = Report::read(report) else { return read_libtest(report, "") };
    let mut ran: Vec<Ran> = tests.into_iter().map(|case| Ran { case, account: Vec::new() }).collect();
    // The reader keeps no messages, so each failed case is looked at again as text.
    for before_end in report.split_str("</testcase>") {
        let element = &before_end[before_end.rfind("<testcase").unwrap_or(before_end.len())..];
        let Some(account) = element.find("<failure").or_else(|| element.find("<error")) else { continue };
        let alone = Report::read(&*[element, b"</testcase>"].concat()).ok().and_then(|mut it| it.tests.pop());
        let is_it =
            |case: &TestCase| alone.as_ref().is_some_and(|it| (&it.class, &it.name) == (&case.class, &case.name));
        if let Some(it) = ran.iter_mut().find(|it| it.account.is_empty() && has_failed(&it.case) && is_it(&it.case)) {
            it.account = element[account..].into();
        }
    }
    ran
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

impl Judge<'_> {
    /// An error in a fixture is none, nor a crash, nor an assertion in the product's own code.
    pub fn is_assertion(&self, Ran { case, account }: &Ran) -> bool {
        let marks = &self.mutated.rules.failure;
        let is_marked = marks.assertion.0.is_match(account) && !is_found(&marks.crash, account);
        if case.outcome != TestOutcome::Failed || !is_marked || is_found(&marks.hollow, account) {
            return false;
        }
        let mut places = marks.place.iter().flat_map(|place| place.0.captures_iter(account)).peekable();
        places.peek().is_none()
            || places
                .any(|place| self.checks_a_value(&place["file"], place["line"].to_str_lossy().parse().unwrap_or(0)))
    }

    fn checks_a_value(&self, file: &[u8], line: usize) -> bool {
        if let Some(source) = named(&self.project.sources, file) {
            // Rust's tests lie in the product's files too.
            return self.mutated.rules.switch.is_some()
                && self.switchables.get(source).is_some_and(|it| !it.is_in_a_function(line));
        }
        let hollow = &self.mutated.rules.failure.hollow;
        let mut tests = self.project.paths.iter().filter(|path| hollow.is_some() && ends_with(path, file));
        !tests.any(|path| {
            let text = fs::read(self.scratch.root.join(path.as_bytes().to_path_lossy())).unwrap_or_default();
            // In Go the condition stands on the line above.
            let mut lines = text.lines().skip(line.saturating_sub(2));
            let above = lines.next().filter(|above| above.trim_end().ends_with(b"{"));
            above.into_iter().chain(lines.next()).any(|line| is_found(hollow, line))
        })
    }
}
