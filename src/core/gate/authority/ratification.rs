//! Answering afterwards for a step that landed and fails the audit.
//!
//! A ratification has no receipt, and its own time is a claim. So it is judged under the newest policy, as of now, unless
//! a later version shows that it already existed: the ledger that the version notes holds it.

use std::collections::{BTreeSet, HashSet};

use schemars::JsonSchema;
use serde::Serialize;

use super::entitled_key_of;
use crate::{
    findings::{self, Rejection},
    gate::{Candidate, Finding, Rejected, Signature, When, quorum::Quorum, withdrawals::withdrawers},
    language::Quoted,
    names::{Digest, GitId, Identity, Phase, Slug, Timestamp},
    policy::{Key, Policy, Superseded},
    record::{Ratification, Record, Records, Withdrawal},
    subject::StepManifest,
};

/// A step that has landed. No other can be ratified.
#[derive(Debug, Clone)]
pub struct Ratifiable<'a> {
    /// The newest version.
    policy: &'a Policy,
    now: Timestamp,
    manifest: StepManifest,
    /// Whom its commits name as author, co-author or committer, each with the commit.
    contributors: Vec<(Identity, GitId)>,
    owners: Vec<Identity>,
}

/// A ratification that counts.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Ratifier {
    #[serde(flatten)]
    pub signature: Signature,
    /// The signer's printed name, if the policy gives one.
    pub name: Option<String>,
    pub reason: String,
    /// The last commit of the step that it binds.
    #[serde(skip)]
    pub head: GitId,
}

#[derive(Debug, Clone)]
pub struct RatificationCount {
    pub counted: Vec<Ratifier>,
    /// What is lacking, unless the step is ratified.
    pub lacking: Option<Finding>,
}

impl<'a> Ratifiable<'a> {
    /// `candidate` is the step as a branch on its base, and `commits` are its own, each with its contributors.
    pub fn new(
        policy: &'a Policy,
        candidate: &Candidate,
        when: When,
        now: Timestamp,
        commits: impl IntoIterator<Item = (GitId, Vec<Identity>)>,
    ) -> Result<Self, Box<Finding>> {
        let (branch, head) = (&candidate.branch, candidate.branch.head);
        if !when.has_landed() {
            return Err(findings::ratifying_unlanded(head).into());
        }
        let (mut ids, mut contributors) = (BTreeSet::new(), Vec::new());
        for (commit, names) in commits {
            ids.insert(commit);
            contributors.extend(names.into_iter().map(|name| (name, commit)));
        }
        let manifest = StepManifest {
            base: branch.merge_base,
            change: branch.change.digest(),
            commits: ids.into_iter().collect(),
            head,
            repository: policy.repository.clone(),
        };
        let owners = candidate.deliveries.iter().filter_map(|it| it.owner().cloned()).collect();
        Ok(Self { policy, now, manifest, contributors, owners })
    }

    pub fn manifest(&self) -> &StepManifest {
        &self.manifest
    }

    pub fn slug(&self) -> Slug {
        Slug::of_step(self.manifest.head)
    }

    /// Counts under the newest version. `records` are those filed under [`Self::slug`].
    pub fn count(&self, records: &Records) -> RatificationCount {
        self.count_under(self.policy, self.now, &records.ratifications, records)
    }

