//! One file or requirement: a typeset document with its source beside it, or else the lines of its diff.

use std::{fmt, sync::Arc};

use askama::Template;
use countersign_repo::threads;

use super::{
    highlight::Highlighter,
    hints::remove_hints,
    lines::{self, Colours},
    node::{self, Hidden, Node, hidden_in},
    redline::redline,
    text::shown,
    typeset::typeset,
};
use crate::{
    language::{listed, phrase},
    pages::{
        Tone,
        diff::{Diff, LineMark},
    },
    say,
};

/// The most Markdown that is typeset, of one document and of one page. Past that, the source is shown.
const MAX_TYPESET_BYTES: usize = 128 << 10;
const MAX_TYPESET_BYTES_PER_PAGE: usize = 512 << 10;

/// So many take longer to colour than a thread takes to start.
const MANY_FILES: usize = 4;

/// Renders the files of one page, within the limits that they share.
pub(super) struct FileRenderer<'a> {
    files_at: &'a str,
    highlighter: Highlighter,
    typeset_bytes: usize,
}

#[derive(Template)]
#[template(path = "files.html", config = "src/pages/html/askama.toml", whitespace = "suppress")]
struct HtmlFiles<'a> {
    id: &'a str,
    is_indexed: bool,
    whole_file_label: &'a str,
    source_label: &'a str,
    files: Vec<HtmlFile<'a>>,
}

struct HtmlFile<'a> {
    diff: &'a Diff,
    /// What must be said of the typesetting.
    remarks: Vec<(Tone, &'a str, String)>,
    /// Where all of it is, if it is cut short here. It opens in a tab of its own, since going back would load this page
    /// again, perhaps with content that was not read.
    address: Option<String>,
    document: Option<String>,
    is_source_open: bool,
    /// What only the source holds.
    source_note: &'a str,
    lines: String,
}

impl<'a> FileRenderer<'a> {
    pub fn new(files_at: &'a str) -> Self {
        Self { files_at, highlighter: Highlighter::default(), typeset_bytes: 0 }
    }

    /// Each file's id starts with `id`. After an index, the files that are called out come first.
    pub fn render(&mut self, id: &str, diffs: &[Diff], is_indexed: bool) -> Result<String, askama::Error> {
        let mut diffs: Vec<&Diff> = diffs.iter().collect();
        if is_indexed {
            diffs.sort_by_key(|diff| diff.callouts.iter().all(|it| it.concern.tone() == Tone::Plain));
        }
        let (highlighter, (first, second)) = (&self.highlighter, diffs.split_at(diffs.len() / 2));
        let colour = |diffs: &[&Diff]| Vec::from_iter(diffs.iter().map(|diff| colours(highlighter, diff)));
        let has_many = diffs.iter().filter(|diff| diff.sides.is_some() && !diff.is_markdown()).count() >= MANY_FILES;
        let (first, second) = threads::both(has_many, || colour(first), || colour(second));
        let files = diffs.into_iter().zip(first.into_iter().chain(second));
        let files = files.map(|(diff, colours)| self.file(diff, colours)).collect::<Result<_, _>>()?;
        let (whole_file_label, source_label) = (phrase("html.whole-file"), phrase("html.exact-source"));
        HtmlFiles { id, is_indexed, whole_file_label, source_label, files }.render()
    }

    fn file<'d>(&mut self, diff: &'d Diff, [old, new]: [Option<Arc<Colours>>; 2]) -> Result<HtmlFile<'d>, fmt::Error> {
        let address = (diff.is_cut && !self.files_at.is_empty()).then(|| format!("{}{}", self.files_at, diff.key()));
        let lines = lines::to_html(&diff.lines, [old.as_deref(), new.as_deref()])?;
        let mut file = HtmlFile {
            diff,
            remarks: Vec::new(),
            address,
            document: None,
            is_source_open: false,
            source_note: "",
            lines,
        };
        if !diff.is_markdown() || diff.lines.is_empty() {
            return Ok(file);
        }
        let Some((nodes, had_hints)) = self.document(diff) else {
            file.remarks.push((Tone::Plain, phrase("diff.note"), phrase("html.not-typeset").into()));
            return Ok(file);
        };
        let hidden = hidden_in(&nodes);
        if !hidden.is_empty() {
            let kinds = listed(hidden.into_iter().map(Hidden::label));
            file.remarks.push((Tone::Warning, phrase("html.hidden-text"), say!("html.holds-hidden-text", kinds)));
        }
        let mut is_marked = false;
        nodes.iter().for_each(|node| node.walk(&mut |node| is_marked |= matches!(node, Node::Only(..))));
        if is_compared(diff) && !is_marked {
            file.remarks.push((Tone::Warning, phrase("diff.note"), phrase("html.only-source-changed").into()));
            file.is_source_open = true;
        }
        if had_hints {
            file.source_note = phrase("html.with-hints");
        }
        Ok(HtmlFile { document: Some(node::to_html(&nodes)?), ..file })
    }

    /// The document, and whether a template's hints are left out of it. Part of a document is never typeset: what is
    /// missing could change how the rest reads.
    fn document(&mut self, diff: &Diff) -> Option<(Vec<Node>, bool)> {
        let side = |left_out: LineMark| {
            let lines = diff.lines.iter().filter(|line| line.mark != left_out);
            let text: String =
                lines.flat_map(|line| [line.text.strip_suffix('\r').unwrap_or(&line.text), "\n"]).collect();
            text.strip_prefix('\u{feff}').map(String::from).unwrap_or(text)
        };
        let (old, new) = (side(LineMark::Added), side(LineMark::Removed));
        let bytes = old.len().max(new.len());
        if diff.is_cut || bytes > MAX_TYPESET_BYTES || self.typeset_bytes + bytes > MAX_TYPESET_BYTES_PER_PAGE {
            return None;
        }
        self.typeset_bytes += bytes;
        let mut new = typeset(&new)?;
        let had_hints = remove_hints(&mut new);
        if !is_compared(diff) {
            return Some((new, had_hints));
        }
        let mut old = typeset(&old)?;
        remove_hints(&mut old);
        Some((redline(&old, &new), had_hints))
    }
}

/// Those of the old side, and of the new.
fn colours(highlighter: &Highlighter, diff: &Diff) -> [Option<Arc<Colours>>; 2] {
    let removed = diff.lines.iter().filter(|line| line.new.is_none()).filter_map(|line| line.old).collect();
    let numbers: [Vec<usize>; 2] = [removed, diff.lines.iter().filter_map(|line| line.new).collect()];
    [0, 1].map(|side| highlighter.colours(&diff.name, &diff.sides.as_ref()?[side], &numbers[side]))
}

/// Whether it has an earlier version that differs. A new document reads better with nothing marked.
fn is_compared(diff: &Diff) -> bool {
    let has = |mark| diff.lines.iter().any(|line| line.mark == mark);
    has(LineMark::Removed) || (has(LineMark::Added) && has(LineMark::Same))
}
