use proptest::{prelude::*, test_runner::RngSeed};

use crate::documents::{Delta, FolderMember, MainSpec, SpecFolder};

fn requirement(name: usize, version: &str) -> String {
    format!("### Requirement: R{name}\nIt SHALL be {version}.\n```\n## Fenced\n```\n#### Scenario: S\n- THEN {name}\n")
}

/// A main spec, a delta that does to each requirement what `fates` says, and the spec that should come of them.
fn case(fates: &[u8]) -> [String; 3] {
    let head = "# a\n## Purpose\nTo lend.\n## Requirements\n";
    let (mut before, mut after, mut sections) = (head.to_owned(), head.to_owned(), [const { String::new() }; 4]);
    for (name, fate) in fates.iter().enumerate() {
        let (old, new, renamed) = (requirement(name, "old"), requirement(name, "new"), name + 100);
        before += if *fate == 0 { "" } else { &old };
        let (operation, result) = match fate {
            0 | 1 => (new.clone(), new),
            2 => (format!("- `### Requirement: R{name}`\n"), String::new()),
            3 => (
                format!("- FROM: `### Requirement: R{name}`\n- TO: `### Requirement: R{renamed}`\n"),
                old.replace(&format!(": R{name}"), &format!(": R{renamed}")),
            ),
            _ => (String::new(), old),
        };
        sections[usize::from(*fate) % 4] += &operation;
        after += &result;
    }
    let titled = ["ADDED", "MODIFIED", "REMOVED", "RENAMED"].iter().zip(sections);
    [before, titled.map(|(title, body)| format!("## {title} Requirements\n{body}")).collect(), after]
}

fn follows(before: &str, delta: &str, after: &str) -> bool {
    let (before, delta) = (MainSpec::parse(before.as_bytes()).unwrap(), Delta::parse(delta.as_bytes()).unwrap());
    MainSpec::parse(after.as_bytes())
        .is_ok_and(|after| MainSpec::follows(Some(&before), &[("c", &delta)], "a", Some(&after)))
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(19), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn only_layout_may_differ_from_what_the_delta_makes(fates in prop::collection::vec(0..5u8, 1..6)) {
        let [before, delta, after] = case(&fates);
        prop_assert!(follows(&before, &delta, &after));
        let relaid = format!("\u{feff}{}", after.replace('\n', " \r\n\r\n"));
        prop_assert!(follows(&before, &delta, &relaid));
        let lines: Vec<&str> = after.lines().collect();
        for at in 0..lines.len() {
            let with = |middle: &[&str]| [&lines[..at], middle, &lines[at + 1..]].concat().join("\n");
            prop_assert!(!follows(&before, &delta, &with(&[lines[at], "<!-- more -->"])));
            let is_empty_section = at + 1 == lines.len() && lines[at] == "## Requirements";
            prop_assert!(is_empty_section || !follows(&before, &delta, &with(&[])));
        }
    }
}

#[test]
fn two_deltas_may_not_touch_one_requirement() {
    let [before, delta, after] = case(&[1]);
    let [before, after] = [before, after].map(|text| MainSpec::parse(text.as_bytes()).unwrap());
    let delta = Delta::parse(delta.as_bytes()).unwrap();
    assert!(MainSpec::follows(Some(&before), &[("c", &delta)], "a", Some(&after)));
    assert!(!MainSpec::follows(Some(&before), &[("c", &delta), ("d", &delta)], "a", Some(&after)));
}

#[test]
fn a_folder_in_the_archive_stands_for_its_change() {
    let read = |name: &str| format!("openspec/changes/archive/{name}").parse::<SpecFolder>().map(|it| it.to_string());
    assert_eq!(read("2026-05-04-add-holds/").unwrap(), "openspec/changes/add-holds");
    assert!(read("2026-05-04-").is_err() && read("2026-05-04-..").is_err());
}

#[test]
fn only_the_box_of_an_item_is_unticked() {
    let ticked = "\u{feff}- [x] a[x]\n  * [X] b\r\n12. [-] c\n3) [~]* d\n[x] e\n- f [x]\n- [y] g";
    let bare = "\u{feff}- [ ] a[x]\n  * [ ] b\r\n12. [ ] c\n3) [ ]* d\n[x] e\n- f [x]\n- [y] g";
    assert_eq!(FolderMember::new(b"Tasks.md").as_signed(ticked.into()), bare.as_bytes());
    assert_eq!(FolderMember::new(b"design.md").as_signed(ticked.into()), ticked.as_bytes());
}

#[test]
fn no_requirement_is_moved_or_hidden() {
    let [before, delta, after] = case(&[4, 4, 0]);
    let (first, second) = (requirement(0, "old"), requirement(1, "old"));
    assert!(follows(&before, &delta, &after));
    assert!(!follows(&before, &delta, &after.replace(&format!("{first}{second}"), &format!("{second}{first}"))));
    assert!(!follows(&before, &delta, &after.replace(&second, &format!("## Requirements\n{second}"))));
    let hidden = |text: &str| text.replace("### Requirement: R2", "<!--\n### Requirement: R2") + "-->\n";
    let misfits = Delta::parse(hidden(&delta).as_bytes()).unwrap().misfits(&MainSpec::default());
    assert_eq!(misfits.iter().map(|it| it.line).collect::<Vec<_>>(), [Some(3)]);
    assert!(MainSpec::parse(hidden(&after).as_bytes()).is_err());
}

#[test]
fn a_main_spec_goes_only_with_its_last_requirement_and_nothing_else() {
    let goes = |before: &str, delta: &str| {
        let (before, delta) = (MainSpec::parse(before.as_bytes()).unwrap(), Delta::parse(delta.as_bytes()).unwrap());
        MainSpec::follows(Some(&before), &[("c", &delta)], "a", None)
    };
    let [before, delta, after] = case(&[2]);
    assert!(goes(&before, &delta));
    assert!(!goes(&before, "") && !goes(&after, ""));
    assert!(!goes(&format!("{before}## Legal duties\nKeep it.\n"), &delta));
    assert!(!goes(&before.replace("## Requirements", "## Functional Requirements"), &delta));
}
