use super::*;

pub const SAMPLE: &str = "# auth

## Passwords

### REQ-1: Reset

The system SHALL send a link.

#### AC-1: Sent

- THEN 1 email is sent

#### AC-2 [manual]: Fits

- THEN the link is visible

### Glossary

A link is a URL.
";

fn parse(from: &str, to: &str) -> Result<LivingSpec, Problem> {
    LivingSpec::parse(edit(SAMPLE, from, to).as_bytes())
}

fn requirement(from: &str, to: &str) -> Requirement {
    parse(from, to).unwrap().requirements.remove(0)
}

#[test]
fn the_parts_are_exact_source() {
    let living = LivingSpec::parse(from_windows(SAMPLE).as_bytes()).unwrap();
    assert_eq!(living.outside, "# auth\r\n\r\n## Passwords\n### Glossary\r\n\r\nA link is a URL.");
    let [found] = living.requirements.as_slice() else { panic!("{living:?}") };
    assert_eq!((&found.id, found.title.as_str(), found.line), (&id("REQ-1"), "Reset", 5));
    assert_eq!(found.section.as_deref(), Some("Passwords"));
    assert_eq!(found.text, SAMPLE.lines().skip(4).take(11).collect::<Vec<_>>().join("\r\n"));
    let criteria: Vec<_> = found.criteria.iter().map(|found| (found.id.as_str(), found.manual, found.line)).collect();
    assert_eq!(criteria, [("AC-1", false, 9), ("AC-2", true, 13)]);
    assert_eq!(found.criteria[0].text, "#### AC-1: Sent\r\n\r\n- THEN 1 email is sent");
    assert_eq!((found.unfinished(), found.unmeasurable()), (vec![], vec![]));
}

#[test]
fn headings_may_be_styled() {
    for heading in
        ["ac-2 [MANUAL]: Fits", "**AC-2** (manual) - Fits", "**AC-2 [manual]: Fits**", "`AC-2`: Fits [manual]"]
    {
        let found = requirement("AC-2 [manual]: Fits", heading).criteria.remove(1);
        assert_eq!((found.id.as_str(), found.manual, found.title.as_str()), ("AC-2", true, "Fits"), "{heading}");
    }
    for heading in ["Requests", "AC-powered devices", "Access: roles"] {
        assert_eq!(parse("Glossary", heading).unwrap().requirements.len(), 1);
    }
}

#[test]
fn fences_comments_and_quotes_declare_nothing_and_end_nothing() {
    let hidden = "```\n### REQ-2: a\n```\n<!--\n### REQ-3: b\n-->\n> ### REQ-4: c\n> # d";
    let living = parse("The system SHALL send a link.", hidden).unwrap();
    assert_eq!(living.requirements.len(), 1);
    assert!(living.requirements[0].text.contains(hidden));
}

#[test]
fn a_mistyped_heading_is_refused() {
    for (from, to, line, cause) in [
        ("### REQ-1", "## REQ-1", 5, "3 are needed"),
        ("#### AC-1", "### AC-1", 9, "4 are needed"),
        ("### REQ-1", "\u{feff}### REQ-1", 5, "not read this as a heading"),
        ("### REQ-1", "###REQ-1", 5, "not read this as a heading"),
        ("### REQ-1", "- ### REQ-1", 5, "not read this as a heading"),
        ("### REQ-1", "<div>\n### REQ-1", 6, "not read this as a heading"),
        ("REQ-1: Reset", "REQ-1", 5, "a title"),
        ("REQ-1", "REQ_1", 5, "cannot be read"),
        ("REQ-1", "REQ–1", 5, "cannot be read"),
        ("REQ-1: Reset", "Reset", 9, "outside any requirement"),
        ("A link is a URL.", "#### AC-3: Late", 19, "outside any requirement"),
        ("[manual]", "[manaul]", 13, "not a tag"),
        ("AC-2", "ac-1", 13, "line 9"),
        ("Glossary", "REQ-1: Again", 17, "line 5"),
        ("A link is a URL.", "~~~", 19, "never closed"),
        ("A link is a URL.", "<pre>", 19, "never closed"),
    ] {
        assert_refused(parse(from, to), line, cause);
    }
}

#[test]
fn only_the_bare_title_is_no_outside_text() {
    let beyond = |text: &str| {
        LivingSpec::parse(text.as_bytes()).unwrap().outside_beyond_title(&"auth".parse().unwrap()).to_owned()
    };
    assert_eq!(beyond("\n# auth\r\n\r\n### REQ-1: a"), "");
    for text in ["# other", "# auth\nmore", "# auth <!-- a -->"] {
        assert_eq!(beyond(text), text);
    }
}

