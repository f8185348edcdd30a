//! Changed files that no approved spec governs.

use schemars::JsonSchema;
use serde::Serialize;
use strum::Display;

use super::{
    onspec_config::{self, OnSpecConfig},
    project::{usual_places, usual_tops},
};
use crate::{
    documents::{MAX_DOCUMENT_BYTES, Specification},
    gate::{self, Files, Node, Side, Stage},
    names::{Globs, Phase, RepoPath},
    text::listed,
    workflow::{Error, Inspection, Result},
};

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Drift {
    /// How many changed files need a spec.
    pub changed: usize,
    pub drifted: Vec<Drifted>,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Drifted {
    pub path: RepoPath,
    pub code: Ungoverned,
    pub why: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Display, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Ungoverned {
    /// Nothing covers it.
    Unspecced,
    /// What covers it is not approved.
    Unapproved,
}

/// A delivery or a spec, and the paths that it answers for.
struct Governor {
    name: String,
    covers: Globs,
    is_approved: bool,
}

/// Looks at the changed files that `code` matches, or else those that onspec's settings name, or else all.
pub fn find_drift(inspection: &mut Inspection<'_>, code: &Globs) -> Result<Drift> {
    let verdict = inspection.verdict()?;
    // The base says what needs a spec, so that a branch cannot excuse its own files.
    let (settled, onspec) = (onspec_config_of(inspection, Side::Base)?, onspec_config_of(inspection, Side::Head)?);
    let code = if code.is_empty() { &settled.code } else { code };
    let mut governors = specs_that_cover(inspection, &onspec)?;
    for delivery in inspection.candidate.deliveries.iter().filter(|delivery| !delivery.is_spec()) {
        let is_met = |phase| {
            let step = verdict.chain(&delivery.slug).and_then(|chain| chain.step(&Stage::Approval(phase)));
            step.is_some_and(|step| step.met)
        };
        // The scope is in the plan, so an approved spec governs nothing until that is approved too.
        let is_approved = is_met(Phase::Spec) && is_met(Phase::Plan);
        let covers = delivery.plan.as_ref().map(|plan| plan.content.scope.clone()).unwrap_or_default();
        governors.push(Governor { name: delivery.slug.to_string(), covers, is_approved });
    }
    let (gate, specs) = (inspection.gate(), usual_places()?);
    let is_source = |path: &RepoPath| {
        let mut deliveries = inspection.candidate.deliveries.iter();
        deliveries.any(|it| it.spec.content.sources.contains(path) || it.signed_change.get(path).is_some())
    };
    let is_code = |path: &&RepoPath| {
        let is_spec = gate::is_document(path) || specs.matches(path) || onspec.is_spec(path) || is_source(path);
        !is_spec && !gate.is_exempt(path) && (code.is_empty() || code.matches(path))
    };
    let changed: Vec<&RepoPath> = inspection.candidate.branch.change.paths().filter(is_code).collect();
    let drifted = changed.iter().filter_map(|&path| {
        let covering: Vec<&Governor> = governors.iter().filter(|it| it.covers.matches(path)).collect();
        let (code, why) = match covering.as_slice() {
            [] => (Ungoverned::Unspecced, "no delivery or spec covers it".into()),
            some if some.iter().any(|it| it.is_approved) => return None,
            some => (Ungoverned::Unapproved, format!("not approved: {}", listed(some.iter().map(|it| &it.name)))),
        };
        Some(Drifted { path: path.clone(), code, why })
    });
    Ok(Drift { drifted: drifted.collect(), changed: changed.len() })
}

fn onspec_config_of(inspection: &Inspection<'_>, side: Side) -> Result<OnSpecConfig> {
    let bytes = inspection.trees.read(side, &RepoPath::new(onspec_config::FILE), MAX_DOCUMENT_BYTES)?.into_content();
    bytes.map_or_else(|| Ok(OnSpecConfig::default()), |bytes| OnSpecConfig::parse(&bytes))
}

/// The specs that list their own paths. Anyone can type `status: approved`, so under a policy that counts for nothing.
fn specs_that_cover(inspection: &Inspection<'_>, onspec: &OnSpecConfig) -> Result<Vec<Governor>> {
    const MAX_DEPTH: usize = 8;
    let (places, mut governors) = (usual_places()?, Vec::new());
    let tops = usual_tops().into_iter().filter(|top| top.starts_with("spec"));
    let mut pending: Vec<RepoPath> = tops.map(RepoPath::new).collect();
    match &onspec.spec_folder {
        Some(root) if root.as_bytes().is_empty() => pending.extend(inspection.trees.list(Side::Head, root)?),
        folder => pending.extend(folder.clone()),
    }
    let mut seen = std::collections::HashSet::new();
    while let Some(path) = pending.pop() {
        if !seen.insert(path.clone()) {
            continue;
        }
        let lists_paths = [&b".spec.md"[..], b".json"].iter().any(|end| path.as_bytes().ends_with(end));
        let max_bytes =
            if (lists_paths && places.matches(&path)) || onspec.is_spec(&path) { MAX_DOCUMENT_BYTES } else { 0 };
        match inspection.trees.read(Side::Head, &path, max_bytes)? {
            Node::Folder if path.components().count() <= MAX_DEPTH => {
                pending.extend(inspection.trees.list(Side::Head, &path)?)
            }
            Node::File(bytes) | Node::Executable(bytes) if max_bytes > 0 => {
                let spec =
                    Specification::parse(&bytes).map_err(|problem| Error::cannot(format!("{path}: {problem}")))?;
                let is_approved = spec.status.as_deref() == Some("approved") && inspection.workspace.policy().is_none();
                governors.push(Governor { name: path.to_string(), covers: spec.covers, is_approved });
            }
            _ => {}
        }
    }
    governors.reverse();
    Ok(governors)
}
