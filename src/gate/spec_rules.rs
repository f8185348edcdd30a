//! What a delivery's spec and its requirements must be like before anyone signs them.

use std::collections::BTreeSet;

use super::{Code, Delivery, Finding, RequirementEdit, document::faults};
use crate::{
    documents::{Config, Criterion, Kind, paths},
    names::Id,
};

const SETTLE: &str = "Answer the question or replace the placeholder.";

pub(super) fn check(delivery: &Delivery, config: &Config) -> Vec<Finding> {
    let (path, spec) = (&delivery.spec.path, &delivery.spec.content);
    let mut findings = delivery.spec_faults.clone();
    if spec.intent.is_empty() {
        let remedy = "Under `## Intent`, say who can do what once this is delivered.";
        findings.push(Finding::new(Code::IntentMissing, path, format!("{path}: the intent is not filled in"), remedy));
    }
    findings.extend(faults(Code::Unfinished, path, &spec.unfinished, SETTLE));
    findings.extend(repeated(spec.requirements.iter(), "the listed requirements"));
    if findings.iter().all(|finding| finding.code != Code::IdRepeated) {
        findings.extend(repeated(delivery.criteria().map(|(_, criterion)| &criterion.id), "the criteria"));
    }
    for RequirementEdit { capability, id, after, .. } in &delivery.requirements {
        let Some(requirement) = after else { continue };
        let path = paths::living_spec(capability);
        if requirement.criteria.is_empty() {
            let message = format!("{path}: line {}: {id} has no acceptance criterion", requirement.line);
            findings.push(Finding::new(Code::CriteriaMissing, id, message, "Add a `#### AC-...` heading below it."));
        }
        findings.extend(faults(Code::Unfinished, &path, &requirement.unfinished(), SETTLE));
        if config.strict_criteria {
            let remedy = "State something that can be observed, with a number where there is a limit.";
            findings.extend(faults(Code::Unmeasurable, &path, &requirement.unmeasurable(), remedy));
        }
    }
    findings.extend(check_kind(delivery));
    findings
}

fn check_kind(delivery: &Delivery) -> Option<Finding> {
    let (path, spec) = (&delivery.spec.path, &delivery.spec.content);
    let (code, cause, remedy) = match (spec.kind, delivery.requirements.as_slice()) {
        (Kind::Feature, _) if spec.requirements.is_empty() && spec.sources.is_empty() => (
            Code::RequirementsMissing,
            "a feature lists no requirement",
            "List its ids under `requirements:` or its spec under `sources:`, or set `kind: chore`.",
        ),
        (Kind::Fix, [RequirementEdit { before: Some(_), after: Some(_), .. }]) => match regressions(delivery).len() {
            0 => (
                Code::KindMismatch,
                "a fix adds no regression criterion",
                "Add an automated criterion that fails without the fix.",
            ),
            _ => return None,
        },
        (Kind::Fix, _) => (
            Code::KindMismatch,
            "a fix must list exactly one requirement, which exists before and after it",
            "Name the one requirement that the defect breaks, or set `kind: feature`.",
        ),
        (Kind::Revert, _) if spec.reverts.is_none() => {
            (Code::KindMismatch, "a revert does not say what it undoes", "Name the delivery under `reverts:`.")
        }
        _ => return None,
    };
    Some(Finding::new(code, path, format!("{path}: {cause}"), remedy))
}

/// The automated criteria that a fix adds.
pub(super) fn regressions(delivery: &Delivery) -> BTreeSet<&Id> {
    let before = delivery.requirements.iter().flat_map(|edit| &edit.before).flat_map(|it| &it.criteria);
    let known: BTreeSet<&Id> = before.map(|criterion| &criterion.id).collect();
    let is_new = |it: &&Criterion| delivery.spec.content.kind == Kind::Fix && !it.manual && !known.contains(&it.id);
    delivery.criteria().map(|(_, criterion)| criterion).filter(is_new).map(|criterion| &criterion.id).collect()
}

pub(super) fn repeated<'a>(ids: impl Iterator<Item = &'a Id>, among: &str) -> Vec<Finding> {
    let mut seen = BTreeSet::new();
    let finding = |id| Finding::new(Code::IdRepeated, id, format!("{id} is repeated among {among}"), "Use it once.");
    ids.filter(|id| !seen.insert(*id)).map(finding).collect()
}
