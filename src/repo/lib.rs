//! The part of Countersign that reads facts from a git repository, and stores records in it.
//!
//! It never prints or prompts, and its own code reads no environment variable. Programs use it through the
//! `countersign` crate.

pub mod git;
pub mod ledger;

use countersign_core::{documents, gate, names, policy, record, subject};
