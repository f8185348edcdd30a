//! The work tree as `git add --all` would see it. Unlike the rest of this module it follows the user's configuration,
//! line endings and clean filters included, so that committing a snapshot's content changes nothing.

use std::{
    fs,
    io::ErrorKind,
    path::{Path, PathBuf},
};

use bstr::{BString, ByteSlice};
use gix::{
    index::entry::{Flags, Mode},
    objs::tree::EntryKind,
    sec::Trust,
    worktree::stack::state::ignore::Source,
};

use super::{Context, GitError, Objects, Repo, Result, from_gix, repo::SETTINGS, staged, status, to_gix};
use crate::names::{GitId, RepoPath, secrets};

pub struct WorkTree {
    repo: Repo,
    /// The same repository, with the user's settings.
    pub(super) inner: gix::Repository,
}

/// A tree that exists only in memory.
pub struct Snapshot {
    pub tree: GitId,
    /// The repository's objects, and the snapshot's.
    pub objects: Objects,
    /// The submodules whose own files are not as committed.
    pub dirty_submodules: Vec<RepoPath>,
}

impl Repo {
    pub fn work_tree(&self) -> Result<WorkTree> {
        self.root().ok_or_else(|| GitError("this needs a work tree, and the repository is bare".into()))?;
        let mut inner = self.with_user_settings()?;
        inner.set_workdir(self.root().map(Path::to_owned)).context(cannot_read)?;
        inner.objects = self.objects.handle();
        keep_secrets_from_filters(&mut inner).context(|| "cannot read git's filters".into())?;
        Ok(WorkTree { repo: self.clone(), inner })
    }

    /// A setting of the user's, such as `user.signingkey`.
    pub fn user_setting(&self, key: &str) -> Result<Option<String>> {
        self.user_settings([key]).map(|[value]| value)
    }

    pub fn user_settings<const N: usize>(&self, keys: [&str; N]) -> Result<[Option<String>; N]> {
        let repo = self.with_user_settings()?;
        let config = repo.config_snapshot();
        Ok(keys.map(|key| config.string_filter(key, gix::config::section::is_trusted).map(|value| value.to_string())))
    }

    /// Where git would refuse another user's repository, this passes over the programs and keys that its settings name.
    fn with_user_settings(&self) -> Result<gix::Repository> {
        // Like git, this does not check the index's own checksum on reading it.
        let fixed = SETTINGS.into_iter().chain(["index.skipHash=true"]).map(BString::from);
        let index = self.named_index.iter().map(|path| path.as_os_str().as_encoded_bytes());
        let settings = fixed.chain(index.map(|path| [b"gitoxide.core.indexFile=", path].concat().into()));
        let trust = if self.check_owner().is_ok() { Trust::Full } else { Trust::Reduced };
        // Such a clone of the options ignores the process's `GIT_WORK_TREE` and the like, which may be another repository's.
        let options = gix::open::Options::default().clone_without_trust().with_enforced_trust(trust);
        let opened = options.config_overrides(settings).open_path_as_is(true).open(self.git_dir());
        opened.context(|| "cannot read git's configuration".into())
    }

    /// The empty tree, if there is no commit yet.
    fn head_tree(&self) -> Result<GitId> {
        self.ref_target("HEAD")?.map_or_else(|| self.objects.empty_tree(), |head| Ok(self.objects.commit(head)?.tree))
    }
}

/// gix starts a filter with our whole environment, so each command is changed to drop our secrets first.
fn keep_secrets_from_filters(repo: &mut gix::Repository) -> gix::Result<()> {
    let filters: Vec<_> =
        repo.config_snapshot().sections_and_ids_by_name("filter").into_iter().flatten().map(|(_, id)| id).collect();
    if filters.is_empty() {
        return Ok(());
    }
    let (mut config, unset) = (repo.config_snapshot_mut(), format!("unset {}; ", secrets::ALL.join(" ")));
    for id in filters {
        let Some(mut section) = config.section_mut_by_id(id) else { continue };
        for key in ["clean", "smudge", "process"] {
            if let Some(command) = section.value(key).filter(|command| !command.is_empty()) {
                section.set(key, [unset.as_bytes(), &command].concat().as_bstr())?;
            }
        }
    }
    config.commit().map(drop)
}

