//! Moving from AtipSpec. `atipspec` converts one document, and `migration` decides what becomes of each file.

pub mod atipspec;
pub mod command;
pub mod migration;
