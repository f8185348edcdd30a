//! `Cargo.toml`.

use serde_json::Value;

use super::dependency::{Dependencies, Dependency, entries, malformed, note_sources};
use crate::documents::{Problem, source};

const TABLES: [&str; 5] =
    ["dependencies", "dev-dependencies", "dev_dependencies", "build-dependencies", "build_dependencies"];

pub(super) fn read(text: &str, found: &mut Dependencies) -> Result<(), Problem> {
    let manifest: Value = source::toml(text)?;
    let tables = TABLES.iter().flat_map(|table| [(*table).to_owned(), format!("target.*.{table}")]);
    for path in tables.chain(["workspace.dependencies", "patch.*", "replace"].map(str::to_owned)) {
        for (key, details) in entries(&manifest, &path)? {
            let name = match details.get("package") {
                Some(renamed) => renamed.as_str().ok_or_else(|| malformed(key))?,
                // The keys of `replace` carry a version.
                None => key.split([':', '@']).next().unwrap_or_default(),
            };
            found.insert(Dependency::Package(name.to_owned()));
            note_sources(details, found);
            let registries = ["registry", "registry-index"].into_iter().filter_map(|key| details.get(key)?.as_str());
            found.extend(registries.filter(|name| *name != "crates-io").map(|name| Dependency::Source(name.into())));
        }
    }
    Ok(())
}

pub(super) fn normalise(name: &str) -> String {
    name.to_ascii_lowercase().replace('_', "-")
}
