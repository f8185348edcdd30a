//! The gate's view of the base, the merge base and the head.

use std::{
    cell::RefCell,
    collections::{BTreeSet, HashMap},
    sync::Arc,
};

use super::{Commit, Difference, Item, Kind, Objects, Result, Tree, diff::collisions};
use crate::{
    gate::{Files, Node, Side, Unreadable},
    names::{GitId, RepoPath},
};

/// About 15 MB of trees.
const MAX_CACHED_ENTRIES: usize = 250_000;

pub struct Trees {
    objects: Objects,
    base_commit: GitId,
    base: GitId,
    fork: GitId,
    head: GitId,
    cache: RefCell<Cache>,
}

#[derive(Default)]
struct Cache {
    trees: HashMap<GitId, Arc<Tree>>,
    entries: usize,
}

impl Trees {
    pub(super) fn new(objects: Objects, base_commit: GitId, [base, fork, head]: [GitId; 3]) -> Self {
        Self { objects, base_commit, base, fork, head, cache: RefCell::default() }
    }

    /// A view of one commit, or of other content on top of it, with no branch in mind.
    pub fn single(objects: Objects, commit: GitId, tree: GitId) -> Self {
        Self::new(objects, commit, [tree; 3])
    }

    pub fn of_commit(objects: &Objects, commit: GitId) -> Result<Self> {
        Ok(Self::single(objects.clone(), commit, objects.commit(commit)?.tree))
    }

    /// A view of `head` as a branch on `base`, which is one of its ancestors.
    pub fn between(objects: &Objects, base: &Commit, head: &Commit) -> Self {
        Self::new(objects.clone(), base.id, [base.tree, base.tree, head.tree])
    }

    /// The store that holds these trees, a snapshot of the work tree included.
    pub fn objects(&self) -> &Objects {
        &self.objects
    }

    pub fn root(&self, side: Side) -> GitId {
        match side {
            Side::Base => self.base,
            Side::Fork => self.fork,
            Side::Head => self.head,
        }
    }

    /// What the tree `root` holds at `path`. Below a link or a submodule, it is that link or submodule.
    pub fn find(&self, root: GitId, path: &RepoPath) -> Result<Option<Item>> {
        let mut item = Item { kind: Kind::Folder, id: root };
        for name in path.components() {
            let inside = match item.kind {
                Kind::Folder => self.tree(item.id)?.get(name),
                Kind::Link | Kind::Submodule => return Ok(Some(item)),
                Kind::File | Kind::Executable => None,
            };
            let Some(inside) = inside else { return Ok(None) };
            item = inside;
        }
        Ok(Some(item))
    }

    /// Reads the three versions of a folder at once, if it is huge.
    pub(super) fn read_ahead(&self, folder: &RepoPath) {
        let found = [self.base, self.fork, self.head].map(|root| self.find(root, folder).ok().flatten());
        self.objects.read_ahead(found.into_iter().flatten().filter(|item| item.is_folder()).map(|item| item.id));
    }

    /// Whether the base has changed `path` since the merge base, or has removed or replaced a folder above it. Git
    /// would follow a moved folder, and so put a new file somewhere that nobody judged.
    pub(super) fn is_changed_on_base(&self, path: &RepoPath) -> Result<bool> {
        let folder = |id| Some(Item { kind: Kind::Folder, id });
        let (mut then, mut now) = (folder(self.fork), folder(self.base));
        for name in path.components() {
            let inside = |side: Option<Item>| side.map_or(Ok(None), |folder| Ok(self.tree(folder.id)?.get(name)));
            if then == now {
                return Ok(false);
            }
            if !now.is_some_and(Item::is_folder) || then.is_some_and(|item| !item.is_folder()) {
                return Ok(true);
            }
            (then, now) = (inside(then)?, inside(now)?);
        }
        Ok(then != now)
    }

    /// Each path that the branch adds, with one that the base has gained and that is the same where case or Unicode
    /// form is ignored. Neither tree holds both, but their merge would.
    pub(super) fn collisions_with_base(&self, differences: &[Difference]) -> Result<Vec<(RepoPath, RepoPath)>> {
        let mut folders = BTreeSet::new();
        for added in differences.iter().filter(|it| it.old.is_none() && self.base != self.fork) {
            added.path.components().fold(RepoPath::default(), |folder, name| {
                let below = folder.join(name);
                folders.insert(folder);
                below
            });
        }
        let mut found = Vec::new();
        for folder in folders {
            let at = |id| match folder.as_bytes() {
                [] => Ok(Some(Item { kind: Kind::Folder, id })),
                _ => self.find(id, &folder),
            };
            let (base, fork) = (at(self.base)?, at(self.fork)?);
            if base == fork {
                continue;
            }
            let read = |item| self.objects.folder(item);
            let (base, fork, head) = (read(base)?, read(fork)?, read(at(self.head)?)?);
            let is_new = |name: &[u8]| fork.get(name).is_none();
            let added: Vec<&[u8]> = head.unlike(&fork).map(|(name, _)| name).filter(|name| is_new(name)).collect();
            let pairs = collisions(&added, &base).filter(|(_, gained)| is_new(gained));
            found.extend(pairs.map(|(added, gained)| (folder.join(added), folder.join(gained))));
        }
        Ok(found)
    }

    fn tree(&self, id: GitId) -> Result<Arc<Tree>> {
        let mut cache = self.cache.borrow_mut();
        if let Some(tree) = cache.trees.get(&id) {
            return Ok(Arc::clone(tree));
        }
        if cache.entries >= MAX_CACHED_ENTRIES {
            *cache = Cache::default();
        }
        let tree = self.objects.tree(id)?;
        cache.entries += tree.iter().len();
        cache.trees.insert(id, Arc::clone(&tree));
        Ok(tree)
    }
}

impl Files for Trees {
    fn read(&self, side: Side, path: &RepoPath, max_bytes: usize) -> std::result::Result<Node, Unreadable> {
        let Some(Item { kind, id }) = self.find(self.root(side), path)? else { return Ok(Node::Absent) };
        Ok(match kind {
            Kind::File => self.objects.small_blob(id, max_bytes)?.map_or(Node::TooLarge, Node::File),
            Kind::Executable => self.objects.small_blob(id, max_bytes)?.map_or(Node::TooLarge, Node::Executable),
            Kind::Link | Kind::Submodule => Node::LinkOrSubmodule,
            Kind::Folder => Node::Folder,
        })
    }

    fn list(&self, side: Side, folder: &RepoPath) -> std::result::Result<Vec<RepoPath>, Unreadable> {
        let Some(found) = self.find(self.root(side), folder)?.filter(|item| item.is_folder()) else {
            return Ok(Vec::new());
        };
        Ok(self.tree(found.id)?.names().map(|name| folder.join(name)).collect())
    }

    fn was_on_base_since(&self, commit: GitId, path: &RepoPath) -> std::result::Result<bool, Unreadable> {
        // A commit that this clone lacks is not in the base's history, or lies beyond what the clone has of it.
        if commit == self.base_commit || !self.objects.exists(commit) {
            return Ok(false);
        }
        for gained in self.objects.divergence(&[self.base_commit], &[commit])?.ours {
            if self.find(gained.tree, path)?.is_some() {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
