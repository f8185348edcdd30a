//! Searching a file for a forbidden pattern.

use regex::{Regex, RegexBuilder};

use crate::{
    documents::{Mistake, Problem, source},
    names::Diagnostic,
    text::line_at,
};

/// Enough to act on; the first already blocks.
const MAX_LINES_REPORTED: usize = 20;
const MAX_BYTES: usize = 2000;

/// A regular expression in which `^` and `$` match at every line.
#[derive(Debug, Clone)]
pub struct Pattern(Regex);

impl Pattern {
    pub(super) fn new(text: &str) -> Result<Self, Problem> {
        if text.len() > MAX_BYTES {
            return Err(Problem::new(Mistake::LongPattern { text: source::excerpt(text), limit: MAX_BYTES }));
        }
        RegexBuilder::new(text).multi_line(true).crlf(true).build().map(Self).map_err(|error| {
            let report = error.to_string();
            let cause = report.rsplit("error: ").next().unwrap_or_default();
            Problem::new(Mistake::NotRegex { text: source::excerpt(text), diagnostic: Diagnostic::new(cause) })
        })
    }

    pub fn as_str(&self) -> &str {
        self.0.as_str()
    }

    /// The first lines that match. No file counts as binary, and a byte order mark may be a lie, so the bytes are
    /// searched as the mark says, as they are, and with NUL bytes taken out.
    pub(super) fn lines_in(&self, content: &[u8]) -> Vec<usize> {
        let (declared, encoding, _) = encoding_rs::UTF_8.decode(content);
        let mut lines = self.lines_in_text(&declared);
        if lines.is_empty() && encoding != encoding_rs::UTF_8 {
            lines = self.lines_in_text(&String::from_utf8_lossy(content));
        }
        if lines.is_empty() && content.contains(&0) {
            lines = self.lines_in_text(&String::from_utf8_lossy(content).replace('\0', ""));
        }
        lines
    }

    fn lines_in_text(&self, text: &str) -> Vec<usize> {
        let starts = self.0.find_iter(text).take(MAX_LINES_REPORTED);
        let mut lines: Vec<_> = starts.map(|found| line_at(text.as_bytes(), found.start())).collect();
        lines.dedup();
        lines
    }
}

impl PartialEq for Pattern {
    fn eq(&self, other: &Self) -> bool {
        self.as_str() == other.as_str()
    }
}

impl Eq for Pattern {}
