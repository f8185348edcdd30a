//! `.countersign/contract.md`: prose for people, and rules that the gate checks.

mod pattern;
mod rule;
mod syntax;

pub use pattern::Pattern;
pub use rule::ContractRule;
use serde::Serialize;

use super::{
    Mistake, Problem, manifests,
    markdown::{self, BlockKind, Line},
    source,
};

const MAX_RULES: usize = 1000;
/// A short regular expression can compile to megabytes.
const MAX_PATTERNS: usize = 100;

/// The default stands for a project with no contract.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
pub struct Contract {
    pub rules: Vec<ContractRule>,
}

impl Contract {
    pub fn parse(bytes: &[u8]) -> Result<Self, Problem> {
        let (mut rules, mut patterns) = (Vec::new(), 0);
        for line in markdown::lines(source::utf8(bytes)?, 1)? {
            if line.block == (BlockKind::Code { rules: true }) {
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
