//! A review that starts from the last one: its verdicts where nothing has touched them, and what has changed since.

use std::collections::{BTreeMap, HashMap};

use schemars::JsonSchema;
use serde::Serialize;

pub use super::touched_verdicts::Reopened;
use super::{
    content::{contents_at, entry_diff},
    last_review::{ReviewedVersion, last_review, version_of},
    review::{Packet, review_packet},
    review_template::{self, LastVerdict},
    touched_verdicts::EditSinceReview,
};
use crate::{
    documents::{CriterionVerdict, ReviewFinding, paths},
    gate::{Delivery, Side},
    language::phrase,
    names::{GitId, Id, PhaseKind, Slug, Timestamp},
    pages::{
        callout::Contents,
        diff::{Diff, PageBudget},
        report::BoundContent,
    },
    record::Reviewed,
    say,
    subject::Entry,
    workflow::{Inspection, Result},
};

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct NextReview {
    #[serde(flatten)]
    pub packet: Packet,
    /// Set if the template starts from an earlier review.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub since: Option<SinceReview>,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct SinceReview {
    /// As that review claims. A review is not signed.
    pub reviewer: String,
    pub recorded_at: Timestamp,
    /// The criteria whose verdicts are filled in.
    pub carried: Vec<Id>,
    pub reopened: BTreeMap<Id, Reopened>,
    /// Its findings that were not resolved. They are in the template too.
    pub findings: Vec<ReviewFinding>,
    /// What has changed since. `None` if what it reviewed is not in this clone.
    pub changes: Option<BoundContent>,
}

impl NextReview {
    /// The whole change, and no verdict filled in.
    pub fn afresh(inspection: &Inspection<'_>, slug: &Slug) -> Result<Self> {
        Ok(Self { packet: review_packet(inspection, slug)?, since: None })
    }

    pub fn from_last(inspection: &Inspection<'_>, slug: &Slug) -> Result<Self> {
        let (Self { mut packet, .. }, delivery) = (Self::afresh(inspection, slug)?, inspection.delivery(slug)?);
        let Some(last) = last_review(inspection, slug, packet.subject) else { return Ok(Self { packet, since: None }) };
        let version = version_of(inspection, last);
        if version.as_ref().is_some_and(|it| it.lacked_isolation) {
            return Ok(Self { packet, since: None });
        }
        let verdicts: HashMap<&Id, _> = last.review.verdicts.iter().map(|it| (&it.criterion, it)).collect();
        let since = since(inspection, delivery, last, &verdicts, version.as_ref())?;
        let lines = packet.criteria.iter().map(|criterion| LastVerdict {
            criterion,
            verdict: verdicts.get(&criterion.id).copied(),
            reopened: since.reopened.get(&criterion.id).map(|reason| reason.words()),
        });
        let lines: Vec<_> = lines.collect();
        packet.template = review_template::next_review(
            &packet.chain.title,
            &packet.subject,
            &since.reviewer,
            &lines,
            &since.findings,
        );
        Ok(Self { packet, since: Some(since) })
    }
}

fn since(
    inspection: &Inspection<'_>,
    delivery: &Delivery,
    Reviewed { review, recorded_at, .. }: &Reviewed,
    verdicts: &HashMap<&Id, &CriterionVerdict>,
    version: Option<&ReviewedVersion>,
) -> Result<SinceReview> {
    let (mut passed, mut reopened) = (Vec::new(), BTreeMap::new());
    for (_, criterion) in delivery.criteria() {
        let reason = match verdicts.get(&criterion.id) {
            None => Reopened::NotJudged,
            Some(verdict) if !verdict.pass => Reopened::Failed,
            Some(_) if version.is_none() => Reopened::Unknown,
            Some(verdict) => {
                passed.push((criterion, *verdict));
                continue;
            }
        };
        reopened.insert(criterion.id.clone(), reason);
    }
    if let Some(version) = version {
        let touched = EditSinceReview::new(inspection, version, delivery)?.touched(&passed)?;
        reopened.extend(touched.into_iter().map(|(id, reason)| (id.clone(), reason)));
    }
    Ok(SinceReview {
        reviewer: review.reviewer.clone(),
        recorded_at: *recorded_at,
        carried: passed.iter().map(|(it, _)| it.id.clone()).filter(|id| !reopened.contains_key(id)).collect(),
        reopened,
        findings: review.findings.iter().filter(|finding| !finding.resolved).cloned().collect(),
        changes: version.map(|version| changes(inspection, version, delivery)).transpose()?,
    })
}

