//! A repository as the server that others push to.

use std::collections::BTreeMap;

use super::{Repo, ref_value::RefValue};
use crate::{gate::HEADS, names::GitId};

/// The tips that some branches are taken to have, by their full names.
pub type AssumedTips = BTreeMap<String, GitId>;

impl Repo {
    /// The same repository, with no remote and no refs but its branches. Any writer can push a ref that is named like a
    /// remote's branch, and nothing guards it.
    pub fn as_server(&self, assumed: AssumedTips) -> Self {
        Self { served: Some(assumed), ..self.clone() }
    }

    pub fn is_server(&self) -> bool {
        self.served.is_some()
    }

    /// The ref that an update of `full_name` would move: itself, unless it is symbolic.
    pub fn real_name(&self, full_name: &str) -> super::Result<String> {
        Ok(self.follow(full_name)?.0)
    }

    /// What a server takes a ref to hold, unless it has to read it.
    pub(super) fn served_ref(&self, full_name: &str) -> Option<Option<RefValue>> {
        let assumed = self.served.as_ref()?.get(full_name).map(|tip| RefValue::Direct(*tip));
        let is_hidden = full_name != "HEAD" && !full_name.starts_with(HEADS);
        (assumed.is_some() || is_hidden).then_some(assumed)
    }
}
