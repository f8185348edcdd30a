//! A claimed delivery as the tree has it, and the manifests that follow from that alone.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    Branch, Document, Files, Finding, Folder, InLane, RequirementEdit, Side, SpecDelta, SpecEdit, Unreadable,
    document::require,
};
use crate::{
    documents::{Assertion, Criterion, Decision, Kind, Mistake, Place, Plan, Requirement, Spec, Specification, paths},
    findings,
    names::{Capability, Digest, Id, Phase, PhaseKind, RepoPath, Slug},
    subject::{Change, Manifest, Part, Realm},
};

#[derive(Debug, Clone)]
pub struct Delivery {
    pub slug: Slug,
    pub spec: Document<Spec>,
    /// A spec can be signed before the plan is written.
    pub plan: Result<Document<Plan>, Box<Finding>>,
    /// The listed requirements that exist.
    pub requirements: Vec<RequirementEdit>,
    /// The folder that it names under `from:`.
    pub folder: Option<Folder>,
    /// What that folder's specs do to OpenSpec's main specs.
    pub deltas: Vec<SpecDelta>,
    /// The specs that it names under `sources:`, and those of its folder.
    pub sources: Vec<Document<Specification>>,
    /// What the sources declare, in the shape of a living spec. For a part, its share of its parent's requirements.
    pub sourced: Vec<Requirement>,
    /// For each assertion of its criteria, the line that bears it out, or why it is false.
    pub assertions: BTreeMap<Assertion, Result<usize, Mistake>>,
    /// Its capability's text outside any requirement, before and after, if the branch changes it.
    pub outside: Option<(String, String)>,
    /// The heading that each requirement is now under, where that change of outside text gave it another.
    pub(super) resectioned: Vec<(Id, Option<String>)>,
    /// The headings above requirements, in living specs that have several of level 1.
    pub(super) headings: Vec<(Capability, Id, String)>,
    /// The entries that the plan's scope matches. For a spec with no code, those of its sources.
    pub change: Change,
    /// The entries that its spec and plan approvals account for, outside `.countersign/`.
    pub signed_change: Change,
    /// The decisions that it adds.
    pub decisions: Vec<Document<Decision>>,
    /// The landed spec that it is a part of.
    pub parent: Option<Box<Self>>,
    /// The named lane that stands for its documents. Its `spec` and `plan` are then made from that, and are in no tree.
    pub lane: Option<InLane>,
    /// It is a landed spec, read on the text that is there now. No branch claims it.
    pub is_closed: bool,
    /// For a landed spec, the part that would inherit its approvals.
    pub judged_for: Option<Slug>,
    /// For a landed spec, the files that hold what it agrees to.
    pub(super) agreed_paths: BTreeSet<RepoPath>,
    /// It is a fix that writes the first requirement of its capability, where there was none to break.
    pub(super) is_first_fix: bool,
    /// What is wrong with the things that the spec refers to.
    pub(super) spec_faults: Vec<Finding>,
    pub(super) decision_faults: Vec<Finding>,
}

pub(super) type LivingSpecs = BTreeMap<Capability, Result<SpecEdit, Box<Finding>>>;

impl Delivery {
    pub(super) fn read(
        slug: Slug,
        spec: Document<Spec>,
        living: &LivingSpecs,
        branch: &Branch,
        files: &dyn Files,
    ) -> Result<Self, Unreadable> {
        if let Some(parent) = spec.content.implements.clone().filter(|_| spec.content.kind != Kind::Spec) {
            return Self::read_part(slug, spec, &parent, branch, files);
        }
        let plan = require(files, paths::plan(&slug), Plan::parse)?;
        let change = match spec.content.kind {
            Kind::Spec => branch.change.filtered(|path| spec.content.sources.binary_search(path).is_ok()),
            _ => Self::within_scope(&plan, branch),
        };
        let own = spec.content.capability.as_ref().and_then(|capability| living.get(capability));
        let outside = own.and_then(|edit| edit.as_ref().ok()).filter(|edit| edit.outside_changed());
        let mut delivery = Self {
            outside: outside.map(|edit| (edit.before.outside.clone(), edit.after.outside.clone())),
            resectioned: outside.map(SpecEdit::resectioned).unwrap_or_default(),
            ..Self::new(slug, spec, plan, change)
        };
        // A requirement is sought in the delivery's own capability, then in the living specs that the branch changes.
        let changed = living.iter().filter(|(name, _)| branch.change.get(&paths::living_spec(name)).is_some());
        delivery.find_requirements(&own.into_iter().chain(changed.map(|(_, edit)| edit)).collect::<Vec<_>>());
        let unspecified = own.and_then(|edit| edit.as_ref().ok()).filter(|edit| edit.before.requirements.is_empty());
        delivery.is_first_fix = delivery.spec.content.kind == Kind::Fix
            && unspecified
                .is_some_and(|own| matches!(&delivery.requirements[..], [it] if it.capability == own.capability));
        if delivery.is_spec() {
            delivery.spec_faults.extend(delivery.ambiguous_requirements(files)?);
        }
        if let Spec { kind: Kind::Revert, reverts: Some(of), .. } = &delivery.spec.content {
            delivery.spec_faults.extend(Self::misnamed_revert(&delivery.slug, of, files)?);
        }
        delivery.read_folder(files)?;
        delivery.read_sources(files)?;
        delivery.take_folder_entries(branch, files)?;
        delivery.check_assertions(files)?;
        delivery.read_decisions(files)?;
        Ok(delivery)
    }

