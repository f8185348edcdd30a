//! Git's own ways to name a repository, to trust one, and to clone part of one. `.ci/run` runs these under an old git
//! and a new one.

use std::fs;
#[cfg(unix)]
use std::os::unix::fs::MetadataExt;

use crate::support::*;

const CHECK: &str = "merge-check --base origin/main --head origin/feature";
const WITHDRAW: &str = "withdraw password-reset acceptance --key ../qa --reason No";

fn published() -> Project {
    Project::accepted().after(Project::publish)
}

fn run_with(project: &Project, variables: &[(&str, &str)], arguments: &str) -> Outcome {
    project.command(arguments).envs(variables.iter().copied()).output().unwrap().into()
}

/// An empty folder beside the repository.
fn elsewhere(project: &Project) -> Project {
    fs::create_dir(project.outside("elsewhere")).unwrap();
    project.at("elsewhere")
}

#[test]
fn git_dir_names_the_repository_to_judge_sign_in_and_sync() {
    let project = published();
    let (other, named) = (project.clone_as("other", ""), [("GIT_DIR", "../shop/.git")]);
    run_with(&elsewhere(&project), &named, "merge-check --base main").passes().says("verified");
    run_with(&other, &named, &format!("{WITHDRAW} --push")).passes().says("sent 1");
    run_with(&other, &named, CHECK).blocks("approval-withdrawn");
    project.merge_check().blocks("approval-withdrawn");
    other.run(CHECK).passes();
    run_with(&other, &[("GIT_DIR", "../nowhere")], CHECK).cannot_judge("GIT_DIR");
    run_with(&other, &[("GIT_DIR", "")], CHECK).cannot_judge("GIT_DIR is set but empty");
    run_with(&other, &[("GIT_COMMON_DIR", ".git")], CHECK).passes();
    run_with(&other, &[("GIT_COMMON_DIR", "../shop/.git")], CHECK).cannot_judge("GIT_COMMON_DIR");
}

#[test]
fn the_work_tree_can_lie_apart_from_its_repository() {
    let project = Project::accepted();
    fs::rename(project.root.join(".git"), project.outside("store")).unwrap();
    let (here, there) = ([("GIT_DIR", "../store")], [("GIT_DIR", "../store"), ("GIT_WORK_TREE", "../shop")]);
    let elsewhere = elsewhere(&project);
    run_with(&project, &here, "verify").passes();
    run_with(&elsewhere, &there, "verify").passes();
    project.write("src/stray.py", "pass\n");
    run_with(&project, &here, "verify").exits(1).says("src/stray.py");
    run_with(&elsewhere, &there, "verify").exits(1).says("src/stray.py");
}

#[test]
fn git_index_file_names_the_index() {
    let project = Project::accepted();
    project.write("build/forced", "Ignored, unless it is staged\n");
    let named = [("GIT_INDEX_FILE", ".git/next-index")];
    fs::copy(project.root.join(".git/index"), project.root.join(named[0].1)).unwrap();
    Outcome::from(project.program("git", "add --force build/forced").envs(named).output().unwrap()).passes();
    project.run("verify").passes();
    run_with(&project, &named, "verify").exits(1).says("build/forced");
}

#[test]
fn the_search_for_a_repository_stops_at_a_ceiling() {
    let project = Project::accepted();
    let (inside, ceiling) = (project.at("shop/src"), project.root.to_str().unwrap());
    inside.merge_check().passes();
    run_with(&inside, &[("GIT_CEILING_DIRECTORIES", ceiling)], "merge-check --base main").cannot_judge("cannot open");
}

#[test]
fn objects_are_read_from_and_written_to_the_folders_that_the_environment_names() {
    let project = published();
    fs::rename(project.root.join(".git/objects"), project.outside("old:objects")).unwrap();
    [".git/objects", "../new"].iter().for_each(|folder| fs::create_dir(project.root.join(folder)).unwrap());
    let named = [("GIT_OBJECT_DIRECTORY", "../new"), ("GIT_ALTERNATE_OBJECT_DIRECTORIES", "gone:\"../old:objects\"")];
    project.run(CHECK).cannot_judge("is missing");
    run_with(&project, &named[1..], CHECK).passes();
    run_with(&project, &named, "verify").passes();
    run_with(&project, &named, &format!("{WITHDRAW} --push")).passes().says("sent 1");
    run_with(&project, &named, CHECK).blocks("approval-withdrawn");
    assert_eq!(fs::read_dir(project.root.join(".git/objects")).unwrap().count(), 0);
    assert_eq!(project.at("origin.git").records().len(), 6);
}

