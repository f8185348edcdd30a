//! A server's bare copy of one remote. It holds nothing that the remote lacks, so it can be deleted at any time.

use std::{
    collections::{BTreeMap, BTreeSet},
    ffi::OsString,
    fs,
    path::{Path, PathBuf},
    sync::{Mutex, PoisonError},
    time::{Duration, Instant},
};

use super::{
    BRANCH, LOCAL_REF, POLICY_BRANCH, RECORD_DEPTH, SyncError, Synced, commit_files,
    difference::added,
    record_items,
    remote::{FETCH, Remote, without_credentials},
    tracking_ref_of,
};
use crate::{
    Error, Result,
    gate::Side,
    git::{self, Item, ItemKind, Repo, Trees, program},
    names::{Digest, GitId, RepoPath, Slug, Timestamp},
    record::Sealed,
    versions::PolicyBranch,
};

const REMOTE: &str = "origin";
/// Holds a ref for each commit that is on no branch, named by its id.
const APART: &str = "refs/countersign/apart/";
/// A `git` that is still running after this long is stuck on the network.
const PATIENCE: Duration = Duration::from_secs(60);
/// The first fetch brings the whole history.
const PATIENCE_TO_CLONE: Duration = Duration::from_secs(60 * 60);
/// Each lost race means that another writer's push landed.
const MAX_ATTEMPTS: usize = 20;
const MAX_FAILURES_IN_PLACE: usize = 3;
/// A file's name has at most 255 bytes, and git adds `.lock`.
const MAX_STORABLE_NAME_BYTES: usize = 250;
/// More names might not fit on a command line.
const MAX_FETCHED_BY_NAME: usize = 32;
/// An open repository finds new packs, but has room for only so many.
const SHARED_FOR: Duration = Duration::from_secs(2);
const MAX_SHARED_TEXT_BYTES: usize = 16 << 20;

pub struct Mirror {
    folder: PathBuf,
    url: String,
    environment: Vec<(OsString, OsString)>,
    /// What readers share, and when it was opened.
    opened: Mutex<Option<(Repo, Instant)>>,
}

/// The tip of each of the remote's branches, by its short name.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct RemoteBranches(BTreeMap<String, GitId>);

impl Mirror {
    /// It will be kept below `data`. `git` gets `environment`, from which it must find its credential.
    pub fn new(data: &Path, url: &str, mut environment: Vec<(OsString, OsString)>) -> Result<Self> {
        if url.starts_with("http") && without_credentials(url) != url {
            return Err(Error::cannot(format!(
                "{}: a credential in the address would show in the list of processes. Give it to git with a \
                 credential helper",
                without_credentials(url)
            )));
        }
        // Git runs in the mirror, so a relative path would lead elsewhere.
        let url = fs::canonicalize(url).map_or_else(|_| url.into(), |path| path.display().to_string());
        let folder = std::path::absolute(data.join(format!("{}.git", Digest::of(&url).short())));
        environment.push(("GIT_TERMINAL_PROMPT".into(), "0".into()));
        Ok(Self { folder: folder.map_err(Error::cannot)?, url, environment, opened: Mutex::default() })
    }

    /// It fails until the first [`Self::refresh`] has made the mirror.
    pub fn repo(&self) -> git::Result<Repo> {
        let named = ("GIT_DIR".into(), self.folder.clone().into());
        Repo::open(&self.folder, self.environment.iter().cloned().chain([named]).collect())
    }

    /// Like [`Self::repo`], for one of many readers at once. Each would otherwise map every pack again.
    pub fn shared_repo(&self) -> git::Result<Repo> {
        let mut opened = self.opened.lock().unwrap_or_else(PoisonError::into_inner);
        let recent = opened.take().filter(|(_, at)| at.elapsed() < SHARED_FOR);
        let recent = recent.map_or_else(|| self.repo().map(|repo| (repo, Instant::now())), Ok)?;
        Ok(opened.insert(recent).0.for_another_thread())
    }

