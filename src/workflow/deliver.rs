//! The gate for one delivery, then a receipt.

use super::{Error, Inspection, Pen, Result, refuse_if_any};
use crate::{
    findings::{Message, Remedy},
    gate::{Code, Finding, Stage, Verdict},
    names::{Digest, Role, Slug},
    record::{Delivered, Draft, Receipt, Sealed},
};

impl Inspection<'_> {
    /// Without a pen the receipt is unsigned: a note for people, which the gate gives no weight under a policy.
    /// Beside it come the records that it lists and that may not be in the ledger yet.
    pub fn deliver(&mut self, slug: &Slug, pen: Option<&Pen>) -> Result<(Verdict, Sealed, Vec<Sealed>)> {
        let (workspace, policy) = (self.workspace, self.workspace.policy());
        workspace.refuse_unpinned()?;
        let identity = pen.map(|pen| workspace.authorize(pen.public(), &[Role::Release, Role::Ci])).transpose()?;
        let verdict = self.check(slug)?;
        let Some(chain) = verdict.chain(slug).filter(|_| verdict.may_merge()) else {
            return Err(Error::Refused(verdict.findings));
        };
        // A receipt names the commit, so nothing else in that commit may be unaccepted.
        if policy.is_some() && self.candidate.deliveries.len() > 1 {
            refuse_if_any(self.verdict()?.short_of_receipts().findings)?;
        }
        if pen.is_none() && policy.is_some_and(|policy| policy.require_receipt) {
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
            commit: self.tips.head,
            tree: self.candidate.branch.tree,
            change: chain.change.digest(),
            phases: phases.collect(),
        };
        let receipt = Receipt::new(delivered, policy, &chain.records().collect::<Vec<Digest>>(), workspace.now);
        let record = pen.map_or_else(|| Ok(Draft::new(&receipt)?.seal(None)?), |pen| pen.sign(&receipt))?;
        let grounds = self
            .local_evidence(chain)?
            .into_iter()
            .filter(|_| policy.is_none())
            .chain(self.live_records(&verdict)?)
            .collect();
        Ok((verdict, record, grounds))
    }
}
