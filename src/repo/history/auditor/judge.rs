//! The verdict on one span: as of when it is given, and under which version of the policy.

use std::{
    collections::HashSet,
    sync::{
        Arc, OnceLock,
        atomic::{AtomicU64, Ordering},
    },
};

use super::span::{Span, SpanVerdict, tips};
use crate::{
    Result, findings,
    gate::{Arrival, Candidate, Gate, Ledger, MarkerReader, Standpoint, StepEnd, When},
    git::{Commit, Objects, Trees},
    load::{Loader, sole_merge_base},
    names::{GitId, Slug, Timestamp},
    policy::Policy,
    versions::{LandedPolicies, add_line},
};

/// Told how much of the work is done, and how much is known so far. Several threads call it.
pub type Progress<'a> = &'a (dyn Fn(u64, u64) + Sync);

/// Fills in [`Candidate::undoings`] and [`Candidate::archivings`], which take an audit of their own.
pub(in crate::history) type CompareWithLanded = fn(&Loader<'_>, &mut Candidate, &Trees) -> Result<()>;

/// The part of an auditor that threads share.
pub(in crate::history) struct Judge<'a> {
    /// Under the newest version of the policy.
    pub loader: Loader<'a>,
    /// `None` unless the policy has several versions.
    pub(super) versions: Option<LandedPolicies<'a>>,
    pub ledger: Ledger,
    pub standpoint: Standpoint,
    /// The commits that no integration branch has. `None` is all of them.
    pub(super) unlanded: Option<HashSet<GitId>>,
    pub(super) integration_tips: Vec<GitId>,
    pub(super) main_lines: OnceLock<HashSet<GitId>>,
    pub(super) integration_lines: OnceLock<HashSet<GitId>>,
    /// The deliveries met so far whose folder is at one of those tips.
    pub(super) closed: HashSet<Slug>,
    /// See [`Candidate::lands_as_is`].
    pub lands_as_is: bool,
    pub(super) compare_with_landed: CompareWithLanded,
    pub(super) progress: Progress<'a>,
    pub(super) done: AtomicU64,
    pub(super) total: u64,
}

impl<'a> Judge<'a> {
    /// The deliveries that it claims must have been met already, by the auditor.
    pub fn span(&self, objects: &Objects, base: &Commit, head: &Commit) -> Result<Span> {
        let candidate = self.read(objects, base, head)?;
        let verdict = self.verdict(objects, base, head, &candidate)?;
        Ok(Span::new(base, head, candidate, verdict))
    }

