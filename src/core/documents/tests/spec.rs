use super::*;

pub const SAMPLE: &str = "---
title: Password reset
capability: auth
owner: dev@example.com
risk: normal
ticket: SHOP-12
requirements:
  - REQ-AUTH-001
---

# Password reset

## Intent

A user sets a new password. <!-- Why? -->

## Open questions
";

fn parse(from: &str, to: &str) -> Result<Spec, Problem> {
    Spec::parse(edit(SAMPLE, from, to).as_bytes())
}

fn unfinished_lines(appended: &str) -> Vec<usize> {
    let spec = Spec::parse(format!("{SAMPLE}{appended}").as_bytes()).unwrap();
    spec.unfinished.iter().filter_map(|problem| problem.line).collect()
}

#[test]
fn the_fields_are_read_however_they_are_typed() {
    let spec = Spec::parse(SAMPLE.as_bytes()).unwrap();
    assert_eq!((spec.kind, spec.risk, spec.owner.as_str()), (Kind::Feature, Risk::Normal, "dev@example.com"));
    assert_eq!(spec.requirements, [id("REQ-AUTH-001")]);
    assert_eq!(spec.intent, "A user sets a new password.");
    assert_eq!(spec.unfinished, []);
    assert_eq!(Spec::parse(from_windows(SAMPLE).as_bytes()).unwrap(), spec);
    for (from, to) in [
        ("\n  - REQ-AUTH-001", " req-auth-001"),
        ("risk: normal", "risk: NORMAL\nkind:\ndepends_on:\ncreated:"),
        ("## Intent", "## 1. **INTENT**"),
        ("## Intent", "Intent\n------"),
        ("## Intent", "##Intent"),
        ("---\ntitle", "\n--- \ntitle"),
    ] {
        assert_eq!(parse(from, to).unwrap(), spec, "{to}");
    }
}

#[test]
fn numbers_and_dates_stay_as_typed() {
    for ticket in ["12", "007", "1.10", "1e5", "no"] {
        assert_eq!(parse("SHOP-12", ticket).unwrap().ticket.as_deref(), Some(ticket));
    }
    let spec = parse("risk: normal", "depends_on: [404, no, 007]\nreverts: 2024\ncreated: 2030-01-31").unwrap();
    assert_eq!(texts(&spec.depends_on), ["404", "no", "007"]);
    assert_eq!(spec.reverts.unwrap().as_str(), "2024");
    assert_eq!(spec.created.unwrap().to_string(), "2030-01-31T00:00:00Z");

    assert_eq!(parse("\n  - REQ-AUTH-001", " REQ-1, REQ-1").unwrap().requirements, [id("REQ-1"), id("REQ-1")]);
}

#[test]
fn bad_front_matter_names_the_line() {
    assert_refused(parse("risk: normal", "status: approved"), 5, "state comes from records");
    assert_refused(parse("risk: normal", "riks: high"), 5, "riks");
    assert_refused(parse("risk: normal", "risk: medium"), 5, "low, normal or high");
    assert_refused(parse("risk: normal", "owner: qa@example.com"), 5, "owner");
    assert_refused(parse("dev@", "d\u{435}v@"), 4, "U+0435");
    assert_refused(parse("SHOP-12", "#12"), 6, "quotes");
    assert_refused(parse("001\n---", "001"), 1, "never closed");
    assert_refused(Spec::parse(b"# Title"), 1, "must start with");
    assert_refused(parse("## Open questions", "#### AC-1: A link is sent"), 17, "living spec");
}

#[test]
fn an_intent_of_comments_is_empty() {
    assert_eq!(parse("A user sets a new password. ", "<!-- a\n\nb -->\n").unwrap().intent, "");
}

#[test]
fn open_questions_and_placeholders_are_unfinished() {
    assert_eq!(
        unfinished_lines("- [ ] Who?\n* Why\n- [x] When?\n  - Today.\n  - [ ] Where?\nHow?\n"),
        [18, 19, 22, 23]
    );
    assert_eq!(unfinished_lines("- None.\n## Notes\n- [ ] A chore\n"), [0; 0]);
    for text in ["[needs clarification: who?]", "The limit is TBD.", "TODO: write", "The limit is TODO", "- WHEN ..."] {
        assert_eq!(unfinished_lines(&format!("## Notes\n{text}\n")), [19], "{text}");
    }
    for text in ["Adds a TODO.", "A TODO list", "TODO el mundo", "Shows `TBD` or \"TBD\"", "> TBD", "```\nTBD\n```"] {
        assert_eq!(unfinished_lines(&format!("## Notes\n{text}\n")), [0; 0], "{text}");
    }
}
