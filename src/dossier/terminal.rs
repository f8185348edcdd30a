//! A page as text for a terminal. It is always coloured; the stream that it is written to strips that as needed.

use anstyle::{AnsiColor, Style};

use super::{Block, Page, Tone, escape::visible};

const BOLD: Style = Style::new().bold();
/// A cell wider than this pushes its own row along, not every row.
const WIDEST_COLUMN: usize = 48;

impl Page {
    pub fn to_terminal(&self) -> String {
        let mut lines = Vec::new();
        for block in &self.blocks {
            match block {
                Block::Heading(text) => lines.push(format!("{BOLD}{}{BOLD:#}", visible(text))),
                Block::Line { label, text, .. } if label.is_empty() => lines.push(visible(text).into_owned()),
                Block::Line { tone, label, text } => {
                    let style = tone.style();
                    lines.push(format!("{style}{}:{style:#} {}", visible(label), visible(text)));
                }
                Block::List(items) => lines.extend(items.iter().map(|item| format!("  - {}", visible(item)))),
                Block::Table { head, rows } => lines.extend(table(head, rows)),
                Block::Verbatim { text, .. } => lines.extend(text.lines().map(|line| format!("  {}", visible(line)))),
                Block::Command(command) => lines.push(format!("  $ {BOLD}{}{BOLD:#}", visible(command))),
                Block::Gap => lines.push(String::new()),
            }
        }
        lines.into_iter().map(|line| line + "\n").collect()
    }
}

impl Tone {
    fn style(self) -> Style {
        match self {
            Self::Plain => BOLD,
            Self::Good => AnsiColor::Green.on_default().bold(),
            Self::Warning => AnsiColor::Yellow.on_default().bold(),
            Self::Bad => AnsiColor::Red.on_default().bold(),
        }
    }
}

fn table(head: &[String], rows: &[Vec<String>]) -> Vec<String> {
    let all = || [head].into_iter().chain(rows.iter().map(Vec::as_slice));
    let width =
        |column| all().filter_map(|row| row.get(column)).map(|cell: &String| visible(cell).chars().count()).max();
    let widths: Vec<usize> = (0..head.len()).map(|column| width(column).unwrap_or(0).min(WIDEST_COLUMN)).collect();
    let line = |(number, row): (usize, &[String])| {
        let cells: String =
            row.iter().zip(&widths).map(|(cell, width)| format!("  {:width$}", visible(cell))).collect();
        let style = if number == 0 { Style::new().dimmed() } else { Style::new() };
        format!("{style}{}{style:#}", cells.trim_end())
    };
    all().enumerate().map(line).collect()
}
