use std::collections::BTreeSet;

use proptest::prelude::*;

use super::{samples::*, *};
use crate::names::RepoPath;

fn read(text: &str) -> Specification {
    Specification::parse(text.as_bytes()).unwrap()
}

fn refused(text: &str) -> String {
    Specification::parse(text.as_bytes()).unwrap_err().to_string()
}

fn ids(clauses: &[Clause]) -> Vec<&str> {
    clauses.iter().map(|clause| clause.id.as_str()).collect()
}

fn shape(text: &str) -> (Dialect, usize, usize) {
    let spec = read(text);
    (spec.dialect, spec.requirements.len(), spec.criteria.len())
}

#[test]
fn kiro_counts_top_level_items_below_each_requirement() {
    let spec = read(KIRO);
    assert_eq!((spec.dialect, ids(&spec.requirements)), (Dialect::Kiro, vec!["REQ-1", "REQ-2"]));
    assert_eq!(ids(&spec.criteria), ["REQ-1.1", "REQ-1.2", "REQ-2.1"]);
    assert!(spec.criteria[0].summary().ends_with("open a loan that lasts 21 days"));
    assert_eq!((spec.criteria[1].line, spec.requirements[0].title.as_str()), (17, "Borrow"));
}

#[test]
fn kiro_is_read_in_any_language_and_layout() {
    for (word, caption) in [
        ("要件", "#### 受け入れ基準"),
        ("需求 ", "**验收标准：**"),
        ("Requisito ", "### Criterios de aceptación"),
        ("Vaatimus ", "#### Hyväksymisehdot"),
        ("Requirement ", "- Acceptance Criteria:"),
        ("Requirement ", ""),
    ] {
        let requirement = |number| format!("### {word}{number}：X\n\nStory.\n\n{caption}\n\n1. A\n1. B\n\n");
        let spec = read(&format!("# T\n\n## Intro\n\n1. Not one\n\n## R\n\n{}{}", requirement(1), requirement(2)));
        assert_eq!(ids(&spec.criteria), ["REQ-1.1", "REQ-1.2", "REQ-2.1", "REQ-2.2"], "{caption}");
    }
    for criteria in [
        "1.1 WHEN a THEN b\n1.2 WHEN c THEN d",
        "1、甲\n2、乙",
        "WHEN a\nTHE SYSTEM SHALL b\n\nIF c\nTHEN d",
        "- GIVEN a\n- WHEN b\n- THEN c\n- GIVEN d\n- THEN e",
        "| Id | Text |\n|---|---|\n| AC1 | a |\n| AC2 | b |",
        "**Valid:**\n1. a\n\n**Invalid:**\n1. b",
    ] {
        let text = format!("### Requirement 1\n\n#### Acceptance Criteria\n\n{criteria}\n");
        assert_eq!(shape(&text), (Dialect::Kiro, 1, 2), "{criteria}");
    }
}

#[test]
fn an_emphasised_word_is_no_id() {
    let spec = read(&KIRO.replace("2. IF", "2. **HTTP-409**: IF"));
    assert_eq!(ids(&spec.criteria), ["REQ-1.1", "REQ-1.2", "REQ-2.1"]);
}

#[test]
fn a_requirement_without_criteria_is_noted() {
    let spec = read(&format!("{KIRO}\n### Requirement 3\n\nLater.\n"));
    assert_eq!((spec.requirements.len(), spec.notes.len()), (2, read(KIRO).notes.len() + 1));
}

#[test]
fn spec_kit_has_declared_requirements_and_scenarios() {
    let spec = read(SPEC_KIT);
    assert_eq!((spec.dialect, ids(&spec.requirements)), (Dialect::SpecKit, vec!["FR-001", "FR-001A", "NFR-001"]));
    assert_eq!(
        (ids(&spec.criteria), spec.non_goals.as_slice()),
        (vec!["US1-AS1", "US1-AS2"], &["Fines".to_owned()][..])
    );

    let finnish = SPEC_KIT.replace("**Given** a", "**Oletetaan** a").replace("Acceptance Scenarios", "Tapaukset");
    assert_eq!(shape(&finnish), (Dialect::SpecKit, 3, 2));
    let named =
        SPEC_KIT.replace("1. **Given** a", "- **AS-07** — Given a").replace("2. **Given**", "- **AS-08**: Given");
    assert_eq!(ids(&read(&named).criteria), ["AS-07", "AS-08"]);
    let paragraphs = SPEC_KIT.replace("1. **Given** a", "**Given** a").replace("2. **Given**", "\n**Given**");
    assert_eq!(shape(&paragraphs), (Dialect::SpecKit, 3, 2));
}

