//! Limits on what people write.

use super::*;

const CRITERION: &str = "## Acceptance criteria\n\n- AC-1: It works\n\n";
const READ: Ending = (0, "1 criterion");
/// The documents were read, and only signatures are lacking.
const UNSIGNED: Ending = (1, "error[approval-missing]");

const LIMITS: &[Limit] = &[
    Limit {
        name: "A document",
        attempt: |project, size| parse(project, padded(r#"{"criteria": ["It works"]}"#, size)),
        at_edge: READ,
        past_edge: (2, "larger than the limit"),
    },
    Limit {
        name: "Lines of a Markdown document",
        attempt: |project, count| parse(project, "\n".repeat(count - 4) + CRITERION),
        at_edge: READ,
        past_edge: (2, "more than"),
    },
    Limit {
        name: "Lines of a Gherkin feature",
        attempt: |project, count| parse(project, format!("Feature: F\nScenario: S\n{}", "Then x\n".repeat(count - 2))),
        at_edge: READ,
        past_edge: (2, "more than"),
    },
    Limit {
        name: "Text of a Gherkin feature",
        attempt: |project, size| parse(project, format!("Feature: F\nScenario: S\nThen {}", "x".repeat(size - 26))),
        at_edge: READ,
        past_edge: (2, "larger than the limit"),
    },
    Limit {
        name: "Files and folders under `from:`",
        attempt: |project, count| {
            project.write("change/proposal.md", "# Change\n");
            (1..count).for_each(|number| project.write(&format!("change/{number}.txt"), ""));
            project.run("new change --from change")
        },
        at_edge: (0, "wrote"),
        past_edge: (1, "more than the limit"),
    },
    Limit {
        name: "A heading",
        attempt: |project, size| parse(project, format!("# {}\n{CRITERION}", "a".repeat(size))),
        at_edge: READ,
        past_edge: (2, "line 1: this heading is longer"),
    },
    Limit {
        name: "A slug, a capability or an id",
        attempt: |project, size| project.run_capped(&format!("check {}", "a".repeat(size))),
        at_edge: (1, "delivery-unknown"),
        past_edge: (2, "is not a delivery name"),
    },
    Limit {
        name: "An identity",
        attempt: |project, size| check_with(project, SPEC_PATH, "dev@example.com", &"a".repeat(size)),
        at_edge: UNSIGNED,
        past_edge: (1, "document-invalid"),
    },
    Limit {
        name: "A path pattern",
        attempt: |project, size| check_with(project, PLAN_PATH, "tests/**", &"a".repeat(size)),
        at_edge: UNSIGNED,
        past_edge: (1, "within the limit"),
    },
    Limit {
        name: "A list of path patterns",
        attempt: |project, size| {
            let rest = size - "src/**".len();
            let patterns = format!("{}\", \"", "a".repeat(500)).repeat(rest / 500) + &"b".repeat(rest % 500);
            check_with(project, PLAN_PATH, "tests/**", &patterns)
        },
        at_edge: UNSIGNED,
        past_edge: (1, "within the limit"),
    },
    Limit {
        name: "Rules in the contract",
        attempt: |project, count| audit(project, &repeated(count, |at| format!("forbid-path a{at}\n"))),
        at_edge: (0, ""),
        past_edge: (1, "past the limit"),
    },
    Limit {
        name: "`forbid-pattern` rules in the contract",
        attempt: |project, count| audit(project, &repeated(count, |at| format!("forbid-pattern a b{at}\n"))),
        at_edge: (0, ""),
        past_edge: (1, "past the limit"),
    },
    Limit {
        name: "A regular expression",
        attempt: |project, size| audit(project, &format!("forbid-pattern a {}\n", "b".repeat(size))),
        at_edge: (0, ""),
        past_edge: (1, "longer than the limit"),
    },
    Limit {
        name: "A delivery's assertions about one file",
        attempt: |project, count| {
            project.write("src/facts", repeated(count, |at| format!("{at}\n")));
            let assertions = repeated(count, |at| format!("\nAssertion: `src/facts#{at}`\n"));
            project.commit_edit(LIVING_PATH, "a reset link\n", &format!("a reset link\n{assertions}"));
            project.agree(SLUG);
            project.run_capped("verify")
        },
        at_edge: (0, ""),
        past_edge: (1, "more than the limit"),
    },
    Limit {
        name: "Places in one verdict of a review",
        attempt: |project, count| {
            let places = repeated(count - 2, |at| format!("src/none.py:{at} ")) + "src/reset.py:2";
            project.agree(SLUG);
            project.run_ci();
            project.review(SLUG, &REVIEW.replace("src/reset.py:2", &places)).passes();
            project.run_capped("check password-reset")
        },
        at_edge: UNSIGNED,
        past_edge: (1, "pointer-unresolved"),
    },
    Limit {
        name: "The policy",
        attempt: |project, size| {
            project.write("../policy.toml", padded(&fs::read_to_string(project.policy_path()).unwrap(), size));
            project.run_capped("policy check")
        },
        at_edge: (0, "valid"),
        past_edge: (2, "larger than the limit"),
    },
    Limit {
        name: "A key file",
        attempt: |project, size| {
            project.write("../long.pub", padded(&project.make_key("long"), size));
            project.run_capped("policy enroll long@example.com --role qa --key ../long.pub")
        },
        at_edge: (0, ""),
        past_edge: (2, "large"),
    },
];

fn parse(project: &Project, text: String) -> Outcome {
    project.write("../spec", text);
    project.run_capped("parse ../spec")
}

fn check_with(project: &Project, path: &str, old: &str, new: &str) -> Outcome {
    project.commit_edit(path, old, new);
    project.run_capped("check password-reset")
}

fn audit(project: &Project, rules: &str) -> Outcome {
    project.commit_file(".countersign/contract.md", format!("```rules\n{rules}```\n"));
    project.run_capped("audit")
}

#[test]
fn each_holds_at_its_edge() {
    Limit::all_hold(LIMITS);
}

#[test]
fn the_libraries_refuse_deep_nesting_and_what_multiplies() {
    let (project, deep) = (Project::drafted(), "[".repeat(100_000));
    let aliases = repeated(40, |at| format!("  - &a{} [*a{at}, *a{at}]\n", at + 1));
    let laughs = format!("---\nrefs:\n  - &a0 {}\n{aliases}criteria: [*a40]\n---\n", "a".repeat(10_000));
    parse(&project, laughs).cannot_judge("too large or too complex");
    parse(&project, format!("---\ncriteria: {deep}\n---\n")).cannot_judge("recursion limit");
    parse(&project, format!("{{\"criteria\": {deep}")).cannot_judge("line 1");
    audit(&project, "forbid-pattern a ((a{1000}){1000}){1000}\n").exits(1).says("size limit");
    project.write("../policy.toml", format!("schema = {deep}"));
    project.run_capped("policy check").cannot_judge("recursion");
}
