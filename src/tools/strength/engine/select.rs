//! The `Select:` command. The shell gets test names and paths as positional parameters, never as part of its script.
//!
//! `{tests}` gives a pytest node id, a Java `Class.method`, or else the test's name in the report.

use std::{collections::BTreeSet, ffi::OsString, path::PathBuf};

use bstr::ByteSlice;

use super::{MutationError, error::Result};
use crate::{
    criteria::{TestCase, TestOutcome},
    names::RepoPath,
};

/// In the order of their positional parameters. `{tests}` takes all the rest.
const SINGLES: [&str; 4] = ["{report}", "{coverage}", "{pattern}", "{methods}"];
const TESTS: &str = "{tests}";

/// The default is for a delivery with no criterion to grade, for which nothing is run.
#[derive(Debug, Clone, Default)]
pub struct Select(String);

/// Where the command runs, and where it is to write.
pub(super) struct Places {
    pub root: PathBuf,
    pub report: PathBuf,
    pub coverage: PathBuf,
}

/// One test, in the spellings that runners take.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
pub(super) struct Chosen {
    argument: String,
    title: String,
    method: String,
    /// As a report has it, and as it is shown.
    class: String,
    name: String,
    shown: String,
    /// The same for all the cases of a parameterised test.
    pub test: String,
    /// The script that holds it, if its class names that.
    pub file: Option<RepoPath>,
}

impl Select {
    pub fn new(command: &str) -> Result<Self> {
        let mut command = command.to_owned();
        for placeholder in SINGLES.into_iter().chain([TESTS]) {
            for quote in ['"', '\''] {
                command = command.replace(&format!("{quote}{placeholder}{quote}"), placeholder);
            }
            let is_quoted = |(at, _): (usize, _)| shlex::split(&command[..at]).is_none();
            if command.match_indices(placeholder).any(is_quoted) {
                return Err(MutationError(format!("in `Select:`, {placeholder} is inside quotes; it needs none")));
            }
        }
        if ![TESTS, "{pattern}", "{methods}"].iter().any(|placeholder| command.contains(placeholder)) {
            return Err(MutationError("`Select:` chooses no tests; put {tests}, {pattern} or {methods} in it".into()));
        }
        Ok(Self(command))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub(super) fn names_report(&self) -> bool {
        self.0.contains("{report}")
    }

    pub(super) fn writes_coverage(&self) -> bool {
        self.0.contains("{coverage}")
    }

    fn is_one_command(&self) -> bool {
        !self.0.contains([';', '&', '|', '<', '>', '(', '`', '#', '\n'])
    }

    fn runs(&self, program: &str) -> bool {
        self.0.split(' ').any(|word| word.rsplit('/').next() == Some(program))
    }

    /// Whether it does nothing but run vitest, so that test files can be named at its end.
    pub(super) fn is_vitest(&self) -> bool {
        self.is_one_command() && self.runs("vitest")
    }

    pub(super) fn is_cargo(&self) -> bool {
        self.runs("cargo")
    }

    /// The same with the plugin of [`super::quick::Forking`], if the command does nothing but run pytest.
    pub(super) fn forking(&self) -> Option<Self> {
        const WITH_PLUGIN: &str =
            r#"exec sh -c 'export PYTHONPATH="${PYTHONPATH:+$PYTHONPATH:}$COUNTERSIGN_FORKING"; exec "$@"' sh"#;
        let words: Vec<&str> = self.0.split(' ').collect();
        let is_name = |name: &str| name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        let is_setting =
            |word: &str| word.split_once('=').is_some_and(|(name, _)| is_name(name)) && shlex::split(word).is_some();
        let (settings, command) = words.split_at(words.iter().position(|word| !is_setting(word))?);
        let (program, arguments) = match (command.first()?.rsplit('/').next()?, command) {
            ("pytest", _) => command.split_at(1),
            (name, [_, "-m", "pytest", ..]) if name.starts_with("python") => command.split_at(3),
            _ => return None,
        };
        let chooses = |word: &&&str| [TESTS, "{pattern}", "{methods}"].iter().any(|it| word.contains(it));
        let whole = [settings, &[WITH_PLUGIN], program, &["-p countersign_forking"], arguments].concat();
        (self.is_one_command() && words.iter().filter(chooses).eq([&TESTS])).then(|| Self(whole.join(" ")))
    }

    /// vitest reports a title without its spacing, and joins it to its groups by a sign that it may hold itself.
    fn title_pattern(&self, test: &Chosen) -> String {
        if !self.runs("vitest") {
            return escape(&test.title);
        }
        let words = test.name.split_whitespace().map(|word| if word == ">" { ">?".into() } else { escape(word) });
        words.map(|word| word + r"\s*").collect()
    }

    /// The script and its parameters. With no tests, it runs them all.
    pub(super) fn invocation(&self, tests: &BTreeSet<Chosen>, places: &Places) -> (String, Vec<OsString>) {
        let files: Option<_> = tests.iter().map(|test| test.file.as_ref()).collect();
        self.invocation_in(tests, files.unwrap_or_default(), places)
    }

    /// vitest would load every test file to look for the pattern, unless it is given `files`.
    pub(super) fn invocation_in(
        &self,
        tests: &BTreeSet<Chosen>,
        files: BTreeSet<&RepoPath>,
        places: &Places,
    ) -> (String, Vec<OsString>) {
        let titles: BTreeSet<String> = tests.iter().map(|test| self.title_pattern(test)).collect();
        let pattern =
            if tests.is_empty() { ".".into() } else { format!("(?:^| )(?:{})$", Vec::from_iter(titles).join("|")) };
        let methods: Vec<&str> = tests.iter().map(|test| test.method.as_str()).collect();
        let mut parameters: Vec<OsString> =
            vec![(&places.report).into(), (&places.coverage).into(), pattern.into(), methods.join(",").into()];
        parameters.extend(tests.iter().map(|test| test.argument.as_str().into()));

        let parameter = |index: usize| format!("\"${{{}}}\"", index + 1);
        let words = self.0.split(' ').map(|word| {
            // `--test={tests}` is repeated whole, and a `;` or `)` after it is not.
            let Some((prefix, rest)) = word.split_once(TESTS) else { return word.to_owned() };
            let each = (SINGLES.len()..parameters.len()).map(|index| format!("{prefix}{}", parameter(index)));
            each.collect::<Vec<_>>().join(" ") + rest
        });
        let script = words.collect::<Vec<_>>().join(" ");
        let mut script =
            SINGLES.iter().enumerate().fold(script, |script, (at, name)| script.replace(name, &parameter(at)));
        for file in files.into_iter().filter(|_| self.is_vitest()) {
            script = format!("{script} {}", parameter(parameters.len()));
            parameters.push(places.root.join(file.as_bytes().to_path_lossy()).into());
        }
        (script, parameters)
    }
}

impl Chosen {
    /// `files` are the project's, sorted.
    pub fn of(case: &TestCase, files: &[RepoPath]) -> Self {
        let (class, name) = (&*case.class, &*case.name);
        let bare = name.split(['(', '{', '[']).next().unwrap_or(name);
        let is_java =
            file_ending(files, &format!("{}.java", class.split('$').next().unwrap_or(class).replace('.', "/")));
        let argument = python_node(class, name, files).or(is_java.map(|_| format!("{class}.{bare}")));
        // Go takes a slash in a pattern as the step to a subtest.
        let is_subtest = name.starts_with("Test") && !name.contains(' ');
        let title = name.split('/').next().filter(|_| is_subtest).unwrap_or(name).replace(" > ", " ");
        let (argument, method) = (argument.unwrap_or_else(|| name.into()), format!("{class}#{bare}"));
        let file = match Vec::from_iter(files.iter().filter(|file| ends_with(file, class.as_bytes())))[..] {
            [only] => Some(only.clone()),
            _ => files.iter().find(|file| file.as_bytes() == class.as_bytes()).cloned(),
        };
        let (shown, test) = (case.to_string(), case.test_name());
        Self { argument, title, method, class: class.into(), name: name.into(), shown, test, file }
    }

