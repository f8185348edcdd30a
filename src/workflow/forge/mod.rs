//! Relating what the forge says to one branch: a [`Hearing`] finds its pull requests, and `approvals` turns their
//! markers into approvals.

mod approvals;
mod hearing;

pub(super) use hearing::Hearing;

use super::{Inspection, Result};
use crate::{forge::ask::ask_forge, gate::When};

impl Inspection<'_> {
    pub(crate) fn consult_forge(&mut self, when: When) -> Result<()> {
        let (workspace, tips) = (self.workspace, self.tips);
        let Some(policy) = workspace.policy().filter(|policy| policy.forge.is_some()) else { return Ok(()) };
        ask_forge(workspace, &mut self.ledger, when, |_| Some(tips.head))?;
        if self.ledger.values().any(|records| approvals::may_be_withdrawn(policy, records, workspace.now)) {
            self.read_whole_ledger()?;
            ask_forge(workspace, &mut self.ledger, when, |_| Some(tips.head))?;
        }
        let (objects, candidate, files) = (workspace.repo.objects(), &self.candidate, &*self.trees);
        let is_queued = workspace.forge.is_queued;
        Hearing { policy, objects, candidate, files, tips, fork: self.fork, when, is_queued }.hear(&mut self.ledger)
    }
}
