//! Starting a delivery from another tool's folder.

use std::{collections::BTreeSet, path::Path};

use bstr::ByteSlice;

use super::documents::DeliveryOutline;
use crate::{
    cli::environment::current_folder,
    documents::{Kind, MAX_DOCUMENT_BYTES, SpecFolder, markdown, paths, source},
    gate::{Files, Folder, Side},
    git::{BranchFacts, Tips, Trees},
    language::listed,
    names::{Globs, PhaseKind, RepoPath},
    platform, say,
    workflow::{Error, Result, Target, Workspace, files},
};

/// These are in the scope if they exist, since tests must change to cite the criteria.
const USUAL_FOLDERS: [&str; 5] = ["src", "lib", "tests", "test", "spec"];
/// A scope that took these in would let specs change with no signature of product's.
const SPEC_FOLDERS: [&str; 4] = [paths::ROOT, "openspec", ".kiro", ".specify"];

/// Fills in what `outline` leaves open from the folder, as the gate will read it. Returns notes of what it took.
pub fn take_from(
    workspace: &Workspace,
    place: &Path,
    is_kind_given: bool,
    outline: &mut DeliveryOutline,
    target: &Target,
) -> Result<Vec<String>> {
    let work_tree = workspace.repo.work_tree()?;
    let [root, place] =
        [work_tree.root(), &current_folder()?.join(place)].map(|it| dunce::canonicalize(it).map_err(files::at(it)));
    let (root, place) = (root?, place?);
    let inside = place.strip_prefix(&root).map_err(|_| files::invalid(&place, "it is outside the repository"))?;
    if !place.is_dir() {
        return Err(files::invalid(&place, "give the folder that holds it"));
    }
    let named: SpecFolder = platform::repo_path(inside).as_bytes().to_str_lossy().parse().map_err(Error::cannot)?;
    let snapshot = work_tree.snapshot()?;
    let head = workspace.repo.resolve("HEAD")?;
    let now = Trees::single(snapshot.objects, head, snapshot.tree);
    let folder = Folder::read(&named, Side::Head, &now)??;

    let mut texts = Vec::new();
    for file in folder.files.iter().filter(|file| file.is_prose) {
        let bytes = now.read(Side::Head, &file.path, MAX_DOCUMENT_BYTES)?.into_content().unwrap_or_default();
        texts.push((file, source::decode(&bytes).unwrap_or_default().into_owned()));
    }
    let (spec, mut notes) = (&mut outline.spec, Vec::new());
    if spec.title.is_empty() {
        let is_at_top = |path: &RepoPath| path.folders().last().as_ref() == Some(&folder.lies_at);
        let mut products = texts.iter().filter(|(file, _)| file.phase == PhaseKind::Spec && is_at_top(&file.path));
        spec.title = products.find_map(|(_, text)| title_of(text)).unwrap_or_default();
    }
    if !is_kind_given && folder.files.iter().all(|file| !file.is_source) {
        spec.kind = Kind::Chore;
        notes.push(say!("folder.has-no-spec", folder = named.path()));
    }
    outline.has_plan |= folder.files.iter().any(|file| file.phase == PhaseKind::Plan);
    if outline.scope.is_empty() && outline.has_plan {
        let tips = workspace.base(target).map(|base| Tips { base, head, snapshot: Some(snapshot.tree) });
        let changed = match tips.ok().map(|tips| now.objects().branch_facts(tips, &[])).transpose()? {
            Some(BranchFacts::One { branch, .. }) => branch.change.paths().cloned().collect(),
            _ => Vec::new(),
        };
        let scope = guess_scope(&folder, texts.iter().map(|(_, text)| text.as_str()), changed, &now);
        notes.push(say!("folder.scope-taken", scope = listed(&scope)));
        outline.scope = Globs::new(scope).map_err(Error::cannot)?;
    }
    spec.from = Some(named);
    Ok(notes)
}

/// The first heading, less a label such as "Feature Specification:". Kiro's is the same in every file.
fn title_of(text: &str) -> Option<String> {
    let lines = markdown::lines(text, 1).ok()?;
    let (_, heading) = lines.iter().find_map(|line| line.heading()).filter(|(level, _)| *level == 1)?;
    let title = heading.split_once(": ").map_or(heading, |(_, title)| title).trim();
    let is_stock =
        title.to_lowercase().split(' ').all(|word| ["bugfix", "requirements", "document", "proposal"].contains(&word));
    (!is_stock).then(|| title.to_owned())
}

/// The top folders and files that the documents name or the branch has changed. A name that is nowhere yet counts only
/// if none of the others is there either, as in a new project.
fn guess_scope<'t>(
    folder: &Folder,
    texts: impl Iterator<Item = &'t str>,
    changed: Vec<RepoPath>,
    now: &Trees,
) -> BTreeSet<String> {
    let words = texts.flat_map(|text| text.split(|c: char| !c.is_alphanumeric() && !"/._-~:".contains(c)));
    let words: BTreeSet<&str> = words.map(|word| word.trim_start_matches("./").trim_end_matches(['.', ':'])).collect();
    let is_there =
        |path: &&str| now.exists(Side::Head, &RepoPath::new(path.split('/').next().unwrap_or_default())) == Ok(true);
    let is_visible = |path: &&str| path.starts_with(char::is_alphanumeric) && path.contains(['/', '.']);
    let mut named: Vec<&str> = words.iter().copied().filter(is_visible).filter(is_there).collect();
    let usual = USUAL_FOLDERS.into_iter().filter(is_there).map(|name| RepoPath::new(format!("{name}/")));
    let own_top = folder.lies_at.components().next().unwrap_or_default();
    if !named.iter().any(|path| path.split_once('/').is_some_and(|(top, _)| top.as_bytes() != own_top)) {
        let is_file = |path: &&str| {
            path.split_once('/').is_some_and(|(top, rest)| !top.contains(['.', ':']) && rest.contains('.'))
        };
        named.extend(words.iter().copied().filter(is_visible).filter(is_file));
    }
    let is_of_specs = |path: &RepoPath| {
        path.components().next().is_some_and(|top| top == own_top || SPEC_FOLDERS.iter().any(|it| it.as_bytes() == top))
    };
    let changed = changed.into_iter().filter(|path| !folder.named.concerns(path));
    let all = named.into_iter().map(RepoPath::new).chain(usual).chain(changed).filter(|path| !is_of_specs(path));
    let pattern = |path: RepoPath| match path.as_bytes().split_once_str("/") {
        Some((top, _)) => format!("{}/**", globset::escape(&top.to_str_lossy())),
        None => globset::escape(&path.as_bytes().to_str_lossy()),
    };
    let scope: BTreeSet<String> = all.map(pattern).collect();
    if scope.is_empty() { ["src/**".into(), "tests/**".into()].into() } else { scope }
}
