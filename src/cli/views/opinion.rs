//! Views of what a model said. Each says whose opinion it is.

use super::tracing;
use countersign::{
    dossier::{Page, Tone},
    model::{Opinion, Withheld},
    workflow::{
        consult::DraftReview,
        tracing::{JudgedTrace, Reversed},
    },
};

pub fn judged_trace(judged: &JudgedTrace) -> Page {
    let mut page = Page::default();
    let rows = judged.judgements.iter().map(|it| {
        let [answer, grounds] = cells(it.opinion.as_ref(), it.discarded.as_deref());
        [it.id.to_string(), it.test.clone(), answer, grounds]
    });
    page.heading(format!("Opinions of the model {}", judged.model))
        .table(["id", "test", "asserts it", "grounds"], rows);
    withheld(page.gap(), &judged.withheld);
    page.heading("Statuses").blocks.extend(tracing::trace(&judged.trace).blocks);
    page.blocks.extend(judged_count(judged).blocks);
    page
}

/// A run in which every answer was discarded must not look like one in which the model agreed.
pub fn judged_count(JudgedTrace { judgements, .. }: &JudgedTrace) -> Page {
    let (counted, all) = (judgements.iter().filter(|it| it.opinion.is_some()).count(), judgements.len());
    let tone = if counted == all { Tone::Plain } else { Tone::Warning };
    Page::default().labelled(tone, "judged", format!("{counted} of {all} passing tests have an opinion")).clone()
}

pub fn draft_review(review: &DraftReview) -> Page {
    let mut page = Page::default();
    let rows = review.criteria.iter().map(|it| {
        let [answer, grounds] = cells(it.opinion.as_ref(), it.discarded.as_deref());
        [it.criterion.to_string(), answer, grounds]
    });
    page.heading(format!("Opinions of the model {}", review.model)).table(["criterion", "met", "grounds"], rows);
    if review.criteria.is_empty() {
        page.line("Every criterion is bound to a test or an assertion, so there was nothing to ask.");
    }
    withheld(page.gap(), &review.withheld);
    page.heading("The draft").verbatim("markdown", &review.draft);
    page.gap().line("It passes nothing. Give your own verdicts, name yourself, then record it:");
    page.command(format!("countersign review {} --record FILE", review.delivery));
    page
}

pub fn reversed(reversed: &Reversed) -> Page {
    let mut page = Page::default();
    let rows = reversed.specs.iter().map(|it| [it.path.to_string(), it.criteria.to_string(), it.title.clone()]);
    page.table(["draft", "criteria", "title"], rows).gap();
    for gap in &reversed.gaps {
        let why = gap.removed_test.as_ref().map_or("no test is named".into(), |it| format!("{it} names no one test"));
        page.labelled(Tone::Warning, "gap", format!("{}: {why}: {}", gap.id, gap.text));
    }
    for text in &reversed.discarded {
        page.labelled(Tone::Warning, "discarded", format!("it cites no real line: {text}"));
    }
    withheld(&mut page, &reversed.withheld);
    page.line("These are a model's drafts. Read each against the code, then trace it to its tests.");
    page
}

pub fn withheld<'a>(page: &mut Page, files: impl IntoIterator<Item = &'a Withheld>) {
    for Withheld { path, reason } in files {
        page.labelled(Tone::Warning, "withheld", format!("{path}: {reason}"));
    }
}

fn cells(opinion: Option<&Opinion>, discarded: Option<&str>) -> [String; 2] {
    match opinion {
        Some(opinion) => [opinion.answer.to_string(), opinion.grounds()],
        None => ["no opinion".into(), discarded.unwrap_or_default().into()],
    }
}
