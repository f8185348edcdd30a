//! A branch that is behind its base on what its people signed.

use std::collections::BTreeSet;

use super::{Delivery, Files, Finding, Folder, Gate, Side, Unreadable};
use crate::{findings, names::RepoPath};

impl Gate<'_> {
    /// What is signed is the head's text, so the base may not have changed that meanwhile. What landed stays as judged.
    pub(super) fn sources_changed_on_base(&self) -> Result<Option<Finding>, Unreadable> {
        let (branch, mut changed) = (&self.candidate.branch, BTreeSet::new());
        for delivery in self.candidate.deliveries.iter().filter(|it| !it.is_closed && !self.when.has_landed()) {
            let [then, now] = [Side::MergeBase, Side::Base].map(|side| delivery.signed_text(side, self.files));
            changed.extend((&then? ^ &now?).into_iter().map(|(path, _)| path));
        }
        let paths: Vec<&RepoPath> = changed.iter().filter(|path| !branch.changed_on_base.contains(path)).collect();
        Ok((!paths.is_empty()).then(|| findings::signed_changed_on_base(&paths)))
    }
}

impl Delivery {
    /// What its sources and its folder hold on one side.
    fn signed_text(&self, side: Side, files: &dyn Files) -> Result<BTreeSet<(RepoPath, String)>, Unreadable> {
        let spec = &self.spec.content;
        let folder = spec.from.as_ref().map(|named| Folder::read(named, side, files)).transpose()?;
        let in_folder = folder.into_iter().flatten().flat_map(|folder| folder.files);
        let mut text: BTreeSet<_> = in_folder.map(|file| (file.signed_as, file.content)).collect();
        for path in spec.sources.iter().filter(|path| self.folder.as_ref().is_none_or(|it| !it.holds(path))) {
            text.extend(files.version(side, path)?.map(|version| (path.clone(), version.to_string())));
        }
        Ok(text)
    }
}
