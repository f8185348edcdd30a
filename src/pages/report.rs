//! A delivery's dossier.

use schemars::JsonSchema;
use serde::Serialize;

use super::{
    Block, Cell, Page, Tone,
    assessment::Assessment,
    callout,
    diff::Diff,
    duration::duration,
    objections,
    status::{self, DeliveryProgress, DeliveryState},
};
use crate::{
    documents::{Kind, Spec},
    findings::overrule_option,
    gate::{Code, Finding, Outcome, Stage, StandingObjection, Step},
    language::{Worded, phrase, term},
    names::{Digest, GitId, Phase, RepoPath, Slug, Timestamp},
    say,
};

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Dossier {
    #[serde(flatten)]
    pub progress: DeliveryProgress,
    /// What `check` answers.
    pub outcome: Outcome,
    /// For a closed delivery, the commit that landed it. The report then describes the past.
    pub landed: Option<GitId>,
    pub findings: Vec<Finding>,
    pub warnings: Vec<Finding>,
    pub spec: Spec,
    pub steps: Vec<Step>,
    #[serde(flatten)]
    pub assessment: Assessment,
    pub provenance: DossierProvenance,
    #[serde(flatten)]
    pub content: BoundContent,
    /// What else the branch changes, which this delivery's signatures do not cover.
    pub other_paths: Vec<RepoPath>,
    /// The phases that can be signed now.
    pub to_sign: Vec<ToSign>,
    /// Without a policy, the approval code of the result, once nothing else about it blocks.
    pub code: Option<String>,
    /// The command that accepts it, until that is done.
    pub accept: Option<String>,
}

/// The documents and files that signatures bind.
#[derive(Debug, Clone, Default, Serialize, JsonSchema)]
pub struct BoundContent {
    /// `spec.md`, then each requirement and each of its `sources`.
    pub spec_diffs: Vec<Diff>,
    pub plan_diffs: Vec<Diff>,
    pub files: Vec<Diff>,
}

