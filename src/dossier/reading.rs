//! What a signer reads before signing one phase.

use super::{
    Page, Tone,
    assessment::{Assessment, finding_cells},
    callout,
    report::{Content, byline, other_paths},
};
use crate::{
    documents::Spec,
    names::{Digest, Phase, RepoPath, Slug, Timestamp},
    record::Terms,
};

#[derive(Debug, Clone)]
pub struct Reading {
    pub delivery: Slug,
    pub phase: Phase,
    pub subject: Digest,
    pub spec: Spec,
    pub content: Content,
    /// For an acceptance or an exception.
    pub assessment: Option<Assessment>,
    pub other_paths: Vec<RepoPath>,
    /// Set if `content` holds only what changed since this signer last signed.
    pub since: Option<Since>,
}

#[derive(Debug, Clone)]
pub struct Since {
    pub signed_at: Timestamp,
    /// The parts that are left out, being just as they were signed.
    pub unchanged: Vec<String>,
    /// The parts that were signed, and are no longer in the delivery.
    pub dropped: Vec<String>,
}

impl Reading {
    pub fn page(&self) -> Page {
        let mut page = Page::default();
        page.title(&self.spec.title, byline(&self.delivery, &self.spec));
        let meaning = match self.phase {
            Phase::Spec => "You confirm that this is what should be built, and who owns it.",
            Phase::Plan => {
                "You confirm that this plan, with its scope and its commands, will build and prove the spec."
            }
            Phase::Decision(_) => "You confirm this decision, and the change to the contract that it makes.",
            Phase::Exception(_) => "You let this finding wait, for a time, and accept the risk.",
            Phase::Acceptance => "You confirm that exactly this change, as tested and reviewed, may merge.",
        };
        page.banner(Tone::Plain, &self.phase, meaning);
        if let Some(Since { signed_at, dropped, .. }) = &self.since {
            let text =
                format!("This shows only what changed since you signed at {signed_at}. Add --full to see it all.");
            page.labelled(Tone::Warning, "signing again", text);
            if !dropped.is_empty() {
                page.heading("No longer part of it").list(dropped);
            }
        }
        callout::section(&mut page, self.content.all());
        if let Some(assessment) = &self.assessment {
            let findings = assessment.review.iter().flat_map(|recorded| &recorded.review.findings);
            if let Some(deferred) = findings.into_iter().find(|it| self.phase == Phase::Exception(it.id.clone())) {
                page.heading("The finding to defer").matrix(["finding", "severity", "text"], [finding_cells(deferred)]);
            }
            assessment.criteria_section(&mut page);
            assessment.run_section(&mut page);
            assessment.review_section(&mut page);
        }
        self.content.sections(&mut page);
        other_paths(&mut page, &self.other_paths);
        if let Some(since) = self.since.as_ref().filter(|since| !since.unchanged.is_empty()) {
            page.heading("Just as you signed them").list(&since.unchanged);
        }
        page
    }

    /// What stays on the screen beside the question, however little of the rest was read.
    pub fn last_word(&self, terms: Option<&Terms>) -> Page {
        let mut page = Page::default();
        page.heading(format!("{}: {}", self.delivery, self.spec.title)).facts([
            ("owner", Some(self.spec.owner.to_string())),
            ("subject", Some(self.subject.to_string())),
            ("deferred", terms.map(ToString::to_string)),
            ("look closely", callout::in_brief(self.content.all())),
        ]);
        callout::warn_of_unshown(&mut page, self.content.all());
        page
    }
}
