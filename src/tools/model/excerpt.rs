//! The lines that a question shows, which are the only ones that its answer can cite.

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt::{self, Write},
    ops::RangeInclusive,
};

use bstr::ByteSlice;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_with::{DisplayFromStr, PickFirst, SerializeDisplay, serde_as};

use super::{discarded::Discarded, shape::AnswerShape};
use crate::{
    names::RepoPath,
    text::escape::{decoded, visible},
};

/// A quote of fewer letters and digits could be found on a line by chance, unless it is all of the line.
const SHORTEST_QUOTE: usize = 4;

#[derive(Debug, Clone)]
pub struct Excerpt {
    pub path: RepoPath,
    shown: String,
    lines: BTreeMap<usize, String>,
}

/// A line that was sent, and that an answer quoted correctly.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, SerializeDisplay, JsonSchema)]
#[schemars(with = "String")]
pub struct Cited {
    pub file: RepoPath,
    pub line: usize,
}

/// A citation as a model wrote it.
#[serde_as]
#[derive(Deserialize)]
pub(super) struct Claim {
    file: String,
    #[serde_as(as = "PickFirst<(_, DisplayFromStr)>")]
    line: usize,
    quote: String,
}

impl Excerpt {
    pub fn of_file(path: &RepoPath, content: &[u8], wanted: RangeInclusive<usize>) -> Self {
        let mut excerpt = Self::empty(path);
        for (number, line) in (1..=*wanted.end()).zip(content.lines()).filter(|(number, _)| wanted.contains(number)) {
            excerpt.push("", Some(number), &decoded(line));
        }
        excerpt
    }

    pub fn empty(path: &RepoPath) -> Self {
        Self { path: path.clone(), shown: format!("File: {path}\n"), lines: BTreeMap::new() }
    }

    /// Marks a place where lines are left out.
    pub fn skip(&mut self) {
        self.shown.push_str("...\n");
    }

    /// Only a line with a number can be cited.
    pub fn push(&mut self, mark: &str, number: Option<usize>, text: &str) {
        let text = visible(text.trim_end());
        writeln!(self.shown, "{mark}{}| {text}", number.map(|number| number.to_string()).unwrap_or_default()).ok();
        self.lines.extend(number.map(|number| (number, text.into_owned())));
    }

    /// The text that is sent.
    pub fn shown(&self) -> &str {
        &self.shown
    }

    pub(super) fn all_shown(excerpts: &[Self]) -> String {
        excerpts.iter().map(Self::shown).collect::<Vec<_>>().join("\n")
    }
}

impl Claim {
    /// The quote is left free. Were it a choice among the real lines, it would show nothing.
    pub(super) fn list(excerpts: &[Excerpt]) -> AnswerShape {
        let file = AnswerShape::one_of(excerpts.iter().map(|it| &it.path));
        AnswerShape::one_or_more(AnswerShape::object([
            ("file", file),
            ("quote", AnswerShape::TEXT),
            ("line", AnswerShape::Integer),
        ]))
    }

    fn check(&self, excerpts: &[Excerpt]) -> Option<Cited> {
        let file: RepoPath = self.file.trim().trim_start_matches("./").parse().ok()?;
        let excerpt = excerpts.iter().find(|it| it.path == file)?;
        let squeezed = |text: &str| text.split_whitespace().collect::<String>();
        let (line, quote) = (squeezed(excerpt.lines.get(&self.line)?), squeezed(&self.quote));
        let quote = quote.trim_start_matches('+').strip_prefix(&format!("{}|", self.line)).unwrap_or(&quote);
        let letters = quote.chars().filter(|c| c.is_alphanumeric()).count();
        let is_quoted = if letters < SHORTEST_QUOTE { letters > 0 && line == quote } else { line.contains(quote) };
        is_quoted.then(|| Cited { file: excerpt.path.clone(), line: self.line })
    }
}

/// The claims that are true. There must be one.
pub(super) fn ground(claims: &[Claim], excerpts: &[Excerpt]) -> Result<Vec<Cited>, Discarded> {
    let cited: BTreeSet<Cited> = claims.iter().filter_map(|claim| claim.check(excerpts)).collect();
    if cited.is_empty() { Err(Discarded::Ungrounded) } else { Ok(Vec::from_iter(cited)) }
}

impl fmt::Display for Cited {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}
