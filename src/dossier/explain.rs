//! What each finding means. The words are those of the manual, so that the two cannot drift apart.

use serde::Serialize;
use strum::IntoEnumIterator;

use super::{Page, Tone};
use crate::gate::Code;

const MANUAL: &str = include_str!("../../docs/findings.md");

#[derive(Debug, Clone, Serialize)]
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
        let start = format!("| `{code}` | ");
        let row = MANUAL.lines().find_map(|line| line.strip_prefix(&start)?.strip_suffix(" |"))?;
        row.split_once(" | ").map(|(meaning, remedy)| Self { code, meaning, remedy })
    }

    pub fn page(&self) -> Page {
        let mut page = Page::default();
        page.heading(self.code.to_string()).line(self.meaning).labelled(Tone::Plain, "to mend it", self.remedy);
        page
    }
}

pub fn index(all: &[Explanation]) -> Page {
    let mut page = Page::default();
    page.table(["code", "meaning"], all.iter().map(|it| [it.code.to_string(), it.meaning.into()]));
    page
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_code_has_a_row_in_the_manual() {
        let unexplained: Vec<Code> = Code::iter().filter(|code| Explanation::of(*code).is_none()).collect();
        assert_eq!(unexplained, [], "add these to docs/findings.md");
    }
}
