//! Markdown as a list of lines that keep their source characters.
//!
//! CommonMark decides what is a heading, a fence or a comment. The rest is read line by line, so that `__init__`
//! stays as typed and a label is still a label where CommonMark would fold it into the list item above.

use std::{borrow::Cow, ops::Range};

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag, TagEnd};

use super::{Mistake, Problem, inline, source};
use crate::text::line_at;

/// Far above real use. It bounds memory, which follows the number of lines rather than of bytes.
const MAX_LINES: usize = 500_000;
/// A heading is read again for each thing below it, and a section's is copied into each of its requirements.
const MAX_HEADING_BYTES: usize = 2000;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum BlockKind {
    /// A heading outside any list or quote. `underlined` is the form with `---` or `===` below it.
    Heading {
        level: usize,
        underlined: bool,
    },
    Prose,
    Quote,
    /// Inside a fenced block; `rules` if that is its tag.
    Code {
        rules: bool,
    },
    /// A fence, a horizontal rule or a heading's underline.
    Divider,
}

/// A line that holds something besides blanks and comments.
#[derive(Debug)]
pub struct Line<'a> {
    pub number: usize,
    /// Where it starts in the text.
    pub offset: usize,
    pub block: BlockKind,
    /// Whether an empty line comes before it.
    pub after_gap: bool,
    /// The line less its comments and its ending.
    pub source: Cow<'a, str>,
}

impl Line<'_> {
    /// What it says, without indentation, bullet, checkbox or heading marks.
    pub fn text(&self) -> &str {
        let text = self.source.trim();
        match self.block {
            BlockKind::Heading { underlined: false, .. } => heading_title(text),
            BlockKind::Prose => after_bullet(text).map_or(text, |item| checkbox(item).map_or(item, |(_, rest)| rest)),
            _ => text,
        }
    }

    /// Whether the line can declare anything. One in a fenced block or a quotation cannot.
    pub fn declares(&self) -> bool {
        matches!(self.block, BlockKind::Heading { .. } | BlockKind::Prose)
    }

    pub fn is_item(&self) -> bool {
        self.block == BlockKind::Prose && after_bullet(self.source.trim()).is_some()
    }

    pub fn is_checked(&self) -> bool {
        after_bullet(self.source.trim()).and_then(checkbox).is_some_and(|(checked, _)| checked)
    }

    pub fn indent(&self) -> usize {
        self.source.chars().take_while(|c| c.is_whitespace()).map(|c| if c == '\t' { 4 } else { 1 }).sum()
    }

    /// The level and title, if the writer meant a heading: `##Tasks` is one, and `Covers: REQ-1` above `---` is not.
    pub fn heading(&self) -> Option<(usize, &str)> {
        let text = self.source.trim();
        match self.block {
            BlockKind::Heading { underlined: true, .. } if text.contains(':') => None,
            BlockKind::Heading { level, .. } => Some((level, self.text())),
            BlockKind::Prose if text.starts_with("##") && self.indent() < 4 => {
                Some((text.bytes().take_while(|&byte| byte == b'#').count(), heading_title(text)))
            }
            _ => None,
        }
    }

    pub fn problem(&self, message: impl Into<Mistake>) -> Problem {
        Problem::at(self.number, message)
    }
}

/// Reads a document, or a part of one whose first line has the number `first`.
pub fn lines(text: &str, first: usize) -> Result<Vec<Line<'_>>, Problem> {
    source::check_lines(text)?;
    if (first - 1) + text.lines().count() > MAX_LINES {
        return Err(Problem::new(Mistake::TooManyLines { limit: MAX_LINES }));
    }
    let layout = Layout::of(text)
        .map_err(|(offset, mistake)| Problem::at(first - 1 + line_at(text.as_bytes(), offset), mistake))?;
    let lines = layout.lines(text, first);
    match lines.iter().find(|line| line.heading().is_some_and(|(_, title)| title.len() > MAX_HEADING_BYTES)) {
        Some(line) => Err(line.problem(Mistake::LongHeading { limit: MAX_HEADING_BYTES })),
        None => Ok(lines),
    }
}

