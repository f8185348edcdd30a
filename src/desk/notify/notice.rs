//! What there is to tell.

use std::collections::{BTreeSet, HashSet};

use serde::Serialize;

use crate::{
    admin::requests::PasskeyChange,
    chain::turns::{OpenDelivery, Refusal, Turn},
    desk::{board::Board, place::Place},
    gate::Stage,
    language::{listed, phrase, term},
    names::{Digest, Identity, Origin, Role, Slug, Timestamp},
    pages::{source::one_line, status::DeliveryState},
    policy::Policy,
    say,
    text::escape::visible,
};

/// Of a title or a reason. The link leads to the rest.
const MAX_QUOTED_CHARACTERS: usize = 200;
/// A link leaves out a longer name, and the desk then finds the branch. A receiver refuses a long message whole.
const MAX_LINKED_BRANCH_BYTES: usize = 150;

#[derive(Clone, Serialize)]
pub struct Notice {
    /// The same for every copy of the desk, and for as long as it is the same news.
    pub id: Digest,
    pub repository: String,
    #[serde(flatten)]
    pub event: Event,
    /// Whose turn it is, the owner of what was refused, or the admins.
    pub people: Vec<Identity>,
    /// An admin answers at a terminal, and so gets no link.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
}

#[derive(Clone, Serialize)]
#[serde(tag = "event", rename_all = "lowercase")]
pub enum Event {
    Turn(Step),
    Refused {
        #[serde(flatten)]
        step: Step,
        #[serde(skip_serializing_if = "Option::is_none")]
        by: Option<Identity>,
        reason: String,
    },
    /// It leaves out the passkey's code, which an admin must hear from its owner.
    Passkey {
        adds: BTreeSet<Identity>,
        revokes: BTreeSet<Identity>,
    },
}

#[derive(Clone, Serialize)]
pub struct Step {
    delivery: Slug,
    title: String,
    branch: String,
    step: Stage,
}

pub fn notices(board: &Board, name: &Slug, policy: &Policy, origin: &Origin) -> Vec<Notice> {
    let mut notices = Vec::new();
    for (branch, OpenDelivery { progress, owner, turns, refusals, .. }) in board.deliveries() {
        let mut place = Place::on(name, &progress.delivery, branch);
        place.branch.take_if(|name| name.len() > MAX_LINKED_BRANCH_BYTES);
        let step = |stage: &Stage| Step {
            delivery: progress.delivery.clone(),
            title: progress.title.clone(),
            branch: branch.name().into(),
            step: stage.clone(),
        };
        let about = |event, stage: &Stage, occasion: Digest, address: String| Notice {
            id: Digest::of(format!("{}\n{}\n{stage}\n{occasion}", policy.repository, progress.delivery)),
            repository: policy.repository.clone(),
            event,
            people: owner.iter().cloned().collect(),
            url: Some(format!("{origin}{address}")),
        };
        // While an objection is unanswered, it is the owner's turn.
        let due = turns.iter().filter(|turn| progress.state == DeliveryState::Waiting && !turn.people.is_empty());
        notices.extend(due.map(|Turn { stage, round, people, .. }| Notice {
            people: people.clone(),
            ..about(Event::Turn(step(stage)), stage, *round, place.step_address(stage))
        }));
        notices.extend(refusals.iter().map(|Refusal { stage, record, by, reason }| {
            let event = Event::Refused { step: step(stage), by: by.clone(), reason: reason.clone() };
            about(event, stage, *record, place.address())
        }));
    }
    let mut seen = HashSet::new();
    notices.retain(|notice| seen.insert(notice.id));
    notices
}

/// It is known by its keys, so one that is made again on a later version of the policy is no news.
pub fn of_request(PasskeyChange { added, revoked, .. }: &PasskeyChange, policy: &Policy, now: Timestamp) -> Notice {
    let keys = added.iter().map(|it| format!("\n+{}", it.key.fingerprint()));
    let keys = String::from_iter(keys.chain(revoked.iter().map(|key| format!("\n-{key}"))));
    let losing = policy.keys().filter(|(_, key, _)| revoked.contains(&key.fingerprint()));
    Notice {
        id: Digest::of(format!("{}{keys}", policy.repository)),
        repository: policy.repository.clone(),
        event: Event::Passkey {
            adds: added.iter().map(|it| it.identity.clone()).collect(),
            revokes: losing.map(|(signer, ..)| signer.identity.clone()).collect(),
        },
        people: policy.holders(Role::Admin, now).into_iter().cloned().collect(),
        url: None,
    }
}

impl Notice {
    /// One line of plain text.
    pub fn sentence(&self, policy: &Policy) -> String {
        let name = |identity: &Identity| policy.name_of(identity).unwrap_or(identity.as_str()).to_owned();
        let (repository, people) = (&self.repository, listed(self.people.iter().map(name)));
        let sentence = match &self.event {
            Event::Turn(Step { title, step, .. }) => {
                say!("desk.tell-turn", repository, title = quoted(title), step = term(step), people)
            }
            Event::Refused { step: Step { title, step, .. }, by, reason } => {
                let by = by.as_ref().map_or_else(|| phrase("desk.the-review").into(), name);
                let (title, step, reason) = (quoted(title), term(step), quoted(reason));
                say!("desk.tell-refused", repository, title, step, by, reason)
            }
            Event::Passkey { adds, revokes } if adds.is_empty() => {
                say!("desk.tell-lost-passkey", repository, owner = listed(revokes.iter().map(name)), people)
            }
            Event::Passkey { adds, .. } => {
                say!("desk.tell-new-passkey", repository, owner = listed(adds.iter().map(name)), people)
            }
        };
        visible(&sentence).into_owned()
    }

    /// The sentence, and after `separator` its link.
    pub fn with_link(&self, separator: char, policy: &Policy) -> String {
        self.url.iter().fold(self.sentence(policy), |sentence, url| format!("{sentence}{separator}{url}"))
    }
}

fn quoted(text: &str) -> String {
    let line = visible(&one_line(text)).into_owned();
    format!("{line:.MAX_QUOTED_CHARACTERS$}{}", if line.chars().count() > MAX_QUOTED_CHARACTERS { "…" } else { "" })
}
