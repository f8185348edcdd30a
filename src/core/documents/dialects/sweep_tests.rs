//! No criterion is lost to a layout, and none that was read before changes.

use proptest::prelude::*;

use super::{samples::ALL, *};
use crate::{documents::Mistake, names::RepoPath};

macro_rules! misread {
    ($name:literal) => {
        include_str!(concat!("../../../../tests/fixtures/misread/", $name, ".md"))
    };
}

/// Each with its requirements and its criteria.
const MISREAD: [(&str, usize, usize); 8] = [
    (misread!("speckit-and-before-when"), 2, 2),
    (misread!("speckit-stories-plus-criteria"), 1, 3),
    (misread!("speckit-ac-table"), 2, 2),
    (misread!("speckit-lead-in-sentence"), 2, 2),
    (misread!("speckit-given-paragraphs"), 2, 2),
    (misread!("speckit-scenario-headings"), 2, 2),
    (misread!("kiro-labelled-groups"), 2, 3),
    (misread!("kiro-bugfix"), 2, 2),
];
const FR: &str = "## Requirements\n\n- **FR-001**: It MUST open.\n\n";

fn read(text: &str) -> Specification {
    Specification::parse(text.as_bytes()).unwrap()
}

fn ids(spec: &Specification) -> Vec<&str> {
    spec.criteria.iter().map(|it| it.id.as_str()).collect()
}

fn notes(text: &str) -> Vec<(usize, Mistake)> {
    read(text).notes.into_iter().map(|note| (note.line.unwrap(), note.message)).collect()
}

#[test]
fn each_kind_of_misread_spec_is_read_whole() {
    for (text, requirements, criteria) in MISREAD {
        let spec = read(text);
        assert_eq!(
            (spec.requirements.len(), spec.criteria.len(), notes(text)),
            (requirements, criteria, vec![]),
            "{text}"
        );
        assert!(spec.is_revised(), "{text}");
    }
    assert_eq!(ids(&read(misread!("speckit-ac-table"))), ["AC-001", "AC-002"]);
    assert!(read(misread!("kiro-bugfix")).criteria.iter().all(|it| it.text.contains("SHALL")));
    let unowned = [(12, Mistake::NotRequirementHeading), (13, Mistake::UncountedObligation)];
    assert_eq!(notes(misread!("openspec-mixed-headings")), unowned);
    assert_eq!(notes(misread!("openspec-unpaired-rename")), [(3, Mistake::UnpairedRename)]);
}

/// Landed deliveries rest on the first column, and signatures made since on the second.
#[test]
fn the_ids_of_both_readings_are_fixed() {
    let both = MISREAD.map(|(text, ..)| {
        let earlier = Specification::parse_without_sweep(text.as_bytes()).unwrap();
        format!("{} | {}", ids(&earlier).join(" "), ids(&read(text)).join(" "))
    });
    assert_eq!(
        both,
        [
            "AC-2570A6A6 | AC-2570A6A6 AC-000C024B",
            "US1-AS1 | US1-AS1 AC-58908E63 AC-3F0B76A9",
            " | AC-001 AC-002",
            " | AC-30369A57 AC-6B914644",
            " | AC-1D5EB5BD AC-95C2BC5E",
            " | AC-2251D374 AC-7D7C9FE5",
            "AC-2BBBFA2A | AC-2BBBFA2A AC-2DA89EC5 AC-1B518B66",
            "AC-287E7399 AC-560FB679 AC-68C18BD2 | AC-560FB679 AC-68C18BD2"
        ]
    );
    assert!(ALL.iter().all(|text| !read(text).is_revised()));
}

#[test]
fn what_is_marked_as_no_criterion_is_named_or_left() {
    let under = |text: &str| format!("{FR}## Acceptance criteria\n\nIt opens.\n\n{text}\n");
    for (text, expected) in [
        ("Notes:\n- Ask the courier", vec![(10, Mistake::SetAside)]),
        ("> The courier agrees", vec![(9, Mistake::SetAside)]),
        ("## Format\n```\nGiven a\nThen b\n```", vec![(11, Mistake::UncountedScenario)]),
        ("## Out of scope\n- Given a, when b, then c\n- It MUST fly", vec![(10, Mistake::UncountedScenario)]),
        (
            "## Speed\nIt MUST be done in 2 s.\n- It MUST log",
            [10, 11].map(|at| (at, Mistake::UncountedObligation)).into(),
        ),
        ("## User Story 2 - Fill (Priority: P2)\nA courier fills it.", vec![(9, Mistake::NoCriteriaList)]),
        ("## Review & Acceptance Checklist\n- [ ] No jargon", vec![]),
        ("## User Story 3: Acceptance of terms\nWe add more.", vec![]),
        ("~~It sings.~~", vec![]),
    ] {
        assert_eq!((read(&under(text)).criteria.len(), notes(&under(text))), (1, expected), "{text}");
    }
}

#[test]
fn a_criterion_that_is_newly_read_takes_no_id_from_another() {
    let listed = "## Acceptance criteria\n\n- **AC-001**: It opens\n";
    let (mut old, mut new) = (read(listed), read(misread!("speckit-ac-table")));
    reconcile(&mut [(&RepoPath::new("old.md"), &mut old), (&RepoPath::new("new.md"), &mut new)]);
    assert_eq!((ids(&old), ids(&new)), (vec!["AC-001"], vec!["NEW.AC-001", "AC-002"]));

    let spec =
        read(&format!("{FR}## Acceptance\n\n| AC-1 | It shuts |\n\n## More\n\n- **AC-1**: **Given** a, **Then** b\n"));
    assert_eq!((ids(&spec).len(), ids(&spec)[1]), (2, "AC-1"));
}

