//! The questions about history.

use super::{
    AuditStep, History, Progress,
    auditor::{Auditor, Purpose, Span},
    earlier::compare_with_landed,
    line,
};
use crate::{
    Result,
    findings::Message,
    gate::When,
    git::{Commit, Repo},
    load::{Loader, integration_tips},
    names::{GitId, Slug},
};

/// Judges each step after `from`, up to and including `to`.
pub fn audit(loader: &Loader<'_>, repo: &Repo, from: GitId, to: GitId, progress: Progress<'_>) -> Result<History> {
    auditor(loader, repo, Purpose::Audit, to, progress)?.history(from, to)
}

/// The gate, for a branch that many accepted deliveries have landed on.
pub fn stepwise(loader: &Loader<'_>, repo: &Repo, base: GitId, head: GitId, progress: Progress<'_>) -> Result<History> {
    let mut auditor = auditor(loader, repo, Purpose::Promotion, head, progress)?;
    let promotion =
        auditor.promotion(&repo.objects().commit(base)?, head, &[], When::Now(loader.now), &Default::default())?;
    Ok(History::new(loader.policy, base, head, promotion.steps, promotion.findings))
}

/// The step that landed a delivery on `base`. `None` if the base does not hold the delivery,
/// or has held it since its first commit.
pub fn landing_of(loader: &Loader<'_>, repo: &Repo, slug: &Slug, base: GitId) -> Result<Option<AuditStep>> {
    auditor(loader, repo, Purpose::Audit, base, &|_, _| ())?.landing_step(slug, base)
}

pub(super) fn auditor<'a>(
    loader: &'a Loader<'a>,
    repo: &'a Repo,
    purpose: Purpose,
    head: GitId,
    progress: Progress<'a>,
) -> Result<Auditor<'a>> {
    let tips = integration_tips(repo, loader.policy)?;
    Auditor::new(loader, repo.objects(), tips, purpose, head, compare_with_landed, progress)
}

impl Auditor<'_> {
    pub(super) fn history(&mut self, from: GitId, to: GitId) -> Result<History> {
        let spans = self.spans(line::between(self.objects(), from, to)?)?;
        let steps = spans.into_iter().map(|span| self.step(span, &[])).collect::<Result<_>>()?;
        let mut history = History::new(self.judge.loader.policy, from, to, steps, Vec::new());
        let hints = self.hints(&history.steps);
        history.findings.iter_mut().for_each(|finding| finding.details.extend(hints.iter().cloned().map(Into::into)));
        Ok(history)
    }

    /// What may mend the steps that fail, where their own findings cannot say.
    fn hints(&self, steps: &[AuditStep]) -> Vec<Message> {
        let loader = &self.judge.loader;
        let may_ratify = loader.policy.is_some_and(|policy| policy.ratification_threshold().is_some());
        let failed = steps.iter().find(|step| may_ratify && !step.is_accepted() && step.when.has_landed());
        let claims_work = steps.iter().any(|step| !step.deliveries.is_empty());
        let no_ledger = (claims_work && loader.ledger_tips.all().is_empty()).then_some(Message::LedgerAbsent);
        no_ledger.into_iter().chain(failed.map(|step| Message::RatifyWith { commit: step.head.short() })).collect()
    }

    /// Cuts a line into steps, each with the gate's verdict.
    pub(super) fn spans(&mut self, line: Vec<Commit>) -> Result<Vec<Span>> {
        let mut spans = self.walk(line)?;
        self.under_either_order(&mut spans, |_| true)?;
        self.load_ratifications(&spans)?;
        Ok(spans)
    }
}
