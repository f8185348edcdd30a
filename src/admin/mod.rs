//! For whoever sets Countersign up: writing and comparing policies, CI templates, and `doctor`. No verdict rests on it.

#[cfg(feature = "provider")]
pub mod adoption;
pub mod doctor;
pub mod enterprise;
pub mod invitation;
pub mod log;
pub mod requests;
pub mod versions;

mod advice;
mod clone;
mod diff;
mod edit;
#[cfg(test)]
mod tests;

pub use advice::advice;
pub use diff::{Effect, PolicyDifference, diff};
pub use edit::{describe_signer, enroll, enroll_account, init, revoke, revoke_accounts, rotate, spare, with_setting};
