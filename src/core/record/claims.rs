//! What people say about a delivery. Each timestamp here is only its writer's claim, which nothing else vouches for.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Claims, PullRequest, Remark, Resource, Source, Terms, statement::ResourceDigest::Sha256};
use crate::{
    documents::Review,
    names::{Digest, GitId, Identity, Phase, Slug, Timestamp},
    subject::{Change, Manifest},
};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Approval {
    pub repository: String,
    pub delivery: Slug,
    pub phase: Phase,
    pub identity: Identity,
    pub signed_at: Timestamp,
    pub manifest: Manifest,
    /// The merge base at signing. The base's history since then shows whether the delivery already landed once.
    #[serde(rename = "fork")]
    pub merge_base: GitId,
    /// The commit that the signer read. It binds nothing: it only helps to show them later what has changed since.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub head: Option<GitId>,
    /// A shared ledger commit that the signer had. No withdrawal at or before it can be meant for this approval, and
    /// every objection to the delivery comes after it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ledger: Option<GitId>,
    /// The integration branches' tips as the signer had them, the main one first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tips: Vec<GitId>,
    /// The signer's earlier withdrawals, which do not cancel this approval.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub after_withdrawals: Vec<Digest>,
    /// The objections to this phase that the signer was shown, which do not cancel this approval.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub overrules: Vec<Digest>,
    /// For an exception.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub terms: Option<Terms>,
    /// For a local record.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub channel: Option<Channel>,
    /// For one that was given on the forge.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source: Option<Source>,
}

/// How the command that wrote a local record ran. It does not say who approved.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, strum::Display, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Channel {
    Terminal,
    ClientPermission,
    Assistant,
}

/// Cancels its signer's approvals of one phase, except those that cite it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "StoredWithdrawal", into = "StoredWithdrawal")]
pub struct Withdrawal {
    pub repository: String,
    pub delivery: Slug,
    pub phase: Phase,
    pub identity: Identity,
    pub signed_at: Timestamp,
    pub reason: String,
    /// The integration branches' tips as the signer had them. They can show that it came after the landing.
    pub tips: Vec<GitId>,
    /// Random, so that no earlier approval can already cite this record.
    pub nonce: Digest,
}

/// A withdrawal as it is stored, with `tips` as a trailer of `reason`. Were they a field, a gate that does not know that
/// field would take the record for junk, and let the approval stand.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct StoredWithdrawal {
    repository: String,
    delivery: Slug,
    phase: Phase,
    identity: Identity,
    signed_at: Timestamp,
    reason: String,
    nonce: Digest,
}

const TIPS_TRAILER: &str = "\n\nIntegration-Tips:";

impl From<StoredWithdrawal> for Withdrawal {
    fn from(stored: StoredWithdrawal) -> Self {
        let StoredWithdrawal { repository, delivery, phase, identity, signed_at, reason, nonce } = stored;
        let parted = reason.rsplit_once(TIPS_TRAILER).and_then(|(reason, tips)| {
            Some((reason.to_owned(), tips.split_whitespace().map(|tip| tip.parse().ok()).collect::<Option<_>>()?))
        });
        let (reason, tips) = parted.unwrap_or((reason, Vec::new()));
        Self { repository, delivery, phase, identity, signed_at, reason, tips, nonce }
    }
}

impl From<Withdrawal> for StoredWithdrawal {
    fn from(withdrawal: Withdrawal) -> Self {
        let Withdrawal { repository, delivery, phase, identity, signed_at, mut reason, tips, nonce } = withdrawal;
        if !tips.is_empty() || reason.contains(TIPS_TRAILER) {
            reason.push_str(TIPS_TRAILER);
            reason.extend(tips.iter().map(|tip| format!(" {tip}")));
        }
        Self { repository, delivery, phase, identity, signed_at, reason, nonce }
    }
}

/// A review. It is unsigned: the acceptance signs over it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Reviewed {
    pub delivery: Slug,
    pub recorded_at: Timestamp,
    pub replaces: Vec<Digest>,
    pub review: Review,
    /// What was reviewed, where an acceptance on the forge may have to carry. Its marker holds only a digest.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub change: Option<Change>,
}

impl Reviewed {
    /// The review of a change that has no criteria, by nobody. It depends on nothing but what it is of, so its id is
    /// known, and an acceptance can name it, before it is recorded.
    pub fn empty(delivery: &Slug, subject: Digest) -> Self {
        let (verdicts, findings, notes, replaces) = Default::default();
        let review = Review { subject, reviewer: "none".into(), isolated: false, verdicts, findings, notes };
        Self { delivery: delivery.clone(), recorded_at: Timestamp::from_unix(0), replaces, review, change: None }
    }

    pub fn is_empty(&self) -> bool {
        *self == Self::empty(&self.delivery, self.review.subject)
    }
}

impl Approval {
    /// Whether it says just what this remark's marker says. A marker cites no withdrawal.
    pub fn is_of(&self, request: &PullRequest, remark: &Remark) -> bool {
        let (marker, place) = (&remark.marker, (request.number, remark.id, remark.account));
        self.source.as_ref().is_some_and(|source| (source.request, source.remark, source.account) == place)
            && (&self.delivery, &self.phase, &self.terms) == (&marker.delivery, &marker.phase, &marker.terms)
            && self.after_withdrawals.is_empty()
            && self.overrules == marker.overrules
            && self.manifest.subject() == marker.subject
    }
}

impl Claims for Approval {
    const TYPE: &str = "urn:countersign:approval:v1";

    fn subject(&self) -> Resource {
        Resource::new(format!("{}/{}", self.delivery, self.phase), Sha256(self.manifest.subject()))
    }
}

impl Claims for Withdrawal {
    const TYPE: &str = "urn:countersign:withdrawal:v1";

    fn subject(&self) -> Resource {
        Resource::of_phase(&self.delivery, &self.phase)
    }
}

impl Claims for Reviewed {
    const TYPE: &str = "urn:countersign:review:v1";

    fn subject(&self) -> Resource {
        Resource::new(format!("{}/review", self.delivery), Sha256(self.review.subject))
    }
}
