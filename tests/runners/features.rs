//! Real runners of Gherkin. Nothing names a test: each scenario is bound to its own cases.

use std::{fs, process::Command};

use serde_json::Value;
use tempfile::TempDir;

const LOCKERS: &str = "Feature: Lockers v1.2
  Background:
    Given a step that is fine

  Scenario: A valid code, \"é\"  [x]
    Given a step that is fine
  Scenario: Broken
    Given a step that is broken
  Scenario: Undefined
    Given a step that nobody wrote
  Scenario: Pending
    Given a step that is pending
  Scenario: Skipped
    Given a step that is skipped
  @off
  Scenario: Left out
    Given a step that is fine
  Scenario: Twice
    Given a step that is fine
  @off
  Scenario: Twice
    Given a step that is fine

  Rule: Doors shut
    Scenario Outline: Code <n>
      Given a step that is <how>
      Examples: Short
        | n | how  |
        | 1 | fine |
        | 1 | fine |
      Examples:
        | n | how  |
        | 3 | fine |

    Scenario Outline: A row is broken
      Given a step that is <how>
      Examples:
        | how    |
        | fine   |
        | broken |

    Scenario Outline: A row is left out
      Given a step that is <how>
      Examples:
        | how  |
        | fine |
      @off
      Examples:
        | how  |
        | fine |
";
/// It passes under the name of a scenario that the other feature leaves out.
const OTHER: &str = "# language: es\nCaracterística: Otra\n  Escenario: Left out\n    Dado a step that is fine\n";

/// The status of each scenario, that of the other feature first. `command` writes its reports to `out`.
fn statuses(steps: (&str, &str), command: &str) -> Vec<String> {
    let project = TempDir::new().unwrap();
    for (path, text) in [("features/lockers.feature", LOCKERS), ("features/hall/other.feature", OTHER), steps] {
        let path = project.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    let run = Command::new("sh").args(["-c", command]).current_dir(&project).output().unwrap();
    let reports = fs::read_dir(project.path().join("out")).map_err(|_| run).unwrap().map(|it| it.unwrap().path());
    let mut trace = Command::new(env!("CARGO_BIN_EXE_countersign"));
    let traced = trace.args(["trace", "--format", "json", "--junit"]).args(reports).current_dir(&project).output();
    let traced: Value = serde_json::from_slice(&traced.unwrap().stdout).unwrap();
    let criteria = traced["ids"].as_array().unwrap().iter().filter(|id| id["is_criterion"] == true);
    criteria.map(|id| id["status"].as_str().unwrap().into()).collect()
}

fn expected(left_out: &str) -> [&str; 12] {
    let (pass, fail) = ("passing", "failing");
    [pass, pass, fail, fail, fail, "skipped", left_out, "not-run", "not-run", pass, fail, left_out]
}

#[test]
fn cucumber_js() {
    let steps = "require('@cucumber/cucumber').Given('a step that is {word}', how => {
    if (how === 'broken') throw Error(how);
    return how;
});";
    let command =
        "NODE_PATH=$(dirname \"$(command -v cucumber-js)\")/.. cucumber-js -t 'not @off' -f junit:out/junit.xml";
    assert_eq!(statuses(("features/steps.js", steps), command), expected("not-run"));
}

#[test]
fn behave() {
    let steps = "from behave import given
from behave.api.pending_step import StepNotImplementedError

@given('a step that is {how}')
def step(context, how):
    assert how != 'broken'
    if how == 'pending': raise StepNotImplementedError()
    if how == 'skipped': context.scenario.skip()
";
    let command = "behave --tags 'not @off' --junit --junit-directory out";
    assert_eq!(statuses(("features/steps/steps.py", steps), command), expected("skipped"));
}

/// Its report does not say which feature a test is of, so only a test that cites its scenario proves it.
#[test]
fn pytest_bdd() {
    let tests = "from pytest_bdd import given, parsers, scenario, scenarios

@scenario('features/hall/other.feature', 'Left out')
def test_other(): 'CITED'

scenarios('features/lockers.feature')

@given(parsers.parse('a step that is {how}'))
def step(how): assert how == 'fine'
";
    let other = countersign::documents::Specification::parse(OTHER.as_bytes()).unwrap();
    let tests = tests.replace("CITED", other.criteria[0].id.as_str());
    let found = statuses(("test_all.py", &tests), "pytest --junitxml=out/junit.xml");
    assert_eq!(found, [&["passing"][..], &["not-run"; 11]].concat());
}
