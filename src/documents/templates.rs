//! The first text of each document. Comments teach the format, and `TBD` marks what is still to be written.

use super::{Criterion, Kind, Spec};
use crate::names::{Digest, Globs, Id, Slug};

pub fn config(name: &str) -> String {
    let name = toml::Value::from(name);
    format!(
        r#"# The gate obeys the copy of this file on the base branch. Commented settings show the default or an example.
schema = 1
name = {name}

# trust = "optional"               # "required": the gate refuses to run without a policy
# exempt_paths = ["docs/**"]       # may change with no delivery; under a policy, only the policy's list counts
# require_proof = false            # true: each automated criterion is bound to a named test
# require_isolated_review = false  # true: a review must say `isolated: true`
# strict_criteria = true           # false: vague or unmeasurable wording does not block
# review_rounds = 3                # the most reviews that one delivery may have; default: no limit
# max_age_hours = 8                # warn when a delivery takes longer; default: never
# strength_gate = "off"            # or "no-broken", "no-regression", "all-kept": what mutation must show
# verify_timeout_minutes = 60
"#
    )
}

pub fn contract() -> String {
    r#"# Architecture contract

The rules that every delivery follows. A change to this file needs a new decision, approved by engineering.

## Conventions

<!-- For people: the stack, the layers and what may depend on what. -->

## Rules

The gate checks the lines of this block. Remove a `#` to switch a rule on.

```rules
# No file may be at these paths:
# forbid-path "**/*.pem"

# No file at these paths may match the regular expression:
# forbid-pattern "src/domain/**" "\bimport\s+requests\b"

# The manifest may declare only these packages:
# dependencies "package.json" react "@types/*"

# Every plan must run exactly this command:
# require-command "npm test"
```
"#
    .to_owned()
}

pub fn decision(id: &Id, title: &str) -> String {
    let title = plain(title);
    format!(
        "# {id}: {title}

## Context

TBD: what calls for a decision.

## Decision

TBD: what is decided, and how the contract changes.

## Consequences

TBD: what becomes easier, and what harder.
"
    )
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
        optional("depends_on", (!spec.depends_on.is_empty()).then(|| yaml_list(&spec.depends_on))),
        optional("sources", (!spec.sources.is_empty()).then(|| yaml_list(&spec.sources))),
        optional("created", spec.created.map(|time| time.to_string())),
        format!("requirements:{}\n", if listed.is_empty() { " []" } else { &listed }),
    ]
    .concat();
    let title = plain(&spec.title);
    let intent = match spec.intent.trim() {
        "" => "<!-- Who can do what once this lands, and why it matters. Two or three sentences. -->".to_owned(),
        intent => paragraphs(intent),
    };
    format!(
        "---
{fields}---

# {title}

<!-- `requirements` lists each requirement that this delivery adds, edits or removes in .countersign/specs/.
     `risk` is low, normal or high. `kind` is feature (the default), fix, chore, hotfix or revert. -->

## Intent

{intent}

## Out of scope

<!-- What a reader might expect here and will not get. -->

## Open questions

<!-- One list item each. The spec cannot be approved until each is removed, or ticked with [x]. -->
"
    )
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
    format!(
        "---
scope: {scope}
---

# Plan: {title}

<!-- `scope` lists the paths that this delivery may change, such as \"src/**\". `*` stays within a folder. -->

## Approach

<!-- How the change is made, in a few sentences. -->

## Tasks

<!-- Under each task, `Covers:` lists requirements, `Tests:` the criteria that a test checks,
     and `Manual:` those that a reviewer observes. -->

### T1: {title}
{mapping}
## Final verification

<!-- `Verify:` lists the commands to run from the project's root, each in backticks.
     `Report:` gives the JUnit files that they write, as paths or globs. Git must ignore those files.
     `Proof:` names the test that proves each criterion, as the report names it. -->

Verify:
{commands}
Report:
{reports}
Proof:
{proof}"
    )
}

/// To append to a living spec.
pub fn requirement(id: &Id, criterion: &Id, title: &str) -> String {
    let title = plain(title);
    format!(
        "
### {id}: {title}

The system SHALL TBD.

<!-- Give each criterion a level-4 heading and a new id. Put [manual] before the colon if no test can check it.
     State limits as numbers. -->

#### {criterion}: TBD

- GIVEN TBD
- WHEN TBD
- THEN TBD
"
    )
}

/// It does not parse until the reviewer is named and every criterion has a verdict.
pub fn review(title: &str, subject: &Digest, criteria: &[&Criterion]) -> String {
    let title = plain(title);
    let verdict = |criterion: &&Criterion| {
        let manual = if criterion.manual { "manual: " } else { "" };
        format!("- {}: TBD <!-- {manual}{} -->\n", criterion.id, plain(&criterion.title))
    };
    let verdicts: String = criteria.iter().map(verdict).collect();
    format!(
        "---
subject: {subject}
reviewer: TBD
isolated: false
---

# Review: {title}

<!-- Name yourself as `reviewer`. Set `isolated: true` only if you worked apart from whoever wrote the change. -->

## Criteria

<!-- Replace each TBD with `PASS.` and a pointer, or with `FAIL.` and the reason. A pointer is a test that passed,
     `path:line` or `path::test`. For a manual criterion, write what you observed. -->

{verdicts}
## Findings

<!-- One list item each, such as `F1 [minor]: The lifetime could be a named constant.`
     The severity is blocker, major, minor or nit. The first two block until marked as in `[major, resolved]`. -->
"
    )
}

fn one_line(text: &str) -> String {
    text.trim().replace(|c: char| c.is_control() || matches!(c, '\u{2028}' | '\u{2029}' | '\u{feff}'), " ")
}

/// One line of Markdown that shows `text` and does nothing else.
fn plain(text: &str) -> String {
    let escape = |c: char| "\\`*[]<>#".contains(c).then_some('\\').into_iter().chain([c]);
    one_line(text).chars().flat_map(escape).collect()
}

/// Prose that can open no heading, fence or comment.
fn paragraphs(text: &str) -> String {
    let inert = |line: &str| {
        let line = one_line(line).replace('<', "\\<").replace("```", "\\`\\`\\`");
        let opens_block =
            line.starts_with(['#', '~', '=']) || (line.starts_with('-') && !line.contains(char::is_alphanumeric));
        if opens_block { format!("\\{line}") } else { line }
    };
    text.lines().map(inert).collect::<Vec<_>>().join("\n")
}

fn code(text: &str) -> String {
    let text = one_line(text);
    let longest_run = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let (fence, padding) = ("`".repeat(longest_run + 1), if longest_run > 0 { " " } else { "" });
    format!("{fence}{padding}{text}{padding}{fence}")
}

/// A YAML string, quoted unless it is plainly one.
fn yaml(value: impl ToString) -> String {
    let text = one_line(&value.to_string());
    let is_plain = text.starts_with(|c: char| c.is_ascii_alphabetic())
        && text.chars().all(|c| c.is_ascii_alphanumeric() || " -_.@".contains(c))
        && !super::inline::is_any_of(&text, &["null", "true", "false", "yes", "no", "on", "off", "y", "n"]);
    if is_plain { text } else { serde_json::Value::from(text).to_string() }
}

fn yaml_list(values: &[impl std::fmt::Display]) -> String {
    format!("[{}]", values.iter().map(yaml).collect::<Vec<_>>().join(", "))
}
