//! GitLab's REST API. An approval there has no text, so the marker goes in a note, and both are needed.

use std::collections::{BTreeMap, HashMap, HashSet};

use serde::Deserialize;

use super::{Site, markers, pages, site::ForgeApi};
use crate::{
    forge::http::{HttpClient, HttpError},
    names::{AccountId, GitId, Timestamp},
    record::{Flaw, PullRequest, PullRequestState, Remark},
};

/// What GitLab notes when someone takes an approval back. Approving again does not revive their earlier markers.
const OBJECTIONS: [&str; 2] = ["unapproved this merge request", "requested changes"];

pub struct GitLab {
    client: HttpClient,
    home: String,
}

#[derive(Deserialize)]
struct MergeRequest {
    state: String,
    sha: GitId,
    author: Account,
    target_project_id: u64,
    merge_commit_sha: Option<GitId>,
    squash_commit_sha: Option<GitId>,
    detailed_merge_status: Option<String>,
}

#[derive(Deserialize)]
struct ListedRequest {
    iid: u64,
    target_project_id: u64,
}

#[derive(Deserialize)]
struct Account {
    id: AccountId,
}

#[derive(Deserialize)]
struct GitLabUser {
    state: String,
    /// It must be there: a server that does not say is not taken to mean no.
    bot: bool,
    locked: Option<bool>,
}

#[derive(Deserialize)]
struct Approvals {
    approved_by: Vec<Approver>,
}

#[derive(Deserialize)]
struct Approver {
    user: Account,
}

#[derive(Deserialize)]
struct GitLabNote {
    id: u64,
    body: String,
    author: Account,
    system: bool,
    imported: Option<bool>,
    /// Compared as written, to the millisecond.
    created_at: String,
    updated_at: String,
}

impl GitLab {
    pub fn new(site: &Site) -> Result<Self, HttpError> {
        Ok(Self { client: site.client()?, home: site.home() })
    }
}

impl ForgeApi for GitLab {
    fn request(&self, number: u64) -> Result<(PullRequest, bool), HttpError> {
        let read: MergeRequest = self.client.get(&format!("{}/merge_requests/{number}", self.home))?.json()?;
        let state = match read.state.as_str() {
            "opened" => PullRequestState::Open,
            "merged" => {
                PullRequestState::Merged(read.merge_commit_sha.into_iter().chain(read.squash_commit_sha).collect())
            }
            _ => PullRequestState::Closed,
        };
        let is_pending = matches!(read.detailed_merge_status.as_deref(), Some("checking" | "approvals_syncing"));
        let is_settled = !is_pending || state != PullRequestState::Open;
        let (repository_id, author, head) = (read.target_project_id, read.author.id, read.sha);
        Ok((
            PullRequest { number, repository_id, state, author, head, is_judged: false, remarks: Vec::new() },
            is_settled,
        ))
    }

    fn remarks(&self, number: u64, _: &dyn Fn(AccountId) -> bool) -> Result<Vec<Remark>, HttpError> {
        let request = format!("{}/merge_requests/{number}", self.home);
        // Notes are put in order by id, since a project's owner can choose a note's date.
        let (mut marked, mut last_objection) = (BTreeMap::new(), HashMap::new());
        pages::each(&self.client, &format!("{request}/notes?sort=asc&order_by=created_at"), |note: GitLabNote| {
            if !note.system {
                let is_edited = note.updated_at != note.created_at || note.imported == Some(true);
                let at = note.created_at.parse().unwrap_or(Timestamp::from_unix(0));
                let flaw = is_edited.then_some(Flaw::Edited);
                marked.insert(note.id, markers::remarks(note.id, note.author.id, at, &note.body, flaw));
            } else if OBJECTIONS.contains(&note.body.trim()) {
                let last = last_objection.entry(note.author.id).or_insert(note.id);
                *last = note.id.max(*last);
            }
        })?;
        let approvals: Approvals = self.client.get(&format!("{request}/approvals"))?.json()?;
        let approvers: HashSet<AccountId> = approvals.approved_by.iter().map(|approver| approver.user.id).collect();

        let mut remarks: Vec<Remark> = marked.into_values().flatten().collect();
        for remark in &mut remarks {
            if last_objection.get(&remark.account).is_some_and(|&objection| objection > remark.id) {
                markers::add_flaw(remark, Flaw::Withdrawn);
            } else if !approvers.contains(&remark.account) {
                markers::add_flaw(remark, Flaw::NotApproving);
            }
        }
        Ok(remarks)
    }

    fn flaw_of_account(&self, account: AccountId) -> Result<Option<Flaw>, HttpError> {
        let user: GitLabUser = match self.client.get(&format!("/users/{account}")) {
            Err(error) if error.status == Some(404) => return Ok(Some(Flaw::Inactive)),
            reply => reply?.json()?,
        };
        let is_active = user.state == "active" && user.locked != Some(true);
        Ok(if user.bot { Some(Flaw::Bot) } else { (!is_active).then_some(Flaw::Inactive) })
    }

    fn requests_of(&self, commit: GitId, repository_id: u64) -> Result<Vec<u64>, HttpError> {
        let path = format!("{}/repository/commits/{commit}/merge_requests", self.home);
        match pages::all::<ListedRequest>(&self.client, &path) {
            Err(error) if error.cause.contains("404 Commit Not Found") => Ok(Vec::new()),
            found => {
                Ok(found?.into_iter().filter(|it| it.target_project_id == repository_id).map(|it| it.iid).collect())
            }
        }
    }
}
