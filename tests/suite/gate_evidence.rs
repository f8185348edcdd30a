//! The gate's cases on evidence.

use std::fs;

use serde_json::{Value, json};

use crate::support::*;

const SCRIPT: &str = "tests/run.sh";
const REPORT_PATH: &str = "tests/report.xml";
const CASE: &str = r#"<testcase classname="tests.test_reset" name="test_link_is_sent"/>"#;

/// Accepted, and then changed so that it needs another run.
fn with_file(path: &str, content: impl AsRef<[u8]>) -> Project {
    Project::accepted().after(|it| it.commit_file(path, content))
}

/// The report, with the first criterion's case given more attributes and children.
fn case_with(attributes: &str, children: &str) -> String {
    REPORT.replace(CASE, &CASE.replace("/>", &format!(" {attributes}>{children}</testcase>")))
}

/// `verify` blocks, and `attest` then signs nothing.
#[track_caller]
fn assert_run_fails(project: &Project, code: &str, cause: &str) {
    project.run("verify").blocks(code).says(cause);
    project.run(ATTEST).exits(1);
    assert_eq!(project.records().iter().filter(|(_, record)| record.kind() == "evidence").count(), 1);
}

/// The gate's verdict when the only evidence is signed by CI by hand, first as it was and then as edited.
fn with_evidence(edit: impl FnOnce(&mut Value)) -> Outcome {
    let project = Project::accepted();
    let mut statement = project.forget("evidence").statement();
    let judge = |project: Project, statement: &Value| {
        project.file_record(&project.sign_by_hand(statement, "ci").text());
        project.merge_check()
    };
    judge(project.copy(), &statement).passes();
    edit(&mut statement["predicate"]);
    judge(project, &statement)
}

/// What `attest` makes of a good run's file, first as it was and then as edited.
fn attest_edited(edit: impl FnOnce(&mut Value)) -> Outcome {
    let project = Project::accepted();
    let attest = format!("{ATTEST} --evidence ../run.json");
    project.run("verify --out ../run.json").passes();
    project.run(&attest).passes();
    let mut file: Value = serde_json::from_slice(&fs::read(project.outside("run.json")).unwrap()).unwrap();
    edit(&mut file["runs"][0]);
    project.write("../run.json", file.to_string());
    project.run(&attest)
}

#[test]
fn evi_01_evidence_is_absent_or_of_another_tree() {
    Project::accepted().after(|it| drop(it.forget("evidence"))).merge_check().blocks("evidence-missing");
    let project = Project::accepted();
    project.set_policy("exempt_paths = [\"docs/**\"]");
    project.commit_file("docs/guide.md", "Guide\n");
    project.merge_check().blocks("evidence-stale").says("another tree");
    project.run(ATTEST).blocks("evidence-stale");
}

#[test]
fn evi_01_the_run_failed_or_timed_out() {
    assert_run_fails(&with_file(SCRIPT, "exit 3\n"), "evidence-failed", "exited with 3");
    let project = with_file(SCRIPT, "sleep 600\n");
    project.run("verify --timeout 1").blocks("evidence-failed").says("timed out");
    project.run(ATTEST).blocks("evidence-failed");
    with_evidence(|run| run["commands"][0]["exitCode"] = json!(3)).blocks("evidence-failed").says("exited with 3");
    with_evidence(|run| run["commands"][0]["exitCode"] = Value::Null).blocks("evidence-failed").says("did not finish");
}

#[test]
fn evi_02_no_enrolled_ci_identity_signed_it() {
    let project = Project::accepted();
    project.make_key("stranger");
    let payload = project.forget("evidence").payload;
    project
        .copy()
        .after(|it| drop(it.file_record(&Envelope::unsigned(&payload).text())))
        .merge_check()
        .blocks("record-unsigned");
    for (key, code) in [("stranger", "signer-unknown"), ("qa", "role-mismatch")] {
        let project = project.copy();
        project.run(&ATTEST.replace("../ci", &format!("../{key}"))).blocks(code);
        project.file_record(&project.sign_by_hand(&payload, key).text());
        project.merge_check().blocks(code);
    }
}

