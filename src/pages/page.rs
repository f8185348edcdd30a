//! A page of output, before it has a format. All of its strings are plain text.

use super::{Tone, diff::Diff};
use crate::{language::phrase, names::Digest};

#[derive(Debug, Clone, Default)]
pub struct Page {
    pub blocks: Vec<Block>,
    /// Set for a reader at the desk, who has no terminal. It starts the address of each file that is cut short.
    pub(super) files_at: Option<String>,
}

#[derive(Debug, Clone)]
pub enum Block {
    /// The page's own name, and a line about it.
    Title {
        text: String,
        byline: String,
    },
    /// Starts a section.
    Heading(String),
    /// The answer, which a reader must not miss.
    Banner {
        tone: Tone,
        label: String,
        text: String,
    },
    /// A sentence, after a short label that may be empty.
    Line {
        tone: Tone,
        label: String,
        text: String,
    },
    List(Vec<String>),
    Table {
        head: Vec<String>,
        rows: Vec<Vec<String>>,
    },
    /// A table whose cells have a tone and further lines.
    Matrix {
        head: Vec<String>,
        rows: Vec<Vec<Cell>>,
    },
    /// Names, each with its value.
    Facts(Vec<(String, String)>),
    /// Steps that follow one another, drawn as a picture. Each has a name, and a cell that says how it stands.
    Chain(Vec<(String, Cell)>),
    /// Changes, after a list of them if `is_indexed`.
    Diffs {
        diffs: Vec<Diff>,
        is_indexed: bool,
    },
    /// Lines to be shown as they are.
    Verbatim {
        language: &'static str,
        text: String,
    },
    /// A command to run next.
    Command(String),
    /// Space between groups.
    Gap,
}

#[derive(Debug, Clone, Default)]
pub struct Cell {
    pub tone: Tone,
    pub text: String,
    pub notes: Vec<String>,
}

impl Cell {
    pub fn new(tone: Tone, text: impl ToString) -> Self {
        Self { tone, text: text.to_string(), notes: Vec::new() }
    }

    pub fn plain(text: impl ToString) -> Self {
        Self::new(Tone::Plain, text)
    }

    pub fn with(mut self, notes: impl IntoIterator<Item = impl ToString>) -> Self {
        self.notes.extend(notes.into_iter().map(|note| note.to_string()).filter(|note| !note.is_empty()));
        self
    }

    /// All of it on one line.
    pub(super) fn joined(&self) -> String {
        if self.notes.is_empty() { self.text.clone() } else { format!("{} ({})", self.text, self.notes.join("; ")) }
    }
}

impl Page {
    /// The title's text.
    pub fn name(&self) -> &str {
        match self.blocks.first() {
            Some(Block::Title { text, .. }) => text,
            _ => "Countersign",
        }
    }

    /// For a reader with no terminal, so without its commands. A file that is cut short links to `files_at` and its
    /// [key](Diff::key), unless that is empty.
    pub fn on_desk(mut self, files_at: &str) -> Self {
        self.blocks.retain(|block| !matches!(block, Block::Command(_)));
        Self { files_at: Some(files_at.into()), ..self }
    }

    pub(super) fn is_on_desk(&self) -> bool {
        self.files_at.is_some()
    }

    /// The title, and the file with this [key](Diff::key) if the page has it.
    pub fn only_file(&self, key: Digest) -> Option<Self> {
        let mut page = Self { blocks: Vec::new(), files_at: self.files_at.clone() };
        page.blocks.extend(self.blocks.first().filter(|block| matches!(block, Block::Title { .. })).cloned());
        let mut heading = None;
        for block in &self.blocks {
            match block {
                Block::Heading(text) => heading = Some(text),
                Block::Diffs { diffs, .. } => {
                    for diff in diffs.iter().filter(|diff| diff.key() == key) {
                        page.blocks.extend(heading.take().cloned().map(Block::Heading));
                        page.diffs(std::slice::from_ref(diff), false);
                    }
                }
                _ => {}
            }
        }
        matches!(page.blocks.last(), Some(Block::Diffs { .. })).then_some(page)
    }

