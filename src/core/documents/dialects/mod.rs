//! One model of requirements and criteria, behind every way of writing a spec.
//!
//! `specification` and `clause` are the model, and `parse` tells the dialect from the content. `outline` finds the
//! headings and lists of a Markdown file, and one file per dialect says which of them declare something, and under which id.
//! The `sweep` then goes over the `blocks` that are left, and `completion` adds what it finds.
//!
//! Landed deliveries were signed on what the dialects' readers find, so what those find must never change. A change to
//! what the sweep finds changes the subjects of signed specs too: keep the older reading for them, as `parse` does.

mod blocks;
mod clause;
mod completion;
mod declared;
mod feature;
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
mod sweep;
#[cfg(test)]
mod sweep_tests;
#[cfg(test)]
mod tests;
mod together;
mod vocabulary;

pub use clause::{Assertion, Clause, StatedEvidence};
pub use specification::{Dialect, Specification};
pub use together::reconcile;
