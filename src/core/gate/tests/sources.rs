//! Specs that a delivery signs where they lie, and the evidence that a spec names itself.

use super::*;
use crate::criteria::{Status, TestOutcome as Ended};

const KIRO: &str = "docs/requirements.md";
const KIRO_TEXT: &str =
    "### Requirement 7: Mail\n\n#### Acceptance Criteria\n\n1. WHEN asked THEN it SHALL send 1 link\n";
const ON_SPEC: &str = "specs/reset.spec.md";

/// The delivery, with a Kiro spec from the base as well as its own requirement.
fn with_kiro() -> World {
    let mut world = World::drafted();
    world.landed(KIRO, KIRO_TEXT).declare(&format!("sources: ./{KIRO}")).edit(
        PLAN,
        "Covers: REQ-1",
        "Covers: REQ-1, REQ-7",
    );
    world.edit(PLAN, "- AC-1: test_link", "- AC-1: test_link\n- REQ-7.1: test_link");
    world
}

/// The delivery, with one more criterion that has these fields.
fn with_onspec(fields: &str) -> World {
    let mut world = World::drafted();
    world.landed(
        ON_SPEC,
        &format!("---\nid: S-1\ntitle: Mail\ncriteria:\n- {{id: C1, text: It mails, {fields}}}\n---\n"),
    );
    world.declare(&format!("sources: [{ON_SPEC}]"));
    world
}

fn criteria(world: &World) -> Vec<String> {
    names(world.offer().criteria.iter().map(|criterion| &criterion.id))
}

fn last_status(world: &World) -> Option<Status> {
    Some(world.verdict().deliveries[0].criteria.last()?.tests.as_ref()?.status)
}

#[test]
fn a_sources_criteria_join_the_delivery() {
    let mut world = with_kiro();
    assert_eq!(world.complete().passes().warnings, []);
    assert_eq!(criteria(&world), ["AC-1", "AC-2", "REQ-7.1"]);
    world.edit(PLAN, "REQ-7.1: test_link", "REQ-7.1: test_gone").complete();
    assert_eq!(world.blocks(&[CriterionUnproven]).about, "REQ-7.1");
}

#[test]
fn a_source_can_be_all_that_a_feature_has() {
    let mut world = with_kiro();
    world.write(AUTH, &format!("# auth\n\n{LOGIN}")).edit(SPEC, "[REQ-1]", "[]");
    world.edit(PLAN, "REQ-1, REQ-7\nTests: AC-1\nManual: AC-2", "REQ-7").edit(PLAN, "- AC-1: test_link\n", "");
    world.complete().passes();
}

#[test]
fn a_source_is_in_the_spec_subject_and_is_an_ordinary_file_in_the_change() {
    let mut world = with_kiro();
    world.complete().passes();
    world.landed(KIRO, &format!("{KIRO_TEXT}\n## Background\n\nAny prose.\n"));
    assert!(format!("{:?}", world.blocks(&[ApprovalStale])).contains(KIRO));
    world.complete().passes();
    world.edit(KIRO, "1 link", "2 links").complete().blocks(&[OutOfScope]);
    world.edit(PLAN, "\"src/**\"", "\"src/**\", \"docs/**\"").complete().passes();
}

#[test]
fn a_source_must_be_a_readable_spec_with_criteria() {
    with_kiro().complete().passes();
    let blocks = |code, text: &str| {
        let mut world = with_kiro();
        world.landed(KIRO, text);
        assert_eq!(codes(&world.step(&stage("spec")).faults), [code]);
    };
    blocks(DocumentInvalid, "Only prose.\n");
    blocks(CriteriaMissing, "- **FR-001**: It MUST mail\n");
    assert_eq!(codes(&with_kiro().edit(SPEC, KIRO, "docs/gone.md").step(&stage("spec")).faults), [DocumentMissing]);
    for path in [AUTH, "../outside.md", "docs/*.md"] {
        with_kiro().edit(SPEC, KIRO, path).blocks(&[DocumentInvalid]);
    }
    let mut world = with_kiro();
    world.landed(KIRO, "## REMOVED Requirements\n\n### Requirement: Mail\n");
    assert_eq!(world.step(&stage("spec")).faults, []);
}

