//! One delivery, judged on one set of entries.

use std::{collections::BTreeSet, sync::LazyLock};

use super::{
    Chain, Code, CriterionResult, Delivery, Finding, Gate, Rejected, Stage, Step, Unreadable, When, plan_rules,
    spec_rules,
};
use crate::{
    documents::paths,
    names::{Digest, Phase, PhaseKind, RepoPath, Timestamp},
    policy::{Lane, Policy},
    record::{Receipt, Records},
    subject::{Change, Realm},
    text::listed,
};

static NO_RECORDS: LazyLock<Records> = LazyLock::new(Records::default);

#[derive(Clone, Copy)]
pub(super) struct Case<'a> {
    pub gate: Gate<'a>,
    pub delivery: &'a Delivery,
    pub change: &'a Change,
    pub records: &'a Records,
    /// The gate's policy and time, unless `receipt` stands for earlier ones.
    pub policy: Option<&'a Policy>,
    pub now: Timestamp,
    pub receipt: Option<&'a Receipt>,
    /// Show the newest review, even where an older one was accepted.
    pub is_offer: bool,
}

/// The digests that the later steps are chained to.
#[derive(Clone, Copy)]
pub(super) struct Agreed {
    pub plan_subject: Digest,
    pub change: Digest,
}

impl<'a> Case<'a> {
    pub fn new(gate: Gate<'a>, delivery: &'a Delivery, change: &'a Change) -> Self {
        let (When::Now(now) | When::Promoted(now) | When::Audited(now)) = gate.when;
        let records = gate.ledger.get(&delivery.slug).unwrap_or(&NO_RECORDS);
        Self { gate, delivery, change, records, policy: gate.policy, now, receipt: None, is_offer: false }
    }

    pub fn offering(self) -> Self {
        Self { is_offer: true, ..self }
    }

    pub fn realm(&self) -> Realm<'a> {
        self.policy.map(|policy| Realm { repository: &policy.repository, epoch: policy.epoch }).unwrap_or_default()
    }

    pub fn chain(&self) -> Result<Chain, Unreadable> {
        let delivery = self.delivery;
        let criteria = delivery.criteria().map(|(requirement, criterion)| {
            let (id, requirement) = (criterion.id.clone(), requirement.id.clone());
            CriterionResult { id, requirement, tests: None, pointer: None }
        });
        let mut chain = Chain {
            slug: delivery.slug.clone(),
            title: delivery.spec.content.title.clone(),
            steps: Vec::new(),
            criteria: criteria.collect(),
            as_of: None,
            change: self.change.clone(),
            warnings: self.junk_warning().into_iter().collect(),
        };
        chain.warnings.extend(delivery.wording_warnings(self.gate.candidate.config.strict_criteria));
        self.walk(&mut chain)?;
        let findings = chain.steps.iter_mut().flat_map(|step| step.faults.iter_mut().chain(&mut step.lacking));
        findings.chain(&mut chain.warnings).for_each(|finding| finding.delivery = Some(delivery.slug.clone()));
        Ok(chain)
    }

    fn walk(&self, chain: &mut Chain) -> Result<(), Unreadable> {
        let delivery = self.delivery;
        let spec_manifest = delivery.spec_manifest(self.realm());
        let spec_subject = spec_manifest.subject();
        let spec = self.approval_step(Phase::Spec, spec_manifest, &chain.steps);
        chain.steps.push(spec.with_faults(spec_rules::check(delivery, &self.gate.candidate.config)));

        let plan = match &delivery.plan {
            Ok(plan) => plan,
            Err(fault) => {
                chain.steps.push(Step::new(Stage::Approval(Phase::Plan)).with_faults([Finding::clone(fault)]));
                return Ok(());
            }
        };
        let plan_manifest = Delivery::plan_manifest(spec_subject, plan);
        let agreed = Agreed { plan_subject: plan_manifest.subject(), change: self.change.digest() };
        // While the spec's references do not resolve, all the plan's would look dangling.
        let faults = if delivery.spec_faults.is_empty() { plan_rules::check(delivery, plan) } else { Vec::new() };
        let step = self.approval_step(Phase::Plan, plan_manifest, &chain.steps);
        chain.steps.push(step.with_faults(faults).with_faults(self.missing_commands(plan)));

        self.add_contract_steps(chain)?;
        let evidence = self.add_evidence_step(agreed, chain);
        self.add_acceptance_steps(agreed, &evidence, chain)?;
        self.add_receipt_step(agreed, chain);
        Ok(())
    }

    /// The code and the living specs that the delivery changes.
    pub fn touched(&self) -> impl Iterator<Item = &RepoPath> {
        let listed = self.delivery.requirements.iter().map(|edit| &edit.capability);
        let capabilities: BTreeSet<_> = listed.chain(&self.delivery.spec.content.capability).collect();
        let changed = |capability| self.gate.candidate.branch.change.get(&paths::living_spec(capability));
        self.change.paths().chain(capabilities.into_iter().filter_map(changed).map(|entry| &entry.path))
    }

    /// Whether the delivery needs this phase. Only a lane can spare it the spec or the plan.
    pub fn needs(&self, phase: PhaseKind) -> bool {
        let lane_spares = |lane: &Lane| !lane.phases.contains(&phase) && self.outside(lane).is_empty();
        match (phase, self.receipt.filter(|receipt| self.gate.policy.is_some_and(|it| !receipt.was_made_under(it)))) {
            (PhaseKind::Spec | PhaseKind::Plan, Some(receipt)) => receipt.delivered.phases.contains(&phase),
            (PhaseKind::Spec | PhaseKind::Plan, None) => !self.lanes().any(lane_spares),
            _ => true,
        }
    }

    /// Why each lane of the delivery's kind does not apply.
    pub fn lanes_missed(&self) -> impl Iterator<Item = String> {
        let outside = self.lanes().map(|lane| (lane.kind, self.outside(lane))).filter(|(_, paths)| !paths.is_empty());
        outside.map(|(kind, paths)| format!("the {kind} lane does not cover {}", listed(paths)))
    }

    fn lanes(&self) -> impl Iterator<Item = &Lane> {
        let lanes = self.policy.into_iter().flat_map(|policy| &policy.lanes);
        lanes.filter(|lane| lane.kind == self.delivery.spec.content.kind)
    }

    fn outside(&self, lane: &Lane) -> Vec<&RepoPath> {
        self.touched().filter(|path| !lane.paths.matches(path)).collect()
    }

    /// Why each record did not count. A damaged file may be the very record that is missing, so it is named too.
    pub fn reasons(&self, rejected: &[Rejected]) -> Vec<String> {
        let rejected = rejected.iter().map(|it| format!("record {} does not count: {}", it.record.short(), it.reason));
        rejected.chain(self.junk()).collect()
    }

    fn junk(&self) -> impl Iterator<Item = String> {
        const MOST: usize = 20;
        let junk = &self.records.junk;
        let rest = (junk.len() > MOST).then(|| format!("and {} more damaged files", junk.len() - MOST));
        junk.iter().take(MOST).map(|junk| format!("{} is damaged: {}", junk.file, junk.defect)).chain(rest)
    }

    fn junk_warning(&self) -> Option<Finding> {
        let remedy = "Nothing in them counts. If one was a real record, make it again.";
        let first = &self.records.junk.first()?.file;
        let finding = Finding::new(Code::RecordDamaged, first, "some files among its records are not records", remedy);
        Some(finding.with_details(self.junk()))
    }
}
