//! Tells code from comments and strings.

use std::ops::Range;

use bstr::ByteSlice;

/// What stands for each byte of a string in [`LexedFile::bare`].
pub(super) const STRING: u8 = b'"';
/// How far ahead the end of a character or a regular expression is sought.
const MAX_LITERAL_BYTES: usize = 400;
/// A name is copied for each test and citation below it. One that is cut short here is found in no report.
const MAX_NAME_BYTES: usize = 1000;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Syntax {
    Rust,
    Python,
    /// JavaScript and TypeScript.
    Script,
    Go,
    Java,
}

impl Syntax {
    pub fn of(file_name: &[u8]) -> Option<Self> {
        Some(match file_name.rsplit_once_str(".")?.1 {
            b"rs" => Self::Rust,
            b"py" => Self::Python,
            b"js" | b"jsx" | b"mjs" | b"cjs" | b"ts" | b"tsx" | b"mts" | b"cts" => Self::Script,
            b"go" => Self::Go,
            b"java" => Self::Java,
            _ => return None,
        })
    }
}

pub(super) struct LexedFile<'a> {
    pub language: Syntax,
    pub text: &'a [u8],
    /// The text with each comment turned to spaces, and each string to [`STRING`]s.
    pub bare: Vec<u8>,
}

impl<'a> LexedFile<'a> {
    pub fn of(text: &'a [u8], language: Syntax) -> Self {
        let (mut bare, mut at) = (text.to_vec(), 0);
        if text.starts_with("\u{feff}".as_bytes()) {
            bare[..3].fill(b' ');
        }
        while let Some(ahead) = text[at..].iter().position(|byte| matches!(byte, b'/' | b'#' | b'"' | b'\'' | b'`')) {
            at += ahead;
            if let Some(length) = comment(&text[at..], language) {
                bare[at..at + length].iter_mut().filter(|byte| **byte != b'\n').for_each(|byte| *byte = b' ');
                at += length;
            } else if let Some(length) = string(&text[at..], &bare[..at], language) {
                bare[at..at + length].fill(STRING);
                at += length;
            } else {
                at += 1;
            }
        }
        Self { language, text, bare }
    }

    /// Whether the letter at `at` is in a comment or a string.
    pub fn is_prose(&self, at: usize) -> bool {
        self.bare.get(at) != self.text.get(at)
    }

    /// The first byte of code from `at` on.
    pub fn skip_blanks(&self, at: usize) -> usize {
        at + self.bare.iter().skip(at).take_while(|byte| byte.is_ascii_whitespace()).count()
    }

    /// The identifier that starts at `at`, which may be empty.
    pub fn word(&self, at: usize) -> &str {
        let rest = self.bare.get(at..).unwrap_or_default();
        rest[..rest.iter().take(MAX_NAME_BYTES).take_while(|&&byte| is_word(byte)).count()].to_str().unwrap_or_default()
    }

    /// The identifiers in a stretch of code, each with its offset.
    pub fn words(&self, range: Range<usize>) -> impl Iterator<Item = (usize, &str)> {
        let starts = range.filter(|&at| is_word(self.bare[at]) && (at == 0 || !is_word(self.bare[at - 1])));
        starts.map(|at| (at, self.word(at)))
    }

    /// The content of the string that starts at `at`, less its escapes, and where it ends.
    pub fn string(&self, at: usize) -> Option<(String, usize)> {
        let end = at + self.bare.get(at..)?.iter().take_while(|&&byte| byte == STRING).count();
        let inside = self.text.get(at + 1..end.checked_sub(1)?.min(at + 1 + MAX_NAME_BYTES))?.to_str_lossy();
        let mut chars = inside.chars();
        let plain = std::iter::from_fn(|| chars.next().and_then(|c| if c == '\\' { chars.next() } else { Some(c) }));
        Some((plain.collect(), end))
    }

    /// Widens a test to the comment lines right above it, from `floor` on, and to a comment that ends its last line.
    pub fn with_comments(&self, test: &Range<usize>, floor: usize) -> Range<usize> {
        let floor = floor.min(test.start);
        let line_start = |at: usize| self.text[floor..at].rfind_byte(b'\n').map_or(floor, |end| floor + end + 1);
        let mut start = test.start;
        if self.bare[line_start(start)..start].trim_ascii().is_empty() {
            start = line_start(start);
            while let Some(above) = start.checked_sub(1).filter(|&end| end >= floor).map(line_start) {
                if !self.bare[above..start].trim_ascii().is_empty() || self.text[above..start].trim_ascii().is_empty() {
                    break;
                }
                start = above;
            }
        }
        let rest = self.bare.iter().skip(test.end).take_while(|byte| b" \t;".contains(byte)).count();
        start..test.end + if self.text[..test.end].ends_with(b"\n") { 0 } else { rest }
    }
}

pub(super) fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'$' || !byte.is_ascii()
}

