//! Steps that landed through a named lane. No commit claims one: only the whole change gives its slug, and so finds its
//! records. So where commits are blocked alone, their neighbours are tried with them. Commits that pass alone are
//! tried together too, in case someone objected to their sum.

use std::{collections::HashSet, ops::Range};

use super::{
    auditor::{Auditor, Judge, Span},
    step::AuditStep,
};
use crate::{
    Result,
    gate::{JudgedStep, may_fit_a_lane},
    git::{self, Commit, Objects},
    load::Reach,
    names::{GitId, RepoPath, Slug},
    policy::Policy,
    record::Approval,
};

/// How many commits a fast-forward or a rebase-merge of a lane's branch may land.
const MAX_LANE_RUN: usize = 32;

/// How many runs are held in memory at once, in the search for an objection.
const BATCH: usize = 2_048;
/// Past this many runs, the ledger is first asked what has been objected to.
const FEW_RUNS: usize = 32;

impl Span {
    /// Whether it is an ordinary commit that passes with no delivery, since it changes only exempt paths.
    fn is_exempt(&self) -> bool {
        !self.is_merge() && self.verdict.deliveries.is_empty() && self.verdict.may_merge()
    }
}

impl Judge<'_> {
    pub(super) fn judged<'s>(&'s self, span: &'s Span) -> JudgedStep<'s> {
        let Span { candidate, verdict, .. } = span;
        JudgedStep { candidate, verdict, ledger: &self.ledger, is_merge: span.is_merge() }
    }

    fn has_had_lanes(&self) -> bool {
        self.policies().any(|policy| !policy.named_lanes.is_empty())
    }

    /// Whether `whole` [absorbs](JudgedStep::absorbs) one of `parts`.
    pub(super) fn absorbs_a_lane(&self, objects: &Objects, parts: &[Span], whole: &Span) -> bool {
        // A rebase changes a commit's id, and keeps its summary.
        let lacks = |acceptance: &Approval, part: &Span| {
            let signed = acceptance.head.and_then(|head| objects.divergence(&[head], &[acceptance.merge_base]).ok());
            signed.is_some_and(|branch| branch.ours.iter().all(|commit| commit.summary != part.head.summary))
        };
        parts.iter().any(|part| self.judged(whole).absorbs(self.judged(part), |acceptance| lacks(acceptance, part)))
    }

    /// Whether one of `spans` [is rolled back](JudgedStep::is_rolled_back) in all of `holders`.
    pub(super) fn any_rolled_back(&self, objects: &Objects, spans: &[Span], holders: &[GitId]) -> Result<bool> {
        for span in spans.iter().filter(|span| span.has_claims()) {
            if self.judged(span).is_rolled_back(holders, &span.trees(objects))? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn is_objected_sum(&self, whole: &Span, parts: &[Span]) -> bool {
        self.judged(whole).is_objected_sum_of(parts.iter().map(|part| self.judged(part)))
    }

    pub(super) fn is_objected_to(&self, span: &Span) -> bool {
        !self.judged(span).open_objections().is_empty()
    }
}

impl Auditor<'_> {
    /// Replaces the commits of each lane's run by one span.
    pub(super) fn join_lane_runs(&mut self, spans: Vec<Span>) -> Result<Vec<Span>> {
        if !self.judge.has_had_lanes() {
            return Ok(spans);
        }
        let spans = self.join_blocked(spans)?;
        self.join_objected(spans)
    }

    /// The shortest runs are tried first, so that none takes in a neighbour.
    fn join_blocked(&mut self, mut spans: Vec<Span>) -> Result<Vec<Span>> {
        let (objects, mut tried, mut length) = (self.objects(), HashSet::new(), 2);
        while length <= MAX_LANE_RUN {
            let mut runs: Vec<Range<usize>> = Vec::new();
            for (at, run) in spans.windows(length).enumerate() {
                let [first, .., last] = run else { continue };
                let Some(policy) = self.judge.policy_of(last) else { continue };
                if could_be_one_branch(policy, run)
                    && tried.insert((first.base.id, last.head.id))
                    && fits_by_paths(objects, policy, &first.base, &last.head)?
                {
                    runs.push(at..at + length);
                }
            }
            let ends: Vec<_> = runs.iter().map(|run| [&spans[run.start].base, &spans[run.end - 1].head]).collect();
            let judged = self.each_of(&ends)?;
            let (mut joined, mut free) = (Vec::new(), 0);
            for (run, whole) in runs.into_iter().zip(judged) {
                if run.start >= free && self.is_one_landing(&spans[run.clone()], &whole) {
                    free = run.end;
                    joined.push((run, whole));
                }
            }
            length = if joined.is_empty() { length + 1 } else { 2 };
            replace_runs(&mut spans, joined);
        }
        Ok(spans)
    }

    fn is_one_landing(&self, parts: &[Span], whole: &Span) -> bool {
        let has_exempt_end = parts.first().into_iter().chain(parts.last()).any(Span::is_exempt);
        if has_exempt_end && !self.judge.judged(whole).is_unsigned_lane_landing() {
            return false;
        }
        let absorbs_any = self.judge.absorbs_a_lane(self.objects(), parts, whole);
        self.judge.judged(whole).is_one_lane_landing(parts.iter().map(|part| self.judge.judged(part)), absorbs_any)
    }

    /// Joins commits that pass one by one, where an objection to the change that they add up to stands.
    fn join_objected(&mut self, mut spans: Vec<Span>) -> Result<Vec<Span>> {
        let is_landing = |span: &Span| self.judge.judged(span).is_lane_landing();
        let may_lie_inside = |span: &Span| !span.is_merge() && !span.has_claims() && span.verdict.may_merge();
        let mut runs = Vec::new();
        for start in (0..spans.len()).filter(|start| is_landing(&spans[*start])) {
            let reach = (start..spans.len()).take(MAX_LANE_RUN).take_while(|at| may_lie_inside(&spans[*at]));
            runs.extend(reach.skip(1).filter(|last| is_landing(&spans[*last])).map(|last| start..last + 1));
        }
        if let Some(objected) = (runs.len() > FEW_RUNS).then(|| self.objected_lanes()).flatten() {
            runs.retain(|_| !objected.is_empty());
            let judge = &self.judge;
            let kept = self.objects().map(&runs, |objects, run| {
                let whole = judge.read(objects, &spans[run.start].base, &spans[run.end - 1].head)?;
                Result::Ok(whole.lane_slug().filter(|slug| objected.contains(slug)).map(|_| run.clone()))
            })?;
            runs = kept.into_iter().flatten().collect();
        }
        let (mut joined, mut free) = (Vec::new(), 0);
        for batch in runs.chunks(BATCH) {
            let ends: Vec<_> = batch.iter().map(|run| [&spans[run.start].base, &spans[run.end - 1].head]).collect();
            for (run, whole) in batch.iter().zip(self.each_of(&ends)?) {
                if run.start >= free && self.judge.is_objected_sum(&whole, &spans[run.clone()]) {
                    free = run.end;
                    joined.push((run.clone(), whole));
                }
            }
        }
        replace_runs(&mut spans, joined);
        Ok(spans)
    }

    /// Every lane's delivery that anyone has ever objected to. `None` if the ledger cannot be read whole, or is not the
    /// only place where one could.
    fn objected_lanes(&self) -> Option<HashSet<Slug>> {
        let (judge, loader) = (&self.judge, &self.judge.loader);
        if loader.has_record_folders() || judge.policies().any(|policy| policy.forge.is_some()) {
            return None;
        }
        let mut slugs = loader.ledger_tips.deliveries_ever(self.objects()).ok()?;
        slugs.retain(|slug| judge.policies().any(|policy| policy.has_lane_for(slug)));
        // Those that it knows have been searched for already.
        let unread = slugs.iter().filter(|slug| !judge.ledger.contains_key(slug));
        let others = loader.records(self.objects(), unread, Reach::Whole).ok()?.ledger;
        let objected = others.iter().chain(&judge.ledger).filter(|(_, records)| !records.objections.is_empty());
        Some(objected.map(|(slug, _)| slug.clone()).collect())
    }

    /// Where a fast-forward may have landed a lane's branch that had merged the base, newest first: the place of that
    /// merge, that of the branch's last commit, and the base. CI tested that very change on the last commit's tree,
    /// or someone objected to it.
    pub(super) fn lane_branches_that_merged(&mut self, commits: &[Span]) -> Result<Vec<(usize, usize, GitId)>> {
        if !self.judge.has_had_lanes() {
            return Ok(Vec::new());
        }
        let (objects, mut possible) = (self.objects(), Vec::new());
        for (at, [last_own, merge]) in commits.array_windows().enumerate().map(|(before, pair)| (before + 1, pair)) {
            // A run that stands alone vouches for the exempt commits after the change too.
            let own = commits[..at].iter().rev().take(MAX_LANE_RUN).find(|it| !it.is_exempt());
            let own = own.filter(|it| it.candidate.lane_slug().is_some() && !it.is_merge()).unwrap_or(last_own);
            let Some(base) = merge.merged().filter(|_| !own.has_claims() && !own.is_merge()) else { continue };
            let later = commits[at + 1..].iter().take(MAX_LANE_RUN).take_while(|it| !it.has_claims() && !it.is_merge());
            let (base, mut is_blocked) = (objects.commit(base)?, !own.verdict.may_merge());
            for (last, span) in (at..).zip([merge].into_iter().chain(later)) {
                is_blocked |= !span.verdict.may_merge();
                let Some(policy) = self.judge.policy_of(span) else { continue };
                if (is_blocked || own.candidate.lane_slug().is_some())
                    && fits_by_paths(objects, policy, &base, &span.head)?
                {
                    possible.push((at, last, base.clone(), is_blocked));
                }
            }
        }
        let ends: Vec<_> = possible.iter().map(|(_, last, base, _)| [base, &commits[*last].head]).collect();
        let (judged, mut found) = (self.each_of(&ends)?, Vec::new());
        for ((at, last, base, is_blocked), whole) in possible.iter().zip(&judged).rev() {
            let step = self.judge.judged(whole);
            let is_landing = *is_blocked && step.is_lane_landing() && step.is_tested_as_it_is();
            if is_landing || self.judge.is_objected_sum(whole, &commits[at - 1..=*last]) {
                found.push((*at, *last, base.id));
            }
        }
        Ok(found)
    }

    /// The last step that landed a lane's delivery on `base`. It lies little further back than the first run of its tests.
    pub(super) fn lane_landing_step(&mut self, slug: &Slug, base: GitId) -> Result<Option<AuditStep>> {
        if !self.judge.policies().any(|policy| policy.has_lane_for(slug)) {
            return Ok(None);
        }
        let ledger = self.judge.loader.records(self.objects(), [slug], Reach::Deleted)?.ledger;
        let runs = ledger.values().flat_map(|records| &records.evidence);
        let Some(tested_at) = runs.filter_map(|run| Some(run.unverified().commands.first()?.started_at)).min() else {
            return Ok(None);
        };
        let mut older = 0;
        let line = self.objects().first_parents(base).map_while(git::Result::ok).take_while(|commit| {
            older += usize::from(commit.time < tested_at);
            older <= 2 * MAX_LANE_RUN
        });
        let Some(from) = line.last() else { return Ok(None) };
        let history = self.history(from.id, base)?;
        let mut steps = history.all_steps().into_iter().map(|(step, _)| step);
        Ok(steps.rfind(|step| step.deliveries.iter().any(|it| it.slug == *slug)).cloned())
    }
}

