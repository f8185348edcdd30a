//! The gate's cases on branches and merges.

use std::fs;

use crate::support::*;

const FOLDER: &str = ".countersign/deliveries/password-reset";

/// The example delivery has landed, and the branch `next` starts from there.
fn landed() -> Project {
    let project = Project::accepted();
    project.git("branch --force main feature");
    project.git("switch --quiet --create next");
    project.merge_check().passes();
    project
}

fn exempting_docs() -> Project {
    let project = Project::new();
    project.set_policy("exempt_paths = [\"docs/**\", \"**/*.txt\"]");
    project.commit_file("docs/guide.md", "One\n");
    project.git("switch --quiet --create feature");
    project.commit_file("docs/guide.md", "Two\n");
    project.merge_check().passes().says("verified");
    project
}

#[test]
fn mrg_01_a_delivery_is_unfinished_or_code_has_none() {
    let project = Project::accepted();
    project.draft_chore("tidy", "[\"tools/**\"]");
    project.merge_check().blocks("evidence-stale").says("tidy: the spec is not approved");
    project.run("verify password-reset").passes();
    project.run(&format!("{ATTEST} password-reset")).passes();
    project.merge_check().blocks("approval-missing").says("tidy");

    landed().after(|it| it.commit_file("src/door.py", "open()\n")).merge_check().blocks("out-of-scope");
}

#[test]
fn mrg_02_code_is_committed_after_acceptance() {
    let project = Project::accepted();
    project.run("deliver password-reset --key ../release").passes();
    project.commit_file("src/door.py", "open()\n");
    project.run_ci();
    project.merge_check().blocks("approval-stale").says("src/door.py changed since");
    project.run("deliver password-reset --key ../release").blocks("approval-stale");

    let head = project.git("rev-parse HEAD");
    let rewritten = project.record("receipt").1.payload.replace(&project.git("rev-parse HEAD~"), &head);
    project.file_record(&project.sign_by_hand(rewritten, "release").text());
    project.merge_check().blocks("approval-stale");
}

#[test]
fn mrg_03_a_delivery_that_was_undone_is_offered_again() {
    let project = landed();
    project.on_main(|it| drop(it.git("revert --no-edit HEAD")));
    project.git("reset --quiet --hard main");
    project.git("revert --no-edit HEAD");
    project.merge_check().blocks("delivery-replayed");

    let project = landed();
    project.git("rm --quiet src/reset.py");
    project.commit("Undo the code");
    project.git("branch --force main");
    project.git("revert --no-edit HEAD");
    project.merge_check().blocks("out-of-scope").says("src/reset.py");
}

#[test]
fn mrg_04_a_receipt_is_offered_in_place_of_approvals() {
    let project = Project::accepted();
    project.run("deliver password-reset").passes();
    let receipt = project.record("receipt").1.payload;
    project.copy().after(|it| it.set_policy("require_receipt = true")).merge_check().blocks("receipt-missing");
    project.file_record(&project.sign_by_hand(receipt, "release").text());
    project.run("deliver password-reset --key ../release").passes();
    project.forget("acceptance");
    project.merge_check().blocks("approval-missing");
}

#[test]
fn mrg_05_a_closed_deliverys_documents_are_edited_or_deleted() {
    landed().after(|it| it.commit_edit(PLAN_PATH, "single-use", "reusable")).merge_check().blocks("delivery-closed");
    for path in [SPEC_PATH, FOLDER] {
        let project = landed();
        project.git(&format!("rm --quiet -r {path}"));
        project.commit("Delete");
        project.merge_check().blocks("delivery-closed");
    }
}

#[test]
fn mrg_06_an_ours_merge_undoes_a_fix_on_the_target() {
    for (path, code) in [("src/fix.py", "approval-stale"), ("README.md", "out-of-scope")] {
        let project = Project::accepted();
        project.on_main(|it| it.commit_file(path, "fixed\n"));
        project.merge_check().passes();
        project.git("merge --quiet --strategy=ours --no-edit main");
        project.merge_check().blocks(code).says(path);
    }
}

#[test]
fn mrg_07_two_changes_rewrite_one_requirement() {
    let project = Project::drafted_on(&[(LIVING_PATH, &LIVING.replace("31 minutes", "61 minutes"))]);
    project.take_through(SLUG);
    project.on_main(|it| it.commit_edit(LIVING_PATH, "1 email", "2 emails"));
    project.merge_check().blocks("changed-on-base").says("REQ-AUTH-7KQ2M-001");
    project.git("rebase --quiet main");
    project.merge_check().blocks("approval-stale").says("REQ-AUTH-7KQ2M-001");
}

#[test]
fn mrg_07_a_prerequisite_has_not_landed() {
    let project = Project::drafted_on(&[(".countersign/deliveries/mail/spec.md", SPEC)]);
    project.commit_edit(SPEC_PATH, "risk:", "depends_on: [mail]\nrisk:");
    project.take_through(SLUG);
    project.commit_edit(SPEC_PATH, "[mail]", "[mail, sessions]");
    project.approve(SLUG, "spec", "product").blocks("prerequisite-missing");
    project.approve_by_hand("spec", "product");
    project.merge_check().blocks("prerequisite-missing").says("sessions");
}

