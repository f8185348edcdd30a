//! Reading the merges between a promoted branch and its base, and showing what they carried.

use std::collections::{BTreeSet, HashSet};

use super::{
    auditor::{Auditor, Span, tips},
    order::Destination,
    step::AuditStep,
};
use crate::{
    Error, Result,
    gate::{Carried, CleanMerge, Edits, Files, Finding, Link, Stage, binds_edits, has_held},
    git::{Commit, Objects, Trees},
    load::sole_merge_base,
    names::{GitId, Phase, RepoPath},
    subject::Change,
};

/// A merge of the base into the branch being promoted.
pub(super) enum BackMerge {
    /// It brings the base's changes, and adds none.
    Sound {
        links: Vec<Link>,
        clean: Box<CleanMerge>,
    },
    Altered(Vec<Finding>),
}

impl Auditor<'_> {
    /// `span` is the merge, which `made` these edits, and `merged` is the base's commit that it merges.
    pub(super) fn back_merge(
        &mut self,
        span: &Span,
        made: &Edits,
        merged: GitId,
        destinations: &[Destination<'_>],
    ) -> Result<BackMerge> {
        let objects = self.objects();
        let (branch, trees) = match sole_merge_base(objects, tips(span.base.id, merged), &[]) {
            Err(Error::Refused(findings)) => return Ok(BackMerge::Altered(findings)),
            other => other?,
        };
        let (mut clean, mut carried) = (CleanMerge::default(), None);
        if !branch.changed_on_base.is_empty() && binds_edits(self.judge.policy_of(span)) {
            for on_base in self.each_alone(&[objects.commit(merged)?, span.head.clone()])? {
                // A merge back may make any edit to an exempt path, so none has to carry.
                let must_carry = |path: &RepoPath| !on_base.candidate.is_exempt(self.judge.policy_of(span), path);
                (clean, carried) = self.clean_merge(&on_base, span.base.id, must_carry, destinations)?;
            }
        }
        let made = made.filtered(|path| !clean.paths.contains(path));
        let of_base = Edits::read(&branch.change, &*trees)?;
        Ok(match self.judge.gate_of(span, &span.trees(objects)).back_merge(&made, &of_base)? {
            Ok(links) => BackMerge::Sound { links: links.into_iter().chain(carried).collect(), clean: clean.into() },
            Err(findings) => BackMerge::Altered(findings),
        })
    }

    /// What `merge`, given as a span on the base, has carried of the edits that `branch` made to the paths it may `keep`.
    pub(super) fn clean_merge(
        &self,
        merge: &Span,
        branch: GitId,
        keep: impl Fn(&RepoPath) -> bool,
        destinations: &[Destination<'_>],
    ) -> Result<(CleanMerge, Option<Link>)> {
        if !binds_edits(self.judge.policy_of(merge)) {
            return Ok(Default::default());
        }
        let (branch, before) = sole_merge_base(self.objects(), tips(merge.base.id, branch), &[])?;
        let (objects, mut held) = (self.objects(), BTreeSet::new());
        let has_landed = |commit| self.judge.has_landed_by_itself(objects, commit);
        for path in branch.changed_on_base.iter().filter(|path| keep(path)) {
            held.extend(
                has_held(objects, &*before, [merge.base.id, branch.merge_base], path, has_landed)?.then_some(path),
            );
        }
        let keep = |path: &RepoPath| held.contains(path);
        let after = merge.trees(self.objects());
        let promoted: Vec<GitId> = destinations.iter().map(|(_, whole)| whole.branch.tree).collect();
        let gate = self.judge.gate_of(merge, &after);
        let clean = gate.clean_merge(&merge.verdict, (&branch.change.filtered(keep), &*before), &promoted)?;
        let edits =
            |change: &Change, files: &dyn Files| Edits::read(&change.filtered(|it| clean.paths.contains(it)), files);
        let edits = [edits(&branch.change, &*before)?, edits(&merge.candidate.branch.change, &after)?];
        Ok((clean, Some(Link::Carried(edits.into()))))
    }
}

/// Notes on each acceptance in `steps` which of its files were `carried` to `base`, and over which of its commits.
pub(super) fn note_carried(
    objects: &Objects,
    steps: &mut [AuditStep],
    base: &Commit,
    carried: &BTreeSet<RepoPath>,
) -> Result<()> {
    for step in steps.iter_mut().filter(|_| !carried.is_empty()) {
        note_carried(objects, &mut step.steps, base, carried)?;
        for landing in &mut step.deliveries {
            let paths: Vec<RepoPath> = landing.change.paths().filter(|path| carried.contains(path)).cloned().collect();
            let over = commits_changing(objects, &paths, base.id, step.head)?;
            let acceptances = landing.signers.iter().filter(|it| it.stage == Stage::Approval(Phase::Acceptance));
            for record in acceptances.map(|it| it.signature.record).filter(|_| !over.is_empty()) {
                let note = Carried { record, paths: paths.clone(), over: over.clone() };
                if !landing.carried.contains(&note) {
                    landing.carried.push(note);
                }
            }
        }
    }
    Ok(())
}

/// The commits of `base`'s line that change one of `paths`, and that `other` lacks. Newest first.
fn commits_changing(objects: &Objects, paths: &[RepoPath], base: GitId, other: GitId) -> Result<Vec<GitId>> {
    let mut changing = Vec::new();
    if paths.is_empty() {
        return Ok(changing);
    }
    let ahead: HashSet<GitId> = objects.divergence(&[base], &[other])?.ours.iter().map(|it| it.id).collect();
    for commit in objects.first_parents(base) {
        let commit = commit?;
        let Some(&parent) = commit.parents.first().filter(|_| ahead.contains(&commit.id)) else { break };
        let parent = objects.commit(parent)?;
        let trees = Trees::between(objects, &parent, &commit);
        for path in paths {
            if trees.find(parent.tree, path)? != trees.find(commit.tree, path)? {
                changing.push(commit.id);
                break;
            }
        }
    }
    Ok(changing)
}