#[test]
fn a_requirement_is_unfinished_until_it_says_something() {
    for (from, to, line) in [
        ("1 email", "TBD", 11),
        ("- THEN 1 email is sent", "<!-- later -->", 9),
        ("a link", "[NEEDS CLARIFICATION]", 7),
    ] {
        let problems = requirement(from, to).unfinished();
        assert_eq!(problems.iter().map(|problem| problem.line).collect::<Vec<_>>(), [Some(line)], "{to}");
    }
}

#[test]
fn only_definite_faults_are_unmeasurable() {
    let faults = |text: &str| requirement("the link is visible", text).unmeasurable().len();
    for text in [
        "the page is user-friendly",
        "the search should be very fast",
        "it responds quickly",
        "it answers within a few seconds",
        "it answers in a reasonable time",
        "the form is easy to use in 3 steps",
        "la búsqueda debe ser rápida",
        "responde en un tiempo razonable",
        "la pantalla es fácil de usar",
    ] {
        assert_eq!(faults(text), 1, "{text}");
    }
    for text in [
        "it responds quickly, in under 200 ms",
        "the fast lane is closed",
        "the banner says \"Shipping is fast\"",
        "the mode is `fast`",
        "the order placed a few days ago is listed",
        "the alert for high latency is shown",
        "se muestra la vista rápida",
    ] {
        assert_eq!(faults(text), 0, "{text}");
    }
    assert_eq!(requirement("send a link", "send a link quickly").unmeasurable(), []);
}

#[test]
fn thousands_of_criteria_are_read() {
    let criteria: String = (0..5000).map(|n| format!("#### AC-{n}: a\n\n- THEN it returns {n}\n\n")).collect();
    let found = LivingSpec::parse(format!("### REQ-1: a\n\n{criteria}").as_bytes()).unwrap().requirements.remove(0);
    assert_eq!((found.criteria.len(), found.unfinished(), found.unmeasurable()), (5000, vec![], vec![]));
}

fn documents() -> impl Strategy<Value = String> {
    const LINES: &[&str] = &[
        "### REQ-@: a",
        "### REQ-@: a",
        "  ### req-@: b ",
        "### REQ-@: a\n#### AC-@: c",
        "# t@",
        "## s@",
        "### other @",
        "##### d@",
        "",
        "",
        " \t",
        "text @ ",
        "\u{a0}",
        "- item @",
        "    code @",
        "> q@",
        "---",
        "===",
        "```\n# @\n```",
        "```",
        "<!-- @\n\n# h -->",
        "<div>",
        "[a@]: b",
        "\u{feff}@",
    ];
    let lines = prop::collection::vec((prop::sample::select(LINES), prop::sample::select(&["\n", "\r\n"][..])), 0..14);
    lines.prop_map(|lines| {
        let numbered = lines.iter().enumerate().map(|(n, (line, ending))| line.replace('@', &n.to_string()) + ending);
        format!("\n{}", numbered.collect::<String>())
    })
}

fn filled_lines(text: &str) -> Vec<&str> {
    text.lines().filter(|line| !line.trim_matches([' ', '\t']).is_empty()).collect()
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn every_filled_line_is_in_exactly_one_part(text in documents()) {
        let living = LivingSpec::parse(text.as_bytes());
        prop_assume!(living.is_ok());
        let living = living.unwrap();
        let mut rest = text.clone();
        for found in living.requirements.iter().rev() {
            let start: usize = text.split_inclusive('\n').take(found.line - 1).map(str::len).sum();
            prop_assert!(rest[start..].starts_with(&found.text));
            rest.replace_range(start..start + found.text.len(), "");
        }
        prop_assert_eq!(filled_lines(&rest), filled_lines(&living.outside));
    }

    #[test]
    fn appending_a_requirement_alters_no_other_part(text in documents()) {
        let before = LivingSpec::parse(text.as_bytes());
        prop_assume!(before.is_ok());
        let added = "\n### REQ-NEW: New\n\nThe system SHALL TBD.\n\n<!-- A hint. -->\n\n#### AC-NEW: TBD\n\n- WHEN TBD\n- THEN TBD\n";
        let mut after = LivingSpec::parse(format!("{text}{added}").as_bytes()).unwrap();
        prop_assert_eq!(after.requirements.pop().map(|last| last.id), Some(id("REQ-NEW")));
        prop_assert_eq!(Ok(after), before);
    }
}
