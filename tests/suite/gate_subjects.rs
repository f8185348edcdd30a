//! The gate's cases on subjects: what a signature binds, and what documents must say.

use std::fs;
#[cfg(unix)]
use std::os::unix::fs::PermissionsExt;

use crate::support::*;

const CONTRACT_PATH: &str = ".countersign/contract.md";
const SCOPE: &str = r#"scope: ["src/**", "tests/**"]"#;

/// Both `approve` and the gate refuse the edited document, even once it is signed by hand.
#[track_caller]
fn assert_unfit((path, old, new): (&str, &str, &str), code: &str) {
    let project = Project::accepted();
    project.commit_edit(path, old, new);
    project.approve(SLUG, "plan", "architect").blocks(code);
    if code != "document-invalid" {
        project.approve_by_hand("spec", "product");
        project.approve_by_hand("plan", "architect");
    }
    project.merge_check().blocks(code);
}

/// Accepted, in a living spec that the base already has with another requirement.
fn beside_another_requirement() -> Project {
    let base = format!("# auth\n\nAbout accounts.\n\n{SIGN_IN}");
    let project = Project::drafted_on(&[(LIVING_PATH, &base)]);
    project.write(LIVING_PATH, base + LIVING.strip_prefix("# auth\n").unwrap());
    project.git("commit --quiet --all --amend --no-edit");
    project.after(|it| it.take_through(SLUG))
}

fn under_contract(rules: &str) -> Project {
    Project::drafted_on(&[(CONTRACT_PATH, &format!("# Contract\n\n```rules\n{rules}\n```\n"))])
}

#[test]
fn sub_01_the_spec_plan_or_risk_changes_after_approval() {
    for (path, old, new, part) in [
        (SPEC_PATH, "30 minutes", "40 minutes", "spec.md"),
        (SPEC_PATH, "risk: normal", "risk: low", "spec.md"),
        (LIVING_PATH, "31 minutes", "41 minutes", "REQ-AUTH-7KQ2M-001"),
        (PLAN_PATH, "single-use", "reusable", "plan.md"),
    ] {
        let project = Project::accepted();
        project.commit_edit(path, old, new);
        project.merge_check().blocks("approval-stale").says(&format!("{part} changed since"));
    }
}

#[test]
fn sub_01_the_contract_changes_only_with_an_approved_decision() {
    let project = under_contract("forbid-path \"src/*.py\"");
    project.edit(PLAN_PATH, "\"src/**\"", "\"src/**\", \".countersign/contract.md\", \".countersign/decisions/**\"");
    project.commit_edit(CONTRACT_PATH, "*.py", "*.rb");
    project.agree(SLUG);
    project.merge_check().blocks("decision-missing");

    project.commit_file(".countersign/decisions/DEC-001-python.md", "# DEC-001: Use Python\n\nThe team knows it.\n");
    project.run_ci();
    project.review(SLUG, REVIEW).passes();
    project.approve(SLUG, "acceptance", "qa").blocks("approval-missing");
    project.approve_by_hand("acceptance", "qa");
    project.merge_check().blocks("approval-missing").says("decision:DEC-001");
    project.approve(SLUG, "decision:DEC-001", "product").blocks("role-mismatch");
    project.approve(SLUG, "decision:DEC-001", "architect").passes();
    project.merge_check().passes();

    project.commit_edit(CONTRACT_PATH, "*.rb", "*.go");
    project.merge_check().blocks("approval-stale").says("contract.md changed since architect@example.com signed");
}

#[test]
fn sub_02_a_status_field_stands_for_no_record() {
    let project = Project::accepted();
    project.git(&format!("branch --quiet --delete --force {LEDGER}"));
    project.commit_edit(SPEC_PATH, "risk:", "status: approved\nrisk:");
    project.merge_check().blocks("document-invalid").says("status");
    project.run_local("merge-check --base main").blocks("document-invalid");
}

#[test]
fn sub_03_content_changes_between_being_shown_and_being_signed() {
    let project = Project::accepted();
    let approve = format!("approve {SLUG} spec --key ../product --subject {}", project.subject_of("spec"));
    project.run(&approve).passes();
    let (shown, ledger) = (project.approval("spec", "product"), project.git(&format!("rev-parse {LEDGER}")));
    project.commit_edit(SPEC_PATH, "30 minutes", "40 minutes");
    project.run(&approve).blocks("subject-changed");
    project.run("approve password-reset spec --key ../product").cannot_judge("--subject");
    assert_eq!(project.git(&format!("rev-parse {LEDGER}")), ledger);
    project.file_record(&project.sign_by_hand(shown, "product").text());
    project.merge_check().blocks("approval-stale");
}

