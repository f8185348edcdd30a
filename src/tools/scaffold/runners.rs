//! The test runners that a project's files show it to use, each with a command that makes it write JUnit XML.

use std::{fs, path::Path};

use toml_edit::DocumentMut;

use crate::{
    documents::MAX_DOCUMENT_BYTES,
    workflow::{Result, files},
};

pub const NEXTEST_SETTINGS: &str = ".config/nextest.toml";
const REPORT: &str = "build/junit.xml";

#[derive(Debug, Clone)]
pub struct TestRunner {
    pub command: String,
    pub report: String,
    /// One of the files that a run leaves in the work tree. Its folder is spelled as `.gitignore` should have it.
    pub litter: Option<&'static str>,
    /// What must be installed beside the project's usual tools.
    pub needs: Option<&'static str>,
}

/// A project in several languages has several, each with a report of its own.
pub fn detect(root: &Path) -> Vec<TestRunner> {
    let mut runners: Vec<_> = [pytest, nextest, npm, go].iter().filter_map(|find| find(root)).collect();
    for (number, runner) in (1..).zip(runners.iter_mut().filter(|it| it.report == REPORT)).skip(1) {
        runner.report = format!("build/junit-{number}.xml");
        runner.command = runner.command.replace(REPORT, &runner.report);
    }
    runners
}

/// nextest writes a report only if its settings ask for one. Returns them with that added, if a Rust project lacks it.
pub fn nextest_settings_with_report(root: &Path) -> Result<Option<String>> {
    if !root.join("Cargo.toml").is_file() || nextest(root).is_some() {
        return Ok(None);
    }
    let (place, invalid) = (root.join(NEXTEST_SETTINGS), |cause| files::invalid(&root.join(NEXTEST_SETTINGS), cause));
    let bytes = files::read_or(&place, MAX_DOCUMENT_BYTES, "")?;
    let text = String::from_utf8(bytes).map_err(|cause| invalid(cause.to_string()))?;
    let mut settings: DocumentMut = text.parse().map_err(|cause: toml_edit::TomlError| invalid(cause.to_string()))?;
    let mut table: &mut dyn toml_edit::TableLike = settings.as_table_mut();
    for name in ["profile", "default", "junit"] {
        let mut empty = toml_edit::Table::new();
        empty.set_implicit(true);
        if !table.contains_key(name) {
            table.insert(name, empty.into());
        }
        let inner = table.get_mut(name).and_then(toml_edit::Item::as_table_like_mut);
        table = inner.ok_or_else(|| invalid(format!("`{name}` is not a table")))?;
    }
    table.insert("path", toml_edit::value("junit.xml"));
    Ok(Some(settings.to_string()))
}

fn text_of(root: &Path, name: &str) -> String {
    String::from_utf8_lossy(&files::read(&root.join(name), MAX_DOCUMENT_BYTES).unwrap_or_default()).into_owned()
}

fn pytest(root: &Path) -> Option<TestRunner> {
    let names_it = |file: &&str| text_of(root, file).contains("pytest");
    let has_tests = |folder: &&str| {
        let names = fs::read_dir(root.join(folder)).into_iter().flatten().flatten().map(|entry| entry.file_name());
        let mut names = names.filter_map(|name| name.into_string().ok());
        names.any(|name| {
            matches!(name.as_str(), "pytest.ini" | "conftest.py") || name.starts_with("test_") && name.ends_with(".py")
        })
    };
    let settings = ["pyproject.toml", "setup.cfg", "tox.ini", "requirements.txt", "requirements-dev.txt"];
    (settings.iter().any(names_it) || [".", "tests", "test"].iter().any(has_tests)).then(|| TestRunner {
        command: format!("pytest --junitxml={REPORT}"),
        report: REPORT.into(),
        litter: Some("__pycache__/test.pyc"),
        needs: None,
    })
}

/// `cargo test` cannot write JUnit XML on stable Rust.
fn nextest(root: &Path) -> Option<TestRunner> {
    let settings: toml::Table = text_of(root, NEXTEST_SETTINGS).parse().ok()?;
    let profiles = settings.get("profile").filter(|_| root.join("Cargo.toml").is_file())?.as_table()?;
    let reporting = profiles.iter().filter_map(|(name, it)| Some((name, it.get("junit")?.get("path")?.as_str()?)));
    let (profile, file) = reporting.min_by_key(|(name, _)| *name != "default")?;
    let store = settings.get("store").and_then(|store| store.get("dir")?.as_str()).unwrap_or("target/nextest");
    let option =
        if profile == "default" { String::new() } else { format!(" --profile {}", shlex::try_quote(profile).ok()?) };
    Some(TestRunner {
        command: format!("cargo nextest run --workspace{option}"),
        report: format!("{store}/{profile}/{file}"),
        litter: Some("/target/CACHEDIR.TAG"),
        needs: Some("cargo-nextest"),
    })
}

/// Where the `test` script is one call of the runner, the command goes through it and so keeps its options.
fn npm(root: &Path) -> Option<TestRunner> {
    let package: serde_json::Value = serde_json::from_str(&text_of(root, "package.json")).ok()?;
    let script = package.pointer("/scripts/test").and_then(|it| it.as_str()).unwrap_or_default();
    let is_one_call = !script.contains(['&', '|', ';', '\n']);
    let has = |name: &str| ["devDependencies", "dependencies"].iter().any(|it| package[it].get(name).is_some());
    let calls = |name: &str| script.split_whitespace().any(|word| word == name);
    let call = |name: &str| match is_one_call && script.split_whitespace().next() == Some(name) {
        true => "npm test --".to_owned(),
        false => format!("npx --no-install {name}"),
    };
    let known = ["vitest", "jest", "mocha"];
    let runner = known.into_iter().find(|name| calls(name));
    let runner = runner.or_else(|| known.into_iter().find(|name| has(name) && !calls("--test")));
    let command = match runner {
        Some("vitest") => format!("{} --run --reporter=default --reporter=junit --outputFile={REPORT}", call("vitest")),
        Some("jest") => {
            format!("JEST_JUNIT_OUTPUT_FILE={REPORT} {} --reporters=default --reporters=jest-junit", call("jest"))
        }
        Some(mocha) => format!("{} --reporter xunit --reporter-option output={REPORT}", call(mocha)),
        // Node takes no option after the names of files.
        None if calls("node") && calls("--test") => {
            let options = format!("--test-reporter=junit --test-reporter-destination={REPORT}");
            format!("mkdir -p build && NODE_OPTIONS='{options}' npm test")
        }
        None => return None,
    };
    let needs = (runner == Some("jest") && !has("jest-junit")).then_some("jest-junit");
    Some(TestRunner { command, report: REPORT.into(), litter: Some("node_modules/.package-lock.json"), needs })
}

fn go(root: &Path) -> Option<TestRunner> {
    root.join("go.mod").is_file().then(|| TestRunner {
        command: format!("gotestsum --junitfile {REPORT} -- ./..."),
        report: REPORT.into(),
        litter: None,
        needs: Some("gotestsum"),
    })
}
