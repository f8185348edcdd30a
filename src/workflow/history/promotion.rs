//! Taking a branch step by step: before it is promoted, or afterwards, from the merge commit that promoted it.

use std::collections::HashSet;

use super::{
    auditor::{Auditor, Span, tips},
    line,
    step::{Shape, Step},
};
use crate::{
    documents::paths,
    gate::{Candidate, Edits, Files, Finding, Side},
    git::Trees,
    names::{GitId, RepoPath},
    workflow::{Error, Result, inspection::sole_fork},
};

/// How many promotions may lie one within another, as `develop` within `staging` within `main`.
const MAX_NESTING: usize = 8;

pub(super) struct Promotion {
    pub steps: Vec<Step>,
    /// What blocks it, apart from any step.
    pub findings: Vec<Finding>,
    edits: Edits,
}

impl Auditor<'_> {
    pub(super) fn promotion(&mut self, base: GitId, head: GitId, depth: usize) -> Result<Promotion> {
        let objects = self.objects();
        let (_, branch, trees) = sole_fork(objects, tips(base, head), &[])?;
        let (edits, whole) = (Edits::read(&branch.change, &*trees)?, Candidate::outline(branch, &*trees)?);
        let line = line::ahead_of(objects, base, head)?;
        let closed = self.landed_on(base, line.first().map_or(head, |start| start.id))?;
        let own: HashSet<GitId> = objects.divergence(&[head], &[base])?.ours.iter().map(|commit| commit.id).collect();

        let spans = self.walk(line)?;
        let made = objects.map(&spans, |objects, it| Edits::read(&it.candidate.branch.change, &it.trees(objects)))?;
        let (mut steps, mut links) = (Vec::new(), Vec::new());
        for (span, made) in spans.into_iter().zip(made) {
            if let Some(merged) = span.merged()
                && (!own.contains(&merged) || (!span.verdict.may_merge() && objects.is_ancestor(merged, base)?))
            {
                match self.back_merge(&span, &made, merged)? {
                    Ok(link) => {
                        links.push(link);
                        steps.push(self.describe(span).recast(Shape::BackMerge, Vec::new(), Vec::new(), &self.judge));
                        continue;
                    }
                    Err(fault) if !span.verdict.may_merge() => {
                        steps.push(self.describe(span).recast(Shape::BackMerge, Vec::new(), fault, &self.judge));
                        continue;
                    }
                    Err(_) => {}
                }
            }
            // An acceptance that the base has already used up cannot carry a change there again.
            let is_spent = span.claims().any(|slug| closed.contains(&paths::delivery(slug)));
            let step = self.step(span, depth)?;
            links.extend((!is_spent).then_some(made));
            steps.push(step);
        }
        let findings = self.judge.gate(&whole, &trees, &objects.commit(head)?).faults_of_promotion(&edits, &links);
        Ok(Promotion { steps, findings, edits })
    }

    /// Describes a span. A merge commit that is not one accepted change may still be a promotion of several.
    pub(super) fn step(&mut self, span: Span, depth: usize) -> Result<Step> {
        let Some(merged) = span.merged().filter(|_| !span.verdict.may_merge() && depth < MAX_NESTING) else {
            return Ok(self.describe(span));
        };
        let objects = self.objects();
        if objects.divergence(&[merged], &[span.base.id])?.merge_bases(objects)?.len() != 1 {
            return Ok(self.describe(span));
        }
        let Promotion { steps, mut findings, edits } = self.promotion(span.base.id, merged, depth + 1)?;
        findings.extend(edits.altered_in(&Edits::read(&span.candidate.branch.change, &span.trees(objects))?));
        let passes = findings.is_empty() && steps.iter().all(Step::is_accepted);
        // One delivery's branch that was merged as it should not have been is best explained by the gate itself.
        let has_several = span.claims().nth(1).is_some();
        let gathers = steps.iter().any(|step| step.lands_a_delivery() && (has_several || step.shape == Shape::Merge));
        let step = self.describe(span);
        Ok(if passes || gathers { step.recast(Shape::Promotion, steps, findings, &self.judge) } else { step })
    }

    fn back_merge(&self, span: &Span, made: &Edits, merged: GitId) -> Result<std::result::Result<Edits, Vec<Finding>>> {
        let (_, branch, trees) = match sole_fork(self.objects(), tips(span.base.id, merged), &[]) {
            Err(Error::Refused(findings)) => return Ok(Err(findings)),
            other => other?,
        };
        let of_base = Edits::read(&branch.change, &*trees)?;
        let judged = self.judge.gate(&span.candidate, &trees, &span.head).back_merge(made, &of_base);
        Ok(judged.map_err(|finding| vec![*finding]))
    }

    /// The folder of each delivery that the base has held at any time since `start`.
    fn landed_on(&self, base: GitId, start: GitId) -> Result<HashSet<RepoPath>> {
        let (objects, folder) = (self.objects(), RepoPath::new(paths::DELIVERIES));
        let (mut versions, mut landed) = (HashSet::new(), HashSet::new());
        for commit in objects.divergence(&[base], &[start])?.ours {
            let trees = Trees::between(objects, &commit, &commit);
            if versions.insert(trees.find(commit.tree, &folder)?) {
                landed.extend(trees.list(Side::Head, &folder)?);
            }
        }
        Ok(landed)
    }
}