/// Reads again a part of a document that has been read once. Most parts have no fence or comment, and need no parser.
pub fn reread(text: &str, first: usize) -> Vec<Line<'_>> {
    let may_hide = text.contains('<') || text.contains("```") || text.contains("~~~");
    may_hide.then(|| Layout::of(text).ok()).flatten().unwrap_or_default().lines(text, first)
}

/// Pairs each line with the one of `names` whose section it lies in. A section includes its heading.
pub fn in_sections<'l, 'a>(
    lines: &'l [Line<'a>],
    names: &'static [&'static str],
) -> impl Iterator<Item = (Option<&'static str>, &'l Line<'a>)> {
    let mut open: Option<(usize, &str)> = None;
    lines.iter().map(move |line| {
        if let Some((level, title)) = line.heading() {
            let named = names.iter().find(|name| inline::is_named(title, name));
            open = named.map(|&name| (level, name)).or(open.filter(|&(outer, _)| level > outer));
        }
        (open.map(|(_, name)| name), line)
    })
}

/// The text below the heading `name`, less comments.
pub(super) fn section_text(lines: &[Line], name: &'static [&'static str; 1]) -> String {
    let inside = in_sections(lines, name).filter_map(|(section, line)| section.map(|_| line));
    join(inside.skip(1).skip_while(|line| line.block == BlockKind::Divider && line.text().starts_with(['-', '='])))
}

pub(super) fn join<'l, 'a: 'l>(lines: impl IntoIterator<Item = &'l Line<'a>>) -> String {
    let mut text = String::new();
    for line in lines {
        if !text.is_empty() {
            text.push_str(if line.after_gap { "\n\n" } else { "\n" });
        }
        text.push_str(line.source.trim_end());
    }
    text
}

/// Where CommonMark sees something other than prose. Both lists are in the order of the text.
#[derive(Default)]
struct Layout {
    blocks: Vec<(Range<usize>, BlockKind)>,
    comments: Vec<Range<usize>>,
}

type Unclosed = (usize, Mistake);

