//! Living specs, requirement by requirement.

use super::*;

const LOGOUT: &str =
    "### REQ-9: Log out\n\nThe system SHALL end the session.\n\n#### AC-9: It ends\n\n- THEN 0 remain\n";
const BILLING: &str = ".countersign/specs/billing.md";

/// The delivery, accepted, where the living spec was `before` and is now `after` and the new requirement.
fn accepted_between(before: &str, after: &str) -> World {
    let mut world = World::drafted();
    world.landed(AUTH, before).write(AUTH, &format!("{after}\n{RESET}")).complete();
    world
}

#[test]
fn every_requirement_that_changes_is_listed() {
    let logout = format!("{LOGOUT}\n{LOGIN}");
    for (from, to, id) in [("401", "200", "REQ-0"), (LOGIN, "", "REQ-0"), (LOGIN, &logout, "REQ-9")] {
        assert_eq!(blocked_after(&[RequirementUnlisted], |world| _ = world.edit(AUTH, from, to)).about, id);
    }
    World::project().edit(AUTH, "401", "200").blocks(&[RequirementUnlisted]);
}

#[test]
fn a_listed_id_answers_only_for_its_own_capability() {
    blocked_after(&[RequirementUnlisted], |world| _ = world.write(BILLING, RESET));
}

#[test]
fn a_listed_requirement_may_be_edited_removed_or_in_another_file() {
    let mut world = World::drafted();
    world
        .edit(SPEC, "[REQ-1]", "[REQ-1, REQ-0, REQ-9]")
        .edit(AUTH, LOGIN, "")
        .write(BILLING, &format!("# billing\n\n{LOGOUT}"));
    world.edit(PLAN, "Covers: REQ-1\nTests: AC-1", "Covers: REQ-1, REQ-0, REQ-9\nTests: AC-1, AC-9");
    world.edit(PLAN, "- AC-1: test_link", "- AC-1: test_link\n- AC-9: test_link").complete().passes();
    let parts = world.offer().steps[0].manifest.clone().unwrap();
    assert_eq!(parts.parts()["requirement auth/REQ-0"], "absent");
    assert_eq!(parts.parts()["base of requirement auth/REQ-0"], Digest::of(LOGIN.trim_end()).to_string());
    assert_eq!(parts.parts()["base of requirement billing/REQ-9"], "absent");
    world.edit(BILLING, "# billing", "# billing\n\nAll is free.").blocks(&[SpecTextUnclaimed]);
}

#[test]
fn a_listed_requirement_may_move_to_another_capability() {
    for (from, to) in [(AUTH, BILLING), (BILLING, AUTH)] {
        let mut world = World::project();
        world.landed(AUTH, "# auth\n").landed(BILLING, "# billing\n");
        let (left, arrived) = (world.text(from), format!("{}\n{RESET}", world.text(to)));
        world.landed(from, &format!("{left}\n{RESET}")).write(from, &left).write(to, &arrived);
        for file in [SPEC, PLAN, CODE] {
            world.write(file, &World::drafted().text(file));
        }
        world.complete().passes();
        let parts = world.offer().steps[0].manifest.clone().unwrap();
        assert_eq!(parts.parts().keys().filter(|name| name.ends_with("/REQ-1")).count(), 4);
        world.clone().edit(to, "mail a link", "mail a code").blocks(&[ApprovalStale]);
        // A copy is no move.
        world.write(from, &format!("{left}\n{}", RESET.replace("a link", "a code"))).complete();
        world.blocks(&[RequirementUnlisted]);
    }
}

