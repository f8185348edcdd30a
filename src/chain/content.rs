//! Reading the documents and files that a signature binds, to show them.

use crate::{
    documents::{paths, source},
    gate::{Delivery, Files, RequirementEdit, Side, SpecDelta},
    git::{ItemKind, Trees},
    language::phrase,
    names::{GitId, Id, PhaseKind, RepoPath},
    pages::{
        callout::Contents,
        diff::{Diff, DiffAction, MAX_FILE_BYTES, PageBudget},
        report::BoundContent,
    },
    say,
    subject::{Change, Entry},
    workflow::{Inspection, Result},
};

pub(super) fn bound_content(
    inspection: &Inspection<'_>,
    delivery: &Delivery,
    change: &Change,
    mut room: PageBudget,
) -> Result<BoundContent> {
    let room = &mut room;
    let mut spec_diffs = Vec::from_iter(document_diff(inspection, &delivery.spec.path, room)?);
    if let Some(parent) = &delivery.parent {
        spec_diffs.extend(document_diff(inspection, &parent.spec.path, room)?);
    }
    spec_diffs.extend(delivery.agreement().requirements.iter().map(|edit| requirement_diff(edit, room)));
    for path in delivery.documents_of(PhaseKind::Spec) {
        spec_diffs.extend(document_diff(inspection, path, room)?);
    }
    spec_diffs.extend(delivery.deltas.iter().filter_map(|delta| replacement_diff(delta, room)));
    spec_diffs.extend(outside_diff(delivery, &delivery.moved_with_outside_text(), room));
    let mut plan_diffs = Vec::from_iter(match &delivery.lane {
        Some(lane) => {
            let title = say!("content.terms-of-lane", lane = lane.terms.name);
            let terms = Diff::prose(title, None, Some(lane.terms.to_string().as_bytes()), room).unmarked();
            Some(Diff { action: DiffAction::Unchanged, added: 0, ..terms })
        }
        None => document_diff(inspection, &delivery.plan_path(), room)?,
    });
    for path in delivery.documents_of(PhaseKind::Plan) {
        plan_diffs.extend(document_diff(inspection, path, room)?);
    }
    let files = change
        .entries()
        .iter()
        .map(|entry| entry_diff(inspection, delivery, entry, inspection.trees.root(Side::MergeBase), room));
    Ok(BoundContent { spec_diffs, plan_diffs, files: files.collect::<Result<_>>()? })
}

/// A document that is signed whole. It reads better without a plus before each line.
pub(super) fn document_diff(
    inspection: &Inspection<'_>,
    path: &RepoPath,
    room: &mut PageBudget,
) -> Result<Option<Diff>> {
    let contents = contents_at(inspection, inspection.trees.root(Side::Head), path)?;
    contents.map(|contents| whole_diff(&inspection.trees, path, &contents, room)).transpose()
}

/// The same, of the `contents` that the head has at `path`.
pub(super) fn whole_diff(trees: &Trees, path: &RepoPath, contents: &Contents, room: &mut PageBudget) -> Result<Diff> {
    Ok(match contents {
        Contents::Bytes(bytes) if source::decode(bytes).is_ok_and(|text| !text.contains('\0')) => {
            let whole = Diff::prose(path, None, Some(bytes), room).unmarked();
            let has_landed = trees.is_unchanged(Side::Head, path)?;
            if has_landed { Diff { action: DiffAction::Unchanged, added: 0, ..whole } } else { whole }
        }
        // A folder may also hold pictures.
        contents => {
            let entry = Entry { path: path.clone(), old: None, new: trees.version(Side::Head, path)? };
            Diff::of_entry(&entry, [Contents::Bytes(Vec::new()), contents.clone()], &[], room)
        }
    })
}

/// What a delta does to the requirements that a main spec has already.
pub(super) fn replacement_diff(delta: &SpecDelta, room: &mut PageBudget) -> Option<Diff> {
    let [old, new] = delta.edit.each_ref().map(|text| Some(text.as_bytes()));
    (!delta.replaced().is_empty())
        .then(|| Diff::prose(say!("folder.once-archived", path = delta.main_spec), old, new, room))
}

/// The diff from the tree `old_root` to the head.
pub(crate) fn entry_diff(
    inspection: &Inspection<'_>,
    delivery: &Delivery,
    entry: &Entry,
    old_root: GitId,
    room: &mut PageBudget,
) -> Result<Diff> {
    let contents = sides_of(&inspection.trees, entry, old_root)?;
    let commands = delivery.plan.as_ref().map_or(&[][..], |plan| &plan.content.commands);
    Ok(Diff::of_entry(entry, contents, commands, room))
}

/// What an entry's path holds in the tree `old_root`, and in the head.
pub(super) fn sides_of(trees: &Trees, entry: &Entry, old_root: GitId) -> Result<[Contents; 2]> {
    let side = |exists: bool, root| -> Result<Contents> {
        let found = if exists { contents_in(trees, root, &entry.path)? } else { None };
        Ok(found.unwrap_or(Contents::Bytes(Vec::new())))
    };
    Ok([side(entry.old.is_some(), old_root)?, side(entry.new.is_some(), trees.root(Side::Head))?])
}

/// What the file or link at `path` holds.
pub(crate) fn contents_at(inspection: &Inspection<'_>, root: GitId, path: &RepoPath) -> Result<Option<Contents>> {
    contents_in(&inspection.trees, root, path)
}

fn contents_in(trees: &Trees, root: GitId, path: &RepoPath) -> Result<Option<Contents>> {
    let found = trees.find(root, path)?.filter(|item| !matches!(item.kind, ItemKind::Folder | ItemKind::Submodule));
    let Some(item) = found else { return Ok(None) };
    let objects = trees.objects();
    Ok(Some(match objects.small_blob(item.id, MAX_FILE_BYTES)? {
        Some(bytes) => Contents::Bytes(bytes),
        None => Contents::TooLarge(objects.size(item.id)?),
    }))
}

pub(super) fn requirement_diff(edit: &RequirementEdit, room: &mut PageBudget) -> Diff {
    let RequirementEdit { capability, id, before, after, .. } = edit;
    let [old, new] = [before, after].map(|side| side.as_ref().map(|requirement| requirement.text.as_bytes()));
    let mut diff =
        Diff::prose(say!("content.requirement-in-file", id, path = paths::living_spec(capability)), old, new, room);
    let [was, is] = [before, after].map(|side| side.as_ref().and_then(|it| edit.place_of(it)));
    if before.is_some() && after.is_some() && was != is {
        diff.action = DiffAction::Changed;
        diff.notes.push(
            was.map_or(phrase("content.stood-under-no-heading").into(), |was| say!("content.it-stood-under", was)),
        );
    }
    diff.notes.extend(is.map(|section| say!("content.it-stands-under", section)));
    diff
}

pub(super) fn outside_diff(delivery: &Delivery, moved: &[(Id, String)], room: &mut PageBudget) -> Option<Diff> {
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
