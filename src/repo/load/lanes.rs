//! Telling which open branches are a named lane's, which no folder shows.

use std::collections::HashSet;

use super::{candidate::read_candidate, sole_merge_base};
use crate::{
    Result,
    gate::may_fit_a_lane,
    git::{Objects, Tips},
    names::{GitId, Slug},
    policy::Policy,
};

/// The slug of the lane's delivery that `head` would land on `base`. No file is read unless the paths fit a lane.
pub(super) fn open_lane_slug(objects: &Objects, policy: &Policy, base: GitId, head: GitId) -> Result<Option<Slug>> {
    let [merge_base] = objects.divergence(&[head], &[base])?.merge_bases(objects)?[..] else { return Ok(None) };
    let differences = objects.diff(objects.commit(merge_base)?.tree, objects.commit(head)?.tree)?;
    if !may_fit_a_lane(policy, differences.iter().map(|difference| &difference.path)) {
        return Ok(None);
    }
    let (branch, trees) = sole_merge_base(objects, Tips { base, head, snapshot: None }, &[])?;
    let candidate = read_candidate(Some(policy), branch, &trees)?;
    let Some((delivery, lane)) = candidate.in_lane() else { return Ok(None) };
    // A branch that was squashed, and not deleted, still differs from its merge base.
    let has_landed =
        !candidate.branch.changed_on_base.is_empty() && lane.may_have_landed_since(&[merge_base], &*trees)?;
    Ok((!has_landed).then(|| delivery.slug.clone()))
}

/// The nearest open lane's branch whose tip is on the line from `base` to `head`, each in a stack being taken against
/// the one below it. `branch_at` gives the branch whose tip a commit is.
pub(super) fn lane_below<Branch>(
    objects: &Objects,
    policy: &Policy,
    [base, head]: [GitId; 2],
    branch_at: impl Fn(GitId) -> Option<Branch>,
) -> Result<Option<Branch>> {
    let own: HashSet<GitId> = objects.divergence(&[head], &[base])?.ours.iter().map(|commit| commit.id).collect();
    let line =
        objects.first_parents(head).map_while(|commit| commit.ok().map(|it| it.id).filter(|id| own.contains(id)));
    let tips: Vec<_> = line.skip(1).filter_map(|commit| Some((commit, branch_at(commit)?))).collect();
    let (mut base, mut nearest) = (base, None);
    for (tip, branch) in tips.into_iter().rev() {
        if open_lane_slug(objects, policy, base, tip)?.is_some() {
            (base, nearest) = (tip, Some(branch));
        }
    }
    Ok(nearest)
}