    pub fn title(&mut self, text: impl Into<String>, byline: impl Into<String>) -> &mut Self {
        self.push(Block::Title { text: text.into(), byline: byline.into() }).gap()
    }

    pub(crate) fn banner(&mut self, tone: Tone, label: impl ToString, text: impl Into<String>) -> &mut Self {
        self.push(Block::Banner { tone, label: label.to_string(), text: text.into() })
    }

    pub(crate) fn matrix<const N: usize>(
        &mut self,
        head: [&str; N],
        rows: impl IntoIterator<Item = [Cell; N]>,
    ) -> &mut Self {
        let rows: Vec<Vec<Cell>> = rows.into_iter().map(Vec::from).collect();
        if rows.is_empty() { self } else { self.push(Block::Matrix { head: head.map(String::from).into(), rows }) }
    }

    /// Leaves out those that have no value.
    pub fn facts<'a>(&mut self, facts: impl IntoIterator<Item = (&'a str, Option<String>)>) -> &mut Self {
        let facts: Vec<_> = facts.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value?))).collect();
        if facts.is_empty() { self } else { self.push(Block::Facts(facts)) }
    }

    pub(crate) fn diffs(&mut self, diffs: &[Diff], is_indexed: bool) -> &mut Self {
        if diffs.is_empty() { self } else { self.push(Block::Diffs { diffs: diffs.to_vec(), is_indexed }) }
    }

    pub fn heading(&mut self, text: impl Into<String>) -> &mut Self {
        self.gap().push(Block::Heading(text.into()))
    }

    pub fn line(&mut self, text: impl Into<String>) -> &mut Self {
        self.labelled(Tone::Plain, "", text)
    }

    pub fn labelled(&mut self, tone: Tone, label: impl ToString, text: impl Into<String>) -> &mut Self {
        self.push(Block::Line { tone, label: label.to_string(), text: text.into() })
    }

    pub fn list(&mut self, items: impl IntoIterator<Item = impl ToString>) -> &mut Self {
        let items: Vec<String> = items.into_iter().map(|item| item.to_string()).collect();
        if items.is_empty() { self } else { self.push(Block::List(items)) }
    }

    pub fn table<const N: usize>(&mut self, head: [&str; N], rows: impl IntoIterator<Item = [String; N]>) -> &mut Self {
        let rows: Vec<Vec<String>> = rows.into_iter().map(Vec::from).collect();
        if rows.is_empty() { self } else { self.push(Block::Table { head: head.map(String::from).into(), rows }) }
    }

    pub fn verbatim(&mut self, language: &'static str, text: impl Into<String>) -> &mut Self {
        self.push(Block::Verbatim { language, text: text.into() })
    }

    pub fn command(&mut self, command: impl Into<String>) -> &mut Self {
        if self.is_on_desk() { self } else { self.push(Block::Command(command.into())) }
    }

    /// Ends a page with the command that knows what comes next.
    pub fn then_status(&mut self) -> &mut Self {
        self.line(phrase("page.for-the-next-step")).command("countersign status")
    }

    pub fn gap(&mut self) -> &mut Self {
        if matches!(self.blocks.last(), None | Some(Block::Gap)) { self } else { self.push(Block::Gap) }
    }

    pub fn push(&mut self, block: Block) -> &mut Self {
        self.blocks.push(block);
        self
    }

    /// Adds options to each of Countersign's own commands, so that it runs as this one did.
    pub fn repeat_options(&mut self, options: &str, serves: fn(&str, &str) -> bool) {
        for block in &mut self.blocks {
            if let Block::Command(command) = block
                && let Some(own) = command.strip_prefix("countersign ").map(str::to_owned)
            {
                // A command may name the base itself, and no option can be given twice.
                let words = shlex::split(options).unwrap_or_default();
                let is_wanted = |name: &str| serves(&own, name) && !own.contains(&format!(" {name} "));
                for [name, value] in words.as_chunks().0.iter().filter(|[name, _]| is_wanted(name)) {
                    *command += &format!(" {name} {}", crate::text::escape::quoted(value));
                }
            }
        }
    }
}
