//! The templates for a team that has specs and no policy.

use serde_json::json;

use crate::{
    forge::*,
    github::{Run, pull_request},
    gitlab::script,
    provider::{
        server::Response,
        stand_in::{Kind, StandIn, WRITE_TOKEN},
    },
    support::*,
};

/// `feature` has an agreed delivery, and a file that it does not cover.
fn with_drift() -> Forge {
    let forge = Forge::new();
    forge.name_test_command();
    forge.agree_locally();
    forge.commit_file("notes.txt", "");
    forge.git("push --quiet origin feature");
    forge
}

fn specs(forge: &Forge) -> Run<'_> {
    let mut event = pull_request("main", &forge.offer());
    event.insert("github.event.pull_request.base.sha".into(), forge.id("main"));
    Run::new(forge, "specs", event)
}

#[track_caller]
fn assert_reports(text: &str) {
    assert!(text.contains("2/4 passing") && text.contains("| unspecced | notes.txt"), "{text}");
    assert!(text.contains("in 1 of 2 changed files") && !text.contains("not whole"), "{text}");
}

#[test]
fn on_github_the_report_fails_the_job_only_if_it_is_strict_or_not_whole() {
    let forge = with_drift();
    let mut run = specs(&forge);
    run.job("specs").passes();
    assert_reports(&run.summary);
    run.workflow["env"]["DRIFT_OPTIONS"] = "--strict --code=src/**".into();
    run.job("specs").passes();
    run.workflow["env"]["DRIFT_OPTIONS"] = "--strict".into();
    run.job("specs").exits(1);
    assert_eq!(run.artifacts.len(), 3);

    forge.write("build/junit.xml", REPORT);
    forge.git("add --force build/junit.xml");
    forge.commit_file("tests/run.sh", "exit 1");
    let mut run = specs(&forge);
    run.job("specs").cannot_judge("build/junit.xml");
    assert!(run.summary.contains("not whole") && run.summary.contains("notes.txt"), "{}", run.summary);
}

#[test]
fn on_github_a_forks_report_goes_only_to_the_request_that_is_at_its_commit() {
    let (forge, api) = (with_drift(), StandIn::start(Kind::GitHub));
    let mut tested = specs(&forge);
    tested.job("specs").passes();
    let open = json!([{ "number": 6, "head": { "sha": "a".repeat(40) } }, { "number": 7, "head": { "sha": forge.id("HEAD") } }]);
    api.intercept(move |request, _| {
        request.target.contains("/pulls?state=open&head=stranger%3").then(|| Response::new(200, &open))
    });
    let comment = |head: &str| {
        let event = variables([
            ("github.api_url", &api.api()),
            ("github.event.workflow_run.head_repository.owner.login", "stranger"),
            ("github.event.workflow_run.head_branch", HOSTILE),
            ("github.event.workflow_run.head_sha", head),
        ]);
        let mut run = Run::new(&forge, "specs-comment", event);
        run.artifacts.clone_from(&tested.artifacts);
        run.job("comment")
    };
    comment(&forge.id("HEAD^")).passes();
    assert!(api.state().comments.is_empty());
    comment(&forge.id("HEAD")).passes().says("created");
    comment(&forge.id("HEAD")).passes().says("unchanged");
    assert_reports(&api.state().comments[0].1);
}

#[test]
fn on_github_the_workflow_that_runs_a_fork_can_only_read_and_the_one_that_writes_fetches_nothing() {
    let forge = Forge::new();
    let [tests, comment] = ["specs", "specs-comment"].map(|name| forge.template(&format!("github/{name}.yml")));
    assert_eq!(
        (&tests["on"], &tests["jobs"]["specs"]["permissions"]),
        (&json!("pull_request"), &json!({ "contents": "read" }))
    );
    assert_eq!(comment["on"]["workflow_run"]["workflows"], json!([tests["name"]]));
    assert_eq!(comment["jobs"]["comment"]["permissions"], json!({ "actions": "read", "pull-requests": "write" }));
    assert!(!format!("{tests}{comment}").contains("secrets."));
}

#[test]
fn on_gitlab_the_report_is_posted_unless_it_is_a_link() {
    let (forge, api) = (with_drift(), StandIn::start(Kind::GitLab));
    let worker = forge.worker();
    // The runner's checkout is whole, and can reach the ledger.
    worker.clone.git("fetch --quiet --unshallow");
    let mut given = variables([
        ("CI_API_V4_URL", &api.api()),
        ("CI_COMMIT_SHA", &forge.id("feature")),
        ("CI_MERGE_REQUEST_DIFF_BASE_SHA", &forge.id("main")),
        ("CI_MERGE_REQUEST_IID", "7"),
        ("CI_MERGE_REQUEST_PROJECT_PATH", "example/shop"),
        ("CI_PROJECT_DIR", &worker.clone.root.display().to_string()),
    ]);
    let job = &forge.template("gitlab/specs.yml")["countersign-specs"];
    given.extend(["TEST_COMMAND", "REPORT"].map(|name| (name.into(), job["variables"][name].as_str().unwrap().into())));
    worker.bash(&script(&forge, "specs", "countersign-specs"), &given).passes();

    given.insert("COUNTERSIGN_COMMENT_TOKEN".into(), WRITE_TOKEN.into());
    let comment = || worker.bash(&script(&forge, "specs", "countersign-specs-comment"), &given);
    comment().passes().says("created");
    assert_reports(&api.state().comments[0].1);
    worker.clone.link("countersign-specs.md", "README.md");
    comment().cannot_judge("left no report");
}
