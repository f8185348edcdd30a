//! The words that people read, in each language. They are all in the [Fluent](https://projectfluent.org) files under
//! `en` and `es`. Nothing that is judged or signed may depend on the reader's language.
//!
//! Findings, and all that they quote, are enums declared with `messages!`, each with a Fluent file of its own. Pages
//! use [`say!`](crate::say).

pub mod catalogue;
mod choice;
mod frame;
mod list;
#[cfg(test)]
pub(crate) mod tests;
mod worded;

use std::{borrow::Cow, fmt::Display};

pub use choice::{Choice, Language, UnknownLanguage};
use fluent_bundle::FluentArgs;
pub(crate) use frame::Frame;
pub use list::{Joined, List};
pub use worded::{Quoted, Worded};
pub(crate) use worded::{messages, terms, verbatim};

use self::catalogue::{Catalogue, TERMS, of_page};

/// A text of a page with its arguments, as in `say!("inbox.nothing-waits-for", identity)`. After `in language,` it is
/// one of `templates.ftl`.
#[doc(hidden)]
#[macro_export]
macro_rules! say {
    (@value $name:ident) => { &$name };
    (@value $name:ident $value:expr) => { &$value };
    (@from $catalogue:expr, $language:expr, $key:literal $(, $name:ident $(= $value:expr)?)* $(,)?) => {
        $crate::language::fill(
            $catalogue,
            $language,
            $key,
            &[$((stringify!($name), $crate::say!(@value $name $($value)?))),*],
        )
    };
    (in $language:expr, $($text:tt)*) => {
        $crate::say!(@from &$crate::language::catalogue::TEMPLATES, $language, $($text)*)
    };
    ($key:literal $($values:tt)*) => {
        $crate::say!(
            @from $crate::language::catalogue::of_page($key),
            $crate::language::Choice::current().messages,
            $key $($values)*
        )
    };
}

/// A value is put in as it is, whatever braces it holds.
pub fn fill(catalogue: &Catalogue, language: Language, key: &str, values: &[(&str, &dyn Display)]) -> String {
    let arguments: FluentArgs = values.iter().map(|(name, value)| (*name, value.to_string())).collect();
    catalogue.text(language, key, Some(&arguments)).into_owned()
}

/// A text of a page that is plain words, with no placeable.
pub fn phrase(key: &'static str) -> &'static str {
    match of_page(key).text(Choice::current().messages, key, None) {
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
