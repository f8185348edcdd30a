//! One tree object.
//!
//! A verdict reads several versions of a wide folder that differ in a few entries. So parsing reuses the entries in the
//! bytes that a version shares with one already read, and comparing skips them. With 20,000 entries, the two together
//! save over a quarter of the time that it takes to inflate, hash, parse and compare a version.

use std::cmp::Ordering;

use gix::objs::{
    TreeRefIter,
    tree::{EntryKind, name_order},
};

use super::{GitError, Result, to_gix};
use crate::names::GitId;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum ItemKind {
    File,
    Executable,
    Link,
    Submodule,
    Folder,
}

/// What a name in a tree stands for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Item {
    pub kind: ItemKind,
    pub id: GitId,
}

/// Where an entry lies among its tree's bytes: a NUL and the id follow the name. It is kept small because a
/// folder can have tens of thousands, and allocating them is much of the cost of reading it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
struct Slot {
    name_start: u32,
    name_end: u32,
    end: u32,
    kind: ItemKind,
}

#[derive(Debug, Default)]
pub struct Tree {
    bytes: Vec<u8>,
    /// In git's order.
    entries: Vec<Slot>,
    is_malformed: bool,
}

impl Tree {
    /// A malformed tree still gives what can be read of it, because anyone can push one to the ledger.
    ///
    /// Where it begins and ends with the same bytes as one of `known`, that tree's entries are taken as they are.
    pub(super) fn parse<'a>(
        mut bytes: Vec<u8>,
        format: gix::hash::Kind,
        known: impl IntoIterator<Item = &'a Self>,
    ) -> Result<Self> {
        // Applying a delta takes twice the room.
        bytes.shrink_to_fit();
        let length = u32::try_from(bytes.len()).map_err(|_| GitError("a tree is larger than 4 GiB".into()))?;
        let mut sound = known.into_iter().filter(|it| !it.is_malformed).map(|it| (it, shared_ends(&it.bytes, &bytes)));
        let unlike_any = Self::default();
        let (like, (prefix, suffix)) =
            sound.find(|(_, (prefix, suffix))| 2 * (prefix + suffix) > bytes.len()).unwrap_or((&unlike_any, (0, 0)));

        let kept = like.count_within(prefix);
        let (mut entries, mut rest, mut is_malformed) = (Vec::with_capacity(bytes.len() / 32), &[][..], false);
        entries.extend_from_slice(&like.entries[..kept]);
        for entry in TreeRefIter::from_bytes(&bytes[entries.last().map_or(0, Slot::end)..], format) {
            let Ok(entry) = entry else {
                is_malformed = true;
                break;
            };
            is_malformed |= is_unsafe(entry.filename);
            let name_start = (entry.filename.as_ptr().addr() - bytes.as_ptr().addr()) as u32;
            let name_end = name_start + entry.filename.len() as u32;
            let end = name_end + 1 + format.len_in_bytes() as u32;
            entries.push(Slot { name_start, name_end, end, kind: entry.mode.kind().into() });
            let left = (length - end) as usize;
            if let Some(count) = (left <= suffix).then(|| like.count_before_last(left)).flatten() {
                rest = &like.entries[count..];
                break;
            }
        }
        // Only the entries just read, and their two neighbours, can be out of order.
        let unchecked = kept.saturating_sub(1)..entries.len() + rest.len().min(1);
        let moved = |at: u32| length - (like.bytes.len() as u32 - at);
        entries.extend(rest.iter().map(|it| Slot {
            name_start: moved(it.name_start),
            name_end: moved(it.name_end),
            end: moved(it.end),
            kind: it.kind,
        }));
        let compare = |a: &Slot, b: &Slot| name_order(a.name(&bytes), a.is_folder(), b.name(&bytes), b.is_folder());
        if !entries[unchecked].is_sorted_by(|a, b| compare(a, b).is_lt()) {
            is_malformed = true;
            entries.sort_by(compare);
        }
        Ok(Self { bytes, entries, is_malformed })
    }

    pub(super) fn bytes_held(&self) -> usize {
        self.bytes.capacity() + self.entries.capacity() * size_of::<Slot>()
    }

    /// How many entries lie wholly within the first `length` bytes.
    fn count_within(&self, length: usize) -> usize {
        self.entries.partition_point(|entry| entry.end() <= length)
    }

    /// How many entries come before the last `length` bytes, if one ends exactly there.
    fn count_before_last(&self, length: usize) -> Option<usize> {
        let found = self.entries.binary_search_by_key(&self.bytes.len().checked_sub(length)?, Slot::end);
        found.ok().map(|at| at + 1)
    }

    /// The entries of two trees, less some at either end that are the same in both.
    pub(super) fn middles<'a>(&'a self, other: &'a Self) -> [impl Iterator<Item = (&'a [u8], Item)>; 2] {
        let (mut start, mut ends) = (0, None);
        // A malformed tree's entries need not be in the order of its bytes.
        if !self.is_malformed && !other.is_malformed {
            let (prefix, suffix) = shared_ends(&self.bytes, &other.bytes);
            let first_in_suffix = self.entries.get(self.count_within(self.bytes.len() - suffix));
            let left = first_in_suffix.map_or(0, |entry| self.bytes.len() - entry.end());
            (start, ends) =
                (self.count_within(prefix), self.count_before_last(left).zip(other.count_before_last(left)));
        }
        let (end, other_end) = ends.unwrap_or((self.entries.len(), other.entries.len()));
        [(self, end), (other, other_end)]
            .map(|(tree, end)| tree.entries.iter().take(end).skip(start).map(|entry| entry.read(&tree.bytes)))
    }

    /// Whether every tool would read it the same way, and a checkout of it would stay inside its folder.
    pub fn is_well_formed(&self) -> bool {
        // A file and a folder of one name do not sort together. It is enough to look up the rarer kind.
        let has_few_folders = 2 * self.entries.iter().filter(|entry| entry.is_folder()).count() < self.entries.len();
        let mut rarer = self.entries.iter().filter(|entry| entry.is_folder() == has_few_folders);
        !self.is_malformed && !rarer.any(|entry| self.find(entry.name(&self.bytes), !entry.is_folder()).is_some())
    }

    /// The entries that `other` does not have just as they are here.
    pub fn unlike<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = (&'a [u8], Item)> {
        let [ours, mut theirs] = self.middles(other).map(Iterator::peekable);
        ours.filter(move |ours| {
            while let Some(next) = theirs.next_if(|next| next == ours || order(*next, *ours).is_lt()) {
                if next == *ours {
                    return false;
                }
            }
            true
        })
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&[u8], Item)> {
        self.entries.iter().map(|entry| entry.read(&self.bytes))
    }

    pub fn names(&self) -> impl Iterator<Item = &[u8]> {
        self.entries.iter().map(|entry| entry.name(&self.bytes))
    }

    /// The entries that a well-formed tree could hold. A name may still come twice.
    pub fn sound(&self) -> impl Iterator<Item = (&[u8], Item)> {
        self.iter().filter(|(name, item)| !is_unsafe(name) && !to_gix(item.id).is_null())
    }

    pub fn get(&self, name: &[u8]) -> Option<Item> {
        self.find(name, true).or_else(|| self.find(name, false))
    }

    fn find(&self, name: &[u8], is_folder: bool) -> Option<Item> {
        let probe = |entry: &Slot| name_order(entry.name(&self.bytes), entry.is_folder(), name, is_folder);
        Some(self.entries.get(self.entries.binary_search_by(probe).ok()?)?.read(&self.bytes).1)
    }
}

