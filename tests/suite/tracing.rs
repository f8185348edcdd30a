//! Specs in other dialects, and the commands that follow them to tests.

use std::fs;

use serde_json::{Value, json};

use crate::support::*;

const KIRO_PATH: &str = ".kiro/specs/reset/requirements.md";
const KIRO: &str = "# Requirements\n\n### Requirement 1: Reset\n\n#### Acceptance Criteria\n\n\
    1. WHEN a reset is asked for THEN the system SHALL send 1 link\n\
    2. WHEN the link is 31 minutes old THEN the system SHALL answer 410\n";
const TESTS: &str = "def test_link_is_sent():\n    \"\"\"REQ-1.1\"\"\"\n\n\
    # REQ-1.2\ndef test_old_link_is_refused():\n    pass\n";
const ON_SPEC: &str = "---\nid: SPEC-1\ntitle: Reset\nstatus: approved\ncovers:\n  - src/**\ncriteria:\n\
    - {id: C1, text: It answers 410, verify: assertion, evidence: src/reset.py#return 410}\n\
    - {id: C2, text: A link is sent, evidence: test_link_is_sent}\n---\n";

fn read(project: &Project, path: &str) -> String {
    fs::read_to_string(project.root.join(path)).unwrap()
}

/// Each entry of a list as the values of `fields`, with spaces between them.
fn rows(list: &Value, fields: &[&str]) -> Vec<String> {
    let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), String::from);
    let row = |entry: &Value| fields.iter().map(|field| text(&entry[field])).collect::<Vec<_>>().join(" ");
    list.as_array().unwrap().iter().map(row).collect()
}

/// A delivery whose criteria are Kiro's, and whose tests cite them only in their source.
fn sourced() -> Project {
    let project = Project::new();
    project.write(KIRO_PATH, KIRO);
    project.commit("Specify");
    project.git("switch --quiet --create feature");
    let fields = format!("title: Reset\nowner: dev@example.com\ncapability: auth\nsources: [{KIRO_PATH}]");
    project.write(SPEC_PATH, format!("---\n{fields}\n---\n\n## Intent\n\nA user sets a new password.\n"));
    let verification = "## Final verification\n\nVerify:\n- `sh tests/run.sh`\n\nReport: build/junit.xml\n";
    project
        .write(PLAN_PATH, format!("---\nscope: [tests/**]\n---\n\n### T1: Reset\n\nCovers: REQ-1\n\n{verification}"));
    project.write("tests/test_reset.py", TESTS);
    project.set_policy("require_proof = true");
    project.commit("Reset passwords");
    project
}

#[test]
fn a_kiro_spec_is_signed_where_it_lies_and_proved_by_citations() {
    let project = sourced();
    project.agree(SLUG);
    project.run("verify --out ../run.json").passes();
    // CI attests on a worker that has no checkout.
    fs::remove_file(project.root.join("tests/test_reset.py")).unwrap();
    project.run("attest --key ../ci --run-url https://ci.example.com/1 --evidence ../run.json").passes();
    project.git("restore tests");
    let review = "---\nsubject: SUBJECT_FROM_THE_PACKET\nreviewer: qa@example.com\n---\n\n## Criteria\n\n\
        - REQ-1.1: PASS. test_link_is_sent\n- REQ-1.2: PASS. test_old_link_is_refused\n";
    project.review(SLUG, review).passes();
    project.approve(SLUG, "acceptance", "qa").passes();
    project.merge_check().passes().says("verified");

    project.edit(KIRO_PATH, "31 minutes", "99 minutes");
    project.commit("Loosen the spec");
    project.merge_check().blocks("out-of-scope").says(KIRO_PATH);
}

#[test]
fn a_citing_test_that_did_not_run_proves_nothing() {
    let project = sourced();
    project.agree(SLUG);
    project.run("verify").passes();
    project.write("tests/test_more.py", "def test_link_is_sent():\n    pass  # REQ-1.1\n");
    project.commit("Add a test that the run leaves out");
    project.run("verify").blocks("criterion-unproven").says("tests/test_more.py::test_link_is_sent cites it");
}

