//! The objects that a push would add to the ledger or the policy's branch.

use std::collections::HashSet;

use crate::{
    Result,
    gate::RefUpdate,
    git::{ItemKind, Objects},
    names::GitId,
};

/// Refuses if a commit on the way to `new`, or anything that one adds, is too large. Each is measured before it is read,
/// and what a parent has in the same place is passed over.
pub fn refuse_oversized(objects: &Objects, update: &RefUpdate, new: GitId) -> Result<()> {
    let (objects, mut seen) = (&objects.abridging(), HashSet::new());
    let mut is_new = |id| -> Result<bool> {
        let is_new = seen.insert(id);
        let fault = if is_new { update.oversized(id, objects.size(id)?) } else { None };
        fault.map_or(Ok(is_new), |finding| Err(finding.into()))
    };
    let (parted, empty) = (objects.divergence(&[new], update.old.as_slice())?, objects.empty_tree()?);
    // Oldest first, the order in which a pack's deltas tend to build on each other.
    for commit in parted.exactly_ours(objects, update.old.as_slice())?.into_iter().rev() {
        is_new(commit.id)?;
        let before = commit.parents.iter().map(|parent| Ok(objects.commit(*parent)?.tree));
        let mut folders = vec![(commit.tree, before.collect::<Result<Vec<_>>>()?)];
        while let Some((id, before)) = folders.pop() {
            if id == empty || before.contains(&id) || !is_new(id)? {
                continue;
            }
            let before = before.into_iter().map(|id| Ok(objects.tree(id)?)).collect::<Result<Vec<_>>>()?;
            let (folder, first) = (objects.tree(id)?, before.first().cloned().unwrap_or_default());
            for (name, item) in folder.unlike(&first) {
                let earlier: Vec<_> = before.iter().filter_map(|folder| folder.get(name)).collect();
                match item.kind {
                    ItemKind::Submodule => {}
                    _ if earlier.contains(&item) => {}
                    ItemKind::Folder => {
                        folders.push((item.id, earlier.iter().filter(|it| it.is_folder()).map(|it| it.id).collect()))
                    }
                    ItemKind::File | ItemKind::Executable | ItemKind::Link => _ = is_new(item.id)?,
                }
            }
        }
    }
    Ok(())
}