/// The length of the comment that `text` starts with.
fn comment(text: &[u8], language: Syntax) -> Option<usize> {
    let to_line_end = || text.find_byte(b'\n').unwrap_or(text.len());
    match (language, text) {
        (Syntax::Python, _) => text.starts_with(b"#").then(to_line_end),
        (_, [b'/', b'/', ..]) => Some(to_line_end()),
        (_, [b'/', b'*', ..]) => {
            let (mut depth, mut at) = (1_usize, 2);
            while depth > 0 && at < text.len() {
                (depth, at) = match &text[at..] {
                    [b'*', b'/', ..] => (depth - 1, at + 2),
                    [b'/', b'*', ..] if language == Syntax::Rust => (depth + 1, at + 2),
                    _ => (depth, at + 1),
                };
            }
            Some(at)
        }
        _ => None,
    }
}

/// The length of the string, character or regular expression that `text` starts with. `before` is the code so far.
fn string(text: &[u8], before: &[u8], language: Syntax) -> Option<usize> {
    let to_end = |length: Option<usize>| Some(length.unwrap_or(text.len()));
    let near = &text[..text.len().min(MAX_LITERAL_BYTES)];
    match (language, text) {
        (Syntax::Python | Syntax::Java, [b'"', b'"', b'"', ..] | [b'\'', b'\'', b'\'', ..]) => {
            to_end(quoted(text, 3, true))
        }
        (Syntax::Rust, [b'"', ..]) => {
            let hashes = before.iter().rev().take_while(|&&byte| byte == b'#').count();
            if !before[..before.len() - hashes].ends_with(b"r") {
                return to_end(quoted(text, 1, true));
            }
            let closing = [b"\"", &before[before.len() - hashes..]].concat();
            to_end(text[1..].find(&closing).map(|at| 1 + at + closing.len()))
        }
        (Syntax::Rust, [b'\'', b'\\', ..]) => quoted(near, 1, false),
        // Anything longer than one character is a lifetime.
        (Syntax::Rust, [b'\'', rest @ ..]) => {
            let (_, width, _) = rest.char_indices().next()?;
            (rest.get(width) == Some(&b'\'')).then_some(width + 2)
        }
        (Syntax::Go, [b'`', rest @ ..]) => to_end(rest.find_byte(b'`').map(|at| at + 2)),
        (Syntax::Script, [b'`', ..]) => to_end(template(text)),
        (Syntax::Script, [b'/', ..]) if expects_value(before) => regular_expression(near),
        // An apostrophe in the text of JSX.
        (Syntax::Script, [b'\'', ..])
            if before.last().is_some_and(u8::is_ascii_alphabetic) && !expects_value(before) =>
        {
            None
        }
        (_, [b'"' | b'\'', ..]) => quoted(text, 1, false),
        _ => None,
    }
}

/// The length of a string between two runs of `width` quotes, in which a backslash escapes.
fn quoted(text: &[u8], width: usize, spans_lines: bool) -> Option<usize> {
    let mut at = width;
    loop {
        match text.get(at..)? {
            rest if rest.starts_with(&text[..width]) => return Some(at + width),
            [b'\\', b'\r', b'\n', ..] => at += 3,
            [b'\\', ..] => at += 2,
            [b'\n', ..] if !spans_lines => return None,
            _ => at += 1,
        }
    }
}

/// A template may hold expressions, and those may hold templates.
fn template(text: &[u8]) -> Option<usize> {
    let (mut closers, mut at) = (vec![b'`'], 1);
    while let Some(&closer) = closers.last() {
        match (closer, text.get(at..)?) {
            (_, [b'\\', ..]) => at += 1,
            (_, [byte, ..]) if *byte == closer => drop(closers.pop()),
            (b'`', [b'$', b'{', ..]) => {
                closers.push(b'}');
                at += 1;
            }
            (b'}', [b'{', ..]) => closers.push(b'}'),
            (b'}', [quote @ (b'`' | b'"' | b'\''), ..]) => closers.push(*quote),
            _ => {}
        }
        at += 1;
    }
    Some(at)
}

/// Whether a value comes next, so that a slash is no division.
fn expects_value(before: &[u8]) -> bool {
    let before = before.trim_ascii_end();
    let keywords: [&[u8]; 4] = [b"return", b"=>", b"from", b"case"];
    before.last().is_none_or(|byte| b"(,=:[!&|?{;".contains(byte)) || keywords.iter().any(|it| before.ends_with(it))
}

fn regular_expression(text: &[u8]) -> Option<usize> {
    let (mut in_class, mut at) = (false, 1);
    loop {
        match text.get(at)? {
            b'\n' => return None,
            b'\\' => at += 1,
            b'/' if !in_class => return Some(at + 1),
            byte @ (b'[' | b']') => in_class = *byte == b'[',
            _ => {}
        }
        at += 1;
    }
}
