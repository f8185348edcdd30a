//! A page as Markdown, safe to post as a comment.

use super::{
    Block, Page,
    escape::{markdown, visible},
};

impl Page {
    pub fn to_markdown(&self) -> String {
        let blocks = self.blocks.iter().filter_map(|block| match block {
            Block::Heading(text) => Some(format!("### {}\n", markdown(text))),
            Block::Line { label, text, .. } if label.is_empty() => Some(format!("{}\n", markdown(text))),
            Block::Line { label, text, .. } => Some(format!("**{}:** {}\n", markdown(label), markdown(text))),
            Block::List(items) => Some(items.iter().map(|item| format!("- {}\n", markdown(item))).collect()),
            Block::Table { head, rows } => {
                let rule = format!("|{}\n", " --- |".repeat(head.len()));
                Some([row(head), rule].into_iter().chain(rows.iter().map(|cells| row(cells))).collect())
            }
            Block::Verbatim { language, text } => Some(fenced(language, text)),
            Block::Command(command) => Some(fenced("sh", command)),
            Block::Gap => None,
        });
        blocks.collect::<Vec<String>>().join("\n")
    }
}

fn row(cells: &[String]) -> String {
    cells.iter().map(|cell| format!("| {} ", markdown(cell))).chain(["|\n".into()]).collect()
}

/// The fence is longer than any run of backticks inside, so nothing there can close it.
fn fenced(language: &str, text: &str) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    let lines: String = text.lines().map(|line| visible(line).into_owned() + "\n").collect();
    format!("{fence}{language}\n{lines}{fence}\n")
}
