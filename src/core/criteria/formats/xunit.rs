//! xUnit.net's XML, in its formats 1 and 2.

use quick_xml::events::BytesStart;

use super::{
    attributes::{attributes, cited, count, given, inheritable, sum},
    dotnet,
    error::Cause,
    tally::{Counts, Format, Tally},
};
use crate::criteria::{TestCase, TestOutcome};

#[derive(Default)]
pub(super) struct Xunit {
    elements: Vec<Element>,
}

enum Element {
    Suite { name: Option<String>, declared: Counts, before: Counts },
    Case(TestCase),
    Other,
}

impl Format for Xunit {
    fn open(&mut self, tag: &BytesStart<'_>, tally: &mut Tally<'_>) -> Result<(), Cause> {
        let element = match (tag.local_name().into_inner(), &mut self.elements[..]) {
            ("assembly" | "collection" | "class", _) => {
                let [name, total, skipped, not_run, failures @ ..] =
                    attributes(tag, ["name", "total", "skipped", "not-run", "failed", "errors"])?;
                let declared =
                    Counts { tests: count(&total), skips: sum(&[skipped, not_run]), failures: sum(&failures) };
                Element::Suite { name: inheritable(&name).map(Into::into), declared, before: tally.shown }
            }
            ("test", _) => {
                let [class, method, name, result] = attributes(tag, ["type", "method", "name", "result"])?;
                let outcome = tally.meet(match given(&result) {
                    Some("Pass") => TestOutcome::Passed,
                    Some("Fail") => TestOutcome::Failed,
                    Some("Skip" | "NotRun") => TestOutcome::Skipped,
                    _ => TestOutcome::Errored,
                })?;
                Element::Case(dotnet::case(given(&class), given(&method), given(&name), outcome))
            }
            ("trait", [.., Element::Case(case), _traits]) => {
                case.cites.extend(cited(tag)?);
                Element::Other
            }
            // A fixture could not be made or cleaned up.
            ("error", [.., Element::Suite { name, .. }, Element::Other])
            | ("failure", [.., Element::Suite { name, .. }]) => {
                tally.broken(name.as_deref());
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
