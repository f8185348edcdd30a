//! Listing the ledger, with what the gate makes of each record.

use std::collections::{BTreeSet, HashMap};

use serde::Serialize;

use super::report::inspect_delivery;
use crate::{
    gate::{Chain, Code, Verdict},
    language::{Quoted, Worded, phrase, term},
    load::Reach,
    names::{Digest, Identity, Slug, Timestamp},
    pages::records::{Listed, RecordStatus},
    policy::Key,
    record::{Record, Records},
    say,
    workflow::{Error, Inspection, Result, Target, Workspace},
};

/// Fewer digits than this would too often name several records.
const SHORTEST_PREFIX: usize = 6;

type Judgement = (RecordStatus, Option<Code>, String);

/// The gate's word on the records of one delivery.
struct Judged<'a> {
    slug: &'a Slug,
    /// `None` if the delivery is not on the branch that was judged.
    by_record: Option<HashMap<Digest, Judgement>>,
    with_claims: bool,
}

/// Every record that the ledger holds or once held, of one delivery or of all. Those of the branch's deliveries
/// are judged, and so are those of a closed delivery that is named.
pub fn records(workspace: &Workspace, slug: Option<&Slug>, target: &Target) -> Result<Vec<Listed>> {
    list_records(workspace, slug, target, false)
}

/// The record whose id, or whose file's name, starts with `prefix`.
pub fn record(workspace: &Workspace, prefix: &str, target: &Target) -> Result<Listed> {
    let prefix = prefix.trim().to_ascii_lowercase();
    if prefix.len() < SHORTEST_PREFIX {
        return Err(Error::cannot(format!("give at least {SHORTEST_PREFIX} digits of the record's id")));
    }
    let is_named = |it: &Listed| {
        it.record.is_some_and(|id| id.to_string().starts_with(&prefix))
            || it.file.rsplit('/').next().is_some_and(|name| name.starts_with(&prefix))
    };
    let mut found: Vec<Listed> = records(workspace, None, target)?.into_iter().filter(is_named).collect();
    found.dedup_by_key(|it| it.record);
    let unknown = || Error::cannot(format!("no record is named {prefix}. `countersign ledger list` lists them"));
    match found.as_slice() {
        [] => Err(unknown()),
        [only] => {
            list_records(workspace, Some(&only.delivery), target, true)?.into_iter().find(is_named).ok_or_else(unknown)
        }
        _ => Err(Error::cannot(format!("several records start with {prefix}: give more digits"))),
    }
}

fn list_records(workspace: &Workspace, slug: Option<&Slug>, target: &Target, with_claims: bool) -> Result<Vec<Listed>> {
    let mut inspection = match slug {
        Some(slug) => inspect_delivery(workspace, slug, target)?.0,
        None => workspace.inspect(target)?,
    };
    let slugs = match slug {
        Some(slug) => BTreeSet::from([slug.clone()]),
        None => inspection
            .loader
            .ledger_tips
            .deliveries(&workspace.repo)?
            .into_iter()
            .chain(inspection.records.ledger.keys().cloned())
            .collect(),
    };
    inspection.read_whole_ledger()?;
    let others = slugs.iter().filter(|slug| !inspection.records.ledger.contains_key(slug));
    let others = inspection.loader.records(workspace.repo.objects(), others, Reach::Whole)?;
    inspection.records.ledger.extend(others.ledger);
    let verdict = inspection.verdict()?;
    let mut listed = Vec::new();
    for (slug, records) in inspection.records.ledger.iter().filter(|(slug, _)| slugs.contains(slug)) {
        let by_record = judgements(&inspection, &verdict, slug, records);
        listed.extend(Judged { slug, by_record, with_claims }.list(records));
    }
    Ok(listed)
}

