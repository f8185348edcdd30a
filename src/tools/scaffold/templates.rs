//! The first text of each document. Comments teach the format, and `TBD` marks what is still to be written.

use crate::{
    documents::{Kind, Spec, inline},
    language::Language,
    names::{Globs, Id, Slug},
    pages::source::{code, one_line, paragraphs, plain},
    say,
};

pub fn config(name: &str) -> String {
    let name = toml::Value::from(name);
    say!(in Language::of_templates(), "template.config", name)
}

pub fn contract() -> String {
    say!(in Language::of_templates(), "template.contract")
}

pub fn decision(id: &Id, title: &str) -> String {
    let title = plain(title);
    say!(in Language::of_templates(), "template.decision", id, title)
}

pub fn spec(spec: &Spec) -> String {
    let optional =
        |name: &str, value: Option<String>| value.map(|value| format!("{name}: {value}\n")).unwrap_or_default();
    let listed: String = spec.requirements.iter().map(|id| format!("\n  - {}", yaml(id))).collect();
    let fields = [
        optional("title", Some(yaml(&spec.title))),
        optional("capability", spec.capability.as_ref().map(yaml)),
        optional("owner", Some(yaml(&spec.owner))),
        optional("kind", (spec.kind != Kind::Feature).then(|| spec.kind.to_string())),
        optional("risk", Some(spec.risk.to_string())),
        optional("ticket", spec.ticket.as_ref().map(yaml)),
        optional("reverts", spec.reverts.as_ref().map(yaml)),
        optional("implements", spec.implements.as_ref().map(yaml)),
        optional("tasks", (!spec.tasks.is_empty()).then(|| yaml_list(&spec.tasks))),
        optional("depends_on", (!spec.depends_on.is_empty()).then(|| yaml_list(&spec.depends_on))),
        optional("sources", (!spec.sources.is_empty()).then(|| yaml_list(&spec.sources))),
        optional("from", spec.from.as_ref().map(yaml)),
        optional("created", spec.created.map(|time| time.to_string())),
        optional(
            "requirements",
            (listed.is_empty() && spec.implements.is_none() && spec.from.is_none()).then(|| "[]".into()),
        ),
        if listed.is_empty() { String::new() } else { format!("requirements:{listed}\n") },
    ]
    .concat();
    let title = plain(&spec.title);
    let intent = match spec.intent.trim() {
        "" => say!(in Language::of_templates(), "template.intent"),
        intent => paragraphs(intent),
    };
    match spec.implements {
        _ if spec.from.is_some() && spec.intent.trim().is_empty() => {
            say!(in Language::of_templates(), "template.from-folder", fields, title)
        }
        Some(_) => say!(in Language::of_templates(), "template.part", fields, title, intent),
        None => say!(in Language::of_templates(), "template.spec", fields, title, intent),
    }
}

pub fn roadmap(name: &Slug) -> String {
    format!("# List each delivery below those that it depends on. No state is kept here.\ntitle = \"{name}\"\n")
}

/// The criteria of a plan's first task.
#[derive(Debug, Default)]
pub struct Checks {
    pub tested: Vec<Id>,
    pub manual: Vec<Id>,
    /// Those whose test is yet to be named.
    pub to_prove: Vec<Id>,
}

/// The first task covers `requirements`.
pub fn plan(
    title: &str,
    scope: &Globs,
    requirements: &[Id],
    checks: &Checks,
    commands: &[String],
    reports: &Globs,
) -> String {
    let (title, scope) = (plain(title), yaml_list(scope.patterns()));
    let line = |label, ids: &[Id]| {
        let ids: Vec<&str> = ids.iter().map(Id::as_str).collect();
        if ids.is_empty() { String::new() } else { format!("{label}: {}\n", ids.join(", ")) }
    };
    let mapping = line("\nCovers", requirements) + &line("Tests", &checks.tested) + &line("Manual", &checks.manual);
    let proof: String = checks.to_prove.iter().map(|criterion| format!("- {criterion}: TBD\n")).collect();
    let items = |values: &[String]| values.iter().map(|value| format!("- {}\n", code(value))).collect::<String>();
    let commands = if commands.is_empty() { "- TBD\n".to_owned() } else { items(commands) };
    let reports = items(reports.patterns());
    say!(in Language::of_templates(), "template.plan", scope, title, mapping, commands, reports, proof)
}

/// To append to a living spec.
pub fn requirement(id: &Id, criterion: &Id, title: &str) -> String {
    let title = plain(title);
    say!(in Language::of_templates(), "template.requirement", id, title, criterion)
}

/// A YAML string, quoted unless it is plainly one.
fn yaml(value: impl ToString) -> String {
    let text = one_line(&value.to_string());
    let is_plain = text.starts_with(|c: char| c.is_ascii_alphabetic())
        && text.chars().all(|c| c.is_ascii_alphanumeric() || " -_.@".contains(c))
        && !inline::is_any_of(&text, &["null", "true", "false", "yes", "no", "on", "off", "y", "n"]);
    if is_plain { text } else { serde_json::Value::from(text).to_string() }
}

fn yaml_list(values: &[impl std::fmt::Display]) -> String {
    format!("[{}]", values.iter().map(yaml).collect::<Vec<_>>().join(", "))
}
