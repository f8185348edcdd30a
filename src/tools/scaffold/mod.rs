//! Starting a project, a delivery or a decision, and the edits that tools make to people's documents.

#[cfg(test)]
mod tests;

pub mod branching;
pub mod documents;
pub mod edit;
mod folder;
pub mod new_command;
pub mod page;
mod part;
pub mod placement;
pub mod revert;
pub mod runners;
pub mod setup_command;
pub mod templates;
pub mod undo;
pub mod usual_tests;
