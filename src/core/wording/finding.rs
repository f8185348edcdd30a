use std::fmt::Display;

use schemars::JsonSchema;
use serde::Serialize;

use super::Code;
use crate::{
    names::{Digest, Slug},
    record::Record,
};

/// One reason to block or to warn.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Finding {
    pub code: Code,
    pub delivery: Option<Slug>,
    /// The path, id or phase that it is about.
    pub about: String,
    pub message: String,
    /// Such as why each record did not count.
    pub details: Vec<String>,
    pub remedy: String,
    /// The command that mends it, where one does.
    pub command: Option<String>,
}

/// A reason that something does not count.
pub type Objection = (Code, String);

/// A record that does not count, and why.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Rejected {
    pub record: Digest,
    pub file: String,
    pub code: Code,
    pub reason: String,
}

impl Rejected {
    pub(crate) fn new<T>(record: &Record<T>, (code, reason): Objection) -> Self {
        Self { record: record.id(), file: record.file().into(), code, reason }
    }
}

impl Finding {
    pub fn new(code: Code, about: impl ToString, message: impl Into<String>, remedy: impl Into<String>) -> Self {
        let (about, message, remedy) = (about.to_string(), message.into(), remedy.into());
        Self { code, delivery: None, about, message, details: Vec::new(), remedy, command: None }
    }

    pub fn of(self, delivery: &Slug) -> Self {
        Self { delivery: Some(delivery.clone()), ..self }
    }

    pub fn with_details(self, details: impl IntoIterator<Item = impl ToString>) -> Self {
        Self { details: details.into_iter().map(|detail| detail.to_string()).collect(), ..self }
    }

    /// `arguments` follow the program's name.
    pub fn with_command(self, arguments: impl Display) -> Self {
        Self { command: Some(format!("countersign {arguments}")), ..self }
    }
}
