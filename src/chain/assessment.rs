//! Gathering what the tests and the review say, from the records that the gate counted.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, HashMap, hash_map},
};

use bstr::ByteSlice;

use crate::{
    documents::MAX_DOCUMENT_BYTES,
    gate::{Chain, Delivery, Files, Node, Pointed, Side, Stage},
    names::{Id, Phase, RepoPath},
    pages::assessment::{Assessment, CountedRun, Exception, RecordedReview, Row, Titled},
    record::{Approval, Evidence, Records},
    text::escape::decoded,
    workflow::{Inspection, Result},
};

/// How much of a line that a review points at is quoted.
const LONGEST_QUOTE: usize = 200;

pub(super) fn gather_assessment(inspection: &Inspection<'_>, delivery: &Delivery, chain: &Chain) -> Result<Assessment> {
    let none = Records::default();
    let records = inspection.records.ledger.get(&chain.slug).unwrap_or(&none);
    let first_counted = |stage| Some(chain.step(&stage)?.counted.first()?.record);

    let mut reviews: Vec<RecordedReview> = (records.reviews.iter())
        .filter(|it| !it.unverified().is_empty())
        .map(|it| RecordedReview {
            record: it.id(),
            recorded_at: it.unverified().recorded_at,
            review: it.unverified().review.clone(),
        })
        .collect();
    reviews.sort_by_key(|recorded| (Reverse(recorded.recorded_at), recorded.record));
    reviews.dedup_by_key(|recorded| recorded.record);
    let standing = reviews.iter().position(|recorded| Some(recorded.record) == first_counted(Stage::Review));
    let review = standing.map(|at| reviews.remove(at));

    let run = records.evidence.iter().find(|record| Some(record.id()) == first_counted(Stage::Evidence));
    let run = run.map(|record| {
        let Evidence { run_url, commands, totals, strength, .. } = record.unverified();
        CountedRun {
            record: record.id(),
            url: run_url.clone(),
            commands: commands.clone(),
            totals: *totals,
            strength: strength.clone(),
        }
    });
    let exceptions = records.approvals.iter().filter_map(|record| match record.unverified() {
        Approval { phase: Phase::Exception(id), identity, terms: Some(terms), .. }
            if chain.records().any(|counted| counted == record.id()) =>
        {
            Some(Exception { finding: id.clone(), identity: identity.clone(), terms: terms.clone() })
        }
        _ => None,
    });
    let criteria = criterion_rows(inspection, delivery, chain, review.as_ref())?;
    let acceptance = chain.step(&Stage::Approval(Phase::Acceptance));
    let (carried, same_edits) = acceptance.map(|it| (it.carried.clone(), it.same_edits.clone())).unwrap_or_default();
    Ok(Assessment {
        carried,
        same_edits,
        criteria,
        run,
        review,
        replaced_reviews: reviews,
        exceptions: exceptions.collect(),
    })
}

fn criterion_rows(
    inspection: &Inspection<'_>,
    delivery: &Delivery,
    chain: &Chain,
    review: Option<&RecordedReview>,
) -> Result<Vec<Row>> {
    let named = |id: &Id, title: &str| Titled { id: id.clone(), title: title.into() };
    let mut tasks: BTreeMap<&Id, Vec<Titled>> = BTreeMap::new();
    for task in delivery.plan.iter().flat_map(|plan| &plan.content.tasks) {
        for criterion in task.tests.iter().chain(&task.manual) {
            tasks.entry(criterion).or_default().push(named(&task.id, &task.title));
        }
    }
    let verdicts: BTreeMap<_, _> =
        review.iter().flat_map(|it| &it.review.verdicts).map(|verdict| (&verdict.criterion, verdict)).collect();
    let mut files = HashMap::new();
    let mut rows = Vec::new();
    // A delivery that has landed may have been judged on an earlier reading of its sources.
    let mut results: HashMap<&Id, Vec<_>> = HashMap::new();
    chain.criteria.iter().rev().for_each(|result| results.entry(&result.id).or_default().push(result));
    for (requirement, criterion) in delivery.criteria() {
        let Some(result) = results.get_mut(&criterion.id).and_then(Vec::pop) else { continue };
        rows.push(Row {
            requirement: named(&requirement.id, &requirement.title),
            criterion: named(&criterion.id, &criterion.title),
            manual: criterion.manual,
            tasks: tasks.remove(&criterion.id).unwrap_or_default(),
            tests: result.tests.clone(),
            verdict: verdicts.get(&criterion.id).map(|&verdict| verdict.clone()),
            pointer: result.pointer.clone(),
            pointed_line: match &result.pointer {
                Some(Pointed::Line { path, line }) => quote_line(inspection, path, *line, &mut files)?,
                _ => None,
            },
        });
    }
    Ok(rows)
}

fn quote_line(
    inspection: &Inspection<'_>,
    path: &RepoPath,
    line: usize,
    files: &mut HashMap<RepoPath, Node>,
) -> Result<Option<String>> {
    let node = match files.entry(path.clone()) {
        hash_map::Entry::Occupied(known) => known.into_mut(),
        hash_map::Entry::Vacant(new) => new.insert(inspection.trees.read(Side::Head, path, MAX_DOCUMENT_BYTES)?),
    };
    let (Node::File(bytes) | Node::Executable(bytes)) = node else { return Ok(None) };
    let text = bytes.lines().nth(line.saturating_sub(1)).map(|line| decoded(line.trim_ascii()));
    Ok(text.map(|text| if text.chars().count() > LONGEST_QUOTE { format!("{text:.LONGEST_QUOTE$}…") } else { text }))
}
