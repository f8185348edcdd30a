//! The policy as it is written: its keys, their types and their defaults.

use std::{borrow::Cow, collections::BTreeMap, num::NonZeroU32};

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, de::IntoDeserializer};
use strum::IntoEnumIterator;
use toml::{
    Value,
    de::{DeTable, DeValue},
};

use super::{Binds, Fingerprint, GoodUntil, MergeMethod, error::Fault, forge::ForgeTable, passkeys::PasskeysTable};
use crate::{
    documents::{ContractRule, Kind, Percent, Spanned, StrengthGate},
    names::{AccountId, Digest, GitId, Globs, Identity, PhaseKind, Role, Timestamp},
};

/// A trust policy.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(extend("required" = ["schema", "repository"]))]
pub struct PolicyFile {
    pub schema: Option<Spanned<i64>>,
    pub version: Option<Spanned<String>>,
    pub previous: Option<Digest>,
    pub proposed: Option<ProposedTable>,
    pub repository: Option<Spanned<String>>,
    pub epoch: Option<Spanned<i64>>,
    pub integration: Option<Spanned<String>>,
    pub branches: Globs,
    pub adopted_at: Option<GitId>,
    #[serde(default, deserialize_with = "some_in_any_case")]
    pub merge_methods: Option<Spanned<Vec<MergeMethod>>>,
    pub exempt_paths: Globs,
    pub acceptance_binds: Binds,
    pub distinct_approvers: bool,
    pub require_proof: Option<bool>,
    pub require_isolated_review: bool,
    pub require_receipt: bool,
    pub require_hardware_keys: bool,
    pub allow_flaky: bool,
    pub strength_gate: StrengthGate,
    pub strength_threshold: Option<Percent>,
    pub strength_cap: Option<NonZeroU32>,
    pub revoked_keys: Vec<Fingerprint>,
    pub revoked_accounts: Vec<AccountId>,
    pub good_until: Vec<Spanned<GoodUntil>>,
    pub contract_rules: Vec<ContractRule>,
    pub thresholds: BTreeMap<ThresholdName, Spanned<i64>>,
    pub rules: Vec<RuleEntry>,
    pub lanes: Vec<LaneEntry>,
    pub signers: Vec<SignerEntry>,
    pub(super) forge: Option<ForgeTable>,
    pub(super) passkeys: Option<PasskeysTable>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a table with at and tips")]
pub struct ProposedTable {
    pub at: Moment,
    pub tips: Vec<GitId>,
    #[serde(default)]
    pub ledger: Vec<GitId>,
    pub checkpoint: Option<GitId>,
    pub quorum: Option<Vec<Digest>>,
    pub revocations: Option<Digest>,
}

/// What a threshold is for: a phase, or the next version of the policy.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
pub enum ThresholdName {
    #[strum(to_string = "{0}")]
    Phase(PhaseKind),
    #[strum(to_string = "policy")]
    Policy,
}

impl ThresholdName {
    fn all() -> impl Iterator<Item = Self> {
        PhaseKind::iter().map(Self::Phase).chain([Self::Policy])
    }
}

impl<'de> Deserialize<'de> for ThresholdName {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = String::deserialize(deserializer)?;
        Self::all().find(|name| name.to_string() == text).ok_or_else(|| {
            let known: Vec<String> = Self::all().map(|name| format!("`{name}`")).collect();
            serde::de::Error::custom(format!("unknown variant `{text}`, expected one of {}", known.join(", ")))
        })
    }
}

