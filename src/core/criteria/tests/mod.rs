mod excerpt;
mod ladder;
mod names;

use super::{TestCase, TestOutcome};

fn case(class: &str, name: &str, outcome: TestOutcome) -> TestCase {
    TestCase { class: class.into(), name: name.into(), outcome, ..TestCase::default() }
}

fn passed(class: &str, name: &str) -> TestCase {
    case(class, name, TestOutcome::Passed)
}
