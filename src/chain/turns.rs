//! Whose turn it is, in each delivery of an open branch.

use std::collections::BTreeSet;

use crate::{
    gate::{Chain, Code, Gate, Stage, StandingObjection, Step, Verdict},
    load::LoadedBranch,
    names::{Digest, Identity, Phase, Role, Timestamp},
    pages::status::DeliveryProgress,
    record::Records,
    workflow::Result,
};

#[derive(Debug, Clone)]
pub struct OpenDelivery {
    pub progress: DeliveryProgress,
    /// Nobody owns a named lane's delivery.
    pub owner: Option<Identity>,
    /// When the step before was met, or else the branch's last commit. That time is its writer's claim.
    pub since: Timestamp,
    /// See [`was_tested_behind`].
    pub is_behind: bool,
    pub turns: Vec<Turn>,
    pub refusals: Vec<Refusal>,
}

/// An objection that nobody has overruled, or a review that fails a criterion.
#[derive(Debug, Clone)]
pub struct Refusal {
    pub stage: Stage,
    pub record: Digest,
    /// Nobody vouches for a review.
    pub by: Option<Identity>,
    pub reason: String,
}

/// An approval or a review that can be given now.
#[derive(Debug, Clone)]
pub struct Turn {
    pub stage: Stage,
    pub subject: Digest,
    /// Stands for the answers that it has had and that no longer count. A change that nobody has answered keeps it.
    pub round: Digest,
    /// Who could give it. For a review, that is whoever could then accept.
    pub people: Vec<Identity>,
    /// Who signed an earlier version.
    pub signed_before: BTreeSet<Identity>,
    /// What a signature would overrule.
    pub objections: Vec<StandingObjection>,
}

impl Turn {
    pub fn role(&self) -> Role {
        if let Stage::Approval(phase) = &self.stage { phase.kind().role() } else { Role::Qa }
    }

    /// Whether `person` has objected to this very content, so that they wait for its owner.
    pub fn is_unanswered_for(&self, person: &Identity) -> bool {
        self.objections.iter().any(|it| it.identity == *person && it.awaits_owner(Some(self.subject)))
    }
}

/// `verdict` is the one on `loaded`.
pub fn open_deliveries(loaded: &LoadedBranch<'_>, verdict: &Verdict) -> Result<Vec<OpenDelivery>> {
    let committed_at = loaded.trees.objects().commit(loaded.tips.head)?.time;
    let Gate { candidate, ledger, .. } = loaded.gate();
    let readable = candidate.deliveries.iter().zip(&verdict.deliveries).map(|(delivery, chain)| {
        let met = chain.steps.iter().take_while(|step| step.met).flat_map(|step| &step.counted);
        OpenDelivery {
            progress: DeliveryProgress::of(verdict, chain),
            owner: delivery.owner().cloned(),
            since: met.map(|signature| signature.at).max().unwrap_or(committed_at).min(loaded.loader.now),
            is_behind: was_tested_behind(loaded, chain),
            turns: due(verdict, chain).filter_map(|step| turn_of(chain, step, ledger.get(&chain.slug))).collect(),
            refusals: chain.steps.iter().flat_map(refusals_of).collect(),
        }
    });
    let unreadable = candidate.unreadable.iter().map(|slug| OpenDelivery {
        progress: DeliveryProgress::unreadable(verdict, slug),
        owner: None,
        since: committed_at.min(loaded.loader.now),
        is_behind: false,
        turns: Vec::new(),
        refusals: Vec::new(),
    });
    Ok(readable.chain(unreadable).collect())
}

/// Whether it needs a test run, and its branch lacks the base's tip. A hook refuses that, as does a forge that `adopt` set.
pub fn was_tested_behind(loaded: &LoadedBranch<'_>, chain: &Chain) -> bool {
    chain.step(&Stage::Evidence).is_some() && loaded.candidate.branch.merge_base != loaded.tips.base
}

/// The first unmet step, and any more decisions or exceptions right after it.
fn due<'a>(verdict: &Verdict, chain: &'a Chain) -> impl Iterator<Item = &'a Step> {
    let is_branch_sound = verdict.only(chain).of_branch.is_empty();
    let is_ready = move |step: &Step| {
        step.faults.is_empty()
            && match step.stage {
                Stage::Review | Stage::Approval(Phase::Acceptance) => is_branch_sound,
                Stage::Approval(_) => true,
                Stage::Contract | Stage::Evidence | Stage::Receipt => false,
            }
    };
    let kind = |step: &Step| if let Stage::Approval(phase) = &step.stage { Some(phase.kind()) } else { None };
    let first = chain.next().map(kind);
    chain.steps.iter().filter(|step| !step.met).take_while(move |step| is_ready(step) && Some(kind(step)) == first)
}

fn turn_of(chain: &Chain, step: &Step, records: Option<&Records>) -> Option<Turn> {
    let signed = if step.stage == Stage::Review { chain.acceptance()? } else { step };
    let stale: BTreeSet<_> =
        signed.rejected.iter().filter(|it| it.code == Code::ApprovalStale).map(|it| it.record).collect();
    let approvals = records.into_iter().flat_map(|records| &records.approvals).filter(|it| stale.contains(&it.id()));
    let is_spent = |code| {
        matches!(code, Code::ApprovalStale | Code::ApprovalWithdrawn | Code::ExceptionExpired | Code::ReviewStale)
    };
    let spent = step.rejected.iter().filter(|it| is_spent(it.code)).map(|it| it.record);
    let answers: BTreeSet<Digest> = spent.chain(signed.objections.iter().map(|it| it.record)).collect();
    Some(Turn {
        round: Digest::of(Vec::from_iter(answers.iter().flat_map(|id| *id.as_bytes()))),
        stage: step.stage.clone(),
        subject: step.manifest.as_ref()?.subject(),
        people: signed.waiting_for.clone(),
        signed_before: approvals.map(|it| it.unverified().identity.clone()).collect(),
        objections: signed.objections.clone(),
    })
}

fn refusals_of(step: &Step) -> impl Iterator<Item = Refusal> {
    let refusal = |record, by, reason| Refusal { stage: step.stage.clone(), record, by, reason };
    let failed = step.faults.iter().find(|fault| fault.code == Code::VerdictFailed).zip(step.counted.first());
    let failed = failed.map(|(fault, review)| refusal(review.record, None, fault.message.to_string()));
    let objections = step.objections.iter().filter(|it| it.overruled_by.is_empty());
    objections.map(move |it| refusal(it.record, Some(it.identity.clone()), it.reason.clone())).chain(failed)
}
