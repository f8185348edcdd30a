//! One delivery, judged on one set of entries.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet},
    rc::Rc,
    sync::LazyLock,
};

use super::{
    Chain, CriterionResult, Delivery, Document, Finding, Gate, Stage, Step, Unreadable, When, objections::Objections,
    plan_rules, spec_rules, withdrawals::Withdrawals,
};
use crate::{
    documents::{Plan, paths},
    findings,
    names::{Capability, Digest, Identity, Phase, PhaseKind, RepoPath, Timestamp},
    policy::{Lane, Policy},
    record::{Approval, Receipt, Record, Records},
    subject::{Change, Manifest, Realm},
};

static NO_RECORDS: LazyLock<Records> = LazyLock::new(Records::default);

#[derive(Clone)]
pub(super) struct Case<'a> {
    pub gate: Gate<'a>,
    pub delivery: &'a Delivery,
    pub change: &'a Change,
    pub records: &'a Records,
    /// By phase, and newest first, so that a refusal speaks of the latest attempt.
    pub approvals: Rc<BTreeMap<&'a Phase, Vec<&'a Record<Approval>>>>,
    pub withdrawals: Rc<Withdrawals<'a>>,
    pub objections: Rc<Objections<'a>>,
    /// The gate's policy and time, unless `receipt` stands for earlier ones.
    pub policy: Option<&'a Policy>,
    pub now: Timestamp,
    pub receipt: Option<&'a Receipt>,
    /// Show the newest review, even where an older one was accepted.
    pub is_offer: bool,
    /// The part for which a landed spec is being judged.
    pub for_part: Option<&'a Delivery>,
}

/// The digests that the later steps are chained to.
#[derive(Clone, Copy)]
pub(super) struct Agreed {
    pub plan_subject: Digest,
    pub change: Digest,
}

impl<'a> Case<'a> {
    pub fn new(gate: Gate<'a>, delivery: &'a Delivery, change: &'a Change) -> Self {
        let records = gate.ledger.get(&delivery.slug).unwrap_or(&NO_RECORDS);
        let mut sorted: Vec<_> = records.approvals.iter().collect();
        sorted.sort_by_key(|record| (Reverse(record.unverified().signed_at), record.id()));
        let mut approvals: BTreeMap<_, Vec<_>> = BTreeMap::new();
        sorted.into_iter().for_each(|record| approvals.entry(&record.unverified().phase).or_default().push(record));
        let (approvals, withdrawals) = (Rc::new(approvals), Rc::new(Withdrawals::new(gate, records)));
        let objections = Rc::new(Objections::new(gate, delivery));
        let (policy, now) = (gate.policy, gate.when.time());
        Self {
            gate,
            delivery,
            change,
            records,
            approvals,
            withdrawals,
            objections,
            policy,
            now,
            receipt: None,
            is_offer: false,
            for_part: None,
        }
    }

