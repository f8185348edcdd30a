//! Commit statuses on Gitea and Forgejo.

use serde::Deserialize;
use serde_json::json;

use super::model::{CheckReport, CheckState, ForgeChecks, ListedPull, Merged, OpenRequest, Shown, Slot};
use crate::forge::{
    api::{ApiClient, CHECK_NAME},
    http::{HttpError, Method},
};

const MAX_STATUS_PAGES: usize = 20;

pub struct GiteaStatuses(pub ApiClient);

/// One page of the latest status of each name.
#[derive(Deserialize)]
struct CombinedStatus {
    statuses: Option<Vec<CommitStatus>>,
}

#[derive(Deserialize)]
struct CommitStatus {
    context: String,
    status: String,
    description: Option<String>,
    target_url: Option<String>,
}

impl ForgeChecks for GiteaStatuses {
    fn open_requests(&mut self) -> Result<Vec<OpenRequest>, HttpError> {
        let listed: Vec<ListedPull> = self.0.list(&format!("{}/pulls?state=open&sort=oldest", self.0.home()))?;
        Ok(listed.into_iter().filter_map(ListedPull::open).collect())
    }

    fn has_merged(&mut self, number: u64) -> Result<bool, HttpError> {
        Ok(self.0.find::<Merged>(&format!("{}/pulls/{number}", self.0.home()))?.is_some_and(|it| it.merged))
    }

    fn compare(&mut self, slot: &Slot, report: &CheckReport) -> Result<Shown, HttpError> {
        for page in 1..=MAX_STATUS_PAGES {
            let path = format!("{}/commits/{}/status?limit=50&page={page}", self.0.home(), slot.commit);
            let statuses = self.0.get::<CombinedStatus>(&path)?.statuses.unwrap_or_default();
            if statuses.is_empty() {
                return Ok(Shown::Nothing);
            }
            if let Some(it) = statuses.iter().find(|it| it.context == CHECK_NAME) {
                let is_same = it.status == state(report.state)
                    && report.reads(it.description.as_deref(), it.target_url.as_deref());
                // `warning` and `skipped` pass a required check.
                return Ok(Shown::of(is_same, ["pending", "failure", "error"].contains(&it.status.as_str())));
            }
        }
        // A green one could be buried under all those.
        Ok(Shown::Green)
    }

    fn post(&mut self, slot: &Slot, report: &CheckReport) -> Result<(), HttpError> {
        let status = json!({
            "context": CHECK_NAME,
            "state": state(report.state),
            "description": report.headline,
            "target_url": report.link.as_deref().unwrap_or_default(),
        });
        self.0.send(&Method::POST, &format!("{}/statuses/{}", self.0.home(), slot.commit), &status).map(drop)
    }
}

fn state(state: CheckState) -> &'static str {
    match state {
        CheckState::Passed => "success",
        CheckState::Waiting | CheckState::Retired => "pending",
        CheckState::Outage | CheckState::Unjudged => "error",
        CheckState::Blocked => "failure",
    }
}