#[test]
fn evi_03_other_commands_ran_than_the_approved_ones() {
    let cause = "not the plan's";
    attest_edited(|run| run["evidence"]["commands"][0]["command"] = json!("true"))
        .blocks("evidence-failed")
        .says(cause);
    with_evidence(|run| run["commands"][0]["command"] = json!("true")).blocks("evidence-failed").says(cause);
    with_evidence(|run| run["commands"] = json!([])).blocks("evidence-failed").says(cause);
}

#[test]
fn evi_04_a_mandatory_commands_failure_is_swallowed() {
    for wrapped in ["sh tests/run.sh || true", "sh tests/run.sh; true", "echo sh tests/run.sh"] {
        let project = Project::accepted();
        project.set_policy("contract_rules = ['require-command \"sh tests/run.sh\"']");
        project.merge_check().passes();
        project.commit_edit(PLAN_PATH, "sh tests/run.sh", wrapped);
        project.approve(SLUG, "plan", "architect").blocks("command-required");
        project.approve_by_hand("plan", "architect");
        project.merge_check().blocks("command-required");
    }
}

#[test]
fn evi_05_the_stated_outcome_disagrees_with_the_exit_codes_or_the_report() {
    attest_edited(|run| run["evidence"]["commands"][0]["exitCode"] = json!(1)).blocks("evidence-failed");
    attest_edited(|run| run["evidence"]["totals"]["passed"] = json!(9)).blocks("evidence-failed").says("totals");
    with_evidence(|run| run["totals"]["failed"] = json!(1)).blocks("evidence-failed");
    let failing = REPORT.replace(CASE, &format!("{CASE}<testcase name=\"other\"><failure/></testcase>"));
    assert_run_fails(&with_file(REPORT_PATH, failing), "evidence-failed", "failures");
}

#[test]
fn evi_06_the_run_alters_its_sources() {
    for (command, path) in [
        ("echo >> src/reset.py", "src/reset.py"),
        ("touch src/new.py", "src/new.py"),
        ("rm README.md", "README.md"),
        ("git update-index --assume-unchanged src/reset.py && echo >> src/reset.py", "src/reset.py"),
        ("echo >> src/reset.py && git commit -qam Sneak", "src/reset.py"),
    ] {
        let project = Project::accepted();
        project.commit_edit(SCRIPT, "mkdir", &format!("{command}\nmkdir"));
        assert_run_fails(&project, "run-invalid", path);
    }
    let project = Project::accepted();
    project.edit("src/reset.py", "410", "411");
    project.run("verify").blocks("run-invalid").says("not the commit being judged");
}

#[test]
fn evi_07_a_log_or_report_is_missing_or_altered() {
    let digest = |run: &Value, pointer: &str| run.pointer(pointer).unwrap().as_str().unwrap().to_owned();
    let (log, report) = ("/evidence/commands/0/log", "/evidence/reports/0/sha256");
    for (one, other) in [(log, report), (report, log)] {
        let remove = |run: &mut Value| {
            let name = digest(run, one);
            run["attachments"].as_object_mut().unwrap().remove(&name).unwrap();
        };
        attest_edited(remove).blocks("run-invalid").says("it is missing");
        let swap = |run: &mut Value| {
            let (name, content) = (digest(run, one), run["attachments"][digest(run, other)].clone());
            run["attachments"][name] = content;
        };
        attest_edited(swap).blocks("run-invalid").says("does not match its digest");
    }
}

