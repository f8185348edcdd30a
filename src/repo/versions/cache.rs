//! Where a pin led, for as long as the branch's tips stay the same.
//!
//! A false entry could put any policy in force. So the cache is kept with the user's own files, never in the clone, and
//! only a person's own machine has one.

use std::{
    fs,
    path::{Path, PathBuf},
};

use crate::{
    cache,
    names::{Digest, GitId},
};

pub(super) struct ChainCache {
    file: PathBuf,
    /// The digest of all that the answer depends on.
    key: Digest,
}

impl ChainCache {
    pub fn of(state: &Path, pin: Digest, tips: &[GitId]) -> Self {
        let key = Digest::of(format!("{} {pin} {tips:?}", env!("CARGO_PKG_VERSION")));
        Self { file: state.join("policies").join(pin.to_string()), key }
    }

    /// The digest of the version in force.
    pub fn get(&self) -> Option<Digest> {
        fs::read_to_string(&self.file).ok()?.strip_prefix(&self.key.to_string())?.trim().parse().ok()
    }

    pub fn put(&self, newest: Digest) {
        cache::keep(&self.file, &format!("{} {newest}\n", self.key));
    }
}
