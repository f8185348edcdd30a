//! A page of output, before it has a format. All of its strings are plain text.

#[derive(Debug, Clone, Default)]
pub struct Page {
    pub blocks: Vec<Block>,
}

#[derive(Debug, Clone)]
pub enum Block {
    Heading(String),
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

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Tone {
    Plain,
    Good,
    Warning,
    Bad,
}

impl Page {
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
        self.push(Block::Command(command.into()))
    }

    pub fn gap(&mut self) -> &mut Self {
        if matches!(self.blocks.last(), None | Some(Block::Gap)) { self } else { self.push(Block::Gap) }
    }

    pub fn push(&mut self, block: Block) -> &mut Self {
        self.blocks.push(block);
        self
    }

    /// Adds options to each of Countersign's own commands, so that it runs as this one did.
    pub fn repeat_options(&mut self, options: &str) {
        for block in &mut self.blocks {
            if let Block::Command(command) = block
                && command.starts_with("countersign ")
            {
                command.push_str(options);
            }
        }
    }
}
