//! For coding agents: a `guide` through each phase, a `drive` that takes a delivery through them, and an `mcp` server.

pub mod drive;
pub mod guide;
#[cfg(feature = "mcp")]
pub mod mcp;
