//! The words that people read, in each language. They are all in the [Fluent](https://projectfluent.org) files under
//! `en` and `es`. Nothing that is judged or signed may depend on the reader's language.
//!
//! Findings, and all that they quote, are enums declared with `messages!`, one to a file. Pages use [`say!`](crate::say).

pub mod catalogue;
mod frame;
mod list;
#[cfg(test)]
pub(crate) mod tests;
mod worded;

use std::{borrow::Cow, cell::Cell, fmt::Display};

use fluent_bundle::FluentArgs;
pub(crate) use frame::Frame;
pub use list::{Joined, List};
use schemars::JsonSchema;
use serde_with::{DeserializeFromStr, SerializeDisplay};
use strum::{EnumIter, EnumString};
pub use worded::{Quoted, Worded};
pub(crate) use worded::{messages, terms, verbatim};

use self::catalogue::{Catalogue, PAGES, TERMS};

thread_local! {
    static CHOICE: Cell<Choice> = Cell::default();
}

#[derive(
    Debug,
    Clone,
    Copy,
    Default,
    PartialEq,
    Eq,
    strum::Display,
    EnumIter,
    EnumString,
    SerializeDisplay,
    DeserializeFromStr,
    JsonSchema,
)]
#[strum(ascii_case_insensitive, parse_err_ty = UnknownLanguage, parse_err_fn = UnknownLanguage::new)]
pub enum Language {
    #[default]
    #[strum(serialize = "en")]
    #[schemars(rename = "en")]
    English,
    #[strum(serialize = "es")]
    #[schemars(rename = "es")]
    Spanish,
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0:?} is not a language: en or es")]
pub struct UnknownLanguage(String);

impl UnknownLanguage {
    fn new(text: &str) -> Self {
        Self(format!("{text:.200}"))
    }
}

/// The languages that one thread writes in. Both are English until another choice is adopted, and a new thread inherits
/// nothing: pages are made on the thread that runs the command, and the MCP server's threads write only JSON.
#[derive(Debug, Clone, Copy, Default)]
pub struct Choice {
    pub messages: Language,
    pub templates: Language,
}

impl Choice {
    pub fn current() -> Self {
        CHOICE.get()
    }

    pub fn adopt(self) {
        CHOICE.set(self);
    }
}

/// A text of `pages.ftl` with its arguments, as in `say!("inbox.nothing-waits-for", identity)`. After `in language,` it is
/// one of `templates.ftl`.
#[doc(hidden)]
#[macro_export]
macro_rules! say {
    (@value $name:ident) => { &$name };
    (@value $name:ident $value:expr) => { &$value };
    (@from $catalogue:ident, $language:expr, $key:literal $(, $name:ident $(= $value:expr)?)* $(,)?) => {
        $crate::language::fill(
            &$crate::language::catalogue::$catalogue,
            $language,
            $key,
            &[$((stringify!($name), $crate::say!(@value $name $($value)?))),*],
        )
    };
    (in $language:expr, $($text:tt)*) => { $crate::say!(@from TEMPLATES, $language, $($text)*) };
    ($($text:tt)*) => { $crate::say!(@from PAGES, $crate::language::Choice::current().messages, $($text)*) };
}

/// A value is put in as it is, whatever braces it holds.
pub fn fill(catalogue: &Catalogue, language: Language, key: &str, values: &[(&str, &dyn Display)]) -> String {
    let arguments: FluentArgs = values.iter().map(|(name, value)| (*name, value.to_string())).collect();
    catalogue.text(language, key, Some(&arguments)).into_owned()
}

/// A text of `pages.ftl` that is plain words, with no placeable.
pub fn phrase(key: &'static str) -> &'static str {
    match PAGES.text(Choice::current().messages, key, None) {
        Cow::Borrowed(text) => text,
        Cow::Owned(_) => key,
    }
}

/// The reader's word for one of Countersign's own values, such as a phase or a severity.
pub fn term(value: &impl Display) -> String {
    Choice::current().messages.term(value)
}

/// Names for a sentence in the reader's language.
pub fn listed(names: impl IntoIterator<Item = impl ToString>) -> String {
    List::from_iter(names).map(|name| name.to_string()).localized()
}

impl Language {
    /// An id after a colon is kept.
    pub fn term(self, value: &impl Display) -> String {
        let name = value.to_string();
        let (word, id) = name.split_at(name.find(':').unwrap_or(name.len()));
        format!("{}{id}", TERMS.text(self, word, None))
    }
}
