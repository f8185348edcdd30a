//! Roadmaps. Each state is derived from the base and the branches, and only a spec's own `depends_on` binds the gate.

use std::collections::HashMap;

use super::{
    overview::team_overview,
    page::{Initiative, Milestone, MilestoneState},
    roadmap::{Planned, Roadmap},
};
use crate::{
    documents::{MAX_DOCUMENT_BYTES, paths},
    gate::{Files, Side},
    names::{Globs, RepoPath, Slug},
    tools::scaffold::{
        documents::{DeliveryOutline, Written, work_tree_path},
        templates,
    },
    workflow::{Error, Result, Target, Workspace, files},
};

/// The one named, or else every roadmap in the work tree.
pub fn list_initiatives(workspace: &Workspace, name: Option<&Slug>, target: &Target) -> Result<Vec<Initiative>> {
    let names = name.map_or_else(|| roadmap_names(workspace), |name| Ok(vec![name.clone()]))?;
    if names.is_empty() {
        return Ok(Vec::new());
    }
    let (base, team) = (workspace.trees_of(workspace.base(target)?)?, team_overview(workspace, target)?);
    let open: HashMap<_, _> = team.deliveries.iter().map(|it| (&it.progress.delivery, it)).collect();
    let mut initiatives = Vec::new();
    for name in names {
        let (roadmap, mut landed, mut deliveries) = (read_roadmap(workspace, &name)?, HashMap::new(), Vec::new());
        for Planned { slug, title, depends_on } in roadmap.deliveries {
            let has_landed = base.exists(Side::Base, &paths::delivery(&slug))?;
            let is_pending = |needed: &&Slug| !has_landed && landed.get(*needed) == Some(&false);
            let waits_for: Vec<Slug> = depends_on.iter().filter(is_pending).cloned().collect();
            let open = open.get(&slug).copied().cloned();
            let state = match &open {
                _ if has_landed => MilestoneState::Landed,
                Some(_) => MilestoneState::Open,
                None if waits_for.is_empty() => MilestoneState::Ready,
                None => MilestoneState::Planned,
            };
            landed.insert(slug.clone(), has_landed);
            deliveries.push(Milestone { slug, title: title.unwrap_or_default(), depends_on, state, waits_for, open });
        }
        initiatives.push(Initiative { title: roadmap.title.unwrap_or_else(|| name.to_string()), name, deliveries });
    }
    Ok(initiatives)
}

/// Starts the roadmap if there is none.
pub fn plan_delivery(workspace: &Workspace, name: &Slug, planned: Planned) -> Result<Written> {
    let place = work_tree_path(workspace, &paths::roadmap(name))?;
    let before = files::read_or(&place, MAX_DOCUMENT_BYTES, templates::roadmap(name))?;
    let after = Roadmap::with(&before, planned).map_err(|problem| files::invalid(&place, problem))?;
    if after.as_bytes() == before {
        return Ok(Written::default());
    }
    files::write(&place, after.as_bytes())?;
    Ok(Written { files: vec![paths::roadmap(name)], ..Written::default() })
}

/// Gives a new delivery what its roadmap says of it. A roadmap that has not landed as it is travels in the scope.
pub fn follow_roadmap(
    workspace: &Workspace,
    name: &Slug,
    outline: &mut DeliveryOutline,
    target: &Target,
) -> Result<()> {
    let (path, slug) = (paths::roadmap(name), &outline.slug);
    let planned = read_roadmap(workspace, name)?.deliveries.into_iter().find(|planned| planned.slug == *slug);
    let planned = planned.ok_or_else(|| {
        Error::cannot(format!("{path} does not list {slug}: run `countersign initiative {name} --add {slug}`"))
    })?;
    let spec = &mut outline.spec;
    if spec.title.is_empty() {
        spec.title = planned.title.unwrap_or_default();
    }
    spec.depends_on.retain(|needed| !planned.depends_on.contains(needed));
    spec.depends_on.extend(planned.depends_on);
    let here = workspace.inspect(&Target { head: None, ..target.clone() })?;
    let is_dirty = workspace.repo.work_tree()?.differences_from(here.candidate.branch.tree, here.trees.objects())?;
    if here.candidate.branch.change.get(&path).is_some() || is_dirty.contains(&path) {
        let patterns = outline.scope.patterns().iter().cloned().chain([path.to_string()]);
        outline.scope = Globs::new(patterns).map_err(Error::cannot)?;
    }
    Ok(())
}

fn read_roadmap(workspace: &Workspace, name: &Slug) -> Result<Roadmap> {
    let place = work_tree_path(workspace, &paths::roadmap(name))?;
    Roadmap::parse(&files::read(&place, MAX_DOCUMENT_BYTES)?).map_err(|problem| files::invalid(&place, problem))
}

fn roadmap_names(workspace: &Workspace) -> Result<Vec<Slug>> {
    let entries = std::fs::read_dir(work_tree_path(workspace, &RepoPath::new(paths::INITIATIVES))?)
        .into_iter()
        .flatten()
        .flatten();
    let mut names: Vec<Slug> =
        entries.filter_map(|entry| entry.file_name().to_str()?.strip_suffix(".toml")?.parse().ok()).collect();
    names.sort();
    Ok(names)
}
