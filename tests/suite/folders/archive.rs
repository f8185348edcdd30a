//! `openspec archive`, in the delivery's branch and afterwards.

use super::*;

const UNLIKE: &str = "is not just what the signed delta makes of it";

/// Each edit of the main spec that the delta does not make.
const STRAY_EDITS: [(&str, &str); 6] = [
    ("held for 3 days", "held for 4 days"),
    ("1 coin", "2 coins"),
    ("in good time", "whenever"),
    ("### Requirement: Fine", "<!--\n### Requirement: Fine"),
    ("### Requirement: Hold", "## Notes\n### Requirement: Hold"),
    ("### Requirement: Hold\n", "### Requirement: Hold\nFirst.\n### Requirement: Hold\n"),
];

#[test]
fn in_the_same_branch_it_voids_no_signature_and_admits_no_other_edit() {
    let archived = Project::change_accepted().after(Project::archive).after(Project::run_ci);
    archived.merge_check().passes().says("verified");
    for (old, new) in STRAY_EDITS {
        let project = archived.copy();
        project.commit_edit(MAIN_SPEC, old, new);
        project.merge_check().blocks("out-of-scope").says(UNLIKE);
    }
    let redesigned = archived.copy();
    redesigned.commit_edit(&format!("{ARCHIVED}/design.md"), "memory", "a file");
    redesigned.merge_check().blocks("approval-stale");
    archived.land_checked("feature");
    assert_eq!(archived.shapes(), ["commit"]);
}

#[test]
fn afterwards_it_needs_no_delivery_and_admits_no_other_edit() {
    let archived = Project::change_accepted().after(Project::archive_afterwards);
    archived.commit_edit(&format!("{ARCHIVED}/tasks.md"), "- [ ] 1.2", "- [x] 1.2");
    archived.merge_check().passes().says("verified");
    for (old, new) in STRAY_EDITS {
        let project = archived.copy();
        project.commit_edit(MAIN_SPEC, old, new);
        project.merge_check().blocks("out-of-scope").says(UNLIKE);
    }
    for path in
        [&format!("{ARCHIVED}/design.md"), &format!("{ARCHIVED}/run.sh"), "openspec/specs/other/spec.md", "src/x.py"]
    {
        let project = archived.copy();
        project.commit_file(path, HOLD);
        project.merge_check().blocks("out-of-scope");
    }
    archived.land_checked("archive");
    assert_eq!(archived.shapes(), ["commit", "archive"]);
}

#[test]
fn afterwards_it_needs_the_folder_as_it_was_signed_and_landed() {
    let accepted = Project::change_accepted();
    accepted.copy().after(Project::archive_afterwards).merge_check().passes();
    let archive_after = |step: &dyn Fn(&Project)| {
        let project = accepted.copy();
        step(&project);
        project.git("switch --quiet --create archive");
        project.archive();
        project.merge_check().blocks("out-of-scope")
    };
    let edited_later = |it: &Project| {
        it.land_checked("feature");
        it.commit_edit(&in_change("proposal.md"), "Add holds", "Add fees");
    };
    archive_after(&edited_later).says("is not as it was signed").says("proposal.md");
    let pushed_unsigned = |it: &Project| {
        it.commit_edit(&in_change("proposal.md"), "Add holds", "Add fees");
        it.land_anyway("feature");
    };
    archive_after(&pushed_unsigned).says("landed with product's approval");
    let reverted = |it: &Project| {
        it.land_checked("feature");
        it.commit_file(
            &spec_of("undo"),
            format!("---\ntitle: Undo\nowner: a@example.com\nkind: revert\nreverts: {HOLDS}\n---\n"),
        );
    };
    archive_after(&reverted).says("has been reverted");
    let ruled = |it: &Project| {
        it.land_checked("feature");
        it.enroll("lead", "product");
        it.set_policy("[[rules]]\npaths = [\"openspec/specs/**\"]\nphase = \"spec\"\nsigners = [\"lead@example.com\"]");
    };
    archive_after(&ruled).says("a rule of the policy asks for someone");
}

#[test]
fn it_writes_over_no_edit_that_product_has_not_seen() {
    let accepted = Project::change_accepted();
    let (elsewhere, open) = (accepted.copy(), accepted.copy());
    for (project, old, new) in [(&elsewhere, "1 coin", "2 coins"), (&accepted, "for 21 days", "for 28 days")] {
        project.land_checked("feature");
        project.commit_edit(MAIN_SPEC, old, new);
        project.git("switch --quiet --create archive");
        project.archive();
    }
    elsewhere.merge_check().passes();
    accepted.merge_check().blocks("out-of-scope").says(UNLIKE);

    open.on_main(|it| it.commit_edit(MAIN_SPEC, "1 coin", "2 coins"));
    open.merge_check().passes();
    open.on_main(|it| it.commit_edit(MAIN_SPEC, "for 21 days", "for 28 days"));
    open.merge_check().blocks("approval-stale").says(MAIN_SPEC);
}

