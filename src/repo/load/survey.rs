//! Every open branch at once, with the ledger's history walked once for all.

use std::{borrow::Borrow, sync::Arc};

use super::{LoadedBranch, Loader, OpenBranch, Reach, Targets};
use crate::{
    Error, Result,
    gate::{Ledger, When},
    git::{Objects, Repo, Tips},
    history::compare_with_landed,
    names::GitId,
};

impl<'a> Loader<'a> {
    /// Gives `view` each open branch below one of `prefixes`, against the branch that it aims at, which is `base`
    /// unless its history shows another. Those with the fewest deliveries come first.
    ///
    /// With no token the forge is not asked, so that signers who use keys need none.
    pub fn survey<T: Send>(
        self: &Arc<Self>,
        repo: &Repo,
        prefixes: &[&str],
        base: GitId,
        view: impl Fn(&OpenBranch, LoadedBranch<'a>) -> Result<T> + Sync,
    ) -> Result<Vec<(OpenBranch, Result<T>)>> {
        let branches = Targets::new(repo, self.policy, base)?.open_branches(prefixes)?;
        let found = self.survey_of(repo, &branches, base, view)?;
        Ok(branches.into_iter().zip(found).collect())
    }

    /// Like [`Self::survey`], of branches that were found before. The results are in their order.
    pub fn survey_of<B: Borrow<OpenBranch> + Sync, T: Send>(
        self: &Arc<Self>,
        repo: &Repo,
        branches: &[B],
        base: GitId,
        view: impl Fn(&OpenBranch, LoadedBranch<'a>) -> Result<T> + Sync,
    ) -> Result<Vec<Result<T>>> {
        let asks_forge = self.policy.is_some_and(|policy| policy.forge.is_some()) && self.outside.has_forge_token();
        let slugs = branches.iter().flat_map(|branch| &branch.borrow().slugs).filter(|_| !asks_forge);
        // If one delivery's records cannot be read, each branch reads its own, and only that one fails.
        let shared = self.records(repo.objects(), slugs, Reach::Deleted).map(|set| set.ledger).unwrap_or_default();
        let load = |objects: &Objects, open: &OpenBranch| {
            let tips = Tips { base: open.base.as_ref().map_or(base, |base| base.tip), head: open.head, snapshot: None };
            let (mut candidate, trees) = self.candidate(objects, tips)?;
            compare_with_landed(self, &mut candidate, &trees)?;
            let known = candidate.recorded().map(|slug| Some((slug.clone(), shared.get(slug)?.clone())));
            let records = match known.collect::<Option<Ledger>>() {
                Some(ledger) => self.resume(objects, ledger),
                None => self.records(objects, candidate.recorded(), Reach::SinceApprovals)?,
            };
            let (loader, when) = (Arc::clone(self), When::Now(self.now));
            LoadedBranch { loader, tips, candidate, trees, records, when, asks_forge }.completed()
        };
        repo.objects().map(branches, |objects, open| {
            Ok::<_, Error>(load(objects, open.borrow()).and_then(|it| view(open.borrow(), it)))
        })
    }
}
