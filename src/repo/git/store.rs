//! One thread's handle on gix's object database, which takes no object larger than [`MAX_SMALL_BYTES`].
//!
//! A small push can hold an object that inflates to gigabytes. To ask each object's size first would mean finding it twice.

use std::{collections::VecDeque, sync::Arc};

use gix::odb::{pack::cache::lru::MemoryCappedHashmap, store::init::Options};

use super::{Context, Result, Tree};
use crate::names::GitId;

pub(super) const MAX_SMALL_BYTES: usize = 8 << 20;
/// Each of a server's requests has a handle, and so a cache of the objects that deltas build on.
const DELTA_BASE_BYTES: usize = 4 << 20;
/// A tree with this many entries is kept at hand, since its next version is quicker to parse beside it.
const WIDE_TREE: usize = 64;
const WIDE_TREES_KEPT: usize = 8;

pub(super) struct Store {
    pub handle: gix::OdbHandle,
    wide_trees: VecDeque<(GitId, Arc<Tree>)>,
}

impl Store {
    /// The objects that `repo` reads.
    pub fn of(repo: &gix::Repository) -> Result<Self> {
        let unbounded = repo.objects.store_ref();
        let (folder, use_multi_pack_index) = (unbounded.path(), unbounded.use_multi_pack_index());
        let options = Options { alloc_limit_bytes: Some(MAX_SMALL_BYTES), use_multi_pack_index, ..Options::default() };
        let opened = gix::odb::at_opts(folder, repo.object_hash(), None, options);
        let mut handle = opened.context(|| format!("cannot read the objects in {}", folder.display()))?;
        handle.set_pack_cache(|| Box::new(MemoryCappedHashmap::new(DELTA_BASE_BYTES)));
        Ok(Self { handle: gix::OdbHandle::from(handle).with_write_passthrough(), wide_trees: VecDeque::new() })
    }

    /// The same objects, with caches of its own.
    pub fn fork(&self) -> Self {
        Self { handle: self.handle.clone(), wide_trees: VecDeque::new() }
    }

    pub fn wide_trees(&self) -> impl Iterator<Item = &Tree> {
        self.wide_trees.iter().map(|(_, tree)| &**tree)
    }

    pub fn recall(&self, id: GitId) -> Option<Arc<Tree>> {
        self.wide_trees.iter().find(|(known, _)| *known == id).map(|(_, tree)| Arc::clone(tree))
    }

    pub fn keep(&mut self, id: GitId, tree: &Arc<Tree>) {
        if tree.iter().len() >= WIDE_TREE {
            self.wide_trees.truncate(WIDE_TREES_KEPT - 1);
            self.wide_trees.push_front((id, Arc::clone(tree)));
        }
    }
}
