//! From markers on a pull request to approvals. A marker holds only a subject. Its manifest is any that has that digest,
//! so it does not matter who supplies it.

use std::{collections::HashMap, mem};

use super::{Candidate, Delivery, Files, Gate, Ledger, Unreadable, When, facts::any_holds};
use crate::{
    documents::{Place, paths},
    names::{Digest, Identity, Phase, Role, Slug, Timestamp},
    policy::{Credential, Policy},
    record::{Approval, Flaw, PullRequest, PullRequestState, Record, Records, Remark, Source},
    subject::Manifest,
};

type Result<T> = std::result::Result<T, Unreadable>;

/// Relates what the forge said to one branch.
pub struct MarkerReader<'a> {
    pub policy: &'a Policy,
    pub candidate: &'a Candidate,
    pub files: &'a dyn Files,
    pub when: When,
    /// The head is a merge queue's commit, and so not the pull request's own.
    pub is_queued: bool,
}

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

impl MarkerReader<'_> {
    /// Marks the pull requests that are this branch's, and adds the approvals that their markers stand for.
    pub fn add_approvals(&self, ledger: &mut Ledger) -> Result<()> {
        for delivery in &self.candidate.deliveries {
            let Some(records) = ledger.get_mut(&delivery.slug) else { continue };
            for request in &mut records.live.requests {
                request.is_judged = self.is_judged(request, &delivery.slug)?;
            }
            self.add_live_approvals(delivery, ledger)?;
        }
        // A parent may be approved again on the pull request of any of its parts.
        for parent in self.candidate.parents() {
            let parts = self.candidate.deliveries.iter().filter(|it| it.agreement().slug == parent.slug);
            for request in &mut records_of(parent, ledger).live.requests {
                request.is_judged = any_holds(parts.clone().map(|part| self.is_judged(request, &part.slug)))?;
            }
            self.add_live_approvals(parent, ledger)?;
        }
        Ok(())
    }

    fn is_judged(&self, request: &PullRequest, slug: &Slug) -> Result<bool> {
        match (self.when, &request.state) {
            _ if request.head == self.candidate.branch.head => Ok(true),
            (When::Now(_), PullRequestState::Open) if self.is_queued => self.holds_change_of(request, slug),
            (When::Now(_), _) | (_, PullRequestState::Open | PullRequestState::Closed) => Ok(false),
            (_, PullRequestState::Merged(commits)) => {
                any_holds(commits.iter().chain([&request.head]).map(|&commit| self.files.brings(commit)))
            }
        }
    }

    /// Whether the head holds all that the pull request changes, the delivery included. Living specs are left to the
    /// subjects, since a queue merges them line by line.
    fn holds_change_of(&self, request: &PullRequest, slug: &Slug) -> Result<bool> {
        let Some(change) = self.files.change_of(request.head)? else { return Ok(false) };
        let change = change.filtered(|path| !matches!(Place::of(path), Place::LivingSpec(_)));
        let has_it = match self.candidate.in_lane() {
            Some((delivery, _)) => delivery.change.is_within(&change),
            None => change.get(&paths::spec(slug)).is_some(),
        };
        Ok(has_it && change.is_within(&self.candidate.branch.change))
    }

    fn add_live_approvals(&self, delivery: &Delivery, ledger: &mut Ledger) -> Result<()> {
        let records = records_of(delivery, ledger);
        let mut pending = pending(self.policy, records, self.when.time());
        if pending.is_empty() {
            return Ok(());
        }
        let recorded = records.approvals.iter().map(|record| record.unverified().manifest.clone()).collect();
        self.match_markers(&mut pending, recorded, records)?;
        self.match_offers(&mut pending, delivery, ledger)?;

        // Anyone can push a newer review. That must not hide the one that a marker was printed for.
        let rests_on_review = |it: &Pending| matches!(it.remark.marker.phase, Phase::Acceptance | Phase::Exception(_));
        let reviews = mem::take(&mut records_of(delivery, ledger).reviews);
        for review in &reviews {
            let earlier = review.unverified().change.as_ref().filter(|change| **change != delivery.change);
            if pending.iter().any(rests_on_review) && (reviews.len() > 1 || earlier.is_some()) {
                records_of(delivery, ledger).reviews = vec![review.clone()];
                let change = earlier.unwrap_or(&delivery.change).clone();
                self.match_offers(&mut pending, &Delivery { change, ..delivery.clone() }, ledger)?;
            }
        }
        // Nor may it hide the empty review, which was on offer while there was no other.
        if !reviews.is_empty() && pending.iter().any(rests_on_review) {
            records_of(delivery, ledger).reviews.clear();
            self.match_offers(&mut pending, delivery, ledger)?;
        }
        records_of(delivery, ledger).reviews = reviews;
        Ok(())
    }

    /// It goes round again after a match, since an acceptance binds the exceptions that count.
    fn match_offers(&self, pending: &mut Vec<Pending>, delivery: &Delivery, ledger: &mut Ledger) -> Result<()> {
        let mut unmatched = usize::MAX;
        while (1..unmatched).contains(&pending.len()) {
            unmatched = pending.len();
            let Self { policy, candidate, files, when, .. } = *self;
            let gate = Gate { candidate, files, ledger, policy: Some(policy), when };
            let mut steps = gate.offer(delivery)?.steps;
            if let Some(earlier) = gate.earlier_reading(delivery)? {
                steps.extend(gate.offer(&earlier)?.steps);
            }
            let offered = steps.into_iter().filter_map(|step| step.manifest);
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
            let approval = Record::live(Approval {
                repository: self.policy.repository.clone(),
                delivery: remark.marker.delivery,
                phase: remark.marker.phase,
                identity: holder,
                signed_at: remark.at,
                manifest: manifest.clone(),
                merge_base: self.candidate.branch.merge_base,
                head: Some(self.candidate.branch.head),
                ledger: None,
                tips: Vec::new(),
                after_withdrawals: Vec::new(),
                overrules: remark.marker.overrules,
                terms: remark.marker.terms,
                channel: None,
                source: Some(Source { request, remark: remark.id, account: remark.account, collector: None }),
            });
            records
                .approvals
                .push(approval.map_err(|defect| Unreadable(format!("a marker cannot be recorded: {defect}")))?);
        }
        Ok(())
    }
}

