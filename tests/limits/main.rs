//! The rows of `docs/limits.md` whose edges take too long to reach for every `cargo test`.

#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic, reason = "a test's set-up should fail loudly")]

#[allow(dead_code, unused_imports, reason = "the main suite uses the rest")]
#[path = "../suite/support/mod.rs"]
mod support;

#[cfg(feature = "provider")]
#[allow(dead_code, reason = "the main suite uses the rest")]
#[path = "../../src/forge/http/server.rs"]
mod server;
mod waiting;

use support::*;

const TOO_LARGE: &str = "larger than the limit";
const MERGE_CHECK: &str = "merge-check --base main";

const LIMITS: &[Limit] = &[
    Limit {
        name: "Changed files and folders",
        attempt: |project, count| {
            // With its folder, each of these stands for a thousand.
            let blob = project.write_object("blob", "");
            let files = project.write_object("tree", entries("100644", numbers("a", 999), &blob));
            let root = [
                entries("40000", numbers("b", count / 1000), &files),
                entries("100644", numbers("c", count % 1000), &blob),
            ];
            let base = project.git(&format!("commit-tree -m Empty {}", project.write_object("tree", "")));
            let head =
                project.git(&format!("commit-tree -m Many -p {base} {}", project.write_object("tree", root.concat())));
            project.run_capped(&format!("merge-check --base {base} --head {head}"))
        },
        at_edge: (1, "out-of-scope"),
        past_edge: (2, "more than the limit"),
    },
    Limit {
        name: "A tree or a commit object",
        attempt: |project, size| {
            let commit = project.write_object("commit", padded(&project.git("cat-file commit HEAD"), size));
            project.run_capped(&format!("{MERGE_CHECK} --head {commit}"))
        },
        at_edge: (1, "approval-missing"),
        past_edge: (2, TOO_LARGE),
    },
    Limit {
        name: "A file that a contract rule reads",
        attempt: |project, size| {
            project.write(".countersign/contract.md", "```rules\nforbid-pattern src/large x\n```\n");
            project.commit_file("src/large", padded("x", size));
            project.run_capped("audit")
        },
        at_edge: (1, "holds the forbidden pattern"),
        past_edge: (1, "too large to inspect"),
    },
    Limit {
        name: "A file that an assertion or a review points to",
        attempt: |project, size| {
            project.write("src/large", padded("x", size));
            project.commit_edit(LIVING_PATH, "a reset link\n", "a reset link\n\nAssertion: `src/large#x`\n");
            project.agree(SLUG);
            project.run_capped("verify")
        },
        at_edge: (0, ""),
        past_edge: (1, "of readable size"),
    },
    Limit {
        name: "Files that a delivery's folder has ever held",
        attempt: |project, count| {
            project.take_through(SLUG);
            let (blob, names) = (project.write_object("blob", ""), numbers("z", count - project.records().len()));
            project.append_entries(&record_folder(), &entries("100644", names, &blob));
            project.run_capped(MERGE_CHECK)
        },
        at_edge: (0, "verified"),
        past_edge: (2, "more than the limit"),
    },
    Limit {
        name: "A delivery's well-formed records together",
        attempt: |project, size| {
            project.take_through(SLUG);
            let sizes = project.git(&format!("ls-tree -r --format=%(objectsize) {LEDGER}"));
            let mut left = size - sizes.lines().map(|size| size.parse::<usize>().unwrap()).sum::<usize>();
            let review = project.record("review").1.text();
            for copy in 0..5 {
                let size = left.min((60 << 20) + copy);
                project.change_ledger(&put(&format!("{}/{copy}.json", record_folder()), &padded(&review, size)));
                left -= size;
            }
            project.run_capped(MERGE_CHECK)
        },
        at_edge: (0, "verified"),
        past_edge: (2, "more than the limit"),
    },
    Limit {
        name: "A test report",
        attempt: |project, size| {
            let end = "</testsuite>";
            project.write("../report.xml", padded("<testsuite><testcase name='a'/>", size - end.len()) + end);
            project.run_capped("parse ../report.xml")
        },
        at_edge: (0, "1 passed"),
        past_edge: (2, TOO_LARGE),
    },
    Limit {
        name: "Cases in a test report",
        attempt: |project, count| {
            project.write("../report.xml", format!("<testsuite>{}</testsuite>", "<testcase/>".repeat(count)));
            project.run_capped("parse ../report.xml")
        },
        at_edge: (0, "passed"),
        past_edge: (2, "more than the limit"),
    },
    Limit {
        name: "A source file that is searched for citations",
        attempt: |project, size| {
            project.write_zeros("src/large.py", size);
            project.run_capped("trace --junit tests/report.xml")
        },
        at_edge: (0, "passing"),
        past_edge: (2, TOO_LARGE),
    },
    Limit {
        name: "A file from `verify --out`",
        attempt: |project, size| {
            project.write_zeros("../runs.json", size);
            project.run_capped(&format!("{ATTEST} --evidence ../runs.json"))
        },
        at_edge: (2, "not what `verify` writes"),
        past_edge: (2, TOO_LARGE),
    },
    Limit {
        name: "A file shown in the dossier",
        attempt: |project, size| {
            project.commit_file("src/large", "a".repeat(size));
            project.run_capped("report password-reset")
        },
        at_edge: (0, "cut short"),
        past_edge: (0, "over the limit"),
    },
    Limit {
        name: "All diffs in the dossier",
        attempt: |project, size| {
            let report = project.run("report password-reset --format json").passes().json();
            let diffs = ["spec_diffs", "plan_diffs", "files"].iter().flat_map(|part| report[part].as_array().unwrap());
            let lines = diffs.flat_map(|diff| diff["diff"].as_str().unwrap().lines());
            // A line's sign is not part of its text.
            let taken: usize = lines.map(|it| it.len() - usize::from(!it.starts_with("@@")) + BYTES_PER_LINE).sum();
            // None of these is at the limit for one diff.
            let (left, count) = (size - taken, 2 * size / stated_limit("One diff in the dossier"));
            for number in 0..count {
                project.write(&format!("src/z{number:03}"), file_with_diff_of((left + number) / count));
            }
            project.commit("Write");
            project.run_capped("report password-reset")
        },
        at_edge: (0, "aaaa"),
        past_edge: (0, "Lines left out: 1."),
    },
    Limit {
        name: "An adapter's program on the base",
        attempt: |project, size| {
            let answer = r#"{"protocol": 1, "name": "large", "build": true, "review": true, "isolated_review": true}"#;
            project.git("switch --quiet main");
            project.write(CONFIG_PATH, "adapter = 'sh adapter.sh'\n");
            project.commit_file("adapter.sh", padded(&format!("echo '{answer}'; exit\n"), size));
            project.run_capped("adapter")
        },
        at_edge: (0, "large"),
        past_edge: (1, "adapter-failed"),
    },
    #[cfg(feature = "strength")]
    Limit {
        name: "A source file to mutate",
        attempt: |project, size| {
            project.write("src/large.py", padded("#", size));
            mutate(project, "", "--shard 1/2 --out ../shard.json")
        },
        at_edge: (0, ""),
        past_edge: (2, TOO_LARGE),
    },
    #[cfg(feature = "strength")]
    Limit {
        name: "An LCOV file that `Select:` writes",
        attempt: |project, size| mutate(project, &format!("truncate -s {size} {{coverage}}; "), "--jobs 1"),
        at_edge: (0, "weak"),
        past_edge: (2, TOO_LARGE),
    },
    #[cfg(feature = "strength")]
    Limit {
        name: "A file from `strength --shard`",
        attempt: |project, size| {
            project.write_zeros("../shard.json", size);
            mutate(project, "", "--merge ../shard.json")
        },
        at_edge: (2, "expected value"),
        past_edge: (2, TOO_LARGE),
    },
];

