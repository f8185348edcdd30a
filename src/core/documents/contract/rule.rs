//! One rule of the contract, and how a file breaks it.

use schemars::JsonSchema;
use serde_with::{DeserializeFromStr, SerializeDisplay};

use super::Pattern;
use crate::{
    documents::{Mistake, Problem, manifests},
    names::{Globs, RepoPath},
};

/// One line of a `rules` block, or one of a policy's `contract_rules`.
#[derive(Debug, Clone, PartialEq, Eq, SerializeDisplay, DeserializeFromStr, JsonSchema)]
#[schemars(with = "String")]
pub enum ContractRule {
    /// No file may be at these paths.
    ForbidPath(Globs),
    /// No file at these paths may hold the pattern.
    ForbidPattern { paths: Globs, pattern: Pattern },
    /// These manifests may declare only the allowed names, in which `*` stands for anything.
    Dependencies { manifests: Globs, allowed: Vec<String> },
    /// Every plan runs exactly this command.
    RequireCommand(String),
}

impl ContractRule {
    /// Whether the rule has something to say about a file at `path`.
    pub fn applies_to(&self, path: &RepoPath) -> bool {
        match self {
            Self::ForbidPath(paths)
            | Self::ForbidPattern { paths, .. }
            | Self::Dependencies { manifests: paths, .. } => paths.matches(path),
            Self::RequireCommand(_) => false,
        }
    }

    /// Whether [`Self::breaches`] needs the file's bytes.
    pub fn reads_content(&self) -> bool {
        matches!(self, Self::ForbidPattern { .. } | Self::Dependencies { .. })
    }

    /// How a file that the rule applies to breaks it. A manifest that cannot be read is a breach.
    pub fn breaches(&self, path: &RepoPath, content: &[u8]) -> Vec<Problem> {
        match self {
            Self::ForbidPath(_) => vec![Problem::new(Mistake::ForbiddenPath)],
            // The matching text is left out, since the pattern may be one that finds secrets.
            Self::ForbidPattern { pattern, .. } => {
                pattern.lines_in(content).into_iter().map(|line| Problem::at(line, Mistake::ForbiddenPattern)).collect()
            }
            Self::Dependencies { manifests, allowed } => manifests::breaches(path, content, allowed, manifests),
            Self::RequireCommand(_) => Vec::new(),
        }
    }
}
