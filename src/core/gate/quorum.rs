//! Whether the approvals that count are enough. Every phase goes through the one counter here.

use std::collections::{BTreeSet, HashSet};

use super::{
    Rejected, Stage, Step,
    authority::{Admitted, Upheld},
    case::Case,
};
use crate::{
    findings::{Rejection, Shortfall, stale},
    names::{Digest, Identity, Phase},
    policy::Policy,
    record::{Approval, Record},
    subject::Manifest,
};

/// So many distinct identities, from among `signers` if it names any.
pub(super) struct Quorum<'a> {
    pub threshold: usize,
    pub signers: Option<&'a [Identity]>,
}

impl Quorum<'_> {
    fn admits(&self, identity: &Identity) -> bool {
        self.signers.is_none_or(|signers| signers.contains(identity))
    }

    pub fn shortfall(&self, signed: &BTreeSet<&Identity>) -> usize {
        self.threshold.saturating_sub(signed.iter().filter(|identity| self.admits(identity)).count())
    }
}

impl Policy {
    /// How many more admins must sign its successor.
    pub(crate) fn admins_lacking(&self, signed: &BTreeSet<&Identity>) -> usize {
        Quorum { threshold: self.admin_threshold, signers: None }.shortfall(signed)
    }
}

impl<'a> Case<'a> {
    /// A step that counts the approvals of exactly `manifest`.
    pub fn approval_step(&self, phase: Phase, manifest: Manifest, earlier: &[Step]) -> Step {
        let is_current = |it: &Approval| if it.manifest == manifest { Ok(()) } else { Err(stale(&manifest, it)) };
        let step = self.count(phase, earlier, is_current);
        Step { manifest: Some(manifest), ..step }
    }

    /// Counts the approvals of `phase` whose content `is_current` accepts.
    pub fn count(
        &self,
        phase: Phase,
        earlier: &[Step],
        is_current: impl Fn(&Approval) -> Result<(), Rejection>,
    ) -> Step {
        self.weigh(self.sift(&phase, |approval| self.uphold(approval, &is_current, earlier)), &phase, earlier)
    }

    /// Parts the approvals of `phase` into those that are admitted and that `judge` upholds, and the rest.
    pub fn sift(
        &self,
        phase: &Phase,
        judge: impl Fn(Admitted<'a, Approval>) -> Result<Upheld<'a>, Rejection>,
    ) -> (Vec<Upheld<'a>>, Vec<Rejected>) {
        let (mut upheld, mut rejected) = (Vec::new(), Vec::new());
        for record in self.approvals(phase) {
            match self.admit_approval(record).and_then(&judge) {
                Ok(approval) => upheld.push(approval),
                Err(rejection) => rejected.push(Rejected::new(record, rejection)),
            }
        }
        rejected.extend(self.unrecorded(phase));
        // Anyone can store a record again in another envelope. It is still one record.
        upheld.dedup_by_key(|it| it.approval().id());
        (upheld, rejected)
    }

    /// Decides whether the upheld approvals are enough, and if not, who could add one.
    pub fn weigh(&self, (upheld, rejected): (Vec<Upheld<'a>>, Vec<Rejected>), phase: &Phase, earlier: &[Step]) -> Step {
        let counted = upheld.iter().map(|it| it.approval().signature().clone()).collect();
        let objections = self.objections.standing(phase, &upheld);
        let mut step = Step { counted, rejected, objections, ..Step::new(Stage::Approval(phase.clone())) };
        let quorums = self.quorums(phase);
        step.needed = quorums.iter().map(|quorum| quorum.threshold).max().unwrap_or(0);
        let signed: BTreeSet<&Identity> = step.counted.iter().filter_map(|it| it.identity.as_ref()).collect();
        let short: Vec<&Quorum<'_>> = quorums.iter().filter(|quorum| quorum.shortfall(&signed) > 0).collect();
        let Some(missing) = short.iter().map(|quorum| quorum.shortfall(&signed)).max() else { return step };

        let holders = self.policy.map(|policy| policy.holders(phase.kind().role(), self.now)).unwrap_or_default();
        let could_help = |identity: &&Identity| {
            !signed.contains(identity)
                && short.iter().any(|quorum| quorum.admits(identity))
                && self.eligible(identity, phase, earlier).is_ok()
        };
        step.waiting_for = holders.into_iter().filter(could_help).cloned().collect();
        step.one_suffices =
            missing == 1 && step.waiting_for.iter().all(|identity| short.iter().all(|quorum| quorum.admits(identity)));
        let (lanes, people) = (self.lanes_missed(), step.awaited());
        let (slug, counted, Step { rejected, waiting_for, .. }) = (&self.delivery.slug, step.counted.len(), &step);
        let objections = step.objections.iter().map(|objection| objection.record).collect();
        let shortfall = Shortfall { slug, phase, counted, missing, rejected, waiting_for, people, objections, lanes };
        let finding = shortfall.explain(self.records, self.policy, self.now);
        step.lacking(finding)
    }

    /// What the approvals that `step` counts say.
    pub fn counted_by(&self, step: &Step) -> Vec<&'a Approval> {
        let Stage::Approval(phase) = &step.stage else { return Vec::new() };
        let mut counted: HashSet<Digest> = step.counted.iter().map(|signature| signature.record).collect();
        self.approvals(phase).filter(|record| counted.remove(&record.id())).map(Record::unverified).collect()
    }

    /// The phase's own threshold, and on top of it each path rule that the change sets off. No lane lifts a rule,
    /// nor a phase that someone has objected to.
    fn quorums(&self, phase: &Phase) -> Vec<Quorum<'_>> {
        let threshold = self.policy.map_or(1, |policy| policy.threshold(phase.kind()));
        let is_needed = self.needs(phase.kind()) || self.objections.any_to(phase);
        let own = is_needed.then_some(Quorum { threshold, signers: None });
        let rules = self.policy.into_iter().flat_map(|policy| &policy.rules).filter(|rule| rule.phase == phase.kind());
        let set_off = rules.filter(|rule| self.touched().any(|path| rule.paths.matches(path)));
        let more = set_off.map(|rule| Quorum { threshold: rule.threshold, signers: Some(&rule.signers) });
        own.into_iter().chain(more).collect()
    }
}
