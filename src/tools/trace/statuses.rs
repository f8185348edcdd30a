//! One status for every id, on the same ladder as the gate's.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    fmt,
    path::PathBuf,
};

use schemars::JsonSchema;
use serde::Serialize;
use strum::{Display, EnumIter, IntoEnumIterator};

use super::{
    ChangedFiles, FileLine, Project, SpecFile,
    project::{DeliveryFolder, Proofs, is_living, specs_in},
    read_reports, scan,
    source::{Citation, Scanner, cite},
};
use crate::{
    criteria::{Report, ReportDefect, Standing, Status, TestIndex, Totals},
    documents::{Assertion, Clause, Dialect},
    gate::Agreement,
    language::{Worded, phrase, term},
    names::{Digest, Id, RepoPath},
    say,
    workflow::{Error, Result},
};

#[derive(Debug, Clone, Default)]
pub struct Inputs {
    /// By default, those in the usual places.
    pub specs: Vec<PathBuf>,
    pub reports: Vec<PathBuf>,
    /// The folders of source code. By default, the whole project.
    pub folders: Vec<PathBuf>,
    /// Whether a test that passed only on a retry counts.
    pub allow_flaky: bool,
    /// The contents of specs, in place of `specs`.
    pub spec_texts: Vec<String>,
    /// The contents of further reports.
    pub report_texts: Vec<String>,
    /// If set, only the specs that these touch are traced.
    pub changed: Option<ChangedFiles>,
}

