//! What the tools answer in a project that has specs and no deliveries.

use std::{collections::HashMap, ffi::OsString, path::Path, sync::atomic::AtomicBool};

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::{
    documents::StrengthGate,
    findings::{Message, Remedy},
    gate::{Code, Finding},
    names::{Id, Timestamp},
    pages::strength::headline,
    platform,
    record::Graded,
    tools::strength::{
        bound::{BoundCriterion, BoundSpecs},
        brief::find::{GradedTree, find_brief, path},
        command::{Grades, SpecOptions},
        options::{ResultSource, RunSettings},
        specs::{GradedSpecs, Specs, grade_specs, is_in_repository, without_git, works_by_deliveries},
    },
    workflow::{Error, Result, Target, Workspace, files},
};

const MAX_GRADES_BYTES: usize = 1 << 28;

/// How specs are graded, which is fixed when the server starts.
pub struct SpecSettings {
    options: SpecOptions,
    specs: Specs,
    /// Where the grades are kept while the server runs, if the project is in no repository.
    aside: Option<(TempDir, Timestamp)>,
}

/// The project at the time of one call.
pub(super) struct SpecProject<'a> {
    settings: &'a SpecSettings,
    workspace: Workspace,
    target: &'a Target,
    bound: BoundSpecs,
}

impl SpecSettings {
    pub fn new(options: SpecOptions, folder: &Path, now: Timestamp) -> Result<Self> {
        let aside = (!is_in_repository(folder)).then(platform::private_folder).transpose().map_err(Error::cannot)?;
        aside.as_ref().map(|aside| without_git(folder, aside.path(), now)).transpose()?;
        // An agent would take `passed` to mean that the tests pass.
        let specs = Specs { least_gate: StrengthGate::NoBroken, ..options.specs(folder)? };
        Ok(Self { specs, options, aside: aside.map(|aside| (aside, now)) })
    }

    /// `None` if the project works by deliveries, or has no spec.
    pub(super) fn project<'a>(
        &'a self,
        open: &dyn Fn() -> Result<Workspace>,
        target: &'a Target,
    ) -> Result<Option<SpecProject<'a>>> {
        let workspace = match &self.aside {
            Some((aside, now)) if !is_in_repository(&self.specs.folder) => Workspace::open(aside.path(), *now)?,
            _ => open()?,
        };
        if !self.options.asks_for_specs() && works_by_deliveries(&workspace, target)? {
            return Ok(None);
        }
        let project = self.specs.project(workspace.repo.work_tree()?.root())?;
        if !self.options.asks_for_specs() && !project.has_specs()? {
            return Ok(None);
        }
        let bound = BoundSpecs::read(&project, &self.specs.files)?;
        Ok(Some(SpecProject { settings: self, workspace, target, bound }))
    }
}

impl SpecProject<'_> {
    /// The specs that nobody named, any of which may be a link.
    pub fn found_specs(&self) -> Vec<String> {
        let found = self.bound.criteria.iter().filter(|_| self.settings.specs.files.is_empty());
        let mut paths: Vec<String> = found.map(|it| String::from_utf8_lossy(it.spec.as_bytes()).into()).collect();
        paths.dedup();
        paths
    }

    pub fn status(&self) -> Result<Value> {
        let (latest, is_stale) = self.latest()?;
        let grades = self.grades(latest.as_ref());
        let grade = |it: &BoundCriterion| grades.get(&it.clause.id).map(|graded| graded.strength);
        let criteria = self.bound.criteria.iter().map(|it| json!({ "id": it.clause.id, "strength": grade(it) }));
        let next = match is_stale {
            true => "Call `verify` to grade the criteria on the files as they are.",
            false => "Call `remediation_brief` on each criterion that is not kept.",
        };
        Ok(json!({
            "deliveries": [],
            "headline": latest.as_ref().map(|it| headline(&it.strength)),
            "criteria": Vec::from_iter(criteria),
            "stale": is_stale,
            "next": next,
        }))
    }

    pub fn criteria(&self) -> Result<Value> {
        let (latest, is_stale) = self.latest()?;
        let grades = self.grades(latest.as_ref());
        let criteria = self.bound.criteria.iter().map(|it| self.described(it, &grades));
        Ok(json!({ "criteria": Vec::from_iter(criteria), "stale": is_stale }))
    }

    pub fn remediation(&self, id: &Id) -> Result<Value> {
        let criterion = self.bound.criteria.iter().find(|it| it.clause.id == *id).ok_or_else(|| {
            Finding::new(Code::IdDangling, id, Message::CriterionInNoSpec { id: id.clone() }, Remedy::CorrectId)
        })?;
        let (latest, _) = self.latest()?;
        let grades = self.grades(latest.as_ref());
        let brief = grades.contains_key(id).then(|| find_brief(&self.workspace, self.target, id)).transpose()?;
        let next = (brief.is_none() && criterion.needs_grade()).then(|| {
            Finding::new(Code::StrengthMissing, id, Message::NoGradeOnRecord { id: id.clone() }, Remedy::GradeIt)
                .with_command("strength")
        });
        Ok(
            json!({ "criterion": self.described(criterion, &grades), "next": next, "last_run": null, "mutation": brief }),
        )
    }

    pub fn verify(&self, environment: &[(OsString, OsString)], interrupted: &AtomicBool) -> Result<Value> {
        let (progress, work) = (&|_: &str, _, _| (), ResultSource::Cached);
        let settings = RunSettings { environment, time_limit: None, interrupted, progress, jobs: None, work };
        let overrides = self.settings.options.overrides();
        let GradedSpecs { graded, base } =
            grade_specs(&self.workspace, self.target, &self.settings.specs, &overrides, &settings)?;
        serde_json::to_value(Grades::of(&graded, base.as_ref())).map_err(Error::cannot)
    }

    /// The last grades in this checkout, and whether the files are other than they were then.
    fn latest(&self) -> Result<(Option<GradedTree>, bool)> {
        let stored = files::read(&path(&self.workspace.repo, None), MAX_GRADES_BYTES).unwrap_or_default();
        let Ok(latest) = serde_json::from_slice::<GradedTree>(&stored) else { return Ok((None, true)) };
        let is_stale = latest.tree != self.workspace.repo.work_tree()?.snapshot()?.tree;
        Ok((Some(latest), is_stale))
    }

    /// A grade says nothing of a criterion that has been reworded since.
    fn grades<'g>(&self, latest: Option<&'g GradedTree>) -> HashMap<&'g Id, &'g Graded> {
        let Some(GradedTree { strength, texts, .. }) = latest else { return HashMap::new() };
        let wordings: HashMap<&Id, String> = self.bound.to_grade().map(|it| (&it.clause.id, it.wording())).collect();
        let current = strength.criteria.iter().filter(|graded| texts.get(&graded.id) == wordings.get(&graded.id));
        current.map(|graded| (&graded.id, graded)).collect()
    }

    fn described(&self, criterion: &BoundCriterion, grades: &HashMap<&Id, &Graded>) -> Value {
        let BoundCriterion { spec, clause, named, .. } = criterion;
        let citing = self.bound.citations.iter().filter(|it| it.id == clause.id);
        json!({
            "id": clause.id,
            "declared": format!("{spec}:{}", clause.line),
            "title": clause.title,
            "text": clause.text,
            "manual": clause.manual,
            "proofs": named,
            "cited_by_tests": Vec::from_iter(citing.map(|it| format!("{}:{}", it.file, it.line))),
            "grade": grades.get(&clause.id),
        })
    }
}
