//! Forges. `api` names a repository at one and speaks to it, through the client in `http`. `provider` reads approvals.
//!
//! `surroundings` lets the loader ask the forge, and `collect` signs its approvals for the ledger.
//! `checks` lists its open requests and reports on them, for the desk.

#[cfg(feature = "provider")]
mod client;
#[cfg(not(feature = "provider"))]
#[path = "no_client.rs"]
mod client;
mod surroundings;

#[cfg(feature = "provider")]
pub mod api;
#[cfg(feature = "desk")]
pub mod checks;
pub mod collect;
#[cfg(feature = "http")]
pub mod http;
#[cfg(feature = "provider")]
pub mod provider;
pub use client::Credentials;
pub use surroundings::Surroundings;
