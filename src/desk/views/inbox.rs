//! What waits for a person in every repository, and where everything else stands.

use std::{collections::HashSet, sync::Arc};

use askama::Template;

use crate::{
    chain::turns::{OpenDelivery, Turn},
    desk::{
        board::{Board, BoardBranch},
        layout,
        person::{Membership, Person},
        place::Place,
        visit::{Failure, Outcome, Visit},
    },
    gate::Stage,
    language::{Worded, listed, phrase, term},
    names::{Phase, Role, Timestamp},
    pages::{Tone, duration::duration, html::shown, status::DeliveryState},
    say,
};

/// How many other deliveries the inbox lists for each repository, and how many a page of its own does.
const ROWS_IN_INBOX: usize = 10;
const ROWS_IN_PAGE: usize = 100;

#[derive(Template)]
#[template(path = "inbox.html", config = "src/desk/askama.toml")]
struct Inbox {
    /// Oldest first.
    waiting: Vec<Row>,
    summary: String,
    more: Option<String>,
    repositories: Vec<Standing>,
}

#[derive(Template)]
#[template(path = "open.html", config = "src/desk/askama.toml")]
struct Open {
    standing: Standing,
    search: String,
}

/// Some of a repository's open deliveries.
struct Standing {
    title: String,
    address: String,
    rows: Vec<Row>,
    /// The address of the rest, and its text.
    more: Option<(String, String)>,
}

struct Row {
    address: String,
    title: String,
    tone: Tone,
    label: String,
    sentence: String,
    details: String,
}

/// A line of a list, before it is put into words.
#[derive(Clone, Copy)]
struct Entry<'a> {
    member: &'a Membership<'a>,
    branch: &'a BoardBranch,
    /// `None` for a branch that could not be judged.
    delivery: Option<&'a OpenDelivery>,
}

pub fn inbox(visit: &Visit, person: &Person<'_>) -> Outcome {
    let readable = person.memberships.iter().filter(|member| member.is_readable());
    let boards: Vec<(_, Arc<Board>)> = readable.map(|member| (member, member.repository.board())).collect();
    let (now, mut waiting, mut repositories) = (visit.now(), Vec::new(), Vec::new());
    for (member, board) in &boards {
        let (roles, mut offered, mut others) = (member.roles(), HashSet::new(), Vec::new());
        for entry in entries(member, board) {
            let turns = entry.delivery.iter().flat_map(|delivery| &delivery.turns);
            let own: Vec<&Turn> = turns.filter(|turn| is_own(turn, member, &roles)).collect();
            others.extend(own.is_empty().then_some(entry));
            waiting.extend(own.into_iter().filter(|turn| offered.insert(turn.subject)).map(|turn| (entry, turn)));
        }
        let more = (others.len() > ROWS_IN_INBOX).then(|| (member.address(), phrase("desk.see-all-open").into()));
        repositories.push(Standing::of(member, others.iter().take(ROWS_IN_INBOX), more, now));
    }
    waiting.sort_by_key(|(entry, _)| entry.delivery.map(|delivery| delivery.since));
    let (count, skipped) = (waiting.len(), visit.optional("skip")?.unwrap_or(0));
    let summary = match count {
        0 if boards.len() < person.memberships.len() || boards.iter().any(|(_, board)| board.fault.is_some()) => {
            phrase("desk.nothing-known-waits").into()
        }
        0 => phrase("desk.nothing-waits").into(),
        1 => phrase("desk.one-waits").into(),
        _ => say!("desk.several-wait", count),
    };
    let more = next_page(skipped, count).map(|skip| format!("/?skip={skip}"));
    let waiting =
        waiting.iter().skip(skipped).take(ROWS_IN_PAGE).map(|(entry, turn)| entry.row_of_turn(turn, now)).collect();
    layout::page(visit, Some(person), phrase("desk.inbox"), &Inbox { waiting, summary, more, repositories }.render()?)
}

pub fn open(visit: &Visit, person: &Person<'_>) -> Outcome {
    let member = Some(person.membership(visit)?).filter(|member| member.is_readable()).ok_or(Failure::NotFound)?;
    let (board, search, skipped) =
        (member.repository.board(), visit.text("search"), visit.optional("skip")?.unwrap_or(0));
    let mut found = entries(member, &board);
    found.retain(|entry| entry.mentions(&search.to_lowercase()));
    let more = next_page(skipped, found.len()).map(|skip| {
        let query = serde_urlencoded::to_string([("search", search), ("skip", &skip.to_string())]).unwrap_or_default();
        (format!("?{query}"), phrase("desk.more").into())
    });
    let standing = Standing::of(member, found.iter().skip(skipped).take(ROWS_IN_PAGE), more, visit.now());
    layout::page(visit, Some(person), member.title(), &Open { standing, search: search.into() }.render()?)
}

fn next_page(skipped: usize, count: usize) -> Option<usize> {
    Some(skipped.saturating_add(ROWS_IN_PAGE)).filter(|next| *next < count)
}

