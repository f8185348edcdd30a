//! Strength: what the policy and the base's settings ask of the grades in a run.

use std::collections::BTreeMap;

use super::{Delivery, Finding};
use crate::{
    documents::{Config, StrengthGate, StrengthRule},
    findings::{self, Message},
    names::Id,
    policy::Policy,
    record::{Grade, LandedGrade, Strength},
};

/// Under a policy, the base's settings can only raise its own.
pub fn strength_rule(policy: Option<&Policy>, config: &Config) -> StrengthRule {
    let local = StrengthRule::new(config.strength_gate, config.strength_threshold, config.strength_cap);
    policy.map(|policy| policy.strength).map_or(local, |least| StrengthRule {
        gate: least.gate.max(local.gate),
        threshold: config.strength_threshold.map_or(least.threshold, |stated| stated.max(least.threshold)),
        cap: config.strength_cap.map_or(least.cap, |stated| stated.get().max(least.cap)),
    })
}

impl Delivery {
    /// The criteria that need a grade: all but those that rest on a reviewer or an assertion alone.
    pub fn to_grade(&self) -> Vec<&Id> {
        let proofs = self.proofs();
        let criteria = self.criteria().map(|(_, criterion)| criterion);
        let tested =
            criteria.filter(|it| proofs.contains_key(&it.id) || (!it.manual && it.evidence.assertions.is_empty()));
        tested.map(|criterion| &criterion.id).collect()
    }
}

/// Why a run's grades do not meet the rule.
pub fn strength_faults(rule: StrengthRule, tested: &[&Id], strength: Option<&Strength>) -> Vec<Finding> {
    if rule.gate == StrengthGate::Off {
        return Vec::new();
    }
    let StrengthRule { gate, threshold, cap } = rule;
    let missing = |message| vec![findings::strength_missing(message)];
    let Some(strength) = strength else { return missing(Message::NoGrades { gate }) };
    if strength.threshold < rule.threshold || strength.cap < rule.cap {
        return missing(Message::GradesTooLoose { gate, threshold, cap });
    }
    if rule.gate >= StrengthGate::NoRegression && strength.baseline.is_none() {
        return missing(Message::NoBaseline { gate });
    }
    let grades: BTreeMap<&Id, Grade> = strength.criteria.iter().map(|graded| (&graded.id, graded.strength)).collect();

    let mut faults = Vec::new();
    for &id in tested {
        match grades.get(id) {
            None => return missing(Message::CriterionUngraded { gate, id: id.clone() }),
            Some(&grade) if grade == Grade::Broken || (rule.gate == StrengthGate::AllKept && grade != Grade::Kept) => {
                faults.push(findings::strength_short(id, grade));
            }
            Some(_) => {}
        }
    }
    for (id, landed) in strength.baseline.iter().flatten().filter(|_| rule.gate >= StrengthGate::NoRegression) {
        let now = grades.get(id).copied();
        let least = strength.least_for(id, landed);
        if now < Some(least) {
            faults.push(findings::strength_regressed(id, &LandedGrade { strength: least, ..landed.clone() }, now));
        }
    }
    let (killed, decided) = (strength.mutants.killed, strength.mutants.decided());
    if rule.gate == StrengthGate::AllKept && !rule.threshold.is_reached(killed, decided) {
        faults.push(findings::mutants_unkilled(strength, rule.threshold));
    }
    faults
}

#[cfg(test)]
mod tests;
