//! The work tree as `git add --all` would see it. Unlike the rest of this module it follows the user's configuration,
//! line endings and clean filters included, so that committing a snapshot's content changes nothing.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use bstr::{BString, ByteSlice};
use gix::{
    index::entry::{Flags, Mode},
    objs::tree::EntryKind,
    status::{UntrackedFiles, index_worktree::Item},
    worktree::stack::state::ignore::Source,
};

use super::{Context, Error, Objects, Repo, Result, from_gix, staged};
use crate::names::{GitId, RepoPath};

pub struct WorkTree {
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
        self.root().ok_or_else(|| Error("this needs a work tree, and the repository is bare".into()))?;
        Ok(WorkTree { inner: self.with_user_settings()? })
    }

    /// A setting of the user's, such as `user.signingkey`.
    pub fn user_setting(&self, key: &str) -> Result<Option<String>> {
        Ok(self.with_user_settings()?.config_snapshot().string(key).map(|value| value.to_string()))
    }

    fn with_user_settings(&self) -> Result<gix::Repository> {
        // Like git, this does not check the index's own checksum on reading it.
        let fixed: Vec<BString> = super::SETTINGS.into_iter().chain(["index.skipHash=true"]).map(Into::into).collect();
        let place = self.root().filter(|root| root.join(".git").exists()).unwrap_or(self.git_dir());
        let open = |filters: Vec<BString>| {
            let options = gix::open::Options::default().config_overrides(fixed.iter().cloned().chain(filters));
            options.open(place).context(|| "cannot read git's configuration".into())
        };
        let repo = open(Vec::new())?;
        let filters = filters_without_secrets(&repo);
        if filters.is_empty() { Ok(repo) } else { open(filters) }
    }
}

/// gix starts a filter with our whole environment, so each command is set anew to drop our secrets first.
fn filters_without_secrets(repo: &gix::Repository) -> Vec<BString> {
    const UNSET: &str = "=unset COUNTERSIGN_MODEL_KEY COUNTERSIGN_FORGE_TOKEN COUNTERSIGN_COMMENT_TOKEN; ";
    let (config, mut settings) = (repo.config_snapshot(), Vec::new());
    let sections = config.sections_by_name("filter").into_iter().flatten();
    for section in sections.filter(|section| gix::config::section::is_trusted(section.meta())) {
        let Some(name) = section.header().subsection_name() else { continue };
        for key in ["clean", "process"] {
            let Some(command) = section.value(key) else { continue };
            let start = if command.is_empty() { "=" } else { UNSET };
            settings.push(bstr::concat([b"filter.", &**name, b".", key.as_bytes(), start.as_bytes(), &command]).into());
        }
    }
    settings
}

impl WorkTree {
    pub fn root(&self) -> &Path {
        self.inner.workdir().unwrap_or(self.inner.git_dir())
    }

    /// The tree of `HEAD`, with every difference in the index and the work tree applied. Ignored files are left out.
    pub fn snapshot(&self) -> Result<Snapshot> {
        self.snapshot_in(&Objects::of(&self.inner))
    }

