//! One worker's share of a plan's commands, or of the mutants.

use std::{fmt, str::FromStr};

use schemars::JsonSchema;
use serde_with::{DeserializeFromStr, SerializeDisplay};

/// The size of GitHub's largest matrix.
const MAX_PARTS: usize = 256;

/// One of several shares, written `2/3`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, SerializeDisplay, DeserializeFromStr, JsonSchema)]
#[schemars(with = "String")]
pub struct RunPart {
    pub(crate) number: usize,
    pub(crate) of: usize,
}

impl RunPart {
    pub const WHOLE: Self = Self { number: 1, of: 1 };

    #[cfg(feature = "strength")]
    pub(crate) fn takes(self, position: usize) -> bool {
        position % self.of + 1 == self.number
    }

    /// Commands go to the parts in turn.
    pub(crate) fn share(self, commands: &[String]) -> impl Iterator<Item = &String> {
        commands.iter().skip(self.number - 1).step_by(self.of)
    }
}

impl Default for RunPart {
    fn default() -> Self {
        Self::WHOLE
    }
}

impl FromStr for RunPart {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let read = |(number, of): (&str, &str)| Some((number.trim().parse().ok()?, of.trim().parse().ok()?));
        match text.split_once('/').and_then(read) {
            Some((number, of)) if (1..=of).contains(&number) && of <= MAX_PARTS => Ok(Self { number, of }),
            _ => Err(format!("a part is written like 2/3: counted from 1, of at most {MAX_PARTS}")),
        }
    }
}

impl fmt::Display for RunPart {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.number, self.of)
    }
}
