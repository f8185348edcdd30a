//! One version of the policy, and what it takes to follow it.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::Serialize;

use super::ChainFault;
use crate::{
    findings::Rejection,
    gate::{Unreadable, authorize},
    names::{Digest, GitId, Identity, Role, Timestamp},
    policy::{Fingerprint, Key, Policy, PolicyError},
    record::SignedPolicyApproval,
};

/// All that the policy's branch has ever held. Any writer can add to it.
pub trait PolicyStore {
    fn text(&self, version: Digest) -> Result<Option<Vec<u8>>, Unreadable>;

    /// A version's outline, if it has been read ahead.
    fn outline(&self, _version: Digest) -> Option<&PolicyOutline> {
        None
    }

    /// The approvals that name this version as the previous one.
    fn approvals_after(&self, version: Digest) -> &[SignedPolicyApproval];

    /// Whether every commit that adds the record `later` descends from one that adds `earlier`.
    fn came_before(&self, earlier: Digest, later: Digest) -> Result<bool, Unreadable>;
}

/// Enough of a version to tell what follows it. It is opaque, since it must never judge a change.
pub struct PolicyOutline(Policy);

impl PolicyOutline {
    pub fn read(text: &[u8]) -> Option<Self> {
        Policy::parse_outline(text).ok().map(Self)
    }
}

type Parser = fn(&[u8]) -> Result<Policy, PolicyError>;

/// [`PolicyVersion::find`], or [`PolicyVersion::find_outline`].
pub(super) type Finder = fn(Digest, &dyn PolicyStore) -> Result<PolicyVersion, ChainFault>;

#[derive(Debug, Clone)]
pub struct PolicyVersion {
    /// With the revocations of the versions that it was reached through.
    pub policy: Policy,
    /// The bytes that its digest is of.
    pub text: Vec<u8>,
    /// Those of the admins of the version before it, oldest first.
    pub signatures: Vec<AdminSignature>,
    /// The records of those that decide where it begins. Only a [`super::PolicyChain`] fills it in.
    pub first_quorum: BTreeSet<Digest>,
}

/// A signature on a version, which the version before it has admitted. Only this module can make one.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct AdminSignature {
    pub record: Digest,
    pub identity: Identity,
    pub key: Fingerprint,
    /// As its writer claims.
    pub at: Timestamp,
    /// The integration branches' tips as the signer had them, the main one first.
    pub tips: Vec<GitId>,
    /// When the version before it ends the key.
    #[serde(skip)]
    pub(super) valid_until: Option<Timestamp>,
    #[serde(skip)]
    envelope: Vec<u8>,
}

impl AdminSignature {
    pub fn envelope(&self) -> &[u8] {
        &self.envelope
    }
}

impl PolicyVersion {
    pub fn parse(text: Vec<u8>) -> Result<Self, PolicyError> {
        Ok(Self::unsigned(Policy::parse(&text)?, text))
    }

    fn unsigned(policy: Policy, text: Vec<u8>) -> Self {
        Self { policy, text, signatures: Vec::new(), first_quorum: BTreeSet::new() }
    }

    pub fn find(version: Digest, store: &dyn PolicyStore) -> Result<Self, ChainFault> {
        Self::read(version, store, Policy::parse)
    }

    /// It may lack its text.
    pub(super) fn find_outline(version: Digest, store: &dyn PolicyStore) -> Result<Self, ChainFault> {
        match store.outline(version).filter(|outline| outline.0.digest == version) {
            Some(outline) => Ok(Self::unsigned(outline.0.clone(), Vec::new())),
            None => Self::read(version, store, Policy::parse_outline),
        }
    }

    fn read(version: Digest, store: &dyn PolicyStore, parse: Parser) -> Result<Self, ChainFault> {
        let text = store.text(version)?.filter(|text| Digest::of(text) == version);
        let text = text.ok_or_else(|| ChainFault::VersionMissing { version: version.to_string() })?;
        let policy = parse(&text)
            .map_err(|error| ChainFault::VersionInvalid { version: version.to_string(), cause: error.to_string() })?;
        Ok(Self::unsigned(policy, text))
    }

    /// The admin as whom `key` may sign a successor. `at` is only the signer's claim, so a key that has an end
    /// is shut out for certain only by a version that removes it.
    pub fn admin(&self, key: &Key, at: Timestamp) -> Result<&Identity, Rejection> {
        let proposed_at = self.policy.proposed.as_ref().map_or(at, |proposed| proposed.at);
        authorize(&self.policy, key, &[Role::Admin], at.max(proposed_at))
    }

    /// The signatures that count for `successor`, oldest first.
    pub fn signatures_on(&self, successor: &Policy, store: &dyn PolicyStore) -> Vec<AdminSignature> {
        in_time_for(successor, self.signatures_by_version(store).remove(&successor.digest).unwrap_or_default())
    }

