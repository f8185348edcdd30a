//! What is on record about one criterion's strength. It runs nothing.

pub mod command;
pub mod find;
pub mod page;
