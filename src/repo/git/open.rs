//! Finding a repository, its work tree and its objects as git would.
//!
//! With only `GIT_DIR` set, the work tree is the repository's own if it has one. Otherwise it is the current folder,
//! unless the repository is bare. Objects are read from `GIT_OBJECT_DIRECTORY` and its alternates, and written to the
//! first.

use std::{
    ffi::OsStr,
    fs,
    io::Write,
    path::{Path, PathBuf},
    sync::{Arc, OnceLock},
};

use bstr::ByteSlice;
use gix::sec::Trust;
use tempfile::TempDir;

use super::{
    Context, GitEnvironment, GitError, Objects, Repo, Result,
    repo::{NamedObjects, SETTINGS, fetch_command},
};

const PRIMARY: &str = "GIT_OBJECT_DIRECTORY";
const ALTERNATES: &str = "GIT_ALTERNATE_OBJECT_DIRECTORIES";
const PATH_SEPARATOR: u8 = if cfg!(windows) { b';' } else { b':' };

impl Repo {
    /// Opens the repository that holds `folder`.
    pub fn discover(folder: &Path) -> Result<Self> {
        Self::open(folder, GitEnvironment::default())
    }

    /// Opens the repository that `git` would, if it were started in `folder` with `environment`.
    pub fn open(folder: &Path, environment: GitEnvironment) -> Result<Self> {
        let named = |name| environment.get(name).map(|path| real_path(name, folder, path)).transpose();
        let (git_dir, work_tree, common_dir) = (named("GIT_DIR")?, named("GIT_WORK_TREE")?, named("GIT_COMMON_DIR")?);
        let (mut inner, trust) = match &git_dir {
            Some(git_dir) => (open_exactly(git_dir)?, Trust::Full),
            None => search(folder, &environment)?,
        };
        if common_dir.is_some_and(|named| fs::canonicalize(inner.common_dir()).ok() != Some(named)) {
            let own = inner.common_dir().display();
            return Err(GitError(format!("GIT_COMMON_DIR is not {own}, which this repository uses. Unset it")));
        }
        let lacks_work_tree = inner.workdir().is_none() && inner.config_snapshot().boolean("core.bare") != Some(true);
        if let Some(root) = work_tree.or_else(|| (git_dir.is_some() && lacks_work_tree).then(|| folder.into())) {
            inner.set_workdir(root.clone()).context(|| cannot_open(&root))?;
        }
        let owner = if trust == Trust::Full { OnceLock::from(Ok(())) } else { OnceLock::new() };
        let repo = Self::assemble(inner, folder, environment, owner)?;
        if git_dir.is_none() {
            repo.refuse_unwanted_bare(folder)?;
        }
        Ok(repo)
    }

    /// Opens another repository, which the variables that name this one say nothing about.
    pub fn open_other(&self, folder: &Path) -> Result<Self> {
        Self::open(folder, self.environment.naming_nothing())
    }

    /// Opens the repository whose files are in `folder`, wherever its own settings say they are.
    pub(super) fn open_submodule(&self, folder: &Path) -> Result<Self> {
        let mut inner = open_exactly(&folder.join(".git"))?;
        inner.set_workdir(folder.to_owned()).context(|| cannot_open(folder))?;
        Self::assemble(inner, folder, self.environment.naming_nothing(), self.check_owner().into())
    }

    /// Makes an empty repository in `aside` whose work tree is `folder`, which is left as it is.
    pub fn aside(folder: &Path, aside: &Path, ignored: impl Iterator<Item = String>) -> Result<Self> {
        let cannot = || format!("cannot make a repository in {}", aside.display());
        gix::create::into(aside, gix::create::Kind::WithWorktree, Default::default()).context(cannot)?;
        let settings = [b"[core]\nbare = false\nworktree = ", &*quoted(folder), b"\n"].concat();
        let config = fs::File::options().append(true).open(aside.join(".git/config"));
        config.and_then(|mut file| file.write_all(&settings)).context(cannot)?;
        fs::write(aside.join(".git/info/exclude"), Vec::from_iter(ignored).join("\n")).context(cannot)?;
        Self::discover(aside)
    }

