//! A Markdown file as a flat run of blocks, so that one rule can speak of a heading, an item, a row or a paragraph.

use std::ops::Range;

use super::{
    leading_id::leading_id,
    outline::{is_criteria_label, is_label, item_start},
    vocabulary,
};
use crate::documents::{
    inline,
    markdown::{BlockKind, Line},
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Form {
    Heading(usize),
    /// Without its sub-items, which are blocks of their own.
    Item,
    Paragraph,
    TableHead,
    Row,
    Quote,
    /// One line of a fenced block.
    Code,
}

pub(super) struct Block<'a> {
    pub form: Form,
    pub line: usize,
    pub indent: usize,
    pub number: Option<usize>,
    /// Its first line, without bullet, bars or marks.
    pub first: &'a str,
    /// All of it, on one line.
    pub text: String,
    /// The indices of its lines.
    pub span: Range<usize>,
}

/// `is_read` lines never share a block with others.
pub(super) fn blocks<'a>(lines: &'a [Line<'a>], is_read: impl Fn(usize) -> bool) -> Vec<Block<'a>> {
    let is_rule = |row: &str| row.contains('|') && row.contains('-') && row.chars().all(|c| "|-: ".contains(c));
    let (mut blocks, mut in_table) = (Vec::<Block>::new(), false);
    for (at, line) in lines.iter().enumerate() {
        let text = line.text();
        in_table = is_rule(text) || (in_table && !line.after_gap && text.contains('|'));
        let is_tag = text.starts_with('<') && text.find('>') == Some(text.len() - 1);
        let cells = || text.trim_matches('|').trim();
        let (form, number, first) = match (line.block, line.heading(), item_start(line)) {
            (BlockKind::Divider, ..) => continue,
            (_, Some((level, title)), _) => (Form::Heading(level), None, title),
            _ if is_tag || !text.contains(char::is_alphanumeric) => continue,
            (BlockKind::Code { .. }, ..) => (Form::Code, None, text),
            (BlockKind::Quote, ..) => (Form::Quote, None, text.trim_start_matches(['>', ' ', '-'])),
            (.., Some((number, first))) => (Form::Item, number, first),
            _ if lines.get(at + 1).is_some_and(|next| is_rule(next.text())) => (Form::TableHead, None, cells()),
            _ if in_table || text.starts_with('|') => (Form::Row, None, cells()),
            _ => (Form::Paragraph, None, text),
        };
        let wraps = |above: &&mut Block| {
            matches!((above.form, form), (Form::Item | Form::Paragraph, Form::Paragraph) | (Form::Quote, Form::Quote))
                && !line.after_gap
                && is_read(above.line) == is_read(line.number)
                && !(above.span.len() == 1 && above.is_label())
                && !starts_afresh(first)
        };
        if let Some(above) = blocks.last_mut().filter(wraps) {
            above.text.extend([" ", first]);
            above.span.end = at + 1;
        } else {
            let (indent, text) = (line.indent(), first.to_owned());
            blocks.push(Block { form, line: line.number, indent, number, first, text, span: at..at + 1 });
        }
    }
    blocks
}

/// Whether a line starts something, although no empty line comes before it.
fn starts_afresh(text: &str) -> bool {
    let is_step = vocabulary::step(text).is_some() && !text.starts_with(char::is_lowercase);
    let is_named = text.starts_with("**") && (is_label(text) || field(text).is_some());
    is_step || is_named || is_criteria_label(text) || leading_id(text).is_some()
}

/// The name in `name: value` or in `**name** value`.
pub(super) fn field(text: &str) -> Option<&str> {
    const MAX_WORDS: usize = 4;
    let bold = || {
        text.strip_prefix("**")?.split_once("**").filter(|(_, rest)| rest.starts_with(" —") || rest.starts_with(" -"))
    };
    let (name, _) = bold().or_else(|| text.split_once([':', '：']))?;
    Some(name.trim_matches(inline::MARKS)).filter(|name| name.split_whitespace().count() <= MAX_WORDS)
}

impl Block<'_> {
    /// Whether it introduces what follows: it ends in a colon, or is all bold but for a remark in brackets.
    pub fn is_label(&self) -> bool {
        let text = self.text.as_str();
        let unremarked =
            text.rsplit_once("** (").filter(|_| text.ends_with(')')).and_then(|(it, _)| text.get(..it.len() + 2));
        is_label(unremarked.unwrap_or(text)) || is_criteria_label(text)
    }

    pub fn is_inside(&self, outer: &Self) -> bool {
        self.indent > outer.indent + 1
    }
}
