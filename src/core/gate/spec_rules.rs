//! What a delivery's spec and its requirements must be like before anyone signs them.

use std::collections::BTreeSet;

use super::{Code, Delivery, Finding, RequirementEdit};
use crate::{
    documents::{Config, Criterion, Kind, markdown, measurable, paths},
    findings::{self, DocumentFault, Message, PartFault, Remedy},
    names::Id,
};

pub(super) fn check(delivery: &Delivery, config: &Config) -> Vec<Finding> {
    let (path, spec) = (&delivery.spec.path, &delivery.spec.content);
    let mut findings = delivery.spec_faults.clone();
    match spec.implements.as_ref() {
        Some(parent) if delivery.is_spec() => findings.push(PartFault::Overreaches.of(&delivery.slug, parent)),
        Some(_) => {}
        None => {
            findings.extend((spec.intent.is_empty() && spec.from.is_none()).then(|| DocumentFault::NoIntent.of(path)));
            findings.extend((!spec.tasks.is_empty()).then(|| findings::tasks_without_parent(path)));
        }
    }
    findings.extend(findings::unfinished_spec(path, &spec.unfinished));
    findings.extend(repeated(spec.requirements.iter(), |id| Message::RequirementRepeated { id }));
    if findings.iter().all(|finding| finding.code != Code::IdRepeated) {
        findings.extend(repeated(delivery.criteria().map(|(_, criterion)| &criterion.id), |id| {
            Message::CriterionRepeated { id }
        }));
    }
    for RequirementEdit { capability, id, after, .. } in &delivery.requirements {
        let Some(requirement) = after else { continue };
        let path = paths::living_spec(capability);
        if requirement.criteria.is_empty() {
            findings.push(findings::requirement_without_criteria(&path, requirement.line, id));
        }
        findings.extend(findings::unfinished_spec(&path, &requirement.unfinished()));
        if config.strict_criteria {
            findings.extend(findings::unmeasurable(&path, &requirement.unmeasurable()));
        }
    }
    findings.extend(quality_faults(delivery));
    findings.extend(check_kind(delivery).map(|fault| fault.of(path)));
    findings
}

/// The author asked for this by listing them, so `strict_criteria` has no say.
fn quality_faults(delivery: &Delivery) -> Vec<Finding> {
    let is_measured = |it: &Criterion| measurable::is_measured(&markdown::reread(&it.text, 1));
    let fault = |id: &Id| match delivery.agreement().agreed_requirements().find(|it| it.id == *id) {
        None => Some(Message::QualityUnknown { id: id.clone() }),
        Some(found) => (!found.criteria.iter().any(is_measured)).then(|| Message::QualityUnmeasured { id: id.clone() }),
    };
    let finding = |id| Some(Finding::new(Code::Unmeasurable, id, fault(id)?, Remedy::StateObservable));
    delivery.spec.content.quality.iter().filter_map(finding).collect()
}

fn check_kind(delivery: &Delivery) -> Option<DocumentFault> {
    let spec = &delivery.spec.content;
    let lists_nothing = spec.requirements.is_empty() && spec.sources.is_empty() && !delivery.is_folder_unread();
    match (spec.kind, delivery.requirements.as_slice()) {
        _ if spec.implements.is_some() || delivery.is_closed => None,
        (Kind::Feature, _) if lists_nothing => Some(DocumentFault::NoRequirement),
        (Kind::Spec, _) if lists_nothing && delivery.outside.is_none() => Some(DocumentFault::NoRequirement),
        (Kind::Fix, [RequirementEdit { before, after: Some(_), .. }]) if before.is_some() || delivery.is_first_fix => {
            regressions(delivery).is_empty().then_some(DocumentFault::NoRegressionCriterion)
        }
        (Kind::Fix, _) => Some(DocumentFault::NotOneRequirement),
        (Kind::Revert, _) if spec.reverts.is_none() => Some(DocumentFault::NothingReverted),
        _ => None,
    }
}

/// The automated criteria that a fix adds.
pub(super) fn regressions(delivery: &Delivery) -> BTreeSet<&Id> {
    let before = delivery.requirements.iter().flat_map(|edit| &edit.before).flat_map(|it| &it.criteria);
    let known: BTreeSet<&Id> = before.map(|criterion| &criterion.id).collect();
    let is_new = |it: &&Criterion| delivery.spec.content.kind == Kind::Fix && !it.manual && !known.contains(&it.id);
    delivery.criteria().map(|(_, criterion)| criterion).filter(is_new).map(|criterion| &criterion.id).collect()
}

pub(super) fn repeated<'a>(ids: impl Iterator<Item = &'a Id>, message: fn(Id) -> Message) -> Vec<Finding> {
    let mut seen = BTreeSet::new();
    ids.filter(|id| !seen.insert(*id)).map(|id| findings::id_repeated(id, message)).collect()
}
