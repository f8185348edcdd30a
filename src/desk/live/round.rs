//! One pass over a repository's open requests.
//!
//! What the ledger has news of goes first, and the rest gives way to more such news. So no signature or withdrawal
//! waits for all the other requests.
//!
//! A green is posted only on a reading of the remote that began after the forge's check was
//! read, and is followed by another round. So a copy of the desk that was behind takes its own green back.

use std::{
    collections::{BTreeMap, BTreeSet},
    mem,
    sync::{Arc, mpsc::Sender},
    time::{Duration, Instant},
};

use super::{
    fetcher::{Fetcher, WantedCommits},
    posted::Posted,
    questions::{Ground, Lack, Questions, integration_branch},
    report::Wording,
    signals::Hints,
    verdicts::Verdicts,
};
use crate::{
    desk::repository::{Current, Repository},
    forge::{
        checks::{CheckReport, CheckState, ForgeChecks, OpenRequest, Slot},
        http::HttpError,
    },
    language::phrase,
    ledger::RemoteBranches,
    names::{GitId, Timestamp},
    say,
    workflow::{RecordSigner, Result, Workspace},
};

/// How long a silent remote is waited for, before every green is taken back.
const REMOTE_PATIENCE: Duration = Duration::from_secs(30);
/// No green is posted on a reading of the remote that ended longer ago.
const MAX_VIEW_AGE: Duration = Duration::from_secs(2);
/// How many checks are read back at each poll, in turn, to find those that someone else has replaced.
const READ_BACK: usize = 10;
/// How many greens share one reading of the remote.
const GREENS_AT_ONCE: usize = 10;
/// The other requests get this long in each round, so that a busy ledger cannot starve them.
const MIN_TURN: Duration = Duration::from_millis(200);
/// After this many failed calls the forge is taken to be down or limiting, and the rest wait for the next round.
const MAX_FAILURES: usize = 3;

pub struct Rounds<'a> {
    repository: &'a Repository,
    forge: &'a mut dyn ForgeChecks,
    gate_key: Option<&'a RecordSigner>,
    fetcher: (&'a Fetcher, Sender<WantedCommits>),
    /// `None` while the repository cannot be read.
    view: Option<RemoteView>,
    /// The forge's requests, and the branches that were known when it listed them. `None` if that failed.
    listed: (Vec<OpenRequest>, Option<RemoteBranches>),
    /// Those, and each again for its entry in a queue.
    requests: Vec<OpenRequest>,
    ordered: Option<WantedCommits>,
    verdicts: Verdicts,
    posted: BTreeMap<Slot, Posted>,
    faults: Vec<HttpError>,
    /// Why the last receipt was not recorded.
    receipt_fault: Option<String>,
}

struct RemoteView {
    current: Arc<Current>,
    workspace: Workspace,
    integration: String,
    read_at: Instant,
}

struct Progress {
    has_posted_green: bool,
    is_complete: bool,
}

pub struct RoundOutcome {
    /// The state of the repository that all of it rests on, or an earlier one.
    pub seen: Option<Arc<Current>>,
    pub has_posted_green: bool,
    pub has_listed: bool,
    pub fault: Option<HttpError>,
    pub next_lapse: Option<Timestamp>,
}

