//! Where two histories part. Commit dates decide only the order of the walk, and so its cost, never its answer.

use std::{
    cmp::Reverse,
    collections::{BinaryHeap, HashMap, HashSet},
};

use super::{Commit, Objects, Result};
use crate::{
    gate::{CommitGraph, CommitLinks, Unreadable},
    names::{GitId, Timestamp},
};

const OURS: u8 = 1;
const THEIRS: u8 = 2;
/// An ancestor of a commit that both sides have.
const BEHIND: u8 = 4;

#[derive(Debug)]
pub struct Divergence {
    /// The commits that only our side has, newest first. Wrong dates can add shared ones, but never lose one.
    pub ours: Vec<Commit>,
    /// The same for their side, in no order.
    pub theirs: Vec<Commit>,
    /// The newest shared commits. Wrong dates can add older ones.
    shared: Vec<GitId>,
}

struct Walk<'a> {
    objects: &'a Objects,
    seen: HashMap<GitId, Seen>,
    /// Newest first, and first come first served among equals. A commit that cannot be read comes last.
    queue: BinaryHeap<(Option<Timestamp>, Reverse<usize>, GitId)>,
    arrivals: usize,
    /// How many commits in the queue are not `BEHIND`.
    open: usize,
}

struct Seen {
    commit: Result<Commit>,
    marks: u8,
    is_queued: bool,
}

impl Objects {
    /// Walks back from both sides until only shared history is left. A commit that is missing, as in a shallow clone,
    /// is an error unless it lies in that shared history.
    pub fn divergence(&self, ours: &[GitId], theirs: &[GitId]) -> Result<Divergence> {
        let mut walk = Walk { objects: self, seen: HashMap::new(), queue: BinaryHeap::new(), arrivals: 0, open: 0 };
        ours.iter().for_each(|id| walk.mark(*id, OURS));
        theirs.iter().for_each(|id| walk.mark(*id, THEIRS));
        let (mut visited, mut shared) = (Vec::new(), Vec::new());
        while walk.open > 0 {
            let Some((_, _, id)) = walk.queue.pop() else { break };
            let Some(seen) = walk.seen.get_mut(&id) else { continue };
            seen.is_queued = false;
            let mut marks = seen.marks;
            walk.open -= usize::from(marks & BEHIND == 0);
            let parents = match &seen.commit {
                Ok(commit) => commit.parents.clone(),
                Err(_) if marks & BEHIND != 0 => continue,
                Err(error) => return Err(error.clone()),
            };
            if marks == OURS {
                visited.push(id);
            } else if marks == OURS | THEIRS {
                shared.push(id);
                marks |= BEHIND;
            }
            parents.into_iter().for_each(|parent| walk.mark(parent, marks));
        }
        shared.retain(|id| walk.seen.get(id).is_some_and(|seen| seen.marks & BEHIND == 0));
        let ours = visited.iter().filter_map(|id| walk.seen.remove(id)).filter(|seen| seen.marks == OURS);
        let ours = ours.map(|seen| seen.commit).collect::<Result<_>>()?;
        let theirs = walk.seen.into_values().filter(|seen| seen.marks == THEIRS).map(|seen| seen.commit);
        Ok(Divergence { ours, theirs: theirs.collect::<Result<_>>()?, shared })
    }

    /// `head`, then its first parent, and so on.
    pub fn first_parents(&self, head: GitId) -> impl Iterator<Item = Result<Commit>> {
        let mut next = Some(head);
        std::iter::from_fn(move || {
            let commit = self.commit(next.take()?);
            next = commit.as_ref().ok().and_then(|commit| commit.parents.first().copied());
            Some(commit)
        })
    }

    pub fn is_ancestor(&self, ancestor: GitId, of: GitId) -> Result<bool> {
        Ok(self.divergence(&[of], &[ancestor])?.shared.contains(&ancestor))
    }
}

impl CommitGraph for Objects {
    fn links(&self, commit: GitId) -> std::result::Result<CommitLinks, Unreadable> {
        let Commit { tree, parents, .. } = self.commit(commit)?;
        Ok(CommitLinks { tree, parents })
    }

    fn descends_from(&self, commit: GitId, ancestor: GitId) -> std::result::Result<bool, Unreadable> {
        Ok(self.is_ancestor(ancestor, commit)?)
    }

    fn merge_bases(&self, one: GitId, other: GitId) -> std::result::Result<Vec<GitId>, Unreadable> {
        Ok(self.divergence(&[one], &[other])?.merge_bases(self)?)
    }

    fn arrival_of(&self, ancestor: GitId, base: GitId) -> std::result::Result<GitId, Unreadable> {
        let since = self.divergence(&[base], &[ancestor])?;
        let since: HashSet<GitId> = since.exactly_ours(self, &[ancestor])?.iter().map(|commit| commit.id).collect();
        let line = self.first_parents(base).map_while(|commit| commit.ok().map(|it| it.id));
        let line: Vec<GitId> = line.take_while(|commit| since.contains(commit)).collect();
        let descendants = line.partition_point(|commit| self.is_ancestor(ancestor, *commit).unwrap_or(false));
        Ok(line[..descendants].last().copied().unwrap_or(base))
    }
}

impl Divergence {
    /// [`Self::ours`] less the commits that only wrong dates put there. `theirs` are the other side's tips.
    pub fn exactly_ours(&self, objects: &Objects, theirs: &[GitId]) -> Result<Vec<&Commit>> {
        let ids: HashSet<GitId> = self.ours.iter().map(|commit| commit.id).collect();
        // If any of these commits is really shared, so is one that has no parent among them, so only those are checked.
        // A child of the only merge base cannot be shared.
        let is_oldest = |commit: &&Commit| !commit.parents.iter().any(|parent| ids.contains(parent));
        let follows_merge_base = |commit: &&Commit| matches!(self.shared[..], [only] if commit.parents.contains(&only));
        for commit in self.ours.iter().filter(is_oldest).filter(|commit| !follows_merge_base(commit)) {
            if objects.divergence(theirs, &[commit.id])?.shared.contains(&commit.id) {
                let shared: HashSet<GitId> = objects.divergence(theirs, &[])?.ours.iter().map(|it| it.id).collect();
                return Ok(self.ours.iter().filter(|commit| !shared.contains(&commit.id)).collect());
            }
        }
        Ok(self.ours.iter().collect())
    }

    /// The shared commits that are not ancestors of one another.
    pub fn merge_bases(&self, objects: &Objects) -> Result<Vec<GitId>> {
        let mut bases = Vec::new();
        for &candidate in &self.shared {
            let others: Vec<GitId> = self.shared.iter().copied().filter(|other| *other != candidate).collect();
            if others.is_empty() || !objects.divergence(&others, &[candidate])?.shared.contains(&candidate) {
                bases.push(candidate);
            }
        }
        Ok(bases)
    }
}

impl Walk<'_> {
    fn mark(&mut self, id: GitId, marks: u8) {
        let read = || Seen { commit: self.objects.commit(id), marks: 0, is_queued: false };
        let seen = self.seen.entry(id).or_insert_with(read);
        if seen.marks & marks == marks {
            return;
        }
        self.open -= usize::from(seen.is_queued && seen.marks & BEHIND == 0);
        seen.marks |= marks;
        self.open += usize::from(seen.marks & BEHIND == 0);
        if !std::mem::replace(&mut seen.is_queued, true) {
            self.arrivals += 1;
            self.queue.push((seen.commit.as_ref().ok().map(|commit| commit.time), Reverse(self.arrivals), id));
        }
    }
}
