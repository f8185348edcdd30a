//! `new --branch` and `--worktree`.

use super::*;

#[test]
fn a_branch_is_made_only_for_a_sound_delivery_and_keeps_uncommitted_work() {
    let project = Project::new();
    project.write("README.md", "Edited.\n");
    project.run_local("new one --branch").cannot_judge("--capability");
    project.run_local("new one --capability auth --branch a..b").cannot_judge("a..b");
    project.git("branch taken");
    project.run_local("new one --capability auth --branch taken").cannot_judge("exists already");
    assert_eq!(project.git("status --short --branch"), "## main\n M README.md");

    project.run_local("new one --capability auth --branch").passes();
    assert_eq!(project.git("status --short --branch"), "## one\n M README.md\n?? .countersign/");
    project.git("switch --quiet -");
    assert_eq!(project.git("branch --show-current"), "main");
    assert_eq!(project.git("fsck --strict --no-dangling"), "");
}

#[test]
fn a_work_tree_starts_from_the_base_and_leaves_this_one_alone() {
    let project = Project::drafted();
    project.write("../taken/file", "Mine.\n");
    project.run_local("new one --capability auth --worktree ../taken").cannot_judge("exists already");
    project.run_local("new one --capability auth --worktree").passes().says("$ cd ");
    assert_eq!(project.git("status --short --branch"), "## feature");
    let mut other = project.clone();
    other.root = project.outside("shop-one");
    assert_eq!(other.git("status --short --branch"), "## one\n?? .countersign/");
    assert_eq!(other.git("rev-parse HEAD"), project.git("rev-parse main"));
    other.run_local("new two --capability auth --branch").passes();
    assert_eq!([&other, &project].map(|it| it.git("branch --show-current")), ["two", "feature"]);
}

#[test]
fn the_name_of_a_delivery_that_landed_meanwhile_is_taken() {
    let project = Project::drafted();
    project.git("switch --quiet --create old main");
    project.git("branch --force main feature");
    project.run_local("new password-reset --capability auth").blocks("id-repeated");
}
