//! What a change does to its files' lines, without regard to where: how many more or fewer times each line occurs.
//!
//! A clean merge with other edits leaves that as it is, however a diff then aligns the lines. It binds nothing, since
//! it ignores order. It names a change that has no documents, and shows whether that change may have landed before.

use std::collections::{BTreeMap, HashMap};

use serde::Serialize;
use sha2::{Digest as _, Sha256};

use super::{Entry, Version, lines};
use crate::names::{Digest, RepoPath, Slug};

/// The net edit of one path.
#[derive(Debug, Clone)]
pub struct NetEdit {
    pub entry: Entry,
    /// Lines added plus lines removed, in the format's diff, and at least one. `None` for a binary file, a mode, a
    /// link or a submodule.
    pub size: Option<usize>,
    /// Never zero.
    gains: BTreeMap<Vec<u8>, isize>,
}

/// A file as a slug hashes it. Text is named by its modes and its lines, and anything else by its whole content.
#[derive(Serialize)]
struct HashedFile<'a> {
    added: Digest,
    new: Option<String>,
    old: Option<String>,
    path: &'a RepoPath,
    removed: Digest,
}

#[derive(Serialize)]
struct HashedChange<'a> {
    files: Vec<HashedFile<'a>>,
    lane: &'a Slug,
}

impl NetEdit {
    /// `old` and `new` are the entry's two sides: empty where it has none, and `None` where that is no readable file.
    pub fn new(entry: &Entry, old: Option<&[u8]>, new: Option<&[u8]>) -> Self {
        let keeps_mode = matches!(
            (entry.old, entry.new),
            (None | Some(Version::File(_)), None | Some(Version::File(_)))
                | (Some(Version::Executable(_)), None | Some(Version::Executable(_)))
        );
        let (true, Some(old), Some(new)) = (keeps_mode, old.and_then(lines::split), new.and_then(lines::split)) else {
            return Self { entry: entry.clone(), size: None, gains: BTreeMap::new() };
        };
        let (mut size, mut gains) = (0, HashMap::<&[u8], isize>::new());
        for hunk in lines::diff(&old, &new) {
            size += old[hunk.old.clone()].iter().chain(&new[hunk.new.clone()]).map(|it| height(it)).sum::<usize>();
            old[hunk.old].iter().for_each(|line| *gains.entry(line).or_default() -= 1);
            new[hunk.new].iter().for_each(|line| *gains.entry(line).or_default() += 1);
        }
        let gains = gains.into_iter().filter(|(_, gain)| *gain != 0).map(|(line, gain)| (line.to_vec(), gain));
        Self { entry: entry.clone(), size: Some(size.max(1)), gains: gains.collect() }
    }

    /// The digest from which a lane's delivery has its slug.
    pub fn digest(lane: &Slug, edits: &[Self]) -> Digest {
        super::canonical_digest(&HashedChange { files: edits.iter().map(Self::hashed).collect(), lane })
    }

