//! What git makes of a file that two sides have changed.
//!
//! Git's answer can depend on its diff algorithm, and on where it puts a hunk among lines that are alike. This answers
//! only where neither matters, and otherwise says that it does not know. It cuts the three versions at their *anchors*: the lines
//! that occur once in each, and that both Myers and histogram diffs keep. Each stretch between anchors merges alone.

use std::collections::{HashMap, HashSet};

use bstr::ByteSlice;
use gix::objs::compute_hash;
use gix_imara_diff::{Algorithm, Diff, InternedInput};

use super::{Context, Item, ItemKind, Objects, Result, from_gix, histogram, to_gix};
use crate::gate::Merged;

/// A larger file is not loaded, and its merge is unknown.
const MAX_MERGED_BYTES: usize = 32 << 20;
/// Git takes a file for binary if it has a NUL this early.
const BINARY_PROBE_BYTES: usize = 8000;

/// A file in the repository, or one that a merge made in memory.
#[derive(Debug, Clone)]
pub(super) struct MergedFile {
    pub item: Item,
    made: Option<Vec<u8>>,
}

impl From<Item> for MergedFile {
    fn from(item: Item) -> Self {
        Self { item, made: None }
    }
}

impl MergedFile {
    /// `None` for a link, a submodule or a file that is too large.
    pub fn bytes(&self, objects: &Objects) -> Result<Option<Vec<u8>>> {
        match (&self.made, self.item.kind) {
            (Some(bytes), _) => Ok(Some(bytes.clone())),
            (None, ItemKind::File | ItemKind::Executable) => objects.small_blob(self.item.id, MAX_MERGED_BYTES),
            (None, _) => Ok(None),
        }
    }
}

impl Objects {
    /// Merges a file that both sides have. With no `ancestor`, both added it.
    pub(super) fn merge_file(
        &self,
        ancestor: Option<Item>,
        ours: &MergedFile,
        theirs: Item,
    ) -> Result<Merged<MergedFile>> {
        let old = ancestor.map_or(Ok(Some(Vec::new())), |item| MergedFile::from(item).bytes(self))?;
        let kind = one_sided(&ancestor.map(|it| it.kind), &Some(ours.item.kind), &Some(theirs.kind)).copied().flatten();
        let (Some(old), Some(ours), Some(new), Some(kind)) =
            (old, ours.bytes(self)?, MergedFile::from(theirs).bytes(self)?, kind)
        else {
            return Ok(Merged::Unknown);
        };
        Ok(match merge_text(&old, &ours, &new) {
            Merged::Clean(bytes) => {
                let id = compute_hash(to_gix(theirs.id).kind(), gix::objs::Kind::Blob, &bytes);
                let id = from_gix(id.context(|| "cannot hash a merged file".into())?)?;
                Merged::Clean(MergedFile { item: Item { kind, id }, made: Some(bytes) })
            }
            Merged::Conflict => Merged::Conflict,
            Merged::Unknown => Merged::Unknown,
        })
    }
}

/// The result where at most one side made a change, or both made the same.
pub(super) fn one_sided<'a, T: PartialEq + ?Sized>(ancestor: &T, ours: &'a T, theirs: &'a T) -> Option<&'a T> {
    if ours == ancestor || ours == theirs { Some(theirs) } else { (theirs == ancestor).then_some(ours) }
}

pub fn merge_text(ancestor: &[u8], ours: &[u8], theirs: &[u8]) -> Merged<Vec<u8>> {
    if let Some(whole) = one_sided(ancestor, ours, theirs) {
        return Merged::Clean(whole.to_vec());
    }
    let texts = [ancestor, ours, theirs];
    if texts.iter().any(|text| text.iter().take(BINARY_PROBE_BYTES).any(|byte| *byte == 0)) {
        return Merged::Conflict;
    }
    let Some(kept) = kept_lines(texts) else { return Merged::Unknown };
    let lines = texts.map(|text| text.lines_with_terminator().collect::<Vec<_>>());
    let ends = lines.each_ref().map(Vec::len);
    let (mut merged, mut starts) = (Some(Vec::new()), [0; 3]);
    for anchor in anchors(&lines, &kept).into_iter().chain([ends]) {
        let stretch = [0, 1, 2].map(|side| lines[side].get(starts[side]..anchor[side]).unwrap_or_default());
        let [old, ours, theirs] = stretch;
        let is_one_sided = old == ours || old == theirs;
        let is_certain = is_one_sided || must_meet(stretch, kept.get(starts[0]..anchor[0]).unwrap_or_default());
        match one_sided(old, ours, theirs) {
            _ if !is_certain => merged = None,
            Some(result) => {
                let with_anchor = result.iter().chain(lines[0].get(anchor[0]));
                merged.iter_mut().for_each(|text| text.extend(with_anchor.clone().copied().flatten()));
            }
            None => return Merged::Conflict,
        }
        starts = anchor.map(|at| at + 1);
    }
    merged.map_or(Merged::Unknown, Merged::Clean)
}

/// For each line of the ancestor, whether both sides keep it under both algorithms.
fn kept_lines([ancestor, sides @ ..]: [&[u8]; 3]) -> Option<Vec<bool>> {
    let mut kept = vec![true; ancestor.lines_with_terminator().count()];
    for input in sides.map(|side| InternedInput::new(ancestor, side)) {
        let (by_histogram, myers) =
            (histogram::kept_lines(&input.before, &input.after)?, Diff::compute(Algorithm::Myers, &input));
        for ((kept, by_histogram), at) in kept.iter_mut().zip(by_histogram).zip(0..) {
            *kept &= by_histogram && !myers.is_removed(at);
        }
    }
    Some(kept)
}

/// Each anchor's position in the three versions, in order.
fn anchors(lines: &[Vec<&[u8]>; 3], kept: &[bool]) -> Vec<[usize; 3]> {
    let mut places: HashMap<&[u8], ([usize; 3], [usize; 3])> = HashMap::new();
    for (side, lines) in lines.iter().enumerate() {
        for (at, line) in lines.iter().enumerate() {
            let (counts, positions) = places.entry(line).or_default();
            (counts[side], positions[side]) = (counts[side] + 1, at);
        }
    }
    let kept = lines[0].iter().zip(kept).filter(|(_, is_kept)| **is_kept).filter_map(|(line, _)| places.get(line));
    kept.filter(|(counts, _)| *counts == [1; 3]).map(|(_, positions)| *positions).collect()
}

/// Whether git must take both sides' edits of a stretch as one. It keeps two edits apart only by a line that both sides
/// left alone. Such lines at either end come between nothing, unless a diff could pair them with lines further in.
fn must_meet(stretch: [&[&[u8]]; 3], mut kept: &[bool]) -> bool {
    let (mut middles, mut ends) = (stretch, HashSet::new());
    while let ([[a, old @ ..], [b, ours @ ..], [c, theirs @ ..]], [true, rest @ ..]) = (middles, kept)
        && (a, a) == (b, c)
    {
        ends.insert(a);
        (middles, kept) = ([old, ours, theirs], rest);
    }
    while let ([[old @ .., a], [ours @ .., b], [theirs @ .., c]], [rest @ .., true]) = (middles, kept)
        && (a, a) == (b, c)
    {
        ends.insert(a);
        (middles, kept) = ([old, ours, theirs], rest);
    }
    let [old, ours, theirs] = middles.map(|lines| lines.iter().collect::<HashSet<_>>());
    [&old, &ours, &theirs].iter().all(|lines| lines.is_disjoint(&ends))
        && !old.iter().any(|line| ours.contains(line) && theirs.contains(line))
}
