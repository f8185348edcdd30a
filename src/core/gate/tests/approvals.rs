//! Whose approvals count, and how many are enough.

use super::*;
use crate::{names::GitId, record::Approval};

const CHORE_LANE: &str = "[[lanes]]\nkind = \"chore\"\npaths = [\"Cargo.lock\"]\nphases = [\"acceptance\"]\n";

fn accepted_by(who: Who, alter: impl FnOnce(&mut Approval)) -> impl FnOnce(&mut World) {
    move |world| _ = world.without("acceptance").approve_with("acceptance", who, alter)
}

fn commit(author: &str, file: &str) -> Authored {
    Authored { author: author.parse().unwrap(), commit: GitId::Sha1([0xab; 20]), paths: vec![path(file)] }
}

fn bump_in_a_lane(settings: &str) -> World {
    let mut world = World::project();
    world.under(settings).write("Cargo.lock", "2").chore("bump", r#"["Cargo.lock", "src/**"]"#);
    world.attest().review().approve("acceptance", QA);
    world
}

#[test]
fn each_phase_needs_its_approval() {
    for (phase, role, waiting) in [
        ("spec", "product", [LEAD, PRODUCT]),
        ("plan", "engineering", [ARCHITECT, LEAD]),
        ("acceptance", "qa", [LEAD, QA]),
    ] {
        let mut world = World::accepted();
        let finding = world.without(phase).blocks(&[ApprovalMissing]);
        let [first, second] = waiting.map(|who| who.name);
        assert_eq!(finding.message, format!("the {phase} is not approved"));
        assert_eq!(finding.remedy, format!("Ask {first} or {second} ({role}) to sign."));
        assert_eq!(finding.command, Some(format!("countersign approve reset {phase}")));
        assert_eq!((finding.about.as_str(), finding.delivery), (phase, Some(world.slug.clone())));
        assert_eq!(names(world.step(&stage(phase)).waiting_for), [first, second]);
    }
}

#[test]
fn a_counted_approval_says_who_signed_and_with_which_key() {
    let step = World::accepted().step(&stage("acceptance"));
    let [signature] = step.counted.as_slice() else { panic!("{step:?}") };
    assert_eq!((&signature.identity, &signature.key), (&Some(QA.identity()), &Some(QA.key().fingerprint())));
    assert_eq!((signature.at.unix(), step.needed, step.waiting_for.len()), (1004, 1, 0));
}

#[test]
fn only_an_enrolled_key_of_the_role_signs() {
    for (who, code) in [
        (STRANGER, SignerUnknown),
        (PRODUCT, RoleMismatch),
        (CI, RoleMismatch),
        (OWNER, OwnerSigned),
        (QA.unsigned(), RecordUnsigned),
        (Who { name: QA.name, ..LEAD }, SignerUnknown),
    ] {
        let finding = blocked_after(&[code], accepted_by(who, |_| ()));
        assert!(finding.message.to_string().starts_with("no approval of the acceptance counts: "), "{finding:?}");
        assert!(finding.details[0].to_string().contains("does not count"), "{finding:?}");
    }
}

#[test]
fn a_record_made_for_another_place_does_not_count() {
    blocked_after(&[RecordForeign], accepted_by(QA, |it| it.repository = "example/other".into()));
    blocked_after(&[RecordForeign], accepted_by(QA, |it| it.delivery = "other".parse().unwrap()));
    let plan = World::accepted().offer().step(&stage("plan")).unwrap().manifest.clone().unwrap();
    blocked_after(&[ApprovalStale], accepted_by(QA, |it| it.manifest = plan));
}

#[test]
fn a_second_signature_in_the_envelope_does_not_hide_the_first() {
    let mut world = World::accepted();
    let envelope = world.envelopes.pop().unwrap();
    world.without("acceptance").store(&crate::record::tests::cosigned(&envelope, STRANGER.seed.unwrap())).passes();
}

#[test]
fn keys_are_judged_by_todays_policy() {
    blocked_after(&[KeyRevoked], |world| _ = world.policy().revoked_keys.insert(QA.key().fingerprint()));
    blocked_after(&[SignerUnknown], |world| world.policy().signers.retain(|it| it.identity != QA.identity()));
    blocked_after(&[KeyNotHardware; 3], |world| world.policy().require_hardware_keys = true);

    let mut world = World::accepted();
    world.policy().signers[2].valid_until = Some(time("2030-06-01T00:00:01Z"));
    world.passes();
    world.policy().signers[2].valid_until = Some(time(NOW));
    world.blocks(&[KeyLapsed]);
}

#[test]
fn a_new_epoch_voids_approvals_and_a_new_label_does_not() {
    World::accepted().under("version = \"2\"").passes();
    let finding = blocked_after(&[ApprovalStale], |world| _ = world.under("epoch = 2"));
    assert_eq!(finding.message, "epoch changed since product@example.com signed the spec");
}

#[test]
fn an_edited_document_voids_its_approval_and_is_named() {
    for (file, from, said) in [
        (SPEC, "new password", format!("file {SPEC} changed since product@example.com signed the spec")),
        (AUTH, "mail a link", "requirement auth/REQ-1 changed since product@example.com signed the spec".into()),
        (PLAN, "Mail a link", format!("file {PLAN} changed since architect@example.com signed the plan")),
    ] {
        assert_eq!(blocked_after(&[ApprovalStale], |world| _ = world.edit(file, from, "do more")).message, said);
    }
}

#[test]
fn a_refusal_speaks_of_the_most_telling_and_then_the_latest_record() {
    let mut world = World::accepted();
    world.approve("spec", LEAD).approve("spec", STRANGER).edit(SPEC, "new password", "password");
    let finding = world.blocks(&[ApprovalStale]);
    assert!(finding.message.to_string().ends_with("since lead@example.com signed the spec"), "{finding:?}");
    assert_eq!(finding.details.len(), 3);
}

#[test]
fn the_owner_approves_no_phase_under_any_spelling() {
    for owner in ["Product@Example.com", "product", "product+git@example.com"] {
        blocked_though_signed(&[OwnerSigned], |world| _ = world.edit(SPEC, "dev@example.com", owner));
    }
    World::drafted().edit(SPEC, "dev@example.com", "product@example.org").complete().passes();
}

#[test]
fn an_author_of_the_change_may_sign_anything_but_its_acceptance() {
    let mut world = World::accepted();
    world.authored = vec![commit(PRODUCT.name, CODE), commit(QA.name, SPEC), commit(LEAD.name, CODE)];
    world.passes();
    world.authored.push(commit("qa", CODE));
    let finding = world.blocks(&[AuthorSigned]);
    assert!(
        finding.message.to_string().ends_with("qa@example.com wrote commit abababababab of the change"),
        "{finding:?}"
    );
    assert_eq!(finding.remedy, "Nobody who may sign it is enrolled for qa: enrol someone.");
    assert_eq!(finding.command, None);
}

#[test]
fn distinct_approvers_sign_in_one_role_each() {
    let mut world = World::accepted();
    world.policy().distinct_approvers = true;
    world.without("spec").approve("spec", LEAD).passes();
    world.without("acceptance").blocks(&[ApprovalMissing]);
    assert_eq!(names(world.step(&stage("acceptance")).waiting_for), [QA.name]);
    world.without("plan").approve("plan", LEAD).approve("acceptance", LEAD).blocks(&[ApproverNotDistinct; 2]);
    world.policy().distinct_approvers = false;
    world.passes();
}

#[test]
fn a_threshold_counts_identities() {
    let mut world = World::accepted();
    world.under("[thresholds]\nacceptance = 3").approve("acceptance", QA);
    assert_eq!(world.blocks(&[QuorumShort]).message, "the acceptance needs 2 more from qa");
    let step = world.step(&stage("acceptance"));
    assert_eq!((step.needed, names(step.waiting_for)), (3, names([LEAD.name])));
    world.under("[thresholds]\nacceptance = 2").blocks(&[QuorumShort]);
    world.approve("acceptance", LEAD).passes();
}

#[test]
fn a_record_stored_twice_counts_once() {
    let mut world = World::accepted();
    let before: Vec<Digest> = world.passes().deliveries[0].records().collect();
    for envelope in world.envelopes.clone() {
        world.store(&[b" ", &envelope[..]].concat());
    }
    assert_eq!(world.passes().deliveries[0].records().collect::<Vec<_>>(), before);
    assert_eq!(before.len(), 5);
}

#[test]
fn a_path_rule_asks_for_its_signers_when_its_paths_are_touched() {
    let rule = |paths: &str, phase: &str| {
        format!("[[rules]]\npaths = [\"{paths}\"]\nphase = \"{phase}\"\nsigners = [\"lead@example.com\"]\n")
    };
    World::accepted().under(&rule("lib/**", "acceptance")).passes();
    for (paths, phase) in [("src/**", "acceptance"), (AUTH, "spec")] {
        let mut world = World::accepted();
        assert_eq!(world.under(&rule(paths, phase)).blocks(&[QuorumShort]).about, phase);
        assert_eq!(names(world.without(phase).step(&stage(phase)).waiting_for).len(), 2);
        world.approve(phase, LEAD).passes();
    }
}

#[test]
fn only_those_whom_a_short_rule_names_are_waited_for() {
    let mut world = World::accepted();
    world.edit(SPEC, "dev@example.com", "other@example.com").complete().passes();
    world.under("[[rules]]\npaths = [\"src/**\"]\nphase = \"acceptance\"\nsigners = [\"lead@example.com\"]\n");
    assert_eq!(names(world.step(&stage("acceptance")).waiting_for), [LEAD.name]);
}

#[test]
fn a_lane_spares_the_phases_that_it_leaves_out() {
    let mut world = bump_in_a_lane(CHORE_LANE);
    world.passes();
    assert_eq!(["spec", "plan", "acceptance"].map(|phase| world.step(&stage(phase)).needed), [0, 0, 1]);
    let with_plan = CHORE_LANE.replace("[\"acceptance\"]", "[\"plan\", \"acceptance\"]");
    let finding = world.under(&with_plan).blocks(&[ApprovalMissing]);
    assert_eq!((finding.about.as_str(), finding.details.len()), ("plan", 0));
    assert_eq!(world.under(&CHORE_LANE.replace("chore", "hotfix")).blocks(&[ApprovalMissing]).about, "spec");
    assert_eq!(world.under(CHORE_LANE).without("acceptance").blocks(&[ApprovalMissing]).about, "acceptance");
}

#[test]
fn a_lane_holds_only_within_its_paths() {
    let mut world = bump_in_a_lane(CHORE_LANE);
    world.write(CODE, "more").attest().review();
    assert_eq!(world.blocks(&[ApprovalMissing]).details, ["the chore lane does not cover src/reset.py"]);
    world.approve("spec", PRODUCT).approve("plan", ARCHITECT).without("acceptance");
    assert_eq!(world.blocks(&[ApprovalMissing]).details, [""; 0]);
}

#[test]
fn a_lane_covers_a_living_spec_only_if_it_names_it() {
    let mut world = bump_in_a_lane(CHORE_LANE);
    world.edit(".countersign/deliveries/bump/spec.md", "owner:", "capability: auth\nowner:");
    world.attest().review().approve("acceptance", QA).passes();
    world.edit(AUTH, "# auth", "# auth\n\nAnyone may log in.").attest().review().approve("acceptance", QA);
    assert_eq!(world.blocks(&[ApprovalMissing]).details, [format!("the chore lane does not cover {AUTH}")]);
    world.under(&CHORE_LANE.replace("\"Cargo.lock\"", &format!("\"Cargo.lock\", \"{AUTH}\""))).passes();
}

/// A bump that names the capability `auth`, accepted apart, in a batch with a delivery that edits its living spec.
fn bump_in_a_batch(settings: &str) -> World {
    let add = |world: &mut World| {
        world.under(settings).write("Cargo.lock", "2").chore("bump", r#"["Cargo.lock"]"#);
        world.edit(".countersign/deliveries/bump/spec.md", "owner:", "capability: auth\nowner:");
    };
    let (mut batch, mut apart) = (World::accepted(), World::project());
    add(&mut apart);
    apart.attest().review().approve("acceptance", QA).passes();
    batch.ledger.extend(apart.ledger);
    add(&mut batch);
    batch.attest().turn_to("reset").attest();
    batch
}

#[test]
fn a_lane_survives_another_deliverys_edit_of_its_living_spec() {
    bump_in_a_batch(CHORE_LANE).passes();
}

#[test]
fn in_a_batch_a_delivery_that_edits_the_living_spec_too_has_no_lane() {
    let missed = [format!("the chore lane does not cover {AUTH}")];
    let of_bump = |world: &mut World| world.turn_to("bump").step(&stage("spec")).lacking.unwrap().details;
    let mut world = bump_in_a_batch(CHORE_LANE);
    world.edit(AUTH, "# auth", "# auth\n\nAnyone may log in.").turn_to("bump");
    assert_eq!(of_bump(world.attest().review().approve("acceptance", QA)), missed);

    let mut world = bump_in_a_batch(CHORE_LANE);
    world.edit(".countersign/deliveries/bump/spec.md", "owner:", "requirements: [REQ-0]\nowner:");
    assert_eq!(world.turn_to("bump").step(&stage("spec")).needed, 0);
    assert_eq!(of_bump(world.edit(AUTH, "check the password", "check nothing")), missed);
}

#[test]
fn a_rule_on_a_living_spec_falls_on_the_delivery_that_edits_it() {
    let rule = format!("{CHORE_LANE}[[rules]]\npaths = [\"{AUTH}\"]\nphase = \"acceptance\"\nthreshold = 2\n");
    let finding = bump_in_a_batch(&rule).blocks(&[QuorumShort]);
    assert_eq!(finding.delivery.unwrap().as_str(), "reset");
}

#[test]
fn an_edit_of_a_living_spec_that_no_subject_binds_still_costs_the_lane() {
    let mut world = bump_in_a_lane(CHORE_LANE);
    world.edit(".countersign/deliveries/bump/spec.md", "owner:", "capability: auth\nowner:");
    world.attest().review().approve("acceptance", QA).passes();
    world.edit(AUTH, "# auth\n", "# auth\n\n").attest();
    assert_eq!(world.blocks(&[ApprovalMissing]).details, [format!("the chore lane does not cover {AUTH}")]);
}

#[test]
fn no_lane_lifts_a_path_rule() {
    let mut world = bump_in_a_lane(&format!("{CHORE_LANE}[[rules]]\npaths = [\"Cargo.lock\"]\nphase = \"plan\"\n"));
    assert_eq!(world.blocks(&[ApprovalMissing]).about, "plan");
    world.approve("plan", ARCHITECT).passes();
}

#[test]
fn a_withdrawal_cancels_every_approval_that_does_not_cite_it() {
    let mut world = World::accepted();
    let first = world.withdraw_with("spec", PRODUCT, |_| ());
    let finding = world.approve("spec", PRODUCT).blocks(&[ApprovalWithdrawn]);
    assert!(finding.message.to_string().ends_with("product@example.com withdrew it: I was wrong."), "{finding:?}");
    world.approve_with("spec", PRODUCT, |approval| approval.after_withdrawals = vec![first]);
    world.passes();
    world.withdraw("spec", PRODUCT).blocks(&[ApprovalWithdrawn]);
}

#[test]
fn nobody_withdraws_what_another_signed_or_signed_elsewhere() {
    let mut world = World::accepted();
    world.withdraw("plan", QA).withdraw("acceptance", LEAD).withdraw("acceptance", QA.unsigned());
    world
        .withdraw("acceptance", Who { name: QA.name, ..LEAD })
        .withdraw("acceptance", Who { name: QA.name, ..STRANGER });
    world.withdraw_with("acceptance", QA, |it| it.repository = "example/other".into());
    world.withdraw_with("acceptance", QA, |it| it.delivery = "other".parse().unwrap());
    world.passes();
}

#[test]
fn a_withdrawal_outlives_its_key() {
    let mut world = World::accepted();
    world.policy().revoked_keys.insert(STRANGER.key().fingerprint());
    world.withdraw("acceptance", STRANGER).passes();
    world.clone().withdraw("acceptance", Who { name: QA.name, ..STRANGER }).blocks(&[ApprovalWithdrawn]);

    world.policy().revoked_keys.clear();
    let retired = crate::policy::RetiredKey { public_key: STRANGER.key(), valid_until: time("2020-01-01") };
    world.policy().signers[2].retired_keys.push(retired);
    world.blocks(&[ApprovalWithdrawn]);
}

#[test]
fn local_and_signed_records_never_stand_for_each_other() {
    let local = World::accepted_locally();
    assert_eq!(local.step(&stage("spec")).counted[0].key, None);
    let policy = World::project().policy;
    World { policy, ..local }.blocks(&[RecordUnsigned; 4]);
    blocked_after(&[RecordForeign; 4], |world| world.policy = None);
}

#[test]
fn with_no_policy_the_owner_may_accept_and_withdraw() {
    let mut world = World::accepted_locally();
    world.without("acceptance").approve("acceptance", OWNER).withdraw("acceptance", QA).passes();
    world.withdraw("acceptance", OWNER).blocks(&[ApprovalWithdrawn]);
    for (phase, command) in [("acceptance", "countersign report reset"), ("plan", "countersign proposal reset")] {
        assert_eq!(world.without(phase).blocks(&[ApprovalMissing]).command.as_deref(), Some(command));
    }
}

#[test]
fn the_gate_says_beforehand_whether_a_key_may_sign() {
    let signer = |world: &World, phase: &str, who: Who| {
        let (offer, phase) = (world.offer(), phase.parse().unwrap());
        world.ask(|gate, delivery| gate.signer(delivery, &offer, &phase, &who.key())).map_err(|finding| finding.code)
    };
    let mut world = World::drafted();
    assert_eq!(signer(&world, "spec", LEAD), Ok(LEAD.identity()));
    assert_eq!(signer(&world, "spec", QA), Err(RoleMismatch));
    assert_eq!(signer(&world, "plan", OWNER), Err(OwnerSigned));
    world.approve("plan", LEAD).policy().distinct_approvers = true;
    assert_eq!(signer(&world, "spec", LEAD), Err(ApproverNotDistinct));
    assert_eq!(signer(&world, "decision:DEC-1", LEAD), Ok(LEAD.identity()));
    world.policy = None;
    assert_eq!(signer(&world, "spec", LEAD), Err(PolicyRequired));
}

#[test]
fn junk_is_reported_and_blocks_nothing() {
    let mut world = World::accepted();
    assert_eq!(world.passes().warnings, []);
    (0..20).for_each(|byte| _ = world.store(&[byte]));
    let warnings = world.passes().warnings;
    assert_eq!((codes(&warnings), warnings[0].details.len()), (vec![RecordDamaged], 20));
    assert_eq!(
        (&warnings[0].about, &warnings[0].delivery),
        (&format!("{}.json", Digest::of([0])), &Some(world.slug.clone()))
    );

    let details = world.store(b"a").store(b"b").store(b"c").without("spec").blocks(&[ApprovalMissing]).details;
    assert!(details[0].to_string().contains(".json is damaged: it is not a DSSE envelope"), "{details:?}");
    assert_eq!(details[20..], ["and 3 more damaged files"]);
}
