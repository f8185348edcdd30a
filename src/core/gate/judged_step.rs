//! Which reading of some commits may stand.
//!
//! Git does not record where a landing began, or which side of a merge landed first. So the same commits can be read as
//! one step or as several, and in either order. These rules keep any such reading from being laxer than the gate.

use std::collections::HashSet;

use super::{
    Candidate, Chain, Code, Files, Finding, Gate, Ledger, Node, Outcome, Side, Signature, Stage, Unreadable, Verdict,
    When,
};
use crate::{
    documents::paths,
    findings::{self, Message, Remedy},
    language::List,
    names::{GitId, Phase, RepoPath, Slug},
    policy::Policy,
    record::Approval,
};

/// A stretch of history, with the gate's verdict on it as one branch.
#[derive(Clone, Copy)]
pub struct JudgedStep<'a> {
    pub candidate: &'a Candidate,
    pub verdict: &'a Verdict,
    pub ledger: &'a Ledger,
    pub is_merge: bool,
}

impl<'a> JudgedStep<'a> {
    fn lane_slug(self) -> Option<&'a Slug> {
        self.candidate.lane_slug()
    }

    pub fn is_lane_landing(self) -> bool {
        self.lane_slug().is_some() && self.verdict.may_merge()
    }

    /// Whether it passes on a test run alone. That run names a whole tree, and so says which exempt commits are its own.
    pub fn is_unsigned_lane_landing(self) -> bool {
        self.is_lane_landing() && self.acceptances().next().is_none()
    }

    /// Whether a run that counts was on its own tree.
    pub fn is_tested_as_it_is(self) -> bool {
        self.verdict.deliveries.iter().any(|chain| chain.was_run_on(self.candidate.branch.tree, self.ledger))
    }

    /// The objections that block it, if it is a lane's change. They are filed under the slug of the whole, which none of
    /// its commits has, so they must also block any reading of it in smaller steps.
    pub fn open_objections(self) -> Vec<Finding> {
        let steps = self.verdict.deliveries.iter().filter(|chain| chain.lane.is_some()).flat_map(|chain| &chain.steps);
        steps.filter(|step| !step.objections.is_empty()).flat_map(|step| step.lacking.clone()).collect()
    }

    /// Whether an objection blocks it that none of its `parts` has weighed, as one with the same slug would have.
    pub fn is_objected_sum_of(self, mut parts: impl Iterator<Item = Self>) -> bool {
        parts.all(|part| part.lane_slug() != self.lane_slug()) && !self.open_objections().is_empty()
    }

    /// Whether it landed a delivery that none of the commits `holders` has. A longer step may not take it in then, or the
    /// rollback would pass for a draft that its branch thought better of.
    pub fn is_rolled_back(self, holders: &[GitId], files: &dyn Files) -> Result<bool, Unreadable> {
        let has_landed = self.is_merge || self.verdict.may_merge();
        for folder in self.candidate.added_folders().filter(|_| has_landed).map(paths::delivery) {
            let mut held = holders.iter().map(|commit| files.read_at(*commit, &folder, 0));
            if held.find(|node| *node != Ok(Node::Absent)).transpose()?.is_none() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Whether it takes in `part`, a lane's change that was a landing of its own, and so could hide its rollback. An
    /// accepted commit may also be the first draft of a longer branch, unless that branch `was_signed_without` it.
    pub fn absorbs(self, part: Self, was_signed_without: impl Fn(&Approval) -> bool) -> bool {
        let needs_less = part.acceptances().next().is_some() && self.acceptances().next().is_none();
        part.is_lane_landing() && (part.is_merge || needs_less || self.acceptances().flatten().any(was_signed_without))
    }

    /// Whether it stands for `parts` as one landing of a lane's change, given whether it [absorbs](Self::absorbs) any. So
    /// it does if it is blocked and was tested whole, since the gate's reasons are then the real ones.
    pub fn is_one_lane_landing(self, parts: impl Iterator<Item = Self>, absorbs_any: bool) -> bool {
        let mut landings = parts.filter(|part| part.is_lane_landing());
        match self.lane_slug() {
            None => false,
            // A change that landed, was undone and came back is three steps, whatever they add up to.
            Some(slug) if self.verdict.may_merge() => landings.all(|it| it.lane_slug() != Some(slug)) && !absorbs_any,
            Some(_) => landings.next().is_none() && self.counted(Stage::Evidence).next().is_some(),
        }
    }

    /// The delivery whose acceptance the base of `files` has used up, if there is one. `held` are the delivery folders
    /// that this base has held since `start`.
    pub fn spent_on(
        self,
        files: &dyn Files,
        start: GitId,
        held: &HashSet<RepoPath>,
    ) -> Result<Option<&'a Slug>, Unreadable> {
        match self.lane_slug() {
            Some(slug) => Ok(self.is_lane_spent(files, start)?.then_some(slug)),
            None => Ok(self.candidate.claims().find(|slug| held.contains(&paths::delivery(slug)))),
        }
    }

    /// The integration branches' tips, as noted by the acceptances that count.
    pub fn noted_tips(self) -> impl Iterator<Item = GitId> {
        let steps = self.verdict.deliveries.iter().filter_map(Chain::acceptance);
        let counted = steps.flat_map(|step| &step.counted).filter_map(move |signature| self.approval(signature));
        counted.flat_map(|approval| approval.tips.iter().copied())
    }

    /// What would have blocked it, had the other side of a later merge landed first. `merge` leads from the merge's first
    /// parent, `ours`, to the merge, and `theirs` from its second.
    pub fn faults_in_other_order(
        self,
        ours: GitId,
        merge: &dyn Files,
        theirs: &dyn Files,
    ) -> Result<Vec<Finding>, Unreadable> {
        let mut findings = self.candidate.archives_overtaken_in(merge, theirs, ours)?;
        for delivery in &self.candidate.deliveries {
            findings.extend(delivery.overtaken_in(merge)?);
            let folder = paths::delivery(&delivery.slug);
            let is_replayed = if delivery.lane.is_some() {
                let differs = |path| Ok(theirs.version(Side::Base, path)? != theirs.version(Side::Head, path)?);
                self.is_lane_spent(theirs, ours)?
                    && delivery.change.paths().map(differs).collect::<Result<Vec<_>, Unreadable>>()?.contains(&true)
            } else {
                !theirs.exists(Side::Base, &folder)?
                    && theirs.exists(Side::Head, &folder)?
                    && theirs.was_on_base_since(&[ours], &folder)?
            };
            findings.extend(is_replayed.then(|| findings::step_replayed(&delivery.slug)));
        }
        Ok(findings)
    }

    fn is_lane_spent(self, files: &dyn Files, start: GitId) -> Result<bool, Unreadable> {
        let Some((_, lane)) = self.candidate.in_lane() else { return Ok(false) };
        let mut fresh = Vec::new();
        for acceptance in self.acceptances() {
            let is_spent = match acceptance {
                Some(acceptance) => lane.has_spent(acceptance, files)?,
                None => lane.may_have_landed_since(&[start], files)?,
            };
            fresh.extend((!is_spent).then_some(acceptance.map(|it| &it.identity)));
        }
        // Whoever's acceptance is spent must have given another.
        Ok(self.acceptances().any(|acceptance| !fresh.contains(&acceptance.map(|it| &it.identity))))
    }

    fn counted(self, stage: Stage) -> impl Iterator<Item = &'a Signature> {
        self.verdict.deliveries.iter().filter_map(move |chain| chain.step(&stage)).flat_map(|step| &step.counted)
    }

    /// The acceptances that count. `None` is one that is only on the forge.
    fn acceptances(self) -> impl Iterator<Item = Option<&'a Approval>> {
        self.counted(Stage::Approval(Phase::Acceptance)).map(move |signature| self.approval(signature))
    }

    fn approval(self, signature: &Signature) -> Option<&'a Approval> {
        let records = self.verdict.deliveries.iter().filter_map(|chain| self.ledger.get(&chain.slug));
        let mut approvals = records.flat_map(|records| &records.approvals);
        approvals.find(|record| record.id() == signature.record).map(|record| record.unverified())
    }
}

