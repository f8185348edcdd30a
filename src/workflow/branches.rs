//! Reading many branches at once, for `inbox` and `team`.
//!
//! Only the tips of the ledger are read, since its history would cost too much for each branch.

use std::collections::HashMap;

use super::{Error, Result, Workspace};
use crate::{
    documents::paths,
    gate::{Candidate, Gate, Ledger, Side, When},
    git::{self, Fork, Objects, Tips},
    ledger::{self, Reader},
    names::{GitId, Identity, RepoPath, Slug, Timestamp},
    policy::Policy,
};

/// A branch with a delivery folder that the base lacks.
pub(crate) struct Open {
    pub name: String,
    pub head: GitId,
    slugs: Vec<Slug>,
}

/// What is the same for every branch.
struct Survey<'a> {
    policy: Option<&'a Policy>,
    acceptors: Vec<&'a Identity>,
    base: GitId,
    ledger_tips: ledger::Tips,
    from_folders: Ledger,
    now: Timestamp,
}

impl Workspace {
    /// Gives `view` the gate for each open branch below one of `prefixes`. Those with the fewest deliveries come first.
    pub(crate) fn survey<T: Send>(
        &self,
        prefixes: &[&str],
        base: GitId,
        view: impl Fn(&Objects, &Open, Gate<'_>) -> Result<T> + Sync,
    ) -> Result<Vec<(Open, Result<T>)>> {
        let branches = self.open_branches(prefixes, base)?;
        let slugs = branches.iter().flat_map(|branch| &branch.slugs);
        let mut from_folders: Ledger = slugs.map(|slug| (slug.clone(), Default::default())).collect();
        self.read_folders(&mut from_folders)?;
        let (policy, acceptors, ledger_tips) = (self.policy(), self.acceptors(), ledger::Tips::of(&self.repo)?);
        let survey = Survey { policy, acceptors, base, ledger_tips, from_folders, now: self.now };
        let look = |objects: &Objects, open: &Open| survey.look(objects, open, |gate| view(objects, open, gate));
        let found = self.repo.objects().map(&branches, |objects, open| Ok::<_, Error>(look(objects, open)))?;
        Ok(branches.into_iter().zip(found).collect())
    }

    /// Nothing is diffed yet.
    fn open_branches(&self, prefixes: &[&str], base: GitId) -> Result<Vec<Open>> {
        let objects = self.repo.objects();
        let trees = self.trees_of(base)?;
        let folder_in = |root| -> git::Result<_> {
            Ok(trees.find(root, &RepoPath::new(paths::DELIVERIES))?.filter(|item| item.is_folder()).map(|item| item.id))
        };
        let closed =
            folder_in(trees.root(Side::Base))?.map(|folder| objects.tree(folder)).transpose()?.unwrap_or_default();
        let mut claims_by_folder: HashMap<GitId, Vec<Slug>> = HashMap::new();
        let mut claims = |head| -> git::Result<Vec<Slug>> {
            let Some(folder) = folder_in(objects.commit(head)?.tree)? else { return Ok(Vec::new()) };
            if let Some(known) = claims_by_folder.get(&folder) {
                return Ok(known.clone());
            }
            let tree = objects.tree(folder)?;
            let added = tree.unlike(&closed).filter(|(name, _)| closed.get(name).is_none());
            let slugs: Vec<Slug> = added.filter_map(|(name, _)| str::from_utf8(name).ok()?.parse().ok()).collect();
            claims_by_folder.insert(folder, slugs.clone());
            Ok(slugs)
        };
        let mut open = Vec::new();
        for prefix in prefixes {
            for (name, head) in ledger::other_branches(&self.repo, prefix)? {
                let name = name.splitn(3, '/').last().unwrap_or(&name).to_owned();
                // One that cannot be read is kept, to be reported.
                match claims(head) {
                    Ok(slugs) if slugs.is_empty() => {}
                    slugs => open.push(Open { name, head, slugs: slugs.unwrap_or_default() }),
                }
            }
        }
        open.sort_by_key(|branch| branch.slugs.len());
        Ok(open)
    }
}

impl Survey<'_> {
    fn look<T>(&self, objects: &Objects, open: &Open, view: impl FnOnce(Gate<'_>) -> Result<T>) -> Result<T> {
        let tips = Tips { base: self.base, head: open.head, snapshot: None };
        let Fork::One { branch, trees, .. } = objects.fork(tips, &self.acceptors)? else {
            return Err(Error::cannot("it has several merge bases"));
        };
        let candidate = Candidate::read(branch, &*trees)?;
        let known = open.slugs.iter().filter_map(|slug| Some((slug.clone(), self.from_folders.get(slug)?.clone())));
        let mut ledger: Ledger = known.collect();
        for (file, record) in
            ledger::open_all(objects, Reader::new(objects, &self.ledger_tips, &open.slugs).present()?)?
        {
            ledger.entry(file.delivery).or_default().add(&file.path.to_string(), record);
        }
        let (policy, when) = (self.policy, When::Now(self.now));
        view(Gate { candidate: &candidate, files: &*trees, ledger: &ledger, policy, when })
    }
}
