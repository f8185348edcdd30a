//! Which lines ran, from an LCOV file.

use std::collections::{BTreeMap, BTreeSet};

use bstr::ByteSlice;

use super::{MutationError, SourceFile, error::Result, scratch::Scratch, select::ends_with, trace::MutantIndex};
use crate::workflow::files;

const MAX_LCOV_BYTES: usize = 64 << 20;

/// For each line that holds code, whether it ran.
pub(super) type RunLines = BTreeMap<usize, bool>;

/// The files by the paths that the report gives them. Only `SF` and `DA` are read, since tools differ on the rest.
pub(super) fn read(report: &[u8]) -> BTreeMap<&[u8], RunLines> {
    let (mut files, mut current) = (BTreeMap::<_, RunLines>::new(), None);
    for (tag, value) in report.lines().filter_map(|line| line.trim().split_once_str(":")) {
        match (tag, current) {
            (b"SF", _) => current = Some(value.strip_prefix(b"./").unwrap_or(value)),
            (b"DA", Some(file)) => {
                let mut fields = value.split_str(",").map(|field| field.to_str().ok()?.trim().parse::<f64>().ok());
                if let (Some(Some(line)), Some(Some(hits))) = (fields.next(), fields.next()) {
                    *files.entry(file).or_default().entry(line as usize).or_default() |= hits > 0.0;
                }
            }
            _ => {}
        }
    }
    files
}

/// A statement over several lines is reported on its first.
pub(super) fn ran(lines: &RunLines, line: usize) -> bool {
    lines.range(..=line).next_back().is_some_and(|(_, ran)| *ran)
}

/// The lines that the last run's LCOV says ran, by source. Where no switch can tell, they also show what is `reached`.
/// A file outside the scratch copy is another copy, and running it shows nothing.
pub(super) fn lines_run(
    scratch: &Scratch,
    sources: &[SourceFile],
    reached: &mut BTreeSet<MutantIndex>,
) -> Result<BTreeMap<usize, BTreeSet<usize>>> {
    let report = files::read(&scratch.places().coverage, MAX_LCOV_BYTES);
    let report = report.map_err(|error| MutationError(format!("`Select:` wrote no {{coverage}} to read: {error}")))?;
    let mut covered = BTreeMap::<_, BTreeSet<_>>::new();
    for (named, lines) in read(&report) {
        let named = &*named.to_path_lossy();
        let inside = crate::platform::repo_path(named.strip_prefix(&scratch.root).unwrap_or(named));
        // A command that changes folder first reports paths from there.
        let is_nested = named.is_relative() && !scratch.root.join(named).exists();
        let is_meant = |it: &SourceFile| it.path == inside || (is_nested && ends_with(&it.path, inside.as_bytes()));
        let Some((file, source)) = sources.iter().enumerate().find(|(_, source)| is_meant(source)) else { continue };
        let run =
            source.mutants.iter().enumerate().filter(|(_, it)| source.rules.switch.is_none() && ran(&lines, it.line));
        reached.extend(run.map(|(at, _)| (file, at)));
        covered.entry(file).or_default().extend(lines.iter().filter(|(_, ran)| **ran).map(|(line, _)| line));
    }
    Ok(covered)
}