#[test]
fn evi_08_the_report_is_a_leftover_committed_a_link_or_outside() {
    for (script, cause) in [
        ("true", "wrote no report"),
        ("cp tests/report.xml build/junit.xml && touch -t 200001010000 build/junit.xml", "older than this run"),
        ("ln -s ../tests/report.xml build/junit.xml", "symbolic link"),
        (
            "mv build .git/elsewhere && ln -s .git/elsewhere build && cp tests/report.xml build/junit.xml",
            "behind the symbolic link",
        ),
    ] {
        assert_run_fails(&with_file(SCRIPT, script), "run-invalid", cause);
    }
    let project = Project::accepted();
    project.git("add --force build/junit.xml");
    project.commit("Commit the report");
    assert_run_fails(&project, "run-invalid", "is committed");
    for outside in ["../junit.xml", "/junit.xml"] {
        let project = Project::accepted();
        project.commit_edit(PLAN_PATH, "build/junit.xml", outside);
        project.merge_check().blocks("document-invalid").says(outside);
    }
}

#[test]
fn evi_09_a_criterions_test_is_absent_skipped_or_failed_in_one_variant() {
    let variants = |child: &str| {
        let variant = |number: u8| CASE.replace("sent\"/>", &format!("sent[{number}]\">"));
        REPORT.replace(CASE, &format!("{}</testcase>{}{child}</testcase>", variant(1), variant(2)))
    };
    with_file(REPORT_PATH, variants("")).run_ci();
    for (report, code, cause) in [
        (REPORT.replace(CASE, ""), "criterion-unproven", "not-run"),
        (case_with("", "<skipped/>"), "criterion-unproven", "skipped"),
        (variants("<skipped/>"), "criterion-unproven", "skipped"),
        (variants("<failure/>"), "evidence-failed", "failures"),
    ] {
        assert_run_fails(&with_file(REPORT_PATH, report), code, cause);
    }
    with_evidence(|run| run["tests"] = json!([])).blocks("criterion-unproven");
    for (outcome, code) in [("skipped", "criterion-unproven"), ("failed", "evidence-failed")] {
        with_evidence(|run| run["tests"][0]["outcome"] = json!(outcome)).blocks(code);
    }
}

#[test]
fn evi_10_the_run_is_for_another_plan() {
    let other = json!("0".repeat(64));
    attest_edited(|run| run["evidence"]["planSubject"] = other.clone()).blocks("evidence-stale");
    with_evidence(|run| run["planSubject"] = other).blocks("evidence-stale").says("another version");
}

#[test]
fn evi_11_attest_signs_nothing_that_the_ledger_or_the_branch_supplies() {
    let project = Project::accepted();
    project.run("verify --out ../run.json").passes();
    project.file_record(&Envelope::unsigned(project.forget("evidence").payload).text());
    fs::remove_dir_all(project.root.join(".git/countersign")).unwrap();
    project.run(ATTEST).blocks("evidence-missing");
    project.commit_file(&format!("countersign/runs/{SLUG}.json"), fs::read(project.outside("run.json")).unwrap());
    project.run(ATTEST).blocks("evidence-missing");
    attest_edited(|run| run["evidence"]["delivery"] = json!("other")).blocks("run-invalid").says("does not claim");
}

#[test]
fn evi_12_the_suite_has_an_error_or_declares_unseen_failures() {
    let declaring = |totals: &str| REPORT.replace("name=\"pytest\"", totals);
    // pytest counts subtests, and lists none.
    with_file(REPORT_PATH, declaring("name=\"pytest\" tests=\"7\"")).run_ci();
    for (totals, cause) in [("tests=\"7\"", "more tests"), ("skipped=\"3\"", "skipped tests")] {
        assert_run_fails(&with_file(REPORT_PATH, declaring(totals)), "evidence-failed", cause);
    }
    for report in
        [REPORT.replace(CASE, &format!("{CASE}<error/>")), declaring("failures=\"1\""), declaring("errors=\"1\"")]
    {
        assert_run_fails(&with_file(REPORT_PATH, report), "evidence-failed", "");
    }
    with_evidence(|run| run["totals"]["suite_errors"] = json!(1)).blocks("evidence-failed");
}

