//! An agent's plan as JSON, and whether it is consistent with a spec. Nothing in it is run.

#[cfg(test)]
mod tests;

use std::collections::{BTreeSet, HashMap, HashSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::Display;

use crate::{
    documents::{Clause, Mistake, Problem, Specification, inline, paths, source},
    names::{Digest, Id},
};

#[derive(Debug, Clone, Default, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Proposal {
    #[serde(alias = "spec_sha256")]
    spec_hash: String,
    summary: String,
    #[serde(alias = "changes")]
    steps: Vec<ProposedStep>,
    /// The spec's non-goals, repeated to show that they were read.
    non_goals: Vec<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields, default)]
struct ProposedStep {
    #[serde(alias = "summary")]
    description: String,
    /// Ids of requirements or of criteria.
    #[serde(alias = "requirement_ids")]
    requirements: Vec<String>,
    #[serde(alias = "test_ids")]
    tests: Vec<String>,
    #[serde(alias = "files")]
    paths: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Display, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Mismatch {
    StaleSpec,
    StepIncomplete,
    RequirementUnknown,
    RequirementUncovered,
    TestMissing,
    TestUnknown,
    PathUnsafe,
    PathNotAllowed,
    NonGoalMissing,
    NonGoalUnknown,
    NonGoalPursued,
}

/// One thing to change in a proposal.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Revision {
    pub code: Mismatch,
    /// Such as `steps[0].paths`.
    pub field: String,
    pub message: String,
    pub remedy: String,
}

#[derive(Default)]
struct Revisions(Vec<Revision>);

impl Revisions {
    fn add(&mut self, code: Mismatch, field: &str, message: String, remedy: impl Into<String>) {
        self.0.push(Revision { code, field: field.into(), message, remedy: remedy.into() });
    }
}

impl Proposal {
    pub fn parse(bytes: &[u8]) -> Result<Self, Problem> {
        let text = source::decode(bytes)?;
        if !text.trim_start().starts_with('{') {
            return Err(Problem::at(1, Mistake::NotProposal));
        }
        source::json(&text, 1)
    }

    /// All that must change for it to be consistent with `spec`.
    pub fn revisions(&self, spec: &Specification) -> Vec<Revision> {
        let (mut revisions, hash) = (Revisions::default(), spec.hash());
        if self.spec_hash.trim().parse::<Digest>().ok() != Some(hash) {
            let remedy = format!("Read the spec again, revise the steps to fit it, and set spec_hash to {hash}.");
            revisions.add(Mismatch::StaleSpec, "spec_hash", "it is not the hash of this spec".into(), remedy);
        }
        let declared: HashSet<&Id> = spec.clauses().map(|clause| &clause.id).collect();
        let named: HashSet<&str> = spec.criteria.iter().flat_map(|it| &it.evidence.tests).map(|it| it.trim()).collect();
        // Only a spec that names the evidence for everything leaves no room for other tests.
        let is_closed = !named.is_empty() && spec.criteria.iter().all(|it| it.manual || !it.evidence.is_empty());
        for (position, step) in self.steps.iter().enumerate() {
            let field = |name: &str| format!("steps[{position}].{name}");
            step.check_content(&declared, &field, &mut revisions);
            step.check_paths(spec, &field("paths"), &mut revisions);
            for test in step.tests.iter().filter(|test| is_closed && !named.contains(test.trim())) {
                let remedy = "Use the spec's name for the test, or have the spec changed first.";
                revisions.add(Mismatch::TestUnknown, &field("tests"), format!("the spec names no test {test}"), remedy);
            }
        }
        self.check_coverage(spec, &mut revisions);
        self.check_non_goals(spec, &mut revisions);
        revisions.0
    }

