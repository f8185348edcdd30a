//! Auditing what has landed: was each step on the first-parent line accepted, and by whom?
//!
//! This module only decides where steps begin and end. Every verdict is the gate's, on all that differs between a
//! step's two ends, and each step begins where the last one ended. So a wrong guess can block, but admits nothing.
//!
//! 1. `auditor` reads and judges each commit alone, against one reading of the ledger.
//! 2. `line` finds the commits, and follows the base where a fast-forward has pushed it off the line.
//! 3. `run` joins the commits that one fast-forward or rebase-merge landed.
//!    `lanes` does the same for a change that has no documents.
//! 4. `promotion` takes a branch, or a merge commit that is not one accepted change, step by step.
//!    `forward` reads its merges with the base, and `order` judges a step again on what may have landed before it.
//! 5. `ratified` lets a step that fails pass, if it was answered for afterwards.
//! 6. `pushed` judges what a push would land.

mod auditor;
mod earlier;
mod export;
mod forward;
mod holding;
mod landed;
mod lanes;
mod line;
mod order;
mod promotion;
mod pushed;
mod range;
mod ratified;
mod run;
mod step;

pub use auditor::Progress;
pub(crate) use earlier::compare_with_landed;
pub use export::{ExportedRecords, IndexEntry, signed_records};
pub use holding::{FailedStep, failed_step, step_holding};
pub use pushed::{Pushed, pushed};
pub use range::{audit, landing_of, stepwise};
pub use ratified::commits_between;
pub use step::{AuditStep, CountedSigner, History, Landing, Shape, Tested};
