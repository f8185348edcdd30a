//! One remote, as the desk has it. One thread fetches and pushes, another keeps the board, and requests only read the
//! mirror or wait for those two.

use std::{
    mem,
    sync::{Arc, mpsc},
    time::{Duration, Instant},
};

use parking_lot::{Condvar, Mutex};

use super::{
    board::{self, Board, usual_target},
    cores,
};
use crate::{
    forge::Credentials,
    ledger::{LedgerCache, Mirror, RemoteBranches},
    names::{Origin, Slug, Timestamp},
    record::Sealed,
    say,
    workflow::{Error, PolicySource, Result, Trust, Workspace},
};

/// A visit has the remote asked again after this long, and waits for the answer after twice as long.
const FRESH: Duration = Duration::from_secs(1);
/// How long a visit waits for the remote before it shows what is known.
const PATIENCE: Duration = Duration::from_secs(5);
const PATIENCE_TO_WRITE: Duration = Duration::from_secs(30);
/// How long the first visit after a lull then waits for the last of the board's verdicts.
const PATIENCE_TO_CATCH_UP: Duration = Duration::from_millis(500);
/// With no word from the remote, a key may have been revoked unseen. So after this long, nothing more is shown.
const MAX_SILENCE: Duration = Duration::from_secs(10 * 60);
const MAINTENANCE_INTERVAL: Duration = Duration::from_secs(60 * 60);

/// What the desk is given by the program that starts it.
#[derive(Clone)]
pub struct Services {
    pub clock: fn() -> Timestamp,
    pub log: fn(&str),
    /// How often a forge's API is asked for news, and how often the git remote is.
    pub poll: Duration,
    pub fetch_interval: Duration,
    /// For a policy that takes approvals from a forge.
    pub credentials: Credentials,
}

pub struct Repository {
    pub name: Slug,
    pub services: Services,
    pub mirror: Mirror,
    /// Held while a change of the policy is proposed, so that this desk never races itself.
    pub proposing: Mutex<()>,
    source: PolicySource,
    state: Mutex<State>,
    changed: Condvar,
}

/// The remote as it was last seen, and the policy that was then in force.
pub struct Current {
    pub trust: Trust,
    pub branches: RemoteBranches,
    searched: LedgerCache,
    generation: u64,
}

#[derive(Default)]
struct State {
    current: Option<Arc<Current>>,
    board: Arc<Board>,
    /// When the last refresh began, and when the last that succeeded did.
    tried_at: Option<Instant>,
    heard_at: Option<Instant>,
    fault: Option<Fault>,
    publications: Vec<Publication>,
    /// A refresh that begins no earlier than this is wanted.
    wanted_since: Option<Instant>,
    is_stopping: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Fault {
    /// What is known may be out of date. It can be read, and nothing can be signed.
    Unreachable(String),
    /// Nothing can be shown.
    Unusable(String),
}

struct Publication {
    records: Vec<Sealed>,
    message: String,
    done: mpsc::Sender<std::result::Result<(), String>>,
}

impl Repository {
    pub fn new(name: Slug, mirror: Mirror, source: PolicySource, services: Services) -> Self {
        Self {
            name,
            services,
            mirror,
            source,
            proposing: Mutex::default(),
            state: Mutex::default(),
            changed: Condvar::new(),
        }
    }

    /// `None` until the remote has been read once.
    pub fn current(&self) -> Option<Arc<Current>> {
        self.state.lock().current.clone()
    }

    pub fn board(&self) -> Arc<Board> {
        self.state.lock().board.clone()
    }

    pub fn fault(&self) -> Option<Fault> {
        let state = self.state.lock();
        match state.fault.clone()? {
            Fault::Unreachable(cause) if state.heard_at.is_none_or(|at| at.elapsed() > MAX_SILENCE) => {
                Some(Fault::Unusable(cause))
            }
            fault => Some(fault),
        }
    }

    pub fn workspace(&self, current: &Current) -> Result<Workspace> {
        let bare = Workspace::of(self.mirror.shared_repo()?, (self.services.clock)());
        let (trust, cache) = (Some(current.trust.clone()), Some(current.searched.clone()));
        Ok(Workspace { trust, cache, credentials: self.services.credentials.clone(), ..bare })
    }

    /// Like [`Self::workspace`], but it refuses while what is known may be out of date.
    pub fn workspace_to_sign(&self, current: &Current) -> Result<Workspace> {
        match self.fault() {
            Some(fault) => Err(Error::cannot(say!("desk.nothing-signed", cause = fault.cause()))),
            None => self.workspace(current),
        }
    }

    pub fn log(&self, event: &str) {
        (self.services.log)(&format!("{}: {event}", self.name));
    }

    /// Has the remote asked for news, unless that was begun after `since`. It does not wait.
    pub fn request_refresh(&self, since: Instant) {
        let mut state = self.state.lock();
        if state.tried_at < Some(since) && state.wanted_since < Some(since) {
            state.wanted_since = Some(since);
            self.changed.notify_all();
        }
    }

    /// Waits for a refresh that began after `since`, and for its board.
    pub fn refresh(&self, since: Instant) {
        self.refresh_within(since, PATIENCE);
    }