impl JsonSchema for ThresholdName {
    fn schema_name() -> Cow<'static, str> {
        "ThresholdName".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": "string", "enum": Self::all().map(|name| name.to_string()).collect::<Vec<_>>() })
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a [[rules]] table")]
pub struct RuleEntry {
    pub paths: Spanned<Globs>,
    pub phase: Spanned<PhaseKind>,
    pub signers: Option<Vec<Spanned<Identity>>>,
    pub threshold: Option<Spanned<i64>>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a [[lanes]] table")]
pub struct LaneEntry {
    pub kind: Option<Spanned<Kind>>,
    pub name: Option<Spanned<String>>,
    pub paths: Spanned<Globs>,
    pub max_lines: Option<Spanned<i64>>,
    pub verify: Option<Spanned<Vec<String>>>,
    pub report: Option<Spanned<Globs>>,
    pub phases: Spanned<Vec<PhaseKind>>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a [[signers]] table")]
pub struct SignerEntry {
    pub identity: Spanned<Identity>,
    pub name: Option<Spanned<String>>,
    #[serde(deserialize_with = "in_any_case")]
    pub roles: Spanned<Vec<Role>>,
    pub public_key: Option<Spanned<String>>,
    #[schemars(with = "Option<std::num::NonZeroU64>", extend("type" = ["integer", "string"]))]
    pub account: Option<Spanned<Value>>,
    pub valid_until: Option<Moment>,
    #[serde(default)]
    pub retired_keys: Vec<RetiredEntry>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a table with public_key and valid_until")]
pub struct RetiredEntry {
    pub public_key: Spanned<String>,
    pub valid_until: Moment,
}

/// People write `QA` and `CI`.
fn in_any_case<'de, D: Deserializer<'de>, T: Deserialize<'de>>(deserializer: D) -> Result<Spanned<Vec<T>>, D::Error> {
    let names = Spanned::<Vec<String>>::deserialize(deserializer)?;
    let values = names.get_ref().iter().map(|name| T::deserialize(name.to_ascii_lowercase().into_deserializer()));
    Ok(Spanned::new(names.span(), values.collect::<Result<_, D::Error>>()?))
}

fn some_in_any_case<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    deserializer: D,
) -> Result<Option<Spanned<Vec<T>>>, D::Error> {
    in_any_case(deserializer).map(Some)
}

/// A TOML date or date-time, or the same in quotes.
#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(try_from = "Value")]
#[schemars(with = "String")]
pub struct Moment(pub Timestamp);

impl TryFrom<Value> for Moment {
    type Error = crate::names::Invalid;

    fn try_from(value: Value) -> Result<Self, Self::Error> {
        match value {
            Value::String(text) => text.parse(),
            Value::Datetime(moment) => moment.to_string().parse(),
            other => other.to_string().parse(),
        }
        .map(Self)
    }
}

impl PolicyFile {
    pub(super) fn read(bytes: &[u8]) -> Result<Self, Fault> {
        let text = str::from_utf8(bytes)
            .map_err(|error| Fault::new(error.valid_up_to(), "the file is not UTF-8; save it as UTF-8"))?;
        toml::from_str(text).map_err(|error| {
            let (span, message) = (error.span().unwrap_or_default(), error.message());
            let word = text.get(span.clone()).unwrap_or_default();
            match home(word).filter(|_| message.starts_with("unknown ")) {
                Some(home) => Fault::new(span.start, format!("`{word}` is misplaced: it belongs {home}")),
                None => Fault::new(span.start, message.replace("expected i64", "expected a whole number")),
            }
        })
    }

    /// Leaves out what has no bearing on a successor and is slow to check: path patterns, and other people's keys.
    pub(super) fn read_outline(bytes: &[u8]) -> Option<Self> {
        let mut document = DeTable::parse(str::from_utf8(bytes).ok()?).ok()?;
        let table = document.get_mut();
        for key in ["branches", "exempt_paths", "contract_rules", "rules", "lanes"] {
            table.remove(key);
        }
        if let Some(DeValue::Table(thresholds)) = table.get_mut("thresholds").map(toml::Spanned::get_mut) {
            *thresholds =
                std::mem::take(thresholds).into_iter().filter(|(name, _)| name.get_ref() == "policy").collect();
        }
        let mut file = Self::deserialize(toml::de::Deserializer::from(document)).ok()?;
        file.signers.retain(|entry| entry.roles.get_ref().contains(&Role::Admin));
        Some(file)
    }
}

/// Where a key belongs. In TOML, a line added at the end of the file lands in the last table.
fn home(key: &str) -> Option<&'static str> {
    const TOP: &str = "schema version previous proposed good_until repository epoch integration branches merge_methods exempt_paths \
        adopted_at acceptance_binds distinct_approvers \
        require_proof require_isolated_review require_receipt require_hardware_keys allow_flaky revoked_keys \
        revoked_accounts strength_gate strength_threshold strength_cap contract_rules thresholds rules lanes";
    const HOMES: [(&str, &str); 11] = [
        (TOP, "at the top of the file, above the first [table]"),
        ("spec plan decision exception acceptance ratification policy", "under [thresholds]"),
        ("phase threshold signers", "under [[rules]]"),
        ("kind max_lines verify report phases", "under [[lanes]]"),
        ("name", "under [[lanes]] or [[signers]]"),
        ("paths", "under [[rules]] or [[lanes]]"),
        ("roles", "under [[signers]] or [passkeys]"),
        ("origin", "under [passkeys]"),
        ("identity public_key account valid_until retired_keys", "under [[signers]]"),
        ("api api_authorities repository_id approvals", "under [forge]"),
        ("commit retired_commits allow_self_hosted issuer trusted_roots", "under [forge.workflow]"),
    ];
    HOMES.into_iter().find(|(keys, _)| keys.split(' ').any(|known| known == key)).map(|(_, home)| home)
}
