//! Countersign at a real forge: Gitea, on loopback. It needs `gitea` and `curl`, so `.ci/run` runs it and `cargo test` does not.

#![cfg(unix)]
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic, reason = "a test's set-up should fail loudly")]

#[allow(dead_code, unused_imports, reason = "the main suite uses the rest")]
#[path = "../suite/support/mod.rs"]
mod support;

mod adopt;
#[cfg(feature = "desk")]
#[allow(dead_code, reason = "the desk's tests use the rest")]
#[path = "../desk/harness.rs"]
mod harness;
mod hook;
#[cfg(feature = "desk")]
mod live;
#[allow(dead_code, reason = "which parts are used depends on the features")]
mod server;
