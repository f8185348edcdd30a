//! The documents that people write: settings, specs, plans, reviews, decisions and the architecture contract.
//!
//! Each is read from bytes by its `parse`, which does no I/O. A reader is generous about style and strict about
//! meaning: a line that looks like a declaration but cannot be read is a [`Problem`], never skipped.

mod config;
mod contract;
mod decision;
mod delta;
mod dialects;
mod folder;
#[doc(hidden)]
pub mod front_matter;
#[doc(hidden)]
pub mod inline;
mod living_spec;
mod manifests;
#[doc(hidden)]
pub mod markdown;
#[doc(hidden)]
pub mod measurable;
pub mod paths;
mod plan;
mod problem;
mod review;
#[doc(hidden)]
pub mod source;
mod spanned;
mod spec;
#[doc(hidden)]
pub mod steps;
mod strength;
#[cfg(test)]
mod tests;
#[doc(hidden)]
pub mod unfinished;

pub use config::{Config, ConfigFile, TrustSetting};
pub use contract::{Contract, ContractRule, Pattern};
pub use decision::Decision;
pub use delta::{Delta, MainSpec};
pub use dialects::{Assertion, Clause, Dialect, Specification, StatedEvidence, reconcile};
pub use folder::{FolderMember, MAX_FOLDER_ENTRIES, SpecFolder};
pub use living_spec::{Criterion, LivingSpec, Requirement};
pub use paths::Place;
pub use plan::{Plan, Proof, Task};
pub use problem::{Mistake, Problem};
pub use review::{CriterionVerdict, Review, ReviewFinding, Severity};

pub use source::MAX_DOCUMENT_BYTES;
pub(crate) use spanned::Spanned;
pub use spec::{Kind, Risk, Spec};
pub use strength::{Percent, StrengthGate, StrengthRule};

use crate::language::{terms, verbatim};

terms!(Kind, Severity);
verbatim!(Percent, StrengthGate);
