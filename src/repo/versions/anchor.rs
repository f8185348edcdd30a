//! From the version that is trusted to the one in force, and to all the others.

use std::{
    collections::BTreeSet,
    path::Path,
    sync::{Arc, OnceLock},
};

use super::{BranchContents, PolicyBranch, cache::ChainCache};
use crate::{
    Result,
    gate::Ledger,
    git::{self, Objects},
    ledger::Reader,
    names::{Digest, GitId},
    policy::{Fingerprint, Policy},
    record::Sealed,
    succession::{ChainFault, PolicyChain, PolicyVersion, in_force, refuse_fork},
};

/// A search of fewer objects than this is not worth caching.
const LONG_SEARCH: usize = 24;

/// A trusted version, and the branch on which its successors are sought.
#[derive(Debug, Clone)]
pub struct Anchor {
    pub pinned: PolicyVersion,
    pub branch: PolicyBranch,
    chain: OnceLock<std::result::Result<(PolicyChain, Vec<PolicyVersion>), ChainFault>>,
    newest_with_others: OnceLock<Policy>,
    lent: PolicyArena,
}

/// A list that only grows, so that what is in it can be borrowed for as long as the list.
#[derive(Debug, Clone, Default)]
struct PolicyArena(OnceLock<(Arc<Policy>, Box<PolicyArena>)>);

impl Anchor {
    pub fn new(pinned: PolicyVersion, branch: PolicyBranch) -> Self {
        Self {
            pinned,
            branch,
            chain: OnceLock::new(),
            newest_with_others: OnceLock::new(),
            lent: PolicyArena::default(),
        }
    }

    /// Finds the pinned version on the branch.
    pub fn find(objects: &Objects, pin: Digest, branch: PolicyBranch) -> Result<Self> {
        let tips = branch.tips()?;
        let present = branch.present(objects, pin)?.and_then(|text| PolicyVersion::parse(text).ok());
        let pinned =
            present.map_or_else(|| PolicyVersion::find(pin, &BranchContents::read(objects, tips, None)?), Ok)?;
        Ok(Self::new(pinned, branch))
    }

    /// The version in force. `cache` is a folder that no branch, job or other user can write to.
    pub fn newest(&self, objects: &Objects, cache: Option<&Path>) -> Result<PolicyVersion> {
        let (pinned, tips) = (&self.pinned.policy, self.branch.tips()?);
        let cache = cache.filter(|_| !self.branch.is_shallow()).map(|it| ChainCache::of(it, pinned.digest, tips));
        if let Some(newest) = cache.as_ref().and_then(ChainCache::get)
            && let Some(Ok(newest)) = self.branch.present(objects, newest)?.map(PolicyVersion::parse)
        {
            return Ok(newest);
        }
        let contents = BranchContents::read_with_present_versions(objects, tips, checkpoint_of(pinned))?;
        let mut version = in_force(self.pinned.clone(), &contents);
        // It was deleted since. Or else it is an earlier one, needed for its revocations or because a signature replays it.
        for checkpoint in checkpoint_of(pinned).map(Some).into_iter().chain([None]) {
            if let Err(ChainFault::VersionMissing { .. }) = version {
                version = in_force(self.pinned.clone(), &BranchContents::read(objects, tips, checkpoint)?);
            }
        }
        let version = version?;
        // An entry names only the version, so that must list all the revocations itself.
        let stands_alone = || Policy::parse(&version.text).is_ok_and(|own| own.revokes_the_same_as(&version.policy));
        if let Some(cache) = cache.filter(|_| contents.objects_read() >= LONG_SEARCH && stands_alone()) {
            cache.put(version.policy.digest);
        }
        Ok(version)
    }

    /// All that could name `version`, and perhaps more.
    pub fn contents_after(&self, objects: &Objects, version: &Policy) -> Result<BranchContents> {
        Ok(BranchContents::read(objects, self.branch.tips()?, checkpoint_of(version))?)
    }

    /// The chain is worked out from the same reading, so whoever needs both should ask for this first.
    pub fn contents(&self, objects: &Objects) -> Result<BranchContents> {
        let contents = BranchContents::read(objects, self.branch.tips()?, None)?;
        if self.is_on_branch() {
            self.chain.get_or_init(|| PolicyChain::up_to_fork(self.pinned.clone(), &contents));
        }
        Ok(contents)
    }