#[test]
fn mrg_08_there_is_no_repository_target_or_common_ancestor() {
    let project = Project::accepted();
    project.run("merge-check --base nowhere").cannot_judge("no commit is named");
    project.run("merge-check").cannot_judge("--base");
    project.run(&format!("merge-check --base {LEDGER}")).cannot_judge("no common ancestor");
    fs::remove_dir_all(project.root.join(".git")).unwrap();
    project.merge_check().cannot_judge("cannot open a git repository");
}

#[test]
fn mrg_09_a_shallow_or_partial_clone_lacks_objects() {
    let project = Project::accepted();
    project.publish();
    project.git("-C ../origin.git config uploadpack.allowFilter true");
    project.clone_as("whole", "--bare").run("merge-check --base main --head feature").passes();
    for (name, options) in [("shallow", "--depth=1 --no-single-branch"), ("partial", "--filter=blob:none")] {
        let clone = project.clone_as(name, &format!("--bare {options}"));
        clone.run("merge-check --base main --head feature").cannot_judge("shallow or partial clone");
    }
}

#[test]
fn mrg_10_an_uncovered_file_appears_in_the_gates_own_folder() {
    for (path, code) in [
        (".countersign/notes.txt", "out-of-scope"),
        (".countersign/decisions/DEC-001-late.md", "out-of-scope"),
        (".countersign/specs/run.txt", "stray-file"),
        (".countersign/deliveries/run.txt", "stray-file"),
        (".countersign/deliveries/password-reset/run.txt", "stray-file"),
    ] {
        let project = Project::accepted();
        project.set_policy("exempt_paths = [\"**/*.txt\", \"**/*.md\"]");
        project.commit_file(path, "Text\n");
        project.merge_check().blocks(code).says(path);
    }
}

#[test]
fn mrg_11_a_replace_ref_or_graft_makes_a_change_look_merged() {
    for is_graft in [false, true] {
        let project = landed();
        project.commit_file("src/door.py", "open()\n");
        project.on_main(|it| it.commit_file("NEWS.md", "News\n"));
        let (main, next) = (project.git("rev-parse main"), project.git("rev-parse next"));
        if is_graft {
            project.write(".git/info/grafts", format!("{main} {next}\n"));
        } else {
            project.git(&format!("replace --graft {main} {next}"));
        }
        assert_eq!(project.git("merge-base main next"), next);
        project.merge_check().blocks("out-of-scope").says("src/door.py");
    }
}

#[test]
fn mrg_12_there_are_several_merge_bases() {
    let project = exempting_docs();
    project.on_main(|it| it.commit_file("NEWS.md", "News\n"));
    project.git("merge --quiet --no-edit main");
    project.merge_check().passes();
    project.on_main(|it| drop(it.git("merge --quiet --no-edit feature~")));
    project.merge_check().blocks("several-merge-bases");
}

#[test]
fn mrg_13_the_targets_name_is_ambiguous_or_reads_as_an_option() {
    let project = Project::accepted();
    project.run("merge-check --base=--all").cannot_judge("is not a revision");
    project.git("tag main feature");
    for base in ["main", "main~0", "main^{commit}"] {
        project.run(&format!("merge-check --base {base}")).cannot_judge("ambiguous");
    }
    project.git("tag refs/heads/main feature");
    project.run("merge-check --base refs/heads/main").passes().says("signed exactly this change");
}

#[test]
#[cfg(unix)]
fn mrg_14_a_document_or_a_folder_above_it_is_a_link() {
    for (path, code) in [
        (SPEC_PATH, "not-plain-file"),
        (PLAN_PATH, "not-plain-file"),
        (LIVING_PATH, "not-plain-file"),
        (FOLDER, "stray-file"),
        (".countersign/deliveries", "stray-file"),
        (".countersign/specs", "stray-file"),
        (".countersign", "stray-file"),
    ] {
        let project = Project::accepted();
        project.git(&format!("mv {path} src/moved"));
        project.link(path, &format!("{}src/moved", "../".repeat(path.matches('/').count())));
        project.commit("Link");
        project.merge_check().exits(1).says(&format!("error[{code}]"));
    }
}

#[test]
fn mrg_15_the_branch_touches_only_exempt_paths() {
    let project = exempting_docs();
    project.commit_file("README.md", "Other\n");
    project.merge_check().blocks("out-of-scope");
}

#[test]
fn mrg_16_the_target_advances_and_the_branch_is_left_alone() {
    let project = Project::accepted();
    project.on_main(|it| it.commit_file("src/other.py", "pass\n"));
    project.merge_check().passes().says("verified");
}

#[test]
fn mrg_17_history_is_squashed_or_reworded() {
    let project = Project::drafted();
    project.commit_file("src/more.py", "pass\n");
    project.take_through(SLUG);
    project.git("commit --quiet --amend --message Reworded");
    project.merge_check().passes();
    project.git("reset --soft main");
    project.commit("Squashed");
    project.merge_check().passes().says("signed exactly this change");
}

