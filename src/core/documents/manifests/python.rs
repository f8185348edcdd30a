//! `pyproject.toml` and `requirements.txt`.

use serde_json::Value;

use super::dependency::{Dependencies, Dependency, entries, malformed, note_sources, select};
use crate::documents::{Mistake, Problem, source};

/// Lists of requirements such as `name[extra]>=1`.
const LISTS: &[&str] = &[
    "build-system.requires",
    "dependency-groups.*",
    "project.dependencies",
    "project.optional-dependencies.*",
    "tool.flit.metadata.requires",
    "tool.flit.metadata.requires-extra.*",
    "tool.hatch.build.dependencies",
    "tool.hatch.build.hooks.*.dependencies",
    "tool.hatch.build.targets.*.dependencies",
    "tool.hatch.build.targets.*.hooks.*.dependencies",
    "tool.hatch.env.requires",
    "tool.hatch.envs.*.dependencies",
    "tool.hatch.envs.*.extra-dependencies",
    "tool.pdm.dev-dependencies.*",
    "tool.rye.dev-dependencies",
    "tool.uv.dev-dependencies",
    "tool.uv.extra-build-dependencies.*",
    "tool.uv.override-dependencies",
];

/// Tables whose keys are package names.
const TABLES: &[&str] = &[
    "tool.pixi.dependencies",
    "tool.pixi.feature.*.dependencies",
    "tool.pixi.feature.*.pypi-dependencies",
    "tool.pixi.pypi-dependencies",
    "tool.poetry.dependencies",
    "tool.poetry.dev-dependencies",
    "tool.poetry.group.*.dependencies",
    "tool.poetry.requires-plugins",
    "tool.uv.sources",
];

/// Where tools are told to look for packages: an address, a table with a `url`, or a list of those.
const INDEXES: &[&str] = &[
    "tool.pdm.source",
    "tool.pixi.feature.*.pypi-options.extra-index-urls",
    "tool.pixi.feature.*.pypi-options.find-links",
    "tool.pixi.feature.*.pypi-options.index-url",
    "tool.pixi.pypi-options.extra-index-urls",
    "tool.pixi.pypi-options.find-links",
    "tool.pixi.pypi-options.index-url",
    "tool.poetry.source",
    "tool.rye.sources",
    "tool.uv.extra-index-url",
    "tool.uv.find-links",
    "tool.uv.index",
    "tool.uv.index-url",
    "tool.uv.pip.extra-index-url",
    "tool.uv.pip.find-links",
    "tool.uv.pip.index",
    "tool.uv.pip.index-url",
];

/// Options of pip that add no package, and no place to find one.
const HARMLESS_OPTIONS: &[&str] = &[
    "-c",
    "--constraint",
    "--no-index",
    "--no-binary",
    "--only-binary",
    "--prefer-binary",
    "--require-hashes",
    "--pre",
    "--trusted-host",
    "--use-feature",
];

pub(super) fn read_project(text: &str, found: &mut Dependencies) -> Result<(), Problem> {
    let project: Value = source::toml(text)?;
    let dynamic = select(&project, "project.dynamic").into_iter().filter_map(Value::as_array).flatten();
    let is_computed = dynamic.filter_map(Value::as_str).any(|field| field.ends_with("dependencies"));
    let backend = project.pointer("/build-system/build-backend").and_then(Value::as_str);
    if is_computed && backend != Some("poetry.core.masonry.api") {
        return Err(Problem::new(Mistake::Dynamic));
    }
    for path in LISTS {
        for list in select(&project, path) {
            let items = list.as_array().ok_or_else(|| malformed(path))?;
            for item in items.iter().filter(|item| item.get("include-group").is_none()) {
                requirement(item.as_str().ok_or_else(|| malformed(path))?, found)?;
            }
        }
    }
    for path in TABLES {
        for (name, details) in entries(&project, path)?.into_iter().filter(|(name, _)| *name != "python") {
            found.insert(Dependency::Package(name.clone()));
            note_sources(details, found);
        }
    }
    for indexes in INDEXES.iter().flat_map(|path| select(&project, path)) {
        let indexes = indexes.as_array().map_or(std::slice::from_ref(indexes), Vec::as_slice);
        found.extend(indexes.iter().filter_map(|it| index(it.get("url").unwrap_or(it).as_str()?)));
    }
    Ok(())
}

