//! The ledger under stress. No record is lost, and running a command again finishes the job.

#[cfg(unix)]
use std::os::unix::{fs::MetadataExt, process::CommandExt};
use std::{fs, thread};

use crate::support::*;

/// Each is a new record, since a withdrawal has a nonce.
const SIGN: &str = "withdraw password-reset plan --key ../risk --reason Unsure";
const CHECK: &str = "merge-check --base origin/main --head origin/feature";

fn published() -> Project {
    Project::accepted().after(Project::publish)
}

fn remote(project: &Project) -> Project {
    project.at("origin.git")
}

fn script(project: &Project, path: &str, body: &str) {
    project.write(path, format!("#!/bin/sh\n{body}\n"));
    project.feed("chmod", &format!("+x {path}"), "").passes();
}

/// `spoil` adds junk to a clone's ledger, which it pushes. Another clone, with a record of its own, must carry on.
#[track_caller]
fn survives(spoil: impl FnOnce(&Project)) -> String {
    let project = published();
    let other = project.clone_as("other", "--branch feature");
    other.run(SIGN).passes();
    spoil(&project);
    project.git(&format!("push --quiet origin {LEDGER}"));
    project.run(SIGN).passes();
    other.run("sync").passes();
    project.run("sync").passes();
    let verdict = project.run(CHECK).passes().all();
    other.approve(SLUG, "acceptance --push", "qa").passes();
    other.run("withdraw password-reset acceptance --key ../qa --reason No --push").passes();
    project.run("sync").passes();
    project.run(CHECK).blocks("approval-withdrawn");
    verdict
}

#[track_caller]
fn survives_and_reports(name: &str, spoil: impl FnOnce(&Project)) {
    let verdict = survives(spoil);
    assert!(verdict.contains("warning[record-damaged]") && verdict.contains(name), "{verdict}");
}

#[test]
fn sixteen_clones_sign_and_sync_at_once() {
    let project = Project::drafted().after(Project::publish);
    let clones: Vec<_> =
        (0..16).map(|number| project.clone_as(&format!("clone-{number}"), "--branch feature")).collect();
    thread::scope(|scope| {
        for clone in &clones {
            scope.spawn(|| {
                (0..10).for_each(|_| assert!(!clone.run(&format!("{SIGN} --push")).passes().all().contains("rewound")))
            });
        }
    });
    assert_eq!(remote(&project).records().len(), 160);
    remote(&project).git("fsck --strict");
}

#[test]
fn many_processes_sign_in_one_clone() {
    let project = Project::drafted().after(Project::publish);
    thread::scope(|scope| {
        for options in ["", "", "", "--push"].repeat(6) {
            let project = &project;
            scope.spawn(move || project.run(&format!("{SIGN} {options}")).passes());
        }
    });
    project.run("sync").passes();
    assert_eq!(remote(&project).records().len(), 24);
}

#[test]
#[cfg(unix)]
fn mrg_19_sync_is_killed_before_or_after_each_call_to_git() {
    for moment in 1..=4 {
        let project = published();
        project.clone_as("other", "--branch feature").run(&format!("{SIGN} --push")).passes();
        project.run(SIGN).passes();
        let tick = format!("echo >> ../ticks; [ $(wc -l < ../ticks) -eq {moment} ] && kill -9 $PPID && exit");
        script(&project, "../bin/git", &format!("PATH=${{PATH#*:}}\n{tick}\ngit \"$@\"\n{tick}\ntrue"));
        assert_eq!(project.in_shell("PATH=$HOME/bin:$PATH", "sync").output().unwrap().status.code(), None);
        project.run("sync").passes();
        assert_eq!(remote(&project).records().len(), 7);
    }
}

#[test]
fn mrg_19_locks_that_a_killed_process_left_are_cleared() {
    let project = published();
    project.clone_as("other", "--branch feature").run(&format!("{SIGN} --push")).passes();
    for name in [&format!("heads/{LEDGER}"), &format!("remotes/origin/{LEDGER}"), "countersign/last-seen/origin"] {
        project.write(&format!(".git/refs/{name}.lock"), "");
    }
    project.run(&format!("{SIGN} --push")).passes();
    assert_eq!(remote(&project).records().len(), 7);
}

