//! A proposal, as the developer reads it.

use super::{Page, Tone};
use crate::workflow::proposal::{Edit, Proposal};

pub fn page(proposal: &Proposal) -> Page {
    let mut page = Page::default();
    if let Some(spec) = &proposal.spec {
        page.heading(format!("Proposal: {}", spec.title)).verbatim("markdown", &spec.intent);
    }
    if !proposal.scenarios.is_empty() {
        page.heading("Scenarios");
    }
    for scenario in &proposal.scenarios {
        page.verbatim("markdown", &scenario.text).gap();
    }
    if let Some(plan) = &proposal.plan {
        page.heading("Approach").verbatim("markdown", &plan.approach);
        page.list(plan.tasks.iter().map(|task| format!("{}: {}", task.id, task.title)));
        page.labelled(Tone::Plain, "Scope", plan.scope.patterns().join(", "));
        page.heading("Tests").verbatim("sh", plan.commands.join("\n")).gap();
        let rows = proposal.scenarios.iter().map(|it| [it.id.to_string(), it.tests.join(", ")]);
        page.table(["criterion", "test"], rows);
    }
    page.heading("What changes");
    for Edit { name, before, after } in &proposal.edits {
        let diff = similar::TextDiff::from_lines(before, after);
        page.verbatim("diff", diff.unified_diff().header(name, name).to_string());
    }
    page.gap();
    for warning in &proposal.warnings {
        page.labelled(Tone::Warning, "warning", warning);
    }
    if let Some(code) = &proposal.code {
        page.gap().labelled(Tone::Plain, "Approval code", code.to_string());
    }
    proposal.commands.iter().fold(&mut page, Page::command);
    page
}
