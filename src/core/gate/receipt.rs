//! Receipts, and as of when a landed delivery is judged.
//!
//! With no signed receipt, an audit uses the latest of three times: the commit's date, the record's own time, and the
//! time by which every step of the delivery had its first signature, CI's included. So a false date can fail a step,
//! but cannot outweigh a later record.
//!
//! A receipt that a `gate` key signed takes the place of the commit's date, and does nothing else.

use std::{cmp::Reverse, collections::HashSet, rc::Rc};

use super::{
    Chain, Finding, Rejected, Stage, Step, Unreadable, When,
    authority::{Admitted, Origin},
    case::{Agreed, Case},
};
use crate::{
    documents::{Percent, StrengthGate, StrengthRule},
    findings::{self, Rejection},
    names::{Digest, Phase, PhaseKind, Role},
    policy::{Binds, Policy},
    record::{Receipt, Record},
};

/// The roles whose receipt vouches for a verdict, and not only for its time.
pub const DELIVERERS: [Role; 2] = [Role::Release, Role::Ci];

impl<'a> Case<'a> {
    pub fn add_receipt_step(&self, agreed: Agreed, chain: &mut Chain) {
        let needed = self.policy.is_some_and(|policy| policy.require_receipt);
        let mut step = Step { needed: needed.into(), ..Step::new(Stage::Receipt) };
        // Where a lane needs no acceptance, the evidence does that job.
        let accepted = chain.acceptance().filter(|step| step.needed > 0).or_else(|| chain.step(&Stage::Evidence));
        let acceptances = accepted.map_or(&[][..], |step| &step.counted);
        let acceptances: HashSet<Digest> = acceptances.iter().map(|signature| signature.record).collect();
        // An acceptance binds the plan. What stands for one in a spec does not.
        let plan = chain.step(&Stage::Approval(Phase::Plan));
        let is_of_other_plan = |receipt: &Receipt| match plan {
            Some(step) => !step.counted.iter().any(|signature| receipt.lists(signature.record)),
            None => receipt.delivered.phases.contains(&PhaseKind::Plan),
        };
        for record in &self.records.receipts {
            let admitted = self.admit_receipt(record, agreed.change, &DELIVERERS).or_else(|rejection| {
                let dated = self.admit_receipt(record, agreed.change, &[Role::Gate]).map_err(|_| rejection)?;
                if needed { Err(Rejection::ReceiptGivesOnlyTime) } else { Ok(dated) }
            });
            match admitted {
                Ok(receipt) if chain.is_spec && is_of_other_plan(receipt.claims()) => {
                    step.rejected.push(Rejected::new(record, Rejection::ReceiptOfOtherChange))
                }
                Ok(receipt) if receipt.claims().records().any(|listed| acceptances.contains(&listed)) => {
                    step.counted.push(receipt.signature().clone())
                }
                Ok(_) => step.rejected.push(Rejected::new(record, Rejection::AcceptanceVoid)),
                Err(rejection) => step.rejected.push(Rejected::new(record, rejection)),
            }
        }
        if needed && step.counted.is_empty() {
            let finding = findings::receipt_missing(&self.delivery.slug, &step.rejected, self.records);
            step = step.lacking(finding);
        }
        chain.steps.push(step);
    }

