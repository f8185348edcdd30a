//! A requirement or a criterion, and how it gets its id and its hash.
//!
//! A criterion's hash covers its wording and its evidence, and ignores line wrapping, bullets and bold. A spec's hash
//! covers its ids, their hashes, its paths and its non-goals.

use std::{
    collections::{HashMap, HashSet},
    fmt,
    ops::RangeInclusive,
    str::FromStr,
};

use bstr::ByteSlice;
use schemars::JsonSchema;
use serde::Serialize;
use unicode_normalization::UnicodeNormalization;

use crate::{
    criteria::Scenario,
    documents::{
        Mistake,
        inline::{self, LabelledLine},
        markdown::{self, Line},
    },
    language::Quoted,
    names::{Digest, Expected, Id, Invalid, RepoPath},
    text::{line_at, single_spaced},
};

/// A requirement or a criterion.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Clause {
    pub id: Id,
    /// Empty unless it has a heading.
    pub title: String,
    /// What it says besides its title, less comments.
    pub text: String,
    pub line: usize,
    /// The line on which `text` starts.
    #[serde(skip)]
    pub text_line: usize,
    /// The digest of its wording and its evidence. Its id, its place, line wrapping and emphasis do not change it.
    pub hash: Digest,
    /// The requirement that a criterion stands under.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub requirement: Option<Id>,
    #[serde(flatten)]
    pub evidence: StatedEvidence,
    /// Whether it rests on a reviewer's observation instead of a test.
    pub manual: bool,
    /// Whether version 0.1.0 lost it, or counted it in error. Its id then gives way to any other.
    #[serde(skip)]
    pub(super) is_swept: bool,
}

/// What a spec itself names as the proof of a criterion.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, JsonSchema)]
pub struct StatedEvidence {
    pub tests: Vec<String>,
    pub assertions: Vec<Assertion>,
    /// The Gherkin scenario that it is, or is a step of.
    #[serde(skip)]
    pub scenario: Option<Scenario>,
}

/// The claim that a file holds a snippet, written `path#snippet`.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
pub struct Assertion {
    pub path: RepoPath,
    pub snippet: String,
}

impl Clause {
    pub(super) fn new(id: Id, line: usize, title: &str, text: &str) -> Self {
        let (title, text) = (title.trim().to_owned(), text.trim_end().to_owned());
        let manual = [&title, &text].iter().any(|part| is_tagged_manual(part));
        let evidence = StatedEvidence::default();
        let hash = hash(&title, &text, &evidence, manual);
        Self { id, title, text, line, text_line: line, hash, requirement: None, evidence, manual, is_swept: false }
    }

    /// A heading and the lines below it.
    pub(super) fn titled(id: Id, line: usize, title: &str, body: &[Line]) -> Self {
        let text_line = body.first().map_or(line, |first| first.number);
        let text = body.first().map(|first| spaced(&first.source, body)).unwrap_or_default();
        Self { text_line, ..Self::new(id, line, title, &text) }
    }

    pub(super) fn under(self, requirement: Option<&Id>) -> Self {
        Self { requirement: requirement.cloned(), ..self }
    }

    pub(super) fn proved_by(self, evidence: StatedEvidence, manual: bool) -> Self {
        if (&evidence, manual) == (&self.evidence, self.manual) {
            return self;
        }
        Self { hash: hash(&self.title, &self.text, &evidence, manual), evidence, manual, ..self }
    }

    pub(super) fn lines(&self) -> RangeInclusive<usize> {
        self.line..=self.text_line + self.text.matches('\n').count()
    }

    /// Its title, or else its text, on one line.
    pub fn summary(&self) -> String {
        single_spaced(if self.title.is_empty() { &self.text } else { &self.title })
    }
}

fn hash(title: &str, text: &str, evidence: &StatedEvidence, manual: bool) -> Digest {
    Digest::of(serde_json::json!([wording(title), wording(text), evidence, manual]).to_string())
}

fn is_tagged_manual(text: &str) -> bool {
    let text = text.trim_matches(|c: char| c.is_whitespace() || inline::MARKS.contains(&c));
    let end = text.get(text.len().saturating_sub("[manual]".len())..).unwrap_or_default();
    inline::has_prefix(text, "[manual]") || end.eq_ignore_ascii_case("[manual]")
}

