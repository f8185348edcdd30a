//! Grades as attested evidence, and as a baseline.

use crate::{
    shop::*,
    support::{Outcome, Project},
};

const REVIEW: &str =
    "---\nsubject: SUBJECT_FROM_THE_PACKET\nreviewer: reviewer@example.com\nisolated: true\n---\n\n## Criteria\n\n";
const VERDICTS: &str = "- AC-1: PASS. src/shop/prices.py:2\n- AC-2: PASS. src/shop/prices.py:6\n";

/// Takes `prices` through the chain under no-regression, lands it with `merge`, and starts a chore on the branch `tidy`.
fn landed(project: Project, merge: &str) -> Project {
    project.set_policy("strength_gate = 'no-regression'");
    project.agree("prices");
    project.run_ci();
    project.review("prices", &format!("{REVIEW}{VERDICTS}")).passes();
    project.approve("prices", "acceptance", "qa").passes();
    project.merge_check().passes();
    project.run("report prices").passes().says("1 kept, 1 weak").says("+ return price / count");
    project.run("brief AC-2").passes().says("record ");

    project.git("switch --quiet main");
    project.write("README.md", "# The shop\n");
    project.commit("Move on");
    project.git(merge);
    project.commit("Land prices");
    project.git("switch --quiet --create tidy");
    let spec = "---\ntitle: Tidy\nkind: chore\nowner: dev@example.com\n---\n\n## Intent\n\nTidy 1 file.\n";
    project.write(".countersign/deliveries/tidy/spec.md", spec);
    let plan = format!(
        "---\nscope: [\"src/**\", \"tests/**\"]\n---\n\n## Approach\n\nTidy.\n\n## Tasks\n\n### T1: Tidy\n\n## Final verification\n\n\
         Verify: `PYTHONPATH=src pytest -q --junitxml=build/junit.xml`\n\nReport: build/junit.xml\n\nSelect: `{PYTEST}`\n"
    );
    project.write(".countersign/deliveries/tidy/plan.md", plan);
    project.edit(TESTS, HOLLOW, "total(3, 3)");
    project.commit("Tidy");
    project.agree("tidy");
    project
}

/// The evidence is the last step before the review, so a missing review shows that the grades passed.
fn check(project: &Project) -> Outcome {
    project.commit("Edit");
    project.run_ci();
    project.merge_check()
}

#[test]
fn hollowing_or_deleting_another_delivery_s_test_is_a_regression() {
    let project = landed(python(), "merge --quiet --no-ff --no-edit prices");
    check(&project).blocks("review-missing");
    project.edit(TESTS, STRONG, "shipping(49)");
    check(&project).blocks("strength-regressed").says("AC-1 was kept when prices landed, and is now weak");
    project.edit(TESTS, "def test_shipping", "def unused");
    check(&project).blocks("strength-regressed").says("is now unproven");
}

#[test]
fn a_criterion_of_a_spec_in_another_dialect_is_guarded_too() {
    let project = python();
    project.git("rm --quiet -r .countersign/specs");
    project
        .write("tests/ACCEPTANCE.md", "## Acceptance criteria\n\n- AC-1: Shipping costs 5.\n- AC-2: 2 at 3 cost 6.\n");
    let spec = ".countersign/deliveries/prices/spec.md";
    project.edit(spec, "capability: prices\n", "");
    project.edit(spec, "requirements: [REQ-1]", "sources: [tests/ACCEPTANCE.md]");
    project.edit(PLAN, "Covers: REQ-1\n", "");
    project.commit("Sign the spec where it lies");
    let project = landed(project, "merge --quiet --squash prices");
    check(&project).blocks("review-missing");
    project.edit(TESTS, STRONG, "shipping(49)");
    check(&project).blocks("strength-regressed");
}

#[test]
fn deleting_records_erases_no_baseline() {
    let project = landed(python(), "merge --quiet --squash prices");
    check(&project).blocks("review-missing");
    project.git("switch --quiet countersign-ledger");
    project.git("rm --quiet -r */*/prices/*");
    project.git("commit --quiet --message Forget");
    project.git("switch --quiet tidy");
    project.edit(TESTS, STRONG, "shipping(49)");
    check(&project).blocks("strength-regressed");
}

#[test]
fn the_branch_cannot_choose_the_terms() {
    let project = python();
    project.set_policy("strength_gate = 'all-kept'");
    project.write(".countersign/config.toml", "strength_gate = 'off'\nstrength_threshold = 2\nstrength_cap = 1\n");
    project.edit(PLAN, "\"src/**\"", "\"src/**\", \".countersign/config.toml\"");
    project.edit(TESTS, HOLLOW, "assert total(2, 3) == 6");
    project.commit("Ask for less");
    project.agree("prices");
    check(&project).blocks("review-missing");
    project.edit(TESTS, "total(2, 3) == 6", "total(2, 3)");
    check(&project).blocks("strength-short").says("AC-2 is weak").says("mutants-unkilled");
}
