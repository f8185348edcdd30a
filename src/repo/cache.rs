//! Writing a file that only saves time.

use std::{fs, io::Write, path::Path};

/// Replaces `file` in one step, so that no other thread or process reads half of it. A failure costs only time.
pub(crate) fn keep(file: &Path, text: &str) {
    let write = |folder| {
        fs::create_dir_all(folder)?;
        let mut staged = tempfile::NamedTempFile::new_in(folder)?;
        staged.write_all(text.as_bytes())?;
        staged.persist(file).map_err(|failure| failure.error)
    };
    drop(file.parent().map(write));
}
