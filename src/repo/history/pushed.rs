//! Judging the commits that a push would put on an integration branch.
//!
//! Most pushes are one change, and the gate's verdict on that settles it at the gate's own cost. Any other is taken step
//! by step, as a promotion is. Whatever an audit could read otherwise is then audited as if it had landed, since nothing
//! can be taken off the branch afterwards.

use std::{collections::HashSet, sync::Arc};

use super::{
    AuditStep, History,
    auditor::{Auditor, Purpose, tips},
    earlier::compare_with_landed,
    line,
    range::auditor,
    step_holding,
};
use crate::{
    Result,
    findings::Message,
    gate::{Code, Cut, Finding, Ledger, LineEdit, RefUpdate, Verdict, When, hides_a_step},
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
        let lost = match adoption_in(objects, loader) {
            Some(commit) if objects.is_ancestor(commit, base)? && !objects.is_ancestor(commit, joint)? => Some(commit),
            _ => None,
        };
        refuse_if_any(Vec::from_iter(update.redrawn(joint, cut_from(objects, &tips, joint)? == Some(joint), lost)))?;
    }
    let mut whole = LoadedBranch::load(Arc::new(loader.clone()), objects, tips(base, head), now)?;
    whole.candidate.lands_as_is = true;
    let mut verdict = whole.verdict()?;
    let audited = |records, passed| {
        let mut audit = as_if_landed(loader, repo, update, [base, head], &line, records)?;
        advise(audit.findings.first_mut(), Message::AuditWouldFail);
        Ok(if audit.is_accepted() { passed } else { Pushed::Steps(audit) })
    };
    if verdict.may_merge() {
        let is_changed = |path: &_| whole.candidate.branch.change.get(path).is_some();
        match &line[..] {
            [_] if base == head => return Ok(Pushed::Change(verdict)),
            [start, end] if start.id == base && verdict.holds_as_of(end.time, end.parents.len() > 1, loader.now) => {
                return Ok(Pushed::Change(verdict));
            }
            _ if hides_a_step(edits_of(objects, &line, base)?, is_changed) => {}
            _ => return audited(whole.records.ledger.clone(), Pushed::Change(verdict)),
        }
    }
    let mut auditor = auditor(loader, repo, Purpose::Promotion, head, &|_, _| ())?;
    auditor.judge.lands_as_is = true;
    let promotion = auditor.promotion(&objects.commit(base)?, head, &[], now, &Default::default())?;
    let mut history = History::new(loader.policy, base, head, promotion.steps, promotion.findings);
    if history.is_accepted() {
        return audited(Ledger::new(), Pushed::Steps(history));
    }
    if verdict.may_merge() {
        advise(history.findings.first_mut(), Message::PassesAsOneChange);
    }
    // One delivery that may not land is best explained by the gate itself.
    let has_several = history.all_steps().len() > 1 && history.steps.iter().any(AuditStep::lands_a_delivery);
    let is_stale = |finding: &Finding| finding.code == Code::EvidenceStale;
    let of_steps = history.all_steps().into_iter().flat_map(|(step, _)| &step.findings);
    if of_steps.chain(&history.findings).any(is_stale) {
        advise(history.findings.first_mut(), Message::UpdateBeforePush);
    }
    advise(verdict.findings.iter_mut().find(|finding| is_stale(finding)), Message::UpdateBeforePush);
    Ok(if verdict.may_merge() || has_several { Pushed::Steps(history) } else { Pushed::Change(verdict) })
}

fn advise(finding: Option<&mut Finding>, advice: Message) {
    if let Some(finding) = finding {
        finding.details.push(advice.into());
    }
}

/// The audit of the steps that are new, once the branch has moved from `base` to `head`. `records` have been read already.
fn as_if_landed(
    loader: &Loader<'_>,
    repo: &Repo,
    update: &RefUpdate,
    [base, head]: [GitId; 2],
    line: &[Commit],
    records: Ledger,
) -> Result<History> {
    let objects = repo.objects();
    let mut tips = integration_tips(&repo.as_server([(update.name.clone(), head)].into()), loader.policy)?;
    tips.extend((!tips.contains(&head)).then_some(head));
    let mut auditor = Auditor::new(loader, objects, tips, Purpose::Audit, head, compare_with_landed, &|_, _| ())?;
    auditor.adopt(records);
    let mut steps = Vec::new();
    for span in auditor.spans(line.to_vec())? {
        if !objects.is_ancestor(span.head.id, base)? {
            steps.push(auditor.step(span, &[])?);
        }
    }
    Ok(History::new(loader.policy, base, head, steps, Vec::new()))
}

fn adoption_in(objects: &Objects, loader: &Loader<'_>) -> Option<GitId> {
    loader.policy?.adopted_at.filter(|commit| objects.exists(*commit))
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
    let adopted_at = adoption_in(objects, loader);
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
