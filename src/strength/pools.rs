//! Running several criteria's tests in one command, since starting a runner often costs more than the tests do.
//!
//! Each criterion sits in two pools, and no other sits in both. So code that just those two pools reach is that
//! criterion's alone. And each neighbour's mutant is in some third pool: if its tests pass there, and fail in its own
//! two, no neighbour's mutant or failing test was the cause.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    grade::{Examined, Fate},
    select::Chosen,
    trial::{Code, Spot, Task, Trial},
};

#[derive(Default)]
pub(super) struct Pools {
    count: usize,
    /// For each criterion, by its position, the two that it sits in.
    seats: BTreeMap<usize, [usize; 2]>,
}

/// For each of some criteria, a mutant that only it reaches.
pub(super) type Round = BTreeMap<usize, Spot>;

impl Pools {
    /// There are none unless they save at least half of the runs.
    pub fn of(members: Vec<usize>) -> Self {
        let pairs = (1..).flat_map(|second| (0..second).map(move |first| [first, second]));
        let seats: BTreeMap<usize, [usize; 2]> = members.into_iter().zip(pairs).collect();
        let count = seats.values().map(|[_, second]| second + 1).max().unwrap_or(0);
        if 2 * count <= seats.len() { Self { count, seats } } else { Self::default() }
    }

    fn members(&self, pool: usize) -> impl Iterator<Item = &usize> {
        self.seats.iter().filter(move |(_, seats)| seats.contains(&pool)).map(|(member, _)| member)
    }

    /// One task for each pool, with its members' tests.
    pub fn observations(&self, criteria: &[Examined<'_>]) -> Vec<Task> {
        (0..self.count).map(|pool| Task { code: Code::Observed, tests: tests(criteria, self.members(pool)) }).collect()
    }

    /// Whether a criterion's tests passed in both of its observations.
    pub fn passes(&self, member: usize, criterion: &Examined<'_>, trials: &[Trial]) -> bool {
        let passed = |&pool: &usize| trials.get(pool).is_some_and(|trial| criterion.fate(trial) == Fate::Survived);
        self.seats.get(&member).is_some_and(|seats| seats.iter().all(passed))
    }

    /// One task for each pool, with its members' mutants and the tests of the whole round.
    pub fn attacks(&self, criteria: &[Examined<'_>], round: &Round) -> Vec<Task> {
        let code = |pool| Code::Mutated(self.members(pool).filter_map(|member| round.get(member)).copied().collect());
        (0..self.count).map(|pool| Task { code: code(pool), tests: tests(criteria, round.keys()) }).collect()
    }

    /// What a criterion's two attacks agree on, if its tests passed in all the others.
    pub fn fate(&self, member: usize, criterion: &Examined<'_>, trials: &[Trial]) -> Option<Fate> {
        let seats @ [first, _] = self.seats.get(&member)?;
        let fate = criterion.fate(trials.get(*first)?);
        let expected = |pool| if seats.contains(&pool) { fate } else { Fate::Survived };
        let agree = trials.iter().enumerate().all(|(pool, trial)| criterion.fate(trial) == expected(pool));
        (agree && matches!(fate, Fate::Killed | Fate::Survived)).then_some(fate)
    }

    /// What a criterion reaches, unless some of it may be another's doing.
    pub fn reach(&self, member: usize, trials: &[Trial]) -> Option<BTreeSet<Spot>> {
        let [one, other] = self.seats.get(&member)?.map(|pool| trials.get(pool));
        let both = &one?.reached & &other?.reached;
        let is_its_own = |spot| trials.iter().filter(|trial| trial.reached.contains(spot)).count() == 2;
        // Code that ran in one pool only was run by chance, or by one test's effect on another.
        let is_steady = |spot| trials.iter().filter(|trial| trial.reached.contains(spot)).count() >= 2;
        (both.iter().all(is_its_own) && one?.reached.union(&other?.reached).all(is_steady)).then_some(both)
    }

    /// Deals out mutants that one pooled criterion alone reaches, for as long as a round saves runs.
    pub fn rounds(&self, criteria: &[Examined<'_>], is_exclusive: impl Fn(&Spot) -> bool) -> Vec<Round> {
        let pooled = self.seats.keys().filter(|&&member| criteria[member].passes_in_pools);
        let hand = |&member: &usize| (member, criteria[member].picked.iter().copied().filter(&is_exclusive));
        let mut hands: Vec<_> = pooled.map(hand).collect();
        let deal = || hands.iter_mut().filter_map(|(member, hand)| Some((*member, hand.next()?))).collect();
        std::iter::repeat_with(deal).take_while(|round: &Round| round.len() > self.count).collect()
    }

    pub fn count(&self) -> usize {
        self.count
    }
}

fn tests<'a>(criteria: &[Examined<'_>], members: impl Iterator<Item = &'a usize>) -> BTreeSet<Chosen> {
    members.flat_map(|&member| criteria[member].chosen.iter().cloned()).collect()
}
