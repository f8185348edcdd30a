//! Changes with no documents. A named lane stands for their spec and their plan, and the change itself for their name.

use std::collections::{BTreeMap, HashSet};

use serde_json::json;

use super::{
    Candidate, Chain, Delivery, Document, Files, Finding, Gate, InLane, Side, Stage, Step, Unreadable,
    case::{Agreed, Case},
    context::is_exempt,
};
use crate::{
    documents::{Kind, Place, Plan, Risk, Spec, paths},
    findings::{LaneMiss, Remedy},
    names::{Digest, Identity, Invalid, Phase, PhaseKind, RepoPath},
    policy::{NamedLane, Policy},
    record::Evidence,
    subject::{Change, Entry, Manifest, NetEdit, Part, lines::MAX_TEXT_BYTES},
    text::listed,
};

/// Whether a change of just these paths could fit a named lane. It reads no file.
pub fn may_fit_a_lane<'p>(policy: &Policy, paths: impl Iterator<Item = &'p RepoPath>) -> bool {
    let paths: Vec<&RepoPath> = paths.filter(|path| !is_exempt(&policy.exempt_paths, path)).collect();
    !paths.is_empty() && policy.named_lanes.iter().any(|lane| miss_by_paths(policy, lane, &paths).is_none())
}

fn has_rule_for(policy: &Policy, phases: &[PhaseKind], path: &RepoPath) -> bool {
    policy.rules.iter().any(|rule| phases.contains(&rule.phase) && rule.paths.matches(path))
}

fn miss_by_paths<'p>(policy: &Policy, lane: &NamedLane, paths: &[&'p RepoPath]) -> Option<LaneMiss<'p>> {
    let matching = |test: &dyn Fn(&RepoPath) -> bool| {
        Some(paths.iter().copied().filter(|path| test(path)).collect::<Vec<_>>()).filter(|found| !found.is_empty())
    };
    let outside = matching(&|path| Place::of(path) != Place::Project || !lane.paths.matches(path));
    let ruled = || matching(&|path| has_rule_for(policy, &[PhaseKind::Spec, PhaseKind::Plan], path));
    outside.map(LaneMiss::Outside).or_else(|| ruled().map(LaneMiss::Ruled))
}

fn miss_by_size<'e>(lane: &NamedLane, edits: &'e [NetEdit]) -> Option<LaneMiss<'e>> {
    let limit = lane.max_lines?.get();
    match edits.iter().map(|edit| edit.size).sum::<Option<usize>>() {
        Some(count) => (count > limit).then_some(LaneMiss::TooLong { limit, count }),
        None => Some(LaneMiss::NotText(edits.iter().filter(|it| it.size.is_none()).map(|it| &it.entry.path).collect())),
    }
}

/// None, unless the paths fit a lane: no other change pays for reading its files.
fn net_edits(policy: &Policy, change: &Change, files: &dyn Files) -> Result<Vec<NetEdit>, Unreadable> {
    let edit = |entry: &Entry| {
        let text = |side, exists: bool| match exists {
            true => files.read(side, &entry.path, MAX_TEXT_BYTES).map(|node| node.into_content()),
            false => Ok(Some(Vec::new())),
        };
        let (old, new) = (text(Side::MergeBase, entry.old.is_some())?, text(Side::Head, entry.new.is_some())?);
        Ok(NetEdit::new(entry, old.as_deref(), new.as_deref()))
    };
    if may_fit_a_lane(policy, change.paths()) { change.entries().iter().map(edit).collect() } else { Ok(Vec::new()) }
}

