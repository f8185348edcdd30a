//! What a branch has lost against its merge base, where no delivery has left a baseline.
//!
//! Both sides are graded in one run, so no stored grade is trusted, and a new way of grading moves both alike.

use std::collections::{BTreeSet, HashMap, VecDeque};

use schemars::JsonSchema;
use serde::Serialize;

use super::bound::{BoundCriterion, BoundSpecs};
use crate::{
    documents::Clause,
    findings::{Message, Remedy},
    gate::{Code, Finding},
    names::{GitId, Id, RepoPath},
    pages::{Cell, Page, Tone, strength::tone},
    record::{Grade, Graded, Strength},
    text::listed,
    workflow::{Error, Result},
};

/// The grades on the merge base, beside the branch's.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Comparison {
    pub commit: GitId,
    pub criteria: Vec<Compared>,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Compared {
    /// Its id on the base.
    pub id: Id,
    /// Its id on the branch, unless it has left the specs.
    pub successor: Option<Id>,
    pub was: Grade,
    pub now: Option<Grade>,
    pub regressed: bool,
}

/// The criteria that were graded on the base, each with what it has become in the branch's specs.
pub(super) struct BaseGrades<'a> {
    commit: GitId,
    pairs: Vec<Pair<'a>>,
}

struct Pair<'a> {
    old: &'a BoundCriterion,
    was: &'a Graded,
    new: Option<&'a BoundCriterion>,
    is_retired: bool,
}

impl<'a> BaseGrades<'a> {
    pub fn new(commit: GitId, old: &'a BoundSpecs, grades: &'a [Graded], new: &'a BoundSpecs) -> Self {
        let declared = |it: &'a BoundCriterion| (&it.spec, &it.clause);
        let retired = new.retired.iter().map(|(spec, clause)| (spec, clause));
        let later: Vec<_> = new.criteria.iter().map(declared).chain(retired).collect();
        let places = successors(&Vec::from_iter(old.criteria.iter().map(declared)), &later);
        let grades: HashMap<&Id, &Graded> = grades.iter().map(|graded| (&graded.id, graded)).collect();
        let pairs = old.criteria.iter().zip(places).filter_map(|(old, place)| {
            let successor = place.and_then(|at| new.criteria.get(at));
            let is_retired = place.is_some() && successor.is_none();
            Some(Pair { old, was: grades.get(&old.clause.id)?, new: successor, is_retired })
        });
        Self { commit, pairs: pairs.collect() }
    }

    /// By the ids that the branch gives them.
    pub fn by_successor(&self) -> HashMap<&'a Id, &'a Graded> {
        self.pairs.iter().filter_map(|pair| Some((&pair.new?.clause.id, pair.was))).collect()
    }

    /// Adds a finding for each regression. It fails if there is no finding, and a regression cannot be ruled out.
    pub fn compare(&self, branch: &Strength, allows_removal: bool, findings: &mut Vec<Finding>) -> Result<Comparison> {
        let grades: HashMap<&Id, &Graded> = branch.criteria.iter().map(|graded| (&graded.id, graded)).collect();
        let (mut criteria, mut in_doubt) = (Vec::new(), Vec::new());
        for pair in &self.pairs {
            let successor = pair.new.map(|it| &it.clause.id);
            let now = successor.and_then(|id| grades.get(id).copied());
            let finding = match now {
                Some(now) => pair.fall_to(now),
                None if pair.is_retired || (allows_removal && pair.new.is_none()) => None,
                None => pair.loss(),
            };
            in_doubt.extend(now.filter(|now| pair.is_in_doubt(now)).map(|now| &now.id));
            let (id, was, now) = (pair.was.id.clone(), pair.was.strength, now.map(|now| now.strength));
            criteria.push(Compared { id, successor: successor.cloned(), was, now, regressed: finding.is_some() });
            findings.extend(finding);
        }
        if findings.is_empty() && !in_doubt.is_empty() {
            return Err(Error::cannot(format!(
                "the tests of {} fail or do not run on the base, {}, and the branch changes them, so it cannot be told \
                 whether they got weaker. Make them strong enough to be `kept`, or mend the base first",
                listed(in_doubt),
                self.commit.short(),
            )));
        }
        Ok(Comparison { commit: self.commit, criteria })
    }
}

impl Pair<'_> {
    fn fall_to(&self, now: &Graded) -> Option<Finding> {
        let (id, was) = (now.id.clone(), self.was);
        let message = if !was.tests.is_empty() && now.tests.is_empty() {
            let message = Message::TestsLostSinceBase { id, was: was.strength };
            return Some(Finding::new(Code::StrengthRegressed, &now.id, message, Remedy::BindTestsAgain));
        } else if now.strength < was.strength {
            Message::GradeFellSinceBase { id, was: was.strength, grade: now.strength }
        } else if now.strength == Grade::Weak && has_lost_kills(was, now) {
            Message::KillsFellSinceBase { id, before: was.mutants.killed, killed: now.mutants.killed }
        } else {
            return None;
        };
        let finding = Finding::new(Code::StrengthRegressed, &now.id, message, Remedy::MakeTestsNotice);
        Some(finding.with_command(format!("brief {}", now.id)))
    }

    /// It has left the specs, or no longer rests on tests. One that had no test had nothing to lose.
    fn loss(&self) -> Option<Finding> {
        let Graded { id, strength, tests, .. } = self.was;
        let message = Message::GradeLostSinceBase { id: id.clone(), was: *strength };
        (!tests.is_empty()).then(|| Finding::new(Code::StrengthRegressed, id, message, Remedy::RestoreOrStrikeOut))
    }

    /// Hollowing out a test that fails would otherwise count as a gain.
    fn is_in_doubt(&self, now: &Graded) -> bool {
        let did_not_pass = self.was.strength == Grade::Broken || (self.old.has_tests() && self.was.tests.is_empty());
        let are_intact = |new: &BoundCriterion| match self.old.citing.is_empty() {
            // The source of a test that is only named is not known.
            true => now.strength == self.was.strength && new.named == self.old.named,
            false => self.old.citing.is_subset(&new.citing),
        };
        did_not_pass && now.strength != Grade::Kept && !self.new.is_some_and(are_intact)
    }
}