    /// Like [`Self::refresh`], for a form, which is refused unless the remote has answered.
    pub fn refresh_to_write(&self, since: Instant) {
        self.refresh_within(since, PATIENCE_TO_WRITE);
    }

    fn refresh_within(&self, since: Instant, patience: Duration) {
        let _waiting = cores::waiting();
        self.request_refresh(since);
        let mut state = self.state.lock();
        if state.tried_at >= Some(since) {
            return;
        }
        let is_late = self.changed.wait_while_for(&mut state, |it| it.tried_at < Some(since), patience).timed_out();
        if is_late && state.fault.is_none() {
            state.fault = Some(Fault::Unreachable(format!("no answer within {} seconds", patience.as_secs())));
        }
        drop(state);
        self.await_board(PATIENCE);
    }

    /// What a refresh that began after `since` found. `None` if it failed, or took longer than `patience`.
    pub fn await_current(&self, since: Instant, patience: Duration) -> Option<Arc<Current>> {
        self.request_refresh(since);
        let mut state = self.state.lock();
        self.changed.wait_while_for(&mut state, |it| it.tried_at < Some(since) && !it.is_stopping, patience);
        state.current.clone().filter(|_| state.heard_at >= Some(since) && state.heard_at == state.tried_at)
    }

    /// Waits until `deadline`, or until there is news. Returns false once it is stopped.
    pub fn rest(&self, deadline: Instant, has_news: impl Fn(Option<&Arc<Current>>) -> bool) -> bool {
        let mut state = self.state.lock();
        self.changed.wait_while_until(&mut state, |it| !has_news(it.current.as_ref()) && !it.is_stopping, deadline);
        !state.is_stopping
    }

    pub fn is_stopping(&self) -> bool {
        self.state.lock().is_stopping
    }

    pub fn expect_visit(&self) {
        self.request_refresh(ago(FRESH));
    }

    /// Brings each up to date for a visit, all at once. One that is known to be down is not waited for.
    pub fn freshen<'a>(all: impl Iterator<Item = &'a Self> + Clone) {
        let tolerable = ago(2 * FRESH);
        all.clone().for_each(Self::expect_visit);
        for repository in all.filter(|it| it.fault().is_none() && it.state.lock().tried_at < Some(tolerable)) {
            repository.refresh(tolerable);
            let is_behind = |it: &mut State| it.board.is_catching_up && !it.is_stopping;
            repository.changed.wait_while_for(&mut repository.state.lock(), is_behind, PATIENCE_TO_CATCH_UP);
        }
    }

    /// The board, once it shows every branch and record that is known now, or once `patience` has run out.
    pub fn await_board(&self, patience: Duration) -> Arc<Board> {
        let _waiting = cores::waiting();
        let mut state = self.state.lock();
        let generation = state.generation();
        self.changed.wait_while_for(&mut state, |it| it.board.generation < generation && !it.is_stopping, patience);
        state.board.clone()
    }

    /// Waits for a board other than `seen`. `None` once it is stopping.
    pub fn next_board(&self, seen: &Arc<Board>) -> Option<Arc<Board>> {
        let mut state = self.state.lock();
        self.changed.wait_while(&mut state, |it| Arc::ptr_eq(&it.board, seen) && !it.is_stopping);
        (!state.is_stopping).then(|| state.board.clone())
    }

    /// It is cut short by a stop.
    pub fn sleep_until(&self, end: Instant) {
        self.changed.wait_while_until(&mut self.state.lock(), |it| !it.is_stopping, end);
    }

    /// Returns once the remote has the records. Those that wait together go in one push.
    pub fn publish(&self, records: Vec<Sealed>, message: String) -> Result<()> {
        let _waiting = cores::waiting();
        let (done, outcome) = mpsc::channel();
        let mut state = self.state.lock();
        if !state.is_stopping {
            state.publications.push(Publication { records, message, done });
            self.changed.notify_all();
        } else {
            drop(done);
        }
        drop(state);
        outcome.recv().unwrap_or_else(|_| Err("the desk is stopping".into())).map_err(Error::cannot)
    }

    pub fn stop(&self) {
        self.state.lock().is_stopping = true;
        self.changed.notify_all();
    }

    /// Fetches and pushes until it is stopped.
    pub fn exchange(&self) {
        loop {
            let mut state = self.state.lock();
            let poll_at = state.tried_at.map_or_else(Instant::now, |at| at + self.services.fetch_interval);
            let is_idle =
                |it: &mut State| it.publications.is_empty() && it.wanted_since <= it.tried_at && !it.is_stopping;
            self.changed.wait_while_until(&mut state, is_idle, poll_at);
            let (publications, is_stopping) = (mem::take(&mut state.publications), state.is_stopping);
            let is_due = state.wanted_since > state.tried_at || poll_at <= Instant::now();
            drop(state);
            self.push(publications);
            if is_stopping {
                return;
            }
            if is_due {
                self.fetch();
            }
        }
    }