#[test]
fn mrg_18_only_the_named_commit_is_judged() {
    let project = Project::accepted();
    project.write("stray.txt", "Stray\n");
    project.write(SPEC_PATH, "Broken\n");
    project.git("add --all");
    project.merge_check().passes();
    project.commit("Break it");
    project.merge_check().exits(1);
    project.publish();
    project.clone_as("bare", "--bare").run("merge-check --base main --head feature~").passes().says("verified");
}

#[test]
#[cfg(unix)]
fn mrg_19_a_command_that_dies_at_its_first_write_is_run_again() {
    let project = Project::drafted();
    let finish = |arguments: &str| {
        let killed = project.in_shell("ulimit -f 0", arguments).output().unwrap();
        assert_eq!(killed.status.code(), None, "{killed:?}");
        project.run(arguments).passes();
    };
    let approve =
        |phase, key| finish(&format!("approve {SLUG} {phase} --key ../{key} --subject {}", project.subject_of(phase)));
    approve("spec", "product");
    approve("plan", "architect");
    finish("verify");
    finish(ATTEST);
    project.review(SLUG, REVIEW).passes();
    approve("acceptance", "qa");
    finish("deliver password-reset --key ../release");
    project.merge_check().passes();
}

#[test]
fn mrg_20_judging_a_branch_runs_nothing_from_it() {
    let project = Project::drafted();
    project.write("src/.gitattributes", "* filter=trap diff=trap\n");
    project.commit_edit("tests/run.sh", "mkdir", "touch ../ran\nmkdir");
    project.take_through(SLUG);
    fs::remove_file(project.outside("ran")).unwrap();
    for setting in ["filter.trap.clean", "filter.trap.smudge", "diff.trap.textconv", "core.fsmonitor"] {
        project.git(&format!("config {setting} 'sh tests/run.sh'"));
    }
    for command in ["merge-check --base main", "check password-reset", ATTEST, "deliver password-reset"] {
        project.run(command).passes();
    }
    project.run_local("merge-check --base main").exits(1);
    assert!(!project.outside("ran").exists());
}

#[test]
fn mrg_21_the_base_changed_or_moved_a_path_that_the_branch_changes() {
    let project = Project::accepted();
    project.on_main(|it| it.commit_file("src/reset.py", "pass\n"));
    project.merge_check().blocks("changed-on-base").says("src/reset.py");

    let project = exempting_docs();
    project.commit_file("docs/new.md", "New\n");
    project
        .copy()
        .after(|it| it.on_main(|it| it.commit_file("docs/guide.md", "Three\n")))
        .merge_check()
        .blocks("changed-on-base");
    for (paths, named) in [("docs/guide.md guide.md", "docs/guide.md"), ("docs src", "docs/new.md")] {
        let project = project.copy();
        project.on_main(|it| {
            it.git(&format!("mv {paths}"));
            it.commit("Move");
        });
        project.merge_check().blocks("changed-on-base").says(named);
    }
}

#[test]
fn mrg_23_a_stored_object_does_not_hash_to_its_id() {
    let records = format!("{LEDGER}:{}", record_folder());
    for (victim, other) in
        [("HEAD:src/reset.py", "HEAD:README.md"), ("HEAD:src", "HEAD:tests"), ("HEAD", "main"), (&records, "HEAD:src")]
    {
        let project = Project::accepted();
        let [victim, other] = [victim, other].map(|name| {
            let id = project.git(&format!("rev-parse {name}"));
            project.root.join(format!(".git/objects/{}/{}", &id[..2], &id[2..]))
        });
        fs::remove_file(&victim).and_then(|()| fs::copy(other, victim)).unwrap();
        project.merge_check().cannot_judge("does not hash to its id");
    }
}

#[test]
fn mrg_24_after_a_rebase_or_in_a_queue_only_ci_runs_again() {
    for update in [&["rebase --quiet main"][..], &["switch --quiet --detach main", "merge --quiet --no-edit feature"]] {
        let project = Project::accepted();
        project.on_main(|it| it.commit_file("src/other.py", "pass\n"));
        update.iter().for_each(|command| drop(project.git(command)));
        project.merge_check().blocks("evidence-stale");
        project.run_ci();
        project.merge_check().passes().says("verified");
    }
}

#[test]
fn mrg_25_two_deliveries_with_one_scope_are_judged_together() {
    let project = Project::accepted();
    project.git("switch --quiet --create tidy main");
    project.write("src/tidy.py", "pass\n");
    project.draft_chore("tidy", r#"["src/**", "tests/**"]"#);
    project.agree("tidy");
    project.accept_chore("tidy");
    project.git("merge --quiet --no-edit feature");
    project.run_ci();
    project.merge_check().passes().says("tidy").says(SLUG);
    project.commit_file("src/door.py", "open()\n");
    project.run_ci();
    project.merge_check().blocks("approval-stale").says("src/door.py");
}
