//! Which lines git's histogram diff keeps. Git merges with it by default.
//!
//! The diff library has a histogram diff too, but it makes other choices where text has moved, and a wrong forecast of
//! a conflict would pass a branch unseen. This makes git's choices: it matches the run of lines that is rarest in the
//! old text, or failing that the longest, and does the same on either side of that run.

use std::{collections::HashMap, ops::Range};

use gix_imara_diff::Token;

/// Where every shared line occurs more often than this, git turns to another algorithm.
const MOST_OCCURRENCES: usize = 64;
/// How many lines are looked at before giving up. Some texts take quadratic time.
const MAX_STEPS: usize = 20_000_000;

/// Lines of the old text, and lines of the new.
type Region = [Range<usize>; 2];

/// For each line of `old`, whether git is certain to keep it. `None` if it takes too long to tell.
pub(super) fn kept_lines(old: &[Token], new: &[Token]) -> Option<Vec<bool>> {
    let (mut kept, mut steps_left) = (vec![false; old.len()], MAX_STEPS);
    let mut regions = vec![[0..old.len(), 0..new.len()]];
    while let Some(region) = regions.pop() {
        if let Some([run, new_run]) = best_run(old, new, &region, &mut steps_left)? {
            let [before, after] = region;
            regions.extend([
                [before.start..run.start, after.start..new_run.start],
                [run.end..before.end, new_run.end..after.end],
            ]);
            kept[run].fill(true);
        }
    }
    Some(kept)
}

fn best_run(old: &[Token], new: &[Token], [before, after]: &Region, steps_left: &mut usize) -> Option<Option<Region>> {
    *steps_left = steps_left.checked_sub(before.len() + after.len())?;
    let mut places: HashMap<Token, Vec<usize>> = HashMap::new();
    before.clone().for_each(|at| places.entry(old[at]).or_default().push(at));
    let (mut best, mut rarest): (Option<Region>, _) = (None, MOST_OCCURRENCES + 1);
    let mut next = after.start;
    while next < after.end {
        let (seed, mut covered) = (next, 0);
        next += 1;
        for &at in places.get(&new[seed]).filter(|found| found.len() <= rarest).into_iter().flatten() {
            if at < covered {
                continue;
            }
            let is_same = |(a, b): &(usize, usize)| old[*a] == new[*b];
            let back = (before.start..at).rev().zip((after.start..seed).rev()).take_while(is_same).count();
            let forth = (at..before.end).zip(seed..after.end).take_while(is_same).count();
            let run = at - back..at + forth;
            *steps_left = steps_left.checked_sub(run.len())?;
            (next, covered) = (next.max(seed + forth), run.end);
            let rarity = old[run.clone()].iter().filter_map(|line| places.get(line)).map(Vec::len).min()?;
            if run.len() > best.as_ref().map_or(1, |[best, _]| best.len()) || rarity < rarest {
                (best, rarest) = (Some([run, seed - back..seed + forth]), rarity);
            }
        }
    }
    Some(best.filter(|_| rarest <= MOST_OCCURRENCES))
}
