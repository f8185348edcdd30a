//! Gathering a delivery's dossier. Every judgement in it is the gate's.

use super::{
    accept::acceptable_result, approve::ready_offer, assessment::gather_assessment, content::bound_content,
    lead_time::lead_time_of,
};
use crate::{
    documents::paths,
    gate::{Chain, Delivery, Outcome, Stage, Verdict},
    names::{GitId, RepoPath, Slug},
    pages::{
        diff::PageBudget,
        report::{Dossier, DossierProvenance, PolicyUsed, Subject, ToSign},
        status::{DeliveryProgress, LeadTime},
    },
    workflow::{Error, Inspection, Result, Target, Workspace, history::AuditStep},
};

pub fn gather_dossier(workspace: &Workspace, slug: &Slug, target: &Target) -> Result<Dossier> {
    gather_dossier_within(workspace, slug, target, PageBudget::default())
}

pub fn gather_dossier_within(workspace: &Workspace, slug: &Slug, target: &Target, room: PageBudget) -> Result<Dossier> {
    let (mut inspection, landed) = inspect_delivery(workspace, slug, target)?;
    inspection.delivery(slug)?;
    let verdict = inspection.verdict()?;
    let dossier = dossier_of(&inspection, slug, &verdict, landed.as_ref().map(|step| step.head), room)?;
    // The gate knows nothing of ratifications, and may pass the step on signatures that came later.
    let is_ratified = landed.is_some_and(|step| step.outcome == Outcome::Ratified);
    Ok(if is_ratified { Dossier { outcome: Outcome::Ratified, ..dossier } } else { dossier })
}

/// The branch; or, if the delivery is closed, the step that landed it, with what the audit says of it.
pub(crate) fn inspect_delivery<'a>(
    workspace: &'a Workspace,
    slug: &Slug,
    target: &Target,
) -> Result<(Inspection<'a>, Option<AuditStep>)> {
    let inspection = workspace.inspect(target)?;
    let landed = if inspection.candidate.delivery(slug).is_none() { workspace.landed(slug, target)? } else { None };
    Ok(landed.map_or((inspection, None), |landed| (landed.inspection, Some(landed.step))))
}

/// `whole` is the verdict on the branch. `landed` is the commit that landed it, if it is closed.
pub fn dossier_of(
    inspection: &Inspection<'_>,
    slug: &Slug,
    whole: &Verdict,
    landed: Option<GitId>,
    room: PageBudget,
) -> Result<Dossier> {
    let delivery = inspection.delivery(slug)?;
    let chain = whole.chain(slug).ok_or_else(|| Error::Refused(whole.findings.clone()))?;
    let (own, progress) = (whole.only(chain), DeliveryProgress::of(whole, chain));
    let is_signable = landed.is_none() && inspection.workspace.policy().is_some();
    let result = if landed.is_none() { acceptable_result(inspection, slug)? } else { None };
    let lead_time = lead_time_of(inspection, chain)?;
    Ok(Dossier {
        code: result.as_ref().map(|result| result.code.to_string()),
        accept: result.filter(|_| !chain.is_accepted()).map(|result| result.accept_command()),
        outcome: own.outcome,
        landed,
        // The verdict on one delivery leaves out its receipt.
        findings: if own.findings.is_empty() { progress.next.iter().cloned().collect() } else { own.findings },
        warnings: own.warnings.into_iter().chain(lead_time.warning.clone()).collect(),
        progress,
        spec: delivery.spec.content.clone(),
        steps: chain.steps.clone(),
        assessment: gather_assessment(inspection, delivery, chain)?,
        provenance: provenance(inspection, chain, &lead_time)?,
        content: bound_content(inspection, delivery, &chain.change, room)?,
        other_paths: other_paths(inspection, delivery, chain),
        to_sign: if is_signable { phases_to_sign(inspection, chain)? } else { Vec::new() },
    })
}

/// The phases that lack a signature and that `approve` would take. An acceptance that is not met is judged on the
/// whole change and the newest review, so what is on offer is what `chain` shows.
fn phases_to_sign(inspection: &Inspection<'_>, chain: &Chain) -> Result<Vec<ToSign>> {
    let mut to_sign = Vec::new();
    for step in chain.steps.iter().filter(|step| !step.waiting_for.is_empty()) {
        let Stage::Approval(phase) = &step.stage else { continue };
        match ready_offer(inspection, &chain.slug, phase) {
            Ok(offer) => to_sign.push(ToSign::new(
                step.inherited_from.as_ref().unwrap_or(&chain.slug),
                offer.phase,
                offer.subject,
                &offer.objections,
            )),
            Err(Error::Refused(_)) => {}
            Err(error) => return Err(error),
        }
    }
    Ok(to_sign)
}

pub(super) fn other_paths(inspection: &Inspection<'_>, delivery: &Delivery, chain: &Chain) -> Vec<RepoPath> {
    let capabilities = delivery.requirements.iter().map(|edit| &edit.capability);
    let mut own: Vec<RepoPath> =
        capabilities.chain(&delivery.spec.content.capability).map(paths::living_spec).collect();
    own.extend([paths::spec(&chain.slug), paths::plan(&chain.slug)]);
    own.extend(delivery.signed_change.paths().cloned());
    own.sort();
    let is_other = |path: &&RepoPath| chain.change.get(path).is_none() && own.binary_search(path).is_err();
    inspection.candidate.branch.change.paths().filter(is_other).cloned().collect()
}

fn provenance(inspection: &Inspection<'_>, chain: &Chain, lead_time: &LeadTime) -> Result<DossierProvenance> {
    let now = inspection.workspace.now;
    let subjects = chain.steps.iter().filter_map(|step| {
        step.manifest.as_ref().map(|manifest| Subject { step: step.stage.clone(), subject: manifest.subject() })
    });
    Ok(DossierProvenance {
        made_at: now,
        head: inspection.tips.snapshot.is_none().then_some(inspection.tips.head),
        merge_base: inspection.candidate.branch.merge_base,
        tree: inspection.candidate.branch.tree,
        policy: inspection.loader.policy.map(|policy| PolicyUsed {
            repository: policy.repository.clone(),
            version: policy.version.clone(),
            sha256: policy.digest,
            pinned: inspection.workspace.trust.as_ref().is_some_and(|trust| trust.is_pinned),
        }),
        subjects: subjects.collect(),
        lead_time_seconds: lead_time.seconds,
    })
}
