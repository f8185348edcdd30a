//! A dependency, and what the readers of every kind of manifest share to find one.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::documents::{Mistake, Problem, source::excerpt};

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Dependency {
    /// By its real name, not an alias.
    Package(String),
    /// A URL, a repository or a registry, which can serve any code under any name.
    Source(String),
    /// Another requirements file, by its path from this one's folder.
    Include(String),
}

/// What one manifest depends on.
pub(super) type Dependencies = BTreeSet<Dependency>;

/// The values at a dotted path, in which `*` stands for every key.
pub(super) fn select<'a>(root: &'a Value, path: &str) -> Vec<&'a Value> {
    path.split('.').fold(vec![root], |values, key| {
        let tables = values.into_iter().filter_map(Value::as_object);
        match key {
            "*" => tables.flat_map(|table| table.values()).collect(),
            _ => tables.filter_map(|table| table.get(key)).collect(),
        }
    })
}

/// The entries of the tables at `path`.
pub(super) fn entries<'a>(root: &'a Value, path: &str) -> Result<Vec<(&'a String, &'a Value)>, Problem> {
    let mut entries = Vec::new();
    for table in select(root, path) {
        entries.extend(table.as_object().ok_or_else(|| malformed(path))?);
    }
    Ok(entries)
}

/// Notes the repository or URL in a table such as `{ git = "..." }`.
pub(super) fn note_sources(details: &Value, found: &mut Dependencies) {
    let alternatives = details.as_array().map_or(std::slice::from_ref(details), Vec::as_slice);
    let urls = alternatives.iter().flat_map(|table| ["git", "url"].map(|key| table.get(key)?.as_str())).flatten();
    found.extend(urls.map(|url| Dependency::Source(url.to_owned())));
}

pub(super) fn malformed(what: &str) -> Problem {
    Problem::new(Mistake::NotUnderstood { text: excerpt(&without_credentials(what)) })
}

pub(super) fn without_credentials(url: &str) -> String {
    let url = url.split('?').next().unwrap_or_default();
    let Some((scheme, rest)) = url.split_once("://") else { return url.to_owned() };
    let host_starts = rest.split('/').next().and_then(|authority| authority.rfind('@')).map_or(0, |at| at + 1);
    format!("{scheme}://{}", rest.get(host_starts..).unwrap_or_default())
}