impl Slot {
    fn end(&self) -> usize {
        self.end as usize
    }

    fn is_folder(&self) -> bool {
        self.kind == ItemKind::Folder
    }

    fn name<'a>(&self, tree: &'a [u8]) -> &'a [u8] {
        &tree[self.name_start as usize..self.name_end as usize]
    }

    fn read<'a>(&self, tree: &'a [u8]) -> (&'a [u8], Item) {
        let id = &tree[self.name_end as usize + 1..self.end()];
        let id = id.try_into().map_or_else(|_| GitId::Sha1(id.try_into().unwrap_or_default()), GitId::Sha256);
        (self.name(tree), Item { kind: self.kind, id })
    }
}

/// Lengths at the start and at the end, which do not overlap, in which the two are the same.
fn shared_ends(one: &[u8], other: &[u8]) -> (usize, usize) {
    const STRIDE: usize = 128;
    let same = |(a, b): &(&[u8], &[u8])| a == b;
    let prefix = STRIDE * one.chunks_exact(STRIDE).zip(other.chunks_exact(STRIDE)).take_while(same).count();
    let from_the_end = one[prefix..].rchunks_exact(STRIDE).zip(other[prefix..].rchunks_exact(STRIDE));
    (prefix, STRIDE * from_the_end.take_while(same).count())
}

fn is_unsafe(name: &[u8]) -> bool {
    matches!(name, b"" | b"." | b"..") || name.contains(&b'/') || name.eq_ignore_ascii_case(b".git")
}

/// Git sorts a folder as if its name ended in a slash.
pub(super) fn order((name, item): (&[u8], Item), (other_name, other): (&[u8], Item)) -> Ordering {
    name_order(name, item.is_folder(), other_name, other.is_folder())
}

