//! Ids that source files cite, and the tests that the citations stand in.
//!
//! No grammar is needed for that. `lexer` tells code from comments and strings, `braces`, `python` and `script` find
//! the tests in the code, and `join` finds those tests in a report.
//!
//! The scanners are written by hand because the verifier needs them, and it compiles no C and so has no tree-sitter.
//! `verify` stores the citations with the run, so the gate reads no source. A citation in or above the title of a
//! `describe` block stands in each of its tests. Any other outside a test binds nothing.
//!
//! | Language | What is a test |
//! |---|---|
//! | Rust | A function with an attribute such as `#[test]`, `#[tokio::test]` or `#[rstest]` |
//! | Python | A `test...` function or method |
//! | JavaScript, TypeScript | An `it(...)` or `test(...)` call, with modifiers such as `.each` |
//! | Go | A `Test...`, `Fuzz...` or `Example...` function, with all its subtests |
//! | Java | A method with `@Test`, `@ParameterizedTest` or `@RepeatedTest`, or a public `test...` one |

mod braces;
pub(crate) mod found;
mod join;
mod lexer;
mod python;
mod script;
#[cfg(test)]
mod tests;

use std::{
    collections::{BTreeSet, HashMap, HashSet},
    ops::{Range, RangeInclusive},
    slice,
};

use bstr::ByteSlice;
pub use found::{Citation, SourceTest};
pub use join::{CaseFinder, cite};
use regex::bytes::{Regex, RegexBuilder};

use self::{
    found::TestSpan,
    lexer::{LexedFile, Syntax},
};
use crate::{
    criteria::{citation, name::is_source_file},
    names::{Id, RepoPath},
};

/// Far above any id. It bounds the work done on a long run of letters.
const MAX_TOKEN_BYTES: usize = 200;
/// Past this many citations in a file, one on a block binds nothing.
const MAX_CITATIONS: usize = 100_000;

pub fn may_hold_tests(file: &RepoPath) -> bool {
    Syntax::of(file.file_name()).is_some()
}

/// Every test of a file, with its lines.
pub fn tests_in(file: &RepoPath, text: &[u8]) -> Vec<(SourceTest, RangeInclusive<usize>)> {
    let Some(language) = Syntax::of(file.file_name()) else { return Vec::new() };
    let text = without_bom(text);
    let line_ends: Vec<usize> = text.find_iter("\n").collect();
    let line = |at: usize| 1 + line_ends.partition_point(|&end| end < at);
    let spans = spans(&LexedFile::of(text, language), text).into_iter();
    spans.map(|TestSpan { range, test, .. }| (test, line(range.start)..=line(range.end.saturating_sub(1)))).collect()
}

/// A byte order mark would otherwise be read as the start of the first word.
fn without_bom(text: &[u8]) -> &[u8] {
    text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text)
}

/// Finds a set of ids in source files, and anything else that is shaped like one of them.
pub struct Scanner {
    /// Matches wherever such an id could start. Most files have no match, and cost nothing more.
    starts: Option<Regex>,
    ids: HashMap<u64, Id>,
    /// The letters that ids start with, such as `AC`.
    prefixes: HashSet<String>,
    /// All that comes before an id's first digit, such as `AC-AUTH-`.
    families: HashSet<String>,
}

