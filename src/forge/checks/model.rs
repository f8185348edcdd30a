//! What the live check needs of any forge.

use serde::Deserialize;

use crate::{forge::http::HttpError, names::GitId};

pub trait ForgeChecks: Send {
    fn open_requests(&mut self) -> Result<Vec<OpenRequest>, HttpError>;

    fn has_merged(&mut self, number: u64) -> Result<bool, HttpError>;

    /// How what the slot shows now compares with `report`.
    fn compare(&mut self, slot: &Slot, report: &CheckReport) -> Result<Shown, HttpError>;

    fn post(&mut self, slot: &Slot, report: &CheckReport) -> Result<(), HttpError>;

    /// The request that a branch of this name would queue for merging.
    fn queued_by(&self, _branch: &str) -> Option<u64> {
        None
    }

    /// Whether a request that has no check at all is blocked.
    fn blocks_when_absent(&self) -> bool {
        true
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct OpenRequest {
    pub number: u64,
    pub head: GitId,
    /// Where the forge publishes the head, even a fork's.
    pub head_ref: String,
    /// `None` for a fork's.
    pub branch: Option<String>,
    /// The branch that it would land on.
    pub base: String,
    /// It changes when someone reviews or comments.
    pub updated_at: String,
    pub slot: Slot,
}

/// Where a check is shown.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Slot {
    /// The request's head, or a commit that the forge has made from it: a queue's, a train's or a trial merge.
    pub commit: GitId,
    pub(super) pipeline: Option<PipelinePlace>,
}

/// On GitLab a status is a job of one pipeline. With no `id`, the first status makes that pipeline.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct PipelinePlace {
    pub id: Option<u64>,
    pub git_ref: String,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct CheckReport {
    pub state: CheckState,
    /// One short line of plain text.
    pub headline: String,
    /// Markdown, for a forge that has room for it.
    pub details: String,
    pub link: Option<String>,
}

/// The best comes first. Only that one lets a request merge, on any forge.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum CheckState {
    Passed,
    /// Its commits are on their way.
    Waiting,
    /// It is no longer an open request's, so nobody keeps it true.
    Retired,
    /// The desk cannot read the repository or its policy.
    Outage,
    Unjudged,
    Blocked,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Shown {
    Nothing,
    Same,
    /// Something else, which is not known to block.
    Green,
    Red,
}

/// A pull request, as GitHub and Gitea both list it.
#[derive(Deserialize)]
pub(super) struct ListedPull {
    number: u64,
    head: ListedEnd,
    base: ListedEnd,
    stack: Option<ListedStack>,
    updated_at: Option<String>,
}

#[derive(Deserialize)]
struct ListedEnd {
    #[serde(rename = "ref")]
    branch: String,
    /// Gitea leaves it empty if the branch is gone.
    sha: Option<String>,
    repo: Option<Numbered>,
}

#[derive(Deserialize)]
struct ListedStack {
    base: ListedEnd,
}

#[derive(Deserialize, PartialEq)]
struct Numbered {
    id: u64,
}

#[derive(Deserialize)]
pub(super) struct Merged {
    pub merged: bool,
}

impl ListedPull {
    /// `None` if it has no head, and so nothing to merge.
    pub fn open(self) -> Option<OpenRequest> {
        let Self { number, head, base, stack, updated_at } = self;
        let commit = head.sha?.parse().ok()?;
        Some(OpenRequest {
            number,
            head: commit,
            head_ref: format!("refs/pull/{number}/head"),
            branch: (head.repo.is_some() && head.repo == base.repo).then_some(head.branch),
            // GitHub lands a stacked request on the stack's base, with all that is below it.
            base: stack.map_or(base.branch, |stack| stack.base.branch),
            updated_at: updated_at.unwrap_or_default(),
            slot: Slot::on(commit),
        })
    }
}

impl OpenRequest {
    pub fn is_queued(&self) -> bool {
        self.slot.commit != self.head
    }
}

impl Slot {
    pub fn on(commit: GitId) -> Self {
        Self { commit, pipeline: None }
    }
}

impl CheckReport {
    pub fn is_green(&self) -> bool {
        self.state == CheckState::Passed
    }

    /// Whether a status has these words and this link.
    pub(super) fn reads(&self, description: Option<&str>, link: Option<&str>) -> bool {
        description == Some(&self.headline) && link.filter(|link| !link.is_empty()) == self.link.as_deref()
    }
}

impl Shown {
    pub(super) fn of(is_same: bool, is_known_to_block: bool) -> Self {
        match (is_same, is_known_to_block) {
            (true, _) => Self::Same,
            (false, true) => Self::Red,
            (false, false) => Self::Green,
        }
    }
}
