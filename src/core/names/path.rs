use std::{convert::Infallible, fmt, str::FromStr};

use bstr::ByteSlice;
use schemars::JsonSchema;
use serde_with::{DeserializeFromStr, SerializeDisplay};

/// A path from the repository's root, as the bytes that git stores.
///
/// Its text form percent-encodes `%`, ASCII controls and bytes that are not UTF-8, so distinct paths stay distinct.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash, SerializeDisplay, DeserializeFromStr, JsonSchema)]
#[schemars(with = "String")]
pub struct RepoPath(Vec<u8>);

impl RepoPath {
    /// Takes the bytes as they are, with no decoding.
    pub fn new(bytes: impl Into<Vec<u8>>) -> Self {
        Self(bytes.into())
    }

    pub fn as_bytes(&self) -> &[u8] {
        &self.0
    }

    pub fn join(&self, name: impl AsRef<[u8]>) -> Self {
        let separator: &[u8] = if self.0.is_empty() { b"" } else { b"/" };
        Self([&self.0, separator, name.as_ref()].concat())
    }

    pub fn components(&self) -> impl Iterator<Item = &[u8]> {
        self.0.split_str("/")
    }

    /// The folders that hold it, from the root down.
    pub fn folders(&self) -> impl Iterator<Item = Self> {
        [0].into_iter().chain(self.0.find_iter("/")).map(|end| Self::new(&self.0[..end]))
    }

    pub fn file_name(&self) -> &[u8] {
        self.0.rsplit_once_str("/").map_or(&self.0, |(_, name)| name)
    }

    /// The rest of the path, if it lies below `folder`.
    pub fn below(&self, folder: impl AsRef<[u8]>) -> Option<&[u8]> {
        self.0.strip_prefix(folder.as_ref())?.strip_prefix(b"/")
    }
}

impl FromStr for RepoPath {
    type Err = Infallible;

    fn from_str(text: &str) -> Result<Self, Infallible> {
        Ok(Self(percent_encoding::percent_decode_str(text).collect()))
    }
}

impl fmt::Display for RepoPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for chunk in self.0.utf8_chunks() {
            let mut rest = chunk.valid();
            while let Some(at) = rest.bytes().position(|byte| byte == b'%' || byte.is_ascii_control()) {
                write!(f, "{}%{:02X}", &rest[..at], rest.as_bytes()[at])?;
                rest = &rest[at + 1..];
            }
            f.write_str(rest)?;
            chunk.invalid().iter().try_for_each(|byte| write!(f, "%{byte:02X}"))?;
        }
        Ok(())
    }
}

impl fmt::Debug for RepoPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "\"{self}\"")
    }
}
