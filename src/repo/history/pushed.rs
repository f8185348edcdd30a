//! Judging the commits that a push would put on an integration branch.
//!
//! Most pushes are one change, and the gate's verdict on that settles it at the gate's own cost. Any other is taken step
//! by step, as a promotion is.

use std::{collections::HashSet, sync::Arc};

use super::{
    AuditStep, History,
    auditor::{Purpose, tips},
    line,
    range::auditor,
    step_holding,
};
use crate::{
    Result,
    findings::Message,
    gate::{Cut, LineEdit, RefUpdate, Verdict, When, hides_a_step},
    git::{Commit, Item, Objects, Repo},
    load::{LoadedBranch, Loader, integration_tips},
    names::GitId,
    refuse_if_any,
};

/// The verdict on what a push would land.
#[derive(Debug, Clone)]
pub enum Pushed {
    Change(Verdict),
    Steps(History),
}

impl Pushed {
    pub fn may_land(&self) -> bool {
        match self {
            Self::Change(verdict) => verdict.may_merge(),
            Self::Steps(history) => history.is_accepted(),
        }
    }
}

/// `head` is the branch's new tip, which descends from its old one if it has one.
pub fn pushed(loader: &Loader<'_>, repo: &Repo, update: &RefUpdate, head: GitId) -> Result<Pushed> {
    let (objects, now) = (repo.objects(), When::Now(loader.now));
    let base = update.old.map_or_else(|| start_of(loader, repo, update, head), Ok)?;
    let line = line::ahead_of(objects, base, head)?;
    if let Some(joint) = line.first().map(|joint| joint.id).filter(|joint| *joint != base) {
        let tips = [integration_tips(repo, loader.policy)?, vec![base]].concat();
        refuse_if_any(Vec::from_iter(update.redrawn(joint, cut_from(objects, &tips, joint)? == Some(joint))))?;
    }
    let mut whole = LoadedBranch::load(Arc::new(loader.clone()), objects, tips(base, head), now)?;
    whole.candidate.lands_as_is = true;
    let verdict = whole.verdict()?;
    let (change, is_one_commit) = (&whole.candidate.branch.change, matches!(&line[..], [start, _] if start.id == base));
    if verdict.may_merge()
        && (is_one_commit || !hides_a_step(edits_of(objects, &line, base)?, |path| change.get(path).is_some()))
    {
        return Ok(Pushed::Change(verdict));
    }
    let mut auditor = auditor(loader, repo, Purpose::Promotion, head, &|_, _| ())?;
    auditor.judge.lands_as_is = true;
    let promotion = auditor.promotion(&objects.commit(base)?, head, &[], now, &Default::default())?;
    let mut history = History::new(loader.policy, base, head, promotion.steps, promotion.findings);
    if verdict.may_merge() {
        history.findings.iter_mut().take(1).for_each(|it| it.details.push(Message::PassesAsOneChange.into()));
    }
    // One delivery that may not land is best explained by the gate itself.
    let has_several = history.all_steps().len() > 1 && history.steps.iter().any(AuditStep::lands_a_delivery);
    let is_told_in_steps = history.is_accepted() || verdict.may_merge() || has_several;
    Ok(if is_told_in_steps { Pushed::Steps(history) } else { Pushed::Change(verdict) })
}

fn edits_of(objects: &Objects, line: &[Commit], base: GitId) -> Result<Vec<LineEdit<Option<Item>>>> {
    let edits = objects.map(&Vec::from_iter(line.array_windows()), |objects, [before, after]| {
        let unlike_base = match after.parents[..] {
            [_, merged] if cut_from(objects, &[base], merged)? == Some(merged) => {
                let differences = objects.diff(objects.commit(merged)?.tree, after.tree)?;
                Some(differences.into_iter().map(|it| it.path).collect::<HashSet<_>>())
            }
            _ => None,
        };
        let edits = objects.diff(before.tree, after.tree)?.into_iter().map(|it| {
            let is_bases = unlike_base.as_ref().is_some_and(|paths| !paths.contains(&it.path));
            LineEdit { path: it.path, old: it.old, new: it.new, is_bases }
        });
        Result::Ok(Vec::from_iter(edits))
    })?;
    Ok(edits.into_iter().flatten().collect())
}

/// The commit from which a new branch is judged.
fn start_of(loader: &Loader<'_>, repo: &Repo, update: &RefUpdate, head: GitId) -> Result<GitId> {
    let (objects, tips) = (repo.objects(), integration_tips(repo, loader.policy)?);
    let adopted_at = loader.policy.and_then(|policy| policy.adopted_at).filter(|commit| objects.exists(*commit));
    let cut = cut_from(objects, &tips, head)?.map(|commit| {
        if tips.contains(&commit)
            || objects.commit(commit)?.parents.is_empty()
            || adopted_at.map_or(Ok(false), |adoption| objects.is_ancestor(commit, adoption))?
        {
            return Ok(Cut::Settled(commit));
        }
        let step = step_holding(loader, repo, commit)?;
        Result::Ok(Cut::InStep { commit, end: step.head, is_accepted: step.is_accepted() })
    });
    let adoption = match adopted_at {
        Some(commit) if tips.is_empty() && objects.is_ancestor(commit, head)? => Some(commit),
        _ => None,
    };
    Ok(update.start(cut.transpose()?, adoption)?)
}

/// The newest commit of `head`'s line that is on the line of one of `tips`.
fn cut_from(objects: &Objects, tips: &[GitId], head: GitId) -> Result<Option<GitId>> {
    let mut landed: HashSet<GitId> = tips.iter().copied().collect();
    let parted = objects.divergence(&[head], tips)?;
    let own: HashSet<GitId> = parted.exactly_ours(objects, tips)?.iter().map(|commit| commit.id).collect();
    let mut unread = tips.iter().flat_map(|tip| objects.first_parents(*tip));
    for commit in objects.first_parents(head) {
        let commit = commit?.id;
        while !own.contains(&commit) && !landed.contains(&commit) {
            let Some(next) = unread.next() else { break };
            landed.insert(next?.id);
        }
        if landed.contains(&commit) {
            return Ok(Some(commit));
        }
    }
    Ok(None)
}
