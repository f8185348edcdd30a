//! Runs, and the criteria that they prove.

use super::*;
use crate::criteria::{Status, TestOutcome as Ended};

/// The accepted delivery, with another run in place of its own.
fn rerun(who: Who, alter: impl FnOnce(&mut Evidence)) -> World {
    let mut world = World::accepted();
    world.records().evidence.clear();
    world.attest_with(who, alter);
    world
}

/// The same, where no test is named for the automated criterion.
fn unbound() -> World {
    let mut world = World::drafted();
    world.edit(PLAN, "Proof:\n- AC-1: test_link", "").policy().require_proof = false;
    world.complete().passes();
    world
}

#[test]
fn a_run_is_needed() {
    let finding = blocked_after(&[EvidenceMissing], |world| world.records().evidence.clear());
    assert_eq!(finding.command.as_deref(), Some("countersign verify reset"));
    assert_eq!(finding.remedy, "Have CI verify and attest this commit.");
    let mut world = World::accepted_locally();
    world.records().evidence.clear();
    assert_eq!(world.blocks(&[EvidenceMissing]).remedy, "Run the tests.");
}

#[test]
fn grades_are_needed_where_the_policy_or_the_base_asks() {
    let graded = |grade: &'static str| {
        move |run: &mut Evidence| {
            let mutants = crate::record::Tally::default();
            let criteria = [serde_json::json!({ "id": "AC-1", "strength": grade, "tests": [], "mutants": mutants })];
            let strength = serde_json::json!({ "threshold": 100, "cap": 12, "criteria": criteria, "mutants": mutants, "unkilled": [] });
            run.strength = serde_json::from_value(strength).unwrap();
        }
    };
    let gate = "strength_gate = 'no-broken'";
    rerun(CI, graded("broken")).passes();
    rerun(CI, graded("weak")).under(gate).passes();
    rerun(CI, |_| ()).under(gate).blocks(&[StrengthMissing]);
    rerun(CI, |_| ()).on_base(CONFIG, gate).blocks(&[StrengthMissing]);
    let mut world = rerun(CI, graded("broken"));
    assert_eq!(world.under(gate).blocks(&[StrengthShort]).command.as_deref(), Some("countersign brief AC-1"));
    world.attest_with(CI, graded("weak"));
    world.passes();
}

#[test]
fn only_ci_attests() {
    rerun(CI, |_| ()).passes();
    rerun(CI.unsigned(), |_| ()).blocks(&[RecordUnsigned]);
    rerun(STRANGER, |_| ()).blocks(&[SignerUnknown]);
    rerun(RELEASE, |run| run.identity = Some(RELEASE.identity())).blocks(&[RoleMismatch]);
    rerun(CI, |run| run.identity = None).blocks(&[SignerUnknown]);
    rerun(CI, |run| run.repository.clear()).blocks(&[RecordForeign]);
}

#[test]
fn a_run_is_of_this_tree_and_this_plan() {
    rerun(CI, |run| run.tree = MERGE_BASE).blocks(&[EvidenceStale]);
    rerun(CI, |run| run.plan_subject = Digest::of("other")).blocks(&[EvidenceStale]);
    rerun(CI, |run| run.change = Digest::of("other")).passes();
}

#[test]
fn a_run_passed_in_every_way() {
    type Spoil = fn(&mut Evidence);
    let spoiled: [(Spoil, &str); 11] = [
        (|run| run.commands[0].exit_code = Some(1), "`sh run.sh` exited with 1"),
        (|run| run.commands[0].exit_code = None, "`sh run.sh` did not finish"),
        (|run| run.commands[0].command = "true".into(), "not the plan's"),
        (|run| run.commands.clear(), "not the plan's"),
        (|run| run.commands.push(run.commands[0].clone()), "not the plan's"),
        (|run| run.totals.failed = 1, "failures or errors"),
        (|run| run.totals.errored = 1, "failures or errors"),
        (|run| run.totals.suite_errors = 1, "failures or errors"),
        (|run| run.tests.push(case("other", Ended::Failed)), "failures or errors"),
        (|run| run.tests.push(case("other", Ended::Errored)), "failures or errors"),
        (|run| run.totals.tests = 0, "no test results"),
    ];
    for (spoil, reason) in spoiled {
        let details = rerun(CI, spoil).blocks(&[EvidenceFailed]).details;
        assert!(details[0].to_string().ends_with(reason), "{details:?}");
    }
}

