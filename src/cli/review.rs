//! What reviewers run.

use std::path::{Path, PathBuf};

use clap::Args;

use super::{Common, Exit, catalogue::Uses, keys::PushOption, results};
use crate::{
    chain::{
        last_review::note_reviewed,
        next_review::{NextReview, SinceReview},
        review::{create_review_file, record_review},
    },
    documents::{self, MAX_DOCUMENT_BYTES},
    language::{listed, phrase},
    names::Slug,
    pages::{Page, Tone, callout, verdict},
    say,
    workflow::{Inspection, Result, Target, files},
};

#[derive(Args)]
pub struct ReviewArgs {
    /// The delivery
    slug: Slug,
    /// Record this review
    #[arg(long, value_name = "FILE")]
    record: Option<PathBuf>,
    /// Also write the review to fill in to this new file
    #[arg(long, value_name = "FILE", conflicts_with = "record")]
    template: Option<PathBuf>,
    /// Show the whole change and carry no verdict, even after an earlier review
    #[arg(long, conflicts_with = "record")]
    full: bool,
    #[command(flatten)]
    push: PushOption,
    /// Send the diff to a model, for its opinion on each criterion that no test proves
    #[cfg(feature = "model")]
    #[arg(long, conflicts_with = "record")]
    draft: bool,
    #[cfg(feature = "model")]
    #[command(flatten)]
    model: crate::tools::model::command::ModelOptions,
}

impl ReviewArgs {
    pub fn run(self, common: &Common) -> Result<Exit> {
        let workspace = common.workspace()?;
        let target = common.target_of(&workspace, &self.slug)?;
        let mut inspection = workspace.inspect(&target)?;
        if let Some(path) = &self.record {
            return self.record(path, &mut inspection, &target, common);
        }
        #[cfg(feature = "model")]
        if self.draft {
            return self.model.draft(&inspection, &self.slug, self.template.as_deref(), common);
        }
        let next = if self.full { NextReview::afresh } else { NextReview::from_last }(&inspection, &self.slug)?;
        if let Some(path) = &self.template {
            create_review_file(path, &next.packet.template)?;
        }
        common.emit(&next, packet_page).map(|()| Exit::Passed)
    }

    fn record(&self, path: &Path, inspection: &mut Inspection<'_>, target: &Target, common: &Common) -> Result<Exit> {
        let review = documents::Review::parse(&files::read(path, MAX_DOCUMENT_BYTES)?);
        let review = review.map_err(|problem| files::invalid(path, problem))?;
        let subject = review.subject;
        let recorded = record_review(inspection, &self.slug, review)?;
        let stored =
            self.push.store(inspection.workspace, recorded.record.as_slice(), &format!("Review {}", self.slug))?;
        // It only shortens the next review, so a failure takes nothing from this one.
        note_reviewed(inspection, &self.slug).ok();
        let said =
            results::ReviewOutput { delivery: &self.slug, subject, warnings: &recorded.objections, stored: &stored };
        common.emit(&said, |_| {
            let mut page = Page::default();
            page.labelled(Tone::Good, phrase("accept.recorded"), say!("review.the-review-of", slug = self.slug));
            stored.describe(&mut page);
            verdict::findings(&mut page, Tone::Warning, &recorded.objections);
            page.then_status().repeat_options(&common.options_for(target), Uses::option_serves);
            page
        })?;
        Ok(Exit::Passed)
    }
}

fn packet_page(NextReview { packet, since }: &NextReview) -> Page {
    let mut page = Page::default();
    page.heading(say!("review.review-of", slug = packet.delivery, title = packet.chain.title));
    page.labelled(Tone::Plain, phrase("reading.subject"), packet.subject.to_string());
    since.iter().for_each(|since| describe_since(&mut page, &packet.delivery, since));
    let content = since.as_ref().and_then(|since| since.changes.as_ref()).unwrap_or(&packet.content);
    callout::section(&mut page, content.all());
    content.sections(&mut page);
    page.heading(phrase("review.review-to-fill-in")).verbatim("markdown", &packet.template);
    page.gap().line(phrase("review.save-outside-work-tree"));
    page.command(format!("countersign review {} --record FILE", packet.delivery));
    page
}

fn describe_since(page: &mut Page, slug: &Slug, since: &SinceReview) {
    let SinceReview { reviewer, recorded_at, carried, reopened, findings, changes } = since;
    let text = match changes {
        Some(_) => say!("review.shows-only-what-changed", reviewer, recorded_at, slug),
        None => say!("review.last-is-gone", reviewer, recorded_at),
    };
    page.labelled(Tone::Warning, phrase("review.again"), text);
    if !carried.is_empty() {
        page.labelled(Tone::Plain, phrase("review.carried"), listed(carried));
    }
    for (id, reason) in reopened {
        page.labelled(Tone::Warning, phrase("review.to-judge"), format!("{id}: {}", reason.words()));
    }
    if !findings.is_empty() {
        page.labelled(Tone::Warning, phrase("review.still-open"), listed(findings.iter().map(|finding| &finding.id)));
    }
}
