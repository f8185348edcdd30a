use serde::{Deserialize, Serialize};

use super::{
    Claims, Resource,
    statement::ResourceDigest::{self, GitCommit, Sha256},
    summary::{Passed, Verifier},
};
use crate::{
    names::{Digest, GitId, Identity, PhaseKind, Slug, Timestamp},
    policy::Policy,
};

/// The record that a delivery passed the gate: when, under which policy and on which records. It is a SLSA verification summary
/// that claims no SLSA level, since levels describe a whole source control system.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Receipt {
    verifier: Verifier,
    pub time_verified: Timestamp,
    resource_uri: String,
    policy: Input,
    input_attestations: Vec<Input>,
    verification_result: Passed,
    /// Empty in the receipts of version 0.1.0.
    verified_levels: Vec<Level>,
    #[serde(rename = "urn:countersign:delivery:v1")]
    pub delivered: Delivered,
}

/// The facts about the delivery for which a verification summary has no field.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Delivered {
    pub repository: String,
    pub epoch: u64,
    pub delivery: Slug,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub identity: Option<Identity>,
    pub commit: GitId,
    pub tree: GitId,
    /// The digest of the accepted change.
    pub change: Digest,
    /// The phases that the policy asked for at the time.
    pub phases: Vec<PhaseKind>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Input {
    uri: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    digest: Option<ResourceDigest>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
enum Level {
    #[serde(rename = "SLSA_SOURCE_LEVEL_UNEVALUATED")]
    Unevaluated,
}

impl Receipt {
    pub fn new(delivered: Delivered, policy: Option<&Policy>, records: &[Digest], now: Timestamp) -> Self {
        let urn = Self::urn;
        let input = |id: &Digest| Input { uri: urn("record", &id.to_string()), digest: Some(Sha256(*id)) };
        Self {
            verifier: Verifier { id: urn("verifier", "v1") },
            time_verified: now,
            resource_uri: urn("repository", policy.map_or("local", |policy| &policy.repository)),
            policy: Input {
                uri: urn("policy", policy.map_or("none", |policy| &policy.version)),
                digest: policy.map(|policy| Sha256(policy.digest)),
            },
            input_attestations: records.iter().map(input).collect(),
            verification_result: Passed::Passed,
            verified_levels: vec![Level::Unevaluated],
            delivered,
        }
    }

    /// How a verification summary names a thing of Countersign's own.
    pub(crate) fn urn(kind: &str, name: &str) -> String {
        let name = percent_encoding::utf8_percent_encode(name, percent_encoding::NON_ALPHANUMERIC);
        format!("urn:countersign:{kind}:{name}")
    }

    /// Whether it may be from before the first known version of the policy, so that its own day's rules are unknown.
    pub fn predates(&self, policy: &Policy) -> bool {
        let digest = if let Some(Sha256(digest)) = self.policy.digest { Some(digest) } else { None };
        policy.may_have_replaced(digest)
    }

    /// Whether the two differ only in their time, and in which commit holds the tree.
    pub fn says_the_same_as(&self, other: &Self) -> bool {
        let delivered = Delivered { commit: self.delivered.commit, ..other.delivered.clone() };
        *self == Self { time_verified: self.time_verified, delivered, ..other.clone() }
    }

    pub fn lists(&self, record: Digest) -> bool {
        self.records().any(|listed| listed == record)
    }

    /// The ids of the records that the verdict rested on.
    pub fn records(&self) -> impl Iterator<Item = Digest> {
        self.input_attestations.iter().filter_map(|input| match input.digest {
            Some(Sha256(id)) => Some(id),
            _ => None,
        })
    }
}

impl Claims for Receipt {
    const TYPE: &str = "https://slsa.dev/verification_summary/v1";

    fn subject(&self) -> Resource {
        Resource::new(&self.delivered.delivery, GitCommit(self.delivered.commit))
    }
}
