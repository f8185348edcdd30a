//! Chooses the cases that evidence keeps.
//!
//! Dropping one case of a test, or one of two tests with the same title, would turn a failing or ambiguous name into
//! a passing one. So cases that any one name could match form a group, which is kept or dropped whole.

use std::{
    cmp::Reverse,
    collections::{HashMap, HashSet},
};

use bstr::ByteSlice;

use super::{
    Scenario, TestCase, TestIndex,
    key::WordsKey,
    name::{CaseName, is_separator, plain},
};
use crate::names::{Id, RepoPath};

impl TestIndex<'_> {
    /// The cases that `scenarios`, `criteria` and `named` could match, and up to `spare` others, those `near` the paths
    /// first. On the excerpt, every name resolves as it does on the whole report, or is missing.
    pub fn excerpt(
        &self,
        scenarios: &[&Scenario],
        criteria: &[&Id],
        named: &[&str],
        near: &[&RepoPath],
        spare: usize,
    ) -> Vec<TestCase> {
        if self.cases.len() <= spare {
            return self.cases.to_vec();
        }
        let group_of = groups(self.cases);
        let mut kept = vec![false; self.cases.len()];
        let cited = criteria.iter().flat_map(|id| self.positions_citing(id));
        let matched = named.iter().flat_map(|name| self.reach(name));
        let runs = scenarios.iter().flat_map(|scenario| self.runs_of(None, scenario).0);
        cited.chain(matched).chain(runs).for_each(|position| kept[group_of[position]] = true);

        let stems: HashSet<String> =
            near.iter().filter_map(|path| topics(path.file_name().to_str().ok()?.split('.').next()?).next()).collect();
        let (mut sizes, mut is_near) = (vec![0; kept.len()], vec![false; kept.len()]);
        for (case, &group) in self.cases.iter().zip(&group_of) {
            sizes[group] += 1;
            is_near[group] = is_near[group] || resembles(case, &stems);
        }
        let mut others: Vec<usize> = (0..kept.len()).filter(|&group| sizes[group] > 0 && !kept[group]).collect();
        others.sort_by_key(|&group| Reverse(is_near[group]));
        let mut room = spare;
        for group in others {
            if let Some(left) = room.checked_sub(sizes[group]) {
                (kept[group], room) = (true, left);
            }
        }
        self.cases.iter().zip(group_of).filter(|(_, group)| kept[*group]).map(|(case, _)| case.clone()).collect()
    }
}

/// For each case, the position of the first case in its group.
///
/// A name ends with the title of every case it matches, so two cases can share a name only if the title of one ends
/// with the title of the other.
fn groups(cases: &[TestCase]) -> Vec<usize> {
    let mut first_with_title = HashMap::new();
    let mut suffixes = Vec::new();
    for (position, case) in cases.iter().enumerate() {
        let name = CaseName::of(case);
        for end in name.endings() {
            let tail = plain(name.tail(end));
            let mut key = WordsKey::default();
            for piece in pieces_backwards(tail.trim_end_matches("()")) {
                key.push(piece);
                suffixes.push((key.value(), position));
            }
            suffixes.push((key.value(), position));
            first_with_title.entry(key.value()).or_insert(position);
        }
    }
    let mut parents: Vec<usize> = (0..cases.len()).collect();
    for (suffix, position) in suffixes {
        if let Some(&other) = first_with_title.get(&suffix) {
            let (one, other) = (root(&mut parents, position), root(&mut parents, other));
            parents[one.max(other)] = one.min(other);
        }
    }
    (0..cases.len()).map(|position| root(&mut parents, position)).collect()
}

fn root(parents: &mut [usize], mut position: usize) -> usize {
    while parents[position] != position {
        parents[position] = parents[parents[position]];
        position = parents[position];
    }
    position
}

/// The words of `text` and each separator between them, last first.
fn pieces_backwards(text: &str) -> impl Iterator<Item = &str> {
    text.split_inclusive(is_separator).rev().flat_map(|piece| {
        let (word, separator) = piece.split_at(piece.trim_end_matches(is_separator).len());
        [separator, word].into_iter().filter(|part| !part.is_empty())
    })
}

fn resembles(case: &TestCase, stems: &HashSet<String>) -> bool {
    let modules = case.name.rsplit_once("::").map(|(modules, _title)| modules);
    let places = [Some(&*case.class), case.file.as_deref(), case.suite.as_deref(), modules];
    !stems.is_empty() && places.into_iter().flatten().flat_map(topics).any(|topic| stems.contains(&topic))
}

/// What the parts of a path or class are about: `reset`, for `test_reset`, `reset_spec` and `ResetTests` alike.
fn topics(text: &str) -> impl Iterator<Item = String> {
    text.split(is_separator).filter_map(|word| {
        let word = word.to_lowercase().replace(['_', '-'], "");
        let bare =
            ["tests", "test", "spec"].iter().find_map(|mark| word.strip_suffix(mark).or(word.strip_prefix(mark)));
        Some(bare.unwrap_or(&word).to_owned()).filter(|topic| !topic.is_empty())
    })
}
