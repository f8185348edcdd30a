//! Where a delivery stands, and the one thing to do next. It is all derived from the gate's verdict.

use serde::Serialize;

use super::{Page, Tone, verdict};
use crate::{
    gate::{Chain, Finding, Outcome, Stage, Verdict},
    names::{Identity, Slug},
};

/// Every delivery that a branch claims.
#[derive(Debug, Clone, Serialize)]
pub struct Status {
    pub deliveries: Vec<Progress>,
    /// What blocks a branch that claims none.
    pub findings: Vec<Finding>,
    /// The deliveries that are on the base.
    pub closed: Vec<Slug>,
}

#[derive(Debug, Clone, Serialize)]
pub struct Progress {
    pub delivery: Slug,
    pub title: String,
    pub state: State,
    /// The first step that is not met.
    pub step: Option<Stage>,
    pub waiting_for: Vec<Identity>,
    /// The root cause, with its remedy. `None` once nothing is left but to merge.
    pub next: Option<Finding>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum State {
    /// Something must be mended.
    Blocked,
    /// Nothing is wrong, but a record is lacking.
    Waiting,
    Checked,
    Accepted,
    Verified,
}

impl Progress {
    /// `chain` is one of `whole`'s.
    pub fn of(whole: &Verdict, chain: &Chain) -> Self {
        let own = whole.only(chain);
        let step = chain.next();
        let state = match (own.outcome, step) {
            (Outcome::Checked, _) => State::Checked,
            (Outcome::Accepted, None) => State::Accepted,
            (Outcome::Verified, None) => State::Verified,
            (_, Some(step)) if own.of_branch.is_empty() && step.faults.is_empty() => State::Waiting,
            _ => State::Blocked,
        };
        Self {
            delivery: chain.slug.clone(),
            title: chain.title.clone(),
            state,
            step: step.map(|step| step.stage.clone()),
            waiting_for: step.filter(|_| state == State::Waiting).map(|it| it.waiting_for.clone()).unwrap_or_default(),
            next: own.findings.first().or(step.and_then(|step| step.findings().first())).cloned(),
        }
    }

    /// For a delivery whose `spec.md` cannot be read.
    pub fn unreadable(whole: &Verdict, slug: &Slug) -> Self {
        let next = whole.of_branch.iter().find(|finding| finding.delivery.as_ref() == Some(slug)).cloned();
        let (delivery, title) = (slug.clone(), slug.to_string());
        Self { delivery, title, state: State::Blocked, step: None, waiting_for: Vec::new(), next }
    }
}

impl State {
    pub fn tone(self) -> Tone {
        match self {
            Self::Blocked => Tone::Bad,
            Self::Waiting | Self::Checked => Tone::Warning,
            Self::Accepted | Self::Verified => Tone::Good,
        }
    }

    pub fn word(self) -> &'static str {
        match self {
            Self::Blocked => "blocked",
            Self::Waiting => "waiting",
            Self::Checked => "checked",
            Self::Accepted => "accepted",
            Self::Verified => "verified",
        }
    }
}

pub fn page(status: &Status) -> Page {
    let mut page = Page::default();
    for progress in &status.deliveries {
        let Progress { delivery, title, state, next, .. } = progress;
        let why = next.as_ref().map_or("nothing is missing", |finding| &finding.message);
        page.heading(format!("{delivery}: {title}")).labelled(state.tone(), state.word(), why);
        next_step(&mut page, progress);
    }
    if status.deliveries.is_empty() {
        page.line("This branch adds no delivery. To start one:");
        page.command("countersign new SLUG --title TITLE --capability NAME --owner ID");
        verdict::findings(&mut page, Tone::Bad, &status.findings);
    }
    if !status.closed.is_empty() {
        page.gap().line(format!("Deliveries that have landed on the base: {}.", status.closed.len()));
    }
    page
}

pub fn next_step(page: &mut Page, progress: &Progress) {
    page.labelled(Tone::Plain, "next", progress.next.as_ref().map_or("Merge the branch.", |finding| &finding.remedy));
    if let Some(command) = progress.next.as_ref().and_then(|finding| finding.command.as_ref()) {
        page.command(command);
    }
}
