//! GitHub and GitLab. `provider` speaks their APIs, through the client in `http`.
//!
//! `ask` adds what the forge says of some `pull_requests` to a delivery's records, and `collect` signs its approvals
//! for the ledger.

#[cfg(feature = "provider")]
mod client;
#[cfg(not(feature = "provider"))]
#[path = "no_client.rs"]
mod client;
mod pull_requests;

pub mod access;
pub mod ask;
pub mod collect;
#[cfg(feature = "http")]
pub mod http;
#[cfg(feature = "provider")]
pub mod provider;
pub use client::Credentials;
