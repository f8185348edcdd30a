//! A source file, and the small ways in which it can be broken.
//!
//! Inside functions, operators are swapped, conditions negated, numbers raised by one, booleans flipped and calls
//! removed. In a language with a switch, each function can also hand back another value of the same type. Rust's macro
//! arguments, `const fn` and `#[cfg(test)]` items are left alone. Tests, examples and vendored code are known by their
//! paths.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    ops::Range,
    path::Path,
};

use bstr::ByteSlice;
use gix_imara_diff::{Algorithm, Diff, InternedInput};
use tree_sitter::{Node, Parser};

use super::{
    MutationError,
    body::{Body, after_prologue, unindented_lines},
    error::Result,
    languages::{Language, Operator, Rules, is_found},
};
use crate::{
    criteria::FileRole,
    names::{Digest, RepoPath},
    record::Edit,
    text::single_spaced,
};

/// How much of a line is shown on each side of an edit, and of the edit itself.
const SHOWN_BYTES: usize = 120;
/// A switch holds a copy of the code around its edit, so a long chain of operators would grow by its square.
const MAX_SWITCHED_BYTES: usize = 2000;

pub struct SourceFile {
    pub path: RepoPath,
    pub(super) text: Vec<u8>,
    pub(super) mutants: Vec<Mutant>,
    /// Whether it is only [watched](Self::watched).
    pub(super) is_watched: bool,
    pub(super) language: Language,
    pub(super) rules: &'static Rules,
    /// Where the first statement may go.
    pub(super) preamble_at: usize,
    /// Where indentation may be added, in a language in which that matters.
    pub(super) line_starts: Vec<usize>,
}

pub(super) struct Mutant {
    /// Counted from 1.
    pub line: usize,
    /// Stays the same while its function's name, its line and its edit do.
    pub fingerprint: u32,
    /// Whether it is the delivery's own. Any other is tried only to see what the tests make of those.
    pub is_own: bool,
    /// The code that a switch or a probe goes around.
    pub site: Range<usize>,
    pub change: Change,
}

pub(super) enum Change {
    Edit {
        range: Range<usize>,
        replacement: Vec<u8>,
        operator: &'static Operator,
    },
    /// The function hands back another value of the same type, or does not raise what it did.
    Result(Body),
}

/// A position in the walk over the syntax tree.
#[derive(Clone, Copy)]
struct WalkPosition<'a> {
    node: Node<'a>,
    parent: &'a str,
    function: Option<&'a [u8]>,
    statement: Option<Node<'a>>,
    /// The position among the mutants of the nearest function's result.
    result: Option<usize>,
}

impl Mutant {
    pub fn is_result(&self) -> bool {
        matches!(self.change, Change::Result(_))
    }

    /// Whether some test ought to notice it. Not so for the result of a function that returns nothing.
    pub fn is_a_fault(&self) -> bool {
        !matches!(&self.change, Change::Result(body) if !body.gives_a_value())
    }
}

impl SourceFile {
    /// Whether the file is product code in a known language.
    pub fn can_be(path: &RepoPath) -> bool {
        Language::of(path).is_some() && FileRole::of(path) == FileRole::Product
    }

    /// Whether tests may call this file's code through the one at `path`, and that can be watched.
    pub fn may_lie_behind(&self, path: &RepoPath) -> bool {
        self.rules.switch.is_some() && Language::of(path).is_some_and(|(language, _)| language == self.language)
    }

    /// A file that is not to be edited. Only the results that it hands to the tests are changed.
    pub fn watched(path: RepoPath, text: Vec<u8>) -> Result<Self> {
        let mut source = Self::read(path, text, b"")?;
        source.mutants.retain(Mutant::is_result);
        source.mutants.iter_mut().for_each(|mutant| mutant.is_own = false);
        Ok(Self { is_watched: true, ..source })
    }