#[test]
fn a_lock_on_the_packed_refs_stops_no_record_and_is_left_alone() {
    let project = published();
    project.clone_as("other", "--branch feature").run(&format!("{SIGN} --push")).passes();
    project.git("pack-refs --all");
    project.write(".git/packed-refs.lock", "");
    project.run(&format!("{SIGN} --push")).passes();
    assert_eq!(remote(&project).records().len(), 7);
    assert!(project.root.join(".git/packed-refs.lock").exists());
}

#[test]
fn a_rewound_or_deleted_remote_ledger_is_reported_and_restored() {
    for damage in [format!("branch --force {LEDGER} {LEDGER}~2"), format!("branch --delete --force {LEDGER}")] {
        for fetches_first in [false, true] {
            let project = published();
            let clone = project.clone_as("clone", "");
            if fetches_first {
                clone.run("sync").passes();
            }
            remote(&project).git(&damage);
            if fetches_first {
                clone.git("fetch --quiet --prune");
            }
            clone.run("sync").passes().says("was rewound or deleted");
            assert_eq!(remote(&project).records(), project.records());
            assert!(!clone.run("sync").passes().all().contains("rewound"));
        }
    }
}

#[test]
fn a_remote_that_refuses_the_push_loses_nothing() {
    let project = published();
    script(&project, "../origin.git/hooks/pre-receive", "echo No pushes today; exit 1");
    project.run(&format!("{SIGN} --push")).cannot_judge("No pushes today").says("safe in the local ledger");
    fs::remove_file(project.outside("origin.git/hooks/pre-receive")).unwrap();
    project.run("sync").passes().says("sent 1");
}

#[test]
fn sync_follows_neither_the_push_settings_nor_the_hooks_of_the_checkout() {
    let project = published();
    project.git("config remote.origin.push +refs/heads/*:refs/heads/elsewhere/*");
    project.git("config core.hooksPath hooks");
    ["hooks/pre-push", "hooks/reference-transaction"].iter().for_each(|hook| script(&project, hook, "touch ../ran"));
    project.run(&format!("{SIGN} --push")).passes();
    assert_eq!(remote(&project).records().len(), 6);
    assert!(!project.outside("ran").exists());
}

#[test]
#[cfg(unix)]
fn a_read_only_repository_can_be_judged_and_refuses_a_record() {
    let project = Project::accepted();
    // By default gix reads no object above 16 MiB from a repository that another user owns.
    project.file_record(&"x".repeat(17 << 20));
    // Permissions do not bind root, who therefore runs a copy of the program as an ordinary user.
    let is_root = fs::metadata(&project.root).unwrap().uid() == 0;
    project.feed("cp", &format!("'{}' ../countersign", env!("CARGO_BIN_EXE_countersign")), "").passes();
    project.feed("chmod", "-R a+rX,a-w ..", "").passes();
    let run = |arguments: &str| {
        let mut command = project.program(project.outside("countersign"), arguments);
        command.envs(project.command("").get_envs().filter_map(|(name, value)| Some((name, value?))));
        if is_root {
            command.uid(65534).gid(65534);
        }
        Outcome::from(command.output().unwrap())
    };
    let (verdict, signing) = (run("merge-check --base main"), run(SIGN));
    project.feed("chmod", "-R u+w ..", "").passes();
    verdict.passes();
    signing.cannot_judge("cannot write to");
    project.run(SIGN).passes();
    assert_eq!(project.records().len(), 6);
}

#[test]
#[cfg(unix)]
fn a_full_disk_refuses_a_record_and_damages_nothing() {
    let project = Project::accepted();
    Outcome::from(project.in_shell("trap '' XFSZ; ulimit -f 0", SIGN).output().unwrap())
        .cannot_judge("cannot write to");
    project.run(SIGN).passes();
    assert_eq!(project.records().len(), 6);
    project.git("fsck --strict");
}

