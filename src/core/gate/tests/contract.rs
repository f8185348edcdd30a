//! The architecture contract and its decisions.

use super::*;

const CONTRACT: &str = ".countersign/contract.md";
const DECISION: &str = ".countersign/decisions/DEC-1-allow.md";
const NO_MAIL: &str = r#"forbid-pattern "src/**" "mail\(""#;

fn rules(lines: &str) -> String {
    format!("```rules\n{lines}\n```\n")
}

/// The delivery breaks the base's contract, and brings an approved decision that lifts the rule.
fn relaxed() -> World {
    let mut world = World::drafted();
    world.landed(CONTRACT, &rules(NO_MAIL)).write(CONTRACT, "Anything goes.\n");
    world.write(DECISION, "# DEC-1: Allow mail\n\nLinks are mailed.\n");
    world.edit(PLAN, "\"src/**\"", "\"src/**\", \".countersign/**\"").complete();
    world.approve("decision:DEC-1", ARCHITECT).passes();
    world
}

#[test]
fn the_bases_contract_holds_for_the_change() {
    let mut world = World::accepted();
    assert!(world.passes().deliveries[0].step(&Stage::Contract).is_none());
    world.on_base(CONTRACT, &rules("forbid-path \"src/login.py\"\nforbid-pattern \"src/**\" \"login\"")).passes();
    assert_eq!(world.step(&Stage::Contract).needed, 0);
    let finding = world.on_base(CONTRACT, &rules(NO_MAIL)).blocks(&[ContractBreach]);
    assert_eq!(finding.message, "src/reset.py: line 2: this holds the forbidden pattern");
    world.on_base(CONTRACT, &rules("forbid-path \"src/**\"")).blocks(&[ContractBreach]);
    world.on_base(CONTRACT, &rules("nonsense")).blocks(&[DocumentInvalid]);
}

#[test]
fn a_forbidden_file_may_be_deleted() {
    World::drafted()
        .on_base(CONTRACT, &rules("forbid-path \"src/login.py\""))
        .remove("src/login.py")
        .complete()
        .passes();
}

#[test]
fn a_rule_reads_any_file_and_blocks_on_what_it_cannot_read() {
    let mut world = World::drafted();
    world.on_base(CONTRACT, &rules("forbid-pattern \"src/**\" \"secret\"\nforbid-path \"src/*.pem\""));
    world.put("src/run", Blob::Executable("run".into())).write("src/large", &"a\n".repeat(600_000)).complete().passes();
    world.remove("src/large").put("src/run", Blob::Executable("secret".into())).blocks(&[ContractBreach]);
    let finding = world.put("src/run", Blob::Link("run".into())).blocks(&[ContractBreach]);
    assert!(finding.message.to_string().contains("it is a link"), "{finding:?}");
    let finding = world.remove("src/run").put("src/a.pem", Blob::Link("a".into())).verdict().findings.pop().unwrap();
    assert_eq!(finding.message, "src/a.pem: no file may be at this path");
}

#[test]
fn exempt_paths_obey_the_contract() {
    let mut world = World::project();
    world.under("exempt_paths = [\"docs/**\"]").on_base(CONTRACT, &rules("forbid-path \"**/*.pem\""));
    world.write("docs/a.md", "").passes();
    world.clone().write("docs/a.pem", "").blocks(&[ContractBreach]);
    world.write("lib/a.pem", "").blocks(&[OutOfScope]);
}

#[test]
fn a_required_command_is_in_the_plan_exactly() {
    let mut world = World::accepted();
    world.on_base(CONTRACT, &rules("require-command \"sh run.sh\"")).passes();
    world.edit(PLAN, "sh run.sh", "sh run.sh || true").complete().blocks(&[CommandRequired]);
}

#[test]
fn a_changed_contract_needs_a_new_approved_decision() {
    let world = relaxed();
    assert_eq!(world.clone().without("decision:DEC-1").blocks(&[ApprovalMissing]).about, "decision:DEC-1");
    world.clone().without("decision:DEC-1").approve("decision:DEC-1", QA).blocks(&[RoleMismatch]);
    world.clone().remove(DECISION).blocks(&[DecisionMissing]);
    world
        .clone()
        .landed(DECISION, "# DEC-1: Old\n\nOld.\n")
        .write(DECISION, "# DEC-1: New\n\nNew.\n")
        .blocks(&[DecisionMissing]);
}

