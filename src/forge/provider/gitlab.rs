//! GitLab's REST API. An approval there has no text, so the marker goes in a note, and both are needed.
//! Only its GraphQL API tells an edit of a note from a reaction to it.

use std::collections::{BTreeMap, HashMap, HashSet};

use serde::{Deserialize, de::IgnoredAny};
use serde_json::json;

use super::{Site, graphql, markers, pages, site::ForgeApi};
use crate::{
    forge::http::{HttpClient, HttpError},
    names::{AccountId, GitId, Timestamp},
    record::{Flaw, PullRequest, PullRequestState, Remark},
    text::same_lines,
};

/// What GitLab notes when someone takes an approval back. Approving again does not revive their earlier markers.
const OBJECTIONS: [&str; 2] = ["unapproved this merge request", "requested changes"];
/// `lastEditedAt` would not do: for a note that was never edited, it is `updated_at` again.
const EDITOR: &str = "query($id: NoteID!) { note(id: $id) { body lastEditedBy { id } } }";

pub struct GitLab {
    client: HttpClient,
    home: String,
    graphql: String,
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
    created_at: String,
    /// An edit moves it, but so does anyone's emoji, or resolving the thread. Compared as written, to the millisecond.
    updated_at: String,
}

#[derive(Deserialize)]
struct FoundNote {
    note: Option<NoteNode>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct NoteNode {
    body: String,
    /// It must be there, if only as null.
    #[serde(deserialize_with = "Option::deserialize")]
    last_edited_by: Option<IgnoredAny>,
}

impl GitLab {
    pub fn new(site: &Site) -> Result<Self, HttpError> {
        Ok(Self { client: site.client()?, home: site.home(), graphql: site.graphql() })
    }

    fn has_editor(&self, note: u64, body: &str) -> Result<bool, HttpError> {
        let query = (EDITOR, json!({ "id": format!("gid://gitlab/Note/{note}") }));
        graphql::query(&self.client, &self.graphql, query, |found: FoundNote| {
            let node = found.note.ok_or("it does not answer for the note")?;
            Ok(node.last_edited_by.is_some() || !same_lines(&node.body, body))
        })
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

    fn remarks(&self, number: u64, is_enrolled: &dyn Fn(AccountId) -> bool) -> Result<Vec<Remark>, HttpError> {
        let request = format!("{}/merge_requests/{number}", self.home);
        // Notes are put in order by id, since a project's owner can choose a note's date.
        let (mut marked, mut touched, mut last_objection) = (BTreeMap::new(), Vec::new(), HashMap::new());
        pages::each(&self.client, &format!("{request}/notes?sort=asc&order_by=created_at"), |note: GitLabNote| {
            if !note.system {
                let at = note.created_at.parse().unwrap_or(Timestamp::from_unix(0));
                let flaw = (note.imported == Some(true)).then_some(Flaw::Edited);
                let remarks = markers::remarks(note.id, note.author.id, at, &note.body, flaw);
                if !remarks.is_empty() && note.updated_at != note.created_at {
                    touched.push((note.id, is_enrolled(note.author.id).then_some(note.body)));
                }
                marked.insert(note.id, remarks);
            } else if OBJECTIONS.contains(&note.body.trim()) {
                let last = last_objection.entry(note.author.id).or_insert(note.id);
                *last = note.id.max(*last);
            }
        })?;
        for (id, to_check) in touched {
            if to_check.map_or(Ok(true), |body| self.has_editor(id, &body))? {
                marked.get_mut(&id).into_iter().flatten().for_each(|it| it.add_flaw(Flaw::Edited));
            }
        }
        let approvals: Approvals = self.client.get(&format!("{request}/approvals"))?.json()?;
        let approvers: HashSet<AccountId> = approvals.approved_by.iter().map(|approver| approver.user.id).collect();

        let mut remarks: Vec<Remark> = marked.into_values().flatten().collect();
        for remark in &mut remarks {
            if last_objection.get(&remark.account).is_some_and(|&objection| objection > remark.id) {
                remark.add_flaw(Flaw::Withdrawn);
            } else if !approvers.contains(&remark.account) {
                remark.add_flaw(Flaw::NotApproving);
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