    pub fn case(&self, outcome: TestOutcome) -> TestCase {
        TestCase { class: self.class().into(), name: self.name().into(), outcome, ..TestCase::default() }
    }

    pub fn class(&self) -> &str {
        &self.class
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn shown(&self) -> &str {
        &self.shown
    }

    pub fn argument(&self) -> &str {
        &self.argument
    }

    /// Whether a runner would take it for an option, or for a file of options.
    pub fn is_like_an_option(&self, select: &Select) -> bool {
        select.0.split(' ').any(|word| word.starts_with(TESTS)) && self.argument.starts_with(['-', '@'])
    }
}

/// pytest reports `tests/test_a.py::Group::test_b` as the class `tests.test_a.Group` and the name `test_b`.
fn python_node(class: &str, name: &str, files: &[RepoPath]) -> Option<String> {
    let parts: Vec<&str> = class.split('.').collect();
    (1..=parts.len()).rev().find_map(|length| {
        let (module, groups) = parts.split_at(length);
        let file = format!("{}.py", module.join("/"));
        file_ending(files, &file)?;
        Some([&[file.as_str()], groups, &[name]].concat().join("::"))
    })
}

fn file_ending<'a>(files: &'a [RepoPath], ending: &str) -> Option<&'a RepoPath> {
    files.iter().find(|file| ends_with(file, ending.as_bytes()))
}

/// Only what every dialect of regular expression lets be escaped.
fn escape(text: &str) -> String {
    text.chars().flat_map(|c| r"\.+*?()|[]{}^$".contains(c).then_some('\\').into_iter().chain([c])).collect()
}

/// Whether the last components of `path` are `ending`.
pub(super) fn ends_with(path: &RepoPath, ending: &[u8]) -> bool {
    path.as_bytes().strip_suffix(ending).is_some_and(|above| above.is_empty() || above.ends_with(b"/"))
}
