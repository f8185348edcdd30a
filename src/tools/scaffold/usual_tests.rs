//! How a project is usually tested, so that nobody types it for each delivery.
//!
//! It is no setting: the gate obeys only the plan that engineering signs, and an older gate refuses a setting that it does
//! not know. No other branch is asked, since `verify` would run what its author wrote.

use std::{fs, path::PathBuf};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    documents::{DeliveryOutline, work_tree_path},
    edit, runners,
};
use crate::{
    documents::{Kind, MAX_DOCUMENT_BYTES, Plan, Spec, paths},
    language::{listed, phrase},
    names::{Globs, RepoPath, Slug},
    say,
    workflow::{Error, Result, Workspace, files},
};

/// What a plan has under `Verify:` and `Report:`.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct UsualTests {
    pub verify: Vec<String>,
    pub report: Vec<String>,
}

/// What `init` found out and did about the project's tests.
#[derive(Debug, Clone, Default, Serialize, JsonSchema)]
pub struct TestSetUp {
    #[serde(flatten)]
    pub tests: UsualTests,
    /// What those commands need installed, beside the project's usual tools.
    pub needs: Vec<&'static str>,
    #[serde(skip)]
    pub files: Vec<RepoPath>,
}

/// Adds the usual commands and reports to an outline that says nothing else. Returns a note of what it took.
pub fn fill_in(workspace: &Workspace, outline: &mut DeliveryOutline) -> Result<Option<String>> {
    if !outline.commands.is_empty() && !outline.reports.is_empty() {
        return Ok(None);
    }
    let Some((UsualTests { verify, report }, origin)) = recall(workspace).or_else(|| suggest(workspace)) else {
        return Ok(None);
    };
    let agrees = |given: &[String], usual: &[String]| given.is_empty() || given == usual;
    let is_whole = outline.commands == verify && outline.reports.patterns() == report;
    if is_whole || !agrees(&outline.commands, &verify) || !agrees(outline.reports.patterns(), &report) {
        return Ok(None);
    }
    let note = say!("start.tests-taken", commands = listed(verify.iter().map(|it| format!("`{it}`"))), origin);
    (outline.commands, outline.reports) = (verify, Globs::new(report).map_err(Error::cannot)?);
    Ok(Some(note))
}

/// Keeps what was typed in this clone, for a branch that has no plan to take it from.
pub fn remember(workspace: &Workspace, verify: &[String], report: &[String]) -> Result<()> {
    if verify.is_empty() {
        return Ok(());
    }
    let tests = UsualTests { verify: verify.to_vec(), report: report.to_vec() };
    files::write(&memory(workspace), &serde_json::to_vec(&tests).map_err(Error::cannot)?)
}

/// Finds the usual commands, and makes the project ready for them: they write a report, and git ignores what they leave.
pub fn set_up(workspace: &Workspace) -> Result<TestSetUp> {
    let (work_tree, mut set_up) = (workspace.repo.work_tree()?, TestSetUp::default());
    let mut litter = Vec::new();
    if let Some((tests, _)) = recall(workspace) {
        set_up.tests = tests;
    } else {
        if let Some(settings) = runners::nextest_settings_with_report(work_tree.root())? {
            let path = RepoPath::new(runners::NEXTEST_SETTINGS);
            files::write(&work_tree_path(workspace, &path)?, settings.as_bytes())?;
            set_up.files.push(path);
        }
        let found = runners::detect(work_tree.root());
        set_up.tests = UsualTests::of(&found);
        set_up.needs.extend(found.iter().filter_map(|runner| runner.needs));
        litter.extend(found.iter().filter_map(|runner| runner.litter));
    }
    let folder_of = |file: &str| file.trim_end_matches(|c| c != '/').to_owned();
    let folders = litter.into_iter().map(|file| (RepoPath::new(file.trim_start_matches('/')), folder_of(file)));
    let named = set_up.tests.report.iter().filter(|it| !it.contains(['*', '?', '[', '{']) && !it.ends_with('/'));
    let reports = named.filter_map(|it| paths::in_project(it).ok()).map(|path| (path.clone(), format!("/{path}")));
    let ignore_file = RepoPath::new(".gitignore");
    for (path, line) in folders.chain(reports) {
        // No rule can make git ignore a file that it tracks, and `verify` says how to mend that.
        if work_tree.is_ignored(&path)? || work_tree.is_tracked(&path)? {
            continue;
        }
        let place = work_tree_path(workspace, &ignore_file)?;
        let bytes = files::read_or(&place, MAX_DOCUMENT_BYTES, "")?;
        let text = String::from_utf8(bytes).map_err(|cause| files::invalid(&place, cause))?;
        let line = line + "\n";
        files::write(&place, if text.is_empty() { line } else { edit::appended(&text, &line) }.as_bytes())?;
        set_up.files.push(ignore_file.clone());
    }
    set_up.files.dedup();
    Ok(set_up)
}

impl UsualTests {
    fn of(runners: &[runners::TestRunner]) -> Self {
        let (verify, report) = runners.iter().map(|it| (it.command.clone(), it.report.clone())).unzip();
        Self { verify, report }
    }
}

fn recall(workspace: &Workspace) -> Option<(UsualTests, String)> {
    newest_plan(workspace).or_else(|| {
        let tests = serde_json::from_slice(&files::read(&memory(workspace), MAX_DOCUMENT_BYTES).ok()?).ok()?;
        Some((tests, phrase("start.as-last-typed").into()))
    })
}

fn suggest(workspace: &Workspace) -> Option<(UsualTests, String)> {
    let found = runners::detect(workspace.repo.root()?);
    (!found.is_empty()).then(|| (UsualTests::of(&found), phrase("start.as-files-suggest").into()))
}

/// That of the work tree's newest delivery with commands. A revert has an older plan's, and a hotfix may have fewer.
fn newest_plan(workspace: &Workspace) -> Option<(UsualTests, String)> {
    let root = workspace.repo.root()?;
    let read = |path: RepoPath| files::read(&root.join(path.to_string()), MAX_DOCUMENT_BYTES).ok();
    let folders = fs::read_dir(root.join(paths::DELIVERIES)).ok()?.flatten();
    let dated = folders.filter_map(|folder| {
        let slug: Slug = folder.file_name().to_str()?.parse().ok()?;
        let spec = Spec::parse(&read(paths::spec(&slug))?).ok()?;
        (!matches!(spec.kind, Kind::Revert | Kind::Hotfix)).then_some((spec.created, slug))
    });
    let mut dated: Vec<_> = dated.collect();
    dated.sort();
    dated.into_iter().rev().find_map(|(_, slug)| {
        let plan = Plan::parse(&read(paths::plan(&slug))?).ok().filter(|plan| !plan.commands.is_empty())?;
        let tests = UsualTests { verify: plan.commands, report: plan.reports.patterns().to_vec() };
        Some((tests, say!("start.as-in-plan", slug)))
    })
}

fn memory(workspace: &Workspace) -> PathBuf {
    workspace.repo.shared_dir().join("usual-tests.json")
}
