//! Runs `countersign serve` against a real git remote, and visits it as its script would, with passkeys in software.

#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic, reason = "a test's set-up should fail loudly")]

#[allow(dead_code, unused_imports, reason = "it is shared with the suite, which uses all of it")]
#[path = "../suite/support/mod.rs"]
mod support;

mod forge;
mod harness;
#[allow(dead_code, reason = "the main suite uses the rest")]
#[path = "../../src/forge/http/server.rs"]
mod server;

mod guards;
mod joining;
mod live;
mod logins;
mod notices;
mod outages;
mod reading;
mod signing;
