//! Whether an approval, or a run that stands in for one, came before the merge.
//!
//! A signer's tips and clock are claims, and so is a commit's date. Each can show that a record came too late, and it
//! then does not count. None can make a record count for more than one that claims nothing.

use std::collections::BTreeMap;

use super::{BeforeMerge, Chain, Stage, TipPosition, Unreadable, case::Case};
use crate::{
    findings::Rejection,
    names::{Diagnostic, Digest, GitId, PhaseKind, Timestamp},
    record::{Approval, Evidence, PullRequest, PullRequestState},
};

/// What shows that a record came after the landing.
enum Late {
    ByTip(GitId),
    ByTime { merged_at: Timestamp },
}

impl Case<'_> {
    /// Rejects an approval that shows it came after the step had landed. An inherited one is measured against the part.
    pub fn check_timely(&self, approval: &Approval) -> Result<(), Rejection> {
        let (identity, at) = (approval.identity.clone(), approval.signed_at);
        match self.lateness(&approval.tips, at, approval.head == Some(self.gate.candidate.branch.head))? {
            Some(Late::ByTip(tip)) => Err(Rejection::LateByTip { identity, at, tip: tip.short() }),
            Some(Late::ByTime { merged_at }) => Err(Rejection::LateByTime { identity, at, merged_at }),
            None => Ok(()),
        }
    }

    /// The same for a run, where a lane needs no acceptance. Elsewhere the acceptance follows the run, and dates both.
    pub fn check_run_timely(&self, run: &Evidence) -> Result<(), Rejection> {
        let Some(at) = run.commands.last().map(|it| it.started_at).filter(|_| self.lets_evidence_suffice()) else {
            return Ok(());
        };
        match self.lateness(&run.tips, at, run.tree == self.gate.candidate.branch.tree)? {
            Some(Late::ByTip(tip)) => Err(Rejection::LateRunByTip { tip: tip.short() }),
            Some(Late::ByTime { merged_at }) => Err(Rejection::LateRunByTime { at, merged_at }),
            None => Ok(()),
        }
    }

    pub fn lets_evidence_suffice(&self) -> bool {
        self.delivery.lane.is_some() && !self.needs(PhaseKind::Acceptance)
    }

    /// It fails if the record may have come late, and this clone cannot tell.
    fn lateness(&self, tips: &[GitId], at: Timestamp, is_of_head: bool) -> Result<Option<Late>, Rejection> {
        if !self.is_step() {
            return Ok(None);
        }
        let unreadable = |cause| Rejection::OrderUnknown { cause: Diagnostic::new(cause) };
        let positions = self.positions_of(tips).map_err(unreadable)?;
        let has_step = |it: &TipPosition| matches!(it, TipPosition::Holding | TipPosition::Merged { has_all: true });
        if let Some(late) = positions.iter().position(has_step) {
            return Ok(Some(Late::ByTip(tips[late])));
        }
        let merged_at = self.merged_at().map_err(unreadable)?;
        if let Some(merged_at) = merged_at.filter(|merged_at| at.is_well_after(*merged_at)) {
            return Ok(Some(Late::ByTime { merged_at }));
        }
        let Some(unknown) = positions.iter().position(|it| *it == TipPosition::Unknown) else { return Ok(None) };
        // A fast-forward has no date. Were every tip needed, to delete a stable branch would fail all such steps.
        let is_spare_tip = unknown > 0 && is_of_head && merged_at.is_none();
        if !self.gate.when.has_landed() || is_spare_tip || at < self.landed_at().map_err(unreadable)? {
            return Ok(None);
        }
        Err(Rejection::TipUnknown { tip: tips[unknown].short() })
    }

    /// What shows of each approval that counts that it came before the merge.
    pub fn before_merge(&self, chain: &Chain) -> Result<BTreeMap<Digest, BeforeMerge>, Unreadable> {
        let (merged_at, landed_at) = (self.merged_at()?, self.landed_at()?);
        // It lists every approval that counts. But it can be signed after the landing, too.
        let has_receipt = chain.as_of.as_ref().is_some_and(|receipt| receipt.at <= landed_at);
        let mut shown = BTreeMap::new();
        for step in chain.steps.iter().filter(|step| matches!(step.stage, Stage::Approval(_))) {
            let records = self.gate.ledger.get(step.inherited_from.as_ref().unwrap_or(&chain.slug));
            let approvals = records.into_iter().flat_map(|records| &records.approvals);
            for record in approvals.filter(|record| step.counted.iter().any(|it| it.record == record.id())) {
                let Approval { tips, signed_at, .. } = record.unverified();
                let evidence = if has_receipt {
                    BeforeMerge::Receipt
                } else if merged_at.is_some_and(|merged_at| *signed_at > merged_at) {
                    // Whatever its signer's clone lacked, its own time says otherwise.
                    BeforeMerge::Nothing
                } else if !tips.is_empty() && !self.positions_of(tips)?.contains(&TipPosition::Unknown) {
                    BeforeMerge::Tip
                } else if *signed_at <= landed_at {
                    BeforeMerge::CommitDate
                } else {
                    BeforeMerge::Nothing
                };
                shown.insert(record.id(), evidence);
            }
        }
        Ok(shown)
    }

    /// The first of `tips` is the main integration branch's.
    fn positions_of(&self, tips: &[GitId]) -> Result<Vec<TipPosition>, Unreadable> {
        let paths: Vec<_> = self.change.paths().chain([&self.landing().spec.path]).collect();
        tips.iter().enumerate().map(|(index, tip)| self.gate.files.position_of(*tip, index == 0, &paths)).collect()
    }

    /// When the step was merged, or else the date of its last commit, which is no later.
    fn landed_at(&self) -> Result<Timestamp, Unreadable> {
        self.merged_at()?.map_or_else(|| self.gate.files.head_date(), Ok)
    }

    /// When the step was merged, if a commit was made at that moment: a merge commit, or one that the forge says it made.
    /// Any other commit may have been written long before a fast-forward landed it.
    fn merged_at(&self) -> Result<Option<Timestamp>, Unreadable> {
        let head = self.gate.candidate.branch.head;
        let made_head = |request: &PullRequest| {
            request.head != head && matches!(&request.state, PullRequestState::Merged(made) if made.contains(&head))
        };
        let records = self.gate.ledger.get(&self.landing().slug);
        let is_by_forge =
            self.gate.when.has_landed() && records.is_some_and(|it| it.live.requests.iter().any(made_head));
        let by_forge = is_by_forge.then(|| self.gate.files.head_date()).transpose()?;
        Ok(self.gate.files.merged_at().into_iter().chain(by_forge).min())
    }
}
