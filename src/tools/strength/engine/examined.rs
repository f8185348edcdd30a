//! All that is learnt about one criterion, and which mutants its grade turns on.
//!
//! 1. Each result that its tests are handed is changed. An assertion that then fails is a kill.
//! 2. A result that survives counts against it only if it is the last that one of the tests is handed, and the tests
//!    notice no edit to the code behind it either.
//! 3. If the tests notice no result, every edit that they reach is tried until they notice one.
//!
//! The mutants that its landed grade killed count too: against it, if they are no longer reached or are results that no
//! assertion kills now. So no survivor of a helper or of an import counts, and the cap plays no part.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    SourceFile, Ungraded,
    select::Chosen,
    source::Mutant,
    trace::{Likeness, MutantIndex, Reach},
    trial::{CodeState, Ending, Trial, TrialTask},
};
use crate::record::Grade;

/// From the most telling to the least.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum MutantOutcome {
    Killed,
    /// An assertion failed, but a check of the result's type alone would have failed too.
    Mistyped,
    Crashed,
    Timeout,
    Survived,
    Unviable,
}

pub(super) struct Examined<'a> {
    pub ungraded: &'a Ungraded,
    pub sources: &'a [SourceFile],
    /// Its tests, their cases as a report names them, and the same as a runner takes them.
    pub tests: BTreeSet<String>,
    pub cases: BTreeSet<String>,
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
    /// And of those that were tried only to find the suite's gaps.
    pub sampled: BTreeMap<MutantIndex, MutantOutcome>,
}

pub(super) fn mutant(sources: &[SourceFile], (file, at): MutantIndex) -> Option<(&SourceFile, &Mutant)> {
    sources.get(file).and_then(|source| Some((source, source.mutants.get(at)?)))
}

/// What a trial shows, given what the same tests did with the unmutated code.
pub(super) fn outcome(sources: &[SourceFile], spot: MutantIndex, reach: &Reach, trial: &Trial) -> MutantOutcome {
    let is_result = mutant(sources, spot).is_some_and(|(_, mutant)| mutant.is_result());
    match (trial.ending, trial.asserted.values().map(|shapes| reach.likeness(shapes)).min()) {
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
        let (tests, cases, chosen, verdict, is_obstructed, wavered) = Default::default();
        let (reach, is_afresh, covered, fates, sampled) = Default::default();
        Self {
            ungraded,
            sources,
            tests,
            cases,
            chosen,
            verdict,
            is_obstructed,
            wavered,
            reach,
            is_afresh,
            covered,
            landed,
            fates,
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
        TrialTask { code, tests: self.chosen.clone(), is_afresh: self.is_afresh, ticks: self.reach.ticks }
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

    /// The last results that its tests show no sign of checking.
    fn unchecked(&self) -> impl Iterator<Item = MutantIndex> {
        let is_excused = |last| {
            self.reach.reached_under(last).any(|it| !self.reach.is_entry(it) && self.has(it, MutantOutcome::Killed))
        };
        self.reach
            .last
            .iter()
            .copied()
            .filter(move |last| self.has(*last, MutantOutcome::Survived) && !is_excused(*last))
    }

    /// The untried mutants whose kill would raise its grade, the likeliest first.
    pub fn leads(&self) -> Vec<MutantIndex> {
        let open: BTreeSet<MutantIndex> = match self.has_killed() {
            true => self
                .unchecked()
                .filter(|it| !self.landed.contains(it))
                .flat_map(|it| self.reach.reached_under(it))
                .collect(),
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
        let (unchecked, has_killed) = (BTreeSet::from_iter(self.unchecked()), self.has_killed());
        let counts = |spot: &MutantIndex| match self.fates.get(spot) {
            // A landed kill is lost to a crash too, as when an assertion gives way to a conversion.
            Some(MutantOutcome::Survived | MutantOutcome::Crashed | MutantOutcome::Mistyped)
                if self.landed.contains(spot) && self.is_result(*spot) =>
            {
                true
            }
            Some(MutantOutcome::Survived) => !has_killed || unchecked.contains(spot),
            _ => false,
        };
        let mut survivors: Vec<_> = self.fates.keys().copied().filter(counts).collect();
        survivors.sort_by_key(|spot| (!self.reach.last.contains(spot), !self.reach.is_entry(*spot)));
        survivors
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
