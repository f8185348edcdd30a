//! Receipts, and landed deliveries.

use super::*;
use crate::{criteria::TestOutcome as Ended, documents::Severity, record::Delivered};

const NEXT_YEAR: &str = "2031-06-01";

fn delivered() -> World {
    let mut world = World::accepted();
    world.deliver(RELEASE);
    world
}

fn at(world: &World, when: fn(Timestamp) -> When) -> World {
    World { when: when(time(NEXT_YEAR)), ..world.clone() }
}

/// Asserts that what blocks a merge leaves the delivery good as of its receipt.
#[track_caller]
fn stays_good(world: &World) {
    assert!(!at(world, When::Now).verdict().may_merge());
    for when in [When::Promoted, When::Audited] {
        let as_of = at(world, when).passes().deliveries.remove(0).as_of.unwrap();
        assert_eq!((as_of.at, as_of.identity), (time(NOW), Some(RELEASE.identity())));
    }
}

#[test]
fn a_later_demand_for_grades_leaves_the_past_good() {
    stays_good(delivered().under("strength_gate = 'all-kept'"));
}

#[test]
fn a_receipt_is_needed_only_if_the_policy_says_so() {
    let mut world = World::accepted();
    assert_eq!(world.step(&Stage::Receipt).needed, 0);
    let finding = world.under("require_receipt = true").blocks(&[ReceiptMissing]);
    assert_eq!(finding.command.as_deref(), Some("countersign deliver reset --key FILE"));
    assert_eq!(world.step(&Stage::Receipt).needed, 1);
    for who in [RELEASE, CI] {
        assert_eq!(world.clone().deliver(who).passes().deliveries[0].as_of, None);
    }
    world.deliver(QA).deliver(RELEASE.unsigned()).deliver(STRANGER);
    world.deliver_with(RELEASE, |said, _| said.change = Digest::of("other"));
    world.deliver_with(RELEASE, |_, records| _ = records.pop());
    assert_eq!(world.blocks(&[ReceiptMissing]).details.len(), 5);
}

#[test]
fn a_receipt_admits_nothing_alone() {
    for when in [When::Now, When::Promoted, When::Audited] {
        for phase in ["spec", "plan", "acceptance"] {
            at(&delivered(), when).without(phase).blocks(&[ApprovalMissing]);
        }
        let mut world = at(&delivered(), when);
        world.records().evidence.clear();
        world.blocks(&[EvidenceMissing]);
    }
}

#[test]
fn lapsed_keys_and_exceptions_leave_the_past_good() {
    let mut world = delivered();
    world.policy().signers.iter_mut().for_each(|signer| signer.valid_until = Some(time("2030-07-01")));
    stays_good(&world);

    let mut world = World::accepted();
    world.without("acceptance").review_with(|it| it.review.findings.push(finding("F1", Severity::Major)));
    world.except(RISK, "2030-07-01").approve("acceptance", QA);
    at(&world, When::Promoted).blocks(&[ExceptionExpired]);
    world.deliver(RELEASE);
    stays_good(&world);
    stays_good(world.except(RISK, "2030-08-01"));
}

#[test]
fn newer_demands_leave_the_past_good() {
    let mut world = World::drafted();
    world.under("allow_flaky = true\nrequire_proof = false").edit(PLAN, "Proof:\n- AC-1: test_link", "");
    world.attest_with(CI, |run| run.tests[0].outcome = Ended::Flaky);
    world.review_with(|it| it.review.isolated = false);
    world.approve("spec", LEAD).approve("plan", LEAD).approve("acceptance", LEAD).deliver(RELEASE).passes();
    stays_good(world.under(
        r#"epoch = 2
        acceptance_binds = "tree"
        distinct_approvers = true
        require_hardware_keys = true
        require_isolated_review = true
        require_receipt = true
        contract_rules = ['forbid-path "src/**"']
        thresholds = { acceptance = 2 }
        rules = [{ paths = ["src/**"], phase = "spec", signers = ["product@example.com"] }]"#,
    ));
}