/// Joins `lines`, with `first` in place of the first. Gaps stay as blank lines, so that line numbers still hold.
pub(super) fn spaced(first: &str, lines: &[Line]) -> String {
    let mut text = first.trim_end().to_owned();
    for (above, line) in lines.iter().zip(lines.iter().skip(1)) {
        text.extend(std::iter::repeat_n('\n', line.number.saturating_sub(above.number)));
        text.push_str(line.source.trim_end());
    }
    text
}

/// The words of a text, without bullets, bold marks or layout.
fn wording(text: &str) -> String {
    let lines = markdown::reread(text, 1);
    let words: Vec<&str> = lines.iter().flat_map(|line| line.text().split_whitespace()).collect();
    let plain = words.join(" ").replace("**", "");
    if plain.is_ascii() { plain } else { plain.nfc().collect() }
}

impl StatedEvidence {
    /// Reads the `Evidence:` and `Assertion:` lines of a criterion, whose values are in backticks.
    pub(in crate::documents) fn in_lines(lines: &[Line]) -> Result<Self, crate::documents::Problem> {
        let mut evidence = Self::default();
        for line in lines.iter().filter(|line| line.declares()) {
            let Some(entry) = LabelledLine::read(line.text()).filter(|entry| entry.separator == Some(':')) else {
                continue;
            };
            for value in inline::code_spans(entry.rest).unwrap_or_default() {
                if entry.head.eq_ignore_ascii_case("evidence") {
                    evidence.tests.push(value.to_owned());
                } else if entry.head.eq_ignore_ascii_case("assertion") {
                    evidence.assertions.push(value.parse().map_err(|error: Invalid| line.problem(error))?);
                }
            }
        }
        Ok(evidence)
    }

    pub fn is_empty(&self) -> bool {
        self.tests.is_empty() && self.assertions.is_empty() && self.scenario.is_none()
    }
}

impl Assertion {
    /// The line of `file` on which the snippet starts, or why the claim is false. `None` is a file that cannot be read.
    pub fn check(&self, file: Option<&[u8]>) -> Result<usize, Mistake> {
        let Self { path, snippet } = self;
        let file = file.ok_or_else(|| Mistake::AssertedFileUnfit { path: path.clone() })?.replace("\r\n", "\n");
        let at = file
            .find(snippet)
            .ok_or_else(|| Mistake::SnippetAbsent { path: path.clone(), quoted: Quoted(snippet.clone()) })?;
        Ok(line_at(&file, at))
    }
}

impl FromStr for Assertion {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        let parts = text.split_once('#').filter(|(_, snippet)| !snippet.trim().is_empty());
        let (path, snippet) = parts.ok_or_else(|| Invalid::new(text, Expected::Assertion))?;
        Ok(Self { path: crate::documents::paths::in_project(path)?, snippet: snippet.trim().to_owned() })
    }
}

impl fmt::Display for Assertion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}#{}", self.path.as_bytes().as_bstr(), self.snippet)
    }
}

/// Gives ids to clauses that have none. An id follows from a name, so moving or inserting clauses changes no other.
#[derive(Default)]
pub(super) struct Namer {
    repeats: HashMap<Digest, usize>,
    given: HashSet<Id>,
}

impl Namer {
    pub fn name(&mut self, prefix: &str, names: &[&str]) -> Option<Id> {
        let names: Vec<String> = names.iter().map(|name| wording(name).to_lowercase()).collect();
        let name = Digest::of(format!("{prefix}\n{}", names.join("\n")));
        // Ids are short, so among thousands two names can have the same one. The later then counts as a repeat.
        loop {
            let repeats = self.repeats.entry(name).and_modify(|count| *count += 1).or_default();
            let digest = if *repeats == 0 { name } else { Digest::of(format!("{name}{repeats}")) };
            // An id is found in a test's name only if it holds a digit.
            let id: Id = format!("{prefix}-{}{digest:.7}", digest.as_bytes()[31] % 10).parse().ok()?;
            if self.given.insert(id.clone()) {
                return Some(id);
            }
        }
    }
}
