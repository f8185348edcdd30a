//! Tests need not wait for signatures.

use std::fs;

use crate::support::*;

fn in_ci(project: &Project, arguments: &str) -> Outcome {
    project.command(arguments).env("CI", "true").output().unwrap().into()
}

#[test]
fn an_unapproved_plan_is_not_run_on_a_persons_machine() {
    let project = Project::drafted();
    project.commit_edit(PLAN_PATH, "`sh tests/run.sh`", "`cp ../qa ../stolen && sh tests/run.sh`");
    project.run("verify").blocks("approval-missing").says("only where the variable CI is set");
    Outcome::from(project.command("verify").env("CI", "false").output().unwrap()).blocks("approval-missing");
    assert!(!project.outside("stolen").exists());
    project.agree(SLUG);
    project.run("verify").passes();
    assert!(project.outside("stolen").exists());
}

#[test]
fn a_run_counts_once_its_plan_is_approved_and_ci_does_not_run_again() {
    let project = Project::drafted();
    project.run_ci();
    project.merge_check().blocks("approval-missing");
    project.agree(SLUG);
    project.review(SLUG, REVIEW).passes();
    project.approve(SLUG, "acceptance", "qa").passes();
    project.merge_check().passes().says("verified");
}

#[test]
fn a_run_of_a_plan_that_was_never_approved_counts_for_no_other_even_in_an_audit() {
    let project = Project::drafted();
    project.git("tag start main");
    project.agree(SLUG);
    project.commit_edit(PLAN_PATH, "`sh tests/run.sh`", "`sh ./tests/run.sh`");
    project.run_ci();
    project.merge_check().blocks("approval-stale");
    project.git("reset --quiet --hard HEAD~");
    project.merge_check().blocks("evidence-stale").says("another version");
    project.on_main(|it| _ = it.git("merge --quiet --no-ff --no-edit feature"));
    project.run("history --from start --to main").exits(1).says("evidence-stale");
}

#[test]
fn an_unapproved_plan_is_not_run_where_a_key_is_in_reach() {
    let project = Project::drafted();
    let (path, approved) = (project.outside("ci").display().to_string(), project.copy());
    let text = fs::read_to_string(&path).unwrap();
    approved.agree(SLUG);
    for (name, value) in
        [("COUNTERSIGN_CI_KEY", &text), ("ANYTHING", &path), ("SSH_AUTH_SOCK", &(path.clone() + ".none"))]
    {
        let verify =
            |it: &Project| Outcome::from(it.command("verify").envs([("CI", "true"), (name, value)]).output().unwrap());
        verify(&project).blocks("approval-missing").says(&format!("{name} may lead to one"));
        verify(&approved).passes();
    }
    project.git("config user.signingkey ../qa");
    in_ci(&project, "verify").blocks("approval-missing").says("user.signingkey may lead to one");
    assert!(!project.root.join("build").exists());
    project.git("config --unset user.signingkey");
    in_ci(&project, "verify").passes();
}

#[test]
fn attest_runs_nothing_and_a_plan_with_a_fault_is_still_refused() {
    let project = Project::drafted();
    in_ci(&project, "verify --out ../run.json").passes().says("attest --evidence ../run.json --key");
    fs::remove_dir_all(project.root.join("build")).unwrap();
    project.run(&format!("{ATTEST} --evidence ../run.json")).passes();
    project.commit_edit(PLAN_PATH, "Tests: AC-AUTH-7KQ2M-001", "Tests: AC-AUTH-404");
    in_ci(&project, "verify").exits(1).says("AC-AUTH-404");
    assert!(!project.root.join("build").exists());
}
