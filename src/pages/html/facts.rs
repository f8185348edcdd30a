//! Front matter as facts to read.
//!
//! It goes line by line, since a YAML parser would drop comments, anchors and tags. Only the plainest quotes and lists
//! lose their marks, and all else stays as typed.

use super::node::{Element, Hidden, Node, push_words, unpadded};
use crate::language::phrase;

/// `yaml` starts with its opening `---`.
pub(super) fn facts(yaml: &str) -> Option<Node> {
    let mut fields: Vec<(&str, Vec<Node>)> = Vec::new();
    // In a block of text, `#` and `-` mean nothing.
    let mut is_block = false;
    for line in yaml.split('\n').filter(|line| !unpadded(line).is_empty()).skip(1) {
        let field = field(line);
        if field.is_some() || fields.is_empty() {
            fields.push((field.map_or("", |(name, _)| name), Vec::new()));
        }
        let (text, (_, nodes)) = (unpadded(field.map_or(line, |(_, value)| value)), fields.last_mut()?);
        nodes.extend((!nodes.is_empty()).then_some(Node::Space));
        if field.is_some() {
            is_block = matches!(text, "|" | "|-" | "|+" | ">" | ">-" | ">+");
        }
        match (is_block, field) {
            (true, Some(_)) => {}
            (true, None) => push_words(nodes, text),
            (false, _) => push_value(nodes, text),
        }
    }
    let fact = |(name, value)| {
        let name = Node::Element(Element::FactName, vec![Node::word(label(name))]);
        Node::Element(Element::Fact, vec![name, Node::Element(Element::FactValue, value)])
    };
    (!fields.is_empty()).then(|| Node::Element(Element::Facts, fields.into_iter().map(fact).collect()))
}

fn field(line: &str) -> Option<(&str, &str)> {
    let is_name = |name: &str| !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    line.split_once(':').filter(|(name, value)| is_name(name) && (value.is_empty() || value.starts_with([' ', '\t'])))
}

fn push_value(nodes: &mut Vec<Node>, text: &str) {
    let is_outside_quotes = |before: &str| ['"', '\''].iter().all(|it| before.matches(*it).count().is_multiple_of(2));
    let commented = text.strip_prefix('#').map(|comment| ("", comment));
    let commented = commented.or(text.split_once(" #").filter(|(before, _)| is_outside_quotes(before)));
    let value = unpadded(commented.map_or(text, |(value, _)| value));
    match items(value) {
        Some(items) => {
            for item in items {
                nodes.extend([Node::Element(Element::Code, vec![Node::word(item)]), Node::Space]);
            }
        }
        None => push_words(nodes, unquoted(value).unwrap_or(value)),
    }
    nodes.extend(commented.map(|(_, comment)| Node::hidden(Hidden::Comment, comment)));
}

fn items(value: &str) -> Option<Vec<&str>> {
    if let Some(item) = value.strip_prefix("- ") {
        return Some(vec![unquoted(unpadded(item))?]);
    }
    let items = value.strip_prefix('[')?.strip_suffix(']')?.split(',').map(unpadded);
    items.filter(|item| !item.is_empty()).map(unquoted).collect()
}

/// `None` unless the quotes, if there are any, only surround it.
fn unquoted(value: &str) -> Option<&str> {
    let inside = ['"', '\''].iter().find_map(|quote| value.strip_prefix(*quote)?.strip_suffix(*quote)).unwrap_or(value);
    (!inside.contains(['"', '\'', '\\'])).then_some(inside)
}

fn label(name: &str) -> &str {
    match name {
        "title" => phrase("field.title"),
        "capability" => phrase("field.capability"),
        "owner" => phrase("reading.owner"),
        "kind" => phrase("field.kind"),
        "risk" => phrase("field.risk"),
        "requirements" => phrase("field.requirements"),
        "sources" => phrase("field.sources"),
        "reverts" => phrase("field.reverts"),
        "implements" => phrase("field.implements"),
        "tasks" => phrase("field.tasks"),
        "depends_on" => phrase("field.depends-on"),
        "created" => phrase("field.created"),
        "scope" => phrase("field.scope"),
        other => other,
    }
}