    fn hashed(&self) -> HashedFile<'_> {
        let side = |version: Option<Version>| {
            version.map(|version| match (self.size, version) {
                (Some(_), Version::File(_)) => "100644".into(),
                (Some(_), Version::Executable(_)) => "100755".into(),
                _ => version.to_string(),
            })
        };
        let lines = |sign: isize| {
            let mut hasher = Sha256::new();
            for (line, gain) in &self.gains {
                (0..gain * sign).for_each(|_| hasher.update(Digest::of(line).as_bytes()));
            }
            hasher.into()
        };
        let Entry { new, old, path } = &self.entry;
        HashedFile { added: lines(1), new: side(*new), old: side(*old), path, removed: lines(-1) }
    }

    /// Whether this edit could lie between some of `versions`: each line's count varies among them by at least its gain.
    /// That holds if it was made or undone there, whatever else was edited before, since, or in the same commit.
    pub fn may_lie_among<E>(&self, versions: impl Iterator<Item = Result<Vec<u8>, E>>) -> Result<bool, E> {
        let (counts_in, mut extremes) = (self.counter(), vec![(isize::MAX, 0); self.gains.len()]);
        for version in versions {
            widen(&mut extremes, counts_in(&version?));
            if extremes.iter().zip(self.gains.values()).all(|((least, most), gain)| most - least >= gain.abs()) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Whether `last` could still hold this edit: against some of `versions`, it has each line's gain.
    pub fn may_remain_in<E>(&self, last: &[u8], versions: impl Iterator<Item = Result<Vec<u8>, E>>) -> Result<bool, E> {
        let (counts_in, mut extremes) = (self.counter(), vec![(isize::MAX, 0); self.gains.len()]);
        for version in versions {
            widen(&mut extremes, counts_in(&version?));
        }
        let mut lines = extremes.into_iter().zip(counts_in(last)).zip(self.gains.values());
        Ok(lines
            .all(|(((least, most), count), &gain)| if gain > 0 { count - least } else { most - count } >= gain.abs()))
    }

    /// Counts how often each of its lines occurs in a text.
    fn counter(&self) -> impl Fn(&[u8]) -> Vec<isize> {
        let places: HashMap<&[u8], usize> = self.gains.keys().map(Vec::as_slice).zip(0..).collect();
        move |text| {
            let mut counts = vec![0; places.len()];
            let found = text.split_inclusive(|byte| *byte == b'\n').filter_map(|line| places.get(line));
            found.for_each(|place| counts[*place] += 1);
            counts
        }
    }
}

/// Takes `counts` into the least and the most that each line has had.
fn widen(extremes: &mut [(isize, isize)], counts: Vec<isize>) {
    for ((least, most), count) in extremes.iter_mut().zip(counts) {
        (*least, *most) = (count.min(*least), count.max(*most));
    }
}

/// How many lines one line of the diff is to a reader, or to a program, that also ends a line at a lone CR.
fn height(line: &[u8]) -> usize {
    1 + line.windows(2).filter(|pair| matches!(pair, [b'\r', next] if *next != b'\n')).count()
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn edit(file: &Value) -> NetEdit {
        let content = |side: &str| file[side]["content"].as_str().unwrap_or_default().as_bytes();
        let version = |side: &str| {
            Some(format!("{}:{}", file[side]["mode"].as_str()?, Digest::of(content(side))).parse().unwrap())
        };
        let entry =
            Entry { path: RepoPath::new(file["path"].as_str().unwrap()), old: version("old"), new: version("new") };
        NetEdit::new(&entry, Some(content("old")), Some(content("new")))
    }

    /// The published vectors were made without this crate.
    #[test]
    fn every_change_has_its_stated_slug_and_size() {
        let vectors: Value = serde_json::from_str(include_str!("../../../tests/vectors/lanes.json")).unwrap();
        assert!(!vectors["slugs"][0].is_null());
        for vector in vectors["slugs"].as_array().unwrap() {
            let lane: Slug = vector["lane"].as_str().unwrap().parse().unwrap();
            let edits: Vec<NetEdit> = vector["files"].as_array().unwrap().iter().map(edit).collect();
            let slug = format!("{lane}-{}", NetEdit::digest(&lane, &edits).short());
            let lines: Option<usize> = edits.iter().map(|edit| edit.size).sum();
            assert_eq!(json!({ "slug": slug, "lines": lines }), vector["expect"], "{}", vector["name"]);
        }
    }

    #[test]
    fn an_edit_lies_only_among_versions_in_which_each_of_its_lines_varies() {
        let side = |content| json!({ "mode": "100644", "content": content });
        let edit = edit(&json!({ "path": "a", "old": side("a1\n}\n"), "new": side("a2\n}\n}\n") }));
        let among = |versions: &[&str]| edit.may_lie_among::<()>(versions.iter().map(|it| Ok(it.as_bytes().into())));
        assert_eq!(among(&["a1\n}\n", "a2\n}\n}\n"]), Ok(true));
        assert_eq!(among(&["b\n}\n}\n}\na2\n", "c\n}\na1\n"]), Ok(true));
        assert_eq!(among(&["a1\n}\n", "a3\n}\n}\n"]), Ok(false));
        assert_eq!(among(&["a2\n}\n}\n"]), Ok(false));
        assert_eq!(among(&[]), Ok(false));
    }
}
