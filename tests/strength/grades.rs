//! Grading, with no policy.

use std::{env, fs, path::Path};

use serde_json::{Value, json};

use crate::{
    shop::*,
    support::{Outcome, Project},
};

#[test]
fn python_with_pytest() {
    let project = python();
    let result = strength(&project, "");
    assert_eq!(grades(&result), ["kept", "weak"]);
    assert_eq!(edited_lines(&result["criteria"][1]["survivors"]), ["return None", "return price / count"]);
    assert_eq!(result["runs"][0]["unkilled"], result["criteria"][1]["survivors"]);
    assert_eq!(project.git("status --porcelain --ignored"), "");
    project.run_local("brief ac-2").passes().says("+ return price / count").says("THEN it costs 6");
    project.run_local("brief AC-9").blocks("strength-missing");
    project.run_local("strength --gate all-kept").blocks("strength-short").says("src/shop/prices.py:6");

    project.edit(TESTS, HOLLOW, "assert total(2, 3) == 6");
    project.run_local("brief AC-2").passes().says("stale");
    let stronger = strength(&project, "--gate all-kept");
    assert_eq!((grades(&stronger), &stronger["criteria"][0]), (vec!["kept", "kept"], &result["criteria"][0]));
}

#[test]
fn javascript_with_node() {
    let select = "node --test --test-reporter=junit --test-reporter-destination={report} --test-name-pattern={pattern}";
    let project = shop("node --test", select, ["ships for $5 (or free); echo 'x'", "totals"]);
    project.write("src/prices.mjs", "export function shipping(sum) {\n  return sum < 50 ? 5 : 0\n}\n\nexport const total = (price, count) => price * count\n");
    project.write(
        "tests/prices.test.mjs",
        "import assert from 'node:assert'\nimport test from 'node:test'\nimport { shipping, total } from '../src/prices.mjs'\n\
         test(\"ships for $5 (or free); echo 'x'\", () => assert.deepEqual([shipping(49), shipping(50)], [5, 0]))\n\
         test('totals', () => { total(2, 3) })\n",
    );
    let result = strength(&project, "");
    assert_eq!(grades(&result), ["kept", "weak"], "{result}");
    assert_eq!(
        edited_lines(&result["criteria"][1]["survivors"]),
        ["export const total = (price, count) => price / count"]
    );
}

#[test]
fn rust_with_nextest() {
    let select = "mkdir -p build; cargo nextest run --no-fail-fast -- --exact {tests}; cp target/nextest/default/junit.xml build";
    let project = shop("cargo nextest run", select, ["tests::ships", "tests::totals"]);
    project.write("Cargo.toml", "[package]\nname = \"shop\"\nedition = \"2024\"\n");
    project.write(".config/nextest.toml", "[profile.default.junit]\npath = \"junit.xml\"\n");
    project.write(
        "src/lib.rs",
        "pub fn shipping(sum: u32) -> u32 {\n    if sum < 50 { 5 } else { 0 }\n}\n\n\
         pub fn total(price: u32, count: u32) -> String {\n    (price * count).to_string() + \" EUR\"\n}\n\n\
         #[cfg(test)]\nmod tests {\n    #[test]\n    fn ships() { assert_eq!([49, 50].map(super::shipping), [5, 0]); }\n    \
         #[test]\n    fn totals() { super::total(2, 3); }\n}\n",
    );
    let mut command = project.local_command("strength --format json");
    command.envs(env::vars().filter(|(name, _)| name.starts_with("RUSTUP_") || name == "CARGO_HOME"));
    let result = Outcome::from(command.output().unwrap()).passes().json();
    assert_eq!(grades(&result), ["kept", "weak"], "{result}");
    let hollow = &result["criteria"][1]["mutants"];
    assert_eq!(
        [&hollow["killed"], &hollow["survived"], &hollow["unviable"]],
        [0, 1, 1],
        "subtracting text does not build"
    );

    project.write("ACCEPTANCE.md", "## Acceptance criteria\n\n- AC-7: Totals multiply.\n");
    project.edit("src/lib.rs", "fn totals() {", "fn totals() { // AC-7\n");
    let mut command = project.local_command("strength --format json --spec ACCEPTANCE.md");
    command.envs(env::vars().filter(|(name, _)| name.starts_with("RUSTUP_") || name == "CARGO_HOME"));
    let usual = Outcome::from(command.output().unwrap()).passes().json();
    assert_eq!(&usual["criteria"][0]["mutants"], hollow, "nextest is the usual runner");
}

#[test]
fn lcov_shows_the_lines_that_each_criterion_runs() {
    let project = python();
    project.edit(PLAN, "{tests}", "--cov=src --cov-report=lcov:{coverage} {tests}");
    let result = strength(&project, "");
    assert_eq!(grades(&result), ["kept", "weak"]);
    assert_eq!(result["criteria"][0]["lines"], json!({ CODE: "1-2,5" }));
    assert_eq!(result["criteria"][1]["lines"], json!({ CODE: "1,5-6" }));
}

