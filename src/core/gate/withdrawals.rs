//! Withdrawals, indexed so that no flood of records makes the search for one slow.

use std::collections::{BTreeMap, HashSet};

use super::{Gate, Unreadable, facts::any_holds};
use crate::{
    documents::paths,
    names::{Digest, GitId, Identity, Phase, Slug},
    policy::{Key, Policy},
    record::{Approval, Record, Records, Withdrawal},
};

/// What a withdrawal is about: a repository, a delivery, a phase and a signer.
type Topic<'a> = (&'a str, &'a Slug, &'a Phase, &'a Identity);

#[derive(Clone, Default)]
pub(super) struct Withdrawals<'a>(BTreeMap<Topic<'a>, BTreeMap<Digest, &'a Withdrawal>>);

impl<'a> Withdrawals<'a> {
    pub fn new(gate: Gate<'a>, records: &'a Records) -> Self {
        let mut index = Self::default();
        for record in &records.withdrawals {
            let said = record.unverified();
            for identity in withdrawers(gate.policy, record) {
                let topic = (said.repository.as_str(), &said.delivery, &said.phase, identity);
                index.0.entry(topic).or_default().insert(record.id(), said);
            }
        }
        index
    }

    /// The withdrawal that cancels an approval, if there is one.
    pub fn of(&self, approval: &'a Approval) -> Option<&'a Withdrawal> {
        let made = self.0.get(&(&approval.repository, &approval.delivery, &approval.phase, &approval.identity))?;
        let cited: HashSet<&Digest> = approval.after_withdrawals.iter().collect();
        made.iter().find(|(id, _)| !cited.contains(id)).map(|(_, withdrawal)| *withdrawal)
    }

    /// Leaves out those that show they came after the landing.
    pub fn not_after_landing(&self, gate: &Gate<'_>) -> Result<Self, Unreadable> {
        let mut kept = Self::default();
        for (topic, made) in &self.0 {
            for (id, withdrawal) in made {
                if !gate.came_after_landing(&withdrawal.delivery, &withdrawal.tips)? {
                    kept.0.entry(*topic).or_default().insert(*id, withdrawal);
                }
            }
        }
        Ok(kept)
    }
}

impl Gate<'_> {
    /// Whether one of the `tips` that a record notes already holds the landing.
    pub(super) fn came_after_landing(&self, slug: &Slug, tips: &[GitId]) -> Result<bool, Unreadable> {
        let folder = paths::delivery(slug);
        any_holds(tips.iter().map(|tip| self.files.had_landed_at(*tip, &folder)))
    }

    /// Whether a key that the policy does not list has signed a withdrawal from `slug`. Another version may list it.
    pub fn has_unknown_withdrawer(&self, slug: &Slug) -> bool {
        let withdrawals = self.ledger.get(slug).into_iter().flat_map(|records| &records.withdrawals);
        let mut keys = withdrawals.filter_map(Record::verified).flat_map(|verified| verified.keys());
        self.policy.is_some_and(|policy| keys.any(|key| policy.enrolled(key).is_none() && !policy.is_revoked(key)))
    }

    /// Whether a withdrawal is this identity's.
    pub fn is_by(&self, record: &Record<Withdrawal>, identity: &Identity) -> bool {
        withdrawers(self.policy, record).contains(&identity)
    }
}

/// A withdrawal outlives its key. Once a revoked key has left the policy, only the record says whose it was, and
/// believing that can do no more than block.
pub(super) fn withdrawers<'r>(policy: Option<&'r Policy>, record: &'r Record<Withdrawal>) -> Vec<&'r Identity> {
    let claimed = &record.unverified().identity;
    let Some(policy) = policy else { return vec![claimed] };
    let holder = |key: &Key| match policy.enrolled(key) {
        Some(signer) => Some(&signer.identity),
        None => policy.is_revoked(key).then_some(claimed),
    };
    record.verified().iter().flat_map(|verified| verified.keys()).filter_map(holder).collect()
}
