//! A private copy of the project, in which one worker runs tests.
//!
//! It lies in `TMPDIR`, and has a `TMPDIR` of its own. Before each run the last one's edits are undone and its new
//! files removed, but dependencies and build output stay.

use std::{
    borrow::Cow,
    collections::{BTreeMap, BTreeSet},
    ffi::OsString,
    fs::{self, File},
    io::{self, Read, Write},
    path::{Path, PathBuf},
    time::SystemTime,
};

use bstr::ByteSlice;
use tempfile::TempDir;
use walkdir::WalkDir;

use super::{
    MutationError, MutationTarget,
    error::Result,
    ignored::{BUILT, DEPENDENCIES, Generated, PRODUCTS},
    select::Places,
};
use crate::{
    git::ItemKind,
    names::RepoPath,
    platform::{self, symlink},
};

/// Where runners keep their reports inside those.
const REPORTS: [&str; 3] = ["nextest", "surefire-reports", "test-results"];
/// Variables that could lead the tests back to the user's own files.
const SEARCH_PATHS: [&str; 4] = ["PYTHONPATH", "NODE_PATH", "CLASSPATH", "PWD"];

/// A run's report or trace past this size is cut short.
const MAX_OUTPUT_BYTES: u64 = 1 << 30;

pub(super) struct Scratch {
    _home: TempDir,
    pub root: PathBuf,
    /// The files as the next run is to find them.
    master: PathBuf,
    /// Each of those, and the time that its copy was given, if that is current.
    files: BTreeMap<PathBuf, Option<SystemTime>>,
    folders: BTreeSet<PathBuf>,
    /// Links, submodules and generated files.
    others: BTreeSet<PathBuf>,
    temporary: PathBuf,
    /// For what one run writes: its report, its coverage, its trace and its probes' markers.
    pub output: PathBuf,
    pub environment: Vec<(OsString, OsString)>,
}

impl Scratch {
    pub fn new(
        project: &MutationTarget<'_>,
        environment: &[(OsString, OsString)],
        generated: &[Generated],
    ) -> Result<Self> {
        let home = platform::private_folder().map_err(MutationError::scratch)?;
        let real = dunce::canonicalize(home.path()).map_err(MutationError::scratch)?;
        let [root, master, temporary, output] = ["project", "master", "tmp", "output"].map(|name| real.join(name));
        let paths: Vec<_> = project.paths.iter().map(relative).collect();
        let above = paths.iter().flat_map(|path| path.ancestors().skip(1));
        let folders = above.chain([Path::new("")]).map(Into::into).collect();
        let (files, others) = Default::default();
        let mut scratch =
            Self { _home: home, root, master, files, folders, others, temporary, output, environment: Vec::new() };
        scratch.fill(project, generated)?;
        scratch.environment = scratch.redirect(project, environment);
        Ok(scratch)
    }

    /// Every folder is made before any link, so that nothing is written through one.
    fn fill(&mut self, project: &MutationTarget<'_>, generated: &[Generated]) -> Result<()> {
        for top in [&self.root, &self.master] {
            self.folders
                .iter()
                .try_for_each(|folder| fs::create_dir_all(top.join(folder)))
                .map_err(MutationError::scratch)?;
        }
        for (path, item) in project.paths.iter().zip(&project.items) {
            let (inside, content) = (&*relative(path), || project.objects.blob(item.id).map_err(MutationError::of));
            let made = match item.kind {
                ItemKind::Submodule => self.copy_installed(project.root, inside),
                ItemKind::Link => symlink(&content()?.to_path_lossy(), &self.root.join(inside)),
                kind => {
                    let (place, content) = (self.master.join(inside), content()?);
                    self.files.insert(inside.into(), None);
                    let written = File::create_new(&place).and_then(|mut file| file.write_all(&content));
                    if kind == ItemKind::Executable {
                        written.and_then(|()| platform::make_executable(&place))
                    } else {
                        written
                    }
                }
            };
            made.map_err(|error| MutationError(format!("cannot copy {path}: {error}")))?;
            self.others.extend((!self.files.contains_key(inside)).then(|| inside.into()));
        }
        self.reset().map_err(MutationError::scratch)?;
        for (file, about) in generated {
            let copied = self.copy_generated(project.root, file, about);
            copied.map_err(|error| MutationError(format!("cannot copy {}: {error}", file.display())))?;
        }
        for installed in self.folders.iter().flat_map(|folder| DEPENDENCIES.map(|name| folder.join(name))) {
            if self.root.join(&installed).symlink_metadata().is_err() {
                let copied = self.copy_installed(project.root, &installed);
                copied.map_err(|error| MutationError(format!("cannot copy {}: {error}", installed.display())))?;
            }
        }
        Ok(())
    }

