//! Hashing a blob that is too large to hold in memory. gix reads only whole objects, so this finds the compressed
//! bytes with its help and inflates them a piece at a time.

use std::{
    collections::hash_map::Entry,
    fs::{self, File},
    io::{self, BufRead, BufReader, Read, Seek, SeekFrom},
    path::Path,
    sync::PoisonError,
};

use flate2::bufread::ZlibDecoder;
use gix::{
    ObjectId,
    objs::{Kind, encode::loose_header},
    odb::pack,
};
use sha2::{Digest as _, Sha256};

use super::{Context, Objects, Result, objects::forged, to_gix};
use crate::names::{Digest, GitId};

const LARGE_BYTES: u64 = 8 << 20;
const PIECE_BYTES: usize = 128 << 10;

type Content = ZlibDecoder<BufReader<File>>;

impl Objects {
    /// The SHA-256 of a blob.
    pub(super) fn digest(&self, id: GitId) -> Result<Digest> {
        let size = self.size(id)?;
        if size <= LARGE_BYTES {
            return self.blob(id).map(Digest::of);
        }
        // The lock is held throughout, so that threads load no more than one at a time.
        let mut known = self.large_digests.lock().unwrap_or_else(PoisonError::into_inner);
        Ok(*match known.entry(id) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(place) => place.insert(self.digest_in_pieces(id, size)?),
        })
    }

    /// One that a pack holds as a delta is loaded whole. By default git makes none above 512 MiB.
    fn digest_in_pieces(&self, id: GitId, size: u64) -> Result<Digest> {
        let Some(content) = self.open(to_gix(id)) else { return self.blob(id).map(Digest::of) };
        let (mut git_hash, mut digest) = (gix::hash::hasher(to_gix(id).kind()), Sha256::new());
        git_hash.update(&loose_header(Kind::Blob, size));
        let mut content = BufReader::with_capacity(PIECE_BYTES, content.take(size));
        loop {
            let piece = content.fill_buf().context(|| format!("cannot read object {id}"))?;
            if piece.is_empty() {
                break;
            }
            git_hash.update(piece);
            digest.update(piece);
            let length = piece.len();
            content.consume(length);
        }
        git_hash.try_finalize().is_ok_and(|found| found == to_gix(id)).then(|| digest.into()).ok_or_else(|| forged(id))
    }

    /// Nothing here is believed: what it returns is hashed against the id.
    fn open(&self, id: ObjectId) -> Option<Content> {
        let handle = self.handle();
        let store = handle.store_ref();
        let folders = [vec![store.path().to_owned()], store.alternate_db_paths().ok()?].concat();
        folders.iter().find_map(|folder| packed(folder, id).or_else(|| loose(folder, id).ok()))
    }
}

fn packed(objects: &Path, id: ObjectId) -> Option<Content> {
    let files = fs::read_dir(objects.join("pack")).ok()?.flatten().map(|entry| entry.path());
    files.filter(|path| path.extension().is_some_and(|extension| extension == "idx")).find_map(|path| {
        let index = pack::index::File::at(&path, id.kind()).ok()?;
        let offset = index.pack_offset_at_index(index.lookup(id)?);
        let mut file = BufReader::with_capacity(PIECE_BYTES, File::open(path.with_extension("pack")).ok()?);
        file.seek(SeekFrom::Start(offset)).ok()?;
        let entry = pack::data::Entry::from_read(&mut file, offset, id.kind().len_in_bytes()).ok()?;
        entry.header.is_base().then(|| ZlibDecoder::new(file))
    })
}

fn loose(objects: &Path, id: ObjectId) -> io::Result<Content> {
    let file = File::open(gix::odb::loose::Store::at(objects, id.kind()).object_path(&id))?;
    let mut content = ZlibDecoder::new(BufReader::with_capacity(PIECE_BYTES, file));
    // The kind and the size come first, and end with a NUL.
    BufReader::with_capacity(1, content.by_ref().take(32)).skip_until(0)?;
    Ok(content)
}