impl<'a> Rounds<'a> {
    pub fn new(
        repository: &'a Repository,
        forge: &'a mut dyn ForgeChecks,
        gate_key: Option<&'a RecordSigner>,
        fetcher: (&'a Fetcher, Sender<WantedCommits>),
    ) -> Self {
        Self {
            repository,
            forge,
            gate_key,
            fetcher,
            view: None,
            listed: (Vec::new(), None),
            requests: Vec::new(),
            ordered: None,
            verdicts: Verdicts::default(),
            posted: BTreeMap::new(),
            faults: Vec::new(),
            receipt_fault: None,
        }
    }

    /// Takes up a reading of the remote that began no earlier than `since`. One failure is tried again, since taking
    /// every green back empties a merge queue.
    pub fn look(&mut self, since: Instant) {
        let read = |since| self.repository.await_current(since, REMOTE_PATIENCE / 2);
        let view = read(since).or_else(|| read(Instant::now())).map(|current| {
            let workspace = self.repository.workspace(&current)?;
            self.verdicts.advance(&workspace, &current.branches)?;
            let integration = integration_branch(&workspace);
            Result::Ok(RemoteView { current, workspace, integration, read_at: Instant::now() })
        });
        let view = view.transpose().inspect_err(|cause| self.view.iter().for_each(|_| self.log(cause)));
        self.view = view.ok().flatten();
    }

    /// It judges on what [`Self::look`] has last seen. A `poll` also reads what no hint points at.
    pub fn run(&mut self, hints: &Hints, is_poll: bool) -> RoundOutcome {
        let seen = self.view.as_ref().map(|view| view.current.clone()).or_else(|| self.repository.current());
        let branches = seen.as_ref().map(|current| current.branches.clone()).unwrap_or_default();
        let is_outdated =
            hints.is_about_requests || self.listed.1.as_ref().is_none_or(|known| !known.has_same_work(&branches));
        if is_outdated {
            self.list(branches.clone());
        }
        self.verdicts.doubt(&hints.requests);
        let (recorded, mut slots) = (self.verdicts.take_recorded(), self.slots());
        slots.retain(|slot| recorded.contains(&slot.commit));
        let mut has_posted_green = self.update(&slots, || false).has_posted_green;
        if is_poll && !is_outdated {
            self.list(branches.clone());
        }
        self.order_commits();
        self.doubt(hints, is_poll);
        let (repository, began) = (self.repository, Instant::now());
        let rest = self.update(&self.slots(), || {
            began.elapsed() > MIN_TURN
                && repository.current().is_some_and(|it| has_new_records(&it.branches, &branches))
        });
        has_posted_green |= rest.has_posted_green;
        self.record_receipts();
        self.retire();
        if rest.is_complete {
            self.verdicts.prune();
        }
        let (fault, has_listed) = (self.faults.drain(..).next(), is_poll || is_outdated);
        RoundOutcome { seen, has_posted_green, has_listed, fault, next_lapse: self.verdicts.next_lapse() }
    }

    /// Brings the slots up to date in turn, until it `must_stop`.
    fn update(&mut self, mut slots: &[Slot], must_stop: impl Fn() -> bool) -> Progress {
        let (mut greens, mut has_posted_green) = (Vec::new(), false);
        while let Some(slot) = slots.split_off_first() {
            let report = self.report(slot.commit);
            if self.is_owed(slot, &report) {
                match report.is_green() {
                    true => greens.push(slot.clone()),
                    false => self.post(slot, report),
                }
            }
            if greens.len() == GREENS_AT_ONCE {
                has_posted_green |= self.post_greens(&mem::take(&mut greens));
            }
            if must_stop() {
                break;
            }
        }
        Progress { has_posted_green: self.post_greens(&greens) || has_posted_green, is_complete: slots.is_empty() }
    }

    /// If the forge will not list them, those that it last listed can still be turned red.
    fn list(&mut self, branches: RemoteBranches) {
        let listed = self.forge.open_requests().map_err(|cause| self.faults.push(cause)).ok();
        let is_fresh = listed.is_some();
        self.listed.0 = listed.unwrap_or_else(|| self.listed.0.clone());
        let entries = branches.tips().filter_map(|(name, tip)| {
            let number = self.forge.queued_by(name)?;
            let request = self.listed.0.iter().find(|it| it.number == number && it.head != tip)?;
            Some(OpenRequest { slot: Slot::on(tip), ..request.clone() })
        });
        let mut requests: Vec<OpenRequest> = self.listed.0.iter().cloned().chain(entries).collect();
        // A queue's branch outlives its merge for a moment.
        requests.retain(|request| !(request.is_queued() && self.has_landed(request)));
        for request in &requests {
            self.posted.entry(request.slot.clone()).or_insert_with(|| Posted::new(request)).request = request.clone();
        }
        (self.requests, self.listed.1) = (requests, is_fresh.then_some(branches));
    }

    fn has_landed(&self, request: &OpenRequest) -> bool {
        self.view.as_ref().is_some_and(|view| view.questions(&[]).has_landed(request))
    }

    fn order_commits(&mut self) {
        let Some(view) = self.view.as_ref().filter(|_| self.listed.1.is_some()) else { return };
        let ((fetcher, orders), wanted) = (&self.fetcher, view.questions(&self.requests).apart());
        if self.ordered.as_ref() != Some(&wanted) || wanted.keys().any(|commit| fetcher.has_failed(*commit)) {
            orders.send(wanted.clone()).ok();
            self.ordered = Some(wanted);
        }
    }

    /// The open slots. A green has most to lose by waiting, and then one with no check. One that keeps failing must not
    /// hold up the others.
    fn slots(&self) -> Vec<Slot> {
        let mut slots = Vec::from_iter(BTreeSet::from_iter(self.requests.iter().map(|it| it.slot.clone())));
        slots.sort_by_key(|slot| self.posted.get(slot).map(|it| (it.failures, !it.may_be_green, it.report.is_some())));
        slots
    }

    /// Marks the slots to read, even if their verdicts stand.
    fn doubt(&mut self, hints: &Hints, is_poll: bool) {
        let mut by_age = Vec::from_iter(&mut self.posted);
        by_age.sort_by_key(|(_, posted)| posted.read_at);
        for (turn, (slot, posted)) in by_age.into_iter().enumerate() {
            posted.is_doubted |= hints.commits.contains(&slot.commit) || is_poll && turn < READ_BACK;
        }
    }

    /// The worst of the commit's grounds.
    fn report(&mut self, commit: GitId) -> CheckReport {
        let Self { repository, gate_key, fetcher, view, requests, verdicts, .. } = self;
        let outage = || Wording::plain(CheckState::Outage, phrase("check.outage")).report(None, None);
        let Some(view) = view else { return outage() };
        let desk = view.current.origin().map(|origin| (origin, &repository.name));
        let grounds = match view.questions(requests).grounds(commit) {
            Ok(grounds) => grounds,
            Err(cause) => return Wording::of_error(&cause).report(desk, None),
        };
        let mut word = |ground: &Ground<'_>| match &ground.question {
            Ok(question) => verdicts
                .answer(question, || repository.workspace(&view.current), *gate_key)
                .map_or_else(|cause| Wording::of_error(&cause), |answer| answer.wording.clone()),
            Err(Lack::Base) => Wording::plain(CheckState::Unjudged, say!("check.no-base", base = ground.base)),
            Err(Lack::Commit(commit)) if fetcher.0.has_failed(*commit) => {
                Wording::plain(CheckState::Unjudged, say!("check.not-fetched", commit = commit.short()))
            }
            Err(Lack::Commit(_)) => Wording::plain(CheckState::Waiting, phrase("check.fetching")),
        };
        // Of equals, the first.
        let worst = grounds.iter().rev().map(|it| (word(it), it)).max_by_key(|(wording, _)| wording.state);
        let Some((wording, ground)) = worst else { return outage() };
        let is_one_of_several = grounds.len() > 1 && wording.state != CheckState::Passed;
        let wording = if is_one_of_several { wording.about(ground.request, &ground.base) } else { wording };
        wording.report(desk, ground.request.branch.as_deref())
    }

