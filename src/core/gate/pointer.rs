//! What a review's passing verdict points at. That it resolves shows only that the thing exists.

use bstr::ByteSlice;

use super::{Coverage, Pointed, Side, Unreadable, case::Case};
use crate::{
    criteria::{Resolution, Status, TestIndex},
    documents::{MAX_DOCUMENT_BYTES, Place},
    findings::VerdictFault,
    names::RepoPath,
};

/// Fewer letters and digits than this, such as "ok", describe no observation.
const SHORTEST_OBSERVATION: usize = 8;
/// How many of one pointer's places are looked up. Anyone can write a review, and each look-up may read a file.
const MOST_PLACES: usize = 20;

/// The parts of a pointer that could name something: the whole, each code span, and each word that is not prose.
pub fn references(pointer: &str) -> impl Iterator<Item = &str> {
    let is_mark = |c: char| c.is_whitespace() || "`,;".contains(c);
    // A dot ends a sentence, but may start a path.
    let trim = move |text| str::trim_start_matches(text, is_mark).trim_end_matches(|c| is_mark(c) || c == '.');
    let words = pointer.split_whitespace().map(move |word| trim(trim(word).trim_matches(['(', ')'])));
    let spans = pointer.split('`').skip(1).step_by(2);
    let all = [trim(pointer)].into_iter().chain(spans).chain(words.filter(|word| word.contains([':', '.', '_', '#'])));
    all.filter(|reference| !reference.is_empty())
}

pub(super) struct Pointers<'a, 'tests> {
    case: &'a Case<'a>,
    tests: Option<&'a TestIndex<'tests>>,
    /// How lines have shifted since the review, if it was carried.
    carried: Option<&'a Coverage>,
    /// The last file read, since verdicts in a row tend to cite the same one.
    last_read: (RepoPath, Vec<u8>),
}

impl<'a, 'tests> Pointers<'a, 'tests> {
    pub fn new(case: &'a Case<'a>, tests: Option<&'a TestIndex<'tests>>, carried: Option<&'a Coverage>) -> Self {
        Self { case, tests, carried, last_read: Default::default() }
    }

    pub fn resolve<'p>(
        &mut self,
        pointer: &'p str,
        is_manual: bool,
    ) -> Result<Result<Pointed, VerdictFault<'p>>, Unreadable> {
        if is_manual {
            let is_observation = pointer.chars().filter(|c| c.is_alphanumeric()).count() >= SHORTEST_OBSERVATION;
            let observed = is_observation.then(|| Pointed::Observation { text: pointer.into() });
            return Ok(observed.ok_or(VerdictFault::Unobserved(pointer)));
        }
        // A test that the run knows decides the matter: no file that merely holds its name can outweigh a skip.
        let mut passed = None;
        let mut names: Vec<&str> = references(pointer).collect();
        names.dedup();
        for name in names {
            let Some(index) = self.tests.filter(|it| !matches!(it.resolve(name), Resolution::Missing)) else {
                continue;
            };
            let standing = index.standing(None, &[name], self.case.allows_flaky());
            if standing.status != Status::Passing {
                return Ok(Err(VerdictFault::Unproven(standing.why.unwrap_or_default())));
            }
            passed.get_or_insert(Pointed::Test { name: name.into() });
        }
        for (path, place) in references(pointer).filter_map(|it| it.split_once(':')).take(MOST_PLACES) {
            if passed.is_none() {
                passed = self.in_file(path, place)?;
            }
        }
        Ok(passed.ok_or(VerdictFault::Unresolved(pointer)))
    }

    fn in_file(&mut self, path: &str, place: &str) -> Result<Option<Pointed>, Unreadable> {
        let path = RepoPath::new(path.trim_start_matches("./"));
        if Place::of(&path) != Place::Project {
            return Ok(None);
        }
        if self.last_read.0 != path {
            let Some(content) = self.case.gate.files.read(Side::Head, &path, MAX_DOCUMENT_BYTES)?.into_content() else {
                return Ok(None);
            };
            self.last_read = (path.clone(), content);
        }
        let content = &self.last_read.1;
        if let Some(test) = place.strip_prefix(':') {
            let name = test.rsplit("::").next().unwrap_or(test);
            let is_word = |byte: Option<&u8>| byte.is_some_and(|byte| byte.is_ascii_alphanumeric() || *byte == b'_');
            let stands_alone = |at: usize| !is_word(content[..at].last()) && !is_word(content.get(at + name.len()));
            let is_there = !name.is_empty() && content.find_iter(name).any(stands_alone);
            return Ok(is_there.then(|| Pointed::TestInFile { path, name: test.into() }));
        }
        let (first, last) = place.split_once('-').unwrap_or((place, place));
        let (Ok(line), Ok(last)) = (first.parse::<usize>(), last.parse::<usize>()) else { return Ok(None) };
        let is_range = (1..=last).contains(&line);
        let [line, last] = [line, last].map(|it| self.carried.map_or(it, |carried| carried.follow(&path, it)));
        Ok((is_range && last <= content.lines().count()).then_some(Pointed::Line { path, line }))
    }
}
