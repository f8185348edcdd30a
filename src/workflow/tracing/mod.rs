//! The commands that follow criteria from a spec to its tests. Most read plain files, and need no `init` and no git.

mod bind;
mod drift;
mod import;
#[cfg(feature = "model")]
mod judge;
mod lint;
mod parse;
mod project;
#[cfg(feature = "model")]
mod reverse;
mod scan;
#[cfg(feature = "model")]
mod sendable;
mod trace;

pub use bind::{Binding, Bindings, Via};
pub use drift::{Drift, Drifted, Ungoverned};
pub use import::{FreeIds, Imported};
#[cfg(feature = "model")]
pub use judge::{JudgedTrace, Judgement};
pub use lint::{Graded, Lint};
pub use parse::{Hashed, Parsed, ProposalCheck, check_proposal, parse, read_reports, read_spec};
pub use project::{Place, Project, SpecFile};
#[cfg(feature = "model")]
pub use reverse::{Gap, Prompt, Reversed, Survey, Written};
pub(super) use scan::citing_tests;
pub use trace::{Inputs, Stray, Summary, Trace, TraceStatus, Traced};
