//! A branch's documents, read against its base.

use super::{Loader, Reach, RecordSet};
use crate::{
    Result,
    documents::Place,
    findings,
    gate::{Branch, Candidate},
    git::{BranchFacts, Objects, Tips, Trees},
    names::Identity,
    policy::Policy,
};

impl Loader<'_> {
    pub fn candidate(&self, objects: &Objects, tips: Tips) -> Result<(Candidate, Box<Trees>)> {
        let (branch, trees) = sole_merge_base(objects, tips, &self.acceptors())?;
        Ok((self.read_documents(branch, &trees, tips)?, trees))
    }

    /// Meanwhile, reads the records of the deliveries whose specs it adds, which are usually just those that it needs.
    pub(super) fn candidate_beside_records(
        &self,
        objects: &Objects,
        tips: Tips,
    ) -> Result<(Candidate, Box<Trees>, Option<RecordSet>)> {
        let (branch, trees) = sole_merge_base(objects, tips, &self.acceptors())?;
        let added = branch.change.entries().iter().filter(|entry| entry.old.is_none());
        let slugs = Vec::from_iter(added.filter_map(|entry| match Place::of(&entry.path) {
            Place::Spec(slug) => Some(slug),
            _ => None,
        }));
        if slugs.is_empty() {
            return Ok((self.read_documents(branch, &trees, tips)?, trees, None));
        }
        let (candidate, records) = objects.both(
            |_| self.read_documents(branch, &trees, tips),
            |objects| self.records(objects, &slugs, Reach::SinceApprovals).ok(),
        );
        Ok((candidate?, trees, records))
    }

    fn read_documents(&self, branch: Branch, trees: &Trees, tips: Tips) -> Result<Candidate> {
        let mut candidate = read_candidate(self.policy, branch, trees)?;
        for lane in candidate.deliveries.iter_mut().filter_map(|delivery| delivery.lane.as_mut()) {
            lane.integration_tips.extend(self.integration_tips.iter().filter(|tip| **tip != tips.base));
        }
        Ok(candidate)
    }
}

pub(super) fn read_candidate(policy: Option<&Policy>, branch: Branch, trees: &Trees) -> Result<Candidate> {
    let mut candidate = Candidate::read(branch, trees)?;
    candidate.take_lane(policy, trees)?;
    Ok(candidate)
}

/// A branch with several merge bases is refused. Only the commits of `signers` are noted as authored.
pub(crate) fn sole_merge_base(objects: &Objects, tips: Tips, signers: &[&Identity]) -> Result<(Branch, Box<Trees>)> {
    match objects.branch_facts(tips, signers)? {
        BranchFacts::One { branch, trees } => Ok((branch, trees)),
        BranchFacts::Several(bases) => Err(findings::several_merge_bases(&bases).into()),
    }
}
