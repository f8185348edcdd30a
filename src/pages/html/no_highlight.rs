//! Stands in for highlighting in a build that has no grammars for it.

use std::sync::Arc;

use super::lines::Colours;

#[derive(Default)]
pub(super) struct Highlighter {}

impl Highlighter {
    pub fn colours(&self, _name: &str, _source: &str, _lines: &[usize]) -> Option<Arc<Colours>> {
        None
    }
}