fn numbers(prefix: &str, count: usize) -> impl Iterator<Item = String> {
    (0..count).map(move |number| format!("{prefix}{number:06}"))
}

#[cfg(feature = "strength")]
fn mutate(project: &Project, first: &str, options: &str) -> Outcome {
    let runner = "python3 -B -c 'from src.reset import *; reset()'; cp tests/report.xml {report} # {tests}";
    project.commit_edit(PLAN_PATH, "Report:", &format!("Select: `{first}{runner}`\n\nReport:"));
    project.agree(SLUG);
    project.run_capped(&format!("strength {SLUG} {options}"))
}

#[test]
fn each_holds_at_its_edge() {
    // The waits take little CPU, so they all go on at once, beside the rest.
    std::thread::scope(|scope| {
        for wait in waiting::WAITS {
            scope.spawn(wait);
        }
        Limit::all_hold(LIMITS);
    });
}

#[test]
fn repair_keeps_every_signed_record_when_well_formed_ones_flood_a_delivery() {
    let project = Project::accepted();
    project.withdraw("acceptance", "qa").passes();
    let (signed, limit) = (project.records(), stated_limit("A delivery's well-formed records together"));
    // Padded copies of a signed record, and unsigned ones, which anyone can make.
    let withdrawal = project.record("withdrawal").1;
    for (extra, record) in [&withdrawal, &Envelope::unsigned(&withdrawal.payload)].repeat(3).into_iter().enumerate() {
        project.file_record(&padded(&record.text(), limit / 5 + extra));
    }
    project.merge_check().cannot_judge("ledger repair");
    project.run_local("ledger repair").cannot_judge("pass --policy");
    project.run_capped("ledger repair").passes().says("records kept: 8").says("no room: 4");
    let kept = project.git(&format!("ls-tree -r --name-only {LEDGER}"));
    assert!(signed.iter().all(|(path, _)| kept.contains(path)));
    project.merge_check().blocks("approval-withdrawn");
}