    /// The gate, under the newest version of the policy.
    pub fn gate<'g>(&'g self, candidate: &'g Candidate, files: &'g Trees, when: When) -> Gate<'g> {
        Gate { candidate, files, ledger: &self.ledger, policy: self.loader.policy, when }
    }

    /// The gate as it judged `span`.
    pub fn gate_of<'g>(&'g self, span: &'g Span, files: &'g Trees) -> Gate<'g> {
        Gate { policy: self.policy_of(span), ..self.gate(&span.candidate, files, span.when) }
    }

    pub fn policy_of<'s>(&'s self, span: &'s Span) -> Option<&'s Policy> {
        span.policy.as_deref().or(self.loader.policy)
    }

    /// Every version of the policy.
    pub fn policies(&self) -> impl Iterator<Item = &'a Policy> {
        self.versions.iter().flat_map(LandedPolicies::versions).chain(self.loader.policy)
    }

    /// The newest version of the policy, if any version lets a step be ratified.
    pub fn ratifying_policy(&self) -> Option<&'a Policy> {
        self.loader.policy.filter(|_| self.policies().any(|policy| policy.ratification_threshold().is_some()))
    }

    /// The version that was in force when the promotion in hand landed. `None` stands for the newest.
    pub fn version_of_promotion(&self, objects: &Objects) -> Result<Option<Arc<Policy>>> {
        self.version_governing(objects, || self.standpoint.promotion_governed_at())
    }

    /// The version that was in force when `head` landed. `None` stands for the newest.
    pub(super) fn version_at(&self, objects: &Objects, head: GitId) -> Result<Option<Arc<Policy>>> {
        self.version_governing(objects, || {
            self.standpoint.governed_at(head, || self.has_landed_by_itself(objects, head))
        })
    }

    fn version_governing(&self, objects: &Objects, commit: impl Fn() -> Option<GitId>) -> Result<Option<Arc<Policy>>> {
        // What a promotion brought to a branch had landed by then, whichever line it is on.
        let is_aside = |commit| {
            self.integration_tips.len() > 1
                && self.standpoint.promoted_by.is_none()
                && !self.main_lines(objects).contains(&commit)
                && self.has_landed_by_itself(objects, commit)
        };
        let governing = self.versions.as_ref().and_then(|versions| Some((versions, commit()?)));
        governing.map(|(versions, commit)| versions.at(objects, commit, is_aside(commit))).transpose()
    }

    /// Whether a commit is known to be on an integration branch's own line, and not only behind one of its merges.
    pub fn has_landed_by_itself(&self, objects: &Objects, commit: GitId) -> bool {
        let lines = self.integration_lines.get_or_init(|| {
            let mut lines = self.main_lines(objects).clone();
            self.integration_tips.iter().for_each(|tip| add_line(objects, *tip, &mut lines));
            lines
        });
        lines.contains(&commit)
    }

    /// The main branch's own line, and those that the policy's versions show it to have had. A fast-forward to a branch
    /// that had merged it puts its line behind a second parent.
    fn main_lines(&self, objects: &Objects) -> &HashSet<GitId> {
        self.main_lines.get_or_init(|| {
            let mut lines = HashSet::new();
            let Some(&main) = self.integration_tips.first() else { return lines };
            add_line(objects, main, &mut lines);
            for &tip in self.versions.iter().flat_map(LandedPolicies::main_tips) {
                if !lines.contains(&tip) && objects.is_ancestor(tip, main).unwrap_or(false) {
                    add_line(objects, tip, &mut lines);
                }
            }
            lines
        })
    }

    pub fn arrival<'s>(&self, objects: &Objects, head: &Commit, claims: impl IntoIterator<Item = &'s Slug>) -> Arrival {
        let end = StepEnd {
            commit: head.id,
            time: head.time,
            is_merge: head.parents.len() > 1,
            is_in_history: self.unlanded.as_ref().is_some_and(|commits| !commits.contains(&head.id)),
            is_closed: claims.into_iter().all(|slug| self.closed.contains(slug)),
        };
        self.standpoint.arrival(&end, || self.has_landed_by_itself(objects, head.id))
    }

    pub fn merged_at(&self, arrival: Arrival, base: &Commit, head: &Commit) -> Option<Timestamp> {
        self.standpoint.merged_at(arrival, head.id, head.parents.first() == Some(&base.id))
    }

    pub fn verdict(
        &self,
        objects: &Objects,
        base: &Commit,
        head: &Commit,
        candidate: &Candidate,
    ) -> Result<SpanVerdict> {
        let arrival @ Arrival { commit, when, .. } = self.arrival(objects, head, candidate.claims());
        let files = if candidate.branch.merge_base == base.id {
            Trees::between(objects, base, head)
        } else {
            *sole_merge_base(objects, tips(base.id, head.id), &[])?.1
        };
        let files = &files.landed_by(commit, self.merged_at(arrival, base, head));
        let version = if self.standpoint.is_under_newest(arrival) { None } else { self.version_at(objects, head.id)? };
        let loader = self.loader.under(version.as_deref());
        let gate = Gate { policy: loader.policy, ..self.gate(candidate, files, when) };
        let Some(policy) = loader.policy.filter(|policy| policy.forge.is_some()) else {
            return Ok((loader.judge(gate)?, when, version.clone()));
        };
        // What the forge's word amounts to depends on the span, so each has its own copy of the records.
        let own = candidate.recorded().filter_map(|slug| Some((slug.clone(), self.ledger.get(slug)?.clone())));
        let mut ledger = own.collect();
        let landings = loader.ask_about_parents(objects, base.id, candidate, &mut ledger)?;
        loader.add_landed_approvals(objects, policy, &landings, &mut ledger)?;
        MarkerReader { policy, candidate, files, when, is_queued: false }.add_approvals(&mut ledger)?;
        Ok((loader.judge(Gate { ledger: &ledger, ..gate })?, when, version.clone()))
    }

    pub fn read(&self, objects: &Objects, base: &Commit, head: &Commit) -> Result<Candidate> {
        let version = self.version_at(objects, head.id)?;
        let loader = self.loader.under(version.as_deref());
        let (mut candidate, trees) = loader.candidate(objects, tips(base.id, head.id))?;
        candidate.lands_as_is = self.lands_as_is;
        (self.compare_with_landed)(&loader, &mut candidate, &trees)?;
        // What landed on the main branch under two policies is not one step, or the later would judge it all.
        if let Some(versions) = &self.versions
            && let Some(boundary) = versions.boundary_within(objects, base.id, head)?
            && self.main_lines(objects).contains(&head.id)
        {
            candidate.add_findings(vec![findings::step_spans_policies(boundary)]);
        }
        Ok(candidate)
    }

    pub(super) fn advance(&self) {
        (self.progress)(self.done.fetch_add(1, Ordering::Relaxed) + 1, self.total);
    }
}
