//! `package.json`, as npm, Yarn, pnpm and Bun read it.

use serde_json::Value;

use super::dependency::{Dependencies, Dependency, entries, malformed, select};
use crate::documents::{Mistake, Problem};

const TABLES: &[&str] = &[
    "dependencies",
    "devDependencies",
    "peerDependencies",
    "optionalDependencies",
    "catalog",
    "catalogs.*",
    "workspaces.catalog",
    "workspaces.catalogs.*",
    "pnpm.configDependencies",
    "pnpm.packageExtensions.*.dependencies",
    "pnpm.packageExtensions.*.optionalDependencies",
    "pnpm.packageExtensions.*.peerDependencies",
];
const OVERRIDES: &[&str] = &["overrides", "resolutions", "pnpm.overrides"];

pub(super) fn read(text: &str, found: &mut Dependencies) -> Result<(), Problem> {
    let manifest: Value = serde_json::from_str(text).map_err(|error| Problem::new(Mistake::unparsed(error)))?;
    if !manifest.is_object() {
        return Err(malformed("package.json"));
    }
    for path in TABLES {
        for (name, version) in entries(&manifest, path)? {
            note(name, version, found)?;
        }
    }
    for path in OVERRIDES {
        for (selector, version) in entries(&manifest, path)? {
            note_override(selected_name(selector), version, found)?;
        }
    }
    let bundles = ["bundleDependencies", "bundledDependencies"].into_iter().flat_map(|path| select(&manifest, path));
    let bundled = bundles.filter_map(Value::as_array).flatten().filter_map(Value::as_str);
    found.extend(bundled.map(|name| Dependency::Package(name.to_owned())));
    Ok(())
}

fn note(name: &str, version: &Value, found: &mut Dependencies) -> Result<(), Problem> {
    let version = version.as_str().ok_or_else(|| malformed(name))?.trim();
    let alias = version.strip_prefix("npm:").filter(|target| !target.starts_with(['^', '~', '>', '<', '=', '*']));
    found.insert(Dependency::Package(alias.map_or(name, without_version).to_owned()));
    let is_local =
        ["workspace:", "catalog:", "file:", "link:", "./", "../", "$"].iter().any(|start| version.starts_with(start));
    // A version or a tag has neither a colon nor a slash; `user/repository` is a source.
    let unnamed = alias.map_or(version, |target| target.strip_prefix(without_version(target)).unwrap_or(target));
    if !is_local && unnamed.trim_start_matches("npm:").contains([':', '/']) {
        found.insert(Dependency::Source(version.to_owned()));
    }
    Ok(())
}

/// Overrides nest no deeper than the JSON reader allows.
fn note_override(name: &str, version: &Value, found: &mut Dependencies) -> Result<(), Problem> {
    let Some(nested) = version.as_object() else { return note(name, version, found) };
    nested.iter().try_for_each(|(selector, version)| {
        note_override(if selector == "." { name } else { selected_name(selector) }, version, found)
    })
}

/// The last package of a selector such as `a@1>b`, `**/b` or `a/@scope/b@2`.
fn selected_name(selector: &str) -> &str {
    let is_name = |part: &&str| part.starts_with(|c: char| c.is_ascii_alphabetic() || c == '@' || c == '*');
    let last = selector.rsplit('>').find(is_name).unwrap_or(selector);
    let mut slashes = last.rmatch_indices('/').map(|(at, _)| at + 1);
    let (name, scope) = (slashes.next().unwrap_or(0), slashes.next().unwrap_or(0));
    let scoped = last.get(scope..).filter(|scoped| scoped.starts_with('@'));
    without_version(scoped.or_else(|| last.get(name..)).unwrap_or(last))
}

fn without_version(package: &str) -> &str {
    let at = package.match_indices('@').map(|(at, _)| at).find(|&at| at > 0);
    at.and_then(|at| package.get(..at)).unwrap_or(package)
}
