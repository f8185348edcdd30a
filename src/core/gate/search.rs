//! When a verdict may not rest on part of the ledger, since an objection may have been deleted from it.
//!
//! Whoever signs an approval searches the whole history, and cites a checkpoint that comes before every objection to
//! the delivery. So one such approval leads the gate to them all. A delivery that passes with none is searched for whole.

use std::collections::HashSet;

use super::{Chain, Gate, Stage};
use crate::{
    names::{Digest, Slug},
    policy::{Policy, Signer},
};

impl Gate<'_> {
    /// Whether `chain` passes on no approval whose signer searched for objections. A lane may need no approval, a marker
    /// on the forge cites no checkpoint, and version 0.1.0, which notes no tips, made no search.
    pub fn needs_whole_ledger(&self, chain: &Chain) -> bool {
        let parent = self.candidate.delivery(&chain.slug).and_then(|delivery| delivery.parent.as_ref());
        self.objection_could_block(chain)
            && !(self.counts_tips(chain, &chain.slug)
                && parent.is_none_or(|parent| self.counts_tips(chain, &parent.slug)))
    }

    /// Whether `chain` counts an approval of `slug` that notes tips, as none by version 0.1.0 or on the forge does.
    pub(super) fn counts_tips(&self, chain: &Chain, slug: &Slug) -> bool {
        let counted: HashSet<Digest> = chain.records().collect();
        let mut approvals = self.ledger.get(slug).into_iter().flat_map(|records| &records.approvals);
        approvals.any(|it| counted.contains(&it.id()) && !it.unverified().tips.is_empty())
    }

    /// A job can make the evidence itself, on a ledger of its own. So where that suffices, a clone without the team's
    /// ledger would pass and miss every objection.
    pub fn needs_shared_ledger(&self, chain: &Chain) -> bool {
        self.objection_could_block(chain) && !chain.is_approved()
    }

    /// Whether `chain` passes, and somebody has or once had a key with which to object.
    fn objection_could_block(&self, chain: &Chain) -> bool {
        let is_persons = |signer: &Signer| signer.roles.iter().any(|role| !role.is_service());
        let may_object = |policy: &Policy| policy.previous.is_some() || policy.keys().any(|(it, ..)| is_persons(it));
        self.policy.is_none_or(may_object) && chain.steps.iter().all(|step| step.met || step.stage == Stage::Receipt)
    }
}