/// `runs` are in order, and do not overlap.
fn replace_runs(spans: &mut Vec<Span>, runs: Vec<(Range<usize>, Span)>) {
    for (run, whole) in runs.into_iter().rev() {
        let parts = &spans[run.clone()];
        let mut whole = whole.standing_for(parts, |_| true);
        whole.commits = parts.iter().map(|part| part.commits).sum();
        whole.undone.extend(parts.iter().flat_map(|part| part.undone.iter().cloned()));
        whole.undone.sort();
        whole.undone.dedup();
        spans.splice(run, [whole]);
    }
}

fn could_be_one_branch(policy: &Policy, run: &[Span]) -> bool {
    let is_blocked = |span: &Span| !span.verdict.may_merge();
    let has_unsigned_lane = policy.named_lanes.iter().any(|lane| !lane.needs_acceptance);
    let may_end_it = |span: &Span| {
        is_blocked(span)
            || (has_unsigned_lane && span.is_exempt())
            || may_fit_a_lane(policy, span.candidate.branch.change.paths())
    };
    run.iter().any(is_blocked)
        && run.iter().all(|span| !span.has_claims() && !span.is_merge())
        && run.first().into_iter().chain(run.last()).all(may_end_it)
}

fn fits_by_paths(objects: &Objects, policy: &Policy, base: &Commit, head: &Commit) -> Result<bool> {
    let paths: Vec<RepoPath> = objects.diff(base.tree, head.tree)?.into_iter().map(|it| it.path).collect();
    Ok(may_fit_a_lane(policy, paths.iter()))
}
