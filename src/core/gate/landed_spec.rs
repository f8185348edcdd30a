//! A spec that lands before its code: as it lands, and as it stands afterwards for its parts to inherit.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    Code, Delivery, Files, Finding, Side, SpecEdit, Unreadable,
    document::{self, require},
};
use crate::{
    documents::{FolderMember, Kind, LivingSpec, Place, Plan, Spec, paths},
    findings::{self, Changed},
    language::List,
    names::{Capability, Digest, Id, PhaseKind, RepoPath, Slug},
    subject::Change,
};

/// The digest of each requirement that a landed spec agrees to, by its file and its id.
type AgreedRequirements = BTreeMap<(RepoPath, Id), Digest>;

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
        let mut paths = self.signed_files_changed_on(side, files)?;
        // Where it has no plan, a part's own approval binds the design and the tasks.
        if let Some(named) = self.spec.content.from.as_ref().filter(|_| self.is_unplanned()) {
            let is_products = |name: &[u8]| FolderMember::new(name).phase() == PhaseKind::Spec;
            paths.retain(|path| path.below(named.path().as_bytes()).is_none_or(is_products));
        }
        for path in [paths::spec(&self.slug), paths::plan(&self.slug)] {
            paths.extend((!files.is_unchanged(side, &path)?).then_some(path));
        }
        let (then, now) = (self.agreed_on(Side::MergeBase, files)?, self.agreed_on(side, files)?);
        let edited: BTreeSet<_> = then.keys().chain(now.keys()).filter(|it| then.get(*it) != now.get(*it)).collect();
        let edited = edited.into_iter().map(|(path, id)| Changed::RequirementIn { id: id.clone(), path: path.clone() });
        Ok(paths.iter().map(Changed::from).chain(edited).collect())
    }

    fn agreed_on(&self, side: Side, files: &dyn Files) -> Result<AgreedRequirements, Unreadable> {
        let (spec, mut text) = (&self.spec.content, AgreedRequirements::new());
        let mut sought: BTreeSet<&Id> = spec.requirements.iter().collect();
        for SpecEdit { capability, after, .. } in living_specs_of(spec, files, side)?.iter().flatten() {
            for requirement in after.requirements.iter().filter(|it| sought.remove(&it.id)) {
                let [chapter, section] = requirement.headings.each_ref().map(|it| it.as_deref().unwrap_or_default());
                let chapter = if after.chapters.is_empty() { "" } else { chapter };
                let digest = Digest::of([chapter, section, &requirement.text].join("\n"));
                text.insert((paths::living_spec(capability), requirement.id.clone()), digest);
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
