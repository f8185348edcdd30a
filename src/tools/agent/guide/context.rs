//! What an agent needs to know about a delivery, most important first, within a size budget.

use schemars::JsonSchema;
use serde::Serialize;

use crate::{
    chain::tasks::task_progress,
    documents::{MAX_DOCUMENT_BYTES, paths},
    gate::{Files, Finding, Side, Verdict},
    names::{RepoPath, Slug},
    workflow::{Inspection, Result},
};

pub const DEFAULT_BUDGET: usize = 32_000;
/// How many names of things left out are listed before the rest are counted.
const MOST_NAMED: usize = 20;

#[derive(Debug, Clone, Default, Serialize, JsonSchema)]
pub struct AgentContext {
    pub delivery: Option<Slug>,
    /// What blocks first.
    pub next: Option<Finding>,
    pub sections: Vec<ContextSection>,
    /// What did not fit. Nothing is cut in the middle.
    pub left_out: Vec<String>,
    pub more_left_out: usize,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct ContextSection {
    pub title: String,
    pub text: String,
}

/// `budget` is in bytes, for the sections' titles and text together.
pub fn context_for(
    inspection: &Inspection<'_>,
    verdict: &Verdict,
    slug: Option<&Slug>,
    budget: usize,
) -> Result<AgentContext> {
    let of_delivery = slug.and_then(|slug| verdict.chain(slug)).map(|chain| verdict.only(chain));
    let next = of_delivery.as_ref().unwrap_or(verdict).findings.first().cloned();
    let mut context = AgentContext { delivery: slug.cloned(), next, ..AgentContext::default() };
    let mut room = budget;
    for section in all_sections(inspection, slug)? {
        match room.checked_sub(section.title.len() + section.text.len()) {
            Some(rest) => {
                room = rest;
                context.sections.push(section);
            }
            None if context.left_out.len() < MOST_NAMED => context.left_out.push(section.title),
            None => context.more_left_out += 1,
        }
    }
    Ok(context)
}

fn all_sections(inspection: &Inspection<'_>, slug: Option<&Slug>) -> Result<Vec<ContextSection>> {
    let mut sections = Vec::new();
    if let Some(slug) = slug {
        let tasks = task_progress(inspection, slug);
        let is_begun = tasks.iter().any(|task| task.done_at.is_some());
        sections.extend(list_section("tasks", tasks).filter(|_| is_begun));
        sections.extend(file_section(inspection, &paths::spec(slug))?);
        let delivery = inspection.candidate.delivery(slug);
        if let Some(parent) = delivery.and_then(|delivery| delivery.parent.as_ref()) {
            sections.extend(file_section(inspection, &parent.spec.path)?);
        }
        let listed = delivery.into_iter().flat_map(|delivery| &delivery.agreement().requirements);
        sections.extend(listed.filter_map(|edit| {
            let text = edit.after.as_ref()?.text.clone();
            Some(ContextSection { title: format!("requirement {}", edit.id), text })
        }));
        sections.extend(file_section(inspection, &delivery.map_or_else(|| paths::plan(slug), |it| it.plan_path()))?);
    }
    sections.extend(file_section(inspection, &paths::contract())?);
    let rules = inspection.workspace.policy().into_iter().flat_map(|policy| &policy.contract_rules);
    sections.extend(list_section("the policy's contract rules", rules));
    for folder in [paths::SPECS, paths::DECISIONS] {
        sections.extend(list_section(folder, inspection.trees.list(Side::Head, &RepoPath::new(folder))?));
    }
    Ok(sections)
}

fn file_section(inspection: &Inspection<'_>, path: &RepoPath) -> Result<Option<ContextSection>> {
    let bytes = inspection.trees.read(Side::Head, path, MAX_DOCUMENT_BYTES)?.into_content();
    Ok(bytes.map(|bytes| ContextSection {
        title: path.to_string(),
        text: encoding_rs::UTF_8.decode(&bytes).0.into_owned(),
    }))
}

fn list_section(title: &str, items: impl IntoIterator<Item = impl std::fmt::Display>) -> Option<ContextSection> {
    let text: String = items.into_iter().map(|item| format!("{item}\n")).collect();
    (!text.is_empty()).then(|| ContextSection { title: title.into(), text })
}