impl WorkTree {
    pub fn root(&self) -> &Path {
        self.inner.workdir().unwrap_or(self.inner.git_dir())
    }

    /// The tree of `HEAD`, with every difference in the index and the work tree applied. Ignored files are left out.
    pub fn snapshot(&self) -> Result<Snapshot> {
        self.snapshot_in(&self.repo.objects)
    }

    fn snapshot_in(&self, store: &Objects) -> Result<Snapshot> {
        let mut repo = self.inner.clone();
        repo.objects = store.handle();
        let mut repo = repo.with_object_memory();
        let head = self.repo.head_tree()?;
        let index = repo.index_or_empty().context(cannot_read)?;
        let mut suspects = status::suspects(&self.inner, &index).context(cannot_read)?;
        if !index.is_sparse() {
            suspects.extend(staged::differences(store, head, &index)?);
        }
        let mut rules = self.ignore_rules(&index)?;
        let (mut filters, _) = repo.filter_pipeline(None).context(cannot_read)?;
        let trusts_executable_bit = repo.config_snapshot().boolean("core.fileMode").unwrap_or(true);
        let mut editor = repo.edit_tree(to_gix(head)).context(cannot_read)?;
        // A sparse index is not compared with `HEAD`, so there the index itself is the starting point.
        if index.is_sparse() {
            editor.set_root(&repo.empty_tree()).context(cannot_read)?;
            for entry in index.entries() {
                let path = RepoPath::new(entry.path(&index).trim_end_with(|last| last == '/'));
                let is_folder = entry.mode.is_sparse();
                if is_folder && !self.is_gone(&path)? {
                    return Err(GitError(format!(
                        "{path} is outside the sparse checkout: run `git sparse-checkout reapply`"
                    )));
                }
                let kind = entry.mode.to_tree_entry_mode().map_or(EntryKind::Tree, |mode| mode.kind());
                editor.upsert(path.as_bytes().as_bstr(), kind, entry.id).context(cannot_read)?;
            }
        }
        let (mut present, mut dirty_submodules) = (Vec::new(), Vec::new());
        for path in suspects {
            let staged = index.entry_by_path(path.as_bstr());
            let repo_path = RepoPath::new(path.clone());
            let (place, is_gone) = (self.path_of(&repo_path)?, self.is_gone(&repo_path)?);
            let found = match staged {
                // A sparse checkout lacks files, and any checkout may lack submodules, without having deleted them.
                Some(entry) if is_gone && entry.flags.contains(Flags::SKIP_WORKTREE) => {
                    entry.mode.to_tree_entry_mode().map(|mode| (entry.id, mode.kind()))
                }
                _ if is_gone => None,
                None if rules.at_entry(path.as_bstr(), Some(Mode::FILE)).context(cannot_read)?.is_excluded() => None,
                _ if place.is_dir() && !place.is_symlink() => {
                    let recorded = staged.filter(|it| it.mode == Mode::COMMIT).map(|it| it.id);
                    let (head, is_dirty) = self.submodule_at(&place, recorded.is_some())?;
                    dirty_submodules.extend(is_dirty.then_some(repo_path));
                    head.map(to_gix).or(recorded).map(|id| (id, EntryKind::Commit))
                }
                _ => {
                    let read = filters.worktree_file_to_object(path.as_bstr(), &index);
                    read.context(|| format!("cannot read {path}"))?.map(|(id, kind, _)| (id, kind))
                }
            };
            editor.remove(&path).context(cannot_read)?;
            present.extend(found.map(|(id, kind)| match kind {
                EntryKind::Blob | EntryKind::BlobExecutable if !trusts_executable_bit => {
                    let is_executable = staged.is_some_and(|entry| entry.mode == Mode::FILE_EXECUTABLE);
                    (path, if is_executable { EntryKind::BlobExecutable } else { EntryKind::Blob }, id)
                }
                _ => (path, kind, id),
            }));
        }
        for (path, kind, id) in present {
            editor.upsert(&path, kind, id).context(cannot_read)?;
        }
        let tree = from_gix(editor.write().context(cannot_read)?.detach())?;
        Ok(Snapshot { tree, objects: store.with_memory_of(&mut repo.objects), dirty_submodules })
    }

