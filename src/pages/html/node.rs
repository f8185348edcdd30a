//! A typeset document. [`Element`] is the allow-list: a document chooses among these, and its own text is only ever
//! written as text, so it cannot supply a tag, an attribute or an address.

use std::{
    collections::BTreeSet,
    fmt::{self, Write},
};

use super::text::shown;
use crate::language::phrase;

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(super) enum Node {
    /// In a block of code, a whole line.
    Word(String),
    Space,
    Break,
    Rule,
    Element(Element, Vec<Node>),
    /// What only one of two versions has.
    Only(Change, Vec<Node>),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Change {
    Added,
    Removed,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Element {
    Paragraph,
    /// With its level in the source.
    Heading(usize),
    /// A criterion's heading, and what stands under it.
    Criterion,
    Quote,
    CodeBlock,
    Bullets,
    Numbers,
    Item,
    /// An item that starts with a keyword.
    Step,
    Table,
    Row,
    HeadCell,
    Cell,
    Facts,
    Fact,
    FactName,
    FactValue,
    Emphasis,
    Strong,
    Code,
    /// The words of a link. It leads nowhere.
    Link,
    /// The id that starts a heading.
    Id,
    /// `GIVEN`, `WHEN` or `THEN`.
    Keyword,
    /// An item's number as it was typed. Markdown would count afresh.
    Number,
    Hidden(Hidden),
}

/// Text that is signed, and that a Markdown viewer does not show.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Hidden {
    Comment,
    Html,
    Image,
    Target,
    Definition,
    Cells,
    CodeLabel,
    Other,
}

impl Hidden {
    pub fn label(self) -> &'static str {
        match self {
            Self::Comment => phrase("html.comment"),
            Self::Html => "HTML",
            Self::Image => phrase("html.image"),
            Self::Target => phrase("html.target"),
            Self::Definition => phrase("html.definition"),
            Self::Cells => phrase("html.cells"),
            Self::CodeLabel => phrase("html.code-label"),
            Self::Other => phrase("html.other"),
        }
    }
}

impl Change {
    fn word(self) -> &'static str {
        match self {
            Self::Added => phrase("diff.added"),
            Self::Removed => phrase("diff.removed"),
        }
    }
}

impl Element {
    /// Its tag and its class.
    fn markup(self) -> (&'static str, &'static str) {
        match self {
            Self::Paragraph => ("p", ""),
            Self::Heading(_) => ("h6", ""),
            Self::Criterion => ("div", "criterion"),
            Self::Quote => ("blockquote", ""),
            Self::CodeBlock => ("pre", ""),
            Self::Bullets => ("ul", ""),
            Self::Numbers => ("ol", ""),
            Self::Item => ("li", ""),
            Self::Step => ("li", "step"),
            Self::Table => ("table", ""),
            Self::Row => ("tr", ""),
            Self::HeadCell => ("th", ""),
            Self::Cell => ("td", ""),
            Self::Facts => ("dl", ""),
            Self::Fact => ("div", ""),
            Self::FactName => ("dt", ""),
            Self::FactValue => ("dd", ""),
            Self::Emphasis => ("em", ""),
            Self::Strong => ("strong", ""),
            Self::Code => ("code", ""),
            Self::Link => ("span", "reference"),
            Self::Id => ("span", "id"),
            Self::Keyword => ("span", "keyword"),
            Self::Number => ("span", "number"),
            Self::Hidden(_) => ("span", "unseen"),
        }
    }
}

impl Node {
    pub fn word(text: &str) -> Self {
        Self::Word(text.into())
    }

    pub fn hidden(kind: Hidden, text: &str) -> Self {
        let mut nodes = Vec::new();
        for line in text.split('\n').map(unpadded).filter(|line| !line.is_empty()) {
            nodes.extend((!nodes.is_empty()).then_some(Self::Break));
            push_words(&mut nodes, line);
        }
        Self::Element(Element::Hidden(kind), nodes)
    }

    pub fn children(&self) -> &[Self] {
        match self {
            Self::Element(_, children) | Self::Only(_, children) => children,
            _ => &[],
        }
    }

    /// Visits it, and then all that it holds.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Self)) {
        visit(self);
        self.children().iter().for_each(|child| child.walk(visit));
    }

    pub fn words(&self) -> Vec<&str> {
        let mut words = Vec::new();
        self.walk(&mut |node| {
            if let Self::Word(word) = node {
                words.push(word.as_str());
            }
        });
        words
    }

    fn is_inline(&self) -> bool {
        match self {
            Self::Word(_) | Self::Space | Self::Break => true,
            Self::Element(element, _) => matches!(element.markup().0, "em" | "strong" | "code" | "span"),
            Self::Rule | Self::Only(..) => false,
        }
    }
}

