use proptest::{prelude::*, sample::select, test_runner::RngSeed};

use super::passed;
use crate::{
    criteria::{Label, Resolution, TestCase, TestIndex},
    names::RepoPath,
};

#[test]
fn an_excerpt_keeps_what_is_bound_and_then_what_is_near() {
    let cases = [
        passed("tests.test_cart", "adds"),
        passed("tests.test_cart", "works"),
        passed("tests.test_cart", "ac_1_total"),
        passed("tests.test_login", "works"),
        passed("tests.test_reset", "ages[1]"),
        passed("tests.test_reset", "ages[2]"),
    ];
    let index = TestIndex::new(&cases);
    let (criterion, path) = ("AC-1".parse().unwrap(), RepoPath::new("src/reset.py"));
    let excerpt = |spare| index.excerpt(&[], &[&criterion], &["test_login.works", "seen by hand"], &[&path], spare);
    assert_eq!(excerpt(0), cases[1..4]);
    assert_eq!(excerpt(1), cases[..4]);
    assert_eq!(excerpt(2), cases[1..]);
    assert_eq!(excerpt(3), cases);
}

/// Few words and much punctuation, so that names collide in every way they can.
fn text() -> impl Strategy<Value = String> {
    let word = select(&["a", "b", "a", "b", "é", "a.py", "tests", "0", "a()", "a[b]", "b(a)[0]", ""][..]);
    let mark = select(&[" ", ".", "::", " > ", "/", "#"][..]);
    (word.clone(), prop::collection::vec((mark, word), 0..3))
        .prop_map(|(first, rest)| rest.iter().fold(first.to_owned(), |text, (mark, word)| text + mark + word))
        .prop_map(|text| text.trim().to_owned())
}

fn cases() -> impl Strategy<Value = Vec<TestCase>> {
    let label =
        || prop::option::weighted(0.3, text().prop_filter("is given", |text| !text.is_empty()).prop_map(Label::from));
    let name = text().prop_filter("has a word", |name| name.contains(char::is_alphanumeric));
    let case = (text(), name, label(), label()).prop_map(|(class, name, file, suite)| TestCase {
        file,
        suite,
        ..passed(&class, &name)
    });
    prop::collection::vec(case, 1..12)
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_case_displays_as_a_name_that_finds_it(cases in cases()) {
        let index = TestIndex::new(&cases);
        for case in &cases {
            let resolution = index.resolve(&case.to_string());
            prop_assert!(matches!(&resolution, Resolution::Found(found) if found.contains(&case)), "{case}: {resolution:?}");
        }
    }

    #[test]
    fn an_excerpt_never_changes_an_answer(
        cases in cases(),
        named in text(),
        asked in prop::collection::vec(text(), 20),
        spare in 0..6_usize,
    ) {
        let whole = TestIndex::new(&cases);
        let kept = whole.excerpt(&[], &[], &[&named], &[], spare);
        let excerpt = TestIndex::new(&kept);
        prop_assert_eq!(excerpt.resolve(&named), whole.resolve(&named));
        let own = cases.iter().flat_map(|case| [case.to_string(), case.name.to_string()]);
        for name in asked.into_iter().chain(own) {
            let answer = excerpt.resolve(&name);
            prop_assert!(answer == Resolution::Missing || answer == whole.resolve(&name), "{name}: {answer:?}");
        }
    }
}
