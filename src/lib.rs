//! Countersign answers one question before a merge: did the people entitled to, and a protected CI,
//! vouch for exactly this change?

pub mod admin;
pub mod criteria;
pub mod documents;
pub mod names;
pub mod policy;
pub mod runner;
pub mod signer;
