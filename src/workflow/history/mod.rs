//! Auditing what has landed: was each step on the first-parent line accepted, and by whom?
//!
//! This module only decides where steps begin and end. Every verdict is the gate's, on all that differs between a
//! step's two ends, and each step begins where the last one ended. So a wrong guess can block, but admits nothing.
//!
//! 1. `auditor` reads and judges each commit alone, against one reading of the ledger.
//! 2. `line` finds the commits, and follows the base where a fast-forward has pushed it off the line.
//! 3. `run` joins the commits that one fast-forward or rebase-merge landed.
//! 4. `promotion` takes a branch, or a merge commit that is not one accepted change, step by step.

mod auditor;
mod export;
mod landed;
mod line;
mod promotion;
mod run;
mod step;

pub use auditor::Progress;
pub use export::Export;
pub use landed::Landed;
pub use step::{History, Landing, Shape, Signer, Step, Tested};

use self::auditor::{Auditor, Purpose};
use super::{Result, Workspace};
use crate::{gate::When, names::GitId};

impl Workspace {
    /// Judges each step after `from`, up to and including `to`.
    pub fn history(&self, from: &str, to: &str, progress: Progress<'_>) -> Result<History> {
        self.refuse_unpinned()?;
        let (from, to) = (self.repo.resolve(from)?, self.repo.resolve(to)?);
        Auditor::new(self, Purpose::Audit, to, progress)?.history(from, to)
    }

    /// The gate, for a branch that many accepted deliveries have landed on.
    pub fn merge_check_stepwise(&self, base: &str, head: &str, progress: Progress<'_>) -> Result<History> {
        self.refuse_unpinned()?;
        let (base, head) = (self.repo.resolve(base)?, self.repo.resolve(head)?);
        let mut auditor = Auditor::new(self, Purpose::Promotion, head, progress)?;
        let promotion = auditor.promotion(&self.repo.objects().commit(base)?, head, &[], When::Now(self.now))?;
        Ok(History::new(self.policy(), base, head, promotion.steps, promotion.findings))
    }
}

impl Auditor<'_> {
    fn history(&mut self, from: GitId, to: GitId) -> Result<History> {
        let line = line::between(self.objects(), from, to)?;
        let steps = self.walk(line)?.into_iter().map(|span| self.step(span, &[])).collect::<Result<_>>()?;
        Ok(History::new(self.workspace.policy(), from, to, steps, Vec::new()))
    }
}