/// A weak test can be hollowed out too. A mutant that has gone with its line, or timed out, excuses one kill.
fn has_lost_kills(was: &Graded, now: &Graded) -> bool {
    fn mutants(graded: &Graded) -> BTreeSet<(&RepoPath, &u32)> {
        graded.tried.iter().flat_map(|(path, tried)| tried.iter().map(move |mutant| (path, mutant))).collect()
    }
    let excused = mutants(was).difference(&mutants(now)).count() + now.mutants.timeout as usize;
    let (before, killed) = (was.mutants.killed as usize, now.mutants.killed as usize);
    killed + excused < before || (killed == 0 && before > 0)
}

type Declared<'a> = (&'a RepoPath, &'a Clause);

/// For each of `earlier`, its place in `later`. Ids shift when a list is renumbered, or when a second spec uses them,
/// so the wording is tried first.
fn successors(earlier: &[Declared<'_>], later: &[Declared<'_>]) -> Vec<Option<usize>> {
    let keys: [fn(Declared<'_>) -> String; 4] = [
        |(_, clause)| format!("{} {}", clause.hash, clause.id),
        |(_, clause)| clause.hash.to_string(),
        |(_, clause)| clause.id.to_string(),
        |(spec, clause)| {
            let id = clause.id.as_str();
            let is_qualified = |bare: &&str| bare.starts_with(|first: char| first.is_ascii_alphabetic());
            format!("{spec} {}", id.split_once('.').map(|(_, bare)| bare).filter(is_qualified).unwrap_or(id))
        },
    ];
    let (mut places, mut taken) = (vec![None; earlier.len()], BTreeSet::new());
    for key in keys {
        let mut free = HashMap::<String, VecDeque<usize>>::new();
        for (at, declared) in later.iter().enumerate().filter(|(at, _)| !taken.contains(at)) {
            free.entry(key(*declared)).or_default().push_back(at);
        }
        for (declared, place) in earlier.iter().zip(&mut places).filter(|(_, place)| place.is_none()) {
            *place = free.get_mut(&key(*declared)).and_then(VecDeque::pop_front);
            taken.extend(*place);
        }
    }
    places
}

impl Comparison {
    pub fn section(&self, page: &mut Page) {
        page.heading(format!("Against the base, {}", self.commit.short()));
        let has_moved = |it: &&Compared| it.regressed || it.now != Some(it.was);
        let moved: Vec<&Compared> = self.criteria.iter().filter(has_moved).collect();
        match (self.criteria.len(), moved.len()) {
            (0, _) => page.line("No criterion has a test there, so none could lose ground."),
            (all, moved) => page.line(format!("Unchanged: {} of {all}.", all - moved)),
        };
        let row = |Compared { id, successor, was, now, regressed }: &Compared| {
            let ungraded = if successor.is_some() { "not graded" } else { "removed" };
            let shown = now.map_or(ungraded.into(), |grade| grade.to_string());
            let tone_now = if *regressed { Tone::Bad } else { now.map_or(Tone::Warning, tone) };
            [Cell::plain(successor.as_ref().unwrap_or(id)), Cell::new(tone(*was), was), Cell::new(tone_now, shown)]
        };
        if !moved.is_empty() {
            page.matrix(["criterion", "on the base", "now"], moved.into_iter().map(row));
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;
    use crate::documents::Specification;

    /// Criteria numbered from 1, each worded by its number in `wordings`.
    fn criteria(wordings: &[u8]) -> Vec<Clause> {
        let lines = (1..).zip(wordings).map(|(id, wording)| format!("- AC-{id}: It costs {wording}.\n"));
        let text = format!("## Acceptance criteria\n\n{}", String::from_iter(lines));
        Specification::parse(text.as_bytes()).unwrap().criteria
    }

    fn places(earlier: &[u8], later: &[u8]) -> Vec<Option<usize>> {
        let (path, [earlier, later]) = (RepoPath::new("SPEC.md"), [earlier, later].map(criteria));
        let [earlier, later] = [&earlier, &later].map(|all| Vec::from_iter(all.iter().map(|clause| (&path, clause))));
        successors(&earlier, &later)
    }

    #[test]
    fn a_criterion_is_followed_by_its_wording_and_else_by_its_id() {
        assert_eq!(places(&[1, 2], &[9, 2]), [Some(0), Some(1)]);
        assert_eq!(places(&[1, 2], &[2]), [None, Some(0)]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 64, ..ProptestConfig::default() })]

        #[test]
        fn renumbering_loses_no_criterion(later in Just(Vec::from_iter(0..8_u8)).prop_shuffle()) {
            let found = places(&[0, 1, 2, 3, 4], &later).into_iter().map(|place| later[place.unwrap()]);
            prop_assert_eq!(Vec::from_iter(found), [0, 1, 2, 3, 4]);
        }
    }
}
