//! What git makes of a file that two sides have changed.
//!
//! Git's answer can depend on its diff algorithm, and forges use different ones. So this answers only where the choice
//! does not matter, and otherwise says that it does not know. It cuts the three versions at their *anchors*: the lines
//! that occur once in each, and that both Myers and histogram diffs keep. Each stretch between anchors merges alone.

use std::collections::{HashMap, HashSet};

use bstr::ByteSlice;
use gix::objs::compute_hash;
use gix_imara_diff::{Algorithm, Diff, InternedInput};

use super::{Context, Item, ItemKind, Objects, Result, from_gix, to_gix};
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
    let lines = texts.map(|text| text.lines_with_terminator().collect::<Vec<_>>());
    let ends = lines.each_ref().map(Vec::len);
    let (mut merged, mut starts) = (Some(Vec::new()), [0; 3]);
    for anchor in anchors(texts, &lines).into_iter().chain([ends]) {
        let [old, ours, theirs] = [0, 1, 2].map(|side| lines[side].get(starts[side]..anchor[side]).unwrap_or_default());
        match one_sided(old, ours, theirs) {
            Some(stretch) => {
                let with_anchor = stretch.iter().chain(lines[0].get(anchor[0]));
                merged.iter_mut().for_each(|text| text.extend(with_anchor.clone().copied().flatten()));
            }
            None if must_conflict([old, ours, theirs]) => return Merged::Conflict,
            None => merged = None,
        }
        starts = anchor.map(|at| at + 1);
    }
    merged.map_or(Merged::Unknown, Merged::Clean)
}

/// Each anchor's position in the three versions, in order.
fn anchors(texts: [&[u8]; 3], lines: &[Vec<&[u8]>; 3]) -> Vec<[usize; 3]> {
    let mut places: HashMap<&[u8], ([usize; 3], [usize; 3])> = HashMap::new();
    for (side, lines) in lines.iter().enumerate() {
        for (at, line) in lines.iter().enumerate() {
            let (counts, positions) = places.entry(line).or_default();
            (counts[side], positions[side]) = (counts[side] + 1, at);
        }
    }
    let [ancestor, sides @ ..] = texts;
    let inputs = sides.map(|side| InternedInput::new(ancestor, side));
    let diffs =
        [Algorithm::Myers, Algorithm::Histogram].map(|it| inputs.each_ref().map(|input| Diff::compute(it, input)));
    let is_kept = |at: usize| diffs.iter().flatten().all(|diff| u32::try_from(at).is_ok_and(|at| !diff.is_removed(at)));
    let unique = lines[0].iter().filter_map(|line| places.get(line)).filter(|(counts, _)| *counts == [1; 3]);
    unique.map(|(_, positions)| *positions).filter(|[at, ..]| is_kept(*at)).collect()
}

/// Git keeps two edits apart only by a line that both sides left alone. Such lines at either end of the stretch come
/// between nothing, unless a diff could pair them with lines further in.
fn must_conflict(stretch: [&[&[u8]]; 3]) -> bool {
    let (mut middles, mut ends) = (stretch, HashSet::new());
    while let [[a, old @ ..], [b, ours @ ..], [c, theirs @ ..]] = middles
        && (a, a) == (b, c)
    {
        ends.insert(a);
        middles = [old, ours, theirs];
    }
    while let [[old @ .., a], [ours @ .., b], [theirs @ .., c]] = middles
        && (a, a) == (b, c)
    {
        ends.insert(a);
        middles = [old, ours, theirs];
    }
    let [old, ours, theirs] = middles.map(|lines| lines.iter().collect::<HashSet<_>>());
    [&old, &ours, &theirs].iter().all(|lines| lines.is_disjoint(&ends))
        && !old.iter().any(|line| ours.contains(line) && theirs.contains(line))
}
