//! Limits that are reached by waiting.

use std::{env, fs, os::unix::fs::PermissionsExt};

use crate::support::*;

pub const WAITS: &[fn()] = &[
    sync_may_win_its_last_race,
    sync_gives_up_after_its_last_race,
    #[cfg(feature = "provider")]
    forge::a_late_reply_is_not_waited_for,
    #[cfg(feature = "provider")]
    forge::a_rate_limit_is_waited_out_if_it_ends_soon,
];

const RACES: &str = "Races that `sync` enters";

/// While a rival has a commit to land, a fetch finds it and a push loses. After that it is the real git.
/// `sync` pauses for many times as long as an attempt took, so a lost race starts no other program.
const RACING_GIT: &str = r#"#!/bin/sh
read -r lost <../lost
[ -f "../rivals/$lost" ] || PATH=${PATH#*:} exec git "$@"
case "$*" in
*" fetch "*) read -r tip <"../rivals/$lost" && echo "$tip" >.git/refs/remotes/origin/countersign-ledger ;;
*" push "*) echo $((lost + 1)) >../lost; echo "lost race $((lost + 1))" >&2; exit 1 ;;
esac
"#;

/// Syncs two approvals, and loses the first `count` races.
fn sync_losing(project: &Project, count: usize) -> Outcome {
    project.publish();
    project.agree(SLUG);
    let commit = "commit refs/heads/rival\ncommitter Rival <rival@example.com> now\ndata 0\n";
    project.feed("git", "fast-import --quiet --date-format=now", commit.repeat(count)).passes();
    for (number, tip) in project.git("rev-list --reverse rival").lines().enumerate() {
        project.write(&format!("../rivals/{number}"), format!("{tip}\n"));
    }
    project.git(&format!("push --quiet ../origin.git rival:{LEDGER}"));
    project.write("../lost", "0\n");
    project.write("../bin/git", RACING_GIT);
    fs::set_permissions(project.outside("bin/git"), fs::Permissions::from_mode(0o700)).unwrap();
    let path = format!("{}:{}", project.outside("bin").display(), env::var("PATH").unwrap());
    let outcome = project.capped_command("sync").env("PATH", path).output().unwrap().into();
    assert_eq!(fs::read_to_string(project.outside("lost")).unwrap(), format!("{count}\n"), "{outcome:?}");
    outcome
}

fn sync_may_win_its_last_race() {
    let project = Project::drafted();
    sync_losing(&project, stated_limit(RACES) - 1).passes();
    assert_eq!(project.at("origin.git").records().len(), 2);
}

fn sync_gives_up_after_its_last_race() {
    let project = Project::drafted();
    sync_losing(&project, stated_limit(RACES)).cannot_judge("the records are safe in the local ledger");
    assert_eq!(project.records().len(), 2);
}

#[cfg(feature = "provider")]
mod forge {
    use std::{thread, time::Duration};

    use super::*;
    use crate::server::{Response, Server};

    /// Posts a first comment, which is sent again only after a rate limit. `answer` is told which attempt it is.
    fn comment(project: &Project, answer: impl Fn(usize) -> Response + Send + 'static) -> Outcome {
        let mut attempts = 0;
        let forge = Server::start(move |request| {
            if request.method == "GET" {
                return Response::new(200, "[]");
            }
            attempts += 1;
            answer(attempts)
        });
        project.write("../body.md", "Hello\n");
        let site = format!("--forge github --repository example/shop --api {}", forge.url());
        let mut command = project.capped_command(&format!("comment --number 7 --body ../body.md {site}"));
        command.env_remove("COUNTERSIGN_POLICY").env_remove("COUNTERSIGN_POLICY_SHA256");
        command.env("COUNTERSIGN_COMMENT_TOKEN", "secret-token").output().unwrap().into()
    }

    pub fn a_late_reply_is_not_waited_for() {
        let (project, edge) = (Project::drafted(), stated_limit("The wait for a forge's reply") as u64);
        let after = |seconds| {
            comment(&project, move |_| {
                thread::sleep(Duration::from_secs(seconds));
                Response::new(201, "{}")
            })
        };
        after(0).passes().says("created");
        // Linux may let a socket's timeout run over by an eighth.
        after(edge + 5).cannot_judge(&format!("no complete reply within {edge}s"));
    }

    pub fn a_rate_limit_is_waited_out_if_it_ends_soon() {
        holds("The wait for a rate limit to end", (0, "created"), (2, "try again in"), |seconds| {
            comment(&Project::drafted(), move |attempt| match attempt {
                1 => Response::new(429, "{}").header("Retry-After", seconds),
                _ => Response::new(201, "{}"),
            })
        });
    }
}
