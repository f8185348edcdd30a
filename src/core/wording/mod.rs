//! What the gate says: findings, their messages and their remedies.
//!
//! Nothing here decides a verdict. The gate decides that something blocks, and then asks for the words, which it always
//! gets. Only the advice in `warnings`, which never blocks, may come to nothing.

mod approvals;
mod branch;
mod code;
mod documents;
mod evidence;
mod finding;
mod review;
mod warnings;

pub use approvals::*;
pub use branch::*;
pub use code::Code;
pub use documents::*;
pub use evidence::*;
pub use finding::{Finding, Objection, Rejected};
pub use review::*;
pub use warnings::*;
