//! A grade for each spec: its wording, and whether what it points at exists.
//!
//! An error costs as much as one criterion, and so does a vague step or a missing measure. Any other warning costs a
//! quarter of one. A spec that loses up to 5%, and only in quarters, gets an A.
//! Up to 15% is a B, 30% a C, 50% a D, and more an F, as is a spec with no criterion.

mod hollow;
mod remarks;
mod rule;
#[cfg(test)]
mod tests;
mod warnings;

pub use remarks::{LintRemark, remarks};
pub use rule::Rule;
pub use warnings::{wording_for_signer, wording_warnings};

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Serialize;

use super::{Project, SpecFile, scan, source::Scanner};
use crate::{
    documents::{Clause, Dialect, Mistake, Specification, paths},
    names::{Globs, RepoPath},
    workflow::{Error, Result},
};

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Lint {
    pub errors: usize,
    pub warnings: usize,
    pub specs: Vec<GradedSpec>,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct GradedSpec {
    pub path: RepoPath,
    pub dialect: Dialect,
    pub grade: char,
    pub criteria: usize,
    pub findings: Vec<LintRemark>,
}

impl Project {
    /// Grades the specs named, or else those in the usual places.
    pub fn lint(&self, named: &[PathBuf]) -> Result<Lint> {
        let files = self.specs(named)?;
        let has_globs = files.iter().any(|file| !file.spec.covers.is_empty());
        let all_files = if has_globs { scan::all_files(self)? } else { Vec::new() };
        let mut specs = Vec::new();
        for SpecFile { path, spec } in files {
            let mut findings = remarks(&spec);
            for pattern in spec.covers.patterns() {
                let glob = Globs::new([pattern]).map_err(Error::cannot)?;
                if !all_files.iter().any(|file| glob.matches(file)) {
                    let line = self.line_of(&path, pattern);
                    findings.push(LintRemark::new(
                        Rule::DeadGlob,
                        line,
                        None,
                        Mistake::DeadPattern { pattern: pattern.clone() },
                    ));
                }
            }
            findings.extend(spec.criteria.iter().flat_map(|criterion| self.missing_evidence(criterion)));
            findings.sort_by_key(|finding| (finding.line, finding.rule));
            let (grade, criteria) = (grade(&spec, &findings), spec.criteria.len());
            specs.push(GradedSpec { path, dialect: spec.dialect, grade, criteria, findings });
        }
        let count = |definite| specs.iter().flat_map(|it| &it.findings).filter(|it| it.definite == definite).count();
        Ok(Lint { errors: count(true), warnings: count(false), specs })
    }

    fn missing_evidence(&self, criterion: &Clause) -> Vec<LintRemark> {
        let assertions = criterion.evidence.assertions.iter();
        let false_ones = assertions.filter_map(|it| it.check(self.content(&it.path).as_deref()).err());
        let files = criterion.evidence.tests.iter().filter_map(|test| test.split("::").next()?.split(" > ").next());
        let files = files.filter(|file| file.contains('/') && Scanner::reads(file));
        let absent = files.filter(|file| paths::in_project(file).is_ok_and(|path| !self.on_disk(&path).is_file()));
        let causes = false_ones.chain(absent.map(|file| Mistake::TestFileAbsent { file: file.into() }));
        causes.map(|cause| LintRemark::new(Rule::MissingEvidence, criterion.line, Some(&criterion.id), cause)).collect()
    }

    fn line_of(&self, path: &RepoPath, text: &str) -> usize {
        let content = self.content(path).unwrap_or_default();
        1 + String::from_utf8_lossy(&content).lines().position(|line| line.contains(text)).unwrap_or(0)
    }
}

/// From A to F, by the share of requirements and criteria that are sound. A spec with any grave fault gets no A.
fn grade(spec: &Specification, remarks: &[LintRemark]) -> char {
    let faults = |grave| remarks.iter().filter(|it| (it.definite || it.rule.proves_nothing()) == grave).count();
    let quarters = 4 * faults(true) + faults(false);
    let percent_lost = 25 * quarters / spec.criteria.len().max(spec.requirements.len()).max(1);
    match percent_lost {
        _ if spec.criteria.is_empty() && !spec.requirements.is_empty() => 'F',
        0..=5 if faults(true) == 0 => 'A',
        0..=15 => 'B',
        16..=30 => 'C',
        31..=50 => 'D',
        _ => 'F',
    }
}