#[test]
fn its_delivery_may_have_another_name_and_trace_still_finds_the_tests() {
    let project = Project::with_change();
    project.start_from("reservations", CHANGE, "");
    project.run_ci();
    // Under `Proof:` alone, so that no test cites the id.
    let held = project.run("bind reservations --format json").passes().json()["bindings"][0]["criterion"].clone();
    let held = held.as_str().unwrap();
    project.edit("tests/report.xml", &format!("checks {held}"), "is held");
    project.commit_edit(&plan_of("reservations"), "Proof:\n", &format!("Proof:\n- {held}: is held\n"));
    project.agree("reservations");
    project.accept_part("reservations");
    let passing = |project: &Project| {
        let traced = project.run("trace --junit build/junit.xml --format json").passes().json();
        let ids = traced["ids"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|it| it["is_criterion"] == true && it["status"] == "passing");
        ids.map(|it| it["id"].as_str().unwrap().to_owned()).collect::<std::collections::BTreeSet<_>>()
    };
    let before = passing(&project);
    project.archive_afterwards();
    project.merge_check().passes();
    assert!(before.len() == 2 && before.contains(held));
    assert_eq!(passing(&project), before);
}

#[test]
fn a_branch_of_several_commits_is_one_step() {
    let project = Project::change_accepted();
    project.land_checked("feature");
    project.git("switch --quiet --create archive");
    project.commit_edit(&in_change("tasks.md"), "- [ ] 1.1", "- [x] 1.1");
    project.archive();
    project.commit_edit(&format!("{ARCHIVED}/tasks.md"), "- [ ] 1.2", "- [x] 1.2");
    project.merge_check().passes();
    project.git("branch --force main");
    assert_eq!(project.shapes(), ["commit", "archive"]);
}

#[test]
fn a_revert_on_the_base_stops_it_step_by_step_too() {
    let project = Project::change_accepted().after(Project::archive_afterwards);
    project.run("merge-check --base main --stepwise").passes();
    let revert = format!("---\ntitle: Undo\nowner: a@example.com\nkind: revert\nreverts: {HOLDS}\n---\n");
    project.on_main(|it| it.commit_file(&spec_of("undo"), revert));
    project.merge_check().blocks("out-of-scope");
    project.run("merge-check --base main --stepwise").exits(1).says("has been reverted");
}

#[test]
fn a_delivery_can_archive_its_change_with_one_that_has_landed() {
    let project = Project::change_accepted();
    project.land_checked("feature");
    project.git("switch --quiet --create second");
    let renewal = HOLD.replace("Hold", "Renew");
    project.write("openspec/changes/renew/specs/loans/spec.md", format!("## ADDED Requirements\n{renewal}"));
    project.start_from("renew", "openspec/changes/renew", "");
    project.agree("renew");
    project.accept_part("renew");
    project.archive();
    project.run_ci();
    project.merge_check().passes();
    project.git("mv openspec/changes/renew openspec/changes/archive/2026-05-05-renew");
    project.commit_edit(MAIN_SPEC, HOLD, &format!("{HOLD}{renewal}"));
    project.run_ci();
    project.merge_check().passes();
    project.commit_edit(MAIN_SPEC, "Renew", "Renew for ever");
    project.merge_check().blocks("out-of-scope").says(UNLIKE);
}

#[test]
fn a_delta_is_applied_once_even_if_its_requirements_come_back_as_they_were() {
    let project = Project::change_accepted().after(Project::archive_afterwards);
    project.land_checked("archive");
    project.git("revert --no-edit HEAD");
    project.git("switch --quiet --create again");
    project.archive();
    project.merge_check().blocks("out-of-scope").says(UNLIKE);
}

#[test]
fn it_takes_in_no_direct_push() {
    let project = Project::change_accepted();
    project.land_checked("feature");
    project.write("src/unsigned.py", "import os\n");
    project.commit_edit(&in_change("tasks.md"), "- [ ] 1.1", "- [x] 1.1");
    project.git("rm --quiet src/unsigned.py");
    project.archive();
    project.run("history --from start --to main").blocks("step-unaccepted");
}

