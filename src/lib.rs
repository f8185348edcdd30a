//! Countersign answers one question before a merge: did the people entitled to, and a protected CI,
//! vouch for exactly this change?

// Work on the world.
pub mod admin;
pub mod dossier;
pub mod git;
#[cfg(feature = "http")]
pub mod http;
pub mod ledger;
#[cfg(feature = "provider")]
pub mod provider;
pub mod runner;
pub mod signer;
pub mod workflow;

// The pure core: no I/O and no clock.
pub mod criteria;
pub mod documents;
pub mod gate;
pub mod names;
pub mod policy;
pub mod record;
pub mod subject;
