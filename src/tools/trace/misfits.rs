//! Holding an OpenSpec delta against the main spec beside it.

use std::path::Path;

use bstr::ByteSlice;

use crate::{
    documents::{Delta, MAX_DOCUMENT_BYTES, MainSpec, SpecFolder, Specification},
    platform,
    workflow::files,
};

/// If `file` is a delta in an OpenSpec change, it gains a note on each operation that does not fit the main spec.
pub(super) fn with_misfits(mut spec: Specification, file: &Path, bytes: &[u8]) -> Specification {
    let notes = || {
        let file = dunce::canonicalize(file).ok()?;
        let root = file.ancestors().find(|folder| folder.ends_with("changes"))?.parent()?;
        let path = platform::repo_path(file.strip_prefix(root).ok()?);
        let place = root.join(SpecFolder::around(&path)?.main_spec_of(&path)?.as_bytes().to_path().ok()?);
        let main = files::read_or(&place, MAX_DOCUMENT_BYTES, "").ok()?;
        Some(Delta::parse(bytes).ok()?.misfits(&MainSpec::parse(&main).ok()?))
    };
    spec.notes.extend(spec.delta.then(notes).flatten().unwrap_or_default());
    spec
}
