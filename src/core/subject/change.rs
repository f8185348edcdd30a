use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::{DeserializeFromStr, SerializeDisplay};

use crate::names::{Digest, Expected, GitId, Invalid, RepoPath};

/// What a path holds: its mode, with the SHA-256 of the stored blob or a submodule's commit.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, SerializeDisplay, DeserializeFromStr, JsonSchema,
)]
#[schemars(with = "String")]
#[derive(strum::Display)]
pub enum Version {
    #[strum(to_string = "100644:{0}")]
    File(Digest),
    #[strum(to_string = "100755:{0}")]
    Executable(Digest),
    #[strum(to_string = "120000:{0}")]
    Link(Digest),
    #[strum(to_string = "160000:{0}")]
    Submodule(GitId),
}

/// One path that differs. `None` is a side on which the path does not exist.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Entry {
    pub new: Option<Version>,
    pub old: Option<Version>,
    pub path: RepoPath,
}

/// Entries in the order of their paths' bytes, one to a path.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "Vec<Entry>")]
pub struct Change(Vec<Entry>);

impl Change {
    pub fn entries(&self) -> &[Entry] {
        &self.0
    }

    pub fn paths(&self) -> impl Iterator<Item = &RepoPath> {
        self.0.iter().map(|entry| &entry.path)
    }

    pub fn get(&self, path: &RepoPath) -> Option<&Entry> {
        self.0.binary_search_by(|entry| entry.path.cmp(path)).ok().and_then(|found| self.0.get(found))
    }

    pub fn contains(&self, entry: &Entry) -> bool {
        self.get(&entry.path) == Some(entry)
    }

    pub fn is_within(&self, whole: &Self) -> bool {
        self.0.iter().all(|entry| whole.contains(entry))
    }

    pub fn filtered(&self, keep: impl Fn(&RepoPath) -> bool) -> Self {
        Self(self.0.iter().filter(|entry| keep(&entry.path)).cloned().collect())
    }

    /// The paths whose entries are not the same in both.
    pub fn differing<'a>(&'a self, other: &'a Self) -> Vec<&'a RepoPath> {
        let altered = self.0.iter().filter(|entry| !other.contains(entry)).map(|entry| &entry.path);
        altered.chain(other.paths().filter(|path| self.get(path).is_none())).collect()
    }

    pub fn digest(&self) -> Digest {
        super::canonical_digest(self)
    }
}

impl TryFrom<Vec<Entry>> for Change {
    type Error = Invalid;

    fn try_from(entries: Vec<Entry>) -> Result<Self, Invalid> {
        match entries.iter().zip(entries.iter().skip(1)).find(|(earlier, later)| earlier.path >= later.path) {
            Some((_, later)) => Err(Invalid::new(&later.path.to_string(), Expected::InOrder)),
            None => Ok(Self(entries)),
        }
    }
}

impl FromStr for Version {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        match text.split_once(':') {
            Some(("100644", content)) => content.parse().map(Self::File),
            Some(("100755", content)) => content.parse().map(Self::Executable),
            Some(("120000", content)) => content.parse().map(Self::Link),
            Some(("160000", commit)) => commit.parse().map(Self::Submodule),
            _ => Err(Invalid::new(text, Expected::ModeAndDigest)),
        }
    }
}
