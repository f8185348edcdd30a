//! One model of requirements and criteria, behind every way of writing a spec.
//!
//! The dialect is told from the content. `outline` finds the headings and lists of a Markdown file, and one file per
//! dialect says which of them declare something.

mod clause;
mod contract;
mod declared;
mod import;
mod lists;
mod living;
mod onspec;
mod openspec;
mod outline;
mod speckit;
#[cfg(test)]
mod tests;
mod together;
mod vocabulary;

use std::collections::HashMap;

pub use clause::{Assertion, Clause, Evidence};
pub use import::Import;
use schemars::JsonSchema;
use serde::Serialize;
use strum::Display;
pub use together::reconcile;

use self::outline::Outline;
use super::{Mistake, Problem, front_matter::Parts, source};
use crate::{
    names::{Digest, Globs, Id},
    text::line_at,
};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Display, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Dialect {
    #[default]
    Countersign,
    Kiro,
    SpecKit,
    OpenSpec,
    OnSpec,
    SpecCheck,
    /// A plain Markdown list of criteria.
    List,
    Json,
}

/// What a spec declares, whatever its dialect.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Specification {
    pub dialect: Dialect,
    /// The id that the spec gives itself.
    pub id: Option<Id>,
    pub title: String,
    /// As the spec states it, in lower case: `draft`, `approved` or `superseded`. The gate never reads it.
    pub status: Option<String>,
    pub requirements: Vec<Clause>,
    pub criteria: Vec<Clause>,
    /// What is struck out or removed.
    pub retired: Vec<Clause>,
    /// The paths that the spec governs.
    pub covers: Globs,
    pub non_goals: Vec<String>,
    /// What looked like a declaration and was not counted.
    pub notes: Vec<Problem>,
    /// Whether it lists changes to another spec of the same name.
    pub delta: bool,
}

impl Specification {
    pub fn parse(bytes: &[u8]) -> Result<Self, Problem> {
        let text = source::decode(bytes)?;
        let spec = if text.trim_start().starts_with('{') { contract::read(&text)? } else { Self::markdown(&text)? };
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

    fn markdown(text: &str) -> Result<Self, Problem> {
        // Either, before a bullet or an id, would hide what the line declares.
        if let Some(at) = text.find('\u{1b}') {
            return Err(Problem::at(line_at(text.as_bytes(), at), Mistake::ColourCodes));
        }
        // Editors and chat tools also put typographic hyphens into ids.
        let visible = text.replace(['\u{200b}', '\u{feff}'], "").replace(['\u{2010}', '\u{2011}'], "-");
        let parts = Parts::of(&visible)?;
        if let Some(spec) = onspec::read(&parts, text)? {
            return Ok(spec);
        }
        let outline = Outline::of(&parts.body);
        let spec = if living::has_criteria(&outline) {
            living::read(text)?
        } else {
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
            let with_notes = |mut spec: Specification| {
                spec.notes.extend(outline.uncounted(&spec));
                spec
            };
            match readers.iter().find_map(|read| read(&outline)).map(with_notes) {
                Some(spec) if spec.criteria.is_empty() && living::has_requirements(&outline) => living::read(text)?,
                None if living::has_requirements(&outline) => living::read(text)?,
                found => found.ok_or_else(nothing_to_read)?,
            }
        };
        Ok(Self { title: outline.title(), non_goals: outline.non_goals(), ..spec })
    }

    /// The requirements, then the criteria.
    pub fn clauses(&self) -> impl Iterator<Item = &Clause> {
        self.requirements.iter().chain(&self.criteria)
    }

    /// A digest of all that the spec declares. Layout and the prose around the declarations do not change it.
    pub fn hash(&self) -> Digest {
        let clauses: Vec<_> = self.clauses().map(|it| (&it.id, it.hash, &it.requirement)).collect();
        Digest::of(serde_json::json!([clauses, self.covers, self.non_goals]).to_string())
    }
}

fn nothing_to_read() -> Problem {
    Problem::new(Mistake::NothingToRead)
}
