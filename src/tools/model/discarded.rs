use std::fmt;

use crate::{language::phrase, say};

/// Why an answer does not count.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Discarded {
    TooLong,
    CutOff,
    Declined,
    Malformed(String),
    Ungrounded,
}

impl fmt::Display for Discarded {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::TooLong => phrase("model.too-long"),
            Self::CutOff => phrase("model.cut-off"),
            Self::Declined => phrase("model.declined"),
            Self::Malformed(cause) => return f.write_str(&say!("model.malformed", cause)),
            Self::Ungrounded => phrase("model.ungrounded"),
        })
    }
}
