//! The trees and commits that were read last, so that none is inflated, hashed and parsed again for each question.
//!
//! It lives in memory, and takes only what has just been checked against its id.

use std::{
    hash::RandomState,
    num::NonZero,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use clru::{CLruCache, WeightScale};

use super::{Commit, Tree};
use crate::names::GitId;

const MAX_BYTES: NonZero<usize> = NonZero::new(8 << 20).unwrap();
/// About what it takes to hold an object, apart from its content.
const BYTES_PER_OBJECT: usize = 256;

type Cache = CLruCache<GitId, Parsed, RandomState, InBytes>;

/// Clones share their content.
#[derive(Clone)]
pub(super) struct Recent(Arc<Mutex<Cache>>);

#[derive(Clone)]
pub(super) enum Parsed {
    Tree(Arc<Tree>),
    Commit(Arc<Commit>),
}

struct InBytes;

impl Default for Recent {
    fn default() -> Self {
        Self(Arc::new(Mutex::new(CLruCache::with_scale(MAX_BYTES, InBytes))))
    }
}

impl Recent {
    pub fn get(&self, id: GitId) -> Option<Parsed> {
        self.cache().get(&id).cloned()
    }

    /// One that is larger than the whole cache is not kept.
    pub fn keep(&self, id: GitId, object: Parsed) {
        drop(self.cache().put_with_weight(id, object));
    }

    fn cache(&self) -> MutexGuard<'_, Cache> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl WeightScale<GitId, Parsed> for InBytes {
    fn weight(&self, _: &GitId, object: &Parsed) -> usize {
        let content = match object {
            Parsed::Tree(tree) => tree.bytes_held(),
            Parsed::Commit(commit) => {
                let texts = commit.authors.iter().chain([&commit.summary]);
                size_of_val(&commit.parents[..]) + texts.map(|text| size_of_val(text) + text.len()).sum::<usize>()
            }
        };
        BYTES_PER_OBJECT + content
    }
}