impl Gate<'_> {
    /// What blocks a branch that holds a single step which has landed nowhere. That is no promotion, so the `verdict` on
    /// the whole branch holds too. Only where a forward merge `has_carried` it is its acceptance that of the step.
    pub fn faults_of_single_step(&self, verdict: &Verdict, has_carried: bool) -> Vec<Finding> {
        let mut findings = verdict.findings.clone();
        if has_carried {
            let steps =
                verdict.deliveries.iter().flat_map(|it| it.steps.iter().take_while(|it| it.stage != Stage::Review));
            let all = verdict.of_branch.iter().chain(steps.flat_map(|step| step.findings()));
            findings = all.filter(|finding| finding.code != Code::ChangedOnBase).cloned().collect();
        }
        if findings.is_empty() && matches!(self.when, When::Now(_)) {
            findings.extend(verdict.deliveries.iter().filter_map(|chain| self.untested(chain)));
        }
        findings
    }
}

/// What blocks a range or a promotion, given each step's last commit and outcome. A step that fails comes before the
/// `others`, since it would explain a broken chain.
pub fn faults_of_steps(steps: &[(GitId, Outcome)], others: Vec<Finding>) -> Vec<Finding> {
    let failed: Vec<String> = steps.iter().filter(|(_, it)| it.is_failure()).map(|(head, _)| head.short()).collect();
    let unaccepted = failed.first().map(|first| {
        let message = Message::StepsUnaccepted { count: failed.len(), all: steps.len(), steps: List::of(&failed) };
        Finding::new(Code::StepUnaccepted, first, message, Remedy::SeeSteps)
    });
    unaccepted.into_iter().chain(others).collect()
}

impl Outcome {
    /// Whether a step of history fails with it.
    pub fn is_failure(self) -> bool {
        matches!(self, Self::Blocked | Self::Late)
    }

    /// That of a range or a promotion, given its [`faults_of_steps`].
    pub fn of_steps(steps: &[(GitId, Self)], faults: &[Finding], policy: Option<&Policy>) -> Self {
        match (faults, policy) {
            ([], _) if steps.iter().any(|(_, outcome)| *outcome == Self::Ratified) => Self::Ratified,
            ([], Some(_)) => Self::Verified,
            ([], None) => Self::Accepted,
            _ => Self::Blocked,
        }
    }
}

impl Candidate {
    /// The deliveries that it claims, whether or not they can be read.
    pub fn claims(&self) -> impl Iterator<Item = &Slug> {
        self.deliveries.iter().map(|delivery| &delivery.slug).chain(&self.unreadable)
    }

    /// Those whose folders it adds. A lane's has none.
    pub fn added_folders(&self) -> impl Iterator<Item = &Slug> {
        self.claims().filter(|_| self.in_lane().is_none())
    }

    pub fn lane_slug(&self) -> Option<&Slug> {
        self.in_lane().map(|(delivery, _)| &delivery.slug)
    }

    /// Makes these block it, whatever is signed.
    pub fn add_findings(&mut self, findings: Vec<Finding>) {
        self.findings.extend(findings);
    }
}
