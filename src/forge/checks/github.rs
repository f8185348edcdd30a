//! Check runs on GitHub. Only an App can make one, and a ruleset can demand that it be this App.

use serde::Deserialize;
use serde_json::json;

use super::{
    app::GitHubApp,
    model::{CheckReport, CheckState, ForgeChecks, ListedPull, Merged, OpenRequest, Shown, Slot},
};
use crate::{
    forge::{
        api::CHECK_NAME,
        http::{HttpError, Method},
    },
    names::Digest,
};

pub struct GitHubCheckRuns(pub GitHubApp);

#[derive(Deserialize)]
struct CheckRuns {
    check_runs: Vec<CheckRun>,
}

#[derive(Deserialize)]
struct CheckRun {
    id: u64,
    conclusion: Option<String>,
    external_id: Option<String>,
}

impl ForgeChecks for GitHubCheckRuns {
    fn open_requests(&mut self) -> Result<Vec<OpenRequest>, HttpError> {
        let listed: Vec<ListedPull> =
            self.0.call(|api| api.list(&format!("{}/pulls?state=open&sort=created&direction=asc", api.home())))?;
        Ok(listed.into_iter().filter_map(ListedPull::open).collect())
    }

    fn has_merged(&mut self, number: u64) -> Result<bool, HttpError> {
        let found: Option<Merged> = self.0.call(|api| api.find(&format!("{}/pulls/{number}", api.home())))?;
        Ok(found.is_some_and(|it| it.merged))
    }

    fn compare(&mut self, slot: &Slot, report: &CheckReport) -> Result<Shown, HttpError> {
        let query = format!("check_name={CHECK_NAME}&app_id={}&filter=latest&per_page=100", self.0.id);
        let runs: CheckRuns =
            self.0.call(|api| api.get(&format!("{}/commits/{}/check-runs?{query}", api.home(), slot.commit)))?;
        let Some(run) = runs.check_runs.into_iter().max_by_key(|run| run.id) else { return Ok(Shown::Nothing) };
        let shown = run.conclusion.as_deref();
        let is_same = shown == Some(conclusion(report.state)) && run.external_id == Some(mark(report));
        // `neutral` and `skipped` pass a required check.
        let blocking = ["failure", "cancelled", "timed_out", "action_required", "stale"];
        Ok(Shown::of(is_same, shown.is_none_or(|shown| blocking.contains(&shown))))
    }

    /// The newest run of a name is the one that counts, so copies of the desk need not agree on one to update.
    fn post(&mut self, slot: &Slot, report: &CheckReport) -> Result<(), HttpError> {
        let mut run = json!({
            "name": CHECK_NAME,
            "head_sha": slot.commit,
            "status": "completed",
            "conclusion": conclusion(report.state),
            "external_id": mark(report),
            "output": { "title": report.headline, "summary": report.details },
        });
        if let Some(link) = &report.link {
            run["details_url"] = link.as_str().into();
        }
        self.0.call(|api| api.send(&Method::POST, &format!("{}/check-runs", api.home()), &run)).map(drop)
    }

    /// The API lists no merge groups. Each is a branch `gh-readonly-queue/BASE/pr-NUMBER-COMMIT`.
    fn queued_by(&self, branch: &str) -> Option<u64> {
        let (_, last) = branch.strip_prefix("gh-readonly-queue/")?.rsplit_once('/')?;
        last.strip_prefix("pr-")?.split_once('-')?.0.parse().ok()
    }
}

fn conclusion(state: CheckState) -> &'static str {
    match state {
        CheckState::Passed => "success",
        CheckState::Waiting | CheckState::Retired => "cancelled",
        CheckState::Outage | CheckState::Unjudged | CheckState::Blocked => "failure",
    }
}

/// Tells one report from another, whatever GitHub does to its text.
fn mark(report: &CheckReport) -> String {
    Digest::of(json!([report.headline, report.details, report.link]).to_string()).to_string()
}