    /// Every version that has been in force. It is read when it is first asked for, since a verdict needs only the newest.
    pub fn chain(&self, objects: &Objects) -> Result<&PolicyChain> {
        let (chain, rivals) = self.chain_up_to_fork(objects)?;
        Ok(refuse_fork(rivals).map(|()| chain)?)
    }

    /// The chain as far as it is single, and the rivals that follow it.
    pub fn chain_up_to_fork(&self, objects: &Objects) -> Result<&(PolicyChain, Vec<PolicyVersion>)> {
        let read = || PolicyChain::up_to_fork(self.pinned.clone(), &self.contents_of_chain(objects)?);
        Ok(self.chain.get_or_init(read).as_ref().map_err(Clone::clone)?)
    }

    fn contents_of_chain(&self, objects: &Objects) -> std::result::Result<BranchContents, ChainFault> {
        match self.is_on_branch() {
            true => BranchContents::read(objects, self.branch.tips()?, None),
            false => Ok(BranchContents::none(objects)),
        }
    }

    fn is_on_branch(&self) -> bool {
        self.pinned.policy.previous.is_some() || self.pinned.policy.has_admin() && self.branch.exists()
    }

    /// The newest version, made to say whose key any version lists. `None` if it stands alone and spares nothing.
    pub fn newest_with_others(&self, objects: &Objects) -> Result<Option<&Policy>> {
        let chain = self.chain(objects)?;
        let has_past = chain.versions().len() > 1 || !chain.newest().good_until.is_empty();
        Ok(has_past.then(|| self.newest_with_others.get_or_init(|| chain.newest_with_other_versions())))
    }

    /// Keeps the policy of a landed step, for a loader to borrow.
    pub fn lend(&self, policy: &Arc<Policy>) -> &Policy {
        let mut rest = &self.lent;
        loop {
            let (held, next) = rest.0.get_or_init(|| (Arc::clone(policy), Box::default()));
            if Arc::ptr_eq(held, policy) {
                return held;
            }
            rest = next;
        }
    }

    /// Notes which of these deliveries' records a revocation spares.
    pub fn note_spared(&self, objects: &Objects, ledger: &mut Ledger) -> Result<()> {
        let spared = Arc::new(self.chain(objects)?.spared_records(|tips| signed_at(objects, tips, ledger))?);
        ledger.values_mut().for_each(|records| records.spared = Arc::clone(&spared));
        Ok(())
    }

    /// The digest of the policy that the branch publishes for this repository, if the pin does not lead to it or from
    /// it. That suggests that the pin has moved. Any writer could publish one, so it is only a hint.
    pub fn published_instead(&self, objects: &Objects) -> Result<Option<Digest>> {
        let pinned = &self.pinned.policy;
        let other = self.branch.published(objects)?.filter(|text| Digest::of(text) != pinned.digest);
        let other = other.and_then(|text| Policy::parse(&text).ok()).filter(|it| it.repository == pinned.repository);
        let Some(other) = other else { return Ok(None) };
        Ok(self.chain(objects)?.version(other.digest).is_none().then_some(other.digest))
    }
}

fn checkpoint_of(version: &Policy) -> Option<GitId> {
    version.proposed.as_ref()?.checkpoint
}

/// Each signature on these deliveries' records that the ledger had ever held by `tips`. A tip that this clone lacks, as
/// after a repair of the ledger, spares nothing.
fn signed_at(objects: &Objects, tips: &[GitId], deliveries: &Ledger) -> git::Result<BTreeSet<(Fingerprint, Digest)>> {
    let tips = tips.iter().copied().filter(|tip| objects.exists(*tip)).collect();
    let files = Reader::at(objects, tips, deliveries.keys()).since(None)?;
    let records =
        objects.map(&files, |objects, file| file.read(objects).map(|read| Sealed::read("", read.ok()?).ok()))?;
    Ok(records.iter().flatten().flat_map(|it| it.signers.iter().map(|key| (key.fingerprint(), it.id))).collect())
}
