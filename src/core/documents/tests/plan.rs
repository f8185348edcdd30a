use super::*;

pub const SAMPLE: &str = r#"---
scope: ["src/**", "tests/**"]
---

## Approach

Issue a token.

## Tasks

### T1: Issue links

Covers: REQ-1
Tests: AC-1, AC-2
Manual: AC-3

## Final verification

Verify:
- `sh tests/run.sh`
Report: build/junit.xml
Proof:
- AC-1: tests.test_sent
- AC-2: tests/reset.py::test_old
"#;

fn parse(from: &str, to: &str) -> Result<Plan, Problem> {
    Plan::parse(edit(SAMPLE, from, to).as_bytes())
}

fn without_lines(mut plan: Plan) -> Plan {
    plan.tasks.iter_mut().for_each(|task| task.line = 0);
    plan.proofs.iter_mut().for_each(|proof| proof.line = 0);
    plan
}

#[test]
fn a_plan_is_read() {
    let plan = Plan::parse(SAMPLE.as_bytes()).unwrap();
    let (covers, tests, manual) = (vec![id("REQ-1")], vec![id("AC-1"), id("AC-2")], vec![id("AC-3")]);
    assert_eq!(
        plan.tasks,
        [Task { id: id("T1"), title: "Issue links".into(), line: 11, covers, tests, manual, verify: vec![] }]
    );
    assert_eq!(plan.scope.patterns(), ["src/**", "tests/**"]);
    assert_eq!(plan.approach, "Issue a token.");
    assert_eq!(plan.commands, ["sh tests/run.sh"]);
    assert_eq!(plan.reports.patterns(), ["build/junit.xml"]);
    assert_eq!(plan.proofs[1], Proof { criterion: id("AC-2"), test: "tests/reset.py::test_old".into(), line: 24 });
    assert_eq!(Plan::parse(from_windows(SAMPLE).as_bytes()).unwrap(), plan);
    for text in ["# Plan", "---\n---\n", "---\nscope:\n---\n"] {
        assert_eq!(Plan::parse(text.as_bytes()).unwrap(), Plan::default(), "{text}");
    }
}

