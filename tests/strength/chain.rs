//! Grades as attested evidence, and as a baseline.

use crate::{
    shop::*,
    support::{Outcome, Project},
};

const REVIEW: &str =
    "---\nsubject: SUBJECT_FROM_THE_PACKET\nreviewer: reviewer@example.com\nisolated: true\n---\n\n## Criteria\n\n";
const ACCEPTANCE: &str = "tests/ACCEPTANCE.md";
const SHIPPING: &str = "- AC-1: Shipping costs 5.\n";
const SQUASH: &str = "merge --quiet --squash prices";
const VERDICTS: &str = "- AC-1: PASS. src/shop/prices.py:2\n- AC-2: PASS. src/shop/prices.py:6\n";

/// Takes `prices` through the chain under no-regression, lands it with `merge`, and starts a chore on the branch `tidy`.
fn landed(project: Project, merge: &str) -> Project {
    land(accepted(project), merge)
}

fn accepted(project: Project) -> Project {
    project.set_policy("strength_gate = 'no-regression'");
    project.agree("prices");
    project.run_ci();
    project.review("prices", &format!("{REVIEW}{VERDICTS}")).passes();
    project.approve("prices", "acceptance", "qa").passes();
    project.merge_check().passes();
    project.run("report prices").passes().says("1 kept, 1 weak").says("+ return price / count");
    project.run("brief AC-2").passes().says("record ");
    project
}

