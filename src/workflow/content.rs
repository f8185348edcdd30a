//! Reading the documents and files that a signature binds, to show them.

use super::{Inspection, Result};
use crate::{
    documents::paths,
    dossier::{
        callout::Contents,
        diff::{Action, Diff, MAX_FILE_BYTES, Room},
        report::Content,
    },
    gate::{Delivery, RequirementEdit, Side},
    git::Kind,
    language::phrase,
    names::{GitId, Id, RepoPath},
    say,
    subject::{Change, Entry},
};

impl Inspection<'_> {
    pub(super) fn content(&self, delivery: &Delivery, change: &Change) -> Result<Content> {
        let room = &mut Room::default();
        let mut spec_diffs = Vec::from_iter(self.document(&delivery.spec.path, room)?);
        spec_diffs.extend(delivery.requirements.iter().map(|edit| requirement_diff(edit, room)));
        for source in &delivery.sources {
            spec_diffs.extend(self.document(&source.path, room)?);
        }
        spec_diffs.extend(outside_diff(delivery, &delivery.moved_with_outside_text(), room));
        let plan_diffs = Vec::from_iter(self.document(&paths::plan(&delivery.slug), room)?);
        let files =
            change.entries().iter().map(|entry| self.entry_diff(delivery, entry, self.trees.root(Side::Fork), room));
        Ok(Content { spec_diffs, plan_diffs, files: files.collect::<Result<_>>()? })
    }

    /// A document that is signed whole. It reads better without a plus before each line.
    pub(super) fn document(&self, path: &RepoPath, room: &mut Room) -> Result<Option<Diff>> {
        let Some(Contents::Bytes(bytes)) = self.contents(self.trees.root(Side::Head), path)? else { return Ok(None) };
        Ok(Some(Diff::prose(path, None, Some(&bytes), room).unmarked()))
    }

    /// The diff from the tree `old_root` to the head.
    pub(crate) fn entry_diff(
        &self,
        delivery: &Delivery,
        entry: &Entry,
        old_root: GitId,
        room: &mut Room,
    ) -> Result<Diff> {
        let side = |exists: bool, root| -> Result<Contents> {
            let found = if exists { self.contents(root, &entry.path)? } else { None };
            Ok(found.unwrap_or(Contents::Bytes(Vec::new())))
        };
        let contents = [side(entry.old.is_some(), old_root)?, side(entry.new.is_some(), self.trees.root(Side::Head))?];
        let commands = delivery.plan.as_ref().map_or(&[][..], |plan| &plan.content.commands);
        Ok(Diff::of_entry(entry, contents, commands, room))
    }

    /// What the file or link at `path` holds.
    pub(crate) fn contents(&self, root: GitId, path: &RepoPath) -> Result<Option<Contents>> {
        let found = self.trees.find(root, path)?.filter(|item| !matches!(item.kind, Kind::Folder | Kind::Submodule));
        let Some(item) = found else { return Ok(None) };
        let objects = self.trees.objects();
        Ok(Some(match objects.small_blob(item.id, MAX_FILE_BYTES)? {
            Some(bytes) => Contents::Bytes(bytes),
            None => Contents::TooLarge(objects.size(item.id)?),
        }))
    }
}

pub(super) fn requirement_diff(edit: &RequirementEdit, room: &mut Room) -> Diff {
    let RequirementEdit { capability, id, before, after, .. } = edit;
    let [old, new] = [before, after].map(|side| side.as_ref().map(|requirement| requirement.text.as_bytes()));
    let mut diff =
        Diff::prose(say!("content.requirement-in-file", id, path = paths::living_spec(capability)), old, new, room);
    let [was, is] = [before, after].map(|side| side.as_ref().and_then(|it| edit.place_of(it)));
    if before.is_some() && after.is_some() && was != is {
        diff.action = Action::Changed;
        diff.notes.push(
            was.map_or(phrase("content.stood-under-no-heading").into(), |was| say!("content.it-stood-under", was)),
        );
    }
    diff.notes.extend(is.map(|section| say!("content.it-stands-under", section)));
    diff
}

pub(super) fn outside_diff(delivery: &Delivery, moved: &[(Id, String)], room: &mut Room) -> Option<Diff> {
    let (capability, (before, after)) = delivery.spec.content.capability.as_ref().zip(delivery.outside.as_ref())?;
    let name = say!("content.text-outside-requirements-in", path = paths::living_spec(capability));
    let mut diff = Diff::prose(name, Some(before.as_bytes()), Some(after.as_bytes()), room);
    for (id, section) in moved {
        diff.notes.push(match section.as_str() {
            "" => say!("content.now-stands-under-no", id),
            section => say!("content.now-stands-under", id, section),
        });
    }
    Some(diff)
}
