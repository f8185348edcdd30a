//! Mutation with real runners. It needs pytest with pytest-cov, Node.js 20.16 or later, vitest, Go with gotestsum,
//! and cargo-nextest.

#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic, reason = "a test's set-up should fail loudly")]

#[allow(dead_code, unused_imports, reason = "the main suite uses the rest")]
#[path = "../suite/support/mod.rs"]
mod support;

mod chain;
mod false_kills;
mod forking;
mod grades;
mod shop;
mod specs;
mod values;
