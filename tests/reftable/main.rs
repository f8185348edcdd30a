//! Repositories that keep their refs in reftables. These need git 2.45 or later on `PATH`, and fail without it.

#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic, reason = "a test's set-up should fail loudly")]

#[allow(dead_code, unused_imports, reason = "the main suite uses the rest")]
#[path = "../suite/support/mod.rs"]
mod support;

use std::{fs, thread};

use support::*;

const REFTABLE: &str = "--ref-format=reftable";
const CHECK: &str = "merge-check --base origin/main --head origin/feature";
const WITHDRAW: &str = "withdraw password-reset acceptance --key ../qa --reason No";

fn accepted(options: &str) -> Project {
    let project = Project::with_git_options(&format!("{REFTABLE} {options}")).after(Project::draft);
    project.take_through(SLUG);
    project
}

/// A reftable clone of a remote that keeps its refs in files.
fn cloned() -> Project {
    Project::accepted().after(Project::publish).clone_as("clone", &format!("{REFTABLE} --branch feature"))
}

fn script(project: &Project, path: &str, body: &str) {
    project.write(path, format!("#!/bin/sh\n{body}\n"));
    project.feed("chmod", &format!("+x {path}"), "").passes();
}

#[test]
fn a_delivery_goes_through_the_chain_and_lands() {
    for format in ["sha1", "sha256"] {
        let project = accepted(&format!("--object-format={format}"));
        project.run("team").passes().says(SLUG);
        project.run("doctor").passes();
        project.run("deliver password-reset --key ../release").passes();
        project.git("switch --quiet main");
        project.git("merge --quiet --no-ff --no-edit feature");
        project.git("tag --annotate --message One v1");
        project.run("history --from main@{1} --to v1").passes().says(SLUG);
        project.git("fsck --strict");
        assert!(project.root.join(".git/refs/heads").is_file());
    }
}

#[test]
fn sync_sends_and_receives_a_withdrawal() {
    let clone = cloned();
    let other = clone.clone_as("other", &format!("{REFTABLE} --single-branch --branch feature"));
    clone.run(CHECK).passes().says("verified");
    clone.run(WITHDRAW).passes();
    clone.run("sync").passes().says("sent 1");
    assert_eq!(clone.at("origin.git").records().len(), 6);
    other.git("fetch --quiet origin main:main");
    other.run("sync").passes().says("received 6");
    other.merge_check().blocks("approval-withdrawn");
}

#[test]
fn many_processes_sign_at_once() {
    let clone = cloned();
    thread::scope(|scope| (0..6).for_each(|_| drop(scope.spawn(|| clone.run(&format!("{WITHDRAW} --push")).passes()))));
    assert_eq!(clone.at("origin.git").records().len(), 11);
}

#[test]
fn names_resolve_as_they_do_among_files() {
    let project = accepted("");
    project.git("tag main feature");
    project.merge_check().cannot_judge("ambiguous");
    project.run("merge-check --base refs/heads/main").passes().says("verified");
    project.run("merge-check --base nowhere").cannot_judge("no commit is named");
    project.git("switch --quiet --detach");
    project.run("merge-check --base HEAD~1").passes().says("verified");
    // Neither of git's ways to rewrite history moves the base.
    let orphan = project.git("commit-tree -m Orphan HEAD^{tree}");
    project.git(&format!("replace --graft HEAD {orphan}"));
    project.write(".git/info/grafts", format!("{} {orphan}\n", project.git("rev-parse HEAD")));
    project.run("merge-check --base HEAD~1").passes().says("verified");
    project.git("symbolic-ref HEAD refs/heads/unborn");
    project.run("merge-check --base refs/heads/main").cannot_judge("no commit yet");
}

#[test]
fn new_makes_a_branch_or_a_work_tree() {
    let project = Project::with_git_options(REFTABLE);
    project.run_local("new second --title Second --kind chore --worktree").passes();
    project.at("shop-second").run_local("status").exits(0).says("second");
    project.run_local("new first --title First --kind chore --branch topic").passes();
    assert_eq!(project.git("branch --show-current"), "topic");
    assert_eq!(project.git("rev-parse --abbrev-ref @{-1}"), "main");
}

#[test]
fn an_edited_submodule_is_seen() {
    let project = Project::with_git_options(REFTABLE);
    project.git(&format!("init --quiet {REFTABLE} lib"));
    project.at("shop/lib").commit_file("code.py", "pass\n");
    project.commit("Add a submodule");
    project.draft();
    project.take_through(SLUG);
    project.write("lib/code.py", "edited\n");
    project.run("verify").exits(1).says("lib");
    project.at("shop/lib").commit("Edit");
    project.run("verify").exits(1).says("lib");
}

#[test]
fn git_runs_no_hook_and_is_given_no_token_for_refs() {
    let clone = cloned();
    clone.git("config core.hooksPath hooks");
    clone.git("config hook.named.command hooks/pre-push");
    for event in ["reference-transaction", "pre-push"] {
        script(&clone, &format!("hooks/{event}"), "touch ../ran");
        clone.git(&format!("config --add hook.named.event {event}"));
    }
    script(&clone, "../bin/git", "env >> \"${0%/*}/seen\"\nPATH=${PATH#*:} exec git \"$@\"");
    let mut sign = clone.in_shell("PATH=$HOME/bin:$PATH", WITHDRAW);
    Outcome::from(sign.envs([("COUNTERSIGN_FORGE_TOKEN", "hush"), ("GITHUB_TOKEN", "hush")]).output().unwrap())
        .passes();
    let seen = fs::read_to_string(clone.outside("bin/seen")).unwrap();
    assert!(seen.contains("PATH=") && !seen.contains("hush"), "{seen}");
    clone.run("sync").passes().says("sent 1");
    assert!(!clone.outside("ran").exists());
    clone.git("branch by-hand");
    assert!(clone.outside("ran").exists());
}

#[test]
fn refs_that_cannot_be_read_are_no_verdict() {
    let project = accepted("");
    let check =
        format!("merge-check --base {} --head {}", project.git("rev-parse main"), project.git("rev-parse HEAD"));
    project.run(&check).passes();
    Outcome::from(project.command(&check).env("PATH", "/nowhere").output().unwrap()).cannot_judge("cannot run git");
    let list = project.root.join(".git/reftable/tables.list");
    let newest = fs::read_to_string(&list).unwrap().lines().last().unwrap().to_owned();
    project.write(&format!(".git/reftable/{newest}"), [0; 100]);
    project.run(&check).cannot_judge("reftables");
    fs::remove_file(list).unwrap();
    project.run(&check).cannot_judge("reftables");
}
