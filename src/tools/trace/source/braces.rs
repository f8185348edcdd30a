//! Tests in Rust, Go and Java, where a header stands before each body in braces.

use std::ops::Range;

use super::{
    SourceTest,
    found::{MAX_GROUPS, TestSpan},
    join::NUMBERED,
    lexer::{LexedFile, Syntax},
};

enum Header<'a> {
    /// A module or a class.
    Group(&'a str),
    Test(TestSpan),
    Other,
}

pub(super) fn tests(code: &LexedFile) -> Vec<TestSpan> {
    let mut spans = Vec::new();
    let package = code.words(0..code.bare.len()).nth(1).filter(|_| code.language == Syntax::Go);
    let mut groups: Vec<&str> = package.map(|(_, name)| name).into_iter().collect();
    let (mut start, mut at, mut brackets) = (0, 0, 0_usize);
    while let Some(&byte) = code.bare.get(at) {
        at += 1;
        match byte {
            b'(' | b'[' => brackets += 1,
            b')' | b']' => brackets = brackets.saturating_sub(1),
            b';' if brackets == 0 => start = at,
            b'}' if brackets == 0 => {
                groups.pop();
                start = at;
            }
            b'{' if brackets == 0 => {
                match header(code, code.skip_blanks(start)..at - 1) {
                    Header::Group(name) if groups.len() < MAX_GROUPS => groups.push(name),
                    Header::Test(TestSpan { range, name_at, test }) => {
                        at = end_of_body(&code.bare, at);
                        let test = SourceTest { groups: groups.iter().map(|name| (*name).into()).collect(), ..test };
                        spans.push(TestSpan { range: range.start..at, name_at, test });
                    }
                    _ => at = end_of_body(&code.bare, at),
                }
                start = at;
            }
            _ => {}
        }
    }
    spans
}

/// The offset after the brace that closes the one just before `start`.
fn end_of_body(bare: &[u8], start: usize) -> usize {
    let mut depth = 1_usize;
    let closing = bare[start..].iter().position(|&byte| {
        depth = depth + usize::from(byte == b'{') - usize::from(byte == b'}');
        depth == 0
    });
    closing.map_or(bare.len(), |at| start + at + 1)
}

fn header<'a>(code: &'a LexedFile, range: Range<usize>) -> Header<'a> {
    let words: Vec<(usize, &str)> = code.words(range.clone()).collect();
    let found = match code.language {
        Syntax::Rust => rust(code, &words, range.start),
        Syntax::Go => go(code, &words),
        _ => java(code, &words, range.start),
    };
    found.unwrap_or(Header::Other)
}

fn test<'a>(start: usize, (name_at, name): (usize, &str), aliases: Vec<String>) -> Header<'a> {
    let test = SourceTest { groups: Vec::new(), title: name.into(), aliases };
    Header::Test(TestSpan { range: start..start, name_at, test })
}

/// A function is a test if an attribute's name says so, as `test`, `tokio::test`, `rstest` and `test_case` do.
fn rust<'a>(code: &LexedFile, words: &[(usize, &'a str)], start: usize) -> Option<Header<'a>> {
    let keyword = words.iter().position(|(_, word)| matches!(*word, "fn" | "mod"))?;
    let name = *words.get(keyword + 1)?;
    if words[keyword].1 == "mod" {
        return Some(Header::Group(name.1));
    }
    let is_attribute = |at: usize| code.bare[..at].ends_with(b"#[") || code.bare[..at].ends_with(b"::");
    let says_test = |word: &str| word.ends_with("test") || word.starts_with("test_") || word == "quickcheck";
    let is_test = words[..keyword].iter().any(|&(at, word)| says_test(word) && is_attribute(at));
    is_test.then(|| test(start, name, Vec::new()))
}

/// Go ends no statement with a semicolon, so the header starts at its last `func` that starts a line.
fn go<'a>(code: &LexedFile, words: &[(usize, &str)]) -> Option<Header<'a>> {
    let keyword = words.iter().rposition(|&(at, word)| word == "func" && code.bare[..at].ends_with(b"\n"))?;
    let is_called = |&&(at, word): &&(usize, &str)| code.bare.get(at + word.len()) == Some(&b'(');
    let name = *words.iter().skip(keyword + 1).find(is_called)?;
    let rest = ["Test", "Fuzz", "Example"].iter().find_map(|kind| name.1.strip_prefix(kind))?;
    (!rest.starts_with(char::is_lowercase) && name.1 != "TestMain").then(|| test(words[keyword].0, name, Vec::new()))
}

fn java<'a>(code: &LexedFile, words: &[(usize, &'a str)], start: usize) -> Option<Header<'a>> {
    let follows = |at: usize, mark: &[u8]| code.bare[..at].ends_with(mark);
    let declares =
        |&(at, word): &(usize, &str)| matches!(word, "class" | "interface" | "enum" | "record") && !follows(at, b".");
    let method = words.windows(2).find(|pair| pair[0].1 == "void").map(|pair| pair[1]);
    let Some(name) = method else {
        return Some(Header::Group(words.get(words.iter().position(declares)? + 1)?.1));
    };
    let annotations = || words.iter().filter(|(at, _)| *at < name.0 && (follows(*at, b"@") || follows(*at, b".")));
    let has = |wanted: &[&str]| annotations().any(|(_, word)| wanted.contains(word));
    let is_repeated = has(&["ParameterizedTest", "RepeatedTest", "TestTemplate"]);
    let display_name = annotations().find(|(_, word)| *word == "DisplayName");
    let shown = display_name.and_then(|(at, word)| code.string(code.skip_blanks(at + word.len() + 1)));
    let aliases = shown.map(|(text, _)| text).into_iter().chain(is_repeated.then(|| NUMBERED.into())).collect();
    let is_public_test = name.1.starts_with("test") && words.iter().any(|(_, word)| *word == "public");
    (is_repeated || has(&["Test", "Property"]) || is_public_test).then(|| test(start, name, aliases))
}
