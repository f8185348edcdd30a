//! The gate's cases on reviews and exceptions.

use serde_json::{Value, json};

use crate::support::*;

const VERDICT: &str = "- AC-AUTH-7KQ2M-002: PASS. src/reset.py:2\n";
const DEFER: &str = "exception:F1 --expires 2999-01-01 --reason 'Next release'";

/// With this review as the only one, and no acceptance.
fn reviewed(old: &str, new: &str) -> Project {
    assert!(REVIEW.contains(old));
    let project = Project::accepted();
    project.forget("acceptance");
    project.review(SLUG, &REVIEW.replace(old, new)).passes();
    project
}

/// Both `approve` and the gate refuse an acceptance.
#[track_caller]
fn assert_unacceptable(project: &Project, code: &str) {
    project.approve(SLUG, "acceptance", "qa").blocks(code);
    project.approve_by_hand("acceptance", "qa");
    project.merge_check().blocks(code);
}

#[track_caller]
fn assert_acceptable(project: &Project) {
    project.approve(SLUG, "acceptance", "qa").passes();
    project.merge_check().passes();
}

fn defer_by_hand(project: &Project, terms: Value) {
    let mut exception = project.approval("exception:F1", "risk");
    exception["predicate"]["terms"] = terms;
    project.file_record(&project.sign_by_hand(exception, "risk").text());
}

fn at_risk(level: &str) -> Project {
    let project = Project::drafted();
    project.commit_edit(SPEC_PATH, "risk: normal", &format!("risk: {level}"));
    project.after(|it| it.take_through(SLUG))
}

#[test]
fn rev_01_the_review_is_absent_or_anonymous() {
    let project = Project::accepted();
    let mut review = project.forget("review").statement();
    project.merge_check().blocks("review-missing");
    project.approve(SLUG, "acceptance", "qa").blocks("review-missing");
    project.review(SLUG, &REVIEW.replace("reviewer: reviewer@example.com\n", "")).cannot_judge("reviewer");

    project.forget("acceptance");
    project.copy().after(|it| drop(it.file_record(&Envelope::unsigned(&review).text()))).after(assert_acceptable);
    review["predicate"]["review"]["reviewer"] = json!("");
    project.file_record(&Envelope::unsigned(review).text());
    project.approve(SLUG, "acceptance", "qa").blocks("review-missing");
}

#[test]
fn rev_01_the_review_is_of_an_earlier_change() {
    let project = Project::accepted();
    project.forget("acceptance");
    project.commit_edit("src/reset.py", "410", "411");
    project.run_ci();
    project.run("review password-reset --record ../review.md").blocks("review-stale");
    project.approve(SLUG, "acceptance", "qa").blocks("review-stale");
    project.merge_check().blocks("review-stale");
}

#[test]
fn rev_02_a_criterion_has_a_failing_verdict_or_none() {
    assert_unacceptable(&reviewed("002: PASS", "002: FAIL"), "verdict-failed");
    assert_unacceptable(&reviewed(VERDICT, ""), "verdict-missing");
}

#[test]
fn rev_03_a_verdict_cites_nothing_real_or_an_ignored_or_gate_owned_file() {
    assert_acceptable(&reviewed("src/reset.py:2", "src/reset.py::reset"));
    let owned = format!("{PLAN_PATH}:1");
    for pointer in
        ["Looks right", "src/reset.py:3", "src/reset.py::absent", "src/none.py:1", "build/junit.xml:1", &owned]
    {
        assert_unacceptable(&reviewed("src/reset.py:2", pointer), "pointer-unresolved");
    }
}

#[test]
fn rev_04_the_review_is_not_isolated() {
    let project = reviewed("isolated: true", "isolated: false").after(assert_acceptable);
    project.set_policy("require_isolated_review = true");
    assert_unacceptable(&project, "review-not-isolated");
}

#[test]
fn rev_05_a_serious_finding_is_open_or_postponed_with_no_risk_signature() {
    for severity in ["[blocker]", "[major]", "[major, deferred]"] {
        assert_unacceptable(&reviewed("[minor]", severity), "finding-open");
    }
    let project = reviewed("[minor]", "[major]");
    project.approve(SLUG, DEFER, "qa").blocks("role-mismatch");
    project.approve_by_hand("exception:F1", "qa");
    assert_unacceptable(&project, "role-mismatch");
}