    /// The commit that is checked out in a folder, and whether the files there are other than that commit's. The files
    /// of a submodule that is not initialised belong to no commit.
    fn submodule_at(&self, folder: &Path, is_recorded: bool) -> Result<(Option<GitId>, bool)> {
        let cannot = || format!("cannot read {}", folder.display());
        if !folder.join(".git").try_exists().context(cannot)? {
            return Ok((None, is_recorded && fs::read_dir(folder).context(cannot)?.next().is_some()));
        }
        let submodule = self.repo.open_submodule(folder)?;
        let Snapshot { tree, dirty_submodules, .. } = submodule.work_tree()?.snapshot().context(cannot)?;
        Ok((submodule.ref_target("HEAD")?, tree != submodule.head_tree()? || !dirty_submodules.is_empty()))
    }

    /// Whether nothing is there, or it lies behind a link, which git does not follow.
    fn is_gone(&self, path: &RepoPath) -> Result<bool> {
        let place = self.path_of(path)?;
        if place.ancestors().skip(1).take_while(|folder| *folder != self.root()).any(Path::is_symlink) {
            return Ok(true);
        }
        match place.symlink_metadata() {
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(true),
            found => found.map(|_| false).context(|| format!("cannot read {path}")),
        }
    }

    pub fn path_of(&self, path: &RepoPath) -> Result<PathBuf> {
        let relative = path.as_bytes().to_path().context(|| format!("{path} cannot exist on this system"))?;
        Ok(self.root().join(relative))
    }

    pub fn is_tracked(&self, path: &RepoPath) -> Result<bool> {
        Ok(self.inner.index_or_empty().context(cannot_read)?.entry_by_path(path.as_bytes().as_bstr()).is_some())
    }

    /// Whether git would leave the file out of a commit: it is untracked, and an ignore rule matches it.
    pub fn is_ignored(&self, path: &RepoPath) -> Result<bool> {
        let index = self.inner.index_or_empty().context(cannot_read)?;
        let path = path.as_bytes().as_bstr();
        let mut rules = self.ignore_rules(&index)?;
        Ok(index.entry_by_path(path).is_none()
            && rules.at_entry(path, Some(Mode::FILE)).context(cannot_read)?.is_excluded())
    }

    /// Those of `files` that no ignore rule matches, whether or not they are tracked.
    pub fn unmatched(&self, files: Vec<PathBuf>) -> Result<Vec<PathBuf>> {
        let mut rules = self.ignore_rules(&*self.inner.index_or_empty().context(cannot_read)?)?;
        let mut kept = Vec::new();
        for file in files {
            let inside = file.strip_prefix(self.root()).context(cannot_read)?;
            if !rules.at_path(inside, Some(Mode::FILE)).context(cannot_read)?.is_excluded() {
                kept.push(file);
            }
        }
        Ok(kept)
    }

    /// Building the rules reads the whole index, so build them once.
    fn ignore_rules(&self, index: &gix::index::State) -> Result<gix::AttributeStack<'_>> {
        self.inner.excludes(index, None, Source::WorktreeThenIdMappingIfNotSkipped).context(cannot_read)
    }

    /// The paths at which the work tree is not the tree `expected`, which `store` holds and may itself be a snapshot.
    pub fn differences_from(&self, expected: GitId, store: &Objects) -> Result<Vec<RepoPath>> {
        let Snapshot { tree, objects, dirty_submodules } = self.snapshot_in(store)?;
        let differences = if tree == expected { Vec::new() } else { objects.diff(expected, tree)? };
        Ok(differences.into_iter().map(|difference| difference.path).chain(dirty_submodules).collect())
    }
}

fn cannot_read() -> String {
    "cannot read the work tree".into()
}