#[test]
fn sync_gives_any_kind_of_clone_the_whole_ledger() {
    let project = published();
    project.withdraw("acceptance", "qa").passes();
    project.change_ledger(&format!("D {}\n", project.record("withdrawal").0));
    project.git(&format!("push --quiet origin {LEDGER}"));
    remote(&project).git("config uploadpack.allowFilter true");
    let kinds =
        ["--single-branch", "--depth=1", "--depth=1 --no-single-branch", "--filter=blob:none", "--filter=tree:0"];
    for (number, options) in kinds.into_iter().enumerate() {
        let clone = project.clone_as(&format!("clone-{number}"), options);
        clone.git("fetch --quiet --update-shallow origin feature:feature");
        clone.git("switch --quiet feature");
        clone.git("diff main");
        if options == "--depth=1 --no-single-branch" {
            clone.git("fetch --quiet --deepen=1 origin feature");
        }
        assert_ne!(clone.merge_check().code, Some(0), "{options}");
        clone.run("sync").passes();
        clone.merge_check().blocks("approval-withdrawn");
        clone.run(&format!("{SIGN} --push")).passes().says("sent 1");
    }
}

#[test]
fn junk_among_the_records_is_reported_and_blocks_nothing() {
    let folder = record_folder();
    let others = [
        format!("M 120000 inline {folder}/link.json\ndata 3\n../\n"),
        format!("M 160000 {} {folder}/submodule.json\n", "1".repeat(40)),
        put(&format!("{folder}/folder.json/{}file", "a/".repeat(300)), "deep"),
        put(&format!("{folder}/nested.json"), &"[".repeat(100_000)),
        put(&format!("{folder}/empty.json"), ""),
    ];
    let verdict = survives(|it| it.change_ledger(&others.concat()));
    for name in ["link", "submodule", "folder", "nested", "empty"] {
        assert!(verdict.contains(&format!("{name}.json is damaged")), "{verdict}");
    }
}

#[test]
fn a_huge_file_is_reported_and_blocks_nothing() {
    let huge = put(&format!("{}/huge.json", record_folder()), &" ".repeat((64 << 20) + 1));
    let project = Project::accepted().after(|it| it.change_ledger(&huge)).after(Project::publish);
    remote(&project).git(&format!("branch --force {LEDGER} {LEDGER}~2"));
    project.run(&format!("{SIGN} --push")).passes();
    project.merge_check().passes().says("huge.json is damaged: it is larger than the limit");
}

#[test]
fn junk_above_the_records_is_reported_and_blocks_nothing() {
    survives_and_reports("README.md", |it| it.change_ledger(&put("README.md", "Hello")));
    for folder in [&record_folder()[..2], &record_folder()] {
        survives(|project| {
            project.change_ledger(&put(folder, "A file where a folder belongs"));
            project.merge_check().passes().says(&format!("{folder} is damaged"));
        });
    }
}

#[test]
fn malformed_trees_are_reported_and_block_nothing() {
    for folder in ["", &record_folder()] {
        survives_and_reports("twice", |project| {
            let blob = project.write_object("blob", "junk");
            let names = ["twice", "twice", "..", ".git", "a/b", "!unsorted", &record_folder()[..2]];
            project.append_entries(folder, &entries("100644", names, &blob));
        });
    }
}

#[test]
fn a_file_that_is_really_a_tree_is_reported_and_blocks_nothing() {
    let project = Project::accepted();
    project.append_entries(&record_folder(), &entries("100644", ["tree.json"], &project.git("rev-parse HEAD:src")));
    project.run(SIGN).passes();
    project.merge_check().passes().says("tree.json is damaged");
}

#[test]
fn a_few_trees_that_stand_for_millions_of_paths_block_nothing() {
    survives_and_reports("bomb", |project| {
        let (mut mode, mut id) = ("100644", project.write_object("blob", "junk"));
        for _ in 0..4 {
            let tree = entries(mode, (0..100).map(|number| format!("{number:02}")), &id);
            (mode, id) = ("40000", project.write_object("tree", tree));
        }
        project.change_ledger(&format!("M 040000 {id} bomb\n"));
    });
}

#[test]
fn a_commit_with_no_author_blocks_nothing() {
    survives(|project| {
        let [tree, parent] = ["^{tree}", ""].map(|suffix| project.git(&format!("rev-parse {LEDGER}{suffix}")));
        let commit = project.write_object("commit", format!("tree {tree}\nparent {parent}\n\nJunk\n"));
        project.git(&format!("update-ref refs/heads/{LEDGER} {commit}"));
    });
}
