//! Promoting a branch that accepted steps have landed on. Each step is judged like any branch. What is left is to show
//! that the steps add up to the promotion, so that no merge among them rolls the base back or drops half a delivery.

use std::{collections::BTreeMap, fmt};

use super::{Files, Finding, Gate, Side, SpecEdit, Unreadable};
use crate::{
    documents::{LivingSpec, Place},
    names::{Capability, Digest, Id, RepoPath},
    subject::{Change, Entry},
    wording,
};

/// A change, in the units that merge apart: whole files, and the parts of living specs.
#[derive(Debug, Clone, Default)]
pub struct Edits(BTreeMap<Unit, Edit>);

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Unit {
    path: RepoPath,
    part: Part,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Part {
    Whole,
    Outside,
    Requirement(Id),
    /// The heading above a requirement.
    Section(Id),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
struct Edit {
    old: Option<Digest>,
    new: Option<Digest>,
}

impl Edits {
    /// `files` holds the change's two sides as [`Side::Fork`] and [`Side::Head`].
    pub fn read(change: &Change, files: &dyn Files) -> Result<Self, Unreadable> {
        let mut edits = BTreeMap::new();
        for Entry { path, old, new } in change.entries() {
            let mut parts = match Place::of(path) {
                Place::LivingSpec(capability) => {
                    SpecEdit::read(files, &capability, Side::Head)?.map(|edit| edited_parts(&edit)).unwrap_or_default()
                }
                _ => Vec::new(),
            };
            if parts.is_empty() {
                let [old, new] = [old, new].map(|side| side.map(|version| Digest::of(version.to_string())));
                parts.push((Part::Whole, Edit { old, new }));
            }
            edits.extend(parts.into_iter().map(|(part, edit)| (Unit { path: path.clone(), part }, edit)));
        }
        Ok(Self(edits))
    }

    /// Each unit must lead from its old content to its new one through the last of `steps` that touch it, with no gap.
    pub fn unchained(&self, steps: &[Self]) -> Option<Finding> {
        let mut reached: BTreeMap<&Unit, Option<Digest>> = BTreeMap::new();
        for (unit, link) in steps.iter().flat_map(|step| &step.0) {
            let starts_at_base = self.0.get(unit).is_some_and(|whole| whole.old == link.old);
            if reached.remove(unit) == Some(link.old) || starts_at_base {
                reached.insert(unit, link.new);
            }
        }
        let broken = self.0.iter().filter(|(unit, whole)| reached.get(unit) != Some(&whole.new)).map(|(unit, _)| unit);
        let broken: Vec<&Unit> = broken.collect();
        broken.first().map(|first| wording::promotion_unchained(&first.path, &broken))
    }

    /// A merge commit must land exactly what its branch changed: no more, and no less.
    pub fn altered_in(&self, merge: &Self) -> Option<Finding> {
        let altered = self.0.iter().filter(|(unit, edit)| merge.0.get(unit) != Some(edit)).map(|(unit, _)| unit);
        merge_altered(altered.chain(merge.0.keys().filter(|unit| !self.0.contains_key(unit))))
    }
}

impl Gate<'_> {
    /// What blocks a promotion although all of its `steps` are accepted. The candidate is the whole branch.
    pub fn faults_of_promotion(&self, whole: &Edits, steps: &[Edits]) -> Vec<Finding> {
        let of_branch = self.missing_policy().into_iter().chain(self.candidate.findings.iter().cloned());
        of_branch.chain(whole.unchained(steps)).collect()
    }

    /// Judges a merge of the base into the branch being promoted, which may bring only what the base itself changed.
    /// Returns what it adds to the chain: its own edits of exempt paths, on top of the base's content.
    pub fn back_merge(&self, merge: &Edits, of_base: &Edits) -> Result<Edits, Box<Finding>> {
        let own = merge.0.iter().filter(|(unit, edit)| of_base.0.get(unit) != Some(edit));
        let (exempt, unsigned): (Vec<_>, Vec<_>) = own.partition(|(unit, _)| self.is_exempt(&unit.path));
        if let Some(finding) = merge_altered(unsigned.into_iter().map(|(unit, _)| unit)) {
            return Err(Box::new(finding));
        }
        let on_base = |(unit, edit): (&Unit, &Edit)| {
            (unit.clone(), Edit { old: of_base.0.get(unit).map_or(edit.old, |theirs| theirs.new), new: edit.new })
        };
        Ok(Edits(exempt.into_iter().map(on_base).collect()))
    }
}

fn edited_parts(edit: &SpecEdit) -> Vec<(Part, Edit)> {
    let [before, after] = [&edit.before, &edit.after].map(|side| parts_of(side, &edit.capability));
    let parts = before.keys().chain(after.keys().filter(|part| !before.contains_key(part)));
    let edits =
        parts.map(|part| (part.clone(), Edit { old: before.get(part).copied(), new: after.get(part).copied() }));
    edits.filter(|(_, edit)| edit.old != edit.new).collect()
}

fn parts_of(spec: &LivingSpec, capability: &Capability) -> BTreeMap<Part, Digest> {
    // As everywhere in a living spec, other line endings are no edit.
    let of_lines = |text: &str| Digest::of(text.lines().collect::<Vec<_>>().join("\n"));
    let mut parts = BTreeMap::from([(Part::Outside, of_lines(spec.outside_beyond_title(capability)))]);
    for requirement in &spec.requirements {
        parts.insert(Part::Requirement(requirement.id.clone()), of_lines(&requirement.text));
        parts.extend(requirement.section.as_ref().map(|it| (Part::Section(requirement.id.clone()), Digest::of(it))));
    }
    parts
}

fn merge_altered<'a>(units: impl Iterator<Item = &'a Unit>) -> Option<Finding> {
    let units: Vec<&Unit> = units.collect();
    units.first().map(|first| wording::merge_altered(&first.path, &units))
}

impl fmt::Display for Unit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let path = &self.path;
        match &self.part {
            Part::Whole => path.fmt(f),
            Part::Outside => write!(f, "the text outside any requirement in {path}"),
            Part::Requirement(id) => write!(f, "{id} in {path}"),
            Part::Section(id) => write!(f, "the heading above {id} in {path}"),
        }
    }
}
