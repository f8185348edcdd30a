//! Several specs read as one set, in which each id means one thing.

use std::collections::{HashMap, HashSet};

use bstr::ByteSlice;

use super::{Clause, Specification};
use crate::names::{Id, RepoPath};

/// Applies deltas to the specs that they change. Then each id that several specs declare gets its spec's name before
/// it, as in `ALBUMS.REQ-1.1`, since a bare citation could mean any of them.
pub fn reconcile(specs: &mut [(&RepoPath, &mut Specification)]) {
    let names: Vec<String> = specs.iter().map(|(path, spec)| name(path, spec)).collect();
    apply_deltas(specs, &names);
    specs.iter_mut().for_each(|(path, spec)| spec.place_in(path));

    let current: HashSet<Id> = specs.iter().flat_map(|(_, spec)| spec.clauses()).map(|it| it.id.clone()).collect();
    specs.iter_mut().for_each(|(_, spec)| spec.retired.retain(|it| it.is_swept || !current.contains(&it.id)));
    // What the sweep adds to one spec must not rename a clause of another. So it comes second, and alone gives way.
    let (mut repeats, mut prefixes) = (HashMap::<&str, usize>::new(), vec![None; specs.len()]);
    let mut counts: HashMap<Id, usize> = HashMap::new();
    for is_swept in [false, true] {
        for clause in specs.iter().flat_map(|(_, spec)| spec.clauses()).filter(|it| it.is_swept == is_swept) {
            *counts.entry(clause.id.clone()).or_default() += 1;
        }
        for (((_, spec), name), prefix) in specs.iter_mut().zip(&names).zip(&mut prefixes) {
            let shared = spec.clauses().filter(|it| it.is_swept == is_swept && counts.get(&it.id) > Some(&1));
            let shared: HashSet<Id> = shared.map(|it| it.id.clone()).collect();
            if shared.is_empty() {
                continue;
            }
            let prefix: &String =
                prefix.get_or_insert_with(|| match *repeats.entry(name).and_modify(|count| *count += 1).or_insert(1) {
                    1 => name.clone(),
                    count => format!("{name}{count}"),
                });
            let qualify = |id: &mut Id| {
                if let (true, Ok(qualified)) = (shared.contains(id), format!("{prefix}.{id}").parse()) {
                    *id = qualified;
                }
            };
            for Clause { id, requirement, .. } in spec.requirements.iter_mut().chain(&mut spec.criteria) {
                std::iter::once(id).chain(requirement).for_each(qualify);
            }
        }
    }
}

/// A requirement that a delta restates or removes no longer counts where it stood before.
fn apply_deltas(specs: &mut [(&RepoPath, &mut Specification)], names: &[String]) {
    let mut replaced: HashMap<&str, HashSet<Id>> = HashMap::new();
    for ((_, delta), name) in specs.iter().zip(names).filter(|((_, spec), _)| spec.delta) {
        let restated: HashSet<&Id> = delta.requirements.iter().map(|clause| &clause.id).collect();
        // One that is only renamed still says what it said, under its old id.
        let gone = delta.retired.iter().filter(|it| it.requirement.as_ref().is_none_or(|new| restated.contains(new)));
        replaced.entry(name).or_default().extend(gone.map(|it| &it.id).chain(restated.iter().copied()).cloned());
    }
    for ((_, spec), name) in specs.iter_mut().zip(names).filter(|((_, spec), _)| !spec.delta) {
        let Some(replaced) = replaced.get(name.as_str()) else { continue };
        spec.requirements.retain(|clause| !replaced.contains(&clause.id));
        let is_replaced = |it: &mut Clause| it.requirement.as_ref().is_some_and(|id| replaced.contains(id));
        spec.retired.extend(spec.criteria.extract_if(.., is_replaced));
    }
}

/// The spec's own id, or its file's name, or its folder's where the file has a stock name.
fn name(path: &RepoPath, spec: &Specification) -> String {
    const MAX_BYTES: usize = 48;
    let parts: Vec<_> = path.components().map(|part| part.to_str_lossy().to_ascii_uppercase()).collect();
    let mut stems = parts.iter().rev().filter_map(|part| part.split('.').next());
    let stem = stems.find(|stem| !["SPEC", "REQUIREMENTS", "ACCEPTANCE"].contains(stem)).unwrap_or_default();
    // An id starts with a letter, so `001-albums` loses its number.
    let stem = spec.id.as_ref().map_or(stem, Id::as_str).trim_start_matches(|c: char| !c.is_ascii_alphabetic());
    let words: Vec<_> = stem.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let name: String = words.join("-").chars().take(MAX_BYTES).collect();
    if name.is_empty() { "SPEC".into() } else { name.trim_end_matches('-').into() }
}
