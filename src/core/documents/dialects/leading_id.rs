//! The id at the start of a line, and whether the line is struck out.

use super::vocabulary;
use crate::{
    documents::inline::{self, LabelledLine},
    names::Id,
};

/// An id, and the text that follows it.
pub(super) struct Lead<'a> {
    pub id: Id,
    pub rest: &'a str,
    pub is_struck: bool,
    /// Whether emphasis, brackets or punctuation separate the id from the rest.
    pub stands_apart: bool,
}

/// The id that `text` declares, as opposed to one that merely starts a sentence.
pub(super) fn leading_id(text: &str) -> Option<Lead<'_>> {
    read_id(text).filter(|lead| lead.stands_apart)
}

/// The id that starts `text`, whether or not it is set apart from the rest.
pub(super) fn read_id(text: &str) -> Option<Lead<'_>> {
    let text = text.trim_start_matches(|c: char| c == ' ' || is_pictogram(c));
    let bare = text.trim_start_matches(['*', '_', '`', '~', '[']);
    let opening = text.strip_suffix(bare)?;
    let head = LabelledLine::read(bare)?.head;
    let letters = head.split(|c: char| c.is_ascii_digit()).next()?;
    let is_id = letters.starts_with(|c: char| c.is_ascii_alphabetic())
        && (letters.ends_with('-') || !letters.contains(char::is_lowercase))
        && head.trim_end_matches(|c: char| c.is_ascii_alphabetic()).len() + 1 >= head.len()
        && !inline::is_any_of(head, &["UTF-8", "UTF-16", "SHA-1", "SHA-256", "E2E", "S3", "P0", "P1", "P2", "P3"]);
    let after = bare.strip_prefix(head)?;
    let unmarked = after.trim_start_matches(['*', '_', '`', '~', ']', ' ']);
    let is_tagged = unmarked.starts_with(['(', '[']) && LabelledLine::read(bare)?.separator.is_some();
    let separated = unmarked.strip_prefix([':', '：', '.', '-', '–', '—', '|']);
    // Marks right after the id close it; any further on belong to the text.
    let rest = separated.unwrap_or_else(|| after.trim_start_matches(['*', '_', '`', '~', ']']));
    let starts_sentence = ["FR-", "NFR-", "AC-"].contains(&letters) && rest.trim().starts_with(char::is_uppercase);
    Some(Lead {
        id: inline::id(head).filter(|_| is_id && inline::has_digit(head))?,
        rest: rest.strip_prefix("** ").unwrap_or(rest).trim(),
        is_struck: opening.contains("~~"),
        stands_apart: !opening.is_empty() || separated.is_some() || is_tagged || starts_sentence,
    })
}

/// Such as the tick that marks an item as done.
fn is_pictogram(c: char) -> bool {
    matches!(c, '\u{2300}'..='\u{2bff}' | '\u{fe0f}' | '\u{1f300}'..='\u{1faff}')
}

/// Whether all of it is struck out, but for a remark in brackets. Any other text after it may be the new wording.
pub(super) fn is_struck(text: &str) -> bool {
    let Some((_, after)) = text.strip_prefix("~~").and_then(|rest| rest.split_once("~~")) else { return false };
    let after = after.trim_matches([' ', '*', '_']);
    let remark = after.strip_prefix('(').and_then(|rest| rest.strip_suffix(')'));
    after.is_empty() || remark.is_some_and(|remark| !remark.contains(')') && !vocabulary::obliges(remark))
}
