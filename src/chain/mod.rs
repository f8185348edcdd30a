//! The steps of a delivery. Each asks the gate about a loaded branch, and then shows the answer or makes a record.

mod join_parts;
mod scope;
mod touched_verdicts;

pub mod accept;
pub mod approve;
pub mod assessment;
pub mod attest;
pub mod attest_keyless;
pub mod audit;
pub mod check;
pub mod content;
pub mod deliver;
pub mod exchange;
pub mod export;
pub mod inbox;
pub mod last_review;
pub mod lead_time;
pub mod list_records;
pub mod next_review;
pub mod part;
pub mod proposal;
pub mod ratify;
pub mod reading;
pub mod reject;
pub mod report;
pub mod review;
pub(crate) mod review_template;
pub(crate) mod run_outcome;
pub mod runs;
pub mod status;
pub mod tasks;
pub mod turns;
pub mod verify;
pub mod verify_options;
pub mod withdraw;
