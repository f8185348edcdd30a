//! Turning the ledger's files into records. A file that has many names is read only once.

use std::{
    collections::HashMap,
    sync::atomic::{AtomicUsize, Ordering},
};

use super::{
    File, RECORD_DEPTH,
    limits::{MAX_BYTES_PER_DELIVERY, flooded},
};
use crate::{
    git::{self, Objects},
    names::{Digest, Slug},
    record::{AnyRecord, Defect, is_misnamed},
};

/// Checking a signature takes about as long as starting a thread.
const RECORDS_PER_THREAD: usize = 4;

type Opened = Result<AnyRecord, Defect>;

/// Opens each file. Of several with the same content, one is read and the others are junk.
pub fn open_all(objects: &Objects, files: Vec<File>) -> git::Result<Vec<(File, Opened)>> {
    let mut opened: Vec<Opened> = files.iter().map(|_| Err(Defect::Misplaced)).collect();
    let (mut groups, mut group_of) = (Vec::<Vec<usize>>::new(), HashMap::new());
    for (at, file) in files.iter().enumerate().filter(|(_, file)| file.path.components().count() == RECORD_DEPTH) {
        let group = *group_of.entry((&file.delivery, file.item)).or_insert(groups.len());
        groups.resize_with(groups.len().max(group + 1), Vec::new);
        groups[group].push(at);
        opened[at] = Err(Defect::Copy);
    }
    objects.sort_as_stored(&mut groups, |copies| files[copies[0]].item.id)?;
    for (at, record) in
        objects.map_in_shares(RECORDS_PER_THREAD, &groups, |objects, copies| open_one_of(objects, &files, copies))?
    {
        opened[at] = record;
    }
    Ok(files.into_iter().zip(opened).collect())
}

/// `copies` are positions in `files`, and there is at least one. Returns the one that was opened.
fn open_one_of(objects: &Objects, files: &[File], copies: &[usize]) -> git::Result<(usize, Opened)> {
    let first = &files[copies[0]];
    hold(&first.held, 0, &first.delivery)?;
    let bytes = match first.read(objects)? {
        Ok(bytes) => bytes,
        Err(defect) => return Ok((copies[0], Err(defect))),
    };
    // A copy under a false name must not stand in for the record, and so hide it.
    let digest = (copies.len() > 1).then(|| Digest::of(&bytes));
    let well_named =
        digest.and_then(|digest| copies.iter().find(|&&at| !is_misnamed(&files[at].path.to_string(), digest)));
    let at = well_named.copied().unwrap_or(copies[0]);
    let record = AnyRecord::open(&files[at].path.to_string(), &bytes);
    hold(&first.held, if record.is_ok() { bytes.len() } else { 0 }, &first.delivery)?;
    Ok((at, record))
}

/// Past the limit nothing can be judged, since a record that is left out may be a withdrawal.
fn hold(held: &AtomicUsize, bytes: usize, delivery: &Slug) -> git::Result<()> {
    if held.fetch_add(bytes, Ordering::Relaxed) + bytes > MAX_BYTES_PER_DELIVERY {
        let limit = MAX_BYTES_PER_DELIVERY >> 20;
        return Err(flooded(delivery, &format!("its records come to more than the limit of {limit} MiB")));
    }
    Ok(())
}
