//! Lists in sentences.

use std::fmt;

use fluent_bundle::FluentArgs;
use serde::{Serialize, Serializer};

use super::{Frame, Language, Worded};

/// How many items a sentence spells out before it counts the rest.
const ITEMS_SHOWN: usize = 5;

/// Items for a sentence: "a, b, c, d, e and 7 more". A message that is given `$paths` also gets `$paths_count`.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct List<T> {
    shown: Vec<T>,
    rest: usize,
    is_choice: bool,
}

impl<T> FromIterator<T> for List<T> {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        let mut items = items.into_iter().fuse();
        Self { shown: items.by_ref().take(ITEMS_SHOWN).collect(), rest: items.count(), is_choice: false }
    }
}

impl<T> Default for List<T> {
    fn default() -> Self {
        Self { shown: Vec::new(), rest: 0, is_choice: false }
    }
}

impl<T> List<T> {
    pub fn of<'a>(items: impl IntoIterator<Item = &'a T>) -> Self
    where
        T: Clone + 'a,
    {
        List::from_iter(items).map(T::clone)
    }

    /// Converts only the items that are shown.
    pub fn map<U>(self, convert: impl FnMut(T) -> U) -> List<U> {
        List { shown: self.shown.into_iter().map(convert).collect(), rest: self.rest, is_choice: self.is_choice }
    }

    /// A choice reads "a, b or c".
    pub fn choice_if(self, is_choice: bool) -> Self {
        Self { is_choice, ..self }
    }

    pub fn first(&self) -> Option<&T> {
        self.shown.first()
    }

    pub fn is_empty(&self) -> bool {
        self.shown.is_empty()
    }
}

impl<T: Worded> Worded for List<T> {
    fn in_language(&self, language: Language) -> String {
        let shown: Vec<String> = self.shown.iter().map(|item| item.in_language(language)).collect();
        let frame = match shown.as_slice() {
            all if self.rest > 0 && self.is_choice => Frame::MoreChoices { items: all.join(", "), count: self.rest },
            all if self.rest > 0 => Frame::MoreItems { items: all.join(", "), count: self.rest },
            [] | [_] => return shown.concat(),
            [earlier @ .., last] if self.is_choice => Frame::Either { one: earlier.join(", "), other: last.clone() },
            [earlier @ .., last] => Frame::LastItem { items: earlier.join(", "), last: last.clone() },
        };
        frame.in_language(language)
    }

    fn add_to(&self, arguments: &mut FluentArgs, name: &'static str, language: Language) {
        arguments.set(name, self.in_language(language));
        arguments.set(format!("{name}_count"), if self.is_choice { 1 } else { self.shown.len() + self.rest });
    }
}

impl<T: Worded> fmt::Display for List<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.in_language(Language::English))
    }
}

impl<T: Worded> Serialize for List<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// A few items, every one spelled out: "a and b", "a or b", or the clauses "a; b".
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Joined<T> {
    All(Vec<T>),
    Any(Vec<T>),
    Clauses(Vec<T>),
}

impl<T: Worded> Worded for Joined<T> {
    fn in_language(&self, language: Language) -> String {
        let (Self::All(items) | Self::Any(items) | Self::Clauses(items)) = self;
        let join = |one, other| match self {
            Self::All(_) => Frame::Both { one, other }.in_language(language),
            Self::Any(_) => Frame::Either { one, other }.in_language(language),
            Self::Clauses(_) => format!("{one}; {other}"),
        };
        items.iter().map(|item| item.in_language(language)).reduce(join).unwrap_or_default()
    }
}
