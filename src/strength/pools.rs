//! Running several criteria's tests in one command, since starting a runner often costs more than the tests do.
//!
//! Each criterion sits in two pools, and no other sits in both. So code that just those two pools reach is that
//! criterion's alone. And if its tests end the same way in both, no one neighbour's test or mutant was the cause.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    grade::{Examined, Fate},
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

    /// One task for each pool. Its tests are always the same, so observing them also shows that they pass unmutated.
    pub fn tasks(&self, criteria: &[Examined<'_>], round: Option<&Round>) -> Vec<Task> {
        let task = |pool| {
            let members = self.seats.iter().filter(move |(_, seats)| seats.contains(&pool)).map(|(member, _)| member);
            let mutated =
                |round: &Round| Code::Mutated(members.clone().filter_map(|it| round.get(it)).copied().collect());
            let code = round.map_or(Code::Observed, mutated);
            Task { code, tests: members.flat_map(|&member| criteria[member].chosen.iter().cloned()).collect() }
        };
        (0..self.count).map(task).collect()
    }

    /// What a criterion's two pools agree on.
    pub fn fate(&self, member: usize, criterion: &Examined<'_>, trials: &[Trial]) -> Option<Fate> {
        let [one, other] = self.seats.get(&member)?.map(|pool| trials.get(pool).map(|trial| criterion.fate(trial)));
        one.filter(|fate| one == other && matches!(fate, Fate::Killed | Fate::Survived))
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
