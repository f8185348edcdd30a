//! One model of requirements and criteria, behind every way of writing a spec.
//!
//! `specification` and `clause` are the model, and `parse` tells the dialect from the content. `outline` finds the
//! headings and lists of a Markdown file, and one file per dialect says which of them declare something.

mod clause;
mod declared;
mod json;
mod leading_id;
mod lists;
mod living;
mod nested;
mod onspec;
mod openspec;
mod outline;
mod parse;
#[cfg(test)]
mod samples;
mod specification;
mod speckit;
#[cfg(test)]
mod tests;
mod together;
mod vocabulary;

pub use clause::{Assertion, Clause, StatedEvidence};
pub use specification::{Dialect, Specification};
pub use together::reconcile;
