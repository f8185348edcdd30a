//! Visual Studio's TRX, which `dotnet test --logger trx` writes. Every `UnitTestResult` is a case, at any depth. Its
//! class and method are in a definition, which may come later.

use std::collections::HashMap;

use quick_xml::events::BytesStart;

use super::{
    attributes::{attributes, count, given, inheritable, is_one_of, sum},
    dotnet,
    error::Cause,
    tally::{Counts, Format, Tally},
};
use crate::criteria::TestOutcome;

/// A test that ends so has neither passed nor failed.
const UNDECIDED: [&str; 4] = ["NotExecuted", "Inconclusive", "Pending", "Warning"];

#[derive(Default)]
pub(super) struct Trx {
    depth: usize,
    results: Vec<TestResult>,
    /// The id of the definition that opened last.
    defining: Option<String>,
    methods: HashMap<String, Method>,
    declared: Counts,
}

struct TestResult {
    test: Option<String>,
    name: Option<String>,
    outcome: TestOutcome,
}

struct Method {
    class: Option<String>,
    name: Option<String>,
}

impl Format for Trx {
    fn open(&mut self, tag: &BytesStart<'_>, tally: &mut Tally<'_>) -> Result<(), Cause> {
        self.depth += 1;
        match tag.local_name().into_inner() {
            "UnitTestResult" => {
                let [test, name, outcome] = attributes(tag, ["testId", "testName", "outcome"])?;
                let outcome = tally.meet(match () {
                    () if is_one_of(&outcome, &["Passed"]) => TestOutcome::Passed,
                    () if is_one_of(&outcome, &["Failed"]) => TestOutcome::Failed,
                    () if is_one_of(&outcome, &UNDECIDED) => TestOutcome::Skipped,
                    () => TestOutcome::Errored,
                })?;
                let (test, name) = (given(&test).map(Into::into), given(&name).map(Into::into));
                self.results.push(TestResult { test, name, outcome });
            }
            "UnitTest" => self.defining = given(&attributes(tag, ["id"])?[0]).map(Into::into),
            "TestMethod" => {
                let [class, name] = attributes(tag, ["className", "name"])?;
                // MSTest has written the assembly after the class. A fixture's arguments have commas too.
                let class = inheritable(&class).map(|class| match class.split_once(',') {
                    Some((class, _assembly)) if !class.contains(['(', '<', '[']) => class,
                    _ => class,
                });
                let method = Method { class: class.map(Into::into), name: inheritable(&name).map(Into::into) };
                self.methods.extend(self.defining.take().map(|id| (id, method)));
            }
            "ResultSummary" => {
                let [outcome] = attributes(tag, ["outcome"])?;
                let has_ended = is_one_of(&outcome, &["Completed", "Passed"]) || is_one_of(&outcome, &UNDECIDED);
                self.declared.failures = self.declared.failures.max(u64::from(!has_ended));
            }
            "Counters" => {
                let [total, not_executed, inconclusive, pending, failures @ ..] = attributes(
                    tag,
                    [
                        "total",
                        "notExecuted",
                        "inconclusive",
                        "pending",
                        "failed",
                        "error",
                        "timeout",
                        "aborted",
                        "notRunnable",
                        "passedButRunAborted",
                        "disconnected",
                    ],
                )?;
                let failures = self.declared.failures.max(sum(&failures));
                self.declared =
                    Counts { tests: count(&total), skips: sum(&[not_executed, inconclusive, pending]), failures };
            }
            // CppUnit's format has the same root.
            "FailedTests" | "SuccessfulTests" => return Err(Cause::UnknownFormat { root: "TestRun".into() }),
            _ => {}
        }
        Ok(())
    }

    fn close(&mut self, tally: &mut Tally<'_>) {
        self.depth -= 1;
        if self.depth > 0 {
            return;
        }
        for TestResult { test, name, outcome } in self.results.drain(..) {
            let method = test.and_then(|id| self.methods.get(&id));
            let (class, method) = method.map_or((None, None), |it| (it.class.as_deref(), it.name.as_deref()));
            tally.add(dotnet::case(class, method, name.as_deref(), outcome));
        }
        tally.compare(self.declared, Counts::default());
    }
}