#[test]
fn two_sources_with_the_same_ids_are_told_apart() {
    let mut world = with_kiro();
    world.landed("mail/requirements.md", KIRO_TEXT).edit(SPEC, KIRO, &format!("{KIRO}, mail/requirements.md"));
    assert_eq!(criteria(&world)[2..], ["DOCS.REQ-7.1", "MAIL.REQ-7.1"]);
}

#[test]
fn the_plan_takes_on_a_sources_criterion_in_any_one_way() {
    let faults = |covers: &str, proof: &str, tag: &str| {
        let mut world = with_kiro();
        world.landed(KIRO, &KIRO_TEXT.replace("1. ", &format!("1. {tag}")));
        world.edit(PLAN, ", REQ-7", covers).edit(PLAN, "\n- REQ-7.1: test_link", proof);
        codes(&world.step(&stage("plan")).faults)
    };
    assert_eq!(faults(", REQ-7", "", ""), []);
    assert_eq!(faults("\nTests: REQ-7.1", "", ""), []);
    assert_eq!(faults("", "\n- REQ-7.1: test_link", ""), []);
    assert_eq!(faults("", "", "[manual] "), []);
    assert_eq!(faults("", "", ""), [CriterionUnmapped]);
    assert_eq!(faults(", REQ-7, REQ-8", "", ""), [IdDangling]);
    // A living spec's criteria are still each named in a task.
    assert_eq!(codes(&with_kiro().edit(PLAN, "Tests: AC-1\n", "").step(&stage("plan")).faults), [CriterionUnmapped]);
}

#[test]
fn a_specs_own_evidence_field_binds_a_test() {
    let mut world = with_onspec("evidence: test_link");
    world.complete().passes();
    assert_eq!(last_status(&world), Some(Status::Passing));
    let finding = with_onspec("evidence: test_gone").complete().blocks(&[CriterionUnproven]);
    assert!(finding.remedy.to_string().starts_with("Make that test run"));

    world.edit(PLAN, "Report: build/junit.xml\n\nProof:\n- AC-1: test_link\n", "");
    assert_eq!(codes(&world.step(&stage("plan")).faults), [CommandsMissing]);
}

#[test]
fn an_assertion_is_judged_on_the_head() {
    let asserting = || with_onspec(&format!("verify: assertion, evidence: '{CODE}#mail()'"));
    let mut world = asserting();
    world.complete().passes();
    assert_eq!(last_status(&world), Some(Status::Passing));
    world.put(CODE, Blob::Executable("mail()\n".into())).complete().passes();

    let finding = asserting().edit(CODE, "mail()", "pass").complete().blocks(&[CriterionUnproven]);
    assert_eq!((finding.about.as_str(), &*finding.remedy.to_string()), ("C1", "Make the file hold the snippet."));
    asserting().put(CODE, Blob::Link("mail()".into())).complete().blocks(&[CriterionUnproven]);
}

#[test]
fn an_assertion_excuses_no_test_and_a_manual_criterion_can_have_one() {
    let mut world = World::drafted();
    world.edit(AUTH, "pixels wide\n", &format!("pixels wide\n\nAssertion: `{CODE}#mail()`\n")).complete().passes();
    world.clone().edit(CODE, "mail()", "pass").complete().blocks(&[CriterionUnproven]);

    world.records().evidence.clear();
    world.attest_with(CI, |run| run.tests.push(case("test_ac_2", Ended::Flaky)));
    assert!(world.blocks(&[CriterionUnproven]).remedy.to_string().starts_with("Make that test run"));
}

#[test]
fn a_citing_test_that_did_not_run_blocks() {
    let mut world = World::accepted();
    world.records().evidence.clear();
    world.attest_with(CI, |run| run.tests.push(case("test_ac_1_more", Ended::NotRun)));
    assert!(world.blocks(&[CriterionUnproven]).message.to_string().contains("(not-run)"));
}

