//! What waits for one signer, across branches.

use schemars::JsonSchema;
use serde::Serialize;

use super::{Page, Tone, duration::duration};
use crate::{
    language::{phrase, term},
    names::{Digest, Identity, Phase, Slug, Timestamp},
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
    pub unreadable: Vec<Unread>,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Waiting {
    pub branch: String,
    pub delivery: Slug,
    pub title: String,
    pub owner: Identity,
    pub phase: Phase,
    pub subject: Digest,
    /// When the step before it was met, or else the branch's last commit. That time is its writer's claim.
    pub since: Timestamp,
    /// Whether this signer signed an earlier version.
    pub signed_before: bool,
    pub command: String,
}

/// A branch that claims a delivery, and could not be judged.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Unread {
    pub branch: String,
    pub cause: String,
}

pub fn page(inbox: &Inbox) -> Page {
    let Inbox { identity, at, fetched, waiting, unreadable } = inbox;
    let mut page = Page::default();
    match waiting.len() {
        0 => page.line(say!("inbox.nothing-waits-for", identity)),
        count => page.line(say!("inbox.waiting-for-oldest-first", identity, count)),
    };
    for Waiting { branch, delivery, title, owner, phase, since, signed_before, command, .. } in waiting {
        let age = duration(at.unix() - since.unix());
        page.heading(format!("{delivery}: {title}"));
        page.labelled(Tone::Warning, term(phase), say!("inbox.has-waited", age, branch, owner));
        if *signed_before {
            page.line(phrase("inbox.you-signed-earlier-version"));
        }
        page.command(command);
    }
    for Unread { branch, cause } in unreadable {
        page.gap().labelled(Tone::Warning, phrase("verdict.warning"), say!("inbox.could-not-be-judged", branch, cause));
    }
    if !fetched {
        page.gap().line(phrase("inbox.as-of-last-fetch"));
    }
    page
}
