//! Findings, as typed values. Each [`Message`], [`Detail`], [`Remedy`] and [`Rejection`] has its words in the Fluent files
//! of `language`, and gets them only when it is read. To `Display`, `Debug` and JSON it is English.
//!
//! Nothing here decides a verdict. The gate decides that something blocks, and then calls a function here that always
//! returns a finding. Only the functions in `warnings`, whose advice never blocks, may return none.

mod approvals;
mod branch;
mod causes;
mod changed;
mod code;
mod detail;
mod documents;
mod evidence;
mod finding;
mod lanes;
mod meaning;
mod message;
mod objections;
mod parts;
mod push;
mod ratification;
mod rejection;
mod remedy;
mod review;
#[cfg(test)]
mod tests;
mod warnings;

pub(crate) use approvals::*;
pub(crate) use branch::*;
pub use branch::{several_merge_bases, step_spans_policies};
pub use causes::{AdapterFault, AttachmentFault, Overstep};
pub use changed::{Changed, MatterName, differences};
pub use code::Code;
pub use detail::Detail;
pub(crate) use documents::*;
pub(crate) use evidence::*;
pub use finding::Finding;
pub(crate) use lanes::*;
pub use meaning::Meaning;
pub use message::{Message, Rejection};
pub use objections::overrule_option;
pub(crate) use objections::*;
pub(crate) use parts::*;
pub use parts::{PartFault, nothing_built};
pub(crate) use push::*;
pub use push::{branch_moved, policy_rival, policy_signer_lapsed, pushed_together};
pub(crate) use ratification::*;
pub use ratification::{nothing_to_ratify, ratification_off, ratifying_unlanded};
pub use rejection::Rejected;
pub use remedy::Remedy;
pub(crate) use review::*;
pub(crate) use warnings::*;
