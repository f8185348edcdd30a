//! One file or requirement, before and after. It is made from stored bytes alone, so no attribute, filter or diff
//! driver has a say in what is shown.
//!
//! A file counts as binary if it holds a NUL byte and more than a tenth of it is not UTF-8. Whatever a limit keeps from
//! view is listed again beside the `approve` command and its question.

use std::{fmt, ops::Range, sync::Arc};

use bstr::ByteSlice;
use gix_imara_diff::{self as imara, Algorithm, InternedInput, Token};
use schemars::JsonSchema;
use serde::{Serialize, Serializer};

use super::{
    Tone,
    concern::{Callout, Concern},
};
use crate::{
    language::{listed, phrase},
    names::Digest,
    say,
    subject::Version,
    text::escape::{decoded, is_spelled_out, visible},
};

/// A larger file is not read.
pub const MAX_FILE_BYTES: usize = 8 << 20;
/// What a line costs beyond its text, so that a flood of empty lines is bounded too.
const BYTES_PER_LINE: usize = 32;
/// The most that is kept for syntax colours, of one side of a file and of one page.
const MAX_COLOURED_BYTES: usize = 256 << 10;
const MAX_COLOURED_BYTES_PER_PAGE: usize = 8 << 20;
const CONTEXT_LINES: usize = 3;

#[derive(Debug, Clone, Default, Serialize, JsonSchema)]
pub struct Diff {
    /// A path, or the name of a requirement.
    pub name: String,
    pub action: DiffAction,
    /// For a file of the change, what the signature binds.
    pub old: Option<Version>,
    pub new: Option<Version>,
    pub added: usize,
    pub removed: usize,
    pub callouts: Vec<Callout>,
    /// How to read it, where that is not plain.
    pub notes: Vec<String>,
    #[serde(rename = "diff", serialize_with = "unified")]
    #[schemars(with = "String")]
    pub lines: Vec<DiffLine>,
    /// Prose is shown whole, and code only around what changed.
    #[serde(skip)]
    pub is_prose: bool,
    /// Whether the page's budget kept some lines out.
    #[serde(skip)]
    pub is_cut: bool,
    /// The old text and the new, whole, for syntax colours.
    #[serde(skip)]
    pub sides: Option<Arc<[String; 2]>>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum DiffAction {
    Added,
    #[default]
    Changed,
    Removed,
    Unchanged,
}

#[derive(Debug, Clone)]
pub struct DiffLine {
    pub mark: LineMark,
    pub old: Option<usize>,
    pub new: Option<usize>,
    /// Bytes that are not UTF-8 are spelled out, as in `<0xE9>`.
    pub text: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum LineMark {
    Same,
    Added,
    Removed,
    Hunk,
    NoNewline,
}

/// How many bytes of diffs one page may show.
#[derive(Debug, Clone, Copy)]
pub struct PageBudget {
    per_file: usize,
    per_page: usize,
    spent: usize,
    kept_for_colours: usize,
    /// The key of the one file that is wanted, if the others are not.
    only: Option<Digest>,
}

/// Collects a diff's lines while there is room, and what must be said about them whether or not there is.
struct Writer<'a> {
    diff: &'a mut Diff,
    input: &'a InternedInput<&'a [u8]>,
    ending: &'static [u8],
    room: usize,
    is_full: bool,
    left_out: usize,
    invisible: Vec<usize>,
    undecodable: Vec<usize>,
}

impl Default for PageBudget {
    fn default() -> Self {
        Self::of(1 << 20, 16 << 20)
    }
}

impl PageBudget {
    fn of(per_file: usize, per_page: usize) -> Self {
        Self { per_file, per_page, spent: 0, kept_for_colours: 0, only: None }
    }

    pub fn none() -> Self {
        Self::of(0, 0)
    }

    /// As much as a phone shows with ease.
    pub fn desk() -> Self {
        Self::of(128 << 10, 1 << 20)
    }

    /// For a page that shows the file with this [key](Diff::key), and compares no other.
    pub fn only(key: Digest) -> Self {
        Self { only: Some(key), ..Self::of(MAX_FILE_BYTES, MAX_FILE_BYTES) }
    }

    fn keep_for_colours(&mut self, old: &[u8], new: &[u8]) -> Option<Arc<[String; 2]>> {
        let kept = self.kept_for_colours + old.len() + new.len();
        if !cfg!(feature = "desk")
            || old.len().max(new.len()) > MAX_COLOURED_BYTES
            || kept > MAX_COLOURED_BYTES_PER_PAGE
        {
            return None;
        }
        let sides = [old.to_str().ok()?.into(), new.to_str().ok()?.into()];
        self.kept_for_colours = kept;
        Some(Arc::new(sides))
    }