/// What was judged, when, and under which rules.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct DossierProvenance {
    pub made_at: Timestamp,
    /// `None` for the work tree.
    pub head: Option<GitId>,
    pub merge_base: GitId,
    pub tree: GitId,
    pub policy: Option<PolicyUsed>,
    /// The digest that each step binds.
    pub subjects: Vec<Subject>,
    /// From `new`, or else the first commit or record, to the acceptance, or to now. Each of those times is its writer's claim.
    pub lead_time_seconds: i64,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct PolicyUsed {
    pub repository: String,
    pub version: String,
    pub sha256: Digest,
    pub pinned: bool,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Subject {
    pub step: Stage,
    pub subject: Digest,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct ToSign {
    pub phase: Phase,
    pub subject: Digest,
    pub command: String,
}

impl ToSign {
    pub fn new(slug: &Slug, phase: Phase, subject: Digest, objections: &[StandingObjection]) -> Self {
        let overrule = overrule_option(objections.iter().map(|it| it.record));
        Self { command: format!("{} --subject {subject}{overrule}", approve_command(slug, &phase)), phase, subject }
    }
}

pub fn approve_command(slug: &Slug, phase: &Phase) -> String {
    let terms = if matches!(phase, Phase::Exception(_)) { " --expires DATE --reason TEXT" } else { "" };
    format!("countersign approve {slug} {phase}{terms}")
}

impl BoundContent {
    pub fn all(&self) -> impl Iterator<Item = &Diff> {
        self.spec_diffs.iter().chain(&self.plan_diffs).chain(&self.files)
    }

    pub fn sections(&self, page: &mut Page) {
        self.sections_for(&Phase::Acceptance, page);
    }

    /// Whoever signs the plan reads its scope and its commands first.
    pub fn sections_for(&self, phase: &Phase, page: &mut Page) {
        let mut parts = [
            (phrase("report.spec"), &self.spec_diffs, false),
            (phrase("report.plan"), &self.plan_diffs, false),
            (phrase("report.changes"), &self.files, true),
        ];
        if *phase == Phase::Plan {
            parts.swap(0, 1);
        }
        for (heading, diffs, is_indexed) in parts.into_iter().filter(|(_, diffs, _)| !diffs.is_empty()) {
            page.heading(heading).diffs(diffs, is_indexed);
        }
    }
}

pub fn page(report: &Dossier) -> Page {
    let mut page = fill(Page::default(), report);
    report.ending(&mut page);
    page
}

/// See [`Page::on_desk`]. The desk has its own way to sign.
#[cfg(feature = "desk")]
pub fn desk_page(report: &Dossier, files_at: &str) -> Page {
    fill(Page::default().on_desk(files_at), report)
}

fn fill(mut page: Page, report: &Dossier) -> Page {
    page.title(&report.spec.title, byline(&report.progress.delivery, &report.spec, report.progress.lane.as_ref()));
    report.verdict(&mut page);
    // The verdict has named those that block.
    for step in report.steps.iter().filter(|step| step.findings().iter().all(|it| it.code != Code::ObjectionOpen)) {
        objections::describe(&mut page, &step.stage, &step.objections);
    }
    page.gap().push(Block::Chain(report.links()));
    report.assessment.earlier_acceptances(&mut page);
    callout::warn_of_no_tests(&mut page, Some(&report.assessment));
    callout::section(&mut page, report.content.all());
    // The desk leads with what people read, and has the spec typeset.
    let is_on_desk = page.is_on_desk();
    if !report.spec.intent.is_empty() && !is_on_desk {
        page.heading(phrase("report.intent"));
        for paragraph in report.spec.intent.lines().collect::<Vec<_>>().split(|line| line.trim().is_empty()) {
            page.line(paragraph.join(" "));
        }
    }
    if report.spec.kind != Kind::Spec {
        report.assessment.criteria_section(&mut page);
    }
    report.assessment.run_section(&mut page);
    report.assessment.review_section(&mut page);
    let of_record = |page: &mut Page| {
        report.signatures(page);
        report.provenance.section(page);
    };
    let of_content = |page: &mut Page| {
        report.content.sections(page);
        other_paths(page, &report.other_paths);
    };
    let parts: [&dyn Fn(&mut Page); 2] = if is_on_desk { [&of_content, &of_record] } else { [&of_record, &of_content] };
    parts.iter().for_each(|part| part(&mut page));
    page
}

/// A `lane`'s delivery has no kind, risk or owner of its own.
pub(super) fn byline(slug: &Slug, spec: &Spec, lane: Option<&Slug>) -> String {
    if let Some(lane) = lane {
        return format!("{slug} · {}", say!("report.in-lane", lane));
    }
    let Spec { kind, risk, owner, ticket, .. } = spec;
    let parts = [slug.to_string(), term(kind), say!("report.risk", risk = term(&risk)), say!("report.owned-by", owner)];
    let parent = spec.implements.as_ref().map(|slug| say!("agreement.part-of", slug));
    parts.into_iter().chain(parent).chain(ticket.clone()).collect::<Vec<_>>().join(" · ")
}

pub(super) fn other_paths(page: &mut Page, paths: &[RepoPath]) {
    if !paths.is_empty() {
        page.heading(phrase("report.also-on-the-branch")).line(phrase("report.not-covered")).list(paths);
    }
}

impl Dossier {
    fn verdict(&self, page: &mut Page) {
        let DeliveryProgress { state, step, .. } = &self.progress;
        if let Some(commit) = self.landed {
            let text = say!("report.describes-the-past", commit = commit.short());
            page.labelled(Tone::Warning, phrase("report.closed"), text);
        }
        let meaning = match (state, step) {
            (DeliveryState::Verified, _) if !self.steps.iter().any(Step::is_approved) => {
                phrase("report.only-tested").into()
            }
            (DeliveryState::Verified, _) => phrase("report.verified").into(),
            (DeliveryState::Accepted, _) => phrase("report.accepted").into(),
            _ if self.landed.is_some() => phrase("report.landed-unaccepted").into(),
            (DeliveryState::Checked, _) => phrase("report.checked").into(),
            (DeliveryState::Waiting, Some(step)) => {
                match self.steps.iter().find(|it| it.stage == *step).map(Step::awaited).filter(|it| !it.is_empty()) {
                    Some(people) => say!("report.lacks-step-from", step = term(&step), people = people.localized()),
                    None => say!("report.lacks-step", step = term(&step)),
                }
            }
            _ => phrase("report.must-be-mended").to_owned(),
        };
        match self.outcome {
            Outcome::Ratified => page.banner(Tone::Warning, term(&self.outcome), phrase("pack.ratified-means")),
            _ => page.banner(state.tone(), state.word(), meaning),
        };
        if self.provenance.policy.as_ref().is_some_and(|policy| !policy.pinned) {
            page.labelled(Tone::Warning, phrase("report.unpinned"), phrase("report.unpinned-warning"));
        }
        let blocking =
            self.findings.iter().map(|it| (if it.code.is_absence() { Tone::Warning } else { Tone::Bad }, it));
        for (tone, finding) in blocking.chain(self.warnings.iter().map(|finding| (Tone::Warning, finding))) {
            let (message, remedy) = (finding.message.localized(), finding.remedy.localized());
            let needs_terminal = finding.command.is_some() || remedy.contains('`') || remedy.contains(" --");
            let remedy = if page.is_on_desk() && needs_terminal { "" } else { &remedy };
            let text = format!("{}. {remedy}", message.trim_end_matches('.')).trim_end().to_owned();
            page.labelled(tone, finding.code, text).list(finding.details.iter().map(Worded::localized));
        }
    }

    /// The chain as a picture. Of the steps that wait, only the first is anybody's turn.
    fn links(&self) -> Vec<(String, Cell)> {
        let link = |step: &Step| {
            let signers = step.counted.iter().filter_map(|signature| signature.identity.as_ref());
            let mut people: Vec<String> = signers.map(ToString::to_string).collect();
            people.sort();
            people.dedup();
            let reviewer = self.assessment.review.as_ref().filter(|_| step.stage == Stage::Review);
            people.extend(reviewer.map(|recorded| recorded.review.reviewer.clone()));
            people.extend(
                (!step.waiting_for.is_empty()).then(|| say!("report.needs", people = step.awaited().localized())),
            );
            people.extend(step.inherited_from.as_ref().map(|slug| say!("agreement.inherited-from", slug)));
            let (tone, state) = match (step.met, step.faults.is_empty()) {
                (true, _) if step.needed == 0 && step.counted.is_empty() => (Tone::Good, phrase("report.not-needed")),
                (true, _) => (Tone::Good, phrase("report.done")),
                (false, false) => (Tone::Bad, phrase("report.blocked")),
                (false, true) if self.progress.step.as_ref() == Some(&step.stage) => {
                    (Tone::Warning, phrase("report.waiting"))
                }
                (false, true) => (Tone::Plain, phrase("report.to-come")),
            };
            (term(&step.stage), Cell::new(tone, state).with(people))
        };
        let is_idle = |step: &&Step| step.met && step.needed == 0 && step.counted.is_empty();
        let is_shown = |step: &&Step| matches!(step.stage, Stage::Approval(_)) || !is_idle(step);
        let mut links: Vec<_> = self.steps.iter().filter(is_shown).map(link).collect();
        // The gate stops at a plan that it cannot read.
        let later = [Stage::Evidence, Stage::Review, Stage::Approval(Phase::Acceptance)];
        let unreached = later
            .iter()
            .filter(|stage| self.spec.kind != Kind::Spec && self.steps.iter().all(|step| step.stage != **stage));
        links.extend(unreached.map(|stage| (term(stage), Cell::plain(phrase("report.to-come")))));
        links
    }

    fn signatures(&self, page: &mut Page) {
        let counted = self.steps.iter().flat_map(|step| step.counted.iter().map(move |it| (&step.stage, it)));
        let rows = counted.filter_map(|(stage, signature)| {
            let key = match (&signature.via, &signature.key) {
                (Some(via), Some(key)) => say!("report.collected-with", via, key),
                (Some(via), None) => via.clone(),
                (None, key) => key.as_ref().map_or_else(|| phrase("report.unsigned").into(), ToString::to_string),
            };
            let signer = signature.identity.as_ref().map(ToString::to_string);
            let signer =
                signer.or_else(|| signature.via.as_ref().map(|_| phrase("report.the-trusted-workflow").into()))?;
            Some([term(stage), signer, key, signature.at.to_string()])
        });
        let rows: Vec<_> = rows.collect();
        if !rows.is_empty() {
            page.heading(phrase("report.signers")).table(
                [phrase("report.step"), phrase("report.signer"), phrase("report.key"), phrase("report.claimed-time")],
                rows,
            );
        }
    }

    fn ending(&self, page: &mut Page) {
        if let Some((code, command)) = self.code.as_ref().zip(self.accept.as_ref()) {
            callout::warn_of_unshown(page.heading(phrase("report.accept")), self.content.all());
            callout::warn_of_no_tests(page, Some(&self.assessment));
            page.labelled(Tone::Plain, phrase("report.approval-code"), code).command(command);
            return;
        }
        if self.to_sign.is_empty() {
            if self.landed.is_none() {
                status::next_step(page.heading(phrase("report.what-now")), &self.progress);
            }
            return;
        }
        callout::warn_of_unshown(page.heading(phrase("report.sign")), self.content.all());
        callout::warn_of_no_tests(page, Some(&self.assessment));
        for ToSign { phase, command, .. } in &self.to_sign {
            let role = phase.kind().role();
            page.line(say!("report.to-sign", phase = term(&phase), role = term(&role))).command(command);
        }
    }
}

impl DossierProvenance {
    fn section(&self, page: &mut Page) {
        let policy = self.policy.as_ref();
        let version = match policy {
            Some(PolicyUsed { version, pinned: true, .. }) => say!("report.pinned", version),
            Some(PolicyUsed { version, .. }) => say!("report.unpinned-version", version),
            None => phrase("report.none-records-are-local").into(),
        };
        let subjects: Vec<_> =
            self.subjects.iter().map(|it| (say!("report.subject", step = term(&it.step)), it.subject)).collect();
        let facts = [
            (phrase("report.lead-time"), Some(duration(self.lead_time_seconds))),
            (phrase("report.repository"), policy.map(|policy| policy.repository.clone())),
            (phrase("report.policy"), Some(version)),
            (phrase("report.policy-sha-256"), policy.map(|policy| policy.sha256.to_string())),
            ("commit", Some(self.head.map_or_else(|| phrase("report.none-work-tree").into(), |head| head.to_string()))),
            (phrase("report.merge-base"), Some(self.merge_base.to_string())),
            (phrase("report.tree"), Some(self.tree.to_string())),
            (phrase("report.report-made"), Some(self.made_at.to_string())),
        ];
        let subjects = subjects.iter().map(|(name, subject)| (name.as_str(), Some(subject.to_string())));
        page.heading(phrase("report.provenance")).facts(facts.into_iter().chain(subjects));
    }
}