#[test]
fn a_pre_receive_hook_judges_the_commits_in_quarantine() {
    let project = Project::accepted();
    project.git("init --quiet --bare --template= ../origin.git");
    project.git(&format!("push --quiet ../origin.git main {LEDGER}"));
    let program = env!("CARGO_BIN_EXE_countersign");
    let hook = format!(
        "#!/bin/sh\nread -r old new _\n'{program}' {WITHDRAW} --base $old --head $new\n\
         exec '{program}' merge-check --base $old --head $new\n"
    );
    project.write("../origin.git/hooks/pre-receive", hook);
    project.feed("chmod", "+x ../origin.git/hooks/pre-receive", "").passes();
    project.commit_edit("src/reset.py", "410", "411");
    let push = |commit: &str| {
        let mut git = project.program("git", &format!("push ../origin.git {commit}:main"));
        git.envs(project.command("").get_envs().filter_map(|(name, value)| Some((name, value?))));
        Outcome::from(git.output().unwrap())
    };
    push("feature").exits(1).says("approval-stale");
    push("feature~").passes().says("verified").says("no ref may move while a push is in quarantine");
}

#[test]
#[ignore = "only root can give files away, so `.ci/run` runs this as root"]
#[cfg(unix)]
fn another_users_checkout_keeps_its_remotes_and_is_changed_only_if_it_is_listed_as_safe() {
    let project = published();
    let clone = project.clone_as("clone", "--origin upstream --branch feature");
    let check = "merge-check --base upstream/main";
    clone.run("sync").passes();
    project.run(&format!("{WITHDRAW} --push")).passes();
    clone.git("config filter.spy.clean 'touch ../ran; cat'");
    clone.write(".git/info/attributes", "* filter=spy\n");
    let give_away = || drop(clone.feed("chown", "-R 65534 .", "").passes());
    give_away();
    assert_eq!(fs::metadata(&clone.root).unwrap().uid(), 65534);
    clone.run(check).passes();
    clone.git("-c safe.directory=* --git-dir .git fetch --quiet");
    clone.run(check).blocks("approval-withdrawn");
    clone.run("sync").cannot_judge("safe.directory");
    clone.run(WITHDRAW).cannot_judge("safe.directory");
    clone.write("src/stray.py", "pass\n");
    clone.run("verify --base upstream/main").exits(1).says("src/stray.py");
    assert!(!clone.outside("ran").exists());

    let listed = [("GIT_CONFIG_COUNT", "1"), ("GIT_CONFIG_KEY_0", "safe.directory"), ("GIT_CONFIG_VALUE_0", "*")];
    run_with(&clone, &listed, "sync").passes().says("received 1");
    clone.git(&format!("config --global safe.directory '{}'", clone.root.display()));
    clone.run("withdraw password-reset plan --key ../risk --reason No --push").passes().says("sent 1");
    clone.run("verify --base upstream/main").exits(1);
    assert!(clone.outside("ran").exists());
}

#[test]
fn a_bare_repository_must_be_named_if_the_user_says_so() {
    let project = published();
    let (bare, check) = (project.at("origin.git"), "merge-check --base main --head feature");
    bare.run(check).passes();
    project.git("config --global safe.bareRepository explicit");
    bare.run(check).cannot_judge("safe.bareRepository");
    project.at("origin.git/refs").run(check).cannot_judge("safe.bareRepository");
    run_with(&bare, &[("GIT_DIR", ".")], check).passes();
    project.run(check).passes();
    // One that a project carries can claim a work tree, and that it is safe.
    bare.git("config --file config core.bare false");
    bare.git("config --file config core.worktree ../shop");
    bare.git("config --file config safe.bareRepository all");
    bare.run(check).cannot_judge("safe.bareRepository");
}

#[test]
fn the_fetch_that_is_suggested_completes_the_clone() {
    let project = Project::drafted();
    project.commit("More");
    project.take_through(SLUG);
    project.publish();
    project.at("origin.git").git("config uploadpack.allowFilter true");
    let kinds = ["--filter=blob:none", "--filter=tree:0", "--depth=1", "--depth=1 --filter=blob:none"];
    for (number, options) in kinds.into_iter().enumerate() {
        let clone = project.clone_as(&format!("clone-{number}"), &format!("--no-single-branch {options}"));
        clone.run("sync").passes();
        let said = clone.run(CHECK).cannot_judge("is missing").all();
        let command = said.split('`').find(|part| part.starts_with("git fetch")).unwrap();
        clone.run("doctor --base origin/main --head origin/feature").exits(1).says(command);
        clone.git("config maintenance.auto false");
        clone.feed("sh", "", command).passes();
        clone.run(CHECK).passes().says("verified");
    }
}

