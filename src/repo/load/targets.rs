//! The open branches, and what each aims at: the integration branch, another of the policy's `branches`, or the branch
//! that it is stacked on.
//!
//! Git records no such thing, so it is told from the history. It only chooses what people are shown and offered. An
//! approval binds the change itself, and the gate judges a merge against the base that it is given.

use std::{
    collections::{BTreeSet, HashMap, HashSet},
    fs,
    sync::Arc,
};

use schemars::JsonSchema;
use serde::Serialize;

use super::{
    integration::other_integration_branches,
    lanes::{lane_below, open_lane_slug},
    lines::FirstParentLines,
};
use crate::{
    Result,
    documents::{Place, paths},
    gate::Side,
    git::{self, Difference, Item, Objects, Repo, Tree, Trees, added_deliveries, deliveries_at},
    ledger,
    names::{GitId, Slug},
    policy::Policy,
};

/// A base that nobody named, and that is not the usual one.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct GuessedBase {
    pub name: String,
    /// It is an open branch, and not one on which a change counts as landed.
    pub is_stacked: bool,
}

/// A branch whose parent is sought.
#[derive(Clone, Copy)]
pub struct Head<'a> {
    pub commit: GitId,
    /// Its name without a remote's. An older copy of a branch is not its parent.
    pub name: Option<&'a str>,
    /// The deliveries that are only in the work tree are its own too.
    pub has_work_tree: bool,
}

/// The branches whose tip each commit is: their full names, and how much of that is the prefix.
type BranchesByTip = HashMap<GitId, Vec<(String, usize)>>;

/// A branch that another would merge into.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct BaseBranch {
    /// Its ref's full name, which no tag can shadow.
    pub full_name: String,
    pub tip: GitId,
}

/// A branch with work that has not landed where it aims.
pub struct OpenBranch {
    pub name: String,
    pub full_name: String,
    pub head: GitId,
    /// `None` for the usual base.
    pub base: Option<BaseBranch>,
    /// The deliveries whose folders it adds to its base, or else that of its named lane.
    pub slugs: BTreeSet<Slug>,
    /// How many it has with those of the branches that it is stacked on.
    pub deliveries_to_land: usize,
    /// Whether it would land on another of the policy's `branches`.
    pub is_backport: bool,
}

pub struct Targets<'a> {
    repo: &'a Repo,
    /// The policy, if it has a named lane.
    with_lanes: Option<&'a Policy>,
    usual: GitId,
    others: Vec<BaseBranch>,
    /// The usual base's, then those of `others`.
    lines: FirstParentLines<'a>,
    /// Each base's folder of deliveries. It is wide, and the branches' own would crowd it out of the recent trees.
    closed: HashMap<GitId, (Option<Item>, Arc<Tree>)>,
    /// By a base's folder of deliveries and a branch's.
    added: HashMap<[Option<Item>; 2], BTreeSet<Slug>>,
    earlier: Option<&'a FoldersRead>,
}

/// What each branch's folder of deliveries added to which base's. In an old project every such folder is wide, so a server
/// that lists the branches after each push reads only those that are new.
#[derive(Clone, Default)]
pub struct FoldersRead(HashMap<Option<Item>, (Option<Item>, BTreeSet<Slug>)>);

impl<'a> Targets<'a> {
    /// `usual` is the base of every branch that shows no other.
    pub fn new(repo: &'a Repo, policy: Option<&'a Policy>, usual: GitId) -> Result<Self> {
        let others = other_integration_branches(repo, policy)?.into_iter().filter(|(_, tip)| *tip != usual);
        let others: Vec<_> = others.map(|(full_name, tip)| BaseBranch { full_name, tip }).collect();
        let lines = FirstParentLines::new(repo.objects(), [usual].into_iter().chain(others.iter().map(|it| it.tip)));
        let with_lanes = policy.filter(|policy| !policy.named_lanes.is_empty());
        let (closed, added) = Default::default();
        Ok(Self { repo, with_lanes, usual, others, lines, closed, added, earlier: None })
    }

    pub fn after(self, earlier: Option<&'a FoldersRead>) -> Self {
        Self { earlier, ..self }
    }

    pub fn into_folders_read(self) -> FoldersRead {
        FoldersRead(self.added.into_iter().map(|([base, own], slugs)| (own, (base, slugs))).collect())
    }

