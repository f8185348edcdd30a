//! Whether a revert is the inverse of what landed. Its lane admits nothing else.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    Candidate, Delivery, Files, RequirementEdit, Side, Undoing, Unreadable, carried::is_carried, case::Case,
    progress::undone::Reverts,
};
use crate::{
    documents::{Kind, Place, Requirement, paths},
    findings::Detail,
    language::List,
    names::{Capability, RepoPath, Slug},
    subject::Change,
    text::same_lines,
};

/// A delivery as it landed. `files` holds the two sides of its `change`.
pub struct AsLanded<'a> {
    pub delivery: &'a Delivery,
    pub change: &'a Change,
    pub files: &'a dyn Files,
}

impl Candidate {
    /// Each claimed revert, with the delivery that it names.
    pub fn reverts(&self) -> impl Iterator<Item = (&Delivery, &Slug)> {
        let reverts = self.deliveries.iter().filter(|delivery| delivery.spec.content.kind == Kind::Revert);
        reverts.filter_map(|delivery| Some((delivery, delivery.spec.content.reverts.as_ref()?)))
    }
}

impl Undoing {
    pub fn compare(revert: &Delivery, files: &dyn Files, landed: &AsLanded<'_>) -> Result<Self, Unreadable> {
        let mut undoing = Self::default();
        if Reverts::since(landed.files, Side::Base, files)?.undo(&landed.delivery.slug) {
            return Ok(Self { is_repeat: true, ..undoing });
        }
        // A decision is history, and stays.
        for then in landed.change.entries().iter().filter(|it| !matches!(Place::of(&it.path), Place::Decision(_))) {
            let is_undone = match revert.change.get(&then.path) {
                Some(now) if (now.old, now.new) == (then.new, then.old) => true,
                Some(now) => is_carried((then, landed.files), (now, files), true)?,
                None => false,
            };
            undoing.note(then.path.clone(), is_undone);
        }
        // Of its folder, what has been archived or edited since may stay.
        for then in landed.delivery.signed_change.entries() {
            if files.version(Side::MergeBase, &then.path)? == then.new {
                undoing.note(then.path.clone(), revert.change.get(&then.path).is_some_and(|now| now.new == then.old));
            }
        }
        let named = [revert, landed.delivery].into_iter().flat_map(|delivery| {
            delivery.requirements.iter().map(|edit| &edit.capability).chain(&delivery.spec.content.capability)
        });
        for capability in named.collect::<BTreeSet<_>>() {
            undoing.note(paths::living_spec(capability), restores(revert, landed.delivery, capability));
        }
        Ok(undoing)
    }

    /// For when only the bounds of a step are sought, and no verdict on it.
    pub fn taken_on_trust(change: &Change) -> Self {
        Self { undone: change.paths().cloned().collect(), ..Self::default() }
    }

    fn note(&mut self, path: RepoPath, is_undone: bool) {
        if is_undone { &mut self.undone } else { &mut self.left }.insert(path);
    }
}

/// Whether the revert puts back each requirement that `landed` changed in a living spec, and changes no other. The text
/// outside requirements may stay, since later deliveries share it.
fn restores(revert: &Delivery, landed: &Delivery, capability: &Capability) -> bool {
    let [now, then] = [revert, landed].map(|delivery| {
        let edits = delivery.requirements.iter().filter(|edit| edit.capability == *capability && edit.is_change());
        edits.map(|edit| (&edit.id, edit)).collect::<BTreeMap<_, _>>()
    });
    let is_same = |one: &Option<Requirement>, other: &Option<Requirement>| match (one, other) {
        (Some(one), Some(other)) => same_lines(&one.text, &other.text) && one.headings == other.headings,
        (one, other) => one.is_none() && other.is_none(),
    };
    let is_inverse = |(now, then): (&&RequirementEdit, &&RequirementEdit)| {
        is_same(&now.before, &then.after) && is_same(&now.after, &then.before)
    };
    let [outside_now, outside_then] = [revert, landed].map(|delivery| {
        delivery.outside.as_ref().filter(|_| delivery.spec.content.capability.as_ref() == Some(capability))
    });
    let restores_outside = outside_now.is_none_or(|(before, after)| {
        outside_then.is_some_and(|(old, new)| same_lines(before, new) && same_lines(after, old))
    });
    now.keys().eq(then.keys()) && now.values().zip(then.values()).all(is_inverse) && restores_outside
}

impl Case<'_> {
    /// The paths at which a revert is not known to be the inverse of what landed. Exempt paths do not matter, and nor
    /// does a new decision that comes with a change to the contract, since that has its own approval.
    pub fn not_inverse(&self) -> BTreeSet<&RepoPath> {
        if self.delivery.spec.content.kind != Kind::Revert {
            return BTreeSet::new();
        }
        let Some(Undoing { undone, left, is_repeat: false }) = self.undoing() else {
            return self.touched().chain([&self.delivery.spec.path]).collect();
        };
        let decisions = if self.change.get(&paths::contract()).is_some() { &self.delivery.decisions[..] } else { &[] };
        let is_new_decision = |path: &RepoPath| decisions.iter().any(|decision| decision.path == *path);
        let extra = self.touched().filter(|path| !undone.contains(path) && !is_new_decision(path));
        extra.chain(left).filter(|path| !self.gate.is_exempt(path)).collect()
    }

    /// Why the delivery misses each lane of its kind.
    pub fn lanes_missed(&self) -> Vec<Detail> {
        let not_inverse = self.not_inverse();
        let outside = self.lanes().filter_map(|lane| {
            let paths: Vec<_> = self.outside(lane).into_iter().filter(|path| !not_inverse.contains(path)).collect();
            (!paths.is_empty()).then(|| Detail::OutsideLane { kind: lane.kind, paths: List::of(paths) })
        });
        let of = self.delivery.spec.content.reverts.clone();
        let of = of.filter(|_| !not_inverse.is_empty() && self.lanes().next().is_some());
        let unlike = of.map(|slug| match self.undoing() {
            None => Detail::LandingUnknown { slug },
            Some(undoing) if undoing.is_repeat => Detail::AlreadyReverted { slug },
            Some(_) => Detail::NotInverse { slug, paths: List::of(not_inverse.iter().copied()) },
        });
        outside.chain(unlike).collect()
    }

    fn undoing(&self) -> Option<&Undoing> {
        self.gate.candidate.undoings.get(&self.delivery.slug)
    }
}
