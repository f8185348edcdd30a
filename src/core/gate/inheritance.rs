//! The approvals of a spec that lands before its code: as it lands, and as its parts inherit them.

use std::collections::BTreeSet;

use super::{
    Chain, Delivery, Document, Finding, Gate, Stage, Step, Unreadable,
    case::{Agreed, Case},
    plan_rules, spec_rules,
};
use crate::{
    documents::{FolderMember, Plan},
    findings::{self, Rejection, stale},
    names::{Digest, Phase, PhaseKind, RepoPath},
    policy::Lane,
    record::Approval,
    subject::{Manifest, Part},
};

impl<'a> Case<'a> {
    /// The chain of a spec with no code. Product's approval binds the change to its sources, and lands once.
    pub fn walk_spec(&self, chain: &mut Chain) -> Result<(), Unreadable> {
        let delivery = self.delivery;
        if delivery.is_closed {
            chain.steps.push(self.standing_spec_step());
            let plan = (!delivery.is_unplanned()).then(|| self.standing_plan_step(&chain.steps));
            chain.steps.extend(plan);
            return Ok(());
        }
        let manifest = self.agreed_text().with_change(self.change.clone());
        let (spec_subject, is_replayed) = (manifest.subject(), self.has_landed_before(&Phase::Spec)?);
        let step = self.count(Phase::Spec, &[], |approval| match approval {
            _ if approval.manifest != manifest => Err(stale(&manifest, approval)),
            _ if is_replayed => Err(Rejection::Replayed),
            _ => Ok(()),
        });
        let faults = spec_rules::check(delivery, &self.gate.candidate.config);
        chain.steps.push(Step { manifest: Some(manifest), ..step }.with_faults(faults));
        if !delivery.is_unplanned() || self.demands_a_plan() || self.objections.any_to(&Phase::Plan) {
            self.add_plan_step(|plan| delivery.plan_manifest(spec_subject, plan), chain);
        }
        self.add_contract_steps(chain)?;
        // No lane lifts a rule or an objection.
        if self.sets_off_a_rule(PhaseKind::Acceptance) || self.objections.any_to(&Phase::Acceptance) {
            let manifest = Manifest::new(Phase::Acceptance).with(Part::SpecSubject, spec_subject);
            let step = self.approval_step(Phase::Acceptance, manifest.with_change(self.change.clone()), &chain.steps);
            chain.steps.push(step);
        }
        self.add_receipt_step(Agreed { plan_subject: spec_subject, change: self.change.digest() }, chain);
        Ok(())
    }

    /// Adds a part's spec and plan steps. Returns what its later steps are chained to, unless it has no plan.
    pub fn add_inherited_steps(&self, parent: &'a Delivery, chain: &mut Chain) -> Result<Option<Manifest>, Unreadable> {
        let (part, with_every_withdrawal) = (self.delivery, self.of_parent(parent));
        let (case, _) = with_every_withdrawal.as_of_landing()?;
        let inherited = |step| Step { inherited_from: Some(parent.slug.clone()), ..step };
        // What the parent's text lacks may be the very edit that the part must not make.
        let mut step = case.standing_spec_step();
        step.faults.splice(..0, spec_rules::check(part, &self.gate.candidate.config));
        chain.steps.push(inherited(step).with_faults([]));

        let spec_subject = case.agreed_text().outcome().subject();
        let manifest_of = |plan: &Document<Plan>| {
            let manifest = part.plan_manifest(spec_subject, plan).within(self.realm(), &part.slug);
            manifest.with(Part::File(&part.spec.path), part.spec.digest)
        };
        let manifest = if part.inherits(&Phase::Plan).is_some() {
            let step = inherited(case.standing_plan_step(&chain.steps));
            chain.steps.push(step);
            part.plan.as_ref().ok().map(manifest_of)
        } else {
            self.add_plan_step(manifest_of, chain)
        };
        chain.warnings.extend(with_every_withdrawal.later_withdrawals(&chain.steps));
        Ok(manifest)
    }

    /// The parent's records, judged on the part's paths and as of the same moment.
    fn of_parent(&self, parent: &'a Delivery) -> Self {
        let Self { policy, now, receipt, .. } = *self;
        Self { policy, now, receipt, for_part: Some(self.delivery), ..Self::new(self.gate, parent, self.change) }
    }