fn land(project: Project, merge: &str) -> Project {
    project.git("switch --quiet main");
    project.write("README.md", "# The shop\n");
    project.commit("Move on");
    project.git(merge);
    project.commit("Land prices");
    project.git("switch --quiet --create tidy");
    let spec = "---\ntitle: Tidy\nkind: chore\nowner: dev@example.com\n---\n\n## Intent\n\nTidy 1 file.\n";
    project.write(".countersign/deliveries/tidy/spec.md", spec);
    let plan = format!(
        "---\nscope: [\"src/**\", \"tests/**\", \"*.*\"]\n---\n\n## Approach\n\nTidy.\n\n## Tasks\n\n### T1: Tidy\n\n## Final verification\n\n\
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
    check(&project).blocks("approval-missing");
    project.edit(TESTS, STRONG, "shipping(49)");
    check(&project).blocks("strength-regressed").says("AC-1 was kept when prices landed, and is now weak");
    project.edit(TESTS, "def test_shipping", "def unused");
    check(&project).blocks("strength-regressed").says("is now unproven");
}

#[test]
fn deleting_one_of_a_criterion_s_tests_leaves_its_mutants_unreached() {
    let project = python();
    project.edit(CODE, "price * count\n", "price * count\n\n\ndef currency():\n    return 'EUR'\n");
    project.edit(TESTS, "def test_total", "def test_currency():\n    assert currency() == 'EUR'\n\n\ndef test_total");
    project.edit(PLAN, "`test_shipping`", "`test_shipping`, `test_currency`");
    project.commit("Name the currency");
    let project = landed(project, SQUASH);
    check(&project).blocks("approval-missing");
    let graded = || project.run("brief AC-1 --format json").passes().json();
    let before = graded();
    project.edit(TESTS, "def test_shipping", "def unused");
    check(&project).blocks("strength-regressed").says("AC-1 was kept when prices landed, and is now weak");
    let after = graded();
    assert_eq!([&after["mutants"]["killed"], &after["mutants"]["unreached"]], [1, 5], "its result, and four edits");
    assert_eq!((edited_lines(&after["survivors"]).len(), &after["tried"]), (5, &before["tried"]));
}

#[test]
fn expecting_a_test_to_fail_is_a_regression() {
    let project = python();
    let other = "def test_some_shipping():\n    assert callable(shipping)\n\n\ndef test_total";
    project.edit(TESTS, "def test_total", other);
    project.edit(PLAN, "`test_shipping`", "`test_shipping`, `test_some_shipping`");
    project.commit("Test more");
    let project = landed(project, SQUASH);
    check(&project).blocks("approval-missing");
    project.edit(TESTS, "def test_shipping", "import pytest\n@pytest.mark.xfail\ndef test_shipping");
    check(&project).blocks("strength-regressed").says("AC-1 was kept when prices landed, and is now weak");
}

#[test]
fn a_renamed_function_is_graded_on_its_new_mutants() {
    let project = landed(python(), SQUASH);
    project.edit(CODE, "def shipping", "def postage");
    project.edit(TESTS, STRONG, &STRONG.replace("shipping", "postage"));
    check(&project).blocks("approval-missing");
    project.edit(TESTS, " == (5, 0)", "");
    check(&project).blocks("strength-regressed").says("AC-1 was kept when prices landed, and is now weak");
}

#[test]
fn a_run_of_a_change_that_never_landed_is_no_baseline() {
    for merge in [SQUASH, "cherry-pick main..prices"] {
        let project = python();
        project.edit(CODE, "price * count\n", "price * count  # before tax\n");
        project.commit("Explain");
        let project = accepted(project);
        project.edit(TESTS, STRONG, "shipping(49)");
        project.commit("Try something");
        // Runs are dated to the second.
        std::thread::sleep(std::time::Duration::from_secs(1));
        project.run_ci();
        project.git("reset --quiet --hard HEAD~");
        let project = land(project, merge);
        check(&project).blocks("approval-missing");
        project.edit(TESTS, STRONG, "shipping(49)");
        check(&project).blocks("strength-regressed").says("AC-1 was kept");
    }
}

/// Like [`landed`], with the criteria in `ACCEPTANCE`.
fn sourced() -> Project {
    let project = python();
    project.git("rm --quiet -r .countersign/specs");
    project.write(ACCEPTANCE, format!("## Acceptance criteria\n\n{SHIPPING}- AC-2: 2 at 3 cost 6.\n"));
    let spec = ".countersign/deliveries/prices/spec.md";
    project.edit(spec, "capability: prices\n", "");
    project.edit(spec, "requirements: [REQ-1]", &format!("sources: [{ACCEPTANCE}]"));
    project.edit(PLAN, "Covers: REQ-1\n", "");
    project.commit("Sign the spec where it lies");
    landed(project, SQUASH)
}

/// Edits the chore's own documents, and has them signed again.
fn replan(project: &Project, edits: &[(&str, &str, &str)]) {
    for (file, old, new) in edits {
        project.edit(&format!(".countersign/deliveries/tidy/{file}"), old, new);
    }
    project.commit("Plan again");
    project.agree("tidy");
}

#[test]
fn a_criterion_of_a_spec_in_another_dialect_is_guarded_too() {
    let project = sourced();
    check(&project).blocks("approval-missing");
    project.edit(TESTS, STRONG, "shipping(49)");
    check(&project).blocks("strength-regressed");
}

#[test]
fn only_a_delivery_that_lists_a_spec_removes_a_criterion_from_it() {
    let project = sourced();
    project.git(&format!("checkout --quiet main -- {TESTS}"));
    project.edit(ACCEPTANCE, "costs 5", "costs five");
    check(&project).blocks("approval-missing");
    project.edit(ACCEPTANCE, "- AC-1: Shipping costs five.\n", "");
    check(&project).blocks("strength-regressed").says("AC-1 was kept when prices landed, and is no longer graded");
    let (sources, proof) = (format!("sources: [{ACCEPTANCE}]\nowner:"), "Proof:\n- AC-2: `test_total`\n\nSelect:");
    let task = ("plan.md", "T1: Tidy\n", "T1: Tidy\n\nTests: AC-2\n");
    replan(&project, &[("spec.md", "owner:", &sources), ("plan.md", "Select:", proof), task]);
    check(&project).blocks("review-missing");
}

#[test]
fn only_a_delivery_that_names_a_spec_deletes_it() {
    let project = sourced();
    check(&project).blocks("approval-missing");
    project.git(&format!("rm --quiet {ACCEPTANCE}"));
    check(&project).blocks("strength-regressed").says("no longer graded");
    replan(&project, &[("spec.md", "Tidy 1 file.", &format!("Retire 1 file, {ACCEPTANCE}."))]);
    check(&project).blocks("approval-missing");
}

#[test]
fn two_specs_with_one_id_keep_their_own_baselines() {
    let project = sourced();
    project.write("tests/TOTALS.md", "## Acceptance criteria\n\n- AC-1: 3 at 3 cost 9.\n");
    let proof = ("plan.md", "Select:", "Proof:\n- AC-1: `test_total`\n\nSelect:");
    let task = ("plan.md", "T1: Tidy\n", "T1: Tidy\n\nTests: AC-1\n");
    replan(&project, &[("spec.md", "owner:", "sources: [tests/TOTALS.md]\nowner:"), proof, task]);
    check(&project).blocks("review-missing");
    project.edit(TESTS, STRONG, "shipping(49)");
    check(&project).blocks("strength-regressed").says("PRICES.AC-1 was kept when prices landed, and is now weak");
}

#[test]
fn hollowing_what_tests_share_is_a_regression() {
    let helper = "def same(a, b):\n    assert a == b\n";
    for (path, text, test) in [
        ("tests/conftest.py", format!("import builtins\n{helper}builtins.same = same\n"), "pass"),
        ("tests/checks.py", helper.into(), "from checks import same"),
        ("tests/test_other.py", format!("{helper}def test_other():\n    pass\n"), "from test_other import same"),
    ] {
        let project = python();
        project.write(path, text);
        project.edit(TESTS, STRONG, &format!("{test}\n    same((shipping(49), shipping(50)), (5, 0))"));
        project.commit("Share a check");
        let project = landed(project, SQUASH);
        project.git(&format!("checkout --quiet main -- {TESTS}"));
        project.edit(path, "a == b", "b == a");
        check(&project).blocks("approval-missing");
        project.edit(path, "b == a", "a or b");
        check(&project).blocks("strength-regressed").says("AC-1 was kept");
    }
}

#[test]
fn a_test_that_is_older_than_its_criterion_is_guarded() {
    let project = python();
    project.git("switch --quiet main");
    project.git(&format!("checkout --quiet prices -- {TESTS}"));
    project.commit("Test first");
    project.git("switch --quiet prices");
    project.git("rebase --quiet main");
    let project = landed(project, SQUASH);
    check(&project).blocks("approval-missing");
    project.edit(TESTS, STRONG, "shipping(49)");
    check(&project).blocks("strength-regressed");
}

#[test]
fn criteria_that_the_plan_s_runner_cannot_find_are_run_as_they_landed() {
    let project = landed(python(), SQUASH);
    project.write("tests/other.test.js", "require('node:test')('other', () => {})\n");
    replan(&project, &[("plan.md", &format!("Select: `{PYTEST}"), &format!("Select: `{NODE}"))]);
    check(&project).blocks("approval-missing");
    project.edit(TESTS, STRONG, "shipping(49)");
    check(&project).blocks("strength-regressed").says("is now weak");
}

#[test]
fn deleting_records_erases_no_baseline() {
    let project = landed(python(), SQUASH);
    check(&project).blocks("approval-missing");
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

/// Lands `prices` with evidence as an older method wrote it, which called the hollow test `kept`.
fn landed_by(method: Option<u32>) -> Project {
    let project = python();
    project.set_policy("strength_gate = 'no-regression'");
    project.agree("prices");
    Outcome::from(project.command("verify --out ../run.json").env("CI", "true").output().unwrap()).passes();
    let mut run: serde_json::Value =
        serde_json::from_slice(&std::fs::read(project.outside("run.json")).unwrap()).unwrap();
    let strength = run["runs"][0]["evidence"]["strength"].as_object_mut().unwrap();
    assert_eq!(strength.remove("method"), Some(3.into()));
    strength.extend(method.map(|method| ("method".into(), method.into())));
    strength["criteria"][1]["strength"] = "kept".into();
    std::fs::write(project.outside("run.json"), run.to_string()).unwrap();
    project.run("attest --evidence ../run.json --key ../ci --run-url https://ci.example.com/runs/1").passes();
    project.review("prices", &format!("{REVIEW}{VERDICTS}")).passes();
    project.approve("prices", "acceptance", "qa").passes();
    project.run("report prices").passes().says("2 kept").says(method.map_or("of up to 12", |_| "a wrong value"));
    land(project, SQUASH)
}

#[test]
fn a_change_of_method_is_no_regression_and_hides_none() {
    for project in [None, Some(2)].map(landed_by) {
        check(&project).blocks("approval-missing");
        let brief = project.run("brief AC-2 --format json").passes().json();
        assert_eq!([&brief["baseline"]["strength"], &brief["on_base"], &brief["strength"]], ["kept", "weak", "weak"]);
        project.edit(TESTS, STRONG, "shipping(49)");
        check(&project).blocks("strength-regressed").says("AC-1 was kept");
    }
}

#[test]
fn a_plan_needs_no_select_line_for_a_runner_that_is_recognised() {
    let project = python();
    project.edit(PLAN, &format!("Select: `{PYTEST}`\n"), "");
    project.commit("Leave the runner unsaid");
    let project = landed(project, SQUASH);
    check(&project).blocks("approval-missing");
    project.edit(TESTS, STRONG, "shipping(49)");
    check(&project).blocks("strength-regressed");
}