    /// Also counts under each of `versions`, oldest first, what had been signed when the next was proposed. So a later
    /// change of the policy undoes no ratification, and nobody can sign one once they have left it.
    ///
    /// `judged_by` is the step's own version, which knows what a revocation spares of it. `held_at` gives the step's
    /// records in a ledger with those tips.
    pub fn count_over_versions<E>(
        &self,
        records: &Records,
        versions: &[Superseded<'_>],
        judged_by: &Policy,
        held_at: impl Fn(&[GitId]) -> Result<Records, E>,
    ) -> Result<RatificationCount, E> {
        let newest = self.count(records);
        if newest.lacking.is_none() {
            return Ok(newest);
        }
        let is_unrevoked = |record: &Record<Ratification>| {
            let is_good =
                |key: &Key| !self.policy.is_revoked(key) || judged_by.spares(key, record.id(), &records.spared);
            record.verified().is_some_and(|verified| verified.keys().iter().all(is_good))
        };
        for version in versions.iter().rev().filter(|it| it.policy.ratification_threshold().is_some()) {
            let held: Vec<_> = held_at(version.ledger)?.ratifications.into_iter().filter(is_unrevoked).collect();
            let count = self.count_under(version.policy, version.by, &held, records);
            if count.lacking.is_none() {
                return Ok(count);
            }
        }
        Ok(newest)
    }

    /// `by` is a time by which all of `ratifications` are known to have been signed.
    fn count_under(
        &self,
        version: &Policy,
        by: Timestamp,
        ratifications: &[Record<Ratification>],
        records: &Records,
    ) -> RatificationCount {
        let (mut counted, mut rejected, mut seen) = (Vec::new(), Vec::new(), HashSet::new());
        let Some(threshold) = version.ratification_threshold() else {
            return RatificationCount { counted, lacking: Some(findings::ratification_off(self.manifest.head)) };
        };
        for record in ratifications {
            match self.uphold(record, version, by, records) {
                Ok(ratifier) => counted.extend(seen.insert(record.id()).then_some(ratifier)),
                Err(rejection) => rejected.push(Rejected::new(record, rejection)),
            }
        }
        counted.sort_by_key(|it| (it.signature.at, it.signature.record));
        let signed = counted.iter().filter_map(|it| it.signature.identity.as_ref()).collect();
        let missing = Quorum { threshold, signers: None }.shortfall(&signed);
        let lacking = (missing > 0).then(|| findings::ratification_short(self.manifest.head, missing, &rejected));
        RatificationCount { counted, lacking }
    }

    /// What `key` would sign, if that would count.
    pub fn draft(&self, key: &Key, reason: &str, records: &Records) -> Result<Ratification, Box<Finding>> {
        let refuse = |rejection| findings::may_not_ratify(self.manifest.head, rejection);
        let identity = self.policy.authorize_ratifier(key, self.now).map_err(|cause| refuse(cause.into()))?;
        self.eligible(identity, reason).map_err(refuse)?;
        Ok(Ratification {
            delivery: self.slug(),
            identity: identity.clone(),
            signed_at: self.now,
            reason: reason.into(),
            step: self.manifest.clone(),
            after_withdrawals: self.withdrawals_by(identity, records).map(Record::id).collect(),
        })
    }

    fn uphold(
        &self,
        record: &Record<Ratification>,
        version: &Policy,
        by: Timestamp,
        records: &Records,
    ) -> Result<Ratifier, Rejection> {
        let Ratification { delivery, identity, signed_at: at, reason, step, after_withdrawals } = record.unverified();
        let verified = record.verified().ok_or(Rejection::NotSigned)?;
        let key =
            entitled_key_of(version, verified, Some(identity), |key| version.authorize_ratifier(key, by.max(*at)))?;
        if step.repository != self.policy.repository {
            return Err(Rejection::OtherRepository { quoted: Quoted(step.repository.clone()) });
        }
        if step.head == self.manifest.head && step.commits.contains(&self.manifest.base) {
            return Err(Rejection::OfLongerStep { base: step.base.short() });
        }
        if *step != self.manifest || *delivery != self.slug() {
            return Err(Rejection::OtherStep { base: step.base.short(), head: step.head.short() });
        }
        let cited: HashSet<&Digest> = after_withdrawals.iter().collect();
        if let Some(withdrawal) = self.withdrawals_by(identity, records).find(|it| !cited.contains(&it.id())) {
            let why = withdrawal.unverified().reason.clone();
            return Err(Rejection::Withdrawn { identity: identity.clone(), why });
        }
        self.eligible(identity, reason)?;
        let signature =
            Signature { record: record.id(), identity: Some(identity.clone()), key: Some(key), via: None, at: *at };
        let name = self.policy.name_of(identity).map(String::from);
        Ok(Ratifier { signature, name, reason: reason.clone(), head: step.head })
    }

    fn eligible(&self, identity: &Identity, reason: &str) -> Result<(), Rejection> {
        if let Some((_, commit)) = self.contributors.iter().find(|(named, _)| named.may_be(identity)) {
            return Err(Rejection::ByContributor { identity: identity.clone(), commit: commit.short() });
        }
        if self.owners.iter().any(|owner| owner.may_be(identity)) {
            return Err(Rejection::ByOwner { identity: identity.clone() });
        }
        if reason.trim().is_empty() { Err(Rejection::NoReason) } else { Ok(()) }
    }

    /// A ratification follows the landing, so every withdrawal of one counts, whatever tips it notes.
    fn withdrawals_by<'r>(
        &'r self,
        identity: &'r Identity,
        records: &'r Records,
    ) -> impl Iterator<Item = &'r Record<Withdrawal>> {
        let slug = self.slug();
        records.withdrawals.iter().filter(move |record| {
            let said = record.unverified();
            (&said.phase, &said.delivery, &said.repository) == (&Phase::Ratification, &slug, &self.policy.repository)
                && withdrawers(Some(self.policy), record).contains(&identity)
        })
    }
}
