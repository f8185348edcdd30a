//! Comparing each OpenSpec change that a branch archives with what its delivery landed.

use std::collections::BTreeMap;

use bstr::ByteSlice;

use super::{
    auditor::tips,
    reverts::landing_before,
    step::{AuditStep, Landing},
};
use crate::{
    Result,
    findings::Detail,
    gate::{Archiving, AsLanded, Candidate, Delivery, Outcome, Stage},
    git::Trees,
    load::Loader,
    names::Slug,
};

/// A delivery usually has its change's name. Only where that fails is every delivery opened.
pub(super) fn compare_archives(loader: &Loader<'_>, candidate: &mut Candidate, trees: &Trees) -> Result<()> {
    let changes = candidate.archived_changes(trees)?;
    let names = changes.iter().map(|change| change.path().file_name().to_str_lossy());
    let (mut found, mut tried) = (BTreeMap::new(), Vec::new());
    for prefix in names.chain(["".into()]) {
        let is_done = |found: &BTreeMap<_, _>, change: &_| found.get(change).is_some_and(std::result::Result::is_ok);
        if changes.iter().all(|change| is_done(&found, change)) {
            break;
        }
        for (slug, change) in Delivery::made_from_folders(&prefix, trees)? {
            if changes.contains(&change) && !is_done(&found, &change) && !tried.contains(&slug) {
                found.extend(compare(loader, candidate, trees, &slug)?.map(|outcome| (change, outcome)));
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

/// `None` unless the delivery passed as it landed.
fn compare(
    loader: &Loader<'_>,
    candidate: &Candidate,
    trees: &Trees,
    slug: &Slug,
) -> Result<Option<std::result::Result<Archiving, Detail>>> {
    let has_passed = |step: &AuditStep| matches!(step.outcome, Outcome::Verified | Outcome::Accepted);
    let Some(step) = landing_before(loader, candidate, trees, slug)?.filter(has_passed) else { return Ok(None) };
    let (then, files) = loader.candidate(trees.objects(), tips(step.base, step.head))?;
    let (Some(delivery), Some(Landing { change, signers, .. })) =
        (then.delivery(slug), step.deliveries.iter().find(|it| it.slug == *slug))
    else {
        return Ok(None);
    };
    let approvers = signers.iter().filter_map(|signer| match &signer.stage {
        Stage::Approval(phase) => Some((phase.kind(), signer.signature.identity.clone()?)),
        _ => None,
    });
    let landed = AsLanded { delivery, change, files: &*files };
    Ok(Some(Archiving::compare(
        &landed,
        approvers.collect(),
        step.policy.as_deref().or(loader.policy),
        step.base,
        trees,
    )?))
}
