use proptest::{prelude::*, test_runner::RngSeed};

use crate::{
    criteria::{Report, Status, Status::*, TestIndex},
    documents::{Dialect, Mistake, Specification, reconcile},
    names::RepoPath,
};

const LOCKERS: &str = "Feature: Lockers

  Scenario: A valid code
    Given a parcel
    When its code is typed
    Then the door opens

  Scenario Outline: A wrong code
    When <code> is typed
    Then no door opens

    Examples:
      | code |
      | 0000 |
      | 9999 |
";
const RULED: &str = "@doors
Feature: Lockers
  Rules: these are below.

  Background:
    Given a locker

  Scenario: Opens
    Given this letter
      \"\"\"text
      Scenario: Not one
      # nor a comment, with \"\"\" inside
      \"\"\"
    Then it has
      | C:\\dir | a\\|b | # two cells

  Rule: Doors shut

    @slow
    Example: Opens
      Then it opens

    Scenario Template: Code <n>
      Then <n> fails

      Scenarios: Short
        | n |
        | 1 |
";

fn read(text: &str) -> Specification {
    Specification::parse(text.as_bytes()).unwrap()
}

fn titles(text: &str) -> Vec<String> {
    read(text).criteria.into_iter().map(|it| it.title).collect()
}

/// Of the criteria of the first file. Each case is `class|name`, and is skipped if a `?` ends it.
fn statuses(files: &[&str], cases: &[&str]) -> Vec<Status> {
    let case = |case: &&str| {
        let (class, name) = case.trim_end_matches('?').split_once('|').unwrap();
        let child = if case.ends_with('?') { "<skipped/>" } else { "" };
        format!("<testcase classname='{class}' name='{}'>{child}</testcase>", name.replace('<', "&lt;"))
    };
    let report =
        Report::read(format!("<testsuite>{}</testsuite>", String::from_iter(cases.iter().map(case))).as_bytes());
    let tests = report.unwrap().tests;
    let paths = ["features/hall/lockers.feature", "features/other.feature"].map(RepoPath::new);
    let mut specs: Vec<_> = files.iter().map(|text| read(text)).collect();
    reconcile(&mut paths.iter().zip(&mut specs).collect::<Vec<_>>());
    let (index, criteria) = (TestIndex::new(&tests), specs[0].criteria.iter());
    let status = |it: &super::Clause| {
        let judge = |index: &TestIndex| index.standing_with(it.evidence.scenario.as_ref(), Some(&it.id), &[], false);
        let excerpt = index.excerpt(&Vec::from_iter(&it.evidence.scenario), &[&it.id], &[], &[], 0);
        assert_eq!(judge(&TestIndex::new(&excerpt)), judge(&index));
        judge(&index).status
    };
    criteria.map(status).collect()
}

#[test]
fn each_scenario_is_one_criterion() {
    let spec = read(LOCKERS);
    assert_eq!((spec.dialect, spec.requirements.len(), spec.notes.len()), (Dialect::Gherkin, 1, 0));
    let found: Vec<_> = spec.criteria.iter().map(|it| (it.line, it.title.as_str())).collect();
    assert_eq!(found, [(3, "A valid code"), (8, "A wrong code")]);
    assert_eq!(spec.criteria[0].text, "Given a parcel\nWhen its code is typed\nThen the door opens");
    assert_ne!(read(&LOCKERS.replace("9999", "1111")).criteria[1].hash, spec.criteria[1].hash);

    let spec = read(RULED);
    let parents: Vec<_> = spec.criteria.iter().map(|it| it.requirement.as_ref().unwrap()).collect();
    assert_eq!(parents, [0, 1, 1].map(|at| &spec.requirements[at].id));
    assert_eq!((titles(RULED).join(", ").as_str(), spec.notes.len()), ("Opens, Opens, Code <n>", 0));
    assert!(spec.requirements[0].text.ends_with("Given a locker") && spec.criteria[0].text.contains("# nor a"));
    assert_eq!(titles("# language: es\nCaracterística: Casilleros\nEscenario: Abre\nDado un paquete\n"), ["Abre"]);
}