    /// Its own mutants are those on the lines that `before` lacks.
    pub fn read(path: RepoPath, text: Vec<u8>, before: &[u8]) -> Result<Self> {
        let (language, grammar) =
            Language::of(&path).ok_or_else(|| MutationError(format!("{path} cannot be mutated")))?;
        let (rules, mut parser) = (language.rules()?, Parser::new());
        parser.set_language(&grammar).map_err(MutationError::of)?;
        let tree = parser.parse(&text, None).ok_or_else(|| MutationError(format!("{path} cannot be parsed")))?;
        let root = tree.root_node();
        let mutants = find(rules, root, &text, &changed_lines(before, &text));

        let preamble = rules.probe.as_ref().and_then(|probe| probe.preamble.as_ref());
        let is_followed = |node: &Node| preamble.is_some_and(|it| it.follows == node.kind());
        let preamble_at = match &rules.switch {
            Some(switch) => after_prologue(switch, root, &text).map_or(text.len(), |node| node.start_byte()),
            None => root.children(&mut root.walk()).find(is_followed).map_or(0, |node| node.end_byte()),
        };
        let is_indented = rules.switch.as_ref().is_some_and(|switch| switch.is_indented);
        let line_starts = if is_indented { unindented_lines(root, &text) } else { Vec::new() };
        Ok(Self { path, text, mutants, is_watched: false, language, rules, preamble_at, line_starts })
    }

    /// The whole file with the edit made, for a language with no switch.
    pub(super) fn mutated(&self, mutant: &Mutant) -> Vec<u8> {
        match &mutant.change {
            Change::Edit { range, replacement, .. } => self.rewritten([(range.clone(), replacement.as_slice())]),
            Change::Result(_) => self.text.clone(),
        }
    }

    fn rewritten<'a>(&self, edits: impl IntoIterator<Item = (Range<usize>, &'a [u8])>) -> Vec<u8> {
        let (mut text, mut copied) = (Vec::new(), 0);
        for (range, replacement) in edits {
            text.extend(self.text.get(copied..range.start).unwrap_or_default());
            text.extend(gap(&text, replacement));
            text.extend(replacement);
            copied = range.end;
        }
        text.extend(self.text.get(copied..).unwrap_or_default());
        text
    }

    pub(super) fn edit(&self, mutant: &Mutant) -> Edit {
        let (range, replacement) = match &mutant.change {
            Change::Edit { range, replacement, .. } => (range.clone(), replacement.as_slice()),
            Change::Result(body) => (body.function_at..body.function_at, &[][..]),
        };
        let (lead, trail) = surroundings(&self.text, &range);
        let line = |middle: &[u8]| {
            let (shown, cut) = middle.split_at(middle.len().min(SHOWN_BYTES));
            let whole = [lead, gap(lead, shown), shown, if cut.is_empty() { b"" } else { b"..." }, trail].concat();
            single_spaced(&whole.to_str_lossy())
        };
        let (before, after) = (line(&self.text[range]), line(replacement));
        let after = if mutant.is_result() { format!("{after} [with another result]") } else { after };
        Edit { path: self.path.clone(), line: mutant.line, before, after }
    }

    /// The text with a probe at each mutant's site, which makes the folder in `markers` that [`Self::marker`] names.
    pub(super) fn probed(&self, file: usize, markers: &Path) -> Vec<u8> {
        let mut insertions = BTreeMap::new();
        for (probe, mutant) in self.rules.probe.iter().flat_map(|it| self.mutants.iter().map(move |one| (it, one))) {
            let marker = quoted(&markers.join(Self::marker(file, mutant)));
            insertions.extend(probe.preamble.iter().map(|it| (self.preamble_at, it.text.clone())));
            insertions.insert(mutant.site.start, probe.before.replace("{marker}", &marker));
        }
        self.rewritten(insertions.iter().map(|(at, insertion)| (*at..*at, insertion.as_bytes())))
    }

    pub(super) fn marker(file: usize, mutant: &Mutant) -> String {
        format!("{file}_{}", mutant.site.start)
    }
}

