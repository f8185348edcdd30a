//! `.countersign/contract.md`: prose for people, and rules that the gate checks.

mod pattern;
mod syntax;

pub use pattern::Pattern;
use schemars::JsonSchema;
use serde::Serialize;
use serde_with::{DeserializeFromStr, SerializeDisplay};

use super::{
    Mistake, Problem, manifests,
    markdown::{self, Block, Line},
    source,
};
use crate::names::{Globs, RepoPath};

const MAX_RULES: usize = 1000;
/// A short regular expression can compile to megabytes.
const MAX_PATTERNS: usize = 100;

/// The default stands for a project with no contract.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
pub struct Contract {
    pub rules: Vec<ContractRule>,
}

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

impl Contract {
    pub fn parse(bytes: &[u8]) -> Result<Self, Problem> {
        let (mut rules, mut patterns) = (Vec::new(), 0);
        for line in markdown::lines(source::utf8(bytes)?, 1)? {
            if line.block == (Block::Code { rules: true }) {
                if !line.text().starts_with('#') {
                    rules.push(line.text().parse().map_err(|problem: Problem| line.problem(problem.message))?);
                    patterns += usize::from(matches!(rules.last(), Some(ContractRule::ForbidPattern { .. })));
                }
                if rules.len() > MAX_RULES || patterns > MAX_PATTERNS {
                    return Err(line.problem(Mistake::TooManyRules { rules: MAX_RULES, patterns: MAX_PATTERNS }));
                }
            } else if looks_like_rule(&line) {
                return Err(line.problem(Mistake::RuleIgnored));
            }
        }
        Ok(Self { rules })
    }
}

fn looks_like_rule(line: &Line) -> bool {
    let text = line.text().trim_start_matches(['>', '-', '*', '`', '~', ' ']).trim_end_matches('`');
    let text = text.strip_prefix("rules ").unwrap_or(text);
    let Some((name, arguments)) = text.split_once(char::is_whitespace) else { return false };
    match syntax::rule_name(name).as_str() {
        // These words also start sentences and build scripts.
        "dependencies" => {
            let first = arguments.split_whitespace().next().unwrap_or_default().trim_matches(['"', '\'']);
            manifests::is_known(first.rsplit('/').next().unwrap_or_default().as_bytes())
        }
        "forbid-path" | "forbid-pattern" | "require-command" => true,
        _ => false,
    }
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
