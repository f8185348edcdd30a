//! Failures that are not the mutant's doing.

use std::{collections::BTreeSet, fs};

use serde_json::Value;

use crate::{shop::*, support::Outcome};

/// The hollow criterion, if its test fails on the runs whose number, `run`, meets `condition`. The first two are the
/// whole suite's and the observed one, and then come its two mutants.
fn failing_when(condition: &str) -> Value {
    let project = python();
    let counter = project.outside("runs");
    let count = format!("print(file=open({counter:?}, 'a'), flush=True); run = len(open({counter:?}).read())");
    project.edit(TESTS, HOLLOW, &format!("{HOLLOW}\n    {count}\n    assert not ({condition})"));
    let result = strength(&project, "--jobs 1");
    assert_eq!(grades(&result)[0], "kept");
    assert_eq!(result["criteria"][1]["mutants"]["killed"], 0);
    result["criteria"][1].clone()
}

#[test]
fn a_failure_that_does_not_repeat_is_no_kill() {
    assert_eq!(failing_when("False")["strength"], "weak");
    let flaky = failing_when("run == 3");
    assert_eq!(flaky["strength"], "unproven");
    assert!(flaky["why"].as_str().unwrap().contains("test_total is flaky"), "{flaky}");
}

#[test]
fn tests_that_go_on_failing_without_the_mutant_have_killed_nothing() {
    assert_eq!(failing_when("run > 2")["strength"], "broken");
}

#[test]
fn tests_that_need_one_thing_to_themselves_do_not_kill_each_other() {
    let project = python();
    let held = project.outside("held");
    let hold = format!("import os, time; os.mkdir({held:?}); time.sleep(0.5); os.rmdir({held:?})");
    project.edit(TESTS, HOLLOW, &format!("{HOLLOW}\n    {hold}"));
    for jobs in ["--jobs 1", "--jobs 2"] {
        let result = strength(&project, jobs);
        assert_eq!(grades(&result), ["kept", "weak"], "{jobs}");
        assert_eq!(result["criteria"][1]["mutants"]["killed"], 0, "{jobs}");
    }
}

/// The grades of 15 criteria that each have code of their own. Each test's body is `body`, with its check for `CHECK`.
/// Every third check is hollow.
fn neighbours(body: &str) -> Vec<String> {
    let project = python();
    let (mut spec, mut code, mut tests) = (String::new(), String::new(), String::new());
    for n in 1..=15 {
        let check = if n % 3 == 0 { format!("[rule_{n}(3)]") } else { format!("rule_{n}(3) == 3") };
        spec += &format!("- AC-{n}: Rule {n} holds.\n");
        code += &format!("def rule_{n}(a):\n    return a\n");
        tests += &format!("def test_{n}():\n    # AC-{n}\n    n = {n}; {}\n", body.replace("CHECK", &check));
    }
    project.write("ACCEPTANCE.md", format!("## Acceptance criteria\n\n{spec}"));
    project.write(CODE, code);
    project.write(TESTS, format!("from shop.prices import *\nSEEN = []\n{tests}"));
    grades(&strength(&project, "--spec ACCEPTANCE.md")).into_iter().map(String::from).collect()
}

#[test]
fn what_a_neighbour_s_failure_leaves_kills_nothing() {
    let grades = neighbours("assert not SEEN; SEEN.append(n); assert CHECK; SEEN.clear()");
    assert_eq!(grades, ["kept", "kept", "weak"].repeat(5));
}

#[test]
fn a_test_that_passes_only_beside_its_neighbours_is_broken() {
    let grades = neighbours("assert SEEN or n != 14; SEEN.append(n); assert CHECK");
    assert_eq!(grades[12..], ["kept", "broken", "weak"]);
}

#[test]
fn all_workers_hash_alike() {
    let (project, mut hashes) = (python(), BTreeSet::new());
    let log = project.outside("hashes");
    project.write("tests/conftest.py", format!("print(hash('a'), file=open({log:?}, 'a'), flush=True)\n"));
    for seed in [None, Some("7")] {
        let mut command = project.local_command("strength --jobs 2");
        command.env_remove("PYTHONHASHSEED").envs(seed.map(|seed| ("PYTHONHASHSEED", seed)));
        Outcome::from(command.output().unwrap()).passes();
        hashes.extend(fs::read_to_string(&log).unwrap().lines().map(String::from));
        assert_eq!(hashes.len(), 1 + usize::from(seed.is_some()), "{seed:?}");
    }
}

#[test]
fn a_test_is_not_credited_with_the_kills_of_its_namesake() {
    let project = shop("node --test", NODE, ["unused", "unused"]);
    project.write("ACCEPTANCE.md", "## Acceptance criteria\n\n- AC-7: It triples.\n- AC-8: It triples again.\n");
    project.write("src/prices.js", "exports.triple = (price) => price * 3\n");
    let head = "const { describe, it } = require('node:test'), { triple } = require('../src/prices')\n";
    let strong = "for (const n of [1, 2]) {\n  it('works', () => {\n    // AC-7\n    \
                  require('node:assert').equal(triple(n), 3 * n)\n  })\n}\n";
    let hollow = |title| format!("it('{title}', () => {{\n  // AC-8\n  triple(2)\n}})\n");
    let graded = |one: String, other: String| {
        project.write("tests/one.test.js", format!("{head}{one}"));
        project.write("tests/other.test.js", format!("{head}{other}"));
        strength(&project, "--spec ACCEPTANCE.md")
    };
    assert_eq!(grades(&graded(strong.into(), hollow("runs"))), ["kept", "weak"], "one test may have many cases");
    let groups = format!("describe('a', () => {{\n{strong}}})\ndescribe('b', () => {{\n{}}})\n", hollow("works"));
    let uncited = strong.replace("// AC-7", "");
    for result in [graded(groups, String::new()), graded(uncited, hollow("works"))] {
        assert_eq!(grades(&result), ["unproven", "unproven"], "{result}");
        assert!(result["criteria"][1]["why"].as_str().unwrap().contains("give them different names"), "{result}");
    }
}
