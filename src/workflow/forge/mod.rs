//! Asking the forge, just before a verdict. This fetches and verifies; what counts is for the gate to say.
//!
//! `requests` and `attested` add facts to each delivery's records. A [`Hearing`] then relates them to one branch, and
//! `approvals` turns its markers into approvals. `collect` signs those for the ledger.

mod approvals;
mod attested;
#[cfg(feature = "provider")]
mod client;
#[cfg(not(feature = "provider"))]
#[path = "no_client.rs"]
mod client;
mod collect;
mod hearing;
mod requests;

pub use attested::Attestable;
pub use client::Credentials;
pub(super) use hearing::Hearing;

use super::{Inspection, Result, Workspace};
use crate::{
    gate::{Ledger, When},
    names::{GitId, Slug},
    record::Records,
};

/// What the caller brings to a policy that names a forge.
#[derive(Debug, Clone, Default)]
pub struct ForgeAccess {
    /// The request being judged. By default, those that collected approvals cite, or that the forge finds for the head.
    pub number: Option<u64>,
    /// The head is a merge queue's commit, or a trial merge, and so not the request's own.
    pub is_queued: bool,
    /// Take a collector's word without asking the forge again, or, given a `number`, the forge's before any collector
    /// has signed. It is for running the tests, and never for a verdict.
    pub trusts_collector: bool,
    pub credentials: Credentials,
}

impl Workspace {
    /// Adds what the forge says now to the records, unless they have it already. `commit_of` gives a commit by which
    /// the forge can find a delivery's request.
    pub(super) fn ask_forge(
        &self,
        ledger: &mut Ledger,
        when: When,
        commit_of: impl Fn(&Slug) -> Option<GitId>,
    ) -> Result<()> {
        let Some((policy, forge)) = self.policy().and_then(|it| Some((it, it.forge.as_ref()?))) else { return Ok(()) };
        let mut reading = requests::Reading::new(policy, forge, &self.forge, when);
        for (slug, records) in ledger {
            reading.add_to(slug, records, commit_of(slug))?;
            self.verify_attestations(records)?;
        }
        Ok(())
    }

    /// It needs no network.
    pub(super) fn verify_attestations(&self, records: &mut Records) -> Result<()> {
        let workflow = self.policy().and_then(|policy| policy.forge.as_ref()?.workflow.as_ref());
        workflow.map_or(Ok(()), |workflow| attested::verify_all(workflow, records))
    }
}

impl Inspection<'_> {
    pub(super) fn consult_forge(&mut self, when: When) -> Result<()> {
        let (workspace, tips) = (self.workspace, self.tips);
        let Some(policy) = workspace.policy().filter(|policy| policy.forge.is_some()) else { return Ok(()) };
        workspace.ask_forge(&mut self.ledger, when, |_| Some(tips.head))?;
        if self.ledger.values().any(|records| approvals::may_be_withdrawn(policy, records, workspace.now)) {
            self.read_whole_ledger()?;
            workspace.ask_forge(&mut self.ledger, when, |_| Some(tips.head))?;
        }
        let (objects, candidate, files) = (workspace.repo.objects(), &self.candidate, &*self.trees);
        let is_queued = workspace.forge.is_queued;
        Hearing { policy, objects, candidate, files, tips, fork: self.fork, when, is_queued }.hear(&mut self.ledger)
    }
}
