//! JUnit XML. Every `testcase` counts once, at any depth. The first row that applies decides.
//!
//! | The case has | Outcome |
//! |---|---|
//! | An `error` child | `errored` |
//! | A `failure` child | `failed` |
//! | A `skipped` child, or a `status` or `result` such as `notrun`, `disabled` or `suppressed` | `skipped` |
//! | A `status` or `result` such as `failed` or `error` | `failed` |
//! | A `rerunFailure` or `rerunError` child | `reruns-failed` |
//! | A `flakyFailure` or `flakyError` child | `flaky` |
//! | None of these | `passed` |
//!
//! An `error` or a `failure` outside the cases fails the run.
//!
//! pytest's rerun plugins write a failed attempt as an empty case, which looks like a pass. So a repeated name is a
//! retry in a suite of pytest's, and in any suite that holds more cases than it declares.

use std::{collections::HashSet, mem};

use quick_xml::events::BytesStart;

use super::{
    attributes::{attributes, cited, count, given, inheritable, is_one_of, sum},
    error::Cause,
    tally::{Counts, Format, Tally, identity},
};
use crate::criteria::{Label, TestCase, TestOutcome, name::is_source_file};

const NOT_RUN: [&str; 9] =
    ["notrun", "disabled", "skipped", "skip", "suppressed", "ignored", "pending", "untested", "undefined"];

#[derive(Default)]
pub(super) struct Junit {
    elements: Vec<Element>,
    suites: Vec<Suite>,
    cases: Vec<OpenCase>,
    /// The cases that a later one may yet show to be attempts: the last, and all since a name was repeated.
    waiting: Vec<Waiting>,
    /// The identities of the current suite's cases.
    seen: HashSet<u64>,
    has_repeat: bool,
    /// Playwright gives the root an `id`, and writes each suite's project as its `hostname`.
    hosts_are_projects: bool,
}

enum Element {
    Suite,
    Case,
    /// A child of a case that tells its outcome.
    Verdict,
    /// The same, where its text is wanted.
    Account,
    Other,
}

struct Suite {
    name: Option<Label>,
    is_file: bool,
    is_pytest: bool,
    file: Option<Label>,
    project: Option<Label>,
    declared: Counts,
    /// What the report had shown when the suite opened.
    before: Counts,
}

struct Waiting {
    case: TestCase,
    is_repeat: bool,
    account: String,
}

impl Waiting {
    fn hand_on(self, tally: &mut Tally<'_>) {
        if let Some(accounts) = &mut tally.accounts {
            accounts.push(self.account);
        }
        tally.add(self.case);
    }
}

/// How many children of each kind a case has.
#[derive(Default)]
struct OpenCase {
    position: usize,
    errors: u64,
    failures: u64,
    skips: u64,
    flakes: u64,
    failed_reruns: u64,
    failed_by_attribute: bool,
}

impl Format for Junit {
    fn open(&mut self, tag: &BytesStart<'_>, tally: &mut Tally<'_>) -> Result<(), Cause> {
        let element = match tag.local_name().into_inner() {
            "testcase" => self.open_case(tag, tally)?,
            "testsuite" | "testsuites" => self.open_suite(tag, tally)?,
            "property" => {
                if let Some(waiting) = self.cases.last().and_then(|open| self.waiting.get_mut(open.position)) {
                    waiting.case.cites.extend(cited(tag)?);
                }
                Element::Other
            }
            other => self.read_verdict(other, tally),
        };
        self.elements.push(element);
        if let Some(account) = self.account() {
            let [message, kind] = attributes(tag, ["message", "type"]).unwrap_or_default();
            account.extend([given(&message), given(&kind)].into_iter().flatten().flat_map(|line| [line, "\n"]));
        }
        Ok(())
    }

    fn account(&mut self) -> Option<&mut String> {
        let open = self.cases.last().filter(|_| matches!(self.elements.last(), Some(Element::Account)))?;
        Some(&mut self.waiting.get_mut(open.position)?.account)
    }

    fn close(&mut self, tally: &mut Tally<'_>) {
        match self.elements.pop() {
            Some(Element::Suite) => self.close_suite(tally),
            Some(Element::Case) => self.close_case(tally),
            _ => {}
        }
        if self.elements.is_empty() {
            self.release(false, tally);
        }
    }
}

impl Junit {
    fn open_suite(&mut self, tag: &BytesStart<'_>, tally: &mut Tally<'_>) -> Result<Element, Cause> {
        let [name, file, host, id, tests, failures, errors, skips @ ..] = attributes(
            tag,
            ["name", "file", "hostname", "id", "tests", "failures", "errors", "skipped", "skips", "disabled"],
        )?;
        let in_pytest = self.suites.last().is_some_and(|parent| parent.is_pytest);
        self.release(in_pytest, tally);
        self.hosts_are_projects |= self.suites.is_empty() && id.is_some();
        let is_pytest = in_pytest || is_one_of(&name, &["pytest", "pytest tests"]);
        let label = |value| inheritable(value).map(Label::from);
        let (name, mut file) = (label(&name), label(&file));
        if let Some(parent) = self.suites.last_mut() {
            // Under Cypress only this empty suite names the file of the suites that follow it.
            if name.as_deref() == Some("Root Suite") {
                parent.file.clone_from(&file);
            }
            file = file.or_else(|| parent.file.clone());
        }
        let is_file = name.as_deref().is_some_and(is_source_file);
        let project = if is_file && self.hosts_are_projects { label(&host) } else { None };
        let skips = skips.iter().map(count).max().unwrap_or(0);
        let declared = Counts { tests: count(&tests), skips, failures: sum(&[failures, errors]) };
        self.suites.push(Suite { name, is_file, is_pytest, file, project, declared, before: tally.shown });
        Ok(Element::Suite)
    }

