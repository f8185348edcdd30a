//! What people read. Each view builds a [`Page`], and only the page's renderers write text, so that whatever a
//! candidate wrote is escaped in one place.

pub mod agreement;
pub(crate) mod assessment;
pub mod callout;
pub mod concern;
pub(crate) mod diff;
pub mod explain;
pub mod history;
pub(crate) mod html;
pub mod inbox;
pub mod pack;
pub mod policy;
pub mod proposal;
pub mod push;
pub(crate) mod ratification;
pub(crate) mod reading;
pub mod records;
pub mod release;
pub mod report;
pub(crate) mod source;
pub mod status;
pub mod strength;
pub mod verdict;

pub(crate) mod duration;
mod markdown;
pub mod objections;
mod page;
pub(crate) mod step;
mod terminal;
mod tone;

pub use page::{Block, Cell, Page};
pub use tone::Tone;
