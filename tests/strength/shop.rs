//! A shop whose delivery has two criteria: `AC-1` with a strong test, and `AC-2` with a hollow one.

use serde_json::Value;

use crate::support::*;

pub const PYTEST: &str = "pytest -q -p no:cacheprovider --junitxml={report} {tests}";
pub const NODE: &str =
    "node --test --test-reporter=junit --test-reporter-destination={report} --test-name-pattern={pattern}";
pub const CODE: &str = "src/shop/prices.py";
pub const TESTS: &str = "tests/test_prices.py";
pub const PLAN: &str = ".countersign/deliveries/prices/plan.md";
pub const STRONG: &str = "assert (shipping(49), shipping(50)) == (5, 0)";
pub const HOLLOW: &str = "total(2, 3)";

pub fn python() -> Project {
    let project = shop("PYTHONPATH=src pytest -q --junitxml=build/junit.xml", PYTEST, ["test_shipping", "test_total"]);
    project.write("src/shop/__init__.py", "");
    project.write(
        CODE,
        "def shipping(sum):\n    return 5 if sum < 50 else 0\n\n\ndef total(price, count):\n    return price * count\n",
    );
    let tests = format!("def test_shipping():\n    {STRONG}\n\n\ndef test_total():\n    {HOLLOW}\n");
    project.write(TESTS, format!("from shop.prices import *\n\n\n{tests}"));
    project.commit("Price things");
    project
}

/// On the branch `prices`, with no code yet.
pub fn shop(verify: &str, select: &str, [strong, hollow]: [&str; 2]) -> Project {
    let project = Project::new();
    project.write(".gitignore", "/build/\n/target/\n__pycache__/\n.pytest_cache/\n");
    project.commit("Ignore what runners write");
    project.git("switch --quiet --create prices");
    let criterion =
        |id, result| format!("#### {id}: A price\n\n- GIVEN a cart\n- WHEN it is priced\n- THEN it costs {result}\n");
    let criteria = [criterion("AC-1", 5), criterion("AC-2", 6)].join("\n");
    project.write(
        ".countersign/specs/prices.md",
        format!("# prices\n\n### REQ-1: Prices\n\nThe system SHALL price carts.\n\n{criteria}"),
    );
    let spec = "---\ntitle: Prices\ncapability: prices\nowner: dev@example.com\nrequirements: [REQ-1]\n---\n\n\
                ## Intent\n\nA customer sees the price of a cart within 1 second.\n";
    project.write(".countersign/deliveries/prices/spec.md", spec);
    let plan = format!(
        "---\nscope: [\"src/**\", \"tests/**\", \"Cargo.*\", \".config/**\"]\n---\n\n## Approach\n\nAdd it up.\n\n## Tasks\n\n\
         ### T1: Price\n\nCovers: REQ-1\nTests: AC-1, AC-2\n\n## Final verification\n\nVerify: `{verify}`\n\n\
         Report: build/junit.xml\n\nSelect: `{select}`\n\nProof:\n- AC-1: `{strong}`\n- AC-2: `{hollow}`\n"
    );
    project.write(PLAN, plan);
    project
}

/// Runs `strength` with no policy.
pub fn strength(project: &Project, options: &str) -> Value {
    project.run_local(&format!("strength --format json {options}")).passes().json()
}

pub fn grades(result: &Value) -> Vec<&str> {
    result["criteria"].as_array().unwrap().iter().map(|criterion| criterion["strength"].as_str().unwrap()).collect()
}

pub fn edited_lines(edits: &Value) -> Vec<&str> {
    edits.as_array().unwrap().iter().map(|edit| edit["after"].as_str().unwrap()).collect()
}
