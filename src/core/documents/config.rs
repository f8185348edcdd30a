//! `.countersign/config.toml`.

use std::num::{NonZeroU32, NonZeroUsize};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::{DeserializeFromStr, SerializeDisplay};
use strum::{Display, EnumString};

use super::{Mistake, Percent, Problem, StrengthGate, front_matter, source};
use crate::{
    criteria::Repeats,
    language::Language,
    names::{Expected, Globs, Invalid},
};

/// A project's settings.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Config {
    pub name: Option<String>,
    pub language: Language,
    pub trust: TrustSetting,
    pub exempt_paths: Globs,
    pub require_proof: bool,
    pub require_isolated_review: bool,
    pub strict_criteria: bool,
    pub review_rounds: Option<u32>,
    pub max_age_hours: Option<u32>,
    pub adapter: Option<String>,
    pub verify_timeout_minutes: u32,
    pub repeated_cases: Repeats,
    pub strength_gate: StrengthGate,
    pub strength_threshold: Option<Percent>,
    pub strength_cap: Option<NonZeroU32>,
    pub strength_jobs: Option<NonZeroUsize>,
}

/// Whether the gate may run without a policy.
#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, Display, EnumString, SerializeDisplay, DeserializeFromStr, JsonSchema,
)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive, parse_err_ty = Invalid, parse_err_fn = not_a_setting)]
#[schemars(rename_all = "lowercase")]
pub enum TrustSetting {
    #[default]
    Optional,
    Required,
}

fn not_a_setting(text: &str) -> Invalid {
    Invalid::new(text, Expected::TrustSetting)
}

/// A project's settings, as they are written.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ConfigFile {
    schema: Option<u32>,
    name: Option<String>,
    language: Language,
    trust: TrustSetting,
    #[serde(deserialize_with = "front_matter::globs")]
    exempt_paths: Globs,
    require_proof: bool,
    require_isolated_review: bool,
    strict_criteria: Option<bool>,
    review_rounds: Option<NonZeroU32>,
    max_age_hours: Option<NonZeroU32>,
    adapter: Option<String>,
    verify_timeout_minutes: Option<NonZeroU32>,
    repeated_cases: Repeats,
    strength_gate: StrengthGate,
    strength_threshold: Option<Percent>,
    strength_cap: Option<NonZeroU32>,
    strength_jobs: Option<NonZeroUsize>,
}

impl Config {
    pub fn parse(bytes: &[u8]) -> Result<Self, Problem> {
        let file: ConfigFile = source::toml(&source::decode(bytes)?)?;
        match file.schema {
            None | Some(1) => Ok(Self::with_defaults(file)),
            Some(other) => Err(Problem::new(Mistake::UnknownSchema { schema: other })),
        }
    }

    fn with_defaults(file: ConfigFile) -> Self {
        Self {
            name: file.name,
            language: file.language,
            trust: file.trust,
            exempt_paths: file.exempt_paths,
            require_proof: file.require_proof,
            require_isolated_review: file.require_isolated_review,
            strict_criteria: file.strict_criteria.unwrap_or(true),
            review_rounds: file.review_rounds.map(NonZeroU32::get),
            max_age_hours: file.max_age_hours.map(NonZeroU32::get),
            adapter: file.adapter,
            verify_timeout_minutes: file.verify_timeout_minutes.map_or(60, NonZeroU32::get),
            repeated_cases: file.repeated_cases,
            strength_gate: file.strength_gate,
            strength_threshold: file.strength_threshold,
            strength_cap: file.strength_cap,
            strength_jobs: file.strength_jobs,
        }
    }
}

impl Default for Config {
    fn default() -> Self {
        Self::with_defaults(ConfigFile::default())
    }
}
