//! The architecture contract, and the decisions that may change it.

use super::{
    Chain, Document, Files, Finding, Gate, Side, Stage, Step, Unreadable,
    case::Case,
    document::{self, Reading},
};
use crate::{
    documents::{Contract, ContractRule, Mistake, Place, Plan, Problem, paths},
    findings,
    names::{Phase, RepoPath},
    policy::Policy,
    subject::Change,
};

/// A rule must read a file whole, and one that it cannot read blocks.
const MAX_INSPECTED_BYTES: usize = 256 << 20;

impl Case<'_> {
    /// Adds a step for each decision that changes the contract, then one for the contract's rules.
    pub fn add_contract_steps(&self, chain: &mut Chain) -> Result<(), Unreadable> {
        let delivery = self.delivery;
        let mut step = Step { needed: 0, ..Step::new(Stage::Contract) };
        if self.change.get(&paths::contract()).is_some() {
            let decisions: Vec<_> =
                delivery.decisions.iter().filter(|it| self.change.get(&it.path).is_some()).collect();
            for decision in &decisions {
                let phase = Phase::Decision(decision.content.id.clone());
                let step = self.approval_step(phase, delivery.decision_manifest(self.realm(), decision), &chain.steps);
                chain.steps.push(
                    step.with_faults(findings::unfinished_decision(&decision.path, &decision.content.unfinished)),
                );
            }
            if decisions.is_empty() {
                step = step.lacking(findings::decision_missing());
            }
        }
        let in_force = in_force(&self.gate);
        let breaches = check(
            self.gate.files,
            in_force,
            self.policy,
            present(self.change).chain(present(&delivery.signed_change)),
        )?;
        let step = step.with_faults(delivery.decision_faults.iter().cloned()).with_faults(breaches);
        if !step.met || rules(in_force, self.policy).next().is_some() {
            chain.steps.push(step);
        }
        Ok(())
    }

    /// A required command must be one of the plan's, exactly, so that nothing around it can swallow its failure.
    pub fn missing_commands(&self, plan: &Document<Plan>) -> Vec<Finding> {
        let missing = rules(in_force(&self.gate), self.policy).filter_map(|rule| match rule {
            ContractRule::RequireCommand(command) if !plan.content.commands.contains(command) => Some(command),
            _ => None,
        });
        let finding = |command: &String| match &self.delivery.lane {
            Some(lane) => findings::command_required_of_lane(&lane.terms.name, command),
            None if self.delivery.is_closed => findings::command_not_inherited(&plan.path, command),
            None => findings::command_required(&plan.path, command),
        };
        missing.map(finding).collect()
    }
}

/// Exempt and archived paths need no signature, but the contract still holds for them.
pub(super) fn check_exempt(gate: &Gate<'_>, exempt: &Change) -> Result<Vec<Finding>, Unreadable> {
    if exempt.entries().is_empty() {
        return Ok(Vec::new());
    }
    check(gate.files, in_force(gate), gate.policy, present(exempt))
}

/// The base's contract holds for all that a promotion brings to it, whatever contract its steps were made under.
pub(super) fn check_promoted(gate: &Gate<'_>) -> Result<Vec<Finding>, Unreadable> {
    check(gate.files, in_force(gate), None, present(&gate.candidate.branch.change))
}

/// Applies the head's contract and the policy's rules to `paths`.
pub fn audit(files: &dyn Files, policy: Option<&Policy>, paths: &[RepoPath]) -> Result<Vec<Finding>, Unreadable> {
    check(files, &document::read(files, Side::Head, paths::contract(), Contract::parse)?, policy, paths.iter())
}

/// The branch's own contract, if it has one: such a branch passes only once a decision has approved it.
fn in_force<'a>(gate: &Gate<'a>) -> &'a Reading<Contract> {
    gate.candidate.new_contract.as_ref().unwrap_or(&gate.candidate.base_contract)
}

fn rules<'a>(contract: &'a Reading<Contract>, policy: Option<&'a Policy>) -> impl Iterator<Item = &'a ContractRule> {
    let own = contract.iter().flatten().flat_map(|contract| &contract.content.rules);
    own.chain(policy.into_iter().flat_map(|policy| &policy.contract_rules))
}

fn present(change: &Change) -> impl Iterator<Item = &RepoPath> {
    change.entries().iter().filter(|entry| entry.new.is_some()).map(|entry| &entry.path)
}

fn check<'a>(
    files: &dyn Files,
    contract: &Reading<Contract>,
    policy: Option<&Policy>,
    paths: impl Iterator<Item = &'a RepoPath>,
) -> Result<Vec<Finding>, Unreadable> {
    let mut findings: Vec<Finding> = contract.as_ref().err().map(|fault| Finding::clone(fault)).into_iter().collect();
    // The contract and its decisions must be free to quote what they forbid.
    for path in paths.filter(|path| !matches!(Place::of(path), Place::Contract | Place::Decision(_))) {
        let applicable: Vec<_> = rules(contract, policy).filter(|rule| rule.applies_to(path)).collect();
        let must_read = applicable.iter().any(|rule| rule.reads_content());
        let content = if must_read { files.read(Side::Head, path, MAX_INSPECTED_BYTES)?.into_content() } else { None };
        for rule in applicable {
            let problems = match &content {
                _ if !rule.reads_content() => rule.breaches(path, &[]),
                Some(content) => rule.breaches(path, content),
                None => {
                    vec![Problem { line: None, message: Mistake::Uninspectable }]
                }
            };
            findings.extend(findings::contract_breach(rule, path, &problems));
        }
    }
    Ok(findings)
}