    fn assemble(
        mut inner: gix::Repository,
        folder: &Path,
        environment: GitEnvironment,
        owner: OnceLock<Result<()>>,
    ) -> Result<Self> {
        let (named_objects, list) = use_named_objects(&mut inner, folder, &environment)?.unzip();
        let format = inner.config_snapshot().string("extensions.refStorage");
        let has_ref_files = format.is_none_or(|it| it == "files") && environment.get("GIT_REFERENCE_BACKEND").is_none();
        let named_index = environment.get("GIT_INDEX_FILE").map(|path| inner.workdir().unwrap_or(folder).join(path));
        let objects = Objects::of(&inner, fetch_command(&inner), list.map(Arc::new))?;
        Ok(Self { inner, objects, environment, named_objects, named_index, has_ref_files, served: None, owner })
    }

    /// A project's files can hold a bare repository, so `safe.bareRepository` lets a user forbid finding one.
    fn refuse_unwanted_bare(&self, folder: &Path) -> Result<()> {
        let real = |path| fs::canonicalize(path).context(|| cannot_open(folder));
        if self.git_dir().ends_with(".git") || !real(folder)?.starts_with(real(self.git_dir())?) {
            return Ok(());
        }
        match self.ask_git_to_open(folder) {
            Err(GitError(said)) if said.contains("safe.bareRepository") => {
                Err(GitError(format!("{said}. Name it in GIT_DIR")))
            }
            _ => Ok(()),
        }
    }
}

/// Whoever owns the repository, gix is to read all of its settings: one that it passed over could name the remote whose
/// ledger holds a withdrawal. This handle runs no program.
fn options() -> gix::open::Options {
    let mut permissions = gix::open::Permissions::isolated();
    permissions.config.includes = true;
    gix::open::Options::default().permissions(permissions).config_overrides(SETTINGS).with_enforced_trust(Trust::Full)
}

fn open_exactly(git_dir: &Path) -> Result<gix::Repository> {
    options().open_path_as_is(true).open(git_dir).context(|| cannot_open(git_dir))
}

/// Finds the repository at or above `folder`, and whether the user owns it.
fn search(folder: &Path, environment: &GitEnvironment) -> Result<(gix::Repository, Trust)> {
    let ceilings = environment.get("GIT_CEILING_DIRECTORIES").into_iter().flat_map(std::env::split_paths);
    let is_true = |value: &OsStr| gix::config::Boolean::try_from(value.to_owned()).is_ok_and(bool::from);
    let ceilings: Vec<PathBuf> = ceilings.filter(|it| it.is_absolute()).flat_map(fs::canonicalize).collect();
    let bounds = gix::discover::upwards::Options {
        ceiling_dirs: ceilings.clone(),
        match_ceiling_dir_or_error: false,
        cross_fs: environment.get("GIT_DISCOVERY_ACROSS_FILESYSTEM").is_some_and(is_true),
        ..Default::default()
    };
    let mut trust = Trust::Reduced;
    let found = gix::ThreadSafeRepository::discover_opts(folder, bounds, |_, by_owner| {
        trust = by_owner;
        options()
    });
    let found: gix::Repository = found.context(|| cannot_open(folder))?.into();
    // gix also looks in a ceiling itself, which git does only if it starts there.
    let is = |ceiling: &PathBuf, place: &Path| fs::canonicalize(place).is_ok_and(|real| real == *ceiling);
    if ceilings.iter().any(|it| is(it, found.workdir().unwrap_or(found.git_dir())) && !is(it, folder)) {
        return Err(GitError(format!("{}: there is none below GIT_CEILING_DIRECTORIES", cannot_open(folder))));
    }
    Ok((found, trust))
}