#[test]
fn a_decision_binds_its_text_and_both_contracts() {
    let world = relaxed();
    let changed = |world: &mut World| world.blocks(&[ApprovalStale]).message;
    assert!(
        changed(world.clone().edit(DECISION, "mailed", "sent"))
            .to_string()
            .starts_with(&format!("file {DECISION} changed"))
    );
    assert!(changed(world.clone().remove(CONTRACT)).to_string().starts_with(&format!("file {CONTRACT} changed")));
    let mut other_base = world.clone();
    other_base.landed(CONTRACT, "Other.\n").write(CONTRACT, "Anything goes.\n");
    assert!(changed(&mut other_base).to_string().starts_with(&format!("base of {CONTRACT} changed")));
}

#[test]
fn a_decision_is_finished_and_has_a_free_number() {
    let world = relaxed();
    let mut unfinished = world.clone();
    unfinished.edit(DECISION, "mailed", "TBD").blocks(&[Unfinished]);
    assert_eq!(codes(&unfinished.step(&stage("decision:DEC-1")).faults), [Unfinished]);
    world.clone().write(DECISION, "No heading.\n").blocks(&[DocumentInvalid]);
    world.clone().on_base(".countersign/decisions/DEC-2.md", "").passes();
    world.clone().on_base(".countersign/decisions/DEC-1.md", "").blocks(&[IdRepeated]);
    let mut twice = world.clone();
    twice.write(".countersign/decisions/DEC-1-more.md", "# More\n\nMore.\n").blocks(&[IdRepeated]);
}

#[test]
fn a_decision_that_leaves_the_contract_alone_needs_only_the_acceptance() {
    let mut world = relaxed();
    world.landed(CONTRACT, "Anything goes.\n").without("decision:DEC-1").complete().passes();
    world.edit(DECISION, "mailed", "TBD").complete().blocks(&[Unfinished]);
}

#[test]
fn no_decision_lifts_a_rule_of_the_policy() {
    let mut world = relaxed();
    world.under(r#"contract_rules = ['forbid-pattern ".countersign/**" "goes|mailed"']"#).passes();
    world.under(&format!("contract_rules = ['{NO_MAIL}']")).blocks(&[ContractBreach]);
}

#[test]
fn with_no_policy_a_decision_is_accepted_as_a_proposal() {
    let mut world = World { policy: None, ledger: Ledger::new(), ..relaxed() };
    assert_eq!(world.complete().blocks(&[ApprovalMissing]).command.as_deref(), Some("countersign proposal contract"));
    world.approve("decision:DEC-1", OWNER).passes();
}

#[test]
fn one_delivery_does_not_pass_on_anothers_unapproved_contract() {
    let mut world = relaxed();
    world.chore("tidy", r#"["lib/**"]"#).complete().turn_to("reset").attest();
    let tidy = |world: &World| {
        let verdict = world.verdict();
        codes(&verdict.only(&verdict.deliveries[1]).findings)
    };
    assert_eq!(tidy(world.without("acceptance")), []);
    assert_eq!(tidy(world.without("decision:DEC-1")), [ApprovalMissing]);
    let verdict = world.verdict();
    assert_eq!(verdict.only(&verdict.deliveries[0]).of_branch, []);
    assert_eq!(tidy(world.remove(DECISION)), [DecisionMissing]);
}

#[test]
fn an_audit_applies_the_heads_contract_to_the_paths_given() {
    let mut world = World::drafted();
    world.write(CONTRACT, &rules("forbid-path \"src/login.py\"")).under(&format!("contract_rules = ['{NO_MAIL}']"));
    let found = |policy| audit(&world.trees, policy, &[path("src/login.py"), path(CODE)]).unwrap();
    assert_eq!(names(found(None).iter().map(|it| &it.about)), ["src/login.py"]);
    assert_eq!(codes(&found(world.policy.as_ref())), [ContractBreach; 2]);
}