#[test]
fn tests_that_load_another_copy_prove_nothing() {
    let project = python();
    let own_copy = format!("PYTHONDONTWRITEBYTECODE=1 PYTHONPATH={}/src pytest -q", project.root.display());
    project.edit(PLAN, "Select: `pytest -q", &format!("Select: `{own_copy}"));
    let result = strength(&project, "");
    assert_eq!(grades(&result), ["unproven", "unproven"]);
    assert!(result["criteria"][0]["why"].as_str().unwrap().contains("another copy"));
    assert_eq!(result["runs"][0]["mutants"]["unreached"], 7);
}

#[test]
fn a_failing_test_is_broken_and_a_missing_one_unproven() {
    let project = python();
    project.edit(TESTS, "(5, 0)", "(6, 0)");
    project.edit(TESTS, "test_total", "test_sum");
    assert_eq!(grades(&strength(&project, "")), ["broken", "unproven"]);
    project.run_local("strength --gate no-broken").blocks("strength-short").says("AC-1 is broken");
    project.edit(PLAN, "Select: `pytest", "Select: `no-such-runner");
    project.run_local("strength").cannot_judge("reported no tests").says("not found");
}

#[test]
fn a_hang_is_no_kill_and_costs_no_other_criterion_its_answer() {
    let project = python();
    project.write(CODE, "def total(price, count):\n    return price * count\n");
    let tests = "from shop.prices import *\n\ndef test_shipping():\n    while total(2, 3) is None:\n        pass\n\n\
                 def test_total():\n    assert total(2, 3) == 6\n";
    project.write(TESTS, tests);
    let result = strength(&project, "");
    assert_eq!(grades(&result), ["weak", "kept"]);
    let [hung, other] = [0, 1].map(|at| &result["criteria"][at]["mutants"]);
    assert_eq!([&hung["timeout"], &hung["killed"], &other["timeout"], &other["killed"]], [1, 0, 0, 2]);
}

#[test]
fn only_changed_lines_are_mutated_unless_all_are_asked_for() {
    let project = python();
    project.git("switch --quiet main");
    project.write(CODE, "def shipping(sum):\n    return 5 if sum < 50 else 0\n");
    project.commit("Ship");
    project.git("switch --quiet prices");
    project.git("merge --quiet --strategy=ours --no-edit main");
    assert_eq!(grades(&strength(&project, "")), ["unproven", "weak"]);
    let all = strength(&project, "--all --cap 2");
    assert_eq!(grades(&all), ["kept", "weak"]);
    assert_eq!([&all["runs"][0]["cap"], &all["criteria"][0]["mutants"]["untried"]], [2, 3]);
}

#[test]
fn a_foreign_spec_is_graded_by_the_tests_that_cite_it_and_an_unchanged_rerun_runs_nothing() {
    let project = python();
    project.git("rm --quiet -r .countersign");
    project.write(
        "ACCEPTANCE.md",
        "## Acceptance criteria\n\n- AC-7: Shipping costs 5 below 50.\n- AC-8: Totals multiply.\n",
    );
    project.edit(TESTS, STRONG, &format!("# AC-7\n    {STRONG}"));
    let counter = project.outside("runs");
    let options = format!("--spec ACCEPTANCE.md --select 'echo >> {}; {PYTEST}'", counter.display());
    let runs = |counter: &Path| fs::read(counter).unwrap().len();
    let first = strength(&project, &options);
    assert_eq!((grades(&first), runs(&counter)), (vec!["kept", "unproven"], 7));
    assert_eq!((strength(&project, &options), runs(&counter)), (first, 7));
    project.edit(TESTS, STRONG, "shipping(1)");
    assert_eq!(grades(&strength(&project, &options)), ["weak", "unproven"]);
    assert_eq!(grades(&strength(&project, "--spec ACCEPTANCE.md")), ["weak", "unproven"], "pytest is the usual runner");
}

#[test]
fn shards_merge_to_the_same_grades_and_none_may_be_missing() {
    let project = python();
    for shard in [1, 2] {
        project.run_local(&format!("strength --shard {shard}/2 --out ../{shard}.json")).passes();
    }
    assert_eq!(strength(&project, "--merge ../2.json ../1.json"), strength(&project, ""));
    project.run_local("verify --shards ../1.json ../2.json").passes().says("1 kept, 1 weak");
    project.run_local("strength --merge ../1.json ../1.json").blocks("run-invalid").says("shard 2/2 is missing");
    project.edit(TESTS, HOLLOW, "pass");
    project.run_local("strength --merge ../1.json ../2.json").blocks("run-invalid").says("another tree");
}

