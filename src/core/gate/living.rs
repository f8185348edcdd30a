//! Living specs, which are bound requirement by requirement so that deliveries can share a file.

use std::collections::{BTreeMap, BTreeSet};

use super::{Delivery, Files, Finding, Side, Unreadable, document};
use crate::{
    documents::{LivingSpec, Requirement, paths},
    names::{Capability, Id},
    text::same_lines,
    wording,
};

/// One living spec at two points.
#[derive(Debug, Clone)]
pub struct SpecEdit {
    pub capability: Capability,
    pub before: LivingSpec,
    pub after: LivingSpec,
}

/// One requirement at the merge base and at the head. At least one side exists.
#[derive(Debug, Clone)]
pub struct RequirementEdit {
    pub capability: Capability,
    pub id: Id,
    pub before: Option<Requirement>,
    pub after: Option<Requirement>,
}

impl RequirementEdit {
    /// Whether this removes the requirement from one living spec, and `other` adds it to another.
    pub(super) fn moves_to(&self, other: &Self) -> bool {
        self.after.is_none() && other.before.is_none()
    }

    /// Whether the two sides differ in more than line endings. A delivery may list a requirement and leave it as it is.
    pub fn is_change(&self) -> bool {
        match (&self.before, &self.after) {
            (Some(old), Some(new)) => old.section != new.section || !same_lines(&old.text, &new.text),
            (old, new) => old.is_some() != new.is_some(),
        }
    }
}

impl SpecEdit {
    /// Reads the edit from the merge base to `side`.
    pub(super) fn read(
        files: &dyn Files,
        capability: &Capability,
        side: Side,
    ) -> Result<Result<Self, Box<Finding>>, Unreadable> {
        let at = |side| document::read(files, side, paths::living_spec(capability), LivingSpec::parse);
        let content = |found: Option<document::Document<LivingSpec>>| found.map(|it| it.content).unwrap_or_default();
        let (before, after) = (at(Side::Fork)?, at(side)?);
        Ok(after.and_then(|after| {
            Ok(Self { capability: capability.clone(), before: content(before?), after: content(after) })
        }))
    }

    /// Every requirement on either side.
    pub(super) fn requirements(&self) -> BTreeMap<&Id, (Option<&Requirement>, Option<&Requirement>)> {
        let mut sides: BTreeMap<_, _> = self.before.requirements.iter().map(|it| (&it.id, (Some(it), None))).collect();
        for requirement in &self.after.requirements {
            sides.entry(&requirement.id).or_default().1 = Some(requirement);
        }
        sides
    }

    /// The requirements that were added, edited, removed, or moved under another heading.
    pub fn edited(&self) -> BTreeSet<&Id> {
        let headings: BTreeSet<_> = self.before.requirements.iter().map(|it| &it.section).collect();
        let remaining: BTreeSet<_> = self.after.requirements.iter().map(|it| &it.section).collect();
        let outside_changed = self.outside_changed();
        // A heading that was itself reworded moves nothing, and is bound with the outside text.
        let reworded = |old, new| outside_changed && !remaining.contains(old) && !headings.contains(new);
        let sides = self.requirements().into_iter();
        sides
            .filter(|(_, sides)| match sides {
                (Some(old), Some(new)) => {
                    let moved = old.section != new.section && !reworded(&old.section, &new.section);
                    // Other line endings edit no requirement. Those that a delivery lists are still bound by byte.
                    moved || !same_lines(&old.text, &new.text)
                }
                _ => true,
            })
            .map(|(id, _)| id)
            .collect()
    }

    /// The requirements that were there before and are now under another heading, with that heading.
    pub(super) fn resectioned(&self) -> Vec<(Id, Option<String>)> {
        let kept = self.requirements().into_values().filter_map(|(old, new)| old.zip(new));
        kept.filter(|(old, new)| old.section != new.section)
            .map(|(_, new)| (new.id.clone(), new.section.clone()))
            .collect()
    }

    /// Blank lines do not count: those between two headings vanish from it once a requirement is put there.
    pub fn outside_changed(&self) -> bool {
        let [before, after] = [&self.before, &self.after].map(|side| {
            side.outside_beyond_title(&self.capability).lines().filter(|line| !line.trim_ascii().is_empty())
        });
        !before.eq(after)
    }

    /// What no claimed delivery answers for, in a file that the branch changes.
    pub(super) fn unclaimed(&self, deliveries: &[Delivery]) -> Vec<Finding> {
        let edits = deliveries.iter().flat_map(|delivery| &delivery.requirements);
        let claimed: BTreeSet<&Id> = edits.filter(|it| it.capability == self.capability).map(|it| &it.id).collect();
        let unlisted = self.edited().into_iter().filter(|id| !claimed.contains(id));
        let mut findings: Vec<_> = unlisted.map(|id| wording::requirement_unlisted(&self.capability, id)).collect();
        let has_delivery = deliveries.iter().any(|it| it.spec.content.capability.as_ref() == Some(&self.capability));
        if !has_delivery && (self.outside_changed() || (findings.is_empty() && claimed.is_empty())) {
            findings.push(wording::spec_text_unclaimed(&self.capability));
        }
        findings
    }

    /// What this edit and the base's edit of the same file both touch.
    pub(super) fn clash(&self, theirs: &Self) -> Vec<String> {
        let (edited, edited_there) = (self.edited(), theirs.edited());
        let mut both: Vec<String> = edited.intersection(&edited_there).map(|id| id.to_string()).collect();
        if both.is_empty() {
            both.extend(self.added_criteria().intersection(&theirs.added_criteria()).map(|id| id.to_string()));
        }
        if self.outside_changed() && theirs.outside_changed() {
            both.push("the text outside any requirement".into());
        }
        both
    }

    fn added_criteria(&self) -> BTreeSet<&Id> {
        let [before, after] = [&self.before, &self.after]
            .map(|side| side.requirements.iter().flat_map(|it| &it.criteria).map(|it| &it.id).collect::<BTreeSet<_>>());
        &after - &before
    }
}
