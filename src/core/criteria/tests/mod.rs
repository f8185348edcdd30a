mod excerpt;
mod ladder;
mod names;

use super::{Outcome, TestCase};

fn case(class: &str, name: &str, outcome: Outcome) -> TestCase {
    TestCase { class: class.into(), name: name.into(), outcome, ..TestCase::default() }
}

fn passed(class: &str, name: &str) -> TestCase {
    case(class, name, Outcome::Passed)
}
