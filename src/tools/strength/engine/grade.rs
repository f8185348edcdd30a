//! From what became of each mutant to grades.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    SourceFile, Ungraded,
    examined::{Examined, MutantOutcome, mutant},
    trace::MutantIndex,
};
use crate::{
    documents::StrengthRule,
    record::{Edit, Grade, Graded, GradingMethod, Strength, Tally},
};

const MAX_UNKILLED_SHOWN: usize = 100;

/// What is known of mutants apart from any one criterion.
#[derive(Default)]
pub(super) struct Suite {
    /// Those that ran before any test did, as on import.
    pub early: BTreeSet<MutantIndex>,
    pub unbuilt: BTreeSet<MutantIndex>,
    /// Those that every test which reaches them has met.
    pub sampled: BTreeSet<MutantIndex>,
}

pub(super) fn strength(
    sources: &[SourceFile],
    criteria: &[Examined<'_>],
    suite: &Suite,
    rule: StrengthRule,
) -> Strength {
    let (mut mutants, mut unkilled) = (Tally::default(), Vec::new());
    for (file, source) in sources.iter().enumerate() {
        for (at, mutant) in source.mutants.iter().enumerate().filter(|(_, it)| it.is_own && it.is_a_fault()) {
            let spot = &(file, at);
            let fate = criteria.iter().flat_map(|it| [it.fates.get(spot), it.sampled.get(spot)]).flatten().min();
            let is_reached = suite.early.contains(spot) || criteria.iter().any(|it| it.reach.reached.contains(spot));
            let before = mutants.survived + mutants.unreached;
            *match fate {
                Some(MutantOutcome::Killed | MutantOutcome::Mistyped) => &mut mutants.killed,
                _ if suite.unbuilt.contains(spot) => &mut mutants.unviable,
                // A function that no test calls is shown by its edits, if it has any.
                _ if !is_reached && mutant.is_result() && has_edits(source, at) => continue,
                _ if !is_reached => &mut mutants.unreached,
                Some(fate) if suite.sampled.contains(spot) => count(&mut mutants, *fate),
                _ => &mut mutants.untried,
            } += 1;
            if mutants.survived + mutants.unreached > before && unkilled.len() < MAX_UNKILLED_SHOWN {
                unkilled.push(source.edit(mutant));
            }
        }
    }
    let criteria = criteria.iter().map(|criterion| graded(sources, criterion, suite, rule)).collect();
    let StrengthRule { threshold, cap, .. } = rule;
    Strength { method: GradingMethod::CURRENT, threshold, cap, criteria, mutants, unkilled, baseline: None }
}

/// A function's edits follow its result.
fn has_edits(source: &SourceFile, result: usize) -> bool {
    matches!(&source.mutants[result..], [function, next, ..] if next.is_own && function.site.contains(&next.site.start))
}

fn graded(sources: &[SourceFile], criterion: &Examined<'_>, suite: &Suite, rule: StrengthRule) -> Graded {
    let Examined { reach, landed, fates, verdict, .. } = criterion;
    let is_abandoned =
        |spot: &&MutantIndex| verdict.is_none() && !reach.reached.contains(spot) && !suite.unbuilt.contains(spot);
    let abandoned: Vec<MutantIndex> = landed.iter().filter(is_abandoned).copied().collect();
    let survivors = criterion.survivors();
    let (survived, unreached) = (survivors.len() as u32, abandoned.len() as u32);
    let mut mutants = Tally { survived, unreached, ..Tally::default() };
    for (spot, fate) in fates {
        // A result that one test notices and another does not counts both ways.
        if *fate == MutantOutcome::Killed || (*fate != MutantOutcome::Survived && !survivors.contains(spot)) {
            *count(&mut mutants, *fate) += 1;
        }
    }
    let at_stake: Vec<MutantIndex> = reach.reached.iter().copied().filter(|it| criterion.is_at_stake(*it)).collect();
    let (strength, why) = match verdict {
        Some((grade, why)) => (*grade, Some(why.clone())),
        None if mutants.killed > 0 && rule.threshold.is_reached(mutants.killed, mutants.decided()) => {
            (Grade::Kept, None)
        }
        None if mutants.decided() > 0 || fates.values().any(|it| *it == MutantOutcome::Mistyped) => (Grade::Weak, None),
        None => (Grade::Unproven, Some("each of its mutants crashed, timed out or did not build".into())),
    };

    // With no results to rest on, a sample of what the tests reach shows when one of them has gone.
    let mut anchors = criterion.sample(rule.cap, |source, it| it.is_own && source.rules.switch.is_none());
    anchors.extend(criterion.branches_checked());
    anchors.retain(|_| strength == Grade::Kept);
    let killed = fates.keys().filter(|spot| criterion.has(**spot, MutantOutcome::Killed));
    let is_carried = |spot: &&MutantIndex| {
        mutant(sources, **spot).is_some_and(|(source, it)| it.is_result() || source.rules.switch.is_none())
            || !reach.reached.contains(spot)
    };
    let held: BTreeSet<&MutantIndex> = killed.chain(&anchors).chain(landed.iter().filter(is_carried)).collect();
    let (mut tried, mut lines) = (BTreeMap::<_, Vec<_>>::new(), criterion.covered.clone());
    for (spot, (source, mutant)) in at_stake.iter().filter_map(|spot| Some((spot, mutant(sources, *spot)?))) {
        tried.entry(source.path.clone()).or_default();
        lines.entry(spot.0).or_default().insert(mutant.line);
    }
    for (source, mutant) in held.into_iter().filter_map(|spot| mutant(sources, *spot)) {
        tried.entry(source.path.clone()).or_default().push(mutant.fingerprint);
    }
    let lines = lines.iter().filter_map(|(file, lines)| Some((&sources.get(*file)?.path, lines)));
    let lines =
        lines.filter(|(path, _)| tried.contains_key(path)).map(|(path, lines)| (path.clone(), ranges(lines))).collect();
    let shown = abandoned.iter().chain(&survivors).take(rule.cap as usize);
    let survivors = shown.filter_map(|spot| shown_survivor(criterion, *spot)).collect();
    let Ungraded { id, capability, source, .. } = criterion.ungraded;
    let tests = BTreeSet::from_iter(criterion.chosen.iter().map(|case| case.test.clone()));
    let (id, capability, tests) = (id.clone(), capability.clone(), tests.into_iter().collect());
    Graded {
        id,
        strength,
        why,
        on_base: None,
        capability,
        source: source.clone(),
        tests,
        mutants,
        survivors,
        lines,
        tried,
    }
}

/// Where another of the tests kills it, it names the one that does not.
fn shown_survivor(criterion: &Examined<'_>, spot: MutantIndex) -> Option<Edit> {
    let (source, mutant) = mutant(criterion.sources, spot)?;
    let mut edit = source.edit(mutant);
    if criterion.has(spot, MutantOutcome::Killed) {
        let (_, test) = criterion.unchecked().into_iter().find(|(last, _)| *last == spot)?;
        edit.after += &format!(" [for {}]", test.unwrap_or("one of the tests"));
    }
    Some(edit)
}

fn count(tally: &mut Tally, fate: MutantOutcome) -> &mut u32 {
    match fate {
        MutantOutcome::Killed => &mut tally.killed,
        MutantOutcome::Mistyped | MutantOutcome::Crashed => &mut tally.crashed,
        MutantOutcome::Timeout => &mut tally.timeout,
        MutantOutcome::Survived => &mut tally.survived,
        MutantOutcome::Unviable => &mut tally.unviable,
    }
}

/// Such as `3-9,14`.
fn ranges(lines: &BTreeSet<usize>) -> String {
    let lines = Vec::from_iter(lines.iter().copied());
    let runs = lines.chunk_by(|one, next| one + 1 == *next).map(|run| match run {
        [first, .., last] => format!("{first}-{last}"),
        _ => run.iter().map(ToString::to_string).collect(),
    });
    runs.collect::<Vec<_>>().join(",")
}
