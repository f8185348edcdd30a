//! Which requests to read, and whether each is the one being judged.

use std::collections::{BTreeMap, BTreeSet};

use super::client::Client;
use crate::{
    documents::{Place, paths},
    gate::When,
    git::{Fork, Tips},
    names::{GitId, Role, Slug},
    policy::{Forge, ForgeApprovals, Policy},
    record::{Record, Records, Request, RequestState},
    workflow::{Error, Inspection, Result},
};

impl Inspection<'_> {
    pub(super) fn read_requests(&mut self, policy: &Policy, forge: &Forge, when: When) -> Result<()> {
        let access = &self.workspace.forge;
        if access.trusts_collector && forge.approvals == ForgeApprovals::Collected {
            self.ledger.values_mut().for_each(|records| records.live.trusts_collector = true);
            return Ok(());
        }
        let (mut wanted, mut unplaced) = (BTreeMap::<u64, Vec<Slug>>::new(), Vec::new());
        for (slug, records) in &self.ledger {
            let named = access.number.filter(|_| matches!(when, When::Now(_)));
            let (numbers, is_all) = named.map_or_else(|| cited(records, policy, when), |it| ([it].into(), true));
            numbers.into_iter().for_each(|number| wanted.entry(number).or_default().push(slug.clone()));
            if !is_all && forge.approvals == ForgeApprovals::Live && records.live.requests.is_empty() {
                unplaced.push(slug.clone());
            }
        }
        for (number, slugs) in &mut wanted {
            slugs.retain(|slug| self.ledger[slug].live.requests.iter().all(|request| request.number != *number));
        }
        wanted.retain(|_, slugs| !slugs.is_empty());
        if wanted.is_empty() && unplaced.is_empty() {
            return Ok(());
        }

        let client = Client::new(forge, &access.credentials)?;
        if !unplaced.is_empty() {
            for number in client.requests_of(self.tips.head, forge)? {
                wanted.entry(number).or_default().extend(unplaced.iter().cloned());
            }
        }
        for (number, slugs) in wanted {
            let request = client.request(number, policy)?;
            for slug in slugs.into_iter().collect::<BTreeSet<_>>() {
                let mut own = Request { is_judged: self.is_judged(&request, &slug, when)?, ..request.clone() };
                own.remarks.retain(|remark| remark.marker.delivery == slug);
                self.ledger.entry(slug).or_default().live.requests.push(own);
            }
        }
        Ok(())
    }

    fn is_judged(&self, request: &Request, slug: &Slug, when: When) -> Result<bool> {
        match (when, &request.state) {
            _ if request.head == self.tips.head => Ok(true),
            (When::Now(_), RequestState::Open) if self.workspace.forge.is_queued => self.is_queued(request, slug),
            (When::Now(_), _) | (_, RequestState::Open | RequestState::Closed) => Ok(false),
            (_, RequestState::Merged(commits)) => {
                let mut landed = commits.iter().chain([&request.head]).map(|&commit| self.brings(commit));
                landed.find(|found| !matches!(found, Ok(false))).unwrap_or(Ok(false))
            }
        }
    }

    /// Whether the head has the commit, and the base does not.
    fn brings(&self, commit: GitId) -> Result<bool> {
        let objects = self.workspace.repo.objects();
        Ok(objects.exists(commit)
            && objects.is_ancestor(commit, self.tips.head)?
            && !objects.is_ancestor(commit, self.tips.base)?)
    }

    /// Whether the head holds all that the request changes, the delivery included. Living specs are left to the
    /// subjects, since a queue merges them line by line.
    fn is_queued(&self, request: &Request, slug: &Slug) -> Result<bool> {
        let (objects, Request { number, head, .. }) = (self.workspace.repo.objects(), request);
        if !objects.exists(*head) {
            return Err(Error::cannot(format!("this clone lacks {head}, the head of request {number}. Fetch it")));
        }
        let Fork::One { branch, .. } = objects.fork(Tips { head: *head, snapshot: None, ..self.tips }, &[])? else {
            return Ok(false);
        };
        let change = branch.change.filtered(|path| !matches!(Place::of(path), Place::LivingSpec(_)));
        Ok(change.get(&paths::spec(slug)).is_some() && change.is_within(&self.candidate.branch.change))
    }
}

/// The requests that a delivery's approvals need read, and whether a receipt shows that there are no others. Only what
/// is signed is heeded, so that junk cannot send the gate after a request.
fn cited(records: &Records, policy: &Policy, when: When) -> (BTreeSet<u64>, bool) {
    let receipts = records.receipts.iter().filter(|it| is_by(it, policy, &[Role::Release, Role::Ci]));
    let receipts = receipts.filter(|_| !matches!(when, When::Now(_)));
    let listed: BTreeSet<_> = receipts.flat_map(|receipt| receipt.claims().records()).collect();
    let rests_on_receipt = matches!(when, When::Audited(_)) && !listed.is_empty();
    let needs_reading = |record: &&Record<_>| match record.verified() {
        Some(_) => !rests_on_receipt && is_by(record, policy, &[Role::Collector]),
        None => listed.contains(&record.id()),
    };
    let sources = records.approvals.iter().filter(needs_reading).filter_map(|it| it.claims().source.as_ref());
    (sources.map(|source| source.request).collect(), rests_on_receipt)
}

fn is_by<T>(record: &Record<T>, policy: &Policy, roles: &[Role]) -> bool {
    let keys = record.verified().into_iter().flat_map(|verified| verified.keys());
    let mut signers = keys.filter(|key| !policy.is_revoked(key)).filter_map(|key| policy.enrolled(key));
    signers.any(|signer| signer.roles.iter().any(|role| roles.contains(role)))
}
