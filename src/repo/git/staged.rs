//! Where the index differs from a tree. Like git, it skips each folder whose tree the index has cached.

use std::collections::{BTreeSet, HashMap, HashSet};

use bstr::{BString, ByteSlice};
use gix::index::{Entry, State, extension};

use super::{Item, Objects, Result, from_gix};
use crate::names::GitId;

/// One folder on both sides.
struct StagedFolder<'a> {
    /// Empty, or ending in a slash.
    prefix: BString,
    tree: Option<GitId>,
    entries: &'a [Entry],
    cached: Option<&'a extension::Tree>,
}

/// The index must hold no sparse folder.
pub(super) fn differences(objects: &Objects, tree: GitId, index: &State) -> Result<BTreeSet<BString>> {
    let root =
        StagedFolder { prefix: BString::default(), tree: Some(tree), entries: index.entries(), cached: index.tree() };
    let (mut pending, mut paths) = (vec![root], BTreeSet::new());
    while let Some(StagedFolder { prefix, tree, mut entries, cached }) = pending.pop() {
        if cached.is_some_and(|it| it.num_entries.is_some() && from_gix(it.id).ok() == tree) {
            continue;
        }
        let tree = tree.map(|id| objects.tree(id)).transpose()?.unwrap_or_default();
        let children: HashMap<&[u8], _> = cached.iter().flat_map(|it| &it.children).map(|it| (&*it.name, it)).collect();
        let inside = |name: &[u8]| BString::from([&prefix, name, b"/"].concat());
        let mut seen = HashSet::new();
        while let Some(entry) = entries.first() {
            let (path, mut taken) = (entry.path(index), 1);
            let rest = path.get(prefix.len()..).unwrap_or_default();
            if let Some((name, _)) = rest.split_once_str("/") {
                let (prefix, tree) = (inside(name), tree.get(name).filter(|it| it.is_folder()).map(|it| it.id));
                taken = entries.partition_point(|it| it.path(index).starts_with(&prefix)).max(1);
                pending.push(StagedFolder {
                    prefix,
                    tree,
                    entries: &entries[..taken],
                    cached: children.get(name).copied(),
                });
                seen.insert((name, true));
            } else {
                let id = from_gix(entry.id)?;
                if tree.get(rest) != entry.mode.to_tree_entry_mode().map(|mode| Item { kind: mode.kind().into(), id }) {
                    paths.insert(path.to_owned());
                }
                seen.insert((rest, false));
            }
            entries = &entries[taken..];
        }
        for (name, item) in tree.iter().filter(|(name, item)| !seen.contains(&(*name, item.is_folder()))) {
            if item.is_folder() {
                pending.push(StagedFolder { prefix: inside(name), tree: Some(item.id), entries: &[], cached: None });
            } else {
                paths.insert([&prefix, name].concat().into());
            }
        }
    }
    Ok(paths)
}
