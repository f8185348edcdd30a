//! What each finding means. The words are those of the manual, so that the two cannot drift apart.

use schemars::JsonSchema;
use serde::Serialize;
use strum::IntoEnumIterator;

use super::{Page, Tone};
use crate::{
    gate::{Code, Finding},
    language::{Choice, Language, phrase},
};

const MANUAL: &str = include_str!("../../docs/findings.md");
const SPANISH_MANUAL: &str = include_str!("../../docs/findings.es.md");

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Explanation {
    pub code: Code,
    pub meaning: &'static str,
    pub remedy: &'static str,
}

impl Explanation {
    /// Takes a code as it is typed or pasted, as in `error[out-of-scope]:`. The error is the nearest code.
    pub fn find(typed: &str) -> Result<Self, Option<Code>> {
        let inside = typed.split_once('[').map_or(typed, |(_, rest)| rest);
        let name = inside.trim_matches(|c: char| !c.is_alphanumeric()).replace(['_', ' '], "-").to_ascii_lowercase();
        let nearest = || Code::iter().min_by_key(|code| strsim::levenshtein(&code.to_string(), &format!("{name:.64}")));
        name.parse().ok().and_then(Self::of).ok_or_else(nearest)
    }

    pub fn all() -> Vec<Self> {
        Code::iter().filter_map(Self::of).collect()
    }

    fn of(code: Code) -> Option<Self> {
        Self::translated(code).or_else(|| Self::from_manual(MANUAL, code))
    }

    /// `None` in English.
    fn translated(code: Code) -> Option<Self> {
        match Choice::current().messages {
            Language::English => None,
            Language::Spanish => Self::from_manual(SPANISH_MANUAL, code),
        }
    }

    fn from_manual(manual: &'static str, code: Code) -> Option<Self> {
        let start = format!("| `{code}` | ");
        let row = manual.lines().find_map(|line| line.strip_prefix(&start)?.strip_suffix(" |"))?;
        row.split_once(" | ").map(|(meaning, remedy)| Self { code, meaning, remedy })
    }

    pub fn page(&self) -> Page {
        let mut page = Page::default();
        page.heading(self.code.to_string()).line(self.meaning).labelled(
            Tone::Plain,
            phrase("explain.to-mend-it"),
            self.remedy,
        );
        page
    }
}

/// What is wrong. The gate writes in English, so in another language its words follow those for the finding's code.
pub fn cause(finding: &Finding) -> String {
    with_particulars(Explanation::translated(finding.code).map(|it| it.meaning), &finding.message)
}

/// What to do, in the manner of [`cause`].
pub fn remedy(finding: &Finding) -> String {
    with_particulars(Explanation::translated(finding.code).map(|it| it.remedy), &finding.remedy)
}

fn with_particulars(general: Option<&str>, particulars: &str) -> String {
    general.map_or_else(|| particulars.into(), |general| format!("{general} ({particulars})"))
}

pub fn index(all: &[Explanation]) -> Page {
    let mut page = Page::default();
    page.table(
        [phrase("explain.code"), phrase("explain.meaning")],
        all.iter().map(|it| [it.code.to_string(), it.meaning.into()]),
    );
    page
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_code_has_a_row_in_the_manual() {
        for (manual, name) in [(MANUAL, "findings.md"), (SPANISH_MANUAL, "findings.es.md")] {
            let unexplained: Vec<Code> =
                Code::iter().filter(|code| Explanation::from_manual(manual, *code).is_none()).collect();
            assert_eq!(unexplained, [], "add these to docs/{name}");
        }
    }
}
