//! New ids for a living spec, and another dialect's spec brought into one.

use std::{collections::BTreeSet, path::Path};

use schemars::JsonSchema;
use serde::Serialize;

use super::{Import, Project, convert, read_spec};
use crate::{
    documents::{LivingSpec, MAX_DOCUMENT_BYTES, Problem, Spec, paths},
    names::{Capability, Id, RepoPath, Slug},
    tools::scaffold::{
        edit,
        placement::{VisibleSpec, place, visible_specs},
    },
    workflow::{Error, Result, Workspace, files},
};

/// No vowels, so that a tag spells nothing.
const TAG_LETTERS: &[u8; 20] = b"BCDFGHJKLMNPQRSTVWXZ";

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct FreeIds {
    /// What goes between `REQ-` or `AC-` and the number.
    pub prefix: String,
    pub requirement: String,
    pub criterion: String,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Imported {
    pub living_spec: RepoPath,
    #[serde(flatten)]
    pub import: Import,
    /// What the file seemed to declare and did not.
    pub notes: Vec<Problem>,
}

/// A prefix that no visible branch uses. It is drawn at random, since colleagues have branches that are not visible.
pub fn free_ids(workspace: &Workspace, capability: &Capability) -> Result<FreeIds> {
    let used = ids_in(&visible_specs(workspace, capability)?);
    loop {
        let mut random = [0; 4];
        getrandom::fill(&mut random).map_err(Error::cannot)?;
        let tag = random.map(|byte| char::from(TAG_LETTERS[usize::from(byte) % TAG_LETTERS.len()]));
        let prefix = format!("{}-{}", area(capability), String::from_iter(tag));
        if !used.iter().any(|id| id.as_str().contains(&prefix)) {
            let (requirement, criterion) = (format!("REQ-{prefix}-001"), format!("AC-{prefix}-001"));
            return Ok(FreeIds { prefix, requirement, criterion });
        }
    }
}

/// Adds a spec's requirements to the delivery's living spec, and lists them in its `spec.md`.
pub fn import_spec(workspace: &Workspace, slug: &Slug, file: &Path, prefix: Option<&str>) -> Result<Imported> {
    let project = Project { root: workspace.repo.work_tree()?.root().into() };
    let (source, spec) = (read_spec(file)?, project.read(&paths::spec(slug), Spec::parse)?);
    let capability = spec.capability.ok_or_else(|| {
        Error::cannot(format!("{}: set `capability:` to the living spec to import into", paths::spec(slug)))
    })?;
    let living_spec = paths::living_spec(&capability);
    let (living_path, spec_path) = (project.on_disk(&living_spec), project.on_disk(&paths::spec(slug)));
    let living = files::read_or(&living_path, MAX_DOCUMENT_BYTES, format!("# {capability}\n"))?;
    let present = LivingSpec::parse(&living).map_err(|problem| files::invalid(&living_path, problem))?;

    let prefix = prefix.map_or_else(|| area(&capability), str::to_ascii_uppercase);
    let visible = visible_specs(workspace, &capability)?;
    let import = convert(&source, &present, &ids_in(&visible), &prefix);
    let import = import.map_err(|problem| files::invalid(file, problem))?;
    let living = edit::whole(&living).map_err(|problem| files::invalid(&living_path, problem))?;
    let living = place(living, &import.markdown, slug, &visible).text;
    LivingSpec::parse(living.as_bytes()).map_err(|problem| files::invalid(&living_path, problem))?;
    let listing = edit::with_requirements(&files::read(&spec_path, MAX_DOCUMENT_BYTES)?, &import.requirements);
    let listing = listing.map_err(|problem| files::invalid(&spec_path, problem))?;
    // In this order, a second try finds the requirements already there, and only lists them.
    files::write(&living_path, living.as_bytes())?;
    files::write(&spec_path, listing.as_bytes())?;
    Ok(Imported { living_spec, import, notes: source.notes })
}

/// The ids in any of these versions of a living spec.
fn ids_in(visible: &[VisibleSpec]) -> BTreeSet<Id> {
    // A branch's copy need not parse for its ids to be taken.
    let words = visible.iter().flat_map(|it| it.bytes.split(|byte| !byte.is_ascii_alphanumeric() && *byte != b'-'));
    words.filter(|word| word.contains(&b'-')).filter_map(|word| str::from_utf8(word).ok()?.parse().ok()).collect()
}

/// The capability as part of an id.
fn area(capability: &Capability) -> String {
    const MAX_BYTES: usize = 40;
    let area: String =
        capability.as_str().to_ascii_uppercase().replace(['_', '.'], "-").chars().take(MAX_BYTES).collect();
    area.trim_end_matches('-').into()
}
