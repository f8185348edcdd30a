//! The brief on one criterion.

use schemars::JsonSchema;
use serde::Serialize;

use crate::{
    language::{phrase, term},
    names::{Digest, Id, Slug},
    pages::{
        Page, Tone,
        strength::{counts, edits, lines, tone},
    },
    record::{Grade, Graded, LandedGrade, Strength},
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
    pub baseline: Option<LandedGrade>,
    pub change: &'static str,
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
