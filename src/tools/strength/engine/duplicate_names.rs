//! Tests that share a name in the report, so that the failure of one would be taken for a kill by the other.
//!
//! Node.js 20 names a test by neither its group nor its file. The cases of one parameterised test may
//! share a name too, and only the source tells the two apart.

use std::collections::{HashMap, HashSet};

use super::{MAX_SOURCE_BYTES, MutationError, MutationTarget, error::Result, examined::Examined};
use crate::{
    criteria::TestCase,
    git::ItemKind,
    record::Grade,
    tools::trace::source::{CaseFinder, may_hold_tests, tests_in},
};

/// Settles as unproven each criterion with a case whose name repeats, unless one test in the source makes them all.
pub(super) fn set_aside(project: &MutationTarget<'_>, cases: &[TestCase], criteria: &mut [Examined<'_>]) -> Result<()> {
    let mut seen = HashSet::new();
    let repeated: HashSet<String> =
        cases.iter().map(ToString::to_string).filter(|name| !seen.insert(name.clone())).collect();
    let is_in_doubt =
        |it: &&mut Examined<'_>| it.verdict.is_none() && it.chosen.iter().any(|it| repeated.contains(it.shown()));
    let in_doubt: Vec<_> = criteria.iter_mut().filter(is_in_doubt).collect();
    if in_doubt.is_empty() {
        return Ok(());
    }
    let declared = declarations(project, cases)?;
    for criterion in in_doubt {
        let mut names = criterion.chosen.iter().map(|case| case.shown());
        if let Some(name) = names.find(|it| repeated.contains(*it) && declared.get(*it) != Some(&1)) {
            let why = format!("several tests are reported as {name}; give them different names");
            criterion.settle(Grade::Unproven, why);
        }
    }
    Ok(())
}

/// For each name in the report, how many tests in the source it may stand for.
fn declarations(project: &MutationTarget<'_>, cases: &[TestCase]) -> Result<HashMap<String, usize>> {
    let (finder, mut counts) = (CaseFinder::new(cases), HashMap::new());
    for (path, item) in project.paths.iter().zip(&project.items) {
        if !may_hold_tests(path) || !matches!(item.kind, ItemKind::File | ItemKind::Executable) {
            continue;
        }
        // A larger file is taken to be generated, and to declare no test.
        let text =
            project.objects.small_blob(item.id, MAX_SOURCE_BYTES).map_err(MutationError::of)?.unwrap_or_default();
        for (test, _) in tests_in(path, &text) {
            let found = finder.find(cases, path, &test).into_iter().filter_map(|at| cases.get(at));
            for name in found.map(ToString::to_string).collect::<HashSet<_>>() {
                *counts.entry(name).or_default() += 1;
            }
        }
    }
    Ok(counts)
}
