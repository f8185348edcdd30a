//! Lists in sentences.

use std::fmt;

use fluent_bundle::FluentArgs;

use super::{Language, Worded, catalogue::LISTS};

/// How many items a sentence spells out before it counts the rest.
const ITEMS_SHOWN: usize = 5;

/// Items for a sentence: "a, b, c, d, e and 7 more". A message that is given `$paths` also gets `$paths_count`.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct List<T> {
    shown: Vec<T>,
    rest: usize,
}

impl<T> FromIterator<T> for List<T> {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        let mut items = items.into_iter().fuse();
        Self { shown: items.by_ref().take(ITEMS_SHOWN).collect(), rest: items.count() }
    }
}

impl<T> List<T> {
    pub fn of<'a>(items: impl IntoIterator<Item = &'a T>) -> Self
    where
        T: Clone + 'a,
    {
        let List { shown, rest } = List::from_iter(items);
        Self { shown: shown.into_iter().cloned().collect(), rest }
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
        let mut arguments = FluentArgs::new();
        let (key, earlier) = match shown.as_slice() {
            all if self.rest > 0 => {
                arguments.set("count", self.rest);
                ("more", all)
            }
            [] | [_] => return shown.concat(),
            [earlier @ .., last] => {
                arguments.set("last", last);
                ("last", earlier)
            }
        };
        arguments.set("items", earlier.join(", "));
        LISTS.text(language, key, Some(&arguments)).into_owned()
    }

    fn add_to(&self, arguments: &mut FluentArgs, name: &'static str, language: Language) {
        arguments.set(name, self.in_language(language));
        arguments.set(format!("{name}_count"), self.shown.len() + self.rest);
    }
}

impl<T: Worded> fmt::Display for List<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.in_language(Language::English))
    }
}
