//! Tests in JavaScript and TypeScript: calls such as `it("title", ...)`, within calls such as `describe(...)`.

use std::ops::Range;

use super::{
    found::{MAX_GROUPS, SourceTest, TestSpan},
    lexer::{LexedFile, STRING},
};

/// What may follow `test.` or `describe.` in a declaration. Hooks and steps declare nothing.
const MODIFIERS: [&str; 15] = [
    "concurrent",
    "describe",
    "each",
    "fail",
    "failing",
    "fails",
    "fixme",
    "for",
    "only",
    "parallel",
    "runIf",
    "sequential",
    "serial",
    "skip",
    "skipIf",
];
/// The modifiers that take a table or a condition before the title.
const WITH_ARGUMENT: [&str; 4] = ["each", "for", "runIf", "skipIf"];

/// A `describe` call.
pub(super) struct Block {
    /// From its start to the end of its title.
    pub head: Range<usize>,
    pub end: usize,
}

pub(super) fn tests(code: &LexedFile) -> Vec<TestSpan> {
    tests_and_blocks(code).0
}

pub(super) fn tests_and_blocks(code: &LexedFile) -> (Vec<TestSpan>, Vec<Block>) {
    let mut blocks = Vec::new();
    let closings = closings(&code.bare);
    let (mut spans, mut groups) = (Vec::<TestSpan>::new(), Vec::<(usize, String)>::new());
    for (start, word) in code.words(0..code.bare.len()) {
        let is_group = match word {
            "it" | "test" | "specify" | "xit" | "fit" | "xtest" => false,
            "describe" | "context" | "suite" | "xdescribe" | "fdescribe" => true,
            _ => continue,
        };
        if code.bare[..start].ends_with(b".") || spans.last().is_some_and(|test| start < test.range.end) {
            continue;
        }
        let Some(call) = call(code, &closings, start + word.len()) else { continue };
        groups.retain(|(end, _)| *end > start);
        if is_group || call.is_group {
            let title_end = code.string(call.title_at).map_or(call.title_at, |(_, end)| end);
            blocks.push(Block { head: start..title_end, end: call.end });
            groups.extend((groups.len() < MAX_GROUPS).then_some((call.end, call.title)));
        } else {
            let groups = groups.iter().map(|(_, title)| title.clone()).collect();
            let test = SourceTest { groups, title: call.title, aliases: Vec::new() };
            spans.push(TestSpan { range: start..call.end, name_at: call.title_at + 1, test });
        }
    }
    (spans, blocks)
}

struct TestCall {
    title: String,
    title_at: usize,
    end: usize,
    is_group: bool,
}

/// Reads what follows `test` or `describe`: any modifiers, then the arguments.
fn call(code: &LexedFile, closings: &[(usize, usize)], mut at: usize) -> Option<TestCall> {
    let after = |open: usize| closings.binary_search_by_key(&open, |pair| pair.0).ok().map(|found| closings[found].1);
    let mut is_group = false;
    while code.bare.get(code.skip_blanks(at)) == Some(&b'.') {
        at = code.skip_blanks(at) + 1;
        let modifier = Some(code.word(at)).filter(|word| MODIFIERS.contains(word) || *word == "todo")?;
        at += modifier.len();
        is_group |= modifier == "describe";
        if WITH_ARGUMENT.contains(&modifier) {
            // A type may come first, as in `each<Row>(rows)`.
            at += code.bare[at..].iter().take(200).position(|&byte| byte == b'(' || byte == STRING)?;
            at = after(at).or_else(|| Some(code.string(at)?.1))?;
        }
    }
    let open = code.skip_blanks(at);
    let (end, title_at) = (after(open)?, code.skip_blanks(open + 1));
    let title = match code.string(title_at) {
        Some((title, after)) if code.bare.get(code.skip_blanks(after)) == Some(&b'+') => title + "${}",
        Some((title, _)) => title,
        // A title that is computed could be anything.
        None if code.bare[open..end].contains(&b',') => "${}".into(),
        None => return None,
    };
    Some(TestCall { title, title_at, end, is_group })
}

/// For each opening parenthesis in order, its offset and the one after its partner.
fn closings(bare: &[u8]) -> Vec<(usize, usize)> {
    let (mut pairs, mut open) = (Vec::new(), Vec::new());
    for (at, &byte) in bare.iter().enumerate() {
        if byte == b'(' {
            open.push(pairs.len());
            pairs.push((at, bare.len()));
        } else if let Some(pair) = open.pop_if(|_| byte == b')') {
            pairs[pair].1 = at + 1;
        }
    }
    pairs
}