    fn check_coverage(&self, spec: &Specification, revisions: &mut Revisions) {
        // Each id that a step takes on, and whether any such step has a test.
        let mut claimed: HashMap<Id, bool> = HashMap::new();
        for step in &self.steps {
            for id in step.requirements.iter().filter_map(|id| id.trim().parse().ok()) {
                *claimed.entry(id).or_default() |= !step.tests.is_empty();
            }
        }
        let planned: HashSet<&str> = self.steps.iter().flat_map(|step| &step.tests).map(|test| test.trim()).collect();
        let parents: HashSet<&Id> = spec.criteria.iter().flat_map(|criterion| &criterion.requirement).collect();
        let (mut uncovered, mut untested) = (BTreeSet::new(), BTreeSet::new());
        let begun: HashSet<&Id> =
            spec.criteria.iter().filter(|it| claimed.contains_key(&it.id)).flat_map(|it| &it.requirement).collect();
        for Clause { id, requirement, evidence, manual, .. } in spec.clauses().filter(|it| !parents.contains(&it.id)) {
            let claims: Vec<_> =
                [id].into_iter().chain(requirement).filter_map(|id| claimed.get_key_value(id)).collect();
            let Some((claim, _)) = claims.first() else {
                uncovered.insert(requirement.as_ref().filter(|parent| !begun.contains(parent)).unwrap_or(id));
                continue;
            };
            for test in evidence.tests.iter().filter(|test| !planned.contains(test.trim())) {
                let (message, remedy) = (format!("{id} needs the test {test}"), "Add it to the `tests` of that step.");
                revisions.add(Mismatch::TestMissing, "steps", message, remedy);
            }
            if evidence.is_empty() && !manual && !claims.iter().any(|(_, has_test)| **has_test) {
                untested.insert(*claim);
            }
        }
        for id in uncovered {
            let remedy = "List it under `requirements` in the step that delivers it, or add such a step.";
            revisions.add(Mismatch::RequirementUncovered, "steps", format!("no step delivers {id}"), remedy);
        }
        for id in untested {
            let remedy = "Name a test that would prove it under `tests` in that step.";
            revisions.add(Mismatch::TestMissing, "steps", format!("no test is planned for {id}"), remedy);
        }
    }

    fn check_non_goals(&self, spec: &Specification, revisions: &mut Revisions) {
        let gists = |texts: &[String]| texts.iter().map(|text| gist(text)).collect::<HashSet<_>>();
        let (repeated, declared) = (gists(&self.non_goals), gists(&spec.non_goals));
        let steps: Vec<String> = self.steps.iter().map(|step| gist(&step.description)).collect();
        for non_goal in &spec.non_goals {
            let wording = gist(non_goal);
            if !repeated.contains(&wording) {
                let (message, remedy) =
                    (format!("it leaves out {non_goal:?}"), "Repeat it word for word, and keep to it.");
                revisions.add(Mismatch::NonGoalMissing, "non_goals", message, remedy);
            }
            for (position, _) in steps.iter().enumerate().filter(|(_, step)| step.contains(&wording)) {
                let (field, message) =
                    (format!("steps[{position}].description"), format!("{non_goal:?} is a non-goal"));
                let remedy = "Drop that work. If the step only disclaims it, say so under `non_goals` instead.";
                revisions.add(Mismatch::NonGoalPursued, &field, message, remedy);
            }
        }
        for extra in self.non_goals.iter().filter(|text| !declared.contains(&gist(text))) {
            let remedy = "Remove it, or have it added to the spec: a plan cannot narrow what was agreed.";
            revisions.add(Mismatch::NonGoalUnknown, "non_goals", format!("the spec has no non-goal {extra:?}"), remedy);
        }
    }
}

impl ProposedStep {
    fn check_content(&self, declared: &HashSet<&Id>, field: &dyn Fn(&str) -> String, revisions: &mut Revisions) {
        let parts = [
            ("description", self.description.trim().is_empty(), "Say what the step does."),
            ("requirements", self.requirements.is_empty(), "List the ids that it delivers, or drop the step."),
            ("paths", self.paths.is_empty(), "List the files that it changes."),
        ];
        for (name, _, remedy) in parts.into_iter().filter(|(_, is_empty, _)| *is_empty) {
            revisions.add(Mismatch::StepIncomplete, &field(name), "it is empty".into(), remedy);
        }
        for id in self.requirements.iter().filter(|id| !id.trim().parse().is_ok_and(|id: Id| declared.contains(&id))) {
            let (message, remedy) = (format!("the spec declares no {id}"), "Use an id that `countersign parse` lists.");
            revisions.add(Mismatch::RequirementUnknown, &field("requirements"), message, remedy);
        }
    }

    fn check_paths(&self, spec: &Specification, field: &str, revisions: &mut Revisions) {
        for text in &self.paths {
            match paths::in_project(text).ok().filter(|_| !text.contains('*')) {
                None => {
                    let remedy = "Name each file by its path from the project's root, with no `..` or wildcard.";
                    revisions.add(Mismatch::PathUnsafe, field, format!("{text} is not a file in the project"), remedy);
                }
                Some(path) if !spec.covers.is_empty() && !spec.covers.matches(&path) => {
                    let remedy = format!("Keep to {}, or have the spec changed.", spec.covers.patterns().join(", "));
                    revisions.add(Mismatch::PathNotAllowed, field, format!("the spec does not allow {path}"), remedy);
                }
                Some(_) => {}
            }
        }
    }
}

/// The words of a text in lower case, with a space on either side of each.
fn gist(text: &str) -> String {
    inline::words(&text.to_lowercase()).fold(" ".to_owned(), |gist, word| gist + word + " ")
}
