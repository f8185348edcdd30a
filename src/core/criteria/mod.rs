//! From a test report to the status of a criterion.
//!
//! [`Report::read`] turns JUnit XML into test cases. A [`TestIndex`] finds the cases that a name or a criterion's id
//! stands for, and [`TestIndex::standing`] turns their outcomes into a [`Status`].

mod case;
#[doc(hidden)]
pub mod citation;
mod excerpt;
mod index;
mod junit;
mod key;
mod ladder;
mod layout;
#[doc(hidden)]
pub mod name;
mod nearest;
mod query;
mod report;
#[cfg(test)]
mod tests;

pub use case::{Label, TestCase, TestOutcome};
pub use index::{Resolution, TestIndex};
pub use junit::{Keep, MAX_REPORT_BYTES, ReportError};
pub use ladder::{Obstacle, Standing, Status};
pub use layout::FileRole;
pub use report::{Report, ReportDefect, Totals};