#[test]
fn a_tag_or_a_mark_makes_a_scenario_manual() {
    let manual =
        |old: &str, new: &str| Vec::from_iter(read(&RULED.replace(old, new)).criteria.iter().map(|it| it.manual));
    assert_eq!(manual("@slow", "@manually"), [false; 3]);
    assert_eq!(manual("@slow", "@slow @Manual"), [false, true, false]);
    assert_eq!(manual("Example: ", "Example: [manual] "), [false, true, false]);
    assert_eq!(manual("  Rule: ", "@manual\nRule: "), [false, true, true]);
    assert_eq!(manual("@doors", "@manual"), [true; 3]);
}

#[test]
fn what_is_mistyped_is_named_by_its_line() {
    let noted = read(&LOCKERS.replace("Scenario: A", "scenario: A"));
    assert_eq!(Vec::from_iter(noted.notes.iter().flat_map(|it| it.line)), [3, 4, 5, 6]);
    let unknown = Specification::parse(format!("# language: xx\n{LOCKERS}").as_bytes()).unwrap_err();
    assert!(matches!(unknown.message, Mistake::UnknownGherkinLanguage { .. }));
    let listed = read(&LOCKERS.replace("Lockers\n", "Lockers\n  Acceptance criteria: no door jams\n"));
    assert_eq!(listed.notes[0].line, Some(2));
    for (old, new, line, mistake) in [
        ("Scenario Outline:", "Scenario outline:", 8, Mistake::NotGherkin),
        ("    When its", "    Wen its", 5, Mistake::NotGherkin),
        ("| 0000 |", "0000 |", 14, Mistake::NotGherkin),
        ("| code |", "| code | n |", 14, Mistake::NotGherkin),
        ("a parcel\n", "a parcel\n\"\"\"\n", 5, Mistake::UnclosedBlock),
    ] {
        let problem = Specification::parse(LOCKERS.replace(old, new).as_bytes()).unwrap_err();
        assert_eq!((problem.line, problem.message), (Some(line), mistake), "{new}");
    }
}

#[test]
fn every_row_must_pass_under_its_own_feature() {
    let cucumber = ["Lockers|A valid code", "Lockers|A wrong code - #1.1", "Lockers|A wrong code - #1.2"];
    let behave = ["|A valid code", "|A wrong code -- @1.1 ", "|A wrong code -- @1.2 "]
        .map(|it| format!("hall.lockers.Lockers{it}"));
    for [valid, first, second] in [cucumber, behave.each_ref().map(String::as_str)] {
        assert_eq!(statuses(&[LOCKERS], &[valid, first, second]), [Passing, Passing]);
        assert_eq!(statuses(&[LOCKERS], &[valid, first, first]), [Passing, NotRun]);
        assert_eq!(statuses(&[LOCKERS], &[valid, first, &format!("{second}?")]), [Passing, Skipped]);
    }
    for class in ["Parcel Lockers", "Old.Lockers", "lockers", "hall.other.Lockers", ""] {
        assert_eq!(statuses(&[LOCKERS], &[&format!("{class}|A valid code")]), [NotRun, NotRun], "{class}");
    }
    let twin = "Feature: Lockers\nScenario: A valid code\nThen it is taken\n";
    assert_eq!(statuses(&[LOCKERS, twin], &cucumber), [NotRun, Passing]);
    assert_eq!(statuses(&["Feature: Lockers\nScenario: A valid code\n"], &cucumber), [Unbound]);
}

