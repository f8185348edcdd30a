//! Whether a rebase may skip a commit, because the base has one with the same patch id.
//!
//! A patch id hashes a diff with all its white space taken out, so different edits can be made to share one. This
//! therefore computes none. Any commit on the same files counts as a *twin*, one that may have the same patch id,
//! unless its lines show otherwise.

use std::collections::{BTreeSet, HashSet};

use bstr::ByteSlice;

use super::{Commit, Difference, Item, ItemKind, Result, Trees, merge::MergedFile};
use crate::names::{GitId, RepoPath};

/// Only so many changed lines are tried, each no longer than this, since one try reads the whole file many times.
const MOST_LINES_TRIED: usize = 8;
const LONGEST_LINE_TRIED: usize = 200;

/// Whether one of `others` may have the patch id of a commit that makes `differences`. With `ignores_submodules`, git
/// may leave those out of a patch.
pub(super) fn may_have_twin(
    trees: &Trees,
    differences: &[Difference],
    others: &[Commit],
    ignores_submodules: bool,
) -> Result<bool> {
    let is_submodule = |it: &Difference| [it.old, it.new].iter().flatten().any(|item| item.kind == ItemKind::Submodule);
    let counts = |it: &&Difference| !(ignores_submodules && is_submodule(it));
    // The names are hashed in a row, with no white space either.
    let names = |files: &[&Difference]| files.iter().flat_map(|it| squeezed(it.path.as_bytes())).collect::<Vec<u8>>();
    let (objects, ours) = (trees.objects(), differences.iter().filter(counts).collect::<Vec<_>>());
    for other in others.iter().filter(|other| other.parents.len() < 2) {
        let before = objects.parent_tree(other)?;
        if !ours.last().map_or(Ok(true), |probe| may_differ_at(trees, [before, other.tree], &probe.path))? {
            continue;
        }
        let theirs = objects.diff(before, other.tree)?;
        let theirs: Vec<&Difference> = theirs.iter().filter(counts).collect();
        if names(&ours) != names(&theirs) {
            continue;
        }
        let ([ours], [theirs]) = (ours.as_slice(), theirs.as_slice()) else { return Ok(true) };
        let text = |side: Option<Item>| side.map_or(Ok(Some(Vec::new())), |it| MergedFile::from(it).bytes(objects));
        let (Some(old), Some(new), Some(their_old), Some(their_new)) =
            (text(ours.old)?, text(ours.new)?, text(theirs.old)?, text(theirs.new)?)
        else {
            return Ok(true);
        };
        let [ours, theirs]: [[&[u8]; 2]; 2] = [[&old, &new], [&their_old, &their_new]];
        if may_be_one_patch(ours, theirs) && may_be_one_patch(theirs, ours) {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Whether two trees differ at a path that a patch id could take for `path`. It spares most commits a whole diff.
fn may_differ_at(trees: &Trees, roots: [GitId; 2], path: &RepoPath) -> Result<bool> {
    let mut pairs = vec![roots.map(|id| Some(Item { kind: ItemKind::Folder, id }))];
    for wanted in path.components().map(squeezed) {
        for [one, other] in std::mem::take(&mut pairs) {
            let (one, other) = (trees.objects().folder(one)?, trees.objects().folder(other)?);
            let names: BTreeSet<&[u8]> = one.unlike(&other).chain(other.unlike(&one)).map(|(name, _)| name).collect();
            let alike = names.into_iter().filter(|name| squeezed(name) == wanted);
            pairs.extend(alike.map(|name| [one.get(name), other.get(name)]));
        }
    }
    Ok(!pairs.is_empty())
}

/// A line that only one of our versions has is in our diff. Their diff is their lines in some order, so it must be
/// possible to spell ours from them.
fn may_be_one_patch(ours: [&[u8]; 2], theirs: [&[u8]; 2]) -> bool {
    let [old, new] = ours.map(|text| text.lines().collect::<HashSet<_>>());
    let changed = ours.iter().rev().flat_map(|text| text.lines()).filter(|it| old.contains(it) != new.contains(it));
    let pieces: HashSet<Vec<u8>> = theirs.iter().flat_map(|text| text.lines()).map(squeezed).collect();
    let mut tried = changed.map(squeezed).filter(|line| line.len() <= LONGEST_LINE_TRIED).take(MOST_LINES_TRIED);
    tried.all(|line| can_spell(&line, &pieces))
}

/// A line less what a patch id ignores, and less the signs that a diff puts between lines.
fn squeezed(line: &[u8]) -> Vec<u8> {
    line.iter().copied().filter(|byte| !byte.is_ascii_whitespace() && !b"+-\x0b".contains(byte)).collect()
}

/// Whether `line` occurs in some sequence of `pieces`.
fn can_spell(line: &[u8], pieces: &HashSet<Vec<u8>>) -> bool {
    let mut boundaries = Vec::new();
    for end in 0..=line.len() {
        let (done, rest) = line.split_at(end);
        if pieces.iter().any(|it| it.ends_with(done)) || boundaries.iter().any(|&at| pieces.contains(&done[at..])) {
            if pieces.iter().any(|it| it.starts_with(rest)) {
                return true;
            }
            boundaries.push(end);
        }
    }
    pieces.iter().any(|it| it.contains_str(line))
}
