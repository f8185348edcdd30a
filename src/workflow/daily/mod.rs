//! Helpers for everyday work. None of them has a rule of its own, and the gate reads nothing that they keep.

pub mod branching;
pub mod initiative;
pub mod pin;
pub mod revert;
pub mod team;

mod pace;
mod tasks;
