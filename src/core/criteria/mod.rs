//! From a test report to the status of a criterion.
//!
//! [`Report::read`] turns a runner's XML into test cases. A [`TestIndex`] finds the cases that a name or a criterion's id
//! stands for, and [`TestIndex::standing`] turns their outcomes into a [`Status`].

mod blocks;
mod case;
#[doc(hidden)]
pub mod citation;
mod excerpt;
mod formats;
mod index;
mod key;
mod ladder;
mod layout;
#[doc(hidden)]
pub mod name;
mod nearest;
mod query;
mod report;
mod scenario;
#[cfg(test)]
mod tests;

pub use case::{Label, TestCase, TestOutcome};
pub use formats::{Keep, MAX_REPORT_BYTES, Repeats, ReportError};
pub use index::{Resolution, TestIndex};
pub use ladder::{Obstacle, Standing, Status};
pub use layout::FileRole;
pub use report::{Report, ReportDefect, Totals};
pub use scenario::Scenario;
pub(crate) use scenario::{ExampleRow, WrittenScenario};
