//! A verdict where people look for it on GitHub Actions: the job summary, annotations and step outputs.

use std::{
    env,
    fs::OpenOptions,
    io::{self, Write},
};

use super::output::{self, is_on_github_actions};
use crate::{
    gate::{Code, Finding, Outcome, Verdict},
    names::Slug,
    pages::{Page, Tone, history, status::Checked, verdict},
    text::escape,
    workflow::{Error, Result, history::History},
};

/// GitHub drops a step's whole summary if it is larger.
const MAX_SUMMARY_BYTES: usize = 1 << 20;
/// GitHub shows no more of each level for one step.
const MAX_ANNOTATIONS: usize = 10;

/// A verdict on a branch, as one change or step by step.
pub trait Publishable {
    fn page(&self) -> Page;
    /// The outcome, the findings and the warnings.
    fn answer(&self) -> (Outcome, &[Finding], &[Finding]);
    fn deliveries(&self) -> impl Iterator<Item = &Slug>;
}

impl Publishable for Verdict {
    fn page(&self) -> Page {
        verdict::page(self)
    }

    fn answer(&self) -> (Outcome, &[Finding], &[Finding]) {
        (self.outcome, &self.findings, &self.warnings)
    }

    fn deliveries(&self) -> impl Iterator<Item = &Slug> {
        self.deliveries.iter().map(|chain| &chain.slug)
    }
}

impl Publishable for Checked {
    fn page(&self) -> Page {
        self.verdict.page()
    }

    fn answer(&self) -> (Outcome, &[Finding], &[Finding]) {
        self.verdict.answer()
    }

    fn deliveries(&self) -> impl Iterator<Item = &Slug> {
        self.verdict.deliveries()
    }
}

impl Publishable for History {
    fn page(&self) -> Page {
        history::page(self)
    }

    fn answer(&self) -> (Outcome, &[Finding], &[Finding]) {
        (self.outcome, &self.findings, &[])
    }

    fn deliveries(&self) -> impl Iterator<Item = &Slug> {
        self.all_steps().into_iter().flat_map(|(step, _)| &step.deliveries).map(|landing| &landing.slug)
    }
}

/// Passes the result on unchanged: failing to show a verdict never alters it.
pub fn publish<T: Publishable>(result: Result<T>) -> Result<T> {
    let mut page = Page::default();
    let (outcome, findings, warnings): (_, &[_], &[_]) = match &result {
        Ok(found) => {
            let (outcome, findings, warnings) = found.answer();
            (outcome.to_string(), findings, warnings)
        }
        Err(Error::Refused(findings)) => {
            verdict::findings(&mut page, Tone::Bad, findings);
            (Outcome::Blocked.to_string(), findings, &[])
        }
        Err(Error::CannotJudge(cause)) => {
            page.labelled(Tone::Bad, "could not judge", cause);
            ("could-not-judge".into(), &[], &[])
        }
    };
    append("GITHUB_STEP_SUMMARY", || summary(&result.as_ref().map_or(page, Publishable::page), &outcome));
    append("GITHUB_OUTPUT", || {
        let slugs = result.iter().flat_map(Publishable::deliveries).map(Slug::as_str);
        let codes: std::collections::BTreeSet<_> = findings.iter().map(|finding| finding.code.to_string()).collect();
        let (slugs, codes) = (Vec::from_iter(slugs).join(" "), Vec::from_iter(codes).join(" "));
        format!("outcome={outcome}\ndeliveries={slugs}\nfindings={codes}\n")
    });
    if is_on_github_actions() {
        let errors = findings.iter().take(MAX_ANNOTATIONS).map(|finding| annotation("error", finding));
        let warnings = warnings.iter().take(MAX_ANNOTATIONS).map(|finding| annotation("warning", finding));
        let mut lines: String = errors.chain(warnings).collect();
        if let Err(Error::CannotJudge(cause)) = &result {
            lines = format!("::error title=could-not-judge::{}\n", data(cause));
        }
        // The runner reads commands on both streams, and standard output may be JSON.
        io::stderr().write_all(lines.as_bytes()).ok();
    }
    result
}

fn append(variable: &str, text: impl FnOnce() -> String) {
    let Some(path) = env::var_os(variable).filter(|path| !path.is_empty()) else { return };
    let file = OpenOptions::new().append(true).create(true).open(path);
    if let Err(error) = file.and_then(|mut file| file.write_all(text().as_bytes())) {
        output::note(format!("cannot write to {variable}: {error}"));
    }
}

fn summary(page: &Page, outcome: &str) -> String {
    let text = format!("## Countersign\n\n{}\n", page.to_markdown());
    if text.len() <= MAX_SUMMARY_BYTES {
        return text;
    }
    format!("## Countersign\n\n**{outcome}:** the details are too long for a summary. They are in the log.\n\n")
}

fn annotation(level: &str, finding: &Finding) -> String {
    let Finding { code, about, message, remedy, command, .. } = finding;
    let file = if is_about_a_file(*code) { format!(",file={}", property(about)) } else { String::new() };
    let lines: Vec<String> =
        [message.to_string(), remedy.to_string()].iter().chain(command).map(|line| data(line)).collect();
    format!("::{level} title={code}{file}::{}\n", lines.join("%0A"))
}

fn is_about_a_file(code: Code) -> bool {
    use Code::*;
    matches!(
        code,
        ChangedOnBase
            | PathCollision
            | StrayFile
            | NotPlainFile
            | SpecTextUnclaimed
            | OutOfScope
            | DocumentInvalid
            | IntentMissing
            | Unfinished
            | DecisionMissing
            | CommandRequired
    )
}

/// Line breaks are among what `visible` spells out.
fn data(text: &str) -> String {
    escape::visible(text).replace('%', "%25")
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}
