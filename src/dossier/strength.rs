//! Mutation grades, and the brief on one criterion.

use schemars::JsonSchema;
use serde::Serialize;

use super::{Cell, Page, Tone};
use crate::{
    language::{phrase, term},
    names::{Digest, Id, Slug},
    record::{Edit, Grade, Graded, Landed, Strength, Tally},
    say,
};

/// The evidence on one criterion, and the change that would answer it.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Brief {
    #[serde(flatten)]
    pub graded: Graded,
    pub delivery: Option<Slug>,
    pub text: Option<String>,
    /// The evidence that it is taken from. `None` for a local run of `strength`.
    pub record: Option<Digest>,
    /// Whether files have changed since.
    pub stale: bool,
    pub baseline: Option<Landed>,
    pub change: &'static str,
}

pub fn section(page: &mut Page, strength: &Strength) {
    let Strength { threshold, cap, criteria, mutants, unkilled, baseline } = strength;
    page.line(headline(strength));
    page.line(say!("strength.kept-means", threshold, cap));
    let row = |graded: &Graded| {
        let landed = baseline.as_ref().and_then(|baseline| baseline.get(&graded.id));
        let was = landed
            .filter(|it| it.strength != graded.strength)
            .map(|it| say!("strength.grade-in-delivery", grade = term(&it.strength), delivery = it.delivery));
        let grade = Cell::new(tone(graded.strength), term(&graded.strength)).with(was).with(&graded.why);
        [Cell::plain(&graded.id), grade, Cell::plain(counts(&graded.mutants)), Cell::plain(lines(graded).join("; "))]
    };
    page.matrix(
        [
            phrase("assessment.criterion"),
            phrase("strength.strength"),
            phrase("strength.mutants"),
            phrase("strength.lines-run"),
        ],
        criteria.iter().map(row),
    );
    for graded in criteria.iter().filter(|graded| !graded.survivors.is_empty()) {
        page.gap().labelled(Tone::Warning, &graded.id, phrase("strength.tests-still-pass-after"));
        edits(page, &graded.survivors);
    }
    let alive = mutants.survived.saturating_add(mutants.unreached);
    page.gap().line(say!("strength.of-all-the-mutants", counts = counts(mutants)));
    if alive > 0 {
        let shown = if unkilled.len() < alive as usize {
            say!("strength.the-first", count = unkilled.len())
        } else {
            String::new()
        };
        page.labelled(
            Tone::Warning,
            phrase("strength.unkilled"),
            say!("strength.no-criterion-tests-notice", alive, shown),
        );
        edits(page, unkilled);
    }
}

/// Such as `3 criteria: 1 kept, 2 weak`.
pub fn headline(strength: &Strength) -> String {
    let count = |grade| (strength.criteria.iter().filter(|graded| graded.strength == grade).count(), term(&grade));
    let total = strength.criteria.len();
    let grades = [Grade::Kept, Grade::Weak, Grade::Unproven, Grade::Broken].map(count);
    format!(
        "{total} {}: {}",
        if total == 1 { phrase("assessment.criterion") } else { phrase("strength.criteria") },
        those_present(grades)
    )
}

impl Brief {
    /// `None` if the criterion has no grade.
    pub fn new(
        id: &Id,
        strength: &Strength,
        delivery: Option<Slug>,
        text: Option<String>,
        record: Option<Digest>,
        stale: bool,
    ) -> Option<Self> {
        let baseline = strength.baseline.as_ref().and_then(|baseline| baseline.get(id)).cloned();
        let graded = strength.of(id)?.clone();
        let change = match graded.strength {
            Grade::Kept if graded.survivors.is_empty() => {
                "None is needed: its tests killed every mutant that was decided."
            }
            Grade::Kept | Grade::Weak => {
                "In its own tests, assert the outcome that the criterion promises, with inputs for which each surviving \
                 edit gives another result. Change the code only if an edit shows that a line is needless."
            }
            Grade::Unproven if graded.tests.is_empty() => {
                "Write a test of it that passes, and name that under `Proof:` in the plan or cite the id in its name."
            }
            Grade::Unproven => {
                "Remove the cause above: its tests must run when `Select:` names them, and call the changed code."
            }
            Grade::Broken => {
                "Make its tests pass, with the whole suite and alone. Mend the code if it breaks the promise."
            }
        };
        Some(Self { graded, delivery, text, record, stale, baseline, change })
    }

    pub fn page(&self) -> Page {
        let Self { graded, delivery, text, record, stale, baseline, change } = self;
        let mut page = Page::default();
        let why = graded.why.as_ref().map(|why| format!(": {why}")).unwrap_or_default();
        page.labelled(tone(graded.strength), graded.strength, format!("{}{why}", graded.id));
        if *stale {
            page.labelled(Tone::Warning, "stale", "files have changed since it was graded");
        }
        if let Some(text) = text {
            page.heading("The criterion").verbatim("markdown", text.trim());
        }
        page.heading("The evidence").facts([
            ("from", Some(record.map_or("a local run, unsigned".into(), |id| format!("record {}", id.short())))),
            (
                "landed as",
                baseline
                    .as_ref()
                    .map(|it| say!("strength.grade-in-delivery", grade = term(&it.strength), delivery = it.delivery)),
            ),
            ("tests", Some(graded.tests.join(", ")).filter(|tests| !tests.is_empty())),
            (phrase("strength.lines-run"), Some(lines(graded).join("; ")).filter(|lines| !lines.is_empty())),
            (phrase("strength.mutants"), Some(counts(&graded.mutants))),
        ]);
        if !graded.survivors.is_empty() {
            edits(page.heading("Edits that its tests do not notice"), &graded.survivors);
        }
        page.heading("The change").line(*change).line("This is advice. Only a new run moves the grade.");
        if let Some(slug) = delivery {
            page.command(format!("countersign strength {slug}"));
        }
        page
    }
}

fn edits(page: &mut Page, edits: &[Edit]) {
    let shown = edits.iter().map(|Edit { path, line, before, after }| format!("{path}:{line}\n- {before}\n+ {after}"));
    page.verbatim("diff", shown.collect::<Vec<_>>().join("\n"));
}

fn lines(graded: &Graded) -> Vec<String> {
    graded.lines.iter().map(|(path, lines)| format!("{path}:{lines}")).collect()
}

fn counts(&Tally { killed, survived, unreached, timeout, unviable, untried }: &Tally) -> String {
    let names = [
        phrase("strength.killed"),
        phrase("strength.survived"),
        phrase("strength.not-reached"),
        phrase("strength.timed-out"),
        phrase("strength.unviable"),
        phrase("strength.past-the-cap"),
    ];
    those_present(
        [killed, survived, unreached, timeout, unviable, untried].map(|count| count as usize).into_iter().zip(names),
    )
}

fn those_present(counts: impl IntoIterator<Item = (usize, impl std::fmt::Display)>) -> String {
    let present = counts.into_iter().filter(|(count, _)| *count > 0).map(|(count, name)| format!("{count} {name}"));
    Some(present.collect::<Vec<_>>().join(", "))
        .filter(|text| !text.is_empty())
        .unwrap_or(phrase("strength.none").into())
}

fn tone(grade: Grade) -> Tone {
    match grade {
        Grade::Kept => Tone::Good,
        Grade::Weak | Grade::Unproven => Tone::Warning,
        Grade::Broken => Tone::Bad,
    }
}
