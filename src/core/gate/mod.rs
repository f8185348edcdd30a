//! The gate: facts in, verdict out. It does no I/O and sees no clock, so any verdict can be replayed.
//!
//! 1. [`Candidate::read`] parses the documents, finds the deliveries that the branch claims, and notes what blocks it
//!    whatever is signed (`candidate`, `living`, `delivery`).
//! 2. Each delivery is taken through its chain of steps (`case`): spec and plan (`spec_rules`, `plan_rules`),
//!    decisions and the contract (`contract`), `evidence` and its `strength`, `review`, exceptions and the
//!    `acceptance`, and the `receipt`. `authority` and `forge` decide whose records count, and `quorum` whether
//!    they are enough.
//! 3. [`Gate::judge`] then accounts for every entry of the branch change. Anything left over blocks.
//!
//! Every rule is here. The messages and remedies are in `findings`, which decides nothing.

mod acceptance;
mod authority;
mod candidate;
mod case;
mod contract;
mod delivery;
mod document;
mod edits;
mod evidence;
mod facts;
mod forge;
mod living;
mod plan_rules;
mod pointer;
mod promotion;
mod quorum;
mod receipt;
mod review;
mod sources;
mod spec_rules;
mod strength;
#[cfg(test)]
mod tests;
mod verdict;
mod withdrawals;

pub use authority::authorize;
pub use candidate::Candidate;
pub use contract::audit;
pub use delivery::Delivery;
pub use document::Document;
pub use edits::Edits;
pub use facts::{Authored, Branch, Files, Merged, Node, Side, Unreadable};
pub use forge::workflow_attested;
pub use living::{RequirementEdit, SpecEdit};
pub use pointer::{Pointed, references};
pub use promotion::Link;
pub use strength::{strength_faults, strength_rule};
pub use verdict::{Chain, CriterionResult, Outcome, Signature, Stage, Step, Verdict};

pub use crate::findings::{Code, Finding, Rejected};

use std::{
    borrow::Cow,
    collections::{BTreeMap, HashSet},
};

use self::case::Case;
use crate::{
    documents::{Place, TrustSetting},
    findings,
    names::{Identity, Phase, RepoPath, Slug, Timestamp},
    policy::{Key, MergeMethod, Policy},
    record::{Evidence, Records},
    subject::Change,
};

/// The records found for each claimed delivery.
pub type Ledger = BTreeMap<Slug, Records>;

/// When a branch is judged.
#[derive(Debug, Clone, Copy)]
pub enum When {
    /// It is about to merge.
    Now(Timestamp),
    /// It is a step of a branch that has not landed, so no receipt helps it.
    Unlanded(Timestamp),
    /// It landed earlier and is being promoted: as of its signed receipt, or else now. Any withdrawal counts.
    Promoted(Timestamp),
    /// It landed earlier and is being audited: as of its signed receipt, or else of the date its commit claims.
    Audited(Timestamp),
}

impl When {
    pub fn time(self) -> Timestamp {
        let (Self::Now(time) | Self::Unlanded(time) | Self::Promoted(time) | Self::Audited(time)) = self;
        time
    }

    pub fn has_landed(self) -> bool {
        matches!(self, Self::Promoted(_) | Self::Audited(_))
    }
}

#[derive(Clone, Copy)]
pub struct Gate<'a> {
    pub candidate: &'a Candidate,
    pub files: &'a dyn Files,
    pub ledger: &'a Ledger,
    /// Without one, unsigned local records count and the best outcome is [`Outcome::Accepted`].
    pub policy: Option<&'a Policy>,
    pub when: When,
}

