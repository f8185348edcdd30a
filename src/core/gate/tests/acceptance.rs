//! The acceptance, with its review and its exceptions.

use super::*;
use crate::{documents::Severity, record::Terms, subject::Part};

const SOON: &str = "2030-07-01";
const LATER: &str = "2030-08-01";

/// Up to the acceptance, with a major finding open.
fn with_open_finding(mut world: World) -> World {
    world.without("acceptance").review_with(|it| it.review.findings.push(finding("F1", Severity::Major)));
    world.blocks(&[FindingOpen]);
    world
}

fn excepted() -> World {
    let mut world = with_open_finding(World::accepted());
    world.except(RISK, SOON).approve("acceptance", QA).passes();
    world
}

#[test]
fn a_later_review_warns_and_voids_nothing() {
    let mut world = World::accepted();
    let accepted = world.step(&Stage::Review).counted;
    let later = world.review_with(|it| it.review.verdicts[0].pass = false);
    let verdict = world.passes();
    assert_eq!(codes(&verdict.warnings), [ReviewLater]);
    assert_eq!(verdict.warnings[0].details, ["AC-1 failed review: test_link"]);
    assert!(verdict.deliveries[0].criteria[0].pointer.is_some());
    assert_eq!(world.step(&Stage::Review).counted, accepted);

    let offer = world.offer();
    assert_eq!((&offer.next().unwrap().stage, &offer.warnings), (&Stage::Review, &vec![]));
    assert_eq!(offer.step(&stage("acceptance")).unwrap().manifest.as_ref().unwrap().get(Part::Review), Some(later));
    world.withdraw("acceptance", QA).blocks(&[VerdictFailed, ApprovalWithdrawn]);
}

#[test]
fn with_no_policy_the_newest_review_decides() {
    World::accepted_locally().review().blocks(&[ApprovalStale]);
}

#[test]
fn a_quorum_may_rest_on_two_reviews() {
    let mut world = World::accepted();
    let newest = world.under("[thresholds]\nacceptance = 2").review_with(|_| ());
    world.blocks(&[QuorumShort]);
    assert_eq!(world.step(&Stage::Review).counted[0].record, newest);
    world.approve("acceptance", LEAD).passes();
}

#[test]
fn a_passing_review_does_not_mend_an_acceptance_of_a_failing_one() {
    let mut world = World::accepted();
    world.without("acceptance").review_with(|it| it.review.verdicts[0].pass = false);
    let finding = world.approve("acceptance", QA).review().blocks(&[ApprovalStale]);
    assert_eq!(finding.message, "its review does not pass: AC-1 failed review: test_link");
}

#[test]
fn an_acceptance_needs_the_review_that_it_names() {
    let finding = blocked_after(&[ApprovalStale], |world| _ = world.review().records().reviews.remove(0));
    assert_eq!(finding.message, "review changed since qa@example.com signed the acceptance");
    assert_eq!(World::drafted().offer().step(&stage("acceptance")).unwrap().manifest, None);
}

#[test]
fn an_exception_holds_until_the_second_it_expires() {
    let mut world = excepted();
    world.when = When::Now(time("2030-06-30T23:59:59Z"));
    world.passes();
    world.when = When::Now(time(SOON));
    let finding = world.blocks(&[ExceptionExpired]);
    assert_eq!(finding.details[0], "finding F1 [major] is open: The token is logged.");
    assert!(
        finding.remedy.to_string().starts_with("Mend it and have it reviewed again, or defer it. Ask "),
        "{finding:?}"
    );
}

#[test]
fn an_exception_has_a_reason_an_expiry_and_a_risk_signer() {
    let world = with_open_finding(World::accepted());
    for terms in [None, Some(Terms { reason: " ".into(), expires: time(SOON) })] {
        let mut world = world.clone();
        world.approve_with("exception:F1", RISK, |approval| approval.terms = terms);
        world.approve("acceptance", QA).blocks(&[ExceptionExpired]);
    }
    world.clone().except(QA, SOON).approve("acceptance", QA).blocks(&[RoleMismatch]);
    excepted().withdraw("exception:F1", RISK).blocks(&[ApprovalWithdrawn]);
}