    fn admit_receipt(
        &self,
        record: &'a Record<Receipt>,
        change: Digest,
        roles: &[Role],
    ) -> Result<Admitted<'a, Receipt>, Rejection> {
        let (at, said) = (record.unverified().time_verified, &record.unverified().delivered);
        let origin =
            Origin { repository: &said.repository, delivery: &said.delivery, identity: said.identity.as_ref(), at };
        let receipt = self.admit(record, origin, roles)?;
        (said.change == change).then_some(receipt).ok_or(Rejection::ReceiptOfOtherChange)
    }

    pub fn chain_before_landing(&self) -> Result<Chain, Unreadable> {
        let mut chain = self.chain()?;
        if chain.next().is_some() && self.records.receipts.iter().any(|record| record.verified().is_some()) {
            chain.warnings.push(findings::not_landed(&self.delivery.slug));
        }
        Ok(chain)
    }

    pub fn chain_as_it_landed(&self) -> Result<Chain, Unreadable> {
        let (case, later_objections) = self.as_of_landing()?;
        let mut chain = match case.chain_as_of_receipt()? {
            Some(chain) => chain,
            None => case.chain_dated_by_gate()?.map_or_else(|| case.chain_without_receipt(), Ok)?,
        };
        let later = self.later_withdrawals(&chain.steps);
        chain.warnings.extend(later.into_iter().chain(later_objections));
        Ok(chain)
    }

    /// A promotion heeds every withdrawal and objection. In an audit, one that came after the landing is only a warning.
    /// Returns those for the objections.
    pub fn as_of_landing(&self) -> Result<(Self, Vec<Finding>), Unreadable> {
        if !matches!(self.gate.when, When::Audited(_)) {
            return Ok((self.clone(), Vec::new()));
        }
        let withdrawals = Rc::new(self.withdrawals.not_after_landing(&self.gate)?);
        let (before, after) = self.objections.part_at_landing(&self.gate)?;
        Ok((Self { withdrawals, objections: Rc::new(before), ..self.clone() }, after))
    }

    /// A warning for each approval that counts although it has been withdrawn since.
    pub fn later_withdrawals(&self, steps: &[Step]) -> Vec<Finding> {
        let counted = steps.iter().flat_map(|step| self.counted_by(step));
        counted.filter_map(|it| self.withdrawals.of(it)).map(findings::later_withdrawal).collect()
    }

    /// A commit's date is only a claim, and nothing lands before each of its steps has a signature.
    fn chain_without_receipt(&self) -> Result<Chain, Unreadable> {
        let chain = self.chain()?;
        let first_signed = |step: &Step| step.counted.iter().filter(|it| it.identity.is_some()).map(|it| it.at).min();
        match chain.steps.iter().filter(|step| step.needed > 0).filter_map(first_signed).max() {
            Some(now) if now > self.now => Case { now, ..self.clone() }.chain(),
            _ => Ok(chain),
        }
    }

    /// `None` unless a signed receipt holds up.
    fn chain_as_of_receipt(&self) -> Result<Option<Chain>, Unreadable> {
        let Some(today) = self.policy else { return Ok(None) };
        let mut tried = HashSet::new();
        for record in self.signed_receipts() {
            let receipt = record.unverified();
            let earlier = receipt.predates(today).then(|| policy_of_the_day(today, receipt));
            let policy = Some(earlier.as_ref().unwrap_or(today));
            let then = Case { policy, now: receipt.time_verified, receipt: Some(receipt), ..self.clone() };
            let Ok(admitted) = then.admit_receipt(record, self.change.digest(), &DELIVERERS) else { continue };
            if !tried.insert(record.id()) {
                continue;
            }
            let chain = then.chain()?;
            // The receipt stands in for the quorums of its day, so each approval that it lists must still count.
            if self.bears_out(&chain, receipt) {
                return Ok(Some(Chain { as_of: Some(admitted.signature().clone()), ..chain }));
            }
        }
        Ok(None)
    }

    /// `None` unless the delivery passes unaided at the time of a `gate` key's receipt, on approvals that it lists.
    fn chain_dated_by_gate(&self) -> Result<Option<Chain>, Unreadable> {
        let mut tried = HashSet::new();
        for record in self.signed_receipts() {
            let receipt = record.unverified();
            let then = Case { now: receipt.time_verified, ..self.clone() };
            let admitted = then.admit_receipt(record, self.change.digest(), &[Role::Gate]);
            let Some(admitted) = admitted.ok().filter(|_| tried.insert(record.id())) else { continue };
            let chain = then.chain_without_receipt()?;
            let mut approvals = chain.steps.iter().filter(|step| step.is_approved()).flat_map(|step| &step.counted);
            if approvals.all(|it| receipt.lists(it.record)) && self.bears_out(&chain, receipt) {
                return Ok(Some(Chain { as_of: Some(admitted.signature().clone()), is_only_dated: true, ..chain }));
            }
        }
        Ok(None)
    }

    /// Newest first.
    fn signed_receipts(&self) -> Vec<&'a Record<Receipt>> {
        let mut receipts: Vec<_> = self.records.receipts.iter().filter(|it| it.verified().is_some()).collect();
        receipts.sort_by_key(|record| (Reverse(record.unverified().time_verified), record.id()));
        receipts
    }

    /// Whether `chain` passes, and each approval that the receipt lists still counts.
    fn bears_out(&self, chain: &Chain, receipt: &Receipt) -> bool {
        let others = self.records.evidence.iter().map(Record::id).chain(self.records.reviews.iter().map(Record::id));
        let good: HashSet<Digest> = chain.records().chain(others).collect();
        chain.next().is_none() && receipt.records().all(|listed| good.contains(&listed))
    }
}

/// What can still be checked of a policy from before the first known version: today's signers, revocations and exemptions, with
/// none of the demands that may have been added since.
fn policy_of_the_day(today: &Policy, receipt: &Receipt) -> Policy {
    let mut policy = today.clone();
    policy.epoch = receipt.delivered.epoch;
    policy.acceptance_binds = Binds::Edits;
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
