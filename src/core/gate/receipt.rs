//! Receipts: needing one before a merge, and judging a landed delivery as of one.

use std::{cmp::Reverse, collections::HashSet};

use super::{
    Chain, Code, Rejected, Signature, Stage, Step, Unreadable,
    authority::Origin,
    case::{Agreed, Case},
};
use crate::{
    documents::{Percent, StrengthGate, StrengthRule},
    names::{Digest, Phase, Role},
    policy::{Binds, Policy},
    record::{Receipt, Record},
    wording::{self, Objection},
};

impl Case<'_> {
    pub fn add_receipt_step(&self, agreed: Agreed, chain: &mut Chain) {
        let needed = self.policy.is_some_and(|policy| policy.require_receipt);
        let mut step = Step { needed: needed.into(), ..Step::new(Stage::Receipt) };
        let acceptances = chain.step(&Stage::Approval(Phase::Acceptance)).map_or(&[][..], |step| &step.counted);
        for record in &self.records.receipts {
            let is_of_this_acceptance = acceptances.iter().any(|it| record.claims().lists(it.record));
            match self.admit_receipt(record, agreed.change) {
                Ok(signature) if is_of_this_acceptance => step.counted.push(signature),
                Ok(_) => {
                    step.rejected.push(Rejected::new(record, (Code::ReceiptMissing, "its acceptance is void".into())))
                }
                Err(objection) => step.rejected.push(Rejected::new(record, objection)),
            }
        }
        if needed && step.counted.is_empty() {
            let finding = wording::receipt_missing(&self.delivery.slug, &step.rejected, self.records);
            step = step.lacking(finding);
        }
        chain.steps.push(step);
    }

    fn admit_receipt(&self, record: &Record<Receipt>, change: Digest) -> Result<Signature, Objection> {
        let (at, said) = (record.claims().time_verified, &record.claims().delivered);
        let origin =
            Origin { repository: &said.repository, delivery: &said.delivery, identity: said.identity.as_ref(), at };
        let signature = self.admit(record, origin, &[Role::Release, Role::Ci])?;
        (said.change == change).then_some(signature).ok_or((Code::ReceiptMissing, "it is of another change".into()))
    }

    /// Judges a landed delivery as of a signed receipt that holds up, or else at the gate's own time.
    pub fn chain_as_of_receipt(&self) -> Result<Chain, Unreadable> {
        let Some(today) = self.policy else { return self.chain() };
        let mut receipts: Vec<_> = self.records.receipts.iter().filter(|it| it.verified().is_some()).collect();
        receipts.sort_by_key(|record| (Reverse(record.claims().time_verified), record.id()));
        let mut tried = HashSet::new();
        for record in receipts {
            let receipt = record.claims();
            let earlier = (!receipt.was_made_under(today)).then(|| policy_of_the_day(today, receipt));
            let policy = Some(earlier.as_ref().unwrap_or(today));
            let then = Case { policy, now: receipt.time_verified, receipt: Some(receipt), ..*self };
            let Ok(signature) = then.admit_receipt(record, self.change.digest()) else { continue };
            if !tried.insert(record.id()) {
                continue;
            }
            let mut chain = then.chain()?;
            // The receipt stands in for the quorums of its day, so each approval that it lists must still count.
            let others =
                self.records.evidence.iter().map(Record::id).chain(self.records.reviews.iter().map(Record::id));
            let good: HashSet<Digest> = chain.records().chain(others).collect();
            if chain.next().is_none() && receipt.records().all(|listed| good.contains(&listed)) {
                let counted = self.records.approvals.iter().filter(|record| good.contains(&record.id()));
                chain.warnings.extend(counted.filter_map(|it| then.withdrawal_of(it)).map(wording::later_withdrawal));
                return Ok(Chain { as_of: Some(signature), ..chain });
            }
        }
        self.chain()
    }
}

/// What can still be checked of a policy that has been replaced: today's signers, revocations and exemptions, with
/// none of the demands that may have been added since.
fn policy_of_the_day(today: &Policy, receipt: &Receipt) -> Policy {
    let mut policy = today.clone();
    policy.epoch = receipt.delivered.epoch;
    policy.acceptance_binds = Binds::Change;
    policy.allow_flaky = true;
    policy.distinct_approvers = false;
    policy.require_hardware_keys = false;
    policy.require_isolated_review = false;
    policy.require_proof = false;
    policy.strength = StrengthRule { gate: StrengthGate::Off, threshold: Percent::LEAST, cap: 1 };
    policy.thresholds.clear();
    policy.rules.clear();
    policy.contract_rules.clear();
    policy
}
