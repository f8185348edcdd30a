//! The languages that can be mutated. All that differs between them is in the TOML files beside this one.

use std::collections::BTreeMap;

use bstr::ByteSlice;
use serde::Deserialize;

use super::{MutationError, error::Result};
use crate::{criteria::FileRole, names::RepoPath};

pub(super) struct MutableLanguage {
    pub grammar: tree_sitter::Language,
    pub rules: Rules,
    /// What each operator token becomes.
    pub swaps: BTreeMap<String, String>,
}

/// Names are those of the grammar's nodes.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Rules {
    /// What runs the tests of a spec that has no plan, unless the user says otherwise.
    pub select: Option<String>,
    /// Only code inside these is mutated. The rest runs on import, for every test alike.
    pub functions: Vec<String>,
    /// Nodes and fields that are left alone.
    pub skipped: Vec<String>,
    /// An item is left alone if its attributes or its words before the name hold one of these.
    #[serde(default)]
    pub skipped_headers: Vec<String>,
    /// Tokens whose shared swap would not parse.
    #[serde(default)]
    pub unswapped: Vec<String>,
    pub operators: Vec<Operator>,
    pub probe: Probe,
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
}

/// Code that makes the folder `{marker}` when it runs, and changes nothing else.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Probe {
    /// Where an expression cannot be wrapped, the probe goes before the nearest child of one of these.
    #[serde(default)]
    pub statements_in: Vec<String>,
    pub before: String,
    #[serde(default)]
    pub after: String,
    pub preamble: Option<Preamble>,
}

/// Goes once into a probed file: after the node that it `follows`, or else at the start.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Preamble {
    pub follows: String,
    pub text: String,
}

impl MutableLanguage {
    /// `None` for a test, and for a file in no known language.
    pub fn of(path: &RepoPath) -> Result<Option<Self>> {
        let javascript = include_str!("javascript.toml");
        let extension = path.file_name().rsplit_once_str(".").filter(|_| FileRole::of(path) == FileRole::Product);
        let (grammar, rules) = match extension.map(|(_, extension)| extension) {
            Some(b"py") => (tree_sitter_python::LANGUAGE, include_str!("python.toml")),
            Some(b"rs") => (tree_sitter_rust::LANGUAGE, include_str!("rust.toml")),
            Some(b"go") => (tree_sitter_go::LANGUAGE, include_str!("go.toml")),
            Some(b"java") => (tree_sitter_java::LANGUAGE, include_str!("java.toml")),
            Some(b"js" | b"mjs" | b"cjs" | b"jsx") => (tree_sitter_javascript::LANGUAGE, javascript),
            Some(b"ts" | b"mts" | b"cts") => (tree_sitter_typescript::LANGUAGE_TYPESCRIPT, javascript),
            Some(b"tsx") => (tree_sitter_typescript::LANGUAGE_TSX, javascript),
            _ => return Ok(None),
        };
        let rules: Rules = toml::from_str(rules).map_err(MutationError::of)?;
        let mut swaps: BTreeMap<_, _> = toml::from_str(include_str!("shared.toml")).map_err(MutationError::of)?;
        swaps.retain(|token, _| !rules.unswapped.contains(token));
        Ok(Some(Self { grammar: grammar.into(), rules, swaps }))
    }
}
