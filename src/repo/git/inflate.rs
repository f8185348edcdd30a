//! An object's content as a stream. gix reads only whole objects, so this finds the compressed bytes with its help, and
//! applies deltas as `gitformat-pack(5)` describes them. Nothing here is believed: the caller hashes what it reads.

use std::{
    fs::{self, File},
    io::{self, BufRead, BufReader, Read, Seek, SeekFrom},
    path::{Path, PathBuf},
};

use flate2::bufread::ZlibDecoder;
use gix::{
    ObjectId,
    odb::pack::{
        data::{Entry, entry::Header},
        index,
    },
};
use tempfile::SpooledTempFile;

pub(super) const PIECE_BYTES: usize = 128 << 10;
/// A delta's base that is larger goes to a temporary file.
const MAX_BASE_IN_MEMORY: usize = 64 << 20;
/// Git makes no chain longer than 4,095, so this only ends a cycle.
const MAX_DELTAS: usize = 10_000;

enum ObjectLocation {
    Loose(PathBuf),
    Packed { pack: PathBuf, offset: u64 },
}

/// What a delta makes of its base.
struct Patched {
    base: SpooledTempFile,
    instructions: BufReader<Box<dyn Read>>,
    /// How many bytes the current instruction has yet to give, and whether they come from the base.
    left: u64,
    is_copying: bool,
}

/// `None` if none of these folders of objects has it.
pub(super) fn open(folders: &[PathBuf], id: ObjectId) -> io::Result<Option<Box<dyn Read>>> {
    let locate = |id| folders.iter().find_map(|folder| packed(folder, id).or_else(|| loose(folder, id)));
    let Some(mut location) = locate(id) else { return Ok(None) };
    let mut deltas = Vec::new();
    let mut content = loop {
        let (pack, offset) = match location {
            ObjectLocation::Loose(path) => break open_loose(&path)?,
            ObjectLocation::Packed { pack, offset } => (pack, offset),
        };
        let entry = Entry::from_read(&mut open_at(&pack, offset)?, offset, id.kind().len_in_bytes())?;
        let base = match entry.header {
            Header::RefDelta { base_id } => locate(base_id),
            Header::OfsDelta { base_distance } => entry
                .checked_base_pack_offset(base_distance)
                .map(|offset| ObjectLocation::Packed { pack: pack.clone(), offset }),
            _ => break inflate(&pack, entry.data_offset)?,
        };
        location = base.filter(|_| deltas.len() < MAX_DELTAS).ok_or_else(|| io::Error::other("a delta has no base"))?;
        deltas.push((pack, entry.data_offset));
    };
    for (pack, offset) in deltas.into_iter().rev() {
        content = Box::new(Patched::new(content, inflate(&pack, offset)?)?);
    }
    Ok(Some(content))
}

/// The index of each pack in a folder of objects.
pub(super) fn indexes(objects: &Path, format: gix::hash::Kind) -> impl Iterator<Item = index::File> {
    let files = fs::read_dir(objects.join("pack")).into_iter().flatten().flatten().map(|entry| entry.path());
    let paths = files.filter(|path| path.extension().is_some_and(|extension| extension == "idx"));
    paths.filter_map(move |path| index::File::at(path, format).ok())
}

fn packed(objects: &Path, id: ObjectId) -> Option<ObjectLocation> {
    indexes(objects, id.kind()).find_map(|index| {
        let offset = index.pack_offset_at_index(index.lookup(id)?);
        Some(index.path().with_extension("pack"))
            .filter(|pack| pack.is_file())
            .map(|pack| ObjectLocation::Packed { pack, offset })
    })
}

fn loose(objects: &Path, id: ObjectId) -> Option<ObjectLocation> {
    Some(gix::odb::loose::Store::at(objects, id.kind()).object_path(&id))
        .filter(|it| it.is_file())
        .map(ObjectLocation::Loose)
}

fn open_loose(path: &Path) -> io::Result<Box<dyn Read>> {
    let mut content = inflate(path, 0)?;
    // The kind and the size come first, and end with a NUL.
    BufReader::with_capacity(1, content.by_ref().take(32)).skip_until(0)?;
    Ok(content)
}

fn inflate(path: &Path, offset: u64) -> io::Result<Box<dyn Read>> {
    Ok(Box::new(ZlibDecoder::new(open_at(path, offset)?)))
}

fn open_at(path: &Path, offset: u64) -> io::Result<BufReader<File>> {
    let mut file = File::open(path)?;
    file.seek(SeekFrom::Start(offset))?;
    Ok(BufReader::with_capacity(PIECE_BYTES, file))
}

impl Patched {
    fn new(base: Box<dyn Read>, delta: Box<dyn Read>) -> io::Result<Self> {
        let instructions = BufReader::new(delta);
        let mut patched =
            Self { base: SpooledTempFile::new(MAX_BASE_IN_MEMORY), instructions, left: 0, is_copying: false };
        io::copy(&mut BufReader::with_capacity(PIECE_BYTES, base), &mut patched.base)?;
        for _size_of_base_then_of_result in 0..2 {
            while patched.byte()? & 0x80 != 0 {}
        }
        Ok(patched)
    }

    fn byte(&mut self) -> io::Result<u8> {
        let mut byte = [0];
        self.instructions.read_exact(&mut byte).map(|()| byte[0])
    }

    /// A little-endian number, of which only the bytes that `present` has a bit for are stored.
    fn number(&mut self, present: u8) -> io::Result<u64> {
        let mut stored = (0..4).filter(|place| present & (1 << place) != 0);
        stored.try_fold(0, |number, place| Ok(number | u64::from(self.byte()?) << (8 * place)))
    }

    fn next_instruction(&mut self) -> io::Result<()> {
        let instruction = self.byte()?;
        self.is_copying = instruction & 0x80 != 0;
        self.left = instruction.into();
        if self.is_copying {
            let (offset, size) = (self.number(instruction & 0x0f)?, self.number(instruction >> 4 & 0x07)?);
            self.base.seek(SeekFrom::Start(offset))?;
            self.left = if size == 0 { 0x10000 } else { size };
        }
        Ok(())
    }
}

impl Read for Patched {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.left == 0 && !self.instructions.fill_buf()?.is_empty() {
            self.next_instruction()?;
        }
        let source: &mut dyn Read = if self.is_copying { &mut self.base } else { &mut self.instructions };
        let length = source.take(self.left).read(buffer)?;
        self.left -= length as u64;
        Ok(length)
    }
}
