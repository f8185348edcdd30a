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
//! Start reading at [`gate`], which decides, and [`workflow`], which gathers what it decides on.

// A way in, beside the command line.
#[cfg(feature = "mcp")]
pub mod mcp;

// Work on the world.
pub mod admin;
pub mod dossier;
pub mod git;
#[cfg(feature = "http")]
pub mod http;
pub mod ledger;
#[cfg(feature = "model")]
pub mod model;
#[cfg(feature = "provider")]
pub mod provider;
pub mod runner;
pub mod signer;
#[cfg(feature = "strength")]
pub mod strength;
pub mod workflow;

// The pure core: no I/O and no clock.
pub mod criteria;
pub mod documents;
pub mod gate;
pub mod language;
pub mod names;
pub mod policy;
pub mod record;
pub mod subject;
pub mod text;
mod wording;
