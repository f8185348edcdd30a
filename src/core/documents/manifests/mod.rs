//! What a package manifest depends on, for the contract's `dependencies` rule.
//!
//! Whatever cannot be told is an error, and so a breach.

mod cargo;
mod go;
mod npm;
mod python;

use std::collections::BTreeSet;

use bstr::ByteSlice;
use serde_json::Value;

use super::{
    Mistake, Problem,
    source::{self, excerpt},
};
use crate::names::{Globs, RepoPath};

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Dependency {
    /// By its real name, not an alias.
    Package(String),
    /// A URL, a repository or a registry, which can serve any code under any name.
    Source(String),
    /// Another requirements file, by its path from this one's folder.
    Include(String),
}

type Found = BTreeSet<Dependency>;

struct Ecosystem {
    read: fn(&str, &mut Found) -> Result<(), Problem>,
    /// Gives every spelling of one package the same name.
    normalise: fn(&str) -> String,
}

fn ecosystem(file_name: &[u8]) -> Option<Ecosystem> {
    Some(match file_name {
        b"Cargo.toml" => Ecosystem { read: cargo::read, normalise: cargo::normalise },
        b"package.json" => Ecosystem { read: npm::read, normalise: str::to_owned },
        b"go.mod" => Ecosystem { read: go::read, normalise: str::to_owned },
        b"pyproject.toml" => Ecosystem { read: python::read_project, normalise: python::normalise },
        [.., b'.', b't', b'x', b't'] | [.., b'.', b'i', b'n'] => {
            Ecosystem { read: python::read_requirements, normalise: python::normalise }
        }
        _ => return None,
    })
}

pub(super) fn is_known(file_name: &[u8]) -> bool {
    ecosystem(file_name).is_some()
}

/// `checked` is every manifest that the same rule applies to.
pub(super) fn breaches(path: &RepoPath, content: &[u8], allowed: &[String], checked: &Globs) -> Vec<Problem> {
    let unknown = |Problem { line, message }| {
        vec![Problem { line, message: Mistake::DependenciesUnknown { cause: message.into() } }]
    };
    let Some(Ecosystem { read, normalise }) = ecosystem(path.file_name()) else {
        return unknown(Problem::new(Mistake::NotManifest));
    };
    let mut found = Found::new();
    if let Err(problem) = source::decode(content).and_then(|text| read(&text, &mut found)) {
        return unknown(problem);
    }
    let names: Vec<_> = allowed.iter().map(|name| normalise(name)).collect();
    let is_listed = |list: &[String], name: &str| list.iter().any(|pattern| wildcard_matches(pattern, name));
    let breach = |dependency: Dependency| match dependency {
        Dependency::Package(name) => {
            (!is_listed(&names, &normalise(&name))).then(|| Mistake::DependencyForbidden { text: excerpt(&name) })
        }
        Dependency::Source(url) => (!is_listed(allowed, &url) || url.contains("/../"))
            .then(|| Mistake::SourceForbidden { text: excerpt(&without_credentials(&url)) }),
        Dependency::Include(file) => (!beside(path, &file).is_some_and(|included| checked.matches(&included)))
            .then(|| Mistake::IncludeUnchecked { text: excerpt(&without_credentials(&file)) }),
    };
    found.into_iter().filter_map(breach).map(Problem::new).collect()
}

fn wildcard_matches(pattern: &str, name: &str) -> bool {
    let mut pieces = pattern.split('*');
    let Some(rest) = pieces.next().and_then(|first| name.strip_prefix(first)) else { return false };
    let Some(last) = pieces.next_back() else { return rest.is_empty() };
    pieces.try_fold(rest, |rest, piece| Some(rest.split_once(piece)?.1)).is_some_and(|rest| rest.ends_with(last))
}

fn without_credentials(url: &str) -> String {
    let url = url.split('?').next().unwrap_or_default();
    let Some((scheme, rest)) = url.split_once("://") else { return url.to_owned() };
    let host_starts = rest.split('/').next().and_then(|authority| authority.rfind('@')).map_or(0, |at| at + 1);
    format!("{scheme}://{}", rest.get(host_starts..).unwrap_or_default())
}

/// The path that `relative` names from the folder of `file`, if it stays in the repository.
fn beside(file: &RepoPath, relative: &str) -> Option<RepoPath> {
    let mut parts: Vec<_> = file.components().collect();
    parts.pop();
    for part in relative.as_bytes().split_str("/") {
        match part {
            b"" => return None,
            b"." => {}
            b".." => parts.truncate(parts.len().checked_sub(1)?),
            _ => parts.push(part),
        }
    }
    Some(RepoPath::new(bstr::join("/", parts)))
}

/// The values at a dotted path, in which `*` stands for every key.
fn select<'a>(root: &'a Value, path: &str) -> Vec<&'a Value> {
    path.split('.').fold(vec![root], |values, key| {
        let tables = values.into_iter().filter_map(Value::as_object);
        match key {
            "*" => tables.flat_map(|table| table.values()).collect(),
            _ => tables.filter_map(|table| table.get(key)).collect(),
        }
    })
}

/// The entries of the tables at `path`.
fn entries<'a>(root: &'a Value, path: &str) -> Result<Vec<(&'a String, &'a Value)>, Problem> {
    let mut entries = Vec::new();
    for table in select(root, path) {
        entries.extend(table.as_object().ok_or_else(|| malformed(path))?);
    }
    Ok(entries)
}

/// Notes the repository or URL in a table such as `{ git = "..." }`.
fn note_sources(details: &Value, found: &mut Found) {
    let alternatives = details.as_array().map_or(std::slice::from_ref(details), Vec::as_slice);
    let urls = alternatives.iter().flat_map(|table| ["git", "url"].map(|key| table.get(key)?.as_str())).flatten();
    found.extend(urls.map(|url| Dependency::Source(url.to_owned())));
}

fn malformed(what: &str) -> Problem {
    Problem::new(Mistake::NotUnderstood { text: excerpt(&without_credentials(what)) })
}
