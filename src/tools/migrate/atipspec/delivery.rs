//! A delivery's spec and plan.

use std::collections::HashSet;

use serde_json::Value;
use unicode_normalization::{UnicodeNormalization, char::is_combining_mark};

use super::{Conversion, Converted, ROOT, globs, words};
use crate::{
    documents::{
        Mistake, Plan, Problem, Spec,
        inline::{self, LabelledLine},
        markdown::{self, Line},
    },
    names::Identity,
};

const SHARED_FIELDS: [&str; 9] =
    ["title", "capability", "owner", "kind", "risk", "ticket", "requirements", "depends_on", "created"];
const FINAL_VERIFICATION: &str = "final verification";
const RUN_LABELS: [&str; 3] = ["Verify", "Report", "Proof"];

pub fn spec(bytes: &[u8]) -> Result<Converted, Problem> {
    let mut draft = Conversion::of(bytes)?;
    if !draft.fields.contains_key("schema") && !draft.fields.contains_key("requirements") {
        return Err(Problem::new(Mistake::OwnRequirements));
    }
    draft.forget(&["status", "base", "schema", "change_id"]);
    let typed = draft.fields.get("owner").map(words).unwrap_or_default();
    if typed.parse::<Identity>().is_err() {
        let owner = identity_like(&typed);
        draft.notes.push(format!("the owner {typed:?} is no identity and becomes {owner}; put in the owner's address"));
        draft.fields.insert("owner".into(), owner.into());
    }
    for name in ["title", "ticket"] {
        draft.fields.entry(name.into()).and_modify(|value| *value = words(value).into());
    }
    // A fix tells its story under `Defect`.
    let section = |name| {
        draft.body.iter().find(|line| line.heading().is_some_and(|(level, it)| level > 1 && inline::is_named(it, name)))
    };
    if let (None, Some(defect)) = (section("intent"), section("defect")) {
        draft.lines.insert(defect.number, "## Intent".into());
    }
    let front: Vec<_> = SHARED_FIELDS.iter().filter_map(|&name| Some((name, draft.fields.remove(name)?))).collect();
    Ok(draft.finish(&front, Spec::parse))
}

fn identity_like(name: &str) -> String {
    let unaccented: String = name.nfd().filter(|&c| !is_combining_mark(c)).take(100).collect();
    let parts: Vec<&str> = unaccented.split(|c: char| !c.is_ascii_alphanumeric()).filter(|it| !it.is_empty()).collect();
    if parts.is_empty() { "unknown".into() } else { parts.join("-").to_ascii_lowercase() }
}

pub fn plan(bytes: &[u8]) -> Result<Converted, Problem> {
    let mut draft = Conversion::of(bytes)?;
    draft.forget(&["title", "status"]);
    let scope = draft.fields.remove("scope").as_ref().map(globs).unwrap_or_default();
    gather_runs(&mut draft);
    let mut converted = draft.finish(&[("scope", Value::from(scope))], Plan::parse);
    let reports = Plan::parse(converted.text.as_bytes()).unwrap_or_default().reports;
    if reports.patterns().iter().any(|report| report.starts_with(ROOT)) {
        converted.notes.push(format!("its report is written inside {ROOT}/, so keep that folder until it has landed"));
    }
    Ok(converted)
}

/// AtipSpec lets a task have commands, reports and proofs of its own. Ours are all under `Final verification`.
fn gather_runs(draft: &mut Conversion<'_>) {
    let (mut moved, mut of_final) = (Vec::new(), HashSet::new());
    let (mut open, mut final_heading) = (None, None);
    for (section, line) in markdown::in_sections(&draft.body, &[FINAL_VERIFICATION]).filter(|(_, it)| it.declares()) {
        let (label, value) = match (run_label(line), open) {
            (Some(labelled), _) => labelled,
            (None, Some(label)) if line.is_item() && !starts_task_field(line) => (label, line.text()),
            _ => {
                open = None;
                final_heading = final_heading.or(section.map(|_| line.number));
                continue;
            }
        };
        open = Some(label);
        if section.is_some() {
            of_final.insert((label, value));
        } else {
            draft.lines.remove(&line.number);
            moved.push((label, value));
        }
    }
    moved.retain(|&(label, value)| !value.is_empty() && !inline::says_none(value) && of_final.insert((label, value)));
    if moved.is_empty() {
        return;
    }
    let block = |label: &&str| {
        let items: String = moved.iter().filter(|it| it.0 == *label).map(|(_, value)| format!("\n- {value}")).collect();
        (!items.is_empty()).then(|| format!("\n\n{label}:{items}"))
    };
    let blocks: String = RUN_LABELS.iter().filter_map(block).collect();
    let heading = draft.lines.entry(final_heading.unwrap_or(usize::MAX));
    *heading.or_insert_with(|| "\n## Final verification".into()) += &(blocks + "\n");
    draft.notes.push("the tasks' own commands, reports and proofs move to Final verification, and always run".into());
}

fn run_label<'l>(line: &'l Line<'_>) -> Option<(&'static str, &'l str)> {
    let entry =
        LabelledLine::read(line.text()).filter(|entry| entry.separator == Some(':') && line.heading().is_none())?;
    Some((RUN_LABELS.into_iter().find(|label| label.eq_ignore_ascii_case(entry.head))?, entry.rest))
}

fn starts_task_field(line: &Line<'_>) -> bool {
    LabelledLine::read(line.text()).is_some_and(|entry| inline::is_any_of(entry.head, &["covers", "tests", "manual"]))
}