#[test]
fn trace_gives_each_id_one_status_and_a_place_without_git() {
    let project = Project::new();
    fs::remove_dir_all(project.root.join(".git")).unwrap();
    let row = |id| format!("| **{id}** | It holds. |\n");
    let declared = ["R-01", "R-02", "R-03", "R-04", "R-05", "R-06"].map(row).concat();
    project.write("SPEC.md", format!("{declared}| ~~**R-07**~~ | Gone. |\n"));
    project.write("src/a.py", "# R-02, R-07, R-09\n");
    project.write("build/ignored.py", "# R-01\n");
    let tests = ["R-03", "R-04", "R-05", "R-06"].iter().zip('a'..);
    project
        .write("tests/t.py", tests.map(|(id, name)| format!("def test_{name}(): pass # {id}\n")).collect::<String>());
    let case = |name, inside| format!("<testcase classname='tests.t' name='test_{name}'>{inside}</testcase>");
    let cases = [case("b", "<skipped/>"), case("c[1]", ""), case("c[2]", "<failure/>"), case("d", "")].concat();
    project.write("junit.xml", format!("<testsuite>{cases}</testsuite>"));

    let trace = project.run_local("trace --junit junit.xml --format json").passes().json();
    let expected = [
        "R-01 unbound SPEC.md:1",
        "R-02 source-only src/a.py:1",
        "R-03 not-run tests/t.py:1",
        "R-04 skipped tests/t.py:2",
        "R-05 failing tests/t.py:3",
        "R-06 passing tests/t.py:4",
    ];
    assert_eq!(rows(&trace["ids"], &["id", "status", "place"]), expected);
    assert_eq!(rows(&trace["dangling"], &["id", "place"]), ["R-09 src/a.py:1"]);
    assert_eq!(rows(&trace["retired"], &["id", "place"]), ["R-07 src/a.py:1"]);
    for format in ["text", "markdown", "json"] {
        let run = || project.run_local(&format!("trace --junit junit.xml --strict --format {format}")).exits(1).stdout;
        assert_eq!(run(), run());
    }
    let summary =
        project.run_local("trace --junit junit.xml --out ../trace.md").passes().says("1/6 passing, 1 failing");
    assert_eq!(summary.stdout.lines().count(), 1);
}

#[test]
fn trace_follows_plans_evidence_fields_and_assertions() {
    let project = Project::drafted();
    project.write("specs/reset.spec.md", ON_SPEC);
    let strict = || project.run_local("trace --junit tests/report.xml --strict");
    strict().passes().says("src/reset.py:2").says("plan.md:");
    project.edit("src/reset.py", "410", "404");
    strict().exits(1).says("does not hold \"return 410\"");
}

#[test]
fn a_citation_that_two_specs_could_claim_binds_neither() {
    let project = sourced();
    let strict = || project.run_local("trace --junit tests/report.xml --strict");
    strict().passes();
    project.write(".kiro/specs/login/requirements.md", KIRO);
    strict().exits(1).says("0/6 passing").says("say which, as in LOGIN.REQ-1.1");
    project.write("tests/test_reset.py", TESTS.replace("REQ", "RESET.REQ"));
    strict().exits(1).says("3/6 passing").says("0 dangling");
}

#[test]
fn another_specs_tests_do_not_prove_a_deliverys_criteria() {
    let project = sourced();
    project.run_local("verify").passes();
    project.write(".kiro/specs/login/requirements.md", KIRO);
    project.write("tests/test_reset.py", TESTS.replace("REQ", "LOGIN.REQ"));
    project.commit("Cite another spec");
    project.agree(SLUG);
    project.run("verify").blocks("criterion-unproven").says("RESET.REQ-1.1");
    project.write("tests/test_reset.py", TESTS.replace("REQ", "RESET.REQ"));
    project.commit("Cite this one");
    project.run("verify").passes();
    project.run_local("bind password-reset --write").passes();
    assert!(read(&project, PLAN_PATH).contains("- REQ-1.2: `tests.test_reset::test_old_link_is_refused`"));
}

#[test]
fn bind_writes_citing_tests_into_the_plan_once() {
    let project = sourced();
    project.run_local("bind --write").cannot_judge("run them first");
    project.run_local("verify").passes();
    assert_eq!(project.run_local("bind --write --format json").passes().json()["written"], 2);
    let plan = read(&project, PLAN_PATH);
    assert!(plan.contains("Proof:\n- REQ-1.1: `tests.test_reset::test_link_is_sent`\n"), "{plan}");
    let again = project.run_local("bind password-reset --write --format json").passes().json();
    assert_eq!(rows(&again["bindings"], &["criterion", "via"]), ["REQ-1.1 plan", "REQ-1.2 plan"]);
    assert_eq!(read(&project, PLAN_PATH), plan);
    project.edit(PLAN_PATH, "test_link_is_sent", "test_link_is_sant");
    project.run_local("bind password-reset").exits(1).says("the nearest is tests.test_reset::test_link_is_sent");
}

#[test]
fn drift_is_what_no_approved_spec_governs() {
    let project = Project::drafted();
    project.write("hotfix.py", "x = 1\n");
    project.commit("Patch");
    let drifted = |outcome: Outcome| rows(&outcome.passes().json()["drifted"], &["code", "path"]);
    let drift = "drift --base main --format json";
    assert_eq!(drifted(project.run(drift)), ["unspecced hotfix.py", "unapproved src/reset.py"]);
    project.agree(SLUG);
    assert_eq!(drifted(project.run(drift)), ["unspecced hotfix.py"]);
    project.run("drift --base main --strict").exits(1);
    project.run("drift --base main --strict --code 'src/**'").passes();

    project.write("specs/fix.spec.md", ON_SPEC.replace("src/**", "hotfix.py"));
    project.commit("Claim approval");
    assert_eq!(drifted(project.run_local(drift)), ["unapproved src/reset.py"]);
    assert_eq!(drifted(project.run(drift)), ["unapproved hotfix.py"]);
}

