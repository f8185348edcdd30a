//! What switchable code is told, and what it tells.
//!
//! The file `switch` holds three numbers: the mutant that is on, or -1 to observe; 1 if a result is changed in every
//! call and not only in entries, or if each case is to be observed apart; and after how many switches the run is taken to loop for ever. An *entry* is a call
//! that none of the product's own code made. The code appends lines to the file `trace`:
//!
//! | Line | Says |
//! |---|---|
//! | `hit MUTANT ENTRY` | Its code ran, during an entry to that function. A function is known by its result's mutant |
//! | `case TEST` | The hits that follow are that case's. With no name they may serve any, as in a fixture |
//! | `last FUNCTION TEST` | The latest result that the test has been handed is this function's |
//! | `shape FUNCTION TOKEN`, a tab, `TEST` | An entry `raised`, gave `nothing`, or gave a value with a part of this type |
//! | `ticks N` | It has passed at least this many switches |
//! | `on` | The mutant's code ran |
//! | `altered` | A result was changed |
//! | `spun` | It passed too many switches, and was ended |

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

/// The position of a source file, and of one of its mutants.
pub(super) type MutantIndex = (usize, usize);
/// A function, and something that a test could see of its result without looking at the value.
pub(super) type Shape = (MutantIndex, String);

/// A file of the largest size has fewer mutants than this.
const PER_FILE: u64 = 1 << 24;
const RAISED: &str = "raised";
const NOTHING: &str = "nothing";

/// What a criterion's tests do with the unmutated code.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Reach {
    pub reached: BTreeSet<MutantIndex>,
    /// Each entry's function, with each mutant that it reaches. That includes its own result.
    pub under: BTreeSet<(MutantIndex, MutantIndex)>,
    /// By a test's name, the function that gives it its last result. What it calls before may be only its set-up.
    pub last: BTreeMap<String, MutantIndex>,
    /// What each case reaches, where the code can tell. Under no name is what any of them may depend on.
    by_case: BTreeMap<String, BTreeSet<MutantIndex>>,
    pub shapes: BTreeSet<Shape>,
    pub ticks: u64,
}

#[derive(Default)]
pub(super) struct Trace {
    pub reach: Reach,
    shapes_by_test: BTreeMap<String, BTreeSet<Shape>>,
    pub was_switched_on: bool,
    pub has_altered: bool,
    pub has_spun: bool,
}

/// How the results that a test was handed on a mutant compare with those of the unmutated code.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Likeness {
    SameTypes,
    OtherTypes,
    Raised,
}

pub(super) fn number((file, at): MutantIndex) -> u64 {
    file as u64 * PER_FILE + at as u64
}

fn index(word: &str) -> Option<MutantIndex> {
    let number: u64 = word.parse().ok()?;
    Some(((number / PER_FILE).try_into().ok()?, (number % PER_FILE).try_into().ok()?))
}

impl Trace {
    /// A line that a run left unfinished is passed over.
    pub fn read(text: &str) -> Self {
        let (mut trace, mut case) = (Self::default(), "");
        for line in text.split_inclusive('\n').filter_map(|line| line.strip_suffix('\n')) {
            let line = line.trim_end_matches('\r');
            let mut words = line.splitn(3, ' ');
            let [kind, first, rest] = [(); 3].map(|()| words.next().unwrap_or_default());
            match (kind, index(first)) {
                ("hit", Some(mutant)) => {
                    trace.reach.reached.insert(mutant);
                    trace.reach.by_case.entry(case.into()).or_default().insert(mutant);
                    trace.reach.under.extend(index(rest).map(|entry| (entry, mutant)));
                }
                ("case", _) => case = line.strip_prefix("case ").unwrap_or_default(),
                ("last", Some(function)) => drop(trace.reach.last.insert(rest.into(), function)),
                ("shape", Some(function)) => {
                    let (token, test) = rest.split_once('\t').unwrap_or((rest, ""));
                    trace.reach.shapes.insert((function, token.into()));
                    trace.shapes_by_test.entry(test.into()).or_default().insert((function, token.into()));
                }
                ("ticks", _) => trace.reach.ticks = trace.reach.ticks.saturating_add(first.parse().unwrap_or(0)),
                ("on", _) => trace.was_switched_on = true,
                ("altered", _) => trace.has_altered = true,
                ("spun", _) => trace.has_spun = true,
                _ => {}
            }
        }
        trace
    }

    /// All the shapes but those that are known to be another test's.
    pub fn shapes_seen(&self, is_another: impl Fn(&str) -> bool) -> BTreeSet<Shape> {
        self.shapes_by_test.iter().filter(|(test, _)| !is_another(test)).flat_map(|(_, all)| all).cloned().collect()
    }
}

impl Reach {
    pub fn is_entry(&self, function: MutantIndex) -> bool {
        self.under.contains(&(function, function))
    }

    pub fn reached_under(&self, entry: MutantIndex) -> impl Iterator<Item = MutantIndex> {
        self.under.range((entry, (0, 0))..).take_while(move |(it, _)| *it == entry).map(|(_, mutant)| *mutant)
    }

    /// Only a case that is seen to run other code, and not this, is known not to meet it.
    pub fn may_meet(&self, case: &str, mutant: MutantIndex) -> bool {
        let reaches = |case| self.by_case.get(case).map(|reached| reached.contains(&mutant));
        reaches("") == Some(true) || reaches(case) != Some(false)
    }

    /// Whether some calls of a function give a value, and others nothing or an exception.
    pub fn gives_only_sometimes(&self, function: MutantIndex) -> bool {
        let own = self.shapes.range((function, String::new())..).take_while(|(it, _)| *it == function);
        let tokens = own.map(|(_, token)| token.as_str()).filter(|token| !token.starts_with("self"));
        let (absent, present): (Vec<_>, Vec<_>) = tokens.partition(|token| [RAISED, NOTHING].contains(token));
        !absent.is_empty() && !present.is_empty()
    }

    /// A function that used to refuse may give anything, since a test that expects the refusal checks just that. So may
    /// one that the tests did not call, as to print a failure.
    pub fn likeness(&self, shapes: &BTreeSet<Shape>) -> Likeness {
        let had = |function: MutantIndex, token: &str| self.shapes.contains(&(function, token.into()));
        let of_new = shapes.difference(&self.shapes).map(|(function, token)| match token.as_str() {
            RAISED => Likeness::Raised,
            _ if !self.is_entry(*function) || had(*function, RAISED) => Likeness::SameTypes,
            _ if had(*function, NOTHING) && !token.starts_with("self") => Likeness::SameTypes,
            _ => Likeness::OtherTypes,
        });
        of_new.max().unwrap_or(Likeness::SameTypes)
    }
}
