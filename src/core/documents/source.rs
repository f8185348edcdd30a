//! From a file's bytes to its text.

use std::borrow::Cow;

use bstr::ByteSlice;
use serde::{Deserialize, de::DeserializeOwned};

use super::{Mistake, Problem};
use crate::{names::Diagnostic, text::line_at};

/// A larger document is refused unread.
pub const MAX_DOCUMENT_BYTES: usize = 16 * 1024 * 1024;

/// The text of a document that people sign. It is UTF-8, so that a diff shows what is read here.
pub fn utf8(bytes: &[u8]) -> Result<&str, Problem> {
    check_size(bytes)?;
    let text = str::from_utf8(bytes).map_err(|error| not_utf8(line_at(bytes, error.valid_up_to())))?;
    Ok(text.strip_prefix('\u{feff}').unwrap_or(text))
}

/// The text of any other file: UTF-8, or UTF-16 with a byte order mark.
pub fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, Problem> {
    check_size(bytes)?;
    match encoding_rs::UTF_8.decode(bytes) {
        (text, _, false) => Ok(text),
        (text, _, true) => Err(not_utf8(line_at(text.as_bytes(), text.find('\u{fffd}').unwrap_or(0)))),
    }
}

/// Refuses what would make programs disagree on where the lines are.
pub(super) fn check_lines(text: &str) -> Result<(), Problem> {
    let bytes = text.as_bytes();
    if let Some(at) = bytes.find_byte(0) {
        return Err(Problem::at(line_at(bytes, at), Mistake::NulByte));
    }
    match text.match_indices('\r').find(|(at, _)| bytes.get(at + 1) != Some(&b'\n')) {
        Some((at, _)) => Err(Problem::at(line_at(bytes, at), Mistake::LoneCarriageReturn)),
        None => Ok(()),
    }
}

pub fn toml<T: DeserializeOwned>(text: &str) -> Result<T, Problem> {
    toml::from_str(text).map_err(|error| Problem {
        line: error.span().map(|span| line_at(text.as_bytes(), span.start)),
        message: Mistake::unparsed(error.message()),
    })
}

/// Reads JSON that starts on the line `first`.
pub fn json<'a, T: Deserialize<'a>>(text: &'a str, first: usize) -> Result<T, Problem> {
    serde_json::from_str(text).map_err(|error| {
        let rendered = error.to_string();
        let cause = rendered.rsplit_once(" at line ").map_or(rendered.as_str(), |(cause, _)| cause);
        let diagnostic = Diagnostic::new(cause);
        let mistake = if error.is_eof() { Mistake::CutOff { diagnostic } } else { Mistake::Unparsed { diagnostic } };
        Problem::at(first + error.line().saturating_sub(1), mistake)
    })
}

/// The start of a user's text, quoted for a message.
pub(super) fn excerpt(text: &str) -> String {
    let shown = text.get(..text.floor_char_boundary(80)).unwrap_or_default();
    format!("{shown:?}{}", if shown.len() < text.len() { "..." } else { "" })
}

fn check_size(bytes: &[u8]) -> Result<(), Problem> {
    if bytes.len() > MAX_DOCUMENT_BYTES {
        return Err(Problem::new(Mistake::TooLarge { mebibytes: MAX_DOCUMENT_BYTES >> 20 }));
    }
    Ok(())
}

fn not_utf8(line: usize) -> Problem {
    Problem::at(line, Mistake::NotUnicode)
}
