//! From Markdown to a typeset document that leaves nothing out.
//!
//! It keeps track of how much of the source it has shown. Whatever the parser passes over, other than Markdown's own
//! marks, is shown in its place as hidden text. So it needs no list of the ways to hide something.

use std::ops::Range;

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use super::{
    facts::facts,
    node::{Element, Hidden, Node, push_words, unpadded},
};
use crate::documents::front_matter;

/// Deeper nesting would leave a phone no room for the words.
pub(super) const MAX_DEPTH: usize = 16;
const MARKS: &str = " \t\n#*_-+=<>|:[]!`~\\";
const KEYWORDS: [&str; 11] = ["GIVEN", "WHEN", "THEN", "AND", "BUT", "DADO", "DADA", "CUANDO", "ENTONCES", "Y", "PERO"];

struct Typesetter<'a> {
    source: &'a str,
    /// All before this offset has been shown.
    seen: usize,
    root: Vec<Node>,
    open: Vec<OpenElement<'a>>,
    is_in_table_head: bool,
}

struct OpenElement<'a> {
    element: Element,
    children: Vec<Node>,
    /// The marks of an emphasis that was probably not meant as one.
    kept_marks: &'a str,
}

/// `None` if it nests too deeply, or makes far more than it holds, as short rows under a very wide header do.
pub(super) fn typeset(text: &str) -> Option<Vec<Node>> {
    let (yaml, source, _) = front_matter::cut(text).unwrap_or((None, text, 1));
    let root = yaml.and_then(facts).into_iter().collect();
    let mut setter = Typesetter { source, seen: 0, root, open: Vec::new(), is_in_table_head: false };
    // Struck text and check boxes stay as typed: they would pass for the page's own marks and controls.
    let events = Parser::new_ext(source, Options::ENABLE_TABLES).into_offset_iter();
    for (count, (event, range)) in events.enumerate() {
        setter.event(event, range);
        if setter.open.len() > MAX_DEPTH || count > source.len() + 100 {
            return None;
        }
    }
    setter.catch_up(source.len());
    Some(with_criteria(setter.root))
}

impl<'a> Typesetter<'a> {
    fn event(&mut self, event: Event<'_>, range: Range<usize>) {
        let typed = self.source.get(range.clone()).unwrap_or_default();
        self.catch_up(if matches!(event, Event::End(_)) { range.end } else { range.start });
        let node = match event {
            Event::Start(Tag::HtmlBlock) => Node::Element(Element::Paragraph, vec![raw_html(typed)]),
            Event::End(TagEnd::HtmlBlock) | Event::Html(_) => return,
            Event::Start(tag) => return self.start(&tag, range),
            Event::End(_) => return self.end(),
            Event::InlineHtml(_) => raw_html(typed),
            Event::Code(code) => Node::Element(Element::Code, vec![Node::word(&code)]),
            // An entity stays as typed, which is how the gate reads it.
            Event::Text(text) => {
                self.seen = self.seen.max(range.end);
                return self.text(if unpadded(typed).is_empty() { &text } else { typed });
            }
            Event::SoftBreak if !starts_own_line(self.source.get(range.end..).unwrap_or_default()) => {
                return self.children().push(Node::Space);
            }
            Event::SoftBreak | Event::HardBreak => return self.children().push(Node::Break),
            Event::Rule => return self.children().push(Node::Rule),
            _ => return,
        };
        self.seen = self.seen.max(range.end);
        self.children().push(node);
    }

