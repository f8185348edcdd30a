//! Grading specs that no delivery names.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use super::{
    brief::find::GradedTree,
    engine::{Select, Ungraded, usually_ignored},
    options::{Overrides, RunSettings, project_to_mutate},
    results::with_scheduler,
};
use crate::{
    documents::{Config, StrengthGate, StrengthRule},
    gate::strength_faults,
    git::Repo,
    names::{Globs, Id, RepoPath, Timestamp},
    tools::trace::Project,
    workflow::{Error, Result, Workspace},
};

/// What to grade when there is no delivery.
pub struct Specs<'a> {
    pub files: &'a [PathBuf],
    /// What is mutated. By default, all code but the tests.
    pub sources: Globs,
    pub reports: Globs,
}

/// For the project around `folder`, which is in no repository. An empty one is made in `aside` to stand in.
pub fn without_git(folder: &Path, aside: &Path, now: Timestamp) -> Result<Workspace> {
    Ok(Workspace::of(Repo::aside(&Project::around(folder)?.root, aside, usually_ignored())?, now))
}

/// Grades the criteria of specs in any dialect, on the work tree as it is.
pub fn grade_specs(
    workspace: &Workspace,
    specs: &Specs<'_>,
    overrides: &Overrides<'_>,
    settings: &RunSettings<'_>,
) -> Result<Vec<GradedTree>> {
    let rule = overrides.over(StrengthRule::new(StrengthGate::Off, None, None));
    if rule.gate == StrengthGate::NoRegression {
        return Err(Error::cannot("no-regression needs a delivery, since only deliveries leave a baseline"));
    }
    let work_tree = workspace.repo.work_tree()?;
    let on_disk = Project { root: work_tree.root().into() };
    let specs_read = on_disk.specs(specs.files)?;
    let criteria = specs_read.iter().flat_map(|file| &file.spec.criteria);
    let criteria: Vec<_> =
        criteria.filter(|it| !it.evidence.tests.is_empty() || (!it.manual && it.evidence.is_empty())).collect();
    let to_grade: Vec<_> = criteria.iter().map(|it| Ungraded::new(it.id.clone(), it.evidence.tests.clone())).collect();

    let ids: Vec<&Id> = to_grade.iter().map(|ungraded| &ungraded.id).collect();
    let citations = on_disk.tests_citing(ids.clone())?;
    let snapshot = work_tree.snapshot()?;
    let is_wanted = |path: &RepoPath| specs.sources.is_empty() || specs.sources.matches(path);
    let mut project =
        project_to_mutate(workspace, &snapshot.objects, snapshot.tree, citations, &is_wanted, &|_, _| Ok(Vec::new()))?;
    let select = overrides.select.map_or_else(|| Select::usual(&project.sources), Select::new)?;
    (project.select, project.reports) = (select, specs.reports.clone());
    with_scheduler(workspace, snapshot.tree, &Config::default(), settings, |scheduler| {
        let mut strength = scheduler.assess(&project, &to_grade, rule)?;
        strength.baseline = Some(BTreeMap::new());
        let findings = strength_faults(rule, &ids, Some(&strength));
        let texts = criteria.iter().map(|it| (it.id.clone(), format!("{}\n{}", it.title, it.text))).collect();
        Ok(vec![GradedTree { delivery: None, tree: snapshot.tree, strength, texts, findings }])
    })
}
