//! A pilot: observations of deliveries made with and without Countersign, kept as one small file each.

use std::{fmt::Display, path::PathBuf};

use schemars::JsonSchema;
use serde::Serialize;

use super::page::{Amount, Cohort, Observation, PilotReport};
use crate::{
    chain::lead_time::began_at,
    gate::could_count,
    names::Slug,
    workflow::{Error, Result, Target, Workspace, files},
};

const PROTOCOL: &str = "protocol.md";
const MAX_OBSERVATION_BYTES: usize = 1 << 20;

pub struct Pilot {
    name: Slug,
    folder: PathBuf,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct RecordedObservation {
    pub file: PathBuf,
    pub observation: Observation,
}

/// By default it is in the git directory, where it is no part of any change.
pub fn open_pilot(workspace: &Workspace, name: Slug, parent: Option<PathBuf>) -> Pilot {
    Pilot { folder: parent.unwrap_or_else(|| workspace.repo.shared_dir().join("pilots")).join(name.as_str()), name }
}

/// From the start of a delivery to the first receipt for its accepted change. Under a policy, that must be signed.
pub fn hours_to_receipt(workspace: &Workspace, slug: &Slug, target: &Target) -> Result<Option<Amount>> {
    let mut inspection = match workspace.landed(slug, target)? {
        Some(landed) => landed.inspection,
        None => workspace.inspect(target)?,
    };
    let verdict = inspection.verdict()?;
    let Some(chain) = verdict.chain(slug).filter(|chain| chain.is_accepted()) else { return Ok(None) };
    let receipts = inspection.records.ledger.get(slug).into_iter().flat_map(|records| &records.receipts);
    let believed = receipts.filter(|record| could_count(workspace.policy(), record)).map(|record| record.unverified());
    let change = chain.change.digest();
    let delivered = believed.filter(|it| it.delivered.change == change).map(|it| it.time_verified).min();
    let seconds = delivered.zip(began_at(&inspection, chain)?).map(|(ended, began)| ended.unix() - began.unix());
    Ok(seconds.and_then(|seconds| Amount::try_from(seconds as f64 / 3600.0).ok()))
}

impl Pilot {
    /// Returns the protocol's path. One that exists is kept.
    pub fn start(&self) -> Result<PathBuf> {
        let path = self.folder.join(PROTOCOL);
        files::create(&path, include_bytes!("protocol.md")).map(|_| path)
    }

    /// Adds to what is known of a delivery. A known value changes only with `replace`. `from_receipt` is asked for the
    /// lead time of a Countersign delivery that has none.
    pub fn record(
        &self,
        new: Observation,
        replace: bool,
        from_receipt: impl FnOnce(&Slug) -> Result<Option<Amount>>,
    ) -> Result<RecordedObservation> {
        self.refuse_unstarted()?;
        let _lock = files::lock_folder_of(&self.folder.join(PROTOCOL))?;
        let file = self.folder.join(format!("{}.json", new.delivery));
        let mut observation = if file.exists() { merged(read(&file)?, new, replace)? } else { new };
        if observation.cohort == Cohort::Countersign && observation.lead_hours.is_none() {
            observation.lead_hours = from_receipt(&observation.delivery)?;
            observation.lead_from_receipt = observation.lead_hours.is_some();
        }
        observation.check().map_err(Error::cannot)?;
        files::write(&file, (serde_json::to_string_pretty(&observation).map_err(Error::cannot)? + "\n").as_bytes())?;
        Ok(RecordedObservation { file, observation })
    }

    pub fn report(&self) -> Result<PilotReport> {
        self.refuse_unstarted()?;
        let mut observations = Vec::new();
        for entry in walkdir::WalkDir::new(&self.folder).max_depth(1).sort_by_file_name() {
            let path = entry.map_err(Error::cannot)?.into_path();
            if path.extension().is_some_and(|extension| extension == "json") && !path.is_dir() {
                observations.push(read(&path)?);
            }
        }
        Ok(PilotReport::of(self.name.clone(), observations))
    }

    fn refuse_unstarted(&self) -> Result<()> {
        if self.folder.join(PROTOCOL).exists() {
            return Ok(());
        }
        Err(files::invalid(&self.folder, format!("there is no pilot here: run `countersign pilot init {}`", self.name)))
    }
}

fn read(path: &std::path::Path) -> Result<Observation> {
    let bytes = files::read(path, MAX_OBSERVATION_BYTES)?;
    let text = encoding_rs::UTF_8.decode(&bytes).0;
    let observation: Observation = serde_json::from_str(&text).map_err(|error| files::invalid(path, error))?;
    observation.check().map_err(|cause| files::invalid(path, cause))?;
    // A copy under another name would be counted twice.
    if path.file_stem().is_none_or(|stem| stem != observation.delivery.as_str()) {
        return Err(files::invalid(path, format!("it must be named {}.json", observation.delivery)));
    }
    Ok(observation)
}

fn merged(old: Observation, new: Observation, replace: bool) -> Result<Observation> {
    let mut clashes = Vec::new();
    let cohort = newer("--cohort", Some(old.cohort), Some(new.cohort), &mut clashes).unwrap_or(new.cohort);
    let observation = Observation {
        delivery: new.delivery,
        cohort,
        lead_from_receipt: old.lead_from_receipt && new.lead_hours.is_none(),
        lead_hours: newer("--lead-hours", old.lead_hours, new.lead_hours, &mut clashes),
        human_review_minutes: newer(
            "--human-review-minutes",
            old.human_review_minutes,
            new.human_review_minutes,
            &mut clashes,
        ),
        rework_minutes: newer("--rework-minutes", old.rework_minutes, new.rework_minutes, &mut clashes),
        escaped_defects: newer("--escaped-defects", old.escaped_defects, new.escaped_defects, &mut clashes),
        observation_days: newer("--observation-days", old.observation_days, new.observation_days, &mut clashes),
        criteria_total: newer("--criteria-total", old.criteria_total, new.criteria_total, &mut clashes),
        criteria_tested: newer("--criteria-tested", old.criteria_tested, new.criteria_tested, &mut clashes),
        source: newer("--source", old.source, new.source, &mut clashes),
        collector: newer("--collector", old.collector, new.collector, &mut clashes),
    };
    if replace || clashes.is_empty() {
        return Ok(observation);
    }
    Err(Error::cannot(format!("{} is recorded with {}: pass --replace", observation.delivery, clashes.join(", "))))
}

fn newer<T: PartialEq + Display>(option: &str, old: Option<T>, new: Option<T>, clashes: &mut Vec<String>) -> Option<T> {
    let clash = old.as_ref().zip(new.as_ref()).filter(|(old, new)| old != new);
    clashes.extend(clash.map(|(old, _)| format!("{option} {old}")));
    new.or(old)
}
