use super::*;

pub const SAMPLE: &str = "---
subject: 1111111111111111111111111111111111111111111111111111111111111e11
reviewer: Ana
isolated: true
---

# Review: Password reset

## Criteria

- AC-1: PASS. `pkg.__init__.test[1-2]`
- AC-2: FAIL. The link still opens.

## Findings

- F1 [major]: The token is logged.
";

fn parse(from: &str, to: &str) -> Result<Review, Problem> {
    Review::parse(edit(SAMPLE, from, to).as_bytes())
}

#[test]
fn a_review_is_read_and_survives_a_record() {
    let review = Review::parse(SAMPLE.as_bytes()).unwrap();
    assert_eq!((review.reviewer.as_str(), review.isolated, review.notes.as_str()), ("Ana", true, ""));
    let verdicts: Vec<_> = review.verdicts.iter().map(|verdict| (verdict.pass, verdict.pointer.as_str())).collect();
    assert_eq!(verdicts, [(true, "`pkg.__init__.test[1-2]`"), (false, "The link still opens.")]);
    let text = "The token is logged.".into();
    assert_eq!(review.findings, [ReviewFinding { id: id("F1"), severity: Severity::Major, resolved: false, text }]);
    assert_eq!(Review::parse(&utf16(&SAMPLE.replace('\n', "\r\n"))).unwrap(), review);

    let json = serde_json::to_string(&review).unwrap();
    assert_eq!(serde_json::from_str::<Review>(&json).unwrap(), review);
    assert!(serde_json::from_str::<Review>(&edit(&json, "\"Ana\"", "\" \"")).is_err());
    assert!(serde_json::from_str::<Review>(&edit(&json, "\"pass\"", "\"extra\":1,\"pass\"")).is_err());
}

#[test]
fn style_changes_nothing() {
    let expected = Review::parse(SAMPLE.as_bytes());
    for (from, to) in [
        ("- AC-1: PASS.", "1. **ac-1**: **Pass** —"),
        ("- AC-1: PASS.", "* **AC-1 [manual]: PASS.**"),
        ("- AC-2: FAIL.", "AC-2 - failed:"),
        ("- AC-2: FAIL.", "    - `AC-2`: FAIL"),
        ("link still", "link\nstill"),
        ("## Findings", "### FINDINGS"),
        ("- F1 [major]:", "+ **f1 [MAJOR, deferred]:**"),
        ("- F1 [major]:", "### F1 (major)"),
        ("- F1 [major]:", "F1 **[major]**:"),
        ("token is", "token\n\n  is"),
        ("logged.", "logged.\n<!-- - F2 [nit]: Withdrawn. -->"),
    ] {
        assert_eq!(parse(from, to), expected, "{to}");
    }
}

#[test]
fn only_open_serious_findings_block() {
    for (tag, blocks) in [
        ("blocker", true),
        ("major, deferred", true),
        ("major, resolved", false),
        ("blocker, fixed", false),
        ("minor", false),
    ] {
        assert_eq!(parse("major", tag).unwrap().findings[0].blocks(), blocks, "{tag}");
    }
}

#[test]
fn code_that_says_major_is_no_finding() {
    assert_eq!(parse("`pkg.__init__.test[1-2]`", "test_bump[major]").unwrap().verdicts[0].pointer, "test_bump[major]");
    assert_eq!(parse("logged.", "logged.\n\nSee `bump(major)`:\n```\nmajor: u32\n```").unwrap().findings.len(), 1);
}

#[test]
fn other_prose_is_kept_as_notes() {
    let review =
        parse("- F1 [major]: The token is logged.", "- None\n\n## Notes\n\nNo major concerns.\nBlockers: none")
            .unwrap();
    assert_eq!(review.findings, []);
    assert_eq!(review.notes, "- None\n\n## Notes\n\nNo major concerns.\nBlockers: none");
}

#[test]
fn no_failure_or_finding_is_lost_to_formatting() {
    for (from, to, line, cause) in [
        ("AC-1: PASS.", "AC-1: looks fine", 11, "not a verdict"),
        ("AC-1: PASS.", "AC-1: PASS/FAIL", 11, "not a verdict"),
        ("AC-1: PASS.", "AC-1: PASS or FAIL", 11, "not a verdict"),
        ("AC-1: PASS.", "AC-1: PASSABLE", 11, "not a verdict"),
        ("- AC-2: FAIL.", "| AC-2 | FAIL |", 12, "not a verdict"),
        ("- AC-2", "> - AC-2", 12, "quote"),
        ("AC-2", "ac-1", 12, "line 11"),
        ("## Criteria", "## Verdicts", 11, "looks like a verdict"),
        ("## Findings", "## Problems", 16, "looks like a finding"),
        ("## Findings", "", 16, "looks like a finding"),
        ("[major]", "[critical]", 16, "blocker, major, minor or nit"),
        ("[major]", "[major, not fixed]", 16, "may follow"),
        ("F1 [major]:", "Serious:", 16, "not a finding"),
        ("- F1 [major]:", "**Blocker:**", 16, "not a finding"),
        ("- F1 [major]:", "| F1 | major |", 16, "not a finding"),
        ("logged.", "logged.\n  - [blocker] And mailed.", 17, "not a finding"),
        ("logged.", "logged.\n- F1 [nit]: Again.", 17, "line 16"),
        ("logged.", "logged.\n```\n- F2 [blocker]: Mailed.\n```", 18, "fence"),
    ] {
        assert_refused(parse(from, to), line, cause);
    }
    let passing = edit(&edit(SAMPLE, "FAIL", "PASS"), "major", "minor");
    assert!(Review::parse(passing.as_bytes()).is_ok());
    assert_refused(Review::parse(format!("{passing}\nOverall: **FAIL**").as_bytes()), 18, "says FAIL");
}

#[test]
fn a_review_is_never_anonymous() {
    for reviewer in ["", "' '", "TBD"] {
        assert!(parse("Ana", reviewer).unwrap_err().message.to_string().contains("reviewer"), "{reviewer}");
    }
}
