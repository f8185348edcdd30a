//! Which specs a change touches, for a trace that is limited to those.

use std::collections::{BTreeMap, HashSet};

use super::{
    Project, SpecFile,
    project::DeliveryFolder,
    source::{Citation, Scanner},
};
use crate::{
    chain::content::contents_at,
    documents::{Clause, paths},
    gate::Side,
    names::{Id, RepoPath},
    pages::callout::Contents,
    workflow::{Error, Inspection, Result, files},
};

#[derive(Debug, Clone, Default)]
pub struct ChangedFiles {
    /// Each by its path in the project, with what it held before if that is source code.
    before: BTreeMap<RepoPath, Vec<u8>>,
    /// Some source was too large to read, and may have cited anything.
    has_unread: bool,
}

impl Project {
    pub fn changed_files(&self, inspection: &Inspection<'_>) -> Result<ChangedFiles> {
        let (inside, mut changed) = (self.path_from_repository(inspection)?, ChangedFiles::default());
        for path in inspection.candidate.branch.change.paths() {
            let Some(own) = inside(path) else { continue };
            let is_source = Scanner::reads(&String::from_utf8_lossy(path.file_name()));
            let old = is_source.then(|| contents_at(inspection, inspection.trees.root(Side::MergeBase), path));
            let old = old.transpose()?.flatten();
            changed.has_unread |= matches!(old, Some(Contents::TooLarge(_)));
            changed.before.insert(own, if let Some(Contents::Bytes(bytes)) = old { bytes } else { Vec::new() });
        }
        Ok(changed)
    }

    /// Turns a path in the repository into one in the project, which may be a folder of it.
    pub(crate) fn path_from_repository(
        &self,
        inspection: &Inspection<'_>,
    ) -> Result<impl Fn(&RepoPath) -> Option<RepoPath> + use<>> {
        let root = inspection.workspace.repo.root().ok_or_else(|| Error::cannot("--base needs a work tree"))?;
        let [root, own] = [root, &self.root].map(|it| dunce::canonicalize(it).map_err(files::at(it)));
        let (root, own) = (root?, own?);
        let folder = own.strip_prefix(&root).map_err(|_| files::invalid(&own, "it is outside the repository"))?;
        let folder = crate::platform::repo_path(folder);
        Ok(move |path: &RepoPath| match folder.as_bytes() {
            [] => Some(path.clone()),
            folder => Some(RepoPath::new(path.as_bytes().strip_prefix(folder)?.strip_prefix(b"/")?)),
        })
    }
}

impl ChangedFiles {
    /// The specs that are touched, and the others.
    pub(super) fn split(
        &self,
        specs: Vec<SpecFile>,
        deliveries: &[DeliveryFolder],
        citations: &[Citation],
        scanner: &Scanner,
    ) -> (Vec<SpecFile>, Vec<SpecFile>) {
        let has = |path: &RepoPath| self.before.contains_key(path);
        // A citation that the change removes counts too, or deleting a test would hide its criterion.
        let earlier: Vec<Citation> =
            self.before.iter().flat_map(|(path, old)| scanner.scan(|| path.clone(), old)).collect();
        let mut ids: HashSet<&Id> =
            citations.iter().chain(&earlier).filter(|it| has(&it.file)).map(|it| &it.id).collect();
        let mut sources = HashSet::new();
        for DeliveryFolder { slug, spec, plan } in deliveries {
            if has(&paths::spec(slug)) || has(&paths::plan(slug)) || self.before.keys().any(|it| plan.scope.matches(it))
            {
                ids.extend(&spec.requirements);
                sources.extend(&spec.sources);
            }
        }
        let rests_on_change = |Clause { id, evidence, .. }: &Clause| {
            let files = evidence.tests.iter().filter_map(|test| test.split("::").next()?.split(" > ").next());
            ids.contains(id)
                || evidence.assertions.iter().any(|it| has(&it.path))
                || files.flat_map(paths::in_project).any(|file| has(&file))
        };
        specs.into_iter().partition(|SpecFile { path, spec }| {
            self.has_unread
                || has(path)
                || sources.contains(path)
                || self.before.keys().any(|it| spec.covers.matches(it))
                || spec.clauses().any(rests_on_change)
        })
    }
}