impl Scanner {
    pub fn new<'a>(ids: impl IntoIterator<Item = &'a Id>) -> Result<Self, regex::Error> {
        let mut scanner =
            Self { starts: None, ids: HashMap::new(), prefixes: HashSet::new(), families: HashSet::new() };
        let mut starts = BTreeSet::new();
        for id in ids {
            scanner.ids.insert(citation::written(id), id.clone());
            // What follows a spec's name is sought too, so that an ambiguous citation is reported.
            let bare = id.as_str().split_once('.').map(|(_, bare)| bare);
            for text in [Some(id.as_str()), bare].into_iter().flatten() {
                let rest = text.trim_start_matches(|c: char| c.is_ascii_alphabetic());
                let prefix = text.strip_suffix(rest).unwrap_or_default();
                let next = match rest.as_bytes() {
                    _ if prefix.is_empty() => continue,
                    [] => continue,
                    [b'0'..=b'9', ..] => "[0-9]",
                    [_, b'0'..=b'9', ..] => "[-_.][0-9]",
                    _ => "[-_.]",
                };
                starts.insert((prefix, next));
                scanner.families.insert(family(text).to_owned());
            }
        }
        scanner.prefixes = starts.iter().map(|(prefix, _)| (*prefix).to_owned()).collect();
        let pattern = starts.iter().map(|(prefix, next)| format!("{prefix}{next}")).collect::<Vec<_>>().join("|");
        let compile = || RegexBuilder::new(&pattern).unicode(false).case_insensitive(true).build();
        Ok(Self { starts: (!starts.is_empty()).then(compile).transpose()?, ..scanner })
    }

    /// Whether a file of this name is source code.
    pub fn reads(file_name: &str) -> bool {
        const OTHERS: [&str; 16] =
            ["bash", "clj", "cxx", "erl", "ex", "h", "hpp", "hs", "lua", "m", "ml", "pl", "sql", "svelte", "tf", "zig"];
        is_source_file(file_name) || file_name.rsplit_once('.').is_some_and(|(_, end)| OTHERS.contains(&end))
    }

    pub fn is_declared(&self, id: &Id) -> bool {
        self.ids.contains_key(&citation::written(id))
    }

    /// Whether `id` starts as one of the ids does.
    pub fn resembles(&self, id: &Id) -> bool {
        id.as_str().split('-').next().is_some_and(|prefix| self.prefixes.contains(prefix))
    }

    /// The citations in comments, in strings and in the names of tests, in the order of the text.
    pub fn scan(&self, path: impl FnOnce() -> RepoPath, text: &[u8]) -> Vec<Citation> {
        let text = without_bom(text);
        let mentions = self.mentions(text);
        if mentions.is_empty() || text.iter().take(1024).any(|&byte| byte == 0) {
            return Vec::new();
        }
        let file = path();
        let code = Syntax::of(file.file_name()).map(|language| LexedFile::of(text, language));
        let spans = code.as_ref().map(|code| spans(code, text)).unwrap_or_default();
        let blocks = code.as_ref().map(|code| blocks(code, text, &spans)).unwrap_or_default();
        let mut citations: Vec<Citation> = Vec::new();
        let (mut line, mut counted) = (1, 0);
        for Mention { token, id, is_literal } in mentions {
            let span = spans.get(spans.partition_point(|span| span.range.end <= token.start));
            let span = span.filter(|span| span.range.start <= token.start);
            let names_test =
                span.is_some_and(|it| (it.name_at..it.name_at + it.test.title.len()).contains(&(token.end - 1)));
            // In code, `T-1` is a subtraction.
            let is_prose = code.as_ref().is_none_or(|code| code.is_prose(token.start));
            if names_test || (is_literal && is_prose) {
                line += text[counted..token.start].find_iter("\n").count();
                counted = token.start;
                let block = blocks.get(blocks.partition_point(|(head, _)| head.end <= token.start));
                let tests = match (span, block) {
                    (Some(span), _) => slice::from_ref(span),
                    (_, Some((head, tests))) if head.start <= token.start && citations.len() < MAX_CITATIONS => tests,
                    _ => &[],
                };
                let tests = tests.iter().map(|span| Some(span.test.clone())).chain(tests.is_empty().then_some(None));
                citations.extend(tests.map(|test| Citation { file: file.clone(), line, id: id.clone(), test }));
            }
        }
        citations.dedup();
        citations
    }

    fn mentions(&self, text: &[u8]) -> Vec<Mention> {
        let is_part = |byte: &&u8| byte.is_ascii_alphanumeric() || b"-_.".contains(byte);
        let (mut mentions, mut from) = (Vec::new(), 0);
        while let Some(start) = self.starts.as_ref().and_then(|starts| starts.find_at(text, from)).map(|it| it.start())
        {
            let before = start.checked_sub(1).map_or(b' ', |before| text[before]);
            if before.is_ascii_alphanumeric() && !(before.is_ascii_lowercase() && text[start].is_ascii_uppercase()) {
                from = start + 1;
                continue;
            }
            let lead = text[from..start].iter().rev().take(MAX_TOKEN_BYTES).take_while(is_part).count();
            from = start + text[start..].iter().take(MAX_TOKEN_BYTES).take_while(is_part).count();
            let token = start - lead..from;
            let word = text[token.clone()].to_str().unwrap_or_default();
            let own = word[lead..].trim_end_matches(['-', '_', '.']);
            let letters = own.bytes().take_while(u8::is_ascii_alphabetic).count();
            let has_capitals = !own[..letters].contains(char::is_lowercase);
            let is_literal = has_capitals || (letters > 1 && own[letters..].starts_with('-'));
            let mut ids = Vec::new();
            citation::possible_ids(word, |key| ids.extend(self.ids.get(&key).cloned()));
            if ids.is_empty() {
                ids.extend(own.parse().ok().filter(|id| self.is_declared(id) && lead == 0));
            }
            if ids.is_empty() && !word[..lead].ends_with('-') {
                ids.extend(self.undeclared(own, has_capitals));
            }
            mentions.extend(ids.into_iter().map(|id| Mention { token: token.clone(), id, is_literal }));
        }
        mentions
    }

    /// The id that `word` starts with, if it is shaped like the declared ones.
    fn undeclared(&self, word: &str, has_capitals: bool) -> Option<Id> {
        let family = family(word);
        let number = &word[family.len()..];
        let hyphenated = family.replace('_', "-").to_ascii_uppercase();
        let (prefix, _) = hyphenated.split_once('-')?;
        let is_plain = has_capitals && family == hyphenated;
        let id = if is_plain && self.prefixes.contains(prefix) {
            word.to_owned()
        } else if self.families.contains(&hyphenated) {
            let rest = number.trim_start_matches(|c: char| c.is_ascii_digit() || "-_.".contains(c));
            hyphenated.clone() + &number.strip_suffix(rest)?.trim_end_matches(['-', '_', '.']).replace('_', ".")
        } else {
            return None;
        };
        // "K-1 folds" cites nothing.
        let digits = number.bytes().take_while(u8::is_ascii_digit).count();
        id.parse().ok().filter(|_| digits > usize::from(prefix.len() == 1))
    }
}