impl Candidate {
    /// Makes the branch a delivery of the first named lane that all of its change fits, exempt paths aside. A branch
    /// that adds a delivery fits none, since that changes `.countersign/`.
    pub fn take_lane(&mut self, policy: Option<&Policy>, files: &dyn Files) -> Result<(), Unreadable> {
        let Some(policy) = policy.filter(|policy| !policy.named_lanes.is_empty()) else { return Ok(()) };
        let change = self.branch.change.filtered(|path| !is_exempt(&policy.exempt_paths, path));
        let (paths, edits): (Vec<_>, _) = (change.paths().collect(), net_edits(policy, &change, files)?);
        let fits = |lane: &&NamedLane| miss_by_paths(policy, lane, &paths).or(miss_by_size(lane, &edits)).is_none();
        let Some(terms) = policy.named_lanes.iter().find(fits).filter(|_| !edits.is_empty()) else { return Ok(()) };

        let unnamable = |invalid: Invalid| Unreadable(invalid.to_string());
        let digest = NetEdit::digest(&terms.name, &edits);
        let slug = terms.slug(digest).map_err(unnamable)?;
        let spec = Spec {
            title: listed(&paths),
            // Git's authors are claims, and change with a squash. They are barred from signing, and own nothing.
            owner: terms.name.as_str().parse().map_err(unnamable)?,
            kind: Kind::Chore,
            risk: Risk::Normal,
            capability: None,
            ticket: None,
            requirements: Vec::new(),
            sources: Vec::new(),
            from: None,
            reverts: None,
            implements: None,
            tasks: Vec::new(),
            depends_on: Vec::new(),
            quality: Vec::new(),
            created: None,
            intent: String::new(),
            unfinished: Vec::new(),
        };
        let (commands, reports) = (terms.verify.clone(), terms.report.clone());
        let plan = Plan { scope: terms.paths.clone(), commands, reports, ..Plan::default() };
        let plan = Ok(Document { path: paths::plan(&slug), digest, content: plan });
        let spec = Document { path: paths::spec(&slug), digest, content: spec };
        let lane = Some(InLane {
            terms: terms.clone(),
            edits: edits.into(),
            commits: [self.branch.merge_base, self.branch.head],
            integration_tips: Vec::new(),
        });
        self.deliveries.push(Delivery { lane, ..Delivery::new(slug, spec, plan, change) });
        Ok(())
    }

    /// Its only delivery, if that is a lane's.
    pub fn in_lane(&self) -> Option<(&Delivery, &InLane)> {
        self.deliveries.first().and_then(|delivery| Some((delivery, delivery.lane.as_ref()?)))
    }
}

impl Delivery {
    /// Nobody owns a lane's delivery.
    pub fn owner(&self) -> Option<&Identity> {
        self.lane.is_none().then_some(&self.spec.content.owner)
    }
}

impl Gate<'_> {
    /// Adds to the finding that a change has no delivery why each lane that covers some of it does not take it.
    pub(super) fn with_lanes_missed(&self, mut finding: Finding) -> Result<Finding, Unreadable> {
        let Some(policy) = self.policy.filter(|_| self.candidate.deliveries.is_empty()) else { return Ok(finding) };
        let change = self.candidate.branch.change.filtered(|path| !is_exempt(&policy.exempt_paths, path));
        let (paths, edits): (Vec<_>, _) = (change.paths().collect(), net_edits(policy, &change, self.files)?);
        let near = policy.named_lanes.iter().filter(|lane| paths.iter().any(|path| lane.paths.matches(path)));
        let miss = |lane| Some(miss_by_paths(policy, lane, &paths).or(miss_by_size(lane, &edits))?.of(&lane.name));
        finding.details.extend(near.filter_map(miss));
        Ok(finding)
    }
}