#[test]
fn lint_finds_what_a_spec_points_at_and_lacks() {
    let project = Project::drafted();
    project.write("specs/reset.spec.md", ON_SPEC);
    project.run_local("lint specs/reset.spec.md --strict").passes().says("grade A");
    project.git("rm --quiet -r src");
    project.edit("specs/reset.spec.md", "evidence: test", "evidence: tests/gone.py::test");
    let lint = project.run_local("lint specs/reset.spec.md --format json").passes().json();
    let expected = ["6 dead-glob", "8 missing-evidence", "9 missing-evidence"];
    assert_eq!(rows(&lint["specs"][0]["findings"], &["line", "rule"]), expected);
    project.run_local("lint --strict").exits(1).says("specs/reset.spec.md: grade F");
}

#[test]
fn a_proposal_is_checked_against_the_hash_that_parse_gives() {
    let project = sourced();
    let hash = project.run_local(&format!("parse {KIRO_PATH} --format json")).passes().json()["hash"].clone();
    let step = json!({"description": "Mail a link", "requirements": ["REQ-1"], "tests": ["t"], "paths": ["src/a.py"]});
    project.write("plan.json", json!({"spec_hash": hash, "steps": [step]}).to_string());
    let check = || project.run_local(&format!("proposal-check --spec {KIRO_PATH} --proposal plan.json"));
    check().passes().says("consistent");
    project.edit(KIRO_PATH, "410", "404");
    check().exits(1).says("stale-spec").says("set spec_hash to");
}

#[test]
fn an_import_takes_ids_that_no_branch_has_and_can_be_repeated() {
    let project = sourced();
    project.git("switch --quiet --create other");
    project.write(LIVING_PATH, "# auth\n\n### REQ-AUTH-001: Log in\n");
    project.commit("Take the first ids");
    project.git("switch --quiet feature");
    let import = || project.run_local(&format!("spec-bind {SLUG} --file {KIRO_PATH}")).passes();
    import().says("REQ-AUTH-002");
    let (living, spec) = (read(&project, LIVING_PATH), read(&project, SPEC_PATH));
    assert!(living.contains("31 minutes old") && spec.contains("requirements:\n  - REQ-AUTH-002\n"), "{living}{spec}");
    import().says("already there");
    assert_eq!((read(&project, LIVING_PATH), read(&project, SPEC_PATH)), (living, spec));

    let ids = project.run_local("ids auth --format json").passes().json();
    let prefix = ids["prefix"].as_str().unwrap();
    assert!(prefix.starts_with("AUTH-") && ids["criterion"] == format!("AC-{prefix}-001"));
}

#[test]
fn parse_tells_reports_from_specs_and_refuses_bad_input() {
    let project = Project::new();
    let parse = |content: &str| {
        project.write("file", content);
        project.run_local("parse file --format json")
    };
    assert_eq!(parse(&format!("<!-- made by CI -->\n{REPORT}")).passes().json()["tests"][1]["outcome"], "passed");
    assert_eq!(parse(&format!("<!-- made by Kiro -->\n{KIRO}")).passes().json()["dialect"], "kiro");
    let many = format!(
        "<testsuite>{}<testcase name='a\u{202e}'><failure/></testcase></testsuite>",
        "<testcase name='t'/>".repeat(1500)
    );
    let listed = parse(&many).passes().says("a\\u202e").json();
    assert_eq!((listed["tests"].as_array().unwrap().len(), &listed["totals"]["failed"]), (1501, &json!(1)));
    project.run_local("parse file").passes().says("a<U+202E>").says("and 501 more");
    assert!(!parse("<testcase name='##[error]'/>").passes().stdout.contains("##["));
    parse(&format!("<!DOCTYPE a>{REPORT}")).cannot_judge("DTD");
    parse(REPORT.trim_end().trim_end_matches("</testsuite>")).cannot_judge("cut off");
    parse("<testsuites/>").cannot_judge("no test cases");
    parse(r#"{"criteria": ["a"], "criteria": []}"#).cannot_judge("duplicate field");
    parse("# Requirements\n\nTo come.\n").cannot_judge("no requirement or criterion");
    parse(&"- a\n".repeat(5 << 20)).cannot_judge("limit of 16 MiB");
}

#[test]
#[cfg(unix)]
fn a_file_outside_the_project_is_quoted_only_if_the_user_names_it() {
    let project = Project::drafted();
    let trace = |options: &str| project.run_local(&format!("trace --junit tests/report.xml {options}"));
    trace("").passes();
    project.write("../private.json", r#"{"hidden-word": 1, "requirements": []}"#);
    trace("--spec ../private.json").cannot_judge("hidden-word");
    for link in ["spec.json", PLAN_PATH] {
        let place = project.root.join(link);
        fs::remove_file(&place).ok();
        std::os::unix::fs::symlink(project.outside("private.json"), &place).unwrap();
        if link == PLAN_PATH {
            project.write("../private.json", PLAN.replace("test_link_is_sent", "hidden-word"));
        }
        assert!(!trace("").cannot_judge("leads outside the project").all().contains("hidden-word"));
        fs::remove_file(place).unwrap();
    }
}
