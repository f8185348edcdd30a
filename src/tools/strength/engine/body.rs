//! A function's body, as far as is needed to watch and change what the function hands back.

use std::ops::Range;

use bstr::ByteSlice;
use tree_sitter::Node;

use super::languages::{Switch, is_found};

pub(super) struct Body {
    pub function_at: usize,
    /// The expressions whose values it hands back.
    pub results: Vec<Range<usize>>,
    /// Whether it is one expression with no braces.
    pub is_expression: bool,
    pub is_async: bool,
    /// Whether it has a `return` with a value, so that running off its end is a result too.
    pub returns: bool,
    pub return_type: Option<Range<usize>>,
}

impl Body {
    /// The code that the language's template goes around, and the body. `None` if there is none, or it would not fit.
    pub fn of(switch: &Switch, function: Node<'_>, text: &[u8]) -> Option<(Range<usize>, Self)> {
        let block = function.child_by_field_name("body").filter(|_| !function.has_error())?;
        let header = &text[function.start_byte()..block.start_byte()];
        let is_expression = !block.kind().ends_with("block");
        let site = match is_expression {
            true => block.byte_range(),
            false => {
                after_prologue(switch, block, text)?.start_byte()..block.end_byte() - usize::from(!switch.is_indented)
            }
        };
        // An indented block cannot open in the middle of a line, after a docstring.
        let is_mid_line = site.start > block.start_byte() && !indentation(text, site.start).1;
        let is_stub = text[site.clone()].trim() == b"...";
        if is_found(&switch.unwrapped, header) || (switch.is_indented && (is_mid_line || is_stub)) {
            return None;
        }
        let body = Self {
            function_at: function.start_byte(),
            results: Vec::from_iter(is_expression.then(|| site.clone())),
            is_expression,
            returns: false,
            is_async: header.split_str("(").next()?.contains_str("async "),
            return_type: function
                .child_by_field_name("return_type")
                .filter(|_| switch.results.is_empty())
                .map(|it| it.byte_range()),
        };
        Some((site, body))
    }

    /// Takes note of `node`, which lies in this function and in no inner one, if it hands a value back.
    pub fn note_result(&mut self, switch: &Switch, node: Node<'_>, text: &[u8]) {
        if switch.results.iter().any(|kind| kind == node.kind()) && !text[node.byte_range()].starts_with(b"yield from")
        {
            let value = node.named_children(&mut node.walk()).find(|child| !child.is_extra());
            self.returns |= value.is_some() && node.kind() == "return_statement";
            self.results.extend(value.map(|value| value.byte_range()));
        }
    }

    pub fn gives_a_value(&self) -> bool {
        !self.results.is_empty() || self.return_type.is_some()
    }
}

/// The first statement of a file or a block before which another may go.
pub(super) fn after_prologue<'a>(switch: &Switch, block: Node<'a>, text: &[u8]) -> Option<Node<'a>> {
    let is_prologue = |node: &Node<'_>| is_found(&switch.prologue, &text[node.byte_range()]);
    block.named_children(&mut block.walk()).find(|node| !node.is_extra() && !is_prologue(node))
}

/// The indentation of the line that holds `at`, and whether nothing else comes before `at` on it.
pub(super) fn indentation(text: &[u8], at: usize) -> (&[u8], bool) {
    let lead = &text[text[..at].rfind_byte(b'\n').map_or(0, |end| end + 1)..at];
    let width = lead.find_not_byteset(b" \t").unwrap_or(lead.len());
    (&lead[..width], width == lead.len())
}

/// Where the indentation of each line but the first ends, unless the line starts inside a string.
pub(super) fn unindented_lines(root: Node<'_>, text: &[u8]) -> Vec<usize> {
    let is_text = |node: Node<'_>| {
        node.kind().starts_with("string") || matches!(node.kind(), "escape_sequence" | "format_specifier")
    };
    let ends = text.find_iter("\n").filter(|&end| !root.descendant_for_byte_range(end, end + 1).is_some_and(is_text));
    ends.filter_map(|end| Some(end + 1 + text[end + 1..].find_not_byteset(b" \t")?)).collect()
}