impl Gate<'_> {
    pub fn judge(&self) -> Result<Verdict, Unreadable> {
        let deliveries = self.sharing_outside_text()?;
        let mut chains = deliveries.iter().map(|delivery| self.as_accepted(delivery)).collect::<Result<Vec<_>, _>>()?;

        // A delivery accepted on part of its scope stands only if the rest is another delivery's.
        let answered: HashSet<RepoPath> = chains.iter().flat_map(|chain| chain.change.paths().cloned()).collect();
        let is_loose = |path: &RepoPath| !answered.contains(path) && !self.is_exempt(path);
        for (delivery, chain) in deliveries.iter().zip(&mut chains) {
            if delivery.change.paths().any(is_loose) {
                *chain = self.on_change(delivery, &delivery.change)?;
            }
        }

        let answered: HashSet<&RepoPath> = chains.iter().flat_map(|chain| chain.change.paths()).collect();
        let rest = self.candidate.branch.change.filtered(|path| !answered.contains(path) && !is_document(path));
        let mut findings: Vec<Finding> = self.missing_policy().into_iter().collect();
        findings.extend(self.candidate.findings.iter().cloned());
        findings.extend(self.out_of_scope(&rest));
        findings.extend(contract::check_exempt(self, &rest.filtered(|path| self.is_exempt(path)))?);
        // Last, since mending it voids no record, and so nobody need wait for that before they sign.
        let mut steps = chains.iter().flat_map(|chain| &chain.steps).filter(|step| step.stage != Stage::Receipt);
        if matches!(self.when, When::Now(_)) && findings.is_empty() && steps.all(|step| step.met) {
            findings.extend(self.check_rebase()?);
        }
        Ok(Verdict::new(findings, chains, self.policy.is_some()))
    }

    /// A rebase-merge lands the branch's commits, and only its net change is judged. So the two must agree.
    fn check_rebase(&self) -> Result<Option<Finding>, Unreadable> {
        if self.policy.is_some_and(|policy| !policy.merge_methods.contains(&MergeMethod::Rebase)) {
            return Ok(None);
        }
        let strays = self.files.strays_in_rebase()?;
        Ok((!strays.is_empty()).then(|| findings::rebase_differs(&strays.iter().collect::<Vec<_>>())))
    }

    /// The chain as a new signer is offered it: on all that the scope matches, with the newest review.
    pub fn offer(&self, delivery: &Delivery) -> Result<Chain, Unreadable> {
        Case { is_offer: true, ..Case::new(*self, delivery, &delivery.change) }.chain()
    }

    /// The identity that `key` signs `phase` as, if the gate would count its approval.
    pub fn signer(
        &self,
        delivery: &Delivery,
        offer: &Chain,
        phase: &Phase,
        key: &Key,
    ) -> Result<Identity, Box<Finding>> {
        Case::new(*self, delivery, &delivery.change).signer(phase, key, &offer.steps)
    }

    /// Why this run could not serve as the delivery's evidence, whoever attested it.
    pub fn faults_of_run(&self, delivery: &Delivery, run: &Evidence) -> Vec<Finding> {
        Case::new(*self, delivery, &delivery.change).faults_of_run(run)
    }

    /// The claimed deliveries. One that was accepted without a change to its capability's outside text is judged without
    /// it, as long as another is left to bind that change.
    fn sharing_outside_text(&self) -> Result<Vec<Cow<'_, Delivery>>, Unreadable> {
        let mut deliveries: Vec<_> = self.candidate.deliveries.iter().map(Cow::Borrowed).collect();
        let mut binders: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for delivery in deliveries.iter_mut().filter(|delivery| delivery.outside.is_some()) {
            binders.entry(delivery.spec.content.capability.clone()).or_default().push(delivery);
        }
        for sharers in binders.into_values() {
            let mut left = sharers.len();
            for delivery in sharers {
                if left > 1 && !self.as_accepted(delivery)?.is_accepted() {
                    let apart = Delivery { outside: None, ..Delivery::clone(delivery) };
                    if self.as_accepted(&apart)?.is_accepted() {
                        *delivery = Cow::Owned(apart);
                        left -= 1;
                    }
                }
            }
        }
        Ok(deliveries)
    }

    /// Judges a delivery on the largest signed part of its change that is accepted, or else on the whole. That is how
    /// two deliveries with one scope, accepted apart, pass side by side.
    fn as_accepted(&self, delivery: &Delivery) -> Result<Chain, Unreadable> {
        let whole = self.on_change(delivery, &delivery.change)?;
        if whole.is_accepted() {
            return Ok(whole);
        }
        for part in Case::new(*self, delivery, &delivery.change).signed_parts() {
            let chain = self.on_change(delivery, part)?;
            if chain.is_accepted() {
                return Ok(chain);
            }
        }
        Ok(whole)
    }

    fn on_change(&self, delivery: &Delivery, change: &Change) -> Result<Chain, Unreadable> {
        let case = Case::new(*self, delivery, change);
        match self.when {
            When::Now(_) => case.chain(),
            When::Unlanded(_) => case.chain_before_landing(),
            When::Promoted(_) | When::Audited(_) => case.chain_as_it_landed(),
        }
    }

    pub fn missing_policy(&self) -> Option<Finding> {
        (self.policy.is_none() && self.candidate.config.trust == TrustSetting::Required).then(findings::policy_required)
    }

    /// Under a policy, exemptions come from the policy alone.
    pub fn is_exempt(&self, path: &RepoPath) -> bool {
        let exempt = self.policy.map_or(&self.candidate.config.exempt_paths, |policy| &policy.exempt_paths);
        Place::of(path) == Place::Project && exempt.matches(path)
    }

    fn out_of_scope(&self, rest: &Change) -> Option<Finding> {
        let Candidate { deliveries, unreadable, .. } = self.candidate;
        // A plan that cannot be read, or has no scope yet, blocks already, and would make every path look stray.
        let has_scope = |delivery: &Delivery| delivery.plan.as_ref().is_ok_and(|plan| !plan.content.scope.is_empty());
        if !unreadable.is_empty() || !deliveries.iter().all(has_scope) {
            return None;
        }
        let paths: Vec<&RepoPath> = rest.paths().filter(|path| !self.is_exempt(path)).collect();
        (!paths.is_empty()).then(|| findings::out_of_scope(&paths, !deliveries.is_empty()))
    }
}

/// Whether [`Candidate::read`] has accounted for the path, by binding it or by blocking on it.
pub fn is_document(path: &RepoPath) -> bool {
    matches!(
        Place::of(path),
        Place::LivingSpec(_) | Place::Spec(_) | Place::Plan(_) | Place::InDelivery(_) | Place::Misplaced
    )
}
