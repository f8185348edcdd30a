use std::{
    collections::{BTreeMap, BTreeSet},
    sync::OnceLock,
};

use super::{
    TestCase,
    blocks::Blocks,
    citation,
    key::{Table, WordsKey},
    name::{CaseName, plain, words_backwards},
    nearest::Titles,
    query::{self, Form, Interpretation},
};
use crate::names::Id;

/// Finds test cases by name and by the criteria they cite. Each table is built when it is first needed.
pub struct TestIndex<'a> {
    pub(super) cases: &'a [TestCase],
    spellings: OnceLock<Table<Hit>>,
    citations: OnceLock<Table<usize>>,
    titles: OnceLock<Titles<'a>>,
    pub(super) full_names: OnceLock<Table<usize>>,
    blocks: OnceLock<(Blocks, Table<Hit>)>,
}

/// What a name stands for.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Resolution<'a> {
    /// One test, with all its parametrised or repeated cases.
    Found(Vec<&'a TestCase>),
    /// The full names of the several tests that it could mean.
    Ambiguous(Vec<String>),
    Missing,
}

/// A case that one spelling of a name matches.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Hit {
    position: u32,
    ending: u8,
    complete: bool,
}

/// A case that a written name matches.
struct Match<'a> {
    position: usize,
    name: CaseName<'a>,
    end: usize,
    complete: bool,
}

impl<'a> TestIndex<'a> {
    pub fn new(cases: &'a [TestCase]) -> Self {
        Self {
            cases,
            spellings: OnceLock::new(),
            citations: OnceLock::new(),
            titles: OnceLock::new(),
            full_names: OnceLock::new(),
            blocks: OnceLock::new(),
        }
    }

    /// Finds the test that `name` means, written as its runner prints it or shortened from the left.
    pub fn resolve(&self, name: &str) -> Resolution<'a> {
        self.resolution(choose(self.matches(name), name.trim()))
    }

    /// As [`resolve`](Self::resolve), but a name that is no test's may be a block's. Evidence keeps a block whole only
    /// if the plan or the spec names it, so nothing else may.
    pub fn resolve_proof(&self, name: &str) -> Resolution<'a> {
        let found = self.resolve(name);
        if found != Resolution::Missing {
            return found;
        }
        let chosen = choose(self.block_matches(name), name.trim());
        self.resolution(chosen.map(|blocks| blocks.into_iter().flat_map(|block| self.members(block)).collect()))
    }

    fn resolution(&self, chosen: Result<BTreeSet<usize>, Vec<String>>) -> Resolution<'a> {
        match chosen {
            Ok(positions) if positions.is_empty() => Resolution::Missing,
            Ok(positions) => Resolution::Found(self.at(positions)),
            Err(tests) => Resolution::Ambiguous(tests),
        }
    }

    /// A test that a name which matches nothing may have meant.
    pub fn nearest(&self, name: &str) -> Option<String> {
        self.titles.get_or_init(|| Titles::new(self.cases)).nearest(name.trim())
    }

    /// The cases that cite `criterion` in their name, their class or [`TestCase::cites`].
    pub fn citing(&self, criterion: &Id) -> Vec<&'a TestCase> {
        self.at(self.positions_citing(criterion))
    }

    pub(super) fn positions_citing(&self, criterion: &Id) -> BTreeSet<usize> {
        citation::look_up(self.citations.get_or_init(|| citation::table(self.cases)), criterion)
    }

    /// The position of every case that `name` could mean in a plan or a spec.
    pub(super) fn reach(&self, name: &str) -> Vec<usize> {
        match &self.matches(name)[..] {
            [] => self.block_matches(name).iter().flat_map(|block| self.members(block.position)).collect(),
            matches => matches.iter().map(|found| found.position).collect(),
        }
    }

    fn matches(&self, name: &str) -> Vec<Match<'a>> {
        matches(self.cases, self.spellings.get_or_init(|| spellings(self.cases)), name)
    }

    fn blocks(&self) -> &(Blocks, Table<Hit>) {
        self.blocks.get_or_init(|| {
            let blocks = Blocks::of(self.cases);
            let spellings = spellings(&blocks.heads);
            (blocks, spellings)
        })
    }

    fn block_matches(&self, name: &str) -> Vec<Match<'_>> {
        let (blocks, spellings) = self.blocks();
        matches(&blocks.heads, spellings, name)
    }

    fn members(&self, block: usize) -> impl Iterator<Item = usize> {
        self.blocks().0.members.get(block).into_iter().flatten().copied()
    }

    pub(super) fn at(&self, positions: impl IntoIterator<Item = usize>) -> Vec<&'a TestCase> {
        positions.into_iter().filter_map(|position| self.cases.get(position)).collect()
    }
}

/// The positions of the one test that is meant, or the names of the several that could be.
fn choose<'a>(mut matches: Vec<Match<'a>>, name: &str) -> Result<BTreeSet<usize>, Vec<String>> {
    // A test's full name means that test, even where it is also the end of a longer one.
    if matches.iter().any(|found| found.complete) {
        matches.retain(|found| found.complete);
    }
    let mut tests: BTreeMap<String, Vec<Match<'a>>> = BTreeMap::new();
    for found in matches {
        tests.entry(found.name.test()).or_default().push(found);
    }
    let is_verbatim = |cases: &Vec<Match<'a>>| cases.iter().any(|found| found.name.written(found.end) == name);
    if tests.len() > 1 && !tests.values().any(is_verbatim) {
        return Err(tests.into_keys().collect());
    }
    let meant = tests.values().filter(|cases| tests.len() == 1 || is_verbatim(cases));
    Ok(meant.flatten().map(|found| found.position).collect())
}

/// Every case that `name` could mean.
fn matches<'a>(cases: &'a [TestCase], spellings: &Table<Hit>, name: &str) -> Vec<Match<'a>> {
    let readings = query::readings(name.trim());
    readings
        .iter()
        .map(|reading| matches_of(cases, spellings, reading))
        .find(|found| !found.is_empty())
        .unwrap_or_default()
}

fn matches_of<'a>(cases: &'a [TestCase], spellings: &Table<Hit>, reading: &Interpretation<'_>) -> Vec<Match<'a>> {
    let mut matches = Vec::new();
    for Form { file, as_written } in &reading.forms {
        let written = plain(as_written);
        let words = words_backwards(as_written).chain(words_backwards(file));
        let hits = spellings.get(WordsKey::of(words.map(|(_, word)| word)));
        matches.extend(hits.filter_map(|Hit { position, ending, complete }| {
            let position = usize::try_from(position).ok()?;
            let case = cases.get(position)?;
            let name = CaseName::of(case);
            let end = name.endings().nth(ending.into())?;
            // Punctuation is free between the parts of a name, but not within the title or the parameters.
            let tail = plain(name.tail(end));
            let is_quoted = !tail.is_empty() && written.ends_with(&tail) && as_written.ends_with(name.parameters(end));
            let in_project = reading.project.is_none() || reading.project == case.project.as_deref();
            (is_quoted && in_project).then_some(Match { position, name, end, complete })
        }));
    }
    matches
}

fn spellings(cases: &[TestCase]) -> Table<Hit> {
    let mut entries = Vec::new();
    for (position, case) in (0..=u32::MAX).zip(cases) {
        CaseName::of(case).spell(|spelling| {
            entries.push((spelling.key, Hit { position, ending: spelling.ending, complete: spelling.complete }));
        });
    }
    Table::new(entries)
}
