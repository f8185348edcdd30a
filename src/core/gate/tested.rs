//! On which tree a step of history must have been tested. A run of the same change on another base usually serves, since
//! the base may move between the gate's verdict and the merge.

use super::{
    Chain, Finding, Gate, Ledger, Rejected, Stage, Verdict,
    case::{Agreed, Case},
};
use crate::{
    findings::{self, Rejection},
    names::GitId,
    record::{Evidence, Record},
};

impl Chain {
    /// The runs that count.
    pub fn runs<'a>(&'a self, ledger: &'a Ledger) -> impl Iterator<Item = &'a Record<Evidence>> {
        let counted = self.step(&Stage::Evidence).map_or(&[][..], |step| &step.counted);
        let records = ledger.get(&self.slug).into_iter().flat_map(|records| &records.evidence);
        records.filter(|record| counted.iter().any(|signature| signature.record == record.id()))
    }

    /// Whether one of them was on this very tree.
    pub fn was_run_on(&self, tree: GitId, ledger: &Ledger) -> bool {
        self.runs(ledger).any(|run| run.unverified().tree == tree)
    }
}

impl Case<'_> {
    /// Whether a run on another tree serves. Where a lane needs no acceptance, the run alone vouches for the change, so
    /// its tree must hold nothing that the base never had, such as weaker tests. None serves for a step that a
    /// server is about to land.
    pub fn was_tested_on_earlier_base(&self, run: &Evidence, agreed: Agreed) -> bool {
        let is_arriving = self.gate.candidate.lands_as_is && !self.gate.when.has_landed();
        self.is_step()
            && !is_arriving
            && run.change == agreed.change
            && (!self.lets_evidence_suffice() || self.gate.files.is_change_on_base(run.tree) == Ok(true))
    }
}

impl Gate<'_> {
    /// Whether a run on one of `trees` counts, and proves the delivery's criteria.
    pub(super) fn is_proven_on(&self, chain: &Chain, trees: &[GitId]) -> bool {
        let Some(delivery) = self.candidate.delivery(&chain.slug) else { return false };
        let mut runs = chain.runs(self.ledger).map(Record::unverified);
        chain.step(&Stage::Evidence).is_some_and(|step| step.met)
            && runs.any(|run| trees.contains(&run.tree) && self.faults_of_run(delivery, run).is_empty())
    }

    /// What the gate would say of a delivery that lacks a run on the candidate's own tree.
    pub(super) fn untested(&self, chain: &Chain) -> Option<Finding> {
        self.untested_on(chain, &[self.candidate.branch.tree], self.candidate.branch.tree)
    }

    /// What blocks a step that a server is about to land. No forge has made its branch be up to date, so its author could
    /// have chosen an old base with weaker tests. `current` are those of its own tree and `result` that build on the base.
    pub fn faults_of_arriving(&self, verdict: &Verdict, current: &[GitId], result: GitId) -> Vec<Finding> {
        verdict.deliveries.iter().filter_map(|chain| self.untested_on(chain, current, result)).collect()
    }

    /// The finding asks for a run on `tree`.
    fn untested_on(&self, chain: &Chain, trees: &[GitId], tree: GitId) -> Option<Finding> {
        let no_records = Default::default();
        if chain.is_spec || self.is_proven_on(chain, trees) {
            return None;
        }
        let elsewhere = chain.runs(self.ledger).filter(|run| run.unverified().tree != tree);
        let reject = |run: &Record<Evidence>| {
            Rejected::new(run, Rejection::RunOnOtherTree { tree: run.unverified().tree.short() })
        };
        let (rejected, records) = (Vec::from_iter(elsewhere.map(reject)), self.ledger.get(&chain.slug));
        let records = records.unwrap_or(&no_records);
        Some(findings::evidence_missing(&chain.slug, tree, self.policy.is_some(), &rejected, records).of(&chain.slug))
    }
}
