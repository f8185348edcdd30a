//! Finding a first-parent line, and cutting it into steps. A line is a list of commits, oldest first. The oldest is only
//! where it starts, and is not judged.

use std::collections::{HashMap, HashSet};

use super::{
    auditor::{Auditor, Span},
    run::{self, MAX_RUN},
};
use crate::{
    Error, Result,
    git::{Commit, Objects},
    names::GitId,
};

/// The line from the newest commit that `is_start`, or else from the root, up to `head`.
fn back_to(objects: &Objects, head: GitId, is_start: impl Fn(GitId) -> bool) -> Result<Vec<Commit>> {
    let mut line = Vec::new();
    for commit in objects.first_parents(head) {
        line.push(commit?);
        if line.last().is_some_and(|commit| is_start(commit.id)) {
            break;
        }
    }
    line.reverse();
    Ok(line)
}

pub(super) fn between(objects: &Objects, from: GitId, to: GitId) -> Result<Vec<Commit>> {
    let line = back_to(objects, to, |id| id == from)?;
    if line.first().is_some_and(|start| start.id == from) {
        return Ok(line);
    }
    let ahead: HashSet<GitId> = line.iter().map(|commit| commit.id).collect();
    let joint = back_to(objects, from, |id| ahead.contains(&id))?;
    let advice = match joint.first().map(|commit| commit.id).filter(|id| ahead.contains(id)) {
        Some(joint) if joint == to => "It is the later of the two: swap them".into(),
        Some(joint) => format!("Their lines part at {}, which would do as --from", joint.short()),
        None => "Their lines never meet".into(),
    };
    Err(Error::cannot(format!("--from {} is not on the first-parent line of {}. {advice}", from.short(), to.short())))
}

/// The part of `head`'s line that `base` does not have yet.
pub(super) fn ahead_of(objects: &Objects, base: GitId, head: GitId) -> Result<Vec<Commit>> {
    let own: HashSet<GitId> = objects.divergence(&[head], &[base])?.ours.iter().map(|commit| commit.id).collect();
    let mut line = back_to(objects, head, |id| !own.contains(&id))?;
    // Wrong dates can make shared commits look like the branch's own.
    let mut shared = 0;
    while let Some(next) = line.get(shared + 1)
        && objects.is_ancestor(next.id, base)?
    {
        shared += 1;
    }
    line.drain(..shared);
    Ok(line)
}

/// A fast-forward to a branch that had merged the base. The base's own commits are then behind a second parent.
struct Detour {
    span: Span,
    /// The commits of the line that it replaces.
    replaces: std::ops::Range<usize>,
    /// The base's line, from where the branch left it.
    base_line: Vec<Commit>,
}

impl Auditor<'_> {
    /// Cuts a line into steps, each beginning where the last one ended.
    pub(super) fn walk(&mut self, line: Vec<Commit>) -> Result<Vec<Span>> {
        let mut commits = self.each_alone(&line)?;
        let mut stretches = Vec::new();
        while let Some(detour) = self
            .last_detour(&commits)?
            .into_iter()
            .chain(self.last_lane_detour(&commits)?)
            .max_by_key(|it| it.replaces.end)
        {
            stretches.push(run::join(&self.judge, self.objects(), commits.split_off(detour.replaces.end))?);
            stretches.push(vec![detour.span]);
            commits.truncate(detour.replaces.start);
            commits.extend(self.each_alone(&detour.base_line)?);
        }
        stretches.push(run::join(&self.judge, self.objects(), commits)?);
        self.join_lane_runs(stretches.into_iter().rev().flatten().collect())
    }

    /// In git a detour looks just like a fast-forward followed by a merged branch. What tells them apart is that CI
    /// tested the delivery on a tree from after the merge.
    fn last_detour(&self, commits: &[Span]) -> Result<Option<Detour>> {
        let mut later_trees = HashMap::new();
        for (at, commit) in commits.iter().enumerate().rev() {
            later_trees.insert(commit.head.tree, at);
            let tested = self.judge.tested_trees(commit).filter_map(|tree| later_trees.get(&tree).copied());
            let Some(last) = tested.max().filter(|last| !commit.is_merge() && last - at < MAX_RUN) else { continue };
            for merged in commits[at..=last].iter().rev().filter_map(Span::merged) {
                if let Some(detour) = self.detour(&commits[..=last], at, merged)? {
                    return Ok(Some(detour));
                }
            }
        }
        Ok(None)
    }

    fn last_lane_detour(&mut self, commits: &[Span]) -> Result<Option<Detour>> {
        for (merge, last, base) in self.lane_branches_that_merged(commits)? {
            let Some(detour) = self.detour(&commits[..=last], merge - 1, base)? else { continue };
            let own: Vec<Span> = commits[detour.replaces.clone()].iter().filter(|it| !it.is_merge()).cloned().collect();
            if self.judge.is_objected_to(&detour.span) || !self.judge.absorbs_a_lane(self.objects(), &own, &detour.span)
            {
                return Ok(Some(detour));
            }
        }
        Ok(None)
    }

    /// Takes `base` for the base of the branch that ends `commits`, and that claims a delivery at `claim`.
    fn detour(&self, commits: &[Span], claim: usize, base: GitId) -> Result<Option<Detour>> {
        let earlier = commits.iter().enumerate().take(claim + 1).skip(claim.saturating_sub(MAX_RUN));
        let starts: HashMap<GitId, usize> = earlier.map(|(at, commit)| (commit.base.id, at)).collect();
        let base_line = back_to(self.objects(), base, |id| starts.contains_key(&id))?;
        let start = base_line.first().and_then(|commit| starts.get(&commit.id));
        let (Some(&start), Some(base), Some(last)) = (start, base_line.last(), commits.last()) else { return Ok(None) };
        let span = self.judge.span(self.objects(), base, &last.head)?;
        if commits[claim].claims().any(|slug| span.claims().all(|claimed| claimed != slug)) {
            return Ok(None);
        }
        let holders: Vec<GitId> = [&last.head].into_iter().chain(&base_line).map(|commit| commit.id).collect();
        if self.judge.any_rolled_back(self.objects(), &commits[start..], &holders)? {
            return Ok(None);
        }
        let own: HashSet<GitId> =
            self.objects().divergence(&[last.head.id], &[base.id])?.ours.iter().map(|commit| commit.id).collect();
        // What its merges bring is the base's.
        let span =
            span.standing_for(commits[start..].iter().filter(|it| own.contains(&it.head.id)), |it| !it.is_merge());
        Ok(Some(Detour { span, replaces: start..commits.len(), base_line }))
    }
}
