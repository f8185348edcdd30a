//! The reviewer's packet, and recording the review that comes back.

use std::{
    collections::{BTreeSet, HashSet},
    path::Path,
};

use schemars::JsonSchema;
use serde::Serialize;

use super::{content::bound_content, review_template};
use crate::{
    documents::{Criterion, Review},
    findings::{Message, Remedy, nothing_built},
    gate::{Chain, Code, Finding, Stage},
    names::{Digest, Phase, Slug},
    pages::{diff::PageBudget, report::BoundContent},
    record::{Draft, Record, Reviewed, Sealed},
    subject::{Change, Manifest, Part},
    workflow::{Error, Inspection, Result, files},
};

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Packet {
    /// What the review's `subject:` must be.
    pub subject: Digest,
    pub delivery: Slug,
    pub criteria: Vec<Criterion>,
    pub change: Change,
    /// The documents and the diff.
    #[serde(flatten)]
    pub content: BoundContent,
    /// A review to fill in.
    pub template: String,
    #[serde(skip)]
    pub chain: Chain,
}

pub struct ReviewResult {
    /// `None` if the review that stands is this very one.
    pub record: Option<Sealed>,
    /// What the gate will hold against the delivery because of this review.
    pub objections: Vec<Finding>,
}

pub fn review_packet(inspection: &Inspection<'_>, slug: &Slug) -> Result<Packet> {
    let packet = bare_packet(inspection, slug)?;
    let content = bound_content(inspection, inspection.delivery(slug)?, &packet.change, PageBudget::default())?;
    Ok(Packet { content, ..packet })
}

/// The packet less its content, which recording a review has no need of.
fn bare_packet(inspection: &Inspection<'_>, slug: &Slug) -> Result<Packet> {
    let delivery = inspection.delivery(slug)?;
    if delivery.is_spec() {
        return Err(nothing_built(slug).into());
    }
    let chain = inspection.gate().offer(delivery)?;
    let manifest = chain.step(&Stage::Review).and_then(|step| step.manifest.as_ref());
    let subject = manifest.ok_or_else(|| Error::Refused(chain.findings()))?.subject();
    check_rounds(inspection, slug, subject)?;
    let criteria: Vec<&Criterion> = delivery.criteria().map(|(_, criterion)| criterion).collect();
    Ok(Packet {
        subject,
        delivery: slug.clone(),
        template: review_template::review(&chain.title, &subject, &criteria),
        criteria: criteria.into_iter().cloned().collect(),
        change: delivery.change.clone(),
        content: BoundContent::default(),
        chain,
    })
}

/// A failing review is recorded like any other: what it found must reach whoever signs.
pub fn record_review(inspection: &mut Inspection<'_>, slug: &Slug, review: Review) -> Result<ReviewResult> {
    let packet = bare_packet(inspection, slug)?;
    if review.subject != packet.subject {
        let message = Message::ChangedSinceReview { subject: review.subject.short() };
        let finding = Finding::new(Code::ReviewStale, Stage::Review, message, Remedy::ReviewAgain);
        return Err(finding.of(slug).with_command(format!("review {slug}")).into());
    }
    let standing = standing_reviews(inspection, slug);
    let is_repeat = matches!(standing.as_slice(), [only] if only.unverified().review == review);
    // The gate orders only the reviews of the same content, so each of those is named directly.
    let alike = reviews_of(inspection, slug).filter(|it| it.unverified().review.subject == review.subject);
    let replaces = standing.into_iter().chain(alike).map(Record::id).collect::<BTreeSet<_>>().into_iter().collect();
    let has_forge = inspection.workspace.policy().is_some_and(|policy| policy.forge.is_some());
    let gate = inspection.gate();
    let has_exempt = !gate.candidate.exempt_paths(gate.policy).is_empty();
    let change = (gate.binds_edits() && (has_forge || has_exempt)).then_some(packet.change);
    let reviewed = Reviewed { delivery: slug.clone(), recorded_at: inspection.workspace.now, replaces, review, change };
    let record = (!is_repeat).then(|| Draft::new(&reviewed)?.seal(None)).transpose()?;
    record.iter().for_each(|record| inspection.records.assume(record));

    let steps = inspection.gate().offer(inspection.delivery(slug)?)?.steps;
    let own = steps.iter().filter(|step| matches!(step.stage, Stage::Review | Stage::Approval(Phase::Exception(_))));
    Ok(ReviewResult { record, objections: own.flat_map(|step| step.findings()).cloned().collect() })
}

/// The empty review to record beside an acceptance. `None` if that names another, or the ledger has it already.
pub fn empty_review_for(inspection: &Inspection<'_>, chain: &Chain, signed: &Manifest) -> Result<Option<Sealed>> {
    let Some(reviewed) = chain.step(&Stage::Review).and_then(|step| step.manifest.as_ref()) else {
        return Ok(None);
    };
    let record = Draft::new(&Reviewed::empty(&chain.slug, reviewed.subject()))?.seal(None)?;
    let is_named = signed.get::<Digest>(Part::Review) == Some(record.id);
    Ok((is_named && reviews_of(inspection, &chain.slug).all(|it| it.id() != record.id)).then_some(record))
}

pub fn reviews_of<'a>(inspection: &'a Inspection<'_>, slug: &Slug) -> impl Iterator<Item = &'a Record<Reviewed>> {
    inspection.records.ledger.get(slug).into_iter().flat_map(|records| &records.reviews)
}

/// Those that no other replaces.
pub(super) fn standing_reviews<'a>(inspection: &'a Inspection<'_>, slug: &Slug) -> Vec<&'a Record<Reviewed>> {
    let replaced: HashSet<&Digest> = reviews_of(inspection, slug).flat_map(|it| &it.unverified().replaces).collect();
    reviews_of(inspection, slug).filter(|record| !replaced.contains(&record.id())).collect()
}

/// A round is one version of the delivery that was reviewed.
fn check_rounds(inspection: &Inspection<'_>, slug: &Slug, subject: Digest) -> Result<()> {
    let rounds: HashSet<Digest> = reviews_of(inspection, slug)
        .map(Record::unverified)
        .filter(|it| !it.is_empty())
        .map(|it| it.review.subject)
        .collect();
    match inspection.candidate.config.review_rounds {
        Some(limit) if !rounds.contains(&subject) && rounds.len() >= limit as usize => {
            let message = Message::ReviewRoundsSpent { slug: slug.clone(), limit: limit as usize };
            Err(Finding::new(Code::ReviewRoundsSpent, Stage::Review, message, Remedy::RethinkOrRaiseRounds)
                .of(slug)
                .into())
        }
        _ => Ok(()),
    }
}

pub fn create_review_file(path: &Path, review: &str) -> Result<()> {
    if files::create(path, review.as_bytes())? { Ok(()) } else { Err(review_exists_already(path)) }
}

pub fn review_exists_already(path: &Path) -> Error {
    files::invalid(path, "it exists already, and may hold a review")
}
