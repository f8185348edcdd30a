//! From markers to approvals: in memory for a verdict, or signed by a collector for the ledger.

use std::collections::{HashMap, HashSet};

use crate::{
    gate::{Gate, Stage, Verdict, When},
    names::{Digest, Identity, Phase, Role, Slug},
    policy::{ForgeApprovals, Policy},
    record::{Approval, Draft, Record, Records, Remark, Request, Sealed, Source},
    subject::Manifest,
    workflow::{Error, Inspection, Pen, Result},
};

/// A sound marker by an enrolled account, that no record stands for yet.
struct Pending {
    request: u64,
    remark: Remark,
    holder: Identity,
}

impl Inspection<'_> {
    /// A marker cites no point in the ledger, so a withdrawal by its writer's key could be anywhere in its history.
    pub(super) fn look_for_withdrawals(&mut self, policy: &Policy) -> Result<()> {
        let has_key = |holder: &Identity| policy.keys().any(|(signer, ..)| signer.identity == *holder);
        if self.ledger.values().flat_map(|records| self.pending(policy, records)).any(|it| has_key(&it.holder)) {
            self.read_whole_ledger()?;
        }
        Ok(())
    }

    /// A marker holds only a subject. Its manifest is any that has that digest, so it matters not who supplies it.
    pub(super) fn add_live_approvals(&mut self, policy: &Policy, slug: &Slug, when: When) -> Result<()> {
        let mut pending = self.pending(policy, &self.ledger[slug]);
        if pending.is_empty() {
            return Ok(());
        }
        let recorded = self.ledger[slug].approvals.iter().map(|record| record.claims().manifest.clone()).collect();
        self.match_markers(slug, &mut pending, recorded)?;
        self.match_offers(slug, &mut pending, when)?;

        // Anyone can push a newer review. That must not hide the one that a marker was printed for.
        let rests_on_review = |it: &Pending| matches!(it.remark.marker.phase, Phase::Acceptance | Phase::Exception(_));
        let reviews = std::mem::take(&mut self.records_mut(slug).reviews);
        for review in reviews.iter().filter(|_| reviews.len() > 1) {
            if pending.iter().any(rests_on_review) {
                self.records_mut(slug).reviews = vec![review.clone()];
                self.match_offers(slug, &mut pending, when)?;
            }
        }
        self.records_mut(slug).reviews = reviews;
        Ok(())
    }

    /// It goes round again after a match, since an acceptance binds the exceptions that count.
    fn match_offers(&mut self, slug: &Slug, pending: &mut Vec<Pending>, when: When) -> Result<()> {
        while !pending.is_empty() {
            let chain = Gate { when, ..self.gate() }.offer(self.delivery(slug)?)?;
            if !self.match_markers(slug, pending, chain.steps.into_iter().filter_map(|it| it.manifest).collect())? {
                break;
            }
        }
        Ok(())
    }

    /// Makes an approval of each marker that quotes one of `manifests`, and says whether there was any.
    fn match_markers(&mut self, slug: &Slug, pending: &mut Vec<Pending>, manifests: Vec<Manifest>) -> Result<bool> {
        let manifests: HashMap<Digest, Manifest> = manifests.into_iter().map(|it| (it.subject(), it)).collect();
        let before = pending.len();
        for Pending { request, remark, holder } in std::mem::take(pending) {
            let Some(manifest) = manifests.get(&remark.marker.subject) else {
                pending.push(Pending { request, remark, holder });
                continue;
            };
            let approval = Approval {
                repository: self.workspace.require_policy()?.repository.clone(),
                delivery: slug.clone(),
                phase: remark.marker.phase,
                identity: holder,
                signed_at: remark.at,
                manifest: manifest.clone(),
                fork: self.fork,
                ledger: None,
                after_withdrawals: Vec::new(),
                terms: remark.marker.terms,
                channel: None,
                source: Some(Source { request, remark: remark.id, account: remark.account, collector: None }),
            };
            self.records_mut(slug).approvals.push(Record::live(approval)?);
        }
        Ok(pending.len() < before)
    }

    fn pending(&self, policy: &Policy, records: &Records) -> Vec<Pending> {
        let is_collected = |record: &Record<Approval>| {
            let mut keys = record.verified().into_iter().flat_map(|verified| verified.keys());
            keys.any(|key| policy.authorize(key, &[Role::Collector], self.workspace.now).is_ok())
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

    /// Signs what the forge shows. It returns only the records that the gate then counts, with the verdict. Where
    /// approvals are read live, it needs no pen, and without one signs nothing.
    pub fn sync_approvals(&mut self, pen: Option<&Pen>) -> Result<(Vec<Sealed>, Verdict)> {
        let workspace = self.workspace;
        workspace.refuse_unpinned()?;
        let forge = workspace.require_policy()?.forge.as_ref();
        let forge = forge.ok_or_else(|| Error::cannot("the policy has no [forge] table"))?;
        let Some(pen) = pen else {
            return match forge.approvals {
                ForgeApprovals::Live => Ok((Vec::new(), self.verdict()?)),
                ForgeApprovals::Collected => Err(Error::cannot("pass --key: the policy needs a collector's signature")),
            };
        };
        let collector = workspace.authorize(pen.public(), &[Role::Collector])?;
        self.verdict()?;
        let (mut signed, mut tried) = (Vec::new(), HashSet::new());
        // Once an exception is signed, the acceptance that relies on it can be matched.
        loop {
            let fresh: Vec<Approval> =
                self.live_approvals().filter(|it| tried.insert(it.id())).map(|it| it.claims().clone()).collect();
            if fresh.is_empty() {
                break;
            }
            for approval in fresh {
                let source = approval.source.clone().map(|it| Source { collector: Some(collector.clone()), ..it });
                let record = pen.sign(&Approval { source, ledger: self.ledger_tips.to_cite(), ..approval })?;
                self.assume(&record);
                signed.push(record);
            }
            self.ledger.values_mut().for_each(|records| records.approvals.retain(|record| !record.is_live()));
            self.consult_forge(When::Now(workspace.now))?;
        }
        let verdict = self.verdict()?;
        let counted = counted(&verdict);
        signed.retain(|record| counted.contains(&record.id));
        Ok((signed, verdict))
    }

    /// The approvals that a verdict read live, as records. A receipt lists them, so they must be stored with it.
    pub fn live_records(&self, verdict: &Verdict) -> Result<Vec<Sealed>> {
        let counted = counted(verdict);
        let live = self.live_approvals().filter(|record| counted.contains(&record.id()));
        live.map(|record| Ok(Draft::new(record.claims())?.seal(None)?)).collect()
    }

    fn live_approvals(&self) -> impl Iterator<Item = &Record<Approval>> {
        self.ledger.values().flat_map(|records| &records.approvals).filter(|record| record.is_live())
    }

    fn records_mut(&mut self, slug: &Slug) -> &mut Records {
        self.ledger.entry(slug.clone()).or_default()
    }
}

fn counted(verdict: &Verdict) -> HashSet<Digest> {
    let steps = verdict.deliveries.iter().flat_map(|chain| &chain.steps);
    let approvals = steps.filter(|step| matches!(step.stage, Stage::Approval(_)));
    approvals.flat_map(|step| &step.counted).map(|signature| signature.record).collect()
}
