//! A private copy of the project, in which one worker runs tests.

use std::{
    collections::BTreeSet,
    ffi::{OsStr, OsString},
    fs::{self, File},
    io::{self, Write},
    os::unix::{
        ffi::OsStrExt,
        fs::{OpenOptionsExt, symlink},
    },
    path::{Path, PathBuf},
    time::{Duration, SystemTime},
};

use bstr::ByteSlice;
use tempfile::TempDir;

use super::{Error, Project, Result};
use crate::{git::Kind, names::RepoPath};

/// Installed dependencies, which git ignores and the tests need. They are linked, not copied.
const DEPENDENCIES: [&str; 4] = ["node_modules", ".venv", "venv", "vendor"];
/// Variables that could lead the tests back to the user's own files.
const SEARCH_PATHS: [&str; 4] = ["PYTHONPATH", "NODE_PATH", "CLASSPATH", "PWD"];

pub(super) struct Scratch {
    _home: TempDir,
    pub root: PathBuf,
    /// For what one run writes: its report, its coverage and its probes' markers.
    pub output: PathBuf,
    pub environment: Vec<(OsString, OsString)>,
    last_write: SystemTime,
}

impl Scratch {
    pub fn new(project: &Project<'_>, environment: &[(OsString, OsString)]) -> Result<Self> {
        let home = tempfile::Builder::new().prefix("countersign-").tempdir().map_err(Error::scratch)?;
        let real = home.path().canonicalize().map_err(Error::scratch)?;
        let (root, output) = (real.join("project"), real.join("output"));
        fs::create_dir(&root).map_err(Error::scratch)?;
        let mut scratch = Self { _home: home, root, output, environment: Vec::new(), last_write: SystemTime::now() };
        scratch.fill(project)?;
        scratch.environment = scratch.redirect(project, environment);
        scratch.last_write = SystemTime::now();
        Ok(scratch)
    }

    /// Every folder is made before any link, so that nothing is written through one.
    fn fill(&self, project: &Project<'_>) -> Result<()> {
        let folders: BTreeSet<&Path> =
            project.paths.iter().flat_map(|path| relative(path).ancestors().skip(1)).collect();
        folders.iter().try_for_each(|folder| fs::create_dir_all(self.root.join(folder))).map_err(Error::scratch)?;
        for (path, item) in project.paths.iter().zip(&project.items) {
            let (place, content) =
                (self.root.join(relative(path)), || project.objects.blob(item.id).map_err(Error::of));
            let made = match item.kind {
                Kind::Submodule => symlink(project.root.join(relative(path)), place),
                Kind::Link => symlink(OsStr::from_bytes(&content()?), place),
                kind => {
                    let (mode, content) = (if kind == Kind::Executable { 0o755 } else { 0o644 }, content()?);
                    let file = File::options().write(true).create_new(true).mode(mode).open(place);
                    file.and_then(|mut file| file.write_all(&content))
                }
            };
            made.map_err(|error| Error(format!("cannot copy {path}: {error}")))?;
        }
        for installed in folders.iter().flat_map(|folder| DEPENDENCIES.map(|name| folder.join(name))) {
            let (theirs, ours) = (project.root.join(&installed), self.root.join(&installed));
            if theirs.is_dir() && ours.symlink_metadata().is_err() {
                symlink(theirs, ours).map_err(Error::scratch)?;
            }
        }
        Ok(())
    }

    fn redirect(&self, project: &Project<'_>, environment: &[(OsString, OsString)]) -> Vec<(OsString, OsString)> {
        let moved = |path: PathBuf| match path.strip_prefix(project.root).map(|inside| self.root.join(inside)) {
            Ok(ours) if ours.exists() => ours,
            _ => path,
        };
        let search_path = |name: &str| -> Vec<PathBuf> {
            let stated = environment.iter().filter(|(known, _)| known == name);
            stated.flat_map(|(_, value)| std::env::split_paths(value)).map(moved).collect()
        };
        let mut redirected: Vec<_> = environment.to_vec();
        for name in SEARCH_PATHS {
            let mut folders = search_path(name);
            if name == "PYTHONPATH" {
                folders.extend(self.python_roots(project));
            }
            let value = std::env::join_paths(folders).ok().filter(|value| !value.is_empty());
            redirected.extend(value.map(|value| (name.into(), value)));
        }
        // Workers that shared a build folder would run each other's mutants.
        redirected.push(("CARGO_TARGET_DIR".into(), self.root.join("target").into()));
        redirected
    }

    /// The folders that hold the mutated packages, so that they come before an installed copy.
    fn python_roots(&self, project: &Project<'_>) -> BTreeSet<PathBuf> {
        let is_package = |folder: &&Path| folder.starts_with(&self.root) && folder.join("__init__.py").is_file();
        let files = project.sources.iter().filter(|source| source.path.as_bytes().ends_with_str(".py"));
        let above_package =
            |file: PathBuf| Some(file.ancestors().skip(1).take_while(is_package).last()?.parent()?.into());
        files.filter_map(|source| above_package(self.root.join(relative(&source.path)))).collect()
    }

    pub fn write(&self, path: &RepoPath, content: &[u8]) -> io::Result<()> {
        let place = self.root.join(relative(path));
        let mut file = File::create(place)?;
        file.write_all(content)?;
        file.set_modified(self.last_write)
    }

    /// Empties the output folder, and dates the coming writes at least a second after the last. Python trusts compiled
    /// code while a file's size and its time in seconds are the same, and would run the previous mutant.
    pub fn begin_run(&mut self) -> io::Result<()> {
        self.last_write = SystemTime::now().max(self.last_write + Duration::from_secs(1));
        if self.output.exists() {
            fs::remove_dir_all(&self.output)?;
        }
        fs::create_dir(&self.output)
    }
}

fn relative(path: &RepoPath) -> &Path {
    Path::new(OsStr::from_bytes(path.as_bytes()))
}
