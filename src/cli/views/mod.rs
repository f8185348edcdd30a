//! Pages for the results that `workflow` defines and only the command line shows.

pub mod history;
#[cfg(feature = "model")]
pub mod opinion;
pub mod tracing;
