//! The policy's branch in one clone: its tips, and adding to it.

use std::fs;

use super::rewind::{lost_tips, note_seen};
use crate::{
    Error, Result,
    git::{self, Item, ItemKind, Objects, Repo},
    ledger,
    names::{Digest, GitId, RepoPath, Timestamp},
    policy::Policy,
    succession::ChainFault,
};

pub const BRANCH: &str = ledger::POLICY_BRANCH;
pub(super) const LOCAL_REF: &str = "refs/heads/countersign-policy";
pub(super) const PUBLISHED: &str = "policy.toml";
pub(super) const VERSIONS: &str = "versions";
pub(super) const APPROVALS: &str = "approvals";
const PROPOSE: &str = "Propose a version of the policy";
/// How many names the path of a version or a signature has.
const FILE_DEPTH: usize = 3;
/// In the clone's own folder, this file says that Countersign made the local branch.
const OWN_MARK: &str = "policy-branch";
/// In the same folder, this file lists the versions that were proposed in this clone.
const OWN_PROPOSALS: &str = "proposals";

/// The branch's tips at the moment it was opened.
#[derive(Debug, Clone, Default)]
pub struct PolicyBranch {
    /// The local branch's, each remote's, and those that a remote has lost. Every one is read, so none can hide what another has.
    tips: Vec<GitId>,
    /// The one that stands for the forge's branch. Without it, the branch is missing.
    shared: Option<GitId>,
    is_shallow: bool,
    was_rewound: bool,
}

impl PolicyBranch {
    pub fn of(repo: &Repo) -> git::Result<Self> {
        let (mut tracked, mut lost) = (Vec::new(), Vec::new());
        for remote in ledger::remotes(repo) {
            let tip = repo.ref_target(&tracking_ref(&remote))?;
            lost.extend(lost_tips(repo, &remote, tip)?);
            tracked.push(tip);
        }
        let local = repo.ref_target(LOCAL_REF)?;
        let shared = tracked.first().copied().flatten().or_else(|| local.filter(|_| is_own(repo)));
        let was_rewound = !lost.is_empty();
        let mut tips: Vec<GitId> = tracked.into_iter().flatten().chain(local).chain(lost).collect();
        tips.sort();
        tips.dedup();
        Ok(Self { tips, shared, is_shallow: repo.is_shallow(), was_rewound })
    }

    /// Whether a remote's branch lacks a commit that this clone has seen on it.
    pub fn was_rewound(&self) -> bool {
        self.was_rewound
    }

    /// Keeps only these as the clone's own proposals.
    pub fn keep_own_proposals(repo: &Repo, versions: &[Digest]) {
        let list = String::from_iter(versions.iter().map(|version| format!("{version}\n")));
        drop(fs::write(repo.shared_dir().join(OWN_PROPOSALS), list));
    }

    /// The versions that were proposed in this clone. It only decides who is told what became of them.
    pub fn own_proposals(repo: &Repo) -> Vec<Digest> {
        let listed = fs::read_to_string(repo.shared_dir().join(OWN_PROPOSALS)).unwrap_or_default();
        listed.lines().filter_map(|line| line.parse().ok()).collect()
    }

    pub fn exists(&self) -> bool {
        self.shared.is_some()
    }

    pub(super) fn tips(&self) -> std::result::Result<&[GitId], ChainFault> {
        self.shared.map(|_| &self.tips[..]).ok_or(ChainFault::BranchMissing)
    }

    pub(super) fn is_shallow(&self) -> bool {
        self.is_shallow
    }

    /// What `policy.toml` holds. Any writer could have put it there.
    pub fn published(&self, objects: &Objects) -> git::Result<Option<Vec<u8>>> {
        self.shared.map_or(Ok(None), |tip| text_at(objects, tip, &RepoPath::new(PUBLISHED)))
    }

    /// A version's bytes, if a tip still has them where they were put.
    pub(super) fn present(&self, objects: &Objects, version: Digest) -> git::Result<Option<Vec<u8>>> {
        for path in [path_of(VERSIONS, version, "toml"), RepoPath::new(PUBLISHED)] {
            for &tip in &self.tips {
                if let Some(text) = text_at(objects, tip, &path)?.filter(|text| Digest::of(text) == version) {
                    return Ok(Some(text));
                }
            }
        }
        Ok(None)
    }

