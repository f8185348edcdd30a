//! One branch, with its records.

use std::{collections::BTreeSet, sync::Arc};

use super::{Loader, Reach, RecordSet, loader::is_large};
use crate::{
    Result,
    documents::paths,
    gate::{Candidate, Gate, MarkerReader, Verdict, When, may_be_withdrawn},
    git::{BranchFacts, Objects, Tips, Trees},
    history::compare_with_landed,
    names::RepoPath,
    policy::Policy,
};

pub struct LoadedBranch<'a> {
    pub loader: Arc<Loader<'a>>,
    pub tips: Tips,
    pub candidate: Candidate,
    pub trees: Box<Trees>,
    pub records: RecordSet,
    /// Now, unless it has landed.
    pub when: When,
    pub(super) asks_forge: bool,
}

impl<'a> LoadedBranch<'a> {
    pub fn load(loader: Arc<Loader<'a>>, objects: &Objects, tips: Tips, when: When) -> Result<Self> {
        let (mut candidate, trees, early) = loader.candidate_beside_records(objects, tips)?;
        compare_with_landed(&loader, &mut candidate, &trees)?;
        let slugs: BTreeSet<_> = candidate.recorded().collect();
        let records = match early.filter(|records| records.ledger.keys().eq(slugs.iter().copied())) {
            Some(records) => records,
            None => loader.records(objects, slugs, Reach::SinceApprovals)?,
        };
        Self { loader, tips, candidate, trees, records, when, asks_forge: true }.completed()
    }

    /// The branch as if it changed only `.countersign/`, and had no approval. It is quick whatever else it changes, and
    /// fit for no verdict.
    pub fn of_documents(loader: Arc<Loader<'a>>, objects: &Objects, tips: Tips) -> Result<Option<Self>> {
        let facts = objects.facts_within(tips, &[], Some(&RepoPath::new(paths::ROOT)))?;
        let BranchFacts::One { branch, trees } = facts else { return Ok(None) };
        let (candidate, when) = (Candidate::read(branch, &*trees)?, When::Now(loader.now));
        let mut records = loader.records(objects, candidate.recorded(), Reach::SinceApprovals)?;
        // To weigh an acceptance is to read the files that it names.
        records.ledger.values_mut().for_each(|records| records.approvals.clear());
        Ok(Some(Self { loader, tips, candidate, trees, records, when, asks_forge: false }))
    }

    /// Whether judging it takes longer than a thread takes to start.
    pub fn is_large(&self) -> bool {
        is_large(&self.candidate)
    }

    pub(super) fn completed(mut self) -> Result<Self> {
        self.loader.add_local_runs(&mut self.records)?;
        self.consult_forge()?;
        self.load_former_signers()?;
        Ok(self)
    }

    pub fn gate(&self) -> Gate<'_> {
        let Self { loader, candidate, trees, records, when, .. } = self;
        Gate { candidate, files: &**trees, ledger: &records.ledger, policy: loader.policy, when: *when }
    }

    /// The gate's verdict on the whole branch.
    pub fn verdict(&mut self) -> Result<Verdict> {
        let verdict = self.loader.judge(self.gate())?;
        let lacks_a_record =
            verdict.deliveries.iter().flat_map(|chain| &chain.steps).any(|step| step.lacking.is_some());
        let verdict = if lacks_a_record && self.seek_lacking()? { self.loader.judge(self.gate())? } else { verdict };
        // A survey has searched once for all its branches, and lets nothing merge.
        let must_search =
            !self.records.is_surveyed && verdict.deliveries.iter().any(|it| self.gate().needs_whole_ledger(it));
        if must_search && self.read_whole_ledger()? { self.loader.judge(self.gate()) } else { Ok(verdict) }
    }

    /// Work that nobody has signed yet is blocked every day, and no signer has searched for it. To search only the recent
    /// past there can keep it blocked, but never let it pass. Returns whether that found anything.
    fn seek_lacking(&mut self) -> Result<bool> {
        let is_signed = |it: &Self| it.records.ledger.values().all(|records| !records.approvals.is_empty());
        let has_found = !is_signed(self) && self.read_further(Reach::Recent)?;
        Ok((is_signed(self) && self.recover_deleted()?) || has_found)
    }

    /// Searches the ledger's history, which only an answer that would otherwise be no has to pay for. Returns whether
    /// that found anything.
    pub fn recover_deleted(&mut self) -> Result<bool> {
        self.read_further(Reach::Deleted)
    }

    /// Returns whether that found anything.
    pub(super) fn read_further(&mut self, reach: Reach) -> Result<bool> {
        let has_found = self.loader.extend(&mut self.records, reach)?;
        if has_found {
            self.consult_forge()?;
            self.load_former_signers()?;
        }
        Ok(has_found)
    }

    /// An objection or a withdrawal outlives its signer's place in the policy. Only one that today's version does not
    /// admit pays for reading the earlier versions.
    fn load_former_signers(&mut self) -> Result<()> {
        let has_unread_past = |policy: &Policy| policy.previous.is_some() && policy.other_versions.digests.is_empty();
        let gate = self.gate();
        let needs_past = |slug| gate.unentitled_objections(slug).next().is_some() || gate.has_unknown_withdrawer(slug);
        if self.loader.policy.is_some_and(has_unread_past) && self.candidate.recorded().any(needs_past) {
            self.loader = Arc::new(self.loader.with_all_versions(self.trees.objects())?);
        }
        Ok(())
    }

    /// Adds what the forge says now, and the approvals that its markers stand for.
    pub fn consult_forge(&mut self) -> Result<()> {
        let Self { loader, tips, candidate, trees, records, when, asks_forge } = self;
        let Some(policy) = loader.policy.filter(|policy| policy.forge.is_some()) else { return Ok(()) };
        if !*asks_forge {
            return records.ledger.values_mut().try_for_each(|records| loader.verify_attestations(records));
        }
        loader.ask_forge(&mut records.ledger, *when, |_| Some(tips.head))?;
        let landings = loader.ask_about_parents(trees.objects(), tips.base, candidate, &mut records.ledger)?;
        if records.ledger.values().any(|records| may_be_withdrawn(policy, records, loader.now)) {
            loader.extend(records, Reach::Whole)?;
            loader.ask_forge(&mut records.ledger, *when, |_| Some(tips.head))?;
        }
        loader.add_landed_approvals(trees.objects(), policy, &landings, &mut records.ledger)?;
        let reader =
            MarkerReader { policy, candidate, files: &**trees, when: *when, is_queued: loader.query.is_queued };
        Ok(reader.add_approvals(&mut records.ledger)?)
    }
}
