//! Taking an approval back. It needs no branch, so that nothing on one can stand in the way.

use std::collections::HashSet;

use crate::{
    documents::paths,
    findings::{Message, Remedy},
    gate::{Code, Files, Finding, Side},
    git::{Tips, Trees},
    load::{Reach, tips_to_note},
    names::{Digest, Identity, Phase, Slug},
    policy::Key,
    record::{Records, Withdrawal},
    workflow::{Error, Result, Target, Workspace, record_signer::confirm_identity},
};

pub struct DraftWithdrawal {
    pub withdrawal: Withdrawal,
    /// How many of the signer's approvals this clone knows of. Those that arrive later are cancelled too.
    pub approvals: usize,
    /// Whether the signer has an objection to the phase that nobody has overruled. A withdrawal does not end it.
    pub has_open_objection: bool,
}

/// A retired or revoked key can still withdraw.
pub fn draft_withdrawal(
    workspace: &Workspace,
    slug: &Slug,
    phase: &Phase,
    reason: &str,
    key: &Key,
    expected: Option<&Identity>,
) -> Result<DraftWithdrawal> {
    let policy = workspace.require_policy()?;
    let identity = match policy.enrolled(key) {
        Some(signer) => signer.identity.clone(),
        None => workspace.authorize(key, &[phase.kind().role()])?,
    };
    confirm_identity(&identity, expected)?;
    if reason.trim().is_empty() {
        return Err(Error::cannot("a withdrawal needs a --reason"));
    }
    let records = match phase {
        Phase::Ratification => records_of(workspace, slug)?,
        _ => records_of_known(workspace, slug)?,
    };
    let approvals = records.approvals.iter().map(|it| it.unverified());
    let ratifications = records.ratifications.iter().map(|it| (&Phase::Ratification, &it.unverified().identity));
    let signed = approvals.map(|it| (&it.phase, &it.identity)).chain(ratifications);
    let approvals = signed.filter(|it| *it == (phase, &identity)).count();
    if approvals == 0
        && let Some(parent) = inherited_from(workspace, slug, phase)
    {
        let message = Message::PhaseNotOwn { slug: slug.clone(), phase: phase.clone() };
        let finding = Finding::new(Code::IdDangling, phase, message, Remedy::WithdrawFromParent).of(slug);
        return Err(finding.with_command(format!("withdraw {parent} {phase} --reason TEXT")).into());
    }
    let withdrawal = Withdrawal {
        repository: policy.repository.clone(),
        delivery: slug.clone(),
        phase: phase.clone(),
        identity: identity.clone(),
        signed_at: workspace.now,
        reason: reason.into(),
        tips: tips_to_note(&workspace.repo, workspace.policy())?,
        nonce: nonce()?,
    };
    let overruled: HashSet<&Digest> = records.approvals.iter().flat_map(|it| &it.unverified().overrules).collect();
    let mut open = records.objections.iter().filter(|it| !overruled.contains(&it.id())).map(|it| it.unverified());
    let has_open_objection = open.any(|it| it.phase == *phase && it.identity == identity);
    Ok(DraftWithdrawal { withdrawal, approvals, has_open_objection })
}

fn records_of(workspace: &Workspace, slug: &Slug) -> Result<Records> {
    let mut ledger = workspace.loader()?.records(workspace.repo.objects(), [slug], Reach::SinceApprovals)?.ledger;
    Ok(ledger.remove(slug).unwrap_or_default())
}

/// Refuses a delivery that this clone does not know: a mistyped name would look like success, and stop nothing.
pub(super) fn records_of_known(workspace: &Workspace, slug: &Slug) -> Result<Records> {
    let records = records_of(workspace, slug)?;
    let is_on_a_branch = || match workspace.locate(&Target::default(), slug) {
        Ok(found) => found.head.is_some(),
        Err(error) => matches!(error, Error::Refused(_)),
    };
    if records.approvals.is_empty() && records.evidence.is_empty() && !has_folder(workspace, slug) && !is_on_a_branch()
    {
        let message = Message::DeliveryUnknown { slug: slug.clone() };
        let finding = Finding::new(Code::DeliveryUnknown, slug, message, Remedy::CheckNameOrFetch);
        return Err(finding.with_command("sync").into());
    }
    Ok(records)
}

/// To withdraw a phase that a part inherits would look like success, and stop nothing.
fn inherited_from(workspace: &Workspace, slug: &Slug, phase: &Phase) -> Option<Slug> {
    let target = workspace.locate(&Target::default(), slug).ok()?;
    let (base, head) =
        (workspace.base(&target).ok()?, workspace.repo.resolve(target.head.as_deref().unwrap_or("HEAD")).ok()?);
    let (candidate, _) =
        workspace.loader().ok()?.candidate(workspace.repo.objects(), Tips { base, head, snapshot: None }).ok()?;
    Some(candidate.delivery(slug)?.inherits(phase)?.slug.clone())
}

pub(crate) fn nonce() -> Result<Digest> {
    let mut bytes = [0; 32];
    getrandom::fill(&mut bytes).map_err(Error::cannot)?;
    Ok(Digest::of(bytes))
}

fn has_folder(workspace: &Workspace, slug: &Slug) -> bool {
    let objects = workspace.repo.objects();
    let Ok(head) = workspace.repo.resolve("HEAD").and_then(|head| objects.commit(head)) else { return false };
    Trees::single(objects.clone(), head.id, head.tree).exists(Side::Head, &paths::delivery(slug)) == Ok(true)
}
