//! The verdict on a whole branch.

use std::{
    borrow::Cow,
    collections::{BTreeMap, HashSet},
};

use super::{
    Candidate, Chain, Delivery, Finding, Gate, Side, Stage, Unreadable, Verdict, When, case::Case, contract,
    is_document,
};
use crate::{
    findings,
    names::{Identity, Phase, RepoPath},
    policy::{Key, MergeMethod},
    record::Evidence,
    subject::Change,
};

impl Gate<'_> {
    pub fn judge(&self) -> Result<Verdict, Unreadable> {
        let deliveries = self.sharing_outside_text()?;
        let mut chains = deliveries.iter().map(|delivery| self.as_accepted(delivery)).collect::<Result<Vec<_>, _>>()?;

        // A delivery accepted on part of its scope stands only if the rest is another delivery's.
        let signed: Vec<&RepoPath> = deliveries.iter().flat_map(|delivery| delivery.signed_change.paths()).collect();
        let answered: HashSet<RepoPath> =
            chains.iter().flat_map(|chain| chain.change.paths()).chain(signed.clone()).cloned().collect();
        let is_loose = |path: &RepoPath| !answered.contains(path) && !self.is_exempt(path);
        for (delivery, chain) in deliveries.iter().zip(&mut chains) {
            if delivery.change.paths().any(is_loose) {
                *chain = self.on_change(delivery, &delivery.change)?;
            }
        }

        let answered: HashSet<&RepoPath> = chains.iter().flat_map(|chain| chain.change.paths()).chain(signed).collect();
        let rest = self.candidate.branch.change.filtered(|path| !answered.contains(path) && !is_document(path));
        let archived = self.archived_paths(&chains)?;
        let (free, stray): (Vec<_>, Vec<_>) = rest.paths().partition(|it| self.is_exempt(it) || archived.contains(*it));
        let mut findings: Vec<Finding> = self.missing_policy().into_iter().collect();
        findings.extend(self.candidate.findings.iter().cloned());
        findings.extend(self.signed_text_changed_on(Side::Base, &chains)?);
        findings.extend(deliveries.iter().zip(&chains).filter_map(|(it, chain)| self.check_spec_lane(it, chain)));
        if let Some(finding) = self.out_of_scope(&stray) {
            findings.push(self.with_lanes_missed(finding.with_details(self.archive_misses(&stray)?))?);
        }
        findings.extend(contract::check_exempt(self, &rest.filtered(|path| free.binary_search(&path).is_ok()))?);
        // Last, since mending it voids no record, and so nobody need wait for that before they sign.
        let mut steps = chains.iter().flat_map(|chain| &chain.steps).filter(|step| step.stage != Stage::Receipt);
        if matches!(self.when, When::Now(_)) && findings.is_empty() && steps.all(|step| step.met) {
            findings.extend(self.check_rebase()?);
        }
        Ok(Verdict::new(findings, chains, self.policy.is_some()))
    }

    /// A rebase-merge lands the branch's commits, and only its net change is judged. So the two must agree.
    pub(super) fn check_rebase(&self) -> Result<Option<Finding>, Unreadable> {
        let is_forbidden = self.policy.is_some_and(|policy| !policy.merge_methods.contains(&MergeMethod::Rebase));
        if is_forbidden || self.candidate.lands_as_is {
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
        let mut deliveries =
            self.candidate.deliveries.iter().map(|it| self.as_signed(it)).collect::<Result<Vec<_>, _>>()?;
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

    /// A delivery that has landed keeps the reading of its sources that its records were made on. Open work has no choice.
    fn as_signed<'d>(&self, delivery: &'d Delivery) -> Result<Cow<'d, Delivery>, Unreadable> {
        let Some(earlier) = self.earlier_reading(delivery)? else { return Ok(Cow::Borrowed(delivery)) };
        let unmet =
            |it: &Delivery| self.as_accepted(it).map(|chain| chain.steps.iter().filter(|step| !step.met).count());
        Ok(if unmet(&earlier)? < unmet(delivery)? { Cow::Owned(earlier) } else { Cow::Borrowed(delivery) })
    }

    pub(super) fn earlier_reading(&self, delivery: &Delivery) -> Result<Option<Delivery>, Unreadable> {
        if self.when.has_landed() { delivery.without_sweep(self.files) } else { Ok(None) }
    }

    /// Judges a delivery on the largest signed part of its change that is accepted, or else on the whole. That is how
    /// two deliveries with one scope, accepted apart, pass side by side.
    fn as_accepted(&self, delivery: &Delivery) -> Result<Chain, Unreadable> {
        let whole = self.on_change(delivery, &delivery.change)?;
        if whole.is_accepted() {
            return Ok(whole);
        }
        for part in Case::new(*self, delivery, &delivery.change).signed_parts() {
            let chain = self.on_change(delivery, &part)?;
            if chain.is_accepted() {
                return Ok(chain);
            }
        }
        Ok(whole)
    }

    fn on_change(&self, delivery: &Delivery, change: &Change) -> Result<Chain, Unreadable> {
        let case = Case::new(*self, delivery, change);
        let chain = match self.when {
            When::Now(_) => return case.chain(),
            When::Unlanded(_) => case.chain_before_landing()?,
            When::Promoted(_) | When::Audited(_) => case.chain_as_it_landed()?,
        };
        Ok(Chain { before_merge: case.before_merge(&chain)?, ..chain })
    }

    fn out_of_scope(&self, paths: &[&RepoPath]) -> Option<Finding> {
        let Candidate { deliveries, unreadable, .. } = self.candidate;
        // A plan or a folder that cannot be read, or no scope yet, blocks already, and would make every path look stray.
        let has_scope = |it: &Delivery| {
            (it.is_spec() || it.plan.as_ref().is_ok_and(|plan| !plan.content.scope.is_empty()))
                && !it.is_folder_unread()
        };
        if !unreadable.is_empty() || !deliveries.iter().all(has_scope) {
            return None;
        }
        Some(match deliveries.as_slice() {
            _ if paths.is_empty() => return None,
            [_, ..] if deliveries.iter().all(Delivery::is_spec) => findings::code_in_spec(paths),
            [_, ..] if deliveries.iter().all(|it| it.inherits(&Phase::Plan).is_some()) => {
                findings::beyond_inherited_scope(paths)
            }
            _ => findings::out_of_scope(paths, !deliveries.is_empty()),
        })
    }
}
