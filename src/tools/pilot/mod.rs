//! Measuring a trial of Countersign against how the team worked before.

pub mod command;
pub mod page;
pub mod store;
