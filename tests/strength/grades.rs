//! Grading, with no policy.

use std::{env, fs, path::Path, process::Stdio};

use serde_json::json;

use crate::{shop::*, support::Outcome};

#[test]
fn python_with_pytest() {
    let project = python();
    let result = strength(&project, "");
    assert_eq!(grades(&result), ["kept", "weak"]);
    assert_eq!(
        edited_lines(&result["criteria"][1]["survivors"]),
        ["def total(price, count): [with another result]", "return price / count"]
    );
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
    let project = shop("node --test", NODE, ["ships for $5 (or free); echo 'x'", "totals"]);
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
        edited_lines(&result["criteria"][1]["survivors"])[1..],
        ["export const total = (price, count) => price / count"]
    );
}

#[test]
fn typescript_with_vitest() {
    let select = "vitest run --reporter=junit --outputFile={report} -t {pattern}";
    let project = shop("vitest run", select, ["prices (net) > ships for $5", "prices (net) > totals"]);
    project.write(
        "src/prices.ts",
        "export const shipping = (sum: number): 0 | 5 => (sum < 50 ? 5 : 0)\n\n\
         export async function total(price: unknown, count?: number): Promise<number> {\n  \
         return (price as number) * count!\n}\n",
    );
    project.write(
        "tests/prices.test.ts",
        "import { describe, expect, it } from 'vitest'\nimport { shipping, total } from '../src/prices'\n\
         describe('prices (net)', () => {\n  it('ships for $5', () => expect([49, 50].map(shipping)).toEqual([5, 0]))\n  \
         it('totals', async () => { await total(2, 3) })\n})\n",
    );
    let result = strength(&project, "--cap 2");
    assert_eq!(grades(&result), ["kept", "weak"], "{result}");
    let survivors = edited_lines(&result["criteria"][1]["survivors"]);
    assert_eq!(survivors[1..], ["return (price as number) / count!"]);
}

#[test]
fn go_with_gotestsum() {
    let select = "gotestsum --junitfile={report} -- -count=1 -run={pattern} ./...";
    let project = shop("go test ./...", select, ["TestShips", "TestTotals"]);
    project.write("go.mod", "module example.com/shop\n\ngo 1.19\n");
    project.write(
        "src/prices.go",
        "package shop\n\nfunc Shipping(sum int) int {\n\tswitch {\n\tcase sum < 50:\n\t\treturn 5\n\t}\n\treturn 0\n}\n\n\
         func Total(price, count string) (string, int) {\n\treturn price + count, 2\n}\n",
    );
    project.write(
        "src/prices_test.go",
        "package shop\n\nimport \"testing\"\n\nfunc TestShips(t *testing.T) {\n\tt.Run(\"at the edge\", func(t *testing.T) {\n\
         \t\tif Shipping(49) != 5 || Shipping(50) != 0 {\n\t\t\tt.Fail()\n\t\t}\n\t})\n}\n\n\
         func TestTotals(t *testing.T) { Total(\"2\", \"3\") }\n",
    );
    let mut command = project.local_command("strength --format json");
    command.env("CGO_ENABLED", "0").env("GOCACHE", Path::new(env!("CARGO_TARGET_TMPDIR")).join("go"));
    let result = Outcome::from(command.output().unwrap()).passes().json();
    assert_eq!(grades(&result), ["kept", "weak"], "{result}");
    let hollow = &result["criteria"][1]["mutants"];
    assert_eq!([&hollow["killed"], &hollow["survived"], &hollow["unviable"]], [0, 1, 1]);

    project.write(
        "src/prices.go",
        "package shop\n\nfunc Shipping(sum int) int {\n\treturn 5 - sum/50*5\n}\n\n\
         func Total(price, count string) *int {\n\tif price == \"\" {\n\t\treturn nil\n\t}\n\treturn new(int)\n}\n",
    );
    project.edit(PLAN, "TestTotals", "TestNil");
    for (check, grade) in [
        ("_ = *Total(\"2\", \"3\")", "unproven"),
        ("if Total(\"2\", \"3\") == nil {\n\t\tt.Fatal(\"none\")\n\t}", "weak"),
    ] {
        project.write(
            "src/total_test.go",
            format!("package shop\n\nimport \"testing\"\n\nfunc TestNil(t *testing.T) {{\n\t{check}\n}}\n"),
        );
        let result = Outcome::from(command.output().unwrap()).passes().json();
        assert_eq!(grades(&result), ["kept", grade], "{result}");
        assert_eq!(result["criteria"][1]["mutants"]["crashed"], 2);
    }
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
    assert_eq!([&hollow["killed"], &hollow["survived"]], [0, 2]);
    assert_eq!(result["runs"][0]["mutants"]["unviable"], 1, "subtracting text does not build");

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
    project.run_local("strength").cannot_judge("no criterion could be graded").says("another copy");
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
    let tests = "from shop.prices import *\n\ndef test_shipping():\n    while total(2, 3) == 7:\n        pass\n\n\
                 def test_total():\n    assert total(2, 3) == 6\n";
    project.write(TESTS, tests);
    let result = strength(&project, "");
    assert_eq!(grades(&result), ["weak", "kept"]);
    let [hung, other] = [0, 1].map(|at| &result["criteria"][at]["mutants"]);
    assert_eq!([&hung["timeout"], &hung["killed"], &other["timeout"], &other["killed"]], [1, 0, 0, 1]);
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
    assert_eq!(all["runs"][0]["cap"], 2);
    assert!(all["runs"][0]["mutants"]["untried"].as_u64() > Some(0));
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
    let options = format!("--spec ACCEPTANCE.md --jobs 1 --select 'echo >> {}; {PYTEST}'", counter.display());
    let runs = |counter: &Path| fs::read(counter).unwrap().len();
    let first = strength(&project, &options);
    let once = runs(&counter);
    assert_eq!(grades(&first), ["kept", "unproven"]);
    assert_eq!((strength(&project, &options), runs(&counter)), (first, once));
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
    assert_eq!(fs::read(&counter).unwrap().len(), 2 * once - 1, "one worker runs the whole suite once, and two twice");
    let lax = project.local_command("strength --format json --jobs 1").env("LAX", "1").output().unwrap();
    assert_eq!(grades(&Outcome::from(lax).passes().json())[1], "weak");
}