#[test]
fn an_exception_is_for_one_finding_of_one_review() {
    let mut world = with_open_finding(excepted());
    world.review_with(|it| it.review.findings = vec![finding("F1", Severity::Major), finding("F2", Severity::Blocker)]);
    assert_eq!(world.except(RISK, SOON).approve("acceptance", QA).blocks(&[FindingOpen]).about, "exception:F2");
}

#[test]
fn a_new_or_renewed_exception_needs_a_new_acceptance() {
    with_open_finding(World::accepted()).approve("acceptance", QA).except(RISK, SOON).blocks(&[ApprovalStale]);

    let mut world = excepted();
    world.except(RISK, SOON).passes();
    assert!(world.except(RISK, LATER).blocks(&[ApprovalStale]).message.to_string().starts_with("exception F1 "));
    World { when: When::Now(time(SOON)), ..world.clone() }.blocks(&[ApprovalStale]);
    world.approve("acceptance", QA).passes();
    World { when: When::Now(time(SOON)), ..world }.passes();
}

#[test]
fn a_later_review_does_not_hide_who_signed_the_exception() {
    let mut world = with_open_finding(World::accepted());
    world.except(LEAD, SOON).approve("acceptance", LEAD).passes();
    world.under("distinct_approvers = true").blocks(&[ApproverNotDistinct]);
    assert_eq!(names(world.step(&stage("acceptance")).waiting_for), [QA.name]);
    world.review().blocks(&[ApproverNotDistinct]);
}

#[test]
fn with_no_policy_a_finding_is_mended() {
    let finding = with_open_finding(World::accepted_locally()).blocks(&[FindingOpen]);
    assert!(finding.remedy.to_string().ends_with("Deferring a finding needs a policy.") && finding.command.is_none());
}

#[test]
fn an_acceptance_that_binds_the_tree_is_signed_again_after_a_rebase() {
    let mut world = World::accepted();
    let finding = world.under("acceptance_binds = \"tree\"").blocks(&[ApprovalStale]);
    assert!(finding.message.to_string().starts_with("evidence, tree changed"), "{finding:?}");
    world.approve("acceptance", QA).attest().passes();

    world.on_base("src/other.py", "").rebase().blocks(&[EvidenceStale]);
    assert_eq!(world.offer().step(&stage("acceptance")).unwrap().manifest, None);
    world.attest().blocks(&[ApprovalStale]);
    world.approve("acceptance", QA).passes();
}

#[test]
fn a_signer_who_bound_the_tree_is_held_to_it_under_any_policy() {
    let mut world = World::drafted();
    world.under("acceptance_binds = \"tree\"").complete().under("").passes();
    world.on_base("src/other.py", "").rebase().attest().blocks(&[ApprovalStale]);
}

#[test]
fn code_that_changed_after_the_acceptance_is_named_as_the_cause() {
    let mut world = World::accepted();
    world.write("src/more.py", "").complete().approve("acceptance", LEAD).write(CODE, "changed");
    for command in ["countersign verify reset", "countersign review reset"] {
        let finding = world.blocks(&[ApprovalStale]);
        assert_eq!(finding.message, "src/reset.py changed since lead@example.com signed the acceptance");
        assert_eq!((&*finding.about, finding.command.as_deref()), ("acceptance", Some(command)));
        assert!(finding.remedy.to_string().starts_with("Undo that") && finding.details.len() == 3, "{finding:?}");
        world.attest();
    }
}

#[test]
fn changed_code_is_not_blamed_for_another_fault() {
    blocked_after(&[EvidenceMissing], |world| world.write(CODE, "changed").records().evidence.clear());
    blocked_after(&[EvidenceStale], |world| _ = world.under("acceptance_binds = \"tree\"").landed("lib/a", ""));
}