    /// A delivery with none of what its documents refer to.
    pub(super) fn new(
        slug: Slug,
        spec: Document<Spec>,
        plan: Result<Document<Plan>, Box<Finding>>,
        change: Change,
    ) -> Self {
        Self {
            outside: None,
            resectioned: Vec::new(),
            headings: Vec::new(),
            requirements: Vec::new(),
            folder: None,
            deltas: Vec::new(),
            signed_change: Change::default(),
            sources: Vec::new(),
            sourced: Vec::new(),
            assertions: BTreeMap::new(),
            decisions: Vec::new(),
            spec_faults: Vec::new(),
            decision_faults: Vec::new(),
            parent: None,
            lane: None,
            is_closed: false,
            judged_for: None,
            is_first_fix: false,
            agreed_paths: BTreeSet::new(),
            slug,
            spec,
            plan,
            change,
        }
    }

    pub(super) fn within_scope(plan: &Result<Document<Plan>, Box<Finding>>, branch: &Branch) -> Change {
        let is_in_scope = |path: &RepoPath| plan.as_ref().is_ok_and(|plan| plan.content.scope.matches(path));
        branch.change.filtered(|path| is_in_scope(path) && !super::is_document(path))
    }

    /// Takes each requirement from the first living spec that has it. One that moves to another is bound in both.
    pub(super) fn find_requirements(&mut self, searched: &[&Result<SpecEdit, Box<Finding>>]) {
        let readable: Vec<_> = searched.iter().copied().flatten().map(|edit| (edit, edit.requirements())).collect();
        let unreadable = searched.iter().find_map(|edit| edit.as_ref().err());
        for id in &self.spec.content.requirements {
            let mut found = readable.iter().filter_map(|(edit, all)| {
                let (before, after) = all.get(id)?;
                let (capability, id) = (edit.capability.clone(), id.clone());
                Some(RequirementEdit {
                    capability,
                    id,
                    before: before.cloned(),
                    after: after.cloned(),
                    has_chapters: edit.has_chapters(),
                })
            });
            let Some(first) = found.next() else {
                let dangling = || findings::requirement_undeclared(&self.spec.path, id);
                self.spec_faults.push(unreadable.map_or_else(dangling, |fault| Finding::clone(fault)));
                continue;
            };
            let other_end = found.find(|other| other.moves_to(&first) || first.moves_to(other));
            self.requirements.extend([first].into_iter().chain(other_end));
        }
        self.spec_faults.dedup();
        for (edit, _) in readable {
            let listed = self.requirements.iter().filter(|it| it.capability == edit.capability);
            let listed: BTreeSet<&Id> = listed.map(|it| &it.id).collect();
            let binds_outside =
                self.outside.is_some() && self.spec.content.capability.as_ref() == Some(&edit.capability);
            let headings = edit.headings_to_bind(|id| listed.contains(id), binds_outside).into_iter();
            self.headings.extend(headings.map(|(id, text)| (edit.capability.clone(), id, text)));
        }
    }

    pub(super) fn read_decisions(&mut self, files: &dyn Files) -> Result<(), Unreadable> {
        let with_id = |path: &RepoPath| match Place::of(path) {
            Place::Decision(id) => Some((id, path.clone())),
            _ => None,
        };
        let added = self.change.entries().iter().filter(|entry| entry.old.is_none());
        let added: Vec<_> = added.filter_map(|entry| with_id(&entry.path)).collect();
        if added.is_empty() {
            return Ok(());
        }
        let on_base = files.list(Side::Base, &RepoPath::new(paths::DECISIONS))?;
        let mut taken: BTreeMap<Id, RepoPath> = on_base.iter().filter_map(with_id).collect();
        for (id, path) in added {
            if let Some(other) = taken.insert(id.clone(), path.clone()) {
                self.decision_faults.push(findings::decision_id_taken(&id, &path, &other));
                continue;
            }
            match require(files, path, |bytes| Decision::parse(id, bytes))? {
                Ok(decision) => {
                    self.decision_faults
                        .extend(findings::unfinished_decision(&decision.path, &decision.content.unfinished));
                    self.decisions.push(decision);
                }
                Err(fault) => self.decision_faults.push(*fault),
            }
        }
        Ok(())
    }

    /// The listed requirements, as they stand after the change, then those of the sources.
    pub(super) fn agreed_requirements(&self) -> impl Iterator<Item = &Requirement> {
        self.requirements.iter().filter_map(|edit| edit.after.as_ref()).chain(&self.sourced)
    }

