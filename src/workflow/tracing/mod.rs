//! The commands that follow criteria from a spec to its tests. Most read plain files, and need no `init` and no git.

mod bind;
mod drift;
mod import;
mod lint;
mod parse;
mod project;
mod scan;
mod trace;

pub use bind::{Binding, Bindings, Via};
pub use drift::{Drift, Drifted, Ungoverned};
pub use import::{FreeIds, Imported};
pub use lint::{Graded, Lint};
pub use parse::{Hashed, Parsed, ProposalCheck, check_proposal, parse, parse_keeping, read_reports, read_spec};
pub use project::{Place, Project, SpecFile};
pub(super) use scan::citing_tests;
pub use trace::{Inputs, Stray, Summary, Trace, TraceStatus, Traced};
