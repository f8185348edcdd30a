//! Asking the forge, just before a verdict. This fetches and verifies; what counts is for the gate to say.

mod approvals;
mod attested;
#[cfg(feature = "provider")]
mod client;
#[cfg(not(feature = "provider"))]
#[path = "no_client.rs"]
mod client;
mod requests;

pub use attested::Attestable;
pub use client::Credentials;

use super::{Inspection, Result};
use crate::{gate::When, names::Slug};

/// What the caller brings to a policy that names a forge.
#[derive(Debug, Clone, Default)]
pub struct ForgeAccess {
    /// The request being judged. By default, those that collected approvals cite, or that the forge finds for the head.
    pub number: Option<u64>,
    /// The head is a merge queue's commit, or a trial merge, and so not the request's own.
    pub is_queued: bool,
    /// Take a collector's word without asking the forge again. It is for running the tests, on a worker that holds no
    /// token, and never for a verdict.
    pub trusts_collector: bool,
    pub credentials: Credentials,
}

impl Inspection<'_> {
    /// Adds what the forge says now to the records. Each request is read once, however often this is called.
    pub fn consult_forge(&mut self, when: When) -> Result<()> {
        let Some((policy, forge)) = self.workspace.policy().and_then(|it| Some((it, it.forge.as_ref()?))) else {
            return Ok(());
        };
        let slugs: Vec<Slug> = self.ledger.keys().cloned().collect();
        self.read_requests(policy, forge, when)?;
        self.look_for_withdrawals(policy)?;
        if let Some(workflow) = &forge.workflow {
            self.verify_attestations(workflow)?;
        }
        slugs.iter().try_for_each(|slug| self.add_live_approvals(policy, slug, when))
    }
}
