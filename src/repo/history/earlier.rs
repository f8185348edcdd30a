//! Comparing a branch's reverts and archives with what their deliveries landed.

use std::collections::BTreeMap;

use bstr::ByteSlice;

use super::{
    AuditStep, Landing, Shape,
    auditor::{Auditor, Purpose, tips},
};
use crate::{
    Result,
    documents::Kind,
    findings::Detail,
    gate::{Archiving, AsLanded, Candidate, Delivery, Outcome, Undoing, Unreadable},
    git::Trees,
    load::Loader,
    names::Slug,
};

/// Fills in what a candidate can learn only from an audit of an earlier delivery.
pub(crate) fn compare_with_landed(loader: &Loader<'_>, candidate: &mut Candidate, trees: &Trees) -> Result<()> {
    candidate.undoings = compare_reverts(loader, candidate, trees)?;
    compare_archives(loader, candidate, trees)
}

/// Only a revert's lane depends on the answer, so without such a lane nothing is read.
fn compare_reverts(loader: &Loader<'_>, candidate: &Candidate, trees: &Trees) -> Result<BTreeMap<Slug, Undoing>> {
    let has_lane = loader.policy.is_some_and(|policy| policy.lanes.iter().any(|lane| lane.kind == Kind::Revert));
    let mut undoings = BTreeMap::new();
    for (revert, of) in candidate.reverts().filter(|_| has_lane) {
        // A merge commit shows what it landed. The ends of any other step are known only from its acceptance.
        let is_known = |step: &AuditStep| step.is_accepted() || step.shape == Shape::Merge;
        let undoing =
            with_landing(loader, candidate, trees, of, is_known, |it, _, _| Undoing::compare(revert, trees, it))?;
        undoings.extend(undoing.map(|undoing| (revert.slug.clone(), undoing)));
    }
    Ok(undoings)
}

/// A delivery usually has its change's name. Only where that fails is every delivery opened.
fn compare_archives(loader: &Loader<'_>, candidate: &mut Candidate, trees: &Trees) -> Result<()> {
    let changes = candidate.archived_changes(trees)?;
    let names = changes.iter().map(|change| change.path().file_name().to_str_lossy());
    let has_passed = |step: &AuditStep| matches!(step.outcome, Outcome::Verified | Outcome::Accepted);
    let compare = |landed: &AsLanded<'_>, step: &AuditStep, landing: &Landing| {
        Archiving::compare(landed, &landing.steps, step.policy.as_deref().or(loader.policy), step.base, trees)
    };
    let (mut found, mut tried) = (BTreeMap::new(), Vec::new());
    for prefix in names.chain(["".into()]) {
        let is_done = |found: &BTreeMap<_, _>, change: &_| found.get(change).is_some_and(std::result::Result::is_ok);
        if changes.iter().all(|change| is_done(&found, change)) {
            break;
        }
        for (slug, change) in Delivery::made_from_folders(&prefix, trees)? {
            if changes.contains(&change) && !is_done(&found, &change) && !tried.contains(&slug) {
                found
                    .extend(with_landing(loader, candidate, trees, &slug, has_passed, compare)?.map(|it| (change, it)));
                tried.push(slug);
            }
        }
    }
    for change in changes {
        let unsigned = Err(Detail::ArchiveUnsigned { folder: change.path().clone() });
        candidate.archivings.push(found.remove(&change).unwrap_or(unsigned));
    }
    Ok(())
}

/// Gives `compare` a delivery as it landed before the candidate was cut. `None` unless that was in a step that `is_fit`.
fn with_landing<T>(
    loader: &Loader<'_>,
    candidate: &Candidate,
    trees: &Trees,
    slug: &Slug,
    is_fit: impl Fn(&AuditStep) -> bool,
    compare: impl Fn(&AsLanded<'_>, &AuditStep, &Landing) -> std::result::Result<T, Unreadable>,
) -> Result<Option<T>> {
    let (objects, base) = (trees.objects(), candidate.branch.merge_base);
    let mut auditor = Auditor::new(loader, objects, vec![base], Purpose::Audit, base, take_on_trust, &|_, _| ())?;
    let Some(step) = auditor.landing_step(slug, base)?.filter(is_fit) else { return Ok(None) };
    let (then, files) = loader.candidate(objects, tips(step.base, step.head))?;
    let Some((delivery, landing)) = then.delivery(slug).zip(step.deliveries.iter().find(|it| it.slug == *slug)) else {
        return Ok(None);
    };
    Ok(Some(compare(&AsLanded { delivery, change: &landing.change, files: &*files }, &step, landing)?))
}

/// The search for one step's ends passes over other reverts. To compare those too would be a search for each.
fn take_on_trust(_: &Loader<'_>, candidate: &mut Candidate, _: &Trees) -> Result<()> {
    let trusted =
        candidate.reverts().map(|(it, _)| (it.slug.clone(), Undoing::taken_on_trust(&candidate.branch.change)));
    candidate.undoings = trusted.collect();
    Ok(())
}
