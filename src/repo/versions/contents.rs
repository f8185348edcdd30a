//! Every version and signature that the policy's branch has ever held.
//!
//! Each object is read once, however many names and commits junk gives it, and nothing here has a limit that junk
//! could reach. So junk costs time in proportion to what was pushed, and blocks nothing.

use std::{
    collections::{HashMap, HashSet},
    sync::{Arc, OnceLock},
};

use super::branch::{APPROVALS, PUBLISHED, VERSIONS, small_file};
use crate::{
    gate::Unreadable,
    git::{self, Commit, Item, Objects, Tree},
    names::{Digest, GitId},
    policy::Policy,
    record::SignedPolicyApproval,
    succession::{ChainFault, PolicyOutline, PolicyStore},
};

/// How many versions of a folder one thread compares in a row.
const RUN: usize = 8;
/// The versions that are outlined ahead come to no more than this, since any writer can add some.
const MAX_OUTLINED_BYTES: usize = 8 << 20;

pub struct BranchContents {
    objects: Objects,
    texts: HashMap<Digest, Item>,
    outlines: HashMap<Digest, PolicyOutline>,
    /// By the version that each names as the previous one.
    approvals: HashMap<Digest, Vec<SignedPolicyApproval>>,
    /// The record in each file of signatures.
    records: HashMap<Item, Digest>,
    commits: Vec<Commit>,
    /// The commits that add each record. Only a version with a spare signature needs them.
    additions: OnceLock<git::Result<HashMap<Digest, Vec<GitId>>>>,
}

/// The versions of one folder, and the one that it had at the checkpoint.
#[derive(Default)]
struct FolderHistory {
    before: Option<Item>,
    versions: Vec<GitId>,
}

impl BranchContents {
    /// Reads the history of `tips`, less all that a commit had at or before `checkpoint`.
    pub(super) fn read(objects: &Objects, tips: &[GitId], checkpoint: Option<GitId>) -> Result<Self, ChainFault> {
        let read = |objects: &Objects| {
            let checkpoint = checkpoint.and_then(|commit| objects.commit(commit).ok());
            let (mut contents, roots, top) = Self::approvals_since(objects, tips, checkpoint.as_ref())?;
            let texts = objects.map(&text_files(objects, &roots, &top)?, |objects, &item| {
                small_file(objects, item, Policy::MAX_BYTES).map(|text| text.map(|text| (Digest::of(text), item)))
            })?;
            contents.texts = texts.into_iter().flatten().collect();
            git::Result::Ok(contents)
        };
        Ok(read(&objects.abridging()).map_err(Unreadable::from)?)
    }

    /// Like [`Self::read`], with every signature, but only the versions that a tip still has. A version is known by its
    /// digest, so one that is found there needs no search. They are outlined while the signatures are sought.
    pub(super) fn read_with_present_versions(
        objects: &Objects,
        tips: &[GitId],
        checkpoint: Option<GitId>,
    ) -> Result<Self, ChainFault> {
        let objects = objects.abridging();
        let checkpoint = checkpoint.and_then(|commit| objects.commit(commit).ok());
        let (approvals, versions) = objects.both(
            |objects| Self::approvals_since(objects, tips, checkpoint.as_ref()),
            |objects| Self::versions_at(objects, tips, checkpoint.as_ref()),
        );
        let (contents, ..) = approvals.map_err(Unreadable::from)?;
        // A version that cannot be read is then missing, and the full search says why.
        let (texts, outlines) = versions.unwrap_or_default();
        Ok(Self { texts, outlines, ..contents })
    }