    fn close_suite(&mut self, tally: &mut Tally<'_>) {
        let Some(Suite { is_pytest, mut declared, before, .. }) = self.suites.pop() else { return };
        let shown = tally.shown.since(before);
        // Surefire's flakes are among what is shown, and are no cases.
        let has_surplus = declared.tests > 0 && shown.tests.saturating_sub(shown.failures) > declared.tests;
        self.release(is_pytest || has_surplus, tally);
        if is_pytest {
            tally.unlisted(mem::take(&mut declared.tests).saturating_sub(shown.tests));
        }
        tally.compare(declared, before);
    }

    /// Hands the waiting cases on. Of a test that was retried, that is only its last attempt.
    fn release(&mut self, repeats_are_retries: bool, tally: &mut Tally<'_>) {
        if !self.cases.is_empty() {
            return;
        }
        if mem::take(&mut self.has_repeat) && repeats_are_retries {
            let mut later = HashSet::new();
            self.waiting.reverse();
            self.waiting.retain_mut(|Waiting { case, is_repeat, .. }| {
                let (is_last, is_empty) = (later.insert(identity(case)), case.outcome == TestOutcome::Passed);
                if is_empty && *is_repeat {
                    case.outcome = TestOutcome::Flaky;
                }
                is_last || !is_empty
            });
            self.waiting.reverse();
        }
        self.seen = HashSet::new();
        self.waiting.drain(..).for_each(|waiting| waiting.hand_on(tally));
    }

    fn open_case(&mut self, tag: &BytesStart<'_>, tally: &mut Tally<'_>) -> Result<Element, Cause> {
        tally.meet_case()?;
        let position = self.waiting.len();
        let [name, class, file, status, result] = attributes(tag, ["name", "classname", "file", "status", "result"])?;
        let name = given(&name).or(given(&class)).unwrap_or("(unnamed)");
        let class = given(&class).unwrap_or_default();
        let (suite, previous) = (self.suites.last(), self.waiting.last().map(|it| &it.case));
        let telling_suite = suite
            .filter(|suite| suite.name.as_deref() != Some(class) && (suite.is_file || name.contains(class)))
            .and_then(|suite| suite.name.clone());
        let case = TestCase {
            class: share(class, previous.map(|case| &case.class)),
            name: name.into(),
            file: given(&file)
                .map(|file| share(file, previous.and_then(|case| case.file.as_ref())))
                .or_else(|| suite?.file.clone()),
            suite: telling_suite,
            project: suite.and_then(|suite| suite.project.clone()),
            outcome: TestOutcome::default(),
            cites: Vec::new(),
        };
        self.waiting.push(Waiting { case, is_repeat: false, account: String::new() });
        self.cases.push(OpenCase {
            position,
            skips: u64::from(is_one_of(&status, &NOT_RUN) || is_one_of(&result, &NOT_RUN)),
            failed_by_attribute: [status, result]
                .iter()
                .any(|value| is_one_of(value, &["fail", "failed", "failure", "error", "errored"])),
            ..OpenCase::default()
        });
        Ok(Element::Case)
    }

    fn read_verdict(&mut self, tag: &str, tally: &mut Tally<'_>) -> Element {
        let is = |name: &str| tag.eq_ignore_ascii_case(name);
        match (self.elements.last(), self.cases.last_mut()) {
            (Some(Element::Case), Some(case)) => {
                let children = match () {
                    () if is("error") => &mut case.errors,
                    () if is("failure") => &mut case.failures,
                    () if is("skipped") => &mut case.skips,
                    () if is("flakyFailure") || is("flakyError") => &mut case.flakes,
                    () if is("rerunFailure") || is("rerunError") => &mut case.failed_reruns,
                    () => return Element::Other,
                };
                *children += 1;
                let is_wanted = tally.accounts.is_some() && (is("error") || is("failure"));
                return if is_wanted { Element::Account } else { Element::Verdict };
            }
            (Some(Element::Verdict | Element::Account), _) => return Element::Verdict,
            _ if is("error") || is("failure") => tally.broken(self.suites.last().and_then(|it| it.name.as_deref())),
            _ => {}
        }
        Element::Other
    }

    fn close_case(&mut self, tally: &mut Tally<'_>) {
        let Some(open) = self.cases.pop() else { return };
        let Some(Waiting { case, is_repeat, .. }) = self.waiting.get_mut(open.position) else { return };
        case.outcome = match open {
            OpenCase { errors: 1.., .. } => TestOutcome::Errored,
            OpenCase { failures: 1.., .. } => TestOutcome::Failed,
            OpenCase { skips: 1.., .. } => TestOutcome::Skipped,
            OpenCase { failed_by_attribute: true, .. } => TestOutcome::Failed,
            OpenCase { failed_reruns: 1.., .. } => TestOutcome::RerunsFailed,
            OpenCase { flakes: 1.., .. } => TestOutcome::Flaky,
            _ => TestOutcome::Passed,
        };
        // Surefire may count each attempt in its totals, and pytest counts each subtest that was skipped.
        tally.shown.tests += open.flakes;
        tally.shown.failures += open.flakes + open.errors + open.failures;
        tally.shown.skips += open.skips;
        *is_repeat = !self.seen.insert(identity(case));
        self.has_repeat |= *is_repeat;
        if self.cases.is_empty() && !self.has_repeat {
            self.waiting.drain(..open.position).for_each(|waiting| waiting.hand_on(tally));
        }
    }
}

/// Neighbouring cases nearly always have the same class and file.
fn share(text: &str, previous: Option<&Label>) -> Label {
    previous.filter(|label| ***label == *text).cloned().unwrap_or_else(|| text.into())
}
