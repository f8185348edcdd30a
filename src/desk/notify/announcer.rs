//! Tells each notice once, however many copies of the desk run and however often they restart.
//!
//! What has been told is listed in a ref on the remote. A copy adds to the list before it sends, with a push that fails if
//! another copy was first, and takes back what it could not send. So a copy that is killed in between loses that message.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
    time::{Duration, Instant},
};

use super::{
    channel::Channel,
    notice::{Notice, notices, of_request},
};
use crate::{
    admin::{requests::Request, versions::Administration},
    desk::{
        board::Board,
        repository::{Current, Repository},
    },
    language::Choice,
    names::{Digest, GitId, Identity, Timestamp},
    policy::Policy,
    workflow::Result,
};

const TOLD_REF: &str = "refs/countersign/told";
/// A message is forgotten once it is this old and its news has ended.
const MEMORY_SECONDS: i64 = 30 * 24 * 60 * 60;
const FIRST_PAUSE: Duration = Duration::from_secs(2);
const LONGEST_PAUSE: Duration = Duration::from_secs(60 * 60);

pub struct Announcer {
    channel: Channel,
    /// What the list was last seen to hold.
    told: BTreeSet<Digest>,
    /// What this copy put on the list, and has not sent.
    unsent: BTreeSet<Digest>,
    /// For each letter that failed, when it did and how long it then waits. It holds back no other.
    pauses: BTreeMap<Digest, (Instant, Duration)>,
    /// The requests that wait for an admin, and the tip of the policy's branch that they were read at.
    requests: (Option<GitId>, Vec<Request>),
}

/// One notice, to one addressee on this channel.
struct Letter<'a> {
    id: Digest,
    addressee: Option<Identity>,
    notice: &'a Notice,
}

impl Announcer {
    pub fn new(channel: Channel) -> Self {
        Self {
            channel,
            told: BTreeSet::new(),
            unsent: BTreeSet::new(),
            pauses: BTreeMap::new(),
            requests: (None, Vec::new()),
        }
    }

    /// Follows the board until the repository is stopped.
    pub fn run(mut self, repository: &Repository) {
        Choice { messages: self.channel.language, ..Choice::default() }.adopt();
        let mut board = Arc::default();
        while let Some(next) = repository.next_board(&board) {
            if let Err(cause) = self.announce(repository, &next) {
                repository.log(&format!("{}: not sent, and will be tried again: {cause}", self.channel.name));
            }
            match self.pauses.is_empty() {
                true => board = next,
                false => repository.sleep_until(Instant::now() + FIRST_PAUSE),
            }
        }
    }

    fn announce(&mut self, repository: &Repository, board: &Board) -> std::result::Result<(), String> {
        let Some(current) = repository.current().filter(|_| repository.fault().is_none()) else { return Ok(()) };
        let (Some(origin), policy) = (current.origin(), &current.trust.policy) else { return Ok(()) };
        let (mut notices, read) =
            (notices(board, &repository.name, policy, origin), self.read_requests(repository, &current));
        let now = (repository.services.clock)();
        notices.extend(self.requests.1.iter().map(|request| of_request(&request.change, policy, now)));
        let letters = notices.iter().flat_map(|notice| {
            self.channel.addressees(notice, policy).into_iter().map(|addressee| {
                let to = addressee.as_ref().map_or("", Identity::as_str);
                Letter { id: Digest::of(format!("{}\n{}\n{to}", notice.id, self.channel.name)), addressee, notice }
            })
        });
        let letters: Vec<Letter<'_>> = letters.collect();
        let due: BTreeSet<Digest> = letters.iter().map(|letter| letter.id).collect();
        self.unsent.retain(|id| due.contains(id));
        self.pauses.retain(|id, _| due.contains(id));
        let is_ready =
            |id: &&Digest| self.pauses.get(id).is_none_or(|(failed_at, pause)| failed_at.elapsed() >= *pause);
        let ready: BTreeSet<Digest> = due.iter().filter(is_ready).copied().collect();
        let outcome = self.claim(repository, &due, &ready).map_err(|cause| cause.to_string());
        let outcome = outcome.and_then(|()| self.send(letters.iter().filter(|it| ready.contains(&it.id)), policy));
        for id in &ready {
            let before = self.pauses.remove(id);
            if self.unsent.contains(id) || !self.told.contains(id) {
                let pause = before.map_or(FIRST_PAUSE, |(_, pause)| LONGEST_PAUSE.min(2 * pause));
                self.pauses.insert(*id, (Instant::now(), pause));
            }
        }
        // If they cannot be taken back either, this copy still owes them.
        if !self.unsent.is_disjoint(&ready)
            && self.edit_list(repository, |list, unsent| list.retain(|id, _| !unsent.contains(id))).is_ok()
        {
            self.unsent.clear();
        }
        outcome.and(read.map_err(|cause| cause.to_string()))
    }

    fn read_requests(&mut self, repository: &Repository, current: &Current) -> Result<()> {
        let tip = current.branches.policy();
        if tip != self.requests.0 {
            self.requests = (tip, Administration::of(&repository.workspace(current)?)?.waiting_requests()?);
        }
        Ok(())
    }

    /// Sends those that this copy owes, as one message to each addressee.
    fn send<'a>(
        &mut self,
        letters: impl Iterator<Item = &'a Letter<'a>>,
        policy: &Policy,
    ) -> std::result::Result<(), String> {
        let mut messages: BTreeMap<_, Vec<&Letter<'_>>> = BTreeMap::new();
        letters
            .filter(|it| self.unsent.contains(&it.id))
            .for_each(|it| messages.entry(&it.addressee).or_default().push(it));
        let mut outcome = Ok(());
        for (addressee, letters) in messages {
            let sent =
                self.channel.send(addressee.as_ref(), &Vec::from_iter(letters.iter().map(|it| it.notice)), policy);
            if sent.is_ok() {
                self.unsent.retain(|id| letters.iter().all(|letter| letter.id != *id));
            }
            outcome = outcome.and(sent);
        }
        outcome
    }

    /// Takes on those of the `ready` letters that no copy has.
    fn claim(&mut self, repository: &Repository, due: &BTreeSet<Digest>, ready: &BTreeSet<Digest>) -> Result<()> {
        if ready.is_subset(&self.told) {
            return Ok(());
        }
        let (now, mut won) = ((repository.services.clock)(), BTreeSet::new());
        self.edit_list(repository, |list, _| {
            won = ready.iter().filter(|id| !list.contains_key(id)).copied().collect();
            list.retain(|id, at| due.contains(id) || now.unix() - at.unix() < MEMORY_SECONDS);
            list.extend(won.iter().map(|id| (*id, now)));
        })?;
        self.unsent.append(&mut won);
        Ok(())
    }

    /// Each channel has a list of its own. `edit` is given `unsent` too, and runs again if another copy was first.
    fn edit_list(
        &mut self,
        repository: &Repository,
        mut edit: impl FnMut(&mut BTreeMap<Digest, Timestamp>, &BTreeSet<Digest>),
    ) -> Result<()> {
        let (name, mut list) = (format!("{TOLD_REF}/{}", Digest::of(&self.channel.name).short()), BTreeMap::new());
        repository.mirror.edit_shared_text(&name, (repository.services.clock)(), |text| {
            let entries = text.lines().filter_map(|line| line.split_once(' '));
            list = entries.filter_map(|(id, at)| id.parse().ok().zip(at.parse().ok())).collect();
            edit(&mut list, &self.unsent);
            list.iter().map(|(id, at)| format!("{id} {at}\n")).collect()
        })?;
        self.told = list.into_keys().collect();
        Ok(())
    }
}
