//! Telling a spec's dialect from its content, and reading it.

use std::collections::HashMap;

use super::{
    Clause, Dialect, Specification, declared, feature::FeatureFile, json, lists, living, onspec, openspec,
    outline::Outline, speckit,
};
use crate::{
    documents::{Mistake, Problem, front_matter::Split, source},
    text::line_at,
};

impl Specification {
    pub fn parse(bytes: &[u8]) -> Result<Self, Problem> {
        Self::read(bytes, true)
    }

    /// As version 0.1.0 read it, which could lose a criterion. It is only for what landed on that reading.
    pub fn parse_without_sweep(bytes: &[u8]) -> Result<Self, Problem> {
        Self::read(bytes, false)
    }

    fn read(bytes: &[u8], sweeps: bool) -> Result<Self, Problem> {
        let text = source::decode(bytes)?;
        let spec = match sweeps.then(|| FeatureFile::parse(&text)).flatten() {
            Some(file) => Self::gherkin(file, bytes, &text)?,
            None if text.trim_start().starts_with('{') => json::read(&text)?,
            None => Self::markdown(&text, sweeps)?,
        };
        if spec.clauses().chain(&spec.retired).next().is_none() {
            return Err(spec.notes.into_iter().next().unwrap_or_else(nothing_to_read));
        }
        let mut seen = HashMap::new();
        for Clause { id, line, .. } in spec.clauses() {
            if let Some(first) = seen.insert(id, line) {
                return Err(Problem::at(*line, Mistake::IdReused { id: id.clone(), first: *first }));
            }
        }
        Ok(spec)
    }

    /// Markdown can start with `Feature:` too, and what version 0.1.0 read must stay readable.
    fn gherkin(file: Result<FeatureFile, Problem>, bytes: &[u8], text: &str) -> Result<Self, Problem> {
        let earlier = Self::parse_without_sweep(bytes);
        match file {
            Ok(file) if file.has_scenarios() => file.read(earlier.unwrap_or_default()),
            Ok(file) => match Self::markdown(text, true) {
                Ok(spec) if earlier.is_ok() || !spec.criteria.is_empty() => Ok(spec),
                _ => file.read(Self::default()),
            },
            Err(problem) if earlier.is_err() => Err(problem),
            Err(problem) => Self::markdown(text, true).map(|mut spec| {
                spec.notes.insert(0, problem);
                spec
            }),
        }
    }

    fn markdown(text: &str, sweeps: bool) -> Result<Self, Problem> {
        // A colour code or an invisible character before a bullet or an id would hide what the line declares.
        if let Some(at) = text.find('\u{1b}') {
            return Err(Problem::at(line_at(text.as_bytes(), at), Mistake::ColourCodes));
        }
        // Editors and chat tools also put typographic hyphens into ids.
        let visible = text.replace(['\u{200b}', '\u{feff}'], "").replace(['\u{2010}', '\u{2011}'], "-");
        let parts = Split::of(&visible)?;
        let outline = Outline::of(&parts.body);
        let mut spec = match onspec::read(&parts, text)? {
            Some(spec) => spec,
            None => Self { title: outline.title(), non_goals: outline.non_goals(), ..Self::by_layout(&outline, text)? },
        };
        if sweeps {
            spec.complete(&outline, &parts.body);
        }
        Ok(spec)
    }

    fn by_layout(outline: &Outline, text: &str) -> Result<Self, Problem> {
        if living::has_criteria(outline) {
            return living::read(text);
        }
        // From the most distinctive shape to the least.
        let readers = [
            openspec::by_keyword,
            speckit::read,
            openspec::by_shape,
            lists::kiro,
            declared::speccheck,
            lists::kiro_by_shape,
            lists::plain,
        ];
        let found = readers.iter().find_map(|read| read(outline));
        match found.unwrap_or_else(|| Self { dialect: Dialect::List, ..Self::default() }) {
            spec if spec.criteria.is_empty() && living::has_requirements(outline) => living::read(text),
            spec => Ok(spec),
        }
    }
}

fn nothing_to_read() -> Problem {
    Problem::new(Mistake::NothingToRead)
}
