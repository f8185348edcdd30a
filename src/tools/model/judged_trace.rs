//! A trace in which a model may doubt what passes.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use schemars::JsonSchema;
use serde::Serialize;

use super::{
    Answer, Excerpt, MAX_QUESTION_BYTES, Opinion, Reason, Withheld,
    consult::{Consultation, sendable_diffs},
    judge,
    review::{self, CriterionOpinion},
    sendable::Sendable,
};
use crate::{
    documents::Clause,
    language::phrase,
    names::{Id, RepoPath},
    say,
    tools::trace::{
        FileLine, Inputs, Project, SpecFile, Trace, TraceStatus,
        source::{CaseFinder, may_hold_tests, tests_in},
        statuses::{TraceFacts, Traced},
    },
    workflow::{Inspection, Result},
};

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct JudgedTrace {
    #[serde(flatten)]
    pub trace: Trace,
    pub model: String,
    pub judgements: Vec<TestOpinion>,
    /// The ids that pass on their tests, of none of which the model said yes or no. With any, nothing conforms.
    pub unjudged: Vec<Id>,
    /// With `--assess`, whether the change meets each criterion that has no test. It changes no status.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub assessments: Option<Vec<CriterionOpinion>>,
    pub withheld: BTreeSet<Withheld>,
    #[serde(skip)]
    pub asked_of_tests: bool,
    /// Whether the trace would conform but for `unjudged`.
    #[serde(skip)]
    pub is_undecided: bool,
}

/// What the model is asked.
#[derive(Clone, Copy)]
pub struct Asked<'a> {
    /// Whether each passing test asserts its criterion.
    pub of_tests: bool,
    /// Whether this change meets the criteria that have no test.
    pub change: Option<&'a Inspection<'a>>,
}

/// One passing test of one id.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct TestOpinion {
    pub id: Id,
    pub test: String,
    pub opinion: Option<Opinion>,
    /// Why there is no opinion.
    pub discarded: Option<String>,
}

/// A test in the source.
struct Located {
    name: String,
    /// `None` if its file is withheld.
    excerpt: Option<Excerpt>,
}

impl Project {
    pub fn judged_trace(
        &self,
        inputs: &Inputs,
        asked: Asked<'_>,
        consultation: &mut Consultation,
    ) -> Result<JudgedTrace> {
        let facts = self.gather(self.specs(&inputs.specs)?, &self.deliveries()?, inputs)?;
        let mut trace = self.trace_of(&facts, inputs.allow_flaky);
        let mut sendable = Sendable::of(self)?;
        let passing: Vec<&Traced> =
            trace.ids.iter().filter(|it| asked.of_tests && it.status == TraceStatus::Passing).collect();
        let (tests, by_case) = self.locate(&facts, &passing, &mut sendable);
        let mut clauses: HashMap<&Id, &Clause> = HashMap::new();
        for file in facts.specs.iter().filter(|file| sendable.read(&file.path).is_some()) {
            clauses.extend(file.spec.clauses().map(|clause| (&clause.id, clause)));
        }

        let (mut judgements, mut questions) = (Vec::new(), Vec::new());
        for Traced { id, tests: cases, .. } in passing {
            let mut unasked = |test: &str, why: &str| {
                judgements.push(TestOpinion {
                    id: id.clone(),
                    test: test.into(),
                    opinion: None,
                    discarded: Some(why.into()),
                });
            };
            cases
                .iter()
                .filter(|case| !by_case.contains_key(*case))
                .for_each(|it| unasked(it, phrase("model.source-not-found")));
            let found: BTreeSet<usize> = cases.iter().filter_map(|case| by_case.get(case)).flatten().copied().collect();
            for Located { name, excerpt } in found.into_iter().filter_map(|at| tests.get(at)) {
                match clauses.get(id).zip(excerpt.as_ref()) {
                    Some((clause, excerpt)) => questions.push((*clause, name, excerpt)),
                    None => unasked(name, phrase("model.test-withheld")),
                }
            }
        }
        let mut open = if asked.change.is_some() { without_tests(&trace, &facts) } else { Vec::new() };
        let mut diffs = Vec::new();
        if let Some(inspection) = asked.change.filter(|_| !open.is_empty()) {
            let inside = self.path_from_repository(inspection)?;
            // The specs would only show the model the very words that it is asked about.
            let is_code = |path: &RepoPath| inside(path).is_some_and(|path| !trace.specs.contains_key(&path));
            let (sent, withheld) = sendable_diffs(inspection, &inspection.candidate.branch.change.filtered(is_code))?;
            diffs = sent;
            sendable.withheld.extend(withheld);
        }
        for (id, text) in &mut open {
            *text = text.take().filter(|_| clauses.contains_key(id) && !diffs.is_empty());
        }
        consultation.begin(questions.len() + open.iter().filter(|(_, text)| text.is_some()).count())?;
        let mut assessments = Vec::new();
        for (id, text) in open {
            let answer = match text {
                Some(text) => {
                    consultation.opinion(&review::question(id, &text, &diffs), &diffs)?.map_err(|it| it.to_string())
                }
                None => Err(phrase("trace.nothing-to-send").to_owned()),
            };
            assessments.push(CriterionOpinion::new(id, answer));
        }
        let assessments = asked.change.map(|_| assessments);
        for (clause, test, excerpt) in questions {
            let answer = consultation.opinion(&judge::question(clause, excerpt), std::slice::from_ref(excerpt))?;
            let discarded = answer.as_ref().err().map(ToString::to_string);
            judgements.push(TestOpinion { id: clause.id.clone(), test: test.clone(), opinion: answer.ok(), discarded });
        }
        lower(&mut trace, &facts, &judgements);
        let unjudged = unjudged(&judgements);
        let is_undecided = trace.summary.conforming && !unjudged.is_empty();
        trace.summary.conforming &= unjudged.is_empty();
        let (model, withheld) = (consultation.model.name().into(), sendable.withheld);
        Ok(JudgedTrace {
            trace,
            model,
            judgements,
            unjudged,
            assessments,
            withheld,
            asked_of_tests: asked.of_tests,
            is_undecided,
        })
    }

