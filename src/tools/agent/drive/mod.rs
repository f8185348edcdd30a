//! `run`: build, verify and review, round after round, with an adapter doing an agent's part.
//!
//! Before each step the gate is asked afresh, so a drive can be stopped anywhere and resumed. The only record that it
//! writes is the review.

pub mod command;
pub mod start;
pub mod state;

mod adapter;
mod journal;
mod protocol;
mod steps;
mod watch;

pub use adapter::{Adapter, AdapterOrigin, ProcessLimits};
pub use protocol::Abilities;