#[test]
fn open_spec_ids_follow_names_and_hashes_follow_content() {
    let spec = read(OPEN_SPEC);
    assert_eq!(shape(OPEN_SPEC), (Dialect::OpenSpec, 2, 3));
    let inserted = "#### Scenario: New\n\n- **THEN** x\n\n#### Scenario: Free book";
    let edited = read(&OPEN_SPEC.replace("#### Scenario: Free book", inserted).replace("is refused", "waits"));
    assert_eq!(ids(&edited.criteria)[1..], ids(&spec.criteria));
    assert_eq!(edited.criteria[1].hash, spec.criteria[0].hash);
    assert_ne!(edited.criteria[2].hash, spec.criteria[1].hash);

    let chinese = OPEN_SPEC.replace("Requirement: ", "需求：").replace("Scenario: ", "场景:");
    assert_eq!(shape(&chinese), (Dialect::OpenSpec, 2, 3));
    assert_eq!(shape(&chinese.replace("## Requirements", "## ADDED Requirements")), (Dialect::OpenSpec, 2, 3));
}

fn together(files: &[(&str, &str)]) -> Vec<Specification> {
    let mut specs: Vec<_> = files.iter().map(|(path, text)| (RepoPath::new(*path), read(text))).collect();
    reconcile(&mut specs.iter_mut().map(|(path, spec)| (&*path, spec)).collect::<Vec<_>>());
    specs.into_iter().map(|(_, spec)| spec).collect()
}

#[test]
fn a_delta_replaces_removes_and_renames() {
    let left = |delta: &str| {
        let specs = together(&[("specs/loans/spec.md", OPEN_SPEC), ("changes/x/specs/loans/spec.md", delta)]);
        specs.iter().flat_map(|spec| &spec.criteria).map(|it| it.title.clone()).collect::<Vec<_>>()
    };
    let modified = "## MODIFIED Requirements\n\n### Requirement: Borrow\n\n#### Scenario: Free book\n\n- THEN x\n";
    assert_eq!(left(modified), ["Once", "Free book"]);
    assert_eq!(left("## REMOVED Requirements\n\n### Requirement: Borrow\n\n#### Scenario: Gone\n"), ["Once"]);
    assert_eq!(left("## REMOVED Requirements\n\n- `### Requirement: Borrow`\n"), ["Once"]);
    let renamed = "## RENAMED Requirements\n\n- FROM: `### Requirement: Borrow`\n- TO: `### Requirement: Lend`\n\n";
    assert_eq!(left(renamed), ["Free book", "Reserved book", "Once"]);
    assert_eq!(left(&format!("{renamed}{}", modified.replace("Borrow", "Lend"))), ["Once", "Free book"]);
}

#[test]
fn an_id_that_two_specs_declare_gets_its_specs_name() {
    let other = KIRO.replace("Requirement 2", "Requirement 3");
    let specs = together(&[("s/001-loans/requirements.md", KIRO), ("s/holds/requirements.md", &other)]);
    assert_eq!(ids(&specs[0].criteria), ["LOANS.REQ-1.1", "LOANS.REQ-1.2", "REQ-2.1"]);
    assert_eq!(specs[1].criteria[0].requirement.as_ref().unwrap().as_str(), "HOLDS.REQ-1");
}

