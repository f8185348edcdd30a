//! Views of specs, reports and what binds them.

use super::{Bindings, Drift, FreeIds, HashedSpec, Imported, Lint, Parsed, ProposalCheck, Stray, Trace, TraceStatus};
use crate::{
    criteria::{Report, TestOutcome, Totals},
    documents::Clause,
    language::{Worded, listed, phrase, term},
    pages::{Page, Tone, agreement},
    say,
    text::counted,
};

/// A page is for reading. JSON has every case and every word.
pub const CASES_SHOWN: usize = 1000;
const TITLE_CHARS: usize = 80;

pub fn parsed(parsed: &Parsed) -> Page {
    match parsed {
        Parsed::Report(it) => report(it),
        Parsed::Spec(it) => spec(it),
    }
}

fn report(report: &Report) -> Page {
    let Totals { tests, passed, failed, errored, skipped, flaky, suite_errors } = report.totals;
    let mut page = Page::default();
    page.line(format!(
        "{}: {passed} passed ({flaky} flaky), {failed} failed, {errored} errored, {skipped} skipped; {}",
        counted(tests, "test", "tests"),
        counted(suite_errors, "suite error", "suite errors"),
    ));
    not_green(&mut page, &report.defects);
    let with = |passed: bool| report.tests.iter().filter(move |case| (case.outcome == TestOutcome::Passed) == passed);
    let shown = with(false).chain(with(true)).take(CASES_SHOWN);
    page.gap().table(["outcome", "test"], shown.map(|case| [case.outcome.to_string(), case.to_string()]));
    if let Some(more @ 1..) = tests.checked_sub(CASES_SHOWN as u64) {
        page.line(format!("and {more} more, which --format json lists"));
    }
    page
}

fn spec(HashedSpec { spec, hash }: &HashedSpec) -> Page {
    let mut page = Page::default();
    let requirements = counted(spec.requirements.len(), "requirement", "requirements");
    let criteria = counted(spec.criteria.len(), "criterion", "criteria");
    page.line(format!("{} spec: {requirements}, {criteria}", spec.dialect)).line(format!("hash {hash}"));
    refs_and_invariants(&mut page, &spec.refs, &spec.invariants);
    notes(&mut page, &spec.notes);
    let kinds = [("requirement", &spec.requirements), ("criterion", &spec.criteria), ("retired", &spec.retired)];
    let mut rows: Vec<(&str, &Clause)> =
        kinds.iter().flat_map(|(kind, all)| all.iter().map(|it| (*kind, it))).collect();
    rows.sort_by_key(|(_, clause)| clause.line);
    let row = |(kind, it): (&str, &Clause)| {
        let kind = if it.manual { "manual" } else { kind };
        [it.line.to_string(), kind.into(), it.id.to_string(), it.hash.short(), shortened(&it.summary())]
    };
    page.gap().table(["line", "kind", "id", "hash", "text"], rows.into_iter().map(row));
    page
}

pub fn trace(trace: &Trace) -> Page {
    let mut page = Page::default();
    let rows = trace.ids.iter().map(|it| {
        let detail = match (&it.why, it.status) {
            (None, TraceStatus::Passing) if !it.tests.is_empty() => listed(&it.tests),
            (why, _) => why.clone().unwrap_or_default(),
        };
        [it.id.to_string(), term(&it.status), it.place.to_string(), detail]
    });
    let [place, detail] = [phrase("trace.place"), phrase("trace.detail")];
    page.table(["id", phrase("trace.status"), place, detail], rows);
    for (title, strays) in
        [(phrase("trace.dangling-ids"), &trace.dangling), (phrase("trace.retired-ids"), &trace.retired)]
    {
        if !strays.is_empty() {
            let row = |Stray { id, place, why }: &Stray| [id.to_string(), place.clone(), why.clone()];
            page.heading(title).table(["id", place, detail], strays.iter().map(row));
        }
    }
    for (path, context) in &trace.context {
        refs_and_invariants(page.heading(path.to_string()), &context.refs, &context.invariants);
    }
    notes(page.gap(), &trace.notes);
    if let Some(untouched) = trace.untouched.as_ref().filter(|it| !it.is_empty()) {
        notes(&mut page, &[say!("trace.untouched", specs = listed(untouched))]);
    }
    if !trace.has_report {
        notes(&mut page, &[phrase("trace.no-report")]);
    }
    not_green(&mut page, &trace.defects);
    agreement::undelivered(&mut page, &trace.undelivered);
    page.blocks.extend(trace_summary(trace).blocks);
    page
}

pub fn trace_summary(Trace { summary, .. }: &Trace) -> Page {
    let (tone, label) = if summary.conforming {
        (Tone::Good, phrase("trace.conforming"))
    } else {
        (Tone::Bad, phrase("trace.not-conforming"))
    };
    let mut page = Page::default();
    page.labelled(tone, label, summary.to_string());
    page
}

