//! What a signer reads before signing one phase.

use super::{
    Page, Tone,
    assessment::{Assessment, finding_cells},
    callout,
    diff::Diff,
    objections,
    report::{BoundContent, byline, other_paths},
    verdict,
};
use crate::{
    documents::{Spec, Specification},
    gate::{Finding, StandingObjection},
    language::{Worded, listed, phrase, term},
    names::{Digest, Phase, RepoPath, Slug, Timestamp},
    record::Terms,
    say,
};

#[derive(Debug, Clone)]
pub struct SignerView {
    pub delivery: Slug,
    pub phase: Phase,
    pub subject: Digest,
    pub spec: Spec,
    /// The named lane that it took, if it has no documents.
    pub lane: Option<Slug>,
    pub content: BoundContent,
    /// For the spec phase, what was read from each of its `sources`.
    pub sources: Vec<(RepoPath, Specification)>,
    /// For the spec phase, the lines that read as criteria in the other files of its folder.
    pub uncounted: Vec<(RepoPath, Vec<usize>)>,
    /// For an acceptance or an exception.
    pub assessment: Option<Assessment>,
    pub other_paths: Vec<RepoPath>,
    pub warning: Option<String>,
    /// What the spec says that a test could hardly confirm. It does not block, so only the signer can stop it.
    pub wording: Vec<Finding>,
    /// Set if `content` holds only what changed since this signer last signed.
    pub since: Option<Since>,
    /// What signing would overrule.
    pub objections: Vec<StandingObjection>,
}

#[derive(Debug, Clone)]
pub struct Since {
    pub signed_at: Timestamp,
    /// The parts that are left out, being just as they were signed.
    pub unchanged: Vec<String>,
    /// The parts that were signed, and are no longer in the delivery.
    pub dropped: Vec<String>,
    /// How the review differs from the one that they accepted.
    pub review: Option<Diff>,
}

impl SignerView {
    pub fn page(&self) -> Page {
        self.fill(Page::default())
    }

    /// See [`Page::on_desk`].
    pub fn desk_page(&self, files_at: &str) -> Page {
        self.fill(Page::default().on_desk(files_at))
    }

    fn fill(&self, mut page: Page) -> Page {
        page.title(&self.spec.title, byline(&self.delivery, &self.spec, self.lane.as_ref()));
        objections::describe(&mut page, &self.phase, &self.objections);
        page.banner(Tone::Plain, term(&self.phase), meaning(&self.phase));
        warn(&mut page, self.warning.as_deref());
        if let Some(Since { signed_at, dropped, .. }) = &self.since {
            let mut text = say!("reading.shows-only-what-changed", signed_at);
            if !page.is_on_desk() {
                text = format!("{text} {}", phrase("reading.add-full"));
            }
            page.labelled(Tone::Warning, phrase("reading.signing-again"), text);
            if !dropped.is_empty() {
                page.heading(phrase("reading.no-longer-part-of")).list(dropped);
            }
        }
        callout::warn_of_no_tests(&mut page, self.assessment.as_ref());
        verdict::findings(&mut page, Tone::Warning, &self.wording);
        callout::section(&mut page, self.content.all());
        if let Some(assessment) = &self.assessment {
            let findings = assessment.review.iter().flat_map(|recorded| &recorded.review.findings);
            if let Some(deferred) = findings.into_iter().find(|it| self.phase == Phase::Exception(it.id.clone())) {
                page.heading(phrase("reading.the-finding-to-defer")).matrix(
                    [phrase("reading.finding"), phrase("reading.severity"), phrase("reading.text")],
                    [finding_cells(deferred)],
                );
            }
            assessment.earlier_acceptances(&mut page);
            assessment.criteria_section(&mut page);
            assessment.run_section(&mut page);
            assessment.review_section(&mut page);
        }
        if let Some(review) = self.since.as_ref().and_then(|since| since.review.as_ref()) {
            page.heading(phrase("reading.review-since")).diffs(std::slice::from_ref(review), false);
        }
        for (path, source) in &self.sources {
            criteria_read(&mut page, path, source);
        }
        self.warn_of_uncounted(&mut page);
        self.content.sections_for(&self.phase, &mut page);
        other_paths(&mut page, &self.other_paths);
        if let Some(since) = self.since.as_ref().filter(|since| !since.unchanged.is_empty()) {
            page.heading(phrase("reading.just-as-you-signed")).list(&since.unchanged);
        }
        page
    }

    fn warn_of_uncounted(&self, page: &mut Page) {
        for (path, lines) in &self.uncounted {
            page.labelled(
                Tone::Warning,
                phrase("reading.not-placed"),
                say!("folder.uncounted", path, lines = listed(lines)),
            );
        }
    }

    /// What stays on the screen beside the question, however little of the rest was read.
    pub fn last_word(&self, terms: Option<&Terms>) -> Page {
        let mut page = Page::default();
        page.heading(format!("{}: {}", self.delivery, self.spec.title)).facts([
            (phrase("reading.owner"), self.lane.is_none().then(|| self.spec.owner.to_string())),
            (phrase("reading.subject"), Some(self.subject.to_string())),
            (phrase("reading.deferred"), terms.map(|Terms { expires, reason }| say!("reading.until", expires, reason))),
            (phrase("reading.look-closely"), callout::in_brief(self.content.all())),
        ]);
        objections::describe(&mut page, &self.phase, &self.objections);
        warn(&mut page, self.warning.as_deref());
        let remarks: usize = self.wording.iter().map(|finding| finding.details.len()).sum();
        warn(&mut page, (remarks > 0).then(|| say!("lint.remarks-above", remarks)).as_deref());
        for (path, source) in self.sources.iter().filter(|(_, source)| !source.notes.is_empty()) {
            let lines: Vec<String> = source.notes.iter().filter_map(|note| Some(note.line?.to_string())).collect();
            page.labelled(Tone::Warning, phrase("reading.not-placed"), format!("{path}:{}", lines.join(", ")));
        }
        self.warn_of_uncounted(&mut page);
        callout::warn_of_unshown(&mut page, self.content.all());
        callout::warn_of_no_tests(&mut page, self.assessment.as_ref());
        page
    }
}

/// The criteria that the gate will hold the work to, and the lines that it could not place.
fn criteria_read(page: &mut Page, path: &RepoPath, source: &Specification) {
    let rows = source.criteria.iter().map(|it| [it.line.to_string(), it.id.to_string(), it.summary()]);
    page.heading(say!("reading.criteria-read", path)).line(phrase("reading.only-these"));
    page.table([phrase("reading.line"), phrase("reading.criterion"), phrase("reading.text")], rows);
    if !source.notes.is_empty() {
        page.gap().labelled(Tone::Warning, phrase("reading.not-placed"), say!("reading.lines-not-placed", path));
        page.list(source.notes.iter().map(Worded::localized));
    }
}

/// Shows an offer's warning, if it has one.
pub fn warn(page: &mut Page, warning: Option<&str>) {
    if let Some(warning) = warning {
        page.labelled(Tone::Warning, phrase("verdict.warning"), warning);
    }
}

/// What a signature on the phase means, in one sentence.
pub fn meaning(phase: &Phase) -> &'static str {
    match phase {
        Phase::Spec => phrase("reading.of-spec"),
        Phase::Plan => phrase("reading.of-plan"),
        Phase::Decision(_) => phrase("reading.of-decision"),
        Phase::Exception(_) => phrase("reading.of-exception"),
        Phase::Acceptance => phrase("reading.of-acceptance"),
        Phase::Ratification => phrase("ratify.meaning"),
    }
}
