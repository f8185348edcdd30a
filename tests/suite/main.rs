//! Tests that drive the built program, with real git and real `ssh-keygen`.

#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic, reason = "a test's set-up should fail loudly")]

mod support;

mod adopt;
mod chain;
#[cfg(feature = "provider")]
mod forge;
mod local;
mod manual;
mod parts;
mod setup;
mod tracing;
#[cfg(not(feature = "provider"))]
mod without_provider;
mod evi;
mod pol;
mod rev;
mod setup;
mod sig;
mod sub;