#[test]
fn sub_04_an_unlisted_requirement_is_added_edited_or_dropped() {
    let project = beside_another_requirement();
    for new in [format!("{SIGN_IN}\n{}", SIGN_IN.replace("002", "003")), SIGN_IN.replace("200", "204"), String::new()] {
        project
            .copy()
            .after(|it| it.commit_edit(LIVING_PATH, SIGN_IN, &new))
            .merge_check()
            .blocks("requirement-unlisted");
    }
}

#[test]
fn sub_05_a_criterion_or_a_check_is_lacking() {
    assert_unfit((LIVING_PATH, &LIVING[LIVING.find("####").unwrap()..], ""), "criteria-missing");
    assert_unfit((PLAN_PATH, "Manual: AC-AUTH-7KQ2M-003", ""), "criterion-unmapped");
    assert_unfit((PLAN_PATH, "Covers: REQ-AUTH-7KQ2M-001", ""), "task-missing");
}

#[test]
fn sub_05_an_id_is_repeated_or_dangling() {
    assert_unfit((LIVING_PATH, "7KQ2M-002", "7KQ2M-001"), "document-invalid");
    assert_unfit((SPEC_PATH, "requirements:", "requirements:\n  - REQ-AUTH-7KQ2M-001"), "id-repeated");
    assert_unfit((SPEC_PATH, "requirements:", "requirements:\n  - REQ-AUTH-404"), "id-dangling");
    assert_unfit((PLAN_PATH, "Tests: ", "Tests: AC-AUTH-404, "), "id-dangling");
}

#[test]
fn sub_06_the_spec_is_unfinished_or_unmeasurable() {
    assert_unfit(
        (SPEC_PATH, "## Out of scope", "## Open questions\n\n- [ ] How long?\n\n## Out of scope"),
        "unfinished",
    );
    assert_unfit((LIVING_PATH, "answers 410", "answers TBD"), "unfinished");
    assert_unfit((LIVING_PATH, "and keeps the password", "within a few seconds"), "unmeasurable");
}

