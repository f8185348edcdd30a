use std::{fmt, str::FromStr};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::{DeserializeFromStr, SerializeDisplay};
use strum::{Display, EnumIter, EnumString};

use super::{Expected, Id, Invalid};

/// What an identity is entitled to sign. People's roles are listed in the order in which they sign.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Display,
    EnumIter,
    EnumString,
    Serialize,
    Deserialize,
    JsonSchema,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum Role {
    Product,
    Engineering,
    Risk,
    Qa,
    Release,
    Admin,
    Reader,
    Ci,
    Collector,
    Gate,
}

impl Role {
    /// Whether a machine holds this role. No identity is both a machine and a person.
    pub fn is_service(self) -> bool {
        matches!(self, Self::Ci | Self::Collector | Self::Gate)
    }
}

/// Something a person approves.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, SerializeDisplay, DeserializeFromStr, JsonSchema)]
#[schemars(with = "String")]
pub enum Phase {
    Spec,
    Plan,
    Decision(Id),
    Exception(Id),
    Acceptance,
    /// Of a step that has landed, and not of a delivery.
    Ratification,
}

/// A phase without the decision or finding it is about, as a policy names it.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Display,
    EnumIter,
    EnumString,
    Serialize,
    Deserialize,
    JsonSchema,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum PhaseKind {
    Spec,
    Plan,
    Decision,
    Exception,
    Acceptance,
    Ratification,
}

impl Phase {
    pub fn kind(&self) -> PhaseKind {
        match self {
            Self::Spec => PhaseKind::Spec,
            Self::Plan => PhaseKind::Plan,
            Self::Decision(_) => PhaseKind::Decision,
            Self::Exception(_) => PhaseKind::Exception,
            Self::Acceptance => PhaseKind::Acceptance,
            Self::Ratification => PhaseKind::Ratification,
        }
    }
}

impl PhaseKind {
    /// The role that signs it.
    pub const fn role(self) -> Role {
        match self {
            Self::Spec => Role::Product,
            Self::Plan | Self::Decision => Role::Engineering,
            Self::Exception | Self::Ratification => Role::Risk,
            Self::Acceptance => Role::Qa,
        }
    }
}

impl FromStr for Phase {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        let (kind, id) = text.split_once(':').map_or((text, None), |(kind, id)| (kind, Some(id)));
        match (kind.parse(), id) {
            (Ok(PhaseKind::Spec), None) => Ok(Self::Spec),
            (Ok(PhaseKind::Plan), None) => Ok(Self::Plan),
            (Ok(PhaseKind::Acceptance), None) => Ok(Self::Acceptance),
            (Ok(PhaseKind::Ratification), None) => Ok(Self::Ratification),
            (Ok(PhaseKind::Decision), Some(id)) => id.parse().map(Self::Decision),
            (Ok(PhaseKind::Exception), Some(id)) => id.parse().map(Self::Exception),
            _ => Err(Invalid::new(text, Expected::Phase)),
        }
    }
}

impl fmt::Display for Phase {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Decision(id) | Self::Exception(id) => f.pad(&format!("{}:{id}", self.kind())),
            _ => self.kind().fmt(f),
        }
    }
}