    pub fn criteria(&self) -> impl Iterator<Item = (&Requirement, &Criterion)> {
        self.agreed_requirements()
            .flat_map(|requirement| requirement.criteria.iter().map(move |criterion| (requirement, criterion)))
    }

    /// The unlisted requirements that its change of outside text puts under other headings, each with those headings.
    pub fn moved_with_outside_text(&self) -> Vec<(Id, String)> {
        let sections = self.resectioned.iter().map(|(id, section)| (id, section.clone().unwrap_or_default()));
        let headings = self.headings.iter().map(|(_, id, text)| (id, text.trim().replace('\n', " > ")));
        let moved: BTreeMap<&Id, String> = sections.chain(headings).filter(|_| self.outside.is_some()).collect();
        let listed: BTreeSet<&Id> = self.requirements.iter().map(|edit| &edit.id).collect();
        moved.into_iter().filter(|(id, _)| !listed.contains(id)).map(|(id, place)| (id.clone(), place)).collect()
    }

    /// Whether its spec subject binds a change to this living spec.
    pub(super) fn edits(&self, capability: &Capability) -> bool {
        (self.outside.is_some() && self.spec.content.capability.as_ref() == Some(capability))
            || self.requirements.iter().any(|edit| edit.capability == *capability && edit.is_change())
    }

    pub(super) fn spec_manifest(&self, realm: Realm<'_>) -> Manifest {
        let mut manifest =
            Manifest::new(Phase::Spec).within(realm, &self.slug).with(Part::File(&self.spec.path), self.spec.digest);
        for RequirementEdit { capability, id, before, after, .. } in &self.requirements {
            let text = |side: &Option<Requirement>| side.as_ref().map(|requirement| Digest::of(&requirement.text));
            manifest = manifest
                .with_optional(Part::RequirementBefore(capability, id), text(before))
                .with_optional(Part::Requirement(capability, id), text(after));
            if let Some(section) = after.as_ref().and_then(|requirement| requirement.section.as_ref()) {
                manifest = manifest.with(Part::Section(capability, id), section);
            }
        }
        for source in &self.sources {
            let path = self.signed_as(&source.path);
            manifest = manifest.with(Part::File(path), source.digest);
            // The same bytes once gave other criteria, so a signature must say which of the two lists it is on.
            if source.content.is_revised() {
                let ids: Vec<&str> = source.content.criteria.iter().map(|criterion| criterion.id.as_str()).collect();
                manifest = manifest.with(Part::Criteria(path), Digest::of(ids.join("\n")));
            }
        }
        for delta in self.deltas.iter().filter(|delta| !delta.replaced().is_empty()) {
            manifest = manifest.with(Part::Before(&delta.main_spec), Digest::of(delta.replaced()));
        }
        if let (Some(capability), Some((before, after))) = (&self.spec.content.capability, &self.outside) {
            manifest = manifest
                .with(Part::OutsideBefore(capability), Digest::of(before))
                .with(Part::Outside(capability), Digest::of(after));
            for (id, section) in &self.resectioned {
                manifest = manifest.with(Part::Section(capability, id), section.as_deref().unwrap_or_default());
            }
        }
        self.bind_folder(PhaseKind::Spec, manifest)
    }

    pub(super) fn bind_headings(&self, manifest: Manifest) -> Manifest {
        let is_bound = |id: &Id| self.outside.is_some() || self.spec.content.requirements.contains(id);
        let bound = self.headings.iter().filter(|(_, id, _)| is_bound(id));
        bound.fold(manifest, |manifest, (capability, id, text)| manifest.with(Part::Headings(capability, id), text))
    }

    pub(super) fn plan_manifest(&self, spec_subject: Digest, plan: &Document<Plan>) -> Manifest {
        let manifest = Manifest::new(Phase::Plan).with(Part::SpecSubject, spec_subject);
        self.bind_folder(PhaseKind::Plan, manifest.with(Part::File(&plan.path), plan.digest))
    }

    pub(super) fn decision_manifest(&self, realm: Realm<'_>, decision: &Document<Decision>) -> Manifest {
        let manifest = Manifest::new(Phase::Decision(decision.content.id.clone()))
            .within(realm, &self.slug)
            .with(Part::File(&decision.path), decision.digest);
        let Some(contract) = self.change.get(&paths::contract()) else { return manifest };
        let version = |side: Option<_>| side.as_ref().map_or_else(|| "absent".into(), ToString::to_string);
        manifest
            .with(Part::Before(&contract.path), version(contract.old))
            .with(Part::File(&contract.path), version(contract.new))
    }

    /// The tests that the plan, or the spec itself, names for each criterion.
    pub fn proofs(&self) -> BTreeMap<&Id, Vec<&str>> {
        let mut proofs: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for proof in self.plan.iter().flat_map(|plan| &plan.content.proofs) {
            proofs.entry(&proof.criterion).or_default().push(proof.test.as_str());
        }
        for (_, Criterion { id, evidence, .. }) in self.criteria() {
            evidence.tests.iter().for_each(|test| proofs.entry(id).or_default().push(test));
        }
        proofs
    }
}