#[test]
fn the_cache_is_not_used_under_other_variables_or_limits() {
    let project = python();
    project.write(CODE, "def total(price, count):\n    return 6\n");
    project.write(
        TESTS,
        "import os\nfrom shop.prices import *\ndef test_total():\n    assert total(2, 3) == 6 or os.getenv('LAX')\n",
    );
    let counter = project.outside("runs");
    project.edit(PLAN, "Select: `", &format!("Select: `echo >> {}; ", counter.display()));
    assert_eq!(grades(&strength(&project, "--jobs 2"))[1], "kept");
    let once = fs::read(&counter).unwrap().len();
    strength(&project, "--jobs 1");
    assert_eq!(fs::read(&counter).unwrap().len(), 2 * once);
    let lax = project.local_command("strength --format json --jobs 1").env("LAX", "1").output().unwrap();
    assert_eq!(grades(&Outcome::from(lax).passes().json())[1], "weak");
}

#[test]
fn what_a_failing_test_leaves_behind_kills_nothing() {
    let project = python();
    project.write(CODE, "def total(price, count):\n    return price * count + 0\n");
    project.write("tests/state.txt", "idle");
    project.write(
        TESTS,
        "import os\nfrom pathlib import Path\nfrom shop.prices import *\nBUSY = []\n\
         def test_shipping():\n    BUSY.append(1)\n    assert total(2, 3) == 6\n    BUSY.clear()\n\
         def test_total():\n    state, locks = Path('tests/state.txt'), ['lock', os.environ['TMPDIR'] + '/lock']\n    \
         assert not BUSY and state.read_text() == 'idle'\n    state.write_text('busy')\n    list(map(os.mkdir, locks))\n    \
         assert total(2, 3) is not None\n    list(map(os.rmdir, locks))\n    state.write_text('idle')\n",
    );
    let hollow = &strength(&project, "--jobs 1")["criteria"][1]["mutants"];
    assert_eq!([&hollow["killed"], &hollow["survived"]], [1, 3]);
}

#[test]
fn installed_packages_are_copied_and_their_links_lead_to_the_mutants() {
    let select = "rm -f node_modules/mark; node --test --test-reporter=junit --test-reporter-destination={report} \
                  --test-name-pattern={pattern}";
    let project = shop("node --test", select, ["triples", "absent"]);
    project.write(".gitignore", "node_modules/\n");
    project.write("src/prices/index.js", "exports.triple = (price) => price * 3\n");
    project.write("node_modules/mark", "");
    std::os::unix::fs::symlink("../src/prices", project.root.join("node_modules/prices")).unwrap();
    let test = "require('node:test')('triples', () => require('node:assert').equal(require('prices').triple(2), 6))\n";
    project.write("tests/prices.test.js", test);
    assert_eq!(grades(&strength(&project, ""))[0], "kept");
    assert!(project.root.join("node_modules/mark").exists());
}

/// 15 criteria, which sit in 6 pools. Every third has a hollow test. Each test's body is `body`, with `CHECK` filled in.
/// Gives the options, and the result, which is checked.
fn pooled(project: &Project, body: &str) -> (String, Value) {
    project.git("rm --quiet -r .countersign");
    let (mut spec, mut code, mut tests) = (String::new(), String::new(), String::new());
    for n in 1..=15 {
        let (statement, check) = if n % 3 == 0 {
            ("b = a * a", format!("not rule_{n}(3)"))
        } else {
            ("return a * a", format!("rule_{n}(3) == 9"))
        };
        spec += &format!("- AC-{n}: Rule {n} holds.\n");
        code += &format!("def rule_{n}(a):\n    {statement}\n");
        tests += &format!("def test_{n}():\n    # AC-{n}\n    {}\n", body.replace("CHECK", &check));
    }
    project.write("ACCEPTANCE.md", format!("## Acceptance criteria\n\n{spec}"));
    project.write(CODE, code);
    project.write(TESTS, format!("from shop.prices import *\nBUSY = []\n{tests}"));
    let options = format!("--spec ACCEPTANCE.md --select 'echo >> {}; {PYTEST}'", project.outside("runs").display());
    let result = strength(project, &options);
    let expected: Vec<_> = (1..=15).map(|n| if n % 3 == 0 { "weak" } else { "kept" }).collect();
    assert_eq!(grades(&result), expected);
    assert_eq!([&result["runs"][0]["mutants"]["killed"], &result["runs"][0]["mutants"]["survived"]], [20, 5]);
    (options, result)
}

#[test]
fn pools_save_runs_and_give_the_grades_that_shards_do() {
    let project = python();
    let (options, result) = pooled(&project, "assert CHECK");
    let runs = fs::read(project.outside("runs")).unwrap().len();
    assert!(runs < 1 + 15 + 25, "fewer runs than one for each criterion and mutant");
    for shard in [1, 2] {
        project.run_local(&format!("strength {options} --shard {shard}/2 --out ../{shard}.json")).passes();
    }
    assert_eq!(strength(&project, &format!("{options} --merge ../1.json ../2.json")), result);
}

#[test]
fn neighbours_that_fail_in_both_of_a_criterion_s_pools_kill_nothing_for_it() {
    pooled(&python(), "assert not BUSY; BUSY.append(1); assert CHECK; BUSY.clear()");
}
