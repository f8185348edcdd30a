//! All that is learnt about one criterion, and which mutants its grade turns on.
//!
//! 1. Each result that its tests are handed is changed. An assertion that then fails is a kill.
//! 2. The last result that a test is handed counts against it if that test notices neither its change nor any edit to the
//!    code behind it. So a good test makes up for no hollow one.
//! 3. If the tests notice no result, every edit that they reach is tried until they notice one.
//!
//! An edit can take away a file, an item or a call, which no result shows. So it is killed only by an assertion that
//! names a value.
//!
//! The mutants that its landed grade killed count too: against it, if they are no longer reached or are results that no
//! assertion kills now. So no survivor of a helper or of an import counts, and the cap plays no part.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    SourceFile, Ungraded,
    select::Chosen,
    source::Mutant,
    trace::{Likeness, MutantIndex, Reach},
    trial::{Assertion, CodeState, Ending, Trial, TrialTask},
};
use crate::record::Grade;

/// From the most telling to the least.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum MutantOutcome {
    Killed,
    /// An assertion failed, but so would a check that asks only for something of the right type.
    Mistyped,
    Crashed,
    Timeout,
    Survived,
    Unviable,
}

pub(super) struct Examined<'a> {
    pub ungraded: &'a Ungraded,
    pub sources: &'a [SourceFile],
    /// The cases of its tests.
    pub chosen: BTreeSet<Chosen>,
    /// A grade that was settled without counting mutants, and why.
    pub verdict: Option<(Grade, String)>,
    /// Whether that is for want of a working set-up, and says nothing of its tests.
    pub is_obstructed: bool,
    /// One of its tests that both failed and passed on one of its mutants.
    pub wavered: Option<String>,
    pub reach: Reach,
    pub is_afresh: bool,
    /// The lines that LCOV says it runs, by source.
    pub covered: BTreeMap<usize, BTreeSet<usize>>,
    /// The mutants that its landed grade rests on, and that are still there.
    pub landed: BTreeSet<MutantIndex>,
    /// What became of the mutants that were tried for its grade.
    pub fates: BTreeMap<MutantIndex, MutantOutcome>,
    /// Those that were killed, by the test that killed them.
    kills: BTreeMap<String, BTreeSet<MutantIndex>>,
    /// What became of those that were tried only to find the suite's gaps.
    pub sampled: BTreeMap<MutantIndex, MutantOutcome>,
}

pub(super) fn mutant(sources: &[SourceFile], (file, at): MutantIndex) -> Option<(&SourceFile, &Mutant)> {
    sources.get(file).and_then(|source| Some((source, source.mutants.get(at)?)))
}

/// A changed result is as much there as it was, so even a bare yes or no about it is about its value.
fn likeness(assertion: &Assertion, is_result: bool, reach: &Reach) -> Likeness {
    let least = if assertion.is_hollow && !is_result { Likeness::OtherTypes } else { Likeness::SameTypes };
    reach.likeness(&assertion.shapes).max(least)
}

/// What a trial shows, given what the same tests did with the unmutated code.
pub(super) fn outcome(sources: &[SourceFile], spot: MutantIndex, reach: &Reach, trial: &Trial) -> MutantOutcome {
    let is_result = mutant(sources, spot).is_some_and(|(_, mutant)| mutant.is_result());
    match (trial.ending, trial.asserted.values().map(|it| likeness(it, is_result, reach)).min()) {
        (Ending::TimedOut, _) => MutantOutcome::Timeout,
        _ if trial.wavered.is_some() || (is_result && !trial.has_altered) => MutantOutcome::Unviable,
        (_, Some(Likeness::SameTypes)) => MutantOutcome::Killed,
        (_, Some(Likeness::OtherTypes)) => MutantOutcome::Mistyped,
        (Ending::Failed, _) => MutantOutcome::Crashed,
        (Ending::Incomplete, _) => MutantOutcome::Unviable,
        // A test that is skipped, or expected to fail, was built and has noticed nothing.
        (Ending::Passed | Ending::Skipped, _) => MutantOutcome::Survived,
    }
}