impl Layout {
    fn of(text: &str) -> Result<Self, Unclosed> {
        let mut layout = Self::default();
        let mut depth = 0_usize;
        let mut fence = None;
        let mut last_raw_block = None;
        for (event, range) in Parser::new(text).into_offset_iter() {
            let source = text.get(range.clone()).unwrap_or_default();
            if depth == 0 {
                let is_raw = matches!(event, Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(_)) | Tag::HtmlBlock));
                last_raw_block = is_raw.then_some((range.start, source));
            }
            match &event {
                Event::Start(Tag::Heading { level, .. }) if depth == 0 => {
                    layout.heading(*level as usize, range.start, source);
                }
                Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(tag))) => {
                    let rules = tag.split_whitespace().next().is_some_and(|tag| tag.eq_ignore_ascii_case("rules"));
                    fence = Some(rules);
                    layout.blocks.push((range.start..range.start + 1, BlockKind::Divider));
                }
                Event::Text(_) => layout.blocks.extend(fence.map(|rules| (range, BlockKind::Code { rules }))),
                Event::End(TagEnd::CodeBlock) => {
                    layout
                        .blocks
                        .extend(fence.take().map(|_| (range.end.saturating_sub(1)..range.end, BlockKind::Divider)));
                }
                Event::Rule => layout.blocks.push((range, BlockKind::Divider)),
                Event::Start(Tag::HtmlBlock) => layout.html(range.start, source)?,
                Event::InlineHtml(_) if source.starts_with("<!--") => layout.comments.push(range),
                _ => {}
            }
            match event {
                Event::Start(_) => depth += 1,
                Event::End(_) => depth = depth.saturating_sub(1),
                _ => {}
            }
        }
        match last_raw_block {
            Some((start, block)) if swallows_what_follows(block) => Err((start, Mistake::UnclosedBlock)),
            _ => Ok(layout),
        }
    }

    fn heading(&mut self, level: usize, start: usize, source: &str) {
        let underline = source.trim_end().rfind('\n').map(|at| start + at + 1);
        self.blocks.push((start..start + 1, BlockKind::Heading { level, underlined: underline.is_some() }));
        self.blocks.extend(underline.map(|at| (at..at + 1, BlockKind::Divider)));
    }

    fn html(&mut self, start: usize, source: &str) -> Result<(), Unclosed> {
        let find = |from: usize, needle: &str| Some(from + source.get(from..)?.find(needle)?);
        let mut end = 0;
        while let Some(open) = find(end, "<!--") {
            end = 3 + find(open + 2, "-->").ok_or((start + open, Mistake::UnclosedComment))?;
            self.comments.push(start + open..start + end);
        }
        Ok(())
    }

    fn lines<'a>(&self, text: &'a str, first: usize) -> Vec<Line<'a>> {
        let mut blocks = self.blocks.iter().peekable();
        let mut comments = self.comments.as_slice();
        let (mut lines, mut end, mut after_gap) = (Vec::new(), 0, true);
        for (number, whole) in (first..).zip(text.split_inclusive('\n')) {
            let offset = end;
            end += whole.len();
            while blocks.next_if(|(range, _)| range.end <= offset).is_some() {}
            let source = uncommented(text, offset..offset + whole.trim_end_matches(['\r', '\n']).len(), &mut comments);
            let block = match (source.trim_start(), blocks.peek().filter(|(range, _)| range.start < end)) {
                ("", _) => {
                    after_gap = true;
                    continue;
                }
                (_, Some((_, code @ BlockKind::Code { .. }))) => *code,
                (visible, _) if visible.starts_with('>') => BlockKind::Quote,
                (_, found) => found.map_or(BlockKind::Prose, |(_, block)| *block),
            };
            lines.push(Line { number, offset, block, after_gap, source });
            after_gap = false;
        }
        lines
    }
}

/// The text of `line` outside `comments`. Those that end within it are taken off the front of `comments`.
fn uncommented<'a>(text: &'a str, line: Range<usize>, comments: &mut &[Range<usize>]) -> Cow<'a, str> {
    let mut kept = Cow::Borrowed("");
    let mut from = line.start;
    while let Some((comment, later)) = comments.split_first().filter(|(comment, _)| comment.start < line.end) {
        kept += text.get(from..comment.start).unwrap_or_default();
        from = from.max(comment.end);
        if comment.end > line.end {
            break;
        }
        *comments = later;
    }
    kept + text.get(from..line.end).unwrap_or_default()
}

fn swallows_what_follows(block: &str) -> bool {
    !matches!(Parser::new(&format!("{block}\n\n# next")).last(), Some(Event::End(TagEnd::Heading(_))))
}

fn heading_title(text: &str) -> &str {
    let title = text.trim_start_matches('#');
    let unclosed = title.trim_end_matches('#');
    if unclosed.ends_with([' ', '\t']) { unclosed.trim() } else { title.trim() }
}

fn after_bullet(text: &str) -> Option<&str> {
    let unnumbered = text.trim_start_matches(|c: char| c.is_ascii_digit());
    let rest = if unnumbered.len() < text.len() {
        unnumbered.strip_prefix(['.', ')'])?
    } else {
        text.strip_prefix(['-', '*', '+', '•', '◦', '▪', '·', '–', '—'])?
    };
    (rest.is_empty() || rest.starts_with(char::is_whitespace)).then(|| rest.trim_start())
}

fn checkbox(item: &str) -> Option<(bool, &str)> {
    let (mark, rest) = item.split_at_checked(3)?;
    matches!(mark, "[ ]" | "[x]" | "[X]").then(|| (mark != "[ ]", rest.trim_start()))
}
