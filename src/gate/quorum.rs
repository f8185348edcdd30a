//! Whether the approvals that count are enough. Every phase goes through the one counter here.

use std::{cmp::Reverse, collections::BTreeSet};

use super::{
    Code, Finding, Stage, Step,
    authority::{Objection, reject},
    case::Case,
};
use crate::{
    names::{Identity, Phase},
    record::{Approval, Record},
    subject::Manifest,
    text::listed,
};

/// So many distinct identities, from among `signers` if it names any.
struct Quorum<'a> {
    threshold: usize,
    signers: Option<&'a [Identity]>,
}

impl Quorum<'_> {
    fn admits(&self, identity: &Identity) -> bool {
        self.signers.is_none_or(|signers| signers.contains(identity))
    }

    fn shortfall(&self, signed: &BTreeSet<&Identity>) -> usize {
        self.threshold.saturating_sub(signed.iter().filter(|identity| self.admits(identity)).count())
    }
}

/// The objection to an approval of other content than `wanted`.
pub(super) fn stale(wanted: &Manifest, approval: &Approval) -> Objection {
    let changed = listed(wanted.differences(&approval.manifest).names());
    (Code::ApprovalStale, format!("{changed} changed since {} signed the {}", approval.identity, approval.phase))
}

impl Case<'_> {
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
        is_current: impl Fn(&Approval) -> Result<(), Objection>,
    ) -> Step {
        let step = self.sift(&phase, |record| is_current(record.claims()).and_then(|()| self.uphold(record, earlier)));
        self.weigh(step, &phase, earlier)
    }

    /// Parts the approvals of `phase` into the authentic ones for which `holds` has no objection, and the rest.
    pub fn sift(&self, phase: &Phase, holds: impl Fn(&Record<Approval>) -> Result<(), Objection>) -> Step {
        let mut step = Step::new(Stage::Approval(phase.clone()));
        for record in self.approvals(phase) {
            match self.admit_approval(record).and_then(|signature| holds(record).map(|()| signature)) {
                Ok(signature) => step.counted.push(signature),
                Err(objection) => step.rejected.push(reject(record, objection)),
            }
        }
        step.rejected.extend(self.unrecorded(phase));
        // Anyone can store a record again in another envelope. It is still one record.
        step.counted.dedup_by_key(|signature| signature.record);
        step
    }

    /// Decides whether the approvals that `step` counts are enough, and if not, who could add one.
    pub fn weigh(&self, mut step: Step, phase: &Phase, earlier: &[Step]) -> Step {
        let quorums = self.quorums(phase);
        step.needed = quorums.iter().map(|quorum| quorum.threshold).max().unwrap_or(0);
        let signed: BTreeSet<&Identity> = step.counted.iter().filter_map(|it| it.identity.as_ref()).collect();
        let short: Vec<&Quorum<'_>> = quorums.iter().filter(|quorum| quorum.shortfall(&signed) > 0).collect();
        let Some(shortfall) = short.iter().map(|quorum| quorum.shortfall(&signed)).max() else { return step };

        let holders = self.policy.map(|policy| policy.holders(phase.kind().role(), self.now)).unwrap_or_default();
        let could_help = |identity: &&Identity| {
            !signed.contains(identity)
                && short.iter().any(|quorum| quorum.admits(identity))
                && self.eligible(identity, phase, earlier).is_ok()
        };
        step.waiting_for = holders.into_iter().filter(could_help).cloned().collect();
        let finding = self.explain(phase, &step, shortfall);
        step.lacking(finding)
    }

    /// The records that claim to approve `phase`, newest first, so that a refusal speaks of the latest attempt.
    pub fn approvals(&self, phase: &Phase) -> Vec<&Record<Approval>> {
        let mut records: Vec<_> = self.records.approvals.iter().filter(|it| it.claims().phase == *phase).collect();
        records.sort_by_key(|record| (Reverse(record.claims().signed_at), record.id()));
        records
    }

    /// What the approvals that `step` counts say.
    pub fn counted_by(&self, step: &Step) -> impl Iterator<Item = &Approval> {
        let find = |id| self.records.approvals.iter().find(|record| record.id() == id);
        step.counted.iter().filter_map(move |signature| find(signature.record)).map(Record::claims)
    }

    /// The phase's own threshold, and on top of it each path rule that the change sets off. No lane lifts a rule.
    fn quorums(&self, phase: &Phase) -> Vec<Quorum<'_>> {
        let threshold = self.policy.map_or(1, |policy| policy.threshold(phase.kind()));
        let own = self.needs(phase.kind()).then_some(Quorum { threshold, signers: None });
        let rules = self.policy.into_iter().flat_map(|policy| &policy.rules).filter(|rule| rule.phase == phase.kind());
        let set_off = rules.filter(|rule| self.touched().any(|path| rule.paths.matches(path)));
        let more = set_off.map(|rule| Quorum { threshold: rule.threshold, signers: Some(&rule.signers) });
        own.into_iter().chain(more).collect()
    }

    fn explain(&self, phase: &Phase, step: &Step, shortfall: usize) -> Finding {
        let (slug, role) = (&self.delivery.slug, phase.kind().role());
        let (code, message) = match step.rejected.iter().min_by_key(|rejected| rejected.code) {
            _ if !step.counted.is_empty() => {
                (Code::QuorumShort, format!("the {phase} needs {shortfall} more from {role}"))
            }
            Some(rejected) if rejected.code == Code::ApprovalStale => (rejected.code, rejected.reason.clone()),
            Some(rejected) => (rejected.code, format!("no approval of the {phase} counts: {}", rejected.reason)),
            None => (Code::ApprovalMissing, format!("the {phase} is not approved")),
        };
        let terms = if matches!(phase, Phase::Exception(_)) { " --expires DATE --reason TEXT" } else { "" };
        let (remedy, command) = match (self.policy, phase) {
            (Some(_), _) if step.waiting_for.is_empty() => {
                (format!("Nobody who may sign it is enrolled for {role}: enrol someone."), None)
            }
            (Some(policy), _) if policy.usable_keys(role, self.now).all(|(it, _)| !step.waiting_for.contains(it)) => (
                format!("Ask {} ({role}) to approve on the forge, with its marker.", listed(&step.waiting_for)),
                Some(format!("approval-subject {slug} {phase}")),
            ),
            (Some(_), _) => (
                format!("Ask {} ({role}) to sign.", listed(&step.waiting_for)),
                Some(format!("approve {slug} {phase}{terms}")),
            ),
            (None, Phase::Spec | Phase::Plan) => ("Read it and accept it.".into(), Some(format!("proposal {slug}"))),
            (None, Phase::Decision(_)) => ("Read it and accept it.".into(), Some("proposal contract".into())),
            (None, Phase::Acceptance) => ("Read it and accept it.".into(), Some(format!("report {slug}"))),
            (None, Phase::Exception(_)) => ("Deferring a finding needs a policy.".into(), None),
        };
        let lanes = matches!(phase, Phase::Spec | Phase::Plan).then(|| self.lanes_missed()).into_iter().flatten();
        let finding =
            Finding::new(code, phase, message, remedy).with_details(lanes.chain(self.reasons(&step.rejected)));
        command.into_iter().fold(finding, Finding::with_command)
    }
}