fn judgements(
    inspection: &Inspection<'_>,
    verdict: &Verdict,
    slug: &Slug,
    records: &Records,
) -> Option<HashMap<Digest, Judgement>> {
    let Chain { steps, .. } = verdict.chain(slug)?;
    let mut judged = HashMap::new();
    for step in steps {
        let rejected = step
            .rejected
            .iter()
            .map(|it| (it.record, (RecordStatus::DoesNotCount, Some(it.code), it.reason.localized())));
        judged.extend(rejected);
        let reason = step.faults.first().map_or_else(
            || say!("ledger.stands-for", stage = term(&step.stage)),
            |fault| say!("ledger.stands-but-blocked", stage = term(&step.stage), fault = fault.message.localized()),
        );
        judged.extend(step.counted.iter().map(|it| (it.record, (RecordStatus::Counts, None, reason.clone()))));
    }
    for record in &records.withdrawals {
        let said = record.unverified();
        let judgement = if said.repository != inspection.workspace.repository_name() {
            (
                RecordStatus::DoesNotCount,
                Some(Code::RecordForeign),
                say!("ledger.foreign", repository = Quoted(said.repository.clone()).localized()),
            )
        } else if inspection.gate().is_by(record, &said.identity) {
            (RecordStatus::Counts, None, say!("ledger.cancels", phase = term(&said.phase), reason = said.reason))
        } else {
            (
                RecordStatus::DoesNotCount,
                Some(Code::SignerUnknown),
                say!("ledger.no-key-signed", identity = said.identity),
            )
        };
        judged.insert(record.id(), judgement);
    }
    let standing: BTreeSet<Digest> = steps.iter().flat_map(|step| &step.objections).map(|it| it.record).collect();
    for record in &records.objections {
        let said = record.unverified();
        let judgement = match inspection.gate().admit_objection(slug, record) {
            Ok(_) if !standing.contains(&record.id()) => continue,
            Ok(_) => {
                (RecordStatus::Counts, None, say!("objection.cancels", phase = term(&said.phase), reason = said.reason))
            }
            Err(why) => (RecordStatus::DoesNotCount, Some(why.code()), why.localized()),
        };
        // An unsigned copy has the same id.
        if judgement.0 == RecordStatus::Counts || !judged.contains_key(&record.id()) {
            judged.insert(record.id(), judgement);
        }
    }
    Some(judged)
}

impl Judged<'_> {
    fn list(&self, records: &Records) -> Vec<Listed> {
        let mut listed = Vec::new();
        listed
            .extend(self.each(&records.approvals, |it| (it.phase.to_string(), Some(&it.identity), Some(it.signed_at))));
        listed.extend(self.each(&records.evidence, |it| {
            ("evidence".into(), it.identity.as_ref(), it.commands.first().map(|command| command.started_at))
        }));
        listed.extend(self.each(&records.attestations, |_| ("attestation".into(), None, None)));
        listed.extend(self.each(&records.reviews, |it| ("review".into(), None, Some(it.recorded_at))));
        listed.extend(
            self.each(&records.withdrawals, |it| ("withdrawal".into(), Some(&it.identity), Some(it.signed_at))),
        );
        listed.extend(
            self.each(&records.receipts, |it| {
                ("receipt".into(), it.delivered.identity.as_ref(), Some(it.time_verified))
            }),
        );
        listed
            .extend(self.each(&records.objections, |it| ("objection".into(), Some(&it.identity), Some(it.signed_at))));
        listed.extend(
            self.each(&records.ratifications, |it| ("ratification".into(), Some(&it.identity), Some(it.signed_at))),
        );
        listed.sort_by_key(|it| it.at);
        listed.extend(records.junk.iter().map(|junk| Listed {
            record: None,
            file: junk.file.clone(),
            delivery: self.slug.clone(),
            kind: "junk".into(),
            identity: None,
            at: None,
            keys: Vec::new(),
            standing: RecordStatus::DoesNotCount,
            code: Some(Code::RecordDamaged),
            reason: junk.defect.localized(),
            claims: serde_json::Value::Null,
        }));
        listed
    }

    fn each<T: Serialize>(
        &self,
        records: &[Record<T>],
        describe: impl Fn(&T) -> (String, Option<&Identity>, Option<Timestamp>),
    ) -> impl Iterator<Item = Listed> {
        records.iter().map(move |record| {
            let (kind, identity, at) = describe(record.unverified());
            let (standing, code, reason) = match &self.by_record {
                None => (RecordStatus::NotJudged, None, phrase("ledger.not-on-branch").into()),
                Some(judged) => (judged.get(&record.id()).cloned())
                    .unwrap_or_else(|| (RecordStatus::DoesNotCount, None, phrase("ledger.no-step-calls").into())),
            };
            Listed {
                record: Some(record.id()),
                file: record.file().into(),
                delivery: self.slug.clone(),
                identity: identity.cloned(),
                keys: record.verified().iter().flat_map(|verified| verified.keys()).map(Key::fingerprint).collect(),
                claims: self
                    .with_claims
                    .then(|| serde_json::to_value(record.unverified()).ok())
                    .flatten()
                    .unwrap_or_default(),
                kind,
                at,
                standing,
                code,
                reason,
            }
        })
    }
}
