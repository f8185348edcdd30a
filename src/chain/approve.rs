//! Approving a phase: find what is on offer, refuse what the gate would not count, sign.

use std::collections::HashSet;

use countersign_repo::threads;
use schemars::JsonSchema;
use serde::Serialize;

use crate::{
    findings::{Message, Remedy},
    gate::{Chain, Code, Delivery, Finding, Stage, StandingObjection, Step},
    language::List,
    load::LoadedBranch,
    names::{Digest, Identity, Phase, Slug},
    policy::Key,
    record::{Approval, Marker, Sealed, Terms},
    subject::Manifest,
    workflow::{Error, Inspection, Result, Target, Workspace, record_signer::confirm_identity, refuse_if_any},
};

/// What an approval of one phase would be about.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Offer {
    pub subject: Digest,
    pub delivery: Slug,
    pub phase: Phase,
    pub manifest: Manifest,
    /// What an approval would have to overrule.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub objections: Vec<StandingObjection>,
    /// The line that approves it on the forge, if the policy names one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub marker: Option<String>,
    /// What to know before signing. It does not stop a signature.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub warning: Option<String>,
    #[serde(skip)]
    pub chain: Chain,
}

/// What the signer says, and what they expect to be signing.
#[derive(Debug, Clone, Default)]
pub struct Intent {
    pub subject: Option<Digest>,
    pub identity: Option<Identity>,
    pub owner: Option<Identity>,
    pub terms: Option<Terms>,
    pub overruling: Overruling,
}

impl Offer {
    /// The same offer, with a marker that overrules its objections.
    pub fn overruling(self) -> Self {
        let marker = self.marker.as_ref().map(|_| self.marker_citing(self.objection_ids()));
        Self { marker, ..self }
    }

    fn marker_citing(&self, overrules: Vec<Digest>) -> String {
        let (delivery, phase) = (self.delivery.clone(), self.phase.clone());
        Marker { delivery, phase, subject: self.subject, overrules, terms: None }.to_string()
    }

    pub(super) fn objection_ids(&self) -> Vec<Digest> {
        self.objections.iter().map(|objection| objection.record).collect()
    }
}

/// The subject of a phase, whether or not it is ready to sign.
pub fn offer_for(inspection: &Inspection<'_>, slug: &Slug, phase: &Phase) -> Result<Offer> {
    let chain = inspection.gate().offer(inspection.delivery(slug)?)?;
    let step = chain.step(&Stage::Approval(phase.clone()));
    let Some(manifest) = step.and_then(|step| step.manifest.clone()) else {
        return Err(Error::Refused(nothing_to_sign(&chain, phase)));
    };
    let (subject, delivery, phase) = (manifest.subject(), slug.clone(), phase.clone());
    let objections = step.map(|step| step.objections.clone()).unwrap_or_default();
    let warning = if phase == Phase::Plan { super::scope::missed_by_scope(inspection)? } else { None };
    let offer = Offer { subject, delivery, phase, manifest, objections, warning, marker: None, chain };
    let has_forge = inspection.workspace.policy().is_some_and(|policy| policy.forge.is_some());
    Ok(Offer { marker: has_forge.then(|| offer.marker_citing(Vec::new())), ..offer })
}

/// The offer of a spec, found without reading the code on its branch. `None` unless `.countersign/` alone settles it.
pub fn offer_of_spec_alone(workspace: &Workspace, target: &Target, slug: &Slug) -> Option<Offer> {
    workspace.policy().filter(|policy| policy.forge.is_none())?;
    let inspection = workspace.inspect_documents(target).ok()??;
    let stands_alone = |it: &&Delivery| {
        it.parent.is_none() && !it.is_spec() && it.spec.content.sources.is_empty() && it.spec.content.from.is_none()
    };
    inspection.candidate.delivery(slug).filter(stands_alone)?;
    // Whether an objection is overruled depends on who may sign for the paths that are changed.
    offer_for(&inspection, slug, &Phase::Spec).ok().filter(|offer| offer.objections.is_empty())
}

