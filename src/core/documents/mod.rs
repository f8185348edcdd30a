//! The documents that people write: settings, specs, plans, reviews, decisions and the architecture contract.
//!
//! Each is read from bytes by its `parse`, which does no I/O. A reader is generous about style and strict about
//! meaning: a line that looks meant and cannot be read is a [`Problem`], never skipped.

mod config;
mod contract;
mod decision;
mod dialects;
#[doc(hidden)]
pub mod front_matter;
#[doc(hidden)]
pub mod inline;
mod lint;
mod living_spec;
mod manifests;
#[doc(hidden)]
pub mod markdown;
mod measurable;
pub mod paths;
mod plan;
mod review;
#[doc(hidden)]
pub mod source;
mod spanned;
mod spec;
mod strength;
#[cfg(test)]
mod tests;
#[doc(hidden)]
pub mod unfinished;

use std::fmt;

pub use config::{Config, ConfigFile, TrustSetting};
pub use contract::{Contract, ContractRule, Pattern};
pub use decision::Decision;
pub use dialects::{Assertion, Clause, Dialect, Evidence, Import, Specification, reconcile};
pub use lint::{Remark, Rule};
pub use living_spec::{Criterion, LivingSpec, Requirement};
pub use paths::Place;
pub use plan::{Plan, Proof, Task};
pub use review::{CriterionVerdict, Review, ReviewFinding, Severity};
use schemars::JsonSchema;
use serde::Serialize;
pub use source::MAX_DOCUMENT_BYTES;
pub(crate) use spanned::Spanned;
pub use spec::{Kind, Risk, Spec};
pub use strength::{Percent, StrengthGate, StrengthRule};

/// What is wrong with a document, and where. The caller adds the file's name.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Problem {
    /// Counted from 1.
    pub line: Option<usize>,
    pub message: String,
}

impl Problem {
    /// A problem with the document as a whole.
    pub fn new(message: impl Into<String>) -> Self {
        Self { line: None, message: message.into() }
    }

    pub fn at(line: usize, message: impl Into<String>) -> Self {
        Self { line: Some(line), message: message.into() }
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.line {
            Some(line) => write!(f, "line {line}: {}", self.message),
            None => f.write_str(&self.message),
        }
    }
}

impl std::error::Error for Problem {}