    /// Whether this clone has added something that the default remote lacked when it was last fetched.
    pub fn is_ahead(repo: &Repo) -> git::Result<bool> {
        let (Some(remote), Some(local)) = (repo.default_remote(), repo.ref_target(LOCAL_REF)?) else {
            return Ok(false);
        };
        let tracked = repo.ref_target(&tracking_ref(&remote))?;
        Ok(is_own(repo) && !tracked.map_or(Ok(false), |tip| repo.objects().abridging().is_ancestor(local, tip))?)
    }

    /// Puts a version on the branch as the one to pin, and starts the branch if there is none.
    pub fn publish(repo: &Repo, text: &[u8], now: Timestamp) -> Result<()> {
        let files = |_| Ok(vec![version_file(text.to_vec()), (RepoPath::new(PUBLISHED), text.to_vec())]);
        append(repo, "Publish the policy", now, files)
    }

    /// Adds a proposal, and returns it. `stamp` makes its text, given the commit that it will follow.
    pub fn propose(
        repo: &Repo,
        previous: &[u8],
        now: Timestamp,
        stamp: impl FnOnce(GitId) -> Result<Vec<u8>>,
    ) -> Result<Vec<u8>> {
        let mut text = Vec::new();
        append(repo, PROPOSE, now, |parent| {
            text = stamp(parent.ok_or(ChainFault::BranchMissing)?)?;
            Ok(vec![version_file(previous.to_vec()), version_file(text.clone())])
        })?;
        Self::keep_own_proposals(repo, &[Self::own_proposals(repo), vec![Digest::of(&text)]].concat());
        Ok(text)
    }

    /// A commit that adds a proposal, and the version before it, to `tip`. No branch has it yet.
    pub(crate) fn proposal_after(repo: &Repo, tip: GitId, texts: [&[u8]; 2], now: Timestamp) -> Result<GitId> {
        commit(repo, Some(tip), texts.map(|text| version_file(text.to_vec())).into(), PROPOSE, now)
    }

    pub fn add_approval(repo: &Repo, envelope: &[u8], now: Timestamp) -> Result<()> {
        let file = (path_of(APPROVALS, Digest::of(envelope), "json"), envelope.to_vec());
        append(repo, "Approve a version of the policy", now, |_| Ok(vec![file]))
    }
}

/// Whether the local branch may stand for the forge's. A pull request's branch can have any name, and an old history.
pub(super) fn is_own(repo: &Repo) -> bool {
    let has_no_upstream = || repo.default_remote().is_none() && repo.current_branch().as_deref() != Some(BRANCH);
    repo.root().is_none() || repo.shared_dir().join(OWN_MARK).exists() || has_no_upstream()
}

/// Call it only while holding [`Repo::lock`].
pub(super) fn move_local(repo: &Repo, from: Option<GitId>, to: GitId) -> Result<()> {
    if from != Some(to) {
        repo.move_ref(LOCAL_REF, from, to)?;
    }
    let folder = repo.shared_dir();
    let marked = fs::create_dir_all(&folder).and_then(|()| fs::write(folder.join(OWN_MARK), ""));
    marked.map_err(|error| Error::cannot(format!("{}: {error}", folder.display())))
}

fn append(
    repo: &Repo,
    message: &str,
    now: Timestamp,
    files: impl FnOnce(Option<GitId>) -> Result<Vec<(RepoPath, Vec<u8>)>>,
) -> Result<()> {
    let _lock = repo.lock()?;
    let local = repo.ref_target(LOCAL_REF)?;
    let remote = ledger::remotes(repo).into_iter().next().unwrap_or_default();
    let tracked = repo.ref_target(&tracking_ref(&remote))?;
    let lost = Vec::from_iter(lost_tips(repo, &remote, tracked)?);
    let parent = combine(repo, local, tracked, &lost, now)?;
    move_local(repo, local, commit(repo, parent, files(parent)?, message, now)?)?;
    Ok(tracked.filter(|_| lost.is_empty()).map_or(Ok(()), |tip| note_seen(repo, &remote, tip))?)
}