/// Any index but PyPI's own can serve other code under an allowed name.
fn index(url: &str) -> Option<Dependency> {
    (url.trim_end_matches('/') != "https://pypi.org/simple").then(|| Dependency::Source(url.to_owned()))
}

pub(super) fn read_requirements(text: &str, found: &mut Dependencies) -> Result<(), Problem> {
    // pip ends a line wherever Python's `splitlines` does.
    let text = text.replace("\r\n", "\n");
    let lines = text.split(['\n', '\r', '\x0b', '\x0c', '\x1c', '\x1d', '\x1e', '\u{85}', '\u{2028}', '\u{2029}']);
    let mut joined = String::new();
    for (number, line) in (1..).zip(lines.chain([""])) {
        let is_comment = line.trim_start().starts_with('#');
        if is_comment
            && number <= 2
            && line.contains("coding")
            && line.contains([':', '='])
            && !line.to_lowercase().contains("utf-8")
        {
            return Err(Problem::at(number, Mistake::OtherEncoding));
        }
        if !is_comment {
            joined.push_str(line.trim_end_matches('\\'));
            if line.ends_with('\\') {
                continue;
            }
        }
        let words: Vec<_> = joined.split_whitespace().take_while(|word| !word.starts_with('#')).collect();
        requirements_line(&words, found).map_err(|problem| Problem { line: Some(number), ..problem })?;
        joined.clear();
    }
    Ok(())
}

fn requirements_line(words: &[&str], found: &mut Dependencies) -> Result<(), Problem> {
    let options_start = words.iter().position(|word| word.starts_with('-')).unwrap_or(words.len());
    let (package, options) = words.split_at(options_start);
    if !package.is_empty() {
        return requirement(&package.join(" "), found);
    }
    let mut options = options.iter().copied();
    while let Some(word) = options.next() {
        let attached = if word.starts_with("--") { word.split_once('=') } else { word.split_at_checked(2) };
        let (option, attached) = attached.unwrap_or((word, ""));
        let mut value =
            || Some(attached).filter(|value| !value.is_empty()).or_else(|| options.next()).unwrap_or_default();
        match option {
            "-r" | "--requirement" => found.extend([Dependency::Include(value().to_owned())]),
            "-e" | "--editable" => found.extend([Dependency::Source(value().to_owned())]),
            "-i" | "--index-url" | "--extra-index-url" | "-f" | "--find-links" => found.extend(index(value())),
            _ if !word.starts_with('-') || HARMLESS_OPTIONS.contains(&option) => {}
            _ => return Err(malformed(option)),
        }
    }
    Ok(())
}

fn requirement(text: &str, found: &mut Dependencies) -> Result<(), Problem> {
    let text = text.split(';').next().unwrap_or_default().trim();
    let after_name = text.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || "-_.".contains(c));
    let name = text.strip_suffix(after_name).unwrap_or_default();
    let rest = after_name.trim_start();
    let rest =
        rest.strip_prefix('[').and_then(|extras| extras.split_once(']')).map_or(rest, |(_, rest)| rest.trim_start());
    let is_archive = [".whl", ".zip", ".tar", ".gz", ".tgz", ".bz2", ".xz"].iter().any(|end| name.ends_with(end));
    let is_named = name.starts_with(|c: char| c.is_ascii_alphanumeric()) && !is_archive;
    let is_version = rest.is_empty() || (rest.starts_with(['<', '>', '=', '!', '~', '(']) && !rest.contains('/'));
    if is_named && (is_version || rest.starts_with('@')) {
        found.insert(Dependency::Package(name.to_owned()));
        found.extend(rest.strip_prefix('@').map(|url| Dependency::Source(url.trim().to_owned())));
    } else if is_archive || text.contains('/') || text.starts_with('.') {
        found.insert(Dependency::Source(text.to_owned()));
    } else {
        return Err(malformed(text));
    }
    Ok(())
}

/// Letter case does not matter, and any run of `-`, `_` and `.` is one `-`.
pub(super) fn normalise(name: &str) -> String {
    let parts: Vec<_> = name.split(['-', '_', '.']).filter(|part| !part.is_empty()).collect();
    parts.join("-").to_ascii_lowercase()
}
