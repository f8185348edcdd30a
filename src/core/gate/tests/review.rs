//! Reviews, and what their verdicts point at.

use super::*;
use crate::{
    criteria::TestOutcome as Ended,
    documents::{Review, Severity},
};

/// The delivery, accepted on an altered review and on no other.
fn reviewed(mut world: World, alter: impl FnOnce(&mut Review)) -> World {
    world.without("acceptance").records().reviews.clear();
    world.review_with(|reviewed| alter(&mut reviewed.review));
    world.approve("acceptance", QA);
    world
}

/// What the pointer of the verdict at `position` resolves to.
fn resolved(world: &World, position: usize, pointer: &str) -> Option<Pointed> {
    let mut world = world.clone();
    world.review_with(|reviewed| reviewed.review.verdicts[position].pointer = pointer.into());
    let mut offer = world.offer();
    let pointed = offer.criteria.remove(position).pointer;
    let expected = if pointed.is_some() { &[][..] } else { &[PointerUnresolved] };
    assert_eq!(codes(offer.step(&Stage::Review).unwrap().findings()), expected, "{pointer}");
    pointed
}

fn with_sources() -> World {
    let mut world = World::drafted();
    world.landed("tests/t.py", "def test_one_more():\ndef a_test_two(): test_two\nfn xtest_3").attest_with(CI, |run| {
        run.tests.push(case("test_two", Ended::Skipped));
        run.tests.push(case("test_flaky", Ended::Flaky));
    });
    world
}

#[test]
fn a_review_of_this_change_is_needed() {
    let finding = blocked_after(&[ReviewMissing], |world| world.records().reviews.clear());
    assert_eq!(finding.command.as_deref(), Some("countersign review reset"));
    let finding = blocked_after(&[ReviewStale], |world| _ = world.without("acceptance").write(CODE, "new").attest());
    assert!(finding.details[0].to_string().ends_with("it is of other content"), "{finding:?}");
}

#[test]
fn each_criterion_has_one_passing_verdict() {
    reviewed(World::accepted(), |_| ()).passes();
    assert_eq!(reviewed(World::accepted(), |it| it.verdicts[1].pass = false).blocks(&[VerdictFailed]).about, "AC-2");
    reviewed(World::accepted(), |it| _ = it.verdicts.remove(0)).blocks(&[VerdictMissing]);
    reviewed(World::accepted(), |it| it.verdicts.push(it.verdicts[0].clone())).blocks(&[VerdictMissing]);
    reviewed(World::accepted(), |it| it.verdicts[0].criterion = "AC-0".parse().unwrap())
        .blocks(&[VerdictMissing, IdDangling]);
}

#[test]
fn low_risk_spares_only_a_criterion_whose_test_passed() {
    let mut world = World::drafted();
    world.declare("risk: low").complete();
    let mut spared = reviewed(world.clone(), |it| _ = it.verdicts.remove(0));
    spared.passes();
    spared.records().evidence.clear();
    spared.blocks(&[EvidenceMissing]);
    reviewed(world.clone(), |it| _ = it.verdicts.remove(1)).blocks(&[VerdictMissing]);
    reviewed(world.clone(), |it| it.verdicts[0].pass = false).blocks(&[VerdictFailed]);

    let mut tested_too = world.clone();
    tested_too.edit(PLAN, "- AC-1: test_link", "- AC-1: test_link\n- AC-2: test_link").complete();
    reviewed(tested_too, |it| _ = it.verdicts.remove(1)).blocks(&[VerdictMissing]);
    world.edit(PLAN, "Proof:\n- AC-1: test_link", "").complete().policy().require_proof = false;
    reviewed(world, |it| _ = it.verdicts.remove(0)).blocks(&[VerdictMissing]);
}

#[test]
fn the_policy_the_base_or_a_high_risk_can_ask_for_isolation() {
    let world = reviewed(World::accepted(), |it| it.isolated = false);
    world.passes();
    world.clone().under("require_isolated_review = true").blocks(&[ReviewNotIsolated]);
    world.clone().on_base(CONFIG, "require_isolated_review = true").blocks(&[ReviewNotIsolated]);
    let mut risky = World::drafted();
    risky.declare("risk: high").complete().passes();
    reviewed(risky, |it| it.isolated = false).blocks(&[ReviewNotIsolated]);
}

#[test]
fn only_an_open_serious_finding_blocks() {
    let mut mended = finding("F3", Severity::Blocker);
    mended.resolved = true;
    let harmless = vec![finding("F1", Severity::Minor), finding("F2", Severity::Nit), mended];
    reviewed(World::accepted(), |it| it.findings = harmless).passes();
    let found =
        reviewed(World::accepted(), |it| it.findings = vec![finding("F1", Severity::Major)]).blocks(&[FindingOpen]);
    assert_eq!(found.message, "finding F1 [major] is open: The token is logged.");
    assert_eq!(found.command.as_deref(), Some("countersign approve reset exception:F1 --expires DATE --reason TEXT"));
}

