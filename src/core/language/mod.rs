//! The words that people read, in each language.
//!
//! A catalogue holds one `key = text` to a line, and longer texts between a line `key <<` and a line `>>`. A text's
//! `{placeholders}` are filled in by name. Nothing that is judged or signed may come from here.

#[cfg(test)]
mod tests;

use std::{cell::Cell, collections::HashMap, fmt::Display, sync::LazyLock};

use schemars::JsonSchema;
use serde_with::{DeserializeFromStr, SerializeDisplay};
use strum::EnumString;

use crate::names::Invalid;

type Catalogue = HashMap<&'static str, String>;

// Each is read only when one of its texts is first needed.
static ENGLISH: LazyLock<Catalogue> = LazyLock::new(|| read(include_str!("en.txt")));
static SPANISH: LazyLock<Catalogue> = LazyLock::new(|| read(include_str!("es.txt")));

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
    EnumString,
    SerializeDisplay,
    DeserializeFromStr,
    JsonSchema,
)]
#[strum(ascii_case_insensitive, parse_err_ty = Invalid, parse_err_fn = not_a_language)]
pub enum Language {
    #[default]
    #[strum(serialize = "en")]
    #[schemars(rename = "en")]
    English,
    #[strum(serialize = "es")]
    #[schemars(rename = "es")]
    Spanish,
}

/// The languages that one thread writes in. Both are English until another choice is adopted, and a new thread inherits
/// nothing: pages are made on the thread that runs the command, and the MCP server's threads write only JSON.
#[derive(Debug, Clone, Copy, Default)]
pub struct Choice {
    pub messages: Language,
    pub templates: Language,
}

/// A message with its placeholders filled in, as in `say!("inbox.nothing-waits-for", identity)`.
#[doc(hidden)]
#[macro_export]
macro_rules! say {
    (@value $name:ident) => { &$name };
    (@value $name:ident $value:expr) => { &$value };
    (in $language:expr, $key:literal $(, $name:ident $(= $value:expr)?)* $(,)?) => {
        $language.fill($key, &[$((stringify!($name), $crate::say!(@value $name $($value)?))),*])
    };
    ($key:literal $($values:tt)*) => { $crate::say!(in $crate::language::Choice::current().messages, $key $($values)*) };
}

impl Choice {
    pub fn current() -> Self {
        CHOICE.get()
    }

    pub fn adopt(self) {
        CHOICE.set(self);
    }
}

impl Language {
    fn find(self, key: &str) -> Option<&'static str> {
        let catalogue: &'static Catalogue = match self {
            Self::English => &ENGLISH,
            Self::Spanish => &SPANISH,
        };
        catalogue.get(key).map(String::as_str)
    }

    /// A value is put in as it is, whatever braces it holds.
    pub fn fill(self, key: &'static str, values: &[(&str, &dyn Display)]) -> String {
        let mut pieces = self.find(key).unwrap_or(key).split('{');
        let mut text = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let (name, rest) = piece.split_once('}').unwrap_or(("", piece));
            text.extend(values.iter().find(|(known, _)| *known == name).map(|(_, value)| value.to_string()));
            text.push_str(rest);
        }
        text
    }
}

/// A message that has no placeholder.
pub fn phrase(key: &'static str) -> &'static str {
    Choice::current().messages.find(key).unwrap_or(key)
}

/// The word for one of Countersign's own values, such as a phase or a severity. An id after a colon is kept.
pub fn term(value: &impl Display) -> String {
    let name = value.to_string();
    let (word, id) = name.split_at(name.find(':').unwrap_or(name.len()));
    format!("{}{id}", Choice::current().messages.find(&format!("term.{word}")).unwrap_or(word))
}

fn read(source: &'static str) -> Catalogue {
    let (mut lines, mut catalogue) = (source.lines(), Catalogue::new());
    while let Some(line) = lines.next() {
        if let Some((key, text)) = line.split_once(" = ") {
            catalogue.insert(key, text.into());
        } else if let Some(key) = line.strip_suffix(" <<") {
            catalogue.insert(key, lines.by_ref().take_while(|line| *line != ">>").collect::<Vec<_>>().join("\n"));
        }
    }
    catalogue
}

fn not_a_language(text: &str) -> Invalid {
    Invalid::new(text, "a language: en or es")
}