    /// Fetches whatever differs from `known`, which is `None` the first time. Returns `None` if nothing does.
    pub fn refresh(&self, known: Option<&RemoteBranches>, now: Timestamp) -> Result<Option<RemoteBranches>> {
        let listed = self.list(&["--heads"])?;
        let branches = listed.lines().filter_map(|line| line.split_once("\trefs/heads/"));
        let branches = branches.filter(|(_, name)| *name != "HEAD");
        let theirs = RemoteBranches(branches.filter_map(|(id, name)| Some((name.into(), id.parse().ok()?))).collect());
        if known == Some(&theirs) {
            return Ok(None);
        }
        let repo = if known.is_none() { self.create(&theirs)? } else { self.repo()? };
        let remote = self.remote(&repo)?.within(if known.is_none() { PATIENCE_TO_CLONE } else { PATIENCE });
        // The policy comes first, so that no failure to fetch a branch can hold back a revocation.
        if known.is_none_or(|it| (it.ledger(), it.policy()) != (theirs.ledger(), theirs.policy())) {
            Synced::with(&repo, &remote, true, now)?;
        }
        let mut outcome = Ok(());
        if known.is_none_or(|known| !known.has_same_work(&theirs)) {
            let _lock = repo.lock()?;
            outcome = fetch_work(&repo, &remote, &theirs);
        }
        let fetched = RemoteBranches::in_mirror(&repo)?;
        // Any writer can name a branch so that git fails to store it. Git still brings the others.
        if outcome.is_err() && !fetched.storable().eq(theirs.storable()) {
            outcome?;
        }
        Ok(Some(fetched))
    }

    /// `known` with the policy's branch as it is here, if that differs. A refresh can bring it, and then fail.
    pub fn with_fetched_policy(&self, known: &RemoteBranches) -> Option<RemoteBranches> {
        let tip = self.repo().ok()?.ref_target(&tracking_ref_of(REMOTE, POLICY_BRANCH)).ok()??;
        let mut next = known.clone();
        (next.0.insert(POLICY_BRANCH.into(), tip) != Some(tip)).then_some(next)
    }

    /// Adds records to the remote's ledger, and returns its new tip. They reach the mirror's own ledger only once the
    /// remote has them, so that a record which was reported as failed is neither shown nor pushed later.
    pub fn publish(&self, records: &[Sealed], message: &str, now: Timestamp) -> Result<GitId> {
        let repo = self.repo()?;
        let (remote, mut attempts, mut failures_in_place) = (self.remote(&repo)?, 0, 0);
        let theirs = || repo.ref_target(&tracking_ref_of(REMOTE, BRANCH));
        loop {
            let lock = repo.lock()?;
            let (ours, before) = (repo.ref_target(LOCAL_REF)?, theirs()?);
            let tip = commit_files(&repo, ours, &record_items(&repo, records)?, message, now)?;
            let Err(failure) = (if Some(tip) == before { Ok(()) } else { remote.push(tip) }) else {
                repo.set_ref(LOCAL_REF, tip)?;
                return Ok(tip);
            };
            drop(lock);
            // A push can fail after the remote has taken it, and this fetch then shows that it did.
            Synced::with(&repo, &remote, true, now)?;
            attempts += 1;
            failures_in_place = if theirs()? == before { failures_in_place + 1 } else { 0 };
            if attempts == MAX_ATTEMPTS || failures_in_place == MAX_FAILURES_IN_PLACE {
                return Err(failure.into());
            }
        }
    }

    /// Changes a text that the remote keeps in the ref `name`, with no history. If another writer was first, `edit` is
    /// given their text.
    pub fn edit_shared_text(&self, name: &str, now: Timestamp, mut edit: impl FnMut(&str) -> String) -> Result<()> {
        let (repo, path) = (self.repo()?, RepoPath::new("text"));
        let (remote, objects, mut failure) = (self.remote(&repo)?, repo.objects(), None);
        for _ in 0..MAX_ATTEMPTS {
            // A pattern may match nothing without failing.
            remote.git("fetch", &[&FETCH[..], &["--", REMOTE, &format!("+{name}*:{name}*")]].concat())?;
            let before = repo.ref_target(name)?;
            match failure.take() {
                Some((seen, _, failure)) if seen == before => return Err(failure),
                // A push can fail after the remote has taken it.
                Some((_, pushed, _)) if Some(pushed) == before => return Ok(()),
                _ => {}
            }
            let trees = before.map(|commit| Trees::of_commit(objects, commit)).transpose()?;
            let file = trees.map(|trees| trees.find(trees.root(Side::Head), &path)).transpose()?.flatten();
            let old = file.map(|file| objects.small_blob(file.id, MAX_SHARED_TEXT_BYTES)).transpose()?.flatten();
            let new = edit(&String::from_utf8_lossy(old.as_deref().unwrap_or_default()));
            if old.unwrap_or_default() == new.as_bytes() {
                return Ok(());
            }
            // Two copies that wrote the very same commit would both be told that they had won.
            let message = format!("Note {:x}", getrandom::u64().map_err(Error::cannot)?);
            let file = Item { kind: ItemKind::File, id: repo.write_blob(new.as_bytes())? };
            let commit = commit_files(&repo, None, &[(path.clone(), file)], &message, now)?;
            let lease = format!("--force-with-lease={name}:{}", before.map(|id| id.to_string()).unwrap_or_default());
            match remote.git("push", &["push", "--no-follow-tags", &lease, "--", REMOTE, &format!("{commit}:{name}")]) {
                Ok(_) => return Ok(()),
                Err(refused) => failure = Some((before, commit, refused.into())),
            }
        }
        Err(Error::cannot(format!("{name} keeps changing")))
    }

