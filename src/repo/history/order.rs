//! Judging a step again, on work that its own base lacked but that may land, or have landed, before it.

use std::collections::HashSet;

use super::auditor::{Auditor, Span};
use crate::{
    Result,
    documents::paths,
    gate::{Candidate, Finding, Side},
    git::{Commit, Objects, Trees},
    names::{GitId, RepoPath},
};

/// The base of a promotion, and the whole branch as read against it.
pub(super) type Destination<'a> = (&'a Commit, &'a Candidate);

impl Auditor<'_> {
    /// A step that lands only with its promotion lands on that promotion's base. So it must also meet the rules that
    /// this base has gained since the two parted.
    pub(super) fn under_rules_of(&self, destinations: &[Destination<'_>], mut span: Span) -> Result<Span> {
        let objects = self.objects();
        for (base, whole) in destinations {
            if !span.verdict.may_merge() || differing_rules(objects, &span.base, base)?.is_empty() {
                continue;
            }
            let mut gained = Vec::new();
            for parted in objects.divergence(&[span.base.id], &[base.id])?.merge_bases(objects)? {
                gained.extend(differing_rules(objects, &objects.commit(parted)?, base)?);
            }
            if !gained.is_empty() && !self.judge.has_landed_by_itself(objects, span.head.id) {
                span.candidate = span.candidate.under_rules_of(whole, &gained);
                self.judge_again(&mut span)?;
            }
        }
        Ok(span)
    }

    /// What lands only with its promotion must also find the text that it rests on as it was, on that promotion's base.
    pub(super) fn overtaken_on<'s>(
        &self,
        base: &Commit,
        spans: impl Iterator<Item = &'s Span>,
    ) -> Result<Vec<Finding>> {
        let (objects, mut findings) = (self.objects(), Vec::new());
        let theirs = Trees::between(objects, base, base);
        for span in spans.filter(|span| span.candidate.rests_on_base_text()) {
            for parted in objects.divergence(&[span.base.id], &[base.id])?.merge_bases(objects)? {
                let since = Trees::between(objects, &objects.commit(parted)?, base);
                findings.extend(span.candidate.archives_overtaken_in(&since, &theirs, span.base.id)?);
                let gate = self.judge.gate_of(span, &since);
                findings.extend(gate.signed_text_changed_on(Side::Head, &span.verdict.deliveries)?);
                for part in &span.candidate.deliveries {
                    findings.extend(part.overtaken_in(&since)?);
                }
            }
        }
        Ok(findings)
    }

    /// A branch and then a merge of other work look just like that work and then a fast-forward to the branch, once it
    /// had merged the base. Where both orders fit, the branch must pass in both, unless an acceptance of that work shows
    /// that the branch had landed.
    pub(super) fn under_either_order(&self, spans: &mut [Span], is_own: impl Fn(&GitId) -> bool) -> Result<()> {
        let objects = self.objects();
        let mut last_commit = None;
        let mut last_landing = None;
        for at in 0..spans.len() {
            let (earlier, [merge, ..]) = spans.split_at_mut(at) else { break };
            if !merge.is_merge() {
                last_commit = Some(at);
                continue;
            }
            let landing = last_landing;
            last_landing = merge.has_claims().then_some(at).or(landing);
            let Some(merged) = merge.merged().filter(|merged| is_own(merged) && last_commit > landing) else {
                continue;
            };
            let ahead = objects.divergence(&[merge.base.id], &[merged])?;
            let ahead: HashSet<GitId> = ahead.exactly_ours(objects, &[merged])?.iter().map(|it| it.id).collect();
            let since = earlier.iter().rposition(|span| !ahead.contains(&span.head.id)).map_or(0, |last| last + 1);
            // A line that merges deliveries is no branch that was fast-forwarded to.
            if landing < Some(since) {
                self.after_other_side(&mut earlier[since..], merge, &objects.commit(merged)?)?;
            }
        }
        Ok(())
    }

    /// Judges the steps that `merged` lacks as if it had landed before them.
    fn after_other_side(&self, spans: &mut [Span], merge: &Span, merged: &Commit) -> Result<()> {
        let objects = self.objects();
        let gained = differing_rules(objects, &merge.base, &merge.head)?;
        let rules = (!gained.is_empty()).then(|| self.judge.read(objects, &merge.head, &merge.head)).transpose()?;
        let (brought, theirs) = (merge.trees(objects), Trees::between(objects, merged, &merge.head));
        for span in spans.iter_mut().filter(|span| !span.is_merge() && span.verdict.may_merge()) {
            let faults = self.judge.judged(span).faults_in_other_order(merge.base.id, &brought, &theirs)?;
            let has_it = |tip| objects.is_ancestor(span.head.id, tip).unwrap_or(false);
            if (faults.is_empty() && rules.is_none()) || self.judge.judged(merge).noted_tips().any(has_it) {
                continue;
            }
            if let Some(rules) = &rules {
                span.candidate = span.candidate.under_rules_of(rules, &gained);
            }
            span.candidate.add_findings(faults);
            self.judge_again(span)?;
        }
        Ok(())
    }

    fn judge_again(&self, span: &mut Span) -> Result<()> {
        (span.verdict, ..) = self.judge.verdict(self.objects(), &span.base, &span.head, &span.candidate)?;
        Ok(())
    }
}

/// Which of the settings and the contract differ between two commits.
pub(super) fn differing_rules(objects: &Objects, one: &Commit, other: &Commit) -> Result<Vec<RepoPath>> {
    let (trees, mut differing) = (Trees::between(objects, one, other), Vec::new());
    for path in [paths::config(), paths::contract()] {
        differing.extend((trees.find(one.tree, &path)? != trees.find(other.tree, &path)?).then_some(path));
    }
    Ok(differing)
}
