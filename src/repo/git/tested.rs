//! Recognising a tree that CI tested, although a squash or a rebase may have left no copy of it.

use std::collections::{BTreeMap, HashSet, VecDeque};

use bstr::ByteSlice;
use gix::objs::{
    Kind, WriteTo, compute_hash,
    tree::{Entry, EntryKind},
};

use super::{Context, Difference, Item, ItemKind, Objects, Result, Tree, Trees, from_gix, to_gix};
use crate::{documents::Place, gate::Side, names::GitId};

/// How many of the base's commits are tried, nearest first.
const MAX_BASES: usize = 5_000;

/// A path below some folder, and what it is to hold.
type Replacement<'a> = (&'a [u8], Option<Item>);

impl Trees {
    pub(super) fn find_change_on_base(&self, tree: GitId) -> Result<bool> {
        let objects = self.objects();
        // Git merges a living spec by lines, so it may have had another text. The run's plan binds the requirements.
        let is_living = |it: &Difference| matches!(Place::of(&it.path), Place::LivingSpec(_)) && objects.exists(tree);
        let all = objects.diff(self.root(Side::MergeBase), self.root(Side::Head))?;
        let (living, differences): (Vec<_>, Vec<_>) = all.into_iter().partition(is_living);
        let mut replacements: Vec<_> = differences.iter().map(|it| (it.path.as_bytes(), it.new)).collect();
        for Difference { path, .. } in &living {
            replacements.push((path.as_bytes(), self.file(tree, path)?));
        }
        let (mut queue, mut seen) = (VecDeque::from([self.base_commit]), HashSet::new());
        while let Some(id) = queue.pop_front().filter(|_| seen.len() < MAX_BASES) {
            // A shallow clone ends early.
            if !seen.insert(id) || !objects.exists(id) {
                continue;
            }
            let commit = objects.commit(id)?;
            if self.has_old_content(commit.tree, &differences)?
                && id_with(objects, &*objects.tree(commit.tree)?, &replacements, to_gix(tree).kind())?.0 == tree
            {
                return Ok(true);
            }
            queue.extend(commit.parents);
        }
        Ok(false)
    }

    fn has_old_content(&self, root: GitId, differences: &[Difference]) -> Result<bool> {
        for difference in differences {
            if self.file(root, &difference.path)? != difference.old {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

/// The id that `folder` would have with these replacements, and whether it would be empty. Nothing is written.
fn id_with(
    objects: &Objects,
    folder: &Tree,
    replacements: &[Replacement<'_>],
    format: gix::hash::Kind,
) -> Result<(GitId, bool)> {
    let mut entries: BTreeMap<&[u8], Option<Item>> = folder.iter().map(|(name, item)| (name, Some(item))).collect();
    let mut below: BTreeMap<&[u8], Vec<Replacement<'_>>> = BTreeMap::new();
    for &(path, item) in replacements {
        match path.split_once_str("/") {
            Some((name, rest)) => below.entry(name).or_default().push((rest, item)),
            None => drop(entries.insert(path, item)),
        }
    }
    for (name, replacements) in below {
        let (id, is_empty) = id_with(objects, &*objects.folder(folder.get(name))?, &replacements, format)?;
        // A file may have taken the place of a folder that is now empty.
        let file = entries.get(name).copied().flatten().filter(|item| !item.is_folder());
        entries.insert(name, if is_empty { file } else { Some(Item { kind: ItemKind::Folder, id }) });
    }
    let entry = |(name, item): (&[u8], Option<Item>)| {
        item.map(|item| Entry { mode: EntryKind::from(item.kind).into(), filename: name.into(), oid: to_gix(item.id) })
    };
    let (mut tree, mut bytes) =
        (gix::objs::Tree { entries: entries.into_iter().filter_map(entry).collect() }, Vec::new());
    tree.entries.sort();
    let cannot = || "cannot hash a tree".to_owned();
    tree.write_to(&mut bytes).context(cannot)?;
    Ok((from_gix(compute_hash(format, Kind::Tree, &bytes).context(cannot)?)?, tree.entries.is_empty()))
}
