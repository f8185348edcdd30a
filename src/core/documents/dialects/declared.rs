//! Ids that start a heading, a list item, a paragraph or a table row. speccheck's specs are made of these.

use std::collections::{HashMap, HashSet};

use super::{
    Clause, Dialect, Specification,
    clause::spaced,
    leading_id::{Lead, leading_id, read_id},
    outline::{ListItem, Outline},
};
use crate::{
    documents::{
        Mistake, Problem,
        markdown::{BlockKind, Line},
    },
    names::Id,
    text::single_spaced,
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
pub(super) struct Declarations {
    pub current: Vec<Clause>,
    pub retired: Vec<Clause>,
    pub notes: Vec<Problem>,
}

/// The first declaration of each wanted id. Later ones, as in a traceability table, only refer to it.
pub(super) fn find(outline: &Outline, is_wanted: impl Fn(&Id) -> bool) -> Declarations {
    let (mut found, mut seen) = (Declarations::default(), HashMap::new());
    for (index, section) in outline.sections.iter().enumerate() {
        let mut declarations = Vec::new();
        if let Some(it) = read_id(section.title).filter(|it| is_wanted(&it.id)) {
            declarations.push((Clause::titled(it.id, section.line, it.rest, section.own), it.is_struck));
        }
        for (at, line) in section.own.iter().enumerate().filter(|(_, line)| line.block == BlockKind::Prose) {
            let text = line.text();
            let is_row = text.starts_with('|');
            let may_declare =
                line.is_item() || line.after_gap || at == 0 || text.starts_with("**") || text.contains('|');
            let lead = if is_row { in_row(text) } else { leading_id(text).filter(|_| may_declare) };
            let Some(it) = lead.filter(|it| is_wanted(&it.id)) else { continue };
            let text = if is_row {
                single_spaced(it.rest.trim().trim_end_matches('|'))
            } else {
                spaced(it.rest, paragraph(&section.own[at..], &is_wanted))
            };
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
        let is_wrapped = line.block == BlockKind::Prose && !line.after_gap && !line.is_item();
        let declares = line.declares() && leading_id(line.text()).is_some_and(|it| is_wanted(&it.id));
        (line.indent() > indent || is_wrapped) && !declares
    };
    lines.get(..1 + lines.iter().skip(1).take_while(goes_on).count()).unwrap_or_default()
}

/// The id that each item of a list gives itself. A lone `**HTTP-404**:` among items without ids is only a word.
pub(super) fn own_ids<'a>(items: &[&ListItem<'a>]) -> Vec<Option<Lead<'a>>> {
    let letters = |lead: &Lead| lead.id.as_str().chars().take_while(char::is_ascii_alphabetic).collect::<String>();
    let leads: Vec<_> = items.iter().map(|item| leading_id(item.first)).collect();
    let mut counts: HashMap<String, usize> = HashMap::new();
    leads.iter().flatten().for_each(|lead| *counts.entry(letters(lead)).or_default() += 1);
    let all_have_one = leads.iter().all(Option::is_some);
    let is_id = |letters: String| all_have_one || ["AC", "AS", "REQ"].contains(&&*letters) || counts[&letters] > 1;
    leads.into_iter().map(|lead| lead.filter(|lead| is_id(letters(lead)))).collect()
}

/// The id that is all of a row's first cell, and the other cells.
fn in_row(row: &str) -> Option<Lead<'_>> {
    let (first, rest) = row.strip_prefix('|')?.split_once('|')?;
    let lead = read_id(first.trim()).filter(|lead| lead.rest.is_empty() || lead.rest.starts_with('('))?;
    Some(Lead { rest, ..lead })
}
