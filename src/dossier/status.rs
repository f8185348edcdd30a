//! Where a delivery stands, and the one thing to do next. It is all derived from the gate's verdict.

use schemars::JsonSchema;
use serde::Serialize;

use super::{Page, Tone, explain, report::duration, verdict};
use crate::{
    gate::{Chain, Finding, Outcome, Stage, Verdict},
    language::phrase,
    names::{Id, Identity, Slug, Timestamp},
    say,
    text::escape::quoted,
};

/// Every delivery that a branch claims.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Status {
    pub deliveries: Vec<Standing>,
    /// What blocks a branch that claims none.
    pub findings: Vec<Finding>,
    /// The deliveries that are on the base.
    pub closed: Vec<Slug>,
    /// What is left to run, once every delivery has passed.
    pub to_merge: Vec<String>,
    #[serde(skip)]
    pub is_under_policy: bool,
}

/// A delivery's progress through the gate, and what the gate does not look at.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Standing {
    #[serde(flatten)]
    pub progress: Progress,
    pub lead_time: Option<LeadTime>,
    pub tasks: Vec<TaskProgress>,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Checked {
    #[serde(flatten)]
    pub verdict: Verdict,
    pub lead_time: Option<LeadTime>,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct LeadTime {
    pub seconds: i64,
    /// It is not accepted yet.
    pub is_running: bool,
    pub warning: Option<Finding>,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct TaskProgress {
    pub id: Id,
    pub title: String,
    pub done_at: Option<Timestamp>,
    pub note: Option<String>,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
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

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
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
    pub(crate) fn unreadable(whole: &Verdict, slug: &Slug) -> Self {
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
            Self::Blocked => phrase("report.blocked"),
            Self::Waiting => phrase("report.waiting"),
            Self::Checked => phrase("status.checked"),
            Self::Accepted => phrase("status.accepted"),
            Self::Verified => phrase("status.verified"),
        }
    }
}

pub fn page(status: &Status) -> Page {
    let mut page = Page::default();
    for Standing { progress, lead_time, tasks: marks } in &status.deliveries {
        let Progress { delivery, title, state, next, .. } = progress;
        let why = next.as_ref().map_or_else(|| phrase("status.nothing-is-missing").into(), explain::cause);
        page.heading(format!("{delivery}: {title}")).labelled(state.tone(), state.word(), why);
        if let Some(lead_time) = lead_time {
            lead_time.describe(&mut page);
            if let Some(finding @ Finding { code, .. }) = &lead_time.warning {
                page.labelled(Tone::Warning, say!("status.warning", code), explain::cause(finding));
            }
        }
        if progress.step == Some(Stage::Evidence) || marks.iter().any(|task| task.done_at.is_some()) {
            tasks(&mut page, marks);
        }
        if status.is_under_policy && *state == State::Blocked {
            page.line(phrase("status.under-policy-correction-counts"));
        }
        if next.is_some() {
            next_step(&mut page, progress);
        }
    }
    if !status.to_merge.is_empty() {
        status.to_merge.iter().fold(
            page.gap().labelled(Tone::Plain, phrase("status.next"), phrase("status.merge-the-branch-after")),
            Page::command,
        );
    }
    if status.deliveries.is_empty() {
        // A branch that has changes of its own is the place for their delivery.
        let branch = if status.findings.is_empty() { " --branch" } else { "" };
        page.line(if status.is_under_policy {
            phrase("status.branch-adds-no-delivery-committed")
        } else {
            phrase("status.branch-adds-no-delivery")
        });
        page.command(format!("countersign new SLUG --title TITLE --capability NAME{branch}"));
        verdict::findings(&mut page, Tone::Bad, &status.findings);
    }
    if !status.closed.is_empty() {
        page.gap().line(say!("status.deliveries-have-landed-on", count = status.closed.len()));
    }
    page
}

pub fn next_step(page: &mut Page, progress: &Progress) {
    page.labelled(
        Tone::Plain,
        phrase("status.next"),
        progress.next.as_ref().map_or_else(|| phrase("status.merge-the-branch").into(), explain::remedy),
    );
    if let Some(command) = progress.next.as_ref().and_then(|finding| finding.command.as_ref()) {
        page.command(command);
    } else {
        page.command("countersign status");
    }
}

pub fn tasks(page: &mut Page, tasks: &[TaskProgress]) {
    let done = tasks.iter().filter(|task| task.done_at.is_some()).count();
    if !tasks.is_empty() {
        page.labelled(Tone::Plain, phrase("status.tasks"), say!("status.tasks-done", done, all = tasks.len()))
            .list(tasks);
    }
}

pub fn commit_commands(message: &str) -> [String; 2] {
    ["git add --all".into(), format!("git commit --message {}", quoted(message))]
}

impl LeadTime {
    pub fn describe(&self, page: &mut Page) {
        let time = duration(self.seconds);
        page.labelled(
            Tone::Plain,
            phrase("report.lead-time"),
            if self.is_running { say!("status.so-far", time) } else { time },
        );
    }
}

impl std::fmt::Display for TaskProgress {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "[{}] {}: {}", if self.done_at.is_some() { 'x' } else { ' ' }, self.id, self.title)?;
        self.note.iter().try_for_each(|note| write!(f, " ({note})"))
    }
}
