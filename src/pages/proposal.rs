//! A proposal, as the developer reads it.

use schemars::JsonSchema;
use serde::Serialize;

use super::{Page, Tone, callout, report::BoundContent};
use crate::{
    documents::{Plan, Spec},
    language::phrase,
    names::Id,
    say,
};

#[derive(Debug, Clone, Default, Serialize, JsonSchema)]
pub struct ProposalView {
    pub title: String,
    /// `None` under a policy, where it is signed and not accepted.
    pub code: Option<String>,
    /// `None` for the contract.
    pub spec: Option<Spec>,
    pub plan: Option<Plan>,
    pub scenarios: Vec<Scenario>,
    /// All that the approval binds.
    #[serde(flatten)]
    pub content: BoundContent,
    pub warnings: Vec<String>,
    /// What records the approval.
    pub commands: Vec<String>,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Scenario {
    pub id: Id,
    pub text: String,
    pub manual: bool,
    /// The tests that the plan names for it.
    pub tests: Vec<String>,
}

pub fn page(proposal: &ProposalView) -> Page {
    let mut page = Page::default();
    if let Some(spec) = &proposal.spec {
        page.heading(say!("proposal.proposal", title = spec.title)).verbatim("markdown", &spec.intent);
    }
    if !proposal.scenarios.is_empty() {
        page.heading(phrase("proposal.scenarios"));
    }
    for scenario in &proposal.scenarios {
        page.verbatim("markdown", &scenario.text).gap();
    }
    if let Some(plan) = &proposal.plan {
        page.heading(phrase("proposal.approach")).verbatim("markdown", &plan.approach);
        page.list(plan.tasks.iter().map(|task| format!("{}: {}", task.id, task.title)));
        page.labelled(Tone::Plain, phrase("proposal.scope"), plan.scope.patterns().join(", "));
        page.heading(phrase("proposal.tests")).verbatim("sh", plan.commands.join("\n")).gap();
        let rows = proposal.scenarios.iter().map(|it| [it.id.to_string(), it.tests.join(", ")]);
        page.table([phrase("assessment.criterion"), phrase("proposal.test")], rows);
    }
    callout::section(&mut page, proposal.content.all());
    proposal.content.sections(&mut page);
    callout::warn_of_unshown(&mut page, proposal.content.all());
    page.gap();
    for warning in &proposal.warnings {
        page.labelled(Tone::Warning, phrase("verdict.warning"), warning);
    }
    if let Some(code) = &proposal.code {
        page.gap().labelled(Tone::Plain, phrase("report.approval-code"), code);
    }
    proposal.commands.iter().fold(&mut page, Page::command);
    page
}
