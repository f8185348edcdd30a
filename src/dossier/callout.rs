//! What a signer could miss in a diff.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::{
    Page, Tone,
    diff::{Action, Diff, MAX_FILE_BYTES, Room, decoded, is_binary},
    escape::is_invisible,
};
use crate::{
    documents::Place,
    names::RepoPath,
    subject::{Entry, Version},
};

const CI_FOLDERS: [&str; 9] =
    [".github", ".gitlab", ".circleci", ".buildkite", ".woodpecker", ".gitea", ".forgejo", ".ci", "ci"];
const CI_FILES: [&str; 7] =
    [".gitlab-ci", "jenkinsfile", "azure-pipelines", "bitbucket-pipelines", ".travis.", ".drone.", "codeowners"];
/// How the names of files start that choose which tests run, or how they are judged.
const TEST_SETTINGS: [&str; 27] = [
    ".coveragerc",
    ".mocharc",
    ".rspec",
    "build.gradle",
    "cargo.toml",
    "codecov.",
    "conftest.py",
    "cypress.config.",
    "jest.config.",
    "jest.setup.",
    "junit-platform.properties",
    "justfile",
    "karma.conf.",
    "makefile",
    "nextest.toml",
    "noxfile.py",
    "package.json",
    "phpunit.xml",
    "playwright.config.",
    "pom.xml",
    "pyproject.toml",
    "pytest.ini",
    "pytest.toml",
    "setup.cfg",
    "testng.xml",
    "tox.ini",
    "vitest.",
];
const TEST_WORDS: [&str; 8] = ["test", "tests", "testdata", "spec", "e2e", "snapshots", "fixtures", "mocks"];
const LFS_POINTER: &[u8] = b"version https://git-lfs.github.com/spec/";

#[derive(Debug, Clone, Serialize)]
pub struct Callout {
    pub concern: Concern,
    pub text: String,
}

/// In the order in which they are shown.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Concern {
    NotShown,
    Binary,
    Invisible,
    GateSettings,
    Ci,
    TestSettings,
    Test,
    Mode,
    Link,
    Submodule,
    GitSettings,
    Undecodable,
    NewTest,
}

/// What one side of an entry holds. That of a submodule, or of an absent file, is empty.
pub enum Contents {
    Bytes(Vec<u8>),
    TooLarge(u64),
}

impl Concern {
    pub(super) fn label(self) -> &'static str {
        match self {
            Self::NotShown => "not shown",
            Self::Binary => "binary",
            Self::Invisible => "hidden characters",
            Self::GateSettings => "gate settings",
            Self::Ci => "CI",
            Self::TestSettings => "test configuration",
            Self::Test => "changed test",
            Self::Mode => "mode",
            Self::Link => "link",
            Self::Submodule => "submodule",
            Self::GitSettings => "git settings",
            Self::Undecodable => "not UTF-8",
            Self::NewTest => "new test",
        }
    }

    pub(super) fn tone(self) -> Tone {
        match self {
            Self::NotShown | Self::Binary | Self::Invisible => Tone::Bad,
            Self::NewTest => Tone::Plain,
            _ => Tone::Warning,
        }
    }
}

impl Diff {
    /// The diff of one entry, with its call-outs. `commands` are the plan's.
    pub fn of_entry(entry: &Entry, contents: [Contents; 2], commands: &[String], room: &mut Room) -> Self {
        let Entry { path, old, new } = entry.clone();
        let mut diff = Self { name: path.to_string(), action: Action::of(old, new), old, new, ..Self::default() };
        diff.call_out_place(&path, commands);
        diff.call_out_mode(&contents[1]);
        match &contents {
            [Contents::Bytes(old), Contents::Bytes(new)] if old == new => {}
            [Contents::Bytes(old), Contents::Bytes(new)] => diff.show(old, new, room),
            [Contents::TooLarge(size), Contents::Bytes(_)] | [_, Contents::TooLarge(size)] => {
                let limit = MAX_FILE_BYTES >> 20;
                let text = format!("The content is not shown: its {size} bytes are over the limit of {limit} MiB.");
                diff.call_out(Concern::NotShown, text);
            }
        }
        diff
    }

    /// A side that is text is shown even if the other is not.
    fn show(&mut self, old: &[u8], new: &[u8], room: &mut Room) {
        let [old_text, new_text] = [old, new].map(|side| (!is_binary(side)).then_some(side));
        if old_text.and(new_text).is_none() {
            let text = format!("Binary content is not shown. It had {} bytes, and has {}.", old.len(), new.len());
            self.call_out(Concern::Binary, text);
        }
        if new.starts_with(LFS_POINTER) {
            self.call_out(Concern::NotShown, "This only points at a file in Git LFS, whose content is not shown.");
        }
        self.compare(old_text.unwrap_or_default(), new_text.unwrap_or_default(), room);
    }

