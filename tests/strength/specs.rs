//! A project with specs and no deliveries.

use std::fs;

use serde_json::json;

use crate::{shop::*, support::*};

const SPEC: &str = "ACCEPTANCE.md";
const SHIPPING: &str = "- AC-1: Shipping costs 5 below 50.\n";
const GATE: &str = "strength --gate no-regression";

/// `AC-1` has a strong test, and `AC-2` a hollow one.
fn write_shop(project: &Project, folder: &str) {
    let write = |path: &str, text: &str| project.write(&format!("{folder}{path}"), text);
    write(".gitignore", "__pycache__/\n.pytest_cache/\n");
    write(SPEC, &format!("## Acceptance criteria\n\n{SHIPPING}- AC-2: Totals multiply.\n"));
    write("src/shop/__init__.py", "");
    write(
        CODE,
        "def shipping(sum):\n    return 5 if sum < 50 else 0\n\n\ndef total(price, count):\n    return price * count\n",
    );
    let tests = format!("def test_shipping():  # AC-1\n    {STRONG}\n\n\ndef test_total():  # AC-2\n    {HOLLOW}\n");
    write(TESTS, &format!("from shop.prices import *\n\n\n{tests}"));
}

/// The shop is on `main`, as `prepare` leaves it, and the branch `work` has changed nothing yet.
fn branched(prepare: impl FnOnce(&Project)) -> Project {
    let project = Project::new();
    write_shop(&project, "");
    prepare(&project);
    project.commit("Price things");
    project.git("switch --quiet --create work");
    project
}

#[test]
fn specs_are_found_with_no_option_in_a_folder_of_a_repository_and_with_no_git() {
    let project = Project::new();
    write_shop(&project, "shop/");
    let grades_in = |folder: &str| {
        let mut command = project.local_command("strength --format json");
        let result = Outcome::from(command.current_dir(project.root.join(folder)).output().unwrap()).passes().json();
        grades(&result).join(" ")
    };
    assert_eq!(grades_in("shop/src"), "kept weak");
    project.run_local("strength").cannot_judge("no spec was found");
    fs::remove_dir_all(project.root.join(".git")).unwrap();
    assert_eq!(grades_in("shop"), "kept weak");
    project.run_local(&format!("{GATE} --spec shop/{SPEC}")).cannot_judge("compares with a base in git");
    project.write(PLAN_PATH, "");
    project.run_local("strength").cannot_judge("only in a git repository");
}

#[test]
fn a_branch_that_hollows_out_unbinds_skips_or_deletes_a_test_regresses() {
    let project = branched(|_| ());
    project.edit(TESTS, HOLLOW, "assert total(2, 3) == 6");
    let gained = strength(&project, "--gate no-regression");
    assert_eq!(
        gained["base"]["criteria"][1],
        json!({ "id": "AC-2", "successor": "AC-2", "was": "weak", "now": "kept", "regressed": false })
    );
    for (old, new, said) in [
        (STRONG, "shipping(49), shipping(50)", "AC-1 is kept on the base, and is now weak"),
        ("  # AC-1", "", "now no test of it runs"),
        ("def test_shipping", "import pytest\n@pytest.mark.skip\ndef test_shipping", "AC-1 is kept on the base"),
        (&format!("def test_shipping():  # AC-1\n    {STRONG}"), "", "now no test of it runs"),
        ("  # AC-2", "", "AC-2 is weak on the base"),
    ] {
        project.git("checkout --quiet .");
        project.edit(TESTS, old, new);
        project.run_local(GATE).blocks("strength-regressed").says(said);
    }
    project.run_local(&format!("{GATE} --head HEAD")).passes().says("Unchanged: 2 of 2");
    project.commit("Unbind");
    project.git("switch --quiet main");
    project.run_local(&format!("{GATE} --head work")).blocks("strength-regressed");
}

#[test]
fn deleting_one_of_two_tests_or_hollowing_out_a_weak_one_regresses() {
    let second = "def test_both():  # AC-1\n    assert total(2, 3) == 6\n";
    let project = branched(|project| project.edit(TESTS, "def test_total", &format!("{second}\n\ndef test_total")));
    project.run_local(GATE).passes();
    project.edit(TESTS, second, "");
    project.run_local(GATE).blocks("strength-regressed");

    let half = "assert shipping(49) == 5; total(2, 3)";
    let project = branched(|project| project.edit(TESTS, STRONG, half));
    project.run_local(GATE).passes();
    project.edit(TESTS, half, "shipping(49); total(2, 3)");
    project.run_local(GATE).blocks("strength-regressed");
}

#[test]
fn a_good_test_of_a_function_makes_up_for_no_hollow_or_deleted_one() {
    let free = "def test_free():  # AC-1\n    assert shipping(50) == 0\n";
    let project = branched(|project| {
        let cheap = "@pytest.mark.parametrize('sum', range(9))\ndef test_shipping(sum)";
        project.edit(TESTS, "def test_shipping()", &format!("import pytest\n{cheap}"));
        project.edit(TESTS, STRONG, &format!("assert shipping(sum) == 5\n\n\n{free}"));
    });
    project.edit(TESTS, "test_free", "test_large");
    project.run_local(GATE).passes().says("1 kept");
    for hollow in ["shipping(50)", "assert shipping(50) is not None", "[1][shipping(50)]"] {
        project.git("checkout --quiet .");
        project.edit(TESTS, "assert shipping(50) == 0", hollow);
        project.run_local(GATE).blocks("strength-regressed").says("test_free]");
    }
    project.git("checkout --quiet .");
    project.edit(TESTS, free, "");
    project.run_local(GATE).blocks("strength-regressed").says("1 not reached");
}

