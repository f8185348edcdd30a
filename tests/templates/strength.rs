//! The templates that grade a project's specs. They run pytest.

use std::fs;

use serde_json::json;

use crate::{
    forge::*,
    github::{Run, pull_request},
    gitlab::script,
};

const TEST: &str = "tests/test_total.py";

/// `main` has a spec with one criterion, which is kept, and `feature` adds a note.
pub fn keep_a_criterion(forge: &Forge) {
    forge.git("switch --quiet main");
    forge.write("ACCEPTANCE.md", "## Acceptance criteria\n\n- AC-1: Totals multiply.\n");
    forge.write("shop/__init__.py", "def total(price, count):\n    return price * count\n");
    forge.write(TEST, "from shop import total\n\n\ndef test_total():  # AC-1\n    assert total(2, 3) == 6\n");
    forge.commit("Add totals");
    forge.git("switch --quiet --force-create feature");
    forge.commit_file("notes.txt", "");
    forge.git("push --quiet --force origin main feature");
}

pub fn hollow_out(forge: &Forge) {
    forge.commit_edit(TEST, "assert total(2, 3) == 6", "total(2, 3)");
    forge.git("push --quiet origin feature");
}

#[test]
fn on_github_a_request_that_hollows_out_a_test_fails() {
    let forge = Forge::new();
    keep_a_criterion(&forge);
    let request = || {
        let mut event = pull_request("main", &forge.offer());
        event.insert("github.event.pull_request.base.sha".into(), forge.id("main"));
        Run::new(&forge, "strength", event)
    };
    let mut run = request();
    run.job("strength").passes();
    assert!(run.summary.contains("1 kept") && run.artifacts.is_empty(), "{}", run.summary);
    run.workflow["env"]["SELECT"] = "no-such-runner {report} {tests}".into();
    run.job("strength").cannot_judge("cannot grade the base");
    hollow_out(&forge);
    let mut run = request();
    run.job("strength").exits(1);
    assert!(run.summary.contains("strength-regressed"), "{}", run.summary);
}

#[test]
fn on_github_a_push_replaces_the_badge_from_a_job_that_runs_none_of_the_code() {
    let forge = Forge::new();
    keep_a_criterion(&forge);
    let badge = || {
        let event = variables([("github.event_name", "push"), ("github.sha", &forge.id("feature"))]);
        let mut run = Run::new(&forge, "strength", event);
        run.job("strength").passes();
        run.job("badge").passes();
        forge.git("--git-dir=../origin.git show countersign-badge:strength.svg")
    };
    assert!(badge().contains("1/1 kept"));
    hollow_out(&forge);
    assert!(badge().contains("0/1 kept"));
    let jobs = &forge.template("github/strength.yml")["jobs"];
    assert_eq!(jobs["strength"]["permissions"], json!({ "contents": "read" }));
    assert_eq!(jobs["badge"]["if"], "github.event_name == 'push'");
}

#[test]
fn on_gitlab_a_request_that_hollows_out_a_test_fails_and_the_default_branch_leaves_a_badge() {
    let forge = Forge::new();
    keep_a_criterion(&forge);
    let job = |request: &[(&str, &str)]| {
        let (worker, template) = (forge.worker(), forge.template("gitlab/strength.yml"));
        worker.clone.git("fetch --quiet --unshallow");
        let stated = &template["countersign-strength"]["variables"];
        let stated = ["GATE", "SELECT", "STRENGTH_OPTIONS"].map(|name| (name, stated[name].as_str().unwrap()));
        let given = stated.iter().chain(request).map(|&(name, value)| (name.into(), value.into())).collect();
        let outcome = worker.bash(&script(&forge, "strength", "countersign-strength"), &given);
        (outcome, fs::read_to_string(worker.clone.root.join("countersign-strength.svg")).unwrap_or_default())
    };
    let request = [("CI_MERGE_REQUEST_IID", "7"), ("CI_MERGE_REQUEST_DIFF_BASE_SHA", &forge.id("main"))];
    job(&request).0.passes().says("1 kept");
    hollow_out(&forge);
    job(&request).0.exits(1).says("strength-regressed");
    let (landed, badge) = job(&[]);
    landed.passes();
    assert!(badge.contains("0/1 kept"), "{badge}");
}
