//! One repository's live check, and when it runs a round.

use std::{
    sync::{Arc, mpsc},
    thread,
    time::{Duration, Instant},
};

use parking_lot::Mutex;

use super::{
    fetcher::Fetcher,
    round::{Rounds, has_new_records},
    signals::{Hints, Signals},
};
use crate::{
    desk::repository::{Current, Repository},
    forge::checks::{ForgeChecks, WebhookSecret},
    names::{Role, Slug},
    workflow::RecordSigner,
};

/// After this long beyond a poll with no round finished, the check counts as stuck.
const MAX_ROUND_TIME: Duration = Duration::from_secs(5 * 60);
/// The first pause after a round in which the forge failed. It doubles, up to the time between polls.
const FIRST_RETRY: Duration = Duration::from_secs(1);
/// However many webhooks come, the requests are listed no more often than this, after a burst. GitHub allows an
/// installation 5,000 calls an hour.
const LISTING_GAP: Duration = Duration::from_secs(2);
const LISTING_BURST: u32 = 60;

pub struct LiveCheck {
    pub repository: Slug,
    pub(super) secret: Option<WebhookSecret>,
    pub(super) signals: Signals,
    forge: Mutex<Box<dyn ForgeChecks>>,
    gate_key: Option<RecordSigner>,
    /// When the last round ended, unless the forge failed in it.
    reported_at: Mutex<Option<Instant>>,
}

impl LiveCheck {
    pub(super) fn new(
        repository: Slug,
        forge: Box<dyn ForgeChecks>,
        secret: Option<WebhookSecret>,
        gate_key: Option<RecordSigner>,
    ) -> Self {
        let (forge, signals) = (Mutex::new(forge), Signals::default());
        Self { repository, secret, signals, forge, gate_key, reported_at: Mutex::default() }
    }

    pub fn is_reporting(&self, repository: &Repository) -> bool {
        self.reported_at.lock().is_some_and(|at| at.elapsed() < repository.services.poll + MAX_ROUND_TIME)
    }

    /// Keeps the check until the repository is stopped.
    pub fn run(&self, repository: &Repository) {
        self.describe(repository);
        let (fetcher, (orders, ordered), mut forge) = (&Fetcher::default(), mpsc::channel(), self.forge.lock());
        thread::scope(|scope| {
            scope.spawn(move || fetcher.run(repository, &self.signals, &ordered));
            self.keep(repository, Rounds::new(repository, &mut **forge, self.gate_key.as_ref(), (fetcher, orders)));
        });
    }

    /// Takes back every green, for a desk that cannot read the repository and so will not start.
    pub fn give_up(&self, repository: &Repository) {
        let (fetcher, mut forge) = (Fetcher::default(), self.forge.lock());
        let mut rounds = Rounds::new(repository, &mut **forge, None, (&fetcher, mpsc::channel().0));
        if let Some(fault) = rounds.run(&Hints::default(), true).fault {
            repository.log(&format!("the check cannot be reported: {fault}"));
        }
    }

    fn keep(&self, repository: &Repository, mut rounds: Rounds<'_>) {
        let (poll, start) = (repository.services.poll, Instant::now());
        let (mut poll_at, mut due_at, mut listings_paid_at) = (start, start, start);
        let (mut seen, mut retry, mut last_fault) = (None::<Arc<Current>>, FIRST_RETRY, None);
        let has_news = |current: Option<&Arc<Current>>, seen: &Option<_>| {
            self.signals.is_woken() || current.map(Arc::as_ptr) != seen.as_ref().map(Arc::as_ptr)
        };
        let mut rest_until = start;
        // A flood of webhooks must not hold back a withdrawal.
        let is_pressing = |current: Option<&Arc<Current>>, seen: &Option<Arc<Current>>| {
            current.zip(seen.as_ref()).is_some_and(|(current, seen)| has_new_records(&current.branches, &seen.branches))
        };
        while repository.rest(rest_until, |current| is_pressing(current, &seen))
            && repository.rest(due_at, |current| has_news(current, &seen))
        {
            let (hints, began) = (self.signals.take(), Instant::now());
            // The round after a green needs a reading from after that, whenever the webhook came.
            rounds.look(hints.at.filter(|_| began < due_at).unwrap_or(began));
            // A repository that is stopping is not read, and that is no reason to take a green back.
            if repository.is_stopping() {
                return;
            }
            let outcome = rounds.run(&hints, began >= poll_at);
            let now = Instant::now();
            poll_at = if began >= poll_at { now + poll } else { poll_at };
            if outcome.has_listed {
                listings_paid_at =
                    (listings_paid_at.max(now) + LISTING_GAP.min(poll)).min(now + LISTING_GAP * (LISTING_BURST + 1));
            }
            rest_until = listings_paid_at.checked_sub(LISTING_GAP * LISTING_BURST).unwrap_or(now);
            let seconds_left = outcome.next_lapse.map(|at| at.unix() - (repository.services.clock)().unix());
            let lapse_at = seconds_left.map(|seconds| now + Duration::from_secs(seconds.try_into().unwrap_or(0)));
            let again_at =
                [lapse_at, outcome.has_posted_green.then_some(now), outcome.fault.as_ref().map(|_| now + retry)];
            due_at = again_at.into_iter().flatten().fold(poll_at, Instant::min);
            retry = if outcome.fault.is_some() { (retry * 2).min(poll) } else { FIRST_RETRY };
            seen = outcome.seen;
            *self.reported_at.lock() = outcome.fault.is_none().then_some(now);
            let fault = outcome.fault.as_ref().map(|fault| fault.status);
            match outcome.fault.filter(|_| fault != last_fault) {
                Some(cause) => repository.log(&format!("the check cannot be reported: {cause}")),
                None if fault != last_fault => repository.log("the check is reported again"),
                None => {}
            }
            last_fault = fault;
        }
    }

    /// Says at the start what would otherwise only be missed.
    fn describe(&self, repository: &Repository) {
        if self.secret.is_none() {
            let seconds = repository.services.poll.as_secs();
            repository.log(&format!("there is no webhook secret, so the check can be {seconds} seconds behind"));
        }
        let workspace = repository.current().and_then(|current| repository.workspace(&current).ok());
        if let Some((workspace, key)) = workspace.zip(self.gate_key.as_ref())
            && let Err(cause) = workspace.authorize(key.public(), &[Role::Gate])
        {
            repository.log(&format!("the gate's key can sign no receipt: {cause}"));
        }
    }
}