#[test]
fn a_plan_with_no_report_needs_no_test_results() {
    let mut world = World::project();
    world.chore("tidy", r#"["lib/**"]"#).complete().records().evidence.clear();
    world.attest_with(CI, |run| (run.totals, run.tests) = Default::default());
    world.passes();
}

#[test]
fn a_failed_run_is_more_telling_than_a_stale_one() {
    let mut world = rerun(CI, |run| run.tree = MERGE_BASE);
    world.attest_with(CI, |run| run.totals.failed = 1);
    assert_eq!(world.blocks(&[EvidenceFailed]).details.len(), 2);
}

#[test]
fn only_a_test_that_passed_proves_a_criterion() {
    let criteria = World::accepted().passes().deliveries.remove(0).criteria;
    let results: Vec<_> = criteria.iter().map(|it| (it.id.as_str(), it.tests.as_ref().map(|it| it.status))).collect();
    assert_eq!(results, [("AC-1", Some(Status::Passing)), ("AC-2", None)]);
    assert_eq!(criteria[0].requirement.as_str(), "REQ-1");

    for tests in [vec![], vec![case("test_link", Ended::Skipped)], vec![case("test_link", Ended::Flaky)]] {
        let mut world = rerun(CI, |run| run.tests = tests);
        world.policy().require_proof = false;
        assert_eq!(world.blocks(&[CriterionUnproven, PointerUnresolved]).about, "AC-1");
    }
    rerun(CI, |run| run.tests[0].outcome = Ended::Flaky).under("allow_flaky = true").passes();
}

#[test]
fn the_policy_the_base_or_a_high_risk_can_ask_for_named_tests() {
    let world = unbound();
    let finding = world.clone().under("").blocks(&[CriterionUnproven]);
    assert!(finding.remedy.to_string().starts_with("Name its test"), "{finding:?}");
    world.clone().on_base(CONFIG, "require_proof = true").blocks(&[CriterionUnproven]);
    world.clone().declare("risk: high").complete().blocks(&[CriterionUnproven]);

    let mut cited = world.clone();
    cited.under("").attest_with(CI, |run| run.tests[0].cites.push("AC-1".parse().unwrap()));
    cited.passes();
}

#[test]
fn a_manual_criterion_that_the_plan_also_tests_must_be_proven() {
    for (from, to) in
        [("Tests: AC-1", "Tests: AC-1, AC-2"), ("- AC-1: test_link", "- AC-1: test_link\n- AC-2: test_fit")]
    {
        assert_eq!(blocked_though_signed(&[CriterionUnproven], |world| _ = world.edit(PLAN, from, to)).about, "AC-2");
    }
}

#[test]
fn the_best_run_proves_most_is_of_this_tree_and_then_is_largest_and_newest() {
    let more = |count| move |run: &mut Evidence| run.tests.extend(vec![case("other", Ended::Passed); count]);
    let mut world = rerun(CI, |_| ());
    let oldest = world.records().evidence[0].id();
    let (largest, newest) = (world.attest_with(CI, more(1)), world.attest_with(CI, |_| ()));
    let elsewhere = world.attest_with(CI, |run| (_, run.tree) = (more(2)(run), MERGE_BASE));
    let unproven = world.attest_with(CI, |run| (_, run.tests[0].outcome) = (more(3)(run), Ended::Skipped));
    world.when = When::Promoted(time(NOW));
    world.passes();
    let order: Vec<Digest> = world.step(&Stage::Evidence).counted.iter().map(|it| it.record).collect();
    assert_eq!(order, [largest, newest, oldest, elsewhere, unproven]);
}

#[test]
fn a_run_is_checked_before_it_is_attested() {
    let mut world = World::drafted();
    let mut run = world.run();
    let faults = |world: &World, run: &Evidence| world.ask(|gate, delivery| gate.faults_of_run(delivery, run));
    assert_eq!(faults(&world, &run), []);
    run.tests.clear();
    assert_eq!(codes(&faults(&world, &run)), [CriterionUnproven]);
    assert_eq!(faults(&world, &run)[0].delivery, Some(world.slug.clone()));
    assert_eq!(codes(&faults(world.remove(PLAN), &run)), [EvidenceFailed]);
}
