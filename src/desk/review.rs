//! The review as a form. Like any review it is not signed: the acceptance that names it is.

use std::collections::BTreeSet;

use askama::Template;
use axum::response::IntoResponse;

use super::{
    layout,
    person::{Membership, Person},
    place::{Located, Place},
    script::Next,
    signing::changed,
    views::entrance,
    visit::{Failure, Outcome, Visit},
};
use crate::{
    chain::{
        next_review::NextReview,
        report::dossier_of,
        review::{record_review, reviews_of},
    },
    documents::{Criterion, CriterionVerdict, Review, ReviewFinding, Severity},
    gate::{Code, Stage},
    language::{phrase, term},
    names::{Digest, Id, Phase, Role, Slug},
    pages::{
        Cell, Page, Tone,
        assessment::Row,
        callout,
        diff::PageBudget,
        html::{bare, shown},
    },
    say,
    workflow::{Error, Inspection, refuse_if_any},
};

/// How many findings can be added in one sending.
const NEW_FINDINGS: usize = 5;

#[derive(Template)]
#[template(path = "review.html", config = "src/desk/askama.toml")]
struct ReviewPage<'a> {
    repository: &'a str,
    /// The change.
    body: String,
    action: String,
    dossier: String,
    subject: Digest,
    /// The review that the form starts from.
    previous: Option<Digest>,
    /// Stands for all that had been recorded when it was shown.
    reviews: Digest,
    criteria: Vec<CriterionField>,
    findings: Vec<ReviewFinding>,
    severities: [Severity; 4],
    notes: String,
}

struct CriterionField {
    criterion: Criterion,
    tests: Option<Cell>,
    /// Why the last verdict was not carried.
    reopened: Option<&'static str>,
    pass: Option<bool>,
    pointer: String,
}

pub fn show(visit: &Visit, person: &Person<'_>) -> Outcome {
    let member = person.membership(visit)?;
    let workspace = member.workspace()?;
    let (place, target) = match Place::locate(visit, member, &workspace)? {
        Located::One(place, target) => (place, target),
        Located::Several(places) => return entrance::choose_branch(visit, person, &places, "/review"),
    };
    let mut inspection = workspace.inspect(&target)?;
    inspection.read_whole_ledger()?;
    let next =
        workspace.authorize(&member.key, &[Role::Qa]).and_then(|_| NextReview::from_last(&inspection, &place.slug));
    let NextReview { packet, since } = match next {
        Err(refusal @ Error::Refused(_)) => return entrance::not_ready(visit, person, &place, &refusal.into()),
        next => next?,
    };
    if let Some(page) = entrance::if_changed(visit, person, &place, ("shown", Some(packet.subject))) {
        return page;
    }
    let (verdict, file) = (inspection.verdict()?, visit.optional::<Digest>("file")?);
    let room = file.map_or_else(PageBudget::desk, PageBudget::only);
    let dossier = dossier_of(&inspection, &place.slug, &verdict, None, room)?;
    let previous =
        dossier.assessment.review.as_ref().or(since.as_ref().and(dossier.assessment.replaced_reviews.first()));
    let field = |(criterion, row): (Criterion, &Row)| {
        let reopened = since.as_ref().and_then(|since| since.reopened.get(&criterion.id));
        let verdicts = previous.iter().flat_map(|previous| &previous.review.verdicts);
        let last = verdicts.into_iter().find(|verdict| verdict.criterion == criterion.id);
        let is_carried = since.as_ref().is_none_or(|since| since.carried.contains(&criterion.id));
        let first_test = row.tests.as_ref().and_then(|standing| standing.tests.first());
        CriterionField {
            tests: row.tests.as_ref().map(|it| {
                Cell::new(if it.why.is_none() { Tone::Good } else { Tone::Bad }, term(&it.status)).with(&it.tests)
            }),
            reopened: reopened.map(|reason| reason.words()),
            pass: last.filter(|_| is_carried).map(|verdict| verdict.pass),
            pointer: last
                .filter(|_| is_carried)
                .map(|verdict| &verdict.pointer)
                .or(first_test)
                .cloned()
                .unwrap_or_default(),
            criterion,
        }
    };
    let mut page = Page::default();
    page.title(&dossier.spec.title, say!("desk.review-of", slug = place.slug));
    callout::section(&mut page, dossier.content.all());
    dossier.content.sections(&mut page);
    if let Some(file) = file {
        let page = page.on_desk("").only_file(file).ok_or(Failure::NotFound)?;
        return layout::page(visit, Some(person), page.name(), &page.html_body()?);
    }
    let files_at = place.address_of("/review", &[("shown", &packet.subject.to_string()), ("file", "")]);
    let main = ReviewPage {
        repository: member.title(),
        body: page.on_desk(&files_at).html_body()?,
        action: place.step_address(&Stage::Review),
        dossier: place.address(),
        subject: packet.subject,
        previous: previous.map(|previous| previous.record),
        reviews: digest_of_reviews(&inspection, &place.slug),
        criteria: packet.criteria.into_iter().zip(&dossier.assessment.criteria).map(field).collect(),
        findings: previous.map(|previous| previous.review.findings.clone()).unwrap_or_default(),
        severities: [Severity::Major, Severity::Blocker, Severity::Minor, Severity::Nit],
        notes: dossier.assessment.review.as_ref().map(|current| current.review.notes.clone()).unwrap_or_default(),
    };
    layout::page(visit, Some(person), &dossier.spec.title, &main.render()?)
}

