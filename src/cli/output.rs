//! Printing. Results go to standard output; notes, prompts and the output of tests go to standard error.

use std::{
    io::{self, Write},
    path::Path,
};

use clap::ValueEnum;
use countersign::{
    dossier::{Page, Tone, verdict},
    language::phrase,
    text::escape,
    workflow::{Error, Result, files},
};

use super::{Common, Exit, actions, results::Failure, schema::Printed};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
pub enum Format {
    #[default]
    Text,
    Json,
    Markdown,
    Html,
    Csv,
}

impl Common {
    /// Prints one result in the chosen format: `value` as JSON, or else the page that `view` makes of it.
    pub fn emit<T: Printed>(&self, value: &T, view: impl FnOnce(&T) -> Page) -> Result<()> {
        self.emit_to(None, value, view)
    }

    /// Like [`Self::emit`], to a file if one is named.
    pub fn emit_to<T: Printed>(&self, out: Option<&Path>, value: &T, view: impl FnOnce(&T) -> Page) -> Result<()> {
        let text = match self.format {
            Format::Json => {
                escape::json(&serde_json::to_string_pretty(value).map_err(Error::cannot)?).into_owned() + "\n"
            }
            Format::Csv => return Err(not_a_table()),
            Format::Markdown => self.with_options(view(value)).to_markdown(),
            Format::Html => self.with_options(view(value)).to_html().map_err(Error::cannot)?,
            Format::Text if out.is_some() => self.with_options(view(value)).to_plain_text(),
            Format::Text => self.with_options(view(value)).to_terminal(),
        };
        match out {
            Some(path) => files::write(path, text.as_bytes()),
            None => print(&text),
        }
    }

    /// Says why a command ended without a result. Being unable to say so changes no exit code.
    pub fn report(&self, error: Error) -> Exit {
        match error {
            Error::Refused(findings) => {
                let mut page = Page::default();
                verdict::findings(&mut page, Tone::Bad, &findings);
                match self.format {
                    Format::Text | Format::Html | Format::Csv => tell(&self.with_options(page)),
                    _ => drop(self.emit(&Failure::Blocked { findings: &findings }, |_| page)),
                }
                Exit::Blocked
            }
            Error::CannotJudge(cause) => {
                let (mut page, mut lines) = (Page::default(), cause.lines().filter(|line| !line.trim().is_empty()));
                page.labelled(Tone::Bad, "error", lines.next().unwrap_or_default()).list(lines);
                tell(&page);
                if self.format == Format::Json {
                    drop(self.emit(&Failure::CouldNotJudge { error: &cause }, |_| page));
                }
                Exit::CannotJudge
            }
        }
    }

    fn with_options(&self, mut page: Page) -> Page {
        page.repeat_options(&self.typed_options());
        page
    }
}

pub fn not_a_table() -> Error {
    Error::cannot("only an audit of a range can be written as CSV: `history`, `export` or `merge-check --stepwise`")
}

/// A reader that has left, such as `head`, is no failure: the exit code is still the verdict.
pub fn print(text: &str) -> Result<()> {
    let mut stdout = anstream::stdout().lock();
    printed(stdout.write_all(actions::disarm(text).as_bytes()).and_then(|()| stdout.flush()))
}

/// What it means that writing to standard output ended this way.
pub fn printed(outcome: io::Result<()>) -> Result<()> {
    match outcome {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(Error::cannot(format!("cannot print: {error}"))),
        _ => Ok(()),
    }
}

/// Shows a page on standard error.
pub fn tell(page: &Page) {
    anstream::stderr().write_all(actions::disarm(&page.to_terminal()).as_bytes()).ok();
}

pub fn note(text: impl Into<String>) {
    tell(Page::default().labelled(Tone::Warning, phrase("diff.note"), text));
}

/// Asks at the terminal, and returns the line that was typed.
pub fn ask(question: &str) -> Result<String> {
    let mut answer = String::new();
    write!(io::stderr(), "{question} ").and_then(|()| io::stdin().read_line(&mut answer)).map_err(Error::cannot)?;
    Ok(answer.trim().into())
}
