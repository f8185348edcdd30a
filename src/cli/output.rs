//! Printing. Results go to standard output; notes, prompts and the output of tests go to standard error.

use std::{
    borrow::Cow,
    env,
    io::{self, IsTerminal, Write},
};

use clap::ValueEnum;
use serde::Serialize;

use crate::{
    language::phrase,
    pages::{Page, Tone},
    say,
    workflow::{Error, Result},
};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
pub enum Format {
    #[default]
    Text,
    Json,
    Markdown,
    Html,
    Csv,
}

pub fn not_a_table() -> Error {
    Error::cannot("only an audit of a range can be written as CSV: `history`, `export` or `merge-check --stepwise`")
}

/// A reader that has left, such as `head`, is no failure: the exit code is still the verdict.
pub fn print(text: &str) -> Result<()> {
    let mut stdout = anstream::stdout().lock();
    printed(stdout.write_all(disarm(text).as_bytes()).and_then(|()| stdout.flush()))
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
    anstream::stderr().write_all(disarm(&page.to_terminal()).as_bytes()).ok();
}

pub fn note(text: impl Into<String>) {
    tell(Page::default().labelled(Tone::Warning, phrase("diff.note"), text));
}

/// Whether someone can be shown a page, and then asked about it.
pub(super) fn has_terminal() -> bool {
    io::stdin().is_terminal() && io::stderr().is_terminal()
}

/// Asks at the terminal, and returns the line that was typed.
pub fn ask(question: &str) -> Result<String> {
    let mut answer = String::new();
    write!(io::stderr(), "{question} ").and_then(|()| io::stdin().read_line(&mut answer)).map_err(Error::cannot)?;
    Ok(answer.trim().into())
}

/// Asks a signer a question that takes yes or no.
pub(super) fn confirm(question: &str) -> Result<bool> {
    let answer = ask(&say!("sign.yes-or-no", question))?.to_lowercase();
    Ok(phrase("sign.answers-that-sign").split(' ').any(|yes| yes == answer))
}

/// What `--format json` can print. Only the table in `schema` implements it.
pub trait Printed: Serialize {}

pub(super) fn is_on_github_actions() -> bool {
    env::var_os("GITHUB_ACTIONS").is_some_and(|value| value == "true")
}

/// The runner obeys a line that starts with `::`, and `##[` anywhere. These are respelled in a way that JSON reads
/// as the same text.
pub fn disarm(text: &str) -> Cow<'_, str> {
    if !is_on_github_actions() {
        return Cow::Borrowed(text);
    }
    let disarm_line = |line: &str| {
        let is_command = anstream::adapter::strip_str(line).to_string().trim_start().starts_with("::");
        line.replacen(':', "\\u003a", usize::from(is_command)).replace("##[", "##\\u005b")
    };
    Cow::Owned(text.split_inclusive('\n').map(disarm_line).collect())
}
