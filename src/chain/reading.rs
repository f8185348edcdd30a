//! What to show a signer: all that the signature would bind, or what changed since they last signed.
//!
//! The earlier content comes from the commit that their approval names. A part is shown whole, with the reason, if that
//! commit is gone or the part's base has changed. Everything is shown after a withdrawal, in a new epoch, and for an
//! exception.

use std::collections::BTreeMap;

use super::{
    approve::{Offer, withdrawals_by},
    assessment::gather_assessment,
    content::{bound_content, contents_at, entry_diff, outside_diff, replacement_diff, requirement_diff, whole_diff},
    report::other_paths,
    review_template,
};
use crate::{
    documents::{LivingSpec, Specification, paths},
    gate::{Code, Delivery, RequirementEdit, Side, Stage},
    language::{phrase, term},
    names::{Capability, Digest, GitId, Id, Identity, Phase, PhaseKind, RepoPath},
    pages::{
        callout::Contents,
        diff::{Diff, PageBudget},
        reading::{SignerView, Since},
        report::BoundContent,
    },
    record::Approval,
    subject::{Entry, Manifest, Part, Version},
    tools::trace::lint::wording_for_signer,
    workflow::{Inspection, Result},
};

/// A manifest's parts, with those of the plan and the spec that it binds by their subjects.
struct ManifestParts {
    values: BTreeMap<String, String>,
    /// False if one of those two manifests could not be found.
    is_whole: bool,
}

/// Compares what is on offer with an earlier approval. Nothing read from the earlier commit is used unless it has the
/// digest that was signed.
struct SignedComparison<'a> {
    inspection: &'a Inspection<'a>,
    delivery: &'a Delivery,
    now: ManifestParts,
    then: ManifestParts,
    /// The tree that was signed, if this clone has it.
    signed_tree: Option<GitId>,
    living_specs: BTreeMap<Capability, LivingSpec>,
    unchanged: Vec<String>,
    room: PageBudget,
}

/// One text that a manifest binds.
struct Text<'a> {
    part: Part<'a>,
    /// The parts that say what it starts from.
    context: &'a [Part<'a>],
    then: Option<Vec<u8>>,
    now: Option<&'a [u8]>,
}

/// With a `signer` who signed this phase before, it holds only what changed since.
pub fn gather_reading(inspection: &Inspection<'_>, offer: &Offer, signer: Option<&Identity>) -> Result<SignerView> {
    gather_reading_within(inspection, offer, signer, PageBudget::default())
}

pub fn gather_reading_within(
    inspection: &Inspection<'_>,
    offer: &Offer,
    signer: Option<&Identity>,
    room: PageBudget,
) -> Result<SignerView> {
    let (delivery, phase) = (inspection.delivery(&offer.delivery)?, &offer.phase);
    let is_after_review = matches!(phase, Phase::Acceptance | Phase::Exception(_));
    let earlier = signer.and_then(|signer| last_signed(inspection, offer, signer));
    let changes = earlier.map(|earlier| changes_since(inspection, offer, earlier, room)).transpose()?;
    let (content, since) = match changes.flatten() {
        Some((content, since)) => (content, Some(since)),
        None => (phase_content(inspection, delivery, offer, room)?, None),
    };
    let wording = match phase {
        Phase::Spec | Phase::Plan | Phase::Acceptance => wording_for_signer(delivery, &inspection.candidate.config),
        _ => Vec::new(),
    };
    let sources = delivery.agreement().sources.iter().filter(|_| *phase == Phase::Spec);
    Ok(SignerView {
        delivery: offer.delivery.clone(),
        phase: phase.clone(),
        subject: offer.subject,
        spec: delivery.spec.content.clone(),
        lane: offer.chain.lane.clone(),
        content,
        sources: sources.map(|source| (source.path.clone(), source.content.clone())).collect(),
        uncounted: if *phase == Phase::Spec { uncounted(inspection, delivery)? } else { Vec::new() },
        assessment: is_after_review.then(|| gather_assessment(inspection, delivery, &offer.chain)).transpose()?,
        other_paths: if is_after_review { other_paths(inspection, delivery, &offer.chain) } else { Vec::new() },
        objections: offer.objections.clone(),
        warning: offer.warning.clone(),
        wording,
        since,
    })
}

