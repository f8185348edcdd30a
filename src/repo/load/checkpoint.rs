//! The search of the ledger's whole history that a signer makes, and the checkpoint that then spares the gate its own.

use std::collections::BTreeSet;

use super::{LoadedBranch, Reach};
use crate::{
    Result,
    names::{GitId, Slug},
};

impl LoadedBranch<'_> {
    /// Returns whether that found anything. It fails if this clone lacks part of the history.
    pub fn read_whole_ledger(&mut self) -> Result<bool> {
        self.read_further(Reach::Whole)
    }

    /// The checkpoint for a new approval. There is none before [`Self::read_whole_ledger`], or if that found a lost
    /// record, which the gate would then not seek.
    pub fn checkpoint(&self, slug: &Slug) -> Option<GitId> {
        let is_intact = self.records.reach == Reach::Whole && !self.records.with_losses.contains(slug);
        let newest = self.loader.ledger_tips.to_cite().filter(|_| is_intact)?;
        let objects = self.trees.objects();
        let objections = self.records.ledger.get(slug)?.objections.iter();
        // The gate's policy may admit one that this signer's does not.
        let signed = objections.filter(|record| record.verified().is_some() || self.loader.policy.is_none());
        let cited: BTreeSet<GitId> = signed.map(|record| record.unverified().ledger).collect::<Option<_>>()?;
        cited.into_iter().try_fold(newest, |oldest, other| {
            objects.divergence(&[oldest], &[other]).ok()?.merge_bases(objects).ok()?.first().copied()
        })
    }
}