#[test]
fn onspec_and_json_name_their_evidence() {
    let spec = read(ON_SPEC);
    assert_eq!((shape(ON_SPEC), spec.status.as_deref()), ((Dialect::OnSpec, 1, 3), Some("approved")));
    let [tested, asserted, manual] = &spec.criteria[..] else { panic!() };
    assert_eq!((tested.line, tested.evidence.tests[0].as_str()), (8, "tests/loan.test.ts::opens a loan"));
    assert_eq!(asserted.evidence.assertions[0].check(Some(b"\r\nDAYS = 21")), Ok(2));
    assert!(asserted.evidence.assertions[0].check(Some(b"DAYS = 14")).is_err());
    assert!(manual.manual && !tested.manual);

    let spec = read(JSON);
    assert_eq!(shape(JSON), (Dialect::Json, 1, 2));
    assert_eq!((spec.criteria[0].line, spec.criteria[0].evidence.tests[0].as_str()), (5, "test_scan"));
    assert_eq!(read(LIVING).criteria[0].evidence.tests, ["test_scan"]);
}

#[test]
fn speccheck_retires_what_is_struck_out() {
    let spec = read(SPEC_CHECK);
    assert_eq!((spec.dialect, ids(&spec.requirements)), (Dialect::SpecCheck, vec!["R-01", "C-01"]));
    assert_eq!((ids(&spec.criteria), ids(&spec.retired)), (vec!["T-01"], vec!["R-02"]));
}

#[test]
fn a_plain_list_keeps_its_ids_when_items_move() {
    let spec = read(LIST);
    assert_eq!((shape(LIST), ids(&spec.criteria)[1]), ((Dialect::List, 0, 2), "AC-7"));
    assert_eq!(ids(&read(&LIST.replace("- [ ]", "- Case is folded\n- [x]")).criteria)[1..], ids(&spec.criteria));
    assert_eq!(shape("Intro.\n\n- Context\n\n## Acceptance criteria\n\n1. One\n2. Two\n").2, 2);
}

#[test]
fn bad_input_is_refused_with_its_cause() {
    for nothing in ["", "# Title\n\nOnly prose.\n", "### Requirement 1\n\nNo list.\n", "```\n- a\n```\n", "{}"] {
        assert!(refused(nothing).contains("no requirement or criterion"), "{nothing}");
    }
    let twice = JSON.replace(r#""id": "A1","#, r#""id": "A1", "id": "A2","#);
    assert_eq!(refused(&twice), "line 5: duplicate field `id`");
    assert!(refused(&KIRO.replace("2. IF", "\u{1b}[1m2. IF")).starts_with("line 17: remove the terminal colour"));
    assert_eq!(shape(&KIRO.replace("2. IF", "\u{200b}2. IF")), shape(KIRO));
    assert!(refused(&JSON[..100]).contains("cut off"));
    assert!(refused(&JSON.replace("\"tests\"", "\"test\"")).contains("unknown field `test`"));
    assert!(refused(&ON_SPEC.replace("C2", "C1")).contains("C1 is already used on line 8"));
    assert!(refused(&ON_SPEC.replace("src/loan.ts#", "../loan.ts#")).contains("from the project's root"));
    assert!(refused(&ON_SPEC.replace("verify: manual", "verify: hope")).contains("test, assertion or manual"));
    assert!(refused(&format!("{KIRO}\n```\n")).contains("never closed"));
}

#[test]
fn the_way_a_file_is_saved_changes_no_id_or_hash() {
    for text in ALL {
        let utf16: Vec<u8> = "\u{feff}".encode_utf16().chain(text.encode_utf16()).flat_map(u16::to_le_bytes).collect();
        let starred = if text == ON_SPEC { text.into() } else { text.replace("\n- ", "\n* ") };
        for bytes in [format!("\u{feff}{}", text.replace('\n', " \r\n")).into_bytes(), utf16, starred.into_bytes()] {
            assert_eq!(Specification::parse(&bytes).unwrap().hash(), read(text).hash(), "{text}");
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(6), ..ProptestConfig::default() })]

    #[test]
    fn shuffled_lines_are_refused_or_read_with_distinct_ids(picks in prop::collection::vec(any::<prop::sample::Index>(), 0..40)) {
        let lines: Vec<&str> = ALL.iter().flat_map(|text| text.lines()).chain(["要件２", "1．é", "|", "**"]).collect();
        let text: Vec<&str> = picks.iter().map(|pick| *pick.get(&lines)).collect();
        if let Ok(spec) = Specification::parse(text.join("\n").as_bytes()) {
            prop_assert_eq!(spec.clauses().map(|it| &it.id).collect::<BTreeSet<_>>().len(), spec.clauses().count());
        }
    }
}

