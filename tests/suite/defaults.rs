//! What must be safe, or possible, with no option set.

use crate::support::*;

#[test]
fn a_branch_cannot_replace_settings_that_broke_on_the_base() {
    let relaxing = |base: &str| {
        let project = Project::new();
        project.commit_file(CONFIG_PATH, base);
        project.git("switch --quiet --create relax");
        project.write(CONFIG_PATH, "schema = 1\n");
        project.draft_chore("relax", "[.countersign/config.toml]");
        project
    };
    let project = relaxing("trust = \"required\"\n");
    project.agree("relax");
    project.accept_chore("relax");
    project.merge_check().passes();

    let project = relaxing("trust = \"required\"\nunknown = 1\n");
    project.merge_check().blocks("document-invalid").says("on the base itself");
    project.run_local("merge-check --base main").blocks("document-invalid");
}

#[test]
fn a_test_of_another_capability_does_not_prove_a_criterion_with_the_same_id() {
    let verify = |other_id: &str, test: &str| {
        let billing = SIGN_IN.replace("AC-AUTH-002", other_id);
        let report = REPORT.replace("test_link_is_sent", test);
        let project =
            Project::drafted_on(&[(".countersign/specs/billing.md", &billing), ("tests/report.xml", &report)]);
        project.commit_edit(PLAN_PATH, "- AC-AUTH-7KQ2M-001: tests.test_reset.test_link_is_sent\n", "");
        project.agree(SLUG);
        project.run("verify")
    };
    verify("AC-BILLING-001", "AC-AUTH-7KQ2M-001 holds").passes();
    verify("AC-AUTH-7KQ2M-001", "AC-AUTH-7KQ2M-001 holds").blocks("criterion-unproven");
    verify("AC-AUTH-7KQ2M-001", "AUTH.AC-AUTH-7KQ2M-001 holds").passes();
}
