//! Runs a plan's commands and finds the reports they write.

mod environment;
mod job;
mod log;
mod reports;
mod tail;
#[cfg(test)]
mod tests;

pub use environment::{Scrubbed, holds_credential, is_private_key, key_variable, scrub};
pub use job::{End, Finished, Job};
pub use reports::{RunnerError, find_reports};
pub use tail::Tail;
