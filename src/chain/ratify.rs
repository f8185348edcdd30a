//! Ratifying a step that landed and fails the audit: show it, refuse what would not count, sign.

use schemars::JsonSchema;
use serde::Serialize;

use super::content::sides_of;
use crate::{
    findings::{Message, Remedy},
    gate::{Code, Finding, RatificationCount, Side},
    git::Trees,
    load::Reach,
    names::{Digest, Identity, Phase, Slug},
    pages::diff::{Diff, PageBudget},
    record::{AnyRecord, Ratification, Sealed},
    subject::{Entry, StepManifest},
    workflow::{
        Error, RecordSigner, Result, Workspace,
        history::{AuditStep, FailedStep, failed_step, step_holding},
        record_signer::confirm_identity,
    },
};

/// What a ratification of one step would be about.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct RatificationOffer<'a> {
    pub subject: Digest,
    pub phase: Phase,
    pub manifest: &'a StepManifest,
    /// The step as the audit shows it, with why it fails.
    pub step: &'a AuditStep,
}

impl<'a> RatificationOffer<'a> {
    pub fn of(failed: &'a FailedStep<'_>) -> Self {
        let manifest = failed.ratifiable.manifest();
        Self { subject: manifest.subject(), phase: Phase::Ratification, manifest, step: &failed.step }
    }
}

/// The step that `revision` belongs to.
pub fn find_step<'a>(workspace: &'a Workspace, revision: &str) -> Result<FailedStep<'a>> {
    failed_step(&workspace.loader()?, &workspace.repo, workspace.require_policy()?, workspace.repo.resolve(revision)?)
}

/// Where the ledger files the ratifications of the step that `revision` belongs to. A step's last commit needs no
/// audit, so that nothing can stand in the way of a withdrawal.
pub fn ratified_slug(workspace: &Workspace, revision: &str) -> Result<Slug> {
    let (loader, commit) = (workspace.loader()?, workspace.repo.resolve(revision)?);
    let slug = Slug::of_step(commit);
    let ledger = loader.records(workspace.repo.objects(), [&slug], Reach::Deleted)?.ledger;
    if ledger.values().any(|records| !records.ratifications.is_empty()) {
        return Ok(slug);
    }
    Ok(Slug::of_step(step_holding(&loader, &workspace.repo, commit)?.head))
}

/// All that the step changed.
pub(crate) fn step_diffs(workspace: &Workspace, failed: &FailedStep<'_>) -> Result<Vec<Diff>> {
    let (objects, room) = (workspace.repo.objects(), &mut PageBudget::default());
    let trees = Trees::between(objects, &objects.commit(failed.step.base)?, &objects.commit(failed.step.head)?);
    let diff = |entry: &Entry| Ok(Diff::of_entry(entry, sides_of(&trees, entry, trees.root(Side::Base))?, &[], room));
    failed.change.entries().iter().map(diff).collect()
}

/// `seen` and `identity` are what the signer expects to sign, and as whom.
pub fn draft_ratification(
    failed: &FailedStep<'_>,
    record_signer: &RecordSigner,
    reason: &str,
    (seen, identity): (Option<Digest>, Option<&Identity>),
) -> Result<Ratification> {
    if reason.trim().is_empty() {
        return Err(Error::cannot("a ratification needs a --reason"));
    }
    let ratification = failed.ratifiable.draft(record_signer.public(), reason, &failed.records)?;
    confirm_identity(&ratification.identity, identity)?;
    if let Some(seen) = seen.filter(|seen| *seen != ratification.step.subject()) {
        let (phase, commit) = (Phase::Ratification, failed.step.head.short());
        let message = Message::NotWhatWasShown { phase: phase.clone(), seen };
        let finding = Finding::new(Code::SubjectChanged, &phase, message, Remedy::ReadAgain);
        return Err(finding.with_command(format!("approval-subject {commit} {phase}")).into());
    }
    Ok(ratification)
}

/// Signs, and has the gate confirm that the record counts before anyone stores it.
pub fn sign_ratification(
    failed: &mut FailedStep<'_>,
    ratification: &Ratification,
    record_signer: &RecordSigner,
) -> Result<(Sealed, RatificationCount)> {
    let record = record_signer.sign(ratification)?;
    failed.records.add("", AnyRecord::open("", &record.bytes));
    let count = failed.ratifiable.count(&failed.records);
    match count.counted.iter().any(|it| it.signature.record == record.id) {
        true => Ok((record, count)),
        false => Err(Error::Refused(count.lacking.into_iter().collect())),
    }
}
