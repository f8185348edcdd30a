//! Limits on how far a step reaches.

use super::{promotion::developed, *};

const HISTORY: &str = "history --from start --to HEAD";

/// Adds `count` commits to the branch `long`, each with another version of one file.
fn commit_versions(project: &Project, path: &str, count: usize, version: impl Fn(usize) -> String) {
    let header = "commit refs/heads/long\ncommitter Dev <dev@example.com> now\ndata 0\n";
    let commit = |number: usize| {
        let from = if number == 1 { "from refs/heads/long^0\n" } else { "" };
        format!("{header}{from}{}", put(path, &version(number)))
    };
    project.feed("git", "fast-import --quiet --date-format=now", (1..=count).map(commit).collect::<String>()).passes();
    project.git("reset --quiet --hard");
}

#[test]
fn promotions_nest_only_so_deep() {
    let project = developed();
    holds("Promotions within each other", (0, ""), (1, "blocked"), |depth| {
        let mut inner = project.git("rev-parse develop");
        for _ in 0..depth {
            inner = project.git(&format!("commit-tree -m Promote -p start -p {inner} develop^{{tree}}"));
        }
        project.run_capped(&HISTORY.replace("HEAD", &inner))
    });
}

#[test]
fn a_run_reaches_only_so_far() {
    let name = "Commits of a run, from the one that adds its delivery";
    holds(name, (0, ""), (1, "blocked"), |count| {
        let project = started();
        project.branch("long", "main");
        project.documents("long");
        commit_versions(&project, "src/shared", count - 1, |number| number.to_string());
        project.sign_off("long");
        project.run_capped(HISTORY)
    });
}

#[test]
fn only_so_many_bounds_are_tried() {
    holds("Bounds that `history` tries for one run", (0, ""), (1, "blocked"), |count| {
        let project = started();
        project.branch("long", "main");
        // The run could start at each edit of its requirement, or after them all. The true start is tried last.
        let living = std::fs::read_to_string(project.root.join(LIVING_PATH)).unwrap();
        let edited = |number| living.replace("ONE answers 200", &format!("ONE answers 200 in {number} ms"));
        commit_versions(&project, LIVING_PATH, count - 1, edited);
        let tasks = "## Tasks\n\n### T1: Answer\n\nCovers: REQ-ONE\nManual: AC-ONE\n\n";
        project.describe("long", "capability: auth\nrequirements: [REQ-ONE]", tasks);
        project.push("src/long", "");
        project.agree("long");
        project.accept_again("long", "- AC-ONE: PASS. Sent a request and saw that it answers 200.\n");
        project.run_capped(HISTORY)
    });
}
