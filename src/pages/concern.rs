//! The kinds of thing that a signer could miss.

use schemars::JsonSchema;
use serde::Serialize;

use super::Tone;
use crate::language::phrase;

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Callout {
    pub concern: Concern,
    pub text: String,
}

/// In the order in which they are shown.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Concern {
    NotShown,
    Binary,
    Invisible,
    GateSettings,
    Ci,
    TestSettings,
    Test,
    Mode,
    Link,
    Submodule,
    GitSettings,
    Undecodable,
    NewTest,
}

impl Concern {
    pub(super) fn label(self) -> &'static str {
        match self {
            Self::NotShown => phrase("callout.not-shown"),
            Self::Binary => phrase("callout.binary"),
            Self::Invisible => phrase("callout.hidden-characters"),
            Self::GateSettings => phrase("callout.gate-settings"),
            Self::Ci => "CI",
            Self::TestSettings => phrase("callout.test-configuration"),
            Self::Test => phrase("callout.changed-test"),
            Self::Mode => phrase("callout.mode"),
            Self::Link => phrase("callout.link"),
            Self::Submodule => phrase("callout.submodule"),
            Self::GitSettings => phrase("callout.git-settings"),
            Self::Undecodable => phrase("callout.not-utf-8"),
            Self::NewTest => phrase("callout.new-test"),
        }
    }

    pub(super) fn tone(self) -> Tone {
        match self {
            Self::NotShown | Self::Binary | Self::Invisible => Tone::Bad,
            Self::NewTest => Tone::Plain,
            _ => Tone::Warning,
        }
    }
}
