//! A plan's commands shared among workers.

use std::fs;

use serde_json::{Value, json};

use crate::support::*;

/// Three commands. The first and the last each prove one criterion, in a report of their own.
fn agreed() -> Project {
    let project = Project::drafted();
    let script = "mkdir -p build && grep -v \"$2\" tests/report.xml > \"build/$1.xml\"\n";
    project.write("tests/half.sh", script);
    project.write("tests/lint.sh", "test ! -e ../lint-fails\n");
    let commands = "- `sh tests/half.sh sent old_link`\n- `sh tests/lint.sh`\n- `sh tests/half.sh old is_sent`";
    project.edit(PLAN_PATH, "- `sh tests/run.sh`", commands);
    project.edit(PLAN_PATH, "Report: build/junit.xml", "Report: build/sent.xml\nReport: build/old.xml");
    project.commit("Split the suite");
    project.agree(SLUG);
    project
}

fn verify(project: &Project, number: usize, of: usize) -> Outcome {
    project.run(&format!("verify --part {number}/{of} --out ../{number}-of-{of}"))
}

fn attest(project: &Project, files: &str) -> Outcome {
    let evidence: String = files.split(' ').map(|file| format!(" --evidence ../{file}")).collect();
    project.run(&format!("attest --key ../ci --run-url https://ci.example.com/runs/1{evidence}"))
}

fn alter(project: &Project, file: &str, change: impl Fn(&mut Value)) {
    let mut runs: Value = serde_json::from_slice(&fs::read(project.outside(file)).unwrap()).unwrap();
    change(&mut runs["runs"][0]);
    fs::write(project.outside("altered"), runs.to_string()).unwrap();
}

#[test]
fn parts_in_any_order_make_evidence_that_the_gate_takes() {
    for (of, files) in [(2, "2-of-2 1-of-2"), (4, "3-of-4 1-of-4 4-of-4 2-of-4")] {
        let project = agreed();
        for number in 1..=of {
            verify(&project, number, of).passes();
        }
        attest(&project, files).passes();
        project.review(SLUG, REVIEW).passes();
        project.approve(SLUG, "acceptance", "qa").passes();
        project.merge_check().passes().says("verified");
    }
}

#[test]
fn a_part_that_is_missing_repeated_or_foreign_is_refused() {
    let project = agreed();
    for (number, of) in [(1, 2), (1, 3), (2, 3), (3, 3)] {
        verify(&project, number, of).passes();
    }
    attest(&project, "1-of-3 2-of-3 3-of-3").passes();
    attest(&project, "1-of-3 3-of-3").blocks("evidence-missing").says("no run of part 2/3");
    project.run("attest --key ../ci --run-url https://ci.example.com/1").blocks("evidence-missing").says("1/3, 2/3");
    attest(&project, "1-of-3 2-of-3 2-of-3 3-of-3").blocks("run-invalid").says("several runs of part 2/3");
    attest(&project, "1-of-2 2-of-3 3-of-3").blocks("run-invalid").says("different ways");

    alter(&project, "1-of-3", |run| run["part"] = "2/3".into());
    attest(&project, "1-of-3 altered 3-of-3").blocks("evidence-failed").says("in part 2/3");
    alter(&project, "2-of-3", |run| run["evidence"]["commands"] = Value::Array(Vec::new()));
    attest(&project, "1-of-3 altered 3-of-3").blocks("evidence-failed").says("not the plan's");
    alter(&project, "2-of-3", |run| run["evidence"]["environment"]["os"] = "plan9".into());
    attest(&project, "1-of-3 altered 3-of-3").blocks("run-invalid").says("another platform");
    let citation = json!({ "file": "tests/test_reset.py", "line": 1, "id": "AUTH-1.1", "test": null });
    alter(&project, "2-of-3", |run| run["citations"] = json!([citation]));
    attest(&project, "1-of-3 altered 3-of-3").blocks("run-invalid").says("other citations");
    alter(&project, "2-of-3", |run| run["evidence"]["citedAs"] = json!({ "AUTH-1.1": "SHOP.AUTH-1.1" }));
    attest(&project, "1-of-3 altered 3-of-3").blocks("run-invalid").says("other citations");
    let mutants = json!({ "killed": 0, "survived": 1, "unreached": 0, "timeout": 0, "unviable": 0, "untried": 0 });
    let strength = json!({ "threshold": 80, "cap": 1, "criteria": [], "mutants": mutants, "unkilled": [] });
    alter(&project, "2-of-3", |run| run["evidence"]["strength"] = strength.clone());
    attest(&project, "1-of-3 altered 3-of-3").blocks("run-invalid").says("mutation grades");
    alter(&project, "3-of-3", |run| run["evidence"]["reports"] = Value::Array(Vec::new()));
    attest(&project, "1-of-3 2-of-3 altered").blocks("criterion-unproven");

    project.edit("src/reset.py", "410", "411");
    project.commit("Alter a byte");
    verify(&project, 1, 3).passes();
    verify(&project, 3, 3).passes();
    attest(&project, "1-of-3 2-of-3 3-of-3").blocks("evidence-stale").says("was on tree");
}

#[test]
fn a_failing_part_is_not_made_up_for_by_another_or_by_its_own_older_pass() {
    let project = agreed();
    verify(&project, 2, 2).passes();
    fs::copy(project.outside("2-of-2"), project.outside("older")).unwrap();
    project.write("../lint-fails", "");
    verify(&project, 2, 2).blocks("evidence-failed").says("lint.sh");
    verify(&project, 1, 2).passes();
    attest(&project, "1-of-2 2-of-2").blocks("evidence-failed");
    attest(&project, "1-of-2 older").blocks("evidence-failed").says("latest run");
    fs::remove_file(project.outside("lint-fails")).unwrap();
    verify(&project, 2, 2).passes();
    attest(&project, "1-of-2 2-of-2").passes();
}

#[test]
fn a_part_out_of_range_is_a_usage_error() {
    let project = Project::new();
    for part in ["0/2", "3/2", "1/0", "2", "1/257", "a/b"] {
        project.run(&format!("verify --part {part} --out ../run")).cannot_judge("like 2/3");
    }
    project.run("verify --part 1/2").cannot_judge("--out");
}
