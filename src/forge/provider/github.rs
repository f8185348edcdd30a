//! GitHub's REST API, and its GraphQL API for the one thing that REST does not tell: whether a review was edited.

use std::collections::{BTreeMap, HashMap};

use serde::Deserialize;
use serde_json::json;

use super::{Site, graphql, markers, pages, site::ForgeApi};
use crate::{
    forge::http::{HttpClient, HttpError},
    names::{AccountId, GitId, Timestamp},
    record::{Flaw, PullRequest, PullRequestState, Remark},
    text::same_lines,
};

const EDITS: &str = "query($ids: [ID!]!) { nodes(ids: $ids) { ... on PullRequestReview { id body lastEditedAt } } }";
const MOST_NODES: usize = 100;

pub struct GitHub {
    client: HttpClient,
    home: String,
    graphql: String,
}

#[derive(Deserialize)]
struct Pull {
    state: String,
    merged: bool,
    merge_commit_sha: Option<GitId>,
    user: GitHubUser,
    head: HeadRef,
    base: Base,
}

#[derive(Deserialize)]
struct HeadRef {
    sha: GitId,
}

#[derive(Deserialize)]
struct Base {
    repo: Repository,
}

#[derive(Deserialize)]
struct Repository {
    id: u64,
}

#[derive(Deserialize)]
struct ListedPull {
    number: u64,
    base: Base,
}

#[derive(Deserialize)]
struct GitHubUser {
    id: AccountId,
    #[serde(rename = "type")]
    kind: String,
    /// Enterprise Server has it. The public service hides a suspended account.
    suspended_at: Option<String>,
}

/// Its `commit_id` is left unread: it can move after the review, so it proves nothing.
#[derive(Deserialize)]
struct GitHubReview {
    id: u64,
    node_id: String,
    user: Option<GitHubUser>,
    body: Option<String>,
    state: String,
    submitted_at: Option<Timestamp>,
}

#[derive(Deserialize)]
struct ReviewNodes {
    nodes: Vec<ReviewNode>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ReviewNode {
    id: String,
    body: String,
    /// It must be there, if only as null.
    #[serde(deserialize_with = "Option::deserialize")]
    last_edited_at: Option<String>,
}

impl GitHub {
    pub fn new(site: &Site) -> Result<Self, HttpError> {
        Ok(Self { client: site.client()?, home: site.home(), graphql: site.graphql() })
    }

    /// The text of each review that was never edited, by its node's id.
    fn unedited(&self, ids: &[&str]) -> Result<HashMap<String, String>, HttpError> {
        let mut bodies = HashMap::new();
        for ids in ids.chunks(MOST_NODES) {
            let nodes =
                graphql::query(&self.client, &self.graphql, (EDITS, json!({ "ids": ids })), |it: ReviewNodes| {
                    Some(it.nodes).filter(|nodes| nodes.len() == ids.len()).ok_or("it does not answer for every review")
                })?;
            bodies.extend(nodes.into_iter().filter(|node| node.last_edited_at.is_none()).map(|it| (it.id, it.body)));
        }
        Ok(bodies)
    }
}

impl ForgeApi for GitHub {
    fn request(&self, number: u64) -> Result<(PullRequest, bool), HttpError> {
        let pull: Pull = self.client.get(&format!("{}/pulls/{number}", self.home))?.json()?;
        let state = match (pull.state.as_str(), pull.merged) {
            (_, true) => PullRequestState::Merged(pull.merge_commit_sha.into_iter().collect()),
            ("open", false) => PullRequestState::Open,
            _ => PullRequestState::Closed,
        };
        let (repository_id, author, head) = (pull.base.repo.id, pull.user.id, pull.head.sha);
        Ok((PullRequest { number, repository_id, state, author, head, is_judged: false, remarks: Vec::new() }, true))
    }

    fn remarks(&self, number: u64, is_enrolled: &dyn Fn(AccountId) -> bool) -> Result<Vec<Remark>, HttpError> {
        let (mut marked, mut last_objection) = (BTreeMap::new(), HashMap::new());
        pages::each(&self.client, &format!("{}/pulls/{number}/reviews", self.home), |review: GitHubReview| {
            // With no user, the account is deleted. With no time, the review is a draft.
            let (Some(user), Some(at)) = (review.user, review.submitted_at) else { return };
            let flaw = match review.state.as_str() {
                _ if user.kind != "User" => Some(Flaw::Bot),
                "APPROVED" => None,
                "DISMISSED" => Some(Flaw::Withdrawn),
                _ => Some(Flaw::NotApproving),
            };
            // A dismissed review may have been a request for changes, and dismissing that revives nothing.
            if matches!(review.state.as_str(), "CHANGES_REQUESTED" | "DISMISSED") {
                let last = last_objection.entry(user.id).or_insert((at, review.id));
                *last = (at, review.id).max(*last);
            }
            let body = review.body.unwrap_or_default();
            let remarks = markers::remarks(review.id, user.id, at, &body, flaw);
            if !remarks.is_empty() {
                let to_check = is_enrolled(user.id).then_some((review.node_id, body));
                marked.insert((at, review.id), (to_check, remarks));
            }
        })?;

        let ids: Vec<&str> = marked.values().filter_map(|(to_check, _)| Some(to_check.as_ref()?.0.as_str())).collect();
        let unedited = self.unedited(&ids)?;
        let mut found = Vec::new();
        for (when, (to_check, remarks)) in marked {
            let is_edited = to_check.is_none_or(|(id, body)| unedited.get(&id).is_none_or(|it| !same_lines(it, &body)));
            for mut remark in remarks {
                if is_edited {
                    remark.add_flaw(Flaw::Edited);
                }
                if last_objection.get(&remark.account).is_some_and(|&objection| objection > when) {
                    remark.add_flaw(Flaw::Withdrawn);
                }
                found.push(remark);
            }
        }
        Ok(found)
    }

    fn flaw_of_account(&self, account: AccountId) -> Result<Option<Flaw>, HttpError> {
        let user: GitHubUser = match self.client.get(&format!("/user/{account}")) {
            Err(error) if error.status == Some(404) => return Ok(Some(Flaw::Inactive)),
            reply => reply?.json()?,
        };
        Ok(if user.kind == "User" { user.suspended_at.map(|_| Flaw::Inactive) } else { Some(Flaw::Bot) })
    }

    fn requests_of(&self, commit: GitId, repository_id: u64) -> Result<Vec<u64>, HttpError> {
        match pages::all::<ListedPull>(&self.client, &format!("{}/commits/{commit}/pulls", self.home)) {
            // The commit has not been pushed.
            Err(error) if error.status == Some(422) => Ok(Vec::new()),
            pulls => Ok(pulls?.into_iter().filter(|it| it.base.repo.id == repository_id).map(|it| it.number).collect()),
        }
    }
}
