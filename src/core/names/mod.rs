//! The small checked values that every other module is written in.
//!
//! Each is validated when it is made, and has one text form, used in files, records and messages alike.

mod account;
mod api_url;
mod approval_code;
mod digest;
mod glob;
mod id;
mod identity;
mod invalid;
mod origin;
mod path;
mod phase;
pub mod secrets;
#[cfg(test)]
mod tests;
mod timestamp;

pub use account::AccountId;
pub use api_url::ApiUrl;
pub use approval_code::ApprovalCode;
pub use digest::{Digest, GitId};
pub use glob::Globs;
pub use id::{Capability, Id, Slug};
pub use identity::Identity;
pub use invalid::{Because, Diagnostic, Expected, Invalid};
pub use origin::Origin;
pub use path::RepoPath;
pub use phase::{Phase, PhaseKind, Role};
pub use timestamp::Timestamp;

use crate::language::{terms, verbatim};

verbatim!(AccountId, ApprovalCode, Capability, Digest, GitId, Id, Identity, Origin, RepoPath, Slug, Timestamp);
terms!(Phase, Role);