    /// Which of the policy's other `branches` a branch would land on, if it is one of those.
    pub fn landing_branch(&mut self, head: GitId) -> git::Result<Option<BaseBranch>> {
        if self.others.is_empty() {
            return Ok(None);
        }
        let line = match self.lines.origin_of(head)? {
            // Where a release was cut, both are its origin, and its change is the same on either.
            Some((0, cut)) => match self.lines.cut_at(cut) {
                Some(line) if self.is_picked_from_usual(cut, head)? => line,
                _ => 0,
            },
            origin => origin.map_or(0, |(line, _)| line),
        };
        Ok(line.checked_sub(1).and_then(|other| self.others.get(other)).cloned())
    }

    /// The branch that `head` is stacked on, among those below `prefixes`. `base` is where it would land. One that holds
    /// `own` is passed over.
    pub fn stacked_on(
        &mut self,
        head: Head<'_>,
        base: GitId,
        prefixes: &[&str],
        own: Option<&Slug>,
    ) -> Result<Option<BaseBranch>> {
        let (objects, mut slugs) = (self.repo.objects(), self.added(base, head.commit)?);
        if head.has_work_tree && !slugs.is_empty() {
            slugs.extend(self.in_work_tree_and_not(base)?);
        }
        if slugs.len() > 1 {
            let is_copy = |other: &OpenBranch| {
                head.name.is_some_and(|name| prefixes.iter().any(|it| other.full_name.strip_prefix(it) == Some(name)))
            };
            let mut others = self.unstacked(prefixes, &BranchesByTip::new())?;
            others.retain(|other| !is_copy(other) && own.is_none_or(|own| !other.slugs.contains(own)));
            if let Some(parent) = parent_among(objects, head.commit, &slugs, others.iter().rev()) {
                return Ok(Some(parent.as_base()));
            }
        }
        let Some(policy) = self.with_lanes else { return Ok(None) };
        let Some(parent) = lane_parent(objects, policy, head, base, &self.branches_by_tip(prefixes)?) else {
            return Ok(None);
        };
        // A lane's slug names one change, which may be that of the whole stack.
        let is_own = |slug: &Slug| own.is_none_or(|own| own == slug);
        let has_own =
            !slugs.is_empty() || open_lane_slug(objects, policy, parent.tip, head.commit)?.as_ref().is_some_and(is_own);
        Ok(has_own.then_some(parent))
    }

    /// The open branches below `prefixes`, those with the fewest deliveries first. Unless the policy has a named
    /// lane, nothing is diffed yet.
    pub fn open_branches(&mut self, prefixes: &[&str]) -> Result<Vec<OpenBranch>> {
        let tips = self.branches_by_tip(prefixes)?;
        let (mut open, with_lanes, usual) = (self.unstacked(prefixes, &tips)?, self.with_lanes, self.usual);
        let parents = self.repo.objects().map(&open, |objects, branch| {
            let fewer = open.iter().take(open.partition_point(|other| other.slugs.len() < branch.slugs.len()));
            let others = fewer.rev().filter(|other| other.base == branch.base);
            let parent = parent_among(objects, branch.head, &branch.slugs, others);
            let on_lane = || {
                let policy = with_lanes.filter(|policy| !branch.slugs.iter().any(|slug| policy.has_lane_for(slug)))?;
                Some((branch.lane_parent(objects, policy, usual, &tips)?, branch.slugs.clone()))
            };
            git::Result::Ok(parent.map(|parent| (parent.as_base(), &branch.slugs - &parent.slugs)).or_else(on_lane))
        })?;
        for (branch, parent) in open.iter_mut().zip(parents) {
            if let Some((base, own)) = parent {
                (branch.base, branch.slugs) = (Some(base), own);
            }
        }
        Ok(open)
    }

