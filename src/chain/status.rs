//! Where each delivery on a branch stands.

use std::{collections::HashSet, fs, path::Path, sync::Arc};

use super::{check::check_delivery, lead_time::lead_time_of, tasks::task_progress, turns::was_tested_behind};
use crate::{
    documents::paths,
    gate::{Agreement, Side, Verdict, may_fit_a_lane},
    git::Tree,
    names::{RepoPath, Slug},
    pages::agreement::AgreementStatus,
    pages::status::{BranchStatus, Checked, DeliveryProgress, DeliveryState, DeliveryStatus, Uncommitted},
    platform::is_known_to_hold_folders,
    text::escape::quoted,
    workflow::{Inspection, Result, Target, Workspace},
};

const MANY_DELIVERIES: usize = 1_000;

/// The verdict on one delivery, with its lead time.
pub fn check_with_lead_time(inspection: &mut Inspection<'_>, slug: &Slug) -> Result<Checked> {
    let verdict = check_delivery(inspection, slug)?;
    let lead_time = verdict.chain(slug).map(|chain| lead_time_of(inspection, chain)).transpose()?;
    Ok(Checked { verdict, lead_time })
}

/// Of one delivery on the branch or one landed spec, or else of the whole branch.
pub fn status_of(inspection: &mut Inspection<'_>, slug: Option<&Slug>) -> Result<BranchStatus> {
    let Some(slug) = slug else { return branch_status(inspection) };
    if let Some(mut landed) = inspection.landed_spec(slug)? {
        let agreement = Agreement::of(landed.delivery(slug)?, &*landed.trees)?;
        let findings = if agreement.is_open() { landed.verdict()?.findings } else { Vec::new() };
        let parts =
            inspection.candidate.deliveries.iter().filter(|it| it.spec.content.implements.as_ref() == Some(slug));
        let under_way = parts.flat_map(|part| &part.spec.content.tasks).cloned().collect();
        let agreement = Some(AgreementStatus { agreement, under_way, findings });
        return Ok(BranchStatus { agreement, ..BranchStatus::default() });
    }
    let mut status = branch_status(inspection)?;
    status.deliveries.retain(|it| it.progress.delivery == *slug);
    let is_uncommitted = status.uncommitted.as_ref().is_some_and(|it| it.deliveries.contains(slug));
    if status.deliveries.is_empty() && !is_uncommitted {
        inspection.delivery(slug)?;
    }
    Ok(status)
}

pub fn branch_status(inspection: &mut Inspection<'_>) -> Result<BranchStatus> {
    let verdict = inspection.verdict()?;
    let mut deliveries = Vec::new();
    for chain in &verdict.deliveries {
        let (progress, tasks) = (DeliveryProgress::of(&verdict, chain), task_progress(inspection, &chain.slug));
        let own = verdict.only(chain).findings.into_iter().filter(|_| progress.state == DeliveryState::Blocked);
        let also_to_mend = own.filter(|finding| progress.next.as_ref() != Some(finding)).collect();
        deliveries.push(DeliveryStatus {
            progress,
            also_to_mend,
            tasks,
            lead_time: Some(lead_time_of(inspection, chain)?),
        });
    }
    let unreadable = inspection.candidate.unreadable.iter().map(|slug| DeliveryProgress::unreadable(&verdict, slug));
    deliveries.extend(unreadable.map(|progress| DeliveryStatus {
        progress,
        also_to_mend: Vec::new(),
        tasks: Vec::new(),
        lead_time: None,
    }));
    let closed = deliveries_on(inspection, Side::Base)?;
    let closed: Vec<Slug> = closed.names().filter_map(|name| str::from_utf8(name).ok()?.parse().ok()).collect();
    let is_under_policy = inspection.workspace.policy().is_some();
    Ok(BranchStatus {
        uncommitted: uncommitted_paths(inspection, &deliveries, &closed)?,
        to_merge: merge_commands(inspection, &verdict)?,
        is_behind: is_under_policy
            && verdict.may_merge()
            && verdict.deliveries.iter().any(|chain| was_tested_behind(inspection, chain)),
        is_under_policy,
        findings: if deliveries.is_empty() { verdict.findings } else { Vec::new() },
        agreement: None,
        guessed_base: inspection.guessed_base.clone(),
        closed,
        deliveries,
    })
}

fn deliveries_on(inspection: &Inspection<'_>, side: Side) -> Result<Arc<Tree>> {
    let trees = &inspection.trees;
    Ok(trees.objects().folder(trees.find(trees.root(side), &RepoPath::new(paths::DELIVERIES))?)?)
}

