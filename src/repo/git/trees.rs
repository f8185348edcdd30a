//! The gate's view of the base, the merge base and the head.

use std::collections::BTreeSet;

use bstr::ByteSlice;

use super::{Commit, Difference, Divergence, Item, ItemKind, Objects, Result, diff::collisions, merge::MergedFile};
use crate::{
    gate::Side,
    names::{GitId, RepoPath, Timestamp},
};

pub struct Trees {
    objects: Objects,
    pub(super) base_commit: GitId,
    pub(super) head_commit: GitId,
    /// The head, or the merge that brought it in.
    pub(super) landing_commit: GitId,
    /// The date of the merge commit that landed the head, if one did.
    pub merged_at: Option<Timestamp>,
    /// The commits on either side, if this is a view of a branch.
    pub(super) divergence: Option<Divergence>,
    base: GitId,
    merge_base: GitId,
    head: GitId,
}

impl Trees {
    pub(super) fn new(
        objects: Objects,
        [base_commit, head_commit]: [GitId; 2],
        [base, merge_base, head]: [GitId; 3],
    ) -> Self {
        Self {
            objects,
            base_commit,
            head_commit,
            landing_commit: head_commit,
            merged_at: None,
            divergence: None,
            base,
            merge_base,
            head,
        }
    }

    pub(super) fn of_branch(self, divergence: Divergence) -> Self {
        Self { divergence: Some(divergence), ..self }
    }

    pub fn landed_by(self, landing_commit: GitId, merged_at: Option<Timestamp>) -> Self {
        Self { landing_commit, merged_at, ..self }
    }

    /// A view of one commit, or of other content on top of it, with no branch in mind.
    pub fn single(objects: Objects, commit: GitId, tree: GitId) -> Self {
        Self::new(objects, [commit; 2], [tree; 3])
    }

    pub fn of_commit(objects: &Objects, commit: GitId) -> Result<Self> {
        Ok(Self::single(objects.clone(), commit, objects.commit(commit)?.tree))
    }

    /// A view of `head` as a branch on `base`, which is one of its ancestors.
    pub fn between(objects: &Objects, base: &Commit, head: &Commit) -> Self {
        Self::new(objects.clone(), [base.id, head.id], [base.tree, base.tree, head.tree])
    }

    /// The store that holds these trees, a snapshot of the work tree included.
    pub fn objects(&self) -> &Objects {
        &self.objects
    }

    pub fn root(&self, side: Side) -> GitId {
        match side {
            Side::Base => self.base,
            Side::MergeBase => self.merge_base,
            Side::Head => self.head,
        }
    }

    /// What the tree `root` holds at `path`. Below a link or a submodule, it is that link or submodule.
    pub fn find(&self, root: GitId, path: &RepoPath) -> Result<Option<Item>> {
        let mut item = Item { kind: ItemKind::Folder, id: root };
        for name in path.components() {
            let inside = match item.kind {
                ItemKind::Folder => self.objects.tree(item.id)?.get(name),
                ItemKind::Link | ItemKind::Submodule => return Ok(Some(item)),
                ItemKind::File | ItemKind::Executable => None,
            };
            let Some(inside) = inside else { return Ok(None) };
            item = inside;
        }
        Ok(Some(item))
    }

    /// The file, link or submodule at exactly `path`.
    pub(super) fn file(&self, root: GitId, path: &RepoPath) -> Result<Option<Item>> {
        let found = path.components().try_fold(folder(root), |item, name| self.inside(item, name))?;
        Ok(found.filter(|item| !item.is_folder()))
    }

    fn inside(&self, item: Option<Item>, name: &[u8]) -> Result<Option<Item>> {
        Ok(self.objects.folder(item)?.get(name))
    }

    /// Whether attributes in one of `roots`, or in the files that `current` finds, may give `path` a merge driver.
    /// One such as `union` settles a conflict with nobody looking.
    pub(super) fn may_have_merge_driver(
        &self,
        path: &RepoPath,
        roots: &[GitId],
        current: impl Fn(&RepoPath) -> Result<Option<MergedFile>>,
    ) -> Result<bool> {
        for attributes in path.folders().map(|folder| folder.join(".gitattributes")) {
            let stored = roots.iter().map(|root| Ok(self.file(*root, &attributes)?.map(MergedFile::from)));
            for file in stored.chain([current(&attributes)]).filter_map(Result::transpose) {
                if file?.bytes(&self.objects)?.is_none_or(|text| text.contains_str("merge=")) {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }

    /// Reads the three versions of a folder at once, if it is huge.
    pub(super) fn read_ahead(&self, folder: &RepoPath) {
        let found = [self.base, self.merge_base, self.head].map(|root| self.find(root, folder).ok().flatten());
        self.objects.read_ahead(found.into_iter().flatten().filter(|item| item.is_folder()).map(|item| item.id));
    }

    /// Whether the base has changed `path` since the merge base, or one side has removed a folder above it that the
    /// other has changed. Git can follow a moved folder, and so put a new file somewhere that nobody judged.
    pub(super) fn is_changed_on_base(&self, path: &RepoPath) -> Result<bool> {
        let mut sides = [self.merge_base, self.base, self.head].map(folder);
        for name in path.components() {
            let [then, now, ours] = sides;
            if then == now {
                return Ok(false);
            }
            if ![now, ours].iter().all(|side| side.is_some_and(Item::is_folder))
                || then.is_some_and(|it| !it.is_folder())
            {
                return Ok(true);
            }
            sides = [self.inside(then, name)?, self.inside(now, name)?, self.inside(ours, name)?];
        }
        Ok(sides[0] != sides[1])
    }

    /// Each path that the branch adds, with one that the base has gained and that is the same where case or Unicode
    /// form is ignored. Neither tree holds both, but their merge would.
    pub(super) fn collisions_with_base(&self, differences: &[Difference]) -> Result<Vec<(RepoPath, RepoPath)>> {
        let added = differences.iter().filter(|it| it.old.is_none() && self.base != self.merge_base);
        let folders: BTreeSet<RepoPath> = added.flat_map(|added| added.path.folders()).collect();
        let mut found = Vec::new();
        for folder in folders {
            let at = |id| match folder.as_bytes() {
                [] => Ok(Some(Item { kind: ItemKind::Folder, id })),
                _ => self.find(id, &folder),
            };
            let (base, merge_base) = (at(self.base)?, at(self.merge_base)?);
            if base == merge_base {
                continue;
            }
            let read = |item| self.objects.folder(item);
            let (base, merge_base, head) = (read(base)?, read(merge_base)?, read(at(self.head)?)?);
            let is_new = |name: &[u8]| merge_base.get(name).is_none();
            let added: Vec<&[u8]> =
                head.unlike(&merge_base).map(|(name, _)| name).filter(|name| is_new(name)).collect();
            let pairs = collisions(&added, &base).filter(|(_, gained)| is_new(gained));
            found.extend(pairs.map(|(added, gained)| (folder.join(added), folder.join(gained))));
        }
        Ok(found)
    }
}

fn folder(id: GitId) -> Option<Item> {
    Some(Item { kind: ItemKind::Folder, id })
}
