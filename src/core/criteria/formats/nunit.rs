//! NUnit's XML: that of version 3 and later, and that of version 2, which has other words for the same results.

use quick_xml::events::BytesStart;

use super::{
    attributes::{Value, attributes, cited, count, given, is_one_of, sum},
    dotnet,
    error::Cause,
    tally::{Counts, Format, Tally},
};
use crate::{
    criteria::{TestCase, TestOutcome},
    names::Id,
};

/// Every case repeats what its suites cite.
const MAX_INHERITED_IDS: usize = 64;

#[derive(Default)]
pub(super) struct Nunit {
    elements: Vec<Element>,
}

enum Element {
    /// A fixture, or a method with several rows, has the properties for all its cases.
    Suite {
        declared: Counts,
        before: Counts,
        cites: Vec<Id>,
    },
    Case(TestCase),
    Other,
}

impl Format for Nunit {
    fn open(&mut self, tag: &BytesStart<'_>, tally: &mut Tally<'_>) -> Result<(), Cause> {
        let element = match tag.local_name().into_inner() {
            "test-run" | "test-results" | "test-suite" => {
                let [total, not_run, skipped, ignored, inconclusive, warnings, failures @ ..] = attributes(
                    tag,
                    [
                        "total",
                        "not-run",
                        "skipped",
                        "ignored",
                        "inconclusive",
                        "warnings",
                        "failed",
                        "failures",
                        "errors",
                        "invalid",
                    ],
                )?;
                // A fixture whose tear-down fails has only its own result to show for it.
                let has_failed = matches!(outcome(tag)?, Some(TestOutcome::Failed | TestOutcome::Errored));
                let failures = sum(&failures).max(u64::from(has_failed));
                // In version 2, `not-run` sums the skipped, the ignored and the invalid.
                let unrun = sum(&[skipped, ignored]).max(count(&not_run));
                let skips = unrun.saturating_add(sum(&[inconclusive, warnings]));
                let declared = Counts { tests: count(&total), skips, failures };
                Element::Suite { declared, before: tally.shown, cites: Vec::new() }
            }
            "test-case" => {
                let [class, method, name] = attributes(tag, ["classname", "methodname", "name"])?;
                let outcome = tally.meet(outcome(tag)?.unwrap_or(TestOutcome::Errored))?;
                let inherited = self.elements.iter().flat_map(|element| match element {
                    Element::Suite { cites, .. } => &cites[..],
                    _ => &[],
                });
                let cites = inherited.take(MAX_INHERITED_IDS).cloned().collect();
                Element::Case(TestCase { cites, ..dotnet::case(given(&class), given(&method), given(&name), outcome) })
            }
            "property" => {
                if let [.., Element::Suite { cites, .. } | Element::Case(TestCase { cites, .. }), _properties] =
                    &mut self.elements[..]
                {
                    cites.extend(cited(tag)?);
                }
                Element::Other
            }
            _ => Element::Other,
        };
        self.elements.push(element);
        Ok(())
    }

    fn close(&mut self, tally: &mut Tally<'_>) {
        match self.elements.pop() {
            Some(Element::Suite { declared, before, .. }) => tally.compare(declared, before),
            Some(Element::Case(case)) => tally.add(case),
            _ => {}
        }
    }
}

/// `None` if the element states no result.
fn outcome(tag: &BytesStart<'_>) -> Result<Option<TestOutcome>, Cause> {
    let [result, label, executed, success] = attributes(tag, ["result", "label", "executed", "success"])?;
    let is = |value: &Value<'_>, word| is_one_of(value, &[word]);
    // Version 3 has written a suite's result as `Failed(Child)`.
    let word = given(&result).and_then(|result| result.split(['(', ':']).next());
    Ok(Some(match word {
        // A pass counts only if nothing beside it says otherwise.
        Some("Passed" | "Success") if is(&executed, "false") => TestOutcome::Skipped,
        Some("Passed" | "Success") if is(&success, "false") => TestOutcome::Failed,
        Some("Passed" | "Success") => TestOutcome::Passed,
        Some("Skipped" | "Ignored" | "Inconclusive" | "Warning") => TestOutcome::Skipped,
        Some("Failed" | "Failure") if given(&label).is_none() => TestOutcome::Failed,
        Some(_) => TestOutcome::Errored,
        None if is(&executed, "false") => TestOutcome::Skipped,
        None if is(&success, "true") => TestOutcome::Passed,
        None if is(&success, "false") => TestOutcome::Failed,
        None => return Ok(None),
    }))
}
