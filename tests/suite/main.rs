//! Tests that drive the built program, with real git and real `ssh-keygen`.

#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic, reason = "a test's set-up should fail loudly")]
#![cfg_attr(
    not(target_os = "linux"),
    allow(dead_code, unused_imports, reason = "some helpers serve only tests that need Linux or Unix")
)]

mod support;

mod adopt;
#[cfg(feature = "provider")]
mod adoption;
mod agreement;
mod before_approval;
mod chain;
#[cfg(unix)]
mod colour;
mod daily;
mod defaults;
mod dossier;
mod drive;
mod floods;
mod folders;
#[cfg(feature = "provider")]
mod forge;
mod gate_evidence;
mod gate_merges;
mod gate_policy;
mod gate_portability;
mod gate_reviews;
mod gate_role;
mod gate_signatures;
mod gate_subjects;
mod git_model;
mod git_setups;
#[cfg(unix)]
mod guides;
mod history;
#[cfg(unix)]
mod hook;
#[cfg(feature = "strength")]
mod imports;
mod keys;
mod lanes;
mod language;
mod ledger;
mod limits;
mod local;
mod manual;
mod migrate;
#[cfg(feature = "model")]
mod model;
mod objections;
mod outputs;
mod oversized;
mod parts;
mod passkeys;
mod release;
mod released;
mod scale;
#[cfg(any(feature = "provider", feature = "model"))]
#[path = "../../src/forge/http/server.rs"]
mod server;
mod setup;
mod snapshots;
mod spec_first;
mod submodules;
mod targets;
mod tracing;
mod versions;
#[cfg(not(feature = "provider"))]
mod without_provider;
