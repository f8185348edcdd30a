//! A branch's documents, read against its base.

use super::{Loader, Reach, RecordSet};
use crate::{
    Result, findings,
    gate::{Branch, Candidate},
    git::{BranchFacts, Objects, Tips, Trees},
    names::Identity,
    policy::Policy,
};

impl Loader<'_> {
    pub fn candidate(&self, objects: &Objects, tips: Tips) -> Result<(Candidate, Box<Trees>)> {
        let (mut candidate, trees) = read_candidate(objects, self.policy, tips, &self.acceptors())?;
        for lane in candidate.deliveries.iter_mut().filter_map(|delivery| delivery.lane.as_mut()) {
            lane.integration_tips.extend(self.integration_tips.iter().filter(|tip| **tip != tips.base));
        }
        Ok((candidate, trees))
    }

    /// Meanwhile, reads the records of the deliveries whose folders it adds, which are usually just those that it needs.
    pub(super) fn candidate_beside_records(
        &self,
        objects: &Objects,
        tips: Tips,
    ) -> (Result<(Candidate, Box<Trees>)>, Option<RecordSet>) {
        match objects.folders_added(tips).ok().filter(|slugs| !slugs.is_empty()) {
            Some(slugs) => objects.both(
                |objects| self.candidate(objects, tips),
                |objects| self.records(objects, &slugs, Reach::SinceApprovals).ok(),
            ),
            None => (self.candidate(objects, tips), None),
        }
    }
}

/// Only the commits of `signers` are noted as authored.
pub(super) fn read_candidate(
    objects: &Objects,
    policy: Option<&Policy>,
    tips: Tips,
    signers: &[&Identity],
) -> Result<(Candidate, Box<Trees>)> {
    let (branch, trees) = sole_merge_base(objects, tips, signers)?;
    let mut candidate = Candidate::read(branch, &*trees)?;
    candidate.take_lane(policy, &*trees)?;
    Ok((candidate, trees))
}

/// A branch with several merge bases is refused.
pub(crate) fn sole_merge_base(objects: &Objects, tips: Tips, signers: &[&Identity]) -> Result<(Branch, Box<Trees>)> {
    match objects.branch_facts(tips, signers)? {
        BranchFacts::One { branch, trees } => Ok((branch, trees)),
        BranchFacts::Several(bases) => Err(findings::several_merge_bases(&bases).into()),
    }
}
