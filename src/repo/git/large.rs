//! Files and trees of any size. One that is too large to hold in memory is read as a `stream`.

use std::{collections::hash_map::Entry, io::BufRead, sync::PoisonError};

use gix::objs::{Kind, TreeRefIter};
use sha2::{Digest as _, Sha256};

use super::{Item, Objects, Result, from_gix, store::MAX_SMALL_BYTES, stream::each_entry, to_gix};
use crate::names::{Digest, GitId};

impl Objects {
    /// The SHA-256 of a blob.
    pub(super) fn digest(&self, id: GitId) -> Result<Digest> {
        if let Some(bytes) = self.small_blob(id, MAX_SMALL_BYTES)? {
            return Ok(Digest::of(bytes));
        }
        let hash = |content: &mut dyn BufRead| {
            let mut digest = Sha256::new();
            while let piece @ [_, ..] = content.fill_buf()? {
                digest.update(piece);
                let length = piece.len();
                content.consume(length);
            }
            Ok(digest.into())
        };
        // The lock is held throughout, so that threads read no more than one at a time.
        let mut known = self.large_digests.lock().unwrap_or_else(PoisonError::into_inner);
        Ok(*match known.entry(id) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(place) => place.insert(self.stream(id, Kind::Blob, hash)?),
        })
    }

    /// A blob's bytes, or why it has none to give. Both reasons come from the object's header, so it is hashed all
    /// the same: a damaged header must not make a file pass for junk.
    pub fn file(&self, id: GitId, max_bytes: usize) -> Result<std::result::Result<Vec<u8>, UnfitObject>> {
        if let Some(bytes) = self.small(id, Kind::Blob) {
            return Ok(if bytes.len() <= max_bytes { Ok(bytes) } else { Err(UnfitObject::TooLarge) });
        }
        let header = self.header(id)?;
        let unfit = match header.kind {
            Kind::Blob if header.size <= max_bytes as u64 => return self.blob(id).map(Ok),
            Kind::Blob => UnfitObject::TooLarge,
            _ => UnfitObject::NotABlob,
        };
        self.stream(id, header.kind, |_| Ok(Err(unfit)))
    }

    /// Shows `visit` each item of a tree of any size. What it saw counts only if this succeeds.
    pub fn scan_tree(&self, id: GitId, mut visit: impl FnMut(Item)) -> Result<()> {
        let item = |bytes: &[u8]| {
            let entry = TreeRefIter::from_bytes(bytes, to_gix(id).kind()).next()?.ok()?;
            Some(Item { kind: entry.mode.kind().into(), id: from_gix(entry.oid.to_owned()).ok()? })
        };
        self.stream(id, Kind::Tree, |content| {
            each_entry(content, id, |entry| item(entry).into_iter().for_each(&mut visit))
        })
    }
}

/// Why an object cannot be a file of the size asked for.
#[derive(Debug, Clone, Copy)]
pub enum UnfitObject {
    TooLarge,
    /// Git takes a push in which a file's entry names a tree or a commit.
    NotABlob,
}
