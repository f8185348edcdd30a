//! Real test runners, each traced from criterion to test. It needs `pytest`, `npm`, `vitest`, `cargo-nextest`,
//! `gotestsum`, `mvn`, `cucumber-js`, `behave` and `openspec` on the path, with pytest-rerunfailures, pytest-bdd and
//! Debian's Surefire.

#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic, reason = "a test's set-up should fail loudly")]

#[allow(dead_code, unused_imports, reason = "the main suite uses the rest")]
#[path = "../suite/support/mod.rs"]
mod support;

mod features;
mod openspec;
mod retries;
mod suggested;

use std::{collections::BTreeMap, fs, process::Command};

use serde_json::Value;
use tempfile::TempDir;

const SPEC: &str = "---
id: SPEC-1
title: Loans
criteria:
  - {id: AC-1, text: Named as the runner prints it, evidence: 'NAMED'}
  - {id: AC-2, text: Cited in a name}
  - {id: AC-3, text: Cited in a body}
  - {id: AC-4, text: Cited by a test with a failing case}
  - {id: AC-5, text: Cited by a test that is switched off}
  - {id: AC-6, text: Cited outside any test}
  - {id: AC-7, text: Cited by nothing}
---
";

/// Runs `command`, in which one test fails, and checks every criterion's status. Gives the trace by id.
fn trace(
    files: &[(&str, &str)],
    command: &str,
    report: &str,
    named: &str,
    switched_off: &str,
) -> BTreeMap<String, Value> {
    let project = TempDir::new().unwrap();
    let spec = SPEC.replace("NAMED", named);
    for (path, text) in files.iter().chain(&[("specs/loans.spec.md", spec.as_str()), (".gitignore", "/target\n")]) {
        let path = project.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    let run =
        Command::new("sh").args(["-c", command]).env_remove("CARGO_TARGET_DIR").current_dir(&project).output().unwrap();
    assert!(!run.status.success() && project.path().join(report).exists(), "{run:?}");

    let mut countersign = Command::new(env!("CARGO_BIN_EXE_countersign"));
    let traced =
        countersign.args(["trace", "--junit", report, "--format", "json"]).current_dir(&project).output().unwrap();
    let traced: Value = serde_json::from_slice(&traced.stdout).unwrap();
    let ids = traced["ids"].as_array().unwrap().iter().filter(|id| id["is_criterion"] == true);
    let statuses: Vec<&str> = ids.clone().map(|id| id["status"].as_str().unwrap()).collect();
    let expected = ["passing", "passing", "passing", "failing", switched_off, "source-only", "unbound"];
    assert_eq!(statuses, expected, "{traced:#}");
    ids.map(|id| (id["id"].as_str().unwrap().into(), id.clone())).collect()
}

#[test]
fn pytest() {
    let tests = r#"import pytest  # AC-6

class TestLoan:
    @pytest.mark.parametrize("days", [1, 2])
    def test_lasts(self, days): assert days

    def test_opens(self):
        """AC-3"""

def test_opens(): pass

def test_ac_2_closes(): pass

def test_renews(record_property): record_property("criterion", "AC-" + "2")

# AC-4
@pytest.mark.parametrize("days", [1, 0])
def test_late(days): assert days

@pytest.mark.skip(reason="AC-5")
def test_fine(): pass
"#;
    let (command, named) = ("pytest --junitxml=junit.xml", "tests/test_loan.py::TestLoan::test_lasts");
    let ids = trace(&[("tests/test_loan.py", tests)], command, "junit.xml", named, "skipped");
    assert_eq!(["AC-1", "AC-2"].map(|id| ids[id]["tests"].as_array().unwrap().len()), [2, 2]);
    assert_eq!(ids["AC-3"]["tests"], serde_json::json!(["tests.test_loan.TestLoan::test_opens"]));
    assert_eq!(ids["AC-3"]["place"], "tests/test_loan.py:8");
}

#[test]
fn vitest() {
    let tests = "// AC-6

describe('Loan', () => {
  it('lasts 21 days', () => {});
  it('opens', () => { /* AC-3 */ });
  it('AC-2: closes', () => {});
  // AC-4
  it.each([1, 0])('is %i days late', (days: number) => { expect(days).toBeTruthy(); });
  it.skip('is fined', () => { /* AC-5 */ });
});
it('opens', () => {});
";
    let command = "vitest run --globals --reporter=junit --outputFile=junit.xml";
    let ids = trace(
        &[("test/loan.test.ts", tests)],
        command,
        "junit.xml",
        "test/loan.test.ts > Loan > lasts 21 days",
        "skipped",
    );
    assert_eq!(ids["AC-3"]["tests"], serde_json::json!(["test/loan.test.ts::Loan > opens"]));
    assert_eq!(ids["AC-4"]["tests"].as_array().unwrap().len(), 2);
}

#[test]
fn nextest() {
    let unit = "/// AC-6
pub fn open() {}

#[cfg(test)]
mod tests {
    /// AC-3
    #[test]
    fn opens() { super::open() }
    #[test]
    fn ac_2_closes() {}
    #[test]
    fn is_late() { assert_eq!(1, 0, \"AC-4\") }
    #[test]
    #[cfg(any())]
    fn is_fined() {} // AC-5
}
";
    let files = [
        ("Cargo.toml", "[package]\nname = \"lending-desk\"\nedition = \"2024\"\n[workspace]\n"),
        (".config/nextest.toml", "[profile.default.junit]\npath = \"junit.xml\"\n"),
        ("src/lib.rs", "pub mod loan;\n"),
        ("src/loan.rs", unit),
        ("tests/cli.rs", "#[test]\nfn lasts() {}\nmod tests {\n    #[test]\n    fn opens() {}\n}\n"),
    ];
    let (command, report) = ("cargo nextest run --offline --no-fail-fast", "target/nextest/default/junit.xml");
    let ids = trace(&files, command, report, "lending-desk::cli lasts", "not-run");
    assert_eq!(ids["AC-3"]["tests"], serde_json::json!(["lending-desk::loan::tests::opens"]));
}
