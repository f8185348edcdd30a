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

/// Someone's text, in quotes and with its special characters escaped.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Quoted(pub String);

impl Worded for Quoted {
    fn in_language(&self, _: Language) -> String {
        format!("{:?}", self.0)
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
pub(crate) use verbatim;

verbatim!(String, &'static str, bool, i32, u32, u64);

/// Gives these types the words that `terms.ftl` has for their names.
macro_rules! terms {
    ($($type:ty),*) => {$(
        impl $crate::language::Worded for $type {
            fn in_language(&self, language: $crate::language::Language) -> String {
                language.term(self)
            }
        }
    )*};
}
pub(crate) use terms;

/// Declares an enum of messages. Each variant is the Fluent message of its name, in kebab case, in the named file, and
/// its fields are the message's arguments. To `Display`, `Debug` and JSON, a message is its English text.
///
/// It also declares a test, named as the enum is, that both languages have exactly these messages. In tests a
/// message equals its English text.
macro_rules! messages {
    (
        $(#[$attribute:meta])*
        $visibility:vis enum $name:ident in $file:literal {
            $($variant:ident $({ $($field:ident: $type:ty),* $(,)? })?,)*
        }
    ) => {
        #[derive(Clone, PartialEq, Eq, Hash, strum::IntoStaticStr, serde_with::SerializeDisplay, schemars::JsonSchema)]
        $(#[$attribute])*
        #[strum(serialize_all = "kebab-case")]
        #[schemars(with = "String", inline, description = "")]
        $visibility enum $name {
            $($variant $({ $($field: $type),* })?,)*
        }

        impl $crate::language::Worded for $name {
            fn in_language(&self, language: $crate::language::Language) -> String {
                static CATALOGUE: $crate::language::catalogue::Catalogue =
                    $crate::language::catalogue::catalogue!($file);
                let arguments = &mut fluent_bundle::FluentArgs::new();
                match self {
                    $(Self::$variant $({ $($field),* })? => {
                        $($($crate::language::Worded::add_to($field, arguments, stringify!($field), language);)*)?
                    })*
                }
                CATALOGUE.text(language, self.into(), Some(arguments)).into_owned()
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(&$crate::language::Worded::in_language(self, $crate::language::Language::English))
            }
        }

        impl std::fmt::Debug for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                std::fmt::Debug::fmt(&self.to_string(), f)
            }
        }

        #[cfg(test)]
        impl<T: AsRef<str>> PartialEq<T> for $name {
            fn eq(&self, english: &T) -> bool {
                $crate::language::Worded::in_language(self, $crate::language::Language::English) == english.as_ref()
            }
        }

        #[test]
        #[allow(non_snake_case)]
        fn $name() {
            $crate::language::tests::assert_worded(
                &$crate::language::catalogue::catalogue!($file),
                &[$((stringify!($variant), &[$($((stringify!($field), stringify!($type))),*)?])),*],
            );
        }
    };
}
pub(crate) use messages;
