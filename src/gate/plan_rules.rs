//! What a plan must be like before anyone signs it.

use std::collections::BTreeSet;

use super::{Code, Delivery, Document, Finding, document::faults, spec_rules::repeated};
use crate::{
    documents::{Plan, Task},
    names::{Globs, Id, RepoPath},
};

/// Paths that no project has. A scope that matches all of one row names no part of the project.
const IMPROBABLE_PATHS: [[&str; 3]; 2] = [
    ["Zq9x7", "k4Wv2/Zq9x7", "7Jm8y/k4Wv2/p0Xr5/Zq9x7"],
    ["Zq9x7.y3Q", "k4Wv2/Zq9x7.y3Q", "7Jm8y/k4Wv2/p0Xr5/Zq9x7.y3Q"],
];

pub(super) fn check(delivery: &Delivery, document: &Document<Plan>) -> Vec<Finding> {
    let (path, plan) = (&document.path, &document.content);
    let mut findings = faults(Code::Unfinished, path, &plan.unfinished, "Replace the placeholder.");
    let mut fault = |code, cause, remedy| findings.push(Finding::new(code, path, format!("{path}: {cause}"), remedy));
    let name_paths = "List the paths that the change may touch, as in `scope: [\"src/auth/**\", \"tests/**\"]`.";
    if plan.scope.is_empty() {
        fault(Code::ScopeMissing, "it has no scope", name_paths);
    } else if matches_everything(&plan.scope) {
        fault(Code::ScopeTooBroad, "its scope matches everything", name_paths);
    }
    if plan.commands.is_empty() {
        fault(Code::CommandsMissing, "it has no command to run", "List them under `Verify:` in Final verification.");
    } else if plan.reports.is_empty() && !delivery.proofs().is_empty() {
        fault(Code::CommandsMissing, "it names tests but no report", "Give the JUnit file's path after `Report:`.");
    }
    findings.extend(repeated(plan.tasks.iter().map(|task| &task.id), "the plan's tasks"));
    findings.extend(check_coverage(delivery, document));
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
    let mut fault = |code, id: &Id, cause: &str, remedy: &str| {
        findings.push(Finding::new(code, id, format!("{path}: {id} {cause}"), remedy));
    };
    let covered = named_by(plan, |task| &task.covers);
    let (tested, manual) = (named_by(plan, |task| &task.tests), named_by(plan, |task| &task.manual));

    let requirements: BTreeSet<&Id> = delivery.spec.content.requirements.iter().collect();
    for id in requirements.difference(&covered) {
        fault(Code::TaskMissing, id, "is covered by no task", "Name it after `Covers:` in a task.");
    }
    let sourced: BTreeSet<&Id> = delivery.sourced.iter().map(|requirement| &requirement.id).collect();
    for id in covered.difference(&requirements).filter(|id| !sourced.contains(*id)) {
        fault(Code::IdDangling, id, "is not a requirement that spec.md lists", "Correct the id, or list it.");
    }
    let mut criteria = BTreeSet::new();
    let proofs = delivery.proofs();
    for (requirement, criterion) in delivery.criteria() {
        let id = &criterion.id;
        criteria.insert(id);
        // A source has a task list of its own, so the plan need not repeat each of its criteria.
        let is_taken_on = covered.contains(&requirement.id) || proofs.contains_key(id) || criterion.manual;
        match (tested.contains(id), manual.contains(id)) {
            (false, false) if !criterion.evidence.is_empty() || (is_taken_on && sourced.contains(&requirement.id)) => {}
            (false, false) => {
                fault(Code::CriterionUnmapped, id, "has no check", "Name it after `Tests:` or `Manual:` in a task.");
            }
            // Product signs which criteria rest on an observation; a plan cannot decide that alone.
            (false, true) if !criterion.manual => fault(
                Code::CriterionUnmapped,
                id,
                "is under `Manual:`, but its heading is not marked [manual]",
                "Move it to `Tests:`, or mark it [manual] in the living spec.",
            ),
            _ => {}
        }
    }
    let proven = plan.proofs.iter().map(|proof| &proof.criterion);
    let named: BTreeSet<&Id> = tested.union(&manual).copied().chain(proven).collect();
    for id in named.difference(&criteria) {
        fault(Code::IdDangling, id, "is not a criterion of a listed requirement", "Correct the id, or remove it.");
    }
    findings
}
