//! Whether a run is good evidence. `verify` and `attest` both ask here.

use super::{
    part::RunPart,
    runs::{Run, invalid_run},
};
use crate::{
    criteria::{Report, ReportDefect, TestCase, TestIndex, Totals},
    findings::{Message, Remedy, nothing_built},
    gate::{Chain, Code, Delivery, Finding, Stage, references},
    names::{Digest, Phase, Slug},
    record::Evidence,
    tools::trace::source::cite,
    workflow::{Error, Inspection, Result},
};

/// How many tests that nothing names yet are kept in evidence, for a later review to cite.
const SPARE_TESTS: usize = 200;

/// Fills in a run's outcome from its reports, and returns every reason that it is not good evidence.
pub(super) fn conclude(inspection: &Inspection<'_>, delivery: &Delivery, run: &mut Run) -> Vec<Finding> {
    let mut report = match run.report(inspection.candidate.config.repeated_cases) {
        Ok(report) => report,
        Err(message) => return vec![invalid_run(&delivery.slug, *message)],
    };
    report.defects.retain(ReportDefect::voids_evidence);
    cite(&mut report.tests, &run.citations);
    run.evidence.totals = report.totals;
    run.evidence.tests = tests_to_keep(inspection, delivery, &run.evidence, &report.tests);
    if run.part != RunPart::WHOLE {
        return faults_of_part(&delivery.slug, run, report);
    }
    let mut faults = inspection.gate().faults_of_run(delivery, &run.evidence);
    match faults.first_mut() {
        Some(fault) if fault.code == Code::EvidenceFailed => {
            fault.details = report.defects.into_iter().map(Into::into).collect()
        }
        _ => faults.extend(
            report.defects.into_iter().map(|defect| failed_run(&delivery.slug, Message::ReportNotGreen { defect })),
        ),
    }
    faults
}

fn tests_to_keep(
    inspection: &Inspection<'_>,
    delivery: &Delivery,
    run: &Evidence,
    tests: &[TestCase],
) -> Vec<TestCase> {
    let criteria: Vec<_> = delivery.criteria().map(|(_, criterion)| run.cited_as(&criterion.id)).collect();
    let reviews = inspection.records.ledger.get(&delivery.slug).into_iter().flat_map(|records| &records.reviews);
    let cited =
        reviews.flat_map(|it| &it.unverified().review.verdicts).flat_map(|verdict| references(&verdict.pointer));
    let named: Vec<&str> = delivery.proofs().into_values().flatten().chain(cited).collect();
    let scenarios: Vec<_> = delivery.criteria().flat_map(|(_, criterion)| &criterion.evidence.scenario).collect();
    let near: Vec<_> = delivery.change.paths().collect();
    TestIndex::new(tests).excerpt(&scenarios, &criteria, &named, &near, SPARE_TESTS)
}

/// The plan subject that a run must be for. It refuses while the plan cannot be run. Under a policy it also refuses a spec
/// or a plan that has faults, and with `needs_approval` one that is not signed.
pub(crate) fn plan_subject(inspection: &Inspection<'_>, chain: &Chain, needs_approval: bool) -> Result<Digest> {
    if chain.is_spec {
        return Err(nothing_built(&chain.slug).into());
    }
    let steps = [Phase::Spec, Phase::Plan].map(|phase| chain.step(&Stage::Approval(phase)));
    let subject = chain.planned.as_ref().map(|manifest| manifest.subject());
    let stops_a_run = |finding: &&Finding| {
        inspection.workspace.policy().is_some() || subject.is_none() || finding.code == Code::CommandsMissing
    };
    let findings = steps
        .iter()
        .flatten()
        .flat_map(|it| if needs_approval || subject.is_none() { it.findings() } else { &it.faults });
    let obstacles: Vec<Finding> = findings.filter(stops_a_run).cloned().collect();
    subject.filter(|_| obstacles.is_empty()).ok_or(Error::Refused(obstacles))
}

/// One part cannot tell whether the criteria are proven, and may have no tests at all: `attest` judges the whole.
fn faults_of_part(slug: &Slug, run: &Run, report: Report) -> Vec<Finding> {
    let failed = run.evidence.commands.iter().find(|command| command.exit_code != Some(0));
    let defects = if report.totals == Totals::default() { Vec::new() } else { report.defects };
    match failed {
        Some(failed) => {
            vec![failed_run(slug, Message::CommandFailed { command: failed.command.clone() }).with_details(defects)]
        }
        None => defects.into_iter().map(|defect| failed_run(slug, Message::ReportNotGreen { defect })).collect(),
    }
}

fn failed_run(slug: &Slug, message: Message) -> Finding {
    Finding::new(Code::EvidenceFailed, Stage::Evidence, message, Remedy::MendAndRun).of(slug)
}
