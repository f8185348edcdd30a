//! The files that git ignores and that the tests may need all the same, such as a generated `_version.py`.

use std::{
    collections::BTreeSet,
    ffi::OsStr,
    fs,
    path::{Path, PathBuf},
};

use walkdir::WalkDir;

/// Installed dependencies.
pub(super) const DEPENDENCIES: [&str; 4] = ["node_modules", ".venv", "venv", "vendor"];
/// What builds make for themselves.
pub(super) const BUILT: [&str; 6] = ["target", "build", "__pycache__", ".gradle", ".tox", ".nox"];
/// What they make for others.
pub(super) const PRODUCTS: [&str; 2] = ["dist", "Cargo.lock"];
/// An ignored file or folder past either of these is taken for data or a cache.
const MAX_FILES: usize = 5000;
const MAX_BYTES: u64 = 64 << 20;

/// The folders that are no part of a project, for one that has no git to say so.
pub fn usually_ignored() -> impl Iterator<Item = String> {
    DEPENDENCIES.iter().chain(&BUILT).chain(&PRODUCTS).map(|folder| format!("{folder}/"))
}

/// A path from the project's root, and what the file system says of it.
pub type Generated = (PathBuf, fs::Metadata);

/// Hidden files are left out, since that is where secrets and caches are kept.
pub fn generated_files(root: &Path) -> Vec<Generated> {
    let mut walk = ignore::WalkBuilder::new(root);
    walk.ignore(false).require_git(false).filter_entry(|entry| entry.depth() == 0 || !is_passed_over(entry.path()));
    let unignored: BTreeSet<PathBuf> = walk.build().flatten().map(ignore::DirEntry::into_path).collect();
    let folders = unignored.iter().filter(|path| *path == root || !path.is_symlink());
    let entries = folders.flat_map(fs::read_dir).flatten().flatten().map(|entry| entry.path());
    let mut files = Vec::new();
    for ignored in entries.filter(|path| !unignored.contains(path)) {
        let inside = WalkDir::new(ignored).follow_root_links(false).into_iter();
        let inside = inside.filter_entry(|entry| !is_passed_over(entry.path())).flatten();
        let inside = inside.filter(|entry| entry.file_type().is_file()).take(MAX_FILES + 1);
        let inside: Vec<_> = inside
            .filter_map(|it| Some((it.path().strip_prefix(root).ok()?.to_owned(), it.metadata().ok()?)))
            .collect();
        if inside.len() <= MAX_FILES && inside.iter().map(|(_, about)| about.len()).sum::<u64>() <= MAX_BYTES {
            files.extend(inside);
        }
    }
    files.sort_by(|(one, _), (other, _)| one.cmp(other));
    files
}

/// The folders that change when a package is installed: the project's own, and those of each Python on the `PATH`.
pub fn package_folders(root: &Path, search_path: &OsStr) -> Vec<(PathBuf, fs::Metadata)> {
    let own = DEPENDENCIES.map(|name| root.join(name));
    let prefixes = std::env::split_paths(search_path).filter_map(|folder| Some(folder.parent()?.to_owned()));
    let libraries = prefixes.chain(own.clone()).flat_map(|prefix| {
        let versions = fs::read_dir(prefix.join("lib")).into_iter().flatten().flatten();
        let pythons = versions.filter(|entry| entry.file_name().as_encoded_bytes().starts_with(b"python"));
        pythons.map(|entry| entry.path()).chain([prefix.join("Lib")])
    });
    let python = libraries.flat_map(|library| ["site-packages", "dist-packages"].map(|name| library.join(name)));
    python.chain(own.clone()).filter_map(|folder| Some((folder.clone(), folder.metadata().ok()?))).collect()
}

fn is_passed_over(path: &Path) -> bool {
    let name = path.file_name().map(OsStr::to_string_lossy).unwrap_or_default();
    name.starts_with('.')
        || DEPENDENCIES.iter().chain(&BUILT).any(|known| name == *known)
        || (path.is_dir() && [".git", "pyvenv.cfg"].iter().any(|mark| path.join(mark).exists()))
}