#[test]
fn evi_13_the_report_has_no_cases_or_a_namespaced_failure() {
    assert_run_fails(&with_file(REPORT_PATH, "<testsuite/>"), "evidence-failed", "no test results");
    let namespaced = case_with("xmlns:j=\"urn:junit\"", "<j:failure/>");
    assert_run_fails(&with_file(REPORT_PATH, namespaced), "evidence-failed", "failures");
    with_evidence(|run| run["totals"]["tests"] = json!(0)).blocks("evidence-failed");
}

#[test]
fn evi_14_a_test_is_marked_not_run_or_has_only_failed_reruns() {
    assert_run_fails(&with_file(REPORT_PATH, case_with("status=\"notrun\"", "")), "criterion-unproven", "skipped");
    assert_run_fails(&with_file(REPORT_PATH, case_with("", "<rerunFailure/>")), "criterion-unproven", "failing");
}

#[test]
fn evi_15_the_report_has_a_dtd_or_an_unknown_encoding() {
    for (prologue, cause) in [
        ("<!DOCTYPE a [<!ENTITY b \"c\">]>", "DTD"),
        ("<?xml version=\"1.0\" encoding=\"klingon\"?>", "unknown encoding"),
    ] {
        assert_run_fails(&with_file(REPORT_PATH, format!("{prologue}{REPORT}")), "run-invalid", cause);
    }
}

#[test]
fn evi_16_an_older_pass_is_offered_after_a_newer_failure() {
    let project = Project::accepted();
    project.commit_edit(SCRIPT, "mkdir", "test ! -e ../broken && mkdir");
    let attest_old = format!("{ATTEST} --evidence ../old.json");
    project.run("verify --out ../old.json").passes();
    project.run(&attest_old).passes();
    project.write("../broken", "");
    project.run("verify").blocks("evidence-failed");
    project.run(ATTEST).blocks("evidence-failed");
    project.run(&attest_old).blocks("evidence-failed").says("latest run");
}

#[test]
fn evi_17_a_flaky_test_counts_only_if_allowed_and_is_labelled() {
    let project = with_file(REPORT_PATH, case_with("", "<flakyFailure/>"));
    assert_run_fails(&project, "criterion-unproven", "retry");
    project.set_policy("allow_flaky = true");
    project.accept(SLUG);
    let verdict = project.run("merge-check --base main --format json").passes().json();
    assert!(verdict["deliveries"][0]["criteria"][0].to_string().contains("\"flaky\""), "{verdict}");
    project.edit("../policy.toml", "allow_flaky = true", "");
    project.merge_check().blocks("criterion-unproven");
}

#[test]
fn a_retry_that_is_written_as_another_case_is_flaky() {
    assert_run_fails(&with_file(REPORT_PATH, REPORT.replace(CASE, &CASE.repeat(2))), "criterion-unproven", "retry");
}

#[test]
fn a_failure_before_a_pass_is_a_retry_only_if_the_base_says_so() {
    let report = REPORT.replace(CASE, &(CASE.replace("/>", "><failure>door stuck</failure></testcase>") + CASE));
    let setting = "repeated_cases = \"retries\"\n";
    let project = with_file(REPORT_PATH, &report);
    project.set_policy("allow_flaky = true");
    assert_run_fails(&project, "evidence-failed", "test_link_is_sent");
    project.merge_check().blocks("approval-stale");
    let on_the_branch = project.copy().after(|it| it.commit_file(CONFIG_PATH, setting));
    on_the_branch.run("verify").blocks("evidence-failed");

    let project = Project::drafted_on(&[(CONFIG_PATH, setting), (REPORT_PATH, &report)]);
    project.agree(SLUG);
    project.run("verify").blocks("criterion-unproven").says("retry");
    project.set_policy("allow_flaky = true");
    project.accept(SLUG);
    let verdict = project.run("merge-check --base main --format json").passes().json();
    assert_eq!(verdict["deliveries"][0]["criteria"][0]["tests"]["flaky"], true, "{verdict}");
    project.edit("../policy.toml", "allow_flaky = true", "");
    project.merge_check().blocks("criterion-unproven");
}

