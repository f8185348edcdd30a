//! TestNG's `testng-results.xml`. Every `test-method` is a case, but for set-up, tear-down and retried attempts.

use std::{collections::BTreeSet, mem};

use quick_xml::events::BytesStart;

use super::{
    attributes::{attributes, count, given, inheritable, is_one_of, sum},
    error::Cause,
    tally::{Counts, Format, Tally},
};
use crate::criteria::{Label, TestCase, TestOutcome};

#[derive(Default)]
pub(super) struct TestNg {
    depth: usize,
    declared: Counts,
    class: Label,
    /// The cases of the class. An attempt can come after its retry, if both started in the same millisecond.
    cases: Vec<TestCase>,
    /// The methods of the class that failed and were tried again.
    retried: BTreeSet<Box<str>>,
}

impl Format for TestNg {
    fn open(&mut self, tag: &BytesStart<'_>, tally: &mut Tally<'_>) -> Result<(), Cause> {
        self.depth += 1;
        match tag.local_name().into_inner() {
            "testng-results" => {
                let [ignored, run @ ..] = attributes(tag, ["ignored", "passed", "skipped", "failed"])?;
                self.declared = Counts { tests: sum(&run), skips: count(&run[1]), failures: count(&run[2]) };
                tally.unlisted(count(&ignored));
            }
            "class" => {
                self.end_class(tally);
                let parts = attributes(tag, ["package", "name"])?;
                let parts = parts.iter().filter_map(inheritable).filter(|part| *part != "[default]");
                self.class = parts.collect::<Vec<_>>().join(".").into();
            }
            "test-method" => {
                let [name, status, is_config, retried] = attributes(tag, ["name", "status", "is-config", "retried"])?;
                let outcome = match given(&status) {
                    Some("PASS") => TestOutcome::Passed,
                    Some("FAIL") => TestOutcome::Failed,
                    Some("SKIP") => TestOutcome::Skipped,
                    // It failed no more often than its `successPercentage` allows.
                    Some("SUCCESS_PERCENTAGE_FAILURE") => TestOutcome::Flaky,
                    _ => TestOutcome::Errored,
                };
                if is_one_of(&is_config, &["true"]) {
                    if !matches!(outcome, TestOutcome::Passed | TestOutcome::Skipped) {
                        tally.broken(Some(&self.class));
                    }
                    return Ok(());
                }
                let (name, outcome) = (given(&name).unwrap_or("(unnamed)").into(), tally.meet(outcome)?);
                tally.shown.failures += u64::from(outcome == TestOutcome::Flaky);
                if is_one_of(&retried, &["true"]) {
                    self.retried.insert(name);
                } else {
                    self.cases.push(TestCase { class: self.class.clone(), name, outcome, ..TestCase::default() });
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn close(&mut self, tally: &mut Tally<'_>) {
        self.depth -= 1;
        if self.depth == 0 {
            self.end_class(tally);
            tally.compare(self.declared, Counts::default());
        }
    }
}

impl TestNg {
    /// The rows of a data provider share a name, so it does not matter which of them is marked as flaky.
    fn end_class(&mut self, tally: &mut Tally<'_>) {
        let mut retried = mem::take(&mut self.retried);
        for mut case in self.cases.drain(..) {
            if retried.remove(&case.name) && case.outcome == TestOutcome::Passed {
                case.outcome = TestOutcome::Flaky;
            }
            tally.add(case);
        }
        for name in retried {
            tally.add(TestCase {
                class: self.class.clone(),
                name,
                outcome: TestOutcome::Failed,
                ..TestCase::default()
            });
        }
    }
}
