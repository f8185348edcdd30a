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
mod path;
mod phase;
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
pub use path::RepoPath;
pub use phase::{Phase, PhaseKind, Role};
pub use timestamp::Timestamp;

/// Text that is not a valid value of its type.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{text:?} is not {expected}")]
pub struct Invalid {
    text: String,
    expected: String,
}

impl Invalid {
    /// `expected` completes the sentence "... is not".
    pub fn new(text: &str, expected: impl Into<String>) -> Self {
        Self { text: text.chars().take(200).collect(), expected: expected.into() }
    }
}