    /// Packs the mirror until it is stopped. That can take minutes, for which the remote must not go unread.
    pub fn maintain(&self) {
        while self.rest(Instant::now() + MAINTENANCE_INTERVAL, |_| false) {
            if self.current().is_some() {
                self.mirror.maintain().unwrap_or_else(|cause| self.log(&cause.to_string()));
            }
        }
    }

    /// Keeps the board until it is stopped.
    pub fn survey(&self) {
        loop {
            let mut state = self.state.lock();
            self.changed.wait_while_for(
                &mut state,
                |it| it.board.generation == it.generation() && !it.board.is_catching_up && !it.is_stopping,
                board::MAX_AGE,
            );
            let (current, board) = (state.current.clone(), state.board.clone());
            if state.is_stopping {
                return;
            }
            drop(state);
            let Some(current) = current else { continue };
            let next = match self.workspace(&current) {
                Ok(workspace) => board.next(&workspace, &current.branches, current.generation),
                Err(cause) => Board::failed(&cause, current.generation),
            };
            if let Some(fault) = next.fault.as_ref().filter(|_| next.fault != board.fault) {
                self.log(fault);
            }
            self.state.lock().board = Arc::new(next);
            self.changed.notify_all();
        }
    }

    /// Reads the remote once. Only the thread that exchanges may call it, once that has started.
    pub fn fetch(&self) {
        let (began, known) = (Instant::now(), self.current());
        let fetched = self.mirror.refresh(known.as_ref().map(|it| &it.branches), (self.services.clock)());
        let failure = fetched.as_ref().err().map(|cause| Fault::Unreachable(cause.to_string()));
        // Whatever else failed must not hold back a revocation.
        let branches = fetched.unwrap_or_else(|_| self.mirror.with_fetched_policy(&known.as_ref()?.branches));
        let news = branches.map(|branches| self.under_policy(branches, known.as_deref())).transpose();
        let mut state = self.state.lock();
        state.tried_at = Some(began);
        let fault = news.as_ref().err().map(|cause| Fault::Unusable(cause.to_string())).or(failure);
        if let Ok(next) = news {
            state.current = next.map(Arc::new).or(known);
        }
        if fault.is_none() {
            state.heard_at = Some(began);
        }
        // A remote that goes down does not make a policy that could not be followed usable again.
        let fault = match (&state.fault, fault) {
            (Some(Fault::Unusable(_)), Some(Fault::Unreachable(cause))) => Some(Fault::Unusable(cause)),
            (_, fault) => fault,
        };
        let is_news = mem::replace(&mut state.fault, fault.clone()) != fault;
        drop(state);
        self.changed.notify_all();
        if is_news {
            self.log(fault.as_ref().map_or("the remote can be read again", Fault::cause));
        }
    }

    fn under_policy(&self, branches: RemoteBranches, known: Option<&Current>) -> Result<Current> {
        let trust = match known.filter(|known| known.branches.policy() == branches.policy()) {
            Some(known) => known.trust.clone(),
            None => {
                Trust::follow(&self.mirror.repo()?, &self.source)?.ok_or_else(|| Error::cannot("there is no policy"))?
            }
        };
        let searched = known.map_or_else(LedgerCache::in_memory, |known| known.searched.clone());
        let current = Current { trust, branches, searched, generation: known.map_or(0, |known| known.generation) + 1 };
        let workspace = self.workspace(&current)?;
        workspace.base(&usual_target(&workspace))?;
        if known.is_none_or(|known| known.trust.policy.digest != current.trust.policy.digest) {
            self.log(&format!("the policy in force is {}", current.trust.policy.digest));
        }
        Ok(current)
    }

    fn push(&self, publications: Vec<Publication>) {
        let Some(known) = self.current().filter(|_| !publications.is_empty()) else { return };
        let records: Vec<Sealed> = publications.iter().flat_map(|it| it.records.iter().cloned()).collect();
        let message = publications.iter().map(|it| it.message.as_str()).collect::<Vec<_>>().join("\n\n");
        let pushed =
            self.mirror.publish(&records, &message, (self.services.clock)()).map_err(|cause| cause.to_string());
        match &pushed {
            Ok(tip) => {
                let (trust, branches) = (known.trust.clone(), known.branches.clone().with_ledger(*tip));
                self.state.lock().current = Some(Arc::new(Current {
                    trust,
                    branches,
                    searched: known.searched.clone(),
                    generation: known.generation + 1,
                }));
                self.changed.notify_all();
            }
            Err(cause) => self.log(cause),
        }
        for publication in publications {
            publication.done.send(pushed.clone().map(drop)).ok();
        }
    }
}

impl State {
    fn generation(&self) -> u64 {
        self.current.as_ref().map_or(0, |current| current.generation)
    }
}

impl Current {
    /// Where the desk is, if the policy takes passkeys.
    pub fn origin(&self) -> Option<&Origin> {
        self.trust.policy.passkeys.as_ref().map(|passkeys| &passkeys.origin)
    }
}

impl Fault {
    pub fn cause(&self) -> &str {
        let (Self::Unreachable(cause) | Self::Unusable(cause)) = self;
        cause
    }
}

fn ago(age: Duration) -> Instant {
    Instant::now().checked_sub(age).unwrap_or_else(Instant::now)
}