fn pending(policy: &Policy, records: &Records, now: Timestamp) -> Vec<Pending> {
    let is_collected = |record: &Record<Approval>| {
        let mut keys = record.verified().into_iter().flat_map(|verified| verified.keys());
        keys.any(|key| policy.authorize(Credential::Key(key), &[Role::Collector], now).is_ok())
    };
    let pending = |request: &PullRequest, remark: &Remark| {
        let holder = policy.holder_of(remark.account).filter(|_| remark.flaw.is_none())?;
        let mut same = records.approvals.iter().filter(|record| record.unverified().is_of(request, remark));
        let is_recorded = same.any(|it| it.unverified().identity == *holder && (it.is_live() || is_collected(it)));
        (!is_recorded).then(|| Pending { request: request.number, remark: remark.clone(), holder: holder.clone() })
    };
    let requests = records.live.requests.iter();
    requests.flat_map(|request| request.remarks.iter().filter_map(|remark| pending(request, remark))).collect()
}

fn records_of<'a>(delivery: &Delivery, ledger: &'a mut Ledger) -> &'a mut Records {
    ledger.entry(delivery.slug.clone()).or_default()
}

impl Remark {
    /// The gravest is kept, since an audit forgives those that can arise after the event.
    pub fn add_flaw(&mut self, flaw: Flaw) {
        self.flaw = Some(self.flaw.map_or(flaw, |known| known.min(flaw)));
    }

    /// An account's latest approval of a phase replaces its earlier ones, unless they say the same.
    pub fn supersede(remarks: &mut [Self]) {
        let mut latest = HashMap::new();
        for remark in remarks.iter_mut().rev().filter(|remark| remark.flaw != Some(Flaw::NotApproving)) {
            let about = (remark.account, remark.marker.delivery.clone(), remark.marker.phase.clone());
            if *latest.entry(about).or_insert_with(|| remark.marker.clone()) != remark.marker {
                remark.add_flaw(Flaw::Withdrawn);
            }
        }
    }
}
