use std::fmt;

use crate::{documents::Spanned, text::line_at};

/// Why a policy cannot be used or edited. The caller adds the file's name.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub struct PolicyError {
    pub line: Option<usize>,
    pub cause: String,
    /// The file is sound but for a placeholder, or for signers who are yet to be enrolled.
    pub unfinished: bool,
}

impl PolicyError {
    pub fn new(cause: impl fmt::Display) -> Self {
        // A cause may quote the file, and is shown on a terminal.
        Self { line: None, cause: cause.to_string().replace(char::is_control, "\u{fffd}"), unfinished: false }
    }
}

impl fmt::Display for PolicyError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.line {
            Some(line) => write!(f, "line {line}: {}", self.cause),
            None => f.write_str(&self.cause),
        }
    }
}

/// A cause and the byte at which it lies. Lines are counted only once a policy is refused.
pub(super) struct Fault {
    offset: usize,
    error: PolicyError,
}

impl Fault {
    pub fn new(offset: usize, cause: impl fmt::Display) -> Self {
        Self { offset, error: PolicyError::new(cause) }
    }

    pub fn at<T>(value: &Spanned<T>, cause: impl fmt::Display) -> Self {
        Self::new(value.span().start, cause)
    }

    pub fn unfinished(mut self) -> Self {
        self.error.unfinished = true;
        self
    }

    pub fn locate(self, bytes: &[u8]) -> PolicyError {
        PolicyError { line: Some(line_at(bytes, self.offset)), ..self.error }
    }
}
