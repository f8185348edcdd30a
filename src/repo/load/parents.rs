//! The approvals that a landed spec was given on the forge, which its parts inherit.
//!
//! A marker holds only a subject, and that subject bound how the spec changed the tree as it landed. So the landing is read
//! again. A wrong guess at where it began or ended matches no marker, and can only make a verdict block.

use std::collections::{BTreeMap, BTreeSet};

use super::Loader;
use crate::{
    Result,
    documents::paths,
    gate::{Candidate, Delivery, Ledger, MarkerReader, When},
    git::{self, Mainline, Objects, Tips, Trees},
    names::{GitId, Slug},
    policy::{ForgeApprovals, Policy},
};

/// How far the commits of a rebase-merge are sought, to either side of the one that added the spec's folder.
const MAX_SPEC_COMMITS: usize = 16;

/// For each landed spec, the ranges of commits that may have landed it.
pub(crate) type Landings = BTreeMap<Slug, Vec<Tips>>;

impl Loader<'_> {
    /// Adds what the forge says now of each parent: on the pull requests that its collected approvals cite, on its
    /// parts' own, and on the one that landed it.
    pub(crate) fn ask_about_parents(
        &self,
        objects: &Objects,
        base: GitId,
        candidate: &Candidate,
        ledger: &mut Ledger,
    ) -> Result<Landings> {
        let mut landings = Landings::new();
        let Some((policy, forge)) = self.policy.and_then(|it| Some((it, it.forge.as_ref()?))) else {
            return Ok(landings);
        };
        for (part, parent) in candidate.deliveries.iter().map(|it| (it, it.agreement())).filter(|(_, it)| it.is_closed)
        {
            let requests = ledger.get(&part.slug).into_iter().flat_map(|records| &records.live.requests);
            let mut numbers: BTreeSet<u64> = requests.map(|request| request.number).collect();
            let records = ledger.entry(parent.slug.clone()).or_default();
            if !records.live.trusts_collector {
                numbers.extend(super::pull_requests::cited(policy, records, When::Now(self.now)).0);
            }
            if forge.approvals == ForgeApprovals::Live && !landings.contains_key(&parent.slug) {
                // Where the history is not here, the approvals stay lacking.
                let (arrival, ranges) = landing_ranges(objects, base, parent).unwrap_or_default();
                if let Some(commit) = arrival {
                    numbers.extend(self.outside.pull_requests_of(commit, forge)?);
                }
                landings.insert(parent.slug.clone(), ranges);
            }
            numbers.retain(|&number| records.live.requests.iter().all(|request| request.number != number));
            for number in numbers {
                let mut request = self.outside.pull_request(number, policy, forge)?;
                request.remarks.retain(|remark| remark.marker.delivery == parent.slug);
                records.live.requests.push(request);
            }
        }
        Ok(landings)
    }

    /// Adds the approvals that the markers stood for as each parent landed.
    pub(crate) fn add_landed_approvals(
        &self,
        objects: &Objects,
        policy: &Policy,
        landings: &Landings,
        ledger: &mut Ledger,
    ) -> Result<()> {
        for (slug, ranges) in landings {
            let mut own = Ledger::from_iter(ledger.remove_entry(slug));
            let has_markers = own.values().flat_map(|it| &it.live.requests).any(|it| !it.remarks.is_empty());
            for &tips in ranges.iter().filter(|_| has_markers) {
                let (candidate, trees) = self.candidate(objects, tips)?;
                let when = When::Audited(self.now);
                MarkerReader { policy, candidate: &candidate, files: &*trees, when, is_queued: false }
                    .add_approvals(&mut own)?;
            }
            ledger.extend(own.remove_entry(slug));
        }
        Ok(())
    }
}

/// The commit that brought a spec's folder to the base, and each range around it that begins and ends with an edit of
/// the spec's files.
fn landing_ranges(objects: &Objects, base: GitId, spec: &Delivery) -> git::Result<(Option<GitId>, Vec<Tips>)> {
    let mut mainline = Mainline::of(objects, base);
    let Some(arrival) = mainline.arrival_of(&spec.slug)? else { return Ok(Default::default()) };
    let line = mainline.into_commits(arrival + MAX_SPEC_COMMITS + 2);
    let capabilities = spec.requirements.iter().map(|edit| &edit.capability).chain(&spec.spec.content.capability);
    let mut files: BTreeSet<_> = capabilities.map(paths::living_spec).collect();
    files.extend(spec.spec.content.sources.iter().cloned().chain([paths::delivery(&spec.slug)]));
    files.extend(spec.folder.iter().map(|folder| folder.named.path().clone()));
    let (mut starts, mut ends) = (Vec::new(), Vec::new());
    for (depth, [commit, before]) in line.array_windows().enumerate().skip(arrival.saturating_sub(MAX_SPEC_COMMITS)) {
        let (trees, mut is_edit) = (Trees::between(objects, before, commit), false);
        for path in &files {
            is_edit |= trees.find(before.tree, path)? != trees.find(commit.tree, path)?;
        }
        starts.extend((is_edit && (arrival..=arrival + MAX_SPEC_COMMITS).contains(&depth)).then_some(before.id));
        ends.extend((is_edit && depth <= arrival).then_some(commit.id));
    }
    let ranges = starts.iter().flat_map(|&base| ends.iter().map(move |&head| Tips { base, head, snapshot: None }));
    Ok((line.get(arrival).map(|commit| commit.id), ranges.collect()))
}