/// Goes on to the acceptance, unless the review itself stands in its way.
pub fn record(visit: &Visit, person: &Person<'_>) -> Outcome {
    let member = person.membership(visit)?;
    let workspace = member.workspace_to_sign()?;
    workspace.authorize(&member.key, &[Role::Qa])?;
    let Located::One(place, target) = Place::locate(visit, member, &workspace)? else { return Err(changed()) };
    let mut inspection = workspace.inspect(&target)?;
    inspection.read_whole_ledger()?;
    let review = filled_in(visit, member, &inspection, &place.slug)?;
    let recorded = record_review(&mut inspection, &place.slug, review)?;
    // What is only a slip of the form is better mended than recorded.
    let is_slip = |code| matches!(code, Code::PointerUnresolved | Code::VerdictMissing | Code::ReviewNotIsolated);
    refuse_if_any(recorded.objections.iter().filter(|finding| is_slip(finding.code)).cloned().collect())?;
    let done = recorded.record.as_ref().map(|record| record.id.to_string()).unwrap_or_default();
    if let Some(record) = recorded.record {
        let message = format!("Review {}", place.slug);
        member
            .repository
            .publish(vec![record], message.clone())
            .map_err(|cause| Error::cannot(say!("desk.not-pushed", cause)))?;
        member.repository.log(&format!("{}: {message}, record {done}", member.identity));
    }
    let next = match recorded.objections.is_empty() {
        true => {
            place.address_of(&format!("/{}", Phase::Acceptance), &[("reviewed", visit.text("subject"))]) + "#decide"
        }
        false => place.address_of("", &[("done", &done)]),
    };
    Ok(Next::Go(Some(next)).into_response())
}

fn filled_in(visit: &Visit, member: &Membership<'_>, inspection: &Inspection<'_>, slug: &Slug) -> Outcome<Review> {
    let mut verdicts = Vec::new();
    for (_, Criterion { id, .. }) in inspection.delivery(slug)?.criteria() {
        let pass = visit
            .optional(&format!("verdict-{id}"))?
            .ok_or_else(|| Failure::Mistake(say!("desk.judge-criterion", id)))?;
        verdicts.push(CriterionVerdict {
            criterion: id.clone(),
            pass,
            pointer: visit.text(&format!("pointer-{id}")).into(),
        });
    }
    // One that was recorded while the form was open would be replaced unread, findings and all.
    if visit.required::<Digest>("reviews")? != digest_of_reviews(inspection, slug) {
        return Err(changed());
    }
    let previous = visit.optional::<Digest>("previous")?;
    let previous = reviews_of(inspection, slug).find(|record| Some(record.id()) == previous);
    let mut findings = previous.map(|record| record.unverified().review.findings.clone()).unwrap_or_default();
    findings
        .iter_mut()
        .for_each(|finding| finding.resolved = !visit.text(&format!("resolved-{}", finding.id)).is_empty());
    for number in 1..=NEW_FINDINGS {
        let text = visit.text(&format!("finding-{number}"));
        if !text.is_empty() {
            let mut ids = (1..).map_while(|number: usize| format!("F{number}").parse::<Id>().ok());
            let id = ids.find(|id| findings.iter().all(|finding| finding.id != *id)).ok_or_else(changed)?;
            findings.push(ReviewFinding {
                id,
                severity: visit.required(&format!("severity-{number}"))?,
                resolved: false,
                text: text.into(),
            });
        }
    }
    Ok(Review {
        subject: visit.required("subject")?,
        reviewer: member.identity.to_string(),
        isolated: !visit.text("isolated").is_empty(),
        verdicts,
        findings,
        notes: visit.text("notes").into(),
    })
}

fn digest_of_reviews(inspection: &Inspection<'_>, slug: &Slug) -> Digest {
    let ids: BTreeSet<String> = reviews_of(inspection, slug).map(|record| record.id().to_string()).collect();
    Digest::of(String::from_iter(ids))
}
