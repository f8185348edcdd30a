//! Evidence with no key: a trusted workflow has GitHub attest the record's id, and stores the bundle beside it.

use std::{collections::HashSet, path::Path};

use serde_json::value::RawValue;

use super::client;
use crate::{
    findings::{Message, Remedy},
    gate::{Code, Finding, Stage, When},
    names::Digest,
    policy::Workflow,
    record::{Attestation, Draft, Evidence, MAX_RECORD_BYTES, Records, Sealed},
    workflow::{Error, Inspection, Result, attest::Options, files},
};

/// Runs that have passed every check of `attest`, as unsigned records.
pub struct Attestable(Vec<Sealed>);

impl Attestable {
    pub fn records(&self) -> &[Sealed] {
        &self.0
    }

    /// Their ids as `sha256sum` would list them, which is what `actions/attest` takes.
    pub fn checksums(&self) -> String {
        self.0.iter().map(|record| format!("{}  {}.evidence.json\n", record.id, record.delivery)).collect()
    }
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

impl Inspection<'_> {
    /// The same runs and options always give the same records.
    pub fn attestable(&mut self, options: &Options<'_>) -> Result<Attestable> {
        if self.workspace.require_policy()?.forge.as_ref().is_none_or(|forge| forge.workflow.is_none()) {
            return Err(Error::cannot("the policy has no [forge.workflow], so evidence needs a ci key"));
        }
        let seal = |run: Evidence| Ok(Draft::new(&Evidence { identity: None, ..run })?.seal(None)?);
        self.confirmed_runs(options)?.into_iter().map(seal).collect::<Result<_>>().map(Attestable)
    }

    /// The runs and their attestations, ready to store. It refuses unless the gate counts every one.
    pub fn attach_bundle(&mut self, runs: Attestable, path: &Path) -> Result<Vec<Sealed>> {
        let bundle: Box<RawValue> = serde_json::from_slice(&files::read(path, MAX_RECORD_BYTES)?)
            .map_err(|error| files::invalid(path, format!("it is not a Sigstore bundle: {error}")))?;
        let mut records = runs.0.clone();
        for run in &runs.0 {
            let attestation = Attestation { delivery: run.delivery.clone(), evidence: run.id, bundle: bundle.clone() };
            records.push(Draft::new(&attestation)?.seal(None)?);
        }
        records.iter().for_each(|record| self.assume(record));
        self.consult_forge(When::Now(self.workspace.now))?;
        let verdict = self.gate().judge()?;
        for run in &runs.0 {
            let step = verdict.chain(&run.delivery).and_then(|chain| chain.step(&Stage::Evidence));
            if step.is_none_or(|step| step.counted.iter().all(|signature| signature.record != run.id)) {
                let reasons = step.into_iter().flat_map(|step| &step.rejected).filter(|it| it.record == run.id);
                let finding = Finding::new(
                    Code::ProvenanceInvalid,
                    Stage::Evidence,
                    Message::BundleRejected,
                    Remedy::AttestInWorkflow,
                );
                return Err(finding
                    .of(&run.delivery)
                    .with_details(reasons.map(|it| Message::from(it.reason.clone())))
                    .into());
            }
        }
        Ok(records)
    }
}
