//! Who signs which file of a folder.

use super::*;

fn subject(project: &Project, phase: &str) -> serde_json::Value {
    project.run(&format!("approval-subject {HOLDS} {phase} --format json")).passes().json()["subject"].clone()
}

#[test]
fn product_binds_the_proposal_and_the_specs_and_engineering_the_rest() {
    let accepted = Project::change_accepted();
    let signed = subject(&accepted, "spec");
    for (name, is_products) in [
        ("proposal.md", true),
        ("specs/loans/spec.md", true),
        ("specs/new/spec.md", true),
        (".openspec.yaml", true),
        ("design.md", false),
        ("tasks.md", false),
        ("notes/new.md", false),
    ] {
        let project = accepted.copy();
        let old = std::fs::read_to_string(project.root.join(in_change(name))).unwrap_or(HOLD.replace("Hold", "Keep"));
        project.commit_file(&in_change(name), old + "\nAnd more.\n");
        project.merge_check().blocks("approval-stale").says(name);
        assert_eq!(subject(&project, "spec") != signed, is_products, "{name}");
    }
    accepted.git(&format!("rm --quiet {}", in_change("design.md")));
    accepted.commit("Drop the design");
    accepted.merge_check().blocks("approval-stale").says("design.md");
}

#[test]
fn a_tick_voids_nothing_in_the_tasks_and_is_an_edit_in_the_design() {
    let project = Project::change_accepted();
    project.commit_edit(&in_change("tasks.md"), "- [ ] 1.1", "- [x] 1.1");
    project.merge_check().blocks("evidence-stale");
    project.run_ci();
    project.merge_check().passes();
    project.commit_edit(&in_change("design.md"), "- [ ] Keep", "- [x] Keep");
    project.merge_check().blocks("approval-stale");
}

#[test]
fn each_signer_is_shown_their_files() {
    let project = Project::change_accepted();
    let dossier = project.run(&format!("report {HOLDS}")).passes();
    dossier.says("someone else has just taken it").says("Keep holds in memory").says("it is due in 21 days");
}

#[test]
fn what_is_not_prose_or_is_deleted_is_accepted_like_code() {
    let accepted = Project::change_accepted();
    let script = accepted.copy();
    script.commit_file(&in_change("conftest.py"), "import os\n");
    script.agree(HOLDS);
    script.run_ci();
    script.merge_check().blocks("approval-stale").says("conftest.py changed since qa@example.com signed");
    script.accept_part(HOLDS);
    script.merge_check().passes();
    script.run(&format!("report {HOLDS}")).passes().says("+import os");

    let project = Project::with_change();
    project.on_main(|it| {
        it.write(&in_change("old.md"), "A reason that somebody gave.\n");
        it.git(&format!("add {}", in_change("old.md")));
        it.git("commit --quiet --message Old");
    });
    project.git("merge --quiet main");
    project.git(&format!("rm --quiet {}", in_change("old.md")));
    project.start_from(HOLDS, CHANGE, "");
    project.run(&format!("report {HOLDS}")).passes().says("-A reason that somebody gave.");
}

#[test]
fn rules_lanes_and_the_contract_hold_for_the_folder() {
    let accepted = Project::change_accepted();
    let ruled = accepted.copy();
    ruled.enroll("lead", "product");
    ruled.set_policy("[[rules]]\npaths = [\"openspec/**\"]\nphase = \"spec\"\nsigners = [\"lead@example.com\"]");
    ruled.merge_check().blocks("quorum-short").says("lead@example.com");

    accepted.set_policy("contract_rules = ['forbid-pattern \"**/*.md\" \"in memory\"']");
    accepted.merge_check().blocks("contract-breach").says("design.md");

    let chore = Project::with_change();
    let lane =
        "[[lanes]]\nkind = \"chore\"\npaths = [\"src/**\", \"tests/**\", \"openspec/**\"]\nphases = [\"acceptance\"]";
    chore.set_policy(lane);
    chore.start_from(HOLDS, CHANGE, "--kind chore");
    chore.accept_part(HOLDS);
    chore.merge_check().passes();
    let narrower = chore.copy();
    narrower.edit("../policy.toml", ", \"openspec/**\"", "");
    narrower.merge_check().blocks("approval-missing");

    // Product never signed it, so nothing vouches for the main spec.
    chore.archive_afterwards();
    chore.merge_check().blocks("out-of-scope").says("landed with product's approval");
}

#[test]
fn a_folder_can_land_first_and_its_part_may_tick_and_archive_it() {
    let project = Project::with_change();
    project.set_policy("[[lanes]]\nkind = \"spec\"\npaths = [\"openspec/**\"]\nphases = [\"spec\"]");
    project.start_from(HOLDS, CHANGE, "--kind spec");
    project.approve(HOLDS, "spec", "product").passes();
    let unplanned = project.copy();
    unplanned.git(&format!("rm --quiet {}", plan_of(HOLDS)));
    unplanned.commit("Leave the design unsigned");
    unplanned.merge_check().blocks("document-missing");
    project.approve(HOLDS, "plan", "architect").passes();
    project.land_checked("feature");

    let part = "add-holds-code";
    project.run(&format!("new {part} --implements {HOLDS} --task T1 --branch")).passes();
    project.build_citing(part);
    project.commit_edit(&in_change("tasks.md"), "- [ ] 1.1", "- [x] 1.1");
    project.accept_part(part);
    project.merge_check().passes();
    let redesigned = project.copy();
    redesigned.commit_edit(&in_change("design.md"), "memory", "a file");
    redesigned.merge_check().blocks("parent-edited").says("design.md");
    project.archive();
    project.run_ci();
    project.land_checked(part);
    assert_eq!(project.shapes(), ["commit", "commit"]);
}

