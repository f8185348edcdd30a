//! Grading criteria by mutation: those of a `delivery`, or of `specs` that no delivery names.
//!
//! The `engine` breaks the code and runs the tests. `results` keeps what need not be run again, and `brief` shows what
//! is on record about one criterion. `baseline` finds the landed grades that a delivery could lower. With no delivery,
//! `bound` reads the criteria and their tests, and `regression` compares their grades with the base's.

#[cfg(feature = "strength")]
mod badge;
pub mod baseline;
#[cfg(feature = "strength")]
pub mod bound;
pub mod brief;
#[cfg(feature = "strength")]
pub mod command;
#[cfg(feature = "strength")]
pub mod delivery;
#[cfg(feature = "strength")]
pub mod engine;
#[cfg(feature = "strength")]
pub mod options;
#[cfg(feature = "strength")]
pub mod regression;
#[cfg(feature = "strength")]
pub mod results;
#[cfg(feature = "strength")]
pub mod specs;
