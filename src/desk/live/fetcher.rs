//! Fetching the commits that are on no branch: a fork's, a train's. A stranger can make a fork as large as they like,
//! so this has a thread of its own, and no withdrawal waits for it.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::mpsc::Receiver,
};

use parking_lot::Mutex;

use super::signals::Signals;
use crate::{desk::repository::Repository, forge::checks::Hint, names::GitId};

/// Each commit, with the name to ask the remote for.
pub type WantedCommits = BTreeMap<GitId, String>;

#[derive(Default)]
pub struct Fetcher {
    failed: Mutex<BTreeSet<GitId>>,
}

impl Fetcher {
    pub fn has_failed(&self, commit: GitId) -> bool {
        self.failed.lock().contains(&commit)
    }

    /// Returns once the sender is gone.
    pub fn run(&self, repository: &Repository, signals: &Signals, orders: &Receiver<WantedCommits>) {
        while let Ok(wanted) = orders.recv() {
            let wanted = orders.try_iter().last().unwrap_or(wanted);
            let outcomes = repository.mirror.keep_apart(&wanted);
            let outcomes = outcomes
                .unwrap_or_else(|cause| wanted.keys().map(|commit| (*commit, Err(cause.to_string()))).collect());
            let (before, mut has_news) = (self.failed.lock().clone(), false);
            for (commit, outcome) in &outcomes {
                match outcome {
                    Err(_) if before.contains(commit) => continue,
                    Err(cause) => repository.log(&format!("cannot fetch {commit}: {cause}")),
                    Ok(()) => {}
                }
                has_news = true;
            }
            *self.failed.lock() =
                outcomes.into_iter().filter(|(_, it)| it.is_err()).map(|(commit, _)| commit).collect();
            if has_news {
                signals.wake(repository, &Hint::default());
            }
        }
    }
}
