//! Relating what the forge said to one branch. It needs git, and no network.

use crate::{
    documents::{Place, paths},
    gate::{Candidate, Files, Gate, Ledger, When},
    git::{Fork, Objects, Tips},
    names::{GitId, Slug},
    policy::Policy,
    record::{Request, RequestState},
    workflow::{Error, Result},
};

pub struct Hearing<'a> {
    pub policy: &'a Policy,
    pub objects: &'a Objects,
    pub candidate: &'a Candidate,
    pub files: &'a dyn Files,
    pub tips: Tips,
    /// The merge base.
    pub fork: GitId,
    pub when: When,
    pub is_queued: bool,
}

impl Hearing<'_> {
    /// Marks the requests that are this branch's, and adds the approvals that their markers stand for.
    pub(crate) fn hear(&self, ledger: &mut Ledger) -> Result<()> {
        for delivery in &self.candidate.deliveries {
            let Some(records) = ledger.get_mut(&delivery.slug) else { continue };
            for request in &mut records.live.requests {
                request.is_judged = self.is_judged(request, &delivery.slug)?;
            }
            self.add_live_approvals(delivery, ledger)?;
        }
        Ok(())
    }

    pub fn gate<'a>(&'a self, ledger: &'a Ledger) -> Gate<'a> {
        Gate { candidate: self.candidate, files: self.files, ledger, policy: Some(self.policy), when: self.when }
    }

    fn is_judged(&self, request: &Request, slug: &Slug) -> Result<bool> {
        match (self.when, &request.state) {
            _ if request.head == self.tips.head => Ok(true),
            (When::Now(_), RequestState::Open) if self.is_queued => self.holds_change_of(request, slug),
            (When::Now(_), _) | (_, RequestState::Open | RequestState::Closed) => Ok(false),
            (_, RequestState::Merged(commits)) => {
                let mut landed = commits.iter().chain([&request.head]).map(|&commit| self.brings(commit));
                landed.find(|found| !matches!(found, Ok(false))).unwrap_or(Ok(false))
            }
        }
    }

    /// Whether the head has the commit, and the base does not.
    fn brings(&self, commit: GitId) -> Result<bool> {
        Ok(self.objects.exists(commit)
            && self.objects.is_ancestor(commit, self.tips.head)?
            && !self.objects.is_ancestor(commit, self.tips.base)?)
    }

    /// Whether the head holds all that the request changes, the delivery included. Living specs are left to the
    /// subjects, since a queue merges them line by line.
    fn holds_change_of(&self, &Request { number, head, .. }: &Request, slug: &Slug) -> Result<bool> {
        if !self.objects.exists(head) {
            return Err(Error::cannot(format!("this clone lacks {head}, the head of request {number}. Fetch it")));
        }
        let Fork::One { branch, .. } = self.objects.fork(Tips { head, snapshot: None, ..self.tips }, &[])? else {
            return Ok(false);
        };
        let change = branch.change.filtered(|path| !matches!(Place::of(path), Place::LivingSpec(_)));
        Ok(change.get(&paths::spec(slug)).is_some() && change.is_within(&self.candidate.branch.change))
    }
}
