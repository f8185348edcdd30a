//! What a team may do without. The gate calls none of it.
//!
//! Each folder holds one tool whole: its arguments in `command`, its logic, and its pages in `page`.

pub mod agent;
pub mod migrate;
#[cfg(feature = "model")]
pub mod model;
pub mod pilot;
pub mod scaffold;
pub mod strength;
pub mod team;
pub mod trace;