#[test]
fn wording_blocks_only_in_a_living_spec_and_where_it_is_certain() {
    with_kiro().landed(KIRO, &KIRO_TEXT.replace("send 1 link", "be intuitive")).complete().passes();
    World::drafted().edit(AUTH, "mail a link", "mail a suitable link").complete().passes();
    World::drafted().edit(AUTH, "mail a link", "be intuitive").complete().blocks(&[Unmeasurable]);
}

#[test]
fn where_another_spec_has_the_same_id_only_the_longer_one_cites() {
    let mut world = with_kiro();
    world.edit(PLAN, "\n- REQ-7.1: test_link", "").policy().require_proof = true;
    world.complete();
    let cited_by = |name: &str| {
        let mut world = world.clone();
        world.attest_with(CI, |run| {
            run.cited_as.insert("REQ-7.1".parse().unwrap(), "DOCS.REQ-7.1".parse().unwrap());
            run.tests.push(case(name, Ended::Passed));
        });
        world
    };
    cited_by("test_docs_req_7_1").passes();
    cited_by("test_mail_req_7_1").blocks(&[CriterionUnproven]);
}

#[test]
fn only_what_a_test_proves_needs_a_mutation_grade() {
    let to_grade = |world: &World| world.ask(|_, it| listed(it.to_grade()));
    let mut world = World::drafted();
    assert_eq!(to_grade(&world), "AC-1");
    assert_eq!(to_grade(world.edit(PLAN, "- AC-1: test_link", "- AC-2: test_link")), "AC-1, AC-2");
    assert_eq!(to_grade(&with_onspec(&format!("verify: assertion, evidence: '{CODE}#mail()'"))), "AC-1");
}

/// The source has a second criterion, which version 0.1.0 did not read.
fn with_a_criterion_once_lost(signs_without_sweep: bool) -> World {
    let mut world = World { signs_without_sweep, ..with_kiro() };
    world.landed(KIRO, &format!("{KIRO_TEXT}\n### Expiry\n\n**AC-9**: Given an old link, then it is refused.\n"));
    world
}

fn landed() -> [When; 2] {
    [When::Audited(time(NOW)), When::Promoted(time(NOW))]
}

#[test]
fn only_what_has_landed_keeps_the_reading_that_it_was_signed_on() {
    let mut world = with_a_criterion_once_lost(true);
    world.complete();
    for when in landed() {
        let verdict = World { when, ..world.clone() }.passes();
        assert_eq!(names(verdict.deliveries[0].criteria.iter().map(|it| &it.id)), ["AC-1", "AC-2", "REQ-7.1"]);
    }
    for when in [When::Now(time(NOW)), When::Unlanded(time(NOW))] {
        let verdict = World { when, ..world.clone() }.verdict();
        assert!(!verdict.may_merge() && codes(&verdict.findings).contains(&ApprovalStale), "{:#?}", verdict.findings);
    }
    world.signs_without_sweep = false;
    world.edit(PLAN, "- AC-1: test_link", "- AC-1: test_link\n- AC-9: test_link").complete().passes();
    assert_eq!(criteria(&world), ["AC-1", "AC-2", "REQ-7.1", "AC-9"]);
}

#[test]
fn to_land_without_the_gate_does_not_earn_the_earlier_reading() {
    for when in landed() {
        let mut world = World { when, ..with_a_criterion_once_lost(false) };
        let verdict = world.complete().verdict();
        assert!(
            !verdict.may_merge() && verdict.findings.iter().any(|it| it.about == "AC-9"),
            "{:#?}",
            verdict.findings
        );
        world.edit(PLAN, "- AC-1: test_link", "- AC-1: test_link\n- AC-9: test_link").complete().passes();
    }
}

/// Otherwise a part could pass without the criterion, which would then show as delivered.
#[test]
fn a_spec_that_lands_first_has_only_todays_reading() {
    let mut world = with_a_criterion_once_lost(false);
    let has_earlier = |world: &World| world.ask(|_, it| it.without_sweep(&world.trees).unwrap().is_some());
    assert!(has_earlier(&world));
    assert!(!has_earlier(world.declare("kind: spec")));
}
