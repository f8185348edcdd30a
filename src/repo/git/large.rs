//! Objects that are too large to hold in memory. Each is read a piece at a time, and checked against its id like any other.
//!
//! A push of a few hundred bytes can expand to one. On the ledger such a commit or tree is abridged: a commit keeps its
//! tree, parents and dates, and a tree each distinct entry once, with its name cut to under 200 bytes. A verdict that
//! passes one pays for hashing it. A delta's base that is too large goes through a temporary file.

use std::{
    collections::{HashSet, hash_map::Entry},
    io::{self, BufRead, BufReader, Read},
    sync::PoisonError,
};

use gix::objs::{Kind, TreeRefIter, encode::loose_header};
use sha2::{Digest as _, Sha256};

use super::{
    Context, Error, Item, Objects, Result, from_gix,
    inflate::{self, PIECE_BYTES},
    objects::{MAX_TREE_OR_COMMIT_BYTES, forged, too_large},
    to_gix,
};
use crate::names::{Digest, GitId};

const LARGE_BLOB_BYTES: u64 = 8 << 20;
/// What is kept of a line of a commit, or of the mode and name of a tree's entry.
const KEPT_FIELD_BYTES: u64 = 200;

/// Hashes what passes through it, as git would.
struct ObjectHasher<R>(R, gix::hash::Hasher);

impl Objects {
    /// The SHA-256 of a blob.
    pub(super) fn digest(&self, id: GitId) -> Result<Digest> {
        if self.size(id)? <= LARGE_BLOB_BYTES {
            return self.blob(id).map(Digest::of);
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
        let header = self.header(id)?;
        let unfit = match header.kind {
            Kind::Blob if header.size <= max_bytes as u64 => return self.blob(id).map(Ok),
            Kind::Blob => UnfitObject::TooLarge,
            _ => UnfitObject::NotABlob,
        };
        self.stream(id, header.kind, |_| Ok(Err(unfit)))
    }

    /// A smaller object that leads to all the same objects: a commit without its message, or a tree with its names cut
    /// short and no entry twice.
    pub(super) fn abridge(&self, id: GitId, kind: Kind) -> Result<Vec<u8>> {
        let mut kept = Distinct::default();
        self.stream(id, kind, |content| match kind {
            Kind::Tree => each_entry(content, id, |entry| kept.add(entry)),
            _ => abridge_commit(content, &mut kept),
        })?;
        match kept.is_full() {
            true => Err(Error(format!("{}, even when abridged. Run `countersign ledger repair`", too_large(id, kind)))),
            false => Ok(kept.bytes),
        }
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

    /// Streams the object to `read`, and returns its result only if the whole content hashes to `id`.
    fn stream<T>(&self, id: GitId, kind: Kind, read: impl FnOnce(&mut dyn BufRead) -> io::Result<T>) -> Result<T> {
        let (size, cannot) = (self.size_as(id, kind)?, || format!("cannot read object {id}"));
        let content = match inflate::open(&self.folders()?, to_gix(id)).context(cannot)? {
            Some(content) => content,
            // A snapshot's objects are in memory already.
            None => Box::new(io::Cursor::new(self.load(id, kind)?)),
        };
        let mut hasher = gix::hash::hasher(to_gix(id).kind());
        hasher.update(&loose_header(kind, size));
        let mut content = BufReader::with_capacity(PIECE_BYTES, ObjectHasher(content.take(size), hasher));
        let answer = read(&mut content).context(cannot)?;
        io::copy(&mut content, &mut io::sink()).context(cannot)?;
        let is_genuine = content.into_inner().1.try_finalize().is_ok_and(|found| found == to_gix(id));
        if is_genuine { Ok(answer) } else { Err(forged(id)) }
    }
}

/// Why an object cannot be a file of the size asked for.
#[derive(Debug, Clone, Copy)]
pub enum UnfitObject {
    TooLarge,
    /// Git takes a push in which a file's entry names a tree or a commit.
    NotABlob,
}

/// The bytes of an abridged object: each distinct field once, up to the limit on an object's size.
#[derive(Default)]
struct Distinct {
    bytes: Vec<u8>,
    seen: HashSet<Box<[u8]>>,
}

impl Distinct {
    fn add(&mut self, field: &[u8]) {
        if !self.is_full() && !self.seen.contains(field) {
            self.seen.insert(field.into());
            self.bytes.extend_from_slice(field);
        }
    }

    fn is_full(&self) -> bool {
        self.bytes.len() as u64 > MAX_TREE_OR_COMMIT_BYTES
    }
}

/// Keeps the tree, the parents, which follow it directly, and the two lines that give the dates.
fn abridge_commit(content: &mut dyn BufRead, kept: &mut Distinct) -> io::Result<()> {
    let mut line = Vec::new();
    read_field(content, b'\n', &mut line)?;
    for (name, may_repeat) in [("tree ", false), ("parent ", true), ("author ", false), ("committer ", false)] {
        while line.starts_with(name.as_bytes()) {
            kept.add(&line);
            read_field(content, b'\n', &mut line)?;
            if !may_repeat {
                break;
            }
        }
    }
    kept.add(b"\n");
    Ok(())
}

/// Calls `visit` with the bytes of each whole entry of the tree `id`, its name cut short.
fn each_entry(content: &mut dyn BufRead, id: GitId, mut visit: impl FnMut(&[u8])) -> io::Result<()> {
    let (mut entry, id_bytes) = (Vec::new(), to_gix(id).kind().len_in_bytes());
    loop {
        read_field(content, 0, &mut entry)?;
        if content.take(id_bytes as u64).read_to_end(&mut entry)? < id_bytes {
            return Ok(());
        }
        visit(&entry);
    }
}

/// Reads through the next `end`. `field` gets the start of what came before it, and `end`.
fn read_field(content: &mut dyn BufRead, end: u8, field: &mut Vec<u8>) -> io::Result<()> {
    field.clear();
    content.take(KEPT_FIELD_BYTES).read_until(end, field)?;
    if field.last() != Some(&end) {
        content.skip_until(end)?;
        field.push(end);
    }
    Ok(())
}

impl<R: Read> Read for ObjectHasher<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.0.read(buffer)?;
        self.1.update(&buffer[..length]);
        Ok(length)
    }
}