/// The ladder's statuses, worst first, with `unbound` told apart by whether any source cites the id.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Display, EnumIter, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum TraceStatus {
    Failing,
    NotRun,
    Skipped,
    Unbound,
    SourceOnly,
    /// It passes, and a model says that its tests do not assert it. Only a judged trace has this.
    Doubted,
    Manual,
    Passing,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Trace {
    pub summary: TraceSummary,
    pub specs: BTreeMap<RepoPath, Dialect>,
    /// With `--base`, the specs that the change does not touch. Their ids are left out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub untouched: Option<Vec<RepoPath>>,
    /// The tickets and the invariants of the specs that state any.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub context: BTreeMap<RepoPath, SpecContext>,
    /// Without a report, no test counts as run.
    pub has_report: bool,
    pub ids: Vec<Traced>,
    /// Citations of ids that no spec declares.
    pub dangling: Vec<Stray>,
    /// Citations of ids that are struck out or removed.
    pub retired: Vec<Stray>,
    /// What looked like a declaration in a spec, and was not counted.
    pub notes: Vec<String>,
    pub totals: Totals,
    /// Every reason that the run is not green.
    pub defects: Vec<ReportDefect>,
    /// The specs in the checked-out commit that agree to something which no part has delivered.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub undelivered: Vec<Agreement>,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct SpecContext {
    pub refs: Vec<String>,
    /// No test is bound to these, so they have no status.
    pub invariants: Vec<String>,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct TraceSummary {
    /// Every id is passing or manual, nothing stray is cited, and the run is green.
    pub conforming: bool,
    pub ids: usize,
    pub statuses: BTreeMap<TraceStatus, usize>,
    pub dangling: usize,
    pub retired: usize,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Traced {
    pub id: Id,
    pub status: TraceStatus,
    /// What the status rests on: a test, a plan's line, source code, or else the spec.
    pub place: FileLine,
    pub why: Option<String>,
    pub is_criterion: bool,
    pub declared: FileLine,
    pub title: String,
    pub hash: Digest,
    /// The cases that are bound to it.
    pub tests: Vec<String>,
    pub cited_by_tests: Vec<FileLine>,
    pub cited_by_source: Vec<FileLine>,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Stray {
    pub id: Id,
    /// `file:line`, or the test whose property holds it.
    pub place: String,
    pub why: String,
}

/// All that is known about a set of specs.
pub(crate) struct TraceFacts {
    pub specs: Vec<SpecFile>,
    pub proofs: Proofs,
    pub citations: Vec<Citation>,
    /// With the citations added to its cases.
    pub report: Report,
    has_report: bool,
    untouched: Option<Vec<RepoPath>>,
    dangling: Vec<Stray>,
    retired: Vec<Stray>,
    undelivered: Vec<Agreement>,
}

impl Project {
    pub fn trace(&self, inputs: &Inputs) -> Result<Trace> {
        let specs =
            if inputs.spec_texts.is_empty() { self.specs(&inputs.specs)? } else { specs_in(&inputs.spec_texts)? };
        let facts = self.gather(specs, &self.deliveries()?, inputs)?;
        Ok(self.trace_of(&facts, inputs.allow_flaky))
    }

    pub(crate) fn trace_of(&self, facts: &TraceFacts, allow_flaky: bool) -> Trace {
        let index = TestIndex::new(&facts.report.tests);
        let by_id = facts.citations_by_id();
        let mut ids = Vec::new();
        for SpecFile { path, spec } in &facts.specs {
            let judge = |clause: &Clause, is_criterion| {
                let proofs = facts.proofs.get(&clause.id).map_or(&[][..], Vec::as_slice);
                let named = proofs.iter().map(|(test, _)| test).chain(&clause.evidence.tests).map(String::as_str);
                let (scenario, named) = (clause.evidence.scenario.as_ref(), named.collect::<Vec<_>>());
                let standing = index.standing_with(scenario, Some(&clause.id), &named, allow_flaky);
                let citations = by_id.get(&clause.id).map_or(&[][..], Vec::as_slice);
                let declared = FileLine { file: path.clone(), line: clause.line };
                let planned = proofs.first().map(|(_, place)| place.clone());
                let mut traced = Traced { is_criterion, ..self.traced(clause, standing, citations, declared, planned) };
                if traced.status == TraceStatus::NotRun && !facts.has_report {
                    traced.why = Some(phrase("trace.has-test").into());
                }
                traced
            };
            let criteria: Vec<Traced> = spec.criteria.iter().map(|clause| judge(clause, true)).collect();
            let mut worst: HashMap<&Id, &Traced> = HashMap::new();
            for (clause, traced) in spec.criteria.iter().zip(&criteria) {
                if let Some(parent) = &clause.requirement {
                    worst
                        .entry(parent)
                        .and_modify(|it| *it = std::cmp::min_by_key(*it, traced, |it| it.status))
                        .or_insert(traced);
                }
            }
            let start = ids.len();
            ids.extend(spec.requirements.iter().map(|it| judge(it, false).with_criterion(worst.get(&it.id).copied())));
            ids.extend(criteria);
            ids[start..].sort_by_key(|traced| traced.declared.line);
        }
        let TraceFacts { specs, report: Report { totals, defects, .. }, dangling, retired, .. } = facts;
        let count = |status| (status, ids.iter().filter(|traced| traced.status == status).count());
        let is_clean = dangling.is_empty() && retired.is_empty() && defects.is_empty();
        let is_spared = specs.is_empty() && facts.untouched.is_some();
        let summary = TraceSummary {
            conforming: is_clean
                && (!ids.is_empty() || is_spared)
                && ids.iter().all(|traced| traced.status >= TraceStatus::Manual),
            ids: ids.len(),
            statuses: TraceStatus::iter().filter(|status| *status != TraceStatus::Doubted).map(count).collect(),
            dangling: dangling.len(),
            retired: retired.len(),
        };
        let notes =
            specs.iter().flat_map(|it| it.spec.notes.iter().map(|note| format!("{}: {}", it.path, note.localized())));
        let notes = notes.collect();
        let context = specs.iter().filter(|it| !it.spec.refs.is_empty() || !it.spec.invariants.is_empty());
        let context = context.map(|SpecFile { path, spec }| {
            (path.clone(), SpecContext { refs: spec.refs.clone(), invariants: spec.invariants.clone() })
        });
        let context = context.collect();
        let specs = specs.iter().map(|file| (file.path.clone(), file.spec.dialect)).collect();
        let (dangling, retired, defects) = (dangling.clone(), retired.clone(), defects.clone());
        Trace {
            summary,
            specs,
            untouched: facts.untouched.clone(),
            context,
            has_report: facts.has_report,
            ids,
            dangling,
            retired,
            notes,
            totals: *totals,
            defects,
            undelivered: facts.undelivered.clone(),
        }
    }

    pub(crate) fn gather(
        &self,
        mut specs: Vec<SpecFile>,
        deliveries: &[DeliveryFolder],
        inputs: &Inputs,
    ) -> Result<TraceFacts> {
        for SpecFile { spec, .. } in specs.iter_mut().filter(|it| it.spec.status.as_deref() == Some("superseded")) {
            spec.retired.extend(spec.requirements.drain(..).chain(spec.criteria.drain(..)));
        }
        let current: HashSet<&Id> = specs.iter().flat_map(|it| it.spec.clauses()).map(|clause| &clause.id).collect();
        let retired = retired_ids(&specs, deliveries);
        let scanner = Scanner::new(current.iter().copied().chain(retired.keys().copied())).map_err(Error::cannot)?;
        let report = inputs.report()?;
        let (has_report, mut report) = (report.is_some(), report.unwrap_or_default());
        let (citations, strays): (Vec<_>, Vec<_>) =
            scan::citations(self, &inputs.folders, &scanner)?.into_iter().partition(|it| current.contains(&it.id));

        let in_source = strays.into_iter().map(|it| (it.id, FileLine { file: it.file, line: it.line }.to_string()));
        let stated = report.tests.iter().flat_map(|case| case.cites.iter().map(move |id| (id, case)));
        let stated = stated.filter(|(id, _)| !current.contains(id) && scanner.resembles(id));
        let qualified: HashMap<&str, &Id> = (specs.iter().rev().flat_map(|it| it.spec.clauses()))
            .filter_map(|clause| Some((clause.id.as_str().split_once('.')?.1, &clause.id)))
            .collect();
        let (mut dangling, mut stale) = (Vec::new(), Vec::new());
        for (id, place) in in_source.chain(stated.map(|(id, case)| (id.clone(), case.to_string()))) {
            match (retired.get(&id), qualified.get(id.as_str())) {
                (Some(why), _) => stale.push(Stray { id, place, why: why.clone() }),
                (_, Some(one)) => {
                    let why = say!("trace.several-declare", one);
                    dangling.push(Stray { id, place, why });
                }
                _ => dangling.push(Stray { id, place, why: phrase("trace.none-declares").into() }),
            }
        }
        cite(&mut report.tests, &citations);
        let (proofs, undelivered) = (self.proofs(deliveries, &specs), self.undelivered(deliveries)?);
        let (specs, untouched) = match &inputs.changed {
            Some(changed) => {
                let (touched, others) = changed.split(specs, deliveries, &citations, &scanner);
                (touched, Some(others.into_iter().map(|file| file.path).collect()))
            }
            None => (specs, None),
        };
        Ok(TraceFacts {
            has_report,
            untouched,
            proofs,
            undelivered,
            specs,
            citations,
            report,
            dangling,
            retired: stale,
        })
    }

    fn traced(
        &self,
        clause: &Clause,
        standing: Standing,
        citations: &[&Citation],
        declared: FileLine,
        planned: Option<FileLine>,
    ) -> Traced {
        let assertions = &clause.evidence.assertions;
        let checked: Vec<_> = assertions.iter().map(|it| it.check(self.content(&it.path).as_deref())).collect();
        let asserted = assertions.iter().zip(&checked).find_map(|(Assertion { path, .. }, line)| {
            Some(FileLine { file: path.clone(), line: *line.as_ref().ok()? })
        });
        // As in the gate, a test that merely cites a manual criterion does not stand in for the observation.
        let is_manual = clause.manual && planned.is_none() && clause.evidence.is_empty();
        let Standing { status, tests, why, .. } = standing.with_assertions(&checked);
        let why = why.map(|why| why.localized());
        let place_of = |citation: &&Citation| FileLine { file: citation.file.clone(), line: citation.line };
        let (in_tests, in_source): (Vec<&Citation>, Vec<_>) = citations.iter().partition(|it| it.test.is_some());
        let is_blamed =
            |it: &&&Citation| it.test.as_ref().zip(why.as_ref()).is_some_and(|(test, why)| why.contains(&test.title));
        let in_test = in_tests.iter().find(is_blamed).or(in_tests.first()).map(place_of);
        let (status, place, why) = match status {
            _ if is_manual => (TraceStatus::Manual, None, Some(phrase("trace.observed").into())),
            Status::Unbound if !in_source.is_empty() => (
                TraceStatus::SourceOnly,
                in_source.first().map(place_of),
                Some(phrase("trace.only-source-cites").into()),
            ),
            Status::Unbound => (TraceStatus::Unbound, None, Some(phrase("trace.nothing-cites").into())),
            Status::NotRun => (TraceStatus::NotRun, in_test.or(planned), why),
            Status::Skipped => (TraceStatus::Skipped, in_test.or(planned), why),
            Status::Failing => (TraceStatus::Failing, in_test.or(planned), why),
            Status::Passing => (TraceStatus::Passing, in_test.or(planned).or(asserted), why),
        };
        Traced {
            id: clause.id.clone(),
            status,
            place: place.unwrap_or_else(|| declared.clone()),
            why,
            is_criterion: true,
            declared,
            title: clause.summary(),
            hash: clause.hash,
            tests,
            cited_by_tests: in_tests.iter().map(place_of).collect(),
            cited_by_source: in_source.iter().map(place_of).collect(),
        }
    }
}

/// What specs strike out, and what deliveries once worked on in the living specs, each with the reason.
fn retired_ids<'a>(specs: &'a [SpecFile], deliveries: &'a [DeliveryFolder]) -> HashMap<&'a Id, String> {
    let mut retired = HashMap::new();
    let has_living = specs.iter().any(|file| is_living(&file.path));
    for DeliveryFolder { slug, spec, plan } in deliveries.iter().filter(|it| has_living && it.spec.sources.is_empty()) {
        let ids = plan.tasks.iter().flat_map(|task| task.tests.iter().chain(&task.manual)).chain(&spec.requirements);
        retired.extend(ids.map(|id| (id, say!("trace.only-delivery-names", slug))));
    }
    for SpecFile { path, spec } in specs {
        retired.extend(spec.retired.iter().map(|it| (&it.id, say!("trace.retired-at", path, line = it.line))));
    }
    retired
}

impl Inputs {
    fn report(&self) -> Result<Option<Report>> {
        let read = |(at, text): (usize, &String)| {
            Report::read(text.as_bytes()).map_err(|error| Error::cannot(format!("report-{}: {error}", at + 1)))
        };
        let mut reports = self.report_texts.iter().enumerate().map(read).collect::<Result<Vec<_>>>()?;
        if !self.reports.is_empty() {
            reports.insert(0, read_reports(&self.reports)?);
        }
        Ok(if reports.len() > 1 { Some(Report::merge(reports)) } else { reports.pop() })
    }
}

impl TraceFacts {
    pub fn citations_by_id(&self) -> HashMap<&Id, Vec<&Citation>> {
        let mut by_id: HashMap<&Id, Vec<&Citation>> = HashMap::new();
        self.citations.iter().for_each(|citation| by_id.entry(&citation.id).or_default().push(citation));
        by_id
    }
}

impl Traced {
    /// A requirement stands no better than its worst criterion, and needs no test of its own.
    fn with_criterion(self, worst: Option<&Self>) -> Self {
        let Some(worst) = worst.filter(|worst| self.status >= TraceStatus::Unbound || worst.status < self.status)
        else {
            return self;
        };
        let why = (worst.status != TraceStatus::Passing)
            .then(|| say!("trace.criterion-is", id = worst.id, status = term(&worst.status)));
        match (self.status, worst.status) {
            (TraceStatus::SourceOnly, TraceStatus::Unbound) => self,
            _ => Self { status: worst.status, place: worst.place.clone(), why, ..self },
        }
    }
}

impl fmt::Display for TraceSummary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let passing = self.statuses.get(&TraceStatus::Passing).unwrap_or(&0);
        f.write_str(&say!("trace.passing-of", passing, all = self.ids))?;
        for (status, count) in self.statuses.iter().filter(|(status, _)| **status != TraceStatus::Passing) {
            write!(f, ", {}", say!("trace.count", count, status = term(status)))?;
        }
        write!(f, "; {}", say!("trace.strays", dangling = self.dangling, retired = self.retired))
    }
}
