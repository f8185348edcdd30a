//! What must be safe, or possible, with no option set.

use crate::support::*;

#[test]
fn settings_that_broke_on_the_base_can_be_mended_and_nothing_rides_along() {
    let project = Project::new();
    project.commit_file(CONFIG_PATH, "trust = requierd\n");
    project.git("switch --quiet --create mend");
    project.write(CONFIG_PATH, "trust = \"required\"\n");
    project.draft_chore("mend", "[.countersign/config.toml, src/**]");
    project.merge_check().blocks("approval-missing");
    project.agree("mend");
    project.accept_chore("mend");
    project.merge_check().passes();
    project.run_local("merge-check --base main").blocks("policy-required");

    project.commit_file("src/rider.py", "");
    project.merge_check().blocks("document-invalid").says("on the base").says("changes nothing else");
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
