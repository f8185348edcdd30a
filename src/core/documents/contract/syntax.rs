//! A rule as one line of text.
//!
//! Quoting looks like a shell's, but a backslash stays as typed, so that a regular expression needs no doubling.
//! The one escape is `\"` between double quotes.

use std::{fmt, str::FromStr};

use super::{ContractRule, Pattern};
use crate::{
    documents::{Mistake, Problem, manifests, source::excerpt},
    names::Globs,
};

impl FromStr for ContractRule {
    type Err = Problem;

    fn from_str(line: &str) -> Result<Self, Problem> {
        let line = line.trim();
        let words = words(line)?;
        let (name, arguments) = words.split_first().ok_or_else(|| Problem::new(Mistake::RuleEmpty))?;
        let globs = |pattern: &String| Globs::new([pattern]).map_err(Problem::new);
        let expected = |form| Err(Problem::new(Mistake::RuleForm { rule: rule_name(name), form }));
        match (rule_name(name).as_str(), arguments) {
            ("forbid-path", [paths]) => Ok(Self::ForbidPath(globs(paths)?)),
            ("forbid-path", _) => expected(r#""glob""#),
            ("forbid-pattern", [paths, pattern]) => {
                Ok(Self::ForbidPattern { paths: globs(paths)?, pattern: Pattern::new(pattern)? })
            }
            ("forbid-pattern", _) => expected(r#""glob" "regex""#),
            ("dependencies", [manifest, allowed @ ..]) => {
                let file_name = manifest.rsplit('/').next().unwrap_or_default();
                if !file_name.contains(['*', '?', '[', '}']) && !manifests::is_known(file_name.as_bytes()) {
                    return Err(Problem::new(Mistake::UnknownManifest { text: excerpt(manifest) }));
                }
                let allowed = allowed.iter().flat_map(|names| names.split(',')).filter(|name| !name.is_empty());
                Ok(Self::Dependencies { manifests: globs(manifest)?, allowed: allowed.map(str::to_owned).collect() })
            }
            ("dependencies", _) => expected(r#""manifest" allowed-name..."#),
            ("require-command", [command]) => Ok(Self::RequireCommand(command.clone())),
            ("require-command", [_, ..]) if !line.contains(['"', '\'']) => {
                Ok(Self::RequireCommand(arguments.join(" ")))
            }
            ("require-command", _) => expected(r#""exact command""#),
            _ => Err(Problem::new(Mistake::UnknownRule { text: excerpt(name) })),
        }
    }
}

impl fmt::Display for ContractRule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (name, paths, more): (_, &[String], Vec<&str>) = match self {
            Self::ForbidPath(paths) => ("forbid-path", paths.patterns(), Vec::new()),
            Self::ForbidPattern { paths, pattern } => ("forbid-pattern", paths.patterns(), vec![pattern.as_str()]),
            Self::Dependencies { manifests, allowed } => {
                ("dependencies", manifests.patterns(), allowed.iter().map(String::as_str).collect())
            }
            Self::RequireCommand(command) => ("require-command", &[], vec![command]),
        };
        f.write_str(name)?;
        paths.iter().map(String::as_str).chain(more).try_for_each(|word| {
            if (word.contains('"') || word.ends_with('\\')) && !word.contains('\'') {
                write!(f, " '{word}'")
            } else {
                write!(f, " \"{}\"", word.replace('"', "\\\""))
            }
        })
    }
}

pub(super) fn rule_name(word: &str) -> String {
    word.trim_end_matches(':').to_ascii_lowercase().replace('_', "-")
}

fn words(line: &str) -> Result<Vec<String>, Problem> {
    if line.contains(['\n', '\r']) {
        return Err(Problem::new(Mistake::RuleOnSeveralLines));
    }
    let (mut words, mut rest) = (Vec::new(), line);
    while !rest.is_empty() && !rest.starts_with('#') {
        let (word, after) = word(rest).ok_or_else(|| Problem::new(Mistake::UnpairedQuotes { text: excerpt(rest) }))?;
        if word.trim().is_empty() {
            return Err(Problem::new(Mistake::ValueEmpty));
        }
        words.push(word);
        rest = after.trim_start();
    }
    Ok(words)
}

/// The first word of `text`, and what follows it.
fn word(text: &str) -> Option<(String, &str)> {
    let (word, after) = if let Some(body) = text.strip_prefix('\'') {
        body.split_once('\'').map(|(word, after)| (word.to_owned(), after))?
    } else if let Some(body) = text.strip_prefix('"') {
        let (mut word, mut chars) = (String::new(), body.chars());
        loop {
            match chars.next()? {
                '"' => break (word, chars.as_str()),
                '\\' => match chars.next()? {
                    '"' => word.push('"'),
                    other => word.extend(['\\', other]),
                },
                other => word.push(other),
            }
        }
    } else {
        let ends_word = |c: char| c.is_whitespace() || "\"'`“”‘’".contains(c);
        let (word, after) = text.split_at_checked(text.find(ends_word).unwrap_or(text.len()))?;
        (word.to_owned(), after)
    };
    (after.is_empty() || after.starts_with(char::is_whitespace)).then_some((word, after))
}