fn commit(
    repo: &Repo,
    parent: Option<GitId>,
    files: Vec<(RepoPath, Vec<u8>)>,
    message: &str,
    now: Timestamp,
) -> Result<GitId> {
    let mut items = Vec::new();
    for (path, bytes) in files {
        items.push((path, Item { kind: ItemKind::File, id: repo.write_blob(&bytes)? }));
    }
    Ok(ledger::commit_files(repo, parent, &items, message, now)?)
}

/// A commit that has all of the remote's history, what that has `lost`, and this clone's files.
///
/// What was never pushed goes on top, with no merge, so that the history shows which signature arrived first.
pub(super) fn combine(
    repo: &Repo,
    ours: Option<GitId>,
    theirs: Option<GitId>,
    lost: &[GitId],
    now: Timestamp,
) -> Result<Option<GitId>> {
    let shared = lost.iter().try_fold(theirs, |shared, &tip| union(repo, Some(tip), shared, true, now))?;
    let may_be_elsewhere = !lost.is_empty() || repo.remotes().len() > 1;
    union(repo, ours, shared, may_be_elsewhere, now)
}

/// A commit that has the files of both. Those are named by their digests, so only `policy.toml` could conflict: it is
/// theirs, unless only our side has changed it.
fn union(
    repo: &Repo,
    ours: Option<GitId>,
    theirs: Option<GitId>,
    keeps_our_history: bool,
    now: Timestamp,
) -> Result<Option<GitId>> {
    let objects = &repo.objects().abridging();
    let (Some(ours), Some(theirs)) = (ours, theirs) else { return Ok(ours.or(theirs)) };
    let bases = objects.divergence(&[ours], &[theirs]).and_then(|parted| parted.merge_bases(objects))?;
    match bases[..] {
        [base] if base == theirs => return Ok(Some(ours)),
        [base] if base == ours => return Ok(Some(theirs)),
        _ => {}
    }
    let path = RepoPath::new(PUBLISHED);
    let mut lacking = ledger::lacking_in(objects, theirs, ours, FILE_DEPTH)?;
    let before = bases.first().map(|base| item_at(objects, *base, &path)).transpose()?.flatten();
    if item_at(objects, theirs, &path)? == before {
        lacking.extend(item_at(objects, ours, &path)?.map(|item| (path, item)));
    }
    if !keeps_our_history {
        return Ok(Some(ledger::commit_files(repo, Some(theirs), &lacking, "Add versions and approvals", now)?));
    }
    let tree = repo.write_tree(objects.commit(theirs)?.tree, &lacking)?;
    Ok(Some(repo.write_commit(tree, &[theirs, ours], "Merge the policy's branches", now)?))
}

pub(super) fn tracking_ref(remote: &str) -> String {
    ledger::tracking_ref_of(remote, BRANCH)
}

fn version_file(text: Vec<u8>) -> (RepoPath, Vec<u8>) {
    (path_of(VERSIONS, Digest::of(&text), "toml"), text)
}

fn path_of(folder: &str, digest: Digest, extension: &str) -> RepoPath {
    RepoPath::new(format!("{folder}/{digest:.1}/{digest}.{extension}"))
}

pub(super) fn item_at(objects: &Objects, commit: GitId, path: &RepoPath) -> git::Result<Option<Item>> {
    let objects = objects.abridging();
    let mut item = Some(Item { kind: ItemKind::Folder, id: objects.commit(commit)?.tree });
    for name in path.components() {
        item = objects.folder(item)?.get(name);
    }
    Ok(item)
}

fn text_at(objects: &Objects, commit: GitId, path: &RepoPath) -> git::Result<Option<Vec<u8>>> {
    item_at(objects, commit, path)?.map_or(Ok(None), |item| small_file(objects, item, Policy::MAX_BYTES))
}

/// `None` for junk: anything but a plain file of at most that size. One that is too large is not even inflated.
pub(super) fn small_file(objects: &Objects, item: Item, max_bytes: usize) -> git::Result<Option<Vec<u8>>> {
    if !matches!(item.kind, ItemKind::File | ItemKind::Executable) || objects.size(item.id)? > max_bytes as u64 {
        return Ok(None);
    }
    Ok(objects.file(item.id, max_bytes)?.ok())
}
