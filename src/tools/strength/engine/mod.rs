//! Mutation: break the code in small ways, and see whether each criterion's own tests notice.
//!
//! `source` finds the mutants, by the rules in `languages`, and `switchable` puts them all into one text. `experiment`
//! decides which tests run on which code, and the `scheduler` has a `worker` run each such `trial` in a `scratch` copy,
//! by a `quick` way where it can. `failure` and `trace` tell a kill from a crash, `examined` says which mutants count,
//! and `grade` counts them.

mod body;
mod duplicate_names;
mod error;
mod examined;
mod experiment;
mod failure;
mod gaps;
mod grade;
mod ignored;
mod languages;
mod lcov;
mod quick;
mod recognise;
mod scheduler;
mod scratch;
mod select;
mod source;
mod switchable;
mod target;
#[cfg(test)]
mod tests;
mod trace;
mod trial;
mod worker;

pub use error::MutationError;
pub use ignored::{Generated, generated_files, package_folders, usually_ignored};
pub use scheduler::{OnProgress, Scheduler, Trials};
pub use select::Select;
pub use source::SourceFile;
pub use target::{MAX_SOURCE_BYTES, MutationTarget, Ungraded};
