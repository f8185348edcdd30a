//! What counts on a forge's word: an approval given there, and a run that a trusted workflow attested.
//!
//! This decides only who vouched. Content, separation of duties and quorums are judged as for a signed record.

use super::{Code, Rejected, Signature, When, authority::Origin, case::Case};
use crate::{
    names::{AccountId, Identity, Phase, Role, Timestamp},
    policy::{Credential, Forge, ForgeApprovals, Policy, Workflow},
    record::{Approval, Evidence, Flaw, Provenance, Record, Records, Remark, Request, RequestState, Source},
    wording::{Objection, unauthorized},
};

impl<'a> Case<'a> {
    fn forge(&self) -> Result<(&'a Policy, &'a Forge), Objection> {
        let both = self.policy.and_then(|policy| Some((policy, policy.forge.as_ref()?)));
        both.ok_or((Code::RecordForeign, "it was given on a forge, and no policy names one".into()))
    }

    pub fn admit_from_forge(&self, record: &Record<Approval>, source: &Source) -> Result<Signature, Objection> {
        let (approval, (_, forge)) = (record.claims(), self.forge()?);
        let Approval { repository, delivery, identity, phase, signed_at, .. } = approval;
        let origin = Origin { repository, delivery, identity: source.collector.as_ref(), at: *signed_at };
        let is_collected = record.verified().is_some();
        let is_listed = self.receipt.is_some_and(|receipt| receipt.lists(record.id()));
        // Anyone can write an unsigned record, so one that is stored needs a receipt to speak for it.
        let signature = if !is_collected && (record.is_live() || is_listed) {
            self.belongs(record, origin, None)?
        } else {
            self.admit(record, origin, &[Role::Collector])?
        };
        let holder = self.holder(source.account, phase, *signed_at)?;
        if holder != identity {
            let reason = format!("the account {} is {holder}'s, and it names someone else", source.account);
            return Err((Code::SignerUnknown, reason));
        }
        let is_for_testing = self.records.live.trusts_collector;
        if !(is_collected && (self.is_as_of_receipt() || is_for_testing)) {
            self.confirm(approval, source)?;
        }
        if !is_collected && !is_listed && !is_for_testing && forge.approvals == ForgeApprovals::Collected {
            let command = format!("countersign sync-approvals --number {}", source.request);
            return Err((Code::RecordUnsigned, format!("no collector has signed it yet; run `{command}`")));
        }
        let via = format!("account {} on request {}", source.account, source.request);
        Ok(Signature { identity: Some(identity.clone()), via: Some(via), ..signature })
    }

    /// The markers of `phase` that no record stands for, each with the reason.
    pub fn unrecorded(&self, phase: &Phase) -> Vec<Rejected> {
        let mut rejected = Vec::new();
        for request in &self.records.live.requests {
            let is_recorded = |remark| self.records.approvals.iter().any(|it| it.claims().is_of(request, remark));
            for remark in request.remarks.iter().filter(|it| it.marker.phase == *phase && !is_recorded(it)) {
                let stale = (Code::ApprovalStale, format!("the {phase} has changed since its marker was printed"));
                let judged = self
                    .holder(remark.account, phase, remark.at)
                    .and_then(|holder| self.stands(request, remark, holder));
                let (code, reason) = judged.err().unwrap_or(stale);
                let file = format!("request {}, remark {}", request.number, remark.id);
                rejected.push(Rejected { record: remark.marker.subject, file, code, reason });
            }
        }
        rejected
    }

