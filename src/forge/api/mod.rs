//! A repository at a forge, and the client that speaks to its JSON API.

mod client;
mod repository;

pub use client::ApiClient;
pub use repository::{AddressError, ForgeRepository, Vendor, segment};

/// The name of the check that a forge is told to require, and that the desk reports.
pub const CHECK_NAME: &str = "countersign";
