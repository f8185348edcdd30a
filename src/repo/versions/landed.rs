//! The policy that judges each landed step, found with one walk of the history for all steps and versions.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap, HashSet},
    sync::{Arc, Mutex, OnceLock, PoisonError},
};

use crate::{
    Result,
    git::{self, Commit, Objects},
    names::GitId,
    policy::Policy,
    succession::{PolicyChain, StepPolicy},
};

pub struct LandedPolicies<'a> {
    chain: &'a PolicyChain,
    ancestry: Ancestry,
    main_tips: BTreeSet<GitId>,
    /// The tips of the policy's other `branches`.
    other_tips: Vec<GitId>,
    of_commit: Mutex<HashMap<(GitId, bool), Arc<Policy>>>,
    /// For each noted commit, the first-parent lines of itself and of the other branches that have it.
    lines_of_noted: Mutex<HashMap<GitId, HashSet<GitId>>>,
    made: Mutex<BTreeMap<StepPolicy, Arc<Policy>>>,
}

/// Which commits each noted commit has in its history.
struct Ancestry {
    /// The noted commit that claims to be oldest. Its history is not walked.
    floor: Option<GitId>,
    positions: HashMap<GitId, usize>,
    parents: Vec<Vec<usize>>,
    /// For each noted commit that this clone has, whether it reaches each position.
    reach: HashMap<GitId, OnceLock<Vec<bool>>>,
}

impl<'a> LandedPolicies<'a> {
    /// It answers for the commits in the history of `head`, and of the integration branches' `tips`.
    pub fn new(objects: &Objects, chain: &'a PolicyChain, tips: &[GitId], head: GitId) -> Result<Self> {
        let ancestry = Ancestry::read(objects, chain.noted_commits(), &[tips, &[head]].concat())?;
        let (other_tips, (of_commit, lines_of_noted, made)) =
            (tips.iter().skip(1).copied().collect(), Default::default());
        Ok(Self { chain, ancestry, main_tips: chain.main_tips(), other_tips, of_commit, lines_of_noted, made })
    }

    pub fn versions(&self) -> impl Iterator<Item = &'a Policy> {
        self.chain.versions().iter().map(|version| &version.policy)
    }

    /// See [`PolicyChain::main_tips`].
    pub fn main_tips(&self) -> &BTreeSet<GitId> {
        &self.main_tips
    }

    /// A noted tip of the main branch that lies between `base` and `head`, and has another policy than `head`.
    pub fn boundary_within(&self, objects: &Objects, base: GitId, head: &Commit) -> Result<Option<GitId>> {
        if head.parents == [base] {
            return Ok(None);
        }
        let ahead = objects.divergence(&[head.id], &[base])?;
        for commit in ahead.exactly_ours(objects, &[base])?.iter().filter(|it| self.main_tips.contains(&it.id)) {
            if !Arc::ptr_eq(&self.at(objects, commit.id, false)?, &self.at(objects, head.id, false)?) {
                return Ok(Some(commit.id));
            }
        }
        Ok(None)
    }

    /// The policy for the step that `commit` landed. It `is_aside` if that was on one of the other `branches` alone.
    pub fn at(&self, objects: &Objects, commit: GitId, is_aside: bool) -> Result<Arc<Policy>> {
        let of_commit = || self.of_commit.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(policy) = of_commit().get(&(commit, is_aside)) {
            return Ok(Arc::clone(policy));
        }
        let speaks = |noted| !is_aside || self.is_on_line_of(objects, noted, commit);
        let step = self.chain.judging(&|noted| Ok(self.ancestry.holds(objects, noted, commit)?), &speaks)?;
        let mut made = self.made.lock().unwrap_or_else(PoisonError::into_inner);
        let policy = made.entry(step).or_insert_with_key(|step| Arc::new(self.chain.policy_for(step)));
        of_commit().insert((commit, is_aside), Arc::clone(policy));
        Ok(Arc::clone(policy))
    }

    /// Whether `commit` is on the line of `noted`, or on that of a branch which has since taken `noted` in.
    fn is_on_line_of(&self, objects: &Objects, noted: GitId, commit: GitId) -> bool {
        let read = || {
            let later = self.other_tips.iter().copied().filter(|tip| objects.is_ancestor(noted, *tip).unwrap_or(false));
            let mut lines = HashSet::new();
            later.chain([noted]).for_each(|tip| add_line(objects, tip, &mut lines));
            lines
        };
        let mut lines = self.lines_of_noted.lock().unwrap_or_else(PoisonError::into_inner);
        lines.entry(noted).or_insert_with(read).contains(&commit)
    }
}

/// Adds the first-parent line of `tip`, as far as `lines` lacks it.
pub(crate) fn add_line(objects: &Objects, tip: GitId, lines: &mut HashSet<GitId>) {
    objects.first_parents(tip).flatten().find(|commit| !lines.insert(commit.id));
}

impl Ancestry {
    fn read(objects: &Objects, noted: BTreeSet<GitId>, integration_tips: &[GitId]) -> git::Result<Self> {
        let noted: Vec<_> = noted.into_iter().flat_map(|id| objects.commit(id)).collect();
        let floor = noted.iter().min_by_key(|commit| commit.time).map(|commit| commit.id);
        let tips = noted.iter().map(|commit| commit.id).chain(integration_tips.iter().copied());
        let tips: Vec<GitId> = tips.filter(|_| floor.is_some()).collect();
        let above = objects.divergence(&tips, floor.as_slice())?;
        let commits = above.exactly_ours(objects, floor.as_slice())?;
        let mut positions: HashMap<GitId, usize> = commits.iter().map(|commit| commit.id).zip(0..).collect();
        positions.extend(floor.map(|floor| (floor, commits.len())));
        let parents = commits.iter().map(|it| it.parents.iter().filter_map(|id| positions.get(id)).copied().collect());
        let parents = parents.chain([Vec::new()]).collect();
        Ok(Self { floor, positions, parents, reach: noted.iter().map(|it| (it.id, OnceLock::new())).collect() })
    }

    /// `None` if this clone lacks `noted`.
    fn holds(&self, objects: &Objects, noted: GitId, commit: GitId) -> git::Result<Option<bool>> {
        let Some(reach) = self.reach.get(&noted) else { return Ok(None) };
        let reach = reach.get_or_init(|| self.reached_from(noted));
        let reaches = |id: GitId| self.positions.get(&id).map(|&at| reach[at]);
        match reaches(commit) {
            Some(is_reached) => Ok(Some(is_reached)),
            // The commit lies below the floor.
            None if self.floor.and_then(reaches) == Some(true) => Ok(Some(true)),
            None => objects.is_ancestor(commit, noted).map(Some),
        }
    }

    fn reached_from(&self, tip: GitId) -> Vec<bool> {
        let mut reached = vec![false; self.parents.len()];
        let mut pending: Vec<usize> = self.positions.get(&tip).copied().into_iter().collect();
        while let Some(at) = pending.pop() {
            if !std::mem::replace(&mut reached[at], true) {
                pending.extend(&self.parents[at]);
            }
        }
        reached
    }
}
