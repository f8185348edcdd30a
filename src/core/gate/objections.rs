//! Objections. One cancels every approval of its phase that does not overrule it, and no lane lifts that phase.

use std::collections::{BTreeMap, HashSet};

use super::{Delivery, Gate, Signature, Stage, StandingObjection, Step, Unreadable};
use crate::{
    findings::{self, Finding, Rejection, WhoseTurn},
    language::Quoted,
    names::{Digest, Identity, Phase, Slug},
    policy::{Credential, Fingerprint, Key, Signer},
    record::{Approval, Objection, Record},
};

/// An objection that counts, and the key that makes it count.
type AdmittedObjection<'a> = (&'a Objection, Option<Fingerprint>);

/// The objections to one delivery that count, indexed so that no flood of records makes the search for one slow.
#[derive(Clone, Default)]
pub(super) struct Objections<'a>(BTreeMap<&'a Phase, BTreeMap<Digest, AdmittedObjection<'a>>>);

impl<'a> Objections<'a> {
    pub fn new(gate: Gate<'a>, delivery: &Delivery) -> Self {
        let mut index = Self::default();
        for (slug, records) in delivery.objected_to_as().filter_map(|slug| gate.ledger.get_key_value(slug)) {
            for record in &records.objections {
                let (said, Ok(key)) = (record.unverified(), gate.admit_objection(slug, record)) else { continue };
                index.0.entry(&said.phase).or_default().insert(record.id(), (said, key));
            }
        }
        index
    }

    pub fn any_to(&self, phase: &Phase) -> bool {
        self.0.contains_key(phase)
    }

    /// An objection that cancels the approval, if there is one.
    pub fn against(&self, approval: &Approval) -> Option<&'a Objection> {
        let made = self.0.get(&approval.phase)?;
        let overruled: HashSet<&Digest> = approval.overrules.iter().collect();
        made.iter().find(|(id, _)| !overruled.contains(id)).map(|(_, (objection, _))| *objection)
    }

    /// Those to `phase`, newest first. An approval is counted only if it overrules them all.
    pub fn standing(&self, phase: &Phase, counted: &[impl AsRef<Signature>]) -> Vec<StandingObjection> {
        let Some(made) = self.0.get(phase) else { return Vec::new() };
        let mut overruled_by: Vec<Identity> = counted.iter().filter_map(|it| it.as_ref().identity.clone()).collect();
        overruled_by.sort();
        overruled_by.dedup();
        let describe = |(&record, (said, key)): (&Digest, &AdmittedObjection<'_>)| StandingObjection {
            record,
            identity: said.identity.clone(),
            key: key.clone(),
            at: said.signed_at,
            reason: said.reason.clone(),
            seen: said.seen,
            overruled_by: overruled_by.clone(),
        };
        let mut standing: Vec<_> = made.iter().map(describe).collect();
        standing.sort_by_key(|it| std::cmp::Reverse(it.at));
        standing
    }

    /// Those that do not show that they came after the landing, and a warning for each that does.
    pub fn part_at_landing(&self, gate: &Gate<'_>) -> Result<(Self, Vec<Finding>), Unreadable> {
        let (mut before, mut warnings) = (Self::default(), Vec::new());
        for (id, entry @ (objection, _)) in self.0.values().flatten() {
            if gate.came_after_landing(&objection.delivery, &objection.tips)? {
                warnings.push(findings::later_objection(objection));
            } else {
                before.0.entry(&objection.phase).or_default().insert(*id, entry.clone());
            }
        }
        Ok((before, warnings))
    }
}

impl Delivery {
    /// The slugs whose objections count against it. A part and its parent heed each other's, so that neither bringing a
    /// plan nor inheriting one escapes an objection.
    pub(super) fn objected_to_as(&self) -> impl Iterator<Item = &Slug> {
        [&self.slug].into_iter().chain(self.parent.as_ref().map(|parent| &parent.slug)).chain(&self.judged_for)
    }
}

