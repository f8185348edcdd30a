//! The two questions about a range.

use super::{
    History, Progress,
    auditor::{Auditor, Purpose},
    line,
};
use crate::{Result, gate::When, git::Repo, load::Loader, names::GitId};

/// Judges each step after `from`, up to and including `to`.
pub fn audit(loader: &Loader<'_>, repo: &Repo, from: GitId, to: GitId, progress: Progress<'_>) -> Result<History> {
    Auditor::new(loader, repo, Purpose::Audit, to, progress)?.history(from, to)
}

/// The gate, for a branch that many accepted deliveries have landed on.
pub fn stepwise(loader: &Loader<'_>, repo: &Repo, base: GitId, head: GitId, progress: Progress<'_>) -> Result<History> {
    let mut auditor = Auditor::new(loader, repo, Purpose::Promotion, head, progress)?;
    let promotion = auditor.promotion(&repo.objects().commit(base)?, head, &[], When::Now(loader.now))?;
    Ok(History::new(loader.policy, base, head, promotion.steps, promotion.findings))
}

impl Auditor<'_> {
    pub(super) fn history(&mut self, from: GitId, to: GitId) -> Result<History> {
        let line = line::between(self.objects(), from, to)?;
        let mut spans = self.walk(line)?;
        self.under_either_order(&mut spans, |_| true)?;
        let steps = spans.into_iter().map(|span| self.step(span, &[])).collect::<Result<_>>()?;
        Ok(History::new(self.judge.loader.policy, from, to, steps, Vec::new()))
    }
}
