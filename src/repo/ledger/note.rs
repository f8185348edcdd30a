//! A local cache of a search that found nothing: up to these commits, no file of these deliveries was deleted.
//!
//! It only saves time, so one that cannot be read or written, as in a read-only repository, is done without.

use std::{
    fs,
    path::{Path, PathBuf},
};

use crate::{
    cache,
    names::{Digest, GitId, Slug},
};

pub(super) struct Note(PathBuf);

impl Note {
    pub fn about(deliveries: &[Slug], folder: &Path) -> Self {
        let names: Vec<&str> = deliveries.iter().map(Slug::as_str).collect();
        Self(folder.join(Digest::of(names.join(" ")).to_string()))
    }

    pub fn tips(&self) -> Vec<GitId> {
        let text = fs::read_to_string(&self.0).unwrap_or_default();
        text.lines().filter_map(|line| line.parse().ok()).collect()
    }

    pub fn write(&self, tips: &[GitId]) {
        cache::keep(&self.0, &String::from_iter(tips.iter().map(|tip| format!("{tip}\n"))));
    }
}