fn changes(inspection: &Inspection<'_>, then: &ReviewedVersion, now: &Delivery) -> Result<BoundContent> {
    let room = &mut PageBudget::default();
    let [old_spec, old_plan] = documents(inspection, &then.delivery, then.tree)?;
    let [new_spec, new_plan] = documents(inspection, now, inspection.trees.root(Side::Head))?;
    let mut compare = |old: FileTexts, new: FileTexts| {
        let names = new.keys().chain(old.keys().filter(|name| !new.contains_key(*name)));
        let differing = names.map(|name| (name, old.get(name), new.get(name))).filter(|(_, old, new)| old != new);
        let diff = |(name, old, new): (&String, Option<&Vec<u8>>, Option<&Vec<u8>>)| {
            Diff::prose(name, old.map(Vec::as_slice), new.map(Vec::as_slice), room)
        };
        differing.map(diff).collect()
    };
    let mut content = BoundContent {
        spec_diffs: compare(old_spec, new_spec),
        plan_diffs: compare(old_plan, new_plan),
        files: Vec::new(),
    };
    let merge_base = inspection.trees.root(Side::MergeBase);
    for path in now.change.differing(&then.delivery.change) {
        let (entry, from, note) = match (then.delivery.change.get(path), now.change.get(path)) {
            (Some(old), Some(new)) if old.old == new.old => (Entry { old: old.new, ..new.clone() }, then.tree, None),
            (Some(_), Some(new)) => (new.clone(), merge_base, Some(phrase("review.base-moved"))),
            (None, Some(new)) => (new.clone(), merge_base, None),
            (Some(old), None) => {
                let undone = Entry { old: old.new, new: old.old, path: path.clone() };
                (undone, then.tree, Some(phrase("review.no-longer-changed")))
            }
            (None, None) => continue,
        };
        content.files.push(note.into_iter().fold(entry_diff(inspection, now, &entry, from, room)?, Diff::noting));
    }
    Ok(content)
}

/// Documents' contents, by the name that a page gives each.
type FileTexts = BTreeMap<String, Vec<u8>>;

/// What a delivery's spec consists of in `tree`, and what its plan does.
fn documents(inspection: &Inspection<'_>, delivery: &Delivery, tree: GitId) -> Result<[FileTexts; 2]> {
    let (mut spec, mut plan) = (FileTexts::new(), FileTexts::new());
    let plan_path = paths::plan(&delivery.slug);
    for (texts, phase, own) in
        [(&mut spec, PhaseKind::Spec, &delivery.spec.path), (&mut plan, PhaseKind::Plan, &plan_path)]
    {
        for path in delivery.documents_of(phase).chain([own]) {
            if let Some(Contents::Bytes(bytes)) = contents_at(inspection, tree, path)? {
                texts.insert(delivery.signed_as(path).to_string(), bytes);
            }
        }
    }
    for edit in &delivery.requirements {
        let name = say!("content.requirement-in-file", id = edit.id, path = paths::living_spec(&edit.capability));
        let text = edit.after.as_ref().map(|it| [edit.place_of(it).unwrap_or_default(), it.text.clone()].join("\n"));
        spec.insert(name, text.unwrap_or_else(|| say!("proposal.is-removed", id = edit.id)).trim_start().into());
    }
    if let Some((capability, (_, text))) = delivery.spec.content.capability.as_ref().zip(delivery.outside.as_ref()) {
        let name = say!("content.text-outside-requirements-in", path = paths::living_spec(capability));
        spec.insert(name, text.clone().into());
    }
    Ok([spec, plan])
}
