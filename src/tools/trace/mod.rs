//! The commands that follow criteria from a spec to its tests. Most read plain files, and need no `init` and no git.

pub mod command;
pub mod page;
pub mod proposal;
pub mod source;
pub(crate) mod statuses;

mod agreed;
mod bind;
mod convert;
mod drift;
mod folders;
pub(crate) mod import;
mod json_cases;
pub(crate) mod lint;
mod misfits;
mod onspec_config;
mod parse;
mod project;
pub(crate) mod scan;
mod touched;

pub use bind::Bindings;
pub use convert::{Import, convert};
pub use drift::Drift;
pub use import::{FreeIds, Imported};
pub use lint::Lint;
pub use parse::{HashedSpec, Parsed, ProposalCheck, check_proposal, parse, read_reports, read_spec};
pub use project::{FileLine, Project, SpecFile};
pub use scan::citing_tests;
pub use touched::ChangedFiles;

pub use self::statuses::{Inputs, Stray, Trace, TraceStatus};

/// A small spec in each dialect.
#[cfg(test)]
fn samples() -> Vec<String> {
    let files = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/dialects")).unwrap();
    let mut samples: Vec<_> = files.map(|file| std::fs::read_to_string(file.unwrap().path()).unwrap()).collect();
    assert!(!samples.is_empty());
    samples.sort();
    samples
}
