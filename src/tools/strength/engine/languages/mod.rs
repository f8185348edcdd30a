//! The languages that can be mutated. What differs between them is in the files beside this one.

use std::{collections::BTreeMap, sync::OnceLock};

use bstr::ByteSlice;
use regex::bytes::Regex;
use serde::Deserialize;
use serde_with::DeserializeFromStr;

use super::{MutationError, error::Result};
use crate::names::RepoPath;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Language {
    Python,
    /// TypeScript too.
    JavaScript,
    Rust,
    Go,
    Java,
}

/// Names are those of the grammar's nodes. A language has a `switch` or a `probe`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Rules {
    /// The first that applies runs the tests, unless the user says otherwise.
    #[serde(default)]
    pub runners: Vec<Runner>,
    /// Only code inside these is mutated. The rest runs on import, for every test alike.
    pub functions: Vec<String>,
    /// Nodes and fields that are left alone.
    pub skipped: Vec<String>,
    /// An item is left alone if its attributes or its words before the name hold one of these.
    #[serde(default)]
    pub skipped_headers: Vec<String>,
    /// Tokens whose shared swap would not parse.
    #[serde(default)]
    unswapped: Vec<String>,
    /// What each operator token becomes.
    #[serde(skip)]
    pub swaps: BTreeMap<String, String>,
    pub operators: Vec<Operator>,
    pub failure: FailureMarks,
    pub switch: Option<Switch>,
    pub probe: Option<Probe>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Runner {
    /// A file that the work tree must have, and a word that it must hold.
    pub r#where: Option<String>,
    pub holds: Option<String>,
    pub select: String,
}

#[derive(DeserializeFromStr)]
pub(super) struct Pattern(pub Regex);

/// How a runner's account of a failure tells an assertion from a crash.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct FailureMarks {
    pub assertion: Pattern,
    pub crash: Option<Pattern>,
    /// The `file`, `line` and perhaps `column` at which it failed.
    pub place: Option<Pattern>,
    /// In the account or in the code at that place: an assertion that names no value, unless `telling` is found too.
    pub hollow: Pattern,
    pub telling: Option<Pattern>,
}

/// Code that holds all its mutants at once. In each template `{old}` is the code that it goes around.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Switch {
    /// Statements that must stay first in their file or function.
    pub prologue: Option<Pattern>,
    /// Goes before the file's prologue, and `preamble` after it.
    #[serde(default)]
    pub heading: String,
    #[serde(default)]
    pub preamble: String,
    pub edit: String,
    pub body: String,
    pub async_body: Option<String>,
    /// Whether a body must be indented to go inside `body`.
    #[serde(default)]
    pub is_indented: bool,
    /// The nodes whose first child a function hands back, which `result` goes around.
    #[serde(default)]
    pub results: Vec<String>,
    #[serde(default)]
    pub result: String,
    /// Goes at the end of a body that returns a value on other paths.
    #[serde(default)]
    pub no_result: String,
    /// Functions that `body` does not fit, by their header.
    pub unwrapped: Option<Pattern>,
    /// The `file`, `line` and `column` of what a compiler refuses.
    pub build_error: Option<Pattern>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Operator {
    pub nodes: Vec<String>,
    /// If there are any, the node's parent must be one of these.
    #[serde(default)]
    pub parents: Vec<String>,
    /// The field of the node that is probed and rewritten, or `first`. By default, the whole node.
    pub part: Option<String>,
    /// What that part must not be.
    #[serde(default)]
    pub except: Vec<String>,
    /// Its new text, in which `{old}` is the old; or `{next}`, the next number. By default, its token is swapped.
    pub becomes: Option<String>,
    /// Stands in for the language's [`Switch::edit`].
    pub switched: Option<String>,
}

/// Code that makes the folder `{marker}` when it runs, and changes nothing else.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Probe {
    /// The probe goes before the nearest child of one of these.
    pub statements_in: Vec<String>,
    pub before: String,
    pub preamble: Option<Preamble>,
}

/// Goes once into a probed file: after the node that it `follows`, or else at the start.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Preamble {
    pub follows: String,
    pub text: String,
}

impl std::str::FromStr for Pattern {
    type Err = regex::Error;

    fn from_str(text: &str) -> std::result::Result<Self, regex::Error> {
        Regex::new(text).map(Self)
    }
}

/// Whether there is a pattern, and it is found.
pub(super) fn is_found(pattern: &Option<Pattern>, text: &[u8]) -> bool {
    pattern.as_ref().is_some_and(|pattern| pattern.0.is_match(text))
}

impl Language {
    pub fn of(path: &RepoPath) -> Option<(Self, tree_sitter::Language)> {
        let (language, grammar) = match path.file_name().rsplit_once_str(".")?.1 {
            b"py" => (Self::Python, tree_sitter_python::LANGUAGE),
            b"rs" => (Self::Rust, tree_sitter_rust::LANGUAGE),
            b"go" => (Self::Go, tree_sitter_go::LANGUAGE),
            b"java" => (Self::Java, tree_sitter_java::LANGUAGE),
            b"js" | b"mjs" | b"cjs" | b"jsx" => (Self::JavaScript, tree_sitter_javascript::LANGUAGE),
            b"ts" | b"mts" | b"cts" => (Self::JavaScript, tree_sitter_typescript::LANGUAGE_TYPESCRIPT),
            b"tsx" => (Self::JavaScript, tree_sitter_typescript::LANGUAGE_TSX),
            _ => return None,
        };
        Some((language, grammar.into()))
    }

    pub fn rules(self) -> Result<&'static Rules> {
        type Parsed = std::result::Result<Rules, toml::de::Error>;
        static PARSED: [OnceLock<Parsed>; 5] = [const { OnceLock::new() }; 5];
        let parse = || {
            let mut rules: Rules = toml::from_str(match self {
                Self::Python => include_str!("python.toml"),
                Self::JavaScript => include_str!("javascript.toml"),
                Self::Rust => include_str!("rust.toml"),
                Self::Go => include_str!("go.toml"),
                Self::Java => include_str!("java.toml"),
            })?;
            rules.swaps = toml::from_str(include_str!("shared.toml"))?;
            rules.swaps.retain(|token, _| !rules.unswapped.contains(token));
            Ok(rules)
        };
        PARSED[self as usize].get_or_init(parse).as_ref().map_err(MutationError::of)
    }
}
