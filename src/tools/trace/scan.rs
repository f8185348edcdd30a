//! Walking a project's files, on every core.

use std::{
    collections::{BTreeMap, HashSet},
    path::{Path, PathBuf},
    sync::mpsc,
};

use ignore::{WalkBuilder, WalkState};

use super::{
    Project, SpecFile,
    project::criteria,
    source::{Citation, Scanner},
};
use crate::{
    documents::{Specification, paths},
    gate::Delivery,
    names::{Id, RepoPath},
    text::single_spaced,
    workflow::{Error, Result, files},
};

const MAX_SOURCE_BYTES: usize = 256 << 20;
/// Other people's code, which a project without a `.gitignore` would otherwise seem to own.
pub(crate) const FOREIGN_FOLDERS: [&str; 3] = [".git", "node_modules", "site-packages"];

/// Where tests cite a delivery's criteria, and the longer ids that they must use where other specs have the same ones.
pub fn citing_tests(root: &Path, delivery: &Delivery) -> Result<(Vec<Citation>, BTreeMap<Id, Id>)> {
    let project = Project { root: root.into() };
    let sources =
        delivery.agreement().sources.iter().map(|it| SpecFile { path: it.path.clone(), spec: it.content.clone() });
    let living = delivery.agreement().requirements.iter().map(|edit| SpecFile {
        path: paths::living_spec(&edit.capability),
        spec: Specification::of_living(&edit.after),
    });
    let own: Vec<SpecFile> = sources.chain(living).collect();
    let mut cited_as = project.cited_as(&own)?;
    for id in twinned(&project, &own)? {
        // The gate knows a scenario that has a twin by its longer id.
        cited_as.entry(id.clone()).or_insert(format!("FEATURE.{id}").parse().map_err(Error::cannot)?);
    }
    let ids: Vec<&Id> = delivery.criteria().map(|(_, it)| cited_as.get(&it.id).unwrap_or(&it.id)).collect();
    Ok((project.tests_citing(ids)?, cited_as))
}

/// The scenarios that a runner reports under the same name as one in any other feature file. A file that cannot be read
/// may have any scenario of a feature that it names.
fn twinned<'s>(project: &Project, own: &'s [SpecFile]) -> Result<Vec<&'s Id>> {
    let scenarios: Vec<_> =
        criteria(own).filter_map(|(file, it)| Some((file, &it.id, it.evidence.scenario.as_ref()?))).collect();
    let all = if scenarios.is_empty() { Vec::new() } else { all_files(project)? };
    let mut twinned = Vec::new();
    for path in all.iter().filter(|path| path.as_bytes().ends_with(b".feature")) {
        let bytes = files::read(&project.on_disk(path), MAX_SOURCE_BYTES)?;
        let text = single_spaced(&String::from_utf8_lossy(&bytes));
        let mut near = scenarios
            .iter()
            .filter(|(file, _, it)| *file != path && it.reported_as().any(|(feature, _)| text.contains(feature)))
            .peekable();
        let Some(other) = near.peek().map(|_| Specification::parse(&bytes).ok()) else { continue };
        let runs = other.iter().flat_map(|spec| &spec.criteria).filter_map(|it| it.evidence.scenario.as_ref());
        let names: HashSet<_> = runs.flat_map(|scenario| scenario.reported_as()).collect();
        // One that is manual or has no steps is reported too, under names that are not kept.
        let is_known = other.as_ref().is_some_and(|spec| spec.criteria.iter().all(|it| it.evidence.scenario.is_some()));
        let is_twin = |(feature, name): (&str, &str)| match is_known {
            true => names.contains(&(feature, name)),
            false => other.as_ref().is_none_or(|spec| spec.title.split_whitespace().eq(feature.split_whitespace())),
        };
        twinned.extend(near.filter(|(.., it)| it.reported_as().any(is_twin)).map(|(_, id, _)| *id));
    }
    Ok(twinned)
}

impl Project {
    /// Where tests cite these ids.
    pub(crate) fn tests_citing(&self, ids: Vec<&Id>) -> Result<Vec<Citation>> {
        if ids.is_empty() {
            return Ok(Vec::new());
        }
        let scanner = Scanner::new(ids).map_err(Error::cannot)?;
        let mut found = citations(self, &[], &scanner)?;
        found.retain(|citation| citation.test.is_some() && scanner.is_declared(&citation.id));
        Ok(found)
    }
}

/// The citations in the source files below `folders`, or below the root, sorted by place.
pub(super) fn citations(project: &Project, folders: &[PathBuf], scanner: &Scanner) -> Result<Vec<Citation>> {
    let folders = folders.iter().map(|folder| dunce::canonicalize(folder).map_err(files::at(folder)));
    let mut found = walk(project, &folders.collect::<Result<Vec<_>>>()?, false, |path, buffer| {
        if !path.file_name().is_some_and(|name| Scanner::reads(&name.to_string_lossy())) {
            return Ok(Vec::new());
        }
        files::read_into(path, MAX_SOURCE_BYTES, buffer)?;
        Ok(scanner.scan(|| project.path_of(path), buffer))
    })?;
    found.sort_unstable();
    found.dedup();
    Ok(found)
}

/// Every file that git would not ignore.
pub(super) fn all_files(project: &Project) -> Result<Vec<RepoPath>> {
    walk(project, &[], true, |path, _| Ok(vec![project.path_of(path)]))
}

/// Only the project's own `.gitignore` files are obeyed, so that every machine sees the same files. Links are not
/// followed.
fn walk<T: Send>(
    project: &Project,
    folders: &[PathBuf],
    with_hidden: bool,
    visit: impl Fn(&Path, &mut Vec<u8>) -> Result<Vec<T>> + Sync,
) -> Result<Vec<T>> {
    let mut walker = WalkBuilder::new(folders.first().unwrap_or(&project.root));
    for folder in folders.iter().skip(1) {
        walker.add(folder);
    }
    walker
        .standard_filters(false)
        .git_ignore(true)
        .require_git(false)
        .parents(!folders.is_empty())
        .hidden(!with_hidden);
    walker.filter_entry(|entry| FOREIGN_FOLDERS.iter().all(|name| entry.file_name() != *name));
    let (sender, receiver) = mpsc::channel();
    walker.build_parallel().run(|| {
        let (sender, visit, mut buffer) = (sender.clone(), &visit, Vec::with_capacity(1 << 16));
        Box::new(move |entry| {
            let found = match entry {
                Ok(entry) if entry.file_type().is_some_and(|kind| kind.is_file()) => visit(entry.path(), &mut buffer),
                Err(error) if error.is_io() => Err(Error::cannot(error)),
                _ => return WalkState::Continue,
            };
            let is_nothing = found.as_ref().is_ok_and(Vec::is_empty);
            if is_nothing || sender.send(found).is_ok() { WalkState::Continue } else { WalkState::Quit }
        })
    });
    drop(sender);
    receiver.into_iter().try_fold(Vec::new(), |mut all, found| {
        all.extend(found?);
        Ok(all)
    })
}
