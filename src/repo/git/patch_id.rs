//! Whether a rebase may skip a commit, because the base has one with the same patch id.
//!
//! A patch id hashes a diff with all its white space taken out, so different edits can be made to share one. This
//! therefore computes none. Any commit on the same files counts as a *twin*, one that may have the same patch id,
//! unless its lines show otherwise.

use std::collections::HashSet;

use bstr::ByteSlice;

use super::{Commit, Difference, Item, Result, Trees, merge::MergedFile};

/// Only so many changed lines are tried, each no longer than this, since one try reads the whole file many times.
const MOST_LINES_TRIED: usize = 8;
const LONGEST_LINE_TRIED: usize = 200;

/// Whether one of `others` may have the patch id of a commit that makes `differences`.
pub(super) fn may_have_twin(trees: &Trees, differences: &[Difference], others: &[Commit]) -> Result<bool> {
    let (objects, Some(probe)) = (trees.objects(), differences.last()) else { return Ok(false) };
    for other in others.iter().filter(|other| other.parents.len() < 2) {
        let before = objects.parent_tree(other)?;
        if !trees.differ_at(before, other.tree, &probe.path)? {
            continue;
        }
        let theirs = objects.diff(before, other.tree)?;
        if !theirs.iter().map(|it| &it.path).eq(differences.iter().map(|it| &it.path)) {
            continue;
        }
        let ([ours], [theirs]) = (differences, theirs.as_slice()) else { return Ok(true) };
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
