//! What other threads tell the one that keeps the check.

use std::{collections::BTreeSet, mem, time::Instant};

use parking_lot::Mutex;

use crate::{desk::repository::Repository, forge::checks::Hint, names::GitId};

/// Past this many of a kind, hints are left to the polling.
const MAX_HINTS: usize = 1_000;

#[derive(Default)]
pub struct Signals(Mutex<Hints>);

/// All that has been heard since the last round began.
#[derive(Default)]
pub struct Hints {
    /// When the latest came.
    pub at: Option<Instant>,
    pub commits: BTreeSet<GitId>,
    pub requests: BTreeSet<u64>,
    pub is_about_requests: bool,
}

impl Signals {
    pub fn wake(&self, repository: &Repository, hint: &Hint) {
        let (now, mut hints) = (Instant::now(), self.0.lock());
        let Hints { at, commits, requests, is_about_requests } = &mut *hints;
        (*at, *is_about_requests) = (Some(now), *is_about_requests || hint.is_about_requests);
        commits.extend(hint.commit.filter(|_| commits.len() < MAX_HINTS));
        requests.extend(hint.request.filter(|_| requests.len() < MAX_HINTS));
        drop(hints);
        // This also wakes whoever waits on the repository.
        repository.request_refresh(now);
    }

    pub fn is_woken(&self) -> bool {
        self.0.lock().at.is_some()
    }

    pub fn take(&self) -> Hints {
        mem::take(&mut self.0.lock())
    }
}
