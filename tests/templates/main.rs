//! Runs the CI templates' own shell steps, read from their YAML, against a local bare remote. What a forge does around
//! those steps is imitated here, except in `runners`, where real runners and a real Gitea do it. It needs those, and bash,
//! curl, jq, pytest and shellcheck, so `.ci/run` runs it and `cargo test` does not.

#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic, reason = "a test's set-up should fail loudly")]

#[allow(dead_code, unused_imports, reason = "the main suite uses the rest")]
#[path = "../suite/support/mod.rs"]
mod support;

mod forge;
#[allow(dead_code, reason = "the tests at Gitea use the rest")]
#[path = "../gitea/server.rs"]
mod gitea;
mod github;
mod gitlab;
mod lanes;
#[cfg(feature = "provider")]
mod provider;
mod runners;
mod script;
mod server;
#[cfg(feature = "provider")]
mod specs;
#[cfg(feature = "strength")]
mod strength;
