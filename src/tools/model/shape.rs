//! The form of an answer, as a JSON Schema for the servers that can enforce one.

use serde::Serialize;
use serde_with::{Map, serde_as};

/// Only what both APIs accept. A model must write the keys in this order, so its grounds can precede its verdict.
#[serde_as]
#[derive(Debug, Clone, Serialize)]
#[serde(tag = "type", rename_all = "lowercase", rename_all_fields = "camelCase")]
pub enum AnswerShape {
    Object {
        #[serde_as(as = "Map<_, _>")]
        properties: Vec<(&'static str, AnswerShape)>,
        required: Vec<&'static str>,
        additional_properties: bool,
    },
    Array {
        items: Box<AnswerShape>,
        min_items: u8,
    },
    String {
        #[serde(rename = "enum", skip_serializing_if = "Vec::is_empty")]
        choices: Vec<String>,
    },
    Integer,
}

impl AnswerShape {
    pub(crate) const TEXT: Self = Self::String { choices: Vec::new() };

    /// Both APIs enforce a schema only if its objects are closed and all their keys required.
    pub(crate) fn object<const N: usize>(properties: [(&'static str, Self); N]) -> Self {
        let required = properties.iter().map(|(name, _)| *name).collect();
        Self::Object { properties: properties.into(), required, additional_properties: false }
    }

    pub(crate) fn one_or_more(items: Self) -> Self {
        Self::Array { items: Box::new(items), min_items: 1 }
    }

    /// Past what every server accepts as a list of choices, any text.
    pub fn one_of(choices: impl IntoIterator<Item = impl ToString>) -> Self {
        const MOST_CHOICES: usize = 50;
        let choices: Vec<String> = choices.into_iter().map(|choice| choice.to_string()).collect();
        // OpenAI refuses a choice that needs escaping.
        let is_plain = choices.iter().all(|choice| !choice.contains(['"', '\\']));
        if is_plain && choices.len() <= MOST_CHOICES { Self::String { choices } } else { Self::TEXT }
    }
}
