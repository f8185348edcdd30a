//! Limits on how far a step reaches.

use super::{promotion::developed, *};

const HISTORY: &str = "history --from start --to HEAD";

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
        let header = "commit refs/heads/long\ncommitter Dev <dev@example.com> now\ndata 0\n";
        let commit = |number: usize| {
            let from = if number == 1 { "from refs/heads/long^0\n" } else { "" };
            format!("{header}{from}{}", put("src/shared", &number.to_string()))
        };
        project
            .feed("git", "fast-import --quiet --date-format=now", (1..count).map(commit).collect::<String>())
            .passes();
        project.git("reset --quiet --hard");
        project.sign_off("long");
        project.run_capped(HISTORY)
    });
}
