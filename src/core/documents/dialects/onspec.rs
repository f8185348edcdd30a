//! onspec's `*.spec.md`, whose YAML front matter holds one requirement and its criteria.

use serde::{Deserialize, de::IgnoredAny};
use serde_json::Value;
use serde_saphyr::Spanned;

use super::{Clause, Dialect, Specification, clause::Namer, json::Stated};
use crate::{
    documents::{
        Mistake, Problem,
        front_matter::{self, Split},
    },
    names::{Globs, Id},
};

#[derive(Deserialize)]
struct OnSpecFields {
    id: Option<Id>,
    #[serde(default)]
    title: String,
    status: Option<String>,
    #[serde(default, deserialize_with = "front_matter::globs")]
    covers: Globs,
    criteria: Option<Vec<Spanned<Stated>>>,
    non_goals: Option<Vec<String>>,
}

/// Read apart and in any shape, since a spec that was signed with them must stay readable.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Context {
    refs: Value,
    invariants: Value,
}

fn texts(value: &Value) -> Vec<String> {
    match value {
        Value::Null => Vec::new(),
        Value::String(text) => vec![text.clone()],
        Value::Array(items) => items.iter().flat_map(texts).collect(),
        // To YAML, a sentence with a colon is a map.
        Value::Object(map) => map.iter().map(|(key, rest)| format!("{key}: {}", texts(rest).join(", "))).collect(),
        other => vec![other.to_string()],
    }
}

/// The fields that mark a delivery's `spec.md`, which is no onspec file: it only refers to requirements.
#[derive(Deserialize)]
struct DeliveryProbe {
    #[serde(rename = "owner")]
    _owner: IgnoredAny,
    #[serde(rename = "capability")]
    _capability: IgnoredAny,
}

pub(super) fn read(parts: &Split, text: &str) -> Result<Option<Specification>, Problem> {
    if !parts.has_field("criteria") {
        if parts.fields::<DeliveryProbe>(&[]).is_ok() && text.contains("## Intent") {
            return Err(Problem::new(Mistake::DeliverySpec));
        }
        return Ok(None);
    }
    let OnSpecFields { id, title, status, covers, criteria, non_goals } = parts.fields(&["`criteria`"])?;
    let mut namer = Namer::default();
    let own = id.clone().or_else(|| namer.name("REQ", &[&title]));
    let mut clauses = Vec::new();
    for stated in criteria.unwrap_or_default() {
        let line = usize::try_from(stated.referenced.line()).unwrap_or(1);
        clauses.push(stated.value.clause(line, &mut namer)?.under(own.as_ref()));
    }
    if clauses.is_empty() {
        return Err(Problem::new(Mistake::CriteriaEmpty));
    }
    let Context { refs, invariants } = parts.fields(&[]).unwrap_or_default();
    Ok(Some(Specification {
        refs: texts(&refs),
        invariants: texts(&invariants),
        dialect: Dialect::OnSpec,
        requirements: own.map(|own| Clause::new(own, 1, &title, "")).into_iter().collect(),
        criteria: clauses,
        status: status.map(|status| status.trim().to_lowercase()),
        non_goals: non_goals.unwrap_or_default(),
        ..Specification { id, title, covers, ..Specification::default() }
    }))
}
