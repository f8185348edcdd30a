//! Which pull requests to read.

use std::collections::{BTreeSet, HashMap};

use super::{access::ForgeAccess, client::ForgeClient};
use crate::{
    gate::When,
    names::{GitId, Role, Slug},
    policy::{Forge, ForgeApprovals, Policy},
    record::{Record, Records, Request},
    workflow::Result,
};

/// One visit to the forge. It needs no token until something has to be read, and reads each pull request once.
pub struct PullRequestFetcher<'a> {
    policy: &'a Policy,
    forge: &'a Forge,
    access: &'a ForgeAccess,
    when: When,
    client: Option<ForgeClient>,
    read: HashMap<u64, Request>,
}

impl<'a> PullRequestFetcher<'a> {
    pub fn new(policy: &'a Policy, forge: &'a Forge, access: &'a ForgeAccess, when: When) -> Self {
        Self { policy, forge, access, when, client: None, read: HashMap::new() }
    }

    pub(crate) fn add_to(&mut self, slug: &Slug, records: &mut Records, commit: Option<GitId>) -> Result<()> {
        let (policy, forge) = (self.policy, self.forge);
        if self.access.trusts_collector && forge.approvals == ForgeApprovals::Collected {
            records.live.trusts_collector = true;
            if self.access.number.is_none() {
                return Ok(());
            }
        }
        let named = self.access.number.filter(|_| matches!(self.when, When::Now(_)));
        let (mut numbers, is_all) = named.map_or_else(|| self.cited(records), |number| ([number].into(), true));
        let must_seek = !is_all && forge.approvals == ForgeApprovals::Live && records.live.requests.is_empty();
        if let Some(commit) = commit.filter(|_| must_seek) {
            numbers.extend(self.client()?.requests_of(commit, forge)?);
        }
        numbers.retain(|&number| records.live.requests.iter().all(|request| request.number != number));
        for number in numbers {
            let mut request = match self.read.get(&number) {
                Some(request) => request.clone(),
                None => self.client()?.request(number, policy)?,
            };
            self.read.entry(number).or_insert_with(|| request.clone());
            request.remarks.retain(|remark| remark.marker.delivery == *slug);
            records.live.requests.push(request);
        }
        Ok(())
    }

    fn client(&mut self) -> Result<&ForgeClient> {
        let client = self.client.take().map_or_else(|| ForgeClient::new(self.forge, &self.access.credentials), Ok)?;
        Ok(self.client.insert(client))
    }

    /// The pull requests that a delivery's approvals need read, and whether a receipt shows that there are no others. Only
    /// what is signed is heeded, so that junk cannot send the gate after a pull request.
    fn cited(&self, records: &Records) -> (BTreeSet<u64>, bool) {
        let receipts = records.receipts.iter().filter(|_| !matches!(self.when, When::Now(_)));
        let receipts = receipts.filter(|receipt| self.is_by(receipt, &[Role::Release, Role::Ci]));
        let listed: BTreeSet<_> = receipts.flat_map(|receipt| receipt.claims().records()).collect();
        let rests_on_receipt = matches!(self.when, When::Audited(_)) && !listed.is_empty();
        let needs_reading = |record: &&Record<_>| match record.verified() {
            Some(_) => !rests_on_receipt && self.is_by(record, &[Role::Collector]),
            None => listed.contains(&record.id()),
        };
        let sources = records.approvals.iter().filter(needs_reading).filter_map(|it| it.claims().source.as_ref());
        (sources.map(|source| source.request).collect(), rests_on_receipt)
    }

    fn is_by<T>(&self, record: &Record<T>, roles: &[Role]) -> bool {
        let keys = record.verified().into_iter().flat_map(|verified| verified.keys());
        let mut signers = keys.filter(|key| !self.policy.is_revoked(key)).filter_map(|key| self.policy.enrolled(key));
        signers.any(|signer| signer.roles.iter().any(|role| roles.contains(role)))
    }
}
