//! Why a file is not a test report.

use std::error::Error as _;

use crate::{
    language::{Frame, Language, Worded, messages},
    names::Diagnostic,
};

/// Why a file could not be read as a test report.
#[derive(Debug, Clone, PartialEq, Eq, Hash, thiserror::Error)]
#[error("{}", self.in_language(Language::English))]
pub struct ReportError {
    pub(super) line: u64,
    pub(super) cause: Cause,
}

impl Worded for ReportError {
    fn in_language(&self, language: Language) -> String {
        Frame::AtLine { line: self.line, text: self.cause.in_language(language) }.in_language(language)
    }
}

messages! {
    /// Why a file is not a test report.
    pub(super) enum Cause in "report-errors" {
        Dtd,
        Truncated,
        UnknownEncoding { label: String },
        Empty,
        UnknownFormat { root: String },
        OtherFormat { root: String, setting: String },
        StrayText,
        SecondDocument,
        Malformed { diagnostic: Diagnostic },
        MaybeCutOff { diagnostic: Diagnostic },
        LateDeclaration,
        BracketInDeclaration,
        AttributeRepeated { name: String },
        TooLarge { mebibytes: u64 },
        TooDeep { limit: usize },
        TooManyCases { limit: usize },
        Undecodable { said: String },
        Unreadable { diagnostic: Diagnostic },
    }
}

impl From<quick_xml::Error> for Cause {
    fn from(error: quick_xml::Error) -> Self {
        match error {
            quick_xml::Error::Io(error) => Self::Unreadable { diagnostic: Diagnostic::new(error) },
            quick_xml::Error::Encoding(error) => Self::Undecodable { said: error.to_string() },
            quick_xml::Error::Syntax(error) => Self::MaybeCutOff { diagnostic: Diagnostic::new(error) },
            other => {
                let said = other.source().unwrap_or(&other).to_string();
                Self::Malformed { diagnostic: Diagnostic::new(format!("{said:.200}")) }
            }
        }
    }
}
