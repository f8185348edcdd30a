//! Other tools' folders as they lie on disk, and what OpenSpec's archive does to their specs.

use std::collections::HashMap;

use walkdir::WalkDir;

use super::{Project, SpecFile, project::criteria};
use crate::{
    documents::{FolderMember, MAX_FOLDER_ENTRIES, Spec, SpecFolder},
    names::{Id, RepoPath},
};

impl Project {
    /// The specs in a folder, even if that has been archived.
    pub(super) fn sources_in(&self, named: &SpecFolder) -> Vec<RepoPath> {
        let within = |folder: &RepoPath, depth| {
            let entries = WalkDir::new(self.on_disk(folder)).min_depth(1).max_depth(depth).sort_by_file_name();
            entries.into_iter().flatten().map(|entry| self.path_of(entry.path()))
        };
        let lies_at = match named.archive().filter(|_| self.is_archived(named)) {
            Some(archive) => named.archived_among(within(&archive, 1)),
            None => Some(named.path().clone()),
        };
        let Some(folder) = lies_at else { return Vec::new() };
        let is_source = |path: &RepoPath| {
            let member = FolderMember::new(path.below(folder.as_bytes()).unwrap_or_default());
            member.says_what() && self.content(path).is_some_and(|bytes| member.is_source(&bytes))
        };
        within(&folder, usize::MAX).take(MAX_FOLDER_ENTRIES).filter(is_source).collect()
    }

    fn is_archived(&self, change: &SpecFolder) -> bool {
        change.archive().is_some() && !self.on_disk(change.path()).exists()
    }

    /// Whether a source of `spec` is in its archived folder. The main specs have taken its place.
    pub(super) fn is_superseded(&self, spec: &Spec, source: &RepoPath) -> bool {
        spec.from.as_ref().is_some_and(|change| self.is_archived(change) && change.concerns(source))
    }

    /// Finds a criterion of a delivery's archived changes in the main specs, unless several of those have its id.
    pub(super) fn archived_as<'s>(
        &self,
        spec: &Spec,
        specs: &'s [SpecFile],
    ) -> impl Fn(&Id) -> Option<&'s Id> + use<'s> {
        let changes = spec.sources.iter().filter_map(SpecFolder::around).chain(spec.from.clone());
        let folders: Vec<RepoPath> =
            changes.filter(|it| self.is_archived(it)).filter_map(|it| it.main_specs()).collect();
        let mut found = HashMap::new();
        if !folders.is_empty() {
            for (_, it) in
                criteria(specs).filter(|(file, _)| folders.iter().any(|it| file.below(it.as_bytes()).is_some()))
            {
                found.entry(unqualified(&it.id)).and_modify(|id| *id = None).or_insert(Some(&it.id));
            }
        }
        move |id| *found.get(unqualified(id))?
    }
}

/// An OpenSpec id, less the name of its spec.
fn unqualified(id: &Id) -> &str {
    id.as_str().rsplit('.').next().unwrap_or_default()
}