    fn signatures_by_version(&self, store: &dyn PolicyStore) -> BTreeMap<Digest, Vec<AdminSignature>> {
        let mut by_version: BTreeMap<Digest, Vec<AdminSignature>> = BTreeMap::new();
        for approval in store.approvals_after(self.policy.digest) {
            if let Some(signature) = self.admit(approval) {
                by_version.entry(approval.record().unverified().version).or_default().push(signature);
            }
        }
        for signatures in by_version.values_mut() {
            signatures.sort_by_key(|signature| (signature.at, signature.record));
            signatures.dedup_by_key(|signature| signature.record);
        }
        by_version
    }

    fn admit(&self, approval: &SignedPolicyApproval) -> Option<AdminSignature> {
        let verified = approval.record().verified().filter(|it| it.claims().previous == self.policy.digest)?;
        let said = verified.claims();
        let key = verified.keys().iter().find(|key| {
            self.admin(key, said.signed_at).ok() == Some(&said.identity)
                && verified.check_ceremony(&self.policy, key).is_ok()
        })?;
        Some(AdminSignature {
            record: approval.record().id(),
            identity: said.identity.clone(),
            key: key.fingerprint(),
            at: said.signed_at,
            tips: said.tips.clone(),
            valid_until: self.policy.keys().find(|(_, listed, _)| *listed == key)?.2,
            envelope: approval.envelope().to_vec(),
        })
    }

    /// An admin whose key has ended, and of whose signatures `after` has one more than `before`. Only the server that
    /// receives it can tell that it did not come in time.
    pub fn lapsed_signer(&self, [before, after]: [&dyn PolicyStore; 2], now: Timestamp) -> Option<Identity> {
        let signatures = |store| self.signatures_by_version(store).into_values().flatten();
        let known: BTreeSet<Digest> = signatures(before).map(|signature| signature.record).collect();
        let has_lapsed = |signature: &AdminSignature| signature.valid_until.is_some_and(|end| end <= now);
        signatures(after).filter(has_lapsed).find(|it| !known.contains(&it.record)).map(|it| it.identity)
    }

    /// How many more of this version's admins must sign a successor that has these signatures.
    pub fn shortfall<'a>(&self, signatures: impl IntoIterator<Item = &'a AdminSignature>) -> usize {
        let signed: BTreeSet<&Identity> = signatures.into_iter().map(|signature| &signature.identity).collect();
        self.policy.admins_lacking(&signed)
    }

    /// The versions that name this one, and that a quorum of its admins have signed. More than one is a fork.
    pub fn successors(&self, store: &dyn PolicyStore) -> Result<Vec<Self>, ChainFault> {
        self.read_successors(store, Self::find)
    }

    fn read_successors(&self, store: &dyn PolicyStore, find: Finder) -> Result<Vec<Self>, ChainFault> {
        let mut successors = Vec::new();
        for (digest, signatures) in self.signatures_by_version(store) {
            if self.shortfall(&signatures) > 0 {
                continue;
            }
            // One that is signed and cannot be read may be in force, so it is not passed over.
            let mut successor = find(digest, store)?;
            successor.signatures = in_time_for(&successor.policy, signatures);
            if successor.policy.previous == Some(self.policy.digest) && self.shortfall(&successor.signatures) == 0 {
                successor.policy.accumulate_revocations(&self.policy);
                successors.push(successor);
            }
        }
        Ok(successors)
    }
}

/// No signature is older than the version that it is on.
fn in_time_for(version: &Policy, mut signatures: Vec<AdminSignature>) -> Vec<AdminSignature> {
    let proposed_at = version.proposed.as_ref().map(|proposed| proposed.at);
    signatures.retain(|signature| signature.valid_until.zip(proposed_at).is_none_or(|(end, at)| at < end));
    signatures
}

/// Adds each signed successor of the last of `versions`. If that ends at a fork, it returns the rivals.
pub(super) fn follow(
    versions: &mut Vec<PolicyVersion>,
    store: &dyn PolicyStore,
    find: Finder,
) -> Result<Vec<PolicyVersion>, ChainFault> {
    loop {
        let mut successors = versions.last().map_or(Ok(Vec::new()), |last| last.read_successors(store, find))?;
        if successors.len() != 1 {
            return Ok(successors);
        }
        versions.append(&mut successors);
    }
}

/// There is no verdict while two versions follow one.
pub fn refuse_fork(rivals: &[PolicyVersion]) -> Result<(), ChainFault> {
    let [one, other, ..] = rivals else { return Ok(()) };
    let version = one.policy.previous.map(|previous| previous.to_string()).unwrap_or_default();
    Err(ChainFault::Fork { version, one: one.policy.digest.to_string(), other: other.policy.digest.to_string() })
}
