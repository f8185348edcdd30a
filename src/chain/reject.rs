//! Saying no to a phase.

use super::withdraw::{nonce, records_of_known};
use crate::{
    findings::{Message, Remedy},
    gate::{Code, Finding, Stage},
    language::List,
    load::tips_to_note,
    names::{Digest, Identity, Phase, Slug},
    record::Objection,
    workflow::{Error, Inspection, Result, Workspace},
};

/// Nothing on a branch may stand in the way of a no, so it does without an `inspection` if none can be had.
pub fn draft_objection(
    workspace: &Workspace,
    (slug, phase): (&Slug, &Phase),
    identity: Identity,
    reason: &str,
    inspection: Option<&Inspection<'_>>,
) -> Result<Objection> {
    let seen = match inspection.filter(|it| it.candidate.delivery(slug).is_some()) {
        Some(inspection) => subject_objected_to(inspection, slug, phase)?,
        None => records_of_known(workspace, slug).map(|_| None)?,
    };
    if reason.trim().is_empty() {
        return Err(Error::cannot("an objection needs a --reason"));
    }
    Ok(Objection {
        repository: workspace.repository_name().into(),
        delivery: slug.clone(),
        phase: phase.clone(),
        identity,
        signed_at: workspace.now,
        reason: reason.into(),
        seen,
        ledger: workspace.loader()?.ledger_tips.to_cite(),
        tips: tips_to_note(&workspace.repo, workspace.policy())?,
        nonce: nonce()?,
    })
}

/// The subject that an objection would be made to. A phase that the delivery lacks is refused, since an objection to it
/// would look like a block and be none.
fn subject_objected_to(inspection: &Inspection<'_>, slug: &Slug, phase: &Phase) -> Result<Option<Digest>> {
    let delivery = inspection.delivery(slug)?;
    let chain = inspection.gate().offer(delivery)?;
    let message = Message::PhaseAbsent { slug: slug.clone(), phase: phase.clone() };
    if let Some(step) = chain.step(&Stage::Approval(phase.clone())) {
        return Ok(step.manifest.as_ref().map(|manifest| manifest.subject()));
    }
    // The gate stops at a plan that it cannot read, and an objection gives a spec the phases that its lane lifts.
    let is_cut_short = chain.steps.last().is_some_and(|step| !step.faults.is_empty());
    if is_cut_short || delivery.is_spec() && matches!(phase, Phase::Plan | Phase::Acceptance) {
        return Ok(None);
    }
    let phases = chain.steps.iter().filter(|step| matches!(step.stage, Stage::Approval(_)));
    let phases: List<String> = phases.map(|step| step.stage.to_string()).collect();
    Err(Finding::new(Code::IdDangling, phase, message, Remedy::ObjectToOneOf { phases }).of(slug).into())
}
