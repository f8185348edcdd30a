//! What a draft policy has yet to fill in: placeholders, and signers who are not enrolled.

use std::{fmt::Display, str::FromStr};

use toml::Value;

use super::error::Fault;
use crate::documents::Spanned;

/// Whether this is an example's `REPLACE_WITH_...`, left for the reader to fill in.
pub fn is_placeholder(text: &str) -> bool {
    text.to_ascii_uppercase().contains("REPLACE_WITH")
}

/// The gaps found so far. They are reported after every other fault, so that a draft can be checked.
#[derive(Default)]
pub(super) struct Gaps {
    first: Option<Fault>,
}

impl Gaps {
    pub fn note<T>(&mut self, value: &Spanned<T>, cause: String) {
        self.first.get_or_insert_with(|| Fault::at(value, cause).unfinished());
    }

    /// Reads one line of text.
    pub fn label(&mut self, name: &str, value: Spanned<String>) -> Result<String, Fault> {
        let text = value.get_ref().trim();
        if text.is_empty() || text.contains(char::is_control) {
            return Err(Fault::at(&value, format!("{name} must be one line of text, and not empty")));
        }
        if is_placeholder(text) {
            self.note(&value, format!("{name} is still a placeholder"));
        }
        Ok(text.to_owned())
    }

    /// Reads a string or a number. Gives nothing for a placeholder.
    pub fn value<T: FromStr<Err: Display>>(&mut self, name: &str, value: &Spanned<Value>) -> Result<Option<T>, Fault> {
        let text = value.get_ref().as_str().map_or_else(|| value.get_ref().to_string(), |text| text.trim().to_owned());
        if is_placeholder(&text) {
            self.note(value, format!("{name} is still a placeholder"));
            return Ok(None);
        }
        text.parse().map(Some).map_err(|error| Fault::at(value, format!("{name}: {error}")))
    }

    pub fn require_none(self) -> Result<(), Fault> {
        self.first.map_or(Ok(()), Err)
    }
}