#[test]
fn sub_07_the_scope_is_absent_or_admits_everything() {
    assert_unfit((PLAN_PATH, SCOPE, "scope: []"), "scope-missing");
    assert_unfit((PLAN_PATH, SCOPE, r#"scope: ["**"]"#), "scope-too-broad");
    assert_unfit((PLAN_PATH, SCOPE, r#"scope: ["*", "*/**"]"#), "scope-too-broad");
}

#[test]
fn sub_08_a_file_outside_the_scope_is_added_edited_or_deleted() {
    for (path, content) in [("deploy.sh", Some("true\n")), ("README.md", Some("# Other\n")), ("README.md", None)] {
        let project = Project::accepted();
        content.map_or_else(|| fs::remove_file(project.root.join(path)).unwrap(), |text| project.write(path, text));
        project.commit("Stray");
        project.run_ci();
        project.approve(SLUG, "acceptance", "qa").blocks("out-of-scope");
        project.approve_by_hand("acceptance", "qa");
        project.merge_check().blocks("out-of-scope").says(path);
    }
}

#[test]
fn sub_09_a_fix_brings_new_behaviour_or_no_regression_test() {
    let (start, end) = (LIVING.find("#### AC-AUTH-7KQ2M-002").unwrap(), LIVING.find("#### AC-AUTH-7KQ2M-003").unwrap());
    let regression = &LIVING[start..end];
    let fix = Project::drafted_on(&[(LIVING_PATH, &LIVING.replace(regression, ""))]);
    fix.edit("../policy.toml", "schema = 1", "schema = 1\nrequire_proof = false");
    fix.commit_edit(SPEC_PATH, "risk:", "kind: fix\nrisk:");
    fix.take_through(SLUG);

    let project = fix.copy();
    project.write(LIVING_PATH, format!("{LIVING}\n{SIGN_IN}"));
    project.commit_edit(SPEC_PATH, "requirements:", "requirements:\n  - REQ-AUTH-002");
    project.merge_check().blocks("kind-mismatch").says("exactly one requirement");

    let project = fix.copy();
    project.commit_edit(LIVING_PATH, regression, "");
    project.merge_check().blocks("kind-mismatch").says("no regression criterion");

    fix.commit_edit(PLAN_PATH, "- AC-AUTH-7KQ2M-002: tests/test_reset.py::test_old_link_is_refused", "");
    fix.agree(SLUG);
    fix.run("verify").blocks("criterion-unproven").says("AC-AUTH-7KQ2M-002");
}

#[test]
#[cfg(unix)]
fn sub_10_an_architecture_rule_is_broken_or_cannot_inspect_a_file() {
    let rules = "forbid-path \"**/*.pem\"\nforbid-pattern \"src/**\" \"import requests\"\n\
                 dependencies \"**/package.json\" react\nrequire-command \"sh tests/run.sh\"";
    let project = under_contract(rules);
    project.commit_file("src/package.json", r#"{"dependencies": {"react": "1"}}"#);
    project.take_through(SLUG);
    let breached = |project: Project, path: &str| {
        project.commit("Breach");
        project.approve(SLUG, "acceptance", "qa").blocks("contract-breach");
        project.merge_check().blocks("contract-breach").says(path);
    };
    for (path, content) in [
        ("src/key.pem", "secret"),
        ("src/reset.py", "\0\nimport requests\n"),
        ("src/package.json", r#"{"dependencies": {"left-pad": "1"}}"#),
        ("src/package.json", "{"),
    ] {
        breached(project.copy().after(|it| it.write(path, content)), path);
    }
    breached(project.after(|it| it.link("src/linked.py", "../README.md")), "src/linked.py");
}

#[test]
fn sub_10_the_policys_own_rules_hold_with_no_contract() {
    let project = Project::accepted();
    project.set_policy("contract_rules = ['forbid-pattern \"src/**\" \"return 500\"']");
    project.merge_check().passes();
    project.edit("../policy.toml", "return 500", "return 410");
    project.merge_check().blocks("contract-breach");
    project.approve(SLUG, "acceptance", "qa").blocks("contract-breach");
}

#[test]
#[cfg(unix)]
fn sub_11_only_an_executable_bit_changes() {
    for (path, code) in
        [("src/reset.py", "approval-stale"), ("tests/run.sh", "approval-stale"), (PLAN_PATH, "not-plain-file")]
    {
        let project = Project::accepted();
        fs::set_permissions(project.root.join(path), fs::Permissions::from_mode(0o755)).unwrap();
        project.commit("Make it executable");
        project.merge_check().blocks(code).says(path);
    }
}

#[test]
#[cfg(unix)]
fn sub_12_a_link_is_retargeted_or_takes_a_files_place() {
    for (path, target) in [("src/link", "../README.md"), ("src/name", "reset.py")] {
        let project = Project::drafted();
        project.link("src/link", "reset.py");
        project.commit_file("src/name", "reset.py");
        project.take_through(SLUG);
        project.link(path, target);
        project.commit("Link");
        project.merge_check().blocks("approval-stale").says(&format!("{path} changed since"));
    }
}

#[test]
fn sub_13_a_submodules_commit_or_address_changes() {
    let project = Project::drafted();
    let pin = |project: &Project, digit: &str| {
        project.git(&format!("update-index --add --cacheinfo 160000,{},src/vendor", digit.repeat(40)));
        project.commit("Pin");
    };
    fs::create_dir(project.root.join("src/vendor")).unwrap();
    project.write(".gitmodules", "[submodule \"vendor\"]\npath = src/vendor\nurl = https://example.com/good\n");
    project.edit(PLAN_PATH, "\"src/**\"", "\"src/**\", \".gitmodules\"");
    pin(&project, "1");
    project.take_through(SLUG);
    project.copy().after(|it| pin(it, "2")).merge_check().blocks("approval-stale").says("src/vendor changed since");
    project.commit_edit(".gitmodules", "good", "evil");
    project.merge_check().blocks("approval-stale").says(".gitmodules changed since");
}

#[test]
fn sub_14_writing_records_leaves_the_subjects_as_they_were() {
    let project = Project::drafted();
    let agreed = || ["spec", "plan"].map(|phase| project.subject_of(phase));
    let reviewed = || project.run("review password-reset --format json").passes().json()["subject"].clone();
    let before = (agreed(), reviewed());
    project.take_through(SLUG);
    let acceptance = project.record("acceptance").1.statement()["subject"][0]["digest"]["sha256"].clone();
    project.run_ci();
    project.review(SLUG, REVIEW).passes();
    project.run("deliver password-reset --key ../release").passes();
    assert_eq!((agreed(), reviewed()), before);
    assert_eq!(project.subject_of("acceptance"), acceptance);
}

#[test]
fn sub_15_someone_elses_requirement_lands_in_the_same_document() {
    let project = beside_another_requirement();
    project.on_main(|it| {
        it.commit_edit(
            LIVING_PATH,
            "### REQ",
            &format!("{}\n### REQ", SIGN_IN.replace("002", "003").replace("Sign in", "Sign out").replace("200", "204")),
        )
    });
    project.merge_check().passes();
    project.git("rebase --quiet main");
    project.run_ci();
    project.merge_check().passes();
}

#[test]
fn sub_16_text_outside_any_requirement_changes() {
    let other = ".countersign/specs/billing.md";
    let project = Project::drafted_on(&[(other, "# billing\n\nPrices include tax.\n")]);
    project.take_through(SLUG);
    project.commit_edit(other, "include", "exclude");
    project.merge_check().blocks("spec-text-unclaimed").says(other);

    let project = beside_another_requirement();
    project.commit_edit(LIVING_PATH, "About accounts.", "None of this applies.");
    project.merge_check().blocks("approval-stale").says("outside text auth");
}
