//! What a plan must be like before anyone signs it.

use std::collections::BTreeSet;

use super::{Delivery, Document, Finding, spec_rules::repeated};
use crate::{
    documents::{Plan, Task},
    findings::{self, CoverageFault, DocumentFault, Message},
    names::{Globs, Id, RepoPath},
};

/// Paths that no project has. A scope that matches all of one row names no part of the project.
const IMPROBABLE_PATHS: [[&str; 3]; 2] = [
    ["Zq9x7", "k4Wv2/Zq9x7", "7Jm8y/k4Wv2/p0Xr5/Zq9x7"],
    ["Zq9x7.y3Q", "k4Wv2/Zq9x7.y3Q", "7Jm8y/k4Wv2/p0Xr5/Zq9x7.y3Q"],
];

pub(super) fn check(delivery: &Delivery, document: &Document<Plan>) -> Vec<Finding> {
    [check_form(delivery, document), check_coverage(delivery, document)].concat()
}

/// What holds even of a landed plan, which cannot follow later edits of its requirements.
pub(super) fn check_form(delivery: &Delivery, document: &Document<Plan>) -> Vec<Finding> {
    let (path, plan) = (&document.path, &document.content);
    let mut findings = findings::unfinished_plan(path, &plan.unfinished);
    if plan.scope.is_empty() {
        findings.push(DocumentFault::NoScope.of(path));
    } else if matches_everything(&plan.scope) {
        findings.push(DocumentFault::ScopeTooBroad.of(path));
    }
    if plan.commands.is_empty() {
        findings.push(DocumentFault::NoCommand.of(path));
    } else if plan.reports.is_empty() && !delivery.proofs().is_empty() {
        findings.push(DocumentFault::NoReport.of(path));
    }
    findings.extend(repeated(plan.tasks.iter().map(|task| &task.id), |id| Message::TaskRepeated { id }));
    findings
}

fn matches_everything(scope: &Globs) -> bool {
    IMPROBABLE_PATHS.iter().any(|row| row.iter().all(|path| scope.matches(&RepoPath::new(*path))))
}

/// The ids that any task gives on one of its lines.
pub(super) fn named_by(plan: &Plan, line: fn(&Task) -> &Vec<Id>) -> BTreeSet<&Id> {
    plan.tasks.iter().flat_map(line).collect()
}

fn check_coverage(delivery: &Delivery, document: &Document<Plan>) -> Vec<Finding> {
    let (path, plan) = (&document.path, &document.content);
    let mut findings = Vec::new();
    let mut fault = |fault: CoverageFault, id: &Id| findings.push(fault.of(path, id));
    let covered = named_by(plan, |task| &task.covers);
    let (tested, manual) = (named_by(plan, |task| &task.tests), named_by(plan, |task| &task.manual));

    let requirements: BTreeSet<&Id> = delivery.spec.content.requirements.iter().collect();
    requirements.difference(&covered).for_each(|id| fault(CoverageFault::NoTask, id));
    let sourced: BTreeSet<&Id> = delivery.sourced.iter().map(|requirement| &requirement.id).collect();
    for id in covered.difference(&requirements).filter(|id| !sourced.contains(*id)) {
        fault(CoverageFault::UnknownRequirement, id);
    }
    let mut criteria = BTreeSet::new();
    let proofs = delivery.proofs();
    for (requirement, criterion) in delivery.criteria() {
        let id = &criterion.id;
        criteria.insert(id);
        // A source has a task list of its own, so the plan need not repeat each of its criteria.
        let is_taken_on = delivery.agreement().folder.is_some()
            || covered.contains(&requirement.id)
            || proofs.contains_key(id)
            || criterion.manual;
        match (tested.contains(id), manual.contains(id)) {
            (false, false) if !criterion.evidence.is_empty() || (is_taken_on && sourced.contains(&requirement.id)) => {}
            (false, false) => fault(CoverageFault::NoCheck, id),
            // Product signs which criteria rest on an observation; a plan cannot decide that alone.
            (false, true) if !criterion.manual => fault(CoverageFault::NotMarkedManual, id),
            _ => {}
        }
    }
    let proven = plan.proofs.iter().map(|proof| &proof.criterion);
    let named: BTreeSet<&Id> = tested.union(&manual).copied().chain(proven).collect();
    named.difference(&criteria).for_each(|id| fault(CoverageFault::UnknownCriterion, id));
    findings
}
