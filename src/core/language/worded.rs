//! Messages as typed values, which get their words only when someone reads them.

use fluent_bundle::FluentArgs;

use super::{Choice, Language};

/// A message, or a value that one quotes.
pub trait Worded {
    fn in_language(&self, language: Language) -> String;

    /// In the language of this thread's reader. It is for pages only.
    fn localized(&self) -> String {
        self.in_language(Choice::current().messages)
    }

    /// Gives this value to a message as `$name`.
    fn add_to(&self, arguments: &mut FluentArgs, name: &'static str, language: Language) {
        arguments.set(name, self.in_language(language));
    }
}

/// A count, by which a message may choose its plural.
impl Worded for usize {
    fn in_language(&self, _: Language) -> String {
        self.to_string()
    }

    fn add_to(&self, arguments: &mut FluentArgs, name: &'static str, _: Language) {
        arguments.set(name, *self);
    }
}

impl<T: Worded> Worded for Box<T> {
    fn in_language(&self, language: Language) -> String {
        T::in_language(self, language)
    }
}

/// Makes these types read the same in every language, as they are displayed.
macro_rules! verbatim {
    ($($type:ty),*) => {$(
        impl $crate::language::Worded for $type {
            fn in_language(&self, _: $crate::language::Language) -> String {
                self.to_string()
            }
        }
    )*};
}

verbatim!(String, &'static str, bool, i32, u32, u64);