pub fn bindings(all: &Bindings) -> Page {
    let mut page = Page::default();
    let rows = all.bindings.iter().map(|it| {
        let place = it.place.as_ref().map_or_else(|| "the report".into(), ToString::to_string);
        [it.criterion.to_string(), it.via.to_string(), place, it.test.clone()]
    });
    page.table(["criterion", "via", "place", "test"], rows).gap();
    for binding in &all.bindings {
        if let Some(problem) = &binding.problem {
            page.labelled(Tone::Bad, "error", format!("{}: {problem}", binding.criterion));
        }
    }
    if !all.unbound.is_empty() {
        page.labelled(
            Tone::Warning,
            "unbound",
            all.unbound.iter().map(|id| all.cite_as.get(id).unwrap_or(id).as_str()).collect::<Vec<_>>().join(", "),
        );
    }
    if !all.has_report {
        page.labelled(Tone::Warning, "note", "there is no test report, so no name was checked; pass --junit");
    }
    if all.written > 0 {
        let added = counted(all.written, "proof", "proofs");
        page.labelled(Tone::Good, "written", format!("{added} in the plan, which needs approval as it now is"));
    }
    page.line(counted(all.bindings.len(), "binding", "bindings"));
    page
}

pub fn drift(drift: &Drift) -> Page {
    let mut page = Page::default();
    let rows = drift.drifted.iter().map(|it| [it.code.to_string(), it.path.to_string(), it.why.clone()]);
    page.table(["drift", "file", "detail"], rows).gap();
    let changed = counted(drift.changed, "changed file", "changed files");
    match drift.drifted.len() {
        0 => page.labelled(Tone::Good, "no drift", format!("in {changed}")),
        count => page
            .labelled(Tone::Bad, "drift", format!("in {count} of {changed}"))
            .line("Cover each with an approved spec and plan, or undo its change."),
    };
    page
}

pub fn lint(lint: &Lint) -> Page {
    let mut page = Page::default();
    for spec in &lint.specs {
        let criteria = counted(spec.criteria, phrase("lint.criterion"), phrase("lint.criteria"));
        page.heading(say!("lint.grade", path = spec.path, grade = spec.grade, dialect = spec.dialect, criteria));
        for it in &spec.findings {
            let (tone, label) =
                if it.definite { (Tone::Bad, phrase("lint.error")) } else { (Tone::Warning, phrase("lint.warning")) };
            let id = it.id.as_ref().map(|id| format!("{id}: ")).unwrap_or_default();
            page.labelled(
                tone,
                label,
                format!("{}:{}: {id}{} ({})", spec.path, it.line, it.message.localized(), it.rule),
            );
        }
    }
    let (errors, warnings) = (
        counted(lint.errors, phrase("lint.error"), phrase("lint.errors")),
        counted(lint.warnings, phrase("lint.warning"), phrase("lint.warnings")),
    );
    let specs = counted(lint.specs.len(), phrase("lint.spec"), phrase("lint.specs"));
    page.gap().line(say!("lint.totals", errors, warnings, specs));
    page
}

pub fn proposal(check: &ProposalCheck) -> Page {
    let mut page = Page::default();
    for it in &check.revisions {
        page.labelled(Tone::Bad, it.code, format!("{}: {}", it.field, it.message)).line(&it.remedy).gap();
    }
    match check.revisions.len() {
        0 => page.labelled(
            Tone::Good,
            phrase("revision.consistent"),
            say!("revision.with-spec", hash = check.spec_hash.short()),
        ),
        count => page.labelled(
            Tone::Bad,
            phrase("revision.needed"),
            counted(count, phrase("revision.problem"), phrase("revision.problems")),
        ),
    };
    page
}

pub fn imported(Imported { living_spec, import, notes: found }: &Imported) -> Page {
    let mut page = Page::default();
    page.table(["was", "is"], import.renamed.iter().map(|(old, new)| [old.to_string(), new.to_string()])).gap();
    notes(&mut page, found);
    let requirements = counted(import.requirements.len(), "requirement", "requirements");
    let label = if import.markdown.is_empty() { "already there" } else { "imported" };
    page.labelled(Tone::Good, label, format!("{requirements} in {living_spec}, and listed in the delivery's spec.md"));
    page
}

pub fn free_ids(FreeIds { prefix, requirement, criterion }: &FreeIds) -> Page {
    let mut page = Page::default();
    page.line(prefix).line(format!("Start with {requirement} and {criterion}."));
    page
}

fn refs_and_invariants(page: &mut Page, refs: &[String], invariants: &[String]) {
    if !refs.is_empty() {
        page.labelled(Tone::Plain, phrase("trace.refs"), refs.join(", "));
    }
    for invariant in invariants {
        page.labelled(Tone::Plain, phrase("trace.invariant"), invariant);
    }
}

fn not_green(page: &mut Page, defects: &[impl Worded]) {
    for defect in defects {
        page.labelled(Tone::Bad, phrase("trace.not-green"), defect.localized());
    }
}

fn notes(page: &mut Page, notes: &[impl ToString]) {
    for note in notes {
        page.labelled(Tone::Warning, phrase("trace.note"), note.to_string());
    }
}

fn shortened(text: &str) -> String {
    let shown: String = text.chars().take(TITLE_CHARS).collect();
    if shown.len() < text.len() { shown + "..." } else { shown }
}
