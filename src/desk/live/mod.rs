//! The live check: it keeps `merge-check`'s verdict on each of a forge's open requests.
//!
//! - `settings` turns options and secrets into a `check`, which `hooks` wakes through its `signals`.
//! - Each `round` reads the remote and the forge. `questions` says what a commit must be judged against, `verdicts`
//!   judges what has changed, `report` puts that in words, and `posted` decides whether the forge must be told.
//! - `fetcher` brings the commits that are on no branch, without holding up the rest.

mod check;
mod fetcher;
mod hooks;
mod posted;
mod questions;
mod report;
mod round;
mod settings;
mod signals;
mod verdicts;

pub use check::LiveCheck;
pub use hooks::receive;
pub use settings::{CheckOptions, CheckSettings};
