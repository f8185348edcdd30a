//! The settings for mutation, which the policy and `config.toml` share.

use std::num::NonZeroU32;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::{DeserializeFromStr, SerializeDisplay};
use strum::{Display, EnumString};

use crate::names::{Expected, Invalid};

/// What the gate asks of the grades. Each includes those before it.
#[derive(
    Debug,
    Clone,
    Copy,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Display,
    EnumString,
    SerializeDisplay,
    DeserializeFromStr,
    JsonSchema,
)]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive, parse_err_ty = Invalid, parse_err_fn = not_a_gate)]
#[schemars(rename_all = "kebab-case")]
pub enum StrengthGate {
    #[default]
    Off,
    NoBroken,
    NoRegression,
    AllKept,
}

fn not_a_gate(text: &str) -> Invalid {
    Invalid::new(text, Expected::StrengthGate)
}

/// A whole percentage.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "f64")]
#[schemars(extend("minimum" = 1, "maximum" = 100, "multipleOf" = 1))]
pub struct Percent(u8);

impl Percent {
    pub const LEAST: Self = Self(1);
    pub const ALL: Self = Self(100);

    pub fn is_reached(self, part: u32, whole: u32) -> bool {
        100 * u64::from(part) >= u64::from(self.0) * u64::from(whole)
    }
}

impl TryFrom<f64> for Percent {
    type Error = Invalid;

    fn try_from(number: f64) -> Result<Self, Invalid> {
        // 1 is refused: its writer most likely means 100%, and would get the loosest setting there is.
        let whole = (2..=100).find(|whole| f64::from(*whole) == number);
        whole.map(Self).ok_or_else(|| Invalid::new(&number.to_string(), Expected::Percentage))
    }
}

impl std::fmt::Display for Percent {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}%", self.0)
    }
}

/// The settings in force.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct StrengthRule {
    pub gate: StrengthGate,
    /// The share of its mutants that a criterion's tests must kill.
    pub threshold: Percent,
    /// The most mutants that are tried for one criterion.
    pub cap: u32,
}

impl StrengthRule {
    pub fn new(gate: StrengthGate, threshold: Option<Percent>, cap: Option<NonZeroU32>) -> Self {
        Self { gate, threshold: threshold.unwrap_or(Percent::ALL), cap: cap.map_or(12, NonZeroU32::get) }
    }
}
