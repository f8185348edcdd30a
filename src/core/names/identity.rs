use std::{fmt, str::FromStr};

use schemars::JsonSchema;
use serde_with::{DeserializeFromStr, SerializeDisplay};

use super::{Because, Expected, Invalid};

/// The name of a person or a service, usually an email address.
///
/// It is lower-case ASCII, so that no capital, look-alike or invisible character can make one person two.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, SerializeDisplay, DeserializeFromStr, JsonSchema)]
#[schemars(with = "String")]
pub struct Identity(String);

impl Identity {
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Whether both could name one person: `ana` may be `ana@example.com`, and so may `ana+git@example.com`.
    /// It is loose on purpose, so use it only to refuse someone, never to admit them.
    pub fn may_be(&self, other: &Self) -> bool {
        let ((name, domain), (other_name, other_domain)) = (self.mailbox(), other.mailbox());
        name == other_name && (domain == other_domain || domain.is_none() || other_domain.is_none())
    }

    fn mailbox(&self) -> (&str, Option<&str>) {
        match self.0.split_once('@') {
            Some((name, domain)) => (name.split_once('+').map_or(name, |(name, _tag)| name), Some(domain)),
            None => (&self.0, None),
        }
    }
}

impl FromStr for Identity {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        let name = text.trim_ascii();
        let refuse = |cause| Err(Invalid::new(text, Expected::Identity).because(cause));
        if let Some(odd) = name.chars().find(|&c| !c.is_ascii_alphanumeric() && !"@._+-'".contains(c)) {
            return refuse(Because::OddCharacter { hex: format!("{:04X}", u32::from(odd)) });
        }
        if !name.starts_with(|c: char| c.is_ascii_alphanumeric()) || name.len() > 254 {
            return refuse(Because::IdentityRule);
        }
        Ok(Self(name.to_ascii_lowercase()))
    }
}

impl fmt::Display for Identity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}
