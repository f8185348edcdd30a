//! What there is to tell.

use std::collections::HashSet;

use serde::Serialize;

use crate::{
    chain::turns::{OpenDelivery, Refusal, Turn},
    desk::{board::Board, place::Place},
    gate::Stage,
    language::{listed, phrase, term},
    names::{Digest, Identity, Origin, Slug},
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
    pub event: Event,
    pub repository: String,
    pub delivery: Slug,
    pub title: String,
    pub branch: String,
    pub step: Stage,
    /// Whose turn it is, or the owner of what was refused.
    pub people: Vec<Identity>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub by: Option<Identity>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    pub url: String,
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Event {
    Turn,
    Refused,
}

pub fn notices(board: &Board, name: &Slug, policy: &Policy, origin: &Origin) -> Vec<Notice> {
    let mut notices = Vec::new();
    for (branch, OpenDelivery { progress, owner, turns, refusals, .. }) in board.deliveries() {
        let mut place = Place::on(name, &progress.delivery, branch);
        place.branch.take_if(|name| name.len() > MAX_LINKED_BRANCH_BYTES);
        let about = |event, step: &Stage, occasion: Digest, address: String| Notice {
            id: Digest::of(format!("{}\n{}\n{step}\n{occasion}", policy.repository, progress.delivery)),
            event,
            repository: policy.repository.clone(),
            delivery: progress.delivery.clone(),
            title: progress.title.clone(),
            branch: branch.name().into(),
            step: step.clone(),
            people: owner.iter().cloned().collect(),
            by: None,
            reason: None,
            url: format!("{origin}{address}"),
        };
        // While an objection is unanswered, it is the owner's turn.
        let due = turns.iter().filter(|turn| progress.state == DeliveryState::Waiting && !turn.people.is_empty());
        notices.extend(due.map(|Turn { stage, round, people, .. }| Notice {
            people: people.clone(),
            ..about(Event::Turn, stage, *round, place.step_address(stage))
        }));
        notices.extend(refusals.iter().map(|Refusal { stage, record, by, reason }| Notice {
            by: by.clone(),
            reason: Some(reason.clone()),
            ..about(Event::Refused, stage, *record, place.address())
        }));
    }
    let mut seen = HashSet::new();
    notices.retain(|notice| seen.insert(notice.id));
    notices
}

impl Notice {
    /// One line of plain text.
    pub fn sentence(&self, policy: &Policy) -> String {
        let name = |identity: &Identity| policy.name_of(identity).unwrap_or(identity.as_str()).to_owned();
        let (repository, title, step) = (&self.repository, quoted(&self.title), term(&self.step));
        let sentence = match self.event {
            Event::Turn => {
                say!("desk.tell-turn", repository, title, step, people = listed(self.people.iter().map(name)))
            }
            Event::Refused => {
                let by = self.by.as_ref().map_or_else(|| phrase("desk.the-review").into(), name);
                say!(
                    "desk.tell-refused",
                    repository,
                    title,
                    step,
                    by,
                    reason = quoted(self.reason.as_deref().unwrap_or_default())
                )
            }
        };
        visible(&sentence).into_owned()
    }
}

fn quoted(text: &str) -> String {
    let line = visible(&one_line(text)).into_owned();
    format!("{line:.MAX_QUOTED_CHARACTERS$}{}", if line.chars().count() > MAX_QUOTED_CHARACTERS { "…" } else { "" })
}
