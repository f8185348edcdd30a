//! Commit statuses on GitLab, where one is a job of the pipeline that a merge request waits for.

use std::{
    collections::HashMap,
    time::{Duration, Instant},
};

use serde::Deserialize;
use serde_json::json;

use super::model::{CheckReport, CheckState, ForgeChecks, OpenRequest, PipelinePlace, Shown, Slot};
use crate::{
    forge::{
        api::{ApiClient, CHECK_NAME, segment},
        http::{HttpError, Method},
    },
    names::GitId,
};

/// The list of requests does not give their pipelines. Each is asked for when there is a sign of news, or after this.
const MAX_PIPELINE_AGE: Duration = Duration::from_secs(60);

pub struct GitLabStatuses {
    api: ApiClient,
    known: HashMap<u64, KnownRequest>,
}

struct KnownRequest {
    listed: ListedMergeRequest,
    pipeline: Option<Pipeline>,
    read_at: Instant,
}

#[derive(Deserialize, PartialEq)]
struct ListedMergeRequest {
    iid: u64,
    sha: Option<GitId>,
    source_branch: String,
    target_branch: String,
    source_project_id: Option<u64>,
    target_project_id: u64,
    updated_at: String,
}

#[derive(Deserialize)]
struct MergeRequestDetail {
    state: String,
    head_pipeline: Option<Pipeline>,
}

#[derive(Deserialize)]
struct Pipeline {
    id: u64,
    project_id: u64,
    sha: GitId,
    #[serde(rename = "ref")]
    git_ref: String,
}

#[derive(Deserialize)]
struct ExternalJob {
    id: u64,
    name: String,
    status: String,
    pipeline_id: Option<u64>,
    description: Option<String>,
    target_url: Option<String>,
}

impl GitLabStatuses {
    pub fn new(api: ApiClient) -> Self {
        Self { api, known: HashMap::new() }
    }

    fn detail(&self, number: u64) -> Result<Option<MergeRequestDetail>, HttpError> {
        self.api.find(&format!("{}/merge_requests/{number}", self.api.home()))
    }
}

impl ForgeChecks for GitLabStatuses {
    fn open_requests(&mut self) -> Result<Vec<OpenRequest>, HttpError> {
        let home = self.api.home();
        let all: Vec<ListedMergeRequest> = self.api.list(&format!("{home}/merge_requests?state=opened&sort=asc"))?;
        let newest: Vec<Pipeline> = self.api.get(&format!("{home}/pipelines?order_by=id&sort=desc&per_page=100"))?;
        self.known.retain(|number, known| {
            all.iter().any(|it| it.iid == *number && *it == known.listed) && known.is_current(&newest)
        });
        let mut open = Vec::new();
        for listed in all {
            let number = listed.iid;
            if !self.known.contains_key(&number) {
                let pipeline = self.detail(number)?.and_then(|it| it.head_pipeline);
                self.known.insert(number, KnownRequest { listed, pipeline, read_at: Instant::now() });
            }
            open.extend(self.known.get(&number).and_then(KnownRequest::open));
        }
        Ok(open)
    }

    fn has_merged(&mut self, number: u64) -> Result<bool, HttpError> {
        // A request is locked while it is being merged.
        Ok(self.detail(number)?.is_some_and(|it| ["merged", "locked"].contains(&it.state.as_str())))
    }

    fn compare(&mut self, slot: &Slot, report: &CheckReport) -> Result<Shown, HttpError> {
        let id = slot.pipeline.as_ref().and_then(|it| it.id);
        let within = slot.pipeline.as_ref().map(|it| match it.id {
            Some(id) => format!("&pipeline_id={id}"),
            None => format!("&ref={}", segment(&it.git_ref)),
        });
        let path = format!("{}/repository/commits/{}/statuses?name={CHECK_NAME}", self.api.home(), slot.commit);
        let jobs: Vec<ExternalJob> = self.api.list(&(path + &within.unwrap_or_default()))?;
        let own = jobs.into_iter().filter(|it| it.name == CHECK_NAME && (id.is_none() || it.pipeline_id == id));
        let Some(job) = own.max_by_key(|it| it.id) else { return Ok(Shown::Nothing) };
        let is_same =
            job.status == state(report.state) && report.reads(job.description.as_deref(), job.target_url.as_deref());
        Ok(Shown::of(is_same, ["pending", "running", "failed", "canceled"].contains(&job.status.as_str())))
    }

    fn post(&mut self, slot: &Slot, report: &CheckReport) -> Result<(), HttpError> {
        let place = slot.pipeline.as_ref();
        let mut status = json!({
            "name": CHECK_NAME,
            "state": state(report.state),
            "description": report.headline,
            "target_url": report.link,
            "ref": place.map(|it| &it.git_ref),
            "pipeline_id": place.and_then(|it| it.id),
        });
        status.as_object_mut().into_iter().for_each(|fields| fields.retain(|_, value| !value.is_null()));
        self.api.send(&Method::POST, &format!("{}/statuses/{}", self.api.home(), slot.commit), &status).map(drop)
    }

    /// A pipeline succeeds without a job that it never had.
    fn blocks_when_absent(&self) -> bool {
        false
    }
}

impl KnownRequest {
    fn refs(&self) -> String {
        format!("refs/merge-requests/{}/", self.listed.iid)
    }

    fn is_current(&self, newest: &[Pipeline]) -> bool {
        let is_own = |it: &&Pipeline| it.git_ref == self.listed.source_branch || it.git_ref.starts_with(&self.refs());
        let (latest, known) = (newest.iter().filter(is_own).map(|it| it.id).max(), self.pipeline.as_ref());
        latest <= known.map(|it| it.id) && self.read_at.elapsed() < MAX_PIPELINE_AGE
    }

    /// `None` for a fork's request until it has a pipeline in this project. The token can add no job to the fork's.
    fn open(&self) -> Option<OpenRequest> {
        let (listed, head) = (&self.listed, self.listed.sha?);
        let branch = (listed.source_project_id == Some(listed.target_project_id)).then(|| listed.source_branch.clone());
        let is_merged = |it: &Pipeline| matches!(it.git_ref.strip_prefix(&self.refs()), Some("merge" | "train"));
        let pipeline = self.pipeline.as_ref().filter(|it| it.project_id == listed.target_project_id);
        let (commit, id, git_ref) = match pipeline.filter(|it| it.sha == head || is_merged(it)) {
            Some(pipeline) => (pipeline.sha, Some(pipeline.id), pipeline.git_ref.clone()),
            None => (head, None, branch.clone()?),
        };
        Some(OpenRequest {
            number: listed.iid,
            head,
            head_ref: format!("{}head", self.refs()),
            branch,
            base: listed.target_branch.clone(),
            updated_at: listed.updated_at.clone(),
            slot: Slot { commit, pipeline: Some(PipelinePlace { id, git_ref }) },
        })
    }
}

fn state(state: CheckState) -> &'static str {
    match state {
        CheckState::Passed => "success",
        CheckState::Waiting => "pending",
        CheckState::Retired => "canceled",
        CheckState::Outage | CheckState::Unjudged | CheckState::Blocked => "failed",
    }
}
