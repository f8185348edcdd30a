//! Getting a passkey into the policy, and out of it. The desk only proposes: an admin's own key makes the change.
//!
//! - `invited` is for someone with an invitation, and `own` for someone who is logged in.
//! - `ceremony` makes a passkey and has one sign, and `proposal` puts the change on the policy's branch.

mod ceremony;
pub mod invited;
pub mod own;
mod proposal;
