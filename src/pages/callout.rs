//! What a signer could miss in a diff or a test run.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    Page, Tone,
    assessment::Assessment,
    concern::Concern,
    diff::{Diff, DiffAction, MAX_FILE_BYTES, PageBudget, is_binary},
};
use crate::{
    documents::Place,
    language::phrase,
    names::RepoPath,
    say,
    subject::{Entry, Version},
    text::escape::{decoded, is_invisible},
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

/// What one side of an entry holds. That of a submodule, or of an absent file, is empty.
#[derive(Clone)]
pub enum Contents {
    Bytes(Vec<u8>),
    TooLarge(u64),
}

impl Diff {
    /// The diff of one entry, with its call-outs. `commands` are the plan's.
    pub(crate) fn of_entry(entry: &Entry, contents: [Contents; 2], commands: &[String], room: &mut PageBudget) -> Self {
        let Entry { path, old, new } = entry.clone();
        let mut diff = Self { name: path.to_string(), action: DiffAction::of(old, new), old, new, ..Self::default() };
        diff.call_out_mode(&contents[1]);
        match &contents {
            [Contents::Bytes(old), Contents::Bytes(new)] if old == new => {}
            [Contents::Bytes(old), Contents::Bytes(new)] => diff.show(old, new, room),
            [Contents::TooLarge(size), Contents::Bytes(_)] | [_, Contents::TooLarge(size)] => {
                let limit = MAX_FILE_BYTES >> 20;
                let text = say!("callout.too-large", size, limit);
                diff.call_out(Concern::NotShown, text);
            }
        }
        // Where a file lies is said first, though what is said depends on how it changed.
        let has_only_gained = diff.added > 0 && diff.removed == 0 && !diff.is_incomplete();
        let about_content = std::mem::take(&mut diff.callouts);
        diff.call_out_place(&path, commands, has_only_gained);
        diff.callouts.extend(about_content);
        diff
    }

    /// A side that is text is shown even if the other is not.
    fn show(&mut self, old: &[u8], new: &[u8], room: &mut PageBudget) {
        let [old_text, new_text] = [old, new].map(|side| (!is_binary(side)).then_some(side));
        if old_text.and(new_text).is_none() {
            let text = say!("callout.binary-content-not-shown", old = old.len(), new = new.len());
            self.call_out(Concern::Binary, text);
        }
        if new.starts_with(LFS_POINTER) {
            self.call_out(Concern::NotShown, phrase("callout.lfs-pointer"));
        }
        self.compare(old_text.unwrap_or_default(), new_text.unwrap_or_default(), room);
    }

    fn call_out_mode(&mut self, new_contents: &Contents) {
        use Version::{Executable, File, Link, Submodule};
        match self.old {
            Some(Link(_)) if !matches!(self.new, Some(Link(_))) => {
                self.call_out(Concern::Link, phrase("callout.was-link"));
            }
            Some(Submodule(commit)) => self.call_out(Concern::Submodule, say!("callout.was-submodule-at", commit)),
            Some(Executable(_)) if matches!(self.new, Some(File(_))) => {
                self.call_out(Concern::Mode, phrase("callout.no-longer-executable-mode"));
            }
            Some(File(_)) if matches!(self.new, Some(Executable(_))) => {
                self.call_out(Concern::Mode, phrase("callout.becomes-executable-mode-100644"));
            }
            _ => {}
        }
        match (self.new, new_contents) {
            (Some(Link(_)), Contents::Bytes(target)) => {
                self.call_out(
                    Concern::Link,
                    say!("callout.symbolic-link-to", target = format!("{:.4096}", decoded(target))),
                );
            }
            (Some(Link(_)), Contents::TooLarge(_)) => self.call_out(Concern::Link, phrase("callout.symbolic-link")),
            (Some(Submodule(commit)), _) => {
                self.call_out(Concern::Submodule, say!("callout.submodule-at", commit));
                self.call_out(Concern::NotShown, phrase("callout.submodule-not-shown"));
            }
            (Some(Executable(_)), _) if !matches!(self.old, Some(File(_) | Executable(_))) => {
                self.call_out(Concern::Mode, phrase("callout.executable-mode-100755"));
            }
            _ => {}
        }
    }

    fn call_out_place(&mut self, path: &RepoPath, commands: &[String], has_only_gained: bool) {
        if String::from_utf8_lossy(path.as_bytes()).contains(is_invisible) {
            self.call_out(Concern::Invisible, phrase("callout.invisible-in-name"));
        }
        let lower = self.name.to_ascii_lowercase();
        let (top, name) = (lower.split('/').next().unwrap_or_default(), lower.rsplit('/').next().unwrap_or_default());
        let is_named = |starts: &[&str]| starts.iter().any(|start| name.starts_with(start));
        let mut arguments = commands.iter().flat_map(|command| command.split(|c| " \t\"'=;&|".contains(c)));
        let (concern, text) = if Place::of(path) != Place::Project {
            (Concern::GateSettings, phrase("callout.why-gate-settings"))
        } else if CI_FOLDERS.contains(&top) || is_named(&CI_FILES) {
            (Concern::Ci, phrase("callout.why-ci"))
        } else if is_named(&TEST_SETTINGS) || arguments.any(|word| word.trim_start_matches("./") == self.name) {
            (Concern::TestSettings, phrase("callout.why-test-settings"))
        } else if is_named(&[".gitattributes", ".gitmodules", ".gitignore", ".lfsconfig"]) {
            (Concern::GitSettings, phrase("callout.why-git-settings"))
        } else if !is_test(&self.name) {
            return;
        } else if self.old.is_none() {
            (Concern::NewTest, phrase("callout.why-new-test"))
        } else if self.new.is_none() {
            (Concern::Test, phrase("callout.why-removed-test"))
        } else if has_only_gained {
            (Concern::Test, phrase("callout.why-extended-test"))
        } else {
            (Concern::Test, phrase("callout.why-changed-test"))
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
        page.heading(phrase("callout.look-closely"));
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
        let text = phrase("callout.signature-also-covers-content");
        page.labelled(Tone::Bad, Concern::NotShown.label(), text).list(unshown);
    }
}

/// Says so if the run that an acceptance rests on passed no test. Its commands succeeded, so nothing else looks amiss.
pub(super) fn warn_of_no_tests(page: &mut Page, assessment: Option<&Assessment>) {
    if assessment.and_then(|it| it.run.as_ref()).is_some_and(|run| run.totals.passed == 0) {
        page.banner(Tone::Bad, phrase("callout.no-tests"), phrase("callout.why-no-tests"));
    }
}

/// The kinds of call-out that there are, if any.
pub(super) fn in_brief<'a>(diffs: impl IntoIterator<Item = &'a Diff>) -> Option<String> {
    let concerns: BTreeSet<Concern> = diffs.into_iter().flat_map(|diff| &diff.callouts).map(|it| it.concern).collect();
    (!concerns.is_empty()).then(|| concerns.into_iter().map(Concern::label).collect::<Vec<_>>().join(", "))
}