impl<'a> Examined<'a> {
    pub fn new(sources: &'a [SourceFile], ungraded: &'a Ungraded) -> Self {
        let mut landed = BTreeSet::new();
        for (file, source) in sources.iter().enumerate() {
            let Some(tried) = ungraded.tried.get(&source.path).map(BTreeSet::from_iter) else { continue };
            let remaining = source.mutants.iter().enumerate().filter(|(_, it)| tried.contains(&it.fingerprint));
            landed.extend(remaining.map(|(at, _)| (file, at)));
        }
        let (chosen, verdict, is_obstructed, wavered) = Default::default();
        let (reach, is_afresh, covered, fates, kills, sampled) = Default::default();
        Self {
            ungraded,
            sources,
            chosen,
            verdict,
            is_obstructed,
            wavered,
            reach,
            is_afresh,
            covered,
            landed,
            fates,
            kills,
            sampled,
        }
    }

    /// Tests that cannot be relied on have killed nothing.
    pub fn settle(&mut self, grade: Grade, why: impl Into<String>) {
        self.verdict = Some((grade, why.into()));
        self.fates.clear();
        self.sampled.clear();
    }

    /// With a landed grade it is a regression instead, since the set-up has worked before.
    pub fn obstruct(&mut self, why: impl Into<String>) {
        self.settle(Grade::Unproven, why);
        self.is_obstructed = self.ungraded.tried.is_empty() && !self.ungraded.is_guarded;
    }

    pub fn task(&self, code: CodeState) -> TrialTask {
        let (tests, ticks) = (self.chosen.clone(), self.reach.ticks);
        TrialTask { code, tests, is_afresh: self.is_afresh, ticks, needs_one_kill: false }
    }

    pub fn task_on(&self, mutant: MutantIndex) -> TrialTask {
        self.task(CodeState::Mutated { mutant, in_entries: self.reach.is_entry(mutant) })
    }

    pub fn learn(&mut self, spot: MutantIndex, trial: &Trial) -> MutantOutcome {
        // Where the tests ignore a function's values, an edit may only have moved which of its calls give one.
        let may_be_presence = |entry: &MutantIndex| {
            self.has(*entry, MutantOutcome::Survived)
                && self.reach.under.contains(&(*entry, spot))
                && self.reach.gives_only_sometimes(*entry)
        };
        let fate = match outcome(self.sources, spot, &self.reach, trial) {
            MutantOutcome::Killed
                if !self.is_result(spot) && !self.has_killed() && self.fates.keys().any(may_be_presence) =>
            {
                MutantOutcome::Mistyped
            }
            fate => fate,
        };
        self.fates.insert(spot, fate);
        let is_result = self.is_result(spot);
        for case in self.chosen.iter().filter(|_| fate == MutantOutcome::Killed) {
            let assertion = trial.asserted.get(case.shown());
            if assertion.is_some_and(|it| likeness(it, is_result, &self.reach) == Likeness::SameTypes) {
                self.kills.entry(case.test.clone()).or_default().insert(spot);
            }
        }
        self.wavered = self.wavered.take().or_else(|| trial.wavered.clone());
        fate
    }

    /// Whether it is the delivery's own, or lies in a file that the landed grade was about.
    pub fn is_at_stake(&self, spot: MutantIndex) -> bool {
        mutant(self.sources, spot)
            .is_some_and(|(source, it)| it.is_own || self.ungraded.tried.contains_key(&source.path))
    }

    fn is_result(&self, spot: MutantIndex) -> bool {
        mutant(self.sources, spot).is_some_and(|(_, mutant)| mutant.is_result())
    }

    pub fn has(&self, spot: MutantIndex, fate: MutantOutcome) -> bool {
        self.fates.get(&spot) == Some(&fate)
    }

    pub fn has_killed(&self) -> bool {
        self.fates.values().any(|fate| *fate == MutantOutcome::Killed)
    }

    /// The results that its tests are handed from the code at stake, and those that its landed grade killed.
    pub fn results(&self) -> Vec<MutantIndex> {
        let is_handed =
            |spot| self.reach.is_entry(spot) && self.reach.reached_under(spot).any(|it| self.is_at_stake(it));
        let reached = self.reach.reached.iter().copied();
        reached.filter(|spot| is_handed(*spot) || (self.landed.contains(spot) && self.is_result(*spot))).collect()
    }

