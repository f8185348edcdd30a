//! Writing the first version of each document. Nothing that exists is overwritten, so any of it can be run again.

use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::Serialize;

use super::{
    placement::{place, visible_specs},
    templates,
};
use crate::{
    documents::{Criterion, Decision, Kind, LivingSpec, MAX_DOCUMENT_BYTES, Spec, paths},
    findings::{Message, Remedy},
    gate::{Code, Files, Finding, Side},
    language::listed,
    names::{Capability, Globs, Id, RepoPath, Slug},
    say,
    tools::trace::import::free_ids,
    workflow::{Error, Result, Target, Workspace, files},
};

/// The files that a command wrote, in the order in which to fill them in.
#[derive(Debug, Clone, Default, Serialize, JsonSchema)]
pub struct Written {
    pub files: Vec<RepoPath>,
    #[serde(skip)]
    pub notes: Vec<String>,
}

/// What a new delivery's documents start from.
#[derive(Debug, Clone)]
pub struct DeliveryOutline {
    pub slug: Slug,
    /// An empty title stands for the slug.
    pub spec: Spec,
    pub scope: Globs,
    pub commands: Vec<String>,
    pub reports: Globs,
    /// A spec may leave the plan to its parts, and a part may inherit one.
    pub has_plan: bool,
    /// The requirements of its parent that a part works on.
    pub covers: Vec<Id>,
    /// Those of the listed requirements, where they are known.
    pub criteria: Vec<Criterion>,
}

/// `name` is by default that of the repository's folder.
pub fn init_project(workspace: &Workspace, name: Option<&str>) -> Result<Written> {
    let folder = workspace.repo.root().and_then(|root| root.file_name()).unwrap_or_default().to_string_lossy();
    let mut written = Written::default();
    create(workspace, paths::config(), &templates::config(name.unwrap_or(&folder)), &mut written)?;
    Ok(written)
}

/// Refuses an outline that [`new_delivery`] could make no sound delivery of.
pub fn check_outline(
    workspace: &Workspace,
    DeliveryOutline { slug, spec, .. }: &DeliveryOutline,
    target: &Target,
) -> Result<()> {
    // There may be no base yet, and then nothing has landed.
    let base = workspace.base(target).ok().map(|base| workspace.trees_of(base)).transpose()?;
    let is_closed = base.map(|base| base.exists(Side::Base, &paths::delivery(slug))).transpose()?;
    if is_closed == Some(true) || work_tree_path(workspace, &paths::spec(slug))?.exists() {
        let message = Message::DeliveryExists { path: paths::spec(slug) };
        return Err(Finding::new(Code::IdRepeated, slug, message, Remedy::ChooseAnotherName).into());
    }
    match (spec.kind, &spec.capability, spec.requirements.as_slice()) {
        _ if spec.implements.is_some() => Ok(()),
        (Kind::Feature | Kind::Spec, None, _) if spec.from.is_some() => Ok(()),
        (Kind::Feature | Kind::Fix | Kind::Spec, None, _) => {
            Err(Error::cannot("give --capability, the living spec to use"))
        }
        (Kind::Fix, Some(capability), listed @ ([] | [_, _, ..]))
            if !listed.is_empty() || has_requirements(workspace, capability)? =>
        {
            Err(Error::cannot("give --requirement, the one that the defect breaks"))
        }
        (_, capability, _) => {
            capability.iter().try_for_each(|it| refuse_other_case(&work_tree_path(workspace, &paths::living_spec(it))?))
        }
    }
}

/// A feature, a fix or a spec that lists no requirement gets a new one in its capability's living spec.
pub fn new_delivery(workspace: &Workspace, outline: DeliveryOutline) -> Result<Written> {
    let DeliveryOutline { slug, mut spec, scope, commands, reports, has_plan, covers, criteria } = outline;
    if spec.title.is_empty() {
        spec.title = slug.to_string();
    }
    let ids = |manual| criteria.iter().filter(|it| it.manual == manual).map(|it| it.id.clone()).collect();
    let mut checks = templates::Checks { tested: ids(false), manual: ids(true), to_prove: Vec::new() };
    let mut written = Written::default();
    if spec.implements.is_some() {
        checks.to_prove.clone_from(&checks.tested);
    } else if let (Kind::Feature | Kind::Fix | Kind::Spec, Some(capability), [], None) =
        (spec.kind, &spec.capability, spec.requirements.as_slice(), &spec.from)
    {
        let (requirement, criterion) = draft_requirement(workspace, &slug, capability, &spec.title, &mut written)?;
        spec.requirements.push(requirement);
        checks.tested.push(criterion.clone());
        checks.to_prove.push(criterion);
    }
    if has_plan {
        let covers = [covers, spec.requirements.clone()].concat();
        let plan = templates::plan(&spec.title, &scope, &covers, &checks, &commands, &reports);
        create(workspace, paths::plan(&slug), &plan, &mut written)?;
    }
    // spec.md is what makes the name taken, so it comes last.
    create(workspace, paths::spec(&slug), &templates::spec(&spec), &mut written)?;
    written.files.rotate_right(1);
    Ok(written)
}

