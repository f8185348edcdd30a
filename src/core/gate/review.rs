//! A review: a verdict on each criterion, each resting on something that exists.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet, HashSet},
};

use super::{
    Coverage, CriterionResult, Finding, Rejected, Signature, Stage, Step, Unreadable,
    case::{Agreed, Case},
    pointer::Pointers,
    spec_rules::repeated,
};
use crate::{
    criteria::{Status, TestIndex},
    documents::{ReviewFinding, Risk},
    findings::{self, Message, Rejection, VerdictFault},
    names::{Digest, Id},
    record::{Record, Reviewed},
    subject::{Change, Manifest, Part},
};

impl Agreed {
    pub fn review_manifest(self) -> Manifest {
        Manifest::new(Stage::Review).with(Part::PlanSubject, self.plan_subject).with(Part::Change, self.change)
    }
}

/// The subjects of the reviews that stand for a change: its own, and that of each signed change that covers it.
pub(super) type Reviewable<'a> = BTreeMap<Digest, Option<&'a Coverage>>;

impl<'a> Case<'a> {
    /// `changes` are this one and the signed ones that cover it. Where acceptances bind edits, a review also stands for
    /// one of those if it saw other content only on exempt paths.
    pub fn reviewable<'c>(&self, agreed: Agreed, changes: &[(&Change, Option<&'c Coverage>)]) -> Reviewable<'c> {
        let seen = self.records.reviews.iter().filter_map(|record| record.unverified().change.as_ref());
        let alike = seen.filter(|_| self.gate.binds_edits()).filter_map(|seen| {
            let is_alike = |change: &Change| change.differing(seen).into_iter().all(|path| self.gate.is_exempt(path));
            changes.iter().rfind(|(change, _)| is_alike(change)).map(|(_, coverage)| (seen, *coverage))
        });
        let digest = |change: &Change| if change == self.change { agreed.change } else { change.digest() };
        let subject = |change| Agreed { change: digest(change), ..agreed }.review_manifest().subject();
        alike.chain(changes.iter().copied()).map(|(change, coverage)| (subject(change), coverage)).collect()
    }

    /// The reviews of this very content, the one on offer first. That is the one that no other replaces; if there are
    /// several, a failing one is not hidden behind a passing one.
    pub fn current_reviews(&self, subjects: &Reviewable<'_>) -> Vec<&'a Record<Reviewed>> {
        let mut reviews: Vec<_> =
            self.records.reviews.iter().filter(|it| subjects.contains_key(&it.unverified().review.subject)).collect();
        let replaced: HashSet<&Digest> = reviews.iter().flat_map(|record| &record.unverified().replaces).collect();
        reviews.sort_by_cached_key(|record| {
            let Reviewed { review, recorded_at, .. } = record.unverified();
            let is_clean =
                review.verdicts.iter().all(|it| it.pass) && !review.findings.iter().any(ReviewFinding::blocks);
            (replaced.contains(&record.id()), is_clean, Reverse(*recorded_at), record.id())
        });
        reviews.dedup_by_key(|record| record.id());
        reviews
    }

    /// The empty reviews that stand although nobody has recorded them: the one on offer, and any that an acceptance has
    /// `named`. None is offered once someone has reviewed an earlier version, since it would drop what they found.
    pub fn empty_reviews(
        &self,
        agreed: Agreed,
        subjects: &Reviewable<'_>,
        named: &BTreeSet<Digest>,
    ) -> Result<Vec<Record<Reviewed>>, Unreadable> {
        let (recorded, mut reviews) = (&self.records.reviews, Vec::new());
        let own = self.takes_empty_review().then(|| agreed.review_manifest().subject());
        let carried = subjects.keys().filter(|subject| own.is_some_and(|own| own != **subject));
        for subject in own.iter().chain(carried) {
            let review =
                Record::empty(&self.delivery.slug, *subject).map_err(|defect| Unreadable(defect.to_string()))?;
            let is_offered = Some(*subject) == own && recorded.iter().all(|it| it.unverified().is_empty());
            if (is_offered || named.contains(&review.id())) && recorded.iter().all(|it| it.id() != review.id()) {
                reviews.push(review);
            }
        }
        Ok(reviews)
    }

    fn takes_empty_review(&self) -> bool {
        self.delivery.criteria().next().is_none() && !self.needs_isolated_review()
    }

    fn needs_isolated_review(&self) -> bool {
        self.policy.is_some_and(|policy| policy.require_isolated_review)
            || self.gate.candidate.config.require_isolated_review
            || self.delivery.spec.content.risk == Risk::High
    }

    /// Judges one review, or the lack of one, and notes in `criteria` what its pointers resolved to.
    /// `tests` is `None` until there is evidence, whose absence blocks by itself.
    pub fn review_step(
        &self,
        agreed: Agreed,
        subjects: &Reviewable<'_>,
        record: Option<&Record<Reviewed>>,
        tests: Option<&TestIndex<'_>>,
        criteria: &mut [CriterionResult],
    ) -> Result<Step, Unreadable> {
        let mut step = Step { manifest: Some(agreed.review_manifest()), ..Step::new(Stage::Review) };
        for other in self.records.reviews.iter().filter(|other| Some(other.id()) != record.map(Record::id)) {
            let is_current = subjects.contains_key(&other.unverified().review.subject);
            let reason = if is_current { Rejection::ReviewReplaced } else { Rejection::ReviewOfOtherContent };
            step.rejected.push(Rejected::new(other, reason));
        }
        let Some(record) = record else {
            let finding = findings::review_missing(&self.delivery.slug, &step.rejected, self.records);
            return Ok(step.lacking(finding));
        };
        if self.takes_empty_review() && record.unverified().is_empty() {
            return Ok(Step { needed: 0, ..step });
        }
        let Reviewed { review, recorded_at, .. } = record.unverified();
        step.counted.push(Signature { record: record.id(), identity: None, key: None, via: None, at: *recorded_at });

        let mut faults = Vec::new();
        if self.needs_isolated_review() && !review.isolated {
            faults.push(findings::review_not_isolated(&self.delivery.slug));
        }
        // An exception names its finding by id, so one id must not stand for two.
        faults
            .extend(repeated(review.findings.iter().map(|finding| &finding.id), |id| Message::FindingRepeated { id }));
        let carried = subjects.get(&review.subject).copied().flatten();
        faults.extend(self.check_verdicts(record.unverified(), tests, carried, criteria)?);
        Ok(step.with_faults(faults))
    }

    fn check_verdicts(
        &self,
        reviewed: &Reviewed,
        tests: Option<&TestIndex<'_>>,
        carried: Option<&Coverage>,
        criteria: &mut [CriterionResult],
    ) -> Result<Vec<Finding>, Unreadable> {
        let mut verdicts: BTreeMap<&Id, Vec<_>> = BTreeMap::new();
        reviewed.review.verdicts.iter().for_each(|it| verdicts.entry(&it.criterion).or_default().push(it));
        let mut pointers = Pointers::new(self, tests, carried);
        let (slug, mut faults) = (&self.delivery.slug, Vec::new());
        for ((_, criterion), result) in self.delivery.criteria().zip(criteria) {
            let id = &criterion.id;
            let has_passed = result.tests.as_ref().is_some_and(|standing| standing.status == Status::Passing);
            let is_spared =
                self.delivery.spec.content.risk == Risk::Low && !criterion.manual && (has_passed || tests.is_none());
            match verdicts.remove(id).unwrap_or_default().as_slice() {
                [] if is_spared => {}
                [verdict] if !verdict.pass => faults.push(VerdictFault::Failed(&verdict.pointer).of(slug, id)),
                [verdict] => match pointers.resolve(&verdict.pointer, criterion.manual)? {
                    Ok(pointed) => result.pointer = Some(pointed),
                    Err(_) if tests.is_none() => {}
                    Err(fault) => faults.push(fault.of(slug, id)),
                },
                _ => faults.push(VerdictFault::NotOne.of(slug, id)),
            }
        }
        faults.extend(verdicts.into_keys().map(|id| VerdictFault::UnknownCriterion.of(slug, id)));
        Ok(faults)
    }
}
