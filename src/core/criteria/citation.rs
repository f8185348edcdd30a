//! Finds the criterion ids that tests cite.

use std::collections::BTreeSet;

use super::{
    TestCase,
    key::{Table, WordsKey},
};
use crate::names::Id;

/// The most parts that an id can have and still be found in a name.
const MAX_PARTS: usize = 10;

/// A run of letters and digits.
struct IdPart<'a> {
    text: &'a str,
    /// What stands between it and the part before.
    gap: &'a str,
}

impl IdPart<'_> {
    fn is_joined(&self) -> bool {
        matches!(self.gap, "" | "-" | "_" | ".")
    }

    fn has_digit(&self) -> bool {
        self.text.bytes().any(|byte| byte.is_ascii_digit())
    }
}

pub(super) fn table(cases: &[TestCase]) -> Table<usize> {
    let mut entries = Vec::new();
    for (position, case) in cases.iter().enumerate() {
        entries.extend(case.cites.iter().map(|id| (stated(id), position)));
        for text in [&*case.name, &*case.class] {
            possible_ids(text, |key| entries.push((key, position)));
        }
    }
    Table::new(entries)
}

pub(super) fn look_up(table: &Table<usize>, id: &Id) -> BTreeSet<usize> {
    table.get(stated(id)).chain(table.get(written(id))).collect()
}

/// The key that [`possible_ids`] emits where a text holds this id.
pub fn written(id: &Id) -> u64 {
    WordsKey::of(id.as_str().split(['-', '_', '.']))
}

/// The key of an id in `TestCase::cites`. It starts with an extra word, so that no id found in a name has it.
fn stated(id: &Id) -> u64 {
    WordsKey::of([":", id.as_str()])
}

/// Emits every run of parts that could be a whole id. It starts with a letter and holds a digit: ids such as `1.2`
/// or `LOGIN` turn up in names by chance.
pub fn possible_ids(text: &str, mut emit: impl FnMut(u64)) {
    if !text.bytes().any(|byte| byte.is_ascii_digit()) {
        return;
    }
    let parts = parts(text);
    let capitals: Vec<String> = parts.iter().map(|part| part.text.to_ascii_uppercase()).collect();
    for (first, start) in parts.iter().enumerate() {
        // `AUTH-1` is only the end of `REQ-AUTH-1`.
        let follows_prefix = start.gap == "-"
            && first.checked_sub(1).is_some_and(|before| parts[before].text == capitals[before])
            && !parts[first - 1].text.bytes().all(|byte| byte.is_ascii_digit());
        if follows_prefix || !start.text.starts_with(|c: char| c.is_ascii_alphabetic()) {
            continue;
        }
        let (mut key, mut has_digit) = (WordsKey::default(), false);
        for (at, part) in parts.iter().enumerate().skip(first).take(MAX_PARTS) {
            key.push(&capitals[at]);
            has_digit |= part.has_digit();
            let next = parts.get(at + 1).filter(|next| next.is_joined());
            if has_digit && !next.is_some_and(lengthens_id) {
                emit(key.value());
            }
            if next.is_none() {
                break;
            }
        }
    }
}

/// Whether a part makes the id before it a longer one, as in `AC-1.2`, `ac_1_2` and `AC-1-B`.
fn lengthens_id(next: &IdPart<'_>) -> bool {
    next.text.bytes().all(|byte| byte.is_ascii_digit()) || (next.text.len() == 1 && next.gap != "_")
}

/// Splits at punctuation, and at the changes of case in `TestAC_1Works`.
fn parts(text: &str) -> Vec<IdPart<'_>> {
    let mut parts = Vec::new();
    let mut rest = text;
    while let Some(start) = rest.find(char::is_alphanumeric) {
        let (gap, from_word) = rest.split_at(start);
        let bytes = from_word.as_bytes();
        let is_hump = |at: usize| match bytes.get(at.wrapping_sub(1)..) {
            Some([b'a'..=b'z', b'A'..=b'Z', ..] | [b'0'..=b'9', b'A'..=b'Z', b'a'..=b'z', ..]) => true,
            // Japanese and Chinese titles put no space around an id.
            Some([before, here, ..]) => before.is_ascii() != here.is_ascii(),
            _ => false,
        };
        let end = from_word.char_indices().find(|&(at, c)| !c.is_alphanumeric() || is_hump(at));
        let (word, after) = from_word.split_at(end.map_or(from_word.len(), |(at, _)| at));
        parts.push(IdPart { text: word, gap });
        rest = after;
    }
    parts
}
