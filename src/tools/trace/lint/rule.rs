//! The kinds of fault that the wording of a spec can have.

use schemars::JsonSchema;
use serde::Serialize;
use strum::Display;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Display, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Rule {
    /// An opinion, such as "user-friendly".
    Opinion,
    /// A quality or a limit with no number.
    NoNumber,
    Unfinished,
    NoCriteria,
    DeadGlob,
    MissingEvidence,
    /// An outcome that says only that things go well.
    VagueStep,
    /// A quality beside numbers, none of which measures it.
    NoMeasure,
    VagueTerm,
    NoOutcome,
    Manual,
    NotCounted,
}

impl Rule {
    /// Whether it finds words that a test could not confirm.
    pub fn is_about_wording(self) -> bool {
        matches!(self, Self::Opinion | Self::NoNumber | Self::VagueTerm | Self::NoOutcome) || self.proves_nothing()
    }

    /// Whether it is a warning that, if right, leaves nothing to test.
    pub fn proves_nothing(self) -> bool {
        matches!(self, Self::VagueStep | Self::NoMeasure)
    }
}
