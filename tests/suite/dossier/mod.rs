//! What people see.

mod inbox;
mod ledger;
mod rendering;
mod report;
#[cfg(unix)]
mod terminal;

use crate::support::*;

const FORMATS: [&str; 4] = ["text", "markdown", "json", "html"];

/// Without the tags that colour a line of code, which would break up its words.
fn report(project: &Project, format: &str) -> String {
    let text = project.run(&format!("report {SLUG} --format {format}")).passes().stdout;
    let colour = regex::Regex::new(r#"<span class="[a-z ]+">([^<]*)</span>"#).unwrap();
    if format == "html" { colour.replace_all(&text, "$1").into() } else { text }
}

/// The example delivery, with only its acceptance left to sign.
fn reviewed() -> Project {
    let project = Project::drafted();
    project.agree(SLUG);
    test_and_review(&project);
    project
}

fn test_and_review(project: &Project) {
    project.run_ci();
    project.review(SLUG, REVIEW).passes();
}

/// The arguments of the last command that a page suggests.
fn last_command(text: &str) -> &str {
    text.rsplit_once("$ countersign ").and_then(|(_, rest)| rest.lines().next()).unwrap()
}