    /// The delivery that the branch lands: the part, where this is its parent's case.
    pub fn landing(&self) -> &'a Delivery {
        self.for_part.unwrap_or(self.delivery)
    }

    /// The records that claim to approve `phase`.
    pub fn approvals(&self, phase: &Phase) -> impl Iterator<Item = &'a Record<Approval>> {
        self.approvals.get(phase).into_iter().flatten().copied()
    }

    /// Whether it is a step of a branch's history, and not a branch that is about to merge.
    pub fn is_step(&self) -> bool {
        !matches!(self.gate.when, When::Now(_))
    }

    /// An audit asks how things stood when the receipt was signed.
    pub fn is_as_of_receipt(&self) -> bool {
        self.receipt.is_some() && matches!(self.gate.when, When::Audited(_))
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
            is_only_dated: false,
            before_merge: BTreeMap::new(),
            lane: delivery.lane.as_ref().map(|lane| lane.terms.name.clone()),
            is_spec: delivery.is_spec(),
            planned: None,
            change: self.change.clone(),
            warnings: findings::records_damaged(self.records).into_iter().collect(),
        };
        self.walk(&mut chain)?;
        chain.steps.iter_mut().for_each(|step| step.name_objections(delivery.owner()));
        let unentitled = delivery.objected_to_as().flat_map(|slug| self.gate.unentitled_objections(slug));
        chain.warnings.extend(findings::uncounted_objections(unentitled));
        let findings = chain.steps.iter_mut().flat_map(|step| step.faults.iter_mut().chain(&mut step.lacking));
        findings.chain(&mut chain.warnings).for_each(|finding| finding.delivery = Some(delivery.slug.clone()));
        Ok(chain)
    }

    fn walk(&self, chain: &mut Chain) -> Result<(), Unreadable> {
        let delivery = self.delivery;
        if let Some(lane) = &delivery.lane {
            return self.walk_lane(lane, chain);
        }
        chain.planned = match &delivery.parent {
            _ if delivery.is_spec() => return self.walk_spec(chain),
            Some(parent) => self.add_inherited_steps(parent, chain)?,
            None => {
                let spec_manifest = self.spec_manifest();
                let spec_subject = spec_manifest.subject();
                let spec = self.approval_step(Phase::Spec, spec_manifest, &chain.steps);
                chain.steps.push(spec.with_faults(spec_rules::check(delivery, &self.gate.candidate.config)));
                self.add_plan_step(|plan| delivery.plan_manifest(spec_subject, plan), chain)
            }
        };
        let Some(planned) = &chain.planned else { return Ok(()) };
        let agreed = Agreed { plan_subject: planned.subject(), change: self.change.digest() };

        self.add_contract_steps(chain)?;
        let evidence = self.add_evidence_step(agreed, chain);
        self.add_acceptance_steps(agreed, &evidence, chain)?;
        self.add_receipt_step(agreed, chain);
        Ok(())
    }

    /// Returns the plan's manifest, unless the plan cannot be read.
    pub fn add_plan_step(
        &self,
        manifest_of: impl FnOnce(&Document<Plan>) -> Manifest,
        chain: &mut Chain,
    ) -> Option<Manifest> {
        let delivery = self.delivery;
        let plan = match &delivery.plan {
            Ok(plan) => plan,
            Err(fault) => {
                chain.steps.push(Step::new(Stage::Approval(Phase::Plan)).with_faults([Finding::clone(fault)]));
                return None;
            }
        };
        let manifest = manifest_of(plan);
        // While the spec's references do not resolve, all the plan's would look dangling.
        let faults = if delivery.spec_faults.is_empty() { plan_rules::check(delivery, plan) } else { Vec::new() };
        let step = self.approval_step(Phase::Plan, manifest.clone(), &chain.steps);
        chain.steps.push(step.with_faults(faults).with_faults(self.missing_commands(plan)));
        Some(manifest)
    }

    /// Those who answer for it, and so may approve none of it: its owner, and that of its parent or its part.
    pub fn owners(&self) -> impl Iterator<Item = &Identity> {
        [self.delivery, self.delivery.agreement()].into_iter().chain(self.for_part).filter_map(Delivery::owner)
    }

    /// Version 0.1.0 bound no level-1 heading, and what landed on its approvals stays good.
    fn spec_manifest(&self) -> Manifest {
        let without_headings = self.delivery.spec_manifest(self.realm());
        let manifest = self.delivery.bind_headings(without_headings.clone());
        let is_approved = |manifest: &Manifest| self.admitted(&Phase::Spec).any(|it| it.claims().manifest == *manifest);
        let is_older = manifest != without_headings
            && self.gate.when.has_landed()
            && is_approved(&without_headings)
            && !is_approved(&manifest);
        if is_older { without_headings } else { manifest }
    }

    /// The code, the living specs and the folder that the delivery changes. A landed spec has its part's code, and its own text.
    pub fn touched(&self) -> impl Iterator<Item = &RepoPath> {
        let listed = self.delivery.requirements.iter().map(|edit| &edit.capability);
        let capabilities: BTreeSet<_> = listed.chain(&self.delivery.spec.content.capability).collect();
        // In a batch, a living spec that it only names may be another delivery's edit. One that is nobody's stays its own.
        let is_anothers = |capability: &Capability| {
            let mut others = self.gate.candidate.deliveries.iter().filter(|other| other.slug != self.delivery.slug);
            !self.delivery.edits(capability) && others.any(|other| other.edits(capability))
        };
        let own = capabilities.into_iter().filter(move |capability| !is_anothers(capability));
        let changed = |capability| self.gate.candidate.branch.change.get(&paths::living_spec(capability));
        let signed = self.landing().signed_change.paths().chain(&self.delivery.agreed_paths);
        self.change.paths().chain(own.filter_map(changed).map(|entry| &entry.path)).chain(signed)
    }

    /// A receipt that may be from before the first known version of the policy, and so says what was needed then.
    pub fn earlier_receipt(&self) -> Option<&Receipt> {
        self.receipt.filter(|receipt| self.gate.policy.is_some_and(|it| receipt.predates(it)))
    }

    /// Whether the delivery needs this phase. Only a lane can spare it the spec or the plan.
    pub fn needs(&self, phase: PhaseKind) -> bool {
        if let Some(lane) = &self.delivery.lane {
            return self.lane_needs(lane, phase);
        }
        let lane_spares = |lane: &Lane| !lane.phases.contains(&phase) && self.outside(lane).is_empty();
        match (phase, self.earlier_receipt()) {
            _ if self.delivery.is_spec() => phase != PhaseKind::Acceptance,
            (PhaseKind::Spec | PhaseKind::Plan, Some(receipt)) => receipt.delivered.phases.contains(&phase),
            (PhaseKind::Spec | PhaseKind::Plan, None) => !self.lanes().any(lane_spares),
            _ => true,
        }
    }

    pub fn lanes(&self) -> impl Iterator<Item = &Lane> {
        let lanes = self.policy.into_iter().flat_map(|policy| &policy.lanes);
        lanes.filter(|lane| lane.kind == self.delivery.spec.content.kind)
    }

    pub fn outside(&self, lane: &Lane) -> Vec<&RepoPath> {
        if self.delivery.is_closed {
            return Vec::new();
        }
        let mut outside = self.not_inverse();
        outside.extend(self.touched().filter(|path| !lane.paths.matches(path)));
        outside.into_iter().collect()
    }
}
