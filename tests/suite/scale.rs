//! The short cuts that the gate takes with large and old repositories change no answer.

use std::fs;

use countersign::names::Digest;

use crate::support::*;

const LARGE_BYTES: usize = 20 << 20;

fn age_ledger(project: &Project) {
    age_ledger_by(project, 250);
}

/// Commits that add to another delivery's folder.
fn age_ledger_by(project: &Project, count: usize) {
    let header = format!("commit refs/heads/{LEDGER}\ncommitter A <a@example.com> now\ndata 0\n");
    let commits = (0..count).map(|number| header.clone() + &put("00/00/other/file.json", &number.to_string()));
    let is_new = project.git(&format!("branch --list {LEDGER}")).is_empty();
    let first = if is_new { String::new() } else { format!("{header}from refs/heads/{LEDGER}^0\n") };
    let script = first + &commits.collect::<String>();
    project.feed("git", "fast-import --quiet --date-format=now", script).passes();
}

fn accepted_in_an_old_ledger() -> Project {
    Project::drafted().after(age_ledger).after(|project| project.take_through(SLUG))
}

/// A project whose main branch holds this many empty files.
fn with_files(count: usize, path: impl Fn(usize) -> String) -> Project {
    let project = Project::new();
    let files: String = (0..count).map(|number| put(&path(number), "")).collect();
    let header = "commit refs/heads/main\ncommitter A <a@example.com> now\ndata 0\nfrom refs/heads/main^0\n";
    project.feed("git", "fast-import --quiet --date-format=now", format!("{header}{files}")).passes();
    project.git("reset --quiet --hard");
    project
}

/// CI has no cache.
fn merge_check_in_ci(project: &Project) -> Outcome {
    project.command("merge-check --base main").env("CI", "true").output().unwrap().into()
}

fn cache_file(project: &Project) -> std::path::PathBuf {
    fs::read_dir(project.outside(".local/state/countersign/ledgers")).unwrap().next().unwrap().unwrap().path()
}

#[test]
#[cfg(target_os = "linux")]
fn a_large_blob_is_hashed_in_little_memory_whether_loose_packed_or_borrowed() {
    let (project, content) = (Project::drafted(), b"0123456789abcdef".repeat(LARGE_BYTES / 16));
    project.git("config core.compression 1");
    project.commit_file("src/large.bin", &content);
    let hashes_it = |project: &Project| {
        let arguments = "report password-reset --format json";
        let capped = project.in_shell(&format!("ulimit -d {}", LARGE_BYTES / 1024), arguments).output().unwrap();
        Outcome::from(capped).passes().says(&Digest::of(&content).to_string());
    };
    hashes_it(&project);
    project.git("repack -adq --window=0");
    hashes_it(&project);
    project.git("clone --quiet --shared --mirror . ../borrower.git");
    hashes_it(&project.at("borrower.git"));
}

#[test]
fn a_large_blob_must_hash_to_its_id() {
    let project = Project::drafted();
    project.git("config core.compression 1");
    let [victim, other] = ["a", "b"].map(|letter| {
        project.write(&format!("src/{letter}.bin"), letter.repeat(9 << 20));
        let id = project.git(&format!("hash-object -w src/{letter}.bin"));
        project.root.join(format!(".git/objects/{}/{}", &id[..2], &id[2..]))
    });
    project.commit("Add two large files");
    project.run("approval-subject password-reset plan").passes();
    let subject = project.run("approval-subject password-reset spec --format json").passes().json()["subject"].clone();
    // `approve` reads the whole branch, and must come to the same subject.
    let approve = format!("approve {SLUG} spec --key ../product --subject {}", subject.as_str().unwrap());
    project.run(&approve).passes();
    fs::remove_file(&victim).and_then(|()| fs::copy(other, victim)).unwrap();
    project.run("approval-subject password-reset plan").cannot_judge("does not hash to its id");
    project.run(&approve).cannot_judge("does not hash to its id");
    // A spec's subject binds no code, so none is read for it.
    assert_eq!(project.run("approval-subject password-reset spec --format json").passes().json()["subject"], subject);
}

#[test]
fn a_huge_folder_hides_neither_a_change_nor_a_collision() {
    let project = with_files(3000, |number| format!("src/file-{number}.py"));
    project.draft();
    project.take_through(SLUG);
    project.copy().after(|it| it.commit_file("src/file-1500.py", "edited")).merge_check().blocks("approval-stale");
    project.after(|it| it.commit_file("src/File-1500.py", "")).merge_check().blocks("path-collision");
}

#[test]
fn work_that_lost_every_record_passes_while_that_is_recent_or_once_someone_signs_again() {
    let project = accepted_in_an_old_ledger();
    project.change_ledger(&format!("D {}\n", record_folder()));
    let searched =
        stated_limit("Commits that a verdict searches for deleted records, if a delivery has no approval left");
    age_ledger_by(&project, searched - 10);
    merge_check_in_ci(&project).passes();
    age_ledger_by(&project, 20);
    merge_check_in_ci(&project).blocks("approval-missing");
    project.merge_check().blocks("approval-missing");
    project.approve(SLUG, "spec", "product").passes();
    merge_check_in_ci(&project).passes();
}

