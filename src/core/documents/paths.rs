//! Where each document lives in the tree.

use bstr::ByteSlice;
use schemars::JsonSchema;
use serde::Serialize;

use super::Decision;
use crate::names::{Capability, Expected, Id, Invalid, RepoPath, Slug};

pub const ROOT: &str = ".countersign";
pub const SPECS: &str = ".countersign/specs";
pub const DELIVERIES: &str = ".countersign/deliveries";
pub const INITIATIVES: &str = ".countersign/initiatives";
pub const DECISIONS: &str = ".countersign/decisions";

/// What a path is to Countersign.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Place {
    Config,
    Contract,
    Decision(Id),
    LivingSpec(Capability),
    Spec(Slug),
    Plan(Slug),
    /// Any other file in a delivery's folder.
    InDelivery(Slug),
    /// Anything else among the living specs or deliveries, a file where Countersign expects a folder, or the reverse.
    /// Also `.countersign` in other letter case, which some file systems take for the same folder.
    Misplaced,
    /// Anything else in `.countersign/`.
    OtherOwn,
    Project,
}

impl Place {
    pub fn of(path: &RepoPath) -> Self {
        match path.as_bytes().split_at_checked(ROOT.len()) {
            Some((root, [b'/', inside @ ..])) if root == ROOT.as_bytes() => Self::inside_root(inside),
            Some((root, [] | [b'/', ..])) if root.eq_ignore_ascii_case(ROOT.as_bytes()) => Self::Misplaced,
            _ => Self::Project,
        }
    }

    fn inside_root(path: &[u8]) -> Self {
        let (first, rest) = path.split_once_str("/").unwrap_or((path, b""));
        match (first, rest) {
            (b"config.toml", b"") => Self::Config,
            (b"contract.md", b"") => Self::Contract,
            (b"config.toml" | b"contract.md", _) | (b"decisions", b"") => Self::Misplaced,
            (b"decisions", name) if !name.contains(&b'/') => {
                Decision::id_of(name).map_or(Self::OtherOwn, Self::Decision)
            }
            (b"specs", file) => file.strip_suffix(b".md").and_then(name).map_or(Self::Misplaced, Self::LivingSpec),
            (b"deliveries", _) => match rest.split_once_str("/").and_then(|(slug, file)| Some((name(slug)?, file))) {
                Some((slug, b"spec.md")) => Self::Spec(slug),
                Some((slug, b"plan.md")) => Self::Plan(slug),
                Some((slug, _)) => Self::InDelivery(slug),
                None => Self::Misplaced,
            },
            _ => Self::OtherOwn,
        }
    }
}

fn name<T: std::str::FromStr>(bytes: &[u8]) -> Option<T> {
    str::from_utf8(bytes).ok()?.parse().ok()
}

/// A file's path as people type it: from the project's root, and staying inside it.
pub fn in_project(text: &str) -> Result<RepoPath, Invalid> {
    let parts: Vec<&str> = text.trim().split(['/', '\\']).filter(|part| *part != ".").collect();
    if parts.is_empty() || parts.iter().any(|part| matches!(*part, "" | ".." | "~") || part.ends_with(':')) {
        return Err(Invalid::new(text, Expected::ProjectPath));
    }
    Ok(RepoPath::new(parts.join("/")))
}

pub fn config() -> RepoPath {
    RepoPath::new(ROOT).join("config.toml")
}

pub fn contract() -> RepoPath {
    RepoPath::new(ROOT).join("contract.md")
}

pub fn living_spec(capability: &Capability) -> RepoPath {
    RepoPath::new(format!("{SPECS}/{capability}.md"))
}

pub fn roadmap(name: &Slug) -> RepoPath {
    RepoPath::new(format!("{INITIATIVES}/{name}.toml"))
}

/// A delivery's folder.
pub fn delivery(slug: &Slug) -> RepoPath {
    RepoPath::new(DELIVERIES).join(slug.as_str())
}

pub fn spec(slug: &Slug) -> RepoPath {
    delivery(slug).join("spec.md")
}

pub fn plan(slug: &Slug) -> RepoPath {
    delivery(slug).join("plan.md")
}

/// The path for a new decision: its id, then the first words of its title.
pub fn decision(id: &Id, title: &str) -> RepoPath {
    use unicode_normalization::{UnicodeNormalization, char::is_combining_mark};

    let unaccented: String = title.nfd().filter(|&c| !is_combining_mark(c)).take(60).collect();
    let words = unaccented.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let suffix: String = words.map(|word| format!("-{}", word.to_ascii_lowercase())).collect();
    RepoPath::new(format!("{DECISIONS}/{id}{suffix}.md"))
}
