//! Where a delivery stands, and the one thing to do next. It is all derived from the gate's verdict.

use schemars::JsonSchema;
use serde::Serialize;

use super::{Page, Tone, agreement::AgreementStatus, duration::duration, verdict};
use crate::{
    gate::{Chain, Finding, Outcome, Stage, Verdict},
    language::{Worded, phrase},
    load::GuessedBase,
    names::{Id, Identity, RepoPath, Slug, Timestamp},
    say,
    text::listed,
};

const MOST_ALSO_SHOWN: usize = 10;

/// Every delivery that a branch claims.
#[derive(Debug, Clone, Default, Serialize, JsonSchema)]
pub struct BranchStatus {
    pub deliveries: Vec<DeliveryStatus>,
    /// What the branch seems to aim at, if that is not the usual base.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub guessed_base: Option<GuessedBase>,
    /// What blocks a branch that claims none.
    pub findings: Vec<Finding>,
    /// The deliveries that are on the base.
    pub closed: Vec<Slug>,
    /// What is left to run, once every delivery has passed.
    pub to_merge: Vec<String>,
    /// They passed under a policy, on tests that ran without the base's latest commits.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_behind: bool,
    /// Work that was not judged, if it holds a new delivery or could mend a blocked one.
    pub uncommitted: Option<Uncommitted>,
    /// The landed spec that was asked about. The rest is then empty.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub agreement: Option<AgreementStatus>,
    #[serde(skip)]
    pub is_under_policy: bool,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Uncommitted {
    /// The deliveries that are only in the work tree.
    pub deliveries: Vec<Slug>,
    /// The named lane that the branch would fit.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lane: Option<Slug>,
    pub paths: Vec<RepoPath>,
    /// What commits it all.
    pub commands: Vec<String>,
}

/// A delivery's progress through the gate, and what the gate does not look at.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct DeliveryStatus {
    #[serde(flatten)]
    pub progress: DeliveryProgress,
    /// What blocks it, beside `next`.
    pub also_to_mend: Vec<Finding>,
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
pub struct DeliveryProgress {
    pub delivery: Slug,
    pub title: String,
    /// The named lane that it took, if it has no documents.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lane: Option<Slug>,
    pub state: DeliveryState,
    /// The first step that is not met.
    pub step: Option<Stage>,
    pub waiting_for: Vec<Identity>,
    /// The root cause, with its remedy. `None` once nothing is left but to merge.
    pub next: Option<Finding>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum DeliveryState {
    /// Something must be mended.
    Blocked,
    /// Nothing is wrong, but a record is lacking.
    Waiting,
    Checked,
    Accepted,
    Verified,
}

impl DeliveryProgress {
    /// `chain` is one of `whole`'s.
    pub fn of(whole: &Verdict, chain: &Chain) -> Self {
        let own = whole.only(chain);
        let step = chain.next();
        let state = match (own.outcome, step) {
            (Outcome::Checked, _) => DeliveryState::Checked,
            (Outcome::Accepted, None) => DeliveryState::Accepted,
            (Outcome::Verified, None) => DeliveryState::Verified,
            (_, Some(step)) if own.of_branch.is_empty() && step.faults.is_empty() && !step.awaits_owner() => {
                DeliveryState::Waiting
            }
            _ => DeliveryState::Blocked,
        };
        Self {
            delivery: chain.slug.clone(),
            title: chain.title.clone(),
            lane: chain.lane.clone(),
            state,
            step: step.map(|step| step.stage.clone()),
            waiting_for: step
                .filter(|_| state == DeliveryState::Waiting)
                .map(|it| it.waiting_for.clone())
                .unwrap_or_default(),
            next: own.findings.first().or(step.and_then(|step| step.findings().first())).cloned(),
        }
    }

