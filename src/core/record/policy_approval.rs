//! An admin's signature on a version of the policy. It is about no delivery, and so is not kept in the ledger.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Claims, Defect, Record, Resource, statement::ResourceDigest::Sha256};
use crate::names::{Digest, GitId, Identity, Timestamp};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct PolicyApproval {
    /// The digest of the version that is approved.
    pub version: Digest,
    /// The digest of the version whose admin the signer is.
    pub previous: Digest,
    pub identity: Identity,
    pub signed_at: Timestamp,
    /// The integration branches' tips as the signer had them, the main one first.
    pub tips: Vec<GitId>,
}

/// A [`PolicyApproval`] whose signatures have been checked, and the envelope that it came in.
#[derive(Debug, Clone)]
pub struct SignedPolicyApproval {
    record: Record<PolicyApproval>,
    envelope: Vec<u8>,
}

impl Claims for PolicyApproval {
    const TYPE: &str = "urn:countersign:policy-approval:v1";

    fn subject(&self) -> Resource {
        Resource::new("policy", Sha256(self.version))
    }
}

impl SignedPolicyApproval {
    /// The size of the largest envelope.
    pub const MAX_BYTES: usize = 256 << 10;

    pub fn open(envelope: Vec<u8>) -> Result<Self, Defect> {
        if envelope.len() > Self::MAX_BYTES {
            return Err(Defect::TooLarge { limit: Self::MAX_BYTES });
        }
        Ok(Self { record: Record::open_as(&envelope)?, envelope })
    }

    pub fn record(&self) -> &Record<PolicyApproval> {
        &self.record
    }

    pub fn envelope(&self) -> &[u8] {
        &self.envelope
    }
}