    /// It keeps its time, so that a build sees that the sources are newer.
    fn copy_generated(&mut self, theirs: &Path, file: &Path, about: &fs::Metadata) -> io::Result<()> {
        let place = self.root.join(file);
        let Some(top) = file.ancestors().filter(|above| !self.folders.contains(*above)).last() else { return Ok(()) };
        let is_tracked = self.files.contains_key(top) || self.root.join(top).is_symlink();
        if !is_tracked && !place.exists() && !place.ancestors().any(Path::is_symlink) {
            place.parent().map_or(Ok(()), fs::create_dir_all)?;
            fs::copy(theirs.join(file), &place)?;
            platform::set_modified(&place, about.modified()?)?;
            self.others.insert(top.into());
        }
        Ok(())
    }

    /// Through a link, a package manager would rewrite the user's own folder, and a workspace's packages would load
    /// the user's unmutated code.
    fn copy_installed(&self, theirs: &Path, folder: &Path) -> io::Result<()> {
        let (from, real) = (theirs.join(folder), dunce::canonicalize(theirs)?);
        let entries = WalkDir::new(&from).into_iter().filter_entry(|entry| entry.file_name() != ".git");
        for entry in entries.take_while(|_| from.is_dir()) {
            let entry = entry?;
            let place = self.root.join(entry.path().strip_prefix(theirs).map_err(io::Error::other)?);
            if entry.file_type().is_dir() || entry.depth() == 0 {
                fs::create_dir(place)?;
            } else if entry.file_type().is_file() {
                fs::copy(entry.path(), &place)?;
                // Compiled code is trusted by its source's time.
                platform::set_modified(&place, entry.metadata()?.modified()?)?;
            } else if let (true, Ok(target)) = (entry.path_is_symlink(), dunce::canonicalize(entry.path())) {
                symlink(&target.strip_prefix(&real).map(|inside| self.root.join(inside)).unwrap_or(target), &place)?;
            }
        }
        Ok(())
    }

    fn redirect(
        &self,
        project: &MutationTarget<'_>,
        environment: &[(OsString, OsString)],
    ) -> Vec<(OsString, OsString)> {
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
        // A test that depends on the order of a set could pass on one worker, and seem to kill on another.
        if environment.iter().all(|(name, value)| name != "PYTHONHASHSEED" || value.is_empty()) {
            redirected.push(("PYTHONHASHSEED".into(), "0".into()));
        }
        // Workers that shared a build folder would run each other's mutants.
        redirected.push(("CARGO_TARGET_DIR".into(), self.root.join("target").into()));
        // Switches would set off the lints that a crate denies, and the compiler's errors are read.
        let flags =
            ["RUSTFLAGS", "CARGO_BUILD_RUSTFLAGS"].map(|name| environment.iter().find(|(known, _)| known == name));
        let (name, mut flags) =
            flags.into_iter().flatten().next().cloned().unwrap_or(("CARGO_BUILD_RUSTFLAGS".into(), "".into()));
        flags.push(" --cap-lints=allow");
        redirected.extend([(name, flags), ("CARGO_TERM_COLOR".into(), "never".into())]);
        redirected.extend(platform::TEMP_VARIABLES.map(|name| (name.into(), self.temporary.clone().into())));
        redirected
    }

