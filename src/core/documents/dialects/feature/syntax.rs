//! From a `.feature` file to the parser's tree.
//!
//! The parser's time grows with the square of the lines and of a run of blanks, and it refuses some files that runners
//! take. So it is given a skeleton: a bounded number of tidy lines, with no comment and nothing inside a doc string.

use gherkin::{Feature, GherkinEnv, LineCol};

use crate::{
    documents::{Mistake, Problem, source},
    text::single_spaced,
};

const MAX_LINES: usize = 5000;
const MAX_SKELETON_BYTES: usize = 1 << 20;
/// Over all attempts at one file.
const MAX_PARSED_BYTES: usize = 4 << 20;
/// No keyword is longer. The parser looks that far ahead, and would otherwise put a fault on a later line.
const KEYWORD_CHARS: usize = 48;
const FENCES: [&str; 2] = ["\"\"\"", "```"];

pub struct FeatureFile<'a> {
    pub feature: Feature,
    /// Every line but the comments, with its number.
    pub lines: Vec<(usize, &'a str)>,
    /// The number in the file of each line of the skeleton.
    numbers: Vec<usize>,
}

impl<'a> FeatureFile<'a> {
    /// `None` unless the text starts with a feature, or says which language one is in.
    pub fn parse(text: &'a str) -> Option<Result<Self, Problem>> {
        let is_preamble = |line: &&str| line.is_empty() || line.starts_with(['#', '@']);
        let mut start = text.lines().map(str::trim);
        let stated = start.clone().take_while(is_preamble).find_map(language);
        let language = stated.unwrap_or("en");
        let keyword = start.find(|line| !is_preamble(line))?.split_once(':')?.0;
        let is_feature =
            parse_in(language, &format!("{keyword:.KEYWORD_CHARS$}:")).is_ok_and(|it| it.keyword == keyword);
        (is_feature || stated.is_some()).then(|| Self::parse_whole(text, language))
    }

    fn parse_whole(text: &'a str, language: &str) -> Result<Self, Problem> {
        if !gherkin::is_language_supported(language) {
            return Err(Problem::new(Mistake::UnknownGherkinLanguage { text: source::excerpt(language) }));
        }
        source::check_lines(text)?;
        let (lines, mut skeleton) = skeleton(text)?;
        let (mut spent, mut doubted) = (0, None);
        loop {
            let input: String = skeleton.iter().map(|(_, line)| format!("{line:KEYWORD_CHARS$}\n")).collect();
            spent += input.len();
            let at = match parse_in(language, &input) {
                Ok(feature) => return Ok(Self { feature, lines, numbers: skeleton.iter().map(|it| it.0).collect() }),
                Err(line) => line.clamp(1, skeleton.len().max(1)) - 1,
            };
            // It refuses a description that starts like a keyword, as "Rules:" does. Only a description can start with `~`.
            match skeleton.get_mut(at) {
                Some((_, line)) if doubted < Some(at) && spent < MAX_PARSED_BYTES && !line.starts_with(['|', '@']) => {
                    line.insert(0, '~');
                    doubted = Some(at);
                }
                _ => {
                    let line = ragged_row(skeleton.get(..=at).unwrap_or_default()).or(skeleton.get(at).map(|it| it.0));
                    return Err(Problem::at(line.unwrap_or(1), Mistake::NotGherkin));
                }
            }
        }
    }

    pub fn line(&self, position: LineCol) -> usize {
        self.numbers.get(position.line.saturating_sub(1)).copied().unwrap_or(1)
    }
}

/// An error is the line of the fault, which the parser gives only as "Error at 3:1".
fn parse_in(language: &str, input: &str) -> Result<Feature, usize> {
    Feature::parse(input, GherkinEnv::new(language).map_err(|_| 1_usize)?).map_err(|error| {
        let message = error.to_string();
        message.split([' ', ':']).find_map(|word| word.parse().ok()).unwrap_or(1)
    })
}

fn language(comment: &str) -> Option<&str> {
    Some(comment.strip_prefix('#')?.trim().strip_prefix("language")?.trim().strip_prefix(':')?.trim())
}

type Numbered<T> = Vec<(usize, T)>;

/// The lines that are no comments, and those that the parser gets.
fn skeleton(text: &str) -> Result<(Numbered<&str>, Numbered<String>), Problem> {
    let (mut lines, mut skeleton, mut bytes) = (Vec::new(), Vec::new(), 0);
    let mut open: Option<(usize, &str)> = None;
    for (number, whole) in (1..).zip(text.lines()) {
        let line = whole.trim();
        let fence = FENCES.into_iter().find(|fence| line.starts_with(fence));
        let kept = match (open, fence) {
            _ if line.is_empty() || (open.is_none() && line.starts_with('#')) => continue,
            (Some((_, opening)), Some(fence)) if opening == fence => open.take().map(|_| fence.into()),
            (Some(_), _) => None,
            (None, Some(fence)) if !line[fence.len()..].contains(fence) => Some(open.insert((number, fence)).1.into()),
            (None, _) if line.starts_with('|') => Some(row(line)),
            (None, _) => Some(single_spaced(line)),
        };
        lines.push((number, whole));
        bytes += kept.as_ref().map_or(0, String::len);
        skeleton.extend(kept.map(|kept| (number, kept)));
        if lines.len() > MAX_LINES {
            return Err(Problem::new(Mistake::TooManyLines { limit: MAX_LINES }));
        } else if bytes > MAX_SKELETON_BYTES {
            return Err(Problem::new(Mistake::TooLarge { mebibytes: MAX_SKELETON_BYTES >> 20 }));
        }
    }
    open.map_or(Ok((lines, skeleton)), |(number, _)| Err(Problem::at(number, Mistake::UnclosedBlock)))
}

/// A table's row without what follows its last cell, and with each backslash that escapes nothing doubled.
fn row(line: &str) -> String {
    let (mut row, mut end, mut chars) = (String::new(), 0, line.chars().peekable());
    while let Some(c) = chars.next() {
        match c {
            '\\' => row.extend([c, chars.next_if(|next| matches!(next, 'n' | '|' | '\\')).unwrap_or(c)]),
            _ if c.is_whitespace() && row.ends_with(' ') => {}
            _ => row.push(if c.is_whitespace() { ' ' } else { c }),
        }
        end = if c == '|' { row.len() } else { end };
    }
    row.truncate(end);
    row
}

/// The parser puts this fault after the table.
fn ragged_row(skeleton: &[(usize, String)]) -> Option<usize> {
    let bars =
        |line: &str| line.starts_with('|').then(|| line.replace("\\\\", "").replace("\\|", "").matches('|').count());
    let mut pairs = skeleton.iter().zip(skeleton.iter().skip(1));
    pairs.find(|(above, row)| bars(&above.1).zip(bars(&row.1)).is_some_and(|(a, b)| a != b)).map(|(_, row)| row.0)
}