    fn snapshot_in(&self, store: &Objects) -> Result<Snapshot> {
        let mut repo = self.inner.clone();
        repo.objects = store.handle();
        let repo = repo.with_object_memory();
        let head = repo.head_tree_id_or_empty().context(cannot_read)?.detach();
        let index = repo.index_or_empty().context(cannot_read)?;
        let (mut suspects, dirty_submodules) = self.suspects(&index)?;
        if !index.is_sparse() {
            suspects.extend(staged::differences(store, from_gix(head)?, &index)?);
        }
        let mut rules = self.ignore_rules(&index)?;
        let (mut filters, _) = repo.filter_pipeline(None).context(cannot_read)?;
        let trusts_executable_bit = repo.config_snapshot().boolean("core.fileMode").unwrap_or(true);
        let mut editor = repo.edit_tree(head).context(cannot_read)?;
        // A sparse index is not compared with `HEAD`, so there the index itself is the starting point.
        if index.is_sparse() {
            editor.set_root(&repo.empty_tree()).context(cannot_read)?;
            for entry in index.entries() {
                let path = RepoPath::new(entry.path(&index).trim_end_with(|last| last == '/'));
                let is_folder = entry.mode.is_sparse();
                if is_folder && !self.is_gone(&path)? {
                    return Err(Error(format!(
                        "{path} is outside the sparse checkout: run `git sparse-checkout reapply`"
                    )));
                }
                let kind = entry.mode.to_tree_entry_mode().map_or(EntryKind::Tree, |mode| mode.kind());
                editor.upsert(path.as_bytes().as_bstr(), kind, entry.id).context(cannot_read)?;
            }
        }
        let mut present = Vec::new();
        for path in suspects {
            let staged = index.entry_by_path(path.as_bstr());
            let is_gone = self.is_gone(&RepoPath::new(path.clone()))?;
            let found = match staged {
                // A sparse checkout lacks files, and any checkout may lack submodules, without having deleted them.
                Some(entry) if is_gone && entry.flags.contains(Flags::SKIP_WORKTREE) => {
                    entry.mode.to_tree_entry_mode().map(|mode| (entry.id, mode.kind()))
                }
                _ if is_gone => None,
                None if rules.at_entry(path.as_bstr(), Some(Mode::FILE)).context(cannot_read)?.is_excluded() => None,
                _ => {
                    let read = filters.worktree_file_to_object(path.as_bstr(), &index);
                    let uninitialised =
                        staged.filter(|it| it.mode == Mode::COMMIT).map(|it| (it.id, EntryKind::Commit));
                    read.context(|| format!("cannot read {path}"))?.map(|(id, kind, _)| (id, kind)).or(uninitialised)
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
        Ok(Snapshot { tree, objects: Objects::of(&repo), dirty_submodules })
    }

    /// The paths that may differ from the index, and the submodules with changes of their own.
    fn suspects(&self, index: &gix::index::State) -> Result<(BTreeSet<BString>, Vec<RepoPath>)> {
        // Git's status is told not to look at these, so a change could hide behind either flag.
        let is_unwatched =
            |entry: &&gix::index::Entry| entry.flags.intersects(Flags::ASSUME_VALID | Flags::SKIP_WORKTREE);
        let unwatched = index.entries().iter().filter(is_unwatched).filter(|entry| !entry.mode.is_sparse());
        let mut paths: BTreeSet<BString> = unwatched.map(|entry| entry.path(index).to_owned()).collect();
        let mut dirty_submodules = Vec::new();
        let status = self.inner.status(gix::progress::Discard).context(cannot_read)?;
        let status = status.untracked_files(UntrackedFiles::Files).index_worktree_rewrites(None);
        for item in status.into_index_worktree_iter(None).context(cannot_read)? {
            let item = item.context(cannot_read)?;
            if has_changes_inside(&item) {
                dirty_submodules.push(RepoPath::new(item.rela_path().to_owned()));
            }
            paths.insert(item.rela_path().to_owned());
        }
        Ok((paths, dirty_submodules))
    }

    /// Whether nothing is there, or it lies behind a link, which git does not follow.
    fn is_gone(&self, path: &RepoPath) -> Result<bool> {
        let place = self.path_of(path)?;
        let mut above = place.ancestors().skip(1).take_while(|folder| *folder != self.root());
        Ok(place.symlink_metadata().is_err() || above.any(Path::is_symlink))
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

    /// Making these reads the whole index.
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

fn has_changes_inside(item: &Item) -> bool {
    use gix::status::plumbing::index_as_worktree::{Change, EntryStatus};
    let Item::Modification { status, .. } = item else { return false };
    let EntryStatus::Change(Change::SubmoduleModification(submodule)) = status else { return false };
    submodule.changes.as_ref().is_some_and(|changes| !changes.is_empty())
}

fn cannot_read() -> String {
    "cannot read the work tree".into()
}