const FIRST: &str = "### Requirement 1: Lend\n#### Acceptance Criteria\n1. THE desk SHALL lend\n\n";

#[test]
fn a_later_list_under_the_criteria_counts_unless_it_is_an_aside() {
    assert_eq!(shape(&format!("{FIRST}**Errors:**\n- IF it is out THEN the desk SHALL refuse\n")).2, 2);
    assert_eq!(shape(&format!("{FIRST}**Screens:**\n- The front desk\n")).2, 2);
    let plain = "## Acceptance criteria\n- It lends\n\nFrom the review:\n- It renews\n\nNotes:\n- Ask Ana\n";
    assert_eq!(shape(plain), (Dialect::List, 0, 2));
}

#[test]
fn a_requirement_with_a_misspelt_caption_keeps_its_criteria() {
    let spec = read(&format!("{FIRST}### Requirement 2: Renew\n#### Acceptence Criteria\n1. THE desk SHALL renew\n"));
    assert_eq!((ids(&spec.criteria), spec.notes.len()), (vec!["REQ-1.1", "REQ-2.1"], 0));
}

#[test]
fn an_obligation_that_does_not_count_is_noted() {
    let lines = |text: &str| read(text).notes.iter().map(|note| note.line.unwrap()).collect::<Vec<_>>();
    assert_eq!(lines(&format!("{FIRST}## Speed\n- It is a desk\n- THE desk SHALL answer in 2 seconds\n")), [7]);
    assert_eq!(lines("## Loans\n- **FR-001**: It MUST lend\n## Fines\n- **FR-001**: It MUST charge\n"), [4]);
}

#[test]
fn what_is_struck_out_is_retired_and_what_is_reworded_is_not() {
    let items = "2. ~~THE desk SHALL fine~~ (dropped)\n3. ~~THE desk SHALL call~~ THE desk SHALL write\n";
    let spec = read(&format!("{FIRST}{items}### ~~Requirement 2: Sell~~\n#### Acceptance Criteria\n1. It sells\n"));
    assert_eq!(ids(&spec.criteria), ["REQ-1.1", "REQ-1.3"]);
    assert_eq!(ids(&spec.retired), ["REQ-1.2", "REQ-2", "REQ-2.1"]);
}

#[test]
fn spec_kit_loses_nothing_to_a_title_or_a_decoration() {
    let spec = read(
        "### User Story 1 - Edge cases of import (Priority: P1)\n**Acceptance Scenarios**:\n\
         1. **Given** a, **When** b, **Then** c\n2. ~~**Given** d, **When** e, **Then** f~~\n## Requirements\n\
         - FR-001 System MUST a\n- **FR\u{2011}002**: System MUST b\n- ✅ **FR-003**: System MUST c\n",
    );
    assert_eq!((ids(&spec.criteria), ids(&spec.retired)), (vec!["US1-AS1"], vec!["US1-AS2"]));
    assert_eq!(ids(&spec.requirements), ["FR-001", "FR-002", "FR-003"]);
}

#[test]
fn open_spec_needs_no_label_on_a_scenario_and_allows_a_remark_on_a_section() {
    let spec = read(
        "## ADDED Requirements\n### Requirement: Lend\n#### Scenario: Free\n- **THEN** a\n#### Reserved\n- **THEN** b\n\
         #### Background\n- Books are old\n## REMOVED Requirements (since version 2)\n### Requirement: Fine\n",
    );
    assert_eq!((spec.requirements.len(), spec.criteria.len(), spec.retired.len()), (1, 2, 1));
}

#[test]
fn a_table_needs_no_outer_bars() {
    let spec = read("ID | Text\n---|---\nR-01 | It lends\nT-01 | A scan lends\nT-02 | A card lends\n");
    assert_eq!((ids(&spec.requirements), ids(&spec.criteria)), (vec!["R-01"], vec!["T-01", "T-02"]));
}

#[test]
fn two_criteria_whose_made_up_ids_collide_are_both_read() {
    let first_id = |text: &str| read(&format!("- {text}\n")).criteria.remove(0).id;
    assert_eq!(first_id("a51971"), first_id("a64739"));
    assert_eq!(read("- a51971\n- a64739\n").criteria.len(), 2);
}