#[test]
fn scenarios_of_one_name_are_not_proved_since_one_may_have_run_twice() {
    let ruled = ["Lockers|Doors shut - Opens", "Lockers|Doors shut - Code <n> - Short - #1.1: Code 1"];
    assert_eq!(statuses(&[RULED], &ruled), [NotRun, Passing, Passing]);
    let (opens, row) = ("lockers.Lockers|Opens", "lockers.Lockers|Code 1 -- @1.1 Short");
    assert_eq!(statuses(&[RULED], &[opens, opens, row]), [NotRun, NotRun, Passing]);
    assert_eq!(statuses(&[RULED], &[opens, row]), [NotRun, NotRun, Passing]);
}

#[test]
fn another_test_stands_in_only_for_a_scenario_that_has_no_case() {
    let citing = format!("unit|test {}", read(LOCKERS).criteria[1].id);
    assert_eq!(statuses(&[LOCKERS], &[&citing]), [NotRun, Passing]);
    assert_eq!(statuses(&[LOCKERS], &[&citing, "Lockers|A wrong code - #1.1"]), [NotRun, NotRun]);
}

#[test]
fn what_was_read_as_markdown_keeps_its_id() {
    let starred = "Feature: Lockers\n\n- It is lit\n\nScenario: Opens\n* a parcel\n* the door opens\n";
    let list = "\nAcceptance criteria:\n- It is lit\n";
    let others = [
        format!("Feature: F\n{list}"),
        format!("{LOCKERS}{list}"),
        LOCKERS.replace("Lockers\n", &format!("F\n{list}")),
    ];
    for text in others.iter().map(String::as_str).chain([starred]) {
        let (earlier, today) = (Specification::parse_without_sweep(text.as_bytes()).unwrap(), read(text));
        assert!(!earlier.criteria.is_empty());
        for old in &earlier.criteria {
            assert!(today.criteria.iter().any(|it| (&it.id, it.hash) == (&old.id, old.hash)), "{text}");
        }
        assert_eq!(today.is_revised(), today.criteria.len() > earlier.criteria.len(), "{text}");
    }
    assert_eq!(statuses(&[starred], &["Lockers|Opens"]), [Unbound, Passing, Passing, Passing]);
}

#[test]
fn names_that_multiply_are_refused() {
    let cell = |column: char, next: char| (format!("|{column}"), format!("|{}", format!("<{next}>").repeat(100)));
    let (columns, values): (String, String) = ('a'..='y').zip('b'..).map(|(a, b)| cell(a, b)).unzip();
    let text = format!("Feature: F\nScenario Outline: <a>\nThen b\nExamples:\n{columns}|\n{values}|\n");
    assert!(matches!(Specification::parse(text.as_bytes()).unwrap_err().message, Mistake::LongNames { .. }));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 200, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn layout_changes_no_criterion(
        indents in prop::collection::vec("[ \t]{0,3}", 15),
        gaps in prop::collection::vec("(| |\n|\n# Scenario: gone)", 15),
        start in "\u{feff}?",
        end in "\r?\n",
    ) {
        let lines = LOCKERS.lines().zip(indents).zip(gaps).map(|((line, indent), gap)| format!("{indent}{}{gap}\n", line.trim()));
        let text = start + &lines.collect::<String>().replace('\n', &end);
        prop_assert_eq!(read(text.trim_end()).hash(), read(LOCKERS).hash());
    }

    #[test]
    fn no_scenario_is_lost_among_any_lines(picks in prop::collection::vec(any::<prop::sample::Index>(), 0..12)) {
        let all: Vec<&str> = RULED.lines().filter(|it| !it.contains("\"\"\"")).chain(["é", "|", "@", "Examples:", "Given"]).collect();
        let lines: Vec<&str> = ["Feature: F"].into_iter().chain(picks.iter().map(|it| *it.get(&all))).collect();
        if let Ok(spec) = Specification::parse(lines.join("\n").as_bytes()) {
            for (number, line) in (1..).zip(&lines).filter(|(_, line)| line.contains("Scenario:")) {
                let is_counted = spec.criteria.iter().any(|it| it.line == number);
                prop_assert!(is_counted || spec.notes.iter().any(|it| it.line == Some(number)), "{line} in {lines:?}");
            }
        }
    }
}
