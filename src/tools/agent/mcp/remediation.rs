//! All that is known against one criterion. It runs nothing, and moves no verdict.

use serde::Serialize;

use crate::{
    chain::{check::check_delivery, runs},
    criteria::{Standing, TestIndex},
    findings::{Message, Remedy},
    gate::{Code, CriterionResult, Finding},
    names::{Id, Slug},
    workflow::{Inspection, Result},
};

/// A criterion, and where the gate has it.
#[derive(Debug, Clone, Serialize)]
pub struct JudgedCriterion {
    pub delivery: Slug,
    #[serde(flatten)]
    pub result: CriterionResult,
    pub title: String,
    pub manual: bool,
    pub text: String,
    /// The tests that are named for it.
    pub proofs: Vec<String>,
    /// The gate's findings about it or its requirement.
    pub findings: Vec<Finding>,
}

#[derive(Debug, Clone)]
pub struct Remediation {
    pub criterion: JudgedCriterion,
    /// What blocks its delivery first, which may be something else.
    pub next: Option<Finding>,
    /// Its tests in the latest `verify` of this very tree. The gate never sees a run that failed.
    pub last_run: Option<Standing>,
}

/// The criteria of one delivery, or of every one that the branch claims.
pub fn judged_criteria(inspection: &mut Inspection<'_>, slug: Option<&Slug>) -> Result<Vec<JudgedCriterion>> {
    let (verdict, mut judged) = (inspection.verdict()?, Vec::new());
    for delivery in inspection.deliveries(slug)? {
        let Some(chain) = verdict.chain(&delivery.slug) else { continue };
        let mut about: std::collections::HashMap<&str, Vec<&Finding>> = Default::default();
        chain.steps.iter().flat_map(|step| step.findings()).for_each(|it| about.entry(&it.about).or_default().push(it));
        let proofs = delivery.proofs();
        judged.extend(delivery.criteria().zip(&chain.criteria).map(|((requirement, criterion), result)| {
            let mut ids = vec![&criterion.id, &requirement.id];
            ids.dedup();
            JudgedCriterion {
                delivery: delivery.slug.clone(),
                result: result.clone(),
                title: criterion.title.clone(),
                manual: criterion.manual,
                text: criterion.text.clone(),
                proofs: proofs.get(&criterion.id).into_iter().flatten().map(|&test| test.into()).collect(),
                findings: ids.iter().filter_map(|id| about.get(id.as_str())).flatten().map(|&it| it.clone()).collect(),
            }
        }));
    }
    Ok(judged)
}

pub fn remediation_of(inspection: &mut Inspection<'_>, id: &Id, slug: Option<&Slug>) -> Result<Remediation> {
    let criterion =
        judged_criteria(inspection, slug)?.into_iter().find(|judged| judged.result.id == *id).ok_or_else(|| {
            let message = Message::CriterionNotOnBranch { id: id.clone() };
            Finding::new(Code::IdDangling, id, message, Remedy::CorrectId)
        })?;
    let next = check_delivery(inspection, &criterion.delivery)?.findings.into_iter().next();
    let runs = runs::read(&runs::latest_path(&inspection.workspace.repo.private_dir(), &criterion.delivery))
        .unwrap_or_default();
    let last_run = runs.iter().find(|run| run.evidence.tree == inspection.candidate.branch.tree).map(|run| {
        let named: Vec<&str> = criterion.proofs.iter().map(String::as_str).collect();
        let allows_flaky = inspection.workspace.policy().is_some_and(|policy| policy.allow_flaky);
        let delivery = inspection.candidate.delivery(&criterion.delivery);
        let declared = delivery.and_then(|it| it.criteria().find(|(_, it)| it.id == *id));
        let scenario = declared.and_then(|(_, it)| it.evidence.scenario.as_ref());
        TestIndex::new(&run.evidence.tests).standing_with(
            scenario,
            Some(run.evidence.cited_as(id)),
            &named,
            allows_flaky,
        )
    });
    Ok(Remediation { criterion, next, last_run })
}
