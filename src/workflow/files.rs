//! Reading and writing the files that users name.

use std::{
    fs::{self, File},
    io::{self, Read, Write},
    path::Path,
};

use sha2::{Digest as _, Sha256};

use super::{Error, Result};
use crate::names::Digest;

const BUFFER_BYTES: usize = 1 << 16;

/// Names the file in an error about it.
pub fn at(path: &Path) -> impl Fn(io::Error) -> Error {
    move |error| invalid(path, error)
}

pub fn invalid(path: &Path, cause: impl std::fmt::Display) -> Error {
    Error::cannot(format!("{}: {cause}", path.display()))
}

pub fn read(path: &Path, max_bytes: usize) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    read_into(path, max_bytes, &mut bytes).map(|()| bytes)
}

/// Like [`read`], with `otherwise` for a file that is not there.
pub(crate) fn read_or(path: &Path, max_bytes: usize, otherwise: impl Into<Vec<u8>>) -> Result<Vec<u8>> {
    if path.exists() { read(path, max_bytes) } else { Ok(otherwise.into()) }
}

/// Like [`read`], in place of what `bytes` holds.
pub(crate) fn read_into(path: &Path, max_bytes: usize, bytes: &mut Vec<u8>) -> Result<()> {
    let too_large = || invalid(path, format!("it is larger than the limit of {max_bytes} bytes"));
    let file = File::open(path).map_err(at(path))?;
    // A pipe has no size to go by, so what is read is limited too.
    let size = usize::try_from(file.metadata().map_err(at(path))?.len()).ok().filter(|&size| size <= max_bytes);
    bytes.clear();
    bytes.reserve(size.ok_or_else(too_large)?);
    file.take(max_bytes as u64 + 1).read_to_end(bytes).map_err(at(path))?;
    if bytes.len() > max_bytes { Err(too_large()) } else { Ok(()) }
}

/// The SHA-256 of a file of any size.
pub fn digest(path: &Path) -> Result<Digest> {
    let (mut file, mut hasher) = (File::open(path).map_err(at(path))?, Sha256::new());
    let mut buffer = vec![0; BUFFER_BYTES];
    while let length @ 1.. = file.read(&mut buffer).map_err(at(path))? {
        hasher.update(&buffer[..length]);
    }
    Ok(hasher.into())
}

/// Replaces the file whole, or not at all. An existing file keeps its permissions.
pub fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    if is_stream(path) {
        return File::options().append(true).open(path).and_then(|mut it| it.write_all(bytes)).map_err(at(path));
    }
    let staged = stage(path, bytes).map_err(at(path))?;
    staged.persist(path).map(drop).map_err(|failure| invalid(path, failure.error))
}

/// A pipe or a device must be written to and not replaced. So must `/dev/stdout` when it leads to a plain file.
fn is_stream(path: &Path) -> bool {
    let is_descriptor = path.starts_with("/dev/fd") || path.is_symlink() && folder_of(path) == Path::new("/dev");
    is_descriptor || fs::metadata(path).is_ok_and(|found| !found.is_file() && !found.is_dir())
}

/// Like [`write`], but leaves an existing file alone and returns `false`.
pub fn create(path: &Path, bytes: &[u8]) -> Result<bool> {
    match stage(path, bytes).map_err(at(path))?.persist_noclobber(path) {
        Ok(_) => Ok(true),
        Err(failure) if failure.error.kind() == io::ErrorKind::AlreadyExists => Ok(false),
        Err(failure) => Err(invalid(path, failure.error)),
    }
}

pub fn remove(path: &Path) -> Result<()> {
    match fs::remove_file(path) {
        Err(error) if error.kind() != io::ErrorKind::NotFound => Err(invalid(path, error)),
        _ => Ok(()),
    }
}

/// Keeps two commands from editing one file at once. The file itself is replaced, so the lock is on its folder.
pub fn lock_folder_of(path: &Path) -> Result<File> {
    crate::platform::lock_for(folder_of(path)).and_then(|folder| folder.lock().map(|()| folder)).map_err(at(path))
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

fn stage(path: &Path, bytes: &[u8]) -> io::Result<tempfile::NamedTempFile> {
    let folder = folder_of(path);
    fs::create_dir_all(folder)?;
    let mut staged = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
    if let Ok(existing) = fs::metadata(path) {
        staged.as_file().set_permissions(existing.permissions())?;
    }
    staged.write_all(bytes)?;
    staged.as_file().sync_all()?;
    Ok(staged)
}
