//! The one way from a repository to what the gate is asked about. Every command loads through a [`Loader`], so no two
//! can disagree. Nothing here decides: it only gathers, and what it gathers is believed no more for that.
//!
//! - `records` reads the ledger, and `checkpoint` says how far back. `pull_requests` asks the forge.
//! - `branch` puts those beside one branch, and `survey` does so for every open branch at once.
//! - `landed_spec` loads a spec that has landed, and `parents` finds the forge's approvals of one.
//! - `integration` finds the branches on which a change counts as landed, and `targets` the one that each branch aims at.
//!   `guarded` says which they are on a server, and `arriving` measures what a push brings to the ledger.

mod arriving;
mod branch;
mod candidate;
mod checkpoint;
mod guarded;
mod integration;
mod landed_spec;
mod lanes;
mod lines;
mod loader;
mod parents;
mod pull_requests;
mod records;
mod survey;
mod targets;

pub use arriving::refuse_oversized;
pub use branch::LoadedBranch;
pub(crate) use candidate::sole_merge_base;
pub use guarded::Guarded;
pub use integration::{integration_name, integration_tips, tips_to_note};
pub use loader::{ForgeQuery, Loader, Outside};
pub use records::{Reach, RecordSet};
pub use targets::{BaseBranch, FoldersRead, GuessedBase, Head, OpenBranch, Targets, short_name};