#[test]
fn style_changes_nothing() {
    let expected = without_lines(Plan::parse(SAMPLE.as_bytes()).unwrap());
    for (from, to) in [
        (r#"["src/**", "tests/**"]"#, "src/**, tests/**"),
        ("### T1: Issue links", "### **t1** - Issue links ###"),
        ("Covers: REQ-1", "- **Covers:** `req-1`"),
        ("Covers: REQ-1", "* __COVERS__ : REQ-1."),
        ("Covers: REQ-1", "**Covers: REQ-1**\n- A step\n- [ ] Another"),
        ("Tests: AC-1, AC-2", "Tests:\n- AC-1: the link is sent\n- AC-2 (too old)"),
        ("Tests: AC-1, AC-2", "Tests: AC-1,\n  AC-2"),
        ("Tests: AC-1, AC-2", "Tests: AC-1 and AC-2\nManual: none"),
        ("Manual: AC-3\n", "Manual: AC-3\n---\n"),
        ("Manual: AC-3", "Manual: AC-3\n> Tests: AC-8\n\n<!--\nTests: AC-9\n-->\n```\n### T2: x\nVerify: `x`\n```"),
        ("## Final verification", "## FINAL VERIFICATION:"),
        ("Verify:\n- `sh tests/run.sh`", "verify: sh tests/run.sh"),
        ("Verify:\n- `sh tests/run.sh`", "### Verify\n\n1. `sh tests/run.sh` (all tests)\n"),
        ("Verify:\n- `sh tests/run.sh`", "- **Verify:**\n\t+ [ ] `sh tests/run.sh` <!-- slow -->"),
        ("Report: build/junit.xml", "\nReports:\n\n• `build/junit.xml`\n"),
        ("- AC-1: tests.test_sent", "* `ac-1`: `tests.test_sent`"),
        ("- AC-1: tests.test_sent", "AC-1: tests.test_sent\n- **AC-1:** tests.test_sent"),
    ] {
        assert_eq!(parse(from, to).map(without_lines), Ok(expected.clone()), "{to}");
    }
}

#[test]
fn names_and_commands_keep_their_characters() {
    for test in ["pkg.__init__.test_*", "test_x[1-2]", "List<T>.adds(a, b)", "*a* b_c_ &amp; \\d", "Suite.`a b`"] {
        assert_eq!(parse("tests.test_sent", test).unwrap().proofs[0].test, test);
    }
    let several = parse("tests.test_sent", "`a, b`, `c`").unwrap().proofs;
    assert_eq!(several.iter().map(|proof| proof.test.as_str()).take(2).collect::<Vec<_>>(), ["a, b", "c"]);
    assert_eq!(parse("`sh tests/run.sh`", "`` a  `b` <!-- c --> ``").unwrap().commands, ["a  `b` <!-- c -->"]);
    assert_eq!(
        parse("`sh tests/run.sh`", "[ -f __a__ ] && rm *.o *.a").unwrap().commands,
        ["[ -f __a__ ] && rm *.o *.a"]
    );
    let reports = parse("build/junit.xml", "**/TEST-*.xml, out/{a,b}.xml").unwrap().reports;
    assert_eq!(reports.patterns(), ["**/TEST-*.xml", "out/{a,b}.xml"]);
}

#[test]
fn nothing_that_looks_meant_is_dropped() {
    for (from, to, line, cause) in [
        ("scope", "scopes", 2, "scopes"),
        ("Manual: AC-3", "Verify: that it builds", 15, "backticks"),
        ("Manual: AC-3", "### T1: Again", 15, "line 11"),
        ("AC-1, AC-2", "unit tests", 14, "not an id"),
        ("### T1: Issue links", "### Issue links", 13, "outside any task"),
        ("## Final verification", "## Checks", 19, "Final verification"),
        ("`sh tests/run.sh`", "`a` || `b`", 20, "not one command"),
        ("`sh tests/run.sh`", "Run `make`", 20, "not one command"),
        ("`sh tests/run.sh`", "make \\\n  test", 21, "one line"),
        ("- `sh tests/run.sh`", "```\nmake\n```", 21, "fenced block"),
        ("Verify:", "Commands:", 20, "no label"),
        ("build/junit.xml", "/tmp/junit.xml", 21, "outside the project"),
        ("build/junit.xml", "C:\\junit.xml", 21, "outside the project"),
        ("build/junit.xml", "build/../../junit.xml", 21, "outside the project"),
        ("build/junit.xml", "a.xml b.xml", 21, "backticks"),
        ("AC-1: tests.test_sent", "tests.test_sent", 23, "not a proof"),
        ("AC-1: tests.test_sent", "AC-1, AC-2: tests.test_sent", 23, "not a proof"),
        ("Issue a token.", "```", 7, "never closed"),
        ("Issue a token.", "<!-- a", 7, "never closed"),
    ] {
        assert_refused(parse(from, to), line, cause);
    }
}

#[test]
fn select_is_one_command() {
    assert_eq!(Plan::parse(SAMPLE.as_bytes()).unwrap().select, None);
    for line in ["Select: `pytest {tests}`", "**select:** pytest {tests}", "Select:\n- `pytest {tests}`"] {
        let plan = parse("Proof:", &format!("{line}\nProof:")).unwrap();
        assert_eq!(plan.select.as_deref(), Some("pytest {tests}"), "{line}");
    }
    let twice = parse("Proof:", "Select: `a {tests}`\nSelect: `b {tests}`\nProof:").unwrap_err();
    assert!(twice.message.to_string().contains("one `Select:` command"), "{twice}");
}

#[test]
fn a_tasks_own_commands_stay_out_of_the_final_verification() {
    for own in ["Verify: `make a`, `make b`\nThen rest.", "Verify:\n- `make a`\n- `make b`\n- Mind the clock"] {
        let plan = Plan::parse(SAMPLE.replace("Manual: AC-3", &format!("{own}\n\nManual: AC-3")).as_bytes()).unwrap();
        assert_eq!(plan.tasks[0].verify, ["make a", "make b"], "{own}");
        assert_eq!((plan.commands, plan.tasks[0].manual.len()), (vec!["sh tests/run.sh".to_owned()], 1));
    }
    let misplaced = Plan::parse(SAMPLE.replace("Issue a token.", "Verify: `make`").as_bytes()).unwrap_err();
    assert!(misplaced.to_string().contains("commands go under `## Final verification`"));
}