/// What reads as a criterion in the other files of its folder, such as a task's own acceptance criteria.
fn uncounted(inspection: &Inspection<'_>, delivery: &Delivery) -> Result<Vec<(RepoPath, Vec<usize>)>> {
    let mut found = Vec::new();
    for file in
        delivery.agreement().folder.iter().flat_map(|folder| &folder.files).filter(|it| it.is_prose && !it.is_source)
    {
        if let Some(Contents::Bytes(bytes)) = contents_at(inspection, inspection.trees.root(Side::Head), &file.path)? {
            let lines =
                Specification::lines_like_criteria(&bytes).unwrap_or_else(|problem| vec![problem.line.unwrap_or(1)]);
            found.extend((!lines.is_empty()).then(|| (file.path.clone(), lines)));
        }
    }
    Ok(found)
}

fn phase_content(
    inspection: &Inspection<'_>,
    delivery: &Delivery,
    offer: &Offer,
    room: PageBudget,
) -> Result<BoundContent> {
    let is_bound = |path: &RepoPath| match offer.phase {
        Phase::Acceptance | Phase::Exception(_) | Phase::Ratification => true,
        Phase::Plan => false,
        _ => offer.manifest.get::<String>(Part::File(path)).is_some(),
    };
    let content = bound_content(inspection, delivery, &offer.chain.change.filtered(is_bound), room)?;
    Ok(match offer.phase {
        Phase::Spec => BoundContent { plan_diffs: Vec::new(), ..content },
        Phase::Decision(_) => BoundContent { files: content.files, ..BoundContent::default() },
        _ => content,
    })
}

/// The signer's latest approval that the gate found authentic, and that they have not withdrawn.
fn last_signed<'a>(inspection: &'a Inspection<'_>, offer: &Offer, signer: &Identity) -> Option<&'a Approval> {
    let records = inspection.records.ledger.get(&offer.delivery)?;
    let step = offer.chain.step(&Stage::Approval(offer.phase.clone()))?;
    let stale = step.rejected.iter().filter(|it| it.code == Code::ApprovalStale);
    let authentic = records
        .approvals
        .iter()
        .filter(|record| stale.clone().any(|it| it.record == record.id() && it.file == record.file()));
    let withdrawals = withdrawals_by(inspection, offer, signer);
    let stands = |approval: &&Approval| {
        approval.identity == *signer && withdrawals.iter().all(|it| approval.after_withdrawals.contains(it))
    };
    authentic.map(|record| record.unverified()).filter(stands).max_by_key(|approval| approval.signed_at)
}

/// `None` where a comparison would not do: it is the same content, or a new epoch asks for a fresh reading.
fn changes_since(
    inspection: &Inspection<'_>,
    offer: &Offer,
    earlier: &Approval,
    room: PageBudget,
) -> Result<Option<(BoundContent, Since)>> {
    let (now, then) = (parts_of(inspection, offer, &offer.manifest), parts_of(inspection, offer, &earlier.manifest));
    let is_new_epoch = then.get(Part::Epoch).is_some_and(|epoch| now.get(Part::Epoch) != Some(epoch));
    if is_new_epoch || offer.manifest == earlier.manifest || matches!(offer.phase, Phase::Exception(_)) {
        return Ok(None);
    }
    let mut dropped: Vec<String> = then.values.keys().filter(|it| !now.values.contains_key(*it)).cloned().collect();
    let signed_paths = earlier.manifest.change().into_iter().flat_map(|change| change.paths());
    dropped.extend(signed_paths.filter(|path| offer.chain.change.get(path).is_none()).map(RepoPath::to_string));
    let mut comparison = SignedComparison {
        inspection,
        delivery: inspection.delivery(&offer.delivery)?,
        signed_tree: earlier.head.and_then(|head| Some(inspection.trees.objects().commit(head).ok()?.tree)),
        living_specs: BTreeMap::new(),
        unchanged: Vec::new(),
        room,
        now,
        then,
    };
    let content = comparison.content(offer, earlier)?;
    let review = review_diff(inspection, offer, earlier, &mut comparison.room);
    Ok(Some((content, Since { signed_at: earlier.signed_at, unchanged: comparison.unchanged, dropped, review })))
}

/// `None` unless both bind a review, and those say different things.
fn review_diff(inspection: &Inspection<'_>, offer: &Offer, earlier: &Approval, room: &mut PageBudget) -> Option<Diff> {
    let reviews = &inspection.records.ledger.get(&offer.delivery)?.reviews;
    let text = |manifest: &Manifest| {
        let id = manifest.get::<Digest>(Part::Review)?;
        Some(review_template::said_in(&reviews.iter().find(|record| record.id() == id)?.unverified().review))
    };
    let (then, now) = (text(&earlier.manifest)?, text(&offer.manifest)?);
    (then != now).then(|| Diff::prose(term(&Stage::Review), Some(then.as_bytes()), Some(now.as_bytes()), room))
}

