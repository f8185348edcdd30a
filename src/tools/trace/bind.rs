//! Which tests each criterion is bound to, and how.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::Serialize;
use strum::Display;

use super::{FileLine, Inputs, Project, project::criteria};
use crate::{
    criteria::{Status, TestIndex, TestOutcome},
    documents::{MAX_DOCUMENT_BYTES, paths},
    language::List,
    names::{Id, Slug},
    runner::find_reports,
    tools::scaffold::edit,
    workflow::{Error, Result, files},
};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Display, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Via {
    Plan,
    /// The spec's own evidence field.
    Spec,
    Assertion,
    /// It is a Gherkin scenario, and this is its own case.
    Scenario,
    /// The test's name, a property in the report, or its source.
    Citation,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Binding {
    pub criterion: Id,
    pub test: String,
    pub via: Via,
    pub place: Option<FileLine>,
    /// Why the name stands for no single test in the report.
    pub problem: Option<String>,
}

#[derive(Debug, Clone, Default, Serialize, JsonSchema)]
pub struct Bindings {
    pub bindings: Vec<Binding>,
    /// The automated criteria that have none.
    pub unbound: Vec<Id>,
    /// The longer id by which a test must cite each of those that another spec has too.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub cite_as: BTreeMap<Id, Id>,
    /// Without a report, only citations in source are seen, and no name is checked.
    pub has_report: bool,
    /// How many lines were added to the plan.
    pub written: usize,
}

impl Project {
    /// The bindings of one delivery, or else of every spec. A delivery's reports are by default those of its plan.
    pub fn bindings(&self, slug: Option<&Slug>, inputs: &Inputs) -> Result<Bindings> {
        let (mut inputs, mut in_plan) = (inputs.clone(), BTreeMap::new());
        let facts = match slug.map(|slug| self.delivery(slug)).transpose()? {
            Some(delivery) => {
                if inputs.reports.is_empty() {
                    let found = find_reports(&self.root, &delivery.plan.reports)?;
                    inputs.reports = found.into_iter().map(|(_, on_disk)| on_disk).collect();
                }
                let mut specs = self.specs_of(&delivery.spec)?;
                let cited_as = self.cited_as(&specs)?;
                for criterion in specs.iter_mut().flat_map(|file| &mut file.spec.criteria) {
                    if let Some(longer) = cited_as.get(&criterion.id) {
                        in_plan.insert(longer.clone(), std::mem::replace(&mut criterion.id, longer.clone()));
                    }
                }
                self.gather(specs, &[delivery], &inputs)?
            }
            None => self.gather(self.specs(&inputs.specs)?, &self.deliveries()?, &inputs)?,
        };
        let (index, citations) = (TestIndex::new(&facts.report.tests), facts.citations_by_id());
        let mut all = Bindings { has_report: !inputs.reports.is_empty(), ..Bindings::default() };
        for (file, clause) in criteria(&facts.specs) {
            let (id, declared, before) =
                (&clause.id, FileLine { file: file.clone(), line: clause.line }, all.bindings.len());
            let mut add = |test, via, place, problem: Option<String>| {
                let problem = problem.filter(|_| all.has_report);
                all.bindings.push(Binding {
                    criterion: in_plan.get(id).unwrap_or(id).clone(),
                    test,
                    via,
                    place,
                    problem,
                });
            };
            let planned = facts.proofs.get(id).into_iter().flatten().map(|(test, place)| (test, Via::Plan, place));
            let mut listed = BTreeSet::new();
            for (name, via, place) in planned.chain(clause.evidence.tests.iter().map(|it| (it, Via::Spec, &declared))) {
                let standing = index.standing_of_proof(name);
                listed.extend(standing.tests);
                let why = standing.why.filter(|_| standing.status == Status::NotRun).map(|why| why.to_string());
                add(name.clone(), via, Some(place.clone()), why);
            }
            for assertion in &clause.evidence.assertions {
                add(assertion.to_string(), Via::Assertion, Some(declared.clone()), None);
            }
            for case in index.citing(id) {
                let test = case.test_name();
                if listed.contains(&case.to_string()) || !listed.insert(test.clone()) {
                    continue;
                }
                let mut in_source = citations.get(id).into_iter().flatten();
                let citation = in_source.find(|it| it.test.as_ref().is_some_and(|it| test.ends_with(&it.title)));
                let problem =
                    (case.outcome == TestOutcome::NotRun).then(|| format!("{test} is not in the test report"));
                add(test, Via::Citation, citation.map(|it| FileLine { file: it.file.clone(), line: it.line }), problem);
            }
            if let Some(scenario) = &clause.evidence.scenario {
                let (cases, obstacles) = index.cases_of(Some(id), scenario);
                let cases: Vec<String> = cases.iter().map(ToString::to_string).collect();
                let why = (!obstacles.is_empty()).then(|| List::from_iter(obstacles).to_string());
                if !cases.is_empty() || listed.is_empty() {
                    let test = if cases.is_empty() { clause.title.clone() } else { cases.join(", ") };
                    add(test, Via::Scenario, Some(declared.clone()), why);
                }
            }
            if all.bindings.len() == before && !clause.manual {
                all.unbound.push(in_plan.get(id).unwrap_or(id).clone());
                all.cite_as.extend(in_plan.get(id).map(|short| (short.clone(), id.clone())));
            }
        }
        Ok(all)
    }

    /// Names each citing test under the plan's `Proof:`, where engineering signs it and it can no longer go unnoticed.
    pub fn write_bindings(&self, slug: &Slug, inputs: &Inputs) -> Result<Bindings> {
        let all = self.bindings(Some(slug), inputs)?;
        if !all.has_report {
            return Err(Error::cannot("tests are named as a report names them: run them first, or pass --junit"));
        }
        let new = all.bindings.iter().filter(|it| it.via == Via::Citation && it.problem.is_none());
        let new: Vec<(&Id, &str)> = new.map(|binding| (&binding.criterion, binding.test.as_str())).collect();
        if !new.is_empty() {
            let path = self.on_disk(&paths::plan(slug));
            let plan = edit::with_proofs(&files::read(&path, MAX_DOCUMENT_BYTES)?, &new);
            files::write(&path, plan.map_err(|problem| files::invalid(&path, problem))?.as_bytes())?;
        }
        Ok(Bindings { written: new.len(), ..all })
    }
}

impl Bindings {
    pub fn all_resolve(&self) -> bool {
        self.bindings.iter().all(|binding| binding.problem.is_none())
    }
}