    fn holder(&self, account: AccountId, phase: &Phase, given_at: Timestamp) -> Result<&'a Identity, Objection> {
        self.forge()?
            .0
            .authorize(Credential::Account(account), &[phase.kind().role()], self.now.max(given_at))
            .map_err(unauthorized)
    }

    /// Checks that the forge says now what the record says.
    fn confirm(&self, approval: &Approval, source: &Source) -> Result<(), Objection> {
        let number = source.request;
        let request = self.records.live.requests.iter().find(|request| request.number == number);
        let request = request.ok_or_else(|| {
            (Code::RequestMismatch, format!("it was given on request {number}, which is not the one judged"))
        })?;
        let remark = request.remarks.iter().find(|remark| approval.is_of(request, remark));
        let gone = || (Code::ApprovalWithdrawn, format!("request {number} no longer shows its marker"));
        self.stands(request, remark.ok_or_else(gone)?, &approval.identity)
    }

    fn stands(&self, request: &Request, remark: &Remark, holder: &Identity) -> Result<(), Objection> {
        let ((policy, forge), number) = (self.forge()?, request.number);
        let mismatch = |reason: String| Err((Code::RequestMismatch, format!("request {number} {reason}")));
        if request.repository_id != forge.repository_id {
            return mismatch(format!("aims at another repository, {}", request.repository_id));
        }
        if policy.holder_of(request.author) == Some(holder) {
            return Err((Code::AuthorSigned, format!("{holder} opened request {number}")));
        }
        let fault = remark.flaw.and_then(|flaw| match flaw {
            Flaw::Withdrawn | Flaw::NotApproving | Flaw::Inactive if self.is_as_of_receipt() => None,
            Flaw::Withdrawn | Flaw::NotApproving => Some((Code::ApprovalWithdrawn, flaw)),
            Flaw::Bot | Flaw::Inactive => Some((Code::AccountUnfit, flaw)),
            Flaw::Edited => Some((Code::MarkerEdited, flaw)),
        });
        if let Some((code, flaw)) = fault {
            return Err((code, format!("{holder} left a marker on request {number}, but {flaw}")));
        }
        match (&request.state, self.gate.when) {
            _ if self.is_as_of_receipt() => Ok(()),
            (RequestState::Closed, _) | (RequestState::Merged(_), When::Now(_)) => mismatch("is closed".into()),
            _ if !request.is_judged => mismatch(format!("is at {}, which is not what is judged", request.head.short())),
            _ => Ok(()),
        }
    }

    /// Checks who vouches for a run: a `ci` key, or for an unsigned one, the policy's workflow.
    pub fn admit_run(&self, record: &Record<Evidence>, origin: Origin<'_>) -> Result<Signature, Objection> {
        let forge = self.policy.and_then(|policy| policy.forge.as_ref()).filter(|_| record.verified().is_none());
        let Some((forge, workflow)) = forge.and_then(|forge| Some((forge, forge.workflow.as_ref()?))) else {
            return self.admit(record, origin, &[Role::Ci]);
        };
        let mut objection = (Code::RecordUnsigned, "it is neither signed nor attested".to_owned());
        for (_, proof) in self.records.live.attested.iter().filter(|(evidence, _)| *evidence == record.id()) {
            match proof.as_ref().map_err(Clone::clone).and_then(|it| self.trusts(forge, workflow, it).map(|()| it)) {
                Ok(provenance) => {
                    let signature = self.belongs(record, Origin { identity: None, ..origin }, None)?;
                    return Ok(Signature { via: Some(format!("attested by {}", provenance.run_url)), ..signature });
                }
                Err(reason) => objection = (Code::ProvenanceInvalid, format!("its attestation {reason}")),
            }
        }
        Err(objection)
    }

    fn trusts(&self, forge: &Forge, workflow: &Workflow, provenance: &Provenance) -> Result<(), String> {
        let requests = &self.records.live.requests;
        let is_another =
            |number: &u64| !self.is_step() && !requests.is_empty() && requests.iter().all(|it| it.number != *number);
        check_workflow(forge, workflow, provenance, self.gate.when.has_landed())?;
        let another = provenance.request.filter(is_another);
        another.map_or(Ok(()), |number| Err(format!("was made for another request, {number}")))
    }
}

/// Whether the policy's workflow attested the run of a delivery that has landed.
pub fn workflow_attested(policy: &Policy, run: &Record<Evidence>, records: &Records) -> bool {
    let Some((forge, workflow)) = policy.forge.as_ref().and_then(|it| Some((it, it.workflow.as_ref()?))) else {
        return false;
    };
    let mut proofs = records.live.attested.iter().filter(|(evidence, _)| *evidence == run.id());
    proofs.any(|(_, proof)| proof.as_ref().is_ok_and(|it| check_workflow(forge, workflow, it, true).is_ok()))
}

fn check_workflow(forge: &Forge, workflow: &Workflow, provenance: &Provenance, has_landed: bool) -> Result<(), String> {
    let is_retired = has_landed && workflow.retired_commits.contains(&provenance.commit);
    if !workflow.is_at(&provenance.workflow) {
        Err(format!("is from another workflow, {}", provenance.workflow))
    } else if provenance.commit != workflow.commit && !is_retired {
        Err(format!("is from the workflow at {}, not at its pinned commit", provenance.commit.short()))
    } else if provenance.repository_id != forge.repository_id {
        Err(format!("was made for another repository, {}", provenance.repository_id))
    } else if !provenance.is_hosted && !workflow.allow_self_hosted {
        Err("was made on a self-hosted runner".into())
    } else {
        Ok(())
    }
}
