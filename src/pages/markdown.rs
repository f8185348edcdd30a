//! A page as Markdown, safe to post as a comment.

use super::{Block, Cell, Page, diff::Diff};
use crate::text::escape::{inert, markdown, visible};

impl Page {
    pub fn to_markdown(&self) -> String {
        self.blocks.iter().filter_map(block).collect::<Vec<String>>().join("\n")
    }
}

fn block(block: &Block) -> Option<String> {
    Some(match block {
        Block::Title { text, byline } => format!("## {}\n\n{}\n", markdown(text), markdown(byline)),
        Block::Heading(text) => format!("### {}\n", markdown(text)),
        Block::Line { label, text, .. } if label.is_empty() => format!("{}\n", markdown(text)),
        Block::Line { label, text, .. } => labelled(label, text),
        Block::Banner { label, text, .. } => format!("> {}", labelled(label, text)),
        Block::List(items) => items.iter().map(|item| format!("- {}\n", markdown(item))).collect(),
        Block::Table { head, rows } => table(head, rows.iter().cloned()),
        Block::Matrix { head, rows } => table(head, rows.iter().map(|row| row.iter().map(Cell::joined).collect())),
        Block::Facts(facts) => facts.iter().map(|(name, value)| format!("- {}", labelled(name, value))).collect(),
        Block::Chain(links) => {
            let names: Vec<_> = links.iter().map(|(name, state)| format!("{} {name}", state.tone.symbol())).collect();
            table(&names, [links.iter().map(|(_, state)| state.joined()).collect()].into_iter())
        }
        Block::Diffs { diffs, is_indexed } => {
            let item = |diff: &Diff| format!("- {}\n", markdown(&diff.summary().join(", ")));
            let index = is_indexed.then(|| diffs.iter().map(item).collect());
            index.into_iter().chain(diffs.iter().flat_map(diff)).collect::<Vec<String>>().join("\n")
        }
        Block::Verbatim { language, text } => fenced(language, text.lines().map(String::from)),
        Block::Command(command) => fenced("sh", command.lines().map(String::from)),
        Block::Gap => return None,
    })
}

fn labelled(label: &str, text: &str) -> String {
    format!("**{}:** {}\n", markdown(label), markdown(text))
}

fn table(head: &[String], rows: impl Iterator<Item = Vec<String>>) -> String {
    let rule = format!("|{}\n", " --- |".repeat(head.len()));
    [row(head), rule].into_iter().chain(rows.map(|cells| row(&cells))).collect()
}

fn row(cells: &[String]) -> String {
    cells.iter().map(|cell| format!("| {} ", markdown(cell))).chain(["|\n".into()]).collect()
}

fn diff(diff: &Diff) -> impl Iterator<Item = String> {
    let title = format!("#### {} ({})\n", markdown(&diff.name), diff.action.word());
    let lines = (!diff.lines.is_empty()).then(|| fenced("diff", diff.lines.iter().map(ToString::to_string)));
    [title].into_iter().chain(diff.remarks().map(|(_, label, text)| labelled(label, text))).chain(lines)
}

/// The fence is longer than any run of backticks inside, so nothing there can close it. GitLab reads a quick action in
/// a line that starts with a slash, so such a block is indented, which Markdown undoes.
fn fenced(language: &str, lines: impl Iterator<Item = String>) -> String {
    let lines: Vec<String> = lines.map(|line| inert(visible(&line).into_owned())).collect();
    let longest = lines.iter().flat_map(|line| line.split(|c| c != '`')).map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    let indent = if lines.iter().any(|line| line.starts_with('/')) { " " } else { "" };
    let all = [format!("{fence}{language}")].into_iter().chain(lines).chain([fence]);
    all.map(|line| format!("{indent}{line}\n")).collect()
}