impl Item {
    pub fn is_folder(self) -> bool {
        self.kind == ItemKind::Folder
    }
}

impl From<EntryKind> for ItemKind {
    fn from(kind: EntryKind) -> Self {
        match kind {
            EntryKind::Blob => Self::File,
            EntryKind::BlobExecutable => Self::Executable,
            EntryKind::Link => Self::Link,
            EntryKind::Commit => Self::Submodule,
            EntryKind::Tree => Self::Folder,
        }
    }
}

impl From<ItemKind> for EntryKind {
    fn from(kind: ItemKind) -> Self {
        match kind {
            ItemKind::File => Self::Blob,
            ItemKind::Executable => Self::BlobExecutable,
            ItemKind::Link => Self::Link,
            ItemKind::Submodule => Self::Commit,
            ItemKind::Folder => Self::Tree,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each entry is a mode, a name and the byte that its id repeats.
    fn tree(entries: &[(&str, &str, u8)]) -> Tree {
        let encode = |(mode, name, id): &(&str, &str, u8)| [format!("{mode} {name}\0").as_bytes(), &[*id; 20]].concat();
        Tree::parse(entries.iter().flat_map(encode).collect(), gix::hash::Kind::Sha1, None).unwrap()
    }

    proptest::proptest! {
        #![proptest_config(proptest::test_runner::Config {
            cases: 2000,
            rng_seed: proptest::test_runner::RngSeed::Fixed(1),
            ..Default::default()
        })]

        /// The edits insert, replace or remove an entry, or damage a byte, and need not leave the tree well-formed.
        #[test]
        fn knowing_a_similar_tree_changes_no_answer(
            length in 0..80_usize,
            edits in proptest::collection::vec((0..4_u8, 0..4000_usize, 0..12_u8), 0..3),
        ) {
            let entry = |name: String, id: u8| [format!("100644 {name}\0").as_bytes(), &[id; 20]].concat();
            let mut entries: Vec<Vec<u8>> = (0..length).map(|at| entry(format!("n{at:02}"), 1)).collect();
            let parse = |entries: &[Vec<u8>], like| Tree::parse(entries.concat(), gix::hash::Kind::Sha1, like).unwrap();
            let old = parse(&entries, None);
            for (kind, place, value) in edits {
                let at = place % entries.len().max(1);
                match kind {
                    0 => entries.insert(at, entry(format!("n{:02}{}", at.saturating_sub(1), "x".repeat(value.into())), 2)),
                    _ if entries.is_empty() => {}
                    1 => entries[at] = entry(format!("n{at:02}"), value),
                    2 => drop(entries.remove(at)),
                    _ => entries[at][place % 31] = b"\0 /1n09az\xff.7"[usize::from(value)],
                }
            }
            let (plain, helped) = (parse(&entries, None), parse(&entries, Some(&old)));
            assert_eq!((&helped.entries, helped.is_malformed), (&plain.entries, plain.is_malformed));
            let lacking = |tree: &Tree, other: &Tree| -> Vec<_> {
                tree.iter().filter(|it| !other.iter().any(|theirs| theirs == *it)).map(|(name, item)| (name.to_vec(), item)).collect()
            };
            for (tree, other) in [(&plain, &old), (&old, &plain)] {
                let found: Vec<_> = tree.unlike(other).map(|(name, item)| (name.to_vec(), item)).collect();
                assert!(lacking(tree, other).iter().all(|it| found.contains(it)));
                assert!(!plain.is_well_formed() || found == lacking(tree, other));
            }
        }
    }

    #[test]
    fn unlike_gives_what_was_added_or_altered() {
        let old =
            tree(&[("100644", "a", 1), ("100644", "b", 1), ("100644", "c", 1), ("100644", "e", 1), ("40000", "f", 1)]);
        let new =
            tree(&[("100644", "b", 2), ("100755", "c", 1), ("100644", "d", 1), ("100644", "e", 1), ("40000", "f", 1)]);
        assert_eq!(new.unlike(&old).map(|(name, _)| name).collect::<Vec<_>>(), [b"b", b"c", b"d"]);
        assert_eq!(new.unlike(&new).count(), 0);
    }

    #[test]
    fn a_file_and_a_folder_may_not_share_a_name_whichever_kind_is_rarer() {
        for others in ["100644", "40000"] {
            let with_folder = |name| tree(&[("100644", "a", 1), (others, "a.x", 1), ("40000", name, 1)]);
            assert!(with_folder("b").is_well_formed());
            assert!(!with_folder("a").is_well_formed());
        }
    }
}