#[test]
fn to_ask_for_a_result_is_hollow_where_other_calls_give_none() {
    let project = branched(|project| project.edit(CODE, "else 0", "else None"));
    for (test, grade) in [("assert shipping(49) == 5", "kept"), ("assert shipping(49) is not None", "weak")] {
        project.git("checkout --quiet .");
        project.edit(TESTS, STRONG, &format!("shipping(50); {test}"));
        assert_eq!(strength(&project, "")["criteria"][0]["strength"], grade);
    }
}

#[test]
fn a_kill_that_becomes_a_crash_regresses() {
    let checked = "assert total('2', 3) == '222'";
    let second = format!("def test_both():  # AC-1\n    {checked}\n\n\ndef test_total");
    let project = branched(|project| project.edit(TESTS, "def test_total", &second));
    project.run_local(GATE).passes();
    project.edit(TESTS, checked, "assert int(total('2', 3)) is not None");
    project.run_local(GATE).blocks("strength-regressed");
}

#[test]
fn a_criterion_may_be_reworded_moved_or_struck_out_and_may_not_just_vanish() {
    let project = branched(|_| ());
    let with = |line: &str, options: &str| {
        project.git("checkout --quiet .");
        project.edit(SPEC, SHIPPING, line);
        project.run_local(&format!("{GATE} {options}"))
    };
    with("- AC-1: Below 50, shipping costs 5.\n", "").passes();
    with("- ~~AC-1: Shipping costs 5 below 50.~~\n", "").passes().says("removed");
    with("", "").blocks("strength-regressed").says("no longer graded");
    with("", "--allow-removal").passes().says("removed");
    with("- AC-1: Shipping costs 5 below 50. [manual]\n", "--allow-removal").blocks("strength-regressed");
    with("- AC-9: Shipping costs 5 below 50.\n", "--allow-removal").blocks("strength-regressed").says("AC-9");

    project.git("checkout --quiet .");
    project.git(&format!("mv {SPEC} promises.md"));
    project.run_local(&format!("{GATE} --spec promises.md")).passes().says("Unchanged: 2 of 2");
    project.edit(TESTS, "  # AC-1", "");
    project.run_local(&format!("{GATE} --spec promises.md")).blocks("strength-regressed");
}

#[test]
fn the_settings_are_the_bases_and_what_landed_since_is_no_regression() {
    let settings = ".countersign/config.toml";
    let project = branched(|project| project.write(settings, "strength_gate = \"no-regression\"\n"));
    project.git("switch --quiet main");
    project.commit_edit(TESTS, HOLLOW, "assert total(2, 3) == 6");
    project.git("switch --quiet work");
    project.run_local("strength").passes().says("Unchanged: 2 of 2");
    project.write(settings, "strength_gate = \"off\"\n");
    project.edit(TESTS, STRONG, "shipping(49)");
    project.run_local("strength").blocks("strength-regressed");
}

#[test]
fn a_base_that_gives_no_grades_is_never_a_pass() {
    let project = branched(|project| project.edit(TESTS, "(5, 0)", "(6, 0)"));
    project.edit(TESTS, "(6, 0)", "(5, 0)");
    project.run_local(GATE).passes();
    project.edit(TESTS, STRONG, "shipping(49)");
    project.run_local(GATE).cannot_judge("fail or do not run on the base");
    project.run_local(&format!("{GATE} --base nowhere")).cannot_judge("nowhere");

    let project = branched(|project| project.write(".gitignore", "__pycache__/\n"));
    project.write("run.sh", "exec pytest \"$@\"\n");
    let select = "--select 'sh run.sh -p no:cacheprovider --junitxml={report} {tests}'";
    project.run_local(&format!("strength {select}")).passes();
    project.run_local(&format!("{GATE} {select}")).cannot_judge("cannot grade the base");
}

#[test]
fn the_branch_that_brings_the_first_spec_has_nothing_to_lose() {
    let project = Project::new();
    project.git("switch --quiet --create work");
    write_shop(&project, "");
    project.run_local(GATE).passes().says("none could lose ground");
}

#[test]
fn a_project_with_deliveries_grades_its_specs_only_when_asked_and_by_the_plans_proofs() {
    let project = python();
    project.git("switch --quiet main");
    project.git("merge --quiet prices");
    project.run_local("strength").passes().says("nothing to grade");
    assert_eq!(grades(&strength(&project, "--all-specs")), ["kept", "weak"]);
    project.edit(TESTS, STRONG, "shipping(49)");
    project.run_local(&format!("{GATE} --all-specs")).blocks("strength-regressed");
}

#[test]
fn shards_compare_with_the_base_too() {
    let project = branched(|_| ());
    project.edit(TESTS, STRONG, "shipping(49)");
    for shard in [1, 2] {
        project.run_local(&format!("{GATE} --shard {shard}/2 --out ../{shard}.json")).passes();
    }
    project.run_local(&format!("{GATE} --merge ../1.json ../2.json")).blocks("strength-regressed");
}

#[test]
fn a_badge_replaces_an_earlier_one_and_no_other_file() {
    let project = branched(|_| ());
    let badge = || {
        project.run_local("strength --badge docs/strength.svg").passes();
        fs::read_to_string(project.root.join("docs/strength.svg")).unwrap()
    };
    assert!(badge().contains(">1/2 kept</text>"));
    project.commit("Show a badge");
    project.edit(TESTS, "(5, 0)", "(6, 0)");
    assert!(badge().contains(">0/2 kept, 1 broken</text>"));
    project.run_local("strength --badge README.md").cannot_judge("left as it is");
}
