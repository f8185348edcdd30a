//! What people read. Each view builds a [`Page`], and only the page's renderers write text, so that whatever a
//! candidate wrote is escaped in one place.

pub mod escape;
pub mod verdict;

mod markdown;
mod page;
mod terminal;

pub use page::{Block, Page, Tone};
