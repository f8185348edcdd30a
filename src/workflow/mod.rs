//! What a program starts from: a repository and its policy, and from those a branch or a range to judge.

pub mod files;
pub mod history;

pub(crate) mod inspection;
pub(crate) mod pen;
mod trust;
mod workspace;

pub use countersign_repo::{Error, Result, refuse_if_any};
pub use inspection::{Inspection, Landed, Target};
pub use pen::Pen;
pub use trust::Trust;
pub use workspace::Workspace;
