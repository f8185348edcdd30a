//! The signed chain, end to end.

use crate::support::*;

#[test]
fn one_altered_byte_is_refused() {
    let project = Project::accepted();
    project.edit("src/reset.py", "410", "411");
    project.commit("Alter a byte");
    project.merge_check().blocks("approval-stale").says("src/reset.py changed since qa@example.com signed");
}

#[test]
fn signing_leaves_the_branch_and_the_work_tree_alone() {
    let project = Project::drafted();
    let head = project.git("rev-parse HEAD");
    project.take_through(SLUG);
    project.run("deliver password-reset --key ../release").passes();
    assert_eq!(project.git("rev-parse HEAD"), head);
    assert_eq!(project.git("status --porcelain"), "");
    assert_eq!(project.git("diff --name-only main HEAD -- .countersign").lines().count(), 3);
    assert_eq!(project.git("fsck --strict --no-dangling"), "");
}

#[test]
fn another_clone_reaches_the_same_verdict_after_a_sync() {
    let project = Project::drafted();
    project.publish();
    let gate = project.clone_as("gate", "--branch feature");
    project.take_through(SLUG);
    gate.run("merge-check --base origin/main").blocks("approval-missing");
    project.run("sync").passes().says("sent 5");
    gate.run("sync").passes().says("received 5");
    gate.run("merge-check --base origin/main").passes().says("verified");
}

#[test]
fn signed_records_are_not_verified_without_the_policy() {
    let project = Project::accepted();
    project.run_local("merge-check --base main").blocks("record-foreign").says("no policy was given");
}

#[test]
fn a_policy_change_is_felt_at_once_and_bad_input_cannot_be_judged() {
    let project = Project::accepted();
    project.set_policy("epoch = 2");
    project.merge_check().blocks("approval-stale").says("epoch changed");
    project.run("merge-check --base nowhere").cannot_judge("nowhere");
}
