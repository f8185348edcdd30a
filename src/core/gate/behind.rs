//! A branch that is behind its base on what its people signed.

use std::collections::BTreeSet;

use super::{Candidate, Chain, Delivery, Files, Finding, Folder, Gate, Side, Unreadable, folder::differing};
use crate::{findings, names::RepoPath};

impl Candidate {
    /// Whether a change of the base could outdate it, even at a path that it leaves alone.
    pub fn rests_on_base_text(&self) -> bool {
        let has_text = |it: &Delivery| it.parent.is_some() || it.folder.is_some() || !it.sources.is_empty();
        !self.archivings.is_empty() || self.deliveries.iter().any(has_text)
    }
}

impl Gate<'_> {
    /// What is signed is the head's text, so the base that it lands on may not have changed that meanwhile. `side` is that
    /// base. Version 0.1.0 allowed this of sources, and what landed on its approvals stays good.
    pub fn signed_text_changed_on(&self, side: Side, chains: &[Chain]) -> Result<Option<Finding>, Unreadable> {
        let mut changed = BTreeSet::new();
        for chain in chains {
            let Some(delivery) = self.candidate.delivery(&chain.slug).filter(|it| !it.is_closed) else { continue };
            if !self.when.has_landed() || delivery.folder.is_some() || self.counts_tips(chain, &chain.slug) {
                changed.extend(delivery.signed_files_changed_on(side, self.files)?);
            }
        }
        let paths = Vec::from_iter(changed.iter().filter(|path| !self.candidate.branch.changed_on_base.contains(path)));
        Ok((!paths.is_empty()).then(|| findings::signed_changed_on_base(&paths)))
    }
}

impl Delivery {
    /// Those of its sources and of its folder's files that `side` has changed since the merge base.
    pub(super) fn signed_files_changed_on(
        &self,
        side: Side,
        files: &dyn Files,
    ) -> Result<BTreeSet<RepoPath>, Unreadable> {
        let (spec, mut changed) = (&self.spec.content, BTreeSet::new());
        for path in spec.sources.iter().filter(|path| self.folder.as_ref().is_none_or(|it| !it.holds(path))) {
            changed.extend((!files.is_unchanged(side, path)?).then(|| path.clone()));
        }
        let Some(named) = &spec.from else { return Ok(changed) };
        let is_unchanged = |path: &RepoPath| files.is_unchanged(side, path);
        if !is_unchanged(named.path())? || !named.archive().as_ref().map_or(Ok(true), is_unchanged)? {
            let [then, now] = [Side::MergeBase, side].map(|side| Folder::text_on(named, side, files));
            changed.extend(differing(&then?, &now?));
        }
        Ok(changed)
    }
}