    /// Whether the forge must be told. It is asked only if the report is new, or there is a doubt.
    fn is_owed(&mut self, slot: &Slot, report: &CheckReport) -> bool {
        let Some(posted) = self.posted.get_mut(slot) else { return false };
        if posted.report.as_ref() == Some(report) && !posted.is_doubted || self.faults.len() >= MAX_FAILURES {
            return false;
        }
        posted.is_doubted = false;
        let (blocks_when_absent, poll) = (self.forge.blocks_when_absent(), self.repository.services.poll);
        match self.forge.compare(slot, report) {
            Ok(shown) if posted.must_post(report, shown, blocks_when_absent, poll) => true,
            Ok(_) => {
                (posted.report, posted.failures) = (Some(report.clone()), 0);
                false
            }
            Err(cause) => {
                posted.failures = posted.failures.saturating_add(1);
                self.faults.push(cause);
                // A green is taken back even unread.
                posted.report.take().as_ref() != Some(report) && posted.may_be_green && !report.is_green()
            }
        }
    }

    fn post(&mut self, slot: &Slot, report: CheckReport) {
        let Some(posted) = self.posted.get_mut(slot) else { return };
        match self.forge.post(slot, &report) {
            Ok(()) => {
                let (number, commit) = (posted.request.number, slot.commit.short());
                self.repository.log(&format!("request {number} at {commit}: {}", report.headline));
                (posted.may_be_green, posted.failures, posted.report) = (report.is_green(), 0, Some(report));
            }
            Err(cause) => {
                // It may have arrived all the same.
                posted.may_be_green |= report.is_green();
                (posted.report, posted.failures) = (None, posted.failures.saturating_add(1));
                self.faults.push(cause);
            }
        }
    }