    fn start(&mut self, tag: &Tag<'_>, range: Range<usize>) {
        let element = match tag {
            Tag::Heading { level, .. } => Element::Heading(*level as usize),
            Tag::BlockQuote(_) => Element::Quote,
            Tag::CodeBlock(_) => Element::CodeBlock,
            Tag::List(None) => Element::Bullets,
            Tag::List(Some(_)) => Element::Numbers,
            Tag::Item => Element::Item,
            Tag::Table(_) => Element::Table,
            Tag::TableHead | Tag::TableRow => {
                self.is_in_table_head = *tag == Tag::TableHead;
                Element::Row
            }
            Tag::TableCell if self.is_in_table_head => Element::HeadCell,
            Tag::TableCell => Element::Cell,
            Tag::Emphasis => Element::Emphasis,
            Tag::Strong => Element::Strong,
            Tag::Link { .. } => Element::Link,
            Tag::Image { .. } => Element::Hidden(Hidden::Image),
            _ => Element::Paragraph,
        };
        let kept_marks = match element {
            Element::Emphasis => self.unmeant_marks(&range, 1),
            Element::Strong => self.unmeant_marks(&range, 2),
            _ => "",
        };
        let mut children = Vec::new();
        push_words(&mut children, kept_marks);
        if self.parent() == Some(Element::Numbers) {
            children.extend(self.number(range.start));
        }
        self.open.push(OpenElement { element, children, kept_marks });
    }

    fn end(&mut self) {
        let Some(OpenElement { mut element, mut children, kept_marks }) = self.open.pop() else { return };
        push_words(&mut children, kept_marks);
        match element {
            Element::Heading(_) => {
                wrap(children.first_mut(), Element::Id, is_id);
                join_tag_to_id(&mut children);
            }
            Element::Paragraph | Element::Item => {
                for line in children.split_mut(|node| *node == Node::Break) {
                    wrap(line.first_mut(), Element::Keyword, |word| KEYWORDS.contains(&word));
                }
                if element == Element::Item && matches!(children.first(), Some(Node::Element(Element::Keyword, _))) {
                    element = Element::Step;
                }
            }
            _ => {}
        }
        self.children().push(Node::Element(element, children));
    }

    fn text(&mut self, text: &str) {
        if self.parent() != Some(Element::CodeBlock) {
            return push_words(self.children(), text);
        }
        for line in text.split_inclusive('\n') {
            self.children().push(Node::word(line.trim_end_matches('\n')));
            self.children().extend(line.ends_with('\n').then_some(Node::Break));
        }
    }

    /// `2*3*4` must not read as 234, and `__init__` and `**/a/**` are names.
    fn unmeant_marks(&self, range: &Range<usize>, width: usize) -> &'a str {
        let part = |range: Range<usize>| self.source.get(range).unwrap_or_default();
        let (before, typed, after) = (part(0..range.start), part(range.clone()), part(range.end..self.source.len()));
        let is_unmeant = before.ends_with(|c: char| c.is_alphanumeric() || "/.".contains(c))
            || after.starts_with(char::is_alphanumeric)
            || typed.trim_start_matches('*').starts_with(['/', '.'])
            || (typed.starts_with("__") && !typed.contains(' '));
        typed.get(..width).filter(|_| is_unmeant).unwrap_or_default()
    }

    fn number(&mut self, start: usize) -> Option<Node> {
        let rest = self.source.get(start..)?.trim_start_matches([' ', '\t', '\n', '>']);
        let digits = rest.find(|c: char| !c.is_ascii_digit()).filter(|digits| *digits > 0)?;
        let number = rest.get(..=digits)?;
        self.seen = self.seen.max(self.source.len() - rest.len() + number.len());
        Some(Node::Element(Element::Number, vec![Node::word(number), Node::Space]))
    }

    /// Points out what lies between the last thing shown and `offset`.
    fn catch_up(&mut self, offset: usize) {
        let Some(skipped) = self.source.get(self.seen..offset) else { return };
        let says_something = |text: &&str| text.contains(|c| !MARKS.contains(c));
        let lines = skipped.split('\n').filter(says_something).collect::<Vec<_>>().join("\n");
        let text = unpadded(&lines);
        if text.is_empty() {
            self.seen = offset;
            return;
        }
        let (kind, text) = match self.parent() {
            Some(Element::Link | Element::Hidden(Hidden::Image)) => {
                let target = text.trim_start_matches(|c| MARKS.contains(c) && c != '[');
                (Hidden::Target, target.strip_prefix('(').and_then(|it| it.strip_suffix(')')).unwrap_or(target))
            }
            Some(Element::CodeBlock) => (Hidden::CodeLabel, text.trim_start_matches(['`', '~'])),
            Some(Element::Row | Element::Table) => (Hidden::Cells, text.trim_matches('|')),
            _ if text.contains("]:") => (Hidden::Definition, text),
            _ => (Hidden::Other, text),
        };
        let (parent, node) = (self.parent(), Node::hidden(kind, text));
        let node = if parent.is_none() { Node::Element(Element::Paragraph, vec![node]) } else { node };
        // If there is no place for it yet, it waits for the next.
        if let Some(place) = place_for_text(parent, self.children()) {
            place.push(node);
            self.seen = offset;
        }
    }

    fn parent(&self) -> Option<Element> {
        self.open.last().map(|open| open.element)
    }

    fn children(&mut self) -> &mut Vec<Node> {
        self.open.last_mut().map_or(&mut self.root, |open| &mut open.children)
    }
}