impl Case<'_> {
    /// The chain of a lane's delivery. Its spec and plan need no approval, and give the subject that binds the lane's
    /// commands and reports to its evidence and its acceptance.
    pub fn walk_lane(&self, lane: &InLane, chain: &mut Chain) -> Result<(), Unreadable> {
        let NamedLane { name, verify, report, .. } = &lane.terms;
        let spec = Manifest::new(Phase::Spec).within(self.realm(), &self.delivery.slug).with(Part::Lane, name);
        let plan = Manifest::new(Phase::Plan)
            .with(Part::SpecSubject, spec.subject())
            .with(Part::Commands, json!(verify))
            .with(Part::Reports, json!(report.patterns()));
        let mut agreed = Agreed { plan_subject: plan.subject(), change: self.change.digest() };
        let mut delivery = self.delivery.clone();
        if let (Some(run), Ok(plan)) = (self.run_under_earlier_policy(), &mut delivery.plan) {
            agreed.plan_subject = run.plan_subject;
            plan.content.commands = run.commands.iter().map(|it| it.command.clone()).collect();
            plan.content.reports = Default::default();
        }
        let case = Case { delivery: &delivery, ..self.clone() };

        chain.planned = Some(plan.clone());
        let missing = delivery.plan.iter().flat_map(|plan| case.missing_commands(plan));
        chain.steps.push(case.approval_step(Phase::Spec, spec, &chain.steps));
        chain.steps.push(case.approval_step(Phase::Plan, plan, &chain.steps).with_faults(missing));
        case.add_contract_steps(chain)?;
        let evidence = case.add_evidence_step(agreed, chain);
        case.add_acceptance_steps(agreed, &evidence, chain)?;
        if chain.step(&Stage::Approval(Phase::Acceptance)).is_some_and(|step| step.needed == 0) {
            waive_review(chain);
        }
        case.add_receipt_step(agreed, chain);
        Ok(())
    }

    /// The lane may have had other commands when the receipt was signed.
    fn run_under_earlier_policy(&self) -> Option<&Evidence> {
        let receipt = self.earlier_receipt()?;
        self.records.evidence.iter().find(|run| receipt.lists(run.id())).map(|run| run.unverified())
    }

    /// By today's policy, whatever a receipt says: a service's key alone must not be able to spare a person's.
    pub fn lane_needs(&self, lane: &InLane, phase: PhaseKind) -> bool {
        let has_rule = |policy| self.change.paths().any(|path| has_rule_for(policy, &[phase], path));
        match phase {
            PhaseKind::Spec | PhaseKind::Plan => false,
            PhaseKind::Acceptance => lane.terms.needs_acceptance || self.gate.policy.is_some_and(has_rule),
            PhaseKind::Decision | PhaseKind::Exception | PhaseKind::Ratification => true,
        }
    }

    /// The acceptances that a landing has used up. The same change has the same slug, so it can be accepted anew.
    pub fn spent_acceptances(&self) -> Result<HashSet<Digest>, Unreadable> {
        let (Some(lane), mut spent) = (&self.delivery.lane, HashSet::new()) else { return Ok(HashSet::new()) };
        // Signers who saw the same commits need only one search between them.
        let mut by_sight = BTreeMap::new();
        for acceptance in self.admitted(&Phase::Acceptance) {
            let (claims, files) = (acceptance.claims(), self.gate.files);
            let sight = (claims.merge_base, claims.tips.clone(), claims.source.as_ref().map(|_| claims.signed_at));
            let is_spent = match by_sight.get(&sight) {
                Some(known) => *known,
                // What happens on another branch after a step has landed takes nothing from that step.
                None => {
                    lane.has_spent(claims, files)?
                        || (!self.gate.when.has_landed() && lane.was_undone_anywhere(claims, files)?)
                }
            };
            by_sight.insert(sight, is_spent);
            spent.extend(is_spent.then(|| acceptance.id()));
        }
        Ok(spent)
    }
}

/// A review is unsigned, so it has weight only under an acceptance. Without one, what it finds is a warning.
fn waive_review(chain: &mut Chain) {
    let is_of_review = |step: &Step| matches!(step.stage, Stage::Review | Stage::Approval(Phase::Exception(_)));
    let found = chain.steps.iter().filter(|step| is_of_review(step)).flat_map(Step::findings);
    let as_warning = |finding: &Finding| Finding { remedy: Remedy::MendAndReview, command: None, ..finding.clone() };
    chain.warnings.extend(found.filter(|finding| !finding.code.is_absence()).map(as_warning));
    chain.steps.retain(|step| step.stage == Stage::Review || !is_of_review(step));
    for step in chain.steps.iter_mut().filter(|step| step.stage == Stage::Review) {
        *step = Step { needed: 0, manifest: step.manifest.take(), ..Step::new(Stage::Review) };
    }
}
