//! One tree object.

use std::{cmp::Ordering, ops::Range};

use gix::objs::{
    TreeRefIter,
    tree::{EntryKind, name_order},
};

use super::{Result, from_gix, to_gix};
use crate::names::GitId;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Kind {
    File,
    Executable,
    Link,
    Submodule,
    Folder,
}

/// What a name in a tree stands for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Item {
    pub kind: Kind,
    pub id: GitId,
}

#[derive(Debug, Default)]
pub struct Tree {
    bytes: Vec<u8>,
    /// Each name's place in `bytes`, in git's order.
    entries: Vec<(Range<usize>, Item)>,
    is_malformed: bool,
}

impl Tree {
    /// A malformed tree still gives what can be read of it, because anyone can push one to the ledger.
    pub(super) fn parse(bytes: Vec<u8>, format: gix::hash::Kind) -> Result<Self> {
        let (mut entries, mut is_malformed) = (Vec::with_capacity(bytes.len() / 32), false);
        for entry in TreeRefIter::from_bytes(&bytes, format) {
            let Ok(entry) = entry else {
                is_malformed = true;
                break;
            };
            let name: &[u8] = entry.filename;
            is_malformed |= is_unsafe(name);
            let start = name.as_ptr().addr() - bytes.as_ptr().addr();
            let item = Item { kind: entry.mode.kind().into(), id: from_gix(entry.oid.to_owned())? };
            entries.push((start..start + name.len(), item));
        }
        let compare = |(a, one): &(Range<usize>, Item), (b, other): &(Range<usize>, Item)| {
            order((&bytes[a.clone()], *one), (&bytes[b.clone()], *other))
        };
        if !entries.is_sorted_by(|a, b| compare(a, b).is_lt()) {
            is_malformed = true;
            entries.sort_by(compare);
        }
        Ok(Self { bytes, entries, is_malformed })
    }

    /// Whether every tool would read it the same way, and a checkout of it would stay inside its folder.
    pub fn is_well_formed(&self) -> bool {
        // A file and a folder of one name do not sort together. Seeking the twins of the rarer kind is enough.
        let has_few_folders = 2 * self.iter().filter(|(_, item)| item.is_folder()).count() < self.entries.len();
        let mut rarer = self.iter().filter(|(_, item)| item.is_folder() == has_few_folders);
        !self.is_malformed && !rarer.any(|(name, item)| self.find(name, !item.is_folder()).is_some())
    }

    /// The entries that `other` does not have just as they are here.
    pub fn unlike<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = (&'a [u8], Item)> {
        let mut theirs = other.iter().peekable();
        self.iter().filter(move |ours| {
            while let Some(next) = theirs.next_if(|next| next == ours || order(*next, *ours).is_lt()) {
                if next == *ours {
                    return false;
                }
            }
            true
        })
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&[u8], Item)> {
        self.entries.iter().map(|(name, item)| (&self.bytes[name.clone()], *item))
    }

    /// The entries that a well-formed tree could hold. A name may still come twice.
    pub fn sound(&self) -> impl Iterator<Item = (&[u8], Item)> {
        self.iter().filter(|(name, item)| !is_unsafe(name) && !to_gix(item.id).is_null())
    }

    pub fn get(&self, name: &[u8]) -> Option<Item> {
        self.find(name, true).or_else(|| self.find(name, false))
    }

    fn find(&self, name: &[u8], is_folder: bool) -> Option<Item> {
        let probe =
            |(at, item): &(Range<usize>, Item)| name_order(&self.bytes[at.clone()], item.is_folder(), name, is_folder);
        Some(self.entries.get(self.entries.binary_search_by(probe).ok()?)?.1)
    }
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
        self.kind == Kind::Folder
    }
}

impl From<EntryKind> for Kind {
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

impl From<Kind> for EntryKind {
    fn from(kind: Kind) -> Self {
        match kind {
            Kind::File => Self::Blob,
            Kind::Executable => Self::BlobExecutable,
            Kind::Link => Self::Link,
            Kind::Submodule => Self::Commit,
            Kind::Folder => Self::Tree,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each entry is a mode, a name and the byte that its id repeats.
    fn tree(entries: &[(&str, &str, u8)]) -> Tree {
        let encode = |(mode, name, id): &(&str, &str, u8)| [format!("{mode} {name}\0").as_bytes(), &[*id; 20]].concat();
        Tree::parse(entries.iter().flat_map(encode).collect(), gix::hash::Kind::Sha1).unwrap()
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