/// A list or a table holds text only in its items or cells.
fn place_for_text(parent: Option<Element>, children: &mut Vec<Node>) -> Option<&mut Vec<Node>> {
    if !matches!(parent, Some(Element::Bullets | Element::Numbers | Element::Table | Element::Row)) {
        return Some(children);
    }
    let Node::Element(last, children) = children.last_mut()? else { return None };
    place_for_text(Some(*last), children)
}

fn raw_html(typed: &str) -> Node {
    match unpadded(typed).strip_prefix("<!--").and_then(|rest| rest.strip_suffix("-->")) {
        Some(comment) if !comment.contains("-->") => Node::hidden(Hidden::Comment, comment),
        _ => Node::hidden(Hidden::Html, typed),
    }
}

/// The gate reads a label or a step line by line, where Markdown would run them together.
fn starts_own_line(rest: &str) -> bool {
    let rest = rest.trim_start_matches([' ', '\t', '>', '*']);
    let line = rest.split('\n').next().unwrap_or_default();
    let word = line.split([' ', '*']).next().unwrap_or_default();
    let is_label = word.ends_with(':') || line.contains("**:") || line.contains(":**");
    KEYWORDS.contains(&word) || (is_label && word.starts_with(char::is_uppercase)) || word == "•"
}

/// As in `AC-AUTH-001` and `T1:`.
fn is_id(word: &str) -> bool {
    let is_part = |c: char| c.is_ascii_uppercase() || c.is_ascii_digit() || "-_.:".contains(c);
    let has_shape = word.starts_with(|c: char| c.is_ascii_uppercase()) && word.contains(['-', ':']);
    has_shape && word.chars().all(is_part) && word.contains(|c: char| c.is_ascii_digit())
}

/// Makes `element` of a word, bold or not, that is wanted.
fn wrap(node: Option<&mut Node>, element: Element, is_wanted: impl Fn(&str) -> bool) {
    let Some(node) = node else { return };
    let inside = match &*node {
        Node::Element(Element::Strong, inside) => inside.as_slice(),
        other => std::slice::from_ref(other),
    };
    if let [Node::Word(word)] = inside
        && is_wanted(word)
    {
        *node = Node::Element(element, vec![Node::word(word.trim_end_matches(':'))]);
    }
}

/// In `AC-1 [manual]: Title`, the tag and the colon are no part of the title.
fn join_tag_to_id(heading: &mut Vec<Node>) {
    if let [Node::Element(Element::Id, id), Node::Space, Node::Word(word), ..] = &mut heading[..]
        && let Some(tag) = word.strip_suffix(':').filter(|tag| tag.starts_with('[') && tag.ends_with(']'))
    {
        id.extend([Node::Space, Node::word(tag)]);
        heading.drain(1..3);
    }
}

/// Puts each criterion together with what stands under it.
fn with_criteria(nodes: Vec<Node>) -> Vec<Node> {
    let mut grouped = Vec::new();
    for node in nodes {
        let is_heading = matches!(node, Node::Element(Element::Heading(_), _));
        let names_criterion = |word: &&str| word.starts_with("AC-") || ["Scenario:", "Escenario:"].contains(word);
        let is_criterion = is_heading && node.words().first().is_some_and(names_criterion);
        match grouped.last_mut() {
            _ if is_criterion => grouped.push(Node::Element(Element::Criterion, vec![node])),
            Some(Node::Element(Element::Criterion, children)) if !is_heading => children.push(node),
            _ => grouped.push(node),
        }
    }
    grouped
}
