//! An agent's plan as JSON, and whether it is consistent with a spec. Nothing in it is run.

#[cfg(test)]
mod tests;

use std::collections::{BTreeSet, HashMap, HashSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::Display;

use crate::{
    documents::{Clause, Mistake, Problem, Specification, inline, paths, source},
    language::phrase,
    names::{Digest, Id},
    say,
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
            let remedy = say!("revision.read-again", hash);
            revisions.add(Mismatch::StaleSpec, "spec_hash", phrase("revision.stale").into(), remedy);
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
                let remedy = phrase("revision.use-specs-name");
                revisions.add(Mismatch::TestUnknown, &field("tests"), say!("revision.no-such-test", test), remedy);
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
                let (message, remedy) = (say!("revision.needs-test", id, test), phrase("revision.add-test"));
                revisions.add(Mismatch::TestMissing, "steps", message, remedy);
            }
            if evidence.is_empty() && !manual && !claims.iter().any(|(_, has_test)| **has_test) {
                untested.insert(*claim);
            }
        }
        for id in uncovered {
            let remedy = phrase("revision.list-requirement");
            revisions.add(Mismatch::RequirementUncovered, "steps", say!("revision.undelivered", id), remedy);
        }
        for id in untested {
            let remedy = phrase("revision.name-test");
            revisions.add(Mismatch::TestMissing, "steps", say!("revision.untested", id), remedy);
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
                    (say!("revision.leaves-out", text = quoted(non_goal)), phrase("revision.repeat-it"));
                revisions.add(Mismatch::NonGoalMissing, "non_goals", message, remedy);
            }
            for (position, _) in steps.iter().enumerate().filter(|(_, step)| step.contains(&wording)) {
                let (field, message) =
                    (format!("steps[{position}].description"), say!("revision.non-goal", text = quoted(non_goal)));
                let remedy = phrase("revision.drop-work");
                revisions.add(Mismatch::NonGoalPursued, &field, message, remedy);
            }
        }
        for extra in self.non_goals.iter().filter(|text| !declared.contains(&gist(text))) {
            let remedy = phrase("revision.remove-it");
            revisions.add(
                Mismatch::NonGoalUnknown,
                "non_goals",
                say!("revision.no-such-non-goal", text = quoted(extra)),
                remedy,
            );
        }
    }
}

impl ProposedStep {
    fn check_content(&self, declared: &HashSet<&Id>, field: &dyn Fn(&str) -> String, revisions: &mut Revisions) {
        let parts = [
            ("description", self.description.trim().is_empty(), phrase("revision.describe")),
            ("requirements", self.requirements.is_empty(), phrase("revision.list-ids")),
            ("paths", self.paths.is_empty(), phrase("revision.list-files")),
        ];
        for (name, _, remedy) in parts.into_iter().filter(|(_, is_empty, _)| *is_empty) {
            revisions.add(Mismatch::StepIncomplete, &field(name), phrase("revision.empty").into(), remedy);
        }
        for id in self.requirements.iter().filter(|id| !id.trim().parse().is_ok_and(|id: Id| declared.contains(&id))) {
            let (message, remedy) = (say!("revision.no-such-id", id), phrase("revision.use-listed-id"));
            revisions.add(Mismatch::RequirementUnknown, &field("requirements"), message, remedy);
        }
    }

    fn check_paths(&self, spec: &Specification, field: &str, revisions: &mut Revisions) {
        for text in &self.paths {
            match paths::in_project(text).ok().filter(|_| !text.contains('*')) {
                None => {
                    let remedy = phrase("revision.name-files");
                    revisions.add(Mismatch::PathUnsafe, field, say!("revision.outside", text), remedy);
                }
                Some(path) if !spec.covers.is_empty() && !spec.covers.matches(&path) => {
                    let remedy = say!("revision.keep-to", patterns = spec.covers.patterns().join(", "));
                    revisions.add(Mismatch::PathNotAllowed, field, say!("revision.not-allowed", path), remedy);
                }
                Some(_) => {}
            }
        }
    }
}

fn quoted(text: &str) -> String {
    format!("{text:?}")
}

/// The words of a text in lower case, with a space on either side of each.
fn gist(text: &str) -> String {
    inline::words(&text.to_lowercase()).fold(" ".to_owned(), |gist, word| gist + word + " ")
}
