//! The gate for one delivery, then a receipt.

use super::{accept::local_evidence, check::check_delivery};
use crate::{
    findings::{Message, Remedy},
    forge::collect::live_records,
    gate::{Code, Finding, Stage, Verdict},
    names::{Digest, Role, Slug},
    record::{Delivered, Draft, Receipt, Sealed},
    workflow::{Error, Inspection, RecordSigner, Result, refuse_if_any},
};

/// Without a signer the receipt is unsigned: a note for people, which the gate gives no weight under a policy.
/// Beside it come the records that it lists and that may not be in the ledger yet.
pub fn deliver(
    inspection: &mut Inspection<'_>,
    slug: &Slug,
    record_signer: Option<&RecordSigner>,
) -> Result<(Verdict, Sealed, Vec<Sealed>)> {
    let (workspace, policy) = (inspection.workspace, inspection.workspace.policy());
    workspace.refuse_unpinned()?;
    let identity = record_signer
        .map(|record_signer| workspace.authorize(record_signer.public(), &[Role::Release, Role::Ci]))
        .transpose()?;
    let verdict = check_delivery(inspection, slug)?;
    let Some(chain) = verdict.chain(slug).filter(|_| verdict.may_merge()) else {
        return Err(Error::Refused(verdict.findings));
    };
    // A receipt names the commit, so nothing else in that commit may be unaccepted.
    if policy.is_some() && inspection.candidate.deliveries.len() > 1 {
        refuse_if_any(inspection.verdict()?.short_of_receipts().findings)?;
    }
    if record_signer.is_none() && policy.is_some_and(|policy| policy.require_receipt) {
        let finding =
            Finding::new(Code::ReceiptMissing, Stage::Receipt, Message::ReceiptMissing, Remedy::GiveDeliveringKey)
                .of(slug);
        return Err(finding.with_command(format!("deliver {slug} --key FILE")).into());
    }
    let phases = chain.steps.iter().filter_map(|step| match &step.stage {
        Stage::Approval(phase) if step.needed > 0 => Some(phase.kind()),
        _ => None,
    });
    let delivered = Delivered {
        repository: policy.map(|policy| policy.repository.clone()).unwrap_or_default(),
        epoch: policy.map_or(0, |policy| policy.epoch),
        delivery: slug.clone(),
        identity,
        commit: inspection.tips.head,
        tree: inspection.candidate.branch.tree,
        change: chain.change.digest(),
        phases: phases.collect(),
    };
    let receipt = Receipt::new(delivered, policy, &chain.records().collect::<Vec<Digest>>(), workspace.now);
    let record = record_signer
        .map_or_else(|| Ok(Draft::new(&receipt)?.seal(None)?), |record_signer| record_signer.sign(&receipt))?;
    let grounds = local_evidence(inspection, chain)?
        .into_iter()
        .filter(|_| policy.is_none())
        .chain(live_records(inspection, &verdict)?)
        .collect();
    Ok((verdict, record, grounds))
}