/// The deliveries that have a folder in the work tree, and are neither judged nor closed.
fn new_folders(
    inspection: &Inspection<'_>,
    root: &Path,
    judged: &[DeliveryStatus],
    closed: &[Slug],
) -> Result<Vec<Slug>> {
    let (folder, judged) = (root.join(paths::DELIVERIES), judged.iter().map(|it| &it.progress.delivery));
    // Listing an old project's folder takes longer than the verdict, so it is counted first.
    if closed.len() >= MANY_DELIVERIES
        && is_known_to_hold_folders(&folder, deliveries_on(inspection, Side::Head)?.iter().len())
        && judged.clone().all(|slug| folder.join(slug.as_str()).exists())
    {
        return Ok(Vec::new());
    }
    let known: HashSet<&Slug> = judged.chain(closed).collect();
    let folders = fs::read_dir(folder).into_iter().flatten().flatten();
    let slugs = folders.filter_map(|folder| folder.file_name().to_str()?.parse::<Slug>().ok());
    Ok(slugs.filter(|slug| !known.contains(slug)).collect())
}

/// What a verdict on `HEAD` has not seen. The whole work tree is compared only if a delivery is blocked or new, or if
/// there is none and a named lane could take the work.
fn uncommitted_paths(
    inspection: &Inspection<'_>,
    judged: &[DeliveryStatus],
    closed: &[Slug],
) -> Result<Option<Uncommitted>> {
    let repo = &inspection.workspace.repo;
    let Some(root) = repo.root().filter(|_| inspection.tips.snapshot.is_none()) else { return Ok(None) };
    let mut deliveries = new_folders(inspection, root, judged, closed)?;
    let is_blocked = judged.iter().any(|it| it.progress.state == DeliveryState::Blocked);
    let with_lanes = inspection.loader.policy.filter(|policy| judged.is_empty() && !policy.named_lanes.is_empty());
    if deliveries.is_empty() && !is_blocked && with_lanes.is_none()
        || repo.resolve("HEAD").ok() != Some(inspection.tips.head)
    {
        return Ok(None);
    }
    // This is only advice, so a work tree that cannot be read takes nothing from the verdict.
    let differences = repo.work_tree()?.differences_from(inspection.candidate.branch.tree, inspection.trees.objects());
    let paths = differences.unwrap_or_default();
    deliveries.retain(|slug| paths.contains(&paths::spec(slug)));
    deliveries.sort();
    if with_lanes.is_some_and(|policy| may_fit_a_lane(policy, paths.iter())) {
        return Ok(uncommitted_in_lane(inspection, paths));
    }
    let (verb, slug) = match (deliveries.first(), judged.first()) {
        (Some(slug), _) => ("Start", slug),
        (None, Some(first)) if is_blocked && !paths.is_empty() => ("Amend", &first.progress.delivery),
        _ => return Ok(None),
    };
    let commands = commands_to_commit(inspection.workspace, &inspection.base_name, slug, &format!("{verb} {slug}"));
    Ok(Some(Uncommitted { deliveries, lane: None, paths, commands }))
}

/// `None` unless the branch would fit a named lane once `paths` are committed.
fn uncommitted_in_lane(inspection: &Inspection<'_>, paths: Vec<RepoPath>) -> Option<Uncommitted> {
    let Inspection { workspace, base_name, .. } = inspection;
    let work = workspace.inspect_work_tree(&Target { base: Some(base_name.clone()), head: None }).ok()?;
    let (delivery, lane) = work.candidate.in_lane()?;
    let message = format!("Update {}", delivery.spec.content.title);
    let commands = commands_to_commit(workspace, base_name, &delivery.slug, &message);
    Some(Uncommitted { deliveries: Vec::new(), lane: Some(lane.terms.name.clone()), paths, commands })
}

/// `merge-check` judges a commit, so what is only in the work tree must be committed first.
fn merge_commands(inspection: &Inspection<'_>, verdict: &Verdict) -> Result<Vec<String>> {
    let Some(first) = verdict.deliveries.first().filter(|_| verdict.may_merge()) else { return Ok(Vec::new()) };
    let is_committed =
        inspection.trees.objects().commit(inspection.tips.head)?.tree == inspection.candidate.branch.tree;
    let commit = commands_to_commit(inspection.workspace, &inspection.base_name, &first.slug, &first.title);
    let check = format!("countersign merge-check --base {}", quoted(&inspection.base_name));
    Ok(commit.into_iter().filter(|_| !is_committed).chain([check]).collect())
}

/// The commands that commit a delivery that was just started.
pub fn first_commit_commands(workspace: &Workspace, slug: &Slug, target: &Target) -> Vec<String> {
    commands_to_commit(workspace, &workspace.base_name(target), slug, &format!("Start {slug}"))
}

/// A commit on the base itself would close the delivery, and leave `merge-check` nothing to judge.
fn commands_to_commit(workspace: &Workspace, base: &str, slug: &Slug, message: &str) -> Vec<String> {
    let base = base.strip_prefix("refs/heads/").unwrap_or(base);
    let is_on_base = workspace.repo.current_branch().is_some_and(|branch| branch == base);
    let branch = is_on_base.then(|| format!("git switch --create {slug}"));
    branch.into_iter().chain(["git add --all".into(), format!("git commit --message {}", quoted(message))]).collect()
}
