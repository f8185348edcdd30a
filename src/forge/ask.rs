//! Asking the forge, just before a verdict. This fetches and verifies; what counts is for the gate to say.

use std::collections::HashSet;

use super::{client, pull_requests::PullRequestFetcher};
use crate::{
    gate::{Ledger, When},
    names::{Digest, GitId, Slug},
    policy::Workflow,
    record::{Attestation, Records},
    workflow::{Result, Workspace},
};

/// Adds what the forge says now to the records, unless they have it already. `commit_of` gives a commit by which
/// the forge can find a delivery's pull request.
pub(crate) fn ask_forge(
    workspace: &Workspace,
    ledger: &mut Ledger,
    when: When,
    commit_of: impl Fn(&Slug) -> Option<GitId>,
) -> Result<()> {
    let Some((policy, forge)) = workspace.policy().and_then(|it| Some((it, it.forge.as_ref()?))) else { return Ok(()) };
    let mut reading = PullRequestFetcher::new(policy, forge, &workspace.forge, when);
    for (slug, records) in ledger {
        reading.add_to(slug, records, commit_of(slug))?;
        verify_attestations(workspace, records)?;
    }
    Ok(())
}

/// It needs no network.
pub(crate) fn verify_attestations(workspace: &Workspace, records: &mut Records) -> Result<()> {
    let workflow = workspace.policy().and_then(|policy| policy.forge.as_ref()?.workflow.as_ref());
    workflow.map_or(Ok(()), |workflow| verify_all(workflow, records))
}

/// Verifies each bundle that is filed under one of the unsigned runs.
pub(super) fn verify_all(workflow: &Workflow, records: &mut Records) -> Result<()> {
    let unsigned: HashSet<Digest> =
        records.evidence.iter().filter(|run| run.verified().is_none()).map(|run| run.id()).collect();
    let claims = records.attestations.iter().map(|record| record.claims());
    let all: Vec<&Attestation> = claims.filter(|it| unsigned.contains(&it.evidence)).collect();
    if all.len() > records.live.attested.len() {
        records.live.attested = all.iter().map(|it| it.evidence).zip(client::verify(workflow, &all)?).collect();
    }
    Ok(())
}
