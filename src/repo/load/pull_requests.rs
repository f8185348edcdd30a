//! Asking the forge, just before a verdict. Which pull requests are read can only make a verdict block: what counts is
//! for the gate to say.

use std::collections::{BTreeSet, HashMap, HashSet, hash_map::Entry};

use super::Loader;
use crate::{
    Result,
    gate::{DELIVERERS, Ledger, When},
    names::{Digest, GitId, Role, Slug},
    policy::{ForgeApprovals, Policy},
    record::{Attestation, Record, Records},
};

impl Loader<'_> {
    /// Adds what the forge says now to the records, unless they have it already. `commit_of` gives a commit by which
    /// the forge can find a delivery's pull request.
    pub(crate) fn ask_forge(
        &self,
        ledger: &mut Ledger,
        when: When,
        commit_of: impl Fn(&Slug) -> Option<GitId>,
    ) -> Result<()> {
        let Some((policy, forge)) = self.policy.and_then(|it| Some((it, it.forge.as_ref()?))) else { return Ok(()) };
        let mut read = HashMap::new();
        for (slug, records) in ledger {
            self.verify_attestations(records)?;
            records.live.trusts_collector = self.query.trusts_collector && forge.approvals == ForgeApprovals::Collected;
            if records.live.trusts_collector && self.query.number.is_none() {
                continue;
            }
            let named = self.query.number.filter(|_| matches!(when, When::Now(_)));
            let (mut numbers, is_all) = named.map_or_else(|| cited(policy, records, when), |it| ([it].into(), true));
            let must_seek = !is_all && forge.approvals == ForgeApprovals::Live && records.live.requests.is_empty();
            if let Some(commit) = commit_of(slug).filter(|_| must_seek) {
                numbers.extend(self.outside.pull_requests_of(commit, forge)?);
            }
            numbers.retain(|&number| records.live.requests.iter().all(|request| request.number != number));
            for number in numbers {
                let mut request = match read.entry(number) {
                    Entry::Occupied(known) => known.into_mut(),
                    Entry::Vacant(place) => place.insert(self.outside.pull_request(number, policy, forge)?),
                }
                .clone();
                request.remarks.retain(|remark| remark.marker.delivery == *slug);
                records.live.requests.push(request);
            }
        }
        Ok(())
    }

    /// Verifies each bundle that is filed under one of the unsigned runs.
    pub fn verify_attestations(&self, records: &mut Records) -> Result<()> {
        let Some(workflow) = self.policy.and_then(|it| it.forge.as_ref()?.workflow.as_ref()) else { return Ok(()) };
        let unsigned: HashSet<Digest> =
            records.evidence.iter().filter(|run| run.verified().is_none()).map(|run| run.id()).collect();
        let claims = records.attestations.iter().map(|record| record.unverified());
        let all: Vec<&Attestation> = claims.filter(|it| unsigned.contains(&it.evidence)).collect();
        if all.len() > records.live.attested.len() {
            records.live.attested =
                all.iter().map(|it| it.evidence).zip(self.outside.verify(workflow, &all)?).collect();
        }
        Ok(())
    }
}

/// The pull requests that a delivery's approvals need read, and whether a receipt shows that there are no others. Only
/// what is signed is heeded, so that junk cannot send the gate after one.
pub(super) fn cited(policy: &Policy, records: &Records, when: When) -> (BTreeSet<u64>, bool) {
    let receipts = records.receipts.iter().filter(|it| when.has_landed() && is_by(policy, it, &DELIVERERS));
    let listed: BTreeSet<_> = receipts.flat_map(|receipt| receipt.unverified().records()).collect();
    let rests_on_receipt = matches!(when, When::Audited(_)) && !listed.is_empty();
    let needs_reading = |record: &&Record<_>| match record.verified() {
        Some(_) => !rests_on_receipt && is_by(policy, record, &[Role::Collector]),
        None => listed.contains(&record.id()),
    };
    let sources = records.approvals.iter().filter(needs_reading).filter_map(|it| it.unverified().source.as_ref());
    (sources.map(|source| source.request).collect(), rests_on_receipt)
}

fn is_by<T>(policy: &Policy, record: &Record<T>, roles: &[Role]) -> bool {
    let keys = record.verified().into_iter().flat_map(|verified| verified.keys());
    let mut signers = keys.filter(|key| !policy.is_revoked(key)).filter_map(|key| policy.enrolled(key));
    signers.any(|signer| signer.roles.iter().any(|role| roles.contains(role)))
}