#[test]
fn the_cache_is_not_used_once_a_package_is_installed() {
    let (project, packages) = (python(), "venv/lib/python3/site-packages");
    project.write(".gitignore", "venv/\n");
    project.write(&format!("{packages}/first.py"), "");
    project.edit(TESTS, STRONG, &format!("import os; {STRONG} or os.path.exists('{packages}/lax.py')"));
    let graded = || grades(&strength(&project, "--spec ACCEPTANCE.md --jobs 1")).join(" ");
    project.write("ACCEPTANCE.md", "## Acceptance criteria\n\n- AC-7: Shipping costs 5 below 50.\n");
    project.edit(TESTS, "def test_shipping():", "def test_shipping():  # AC-7");
    assert_eq!(graded(), "kept");
    project.write(&format!("{packages}/lax.py"), "");
    assert_eq!(graded(), "weak");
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
    assert_eq!([&hollow["killed"], &hollow["survived"]], [0, 4]);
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

#[test]
fn a_spec_is_graded_outside_git_and_nothing_is_left_there() {
    let project = python();
    project.write("ACCEPTANCE.md", "## Acceptance criteria\n\n- AC-7: Shipping costs 5 below 50.\n");
    project.edit(TESTS, STRONG, &format!("# AC-7\n    {STRONG}"));
    project.write("venv/lib/other.py", "def other():\n    return 1\n");
    [".git", ".countersign"].iter().for_each(|folder| fs::remove_dir_all(project.root.join(folder)).unwrap());
    let files = || walkdir::WalkDir::new(&project.root).into_iter().count();
    let before = files();
    let result = strength(&project, "--spec ACCEPTANCE.md");
    assert_eq!((grades(&result), files()), (vec!["kept"], before));
    assert_eq!(result["runs"][0]["mutants"]["unreached"], 1);
}

#[test]
fn progress_shows_on_a_terminal_and_not_in_a_pipe() {
    let project = python();
    let mut command = project.local_command("strength --no-cache");
    command.env("TERM", "xterm").stdin(Stdio::inherit());
    let mut terminal = rexpect::session::spawn_command(command, Some(120_000)).unwrap();
    terminal.exp_regex(r"trying mutants [^\r\n]*[0-2]/2").unwrap();
    terminal.exp_string("1 kept, 1 weak").unwrap();
    let piped = project.local_command("strength --no-cache").env("TERM", "xterm").output().unwrap();
    assert_eq!(String::from_utf8_lossy(&piped.stderr), "");
    assert!(!Outcome::from(piped).passes().says("1 kept, 1 weak").stdout.contains("trying"));
}