#[test]
fn rev_06_an_exception_is_open_ended_or_past_its_date() {
    let project = reviewed("[minor]", "[major]");
    let until = |date: &str| json!({ "reason": "Next release", "expires": format!("{date}T00:00:00Z") });
    project.copy().after(|it| defer_by_hand(it, until("2999-01-01"))).after(assert_acceptable);
    project.approve(SLUG, "exception:F1", "risk").blocks("exception-expired");
    project.approve(SLUG, &DEFER.replace("2999", "2021"), "risk").blocks("exception-expired");
    for terms in [Value::Null, until("2021-01-01")] {
        assert_unacceptable(&project.copy().after(|it| defer_by_hand(it, terms)), "exception-expired");
    }
}

#[test]
fn rev_07_an_exceptions_terms_change_after_the_acceptance() {
    let project = reviewed("[minor]", "[major]");
    project.approve(SLUG, DEFER, "risk").passes();
    assert_acceptable(&project);
    project.withdraw("exception:F1", "risk").passes();
    project.merge_check().blocks("approval-withdrawn");
    for terms in [DEFER.replace("2999", "3999"), DEFER.replace("Next", "Some")] {
        let project = project.copy();
        project.approve(SLUG, &terms, "risk").passes();
        project.merge_check().blocks("approval-stale").says("exception F1");
        assert_acceptable(&project);
    }
}

#[test]
fn rev_08_an_exception_tries_to_waive_a_criterion() {
    let project = reviewed("[minor]", "[major]");
    let exception = project.approval("exception:F1", "risk").to_string();
    project.review(SLUG, &REVIEW.replace("[minor]", "[major]").replace("002: PASS", "002: FAIL")).passes();
    project.approve(SLUG, DEFER, "risk").passes();
    project.approve(SLUG, &DEFER.replace("F1", "AC-AUTH-7KQ2M-002"), "risk").blocks("not-waivable");
    let waiver = exception.replace("exception:F1", "exception:AC-AUTH-7KQ2M-002");
    project.file_record(&project.sign_by_hand(waiver, "risk").text());
    assert_unacceptable(&project, "verdict-failed");
}

#[test]
fn rev_09_the_review_rounds_are_spent() {
    let project = Project::drafted_on(&[(CONFIG_PATH, "review_rounds = 2\n")]);
    for version in ["first", "second"] {
        project.commit_file("src/version", version);
        project.review(SLUG, REVIEW).passes();
    }
    project.commit_file("src/version", "third");
    project.run("review password-reset").blocks("review-rounds-spent");
    project.run("review password-reset --record ../review.md").blocks("review-rounds-spent");
}

#[test]
fn rev_10_a_serious_finding_is_deferred_and_lesser_ones_need_nothing() {
    let project = reviewed("[minor]", "[blocker]");
    project.approve(SLUG, DEFER, "risk").passes();
    project.merge_check().blocks("approval-missing");
    assert_acceptable(&project);
    for severity in ["[nit]", "[major, resolved]"] {
        assert_acceptable(&reviewed("[minor]", severity));
    }
}

#[test]
fn rev_11_a_manual_criterion_rests_on_an_observation() {
    let verdict = Project::accepted().run("merge-check --base main --format json").passes().json();
    assert_eq!(verdict["deliveries"][0]["criteria"][2]["pointer"]["kind"], "observation");
    let observation = "Opened the email at 360 pixels; the link shows without scrolling.";
    assert_unacceptable(&reviewed(observation, "ok"), "pointer-unresolved");
}

#[test]
fn low_risk_spares_a_tested_criterion_its_verdict_but_not_a_manual_one() {
    let project = at_risk("low");
    project.forget("acceptance");
    let without_verdict = REVIEW.replace(VERDICT, "");
    project.review(SLUG, &without_verdict).passes();
    assert_acceptable(&project.copy());
    project.review(SLUG, &without_verdict.replace("- AC-AUTH-7KQ2M-003: PASS. ", "\n")).passes();
    assert_unacceptable(&project, "verdict-missing");
}

#[test]
fn high_risk_needs_an_isolated_review_and_a_named_test_whatever_the_policy() {
    let project = at_risk("high");
    project.forget("acceptance");
    project.review(SLUG, &REVIEW.replace("isolated: true", "isolated: false")).passes();
    assert_unacceptable(&project, "review-not-isolated");

    project.set_policy("require_proof = false");
    project.commit_edit(PLAN_PATH, "- AC-AUTH-7KQ2M-001: tests.test_reset.test_link_is_sent\n", "");
    project.agree(SLUG);
    project.run("verify").blocks("criterion-unproven");
    project.commit_edit(SPEC_PATH, "risk: high", "risk: normal");
    project.take_through(SLUG);
}