struct Mention {
    token: Range<usize>,
    id: Id,
    /// Whether it is written as an id, rather than as part of a function's name.
    is_literal: bool,
}

fn family(id: &str) -> &str {
    id.split(|c: char| c.is_ascii_digit()).next().unwrap_or_default()
}

/// The tests of a file in order, each with the comments right above it. None lies within another.
fn spans(code: &LexedFile, text: &[u8]) -> Vec<TestSpan> {
    let mut spans = match code.language {
        Syntax::Python => python::tests(code),
        Syntax::Script => script::tests(code),
        Syntax::Rust | Syntax::Go | Syntax::Java => braces::tests(code),
    };
    let mut floor = 0;
    for span in &mut spans {
        span.range = with_own_comments(code, text, &span.range, floor);
        floor = span.range.end;
    }
    spans
}

/// The head of each `describe` block in order, with the comments right above it, and the tests that the block holds.
fn blocks<'a>(code: &LexedFile, text: &[u8], spans: &'a [TestSpan]) -> Vec<(Range<usize>, &'a [TestSpan])> {
    let blocks = if code.language == Syntax::Script { script::tests_and_blocks(code).1 } else { Vec::new() };
    let mut floor = 0_usize;
    let with_tests = |script::Block { head, end }| {
        let [first, last] = [head.start, end].map(|at| spans.partition_point(|span| span.name_at < at));
        let start = with_own_comments(code, text, &head, floor.min(head.start)).start;
        floor = head.end;
        (start..head.end, spans.get(first..last).unwrap_or_default())
    };
    blocks.into_iter().map(with_tests).collect()
}

fn with_own_comments(code: &LexedFile, text: &[u8], range: &Range<usize>, floor: usize) -> Range<usize> {
    let whole = code.with_comments(range, floor);
    let above = text.get(whole.start..range.start).unwrap_or_default();
    if above.lines().any(starts_disabled_test) { range.start..whole.end } else { whole }
}

/// What a test that is commented out cites says nothing about the test below it.
fn starts_disabled_test(comment: &[u8]) -> bool {
    const STARTS: [&str; 11] = [
        "def test",
        "async def test",
        "it(",
        "it.each",
        "it.skip",
        "test(",
        "test.each",
        "test.skip",
        "[test]",
        "func Test",
        "@Test",
    ];
    let bare = comment.trim_start_with(|c| c.is_whitespace() || "/*#".contains(c));
    STARTS.iter().any(|start| bare.starts_with_str(start))
}