fn has_requirements(workspace: &Workspace, capability: &Capability) -> Result<bool> {
    let place = work_tree_path(workspace, &paths::living_spec(capability))?;
    let bytes = files::read_or(&place, MAX_DOCUMENT_BYTES, "")?;
    Ok(!LivingSpec::parse(&bytes).map_err(|problem| files::invalid(&place, problem))?.requirements.is_empty())
}

/// Writes the next decision, and the contract if there is none yet.
pub fn new_decision(workspace: &Workspace, title: &str) -> Result<Written> {
    let folder = work_tree_path(workspace, &RepoPath::new(paths::DECISIONS))?;
    let names = std::fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.file_name());
    let ids = names.filter_map(|name| Decision::id_of(name.as_encoded_bytes()));
    let highest = ids.filter_map(|id| id.as_str().strip_prefix("DEC-")?.parse::<u64>().ok()).max().unwrap_or(0);
    let id: Id = format!("DEC-{:03}", highest.saturating_add(1)).parse().map_err(Error::cannot)?;
    let mut written = Written::default();
    create(workspace, paths::decision(&id, title), &templates::decision(&id, title), &mut written)?;
    create(workspace, paths::contract(), &templates::contract(), &mut written)?;
    Ok(written)
}

/// Adds a requirement with one criterion, and returns their ids.
fn draft_requirement(
    workspace: &Workspace,
    slug: &Slug,
    capability: &Capability,
    title: &str,
    written: &mut Written,
) -> Result<(Id, Id)> {
    let free = free_ids(workspace, capability)?;
    let [requirement, criterion] = [free.requirement, free.criterion].map(|id| id.parse::<Id>().map_err(Error::cannot));
    let (requirement, criterion) = (requirement?, criterion?);
    let addition = templates::requirement(&requirement, &criterion, title);
    let path = paths::living_spec(capability);
    let file = work_tree_path(workspace, &path)?;
    let text = String::from_utf8(files::read_or(&file, MAX_DOCUMENT_BYTES, format!("# {capability}\n"))?);
    let text = text.map_err(|error| files::invalid(&file, error))?;
    let placed = place(&text, &addition, slug, &visible_specs(workspace, capability)?);
    files::write(&file, placed.text.as_bytes())?;
    if !placed.rivals.is_empty() {
        written.notes.push(say!("start.same-place", path, rivals = listed(placed.rivals)));
    }
    written.files.push(path);
    Ok((requirement, criterion))
}

pub(super) fn create(workspace: &Workspace, path: RepoPath, text: &str, written: &mut Written) -> Result<()> {
    if files::create(&work_tree_path(workspace, &path)?, text.as_bytes())? {
        written.files.push(path);
    }
    Ok(())
}

/// Where a path is in the work tree. A checked-out link could lead anywhere, so none is written through.
pub fn work_tree_path(workspace: &Workspace, path: &RepoPath) -> Result<PathBuf> {
    let root =
        workspace.repo.root().ok_or_else(|| Error::cannot("this needs a work tree, and the repository is bare"))?;
    let place = root.join(bstr::ByteSlice::to_path(path.as_bytes()).map_err(Error::cannot)?);
    match place.ancestors().take_while(|step| *step != root).find(|step| step.is_symlink()) {
        Some(link) => Err(files::invalid(link, "it is a link, and Countersign's documents must be plain files")),
        None => Ok(place),
    }
}

/// The gate blocks two paths that differ only in letter case, and some file systems cannot hold both.
fn refuse_other_case(place: &Path) -> Result<()> {
    let name = place.file_name().unwrap_or_default();
    let siblings = place.parent().and_then(|folder| folder.read_dir().ok()).into_iter().flatten().flatten();
    match siblings.map(|entry| entry.file_name()).find(|other| other != name && other.eq_ignore_ascii_case(name)) {
        Some(other) => Err(files::invalid(place, format!("{} is there already. Use its letter case", other.display()))),
        None => Ok(()),
    }
}