impl Gate<'_> {
    /// The key that makes an objection to `slug` count, or why it does not. With no policy it needs none.
    ///
    /// Some version of the policy must list the key for the phase's role, and no revocation void it. That it has lapsed
    /// or been taken out does not matter, so an objection outlives its signer's departure. Nor does who owns or wrote the
    /// change, since the branch itself says that.
    pub fn admit_objection(&self, slug: &Slug, record: &Record<Objection>) -> Result<Option<Fingerprint>, Rejection> {
        let Objection { repository, delivery, phase, identity, signed_at, .. } = record.unverified();
        let key = match (self.policy, record.verified()) {
            (None, None) => None,
            (None, Some(_)) => return Err(Rejection::SignedWithoutPolicy),
            (Some(_), None) => return Err(Rejection::NotSigned),
            (Some(policy), Some(verified)) => {
                let role = phase.kind().role();
                let holds_role = |signer: &&Signer| signer.identity == *identity && signer.roles.contains(&role);
                let entries = || policy.signers.iter().chain(policy.other_versions.signers.iter()).filter(holds_role);
                let is_entitled = |key: &&Key| {
                    !self.is_objection_void(slug, record, key)
                        && entries().flat_map(Signer::keys).any(|(listed, _)| listed == *key)
                };
                let Some(key) = verified.keys().iter().find(is_entitled) else {
                    let key = verified.keys().first().ok_or(Rejection::NotSigned)?;
                    let identity = policy.authorize(Credential::Key(key), &[role], *signed_at)?.clone();
                    return Err(Rejection::KeyOfAnother { identity });
                };
                Some(key.fingerprint())
            }
        };
        if repository != self.policy.map_or("", |policy| &policy.repository) {
            return Err(Rejection::OtherRepository { quoted: Quoted(repository.clone()) });
        }
        if delivery != slug { Err(Rejection::OtherDelivery { slug: delivery.clone() }) } else { Ok(key) }
    }

    /// A revocation with `good_until` keeps the objections that it found in the ledger, whether or not their work has
    /// landed. Otherwise a lost phone would bring back the approvals that its owner had cancelled.
    fn is_objection_void(&self, slug: &Slug, record: &Record<Objection>, key: &Key) -> bool {
        let was_found =
            || self.ledger.get(slug).is_some_and(|it| it.spared.contains(&(key.fingerprint(), record.id())));
        self.policy.is_some_and(|policy| policy.is_revoked(key) && !(policy.was_once_good(key) && was_found()))
    }

    /// The objections to `slug` that another version of the policy might admit: no revocation voids each, and its key is
    /// not known to have been entitled.
    pub fn unentitled_objections(&self, slug: &Slug) -> impl Iterator<Item = (&Record<Objection>, Rejection)> {
        let objections = self.ledger.get(slug).into_iter().flat_map(|records| &records.objections);
        objections.filter_map(move |record| {
            let (policy, keys) = (self.policy?, record.verified()?.keys());
            let is_ours = record.unverified().repository == policy.repository;
            let why = self.admit_objection(slug, record).err()?;
            (is_ours && keys.iter().any(|key| !self.is_objection_void(slug, record, key))).then_some((record, why))
        })
    }
}

impl Step {
    /// Makes the objections the cause of what it lacks. It comes last, since whose turn it is depends on the manifest.
    /// A named lane's delivery has no `owner`.
    pub(super) fn name_objections(&mut self, owner: Option<&Identity>) {
        let turn =
            if self.awaits_owner() { owner.map_or(WhoseTurn::Authors, WhoseTurn::Owner) } else { WhoseTurn::Signers };
        if let (Stage::Approval(phase), Some(lacking), [_, ..]) = (&self.stage, &mut self.lacking, &self.objections[..])
        {
            let said = self.objections.iter().map(|it| (&it.identity, it.reason.as_str()));
            findings::name_objections(lacking, phase, said, turn);
        }
    }
}