/// Newest first, after the branches that could not be judged.
fn entries<'a>(member: &'a Membership<'a>, board: &'a Board) -> Vec<Entry<'a>> {
    let mut seen = HashSet::new();
    let judged = board.deliveries().filter(|(branch, it)| seen.insert((&it.progress.delivery, branch.open.head)));
    let mut judged: Vec<_> =
        judged.map(|(branch, delivery)| Entry { member, branch, delivery: Some(delivery) }).collect();
    judged.sort_by_key(|entry| std::cmp::Reverse(entry.delivery.map(|delivery| delivery.since)));
    let unjudged = board.branches.iter().filter(|branch| branch.judged.is_err());
    unjudged.map(|branch| Entry { member, branch, delivery: None }).chain(judged).collect()
}

/// `roles` are those in which their passkey signs.
fn is_own(turn: &Turn, member: &Membership<'_>, roles: &[Role]) -> bool {
    roles.contains(&turn.role()) && turn.people.contains(&member.identity) && !turn.is_unanswered_for(&member.identity)
}

impl Standing {
    fn of<'a>(
        member: &Membership<'_>,
        entries: impl Iterator<Item = &'a Entry<'a>>,
        more: Option<(String, String)>,
        now: Timestamp,
    ) -> Self {
        Self {
            title: member.title().into(),
            address: member.address(),
            rows: entries.map(|entry| entry.row(now)).collect(),
            more,
        }
    }
}

impl Entry<'_> {
    fn mentions(&self, lowercase: &str) -> bool {
        let of_delivery = self.delivery.into_iter().flat_map(|it| {
            [it.progress.title.as_str(), it.progress.delivery.as_str()]
                .into_iter()
                .chain(it.owner.as_ref().map(|it| it.as_str()))
        });
        of_delivery.chain([self.branch.name()]).any(|text| text.to_lowercase().contains(lowercase))
    }

    fn place(&self) -> Option<Place> {
        let slug = self.delivery.map(|it| &it.progress.delivery).or(self.branch.open.slugs.first())?;
        Some(Place::on(&self.member.repository.name, slug, self.branch))
    }

    fn row(&self, now: Timestamp) -> Row {
        let address = self.place().map_or_else(|| self.member.address(), |place| place.address());
        let Some(OpenDelivery { progress, owner, since, turns, is_behind, .. }) = self.delivery else {
            let sentence = self.branch.judged.as_ref().as_ref().err().cloned().unwrap_or_default();
            let (title, label) = (self.branch.name().into(), phrase("desk.not-judged").into());
            return Row { address, title, tone: Tone::Bad, label, sentence, details: String::new() };
        };
        let policy = &self.member.current.trust.policy;
        let people = turns.first().map_or(&progress.waiting_for, |turn| &turn.people);
        let people = people.iter().map(|identity| policy.name_of(identity).unwrap_or(identity.as_str()));
        let sentence = match (progress.state, &progress.step, &progress.next) {
            (DeliveryState::Waiting, Some(step), _) if people.len() > 0 => {
                say!("desk.waits-for-people", step = term(step), people = listed(people))
            }
            (DeliveryState::Waiting, Some(step), _) => say!("desk.waits-for-step", step = term(step)),
            (_, _, Some(finding)) => finding.message.localized(),
            (_, _, None) if *is_behind => phrase("desk.base-has-moved").into(),
            (_, _, None) => phrase("desk.ready-to-merge").into(),
        };
        let owner = owner.as_ref().map(|owner| policy.name_of(owner).unwrap_or(owner.as_str()).to_owned());
        let details = [self.branch.name().to_owned()]
            .into_iter()
            .chain(owner)
            .chain([say!("desk.for-time", time = duration(now.unix() - since.unix()))]);
        let (tone, label) = (progress.state.tone(), progress.state.word().into());
        Row {
            address,
            title: progress.title.clone(),
            tone,
            label,
            sentence,
            details: details.collect::<Vec<_>>().join(" · "),
        }
    }

    fn row_of_turn(&self, turn: &Turn, now: Timestamp) -> Row {
        let row = self.row(now);
        let sentence = match (turn.objections.first(), &turn.stage) {
            (Some(objection), _) => {
                say!("desk.was-objected-to", identity = objection.identity, reason = objection.reason)
            }
            _ if turn.signed_before.contains(&self.member.identity) => phrase("desk.changed-since-you-signed").into(),
            (_, Stage::Review) => phrase("desk.review-it").into(),
            (_, Stage::Approval(Phase::Exception(_))) => phrase("desk.decide-exception").into(),
            _ => phrase("desk.read-and-sign").into(),
        };
        Row {
            address: self.place().map_or(row.address, |place| place.step_address(&turn.stage)),
            label: term(&turn.stage),
            details: format!("{} · {}", self.member.title(), row.details),
            tone: Tone::Warning,
            title: row.title,
            sentence,
        }
    }
}
