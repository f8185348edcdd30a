//! What a program starts from: a repository and its policy, and from those a branch or a range to judge.

pub mod files;
pub mod history;
pub mod release;

pub(crate) mod inspection;
mod locate;
mod parent;
mod push;
pub(crate) mod record_signer;
mod trust;
mod workspace;

pub use countersign_repo::{Error, Result, refuse_if_any};
pub use inspection::{Inspection, Landed, Target};
pub use push::Ruling;
pub use record_signer::RecordSigner;
pub use trust::{PolicySource, Trust};
pub use workspace::Workspace;
