//! What a file is to a project's tests, as far as its path tells.

use bstr::ByteSlice;

use crate::names::RepoPath;

const TEST_FOLDERS: [&str; 6] = ["test", "tests", "__tests__", "testdata", "spec", "e2e"];
const TEST_STARTS: [&str; 3] = ["test.", "tests.", "test_"];
const TEST_MARKS: [&str; 4] = ["_test.", "_tests.", ".test.", ".spec."];
/// Files that a test runner loads by itself, by the start of their names.
const RUNNER_FILES: [&str; 19] = [
    "conftest.py",
    "sitecustomize.py",
    "pytest.",
    ".pytest.",
    "pyproject.toml",
    "setup.cfg",
    "tox.ini",
    "package.json",
    "vite.config.",
    "vitest.",
    "jest.",
    "setupTests.",
    ".mocharc",
    "Cargo.toml",
    "nextest.toml",
    "go.mod",
    "pom.xml",
    "build.gradle",
    "junit-platform.properties",
];
const ASIDE_FOLDERS: [&str; 7] = ["benches", "examples", "node_modules", "vendor", ".venv", "venv", "site-packages"];
const ASIDE_STARTS: [&str; 2] = ["setup.py", "build.rs"];
const ASIDE_MARKS: [&str; 3] = [".config.", ".min.", ".d.ts"];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FileRole {
    /// A test runner's settings or set-up, which can affect every test though none names it.
    Runner,
    /// Tests, and the helpers and data among them.
    Test,
    /// Examples, build scripts and other people's code.
    Aside,
    Product,
}

impl FileRole {
    pub fn of(path: &RepoPath) -> Self {
        let name = path.file_name();
        let starts = |starts: &[&str]| starts.iter().any(|start| name.starts_with_str(start));
        let holds = |marks: &[&str]| marks.iter().any(|mark| name.contains_str(mark));
        // Below a Java source root, folders are package names, such as `com/example/spec`.
        let folders = || path.components().take_while(|folder| *folder != b"java");
        let is_in = |known: &[&str]| folders().any(|folder| known.iter().any(|it| folder == it.as_bytes()));
        if is_in(&ASIDE_FOLDERS) {
            Self::Aside
        } else if starts(&RUNNER_FILES) || is_in(&["__mocks__"]) {
            Self::Runner
        } else if is_in(&TEST_FOLDERS) || starts(&TEST_STARTS) || holds(&TEST_MARKS) || name.ends_with(b"Test.java") {
            Self::Test
        } else if starts(&ASIDE_STARTS) || holds(&ASIDE_MARKS) {
            Self::Aside
        } else {
            Self::Product
        }
    }
}