    /// For a delivery whose `spec.md` cannot be read.
    pub(crate) fn unreadable(whole: &Verdict, slug: &Slug) -> Self {
        let next = whole.of_branch.iter().find(|finding| finding.delivery.as_ref() == Some(slug)).cloned();
        let (delivery, title) = (slug.clone(), slug.to_string());
        Self { delivery, title, lane: None, state: DeliveryState::Blocked, step: None, waiting_for: Vec::new(), next }
    }
}

impl DeliveryState {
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

pub fn page(status: &BranchStatus) -> Page {
    let mut page = Page::default();
    if let Some(agreement) = &status.agreement {
        agreement.describe(&mut page);
        return page;
    }
    if let Some(base) = &status.guessed_base {
        page.line(explain_base(base));
    }
    for DeliveryStatus { progress, also_to_mend, lead_time, tasks: marks } in &status.deliveries {
        let DeliveryProgress { delivery, title, state, next, .. } = progress;
        let why = next
            .as_ref()
            .map_or_else(|| phrase("status.nothing-is-missing").into(), |finding| finding.message.localized());
        page.heading(format!("{delivery}: {title}")).labelled(state.tone(), state.word(), why);
        if let Some(lead_time) = lead_time {
            lead_time.describe(&mut page);
            if let Some(finding @ Finding { code, .. }) = &lead_time.warning {
                page.labelled(Tone::Warning, say!("status.warning", code), finding.message.localized());
            }
        }
        if progress.step == Some(Stage::Evidence) || marks.iter().any(|task| task.done_at.is_some()) {
            tasks(&mut page, marks);
        }
        if next.is_some() {
            next_step(&mut page, progress);
        }
        if !also_to_mend.is_empty() {
            let shown = also_to_mend.iter().take(MOST_ALSO_SHOWN).map(|finding| finding.message.localized());
            let left_out = also_to_mend.len().saturating_sub(MOST_ALSO_SHOWN);
            let more = (left_out > 0).then(|| say!("status.and-more", left_out, delivery));
            page.line(phrase("status.also-to-mend")).list(shown.chain(more));
        }
        if status.is_under_policy && *state == DeliveryState::Blocked && status.uncommitted.is_none() {
            page.line(phrase("status.under-policy-correction-counts"));
        }
    }
    status.uncommitted.iter().for_each(|uncommitted| uncommitted.describe(&mut page));
    if status.is_behind {
        page.gap().labelled(Tone::Warning, phrase("advice.note"), phrase("status.base-has-moved"));
    }
    if !status.to_merge.is_empty() {
        status.to_merge.iter().fold(
            page.gap().labelled(Tone::Plain, phrase("status.next"), phrase("status.merge-the-branch-after")),
            Page::command,
        );
    }
    if status.deliveries.is_empty() && status.uncommitted.is_none() {
        // A branch that has changes of its own is the place for their delivery.
        let branch = if status.findings.is_empty() { " --branch" } else { "" };
        page.line(phrase("status.branch-adds-no-delivery"));
        page.command(format!("countersign new SLUG --title TITLE --capability NAME{branch}"));
        verdict::findings(&mut page, Tone::Bad, &status.findings);
    }
    if !status.closed.is_empty() {
        page.gap().line(say!("status.deliveries-have-landed-on", count = status.closed.len()));
    }
    page
}

pub fn explain_base(GuessedBase { name, is_stacked }: &GuessedBase) -> String {
    if *is_stacked { say!("status.stacked-on", base = name) } else { say!("status.aims-at", base = name) }
}

pub fn next_step(page: &mut Page, progress: &DeliveryProgress) {
    page.labelled(
        Tone::Plain,
        phrase("status.next"),
        progress
            .next
            .as_ref()
            .map_or_else(|| phrase("status.merge-the-branch").into(), |finding| finding.remedy.localized()),
    );
    if let Some(command) = progress.next.as_ref().and_then(|finding| finding.command.as_ref()) {
        page.command(command);
    }
}

pub fn tasks(page: &mut Page, tasks: &[TaskProgress]) {
    let done = tasks.iter().filter(|task| task.done_at.is_some()).count();
    if !tasks.is_empty() {
        page.labelled(Tone::Plain, phrase("status.tasks"), say!("status.tasks-done", done, all = tasks.len()))
            .list(tasks);
    }
}

impl Uncommitted {
    fn describe(&self, page: &mut Page) {
        let (what, next) = match (self.deliveries.as_slice(), &self.lane) {
            ([], Some(lane)) => (listed(&self.paths), say!("status.commit-for-lane", lane)),
            ([], None) => (listed(&self.paths), phrase("status.commit-corrections").into()),
            (new, _) => (listed(new), phrase("status.fill-in-and-commit").into()),
        };
        page.gap().labelled(Tone::Warning, phrase("status.not-committed"), what).line(next);
        self.commands.iter().fold(page, Page::command);
    }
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
