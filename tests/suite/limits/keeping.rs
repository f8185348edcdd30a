//! Limits on what is kept of a run, and on what GitHub Actions is shown.

use std::io;

use base64::{Engine, engine::general_purpose::STANDARD};
use flate2::read::GzDecoder;
use serde_json::Value;

use super::*;

/// An agreed delivery, and the `size` bytes that its one command prints before it fails.
fn printing(size: usize) -> (Project, String) {
    let (project, output) = (Project::drafted(), padded("start", size - 3) + "end");
    project.write("../output", &output);
    project.commit_file("tests/run.sh", "cat ../output; exit 3\n");
    project.agree(SLUG);
    (project, output)
}

fn read_json(project: &Project, name: &str) -> Value {
    serde_json::from_slice(&fs::read(project.outside(name)).unwrap()).unwrap()
}

#[test]
fn a_long_log_loses_its_middle() {
    let edge = stated_limit("A command's log");
    for (size, notice) in [(edge, ""), (edge + 1, "\n[countersign: 1 bytes of output left out]\n")] {
        let (project, output) = printing(size);
        project.run_capped("verify --out ../runs.json").exits(1);
        let run = &read_json(&project, "runs.json")["runs"][0];
        let packed = &run["attachments"][run["evidence"]["commands"][0]["log"].as_str().unwrap()];
        let packed = STANDARD.decode(packed.as_str().unwrap()).unwrap();
        let log = io::read_to_string(GzDecoder::new(packed.as_slice())).unwrap();
        let expected = [&output[..edge / 2], notice, &output[size - edge / 2..]].concat();
        assert!(log == expected, "{size} bytes became {}", log.len());
    }
}

#[test]
fn an_adapter_gets_the_end_of_a_log() {
    keeps_at_most("A log given to an agent or an adapter", |size| {
        let (project, output) = printing(size);
        project.write("../adapter.sh", include_str!("../support/adapter.sh"));
        project.run_capped("run password-reset --adapter 'sh ../adapter.sh'").blocks("budget-spent");
        let request = read_json(&project, "build-2.json");
        let log = request["feedback"]["log"].as_str().unwrap();
        assert!(output.ends_with(log));
        log.len()
    });
}

#[test]
fn evidence_only_counts_the_rest_of_the_cases() {
    keeps_at_most("Cases in evidence that nothing names", |count| {
        let (project, named) = (Project::drafted(), REPORT.matches("<testcase").count());
        let others = repeated(count, |number| format!("<testcase name='other{number}'/>"));
        project.commit_edit("tests/report.xml", "<testcase", &(others + "<testcase"));
        project.agree(SLUG);
        project.run_capped("verify").passes();
        project.run_capped(ATTEST).passes();
        let evidence = &project.record("evidence").1.statement()["predicate"];
        assert_eq!(evidence["totals"]["passed"], count + named);
        evidence["tests"].as_array().unwrap().len() - named
    });
}

#[test]
fn a_long_job_summary_gives_only_the_outcome() {
    let summary = |letters: usize| {
        let project = Project::drafted();
        project.commit_edit(SPEC_PATH, "title: Password reset", &format!("title: {}", "a".repeat(letters)));
        let mut command = project.capped_command("merge-check --base main");
        Outcome::from(command.env("GITHUB_STEP_SUMMARY", "../summary").output().unwrap()).blocks("approval-missing");
        fs::read_to_string(project.outside("summary")).unwrap()
    };
    let edge = stated_limit("A job summary on GitHub");
    let letters = edge - (summary(1).len() - 1);
    assert_eq!(summary(letters).len(), edge);
    let short = summary(letters + 1);
    assert!(short.contains("**blocked:** the details are too long") && !short.contains("aaaa"), "{short:.200}");
}

/// How many of `level` are annotated, where the verdict's `list` has `count`.
fn annotated(project: &Project, level: &str, list: &str, count: usize) -> usize {
    let mut command = project.capped_command("merge-check --base main --format json");
    let said = Outcome::from(command.env("GITHUB_ACTIONS", "true").output().unwrap()).exits(1);
    assert_eq!(said.json()[list].as_array().unwrap().len(), count, "{}", said.stderr);
    said.stderr.lines().filter(|line| line.starts_with(&format!("::{level} "))).count()
}

#[test]
fn only_the_first_errors_and_warnings_are_annotated() {
    let name = "Errors, and warnings, annotated on GitHub";
    keeps_at_most(name, |count| {
        let project = Project::new();
        project.git("switch --quiet --create feature");
        (0..count).for_each(|number| project.draft_chore(&format!("chore-{number}"), &format!("[src/{number}]")));
        annotated(&project, "error", "findings", count)
    });
    keeps_at_most(name, |count| {
        let project = Project::drafted_on(&[(CONFIG_PATH, "strict_criteria = false\n")]);
        let vague =
            |n| format!("\n### REQ-{n}: Speed\n\nIt should be fast.\n\n#### AC-{n}: Fast\n\n- THEN it is fast\n");
        project.write(LIVING_PATH, LIVING.to_owned() + &repeated(count, vague));
        let listed = repeated(count, |number| format!("  - REQ-{number}\n"));
        project.commit_edit(SPEC_PATH, "requirements:\n", &format!("requirements:\n{listed}"));
        annotated(&project, "warning", "warnings", count)
    });
}
