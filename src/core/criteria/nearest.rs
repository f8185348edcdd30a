//! Suggests a test for a name that matches none.

use std::cmp::Ordering;

use super::{TestCase, name::CaseName, query};

/// How many titles are compared on each side of where the wanted one would be.
const NEIGHBOURS: usize = 12;
/// How many characters of a name are compared.
const COMPARED: usize = 100;
const SIMILAR_ENOUGH: f64 = 0.6;

type SortedTitle<'a> = (&'a str, &'a TestCase);

/// The titles, sorted from each end. A typing mistake leaves either the start or the end of a title intact, so the title that
/// was meant is a near neighbour in one of the two orders, however many tests there are.
pub(super) struct Titles<'a> {
    by_start: Vec<SortedTitle<'a>>,
    by_end: Vec<SortedTitle<'a>>,
}

impl<'a> Titles<'a> {
    pub fn new(cases: &'a [TestCase]) -> Self {
        let mut by_start: Vec<SortedTitle<'a>> = cases.iter().map(|case| (CaseName::of(case).title(), case)).collect();
        by_start.sort_by_key(|entry| entry.0);
        by_start.dedup_by(|one, other| one.0 == other.0 && one.1.class == other.1.class);
        let mut by_end = by_start.clone();
        by_end.sort_by(|one, other| backwards(one.0, other.0));
        Self { by_start, by_end }
    }

    pub fn nearest(&self, name: &str) -> Option<String> {
        let wanted = query::title(name);
        let candidates = around(&self.by_start, |title| title < wanted)
            .chain(around(&self.by_end, |title| backwards(title, wanted).is_lt()));
        let scored: Vec<_> = candidates.map(|&(title, case)| (title_similarity(title, wanted), case)).collect();
        let best = scored.iter().map(|(score, _)| *score).fold(SIMILAR_ENOUGH, f64::max);
        let tests = scored.iter().filter(|(score, _)| *score >= best).map(|(_, case)| CaseName::of(case).test());
        let closest = tests.map(|test| (similarity(&test, name), test)).max_by(|one, other| one.0.total_cmp(&other.0));
        closest.map(|(_, test)| test)
    }
}

fn around<'s, 'a>(
    sorted: &'s [SortedTitle<'a>],
    is_before: impl Fn(&str) -> bool,
) -> std::iter::Take<std::slice::Iter<'s, SortedTitle<'a>>> {
    let at = sorted.partition_point(|entry| is_before(entry.0));
    sorted[at.saturating_sub(NEIGHBOURS)..].iter().take(2 * NEIGHBOURS)
}

fn backwards(one: &str, other: &str) -> Ordering {
    one.bytes().rev().cmp(other.bytes().rev())
}

/// A title that only lacks its groups, or has too many, is worth suggesting however long they are.
fn title_similarity(title: &str, wanted: &str) -> f64 {
    let ends = |long: &str, short: &str| long.strip_suffix(short).is_some_and(|groups| groups.ends_with(' '));
    let floor = if ends(title, wanted) || ends(wanted, title) { 0.9 } else { 0.0 };
    similarity(title, wanted).max(floor)
}

fn similarity(one: &str, other: &str) -> f64 {
    let end = |text: &str| text.chars().rev().take(COMPARED).flat_map(char::to_lowercase).collect::<String>();
    strsim::normalized_levenshtein(&end(one), &end(other))
}
