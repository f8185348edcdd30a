//! Specs in other dialects that a delivery signs where they lie, and the files that criteria make assertions about.

use std::collections::BTreeMap;

use super::{Delivery, Files, Side, SpecDelta, Unreadable, document::require};
use crate::{
    documents::{Assertion, MAX_DOCUMENT_BYTES, Mistake, Problem, Specification, reconcile},
    findings,
    names::RepoPath,
};

/// Each assertion searches its whole file.
const MAX_ASSERTIONS_PER_FILE: usize = 1000;

impl Delivery {
    pub(super) fn read_sources(&mut self, files: &dyn Files) -> Result<(), Unreadable> {
        self.read_sources_with(Specification::parse, files)?;
        let deltas = self.sources.iter().map(|it| SpecDelta::read(&it.path, self.signed_as(&it.path), files));
        let deltas = deltas.collect::<Result<Vec<_>, _>>()?;
        for (source, delta) in self.sources.iter_mut().zip(deltas) {
            let Some(delta) = delta else { continue };
            source.content.notes.extend(delta.misfits.iter().cloned());
            self.deltas.extend(self.folder.as_ref().filter(|folder| folder.holds(&source.path)).map(|_| delta));
        }
        Ok(())
    }

    /// The delivery as version 0.1.0 read it, if that gave other criteria. Its subjects differ too, so only records
    /// that were made on that reading can count for it.
    pub(super) fn without_sweep(&self, files: &dyn Files) -> Result<Option<Self>, Unreadable> {
        // That version had no landed specs, and a part has no sources. So what a part delivers was judged on today's reading.
        if self.is_spec() || !self.sources.iter().any(|source| source.content.is_revised()) {
            return Ok(None);
        }
        let mut earlier = Self { sources: Vec::new(), ..self.clone() };
        earlier.read_sources_with(Specification::parse_without_sweep, files)?;
        Ok(Some(earlier))
    }

    fn read_sources_with(
        &mut self,
        parse: fn(&[u8]) -> Result<Specification, Problem>,
        files: &dyn Files,
    ) -> Result<(), Unreadable> {
        for path in &self.spec.content.sources {
            match require(files, path.clone(), parse)? {
                Ok(source) if source.content.criteria.is_empty() && source.content.retired.is_empty() => {
                    self.spec_faults.push(findings::source_without_criteria(path));
                }
                Ok(source) => self.sources.push(source),
                Err(fault) => self.spec_faults.push(*fault),
            }
        }
        reconcile(&mut self.sources.iter_mut().map(|it| (&it.path, &mut it.content)).collect::<Vec<_>>());
        self.sourced = self.sources.iter().flat_map(|source| source.content.nested()).collect();
        Ok(())
    }

    /// Reads each file that an assertion names, once.
    pub(super) fn check_assertions(&mut self, files: &dyn Files) -> Result<(), Unreadable> {
        let mut by_file: BTreeMap<&RepoPath, Vec<&Assertion>> = BTreeMap::new();
        for assertion in self.criteria().flat_map(|(_, criterion)| &criterion.evidence.assertions) {
            by_file.entry(&assertion.path).or_default().push(assertion);
        }
        let mut checked = BTreeMap::new();
        for (path, assertions) in by_file {
            if assertions.len() > MAX_ASSERTIONS_PER_FILE {
                let cause = Mistake::TooManyAssertions { path: path.clone(), limit: MAX_ASSERTIONS_PER_FILE };
                checked.extend(assertions.into_iter().map(|it| (it.clone(), Err(cause.clone()))));
                continue;
            }
            let content = files.read(Side::Head, path, MAX_DOCUMENT_BYTES)?.into_content();
            checked.extend(assertions.into_iter().map(|it| (it.clone(), it.check(content.as_deref()))));
        }
        self.assertions = checked;
        Ok(())
    }
}
