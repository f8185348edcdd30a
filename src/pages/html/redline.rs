//! Two versions of a typeset document as one, with what was removed and added marked down to the word.

use std::{collections::HashSet, ops::Range};

use gix_imara_diff::{Algorithm, Diff, InternedInput};

use super::node::{Change, Element, Node};

/// How far ahead a block's new version is looked for.
const LOOK_AHEAD: usize = 8;

pub(super) fn redline(old: &[Node], new: &[Node]) -> Vec<Node> {
    let mut input = InternedInput::default();
    input.update_before(old.iter().map(Some));
    input.update_after(new.iter().map(Some));
    let mut hunks: Vec<(Range<usize>, Range<usize>)> = Vec::new();
    for hunk in Diff::compute(Algorithm::Myers, &input).hunks() {
        let [gone, come] = [hunk.before, hunk.after].map(|range| range.start as usize..range.end as usize);
        match hunks.last_mut() {
            // Two phrases have spaces in common, and still read better whole.
            Some(last) if new[last.1.end..come.start] == [Node::Space] => {
                (last.0.end, last.1.end) = (gone.end, come.end)
            }
            _ => hunks.push((gone, come)),
        }
    }
    let (mut merged, mut at) = (Vec::new(), 0);
    for (gone, come) in hunks {
        merged.extend_from_slice(&new[at..come.start]);
        at = come.end;
        replace(&mut merged, &old[gone], &new[come]);
    }
    merged.extend_from_slice(&new[at..]);
    merged
}

/// An element that was edited is compared in turn. The rest go and come whole.
fn replace(merged: &mut Vec<Node>, old: &[Node], new: &[Node]) {
    let new_words: Vec<_> = new.iter().map(words).collect();
    let is_sole = old.len() == 1 && new.len() == 1;
    let (mut old_at, mut new_at) = (0, 0);
    for (at, was) in old.iter().enumerate().filter(|(_, node)| matches!(node, Node::Element(..))) {
        let old_words = words(was);
        let is_alike = |words: &HashSet<&str>| {
            is_sole || 4 * words.intersection(&old_words).count() >= words.len() + old_words.len()
        };
        let mut near = (new_at..new.len()).take(LOOK_AHEAD).filter(|it| is_alike(&new_words[*it]));
        if let Some((found, edited)) = near.find_map(|it| Some((it, edit(was, &new[it])?))) {
            swap(merged, &old[old_at..at], &new[new_at..found]);
            merged.push(edited);
            (old_at, new_at) = (at + 1, found + 1);
        }
    }
    swap(merged, &old[old_at..], &new[new_at..]);
}

/// `None` unless they are the same kind of element.
fn edit(old: &Node, new: &Node) -> Option<Node> {
    let (Node::Element(was, old), Node::Element(element, new)) = (old, new) else { return None };
    let children = match element {
        _ if was != element => return None,
        // A cell must stay in its column.
        Element::Row | Element::Fact if old.len() != new.len() => return None,
        Element::Row | Element::Fact => old.iter().zip(new).map(|(old, new)| edit(old, new)).collect::<Option<_>>()?,
        _ => redline(old, new),
    };
    Some(Node::Element(*element, children))
}

fn swap(merged: &mut Vec<Node>, old: &[Node], new: &[Node]) {
    let sides = [(Change::Removed, old), (Change::Added, new)].into_iter().filter(|(_, nodes)| !nodes.is_empty());
    merged.extend(sides.map(|(change, nodes)| Node::Only(change, nodes.to_vec())));
}

fn words(node: &Node) -> HashSet<&str> {
    node.words().into_iter().collect()
}