#[test]
fn a_lane_that_has_since_closed_leaves_the_past_good() {
    let mut world = World::project();
    world.under(r#"lanes = [{ kind = "chore", paths = ["Cargo.lock"], phases = ["acceptance"] }]"#);
    world.write("Cargo.lock", "2").chore("bump", r#"["Cargo.lock"]"#).attest().review().approve("acceptance", QA);
    stays_good(world.deliver(RELEASE).under(""));
}

#[test]
fn under_the_same_policy_a_receipt_lowers_no_demand() {
    let mut world = World::accepted();
    world.without("spec").deliver(RELEASE).deliver_with(RELEASE, |said, _| said.phases.clear());
    at(&world, When::Audited).blocks(&[ApprovalMissing]);

    let mut world = World::accepted();
    at(world.under("[thresholds]\nacceptance = 2").deliver(RELEASE), When::Audited).blocks(&[QuorumShort]);
}

#[test]
fn under_another_policy_the_phases_that_a_receipt_names_are_needed() {
    at(World::accepted().without("plan").deliver(RELEASE).under("version = \"2\""), When::Audited)
        .blocks(&[ApprovalMissing]);
}

#[test]
fn revoking_a_key_voids_the_past() {
    let mut world = at(&delivered(), When::Audited);
    world.policy().revoked_keys.insert(QA.key().fingerprint());
    world.blocks(&[KeyRevoked]);

    // One of two signers is revoked, and the threshold of that day is no longer known.
    let mut world = World::accepted();
    world.under("[thresholds]\nacceptance = 2").approve("acceptance", LEAD).deliver(RELEASE).under("epoch = 2");
    stays_good(&world);
    world.policy().revoked_keys.insert(LEAD.key().fingerprint());
    assert!(!at(&world, When::Audited).verdict().may_merge());
}

#[test]
fn only_a_receipt_that_holds_up_turns_back_the_clock() {
    type Spoil = fn(&mut Delivered, &mut Vec<Digest>);
    let spoiled: [(Who, Spoil); 6] = [
        (RELEASE.unsigned(), |_, _| ()),
        (QA, |_, _| ()),
        (RELEASE, |said, _| said.change = Digest::of("other")),
        (RELEASE, |said, _| said.repository.clear()),
        (RELEASE, |_, records| _ = records.remove(0)),
        (RELEASE, |_, records| records.push(Digest::of("unknown"))),
    ];
    let mut world = World::accepted();
    world.policy().signers[2].valid_until = Some(time("2030-07-01"));
    for (who, spoil) in spoiled {
        world.deliver_with(who, spoil);
    }
    at(&world, When::Audited).blocks(&[KeyLapsed]);
    stays_good(world.deliver(RELEASE));
}

#[test]
fn a_withdrawal_fails_an_audit_unless_it_shows_that_it_came_after_the_landing() {
    for mut world in [delivered(), World::accepted()] {
        world.withdraw_with("acceptance", QA, |it| it.tips = vec![MERGE_BASE, LATER_TIP]);
        at(&world, When::Promoted).blocks(&[ApprovalWithdrawn]);
        let warnings = at(&world, When::Audited).passes().warnings;
        assert_eq!(codes(&warnings), [ApprovalWithdrawn]);
        assert_eq!(warnings[0].message, "qa@example.com withdrew the acceptance after it had landed: I was wrong.");

        for tips in [vec![], vec![MERGE_BASE]] {
            let mut world = world.clone();
            world.withdraw_with("acceptance", QA, |it| it.tips = tips);
            at(&world, When::Audited).blocks(&[ApprovalWithdrawn]);
        }
    }
}

#[test]
fn a_receipt_helps_only_what_has_landed() {
    let mut world = delivered();
    at(&world, When::Unlanded).passes();
    stays_good(world.under("epoch = 2"));
    at(&world, When::Unlanded).blocks(&[ApprovalStale]);
    assert_eq!(codes(&at(&world, When::Unlanded).verdict().warnings), [NotLanded]);
}

#[test]
fn a_landed_step_may_rest_on_a_run_of_the_same_change_on_an_earlier_base() {
    let mut world = World::accepted();
    world.on_base("src/other.py", "").rebase().blocks(&[EvidenceStale]);
    for when in [When::Promoted, When::Audited] {
        assert_eq!(at(&world, when).passes().deliveries[0].as_of, None);
    }
    world.write(CODE, "changed").review().approve("acceptance", QA);
    at(&world, When::Promoted).blocks(&[EvidenceStale]);
}

#[test]
fn with_no_policy_a_receipt_changes_nothing() {
    let mut world = World::accepted_locally();
    assert_eq!(at(world.deliver(OWNER), When::Audited).passes().deliveries[0].as_of, None);
}
