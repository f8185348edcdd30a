//! Which runner a project uses, where it names none.

use std::{collections::BTreeMap, fs};

use bstr::ByteSlice;

use super::{
    MutationError, MutationTarget, Select,
    error::Result,
    languages::{Language, Runner},
};
use crate::criteria::FileRole;

impl Select {
    /// The project's own runner. Its language is that of most of the citing tests, or else of most of the mutants, or
    /// else of most of the test files.
    pub fn usual(project: &MutationTarget<'_>) -> Result<Self> {
        let mut votes = BTreeMap::<Language, [usize; 3]>::new();
        let citing = project.citations.iter().filter(|it| it.test.is_some()).map(|it| (&it.file, 0, 1));
        let own = project.sources.iter().map(|it| (&it.path, 1, it.mutants.iter().filter(|it| it.is_own).count()));
        let tests = project.paths.iter().filter(|path| FileRole::of(path) == FileRole::Test).map(|path| (path, 2, 1));
        for (path, rank, weight) in citing.chain(own).chain(tests) {
            if let Some((language, _)) = Language::of(path) {
                votes.entry(language).or_default()[rank] += weight;
            }
        }
        let language = votes.into_iter().max_by_key(|(_, votes)| *votes).map(|(language, _)| language.rules());
        let applies = |runner: &&Runner| {
            runner.r#where.as_ref().map(|file| project.root.join(file)).is_none_or(|file| match &runner.holds {
                Some(word) => fs::read(file).is_ok_and(|text| text.contains_str(word)),
                None => file.exists(),
            })
        };
        match language.transpose()?.and_then(|rules| rules.runners.iter().find(applies)) {
            Some(runner) => Self::new(&runner.select),
            None => Err(MutationError("name the runner, as in --select 'pytest --junitxml={report} {tests}'".into())),
        }
    }
}