/// gix learns of further folders of objects only from a file. So where the environment names some, `repo` is given a
/// temporary folder that lists them all, which must last as long as it does.
fn use_named_objects(
    repo: &mut gix::Repository,
    folder: &Path,
    environment: &GitEnvironment,
) -> Result<Option<(NamedObjects, TempDir)>> {
    let (primary, alternates) = match (environment.get(PRIMARY), environment.get(ALTERNATES)) {
        (None, None) => return Ok(None),
        (Some(primary), alternates) => (real_path(PRIMARY, folder, primary)?, alternates),
        (None, alternates) => (real_path("objects", repo.common_dir(), "objects".as_ref())?, alternates),
    };
    let cannot = || format!("cannot use the folders of objects in {PRIMARY} and {ALTERNATES}");
    let alternates = gix::odb::alternate::parse(&one_to_a_line(alternates.unwrap_or_default())).context(cannot)?;
    // Like git, this passes over one that is gone. An object that is then missing is an error.
    let alternates = alternates.iter().flat_map(|path| fs::canonicalize(folder.join(path)));
    let alternates: Vec<_> = alternates.filter(|path| *path != primary).map(|path| quoted(&path)).collect();

    let list = TempDir::new().context(cannot)?;
    let lines = [quoted(&primary), alternates.join(&b'\n')].join(&b'\n');
    let info = list.path().join("info");
    fs::create_dir(&info).and_then(|()| fs::write(info.join("alternates"), lines)).context(cannot)?;

    let store_at = |path: &Path| {
        let settings = gix::odb::store::init::Options {
            shared_repository_permissions: repo.refs.shared_repository_permissions,
            ..Default::default()
        };
        let mut handle = gix::odb::at_opts(path, repo.object_hash(), None, settings).context(cannot)?;
        handle.set_pack_cache(|| Box::<gix::odb::pack::cache::lru::StaticLinkedList<64>>::default());
        Ok::<_, GitError>(gix::OdbHandle::from(handle).with_write_passthrough())
    };
    let mut writer = repo.clone();
    (writer.objects, repo.objects) = (store_at(&primary)?, store_at(list.path())?);
    let alternates = alternates.join(&PATH_SEPARATOR).to_os_str().context(cannot)?.to_owned();
    Ok(Some((NamedObjects { writer, variables: [(PRIMARY, primary.into()), (ALTERNATES, alternates)] }, list)))
}

/// Turns a list of paths into the lines of an alternates file. In both, git quotes a path that holds the separator.
fn one_to_a_line(list: &OsStr) -> Vec<u8> {
    let (mut rest, mut lines) = (list.as_encoded_bytes(), Vec::new());
    while !rest.is_empty() {
        let in_quotes = rest.starts_with(b"\"").then(|| gix::quote::ansi_c::undo(rest.as_bstr()).ok()).flatten();
        let length = in_quotes.map(|(_, length)| length).or(rest.find_byte(PATH_SEPARATOR)).unwrap_or(rest.len());
        lines.extend(rest.iter().take(length).chain(b"\n"));
        rest = rest.get(length + 1..).unwrap_or_default();
    }
    lines
}

/// A path in quotes, in a form that git reads alike in its settings and in a list of paths.
fn quoted(path: &Path) -> Vec<u8> {
    let escaped = path.as_os_str().as_encoded_bytes().replace("\\", "\\\\").replace("\"", "\\\"").replace("\n", "\\n");
    [b"\"", &*escaped, b"\""].concat()
}

fn real_path(variable: &str, folder: &Path, path: &OsStr) -> Result<PathBuf> {
    if path.is_empty() {
        return Err(GitError(format!("{variable} is set but empty")));
    }
    fs::canonicalize(folder.join(path)).context(|| format!("cannot find {}, which {variable} names", path.display()))
}

fn cannot_open(folder: &Path) -> String {
    format!("cannot open a git repository at {}", folder.display())
}
