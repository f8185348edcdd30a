//! Evidence with no key: a trusted workflow has GitHub attest the record's id, and stores the bundle beside it.

use std::path::Path;

use serde_json::value::RawValue;

use super::attest::{AttestOptions, confirmed_runs};
use crate::{
    findings::{Message, Remedy},
    gate::{Code, Finding, Stage},
    record::{Attestation, Draft, Evidence, MAX_RECORD_BYTES, Sealed},
    workflow::{Error, Inspection, Result, files},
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

/// The same runs and options always give the same records.
pub fn attestable_runs(inspection: &mut Inspection<'_>, options: &AttestOptions<'_>) -> Result<Attestable> {
    if inspection.workspace.require_policy()?.forge.as_ref().is_none_or(|forge| forge.workflow.is_none()) {
        return Err(Error::cannot("the policy has no [forge.workflow], so evidence needs a ci key"));
    }
    let seal = |run: Evidence| Ok(Draft::new(&Evidence { identity: None, ..run })?.seal(None)?);
    confirmed_runs(inspection, options)?.into_iter().map(seal).collect::<Result<_>>().map(Attestable)
}

/// The runs and their attestations, ready to store. It refuses unless the gate counts every one.
pub fn attach_bundle(inspection: &mut Inspection<'_>, runs: Attestable, path: &Path) -> Result<Vec<Sealed>> {
    let bundle: Box<RawValue> = serde_json::from_slice(&files::read(path, MAX_RECORD_BYTES)?)
        .map_err(|error| files::invalid(path, format!("it is not a Sigstore bundle: {error}")))?;
    let mut records = runs.0.clone();
    for run in &runs.0 {
        let attestation = Attestation { delivery: run.delivery.clone(), evidence: run.id, bundle: bundle.clone() };
        records.push(Draft::new(&attestation)?.seal(None)?);
    }
    records.iter().for_each(|record| inspection.records.assume(record));
    inspection.consult_forge()?;
    let verdict = inspection.gate().judge()?;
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
