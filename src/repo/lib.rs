//! The part of Countersign that reads facts from a git repository, and stores records in it.
//!
//! It never prints or prompts, and its own code reads no environment variable. Programs use it through the
//! `countersign` crate.

mod cache;
mod error;
pub mod git;
pub mod history;
pub mod ledger;
pub mod load;
pub mod threads;
pub mod versions;

pub use error::{Error, Result, refuse_if_any};

use countersign_core::{documents, findings, gate, language, names, policy, record, subject, succession};
