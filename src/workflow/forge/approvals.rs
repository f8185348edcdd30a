//! From markers to approvals. A marker holds only a subject. Its manifest is any that has that digest, so it does not
//! matter who supplies it.

use std::{collections::HashMap, mem};

use super::Hearing;
use crate::{
    gate::{Delivery, Ledger},
    names::{Digest, Identity, Phase, Role, Timestamp},
    policy::{Credential, Policy},
    record::{Approval, Record, Records, Remark, Request, Source},
    subject::Manifest,
    workflow::Result,
};

/// A sound marker by an enrolled account, that no record stands for yet.
struct Pending {
    request: u64,
    remark: Remark,
    holder: Identity,
}

/// Whether a marker's writer also has a key. A marker cites no point in the ledger, so a withdrawal by that key could be
/// anywhere in its history.
pub fn may_be_withdrawn(policy: &Policy, records: &Records, now: Timestamp) -> bool {
    pending(policy, records, now).iter().any(|it| policy.keys().any(|(signer, ..)| signer.identity == it.holder))
}

impl Hearing<'_> {
    pub(super) fn add_live_approvals(&self, delivery: &Delivery, ledger: &mut Ledger) -> Result<()> {
        let records = records_of(delivery, ledger);
        let mut pending = pending(self.policy, records, self.when.time());
        if pending.is_empty() {
            return Ok(());
        }
        let recorded = records.approvals.iter().map(|record| record.claims().manifest.clone()).collect();
        self.match_markers(&mut pending, recorded, records)?;
        self.match_offers(&mut pending, delivery, ledger)?;

        // Anyone can push a newer review. That must not hide the one that a marker was printed for.
        let rests_on_review = |it: &Pending| matches!(it.remark.marker.phase, Phase::Acceptance | Phase::Exception(_));
        let reviews = mem::take(&mut records_of(delivery, ledger).reviews);
        for review in reviews.iter().filter(|_| reviews.len() > 1) {
            if pending.iter().any(rests_on_review) {
                records_of(delivery, ledger).reviews = vec![review.clone()];
                self.match_offers(&mut pending, delivery, ledger)?;
            }
        }
        records_of(delivery, ledger).reviews = reviews;
        Ok(())
    }

    /// It goes round again after a match, since an acceptance binds the exceptions that count.
    fn match_offers(&self, pending: &mut Vec<Pending>, delivery: &Delivery, ledger: &mut Ledger) -> Result<()> {
        let mut unmatched = usize::MAX;
        while (1..unmatched).contains(&pending.len()) {
            unmatched = pending.len();
            let offered = self.gate(ledger).offer(delivery)?.steps.into_iter().filter_map(|step| step.manifest);
            self.match_markers(pending, offered.collect(), records_of(delivery, ledger))?;
        }
        Ok(())
    }

    /// Makes an approval of each marker that quotes one of `manifests`.
    fn match_markers(&self, pending: &mut Vec<Pending>, manifests: Vec<Manifest>, records: &mut Records) -> Result<()> {
        let manifests: HashMap<Digest, Manifest> = manifests.into_iter().map(|it| (it.subject(), it)).collect();
        for Pending { request, remark, holder } in mem::take(pending) {
            let Some(manifest) = manifests.get(&remark.marker.subject) else {
                pending.push(Pending { request, remark, holder });
                continue;
            };
            records.approvals.push(Record::live(Approval {
                repository: self.policy.repository.clone(),
                delivery: remark.marker.delivery,
                phase: remark.marker.phase,
                identity: holder,
                signed_at: remark.at,
                manifest: manifest.clone(),
                fork: self.fork,
                head: Some(self.tips.head),
                ledger: None,
                tips: Vec::new(),
                after_withdrawals: Vec::new(),
                terms: remark.marker.terms,
                channel: None,
                source: Some(Source { request, remark: remark.id, account: remark.account, collector: None }),
            })?);
        }
        Ok(())
    }
}

fn pending(policy: &Policy, records: &Records, now: Timestamp) -> Vec<Pending> {
    let is_collected = |record: &Record<Approval>| {
        let mut keys = record.verified().into_iter().flat_map(|verified| verified.keys());
        keys.any(|key| policy.authorize(Credential::Key(key), &[Role::Collector], now).is_ok())
    };
    let pending = |request: &Request, remark: &Remark| {
        let holder = policy.holder_of(remark.account).filter(|_| remark.flaw.is_none())?;
        let mut same = records.approvals.iter().filter(|record| record.claims().is_of(request, remark));
        let is_recorded = same.any(|it| it.claims().identity == *holder && (it.is_live() || is_collected(it)));
        (!is_recorded).then(|| Pending { request: request.number, remark: remark.clone(), holder: holder.clone() })
    };
    let requests = records.live.requests.iter();
    requests.flat_map(|request| request.remarks.iter().filter_map(|remark| pending(request, remark))).collect()
}

fn records_of<'a>(delivery: &Delivery, ledger: &'a mut Ledger) -> &'a mut Records {
    ledger.entry(delivery.slug.clone()).or_default()
}