    fn agreed_text(&self) -> Manifest {
        self.delivery.bind_headings(self.delivery.spec_manifest(self.realm()))
    }

    /// An approval of a landed spec counts while the text that it left is the text that is there.
    fn standing_spec_step(&self) -> Step {
        let present = self.agreed_text().outcome();
        let step = self.count(Phase::Spec, &[], |approval| match approval.manifest.outcome() {
            signed if signed == present => Ok(()),
            manifest => Err(stale(&present, &Approval { manifest, ..approval.clone() })),
        });
        Step { manifest: Some(present), ..step }
            .with_faults(spec_rules::check(self.delivery, &self.gate.candidate.config))
    }

    /// The plan may have been signed on any subject that leaves the present text. A manifest is named by its digest,
    /// so it does not matter who wrote the record that it is found in.
    fn standing_plan_step(&self, earlier: &[Step]) -> Step {
        let plan = match &self.delivery.plan {
            Ok(plan) => plan,
            Err(fault) => return Step::new(Stage::Approval(Phase::Plan)).with_faults([Finding::clone(fault)]),
        };
        let present = self.agreed_text().outcome();
        let signed = self.approvals(&Phase::Spec).map(|record| &record.unverified().manifest);
        let alike = signed.filter(|manifest| manifest.outcome() == present).chain([&present]);
        let subjects: BTreeSet<Digest> =
            alike.map(|it| self.delivery.plan_manifest(it.subject(), plan).subject()).collect();
        let manifest = self.delivery.plan_manifest(present.subject(), plan);
        let step = self.count(Phase::Plan, earlier, |approval| match subjects.contains(&approval.manifest.subject()) {
            true => Ok(()),
            false => Err(stale(&manifest, approval)),
        });
        let faults = plan_rules::check_form(self.delivery, plan);
        Step { manifest: Some(manifest), ..step }.with_faults(faults).with_faults(self.missing_commands(plan))
    }

    fn demands_a_plan(&self) -> bool {
        let mut fitting = self.lanes().filter(|lane| self.beyond(lane).is_empty()).peekable();
        let is_in_every_lane = fitting.peek().is_some() && fitting.all(|lane| lane.phases.contains(&PhaseKind::Plan));
        match self.earlier_receipt() {
            Some(receipt) => receipt.delivered.phases.contains(&PhaseKind::Plan),
            None => is_in_every_lane || self.sets_off_a_rule(PhaseKind::Plan),
        }
    }

    fn sets_off_a_rule(&self, phase: PhaseKind) -> bool {
        let mut rules = self.policy.into_iter().flat_map(|policy| &policy.rules).filter(|rule| rule.phase == phase);
        rules.any(|rule| self.touched().any(|path| rule.paths.matches(path)))
    }

    fn beyond(&self, lane: &Lane) -> Vec<&RepoPath> {
        self.outside(lane).into_iter().filter(|path| !self.gate.is_exempt(path)).collect()
    }
}

impl Gate<'_> {
    /// Under a policy, a spec or a part needs a lane for specs, unless a signed receipt shows that it had one. With none,
    /// nothing says where sources lie, so a spec may change only those that are documents by their type.
    pub(super) fn check_spec_lane(&self, delivery: &Delivery, chain: &Chain) -> Option<Finding> {
        if (chain.as_of.is_some() && !chain.is_only_dated) || !delivery.agreement().is_spec() {
            return None;
        }
        if self.policy.is_none() {
            let is_code = |path: &&RepoPath| delivery.is_spec() && !is_spec_format(path) && !self.is_exempt(path);
            let code: Vec<&RepoPath> = chain.change.paths().filter(is_code).collect();
            return (!code.is_empty()).then(|| findings::code_in_spec(&code).of(&delivery.slug));
        }
        let case = Case::new(*self, delivery.agreement(), &chain.change);
        match case.lanes().map(|lane| case.beyond(lane)).min_by_key(Vec::len) {
            None => Some(findings::spec_lane_missing(&delivery.slug)),
            Some(paths) => (!paths.is_empty()).then(|| findings::outside_spec_lane(&delivery.slug, &paths)),
        }
    }
}

/// Not `.txt`, which build files use. A JSON spec admits no field of any other format.
fn is_spec_format(path: &RepoPath) -> bool {
    let name = path.file_name().to_ascii_lowercase();
    FolderMember::new(&name).is_prose() || name.ends_with(b".json")
}
