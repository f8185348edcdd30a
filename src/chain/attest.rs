//! Signing a run. It runs nothing and needs no checkout, and it believes as little of the run as it can: the tree, the
//! plan and the outcome of the tests are all worked out again. Where the file came from is for CI's wiring to ensure.

use std::path::PathBuf;

use super::{
    join_parts,
    run_outcome::{conclude, plan_subject},
    runs::{self, Run, invalid_run},
};
use crate::{
    findings::{Message, Remedy},
    gate::{Code, Delivery, Finding, Stage, Verdict, strength_rule},
    names::{Identity, Role, Slug},
    record::{Evidence, Sealed},
    tools::strength::baseline,
    workflow::{Error, Inspection, RecordSigner, Result, record_signer::confirm_identity, refuse_if_any},
};

pub struct AttestOptions<'a> {
    /// By default, every delivery that the branch claims.
    pub slug: Option<&'a Slug>,
    /// What `verify --out` wrote, for the whole or for each part. By default, the latest run in this git directory.
    pub evidence: &'a [PathBuf],
    pub run_url: &'a str,
    pub identity: Option<&'a Identity>,
}

/// Signs all of the runs or none.
pub fn attest_runs(
    inspection: &mut Inspection<'_>,
    options: &AttestOptions<'_>,
    record_signer: &RecordSigner,
) -> Result<Vec<Sealed>> {
    let identity = inspection.workspace.authorize(record_signer.public(), &[Role::Ci])?;
    confirm_identity(&identity, options.identity)?;
    let attested = |run| Evidence { identity: Some(identity.clone()), ..run };
    confirmed_runs(inspection, options)?.into_iter().map(|run| record_signer.sign(&attested(run))).collect()
}

pub(super) fn confirmed_runs(inspection: &mut Inspection<'_>, options: &AttestOptions<'_>) -> Result<Vec<Evidence>> {
    inspection.workspace.refuse_unpinned()?;
    check_url(options.run_url)?;
    let offered = options.evidence.iter().map(|path| runs::read(path)).collect::<Result<Vec<_>>>()?.concat();
    let evidence = inspection.attempt(|inspection| confirm_runs(inspection, options, &offered))?;
    Ok(evidence.into_iter().map(|run| Evidence { run_url: Some(options.run_url.into()), ..run }).collect())
}

fn confirm_runs(inspection: &Inspection<'_>, options: &AttestOptions<'_>, offered: &[Run]) -> Result<Vec<Evidence>> {
    let deliveries = inspection.deliveries_to_test(options.slug)?;
    if let Some(run) = offered.iter().find(|run| inspection.candidate.delivery(&run.evidence.delivery).is_none()) {
        let slug = &run.evidence.delivery;
        return Err(invalid_run(slug, Message::RunUnclaimed { slug: slug.clone() }).into());
    }
    let verdict = inspection.gate().judge()?;
    let confirm = |delivery: &Delivery| {
        let slug = &delivery.slug;
        let latest = runs::latest_path(&inspection.workspace.repo.private_dir(), slug);
        let found = match options.evidence {
            [] if latest.exists() => runs::read(&latest)?,
            _ => offered.iter().filter(|run| run.evidence.delivery == *slug).cloned().collect(),
        };
        if found.is_empty() {
            let finding = Finding::new(Code::EvidenceMissing, Stage::Evidence, Message::NoRunToAttest, Remedy::RunIt);
            return Err(finding.of(slug).with_command(format!("verify {slug}")).into());
        }
        confirm_run(inspection, delivery, &verdict, found)
    };
    deliveries.into_iter().map(confirm).collect()
}

fn confirm_run(
    inspection: &Inspection<'_>,
    delivery: &Delivery,
    verdict: &Verdict,
    parts: Vec<Run>,
) -> Result<Evidence> {
    let (slug, tree) = (&delivery.slug, inspection.candidate.branch.tree);
    let refuse = |code, message| Err(Finding { code, ..invalid_run(slug, message) }.into());
    let chain = verdict.chain(slug).ok_or_else(|| Error::Refused(verdict.findings.clone()))?;
    // The run names its plan, and so counts for nothing until that very plan is approved.
    let plan_subject = plan_subject(inspection, chain, false)?;
    if parts.iter().any(|run| run.evidence.plan_subject != plan_subject) {
        return refuse(Code::EvidenceStale, Message::RunOfOtherPlan);
    }
    if let Some(run) = parts.iter().find(|run| run.evidence.tree != tree) {
        return refuse(Code::EvidenceStale, Message::RunOnOtherTree { ran: run.evidence.tree, wanted: tree });
    }
    let plan = delivery.plan.clone()?.content;
    let mut run = join_parts::join(slug, &plan.commands, parts)?;
    for command in &run.evidence.commands {
        if let Err(cause) = run.attachments.open(command.log, |_| ()) {
            return refuse(Code::RunInvalid, Message::LogDamaged { command: command.command.clone(), cause });
        }
    }
    let stated = run.evidence.totals;
    refuse_if_any(conclude(inspection, delivery, &mut run))?;
    if !run.passed || stated != run.evidence.totals {
        return refuse(Code::EvidenceFailed, Message::RunNotPassed);
    }
    runs::check_reports(&plan.reports, &run.evidence.reports).map_err(|message| invalid_run(slug, *message))?;
    if runs::is_unfinished(&inspection.workspace.repo, slug, tree) {
        return refuse(Code::EvidenceFailed, Message::LatestRunFailed);
    }
    if let Some(strength) = &mut run.evidence.strength {
        let gate = strength_rule(inspection.workspace.policy(), &inspection.candidate.config).gate;
        strength.baseline = baseline::baseline(inspection, delivery, gate)?.map(baseline::grades);
    }
    let repository = inspection.workspace.require_policy()?.repository.clone();
    // A lane's run may be all that is signed, so it must be able to show that it came after the merge.
    let tips = if delivery.lane.is_some() { inspection.workspace.integration_tips()? } else { Vec::new() };
    Ok(Evidence { repository, change: chain.change.digest(), tips, ..run.evidence })
}

/// The address is stored for good and shown as a link, so it must be a web address, with no credentials in it.
fn check_url(url: &str) -> Result<()> {
    let rest = url.strip_prefix("https://").or_else(|| url.strip_prefix("http://")).unwrap_or_default();
    let host = rest.split(['/', '?', '#']).next().unwrap_or_default();
    if host.is_empty() || host.contains('@') || !url.bytes().all(|byte| byte.is_ascii_graphic()) {
        return Err(Error::cannot("--run-url must be an http or https address, with no user name, password or space"));
    }
    Ok(())
}
