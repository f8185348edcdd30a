//! Limits on the branch, the ledger, tests, and files from other programs.

use serde_json::Value;

use super::*;

const TOO_LARGE: &str = "larger than the limit";
const MERGE_CHECK: &str = "merge-check --base main";

const LIMITS: &[Limit] = &[
    Limit {
        name: "Names in a changed path",
        attempt: |project, count| {
            project.commit_file(&format!("src/{}file", "a/".repeat(count - 2)), "");
            project.run_capped(MERGE_CHECK)
        },
        at_edge: (1, "approval-missing"),
        past_edge: (2, "nested deeper than the limit"),
    },
    Limit {
        name: "Signatures on a record",
        attempt: |project, count| {
            let record = project.sign_by_hand(project.approval("spec", "product"), "product");
            let mut envelope: Value = serde_json::from_str(&record.text()).unwrap();
            envelope["signatures"] = vec![envelope["signatures"][0].clone(); count].into();
            project.write("../records/spec.json", envelope.to_string());
            project.run_capped(&format!("{MERGE_CHECK} --records ../records"))
        },
        at_edge: (1, "the plan is not approved"),
        past_edge: (1, "is damaged"),
    },
    Limit {
        name: "A record",
        attempt: |project, size| {
            project.write_zeros("../records/zeros.json", size);
            project.run_capped(&format!("{MERGE_CHECK} --records ../records"))
        },
        at_edge: (1, "not a DSSE envelope"),
        past_edge: (1, TOO_LARGE),
    },
    Limit {
        name: "Nesting in a test report",
        attempt: |project, depth| {
            let [open, close] = ["<testsuite>", "</testsuite>"].map(|tag| tag.repeat(depth - 1));
            project.write("../report.xml", format!("{open}<testcase name='a'/>{close}"));
            project.run_capped("parse ../report.xml")
        },
        at_edge: (0, "1 passed"),
        past_edge: (2, "nested deeper than the limit"),
    },
    Limit {
        name: "The name of a test or a suite in a source file",
        attempt: |project, size| {
            let name = format!("test_{}", "a".repeat(size - 5));
            project.write("tests/test_long.py", format!("def {name}():\n    pass  # AC-1\n"));
            trace(project, "AC-1", &format!("classname='tests.test_long' name='{name}'"))
        },
        at_edge: (0, "1/1 passing"),
        past_edge: (1, "1 not-run"),
    },
    Limit {
        name: "Suites around a test in a source file",
        attempt: |project, depth| {
            let classes = repeated(depth, |level| format!("{}class Test{level}:\n", " ".repeat(level)));
            let test = format!("{}def test_deep(self): pass  # AC-1\n", " ".repeat(depth));
            project.write("tests/test_deep.py", classes + &test);
            let suites = repeated(depth, |level| format!(".Test{level}"));
            trace(project, "AC-1", &format!("classname='tests.test_deep{suites}' name='test_deep'"))
        },
        at_edge: (0, "1/1 passing"),
        past_edge: (1, "1 not-run"),
    },
    Limit {
        name: "Folders that `drift` descends for specs",
        attempt: |project, depth| {
            let spec = "---\nid: SPEC-1\ntitle: Fix\ncovers: [fix.py]\ncriteria: [{id: C1, text: It works}]\n---\n";
            project.write(&format!("specs/{}fix.spec.md", "a/".repeat(depth - 1)), spec);
            project.commit_file("fix.py", "");
            project.run_capped("drift --base main --code fix.py")
        },
        at_edge: (0, "fix.spec.md"),
        past_edge: (0, "no delivery or spec covers it"),
    },
    Limit {
        name: "One diff in the dossier",
        attempt: |project, size| {
            project.commit_file("src/large", file_with_diff_of(size));
            project.run_capped("report password-reset")
        },
        at_edge: (0, "aaaa"),
        past_edge: (0, "Lines left out: 1."),
    },
    Limit {
        name: "A document that is typeset",
        attempt: |project, size| {
            project.commit_file(SPEC_PATH, format!("{SPEC}{}\n", "a".repeat(size - SPEC.len() - 1)));
            project.run_capped("report password-reset --format html")
        },
        at_edge: (0, "<h5>Out of scope</h5>"),
        past_edge: (0, "shown as its source"),
    },
    Limit {
        name: "Parts of an id that a test's name cites",
        attempt: |project, count| {
            let id = format!("AC-{}1", "XY-".repeat(count - 2));
            trace(project, &id, &format!("name='{id} works'"))
        },
        at_edge: (0, "1/1 passing"),
        past_edge: (1, "1 unbound"),
    },
    Limit {
        name: "Parts of `verify --part`",
        attempt: |project, count| project.run_capped(&format!("verify --out ../part.json --part 1/{count}")),
        at_edge: (1, "approval-missing"),
        past_edge: (2, "of at most"),
    },
    Limit {
        name: "An adapter's answer",
        attempt: |project, size| {
            let answer = r#"{"protocol": 1, "name": "long", "build": true, "review": true, "isolated_review": true}"#;
            project.write("../answer", padded(answer, size));
            project.run_capped("adapter --adapter 'cat \"$HOME/answer\"'")
        },
        at_edge: (0, "long"),
        past_edge: (1, TOO_LARGE),
    },
    Limit {
        name: "A client's skill or settings file",
        attempt: |project, size| {
            project.write_zeros(".agents/skills/countersign-spec/SKILL.md", size);
            project.run_capped("install --client codex")
        },
        at_edge: (0, ""),
        past_edge: (2, TOO_LARGE),
    },
    Limit {
        name: "A pilot's observation",
        attempt: |project, size| {
            project.run("pilot init q --dir ../pilots").passes();
            project.run("pilot record q --dir ../pilots --delivery a --cohort baseline").passes();
            let observation = fs::read_to_string(project.outside("pilots/q/a.json")).unwrap();
            project.write("../pilots/q/a.json", padded(&observation, size));
            project.run_capped("pilot report q --dir ../pilots")
        },
        at_edge: (0, ""),
        past_edge: (2, TOO_LARGE),
    },
    #[cfg(feature = "model")]
    Limit {
        name: "The material in a question to a model",
        attempt: |project, size| {
            let ask = |letters: usize| {
                project.write("src/long.py", format!("# {}\n", "a".repeat(letters)));
                project.run_capped("reverse src/long.py --prompt-only")
            };
            // The material is more than the file, by as much as a refusal shows.
            let refusal = ask(size).exits(2).stderr;
            let whole: usize = refusal.split_once("comes to ").unwrap().1.split(' ').next().unwrap().parse().unwrap();
            ask(size - (whole - size))
        },
        at_edge: (0, "aaaa"),
        past_edge: (2, "name fewer files"),
    },
];

fn trace(project: &Project, id: &str, case: &str) -> Outcome {
    project.write("../spec.json", format!(r#"{{"criteria": [{{"id": "{id}", "text": "It works"}}]}}"#));
    project.write("../report.xml", format!("<testsuite><testcase {case}/></testsuite>"));
    project.run_capped("trace --strict --spec ../spec.json --junit ../report.xml")
}

#[test]
fn each_holds_at_its_edge() {
    Limit::all_hold(LIMITS);
}