#[test]
fn a_scenario_is_proved_by_its_own_cases_with_no_line_in_the_plan() {
    let feature = "Feature: Lockers\n  Scenario Outline: A wrong code\n    When <code> is typed\n    Then no door opens\n\
        Examples:\n| code |\n| 0000 |\n| 9999 |\n";
    let row = |class: &str, row: usize| format!("<testcase classname='{class}' name='A wrong code - #1.{row}'/>");
    // More cases than evidence keeps.
    let others: String = (0..300).map(|n| format!("<testcase classname='Hall' name='Lamp {n}'/>")).collect();
    let report = |second: &str| REPORT.replace(CASE, &[CASE, &others, &row("Lockers", 1), second].concat());
    let project =
        Project::drafted_on(&[("features/lockers.feature", feature), (REPORT_PATH, &report(&row("Lockers", 2)))]);
    project.commit_edit(SPEC_PATH, "owner:", "sources: [features/lockers.feature]\nowner:");
    project.agree(SLUG);
    project.commit_file(&format!("src/{SLUG}.py"), "def reset():\n    return 410\n");
    project.accept_part(SLUG);
    project.merge_check().passes();
    project.run("bind password-reset").passes().says("A wrong code - #1.2");

    project
        .copy()
        .after(|it| it.commit_file(REPORT_PATH, report(&row("Doors", 2))))
        .run("verify")
        .blocks("criterion-unproven")
        .says("#1.2 is not in");
    project
        .copy()
        .after(|it| it.commit_file("packages/old/e2e/any.feature", feature))
        .run("verify")
        .blocks("criterion-unproven")
        .says("rename one");

    // The gate does not take CI's word for it.
    let mut statement = project.forget("evidence").statement();
    statement["predicate"]["tests"].as_array_mut().unwrap().retain(|case| case["name"] != "A wrong code - #1.2");
    project.file_record(&project.sign_by_hand(&statement, "ci").text());
    project.merge_check().blocks("criterion-unproven");
}

#[test]
fn evi_18_a_report_has_a_bom_is_utf_16_or_is_namespaced() {
    let marked = format!("\u{feff}{REPORT}");
    let utf_16 = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for report in [marked.into_bytes(), utf_16, REPORT.replace("name=\"pytest\"", "xmlns=\"urn:junit\"").into_bytes()] {
        let project = with_file(REPORT_PATH, report);
        project.accept(SLUG);
        project.merge_check().passes();
    }
}

#[test]
fn evi_18_a_report_of_tens_of_megabytes_leaves_a_small_record() {
    let project = with_file(SCRIPT, "cp ../large.xml build/junit.xml\n");
    project.write("../large.xml", case_with("", &format!("<system-out>{}</system-out>", "output ".repeat(3_000_000))));
    project.accept(SLUG);
    project.merge_check().passes();
    assert!(project.records().iter().all(|(_, record)| record.payload.len() < 10_000));
}

#[test]
fn evi_19_tests_see_no_agent_and_no_token() {
    let project = Project::accepted();
    project.commit_edit(SCRIPT, "mkdir", "env > ../environment\nmkdir");
    let secrets = ["SSH_AUTH_SOCK", "GITHUB_TOKEN", "CI_JOB_TOKEN", "ACTIONS_ID_TOKEN_REQUEST_TOKEN", "CI_SIGNING_KEY"];
    let mut verify = project.command("verify");
    verify.envs(secrets.map(|name| (name, "hidden-value"))).env("ORDINARY", "shown-value");
    Outcome::from(verify.output().unwrap()).passes();
    let seen = fs::read_to_string(project.outside("environment")).unwrap();
    assert!(seen.contains("shown-value") && !seen.contains("hidden-value") && !seen.contains("COUNTERSIGN"), "{seen}");
}
