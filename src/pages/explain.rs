//! What each finding means. The manual's pages of findings are made from the same words.

use schemars::JsonSchema;
use serde::Serialize;
use strum::IntoEnumIterator;

use super::{Page, Tone};
use crate::{
    gate::Code,
    language::{Choice, catalogue::EXPLANATIONS, phrase},
};

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Explanation {
    pub code: Code,
    pub meaning: String,
    pub remedy: String,
}

impl Explanation {
    /// Takes a code as it is typed or pasted, as in `error[out-of-scope]:`. The error is the nearest code.
    pub fn find(typed: &str) -> Result<Self, Option<Code>> {
        let inside = typed.split_once('[').map_or(typed, |(_, rest)| rest);
        let name = inside.trim_matches(|c: char| !c.is_alphanumeric()).replace(['_', ' '], "-").to_ascii_lowercase();
        let nearest = || Code::iter().min_by_key(|code| strsim::levenshtein(&code.to_string(), &format!("{name:.64}")));
        name.parse().ok().map(Self::of).ok_or_else(nearest)
    }

    pub fn all() -> Vec<Self> {
        Code::iter().map(Self::of).collect()
    }

    fn of(code: Code) -> Self {
        let text = |part| EXPLANATIONS.text(Choice::current().messages, &format!("{code}.{part}"), None).into_owned();
        Self { code, meaning: text("meaning"), remedy: text("remedy") }
    }

    pub fn page(&self) -> Page {
        let mut page = Page::default();
        page.heading(self.code.to_string()).line(&self.meaning).labelled(
            Tone::Plain,
            phrase("explain.to-mend-it"),
            &self.remedy,
        );
        page
    }
}

pub fn index(all: &[Explanation]) -> Page {
    let mut page = Page::default();
    page.table(
        [phrase("explain.code"), phrase("explain.meaning")],
        all.iter().map(|it| [it.code.to_string(), it.meaning.clone()]),
    );
    page
}