    /// Each against the branch that it would land on in the end. Only a lane's is taken against its parent among `tips`,
    /// since its slug depends on that.
    fn unstacked(&mut self, prefixes: &[&str], tips: &BranchesByTip) -> Result<Vec<OpenBranch>> {
        let (mut open, mut undocumented) = (Vec::new(), Vec::new());
        for prefix in prefixes {
            for (full_name, head) in ledger::other_branches(self.repo, prefix)? {
                let name = short_name(&full_name).to_owned();
                let base = self.landing_branch(head).unwrap_or_default();
                // One that cannot be read is kept, to be reported.
                let added = self.added(base.as_ref().map_or(self.usual, |base| base.tip), head);
                let list = if added.as_ref().is_ok_and(BTreeSet::is_empty) { &mut undocumented } else { &mut open };
                let slugs = match added {
                    Ok(slugs) if slugs.is_empty() && self.with_lanes.is_none() => continue,
                    slugs => slugs.unwrap_or_default(),
                };
                let (deliveries_to_land, is_backport) = (slugs.len(), base.is_some());
                list.push(OpenBranch { name, full_name, head, base, slugs, deliveries_to_land, is_backport });
            }
        }
        open.extend(self.in_lanes(undocumented, tips)?);
        open.sort_by_key(|branch| branch.slugs.len());
        Ok(open)
    }

    /// Those of the branches that are a named lane's deliveries. Nothing shows that one which cannot be read is.
    fn in_lanes(&self, branches: Vec<OpenBranch>, tips: &BranchesByTip) -> Result<Vec<OpenBranch>> {
        let (Some(policy), usual) = (self.with_lanes, self.usual) else { return Ok(Vec::new()) };
        let found = self.repo.objects().map(&branches, |objects, branch| {
            let on = |base: Option<BaseBranch>| {
                let tip = base.as_ref().map_or(usual, |base| base.tip);
                Some((open_lane_slug(objects, policy, tip, branch.head).ok()??, base))
            };
            let stacked = branch.lane_parent(objects, policy, usual, tips).and_then(|parent| on(Some(parent)));
            git::Result::Ok(stacked.or_else(|| on(branch.base.clone())))
        })?;
        let named = |(branch, found): (_, Option<_>)| {
            found.map(|(slug, base)| OpenBranch { slugs: [slug].into(), base, deliveries_to_land: 1, ..branch })
        };
        Ok(branches.into_iter().zip(found).filter_map(named).collect())
    }

    /// Nothing but its tip shows where a lane's branch ends. Without a named lane, none is listed.
    fn branches_by_tip(&self, prefixes: &[&str]) -> Result<BranchesByTip> {
        let mut tips = BranchesByTip::new();
        for prefix in prefixes.iter().filter(|_| self.with_lanes.is_some()) {
            for (full_name, tip) in ledger::other_branches(self.repo, prefix)? {
                tips.entry(tip).or_default().push((full_name, prefix.len()));
            }
        }
        Ok(tips)
    }

    /// The deliveries whose folders are in the work tree, and not on `base`.
    fn in_work_tree_and_not(&mut self, base: GitId) -> git::Result<Vec<Slug>> {
        let (_, closed) = self.closed_on(base)?;
        let folders = self.repo.root().and_then(|root| fs::read_dir(root.join(paths::DELIVERIES)).ok());
        let names = folders.into_iter().flatten().flatten().filter_map(|it| it.file_name().into_string().ok());
        Ok(names.filter(|name| closed.get(name.as_bytes()).is_none()).filter_map(|name| name.parse().ok()).collect())
    }

    fn closed_on(&mut self, base: GitId) -> git::Result<(Option<Item>, Arc<Tree>)> {
        if let Some(known) = self.closed.get(&base) {
            return Ok(known.clone());
        }
        let folder = deliveries_at(self.repo.objects(), base)?;
        let read = (folder, self.repo.objects().folder(folder)?);
        self.closed.insert(base, read.clone());
        Ok(read)
    }

    /// The deliveries whose folders `head` has and `base` lacks.
    fn added(&mut self, base: GitId, head: GitId) -> git::Result<BTreeSet<Slug>> {
        let objects = self.repo.objects();
        let ((on_base, closed), all) = (self.closed_on(base)?, deliveries_at(objects, head)?);
        if all == on_base {
            return Ok(BTreeSet::new());
        }
        let key = [on_base, all];
        if let Some(known) = self.added.get(&key) {
            return Ok(known.clone());
        }
        let earlier = self.earlier.and_then(|earlier| earlier.0.get(&all)).filter(|(old_base, _)| {
            old_base.is_none_or(|old| on_base.is_some_and(|new| objects.only_grew([old.id, new.id]).unwrap_or(false)))
        });
        let slugs: BTreeSet<Slug> = match earlier {
            Some((_, slugs)) => {
                slugs.iter().filter(|it| closed.get(it.as_str().as_bytes()).is_none()).cloned().collect()
            }
            None => added_deliveries(&closed, &*objects.folder(all)?),
        };
        self.added.insert(key, slugs.clone());
        Ok(slugs)
    }

