//! Reading many objects on several threads.

use std::{
    num::NonZero,
    sync::{
        LazyLock,
        atomic::{AtomicUsize, Ordering},
    },
    thread,
};

use super::{Objects, Result, inflate, to_gix};
use crate::{
    names::GitId,
    threads::{self, Helper},
};

/// Below this many items to a thread, starting one costs more than it saves.
pub(crate) const ITEMS_PER_THREAD: usize = 24;
const MAX_THREADS: usize = 8;
/// Asking the system takes several files to be read.
static CORES: LazyLock<usize> =
    LazyLock::new(|| thread::available_parallelism().map_or(1, NonZero::get).min(MAX_THREADS));
/// From this many objects on, it pays to look up where each is stored.
const MANY_OBJECTS: usize = 1_000;

impl Objects {
    /// Puts many items in the order of their objects in the packs. A delta's base has then just been read, where in any
    /// other order each read would go through its whole chain again.
    pub fn sort_as_stored<T>(&self, items: &mut [T], id: impl Fn(&T) -> GitId) -> Result<()> {
        if items.len() >= MANY_OBJECTS {
            let folders = self.folders()?;
            let indexes: Vec<_> = folders.iter().flat_map(|folder| inflate::indexes(folder, self.format)).collect();
            items.sort_by_cached_key(|item| {
                let id = to_gix(id(item));
                indexes
                    .iter()
                    .zip(0..)
                    .find_map(|(index, pack)| Some((pack, index.pack_offset_at_index(index.lookup(id)?))))
            });
        }
        Ok(())
    }

    /// Does two things side by side.
    pub(crate) fn both<A, B: Send>(&self, here: impl FnOnce(&Self) -> A, aside: impl Fn(&Self) -> B + Sync) -> (A, B) {
        threads::both(true, || here(self), || aside(&self.for_another_thread()))
    }

    /// Applies `work` to each item, on several threads if there are enough. The results keep the items' order.
    pub fn map<T: Sync, R: Send, E: Send>(
        &self,
        items: &[T],
        work: impl Fn(&Self, &T) -> std::result::Result<R, E> + Sync,
    ) -> std::result::Result<Vec<R>, E> {
        self.map_in_shares(ITEMS_PER_THREAD, items, work)
    }

    /// Like [`Self::map`], where `share` items are enough work for a thread.
    pub(crate) fn map_in_shares<T: Sync, R: Send, E: Send>(
        &self,
        share: usize,
        items: &[T],
        work: impl Fn(&Self, &T) -> std::result::Result<R, E> + Sync,
    ) -> std::result::Result<Vec<R>, E> {
        if items.len() < 2 * share {
            return items.iter().map(|item| work(self, item)).collect();
        }
        let threads = (items.len() / share).min(*CORES);
        // Neighbours tend to share delta bases, so each thread takes them in runs.
        let runs: Vec<&[T]> = items.chunks(items.len().div_ceil(8 * threads)).collect();
        let next = AtomicUsize::new(0);
        let drain = |objects: &Self| {
            let claimed = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
            let taken = claimed.map_while(|at| Some((at, *runs.get(at)?)));
            taken
                .map(|(at, run)| (at, run.iter().map(|item| work(objects, item)).collect::<Vec<_>>()))
                .collect::<Vec<_>>()
        };
        let mut done = thread::scope(|scope| {
            let clones = (1..threads).map(|_| self.for_another_thread());
            // A thread that cannot start leaves its share to the others.
            let start = |objects| Helper::start(scope, move || drain(&objects));
            let helpers: Vec<_> = clones.filter_map(start).collect();
            let mut done = drain(self);
            done.extend(helpers.into_iter().flat_map(Helper::finish));
            done
        });
        done.sort_by_key(|(at, _)| *at);
        done.into_iter().flat_map(|(_, results)| results).collect()
    }
}