    fn versions_at(objects: &Objects, tips: &[GitId], checkpoint: Option<&Commit>) -> git::Result<OutlinedTexts> {
        let versions = tips.iter().map(|tip| Ok(objects.commit(*tip)?.tree)).collect::<git::Result<_>>()?;
        let roots = FolderHistory { before: checkpoint.map(root_of), versions };
        let (mut texts, mut outlines) = OutlinedTexts::default();
        let mut bytes = 0;
        for item in text_files(objects, &roots, &roots.entries(objects, &is_ours)?)? {
            let Some(text) = small_file(objects, item, Policy::MAX_BYTES)? else { continue };
            let digest = Digest::of(&text);
            bytes += text.len();
            texts.insert(digest, item);
            let outline = (bytes <= MAX_OUTLINED_BYTES).then(|| PolicyOutline::read(&text)).flatten();
            outlines.extend(outline.map(|outline| (digest, outline)));
        }
        Ok((texts, outlines))
    }

    /// It comes with the root folder's history, and what that has held.
    fn approvals_since(
        objects: &Objects,
        tips: &[GitId],
        checkpoint: Option<&Commit>,
    ) -> git::Result<(Self, FolderHistory, Entries)> {
        let commits = objects.divergence(tips, checkpoint.map(|commit| commit.id).as_slice())?.ours;
        let roots = FolderHistory {
            before: checkpoint.map(root_of),
            // Oldest first, the order in which a pack's deltas tend to build on each other.
            versions: commits.iter().rev().map(|commit| commit.tree).collect(),
        };
        let top = roots.entries(objects, &is_ours)?;
        let approval_files = roots.below(objects, APPROVALS.as_bytes(), &top)?.files(objects, b".json")?;
        let opened = objects.map(&approval_files, |objects, &item| {
            let envelope = small_file(objects, item, SignedPolicyApproval::MAX_BYTES);
            envelope.map(|bytes| SignedPolicyApproval::open(bytes?).ok().filter(|it| it.record().verified().is_some()))
        })?;
        let records = approval_files.iter().zip(&opened);
        let records = records.filter_map(|(item, approval)| Some((*item, approval.as_ref()?.record().id()))).collect();
        let mut contents = Self { records, commits, ..Self::none(objects) };
        opened.into_iter().flatten().for_each(|approval| contents.assume(approval));
        Ok((contents, roots, top))
    }

    /// What a clone without the branch has.
    pub(super) fn none(objects: &Objects) -> Self {
        Self {
            objects: objects.clone(),
            texts: HashMap::new(),
            outlines: HashMap::new(),
            approvals: HashMap::new(),
            records: HashMap::new(),
            commits: Vec::new(),
            additions: OnceLock::new(),
        }
    }

    /// How many commits and files it took.
    pub(super) fn objects_read(&self) -> usize {
        self.commits.len() + self.texts.len() + self.records.len()
    }

    fn find_additions(&self) -> git::Result<HashMap<Digest, Vec<GitId>>> {
        let added = self.objects.map(&self.commits, |objects, commit| {
            let parent = commit.parents.first().map(|parent| objects.commit(*parent)).transpose()?;
            let roots = FolderHistory { before: parent.as_ref().map(root_of), versions: vec![commit.tree] };
            let top = roots.entries(objects, &|name| name == APPROVALS.as_bytes())?;
            roots.below(objects, APPROVALS.as_bytes(), &top)?.files(objects, b".json")
        })?;
        let mut additions: HashMap<Digest, Vec<GitId>> = HashMap::new();
        for (commit, files) in self.commits.iter().zip(added) {
            for record in files.iter().filter_map(|file| self.records.get(file)) {
                additions.entry(*record).or_default().push(commit.id);
            }
        }
        Ok(additions)
    }

    /// Counts a signature as if it were on the branch.
    pub fn assume(&mut self, approval: SignedPolicyApproval) {
        self.approvals.entry(approval.record().unverified().previous).or_default().push(approval);
    }

    /// The digest of every file that lies where versions do, whatever it holds.
    pub fn digests(&self) -> impl Iterator<Item = Digest> {
        self.texts.keys().copied()
    }

    /// The versions that some signature claims to follow.
    pub(super) fn followed(&self) -> impl Iterator<Item = Digest> {
        self.approvals.keys().copied()
    }
}

impl PolicyStore for BranchContents {
    fn text(&self, version: Digest) -> Result<Option<Vec<u8>>, Unreadable> {
        Ok(self.texts.get(&version).map(|item| self.objects.blob(item.id)).transpose()?)
    }

