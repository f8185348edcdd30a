//! The real `openspec archive`, on a change with each kind of operation.

use crate::support::*;

const MORE: &str = "\n## RENAMED Requirements\n\n- FROM: `### Requirement: Fine`\n- TO: `### Requirement: Charge`\n\n\
    ## REMOVED Requirements\n\n### Requirement: Stamp\n**Reason**: Nobody reads it.\n";
const STAMP: &str =
    "\n### Requirement: Stamp\nThe system SHALL stamp a book.\n\n#### Scenario: Lent\n- **THEN** it is stamped\n";

fn archive(project: &Project) {
    let mut openspec = project.program("openspec", &format!("archive {HOLDS} --yes"));
    Outcome::from(openspec.env("OPENSPEC_TELEMETRY", "0").env("CI", "true").output().unwrap()).passes();
    assert!(!project.root.join(CHANGE).exists() && project.root.join("openspec/specs/desk/spec.md").exists());
    project.commit("Archive");
}

#[test]
fn it_passes_in_the_same_branch_and_afterwards() {
    let project = Project::with_change();
    project.git("switch --quiet main");
    project.write(MAIN_SPEC, format!("{LOANS}{STAMP}"));
    project.git("commit --quiet --all --message Stamp");
    project.git("switch --quiet --force-create feature");
    project.edit(&format!("{CHANGE}/specs/loans/spec.md"), SHORTER_LOAN, &format!("{SHORTER_LOAN}{MORE}"));
    let added = |name| format!("## ADDED Requirements\r\n\r\n{}", HOLD.replace("Hold", name).replace('\n', "\r\n"));
    project.write(&format!("{CHANGE}/specs/desk/spec.md"), added("Keep at the desk"));
    project.write(&format!("{CHANGE}/specs/mail/spec.md"), format!("## Purpose\nTell readers.\n\n{}", added("Tell")));
    project.start_from(HOLDS, CHANGE, "");
    project.agree(HOLDS);
    project.accept_part(HOLDS);

    let afterwards = project.copy();
    archive(&project);
    project.run_ci();
    afterwards.land_checked("feature");
    afterwards.git("switch --quiet --create archive");
    archive(&afterwards);
    for project in [project, afterwards] {
        project.merge_check().passes().says("verified");
        let traced = project.run("trace --junit build/junit.xml --format json").passes().json();
        let criteria = traced["ids"].as_array().unwrap().iter().filter(|it| it["is_criterion"] == true);
        assert_eq!(criteria.filter(|it| it["status"] == "passing").count(), 4, "{traced:#}");
        project.commit_edit("openspec/specs/desk/spec.md", "TBD", "Anything");
        project.merge_check().blocks("out-of-scope");
    }
}