/// Unlike `trim`, it takes off nothing that would be spelled out.
pub(super) fn unpadded(text: &str) -> &str {
    text.trim_matches([' ', '\t', '\n'])
}

pub(super) fn push_words(nodes: &mut Vec<Node>, text: &str) {
    for (at, word) in text.split([' ', '\t', '\n']).enumerate() {
        if at > 0 && nodes.last() != Some(&Node::Space) {
            nodes.push(Node::Space);
        }
        match nodes.last_mut() {
            _ if word.is_empty() => {}
            Some(Node::Word(start)) => start.push_str(word),
            _ => nodes.push(Node::word(word)),
        }
    }
}

/// The kinds of hidden text that a reader should be told of.
pub(super) fn hidden_in(nodes: &[Node]) -> BTreeSet<Hidden> {
    let mut kinds = BTreeSet::new();
    for node in nodes {
        match node {
            Node::Only(Change::Removed, _) | Node::Element(Element::Hidden(Hidden::CodeLabel), _) => {}
            Node::Element(Element::Hidden(kind), _) => kinds.extend([*kind]),
            _ => kinds.extend(hidden_in(node.children())),
        }
    }
    kinds
}

pub(super) fn to_html(nodes: &[Node]) -> Result<String, fmt::Error> {
    let mut writer = NodeWriter::default();
    writer.nodes(nodes, None)?;
    Ok(writer.html)
}

#[derive(Default)]
struct NodeWriter {
    html: String,
    /// The levels of the headings that the next node stands under.
    headings: Vec<usize>,
}

impl NodeWriter {
    /// Only text is put in `<ins>` or `<del>`, which a list or a table cannot hold.
    fn nodes(&mut self, nodes: &[Node], change: Option<Change>) -> fmt::Result {
        for run in nodes.chunk_by(|one, next| one.is_inline() && next.is_inline()) {
            let Some(change) = change.filter(|_| run.iter().all(Node::is_inline)) else {
                run.iter().try_for_each(|node| self.node(node, change))?;
                continue;
            };
            let (tag, word) = (if change == Change::Added { "ins" } else { "del" }, change.word());
            // Most screen readers pass over these two tags in silence.
            write!(self.html, r#"<{tag}><span class="aloud">[{word}: </span>"#)?;
            self.nodes(run, None)?;
            write!(self.html, r#"<span class="aloud">]</span></{tag}>"#)?;
        }
        Ok(())
    }

    fn node(&mut self, node: &Node, change: Option<Change>) -> fmt::Result {
        match node {
            Node::Word(word) => write!(self.html, "{}", shown(word)),
            Node::Space => self.html.write_str(" "),
            Node::Break => self.html.write_str("<br>"),
            Node::Rule => self.open("hr", "", change),
            Node::Only(change, nodes) => self.nodes(nodes, Some(*change)),
            // A wide table scrolls, and the keyboard must be able to do that.
            Node::Element(Element::Table, rows) => {
                self.html.write_str(r#"<div class="wide" tabindex="0"><table>"#)?;
                self.nodes(rows, change)?;
                self.html.write_str("</table></div>")
            }
            Node::Element(element, children) => {
                let (tag, class) = match element {
                    Element::Heading(level) => (self.heading(*level), ""),
                    other => other.markup(),
                };
                self.open(tag, class, change)?;
                match (element, change) {
                    (Element::Hidden(kind), _) => write!(self.html, "<small>{}</small> ", kind.label())?,
                    (Element::Criterion, Some(change)) => write!(self.html, "<small>{}</small>", change.word())?,
                    _ => {}
                }
                self.nodes(children, change)?;
                write!(self.html, "</{tag}>")
            }
        }
    }

    fn open(&mut self, tag: &str, class: &str, change: Option<Change>) -> fmt::Result {
        let change = change.map_or("", |change| if change == Change::Added { "added" } else { "removed" });
        match format!("{class} {change}").trim() {
            "" => write!(self.html, "<{tag}>"),
            classes => write!(self.html, r#"<{tag} class="{classes}">"#),
        }
    }

    /// The page's own headings go down to `h3`.
    fn heading(&mut self, level: usize) -> &'static str {
        self.headings.retain(|outer| *outer < level);
        self.headings.push(level);
        match self.headings.len() {
            1 => "h4",
            2 => "h5",
            _ => "h6",
        }
    }
}
