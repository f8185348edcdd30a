//! Every version that has been in force, and which of them judges a step that has landed.

use std::{
    collections::{BTreeSet, HashSet},
    sync::Arc,
};

use super::{
    ChainFault, PolicyStore, PolicyVersion,
    beginning::{Holds, any_holds, first_quorum, has_begun},
    version::follow,
};
use crate::{
    names::{Digest, GitId},
    policy::{Fingerprint, GoodUntil, Key, OtherVersions, Policy, Signer, Superseded},
};

#[derive(Debug, Clone)]
pub struct PolicyChain {
    /// Oldest first, and never empty.
    versions: Vec<PolicyVersion>,
    /// The newest version, with the revocations of all.
    newest: Policy,
    other_versions: OtherVersions,
}

/// Which policy judges a landed step. [`PolicyChain::policy_for`] makes it.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct StepPolicy {
    version: usize,
    spared_keys: BTreeSet<Fingerprint>,
}

impl PolicyChain {
    /// The versions that `pinned` names, itself, and its signed successors. It stops at a fork, and returns the rivals too.
    pub fn up_to_fork(
        pinned: PolicyVersion,
        store: &dyn PolicyStore,
    ) -> Result<(Self, Vec<PolicyVersion>), ChainFault> {
        let (mut newest, mut versions) = (pinned.policy.clone(), vec![pinned]);
        while let Some(previous) = versions.last().and_then(|oldest| oldest.policy.previous) {
            versions.push(PolicyVersion::find(previous, store)?);
        }
        versions.reverse();
        let pinned_at = versions.len() - 1;
        for at in 0..pinned_at {
            if let [previous, version, ..] = &mut versions[at..] {
                version.signatures = previous.signatures_on(&version.policy, store);
                version.policy.accumulate_revocations(&previous.policy);
            }
        }
        let rivals = follow(&mut versions, store, PolicyVersion::find)?;
        for at in 1..versions.len() {
            versions[at].first_quorum = first_quorum(&versions[at - 1], &versions[at], versions.get(at + 1), store)?;
        }
        versions.last().into_iter().for_each(|last| newest.clone_from(&last.policy));

        let mut listed = HashSet::new();
        let entries = versions.iter().rev().flat_map(|version| &version.policy.signers);
        let has_new_grant = |entry: &&Signer| {
            let grant = |key: &Key| (key.clone(), entry.identity.clone(), entry.roles.clone());
            entry.keys().filter(|(key, _)| listed.insert(grant(key))).count() > 0
        };
        let other_versions = OtherVersions {
            signers: entries.filter(has_new_grant).cloned().collect(),
            digests: Arc::new(versions.iter().map(|version| version.policy.digest).collect()),
            spared_keys: BTreeSet::new(),
        };
        Ok((Self { versions, newest, other_versions }, rivals))
    }

    /// Oldest first.
    pub fn versions(&self) -> &[PolicyVersion] {
        &self.versions
    }

    pub fn version(&self, digest: Digest) -> Option<&PolicyVersion> {
        self.versions.iter().find(|version| version.policy.digest == digest)
    }

    /// The newest version, with the revocations of all.
    pub fn newest(&self) -> &Policy {
        &self.newest
    }

    /// The newest version, made to say whose key any version lists.
    pub fn newest_with_other_versions(&self) -> Policy {
        Policy { other_versions: self.other_versions.clone(), ..self.newest.clone() }
    }

    /// The commits that [`Self::judging`] may ask about.
    pub fn noted_commits(&self) -> BTreeSet<GitId> {
        let signed = self.versions.iter().flat_map(|version| &version.signatures).flat_map(|signature| &signature.tips);
        let spared = self.newest.good_until.iter().map(|spared| &spared.commit);
        self.versions.iter().flat_map(PolicyVersion::tips).chain(signed).chain(spared).copied().collect()
    }

    /// Where the main integration branch stood, as each version and its quorum noted it.
    pub fn main_tips(&self) -> BTreeSet<GitId> {
        let signed = self.versions.iter().flat_map(PolicyVersion::first_signatures).map(|it| &it.tips[..]);
        self.versions.iter().map(PolicyVersion::tips).chain(signed).filter_map(|tips| tips.first().copied()).collect()
    }

    /// A landed step is judged by the last version that had begun, and none begins before the one that it follows.
    /// `speaks` says whether a noted tip shows how the step's own branch stood.
    pub fn judging(&self, holds: Holds<'_>, speaks: &dyn Fn(GitId) -> bool) -> Result<StepPolicy, ChainFault> {
        let mut version = 0;
        for [previous, next] in self.versions.array_windows() {
            if !has_begun(previous, next, holds, speaks)? {
                break;
            }
            version += 1;
        }
        let mut spared_keys: BTreeSet<_> = self.newest.good_until.iter().map(|spared| spared.key.clone()).collect();
        for spared in &self.newest.good_until {
            if !self.reaches(spared, holds)? {
                spared_keys.remove(&spared.key);
            }
        }
        Ok(StepPolicy { version, spared_keys })
    }

    /// Whatever commit a revocation names, it spares no step that had yet to land when it was proposed.
    fn reaches(&self, spared: &GoodUntil, holds: Holds<'_>) -> Result<bool, ChainFault> {
        let revoking = self.versions.iter().find(|version| version.policy.good_until.contains(spared));
        let tips = revoking.map(PolicyVersion::tips).unwrap_or_default();
        Ok(holds(spared.commit)? == Some(true) && (tips.is_empty() || any_holds(tips, holds)? == Some(true)))
    }

    /// Each version that has a successor, oldest first, with what that successor shows of its end.
    pub fn superseded(&self) -> impl Iterator<Item = Superseded<'_>> {
        self.versions.array_windows().filter_map(|[version, next]| {
            let proposed = next.policy.proposed.as_ref()?;
            // Whoever proposes could backdate it, so the admins' own times count too.
            let by = next.first_signatures().map(|signature| signature.at).fold(proposed.at, Ord::max);
            Some(Superseded { policy: &version.policy, ledger: &proposed.ledger, by })
        })
    }

    /// The records that revocations spare, each with its key. `held_at` lists the signed records of a ledger, given its tips.
    pub fn spared_records<E>(
        &self,
        held_at: impl Fn(&[GitId]) -> Result<BTreeSet<(Fingerprint, Digest)>, E>,
    ) -> Result<BTreeSet<(Fingerprint, Digest)>, E> {
        let (mut spared, mut keys) = (BTreeSet::new(), BTreeSet::new());
        for GoodUntil { key, ledger, .. } in &self.newest.good_until {
            let held = held_at(ledger)?;
            if keys.insert(key) {
                spared.extend(held.iter().filter(|(signer, _)| signer == key).cloned());
            }
            spared.retain(|record| record.0 != *key || held.contains(record));
        }
        Ok(spared)
    }

    /// That version, with every revocation there has been.
    pub fn policy_for(&self, step: &StepPolicy) -> Policy {
        let mut policy = self.versions.get(step.version).map_or(&self.newest, |version| &version.policy).clone();
        policy.accumulate_revocations(&self.newest);
        Policy {
            other_versions: OtherVersions { spared_keys: step.spared_keys.clone(), ..self.other_versions.clone() },
            ..policy
        }
    }
}
