//! Finding the ratifications of steps that have landed.

use std::collections::BTreeSet;

use super::{
    auditor::{Auditor, Span},
    step::AuditStep,
};
use crate::{
    Error, Result,
    gate::{BeforeMerge, Candidate, Outcome, Ratifiable, RatificationCount, When, could_count},
    git::{self, Commit, Objects},
    ledger::{self, Reader},
    load::Reach,
    names::{GitId, Slug, Timestamp},
    policy::Policy,
    record::Records,
};

/// The commits that `head` has and `base` has not, newest first.
pub fn commits_between(objects: &Objects, base: GitId, head: GitId) -> Result<Vec<Commit>> {
    Ok(objects.divergence(&[head], &[base])?.exactly_ours(objects, &[base])?.into_iter().cloned().collect())
}

/// `candidate` is a step as a branch on its base, and `commits` are its own.
pub(super) fn ratifiable<'a>(
    objects: &Objects,
    policy: &'a Policy,
    candidate: &Candidate,
    commits: &[Commit],
    when: When,
    now: Timestamp,
) -> Result<Ratifiable<'a>> {
    let contributors = commits.iter().map(|it| Ok((it.id, objects.contributors(it.id)?)));
    Ok(Ratifiable::new(policy, candidate, when, now, contributors.collect::<Result<Vec<_>>>()?)?)
}

impl Auditor<'_> {
    /// Reads what the ledger holds about ratifying those of `spans` that have landed.
    pub(super) fn load_ratifications(&mut self, spans: &[Span]) -> Result<()> {
        let (mut unread, may_be_ratified) = (Vec::new(), self.judge.ratifying_policy().is_some());
        for span in spans.iter().filter(|span| may_be_ratified && span.when.has_landed()) {
            let slugs = own_line(self.objects(), span.head.id, span.commits)?.into_iter().map(Slug::of_step);
            unread.extend(slugs.filter(|slug| !self.judge.ledger.contains_key(slug)));
        }
        if unread.is_empty() {
            return Ok(());
        }
        let loader = &self.judge.loader;
        let mut records = loader.records(self.objects(), &unread, Reach::Tips)?;
        // Every merge that fails is tried as a promotion, and one search of the ledger's history for each is too many.
        if self.judge.standpoint.promoted_by.is_none() || !records.files.is_empty() {
            loader.extend(&mut records, Reach::Whole)?;
        }
        self.files.extend(records.files);
        self.judge.ledger.extend(records.ledger);
        Ok(())
    }

    /// Lets a step that fails pass as ratified, if enough have signed. Its findings stay, as what they answered for.
    pub(super) fn with_ratifications(&self, mut step: AuditStep, candidate: &Candidate) -> Result<AuditStep> {
        let Some(policy) = self.judge.ratifying_policy().filter(|_| step.when.has_landed()) else { return Ok(step) };
        if step.is_accepted() {
            self.keep_ratified(policy, &mut step)?;
        } else if let Some(records) = self.ratifications_of(step.head) {
            let count = self.count_ratifications(policy, &step, candidate, records)?;
            step.ratifications = count.counted;
            match count.lacking {
                Some(lacking) => step.findings.push(lacking),
                None => step.outcome = Outcome::Ratified,
            }
        }
        if step.outcome == Outcome::Ratified {
            discount_later_approvals(&mut step);
        }
        Ok(step)
    }

    /// A step that had to be ratified was not accepted beforehand, though it may pass now: signatures may have come since,
    /// or the range may start inside it. Either can also move its ends, so each of its commits is looked up.
    fn keep_ratified(&self, policy: &Policy, step: &mut AuditStep) -> Result<()> {
        let objects = self.objects();
        for head in own_line(objects, step.head, step.commits)?.into_iter().rev() {
            let Some(records) = self.ratifications_of(head) else { continue };
            let signed = records.ratifications.iter().filter(|record| could_count(Some(policy), record));
            let bases: BTreeSet<GitId> = signed.map(|record| record.unverified().step.base).collect();
            for base in bases.into_iter().filter(|base| objects.exists(*base) && *base != head) {
                if !objects.is_ancestor(base, head).unwrap_or(false) {
                    continue;
                }
                let candidate = self.judge.read(objects, &objects.commit(base)?, &objects.commit(head)?)?;
                let count = self.count_ratifications(policy, step, &candidate, records)?;
                if count.lacking.is_none() {
                    step.ratifications.extend(count.counted);
                    step.outcome = Outcome::Ratified;
                }
            }
        }
        Ok(())
    }

    /// The records of the step that ends at `head`, if it has a ratification.
    fn ratifications_of(&self, head: GitId) -> Option<&Records> {
        self.judge.ledger.get(&Slug::of_step(head)).filter(|records| !records.ratifications.is_empty())
    }

    /// Counts those that bind `candidate`, which is `step` or overlaps it.
    fn count_ratifications(
        &self,
        policy: &Policy,
        step: &AuditStep,
        candidate: &Candidate,
        records: &Records,
    ) -> Result<RatificationCount> {
        let objects = self.objects();
        let commits = commits_between(objects, candidate.branch.merge_base, candidate.branch.head)?;
        let ratifiable = ratifiable(objects, policy, candidate, &commits, step.when, self.judge.loader.now)?;
        let chain = self.judge.loader.anchor.map(|anchor| anchor.chain(objects)).transpose()?;
        let versions: Vec<_> = chain.into_iter().flat_map(|chain| chain.superseded()).collect();
        let held_at = |tips: &[GitId]| records_at(objects, tips, &ratifiable.slug()).map_err(Error::from);
        ratifiable.count_over_versions(records, &versions, step.policy.as_deref().unwrap_or(policy), held_at)
    }
}

/// The last `commits` of a first-parent line, newest first.
fn own_line(objects: &Objects, head: GitId, commits: usize) -> git::Result<Vec<GitId>> {
    if commits <= 1 {
        return Ok(vec![head]);
    }
    objects.first_parents(head).take(commits).map(|commit| Ok(commit?.id)).collect()
}

/// What the ledger held about `slug` at `tips`. A tip that this clone lacks held nothing.
fn records_at(objects: &Objects, tips: &[GitId], slug: &Slug) -> git::Result<Records> {
    let tips = tips.iter().copied().filter(|tip| objects.exists(*tip)).collect();
    let mut records = Records::default();
    for (file, record) in ledger::open_all(objects, Reader::at(objects, tips, [slug]).present()?)? {
        records.add(&file.path.to_string(), record);
    }
    Ok(records)
}

/// A ratification follows the landing, so nothing shows that an approval which is dated after one came before it.
fn discount_later_approvals(step: &mut AuditStep) {
    let Some(ratified_at) = step.ratifications.iter().map(|it| it.signature.at).min() else { return };
    let signers = step.deliveries.iter_mut().flat_map(|landing| &mut landing.signers);
    for shown in signers.filter(|it| it.signature.at > ratified_at).filter_map(|it| it.before_merge.as_mut()) {
        *shown = BeforeMerge::Nothing;
    }
}
