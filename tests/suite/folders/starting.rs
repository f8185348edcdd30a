//! `new --from`, for each tool.

use super::*;

const STORY: &str = "# Feature Specification: Photo albums\n\n## User Scenarios & Testing\n\n### User Story 1 - Make one (Priority: P1)\n\n\
    **Acceptance Scenarios**:\n\n1. **Given** no album, **When** one is named, **Then** it is listed\n\n\
    ## Requirements\n\n- **FR-001**: The system MUST keep albums\n";
const EARS: &str = "# Requirements Document\n\n### Requirement 1\n\n**User Story:** As a user, I want albums.\n\n\
    #### Acceptance Criteria\n\n1. WHEN a user names an album THEN the system SHALL create it\n";

fn read(project: &Project, path: &str) -> String {
    std::fs::read_to_string(project.root.join(path)).unwrap()
}

#[test]
fn a_spec_kit_feature_and_a_kiro_spec_pass_with_nothing_written_by_hand() {
    let spec_kit = [("spec.md", STORY), ("plan.md", "# Plan\n"), ("contracts/api.yaml", "paths: {}\n")];
    let kiro = [("requirements.md", EARS), ("design.md", "# Design\n"), (".config.kiro", "{}\n")];
    for (folder, files, title) in
        [("specs/001-albums", spec_kit, "Photo albums"), (".kiro/specs/albums", kiro, "albums")]
    {
        let project = Project::new();
        project.set_policy("require_proof = true");
        project.git("switch --quiet --create feature");
        files.iter().for_each(|(name, text)| project.write(&format!("{folder}/{name}"), text));
        project.write(&format!("{folder}/tasks.md"), "- [ ] T001 Write src/albums.py\r\n  - [ ]* T002 Test it\r\n");
        project.start_from("albums", &format!("./{folder}/"), "");
        assert!(read(&project, &spec_of("albums")).contains(&format!("title: {title}\n")));
        assert!(read(&project, &plan_of("albums")).contains("scope: [\"src/**\", \"tests/**\"]"));
        project.agree("albums");
        project.accept_part("albums");
        project.merge_check().passes().says("verified");

        project
            .commit_file(&format!("{folder}/tasks.md"), "- [X] T001 Write src/albums.py\r\n  - [-]* T002 Test it\r\n");
        project.run_ci();
        project.merge_check().passes();
        project
            .run("trace --junit build/junit.xml --strict")
            .exits(if folder.starts_with("specs") { 1 } else { 0 })
            .says("passing");
        project.commit_edit(&format!("{folder}/{}", files[1].0), "# ", "# Another ");
        project.merge_check().blocks("approval-stale").says(files[1].0);
    }
}

#[test]
fn bind_gives_the_longer_id_where_another_feature_has_the_same() {
    let project = Project::new();
    project.write("specs/001-albums/spec.md", STORY);
    project.run("new albums --from specs/001-albums").passes();
    project.run("bind albums").passes().says("unbound: US1-AS1");
    project.write("specs/002-tags/spec.md", STORY);
    project.run("bind albums").passes().says("unbound: ALBUMS.US1-AS1");
}

#[test]
fn only_a_folder_that_describes_a_change_is_taken() {
    let project = Project::with_change();
    project.run("new x --from tests").blocks("document-invalid").says("is no OpenSpec change");
    project.run("new x --from README.md").cannot_judge("give the folder");
    project.run("new x --from ..").cannot_judge("outside the repository");
    project.run("new x --from missing").cannot_judge("missing");
    assert!(!project.root.join(".countersign/deliveries").exists());
    project.run(&format!("new x --from {CHANGE}")).passes();
}

#[test]
fn no_criterion_of_products_files_is_lost() {
    let bare = Project::with_change();
    std::fs::remove_dir_all(bare.root.join(in_change("specs"))).unwrap();
    bare.write(&in_change("specs/README.md"), "- These are the specs\n");
    bare.copy().run(&format!("new x --from {CHANGE}")).passes().says("so this is a chore");
    let scenario = "- Given a book, when it is asked for, then it is held\n";
    for (name, text) in [
        ("proposal.md", scenario),
        ("proposal.md", "# Acceptance Criteria\n\n- It is held\n"),
        ("proposal.md", "| Story | Acceptance criteria |\n|---|---|\n| Hold | It is held |\n"),
        ("proposal.md", "**Acceptance criteria:** it is held.\n"),
        ("specs/loans/notes.markdown", scenario),
        ("specs/loans.spec.json", "{\"criteria\": [\"It is held\"]}"),
        ("acceptance.md", "- It is held\n"),
        ("holds.feature", "Feature: Holds\nScenario: Asked\nGiven a book\n"),
    ] {
        let project = bare.copy();
        project.write(&in_change(name), text);
        assert!(!project.run(&format!("new x --from {CHANGE}")).passes().all().contains("chore"), "{text}");
    }
    bare.write(&in_change("proposal.md"), scenario.replace('\n', "\rMore\r"));
    bare.run(&format!("new x --from {CHANGE}")).passes();
    bare.commit("Start");
    bare.merge_check().blocks("document-invalid").says("proposal.md");
}

#[test]
fn a_delta_that_fits_no_requirement_gets_a_note() {
    let project = Project::with_change();
    let (delta, note) = (in_change("specs/loans/spec.md"), "the main spec has no requirement \"Lending\"");
    assert!(!project.run(&format!("parse {delta}")).passes().all().contains("main spec"));
    project.edit(&delta, "Requirement: Lend", "Requirement: Lending");
    project.run(&format!("parse {delta}")).passes().says(note);
    project.run("lint").passes().says(note);
    project.start_from(HOLDS, CHANGE, "");
    project.merge_check().blocks("approval-missing").says(note);
}