    /// The source of the tests that `passing` rest on, and for each case's name, the positions of its tests among them.
    fn locate(
        &self,
        facts: &TraceFacts,
        passing: &[&Traced],
        sendable: &mut Sendable,
    ) -> (Vec<Located>, HashMap<String, Vec<usize>>) {
        let wanted: BTreeSet<&String> = passing.iter().flat_map(|it| &it.tests).collect();
        let (cases, mut tests, mut by_case) = (&facts.report.tests, Vec::new(), HashMap::<_, Vec<_>>::new());
        let finder = CaseFinder::new(cases);
        for path in sendable.paths.clone().into_iter().filter(may_hold_tests) {
            let content = self.content(&path).unwrap_or_default();
            let mut is_sendable = None;
            for (test, lines) in tests_in(&path, &content) {
                let names = finder.find(cases, &path, &test).into_iter().filter_map(|at| cases.get(at));
                let names: Vec<String> = names.map(ToString::to_string).filter(|it| wanted.contains(it)).collect();
                if names.is_empty() {
                    continue;
                }
                names.into_iter().for_each(|name| by_case.entry(name).or_default().push(tests.len()));
                let is_sendable = *is_sendable.get_or_insert_with(|| sendable.read(&path).is_some());
                let mut excerpt = is_sendable.then(|| Excerpt::of_file(&path, &content, lines));
                if excerpt.take_if(|it| it.shown().len() > MAX_QUESTION_BYTES).is_some() {
                    sendable.withhold(&path, Reason::TooLarge);
                }
                tests.push(Located { name: test.name_in(&path), excerpt });
            }
        }
        (tests, by_case)
    }
}

/// The automated criteria that nothing proves, each with what a model is told of it.
fn without_tests<'a>(trace: &Trace, facts: &'a TraceFacts) -> Vec<(&'a Id, Option<String>)> {
    let is_open = |it: &&Traced| matches!(it.status, TraceStatus::Unbound | TraceStatus::SourceOnly);
    let open: BTreeSet<&Id> = trace.ids.iter().filter(is_open).map(|it| &it.id).collect();
    let mut found = Vec::new();
    for SpecFile { spec, .. } in &facts.specs {
        let invariants: String = spec.invariants.iter().map(|it| format!("\nThis must stay true: {it}")).collect();
        let told = |it: &'a Clause| (&it.id, Some(format!("{}\n{}{invariants}", it.title, it.text)));
        found.extend(spec.criteria.iter().filter(|it| open.contains(&it.id)).map(told));
    }
    found
}

fn unjudged(judgements: &[TestOpinion]) -> Vec<Id> {
    let is_decided = |it: &&TestOpinion| it.opinion.as_ref().is_some_and(|it| it.answer != Answer::Unsure);
    let ids: BTreeSet<&Id> = judgements.iter().map(|it| &it.id).collect();
    let decided: BTreeSet<&Id> = judgements.iter().filter(is_decided).map(|it| &it.id).collect();
    ids.difference(&decided).copied().cloned().collect()
}

/// An id is doubted if the model says no of one of its tests and yes of none. So is the requirement above it.
fn lower(trace: &mut Trace, facts: &TraceFacts, judgements: &[TestOpinion]) {
    let answered = |answer| {
        let opinions = judgements.iter().filter_map(|it| Some((&it.id, it.opinion.as_ref()?)));
        opinions.filter(move |(_, opinion)| opinion.answer == answer)
    };
    let asserted: BTreeSet<&Id> = answered(Answer::Yes).map(|(id, _)| id).collect();
    let parents: HashMap<&Id, &Id> = (facts.specs.iter().flat_map(|file| &file.spec.criteria))
        .filter_map(|it| Some((&it.id, it.requirement.as_ref()?)))
        .collect();
    let mut doubts = BTreeMap::new();
    for (id, opinion) in answered(Answer::No).filter(|(id, _)| !asserted.contains(id)) {
        let place = opinion.cited.first().map(|it| FileLine { file: it.file.clone(), line: it.line });
        doubts.insert(id, (place.clone(), say!("model.opinion", reason = opinion.reason)));
        doubts.extend(parents.get(id).map(|&parent| (parent, (place, say!("model.criterion-doubted", id)))));
    }
    let mut doubted = 0;
    for traced in trace.ids.iter_mut().filter(|it| it.status > TraceStatus::Doubted) {
        if let Some((Some(place), why)) = doubts.remove(&traced.id) {
            trace.summary.statuses.entry(traced.status).and_modify(|count| *count -= 1);
            (traced.status, traced.place, traced.why) = (TraceStatus::Doubted, place, Some(why));
            doubted += 1;
        }
    }
    trace.summary.statuses.insert(TraceStatus::Doubted, doubted);
    trace.summary.conforming &= doubted == 0;
}