#[test]
fn a_delta_is_applied_once_step_by_step_too() {
    let project = Project::change_accepted().after(Project::archive_afterwards);
    project.run("merge-check --base main --stepwise").passes();
    project.on_main(|it| {
        it.commit_edit(MAIN_SPEC, "### Requirement: Fine", &format!("{HOLD}\n### Requirement: Fine"));
        it.commit_file(MAIN_SPEC, LOANS);
    });
    project.merge_check().blocks("out-of-scope").says(UNLIKE);
    project.run("merge-check --base main --stepwise").blocks("out-of-scope").says(UNLIKE);
    project.git("switch --quiet main");
    project.git("merge --quiet --no-ff --no-edit archive");
    project.run("history --from main~1 --to main").blocks("step-unaccepted");
}

#[test]
fn a_branch_cannot_both_revert_a_change_and_archive_it() {
    let project = Project::change_accepted().after(Project::archive_afterwards);
    project.merge_check().passes();
    project.git("rm --quiet src/add-holds.py");
    project.draft_chore("undo", "[\"src/**\"]");
    project.commit_edit(&spec_of("undo"), "kind: chore", &format!("kind: revert\nreverts: {HOLDS}"));
    project.merge_check().blocks("out-of-scope").says("has been reverted");
}

#[test]
fn a_change_s_deltas_are_applied_all_together() {
    let project = Project::with_change();
    project
        .write(&in_change("specs/desk/spec.md"), format!("## ADDED Requirements\n\n{}", HOLD.replace("Hold", "Keep")));
    project.start_from(HOLDS, CHANGE, "");
    project.agree(HOLDS);
    project.accept_part(HOLDS);
    let in_branch = project.copy().after(Project::archive);
    for project in [project.after(Project::archive_afterwards), in_branch] {
        project.merge_check().blocks("out-of-scope").says("leaves out openspec/specs/desk/spec.md");
        let purpose = "TBD - created by archiving change add-holds. Update Purpose after archive.";
        let desk =
            format!("# desk Specification\n\n## Purpose\n{purpose}\n## Requirements\n{}", HOLD.replace("Hold", "Keep"));
        project.commit_file("openspec/specs/desk/spec.md", desk);
        if project.git("branch --show-current") == "feature" {
            project.run_ci();
        }
        project.merge_check().passes();
    }
}

#[test]
fn another_change_s_edit_of_a_main_spec_does_not_stand_for_a_delta_that_is_left_out() {
    const DESK: &str = "openspec/specs/desk/spec.md";
    let (desk, [keep, renew]) = (LOANS.replace("loans", "desk"), ["Keep", "Renew"].map(|it| HOLD.replace("Hold", it)));
    let project = Project::with_change();
    project.write(&in_change("specs/desk/spec.md"), format!("## ADDED Requirements\n\n{keep}"));
    project.start_from(HOLDS, CHANGE, "");
    project.agree(HOLDS);
    project.accept_part(HOLDS);
    project.land_checked("feature");
    project.commit_file(DESK, &desk);
    project.git("switch --quiet --create renewals");
    project.write(
        "openspec/changes/renew/proposal.md",
        std::fs::read(project.root.join(in_change("proposal.md"))).unwrap(),
    );
    project.write("openspec/changes/renew/tasks.md", "- [ ] 1.1 Write `src/renew.py`\n");
    project.write("openspec/changes/renew/specs/desk/spec.md", format!("## ADDED Requirements\n\n{renew}"));
    project.start_from("renew", "openspec/changes/renew", "--scope 'src/**' --scope 'tests/**'");
    project.agree("renew");
    project.accept_part("renew");
    project.archive();
    project.commit_file(DESK, format!("{desk}\n{keep}\n{renew}"));
    project.run_ci();
    project.merge_check().passes();
    project.commit_file(DESK, format!("{desk}\n{renew}"));
    project.run_ci();
    project.merge_check().blocks("out-of-scope").says("leaves out openspec/specs/desk/spec.md");
}

#[test]
fn it_takes_in_no_push_that_was_undone_and_passes_over_an_exempt_commit() {
    let landed = Project::change_accepted();
    landed.set_policy("exempt_paths = [\"README.md\"]");
    landed.land_checked("feature");
    let honest = landed.copy();
    honest.commit_edit(&in_change("tasks.md"), "- [ ] 1.1", "- [x] 1.1");
    honest.commit_file("README.md", "# Library\n");
    honest.archive();
    assert_eq!(honest.shapes(), ["commit", "archive"]);

    for path in [MAIN_SPEC, "openspec/specs/other/spec.md"] {
        let project = landed.copy();
        project.commit_file(path, "Nobody signed this.\n");
        project.git("revert --no-edit HEAD");
        project.archive();
        project.run("history --from start --to main").blocks("step-unaccepted");
    }
}