    /// Adds a version of the policy to the remote's branch, unless that has moved on from `tip`. The mirror has it only
    /// once the remote does.
    pub fn propose(&self, tip: GitId, previous: &[u8], text: &[u8], now: Timestamp) -> Result<()> {
        let repo = self.repo()?;
        let _lock = repo.lock()?;
        let commit = PolicyBranch::proposal_after(&repo, tip, [previous, text], now)?;
        Ok(self.remote(&repo)?.push_branch(POLICY_BRANCH, commit, &[])?)
    }

    /// Keeps these commits and no others apart from the branches, so that nothing takes a fork's work for the team's.
    /// Each comes with the name to ask the remote for. Returns how it went for each one that was missing.
    pub fn keep_apart(
        &self,
        wanted: &BTreeMap<GitId, String>,
    ) -> Result<Vec<(GitId, std::result::Result<(), String>)>> {
        let repo = self.repo()?;
        let remote = self.remote(&repo)?;
        for (name, commit) in repo.refs_below(APART)? {
            if !wanted.contains_key(&commit) || name != format!("{APART}{commit}") {
                let _lock = repo.lock()?;
                remote.git("update-ref", &["update-ref", "-d", &name])?;
            }
        }
        let fetch = |commits: &[(&GitId, &String)]| {
            let refspecs = Vec::from_iter(commits.iter().map(|(commit, name)| format!("+{name}:{APART}{commit}")));
            let refspecs = Vec::from_iter(refspecs.iter().map(String::as_str));
            remote.git("fetch", &[&FETCH[..], &["--", REMOTE], &refspecs].concat()).map_err(|cause| cause.to_string())
        };
        let missing = Vec::from_iter(wanted.iter().filter(|(commit, _)| !Self::keeps_apart(&repo, **commit)));
        let mut outcomes = Vec::new();
        for batch in missing.chunks(100) {
            // One name that the remote lacks fails a whole fetch.
            let is_fetched = batch.len() > 1 && fetch(batch).is_ok();
            for &(commit, name) in batch {
                let fetched = if is_fetched { Ok(()) } else { fetch(&[(commit, name)]).map(drop) };
                let is_there = || Self::keeps_apart(&repo, *commit).then_some(());
                outcomes.push((*commit, fetched.and_then(|()| is_there().ok_or(format!("{name} is another commit")))));
            }
        }
        Ok(outcomes)
    }

    pub fn keeps_apart(repo: &Repo, commit: GitId) -> bool {
        repo.ref_target(&format!("{APART}{commit}")).is_ok_and(|target| target == Some(commit))
    }

    /// Packs what fetching has piled up, and follows a change of the remote's default branch.
    pub fn maintain(&self) -> Result<()> {
        let repo = self.repo()?;
        self.follow_default_branch(&repo)?;
        Ok(self.remote(&repo)?.git("gc", &["-c", "gc.autoDetach=false", "gc", "--auto", "--quiet"]).map(drop)?)
    }

    fn remote<'a>(&'a self, repo: &'a Repo) -> Result<Remote<'a>> {
        Ok(Remote::named(REMOTE, repo, &self.environment)?.within(PATIENCE))
    }

    /// It can be run again on whatever a killed process left.
    fn create(&self, branches: &RemoteBranches) -> Result<Repo> {
        let Some(tip) = branches.0.values().next() else {
            return Err(Error::cannot(format!("{} has no branch yet", without_credentials(&self.url))));
        };
        let format = if tip.to_string().len() == 64 { "--object-format=sha256" } else { "--object-format=sha1" };
        let cannot = |cause| Error::cannot(format!("{}: {cause}", self.folder.display()));
        let mut builder = fs::DirBuilder::new();
        // It holds every branch, which the machine's other users may have no right to read.
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        builder.recursive(true).create(&self.folder).map_err(cannot)?;
        // The lock of `Repo::lock`, which cannot be had that way before there is a repository.
        let lock = fs::File::options().create(true).append(true).open(self.folder.join("countersign-writer"));
        let lock = lock.and_then(|lock| lock.lock().map(|()| lock)).map_err(cannot)?;
        let files = walkdir::WalkDir::new(&self.folder).into_iter().flatten().map(walkdir::DirEntry::into_path);
        files
            .filter(|path| path.extension().is_some_and(|it| it == "lock"))
            .try_for_each(fs::remove_file)
            .map_err(cannot)?;
        let (folder, refspec) = (self.folder.display().to_string(), format!("+refs/heads/*:refs/remotes/{REMOTE}/*"));
        self.git("init", &["-c", "init.defaultRefFormat=files", "init", "--bare", "--template=", format, &folder])?;
        for (key, value) in [("url", &self.url), ("fetch", &refspec)] {
            self.git("config", &["--git-dir", &folder, "config", "--", &format!("remote.{REMOTE}.{key}"), value])?;
        }
        drop(lock);
        let repo = self.repo()?;
        self.follow_default_branch(&repo).map(|()| repo)
    }

