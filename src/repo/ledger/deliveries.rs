//! Which deliveries the ledger has folders for.

use std::collections::BTreeSet;

use super::{LedgerTips, cache::LedgerCache};
use crate::{
    git::{self, Objects, Repo},
    names::{GitId, Slug},
};

impl LedgerTips {
    /// The deliveries that have a folder at any tip.
    pub fn deliveries(&self, repo: &Repo) -> git::Result<BTreeSet<Slug>> {
        deliveries_in(&repo.objects().abridging(), self.all())
    }

    /// The deliveries that have ever had a record. It reads the whole history.
    pub(crate) fn deliveries_ever(&self, objects: &Objects) -> git::Result<BTreeSet<Slug>> {
        let objects = objects.abridging();
        let covering = LedgerCache::in_memory().covering(&objects, &self.all())?;
        deliveries_in(&objects, covering.iter().map(|commit| commit.id).collect())
    }
}

fn deliveries_in(objects: &Objects, commits: Vec<GitId>) -> git::Result<BTreeSet<Slug>> {
    let mut trees = commits.into_iter().map(|id| Ok(objects.commit(id)?.tree)).collect::<git::Result<BTreeSet<_>>>()?;
    for _shard in 0..2 {
        for tree in std::mem::take(&mut trees) {
            trees.extend(objects.tree(tree)?.iter().filter(|(_, item)| item.is_folder()).map(|(_, item)| item.id));
        }
    }
    let mut slugs = BTreeSet::new();
    for tree in trees {
        slugs.extend(objects.tree(tree)?.names().filter_map(|name| str::from_utf8(name).ok()?.parse::<Slug>().ok()));
    }
    Ok(slugs)
}