/// As a string in any of the languages.
pub(super) fn quoted(path: &Path) -> String {
    serde_json::Value::from(path.to_string_lossy()).to_string()
}

fn find(rules: &'static Rules, root: Node<'_>, text: &[u8], changed: &BTreeSet<usize>) -> Vec<Mutant> {
    let (mut mutants, mut repeats) = (Vec::<Mutant>::new(), HashMap::new());
    let mut fingerprint = |parts: &[&[u8]]| {
        let name = Digest::of(parts.join(&0));
        let repeat: &mut u32 = repeats.entry(name).and_modify(|count| *count += 1).or_default();
        let [a, b, c, d, ..] = *name.as_bytes();
        u32::from_be_bytes([a, b, c, d]).wrapping_add(*repeat)
    };
    let mut pending = vec![WalkPosition { node: root, parent: "", function: None, statement: None, result: None }];
    while let Some(mut visit) = pending.pop() {
        let node = visit.node;
        if let Some(switch) = rules.switch.as_ref().filter(|_| lists(&rules.functions, node.kind())) {
            visit.result = None;
            if let Some((site, body)) = Body::of(switch, node, text) {
                let (lead, trail) = surroundings(text, &(node.start_byte()..node.start_byte()));
                let name = node.child_by_field_name("name").map(|name| &text[name.byte_range()]);
                let fingerprint = fingerprint(&name.map_or(vec![lead.trim(), trail.trim()], |name| vec![name]));
                let line = node.start_position().row + 1;
                let is_own = changed.range(line..=node.end_position().row + 1).next().is_some();
                visit.result = Some(mutants.len());
                mutants.push(Mutant { line, fingerprint, is_own, site, change: Change::Result(body) });
            }
        }
        if let Some(Mutant { change: Change::Result(body), .. }) = visit.result.and_then(|at| mutants.get_mut(at)) {
            rules.switch.iter().for_each(|switch| body.note_result(switch, node, text));
        }
        let is_prologue = visit.parent == "expression_statement"
            && rules.switch.as_ref().is_some_and(|switch| is_found(&switch.prologue, &text[node.byte_range()]));
        for operator in rules.operators.iter().filter(|_| visit.function.is_some() && !is_prologue) {
            let Some((site, edits)) = apply(rules, operator, visit, text) else { continue };
            let fits = rules.switch.is_none() || site.byte_range().len() <= MAX_SWITCHED_BYTES;
            for (edited, replacement) in edits.into_iter().filter(|_| fits) {
                let range = edited.byte_range();
                let (lead, trail) = surroundings(text, &range);
                let edit = &replacement[..replacement.len().min(SHOWN_BYTES)];
                let fingerprint = fingerprint(&[visit.function.unwrap_or_default(), lead.trim(), edit, trail.trim()]);
                let (line, change) = (edited.start_position().row + 1, Change::Edit { range, replacement, operator });
                mutants.push(Mutant {
                    line,
                    fingerprint,
                    is_own: changed.contains(&line),
                    site: site.byte_range(),
                    change,
                });
            }
        }
        pending.extend(children(rules, visit, text).into_iter().rev());
    }
    mutants
}