    fn follow_default_branch(&self, repo: &Repo) -> Result<()> {
        let listed = self.list(&["--symref"])?;
        let default = listed.lines().find_map(|line| line.strip_prefix("ref: refs/heads/")?.strip_suffix("\tHEAD"));
        let Some(default) = default else { return Ok(()) };
        let [head, default] = ["HEAD", default].map(|name| tracking_ref_of(REMOTE, name));
        let _lock = repo.lock()?;
        Ok(self.remote(repo)?.git("symbolic-ref", &["symbolic-ref", &head, &default]).map(drop)?)
    }

    fn list(&self, options: &[&str]) -> Result<String> {
        self.git("ls-remote", &[&["ls-remote"], options, &["--", &self.url]].concat())
    }

    fn git(&self, action: &'static str, arguments: &[&str]) -> Result<String> {
        let done = program::run_within(program::git_anywhere(&self.environment).args(arguments), Some(PATIENCE));
        let said = |said: git::GitError| SyncError::Mirror { action, said: without_credentials(&said.to_string()) };
        Ok(done.and_then(program::printed).map_err(said)?)
    }
}

/// Fetches only the branches that differ from `theirs`, if those are few.
fn fetch_work(repo: &Repo, remote: &Remote<'_>, theirs: &RemoteBranches) -> Result<()> {
    let ours = RemoteBranches::in_mirror(repo)?;
    let names = BTreeSet::from_iter(ours.storable().chain(theirs.storable()).map(|(name, _)| name.as_str()));
    let differs = |name: &&str| is_work(name) && ours.tip(name) != theirs.tip(name);
    let moved = Vec::from_iter(names.into_iter().filter(differs));
    let default = repo.ref_target(&tracking_ref_of(REMOTE, "HEAD")).unwrap_or_default();
    let held = Vec::from_iter(moved.iter().filter_map(|name| ours.tip(name)).chain(default));
    if (1..=MAX_FETCHED_BY_NAME).contains(&moved.len()) && remote.fetch_branches_starting_with(&moved, &held).is_ok() {
        return Ok(());
    }
    Ok(remote.fetch_other_branches()?)
}

fn is_work(branch: &str) -> bool {
    ![BRANCH, POLICY_BRANCH].contains(&branch)
}

impl RemoteBranches {
    fn in_mirror(repo: &Repo) -> git::Result<Self> {
        let prefix = tracking_ref_of(REMOTE, "");
        let fetched = repo.refs_below(&prefix)?.into_iter();
        Ok(Self(fetched.filter_map(|(name, id)| Some((name.strip_prefix(&prefix)?.into(), id))).collect()))
    }

    /// Those whose names can surely be files beside the mirror's `HEAD`.
    fn storable(&self) -> impl Iterator<Item = (&String, &GitId)> {
        self.0.iter().filter(|(name, _)| name.len() <= MAX_STORABLE_NAME_BYTES && !name.starts_with("HEAD/"))
    }

    pub fn tip(&self, branch: &str) -> Option<GitId> {
        self.0.get(branch).copied()
    }

    pub fn tips(&self) -> impl Iterator<Item = (&str, GitId)> {
        self.0.iter().map(|(name, tip)| (name.as_str(), *tip))
    }

    pub fn ledger(&self) -> Option<GitId> {
        self.0.get(BRANCH).copied()
    }

    pub fn policy(&self) -> Option<GitId> {
        self.0.get(POLICY_BRANCH).copied()
    }

    pub fn with_ledger(mut self, tip: GitId) -> Self {
        self.0.insert(BRANCH.into(), tip);
        self
    }

    /// The deliveries that have gained a record since `earlier`.
    pub fn recorded_since(&self, repo: &Repo, earlier: &Self) -> git::Result<BTreeSet<Slug>> {
        let files = added(&repo.objects().abridging(), earlier.ledger(), self.ledger(), RECORD_DEPTH)?;
        Ok(files.iter().filter_map(|(path, _)| path.to_string().split('/').nth(2)?.parse().ok()).collect())
    }

    /// Whether they differ in nothing but the ledger and the policy.
    pub fn has_same_work(&self, other: &Self) -> bool {
        self.tips().filter(|(name, _)| is_work(name)).eq(other.tips().filter(|(name, _)| is_work(name)))
    }
}