#[test]
fn two_findings_share_no_id() {
    reviewed(World::accepted(), |it| it.findings = vec![finding("F1", Severity::Minor); 2]).blocks(&[IdRepeated]);
}

#[test]
fn the_review_on_offer_is_unreplaced_then_failing_then_newest() {
    let on_offer = |world: &World| world.offer().step(&Stage::Review).unwrap().counted[0].record;
    let mut world = World::drafted();
    world.review();
    let newer = world.review_with(|it| it.replaces.clear());
    assert_eq!(on_offer(&world), newer);
    for spoil in [
        |it: &mut Review| it.verdicts[0].pass = false,
        |it: &mut Review| it.findings.push(finding("F1", Severity::Major)),
    ] {
        let failing = world.review_with(|it| spoil(&mut it.review));
        world.review_with(|it| it.replaces.clear());
        assert_eq!(on_offer(&world), failing);
    }
    let replacing = world.review_with(|it| it.recorded_at = time("1970-01-01"));
    assert_eq!(on_offer(&world), replacing);
    let rejected = world.step(&Stage::Review).rejected;
    assert_eq!(names(rejected.iter().map(|it| &it.reason)), ["another review stands in its place"; 6]);
}

#[test]
fn a_pointer_names_a_test_that_passed() {
    let mut world = with_sources();
    for pointer in ["test_link", "See `test_link`.", "As shown (test_link), and in src/reset.py:1"] {
        assert_eq!(resolved(&world, 0, pointer), Some(Pointed::Test { name: "test_link".into() }), "{pointer}");
    }
    for pointer in
        ["", "Looks right to me", "test_other", "test_flaky", "test_link and test_two", "test_two, src/reset.py:1"]
    {
        assert_eq!(resolved(&world, 0, pointer), None, "{pointer}");
    }
    assert!(resolved(world.under("allow_flaky = true"), 0, "test_flaky").is_some());
}

#[test]
fn a_pointer_names_a_line_that_exists() {
    let world = with_sources();
    for (pointer, line) in
        [("src/reset.py:2", 2), ("./src/reset.py:1-2", 1), ("tests/t.py:9 src/reset.py:1 src/reset.py:2", 1)]
    {
        assert_eq!(resolved(&world, 0, pointer), Some(Pointed::Line { path: path(CODE), line }), "{pointer}");
    }
    let own = format!("{PLAN}:1");
    for pointer in [
        "src/reset.py:0",
        "src/reset.py:3",
        "src/reset.py:2-1",
        "src/reset.py:1-3",
        "src/reset.py:x",
        "src:1",
        ":1",
        &own,
    ] {
        assert_eq!(resolved(&world, 0, pointer), None, "{pointer}");
    }
    assert_eq!(resolved(&world, 0, "src/reset.py:9 src/absent.py:1"), None);
}

#[test]
fn a_path_in_a_pointer_may_start_with_a_dot() {
    let pointed = resolved(with_sources().landed(".ci/run", "make\n").attest(), 0, "See .ci/run:1.");
    assert_eq!(pointed, Some(Pointed::Line { path: path(".ci/run"), line: 1 }));
}

#[test]
fn a_pointer_names_a_whole_word_in_a_file() {
    let world = with_sources();
    for name in ["test_one_more", "Suite::test_one_more", "xtest_3", "def"] {
        let expected = Pointed::TestInFile { path: path("tests/t.py"), name: name.into() };
        assert_eq!(resolved(&world, 0, &format!("tests/t.py::{name}")), Some(expected));
    }
    for name in ["test_one", "one_more", "test_3", "xtest_", ""] {
        assert_eq!(resolved(&world, 0, &format!("tests/t.py::{name}")), None, "{name}");
    }
}

#[test]
fn only_the_first_places_of_a_pointer_are_looked_up() {
    let world = with_sources();
    let after = |misses: usize| resolved(&world, 0, &format!("{}src/reset.py:1", "none:1 ".repeat(misses)));
    assert!(after(18).is_some() && after(19).is_none());
}

#[test]
fn a_manual_criterion_rests_on_an_observation() {
    let world = with_sources();
    assert_eq!(resolved(&world, 1, "It is fine"), Some(Pointed::Observation { text: "It is fine".into() }));
    assert_eq!(resolved(&world, 1, "It's fine... ..."), None);
}

#[test]
fn references_are_the_whole_the_code_spans_and_the_words_that_are_not_prose() {
    let found: Vec<&str> = references(" See `a b`, (x.y), c#d and e_f; g:1. ").collect();
    assert_eq!(found, ["See `a b`, (x.y), c#d and e_f; g:1", "a b", "x.y", "c#d", "e_f", "g:1"]);
    assert_eq!(references(" `` ").count(), 0);
}
