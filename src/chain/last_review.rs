//! The last review of a delivery, and the version that it was made of.
//!
//! A review names only the digest of what it saw. So versions are tried until the gate gives one that digest: the one that
//! this clone noted, the branch's commits, and those that were tested or signed. None of these hints needs to be believed.

use std::{cmp::Reverse, collections::HashSet, path::PathBuf};

use super::review::{reviews_of, standing_reviews};
use crate::{
    documents::paths,
    gate::{Branch, Code, Delivery, Gate, Side, Stage},
    git::Tips,
    names::{Digest, GitId, Slug},
    record::{Records, Reviewed},
    workflow::{Inspection, Result, files},
};

/// How many commits are tried, and how many runs and approvals.
const MOST_TRIED: usize = 50;
const MAX_NOTE_BYTES: usize = 200;

/// A delivery as it was when it was reviewed.
pub struct ReviewedVersion {
    pub delivery: Delivery,
    pub tree: GitId,
    /// The review had to be isolated, and was not.
    pub lacked_isolation: bool,
}

/// The newest review that no other replaces. `None` if there is one of `subject` already.
pub fn last_review<'a>(inspection: &'a Inspection<'_>, slug: &Slug, subject: Digest) -> Option<&'a Reviewed> {
    if reviews_of(inspection, slug).any(|record| record.unverified().review.subject == subject) {
        return None;
    }
    let standing = standing_reviews(inspection, slug).into_iter();
    standing.max_by_key(|record| (record.unverified().recorded_at, record.id())).map(|record| record.unverified())
}

/// Notes what is being reviewed, so that it can be found after an amend or a rebase. Work that is not committed goes
/// into the object store, as it would with `git add`.
pub fn note_reviewed(inspection: &Inspection<'_>, slug: &Slug) -> Result<()> {
    let (head, Branch { tree, merge_base, .. }) = (inspection.tips.head, &inspection.candidate.branch);
    inspection.workspace.repo.copy_tree(inspection.trees.objects(), *tree)?;
    files::write(&note_of(inspection, slug), format!("{head} {tree} {merge_base}").as_bytes())
}

/// `None` if this clone does not have it.
pub fn version_of(inspection: &Inspection<'_>, reviewed: &Reviewed) -> Option<ReviewedVersion> {
    let slug = &reviewed.delivery;
    let is_lanes = inspection.candidate.in_lane().is_some();
    let holds = |tree| is_lanes || inspection.trees.find(tree, &paths::spec(slug)).is_ok_and(|found| found.is_some());
    let commits = inspection.trees.objects().first_parents(inspection.tips.head).map_while(|commit| commit.ok());
    let commits = commits.take(MOST_TRIED).take_while(|commit| holds(commit.tree));
    let commits = commits.map(|commit| Tips { head: commit.id, snapshot: None, ..inspection.tips });
    let cited = inspection.records.ledger.get(slug).map(|records| cited_by(inspection, records)).unwrap_or_default();
    let mut tried = HashSet::new();
    let hints = noted(inspection, slug).into_iter().chain(commits).chain(cited);
    // A version is tried on the base that it was seen on too, which may be a stacked parent that was squashed since.
    let hints = hints.flat_map(|tips| [Tips { base: inspection.tips.base, ..tips }, tips]);
    hints.filter(|it| tried.insert((it.base, it.head, it.snapshot))).find_map(|it| version_at(inspection, it, reviewed))
}

fn noted(inspection: &Inspection<'_>, slug: &Slug) -> Option<Tips> {
    let note = String::from_utf8(files::read(&note_of(inspection, slug), MAX_NOTE_BYTES).ok()?).ok()?;
    let mut ids = note.split(' ').map_while(|id| id.parse().ok());
    Some(Tips { head: ids.next()?, snapshot: ids.next(), base: ids.next().unwrap_or(inspection.tips.base) })
}

/// Newest first. A run names only its tree, so that is tried on the merge bases that the records know.
fn cited_by(inspection: &Inspection<'_>, records: &Records) -> Vec<Tips> {
    let approvals = records.approvals.iter().map(|record| record.unverified());
    let mut merge_bases = vec![inspection.candidate.branch.merge_base];
    merge_bases.extend(approvals.clone().max_by_key(|it| it.signed_at).map(|it| it.merge_base));
    let signed = approvals
        .filter_map(|it| Some((Some(it.signed_at), Tips { base: it.merge_base, head: it.head?, snapshot: None })));
    let tested = records.evidence.iter().map(|record| record.unverified()).flat_map(|run| {
        let at = run.commands.first().map(|command| command.started_at);
        merge_bases.iter().map(move |&base| (at, Tips { base, head: base, snapshot: Some(run.tree) }))
    });
    let mut cited: Vec<_> = signed.chain(tested).collect();
    cited.sort_by_key(|(at, _)| Reverse(*at));
    cited.into_iter().take(MOST_TRIED).map(|(_, hint)| hint).collect()
}

/// A commit that was rewritten may have been pruned, so failing to read it is no error.
fn version_at(inspection: &Inspection<'_>, tips: Tips, reviewed: &Reviewed) -> Option<ReviewedVersion> {
    let (candidate, trees) = inspection.loader.candidate(inspection.trees.objects(), tips).ok()?;
    let delivery = candidate.delivery(&reviewed.delivery)?;
    let chain = Gate { candidate: &candidate, files: &*trees, ..inspection.gate() }.offer(delivery).ok()?;
    let step = chain.step(&Stage::Review)?;
    (step.manifest.as_ref()?.subject() == reviewed.review.subject).then(|| ReviewedVersion {
        delivery: delivery.clone(),
        tree: trees.root(Side::Head),
        lacked_isolation: step.faults.iter().any(|fault| fault.code == Code::ReviewNotIsolated),
    })
}

fn note_of(inspection: &Inspection<'_>, slug: &Slug) -> PathBuf {
    inspection.workspace.repo.shared_dir().join("reviewed").join(slug.as_str())
}