/// Like [`offer_for`], but refuses while something that the signature cannot mend blocks.
pub fn ready_offer(inspection: &Inspection<'_>, slug: &Slug, phase: &Phase) -> Result<Offer> {
    let (loaded, is_last): (&LoadedBranch<'_>, _) = (inspection, *phase == Phase::Acceptance);
    let judge = || is_last.then(|| loaded.gate().judge());
    let (offer, verdict) = threads::both(is_last && loaded.is_large(), || offer_for(inspection, slug, phase), judge);
    let offer = offer?;
    let faults_of = |phase| offer.chain.step(&Stage::Approval(phase)).into_iter().flat_map(|it| it.faults.clone());
    refuse_if_any(match (verdict, phase) {
        (Some(verdict), _) => {
            let mut before = offer.chain.clone();
            before.steps.retain(|step| step.stage != Stage::Approval(Phase::Acceptance));
            verdict?.only(&before).findings
        }
        (None, Phase::Plan) => faults_of(Phase::Spec).chain(faults_of(Phase::Plan)).collect(),
        (None, _) => faults_of(phase.clone()).collect(),
    })?;
    Ok(offer)
}

/// Checks an offer against the signer's key and intent, and drafts the approval.
pub fn draft_approval(inspection: &Inspection<'_>, offer: &Offer, key: &Key, intent: Intent) -> Result<Approval> {
    inspection.workspace.require_policy()?;
    let delivery = inspection.delivery(&offer.delivery)?;
    let identity = inspection.gate().signer(delivery, &offer.chain, &offer.phase, key)?;
    confirm_identity(&identity, intent.identity.as_ref())?;
    let changed = |message| {
        let finding = Finding::new(Code::SubjectChanged, &offer.phase, message, Remedy::ReadAgain);
        Error::from(finding.of(&offer.delivery).with_command(format!("report {}", offer.delivery)))
    };
    if let Some(seen) = intent.subject.filter(|seen| *seen != offer.subject) {
        return Err(changed(Message::NotWhatWasShown { phase: offer.phase.clone(), seen }));
    }
    if intent.owner.is_some() && delivery.owner().is_none() {
        return Err(Error::cannot("nobody owns a named lane's delivery, so --owner cannot be checked"));
    }
    let owner = &delivery.spec.content.owner;
    if let Some(expected) = intent.owner.filter(|expected| expected != owner) {
        return Err(changed(Message::OwnerDiffers { identity: owner.clone(), expected: expected.clone() }));
    }
    check_terms(inspection, &offer.phase, intent.terms.as_ref())?;
    intent.overruling.check(offer)?;
    Ok(Approval { terms: intent.terms, ..approval_of(inspection, offer, identity)? })
}

/// An approval of the offer, citing what keeps the gate's walk short and what it must outlive or overrule.
pub fn approval_of(inspection: &Inspection<'_>, offer: &Offer, identity: Identity) -> Result<Approval> {
    Ok(Approval {
        repository: inspection.workspace.repository_name().into(),
        delivery: offer.delivery.clone(),
        phase: offer.phase.clone(),
        signed_at: inspection.workspace.now,
        manifest: offer.manifest.clone(),
        merge_base: inspection.candidate.branch.merge_base,
        head: inspection.tips.snapshot.is_none().then_some(inspection.tips.head),
        ledger: inspection.checkpoint(&offer.delivery),
        tips: inspection.workspace.integration_tips()?,
        after_withdrawals: withdrawals_by(inspection, offer, &identity),
        overrules: offer.objection_ids(),
        terms: None,
        channel: None,
        source: None,
        identity,
    })
}

pub(super) fn withdrawals_by(inspection: &Inspection<'_>, offer: &Offer, signer: &Identity) -> Vec<Digest> {
    let withdrawals =
        inspection.records.ledger.get(&offer.delivery).into_iter().flat_map(|records| &records.withdrawals);
    let own = withdrawals.filter(|it| it.unverified().phase == offer.phase && inspection.gate().is_by(it, signer));
    own.map(|withdrawal| withdrawal.id()).collect()
}

/// Has the gate confirm that the signed `approval` counts, before anyone stores it. Returns its step as it then is.
pub fn confirm_counts(inspection: &mut Inspection<'_>, approval: &Approval, record: &Sealed) -> Result<Step> {
    inspection.records.assume(record);
    let chain = inspection.gate().offer(inspection.delivery(&approval.delivery)?)?;
    let step = chain.step(&Stage::Approval(approval.phase.clone()));
    match step.filter(|step| step.counted.iter().any(|signature| signature.record == record.id)) {
        Some(step) => Ok(step.clone()),
        None => Err(Error::Refused(step.map_or_else(|| chain.findings(), |step| step.findings().to_vec()))),
    }
}

/// Which objections a signer has said that they overrule.
#[derive(Debug, Clone, Default)]
pub enum Overruling {
    #[default]
    None,
    /// These, and none that has arrived since they were read.
    Only(Vec<Digest>),
    /// All that this clone has.
    All,
}

impl Overruling {
    /// Refuses if an approval of `offer` would overrule any other objection.
    pub fn check(&self, offer: &Offer) -> Result<()> {
        let meant: HashSet<&Digest> = match self {
            Self::All => return Ok(()),
            Self::Only(meant) => meant.iter().collect(),
            Self::None => HashSet::new(),
        };
        let others = offer.objections.iter().filter(|it| !meant.contains(&it.record));
        refuse_if_any(others.map(|it| in_the_way(offer, &it.identity, &it.reason)).collect())
    }
}

/// The objections that the ledger has gained since `offer` was made. They cancel its `approval`.
pub fn arrived_since(inspection: &Inspection<'_>, offer: &Offer, approval: &Sealed) -> Result<Vec<Finding>> {
    let (workspace, slug) = (inspection.workspace, &offer.delivery);
    let gained = inspection.loader.gained(&workspace.repo, approval)?;
    let shown: HashSet<Digest> = offer.objection_ids().into_iter().collect();
    let new = gained.objections.iter().filter(|it| !shown.contains(&it.id()));
    let standing = new.filter(|it| inspection.gate().admit_objection(slug, it).is_ok()).map(|it| it.unverified());
    Ok(standing.filter(|it| it.phase == offer.phase).map(|it| in_the_way(offer, &it.identity, &it.reason)).collect())
}

fn in_the_way(offer: &Offer, identity: &Identity, reason: &str) -> Finding {
    let message = objection_message(&offer.phase, identity, reason);
    Finding::new(Code::ObjectionOpen, &offer.phase, message, Remedy::ReadAndOverrule).of(&offer.delivery)
}

pub(super) fn objection_message(phase: &Phase, identity: &Identity, reason: &str) -> Message {
    Message::Objected { identity: identity.clone(), phase: phase.clone(), why: reason.into() }
}

fn check_terms(inspection: &Inspection<'_>, phase: &Phase, terms: Option<&Terms>) -> Result<()> {
    let refuse = |message| Err(Finding::new(Code::ExceptionExpired, phase, message, Remedy::GiveTerms).into());
    match (phase, terms) {
        (Phase::Exception(_), Some(terms)) if terms.expires <= inspection.workspace.now => {
            refuse(Message::ExceptionAlreadyExpired { at: terms.expires })
        }
        (Phase::Exception(_), Some(terms)) if !terms.reason.trim().is_empty() => Ok(()),
        (Phase::Exception(_), _) => refuse(Message::ExceptionWithoutTerms),
        (_, Some(_)) => Err(Error::cannot("--expires and --reason go only with an exception")),
        (_, None) => Ok(()),
    }
}

fn nothing_to_sign(chain: &Chain, phase: &Phase) -> Vec<Finding> {
    let same_kind =
        chain.steps.iter().filter(|it| matches!(&it.stage, Stage::Approval(it) if it.kind() == phase.kind()));
    let phases: List<String> = same_kind.map(|step| step.stage.to_string()).collect();
    let remedy = if phases.is_empty() { Remedy::NothingToSign } else { Remedy::SignOneOf { phases } };
    let finding = match phase {
        Phase::Exception(id) if chain.criteria.iter().any(|criterion| criterion.id == *id) => {
            Finding::new(Code::NotWaivable, id, Message::NotWaivable { id: id.clone() }, Remedy::MeetCriterion)
        }
        Phase::Exception(id) => Finding::new(Code::IdDangling, id, Message::NotOpenFinding { id: id.clone() }, remedy),
        Phase::Decision(id) => Finding::new(Code::IdDangling, id, Message::NotNewDecision { id: id.clone() }, remedy),
        Phase::Plan | Phase::Acceptance if chain.is_spec && chain.step(&Stage::Approval(phase.clone())).is_none() => {
            Finding::new(
                Code::IdDangling,
                phase,
                Message::PhaseNotOwn { slug: chain.slug.clone(), phase: phase.clone() },
                remedy,
            )
        }
        Phase::Spec | Phase::Plan | Phase::Acceptance | Phase::Ratification => return chain.findings(),
    };
    vec![finding.of(&chain.slug)]
}
