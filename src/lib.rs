//! Countersign answers one question before a merge: did the people entitled to, and a protected CI,
//! vouch for exactly this change?
//!
//! # Verifying a branch
//!
//! The library never prints, prompts or reads the clock, so the caller gives it the time.
//!
//! ```no_run
//! use std::path::Path;
//!
//! use countersign::{gate::Outcome, names::Timestamp, workflow::Workspace};
//!
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let now = Timestamp::from_unix(std::time::UNIX_EPOCH.elapsed()?.as_secs().try_into()?);
//! let pin = std::env::var("COUNTERSIGN_POLICY_SHA256")?.parse()?;
//! let workspace = Workspace::open(Path::new("."), now)?.with_policy(Path::new("/etc/policy.toml"), Some(pin))?;
//!
//! let verdict = workspace.merge_check("refs/remotes/origin/main", "HEAD")?;
//! for finding in &verdict.findings {
//!     eprintln!("{}: {:?}", finding.code, finding.message);
//! }
//! assert_eq!(verdict.outcome, Outcome::Verified);
//! # Ok(())
//! # }
//! ```
//!
//! Start reading at [`gate`], which decides, and [`workflow`], which gathers what it decides on. [`chain`] has the steps
//! of a delivery, such as approving and verifying it.
//! The documented modules are the library. The hidden ones are public only for the `countersign` program and its tests.

pub mod chain;

pub mod signer;
pub mod workflow;

#[doc(hidden)]
pub mod admin;
#[doc(hidden)]
pub mod cli;
#[doc(hidden)]
pub mod platform;
#[doc(hidden)]
pub mod runner;

#[cfg(feature = "desk")]
mod desk;
mod forge;
mod pages;
mod tools;

#[cfg(test)]
#[path = "core/policy/tests/builders.rs"]
#[cfg_attr(not(unix), expect(dead_code, reason = "the tests that make keys need Unix"))]
mod policy_builders;

#[doc(inline)]
pub use countersign_core::{findings, gate, names, policy, record, subject, succession};
#[doc(hidden)]
pub use countersign_core::{language, say, text};
#[doc(hidden)]
pub use countersign_repo::{git, ledger, load, versions};

/// From a test report, and the ids that tests cite in their source, to the status of a criterion.
pub mod criteria {
    pub use countersign_core::criteria::*;

    pub use crate::tools::trace::source::{CaseFinder, Citation, Scanner, SourceTest, cite, may_hold_tests, tests_in};
}

/// The documents that people write: those that the gate reads, and those that only tools read or write.
pub mod documents {
    pub use countersign_core::documents::*;

    pub use crate::tools::{
        migrate::atipspec,
        scaffold::{edit, templates, undo},
        team::{
            pin::Pin,
            roadmap::{Planned, Roadmap},
        },
        trace::lint::{LintRemark, Rule, remarks},
        trace::proposal::{Mismatch, Proposal, Revision},
        trace::{Import, convert},
    };
}
