//! What waits for one signer, across branches.

use schemars::JsonSchema;
use serde::Serialize;

use super::{Page, Tone, duration::duration, objections};
use crate::{
    gate::{Stage, StandingObjection},
    language::{phrase, term},
    names::{Digest, Identity, Phase, Role, Slug, Timestamp},
    say,
};

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Inbox {
    pub identity: Identity,
    pub at: Timestamp,
    /// Whether the remote was fetched first.
    pub fetched: bool,
    /// Oldest first.
    pub waiting: Vec<Waiting>,
    /// What this signer could accept once someone has reviewed it, oldest first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub reviews: Vec<Waiting>,
    /// The versions of the policy that this admin has yet to sign.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub proposals: Vec<WaitingPolicy>,
    /// Proposals for the policy in whose place another version came into force.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub superseded: Vec<SupersededPolicy>,
    /// What this signer objected to and has not changed since. It is its owner's turn.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub objected: Vec<Waiting>,
    pub unreadable: Vec<Unread>,
    /// A published policy that the pin does not lead to. If the pin has moved, more may be waiting.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub published_policy: Option<Digest>,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct WaitingPolicy {
    pub subject: Digest,
    /// How many more admins must sign.
    pub missing: usize,
    pub changes: Vec<String>,
    /// Why this clone would refuse to sign it. A fetch may mend that.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unfit: Option<String>,
    pub command: String,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct SupersededPolicy {
    pub subject: Digest,
    pub changes: Vec<String>,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Waiting {
    pub branch: String,
    /// The branch that it is stacked on, or the other integration branch that it aims at.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub base: Option<String>,
    pub delivery: Slug,
    pub title: String,
    /// Nobody owns a named lane's delivery.
    pub owner: Option<Identity>,
    /// The named lane that it took, if it has no documents.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lane: Option<Slug>,
    pub phase: Phase,
    pub subject: Digest,
    /// When the step before it was met, or else the branch's last commit. That time is its writer's claim.
    pub since: Timestamp,
    /// Whether this signer signed an earlier version.
    pub signed_before: bool,
    /// What a signature would overrule.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub objections: Vec<StandingObjection>,
    pub command: String,
}

/// A branch that claims a delivery, and could not be judged.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Unread {
    pub branch: String,
    pub cause: String,
}

pub fn page(inbox: &Inbox) -> Page {
    let Inbox { identity, at, waiting, reviews, proposals, superseded, objected, published_policy, .. } = inbox;
    let mut page = Page::default();
    match waiting.len() + reviews.len() + proposals.len() {
        0 if published_policy.is_some() => page.line(say!("policy.inbox-unknown", identity)),
        0 => page.line(say!("inbox.nothing-waits-for", identity)),
        count => page.line(say!("inbox.waiting-for-oldest-first", identity, count)),
    };
    if let Some(published) = published_policy {
        page.labelled(Tone::Warning, phrase("verdict.warning"), say!("policy.stale", published = published.short()));
        page.line(phrase("policy.ask-for-pin"));
    }
    for WaitingPolicy { subject, missing, changes, unfit, command } in proposals {
        page.heading(say!("policy.proposal", version = subject.short()));
        page.labelled(Tone::Warning, term(&Role::Admin), say!("policy.missing", missing)).list(changes);
        if let Some(unfit) = unfit {
            page.labelled(Tone::Warning, phrase("policy.unfit"), unfit);
        }
        page.command(command);
    }
    for SupersededPolicy { subject, changes } in superseded {
        let message = say!("policy.superseded", version = subject.short());
        page.gap().labelled(Tone::Warning, phrase("verdict.warning"), message).list(changes);
        page.line(phrase("policy.propose-again"));
    }
    let to_sign = waiting.iter().map(|item| (Stage::Approval(item.phase.clone()), item));
    let mut turns = Vec::from_iter(to_sign.chain(reviews.iter().map(|item| (Stage::Review, item))));
    turns.sort_by_key(|(_, item)| item.since);
    for (stage, item) in turns {
        let Waiting { branch, base, delivery, title, owner, lane, phase, since, signed_before, objections, .. } = item;
        let age = duration(at.unix() - since.unix());
        page.heading(format!("{delivery}: {title}"));
        let in_lane = || lane.as_ref().map(|lane| say!("inbox.has-waited-in-lane", age, branch, lane));
        let waited = owner.as_ref().map(|owner| say!("inbox.has-waited", age, branch, owner)).or_else(in_lane);
        page.labelled(Tone::Warning, term(&stage), waited.unwrap_or_default());
        if let Some(base) = base {
            page.line(say!("inbox.aims-at", base));
        }
        if *signed_before {
            page.line(phrase("inbox.you-signed-earlier-version"));
        }
        objections::describe(&mut page, phase, objections);
        page.command(&item.command);
    }
    if !objected.is_empty() {
        page.gap().line(phrase("objection.you-objected"));
    }
    for Waiting { delivery, title, phase, objections, .. } in objected {
        objections::describe(page.heading(format!("{delivery}: {title}")), phase, objections);
    }
    for Unread { branch, cause } in &inbox.unreadable {
        page.gap().labelled(Tone::Warning, phrase("verdict.warning"), say!("inbox.could-not-be-judged", branch, cause));
    }
    if !inbox.fetched {
        page.gap().line(phrase("inbox.as-of-last-fetch"));
    }
    page
}