fn children<'a>(rules: &Rules, visit: WalkPosition<'a>, text: &'a [u8]) -> Vec<WalkPosition<'a>> {
    let WalkPosition { node, function, statement, result, .. } = visit;
    let name = node.child_by_field_name("name").map(|name| &text[name.byte_range()]);
    let function = if lists(&rules.functions, node.kind()) { name.or(function).or(Some(b"")) } else { function };
    let holds_statements = rules.probe.as_ref().is_some_and(|probe| lists(&probe.statements_in, node.kind()));
    let is_marked = |header: &[u8]| rules.skipped_headers.iter().any(|mark| header.contains_str(mark));

    let (mut found, mut cursor, mut under_mark) = (Vec::new(), node.walk(), false);
    let mut more = cursor.goto_first_child();
    while more {
        let child = cursor.node();
        if child.kind() == "attribute_item" {
            under_mark |= is_marked(&text[child.byte_range()]);
        } else if child.is_named() && !child.is_extra() {
            let header = child.child_by_field_name("name").map(|name| &text[child.start_byte()..name.start_byte()]);
            let is_skipped = std::mem::take(&mut under_mark)
                || header.is_some_and(is_marked)
                || [Some(child.kind()), cursor.field_name()].into_iter().flatten().any(|it| lists(&rules.skipped, it));
            if !is_skipped && !child.is_error() {
                let statement = if holds_statements { Some(child) } else { statement };
                found.push(WalkPosition { node: child, parent: node.kind(), function, statement, result });
            }
        }
        more = cursor.goto_next_sibling();
    }
    found
}

/// A node, and the text to put in its place.
type Rewrite<'a> = (Node<'a>, Vec<u8>);

/// The site to probe, and each edit that the operator makes there.
fn apply<'a>(
    rules: &Rules,
    operator: &Operator,
    WalkPosition { node, parent, statement, .. }: WalkPosition<'a>,
    text: &[u8],
) -> Option<(Node<'a>, Vec<Rewrite<'a>>)> {
    if !lists(&operator.nodes, node.kind()) || !(operator.parents.is_empty() || lists(&operator.parents, parent)) {
        return None;
    }
    let part = match operator.part.as_deref() {
        None => node,
        Some("first") => node.named_children(&mut node.walk()).find(|child| !child.is_extra())?,
        Some(field) => node.child_by_field_name(field)?,
    };
    if part.has_error() || lists(&operator.except, part.kind()) {
        return None;
    }
    let old = &text[part.byte_range()];
    let mut edits = match operator.becomes.as_deref() {
        Some("{next}") => {
            let number: u64 = old.replace("_", "").to_str().ok()?.parse().ok()?;
            vec![(part, number.checked_add(1)?.to_string().into_bytes())]
        }
        Some(template) => vec![(part, template.as_bytes().replace("{old}", old))],
        None => {
            let swap = |token: Node<'a>| Some((token, rules.swaps.get(token.kind())?.clone().into_bytes()));
            node.children(&mut node.walk()).filter(|child| !child.is_named()).filter_map(swap).collect()
        }
    };
    edits.retain(|(edited, replacement)| text[edited.byte_range()] != *replacement);
    Some((if rules.probe.is_none() { part } else { statement? }, edits))
}

/// A space, where two words would run together, as when `if(a)` becomes `if not (a)`.
pub(super) fn gap(before: &[u8], after: &[u8]) -> &'static [u8] {
    let is_word = |byte: Option<&u8>| byte.is_some_and(|byte| byte.is_ascii_alphanumeric() || *byte == b'_');
    if is_word(before.last()) && is_word(after.first()) { b" " } else { b"" }
}

fn lists(names: &[String], name: &str) -> bool {
    names.iter().any(|listed| listed == name)
}

/// What comes before `range` on its first line, and after it on its last.
fn surroundings<'a>(text: &'a [u8], range: &Range<usize>) -> (&'a [u8], &'a [u8]) {
    let lead = &text[range.start.saturating_sub(SHOWN_BYTES)..range.start];
    let trail = &text[range.end..text.len().min(range.end + SHOWN_BYTES)];
    (lead.rsplit_str("\n").next().unwrap_or(lead), trail.lines().next().unwrap_or(trail))
}

fn changed_lines(before: &[u8], after: &[u8]) -> BTreeSet<usize> {
    let mut input = InternedInput::default();
    input.update_before(before.lines());
    input.update_after(after.lines());
    let mut diff = Diff::compute(Algorithm::Histogram, &input);
    diff.postprocess_lines(&input);
    diff.hunks().flat_map(|hunk| hunk.after).map(|index| index as usize + 1).collect()
}
