//! A spec that lands before its code: as it lands, and as it stands afterwards for its parts to inherit.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    Code, Delivery, Files, Finding, Folder, Side, SpecEdit, Unreadable,
    document::{self, require},
};
use crate::{
    documents::{Kind, LivingSpec, MAX_DOCUMENT_BYTES, Place, Plan, Spec, paths},
    findings::{self, Changed},
    language::List,
    names::{Capability, Digest, Id, PhaseKind, RepoPath, Slug},
    subject::Change,
};

/// The digest of each document and requirement that a landed spec agrees to.
type AgreedText = BTreeMap<(RepoPath, Option<Id>), Digest>;

impl Delivery {
    /// Whether it is of `kind: spec`, and so has no code.
    pub fn is_spec(&self) -> bool {
        self.spec.content.kind == Kind::Spec
    }

    /// Whether it is a spec that leaves the planning to its parts. One that brings a design or tasks does not.
    pub fn is_unplanned(&self) -> bool {
        self.is_spec()
            && self.plan.as_ref().is_err_and(|fault| fault.code == Code::DocumentMissing)
            && (self.is_closed || self.folder_files(PhaseKind::Plan).next().is_none())
    }

    /// A closed delivery, on the text that the head has now. `None` unless it is of `kind: spec`.
    pub fn landed_spec(slug: &Slug, files: &dyn Files) -> Result<Result<Option<Self>, Box<Finding>>, Unreadable> {
        let spec = match require(files, paths::spec(slug), Spec::parse)? {
            Ok(spec) if spec.content.kind == Kind::Spec => spec,
            other => return Ok(other.map(|_| None)),
        };
        let living = living_specs_of(&spec.content, files, Side::Head)?;
        let plan = require(files, paths::plan(slug), Plan::parse)?;
        let mut landed = Self { is_closed: true, ..Self::new(slug.clone(), spec, plan, Change::default()) };
        landed.find_requirements(&living.iter().collect::<Vec<_>>());
        // It may have removed a requirement. If another delivery did, that shows in the subject.
        landed.spec_faults.retain(|fault| fault.code != Code::IdDangling);
        landed.read_folder(files)?;
        landed.read_sources(files)?;
        let living = landed.requirements.iter().map(|edit| paths::living_spec(&edit.capability));
        let in_folder = landed.folder.iter().flat_map(|folder| &folder.files).map(|file| &file.signed_as);
        landed.agreed_paths = living.chain(landed.spec.content.sources.iter().chain(in_folder).cloned()).collect();
        Ok(Ok(Some(landed)))
    }

    /// What this landed spec agrees to and `side` has changed since the merge base.
    pub(super) fn changed_on(&self, side: Side, files: &dyn Files) -> Result<List<Changed>, Unreadable> {
        let (then, now) = (self.agreed_text(Side::MergeBase, files)?, self.agreed_text(side, files)?);
        let changed: BTreeSet<_> = then.keys().chain(now.keys()).filter(|it| then.get(*it) != now.get(*it)).collect();
        Ok(List::from_iter(changed).map(|(path, id)| match id {
            Some(id) => Changed::RequirementIn { id: id.clone(), path: path.clone() },
            None => path.into(),
        }))
    }

    fn agreed_text(&self, side: Side, files: &dyn Files) -> Result<AgreedText, Unreadable> {
        let (spec, mut text) = (&self.spec.content, AgreedText::new());
        let folder = spec.from.as_ref().map(|named| Folder::read(named, side, files)).transpose()?;
        // Where it has no plan, a part's own approval binds the design and the tasks.
        for file in folder.into_iter().flatten().flat_map(|folder| folder.files) {
            if file.phase == PhaseKind::Spec || !self.is_unplanned() {
                text.insert((file.signed_as, None), Digest::of(file.content));
            }
        }
        let listed = spec.sources.iter().filter(|path| self.folder.as_ref().is_none_or(|it| !it.holds(path)));
        for path in [paths::spec(&self.slug), paths::plan(&self.slug)].iter().chain(listed) {
            let content = files.read(side, path, MAX_DOCUMENT_BYTES)?.into_content();
            text.extend(content.map(|bytes| ((path.clone(), None), Digest::of(bytes))));
        }
        let mut sought: BTreeSet<&Id> = spec.requirements.iter().collect();
        for SpecEdit { capability, after, .. } in living_specs_of(spec, files, side)?.iter().flatten() {
            for requirement in after.requirements.iter().filter(|it| sought.remove(&it.id)) {
                let [chapter, section] = requirement.headings.each_ref().map(|it| it.as_deref().unwrap_or_default());
                let chapter = if after.chapters.is_empty() { "" } else { chapter };
                let digest = Digest::of([chapter, section, &requirement.text].join("\n"));
                text.insert((paths::living_spec(capability), Some(requirement.id.clone())), digest);
            }
        }
        Ok(text)
    }

    /// Its parts will find each requirement by its id alone, and that must lead to the one that product signs.
    pub(super) fn ambiguous_requirements(&self, files: &dyn Files) -> Result<Vec<Finding>, Unreadable> {
        let kept = self.requirements.iter().filter(|edit| edit.after.is_some());
        let signed: BTreeSet<(&Capability, &Id)> = kept.map(|edit| (&edit.capability, &edit.id)).collect();
        let mut sought: BTreeSet<&Id> = self.requirements.iter().map(|edit| &edit.id).collect();
        let mut faults = Vec::new();
        for SpecEdit { capability, after, .. } in
            living_specs_of(&self.spec.content, files, Side::Head)?.iter().flatten()
        {
            let found = after.requirements.iter().map(|it| &it.id).filter(|id| sought.remove(*id));
            let others = found.filter(|id| !signed.contains(&(capability, *id)));
            faults.extend(others.map(|id| findings::requirement_ambiguous(id, capability)));
        }
        Ok(faults)
    }
}

/// The living specs that hold a spec's requirements, unedited: that of its capability, then others while one is lacking.
fn living_specs_of(
    spec: &Spec,
    files: &dyn Files,
    side: Side,
) -> Result<Vec<Result<SpecEdit, Box<Finding>>>, Unreadable> {
    let read = |capability: &Capability| {
        let found = document::read(files, side, paths::living_spec(capability), LivingSpec::parse)?;
        let content = found.map(|found| found.map(|document| document.content).unwrap_or_default());
        Ok(content.map(|after| SpecEdit { capability: capability.clone(), before: after.clone(), after }))
    };
    let strike_off = |sought: &mut BTreeSet<&Id>, edit: &SpecEdit| {
        edit.after.requirements.iter().filter(|requirement| sought.remove(&requirement.id)).count()
    };
    let mut sought: BTreeSet<&Id> = spec.requirements.iter().collect();
    let mut found = Vec::from_iter(spec.capability.as_ref().map(read).transpose()?);
    for own in found.iter().flatten() {
        strike_off(&mut sought, own);
    }
    let others = if sought.is_empty() { Vec::new() } else { files.list(side, &RepoPath::new(paths::SPECS))? };
    for path in others {
        let Place::LivingSpec(capability) = Place::of(&path) else { continue };
        if !sought.is_empty() && spec.capability.as_ref() != Some(&capability) {
            found.extend(read(&capability)?.ok().filter(|other| strike_off(&mut sought, other) > 0).map(Ok));
        }
    }
    Ok(found)
}
