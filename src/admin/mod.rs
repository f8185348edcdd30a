//! Writing, editing and comparing policies. Text in, text out; nothing here is trusted by the gate.

mod advice;
mod diff;
mod edit;
#[cfg(test)]
mod tests;

pub use advice::advice;
pub use diff::{Effect, PolicyDifference, diff};
pub use edit::{enroll, enroll_account, init, revoke, revoke_accounts, rotate};