    /// The last results that a test shows no sign of checking, each with that test if it is known.
    pub fn unchecked(&self) -> Vec<(MutantIndex, Option<&str>)> {
        let tests: BTreeMap<&str, &str> = self.chosen.iter().map(|case| (case.argument(), &*case.test)).collect();
        let is_checked = |last: MutantIndex, test: Option<&str>| {
            let is_behind = |it: &MutantIndex| {
                *it == last || (!self.reach.is_entry(*it) && self.reach.under.contains(&(last, *it)))
            };
            match test {
                Some(test) => self.kills.get(test).is_some_and(|kills| kills.iter().any(is_behind)),
                // The trace does not say whose it is, so it may be that of any test which has noticed nothing.
                None => {
                    self.kills.values().flatten().any(is_behind)
                        && tests.values().all(|test| self.kills.contains_key(*test))
                }
            }
        };
        let is_decided = |last| self.has(last, MutantOutcome::Survived) || self.has(last, MutantOutcome::Killed);
        let lasts = self.reach.last.iter().map(|(case, last)| (*last, tests.get(&**case).copied()));
        let lasts = BTreeSet::from_iter(lasts).into_iter();
        lasts.filter(|(last, test)| is_decided(*last) && !is_checked(*last, *test)).collect()
    }

    /// The untried mutants whose kill would raise its grade, the likeliest first.
    pub fn leads(&self) -> Vec<MutantIndex> {
        let mut unchecked = self.unchecked();
        unchecked.retain(|(last, _)| !self.landed.contains(last) || self.has(*last, MutantOutcome::Killed));
        let open: BTreeSet<MutantIndex> = match self.has_killed() && unchecked.iter().all(|(_, test)| test.is_some()) {
            true => unchecked.iter().flat_map(|(last, _)| self.reach.reached_under(*last)).collect(),
            false => self.reach.reached.clone(),
        };
        let is_lead = |spot: &MutantIndex| !self.fates.contains_key(spot) && self.is_at_stake(*spot);
        let ranked = open.into_iter().filter(is_lead).filter_map(|spot| {
            let (_, it) = mutant(self.sources, spot).filter(|(_, it)| it.is_a_fault())?;
            Some((!self.landed.contains(&spot), !it.is_result(), it.fingerprint, spot))
        });
        ranked.collect::<BTreeSet<_>>().into_iter().map(|(.., spot)| spot).collect()
    }

    /// The survivors that count against it, the results that its tests are handed first.
    pub fn survivors(&self) -> Vec<MutantIndex> {
        let unchecked = BTreeSet::from_iter(self.unchecked().into_iter().map(|(last, _)| last));
        let has_killed = self.has_killed();
        let counts = |spot: &MutantIndex| match self.fates.get(spot) {
            // A landed kill is lost to a crash too, as when an assertion gives way to a conversion.
            Some(MutantOutcome::Survived | MutantOutcome::Crashed | MutantOutcome::Mistyped)
                if self.landed.contains(spot) && self.is_result(*spot) =>
            {
                true
            }
            Some(MutantOutcome::Survived) if !has_killed => true,
            _ => unchecked.contains(spot),
        };
        let mut survivors: Vec<_> = self.fates.keys().copied().filter(counts).collect();
        survivors.sort_by_key(|spot| (!unchecked.contains(spot), !self.reach.is_entry(*spot)));
        survivors
    }

    /// The edits that its tests reach in the functions whose results they check. If one is reached no more, a test has gone.
    pub fn branches_checked(&self) -> impl Iterator<Item = MutantIndex> {
        let checked =
            self.fates.keys().filter(|spot| self.is_result(**spot) && self.has(**spot, MutantOutcome::Killed));
        checked.flat_map(move |&function| {
            let site = move |spot| mutant(self.sources, spot).map(|(_, it)| &it.site);
            let is_inside = move |spot: &MutantIndex| {
                spot.0 == function.0
                    && site(function).zip(site(*spot)).is_some_and(|(it, edit)| it.contains(&edit.start))
            };
            self.reach.reached_under(function).filter(is_inside).filter(|spot| !self.is_result(*spot))
        })
    }

    /// Up to `cap` of the mutants that it reaches. Fingerprints are hashes, so this is an even sample that stays the same.
    pub fn sample(&self, cap: u32, is_wanted: impl Fn(&SourceFile, &Mutant) -> bool) -> Vec<MutantIndex> {
        let wanted = self.reach.reached.iter().filter_map(|spot| {
            mutant(self.sources, *spot)
                .filter(|(source, it)| is_wanted(source, it))
                .map(|(_, it)| (it.fingerprint, *spot))
        });
        wanted.collect::<BTreeSet<_>>().into_iter().take(cap as usize).map(|(_, spot)| spot).collect()
    }
}
