//! Writing, editing and comparing policies. Text in, text out; nothing here is trusted by the gate.

mod advice;
mod diff;
mod edit;
#[cfg(test)]
mod tests;

pub use advice::advice;
pub use diff::{Difference, Effect, diff};
pub use edit::{enroll, enroll_account, init, revoke, revoke_accounts, rotate};

fn list(items: impl IntoIterator<Item = impl ToString>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}