#[test]
fn sync_deepens_the_ledger_and_no_other_branch() {
    let project = published();
    let clone = project.clone_as("clone", "--depth=1 --no-single-branch");
    let length = |branch: &str| clone.git(&format!("rev-list --count origin/{branch}"));
    assert_eq!([length("feature"), length(LEDGER)], ["1", "1"]);
    clone.run("sync").passes();
    assert_eq!([length("feature"), length(LEDGER)], ["1", "5"]);
}

#[test]
fn a_single_branch_clone_is_told_of_its_stale_ledger_and_follows_it_after_a_sync() {
    let project = published();
    let clone = project.clone_as("clone", "--single-branch --branch feature");
    clone.git(&format!("fetch --quiet origin main:main {LEDGER}:refs/remotes/origin/{LEDGER}"));
    clone.run("doctor").passes().says("warning[ledger-not-tracked]");
    (0..2).for_each(|_| drop(clone.run("sync --fetch-only").passes()));
    assert_eq!(clone.git("config --get-all remote.origin.fetch").lines().count(), 2);
    clone.run("doctor").passes().says("the ledger is here");
    clone.merge_check().passes();
    project.run(&format!("{WITHDRAW} --push")).passes();
    clone.git("fetch --quiet");
    clone.merge_check().blocks("approval-withdrawn");
    // What was added to the clone's settings does not need the branch to exist.
    project.at("origin.git").git(&format!("branch --delete --force {LEDGER}"));
    clone.git("fetch --quiet");
}

#[test]
fn refs_that_are_named_like_the_ledgers_stop_no_record() {
    for has_ledger in [true, false] {
        let project = published();
        let remote = project.at("origin.git");
        if !has_ledger {
            remote.git(&format!("branch --delete --force {LEDGER}"));
        }
        let namesakes = ["tags/refs/heads/", "heads/refs/heads/", "tags/"].map(|start| format!("refs/{start}{LEDGER}"));
        for repository in [&project, &remote] {
            repository.git("pack-refs --all");
            namesakes.iter().for_each(|name| drop(repository.git(&format!("update-ref {name} main"))));
        }
        project.run(&format!("{WITHDRAW} --push")).passes();
        project.clone_as("clone", "").run(CHECK).blocks("approval-withdrawn");
        namesakes
            .iter()
            .for_each(|name| assert_eq!(remote.git(&format!("rev-parse {name}")), remote.git("rev-parse main")));
    }
}

#[test]
fn a_remote_that_an_included_file_defines_is_read() {
    let project = published();
    let clone = project.clone_as("clone", "--branch feature");
    clone.write(".git/more", "[remote \"hub\"]\nurl = ../origin.git\nfetch = +refs/heads/*:refs/remotes/hub/*\n");
    clone.git("config include.path more");
    project.run(&format!("{WITHDRAW} --push")).passes();
    clone.run(CHECK).passes();
    clone.git("fetch --quiet hub");
    clone.run(CHECK).blocks("approval-withdrawn");
}

#[test]
fn a_ref_that_cannot_be_read_is_not_taken_for_one_that_is_absent() {
    let project = published();
    project.run("merge-check --base main").passes();
    project.write(".git/refs/tags/main", "damaged\n");
    project.run("merge-check --base main").cannot_judge("cannot read refs/tags/main");
    fs::remove_file(project.root.join(".git/refs/tags/main")).unwrap();

    project.git("symbolic-ref refs/remotes/origin/HEAD refs/remotes/origin/renamed");
    project.run("check password-reset").passes();
    project.write(".git/refs/remotes/origin/renamed", "damaged\n");
    project.run("check password-reset").cannot_judge("cannot read refs/remotes/origin/renamed");
}

#[test]
fn an_untracked_file_is_seen_whatever_git_status_is_told() {
    let project = Project::accepted();
    project.git("config status.showUntrackedFiles no");
    project.run("verify").passes();
    project.write("src/stray.py", "pass\n");
    project.run("verify").exits(1).says("src/stray.py");
}