    fn call_out_mode(&mut self, new_contents: &Contents) {
        use Version::{Executable, File, Link, Submodule};
        match self.old {
            Some(Link(_)) if !matches!(self.new, Some(Link(_))) => {
                self.call_out(Concern::Link, "It was a symbolic link, and no longer is.");
            }
            Some(Submodule(commit)) => self.call_out(Concern::Submodule, format!("It was a submodule at {commit}.")),
            Some(Executable(_)) if matches!(self.new, Some(File(_))) => {
                self.call_out(Concern::Mode, "It is no longer executable: mode 100755 becomes 100644.");
            }
            Some(File(_)) if matches!(self.new, Some(Executable(_))) => {
                self.call_out(Concern::Mode, "It becomes executable: mode 100644 becomes 100755.");
            }
            _ => {}
        }
        match (self.new, new_contents) {
            (Some(Link(_)), Contents::Bytes(target)) => {
                self.call_out(Concern::Link, format!("It is a symbolic link to {:.4096}", decoded(target)));
            }
            (Some(Link(_)), Contents::TooLarge(_)) => self.call_out(Concern::Link, "It is a symbolic link."),
            (Some(Submodule(commit)), _) => {
                self.call_out(Concern::Submodule, format!("It is a submodule at {commit}."));
                self.call_out(Concern::NotShown, "The submodule's files are in another repository, and are not shown.");
            }
            (Some(Executable(_)), _) if !matches!(self.old, Some(File(_) | Executable(_))) => {
                self.call_out(Concern::Mode, "It is executable: mode 100755.");
            }
            _ => {}
        }
    }

    fn call_out_place(&mut self, path: &RepoPath, commands: &[String]) {
        if String::from_utf8_lossy(path.as_bytes()).contains(is_invisible) {
            self.call_out(Concern::Invisible, "Its name holds invisible or direction-changing characters.");
        }
        let lower = self.name.to_ascii_lowercase();
        let (top, name) = (lower.split('/').next().unwrap_or_default(), lower.rsplit('/').next().unwrap_or_default());
        let is_named = |starts: &[&str]| starts.iter().any(|start| name.starts_with(start));
        let mut arguments = commands.iter().flat_map(|command| command.split(|c| " \t\"'=;&|".contains(c)));
        let (concern, text) = if Place::of(path) != Place::Project {
            (Concern::GateSettings, "It bears on how Countersign judges later changes.")
        } else if CI_FOLDERS.contains(&top) || is_named(&CI_FILES) {
            (Concern::Ci, "It can change what CI runs, or who must review.")
        } else if is_named(&TEST_SETTINGS) || arguments.any(|word| word.trim_start_matches("./") == self.name) {
            (Concern::TestSettings, "It can change which tests run, or what counts as passing.")
        } else if is_named(&[".gitattributes", ".gitmodules", ".gitignore", ".lfsconfig"]) {
            (Concern::GitSettings, "It can change what git and the forge show or fetch. It hides nothing here.")
        } else if !is_test(&self.name) {
            return;
        } else if self.old.is_none() {
            (Concern::NewTest, "The change brings this test itself.")
        } else {
            (Concern::Test, "An existing test is changed or removed: see that it is no weaker.")
        };
        self.call_out(concern, text);
    }
}

/// As in `tests/a.py`, `a_test.go`, `a.spec.ts` and `ResetTest.java`.
fn is_test(path: &str) -> bool {
    let is_test_word = |word: &str| {
        TEST_WORDS.iter().any(|known| word.eq_ignore_ascii_case(known))
            || word.ends_with("Test")
            || word.ends_with("Tests")
    };
    path.split(|c: char| !c.is_ascii_alphanumeric()).any(is_test_word)
}

/// Adds a section with every call-out, if there is any.
pub fn section<'a>(page: &mut Page, diffs: impl IntoIterator<Item = &'a Diff>) {
    let mut grouped: BTreeMap<(Concern, &str), Vec<&str>> = BTreeMap::new();
    for diff in diffs {
        for callout in &diff.callouts {
            grouped.entry((callout.concern, &callout.text)).or_default().push(&diff.name);
        }
    }
    if !grouped.is_empty() {
        page.heading("Look closely");
    }
    for ((concern, text), names) in grouped {
        match names.as_slice() {
            [only] => page.labelled(concern.tone(), concern.label(), format!("{only}: {text}")),
            _ => page.labelled(concern.tone(), concern.label(), text).list(names),
        };
    }
}

/// Says, next to the place where someone is asked to sign, what they have not been shown.
pub fn warn_of_unshown<'a>(page: &mut Page, diffs: impl IntoIterator<Item = &'a Diff>) {
    let unshown: Vec<&String> = diffs.into_iter().filter(|diff| diff.is_incomplete()).map(|diff| &diff.name).collect();
    if !unshown.is_empty() {
        let text = "The signature also covers content that could not be shown. Look at it some other way first:";
        page.labelled(Tone::Bad, Concern::NotShown.label(), text).list(unshown);
    }
}

/// The kinds of call-out that there are, if any.
pub(super) fn in_brief<'a>(diffs: impl IntoIterator<Item = &'a Diff>) -> Option<String> {
    let concerns: BTreeSet<Concern> = diffs.into_iter().flat_map(|diff| &diff.callouts).map(|it| it.concern).collect();
    (!concerns.is_empty()).then(|| concerns.into_iter().map(Concern::label).collect::<Vec<_>>().join(", "))
}
