//! The words that join other texts.

use super::messages;

messages! {
    /// Words around texts that are already in the right language.
    pub(crate) enum Frame in "frames" {
        LastItem { items: String, last: String },
        MoreItems { items: String, count: usize },
        MoreChoices { items: String, count: usize },
        Both { one: String, other: String },
        Either { one: String, other: String },
        AtLine { line: u64, text: String },
        IsNot { text: String, expected: String },
    }
}
