//! A spec as JSON.

use bstr::ByteSlice;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::{Clause, Dialect, Specification, StatedEvidence, clause::Namer};
use crate::{
    documents::{Mistake, Problem, source},
    names::{Expected, Globs, Id, Invalid},
};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct JsonSpec<'a> {
    #[serde(default, rename = "schema_version", alias = "schema", alias = "$schema", alias = "version")]
    _version: Option<JsonSpecVersion>,
    #[serde(alias = "spec_id")]
    id: Option<Id>,
    #[serde(default)]
    title: String,
    status: Option<String>,
    #[serde(default, borrow)]
    requirements: Vec<&'a RawValue>,
    #[serde(default, borrow, alias = "acceptance_criteria", alias = "acceptance")]
    criteria: Vec<&'a RawValue>,
    #[serde(default, alias = "covers")]
    allowed_paths: Globs,
    #[serde(default)]
    non_goals: Vec<String>,
}

/// The format has only one version, so any value is accepted.
type JsonSpecVersion = serde_json::Value;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct JsonRequirement<'a> {
    id: Option<Id>,
    #[serde(default)]
    title: String,
    #[serde(default, alias = "description", alias = "statement")]
    text: String,
    #[serde(default, borrow, alias = "acceptance_criteria", alias = "acceptance")]
    criteria: Vec<&'a RawValue>,
    #[serde(default, alias = "test_ids")]
    tests: Vec<String>,
}

/// A criterion as JSON and YAML state it.
#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Stated {
    id: Option<Id>,
    #[serde(alias = "description", alias = "statement")]
    text: String,
    verify: Option<String>,
    evidence: Option<String>,
    #[serde(default, alias = "test_ids")]
    tests: Vec<String>,
}

impl Stated {
    pub fn clause(self, line: usize, namer: &mut Namer) -> Result<Clause, Problem> {
        let id = self.id.or_else(|| namer.name("AC", &[&self.text])).filter(|_| !self.text.trim().is_empty());
        let id = id.ok_or_else(|| Problem::at(line, Mistake::CriterionWithoutText))?;
        let mut evidence = StatedEvidence { tests: self.tests, ..StatedEvidence::default() };
        let stated = self.evidence.map(|text| text.trim().to_owned()).filter(|text| !text.is_empty());
        let method = self.verify.map_or_else(|| "test".into(), |method| method.trim().to_lowercase());
        match method.as_str() {
            "test" => evidence.tests.extend(stated),
            "assertion" => {
                let assertion = stated.map(|text| text.parse()).transpose();
                evidence.assertions.extend(assertion.map_err(|error: Invalid| Problem::at(line, error))?);
            }
            "manual" => {}
            _ => return Err(Problem::at(line, Invalid::new(&method, Expected::Method))),
        }
        Ok(Clause::new(id, line, "", &self.text).proved_by(evidence, method == "manual"))
    }
}

pub(super) fn read(text: &str) -> Result<Specification, Problem> {
    let contract: JsonSpec = source::json(text, 1)?;
    let line_ends: Vec<usize> = text.as_bytes().find_iter("\n").collect();
    let line_of = |value: &RawValue| {
        let offset = value.get().as_ptr().addr() - text.as_ptr().addr();
        1 + line_ends.partition_point(|&end| end < offset)
    };
    let criterion = |value: &RawValue, namer: &mut Namer| {
        let line = line_of(value);
        let stated = if value.get().starts_with('"') {
            Stated { text: source::json(value.get(), line)?, ..Stated::default() }
        } else {
            source::json(value.get(), line)?
        };
        stated.clause(line, namer)
    };
    let (mut requirements, mut criteria, mut namer) = (Vec::new(), Vec::new(), Namer::default());
    for value in contract.requirements {
        let line = line_of(value);
        let stated: JsonRequirement = source::json(value.get(), line)?;
        let Some(id) = stated.id.or_else(|| namer.name("REQ", &[&stated.title, &stated.text])) else { continue };
        // Tests named for a whole requirement prove one criterion that restates it.
        if !stated.tests.is_empty() {
            let text = if stated.text.is_empty() { stated.title.clone() } else { stated.text.clone() };
            let restated =
                Stated { id: format!("{id}.0").parse().ok(), text, tests: stated.tests, ..Stated::default() };
            criteria.push(restated.clause(line, &mut namer)?.under(Some(&id)));
        }
        for value in stated.criteria {
            criteria.push(criterion(value, &mut namer)?.under(Some(&id)));
        }
        requirements.push(Clause::new(id, line, &stated.title, &stated.text));
    }
    for value in contract.criteria {
        criteria.push(criterion(value, &mut namer)?);
    }
    let JsonSpec { id, title, status, allowed_paths: covers, non_goals, .. } = contract;
    let (dialect, status) = (Dialect::Json, status.map(|status| status.trim().to_lowercase()));
    Ok(Specification { dialect, id, title, status, requirements, criteria, covers, non_goals, ..Default::default() })
}
