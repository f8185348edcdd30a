//! Living specs, which are bound requirement by requirement so that deliveries can share a file.

use std::collections::{BTreeMap, BTreeSet};

use super::{Files, Finding, Side, Unreadable, document};
use crate::{
    documents::{LivingSpec, Requirement, paths},
    findings::Changed,
    names::{Capability, Id},
    text::same_lines,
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
    /// Whether either side has level-1 headings beyond a title.
    pub has_chapters: bool,
}

impl RequirementEdit {
    /// Whether this removes the requirement from one living spec, and `other` adds it to another.
    pub(super) fn moves_to(&self, other: &Self) -> bool {
        self.after.is_none() && other.before.is_none()
    }

    /// The headings that one of its sides stands under, less a mere title.
    pub fn place_of(&self, Requirement { headings, .. }: &Requirement) -> Option<String> {
        let headings: Vec<&str> =
            headings.iter().skip(usize::from(!self.has_chapters)).flatten().map(String::as_str).collect();
        (!headings.is_empty()).then(|| headings.join(" > "))
    }

    /// Whether the two sides differ in more than line endings. A delivery may list a requirement and leave it as it is.
    pub fn is_change(&self) -> bool {
        match (&self.before, &self.after) {
            (Some(old), Some(new)) => self.place_of(old) != self.place_of(new) || !same_lines(&old.text, &new.text),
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
        let (before, after) = (at(Side::MergeBase)?, at(side)?);
        Ok(after.and_then(|after| {
            Ok(Self { capability: capability.clone(), before: content(before?), after: content(after) })
        }))
    }

    pub(super) fn has_chapters(&self) -> bool {
        !self.before.chapters.is_empty() || !self.after.chapters.is_empty()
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
        let sides = [&self.before, &self.after];
        let in_use = |level: usize| sides.map(|side| side.requirements.iter().map(|it| &it.headings[level]).collect());
        let [chapters, sections]: [[BTreeSet<_>; 2]; 2] = [in_use(0), in_use(1)];
        let outside_changed = self.outside_changed();
        // A heading that was itself reworded moves nothing, and is bound with the outside text.
        let is_same = |[before, after]: &[BTreeSet<_>; 2], old, new| {
            old == new || (outside_changed && !after.contains(old) && !before.contains(new))
        };
        let is_listed =
            |side: &LivingSpec, heading: &Option<String>| side.chapters.iter().any(|it| Some(it) == heading.as_ref());
        let keeps_chapter = |old, new| {
            let is_reworded =
                is_same(&chapters, old, new) && !is_listed(&self.after, old) && !is_listed(&self.before, new);
            !self.has_chapters() || old == new || is_reworded
        };
        let sides = self.requirements().into_iter();
        sides
            .filter(|(_, sides)| match sides {
                (Some(old), Some(new)) => {
                    let ([old_chapter, old_section], [new_chapter, new_section]) = (&old.headings, &new.headings);
                    let moved =
                        !keeps_chapter(old_chapter, new_chapter) || !is_same(&sections, old_section, new_section);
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

    /// Where the file has level-1 headings beyond a title, those above each requirement that is listed, or that a change
    /// of outside text gave others.
    pub(super) fn headings_to_bind(&self, is_listed: impl Fn(&Id) -> bool, binds_outside: bool) -> Vec<(Id, String)> {
        let has_moved =
            |old: Option<&Requirement>, new: &Requirement| old.is_some_and(|old| old.headings != new.headings);
        let kept = self.requirements().into_values().filter_map(|(old, new)| Some((old, new?)));
        kept.filter(|(old, new)| is_listed(&new.id) || (binds_outside && has_moved(*old, new)))
            .filter(|_| !self.after.chapters.is_empty())
            .map(|(_, new)| {
                (new.id.clone(), new.headings.each_ref().map(|it| it.as_deref().unwrap_or_default()).join("\n"))
            })
            .collect()
    }

    /// Blank lines do not count: those between two headings vanish from it once a requirement is put there.
    pub fn outside_changed(&self) -> bool {
        let [before, after] = [&self.before, &self.after].map(|side| {
            side.outside_beyond_title(&self.capability).lines().filter(|line| !line.trim_ascii().is_empty())
        });
        !before.eq(after)
    }

    /// What this edit and the base's edit of the same file both touch.
    pub(super) fn clash(&self, theirs: &Self) -> Vec<Changed> {
        let (edited, edited_there) = (self.edited(), theirs.edited());
        let named = |id: &&Id| Changed::Id { id: Id::clone(id) };
        let mut both: Vec<Changed> = edited.intersection(&edited_there).map(named).collect();
        if both.is_empty() {
            both.extend(self.added_criteria().intersection(&theirs.added_criteria()).map(named));
        }
        if self.outside_changed() && theirs.outside_changed() {
            both.push(Changed::Outside);
        }
        both
    }

    fn added_criteria(&self) -> BTreeSet<&Id> {
        let [before, after] = [&self.before, &self.after]
            .map(|side| side.requirements.iter().flat_map(|it| &it.criteria).map(|it| &it.id).collect::<BTreeSet<_>>());
        &after - &before
    }
}
