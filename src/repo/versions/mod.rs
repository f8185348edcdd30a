//! The versions of the policy, which live on a branch of their own. Nothing on it is believed until it is verified.
//!
//! A version lies at `versions/a/<digest>.toml` and a signature at `approvals/b/<digest>.json`, where the one digit
//! starts the digest of the file. `policy.toml` is the version that was last published, for scripts to read.
//!
//! - `branch` finds the branch's tips and adds to it, and `sync` exchanges it with a remote.
//! - `contents` reads all that it has ever held, so to delete or revert a file undoes nothing.
//! - `rewind` finds what a remote's branch had and has lost, so to rewind it undoes nothing in this clone.
//! - `anchor` goes from a pin to the version in force, and `cache` saves doing so twice.
//! - `landed` finds the version that judges each landed step.

mod anchor;
mod branch;
mod cache;
mod contents;
mod landed;
mod rewind;
mod sync;

pub use anchor::Anchor;
pub use branch::{BRANCH, PolicyBranch};
pub use contents::BranchContents;
pub use landed::LandedPolicies;
pub(crate) use landed::add_line;
pub use sync::{PolicySynced, lapsed_signer, rivalled};