    /// The folders that hold the mutated packages, so that they come before an installed copy.
    fn python_roots(&self, project: &MutationTarget<'_>) -> BTreeSet<PathBuf> {
        let is_package = |folder: &&Path| folder.starts_with(&self.root) && folder.join("__init__.py").is_file();
        let files = project.sources.iter().filter(|source| source.path.as_bytes().ends_with_str(".py"));
        let files = files.filter(|source| !source.is_watched);
        let above_package =
            |file: PathBuf| Some(file.ancestors().skip(1).take_while(is_package).last()?.parent()?.into());
        files.filter_map(|source| above_package(self.root.join(relative(&source.path)))).collect()
    }

    /// A place outside the project's copy.
    pub fn beside(&self, name: &str) -> PathBuf {
        self.root.with_file_name(name)
    }

    /// Where the files lie that switchable code and its runners load.
    pub fn helpers(&self) -> PathBuf {
        self.beside("helpers")
    }

    /// One of the last run's outputs. Nothing, if it wrote none.
    pub fn read(&self, name: &str) -> String {
        Self::read_at(&self.output.join(name)).to_str_lossy().into_owned()
    }

    pub fn read_at(place: &Path) -> Vec<u8> {
        let mut bytes = Vec::new();
        File::open(place).and_then(|file| file.take(MAX_OUTPUT_BYTES).read_to_end(&mut bytes)).ok();
        bytes
    }

    pub fn places(&self) -> Places {
        Places {
            root: self.root.clone(),
            report: self.output.join("junit.xml"),
            coverage: self.output.join("lcov.info"),
        }
    }

    /// It takes effect at the next [`Self::reset`].
    pub fn write(&mut self, path: &RepoPath, content: &[u8]) -> io::Result<()> {
        self.files.insert(relative(path).into(), None);
        fs::write(self.master.join(relative(path)), content)
    }

    /// Undoes what the last run did. A failing test may not have cleaned up, and would fail on the next mutant too.
    pub fn reset(&mut self) -> io::Result<()> {
        remove(&self.temporary);
        fs::create_dir_all(&self.temporary)?;
        for folder in &self.folders {
            let place = self.root.join(folder);
            if !place.symlink_metadata().is_ok_and(|about| about.is_dir()) {
                remove(&place);
                fs::create_dir(&place)?;
            }
            for entry in fs::read_dir(&place)? {
                let name = entry?.file_name();
                let (inside, place) = (folder.join(&name), place.join(&name));
                if self.files.contains_key(&inside) || self.folders.contains(&inside) || self.others.contains(&inside) {
                    continue;
                }
                if !BUILT.iter().chain(&PRODUCTS).chain(&DEPENDENCIES).any(|lasting| name == *lasting) {
                    remove(&place);
                } else if !place.is_symlink() && BUILT.iter().any(|built| name == *built) {
                    REPORTS.iter().for_each(|reports| remove(&place.join(reports)));
                }
            }
        }
        for (inside, written) in &mut self.files {
            let place = self.root.join(inside);
            let modified = || place.symlink_metadata().and_then(|about| about.modified()).ok();
            if written.is_none() || *written != modified() {
                remove(&place);
                fs::copy(self.master.join(inside), &place)?;
                platform::set_modified(&place, SystemTime::now())?;
                *written = modified();
            }
        }
        Ok(())
    }

    /// Empties the output folder, and sets the switch.
    pub fn begin_run(&self, switch: &str) -> io::Result<()> {
        if self.output.exists() {
            fs::remove_dir_all(&self.output)?;
        }
        fs::create_dir(&self.output)?;
        fs::write(self.output.join("switch"), switch)
    }
}

/// Most often there is nothing to remove.
fn remove(place: &Path) {
    fs::remove_file(place).or_else(|_| fs::remove_dir_all(place)).ok();
}

fn relative(path: &RepoPath) -> Cow<'_, Path> {
    path.as_bytes().to_path_lossy()
}