/// A manifest is named by its digest, so it does not matter who wrote the record that it is found in.
fn parts_of(inspection: &Inspection<'_>, offer: &Offer, manifest: &Manifest) -> ManifestParts {
    let records = inspection.records.ledger.get(&offer.delivery).into_iter().flat_map(|records| &records.approvals);
    let current = offer.chain.steps.iter().filter_map(|step| step.manifest.as_ref()).chain(&offer.chain.planned);
    let known = current.chain(records.map(|record| &record.unverified().manifest));
    let mut parts = ManifestParts { values: manifest.parts().clone(), is_whole: true };
    for link in [Part::PlanSubject, Part::SpecSubject] {
        let Some(subject) = parts.values.remove(&link.to_string()) else { continue };
        match known.clone().find(|manifest| manifest.subject().to_string() == subject) {
            Some(found) => parts.values.extend(found.parts().clone()),
            None => parts.is_whole = false,
        }
    }
    parts
}

impl ManifestParts {
    fn get(&self, part: Part<'_>) -> Option<&str> {
        self.values.get(&part.to_string()).map(String::as_str)
    }
}

impl SignedComparison<'_> {
    fn content(&mut self, offer: &Offer, earlier: &Approval) -> Result<BoundContent> {
        let (delivery, mut content) = (self.delivery, BoundContent::default());
        content.spec_diffs.extend(self.document(&delivery.spec.path)?);
        if let Some(parent) = &delivery.parent {
            content.spec_diffs.extend(self.document(&parent.spec.path)?);
        }
        for edit in &delivery.agreement().requirements {
            content.spec_diffs.extend(self.requirement(edit));
        }
        for path in delivery.documents_of(PhaseKind::Spec) {
            content.spec_diffs.extend(self.document(path)?);
        }
        for delta in &delivery.deltas {
            let part = Part::Before(&delta.main_spec);
            if self.now.get(part) != self.then.get(part) {
                content
                    .spec_diffs
                    .extend(replacement_diff(delta, &mut self.room).map(|it| it.noting(phrase("since.moved"))));
            }
        }
        content.spec_diffs.extend(self.outside(&delivery.moved_with_outside_text()));
        for path in [&delivery.plan_path()].into_iter().chain(delivery.documents_of(PhaseKind::Plan)) {
            content.plan_diffs.extend(self.document(path)?);
        }
        let as_signed = self.inspection.gate().coverage(&offer.chain.change, earlier)?.as_signed;
        for entry in offer.chain.change.entries() {
            let version = |part| self.then.get(part)?.parse().ok();
            let (path, is_exempt) = (&entry.path, self.inspection.gate().is_exempt(&entry.path));
            content.files.extend(match earlier.manifest.change() {
                Some(signed) if signed.get(path).is_some_and(|it| as_signed.contains(it)) && !is_exempt => {
                    self.entry(entry, Some(entry))?
                }
                Some(signed) => self.entry(entry, signed.get(path))?,
                None if *path == paths::contract() && self.now.get(Part::File(path)).is_some() => {
                    let (old, new) = (version(Part::Before(path)), version(Part::File(path)));
                    self.entry(entry, Some(&Entry { path: path.clone(), old, new }))?
                }
                None if delivery.is_signed_whole(path) => None,
                None => self.document(path)?,
            });
        }
        Ok(content)
    }

    fn document(&mut self, path: &RepoPath) -> Result<Option<Diff>> {
        let (inspection, signed_as) = (self.inspection, self.delivery.signed_as(path));
        let (part, head) = (Part::File(signed_as), inspection.trees.root(Side::Head));
        let Some(found) = self.now.get(part).map(|_| contents_at(inspection, head, path)).transpose()?.flatten() else {
            return Ok(None);
        };
        let now = if let Contents::Bytes(bytes) = &found { Some(&bytes[..]) } else { None };
        let then = now.and_then(|_| self.signed_bytes(path).or_else(|| self.signed_bytes(signed_as)));
        let whole = |room: &mut PageBudget| whole_diff(&inspection.trees, path, &found, room).ok();
        Ok(self.text(Text { part, context: &[], then, now }, whole))
    }

    fn requirement(&mut self, edit: &RequirementEdit) -> Option<Diff> {
        let RequirementEdit { capability, id, after, .. } = edit;
        let signed = self.signed_living_spec(capability).requirements.iter().find(|requirement| requirement.id == *id);
        let text = Text {
            then: signed.map(|requirement| requirement.text.clone().into_bytes()),
            part: Part::Requirement(capability, id),
            context: &[Part::RequirementBefore(capability, id), Part::Section(capability, id)],
            now: after.as_ref().map(|requirement| requirement.text.as_bytes()),
        };
        self.text(text, |room| Some(requirement_diff(edit, room)))
    }

    fn outside(&mut self, moved: &[(Id, String)]) -> Option<Diff> {
        let delivery = self.delivery;
        let (capability, (_, after)) = delivery.spec.content.capability.as_ref().zip(delivery.outside.as_ref())?;
        let sections = moved.iter().map(|(id, _)| Part::Section(capability, id));
        let context: Vec<Part<'_>> = sections.chain([Part::OutsideBefore(capability)]).collect();
        let text = Text {
            then: Some(self.signed_living_spec(capability).outside.clone().into_bytes()),
            part: Part::Outside(capability),
            context: &context,
            now: Some(after.as_bytes()),
        };
        self.text(text, |room| outside_diff(delivery, moved, room))
    }

    /// `None` if it is unchanged, or is not bound by this phase.
    fn text(&mut self, text: Text<'_>, whole: impl Fn(&mut PageBudget) -> Option<Diff>) -> Option<Diff> {
        self.now.get(text.part)?;
        let is_same = |part: &Part<'_>| self.now.get(*part) == self.then.get(*part);
        let name = whole(&mut PageBudget::none())?.name;
        let then = text.then.filter(|bytes| self.then.get(text.part) == Some(&Digest::of(bytes).to_string()));
        let note = match (self.then.get(text.part), then) {
            (None, _) if self.then.is_whole => phrase("since.new-since-you-signed"),
            (Some(_), _) if !text.context.iter().all(is_same) => phrase("since.moved"),
            (Some(_), _) if is_same(&text.part) => {
                self.unchanged.push(name);
                return None;
            }
            (_, Some(then)) => {
                return Some(
                    Diff::prose(name, Some(&then), text.now, &mut self.room)
                        .noting(phrase("since.compares-what-you-signed")),
                );
            }
            (_, None) => phrase("since.gone"),
        };
        whole(&mut self.room).map(|diff| diff.noting(note))
    }

    fn entry(&mut self, entry: &Entry, signed: Option<&Entry>) -> Result<Option<Diff>> {
        let merge_base = self.inspection.trees.root(Side::MergeBase);
        let (shown, from, note) = match (signed, self.signed_tree) {
            (Some(signed), _) if signed == entry => {
                self.unchanged.push(entry.path.to_string());
                return Ok(None);
            }
            (None, _) => (entry.clone(), merge_base, phrase("since.new-since-you-signed")),
            (Some(signed), _) if signed.old != entry.old => (entry.clone(), merge_base, phrase("since.moved")),
            (Some(signed), Some(tree)) if self.still_has(signed) => {
                (Entry { old: signed.new, ..entry.clone() }, tree, phrase("since.compares-what-you-signed"))
            }
            (Some(_), _) => (entry.clone(), merge_base, phrase("since.gone")),
        };
        Ok(Some(entry_diff(self.inspection, self.delivery, &shown, from, &mut self.room)?.noting(note)))
    }

    fn still_has(&self, signed: &Entry) -> bool {
        match signed.new {
            Some(Version::File(digest) | Version::Executable(digest) | Version::Link(digest)) => {
                self.signed_bytes(&signed.path).is_some_and(|bytes| Digest::of(bytes) == digest)
            }
            Some(Version::Submodule(_)) | None => true,
        }
    }

    fn signed_living_spec(&mut self, capability: &Capability) -> &LivingSpec {
        let is_unread = !self.living_specs.contains_key(capability);
        let bytes = is_unread.then(|| self.signed_bytes(&paths::living_spec(capability))).flatten();
        let parse = || bytes.and_then(|bytes| LivingSpec::parse(&bytes).ok()).unwrap_or_default();
        self.living_specs.entry(capability.clone()).or_insert_with(parse)
    }

    /// A commit that was rewritten may have been pruned in part, so failing to read it is no error.
    fn signed_bytes(&self, path: &RepoPath) -> Option<Vec<u8>> {
        match contents_at(self.inspection, self.signed_tree?, path).ok()?? {
            Contents::Bytes(bytes) => Some(bytes),
            Contents::TooLarge(_) => None,
        }
    }
}
