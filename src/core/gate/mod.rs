//! The gate: facts in, verdict out. It does no I/O and sees no clock, so any verdict can be replayed.
//!
//! 1. [`Candidate::read`] parses the documents, finds the deliveries that the branch claims, and notes what blocks it
//!    whatever is signed (`candidate`, `living`, `delivery`).
//!    A branch that claims none may still be the delivery of a named `lane`. A delivery may be made from another tool's
//!    folder (`from_folder`), and `archive` says what OpenSpec may then do with that.
//! 2. Each delivery is taken through its chain of steps (`case`): spec and plan (`spec_rules`, `plan_rules`),
//!    decisions and the contract (`contract`), `evidence` and its `strength`, `review`, exceptions and the
//!    `acceptance`, and the `receipt`. `authority` admits the records that count, less any `withdrawals` and `objections`, and
//!    `quorum` says whether they are enough. It takes only what `authority` has upheld. `markers` first turns what
//!    people wrote on a pull request into such records.
//!    A spec may land before its code (`landed_spec`). Each `part` of it then has its approvals by `inheritance`, until
//!    `progress` says that all is delivered.
//!    `carried` says when an acceptance outlives a change of its base, and `revert` what a revert's lane admits.
//! 3. [`Gate::judge`] then accounts for every entry of the branch change (`judge`). Anything left over blocks.
//!    `search` says when a pass needs more of the ledger than has been read.
//! 4. For a branch that is taken step by step, `promotion` shows that the steps' `edits` add up to the whole, and
//!    `forward_merge` says what its merges may bring. `judged_step` says which readings of some commits may stand,
//!    `arrival` as of when each step is judged, and `commits` what the shape of history shows to have landed.
//! 5. In a step that has landed, `timing` rejects an approval that came after the merge. One that fails can be answered
//!    for afterwards (`authority/ratification`).
//!
//! `release` stands apart: it checks a signed release before a deployment, with no repository. So does `push`, which has
//! what a server refuses whatever the verdict.
//!
//! Every rule is here. The messages and remedies are in `findings`, which decides nothing.

mod acceptance;
mod archive;
mod arrival;
mod authority;
mod behind;
mod candidate;
mod carried;
mod case;
mod commits;
mod context;
mod contract;
mod delivery;
mod document;
mod edits;
mod evidence;
mod facts;
mod folder;
mod forward_merge;
mod from_folder;
mod in_lane;
mod inheritance;
mod judge;
mod judged_step;
mod landed_spec;
mod lane;
mod living;
mod markers;
mod objections;
mod part;
mod plan_rules;
mod pointer;
mod progress;
mod promotion;
mod push;
mod quorum;
mod receipt;
pub mod release;
mod revert;
mod review;
mod search;
mod sources;
mod spec_delta;
mod spec_rules;
mod strength;
mod tested;
#[cfg(test)]
mod tests;
mod timing;
mod verdict;
mod withdrawals;

pub use arrival::{Arrival, Purpose, Standpoint, StepEnd};
pub use authority::{Ratifiable, RatificationCount, Ratifier, authorize, could_count, landed_runs};
pub use candidate::Candidate;
pub use carried::Coverage;
pub use commits::{CommitGraph, CommitLinks, has_held, landing_commit};
pub use context::{Gate, Ledger, When, binds_edits};
pub use contract::audit;
pub use delivery::Delivery;
pub use document::{Document, is_document};
pub use edits::Edits;
pub use facts::{Authored, Branch, Files, Lineage, Merged, Node, Side, TipPosition, Undoing, Unreadable};
pub use folder::{Folder, FolderFile};
pub use forward_merge::CleanMerge;
pub use in_lane::InLane;
pub use judged_step::{JudgedStep, faults_of_steps};
pub use lane::may_fit_a_lane;
pub use living::{RequirementEdit, SpecEdit};
pub use markers::{MarkerReader, may_be_withdrawn};
pub use pointer::references;
pub use progress::{AgreedItem, Agreement, undelivered};
pub use promotion::{InnerStep, Link, Promoted};
pub use push::{Cut, HEADS, LineEdit, NotAnUpdate, RefUpdate, hides_a_step, integration_on_server, states_after};
pub use receipt::DELIVERERS;
pub use revert::AsLanded;
pub use spec_delta::{Archiving, SpecDelta};
pub use strength::{strength_faults, strength_rule};
pub use verdict::{
    BeforeMerge, Carried, Chain, CriterionResult, Outcome, Pointed, Signature, Stage, StandingObjection, Step, Verdict,
};

pub use crate::findings::{Code, Finding, Rejected};