    /// Returns whether it posted any. With no list of requests, it is not known what else has the same head.
    fn post_greens(&mut self, slots: &[Slot]) -> bool {
        let mut has_posted = false;
        for slot in slots {
            if self.listed.1.is_none() || self.faults.len() >= MAX_FAILURES {
                break;
            }
            if !has_posted || self.view.as_ref().is_some_and(|view| view.read_at.elapsed() > MAX_VIEW_AGE) {
                self.look(Instant::now());
            }
            let report = self.report(slot.commit);
            self.post(slot, report);
            has_posted = true;
        }
        has_posted
    }

    /// A receipt that cannot be recorded changes no check.
    fn record_receipts(&mut self) {
        let is_green = |posted: &&Posted| posted.may_be_green && posted.report.as_ref().is_some_and(|it| it.is_green());
        let open = self.requests.iter().filter_map(|request| self.posted.get(&request.slot));
        let signed = open.filter(is_green).flat_map(|posted| self.verdicts.take_receipts(posted.request.slot.commit));
        let signed: Vec<_> = signed.collect();
        let recorded = match signed.into_iter().collect::<Result<Vec<_>>>().map(|receipts| receipts.concat()) {
            Ok(receipts) if receipts.is_empty() => return,
            Ok(receipts) => self.repository.publish(receipts, "Record that the gate passed".into()),
            Err(cause) => Err(cause),
        };
        let fault = recorded.err().map(|cause| format!("no receipt was recorded: {cause}"));
        fault.iter().filter(|_| fault != self.receipt_fault).for_each(|fault| self.log(fault));
        self.receipt_fault = fault;
    }

    /// Takes back the green of a commit that is no longer an open request's, unless that was merged. Otherwise it would
    /// outlive a withdrawal, and count at once for the next request to have that head.
    fn retire(&mut self) {
        let report = Wording::plain(CheckState::Retired, phrase("check.retired")).report(None, None);
        let open: BTreeSet<Slot> = self.requests.iter().map(|request| request.slot.clone()).collect();
        let gone = self.posted.iter().filter(|(slot, _)| !open.contains(slot));
        for (request, may_be_green) in Vec::from_iter(gone.map(|(_, it)| (it.request.clone(), it.may_be_green))) {
            let (slot, faults) = (&request.slot, self.faults.len());
            // On GitLab, a status for an earlier pipeline of the same commit would make that the request's again.
            let is_loose =
                may_be_green && !open.iter().any(|it| it.commit == slot.commit) && !self.has_landed(&request);
            if is_loose && faults >= MAX_FAILURES {
                continue;
            }
            let must_retire =
                is_loose && self.forge.has_merged(request.number).map_err(|cause| self.faults.push(cause)) == Ok(false);
            if must_retire && self.is_owed(slot, &report) {
                self.post(slot, report.clone());
            }
            // A commit that the forge no longer has cannot be merged either.
            if self.faults.get(faults).is_some_and(|fault| matches!(fault.status, Some(404 | 422))) {
                self.faults.truncate(faults);
            }
            if self.faults.len() == faults {
                self.posted.remove(slot);
            }
        }
    }

    fn log(&self, event: &dyn ToString) {
        self.repository.log(&event.to_string());
    }
}

pub fn has_new_records(now: &RemoteBranches, earlier: &RemoteBranches) -> bool {
    (now.ledger(), now.policy()) != (earlier.ledger(), earlier.policy())
}

impl RemoteView {
    fn questions<'a>(&'a self, requests: &'a [OpenRequest]) -> Questions<'a> {
        let Self { workspace, current, integration, .. } = self;
        Questions { workspace, branches: &current.branches, requests, integration }
    }
}
