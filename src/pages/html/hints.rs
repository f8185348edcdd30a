//! The comments that Countersign's own templates put in a document.
//!
//! They are advice to its writer. If each were pointed out, a reader would learn to pass over the one that matters.

use std::{collections::HashSet, sync::LazyLock};

use strum::IntoEnumIterator;

use super::node::{Element, Hidden, Node};
use crate::language::{Language, catalogue::TEMPLATES, fill};

/// Stands for the id of the requirement that a hint is in. No word holds a space.
const OWN_ID: &str = " ";

static HINTS: LazyLock<HashSet<Vec<String>>> = LazyLock::new(|| {
    let keys = [
        "template.spec",
        "template.from-folder",
        "template.part",
        "template.plan",
        "template.requirement",
        "template.intent",
    ];
    let templates = Language::iter().flat_map(|it| keys.map(|key| fill(&TEMPLATES, it, key, &[("id", &"ID-0")])));
    let templates: String = templates.collect();
    let comments = templates.split("<!--").skip(1).filter_map(|rest| Some(rest.split_once("-->")?.0));
    comments.map(|comment| words(&Node::hidden(Hidden::Comment, comment), Some("ID-0"))).collect()
});

/// Takes out the comments that are a template's word for word, and says whether there were any.
pub(super) fn remove_hints(nodes: &mut Vec<Node>) -> bool {
    let own_id = match nodes.first().and_then(|heading| heading.children().first()) {
        Some(id @ Node::Element(Element::Id, _)) => words(id, None).pop(),
        _ => None,
    };
    let count = nodes.len();
    nodes.retain(|node| match (node, node.children()) {
        (Node::Element(Element::Paragraph, _), [comment @ Node::Element(Element::Hidden(Hidden::Comment), _)]) => {
            !HINTS.contains(&words(comment, own_id.as_deref()))
        }
        _ => true,
    });
    nodes.len() < count
}

fn words(node: &Node, own_id: Option<&str>) -> Vec<String> {
    node.words().into_iter().map(|word| if Some(word) == own_id { OWN_ID } else { word }.into()).collect()
}
