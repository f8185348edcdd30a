//! Mutation grades, and the brief on one criterion.

use super::{Cell, Page, Tone};
use crate::{
    language::{phrase, term},
    record::{Edit, Grade, Graded, GradingMethod, Strength, Tally},
    say,
};

pub fn section(page: &mut Page, strength: &Strength) {
    let Strength { method, threshold, cap, criteria, mutants, unkilled, baseline } = strength;
    page.line(headline(strength));
    page.line(match *method {
        GradingMethod::FIRST => say!("strength.kept-meant", threshold, cap),
        _ => say!("strength.kept-means", threshold),
    });
    let row = |graded: &Graded| {
        let landed = baseline.as_ref().and_then(|baseline| baseline.get(&graded.id));
        let was = landed
            .filter(|it| strength.least_for(&graded.id, it) != graded.strength && it.strength != graded.strength)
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

pub(crate) fn edits(page: &mut Page, edits: &[Edit]) {
    let shown = edits.iter().map(|Edit { path, line, before, after }| format!("{path}:{line}\n- {before}\n+ {after}"));
    page.verbatim("diff", shown.collect::<Vec<_>>().join("\n"));
}

pub(crate) fn lines(graded: &Graded) -> Vec<String> {
    graded.lines.iter().map(|(path, lines)| format!("{path}:{lines}")).collect()
}

pub(crate) fn counts(&Tally { killed, survived, unreached, crashed, timeout, unviable, untried }: &Tally) -> String {
    let names = [
        phrase("strength.killed"),
        phrase("strength.survived"),
        phrase("strength.not-reached"),
        phrase("strength.crashed"),
        phrase("strength.timed-out"),
        phrase("strength.unviable"),
        phrase("strength.past-the-cap"),
    ];
    those_present(
        [killed, survived, unreached, crashed, timeout, unviable, untried]
            .map(|count| count as usize)
            .into_iter()
            .zip(names),
    )
}

fn those_present(counts: impl IntoIterator<Item = (usize, impl std::fmt::Display)>) -> String {
    let present = counts.into_iter().filter(|(count, _)| *count > 0).map(|(count, name)| format!("{count} {name}"));
    Some(present.collect::<Vec<_>>().join(", "))
        .filter(|text| !text.is_empty())
        .unwrap_or(phrase("strength.none").into())
}

pub(crate) fn tone(grade: Grade) -> Tone {
    match grade {
        Grade::Kept => Tone::Good,
        Grade::Weak | Grade::Unproven => Tone::Warning,
        Grade::Broken => Tone::Bad,
    }
}