    fn cut_short(&self, left_out: usize) -> String {
        match (self.per_file >> 20, self.per_page >> 20) {
            (0, _) => say!("diff.too-long-for-page", left_out),
            (one, all) => say!("diff.cut-short", one, all, left_out),
        }
    }
}

impl Diff {
    /// Names it in an address, whatever characters its name has.
    pub fn key(&self) -> Digest {
        Digest::of(&self.name)
    }

    pub(crate) fn noting(mut self, note: &str) -> Self {
        self.notes.insert(0, note.into());
        self
    }

    /// `None` is a side on which it does not exist.
    pub(crate) fn prose(name: impl ToString, old: Option<&[u8]>, new: Option<&[u8]>, room: &mut PageBudget) -> Self {
        let action = DiffAction::of(old, new);
        let mut diff = Self { name: name.to_string(), action, is_prose: true, ..Self::default() };
        // A requirement's text stops short of its last line ending, and that line must not look changed for it.
        let ended = |text: Option<&[u8]>| match text.unwrap_or_default() {
            text @ ([] | [.., b'\n']) => text.to_vec(),
            text => [text, if text.contains_str("\r\n") { b"\r\n" } else { b"\n" }].concat(),
        };
        diff.compare(&ended(old), &ended(new), room);
        diff
    }

    /// The same lines, with none marked as added.
    pub(crate) fn unmarked(mut self) -> Self {
        self.lines.iter_mut().for_each(|line| line.mark = LineMark::Same);
        self
    }

    /// Fills in the lines.
    pub fn compare(&mut self, old: &[u8], new: &[u8], room: &mut PageBudget) {
        if room.only.is_some_and(|key| key != self.key()) {
            self.is_cut = true;
            return;
        }
        let input = InternedInput::new(old, new);
        let mut edits = imara::Diff::compute(Algorithm::Myers, &input);
        edits.postprocess_lines(&input);
        (self.added, self.removed) = (edits.count_additions() as usize, edits.count_removals() as usize);
        let span = |range: Range<u32>| range.start as usize..range.end as usize;
        let edits: Vec<_> = edits.hunks().map(|hunk| (span(hunk.before), span(hunk.after))).collect();

        // A carriage return is worth showing only where it tells lines apart.
        let is_crlf = |text: &[u8]| text.find_iter("\n").count() == text.find_iter("\r\n").count();
        let ending: &[u8] = if is_crlf(old) && is_crlf(new) { b"\r\n" } else { b"\n" };
        let allowed = (room.per_page - room.spent).min(room.per_file);
        let (invisible, undecodable) = Default::default();
        let mut writer = Writer {
            diff: self,
            input: &input,
            ending,
            room: allowed,
            is_full: false,
            left_out: 0,
            invisible,
            undecodable,
        };
        if writer.diff.is_prose {
            writer.stretch(&edits, 0..input.before.len(), 0);
        } else {
            let is_near = |one: &ReplacedLines, next: &ReplacedLines| next.0.start - one.0.end <= 2 * CONTEXT_LINES;
            edits.chunk_by(is_near).for_each(|near| writer.hunk(near));
        }
        room.spent += allowed - writer.room;
        writer.finish(room);
        if !self.is_prose && !self.lines.is_empty() {
            self.sides = room.keep_for_colours(old, new);
        }
    }

    pub(crate) fn call_out(&mut self, concern: Concern, text: impl Into<String>) {
        self.callouts.push(Callout { concern, text: text.into() });
    }

    /// The name of a requirement ends with the path of its file.
    pub(super) fn is_markdown(&self) -> bool {
        let extension = self.name.rsplit('.').next().unwrap_or_default();
        self.is_prose && ["md", "markdown"].iter().any(|it| extension.eq_ignore_ascii_case(it))
    }

    /// Whether some of the change is not in the lines.
    pub(crate) fn is_incomplete(&self) -> bool {
        self.callouts.iter().any(|callout| matches!(callout.concern, Concern::Binary | Concern::NotShown))
    }

    /// Its name, what happened to it, and by how many lines.
    pub(super) fn summary(&self) -> [String; 3] {
        [self.name.clone(), self.action.word().into(), format!("+{} -{}", self.added, self.removed)]
    }

    /// What is said above the lines, each with a tone and a label.
    pub(super) fn remarks(&self) -> impl Iterator<Item = (Tone, &str, &str)> {
        let callouts = self.callouts.iter().map(|it| (it.concern.tone(), it.concern.label(), it.text.as_str()));
        self.notes.iter().map(|note| (Tone::Plain, phrase("diff.note"), note.as_str())).chain(callouts)
    }
}

/// The lines that go, and those that take their place.
type ReplacedLines = (Range<usize>, Range<usize>);

impl Writer<'_> {
    fn hunk(&mut self, edits: &[ReplacedLines]) {
        let (Some(first), Some(last)) = (edits.first(), edits.last()) else { return };
        let (lead, tail) =
            (first.0.start.min(CONTEXT_LINES), (self.input.before.len() - last.0.end).min(CONTEXT_LINES));
        let (old, new) = (first.0.start - lead..last.0.end + tail, first.1.start - lead..last.1.end + tail);
        let place = |lines: &Range<usize>| format!("{},{}", lines.start + usize::from(!lines.is_empty()), lines.len());
        self.push(DiffLine {
            mark: LineMark::Hunk,
            old: None,
            new: None,
            text: format!("@@ -{} +{} @@", place(&old), place(&new)),
        });
        self.stretch(edits, old, new.start);
    }

