//! A delivery that is made from a folder. Product's subject binds the proposal and the specs, and engineering's the rest.
//!
//! Each file is bound under the name that it had before any `openspec archive`, and a task without its tick. The prose is
//! then no part of the change that QA accepts, whose signature reaches it through the plan's subject. So neither a tick
//! nor the archive voids a signature.

use std::collections::BTreeSet;

use super::{Branch, Delivery, Files, Folder, FolderFile, Side, SpecDelta, Unreadable};
use crate::{
    names::{PhaseKind, RepoPath},
    subject::{Manifest, Part},
};

impl Delivery {
    /// The folder's specs become sources like any other.
    pub(super) fn read_folder(&mut self, files: &dyn Files) -> Result<(), Unreadable> {
        let spec = &mut self.spec.content;
        match spec.from.as_ref().map(|named| Folder::read(named, Side::Head, files)).transpose()? {
            Some(Ok(folder)) => {
                spec.sources.retain(|listed| folder.files.iter().all(|it| !it.is_source || it.signed_as != *listed));
                spec.sources.extend(folder.files.iter().filter(|it| it.is_source).map(|it| it.path.clone()));
                self.folder = Some(folder);
            }
            Some(Err(fault)) => self.spec_faults.push(*fault),
            None => {}
        }
        Ok(())
    }

    /// Whether it names a folder that cannot be read, which blocks by itself.
    pub(super) fn is_folder_unread(&self) -> bool {
        self.spec.content.from.is_some() && self.folder.is_none()
    }

    /// Shares out the branch's entries in its folder. Those that are not prose, or that are gone, join its change
    /// whatever the scope. For a spec with no code so do product's, whose approval binds them as it binds any source.
    pub(super) fn take_folder_entries(&mut self, branch: &Branch, files: &dyn Files) -> Result<(), Unreadable> {
        let Some(folder) = &self.agreement().folder else { return Ok(()) };
        let bound = folder.files.iter().filter(|it| it.is_prose && !(self.is_spec() && it.phase == PhaseKind::Spec));
        let mut signed: BTreeSet<&RepoPath> = bound.flat_map(|it| [&it.path, &it.signed_as]).collect();
        for delta in SpecDelta::all_or_none(&self.deltas, &branch.change, files)? {
            if branch.change.get(&delta.main_spec).is_some() && SpecDelta::are_applied(&[delta], files)? {
                signed.insert(&delta.main_spec);
            }
        }
        let is_accepted = |path: &RepoPath| self.change.get(path).is_some() || folder.holds(path);
        (self.change, self.signed_change) = (
            branch.change.filtered(|path| is_accepted(path) && !signed.contains(path)),
            branch.change.filtered(|path| signed.contains(path)),
        );
        Ok(())
    }

    /// The files of its folder, or of its parent's, that this phase signs.
    pub(super) fn folder_files(&self, phase: PhaseKind) -> impl Iterator<Item = &FolderFile> {
        self.agreement().folder.iter().flat_map(|folder| &folder.files).filter(move |file| file.phase == phase)
    }

    /// The files outside `.countersign/` that this phase signs whole.
    pub fn documents_of(&self, phase: PhaseKind) -> impl Iterator<Item = &RepoPath> {
        let sources = self.agreement().sources.iter().filter(move |_| phase == PhaseKind::Spec);
        let others = self.folder_files(phase).filter(|file| !file.is_source);
        others.map(|file| &file.path).chain(sources.map(|source| &source.path))
    }

    pub fn is_signed_whole(&self, path: &RepoPath) -> bool {
        self.documents_of(PhaseKind::Spec).chain(self.documents_of(PhaseKind::Plan)).any(|it| it == path)
    }

    /// The name under which its subjects bind a file.
    pub fn signed_as<'p>(&'p self, path: &'p RepoPath) -> &'p RepoPath {
        let mut files = self.agreement().folder.iter().flat_map(|folder| &folder.files);
        files.find(|file| file.path == *path).map_or(path, |file| &file.signed_as)
    }

    pub(super) fn bind_folder(&self, phase: PhaseKind, manifest: Manifest) -> Manifest {
        self.folder_files(phase).fold(manifest, |manifest, it| manifest.with(Part::File(&it.signed_as), &it.content))
    }
}
