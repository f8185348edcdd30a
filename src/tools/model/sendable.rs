//! The project's files that may be shown to a model.

use std::collections::BTreeSet;

use ignore::WalkBuilder;

use super::{Reason, Withheld};
use crate::{
    git::Repo,
    names::RepoPath,
    tools::trace::{Project, scan::FOREIGN_FOLDERS},
    workflow::{Error, Result},
};

pub(super) struct Sendable<'a> {
    project: &'a Project,
    /// The plain files that no ignore rule matches.
    pub paths: BTreeSet<RepoPath>,
    /// Those that were asked for and refused.
    pub withheld: BTreeSet<Withheld>,
}

impl<'a> Sendable<'a> {
    /// Unlike a search for citations, this also obeys the clone's and the user's own ignore rules.
    pub fn of(project: &'a Project) -> Result<Self> {
        let mut walker = WalkBuilder::new(&project.root);
        let is_in_git = project.root.ancestors().any(|folder| folder.join(".git").exists());
        // A `.ignore` file could bring back what git ignores.
        walker.hidden(false).ignore(false).require_git(is_in_git).current_dir(&project.root);
        walker.filter_entry(|entry| FOREIGN_FOLDERS.iter().all(|name| entry.file_name() != *name));
        let mut files = Vec::new();
        for entry in walker.build() {
            let entry = entry.map_err(Error::cannot)?;
            if entry.file_type().is_some_and(|kind| kind.is_file()) {
                files.push(entry.into_path());
            }
        }
        // The walker does not read all of git's settings, such as a clone's `core.excludesFile` or `core.ignoreCase`.
        if is_in_git {
            files = Repo::discover(&project.root)?.work_tree()?.unmatched(files)?;
        }
        let paths = files.iter().map(|file| project.path_of(file)).collect();
        Ok(Self { project, paths, withheld: BTreeSet::new() })
    }

    pub fn read(&mut self, path: &RepoPath) -> Option<Vec<u8>> {
        let content = match self.paths.contains(path) {
            true => self.project.content(path).ok_or(Reason::TooLarge),
            false => Err(Reason::Ignored),
        };
        let content = content.and_then(|content| Reason::against(path, &content).map_or(Ok(content), Err));
        content.map_err(|reason| self.withhold(path, reason)).ok()
    }

    pub fn withhold(&mut self, path: &RepoPath, reason: Reason) {
        self.withheld.insert(Withheld { path: path.clone(), reason });
    }
}
