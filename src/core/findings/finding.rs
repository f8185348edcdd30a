use std::fmt::Display;

use schemars::JsonSchema;
use serde::Serialize;

use super::{Code, Detail, Message, Remedy};
use crate::names::Slug;

/// One reason to block or to warn.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Finding {
    pub code: Code,
    pub delivery: Option<Slug>,
    /// The path, id or phase that it is about.
    pub about: String,
    pub message: Message,
    /// Such as why each record did not count.
    pub details: Vec<Detail>,
    pub remedy: Remedy,
    /// The command that mends it, where one does.
    pub command: Option<String>,
}

impl Finding {
    pub fn new(code: Code, about: impl ToString, message: Message, remedy: Remedy) -> Self {
        Self { code, delivery: None, about: about.to_string(), message, details: Vec::new(), remedy, command: None }
    }

    pub fn of(self, delivery: &Slug) -> Self {
        Self { delivery: Some(delivery.clone()), ..self }
    }

    pub fn with_details(self, details: impl IntoIterator<Item = impl Into<Detail>>) -> Self {
        Self { details: details.into_iter().map(Into::into).collect(), ..self }
    }

    /// `arguments` follow the program's name.
    pub fn with_command(self, arguments: impl Display) -> Self {
        Self { command: Some(format!("countersign {arguments}")), ..self }
    }
}
