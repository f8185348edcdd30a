//! The criteria of a project's specs, each with the tests that are bound to it, as `trace` finds them.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::PathBuf,
};

use bstr::ByteSlice;

use crate::{
    documents::Clause,
    names::{Digest, Id, RepoPath},
    tools::trace::{
        Inputs, Project, SpecFile,
        source::{Citation, tests_in},
    },
    workflow::Result,
};

#[derive(Default)]
pub struct BoundSpecs {
    pub criteria: Vec<BoundCriterion>,
    /// What the specs strike out or supersede.
    pub retired: Vec<(RepoPath, Clause)>,
    /// Those that stand in a test.
    pub citations: Vec<Citation>,
}

pub struct BoundCriterion {
    pub spec: RepoPath,
    pub clause: Clause,
    /// The tests that its spec or a plan names.
    pub named: Vec<String>,
    /// The digest of the source of each test that cites it.
    pub citing: BTreeSet<Digest>,
}

impl BoundSpecs {
    /// With no `files`, the specs are those that `trace` would find.
    pub fn read(project: &Project, files: &[PathBuf]) -> Result<Self> {
        // Somebody's unreadable draft names no test, and is no concern of a spec that was asked for by name.
        let facts =
            project.gather(project.specs(files)?, &project.deliveries().unwrap_or_default(), &Inputs::default())?;
        let citations: Vec<Citation> = facts.citations.into_iter().filter(|it| it.test.is_some()).collect();
        let (mut citing, mut bound) = (citing_sources(project, &citations), Self::default());
        for SpecFile { path, spec } in facts.specs {
            bound.retired.extend(spec.retired.into_iter().map(|clause| (path.clone(), clause)));
            bound.criteria.extend(spec.criteria.into_iter().map(|clause| {
                let planned = facts.proofs.get(&clause.id).into_iter().flatten().map(|(test, _)| test);
                let named = planned.chain(&clause.evidence.tests).cloned().collect();
                let citing = citing.remove(&clause.id).unwrap_or_default();
                BoundCriterion { spec: path.clone(), clause, named, citing }
            }));
        }
        Ok(Self { citations, ..bound })
    }

    pub fn to_grade(&self) -> impl Iterator<Item = &BoundCriterion> {
        self.criteria.iter().filter(|criterion| criterion.needs_grade())
    }
}

impl BoundCriterion {
    /// Unless it rests on a reviewer or an assertion alone.
    pub fn needs_grade(&self) -> bool {
        !self.named.is_empty() || (!self.clause.manual && self.clause.evidence.is_empty())
    }

    pub fn has_tests(&self) -> bool {
        !self.named.is_empty() || !self.citing.is_empty()
    }

    pub fn wording(&self) -> String {
        format!("{}\n{}", self.clause.title, self.clause.text)
    }
}

/// `citations` are sorted by file.
fn citing_sources(project: &Project, citations: &[Citation]) -> BTreeMap<Id, BTreeSet<Digest>> {
    let mut sources = BTreeMap::<Id, BTreeSet<Digest>>::new();
    for in_file in citations.chunk_by(|one, next| one.file == next.file) {
        let Some(Citation { file, .. }) = in_file.first() else { continue };
        let text = project.content(file).unwrap_or_default();
        let lines: Vec<&[u8]> = text.lines().collect();
        let source = |first: usize, last| lines.get(first.saturating_sub(1)..last).unwrap_or_default().join(&b'\n');
        let digests: BTreeMap<_, _> = (tests_in(file, &text).into_iter())
            .map(|(test, span)| (test, Digest::of(source(*span.start(), *span.end()))))
            .collect();
        for Citation { id, test, .. } in in_file {
            sources.entry(id.clone()).or_default().extend(test.as_ref().and_then(|test| digests.get(test)));
        }
    }
    sources
}