#[test]
fn approve_finds_an_objection_that_was_deleted_before_or_after_its_search_was_cached() {
    let project = accepted_in_an_old_ledger();
    assert!(cache_file(&project).exists());
    project.copy().approve(SLUG, "acceptance", "qa").passes();
    project.reject("acceptance", "qa").passes();
    project.delete_objections();
    project.approve(SLUG, "acceptance", "qa").blocks("objection-open");

    // The first of each pair extends the cache, and the second has only that to go by.
    for _ in 0..2 {
        let before = fs::read_to_string(cache_file(&project)).unwrap();
        age_ledger(&project);
        project.approve(SLUG, "acceptance", "qa").blocks("objection-open");
        assert_ne!(fs::read_to_string(cache_file(&project)).unwrap(), before);
        project.approve(SLUG, "acceptance", "qa").blocks("objection-open");
    }

    // It is damaged so as to say that nothing was lost.
    let text = fs::read_to_string(cache_file(&project)).unwrap();
    let damaged = text.lines().map(|line| line.split_inclusive(':').next().unwrap().to_owned() + "\n");
    fs::write(cache_file(&project), damaged.collect::<String>()).unwrap();
    project.approve(SLUG, "acceptance", "qa").blocks("objection-open");
}

#[test]
fn the_cache_brings_back_nothing_from_a_ledger_that_was_rewritten() {
    let project = accepted_in_an_old_ledger();
    let before = project.git(&format!("rev-parse {LEDGER}"));
    project.reject("acceptance", "qa").passes();
    project.delete_objections();
    age_ledger(&project);
    project.approve(SLUG, "acceptance", "qa").blocks("objection-open");
    project.git(&format!("branch --force {LEDGER} {before}"));
    project.approve(SLUG, "acceptance", "qa").passes();
}

#[test]
fn a_checkpoint_brings_in_no_records_from_outside_the_ledger() {
    let project = accepted_in_an_old_ledger();
    merge_check_in_ci(&project).passes();
    project.forget("evidence");
    merge_check_in_ci(&project).blocks("evidence-missing");
}

#[test]
fn a_blocked_verdict_looks_no_further_back_than_its_signers_did() {
    let project = accepted_in_an_old_ledger();
    project.commit_file("src/reset.py", "edited");
    // A search of the whole ledger would fill the cache again.
    let cache = cache_file(&project);
    fs::remove_file(&cache).unwrap();
    project.merge_check().blocks("approval-stale");
    assert!(!cache.exists());
}

#[test]
fn a_record_is_found_whether_it_was_deleted_before_or_just_after_the_only_signers_checkpoint() {
    for is_before in [true, false] {
        let project = Project::drafted().after(age_ledger);
        project.approve(SLUG, "spec", "product").passes();
        let delete = || project.change_ledger(&format!("D {}\n", record_folder()));
        is_before.then(delete).inspect(|()| age_ledger(&project));
        project.approve(SLUG, "plan --out ../plan.json", "architect").passes();
        (!is_before).then(delete);
        project.file_record(&fs::read_to_string(project.outside("plan.json")).unwrap());
        let outcome = merge_check_in_ci(&project).blocks("evidence-missing");
        assert!(!outcome.all().contains("approval-missing"), "{}", outcome.all());
        project.accept(SLUG);
        merge_check_in_ci(&project).passes();
    }
}

#[test]
fn folders_that_repeat_one_another_are_counted_before_they_are_listed() {
    let with_folders = |levels: usize| {
        let project = Project::drafted();
        let mut entry = format!("100644 blob {}", project.write_object("blob", "text"));
        for _ in 0..levels {
            let entries: String = (0..10).map(|name| format!("{entry}\t{name}\n")).collect();
            entry = format!("040000 tree {}", project.feed("git", "mktree", entries).passes().stdout.trim());
        }
        let header = "commit refs/heads/wide\ncommitter A <a@example.com> now\ndata 0\nfrom refs/heads/feature^0\n";
        let script = format!("{header}M {} src/wide\n", entry.replace(" tree", ""));
        project.feed("git", "fast-import --quiet --date-format=now", script).passes();
        project.run("merge-check --base main --head wide")
    };
    with_folders(4).blocks("approval-missing");
    with_folders(30).cannot_judge("more than the limit of 1000000 files and folders differ");
}

#[test]
fn status_sees_a_new_folder_among_very_many() {
    let project = with_files(1000, |number| format!(".countersign/deliveries/old-{number}/spec.md"));
    project.draft();
    let uncommitted = || project.run("status --format json").passes().json()["uncommitted"]["deliveries"].clone();
    assert!(uncommitted().is_null());
    project.git(&format!("mv .countersign/deliveries/{SLUG} .countersign/deliveries/renamed"));
    assert_eq!(uncommitted()[0], "renamed");
    project.git("reset --quiet --hard");
    project.write(".countersign/deliveries/added/spec.md", "");
    assert_eq!(uncommitted()[0], "added");
}

#[test]
fn a_withdrawal_is_found_with_the_approvals_that_were_deleted_after_it() {
    let project = accepted_in_an_old_ledger();
    let delete_all = |project: &Project| project.change_ledger(&format!("D {}\n", record_folder()));
    merge_check_in_ci(&project.copy().after(delete_all)).passes();

    project.withdraw("acceptance", "qa").passes();
    project.change_ledger(&format!("D {}\n", project.record("withdrawal").0));
    age_ledger_by(&project, 4100);
    merge_check_in_ci(&project.after(delete_all)).blocks("approval-withdrawn");
}
