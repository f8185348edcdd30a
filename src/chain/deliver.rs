//! The gate for one delivery, then a receipt.

use super::{accept::local_evidence, check::check_delivery};
use crate::{
    findings::{Message, Remedy},
    forge::collect::live_records,
    gate::{Chain, Code, Finding, Stage, Verdict},
    names::{Digest, Identity, Role, Slug},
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
        .map(|record_signer| workspace.authorize(record_signer.public(), &[Role::Release, Role::Ci, Role::Gate]))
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
    let receipt = receipt_of(inspection, chain, identity);
    let record = record_signer
        .map_or_else(|| Ok(Draft::new(&receipt)?.seal(None)?), |record_signer| record_signer.sign(&receipt))?;
    let grounds = local_evidence(inspection, chain)?
        .into_iter()
        .filter(|_| policy.is_none())
        .chain(live_records(inspection, &verdict)?)
        .collect();
    Ok((verdict, record, grounds))
}

/// The receipts that a `gate` key has yet to sign for a branch that may merge: one for each delivery, unless it has signed
/// one for this tree, policy and records. So whoever can open a request cannot fill the ledger with empty commits' receipts.
/// There are none for a branch that is blocked. `verdict` is the inspection's own.
pub fn gate_receipts(inspection: &Inspection<'_>, verdict: &Verdict, signer: &RecordSigner) -> Result<Vec<Sealed>> {
    inspection.workspace.refuse_unpinned()?;
    let (identity, key) = (inspection.workspace.authorize(signer.public(), &[Role::Gate])?, signer.public());
    let passed = verdict.deliveries.iter().filter(|_| verdict.may_merge());
    let is_recorded = |receipt: &Receipt| {
        let records = inspection.records.ledger.get(&receipt.delivered.delivery);
        let own = records.into_iter().flat_map(|records| &records.receipts);
        let mut own = own.filter(|it| it.verified().is_some_and(|signed| signed.keys().contains(key)));
        own.any(|earlier| earlier.unverified().says_the_same_as(receipt))
    };
    let receipts = passed.map(|chain| receipt_of(inspection, chain, Some(identity.clone())));
    receipts.filter(|receipt| !is_recorded(receipt)).map(|receipt| signer.sign(&receipt)).collect()
}

fn receipt_of(inspection: &Inspection<'_>, chain: &Chain, identity: Option<Identity>) -> Receipt {
    let policy = inspection.workspace.policy();
    let phases = chain.steps.iter().filter_map(|step| match &step.stage {
        Stage::Approval(phase) if step.needed > 0 => Some(phase.kind()),
        _ => None,
    });
    let delivered = Delivered {
        repository: inspection.workspace.repository_name().into(),
        epoch: policy.map_or(0, |policy| policy.epoch),
        delivery: chain.slug.clone(),
        identity,
        commit: inspection.tips.head,
        tree: inspection.candidate.branch.tree,
        change: chain.change.digest(),
        phases: phases.collect(),
    };
    let grounds = chain.steps.iter().filter(|step| step.stage != Stage::Receipt).flat_map(|step| &step.counted);
    Receipt::new(delivered, policy, &grounds.map(|it| it.record).collect::<Vec<Digest>>(), inspection.workspace.now)
}
