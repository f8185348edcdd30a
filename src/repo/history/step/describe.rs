//! Turning the gate's verdict on a span into a step of the audit.

use std::collections::BTreeSet;

use super::{AuditStep, CountedObjection, CountedSigner, Landing, Shape, Tested};
use crate::{
    findings::{Meaning, Rejection},
    gate::{Chain, Outcome, Signature, Stage, Step},
    history::auditor::{Auditor, Span},
    names::Phase,
};

impl Auditor<'_> {
    pub(in crate::history) fn describe(&self, span: &Span) -> AuditStep {
        let Span { base, head, verdict, when, commits, undone, .. } = span;
        AuditStep {
            outcome: if verdict.is_late() { Outcome::Late } else { verdict.outcome },
            shape: shape(span),
            base: base.id,
            head: head.id,
            commits: *commits,
            summary: head.summary.clone(),
            author: head.authors.first().cloned().unwrap_or_default(),
            committed_at: head.time,
            deliveries: verdict.deliveries.iter().filter_map(|chain| self.landing(span, chain)).collect(),
            findings: verdict.findings.clone(),
            warnings: verdict.warnings.clone(),
            ratifications: Vec::new(),
            policy_sha256: self.judge.policy_of(span).map(|policy| policy.digest),
            policy: span.policy.clone(),
            undone: undone.clone(),
            steps: Vec::new(),
            when: *when,
            merged_at: self.judge.merged_at(self.judge.arrival(self.objects(), head, span.claims()), base, head),
        }
    }

    fn landing(&self, span: &Span, chain: &Chain) -> Option<Landing> {
        let delivery = span.candidate.delivery(&chain.slug)?;
        let spec = &delivery.spec.content;
        let policy = self.judge.policy_of(span);
        let signer = |step: &Step, signature: Signature| CountedSigner {
            stage: step.stage.clone(),
            name: policy.zip(signature.identity.as_ref()).and_then(|(policy, it)| policy.name_of(it)).map(String::from),
            meaning: meaning(&step.stage),
            before_merge: chain.before_merge.get(&signature.record).copied(),
            inherited_from: step.inherited_from.clone(),
            signature,
        };
        let counted = chain.steps.iter().flat_map(|step| step.counted.iter().map(|it| signer(step, it.clone())));
        let late = chain.steps.iter().flat_map(|step| late_signatures(step).into_iter().map(|it| signer(step, it)));
        let records = self.judge.ledger.get(&chain.slug);
        let counts = |id| chain.records().any(|counted| counted == id);
        let review = records.into_iter().flat_map(|records| &records.reviews).find(|record| counts(record.id()));
        let urls: BTreeSet<&String> =
            chain.runs(&self.judge.ledger).filter_map(|record| record.unverified().run_url.as_ref()).collect();
        let is_spared =
            |step: &Step| matches!(step.stage, Stage::Approval(Phase::Spec | Phase::Plan)) && step.needed == 0;
        let objections = chain.steps.iter().flat_map(|step| {
            step.objections.iter().map(|it| CountedObjection { stage: step.stage.clone(), objection: it.clone() })
        });
        let runs = chain.step(&Stage::Evidence).filter(|step| step.met).map_or(&[][..], |step| &step.counted);
        let tested = match runs {
            [] => Tested::No,
            _ if chain.was_run_on(span.head.tree, &self.judge.ledger) => Tested::AsLanded,
            _ => Tested::OnEarlierBase,
        };
        Some(Landing {
            slug: chain.slug.clone(),
            title: spec.title.clone(),
            ticket: spec.ticket.clone(),
            owner: spec.owner.clone(),
            is_owned: delivery.lane.is_none(),
            signers: counted.collect(),
            late: late.collect(),
            reviewer: review.map(|record| record.unverified().review.reviewer.clone()),
            runs: urls.into_iter().cloned().collect(),
            lane: match &delivery.lane {
                Some(lane) => Some(lane.terms.name.to_string()),
                None => (chain.is_spec || chain.steps.iter().any(is_spared)).then(|| spec.kind.to_string()),
            },
            objections: objections.collect(),
            time: chain.as_of.as_ref().map_or(span.head.time, |receipt| receipt.at),
            time_is_claim: chain.as_of.is_none(),
            time_is_gates: chain.is_only_dated,
            tested,
            change: chain.change.clone(),
            steps: if delivery.folder.is_some() { chain.steps.clone() } else { Vec::new() },
            carried: chain.steps.iter().flat_map(|step| step.carried.clone()).collect(),
        })
    }
}

fn late_signatures(step: &Step) -> Vec<Signature> {
    let late = step.rejected.iter().filter_map(|rejected| match &rejected.reason {
        Rejection::LateByTip { identity, at, .. } | Rejection::LateByTime { identity, at, .. } => {
            Some(Signature { record: rejected.record, identity: Some(identity.clone()), key: None, via: None, at: *at })
        }
        _ => None,
    });
    let mut late: Vec<Signature> = late.collect();
    late.dedup();
    late
}

fn meaning(stage: &Stage) -> Meaning {
    match stage {
        Stage::Approval(Phase::Spec) => Meaning::Spec,
        Stage::Approval(Phase::Plan) => Meaning::Plan,
        Stage::Approval(Phase::Decision(id)) => Meaning::Decision { id: id.clone() },
        Stage::Approval(Phase::Exception(id)) => Meaning::Exception { id: id.clone() },
        Stage::Approval(Phase::Acceptance) => Meaning::Acceptance,
        Stage::Approval(Phase::Ratification) => Meaning::Ratification,
        Stage::Contract => Meaning::Contract,
        Stage::Evidence => Meaning::Evidence,
        Stage::Review => Meaning::Review,
        Stage::Receipt => Meaning::Receipt,
    }
}

fn shape(span: &Span) -> Shape {
    match (span.has_claims() || span.candidate.lane_slug().is_some(), span.verdict.may_merge()) {
        (false, true) if span.candidate.branch.change.entries().is_empty() => Shape::Empty,
        (false, true) if span.candidate.archivings.iter().any(Result::is_ok) => Shape::Archive,
        (false, true) => Shape::Exempt,
        _ if span.is_merge() => Shape::Merge,
        (false, false) => Shape::DirectPush,
        (true, _) if span.commits > 1 => Shape::Run,
        (true, _) => Shape::Commit,
    }
}