    /// Whether all the deliveries that `head` adds to `cut` have landed on the usual base, and it makes something else of
    /// one of their files. Without the first it is only a stale branch, and without the second a squashed one.
    fn is_picked_from_usual(&mut self, cut: GitId, head: GitId) -> git::Result<bool> {
        if self.added(cut, head)?.is_empty() || !self.added(self.usual, head)?.is_empty() {
            return Ok(false);
        }
        let objects = self.repo.objects();
        let usual = Trees::of_commit(objects, self.usual)?;
        for Difference { path, old, new } in objects.diff(objects.commit(cut)?.tree, objects.commit(head)?.tree)? {
            if Place::of(&path) == Place::Project && ![old, new].contains(&usual.find(usual.root(Side::Base), &path)?) {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

impl BaseBranch {
    pub fn name(&self) -> &str {
        short_name(&self.full_name)
    }
}

impl OpenBranch {
    fn as_base(&self) -> BaseBranch {
        BaseBranch { full_name: self.full_name.clone(), tip: self.head }
    }

    fn lane_parent(
        &self,
        objects: &Objects,
        policy: &Policy,
        usual: GitId,
        tips: &BranchesByTip,
    ) -> Option<BaseBranch> {
        let own = tips.get(&self.head)?.iter().find(|(full_name, _)| *full_name == self.full_name);
        let name = own.and_then(|(full_name, prefix)| full_name.get(*prefix..));
        let base = self.base.as_ref().map_or(usual, |base| base.tip);
        lane_parent(objects, policy, Head { commit: self.head, name, has_work_tree: false }, base, tips)
    }
}

/// The open lane's branch that `head` is stacked on. One that cannot be read is nobody's parent.
fn lane_parent(
    objects: &Objects,
    policy: &Policy,
    head: Head<'_>,
    base: GitId,
    tips: &BranchesByTip,
) -> Option<BaseBranch> {
    let branch_at = |tip| {
        let (full_name, _) =
            tips.get(&tip)?.iter().find(|(full_name, prefix)| full_name.get(*prefix..) != head.name)?;
        Some(BaseBranch { full_name: full_name.clone(), tip })
    };
    lane_below(objects, policy, [base, head.commit], branch_at).ok()?
}

/// The nearest of `others` that `head` was cut from, and adds a delivery to. Those with the most deliveries come first.
fn parent_among<'b>(
    objects: &Objects,
    head: GitId,
    slugs: &BTreeSet<Slug>,
    others: impl Iterator<Item = &'b OpenBranch>,
) -> Option<&'b OpenBranch> {
    let others = others.filter(|it| (1..slugs.len()).contains(&it.slugs.len()) && it.slugs.is_subset(slugs));
    let mut nearest: Option<(usize, &OpenBranch)> = None;
    for other in others {
        if nearest.is_some_and(|(_, found)| found.slugs.len() > other.slugs.len()) {
            break;
        }
        if let Some(ahead) = commits_since_cut(objects, head, other).unwrap_or_default()
            && nearest.is_none_or(|(fewest, _)| ahead <= fewest)
        {
            nearest = Some((ahead, other));
        }
    }
    nearest.map(|(_, parent)| parent)
}

/// How many commits `head` has beyond `other`, if it was cut from that once that had its deliveries. A batch that only
/// merges it was not.
fn commits_since_cut(objects: &Objects, head: GitId, other: &OpenBranch) -> git::Result<Option<usize>> {
    let own: HashSet<GitId> = objects.divergence(&[head], &[other.head])?.ours.iter().map(|it| it.id).collect();
    let cut = objects.first_parents(head).find(|commit| !commit.as_ref().is_ok_and(|it| own.contains(&it.id)));
    let Some(folder) = cut.map(|cut| deliveries_at(objects, cut?.id)).transpose()?.flatten() else { return Ok(None) };
    let held = objects.tree(folder.id)?;
    Ok(other.slugs.iter().all(|slug| held.get(slug.as_str().as_bytes()).is_some()).then_some(own.len()))
}

/// A branch's name without `refs/heads/` or `refs/remotes/`.
pub fn short_name(name: &str) -> &str {
    name.strip_prefix("refs/heads/").or(name.strip_prefix("refs/remotes/")).unwrap_or(name)
}
