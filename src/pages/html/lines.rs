//! The exact lines of a diff, numbered and coloured.

use std::{
    collections::BTreeMap,
    fmt::{self, Write},
    ops::Range,
};

use super::text::shown;
use crate::pages::diff::{DiffLine, LineMark};

/// By a line's number, the colour of each of its bytes.
pub(super) type Colours = BTreeMap<usize, Vec<Syntax>>;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
#[cfg_attr(not(feature = "desk"), expect(dead_code, reason = "only the desk's build has colours"))]
pub(super) enum Syntax {
    #[default]
    Plain,
    Keyword,
    String,
    Comment,
    Constant,
    Function,
    Type,
}

/// `colours` are those of the old side and of the new.
pub(super) fn to_html(lines: &[DiffLine], colours: [Option<&Colours>; 2]) -> Result<String, fmt::Error> {
    let mut html = String::new();
    for (line, edited) in lines.iter().zip(edited_parts(lines)) {
        write!(html, r#"<div class="{}">"#, line.mark)?;
        for number in [line.old, line.new] {
            match number {
                Some(number) => write!(html, "<i>{number}</i>")?,
                None => html.push_str("<i></i>"),
            }
        }
        write!(html, "<b>{}</b>", line.mark.sign())?;
        // A line that wraps goes on from its own indent. That would move the tab stops.
        match (line.text.len() - line.text.trim_start_matches(' ').len()).div_ceil(4).min(4) {
            depth if depth == 0 || line.text.contains('\t') => html.push_str("<code>"),
            depth => write!(html, r#"<code class="in{depth}">"#)?,
        }
        let (side, number) = if line.new.is_some() { (colours[1], line.new) } else { (colours[0], line.old) };
        let colours = side.zip(number).and_then(|(side, number)| side.get(&number));
        write_text(&mut html, &line.text, colours.map_or(&[], Vec::as_slice), &edited)?;
        html.push_str("</code></div>");
    }
    Ok(html)
}

/// The text comes from the diff alone, so no colour can add to it or take from it.
fn write_text(html: &mut String, mut text: &str, colours: &[Syntax], edited: &Range<usize>) -> fmt::Result {
    let look = |at: usize| (colours.get(at).copied().unwrap_or_default(), edited.contains(&at));
    let mut start = 0;
    while !text.is_empty() {
        let length = text.char_indices().find(|(at, _)| look(start + at) != look(start));
        let (piece, rest) = text.split_at(length.map_or(text.len(), |(at, _)| at));
        match look(start) {
            (Syntax::Plain, false) => write!(html, "{}", shown(piece))?,
            (Syntax::Plain, true) => write!(html, r#"<span class="edited">{}</span>"#, shown(piece))?,
            (syntax, false) => write!(html, r#"<span class="{syntax}">{}</span>"#, shown(piece))?,
            (syntax, true) => write!(html, r#"<span class="{syntax} edited">{}</span>"#, shown(piece))?,
        }
        (text, start) = (rest, start + piece.len());
    }
    Ok(())
}

/// For each line, the part that differs from its counterpart, where lines are replaced one for one.
fn edited_parts(lines: &[DiffLine]) -> Vec<Range<usize>> {
    let mut parts = Vec::with_capacity(lines.len());
    let is_edit = |line: &DiffLine| matches!(line.mark, LineMark::Removed | LineMark::Added);
    for run in lines.chunk_by(|line, next| is_edit(line) && is_edit(next)) {
        let (old, new) = run.split_at(run.iter().take_while(|line| line.mark == LineMark::Removed).count());
        if old.len() == new.len() {
            let pairs: Vec<_> = old.iter().zip(new).map(|(old, new)| differing(&old.text, &new.text)).collect();
            parts.extend([0, 1].into_iter().flat_map(|side| pairs.iter().map(move |pair| pair[side].clone())));
        } else {
            parts.extend(run.iter().map(|_| 0..0));
        }
    }
    parts
}

/// What lies between the words that both start with and those that both end with, unless that is most of the line.
fn differing(old: &str, new: &str) -> [Range<usize>; 2] {
    let is_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_' || !byte.is_ascii();
    let [old_words, new_words] =
        [old, new].map(|text| text.as_bytes().chunk_by(|a, b| is_word(a) && is_word(b)).collect::<Vec<_>>());
    let pairs = old_words.iter().zip(&new_words);
    let lead = pairs.take_while(|(old, new)| old == new).count();
    let tail = old_words[lead..].iter().rev().zip(new_words[lead..].iter().rev()).take_while(|(old, new)| old == new);
    let tail: usize = tail.map(|(word, _)| word.len()).sum();
    let lead: usize = old_words[..lead].iter().map(|word| word.len()).sum();
    let indent = (old.len() - old.trim_start().len()).min(lead);
    if 4 * (lead + tail - indent) < old.len().min(new.len()) - indent {
        return [0..0, 0..0];
    }
    [old, new].map(|text| lead..text.len() - tail)
}
