//! Views of what a model said. Each says whose opinion it is.

use super::{
    Opinion, Withheld, consult::DraftReview, draft_specs::Reversed, judged_trace::JudgedTrace, review::CriterionOpinion,
};
use crate::{
    language::{listed, phrase, term},
    pages::{Page, Tone},
    say,
    tools::trace::page,
};

pub fn judged_trace(judged: &JudgedTrace) -> Page {
    let mut page = Page::default();
    let rows = judged.judgements.iter().map(|it| {
        let [answer, grounds] = cells(it.opinion.as_ref(), it.discarded.as_deref());
        [it.id.to_string(), it.test.clone(), answer, grounds]
    });
    if judged.asked_of_tests {
        page.heading(say!("model.opinions-of", model = judged.model))
            .table(["id", phrase("model.test"), phrase("model.asserts-it"), phrase("model.grounds")], rows);
    }
    if let Some(assessments) = &judged.assessments {
        criteria_table(page.heading(say!("trace.assessed-by", model = judged.model)), assessments);
        if assessments.is_empty() {
            page.line(phrase("trace.nothing-to-assess"));
        }
    }
    withheld(page.gap(), &judged.withheld);
    page.heading(phrase("model.statuses")).blocks.extend(page::trace(&judged.trace).blocks);
    page.blocks.extend(judged_count(judged).blocks);
    page
}

/// A run in which every answer was discarded must not look like one in which the model agreed.
pub fn judged_count(JudgedTrace { judgements, unjudged, asked_of_tests, .. }: &JudgedTrace) -> Page {
    if !asked_of_tests {
        return Page::default();
    }
    let (counted, all) = (judgements.iter().filter(|it| it.opinion.is_some()).count(), judgements.len());
    let tone = if counted == all { Tone::Plain } else { Tone::Warning };
    let mut page = Page::default();
    page.labelled(tone, phrase("model.judged"), say!("model.have-an-opinion", counted, all));
    if !unjudged.is_empty() {
        page.labelled(Tone::Bad, phrase("model.unjudged"), say!("model.neither-yes-nor-no", ids = listed(unjudged)));
    }
    page
}

fn criteria_table(page: &mut Page, criteria: &[CriterionOpinion]) {
    let rows = criteria.iter().map(|it| {
        let [answer, grounds] = cells(it.opinion.as_ref(), it.discarded.as_deref());
        [it.criterion.to_string(), answer, grounds]
    });
    page.table([phrase("model.criterion"), phrase("model.met"), phrase("model.grounds")], rows);
}

pub fn draft_review(review: &DraftReview) -> Page {
    let mut page = Page::default();
    criteria_table(page.heading(say!("model.opinions-of", model = review.model)), &review.criteria);
    if review.criteria.is_empty() {
        page.line(phrase("model.nothing-to-ask"));
    }
    withheld(page.gap(), &review.withheld);
    page.heading(phrase("model.the-draft")).verbatim("markdown", &review.draft);
    page.gap().line(phrase("model.passes-nothing"));
    page.command(format!("countersign review {} --record FILE", review.delivery));
    page
}

pub fn reversed(reversed: &Reversed) -> Page {
    let mut page = Page::default();
    let rows = reversed.specs.iter().map(|it| [it.path.to_string(), it.criteria.to_string(), it.title.clone()]);
    page.table([phrase("model.draft"), phrase("model.criteria"), phrase("model.title")], rows).gap();
    for gap in &reversed.gaps {
        let why =
            gap.removed_test.as_ref().map_or(phrase("model.no-test").into(), |name| say!("model.no-one-test", name));
        page.labelled(Tone::Warning, phrase("model.gap"), format!("{}: {why}: {}", gap.id, gap.text));
    }
    for text in &reversed.discarded {
        page.labelled(Tone::Warning, phrase("model.discarded"), say!("model.cites-no-line", text));
    }
    withheld(&mut page, &reversed.withheld);
    page.line(phrase("model.read-the-drafts"));
    page
}

pub fn withheld<'a>(page: &mut Page, files: impl IntoIterator<Item = &'a Withheld>) {
    for Withheld { path, reason } in files {
        page.labelled(Tone::Warning, phrase("model.withheld"), format!("{path}: {reason}"));
    }
}

fn cells(opinion: Option<&Opinion>, discarded: Option<&str>) -> [String; 2] {
    match opinion {
        Some(opinion) => [term(&opinion.answer), opinion.grounds()],
        None => [phrase("model.no-opinion").into(), discarded.unwrap_or_default().into()],
    }
}