#[test]
fn in_a_batch_outside_text_is_bound_by_the_delivery_that_was_accepted_with_it() {
    const PREFACE: &str = "# auth\n\nAnyone may log in.";
    // One name sorts before the other delivery's, and one after.
    for slug in ["preface", "tidy"] {
        let batch = |preface: &str| {
            let add = |world: &mut World| {
                let spec = format!(".countersign/deliveries/{slug}/spec.md");
                world.chore(slug, r#"["lib/**"]"#).edit(&spec, "owner", "capability: auth\nowner");
                world.edit(AUTH, "# auth", preface);
            };
            let (mut world, mut other) = (World::accepted(), World::project());
            add(&mut other);
            other.complete().passes();
            world.ledger.extend(other.ledger);
            add(&mut world);
            world.attest();
            let verdict = world.turn_to("reset").verdict();
            let plan = verdict.chain(&world.slug).unwrap().step(&stage("plan")).unwrap();
            world.attest_with(CI, |run| run.plan_subject = plan.manifest.as_ref().unwrap().subject());
            world.passes();
            world
        };
        assert!(codes(&batch(PREFACE).edit(AUTH, "Anyone", "Nobody").verdict().findings).contains(&ApprovalStale));
        let verdict = batch("# auth").edit(AUTH, "# auth", PREFACE).verdict();
        let unbound = verdict.findings.iter().filter(|it| it.message.to_string().contains("outside text auth changed"));
        assert_eq!(unbound.count(), 1, "{:#?}", verdict.findings);
    }
}

#[test]
fn a_requirement_that_the_branch_leaves_alone_may_be_listed() {
    let mut world = World::drafted();
    let text = world.text(AUTH);
    world.landed(AUTH, &text).complete().passes();
    world.chore("tidy", r#"["lib/**"]"#).edit(
        ".countersign/deliveries/tidy/spec.md",
        "owner",
        "requirements: [REQ-0]\nowner",
    );
    assert!(codes(&world.verdict().findings).contains(&IdDangling));
}

#[test]
fn outside_text_is_bound_by_a_delivery_of_that_capability() {
    let mut world = World::accepted();
    let finding = world.edit(AUTH, "# auth", "# auth\n\nAnyone may log in.").blocks(&[ApprovalStale]);
    assert!(
        finding.message.to_string().starts_with("base of outside text auth, outside text auth changed"),
        "{finding:?}"
    );
    world.complete().passes();
    world.edit(AUTH, "Anyone", "Nobody").blocks(&[ApprovalStale]);
    world.edit(SPEC, "capability: auth\n", "").complete().blocks(&[SpecTextUnclaimed]);
}

#[test]
fn a_file_that_changes_needs_a_delivery_even_if_no_text_does() {
    World::project().write(BILLING, "# billing\n").blocks(&[SpecTextUnclaimed]);
    World::project().edit(AUTH, "\n", "\r\n").blocks(&[SpecTextUnclaimed]);
    World::drafted().edit(AUTH, "\n", "\r\n").complete().passes();
    World::drafted().edit(SPEC, "capability: auth\n", "").complete().passes();
}

#[test]
fn a_living_spec_that_does_not_parse_is_the_only_finding() {
    blocked_after(&[DocumentInvalid], |world| _ = world.edit(AUTH, "REQ-0", "REQ-1"));
    blocked_after(&[DocumentInvalid], |world| _ = world.write(BILLING, "#### AC-7: Stray\n"));
    let mut world = World::drafted();
    world.edit(SPEC, "[REQ-1]", "[REQ-1, REQ-0]").landed(AUTH, "#### AC-7: Stray\n").blocks(&[DocumentInvalid]);
}

#[test]
fn moving_a_requirement_under_another_heading_edits_it() {
    let before = format!("## Active\n\n{LOGIN}\n## Dropped\n");
    accepted_between(&before, &before).passes();
    accepted_between(&before, &format!("## Active\n\n## Dropped\n\n{LOGIN}")).blocks(&[RequirementUnlisted]);

    // A heading that keeps a requirement, or that had one, was not reworded.
    let before = format!("## Active\n\n{LOGIN}\n{LOGOUT}");
    accepted_between(&before, &format!("## Active\n\n{LOGIN}\n## New\n\n{LOGOUT}")).blocks(&[RequirementUnlisted]);
    let before = format!("## Active\n\n{LOGIN}\n## Dropped\n\n{LOGOUT}");
    accepted_between(&before, &format!("## Dropped\n\n{LOGIN}\n{LOGOUT}")).blocks(&[RequirementUnlisted]);
}

#[test]
fn the_heading_of_a_listed_requirement_is_bound() {
    let mut world = accepted_between("## Active\n\n## Dropped\n", "## Active\n\n## Dropped\n");
    world.passes();
    let finding = world.write(AUTH, &format!("## Active\n\n{RESET}\n## Dropped\n")).blocks(&[ApprovalStale]);
    assert!(finding.message.to_string().starts_with("section of requirement auth/REQ-1 changed"), "{finding:?}");
}

#[test]
fn filling_an_empty_section_changes_no_outside_text() {
    let mut world = World::drafted();
    world.landed(AUTH, "## Active\n\n## Dropped\n").write(AUTH, &format!("## Active\n\n{RESET}\n## Dropped\n"));
    world.edit(SPEC, "capability: auth\n", "").complete().passes();
}

#[test]
fn rewording_a_heading_moves_nothing_that_the_signer_did_not_see() {
    let mut world = accepted_between(
        &format!("## Active\n\n{LOGIN}\n## Next\n"),
        &format!("## In force\n\n{LOGIN}\n## Dropped\n\n## Next\n"),
    );
    world.passes();
    world.edit(AUTH, &format!("{LOGIN}\n## Dropped\n"), &format!("## Dropped\n\n{LOGIN}")).attest();
    assert!(world.blocks(&[ApprovalStale]).message.to_string().contains("section of requirement auth/REQ-0 changed"));
}

#[test]
fn the_base_may_change_other_requirements_of_the_same_file() {
    let mut world = World::accepted();
    let theirs = format!("# auth\n\nAnyone may log in.\n\n{LOGOUT}\n{}", LOGIN.replace("401", "403"));
    world.on_base(AUTH, &theirs).passes();
    world.landed(AUTH, &theirs).write(AUTH, &format!("{theirs}\n{RESET}")).attest().passes();
}

#[test]
fn the_base_may_not_change_the_same_part() {
    let clash = |world: &mut World, theirs: &str| world.on_base(AUTH, theirs).blocks(&[ChangedOnBase]).message;
    let mut world = World::accepted();
    assert!(clash(&mut world, &format!("{LOGIN}\n{RESET}")).to_string().ends_with("have both changed REQ-1"));
    assert!(
        clash(&mut world, &format!("{LOGIN}\n{}", LOGOUT.replace("AC-9", "AC-2")))
            .to_string()
            .ends_with("both changed AC-2")
    );
    assert!(clash(&mut world, "#### AC-7: Stray\n").to_string().ends_with(&format!("both changed {AUTH}")));

    world.on_base(AUTH, &format!("{LOGIN}\n{LOGOUT}")).edit(AUTH, "# auth", "Ours.").complete().passes();
    assert!(
        clash(&mut world, &format!("Theirs.\n\n{LOGIN}")).to_string().ends_with("the text outside any requirement")
    );
}

#[test]
fn a_living_spec_that_either_side_deleted_clashes_as_a_whole() {
    blocked_after(&[ChangedOnBase], |world| _ = world.trees.base.remove(&path(AUTH)));

    let mut world = World::project();
    world.landed(BILLING, "# billing\n").remove(BILLING).chore("tidy", r#"["lib/**"]"#);
    world.edit(".countersign/deliveries/tidy/spec.md", "owner", "capability: billing\nowner").complete().passes();
    world.on_base(BILLING, LOGOUT).blocks(&[ChangedOnBase]);
}

#[test]
fn a_listed_requirement_is_a_change_if_its_text_or_its_section_differs() {
    let is_change = |before: Option<&str>, after: Option<&str>| {
        let read = |text: &str| crate::documents::LivingSpec::parse(text.as_bytes()).unwrap().requirements.remove(0);
        let (capability, id) = ("auth".parse().unwrap(), "REQ-0".parse().unwrap());
        RequirementEdit { capability, id, before: before.map(read), after: after.map(read), has_chapters: false }
            .is_change()
    };
    assert!(!is_change(Some(LOGIN), Some(&LOGIN.replace('\n', "\r\n"))));
    assert!(is_change(Some(LOGIN), Some(&LOGIN.replace("401", "403"))));
    assert!(is_change(Some(LOGIN), Some(&format!("## Retired\n\n{LOGIN}"))));
    assert!(is_change(None, Some(LOGIN)) && is_change(Some(LOGIN), None));
}
