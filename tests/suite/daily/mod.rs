//! The helpers for everyday work.

mod again;
mod dead_ends;
mod pilot;
mod pin;
mod revert;
mod side_by_side;
mod signposts;
mod spec_checks;
mod start;
mod team;
mod usual_tests;
mod wording;

use std::fs;

use crate::support::*;

fn read(project: &Project, path: &str) -> String {
    fs::read_to_string(project.root.join(path)).unwrap()
}

#[test]
fn progress_changes_no_file_and_no_subject_and_lapses_with_its_task() {
    let project = Project::accepted();
    let tasks = || project.run("status --format json").passes().json()["deliveries"][0]["tasks"].clone();
    assert!(tasks()[0]["done_at"].is_null());
    let ledger = project.git("rev-parse countersign-ledger");
    project.run("task-done password-reset T9").blocks("id-dangling").says("T1");
    project.run("task-done password-reset t1 --note 'Mind the clock'").passes();
    project.run("task-done password-reset T1").passes();
    for view in ["status", "context"] {
        project.run(view).passes().says("[x] T1: Issue and redeem reset links (Mind the clock)");
    }
    assert_eq!((project.git("status --porcelain"), project.git("rev-parse countersign-ledger")), ("".into(), ledger));
    project.merge_check().passes();

    project.run("task-done password-reset T1 --undo").passes().says("0 of 1 done");
    project.run("task-done password-reset T1").passes().says("1 of 1 done");
    project.edit(PLAN_PATH, "Issue and redeem", "Revoke");
    project.commit("Plan other work");
    assert!(tasks()[0]["done_at"].is_null());
}

#[test]
fn a_long_lead_time_warns_in_each_view_and_never_blocks() {
    let project = Project::new();
    project.write(".countersign/config.toml", "max_age_hours = 8\n");
    project.commit("Limit the age");
    project.draft();
    let views = ["status", "check password-reset", "report password-reset"];
    for view in views {
        let said = project.run(view).stdout;
        assert!(said.contains("lead time") && !said.contains("delivery-overdue"), "{said}");
    }
    project.edit(SPEC_PATH, "risk:", "created: 2020-01-01\nrisk:");
    project.commit("Date it");
    project.take_through(SLUG);
    for view in views {
        project.run(view).passes().says("delivery-overdue");
    }
    let lead_time = &project.run("check password-reset --format json").passes().json()["lead_time"];
    assert!(lead_time["seconds"].as_i64().unwrap() > 86_400 * 365 && lead_time["is_running"] == false);
}

#[test]
fn what_is_staged_is_judged_as_git_would_commit_it() {
    let project = Project::drafted();
    let moves = [
        "rm --quiet -r src",
        "mv tests checks",
        "rm --quiet --cached README.md",
        "mv README.md tests/README.md",
        "update-index --chmod=+x tests/run.sh",
    ];
    for step in moves {
        project.git(step);
        project.write("build/forced", "ignored, but staged\n");
        project.git("add --force build/forced");
        let judged = project.run_local("report password-reset --format json").passes().json();
        project.git("add --all");
        assert_eq!(judged["provenance"]["tree"], project.git("write-tree"), "{step}");
        project.git("reset --quiet --hard");
    }
}
