//! Comparing each revert that a branch claims with what its delivery landed.

use super::{
    AuditStep,
    auditor::{Auditor, Purpose, tips},
};
use crate::{
    Result,
    documents::Kind,
    gate::{AsLanded, Candidate, Undoing},
    git::Trees,
    load::Loader,
    names::Slug,
};

/// The step in which a delivery landed, before the candidate was cut.
pub(super) fn landing_before(
    loader: &Loader<'_>,
    candidate: &Candidate,
    trees: &Trees,
    slug: &Slug,
) -> Result<Option<AuditStep>> {
    let base = candidate.branch.merge_base;
    Auditor::new(loader, trees.objects(), vec![base], Purpose::Audit, base, take_on_trust, &|_, _| ())?
        .landing_step(slug, base)
}

/// Only a revert's lane depends on the answer, so without such a lane nothing is read.
pub(super) fn compare_reverts(loader: &Loader<'_>, candidate: &mut Candidate, trees: &Trees) -> Result<()> {
    if !loader.policy.is_some_and(|policy| policy.lanes.iter().any(|lane| lane.kind == Kind::Revert)) {
        return Ok(());
    }
    let (objects, mut undoings) = (trees.objects(), Vec::new());
    for (revert, of) in candidate.reverts() {
        // A merge commit shows what it landed. The ends of any other step are known only from its acceptance.
        let is_known = |step: &AuditStep| step.is_accepted() || step.shape == super::Shape::Merge;
        let Some(step) = landing_before(loader, candidate, trees, of)?.filter(is_known) else { continue };
        let (then, files) = loader.candidate(objects, tips(step.base, step.head))?;
        let (Some(delivery), Some(landing)) = (then.delivery(of), step.deliveries.iter().find(|it| it.slug == *of))
        else {
            continue;
        };
        let landed = AsLanded { delivery, change: &landing.change, files: &*files };
        undoings.push((revert.slug.clone(), Undoing::compare(revert, trees, &landed)?));
    }
    candidate.undoings.extend(undoings);
    Ok(())
}

/// The search for one step's ends passes over other reverts. To compare those too would be a search for each.
fn take_on_trust(_: &Loader<'_>, candidate: &mut Candidate, _: &Trees) -> Result<()> {
    let trusted =
        candidate.reverts().map(|(it, _)| (it.slug.clone(), Undoing::taken_on_trust(&candidate.branch.change)));
    candidate.undoings = trusted.collect();
    Ok(())
}