const FRAMES: [&str; 4] = [
    "# Lockers\n\n",
    "# Lockers\n\n## Requirements\n\n- **FR-001**: It MUST open.\n\n## Testing\n\n",
    "# Lockers\n\n## User Story 1 - Collect (Priority: P1)\n\nA customer collects.\n\n",
    "# Lockers\n\n## Requirement 1: Collect\n\n**User Story:** As a customer, I collect.\n\n",
];
const CAPTIONS: [&str; 5] = [
    "### Acceptance Criteria\n\n",
    "### Criterios de aceptación\n\nAll of these hold:\n\n",
    "**Acceptance Scenarios**:\n\n",
    "Acceptance criteria:\n\n**Small parcels** (under 2 kg)\n\n",
    "### Behaviour\n\n",
];
/// `G`, `W` and `T` stand for the three parts of a criterion, and `N` for its number.
const SCENARIOS: [&str; 11] = [
    "{N}. **Given** {G}, **When** {W}, **Then** {T}\n",
    "- Given {G}, when {W},\n  then {T}\n",
    "- **Given** {G}\n- **When** {W}\n- **Then** {T}\n\n",
    "- **Given** {G}\n  - **And** power\n  - **When** {W}\n  - **Then** {T}\n\n",
    "Given {G}, when {W}, then {T}.\n\n",
    "**Scenario {N} — Door**\nGiven {G}\nWhen {W}\nThen {T}\n\n",
    "#### Scenario {N}: Door\n\nWith {G}, {W}. So {T}.\n\n",
    "#### Scenario {N}: Door\n\n```gherkin\nGiven {G}\nAnd power\nWhen {W}\nThen {T}\n```\n\n",
    "> **Given** {G}\n> **When** {W}\n> **Then** {T}\n\n",
    "| Given | When | Then |\n|---|---|---|\n| {G} | {W} | {T} |\n\n",
    "**AC-{N}**: With {G}, {W}, so {T}.\n\n",
];
/// These need a caption.
const SENTENCES: [&str; 4] = [
    "- [ ] With {G}, {W}, so {T}\n",
    "{N}) With {G}, {W}, so {T}\n",
    "With {G}, {W}, so {T}.\n\n",
    "| Id | Text |\n|---|---|\n| AC-{N} | With {G}, {W}, so {T} |\n\n",
];

fn parts(number: usize) -> [String; 3] {
    [format!("parcel p{number}p"), format!("code c{number}c is typed"), format!("door d{number}d opens")]
}

/// One spec of as many criteria as there are `layouts`.
fn laid_out(frame: usize, caption: usize, layouts: &[usize], ending: &str) -> String {
    let sentences = if CAPTIONS[caption].contains("Behaviour") { &[][..] } else { &SENTENCES };
    let forms = [&SCENARIOS[..], sentences].concat();
    let criteria = layouts.iter().zip(1_usize..).map(|(layout, number)| {
        let [given, when, then] = parts(number);
        let form = forms[layout % forms.len()].replace("{N}", &number.to_string());
        let gap = if layouts.get(number) == Some(layout) { "" } else { "\n" };
        form.replace("{G}", &given).replace("{W}", &when).replace("{T}", &then) + gap
    });
    format!("{}{}{}", FRAMES[frame], CAPTIONS[caption], criteria.collect::<String>()).replace('\n', ending)
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 1000, rng_seed: prop::test_runner::RngSeed::Fixed(19), ..ProptestConfig::default() })]

    #[test]
    fn every_layout_of_a_spec_gives_the_same_criteria(
        frame in 0..FRAMES.len(), caption in 0..CAPTIONS.len(), layout in 0..165_usize, ending in "\r?\n",
    ) {
        let text = laid_out(frame, caption, &[layout; 3], &ending);
        let spec = read(&text);
        prop_assert_eq!(spec.criteria.len(), 3, "{}", text);
        for (criterion, number) in spec.criteria.iter().zip(1..) {
            prop_assert!(parts(number).iter().all(|part| criterion.text.contains(part)), "{}", text);
        }
    }

    /// One criterion may then be split or take in its neighbour, but each outcome is still in one, or has a note.
    #[test]
    fn a_mix_of_layouts_loses_no_criterion_and_changes_none(
        frame in 0..FRAMES.len(), caption in 0..CAPTIONS.len(), layouts in prop::collection::vec(0..165_usize, 1..6),
    ) {
        let text = laid_out(frame, caption, &layouts, "\n");
        let spec = read(&text);
        for [.., then] in (1..=layouts.len()).map(parts) {
            let line = text.lines().position(|line| line.contains(&then)).map(|at| at + 1);
            let is_noted = spec.notes.iter().any(|note| note.line == line);
            prop_assert!(is_noted || spec.criteria.iter().any(|it| it.text.contains(&then)), "{} in\n{}", then, text);
        }
        let earlier = Specification::parse_without_sweep(text.as_bytes()).unwrap_or_default();
        prop_assert!(earlier.clauses().all(|old| spec.clauses().any(|new| new == old)), "{}", text);
    }
}

#[test]
fn a_when_after_a_whole_scenario_starts_another() {
    let read = |first: &str| {
        let text = format!("## Acceptance criteria\n- Given 3 books{first}\n- When I pay, then a receipt is sent\n");
        [Specification::parse_without_sweep, Specification::parse].map(|parse| parse(text.as_bytes()).unwrap().criteria)
    };
    assert_eq!(read("").map(|criteria| criteria.len()), [1, 1]);
    let [earlier, now] = read(", when I search, then 3 are listed");
    assert_eq!((&now[..1], now.len()), (&earlier[..], 2));
}