    fn outline(&self, version: Digest) -> Option<&PolicyOutline> {
        self.outlines.get(&version)
    }

    fn approvals_after(&self, version: Digest) -> &[SignedPolicyApproval] {
        self.approvals.get(&version).map_or(&[], Vec::as_slice)
    }

    fn came_before(&self, earlier: Digest, later: Digest) -> Result<bool, Unreadable> {
        let additions = self.additions.get_or_init(|| self.find_additions()).as_ref().map_err(Clone::clone)?;
        let (Some(earlier), Some(later)) = (additions.get(&earlier), additions.get(&later)) else { return Ok(false) };
        for &commit in later {
            let mut is_after = false;
            for &other in earlier.iter().filter(|other| **other != commit) {
                is_after = is_after || self.objects.is_ancestor(other, commit)?;
            }
            if !is_after {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

fn is_ours(name: &[u8]) -> bool {
    [PUBLISHED, VERSIONS, APPROVALS].iter().any(|known| known.as_bytes() == name)
}

/// The files that lie where versions do, given the `top` entries of the `roots`.
fn text_files(objects: &Objects, roots: &FolderHistory, top: &Entries) -> git::Result<Vec<Item>> {
    let published = top.get(PUBLISHED.as_bytes()).cloned().unwrap_or_default();
    Ok([published, roots.below(objects, VERSIONS.as_bytes(), top)?.files(objects, b".toml")?].concat())
}

fn root_of(commit: &Commit) -> Item {
    Item { kind: git::ItemKind::Folder, id: commit.tree }
}

type OutlinedTexts = (HashMap<Digest, Item>, HashMap<Digest, PolicyOutline>);

/// What each name has stood for.
type Entries = HashMap<Vec<u8>, Vec<Item>>;

impl FolderHistory {
    /// The entries that are `wanted`, and that the folder did not have at the checkpoint.
    fn entries(&self, objects: &Objects, wanted: &(dyn Fn(&[u8]) -> bool + Sync)) -> git::Result<Entries> {
        let mut seen = HashSet::new();
        let versions: Vec<GitId> = self.versions.iter().copied().filter(|version| seen.insert(*version)).collect();
        let before = if versions.is_empty() { Arc::<Tree>::default() } else { objects.folder(self.before)? };
        let found = objects.map(&versions.chunks(RUN).collect::<Vec<_>>(), |objects, run| {
            let (mut previous, mut found) = (Arc::clone(&before), Vec::new());
            for version in *run {
                let tree = objects.tree(*version)?;
                let new = tree.unlike(&previous).filter(|(name, item)| wanted(name) && before.get(name) != Some(*item));
                found.extend(new.map(|(name, item)| (name.to_vec(), item)));
                previous = tree;
            }
            git::Result::Ok(found)
        })?;
        let (mut entries, mut seen) = (Entries::new(), HashSet::new());
        for (name, item) in found.into_iter().flatten().filter(|entry| seen.insert(entry.clone())) {
            entries.entry(name).or_default().push(item);
        }
        Ok(entries)
    }

    fn below(&self, objects: &Objects, name: &[u8], entries: &Entries) -> git::Result<Self> {
        let folders = entries.get(name).into_iter().flatten().filter(|item| item.is_folder());
        Ok(Self { before: objects.folder(self.before)?.get(name), versions: folders.map(|item| item.id).collect() })
    }

    /// The distinct files that its shards have had.
    fn files(&self, objects: &Objects, extension: &[u8]) -> git::Result<Vec<Item>> {
        let shards = self.entries(objects, &|name| matches!(name, [b'0'..=b'9' | b'a'..=b'f']))?;
        let mut files = HashSet::new();
        for name in shards.keys() {
            let entries = self.below(objects, name, &shards)?.entries(objects, &|name| name.ends_with(extension))?;
            files.extend(entries.into_values().flatten());
        }
        Ok(files.into_iter().collect())
    }
}