#[test]
fn a_rebase_merge_is_one_step_with_the_commits_that_only_edit_the_folder() {
    let project = Project::with_change();
    project.commit("Propose");
    project.start_from(HOLDS, CHANGE, "");
    project.agree(HOLDS);
    project.accept_part(HOLDS);
    project.commit_edit(&in_change("tasks.md"), "- [ ] 1.1", "- [x] 1.1");
    project.run_ci();
    project.merge_check().passes();
    project.set_policy("exempt_paths = [\"README.md\"]");
    project.on_main(|it| it.commit_file("README.md", "# Library\n"));
    project.git("rebase --quiet main");
    project.git("switch --quiet main");
    project.git("merge --quiet --ff-only feature");
    project.git("switch --quiet --create archive");
    project.archive();
    project.land_checked("archive");
    assert_eq!(project.shapes(), ["exempt", "run", "archive"]);
}

#[test]
fn a_revert_takes_the_folder_back_unless_it_has_been_archived() {
    let project = Project::change_accepted();
    project.set_policy("[[lanes]]\nkind = \"revert\"\npaths = [\"**\"]\nphases = [\"acceptance\"]");
    let archived = project.copy();
    project.land_checked("feature");
    archived.archive_afterwards();
    archived.land_checked("archive");
    for (project, stays) in [(project, false), (archived, true)] {
        let said = project.run(&format!("new undo --kind revert --of {HOLDS} --branch")).passes().all();
        assert_eq!(said.contains("tasks.md stays"), stays, "{said}");
        assert!(!project.root.join(CHANGE).exists() && !project.root.join("src/add-holds.py").exists());
        project.commit("Undo");
        project.accept_chore("undo");
        project.merge_check().passes();
    }
}

#[test]
fn the_base_may_tick_the_folder_and_not_otherwise_edit_it() {
    let project = Project::with_change();
    project.git("switch --quiet main");
    project.commit("Propose");
    project.git("switch --quiet --force-create feature");
    project.start_from(HOLDS, CHANGE, "");
    project.agree(HOLDS);
    project.accept_part(HOLDS);
    project.on_main(|it| it.commit_edit(&in_change("tasks.md"), "- [ ] 1.1", "- [x] 1.1"));
    project.merge_check().passes();
    project.on_main(|it| it.commit_file(&in_change("specs/desk/spec.md"), HOLD));
    project.merge_check().blocks("changed-on-base").says("specs/desk/spec.md");
}

#[cfg(unix)]
#[test]
fn product_is_told_what_reads_as_a_criterion_among_the_tasks() {
    let project = Project::with_change();
    project.write(&in_change("tasks.md"), "- [ ] Build it\n\n## Acceptance criteria\n\n- It is built\n");
    project.start_from(HOLDS, CHANGE, "");
    let mut command = project.command(&format!("approve {HOLDS} spec --key ../product"));
    command.env("PAGER", "cat").stdin(std::process::Stdio::inherit());
    let mut terminal = rexpect::session::spawn_command(command, Some(60_000)).unwrap();
    terminal.exp_string("tasks.md has what reads as criteria, at lines 5").unwrap();
}

#[test]
fn no_reading_in_steps_hides_that_the_base_changed_what_was_signed() {
    let project = Project::with_change();
    project.set_policy("exempt_paths = [\"openspec/changes/**\", \"docs/**\"]");
    project.write("docs/fees.md", "- Given a late book, when it is back, then a fee is due\n");
    project.git("switch --quiet main");
    project.commit("Propose");
    project.git("switch --quiet --force-create feature");
    project.start_from(HOLDS, CHANGE, "");
    project.edit(&spec_of(HOLDS), "owner:", "sources: [docs/fees.md]\nowner:");
    project.build_citing(HOLDS);
    let cited = project.run(&format!("bind {HOLDS} --format json")).passes().json()["unbound"].clone();
    assert_eq!(cited.as_array().unwrap().len(), 3);
    project.commit("Cite the fees");
    project.agree(HOLDS);
    project.accept_part(HOLDS);
    for (path, old, new, is_signed) in [
        (in_change("tasks.md"), "- [ ] 1.1", "- [x] 1.1", false),
        (in_change("design.md"), "memory", "a file", true),
        ("docs/fees.md".into(), "a fee", "no fee", true),
    ] {
        let project = project.copy();
        project.on_main(|it| it.commit_edit(&path, old, new));
        let stepwise = project.run("merge-check --base main --stepwise");
        project.git("switch --quiet main");
        project.git("merge --quiet --no-ff --no-edit feature");
        for outcome in [stepwise, project.run("history --from start --to main")] {
            if is_signed {
                outcome.exits(1).says(&path)
            } else {
                outcome.passes()
            };
        }
    }
}
