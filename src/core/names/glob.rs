use globset::{Candidate, GlobBuilder, GlobSet};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Because, Diagnostic, Expected, Invalid, RepoPath};

/// Compiling a pattern takes some hundred times its length in memory.
const MAX_PATTERN_BYTES: usize = 1000;
const MAX_LIST_BYTES: usize = 256 << 10;

/// Path patterns, from the repository's root: `*` stays within a folder, `**` crosses folders, case matters.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "Vec<String>", into = "Vec<String>")]
pub struct Globs {
    patterns: Vec<String>,
    set: GlobSet,
}

impl Globs {
    pub fn new(patterns: impl IntoIterator<Item = impl Into<String>>) -> Result<Self, Invalid> {
        let patterns: Vec<String> = patterns.into_iter().map(Into::into).collect();
        if patterns.iter().map(String::len).sum::<usize>() > MAX_LIST_BYTES {
            return Err(Invalid::new(&patterns.join(", "), Expected::ShortPatterns { limit: MAX_LIST_BYTES }));
        }
        let globs = patterns.iter().map(|pattern| compile(pattern)).collect::<Result<Vec<_>, _>>()?;
        let set = GlobSet::new(globs).map_err(|error| unusable(&patterns.join(", "), Expected::Patterns, error))?;
        Ok(Self { patterns, set })
    }

    pub fn matches(&self, path: &RepoPath) -> bool {
        !self.is_empty() && self.set.is_match_candidate(&Candidate::from_bytes(path.as_bytes()))
    }

    /// The patterns as they were written.
    pub fn patterns(&self) -> &[String] {
        &self.patterns
    }

    pub fn is_empty(&self) -> bool {
        self.patterns.is_empty()
    }
}

/// People write `./src/**`, `/src/**` and `src/` and mean the same folder.
fn compile(pattern: &str) -> Result<globset::Glob, Invalid> {
    if pattern.len() > MAX_PATTERN_BYTES {
        return Err(Invalid::new(pattern, Expected::ShortPattern { limit: MAX_PATTERN_BYTES }));
    }
    let rooted = pattern.strip_prefix("./").or_else(|| pattern.strip_prefix('/')).unwrap_or(pattern);
    if rooted.is_empty() || rooted.split('/').any(|part| part == "..") {
        return Err(Invalid::new(pattern, Expected::InnerPattern));
    }
    let whole = if rooted.ends_with('/') { format!("{rooted}**") } else { rooted.to_owned() };
    let glob = GlobBuilder::new(&whole).literal_separator(true).backslash_escape(true).build();
    glob.map_err(|error| unusable(pattern, Expected::Pattern, error.kind()))
}

fn unusable(text: &str, expected: Expected, error: impl ToString) -> Invalid {
    Invalid::new(text, expected).because(Because::Unparsed { diagnostic: Diagnostic::new(error) })
}

impl PartialEq for Globs {
    fn eq(&self, other: &Self) -> bool {
        self.patterns == other.patterns
    }
}

impl Eq for Globs {}

impl TryFrom<Vec<String>> for Globs {
    type Error = Invalid;

    fn try_from(patterns: Vec<String>) -> Result<Self, Invalid> {
        Self::new(patterns)
    }
}

impl From<Globs> for Vec<String> {
    fn from(globs: Globs) -> Self {
        globs.patterns
    }
}
