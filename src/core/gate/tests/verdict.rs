//! How findings are ordered, and the verdict on one delivery.

use super::*;

fn only(world: &World) -> Verdict {
    let verdict = world.verdict();
    verdict.only(verdict.chain(&world.slug).unwrap())
}

#[test]
fn the_next_step_is_the_only_absence_reported() {
    type Next = fn(&mut World) -> &mut World;
    let steps: [(Code, &str, Next); 5] = [
        (ApprovalMissing, "spec", |world| world.approve("spec", PRODUCT)),
        (ApprovalMissing, "plan", |world| world.approve("plan", ARCHITECT)),
        (EvidenceMissing, "evidence", World::attest),
        (ReviewMissing, "review", World::review),
        (ApprovalMissing, "acceptance", |world| world.approve("acceptance", QA)),
    ];
    let mut world = World::drafted();
    for (code, stage, take) in steps {
        assert_eq!(world.blocks(&[code]).about, stage);
        assert_eq!(world.offer().next().unwrap().stage.to_string(), stage);
        assert!(!world.offer().is_accepted());
        take(&mut world);
    }
    let chain = world.passes().deliveries.remove(0);
    assert!(chain.is_accepted() && chain.next().is_none());
    assert_eq!(
        names(chain.steps.iter().map(|it| &it.stage)),
        ["spec", "plan", "evidence", "review", "acceptance", "receipt"]
    );
    assert_eq!((chain.title.as_str(), Stage::Contract.to_string()), ("Reset", "contract".into()));
}

#[test]
fn the_branch_comes_first_and_later_faults_are_kept() {
    let mut world = World::drafted();
    world.edit(PLAN, "Covers: REQ-1\n", "").blocks(&[ApprovalMissing, TaskMissing]);
    world.write("lib/a.py", "").blocks(&[OutOfScope, TaskMissing]);
}

#[test]
fn one_delivery_is_judged_without_its_receipt_or_its_neighbours() {
    let mut world = World::accepted();
    world.under("require_receipt = true").chore("tidy", r#"["lib/**"]"#).turn_to("reset").attest();
    world.blocks(&[ReceiptMissing, ApprovalMissing]);
    let verdict = only(&world);
    assert_eq!((verdict.outcome, verdict.deliveries.len()), (Outcome::Verified, 1));
    assert_eq!(only(world.turn_to("tidy")).outcome, Outcome::Blocked);
    assert_eq!(codes(&only(world.turn_to("reset").on_base(CODE, "")).findings), [ChangedOnBase]);
}

#[test]
fn checked_means_that_only_a_local_acceptance_is_lacking() {
    let mut world = World::accepted_locally();
    assert_eq!(only(&world).outcome, Outcome::Accepted);
    world.without("acceptance").blocks(&[ApprovalMissing]);
    assert_eq!((only(&world).outcome, only(&world).may_merge()), (Outcome::Checked, false));
    assert_eq!(only(world.clone().on_base(CODE, "")).outcome, Outcome::Blocked);
    assert_eq!(only(world.without("plan")).outcome, Outcome::Blocked);
    assert_eq!(only(World::accepted().without("acceptance")).outcome, Outcome::Blocked);
}

#[test]
fn a_long_list_is_counted_after_five_names() {
    assert_eq!([0, 5, 7].map(|count| listed(0..count)), ["", "0, 1, 2, 3, 4", "0, 1, 2, 3, 4 and 2 more"]);
}