    /// Writes the old lines `old`, with `edits` among them. The first of them is line `new` on the new side.
    fn stretch(&mut self, edits: &[ReplacedLines], old: Range<usize>, mut new: usize) {
        let mut at = old.start;
        for (gone, come) in edits.iter().cloned().chain([(old.end..old.end, 0..0)]) {
            (at..gone.start).zip(new..).for_each(|(old, new)| self.line(LineMark::Same, Some(old), Some(new)));
            (at, new) = (gone.end, come.end);
            gone.for_each(|old| self.line(LineMark::Removed, Some(old), None));
            come.for_each(|new| self.line(LineMark::Added, None, Some(new)));
        }
    }

    fn line(&mut self, mark: LineMark, old: Option<usize>, new: Option<usize>) {
        let token = |side: &[Token], at: Option<usize>| side.get(at?).copied();
        let Some(token) = token(&self.input.after, new).or(token(&self.input.before, old)) else { return };
        let whole = self.input.interner[token];
        let bytes = whole.strip_suffix(self.ending).unwrap_or(whole);
        let [old, new] = [old, new].map(|at| at.map(|at| at + 1));
        let text = decoded(bytes);
        if let (LineMark::Added, Some(number)) = (mark, new) {
            self.invisible.extend(text.contains(is_spelled_out).then_some(number));
            self.undecodable.extend((!bytes.is_utf8()).then_some(number));
        }
        self.push(DiffLine { mark, old, new, text });
        if bytes.len() == whole.len() {
            self.push(DiffLine {
                mark: LineMark::NoNewline,
                old: None,
                new: None,
                text: phrase("diff.no-newline-at-end").into(),
            });
        }
    }

    fn push(&mut self, line: DiffLine) {
        let cost = || visible(&line.text).len() + BYTES_PER_LINE;
        match (!self.is_full).then(cost).and_then(|cost| self.room.checked_sub(cost)) {
            Some(room) => {
                self.room = room;
                self.diff.lines.push(line);
            }
            None => {
                self.is_full = true;
                self.left_out += usize::from(!matches!(line.mark, LineMark::Hunk | LineMark::NoNewline));
            }
        }
    }

    fn finish(self, room: &PageBudget) {
        let Self { diff, is_full, left_out, invisible, undecodable, .. } = self;
        if is_full {
            diff.is_cut = true;
            diff.call_out(Concern::NotShown, room.cut_short(left_out));
        }
        if !invisible.is_empty() {
            let text = say!("diff.invisible-lines", lines = listed(invisible));
            diff.call_out(Concern::Invisible, text);
        }
        if !undecodable.is_empty() {
            let text = say!("diff.undecodable-lines", lines = listed(undecodable));
            diff.call_out(Concern::Undecodable, text);
        }
    }
}

/// Git takes one NUL byte for proof, which would let it hide a change to text. Here a tenth must be undecodable too.
pub fn is_binary(bytes: &[u8]) -> bool {
    let undecodable = || <[u8]>::utf8_chunks(bytes).map(|chunk| chunk.invalid().len()).sum::<usize>();
    bytes.contains(&0) && undecodable() > bytes.len() / 10
}

impl DiffAction {
    pub fn of<T: PartialEq>(old: Option<T>, new: Option<T>) -> Self {
        match (old, new) {
            (old, new) if old == new => Self::Unchanged,
            (None, _) => Self::Added,
            (_, None) => Self::Removed,
            _ => Self::Changed,
        }
    }

    pub(super) fn word(self) -> &'static str {
        match self {
            Self::Added => phrase("diff.added"),
            Self::Changed => phrase("diff.changed"),
            Self::Removed => phrase("diff.removed"),
            Self::Unchanged => phrase("diff.unchanged"),
        }
    }
}

impl LineMark {
    pub(super) fn sign(self) -> &'static str {
        match self {
            Self::Same => " ",
            Self::Added => "+",
            Self::Removed => "-",
            Self::Hunk => "",
            Self::NoNewline => "\\ ",
        }
    }
}

impl fmt::Display for DiffLine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.mark.sign(), self.text)
    }
}

fn unified<S: Serializer>(lines: &[DiffLine], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&lines.iter().map(|line| format!("{line}\n")).collect::<String>())
}
