//! Ids that start a heading, a list item, a paragraph or a table row. speccheck's specs are made of these.

use std::collections::{HashMap, HashSet};

use super::{
    Clause, Dialect, Specification,
    clause::spaced,
    outline::{Item, Outline},
    vocabulary,
};
use crate::{
    documents::{
        Mistake, Problem,
        inline::{self, Entry},
        markdown::{Block, Line},
    },
    names::Id,
};

pub(super) fn speccheck(outline: &Outline) -> Option<Specification> {
    let found = find(outline, |id| match id.as_str().as_bytes() {
        [kind, b'-', digit, ..] => b"RCIKET".contains(kind) && digit.is_ascii_digit(),
        _ => false,
    });
    let (criteria, requirements): (Vec<_>, Vec<_>) =
        found.current.into_iter().partition(|clause| clause.id.as_str().starts_with('T'));
    let (dialect, retired, notes) = (Dialect::SpecCheck, found.retired, found.notes);
    (!requirements.is_empty()).then(|| Specification {
        dialect,
        requirements,
        criteria,
        retired,
        notes,
        ..Default::default()
    })
}

#[derive(Default)]
pub(super) struct Found {
    pub current: Vec<Clause>,
    pub retired: Vec<Clause>,
    pub notes: Vec<Problem>,
}

/// The first declaration of each wanted id. Later ones, as in a traceability table, only refer to it.
pub(super) fn find(outline: &Outline, is_wanted: impl Fn(&Id) -> bool) -> Found {
    let (mut found, mut seen) = (Found::default(), HashMap::new());
    for (index, section) in outline.sections.iter().enumerate() {
        let mut declarations = Vec::new();
        if let Some(it) = read_id(section.title).filter(|it| is_wanted(&it.id)) {
            declarations.push((Clause::titled(it.id, section.line, it.rest, section.own), it.is_struck));
        }
        for (at, line) in section.own.iter().enumerate().filter(|(_, line)| line.block == Block::Prose) {
            let text = line.text();
            let is_row = text.starts_with('|');
            let may_declare =
                line.is_item() || line.after_gap || at == 0 || text.starts_with("**") || text.contains('|');
            let lead = if is_row { in_row(text) } else { leading_id(text).filter(|_| may_declare) };
            let Some(it) = lead.filter(|it| is_wanted(&it.id)) else { continue };
            let text = if is_row { cells(it.rest) } else { spaced(it.rest, paragraph(&section.own[at..], &is_wanted)) };
            declarations.push((Clause::new(it.id, line.number, "", &text), it.is_struck));
        }
        let mut here = HashSet::new();
        for (clause, is_struck) in declarations {
            let (first_section, first_line) = *seen.entry(clause.id.clone()).or_insert((index, clause.line));
            if first_line == clause.line {
                if is_struck { &mut found.retired } else { &mut found.current }.push(clause);
            } else if first_section == index && here.insert(clause.id.clone()) {
                let message = Mistake::Redeclared { id: clause.id, first: first_line };
                found.notes.push(Problem::at(clause.line, message));
            }
        }
    }
    found
}

/// A line and those that go on from it, up to the next declaration.
fn paragraph<'l, 'a>(lines: &'l [Line<'a>], is_wanted: impl Fn(&Id) -> bool) -> &'l [Line<'a>] {
    let indent = lines.first().map_or(0, Line::indent);
    let goes_on = |line: &&Line| {
        let is_wrapped = line.block == Block::Prose && !line.after_gap && !line.is_item();
        let declares = line.declares() && leading_id(line.text()).is_some_and(|it| is_wanted(&it.id));
        (line.indent() > indent || is_wrapped) && !declares
    };
    lines.get(..1 + lines.iter().skip(1).take_while(goes_on).count()).unwrap_or_default()
}

pub(super) struct Lead<'a> {
    pub id: Id,
    pub rest: &'a str,
    pub is_struck: bool,
    /// Whether emphasis, brackets or punctuation part the id from the rest.
    stands_apart: bool,
}

/// The id that `text` declares, as opposed to one that merely starts a sentence.
pub(super) fn leading_id(text: &str) -> Option<Lead<'_>> {
    read_id(text).filter(|lead| lead.stands_apart)
}

/// The id that each item of a list gives itself. A lone `**HTTP-404**:` among items without ids is only a word.
pub(super) fn own_ids<'a>(items: &[&Item<'a>]) -> Vec<Option<Lead<'a>>> {
    let letters = |lead: &Lead| lead.id.as_str().chars().take_while(char::is_ascii_alphabetic).collect::<String>();
    let leads: Vec<_> = items.iter().map(|item| leading_id(item.first)).collect();
    let mut counts: HashMap<String, usize> = HashMap::new();
    leads.iter().flatten().for_each(|lead| *counts.entry(letters(lead)).or_default() += 1);
    let all_have_one = leads.iter().all(Option::is_some);
    let is_id = |letters: String| all_have_one || ["AC", "AS", "REQ"].contains(&&*letters) || counts[&letters] > 1;
    leads.into_iter().map(|lead| lead.filter(|lead| is_id(letters(lead)))).collect()
}

fn read_id(text: &str) -> Option<Lead<'_>> {
    let text = text.trim_start_matches(|c: char| c == ' ' || is_pictogram(c));
    let bare = text.trim_start_matches(['*', '_', '`', '~', '[']);
    let opening = text.strip_suffix(bare)?;
    let head = Entry::read(bare)?.head;
    let letters = head.split(|c: char| c.is_ascii_digit()).next()?;
    let is_id = letters.starts_with(|c: char| c.is_ascii_alphabetic())
        && (letters.ends_with('-') || !letters.contains(char::is_lowercase))
        && head.trim_end_matches(|c: char| c.is_ascii_alphabetic()).len() + 1 >= head.len()
        && !inline::is_any_of(head, &["UTF-8", "UTF-16", "SHA-1", "SHA-256", "E2E", "S3", "P0", "P1", "P2", "P3"]);
    let after = bare.strip_prefix(head)?;
    let unmarked = after.trim_start_matches(['*', '_', '`', '~', ']', ' ']);
    let is_tagged = unmarked.starts_with(['(', '[']) && Entry::read(bare)?.separator.is_some();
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

/// The id that is all of a row's first cell, and the other cells.
fn in_row(row: &str) -> Option<Lead<'_>> {
    let (first, rest) = row.strip_prefix('|')?.split_once('|')?;
    let lead = read_id(first.trim()).filter(|lead| lead.rest.is_empty() || lead.rest.starts_with('('))?;
    Some(Lead { rest, ..lead })
}

fn cells(row: &str) -> String {
    row.trim().trim_end_matches('|').split_whitespace().collect::<Vec<_>>().join(" ")
}
