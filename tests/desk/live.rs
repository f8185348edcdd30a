//! The live check, against stand-ins. `tests/gitea/live.rs` has it at a real forge.

use std::fs;

use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use countersign::names::Timestamp;
use serde_json::{Value, json};

use crate::{forge::*, harness::*, support::*};

const BOTH: [Kind; 2] = [Kind::GitHub, Kind::GitLab];
const NO_POLLING: &str = "--poll 3600";
const PUSH: &str = r#"{"ref":"refs/heads/countersign-ledger","after":"0"}"#;

fn green(kind: Kind, settings: &str, options: &str) -> (StandIn, Desk) {
    let forge = StandIn::accepted(kind, settings);
    forge.open("feature", "main");
    let desk = forge.serve(options);
    forge.shows("feature", "success", "verified: password-reset");
    (forge, desk)
}

fn health(desk: &Desk, status: u16) {
    eventually("/health says so", || (desk.browser("probe").get("/health").status == status).then_some(()));
}

/// A branch on `base` with one more file, which nobody has signed.
fn unsigned(project: &Project, branch: &str, base: &str) {
    project.git(&format!("switch --quiet --create {branch} {base}"));
    project.commit_file(&format!("src/{branch}.py"), "pass\n");
    project.git("switch --quiet feature");
}

/// Takes the chore that is checked out through the chain.
fn accept_on(project: &Project, slug: &str, base: &str) {
    for (phase, signer) in [("spec", "product"), ("plan", "architect"), ("acceptance", "qa")] {
        if phase == "acceptance" {
            project.run(&format!("verify --base {base}")).passes();
            project.run(&format!("attest --base {base} --key ../ci --run-url https://ci.example.com/runs/2")).passes();
        }
        let offer =
            project.run(&format!("approval-subject {slug} {phase} --base {base} --format json")).passes().json();
        let subject = offer["subject"].as_str().unwrap();
        project.run(&format!("approve {slug} {phase} --base {base} --key ../{signer} --subject {subject}")).passes();
    }
}

#[test]
fn a_signature_at_the_desk_turns_it_green_with_no_poll_and_no_webhook() {
    for kind in BOTH {
        let project = Project::drafted().after(|it| it.agree(SLUG)).after(Project::run_ci);
        project.review(SLUG, REVIEW).passes();
        let forge = StandIn::new(kind, Team::of(project, ""));
        forge.open("feature", "main");
        let desk = forge.serve(NO_POLLING);
        let link = forge.shows("feature", "failure", "approval-missing").link.unwrap();
        assert_eq!(link, format!("{}{DELIVERY}?branch=feature", desk.origin()));
        desk.merge_check().blocks("approval-missing");
        let mut quinn = desk.log_in("quinn");
        quinn.get(link.strip_prefix(&desk.origin()).unwrap()).has_status(200).says("Password reset");
        quinn.sign("acceptance");
        forge.shows("feature", "success", "verified");
        desk.merge_check().passes();
    }
}

#[test]
fn a_webhook_wakes_it_and_a_stranger_learns_nothing() {
    for kind in BOTH {
        let (forge, desk) = green(kind, "", NO_POLLING);
        assert_eq!(forge.checks("feature").pop().unwrap().link, None);
        let refused = [("default", "wrong"), ("other", WEBHOOK_SECRET), ("other", "decoy"), ("default", "")];
        for (name, secret) in refused {
            assert_eq!(forge.notify(&desk, name, secret, PUSH).has_status(401).text, "");
        }
        forge.notify(&desk, "default", WEBHOOK_SECRET, &" ".repeat(1 << 20)).has_status(204);
        forge.notify(&desk, "default", WEBHOOK_SECRET, &" ".repeat((1 << 20) + 1)).has_status(413);
        forge.withdraw();
        forge.notify(&desk, "default", WEBHOOK_SECRET, PUSH).has_status(204);
        forge.shows("feature", "failure", "password-reset");
        assert!((0..100_000).any(|_| forge.notify(&desk, "default", "wrong", PUSH).status == 429));
    }
}

#[test]
fn it_posts_only_news_even_after_a_restart_and_mends_what_another_wrote() {
    for kind in BOTH {
        let (forge, desk) = green(kind, "", "--poll 1");
        forge.await_polls();
        drop(desk);
        let _desk = forge.serve("--poll 1");
        forge.await_polls();
        assert_eq!(forge.checks("feature").len(), 1);
        forge.overwrite("feature", "failure");
        forge.shows("feature", "success", "verified");
        forge.withdraw();
        forge.shows("feature", "failure", "password-reset");
        for passing in ["success", "skipped"] {
            forge.overwrite("feature", passing);
            forge.shows("feature", "failure", "password-reset");
        }
    }
}

#[test]
fn a_withdrawal_that_is_deleted_at_once_still_turns_it_red() {
    let (forge, _desk) = green(Kind::GitHub, "", "--poll 1");
    forge.project.withdraw("acceptance", "qa").passes();
    forge.project.change_ledger(&format!("D {}\n", forge.project.record("withdrawal").0));
    forge.project.git("push --quiet origin countersign-ledger");
    forge.project.merge_check().exits(1);
    forge.shows("feature", "failure", "password-reset");
}

#[test]
fn a_withdrawal_and_a_signature_overtake_the_requests_that_wait_for_a_slow_forge() {
    let (forge, desk) = green(Kind::GitHub, "", NO_POLLING);
    let project = &forge.project;
    for number in 0..60 {
        let commit = project.git(&format!("commit-tree -p main -m {number} main^{{tree}}"));
        project.git(&format!("branch other-{number} {commit}"));
        forge.open(&format!("other-{number}"), "main");
    }
    project.git("push --quiet --all origin");
    let reported = || forge.state().checks.iter().filter(|it| it.text.contains("nothing here")).count();
    forge.state().delay = std::time::Duration::from_millis(300);
    let read = forge.calls("check-runs");
    forge.notify(&desk, "default", WEBHOOK_SECRET, PUSH).has_status(204);
    eventually("it is at work on the others", || (forge.calls("check-runs") > read).then_some(()));
    forge.withdraw();
    forge.notify(&desk, "default", WEBHOOK_SECRET, PUSH).has_status(204);
    forge.shows("feature", "failure", "approval-withdrawn");
    project.approve(SLUG, "acceptance --push", "qa").passes();
    forge.notify(&desk, "default", WEBHOOK_SECRET, PUSH).has_status(204);
    forge.shows("feature", "success", "verified");
    assert!(reported() < 60);
    forge.state().delay = std::time::Duration::ZERO;
    eventually("the others are reported too", || (reported() == 60).then_some(()));
}

#[test]
fn a_moved_base_is_judged_again() {
    let (forge, _desk) = green(Kind::GitHub, "", "--poll 1");
    forge.project.on_main(|it| it.commit_file("src/reset.py", "other\n"));
    forge.project.git("push --quiet origin main");
    let verdict = forge.project.run("merge-check --base main --format json").exits(1).json();
    forge.shows("feature", "failure", verdict["findings"][0]["code"].as_str().unwrap());
}

#[test]
fn of_two_requests_with_one_head_the_worse_wins_and_a_retargeted_one_is_judged_again() {
    for kind in BOTH {
        let (forge, _desk) = green(kind, "branches = ['release/*']", "--poll 1");
        forge.project.git("switch --quiet --create release/1 main");
        forge.project.commit_file("src/reset.py", "other\n");
        forge.project.git("push --quiet origin release/1");
        let second = forge.open("feature", "release/1");
        forge.shows("feature", "failure", "request 2 into release/1: ");
        forge.edit(second, |request| request.state = "closed");
        forge.shows("feature", "success", "verified");
        forge.edit(1, |request| request.base = "release/1".into());
        forge.shows("feature", "failure", "");
        forge.edit(1, |request| request.base = "gone".into());
        forge.shows("feature", "failure", "the remote has no branch gone");
    }
}

#[test]
fn a_stacked_request_is_green_only_if_all_below_it_could_land_too() {
    let forge = StandIn::accepted(Kind::GitHub, "");
    let project = &forge.project;
    project.git("switch --quiet --create child");
    project.write("src/child.py", "pass\n");
    project.draft_chore("child", "src/child.py");
    accept_on(project, "child", "feature");
    project.run_ci();
    project.git("push --quiet origin child");
    project.run("sync").passes();
    ["main", "feature"].iter().for_each(|base| drop(project.run(&format!("merge-check --base {base}")).passes()));
    let number = forge.open("child", "feature");
    let _desk = forge.serve("--poll 1");
    forge.shows("child", "success", "verified");
    project.git("switch --quiet feature");
    forge.withdraw();
    project.run("merge-check --base feature --head child").passes();
    forge.shows("child", "failure", "request 1 into main: ");
    forge.edit(number, |request| request.stack_base = Some("main".into()));
    eventually("only the stack's base is judged", || {
        forge.checks("child").pop().filter(|it| !it.text.contains("into"))
    });
    forge.shows("child", "failure", "password-reset");
}

#[test]
fn a_forks_request_is_fetched_apart_from_the_branches() {
    let forge = StandIn::accepted(Kind::GitHub, "");
    unsigned(&forge.project, "tampered", "feature");
    forge.project.git("push --quiet origin feature:refs/pull/1/head tampered:refs/pull/2/head :feature");
    for number in 1..=3 {
        forge.open(&format!("refs/pull/{number}/head"), "main");
    }
    let desk = forge.serve("--poll 1");
    forge.shows("feature", "success", "verified");
    forge.shows("tampered", "failure", "password-reset");
    forge.shows(&"f".repeat(40), "failure", "could not be fetched");
    health(&desk, 200);
    let mirror = fs::read_dir(forge.project.outside(&format!("data-{}/default", forge.port))).unwrap().next();
    let mirror = mirror.unwrap().unwrap().path();
    let holders = || {
        let commit = forge.commit("tampered");
        forge
            .project
            .git(&format!("--git-dir '{}' for-each-ref --format=%(refname) --points-at {commit}", mirror.display()))
    };
    assert_eq!(holders(), format!("refs/countersign/apart/{}", forge.commit("tampered")));
    forge.edit(2, |request| request.state = "closed");
    eventually("the fork's ref is dropped", || holders().is_empty().then_some(()));
}

#[test]
fn a_queues_entry_is_green_only_behind_green_entries() {
    let (forge, _desk) = green(Kind::GitHub, "", "--poll 1");
    let project = &forge.project;
    let queue = |name: &str, number: usize, parent: &str, head: &str| {
        project.git(&format!("switch --quiet --create {name} {parent}"));
        project.git(&format!("merge --quiet --no-ff --message {name} {head}"));
        project.git(&format!("push --quiet origin {name}:gh-readonly-queue/main/pr-{number}-{}", forge.commit(parent)));
    };
    queue("first", 1, "main", "feature");
    forge.shows("first", "success", "verified: password-reset");
    project.git("switch --quiet --create empty main");
    project.commit("Nothing");
    project.git("push --quiet origin empty");
    queue("second", forge.open("empty", "main"), "first", "empty");
    forge.shows("second", "success", "nothing here needs a signature");
    // Its name gives as its parent a commit that is in no queue.
    unsigned(project, "smuggled", "main");
    queue("forged", 2, "smuggled", "empty");
    forge.shows("forged", "failure", "");
    project.git("switch --quiet feature");
    forge.withdraw();
    forge.shows("second", "failure", "request 1 into main: ");
    forge.shows("empty", "success", "");
}

#[test]
fn on_gitlab_it_follows_the_requests_pipeline_onto_a_train() {
    let (forge, _desk) = green(Kind::GitLab, "", "--poll 1");
    let (project, name) = (&forge.project, |kind: &str| format!("refs/merge-requests/1/{kind}"));
    let run = |id: u64, kind: &str, revision: &str| {
        let pipeline = json!({ "id": id, "project_id": 1, "sha": forge.commit(revision), "ref": name(kind) });
        forge.edit(1, |request| request.pipeline = Some(pipeline));
        let is_there = |it: &Check| it.sent["pipeline_id"] == id && it.state == "success";
        assert_eq!(eventually("it passes", || forge.checks(revision).pop().filter(is_there)).sent["ref"], name(kind));
    };
    run(500, "head", "feature");
    project.git("switch --quiet --create train main");
    project.git("merge --quiet --no-ff --message Train feature");
    project.git(&format!("push --quiet origin train:{}", name("train")));
    run(501, "train", "train");
    project.git("switch --quiet feature");
    forge.withdraw();
    assert_eq!(forge.shows("train", "failure", "password-reset").sent["pipeline_id"], 501);
}

#[test]
fn on_gitlab_a_fork_is_reported_once_its_pipeline_runs_in_the_project() {
    let forge = StandIn::accepted(Kind::GitLab, "");
    let head = "refs/merge-requests/1/head";
    forge.project.git(&format!("push --quiet origin feature:{head} :feature"));
    let run = |id: u8, project: u8| {
        let pipeline = json!({ "id": id, "project_id": project, "sha": forge.commit("feature"), "ref": head });
        forge.edit(1, |request| request.pipeline = Some(pipeline));
    };
    forge.open(head, "main");
    run(1, 2);
    let _desk = forge.serve("--poll 1");
    forge.await_polls();
    assert!(forge.checks("feature").is_empty());
    run(2, 1);
    assert_eq!(forge.shows("feature", "success", "verified").sent["pipeline_id"], 2);
}

#[test]
fn a_promotion_is_judged_step_by_step() {
    let forge = StandIn::accepted(Kind::GitHub, "branches = ['develop']");
    let project = &forge.project;
    project.git("switch --quiet --create develop feature");
    project.git("switch --quiet --create later");
    project.edit("src/reset.py", "410", "404");
    project.draft_chore("later", "src/reset.py");
    accept_on(project, "later", "develop");
    project.git("push --quiet origin later:develop");
    project.run("sync").passes();
    project.merge_check().exits(1);
    project.run("merge-check --stepwise --base main").passes();
    forge.open("develop", "main");
    let _desk = forge.serve("--poll 1");
    forge.shows("later", "success", "each step of this promotion");
    project.commit_file("src/direct.py", "pass\n");
    project.git("push --quiet origin later:develop");
    forge.shows("later", "failure", "");
}

#[test]
fn a_commit_that_leaves_its_request_loses_its_green_unless_it_was_merged() {
    let (forge, _desk) = green(Kind::GitHub, "", "--poll 1");
    forge.project.commit("Nothing more");
    forge.project.git("push --quiet origin feature");
    forge.shows("feature~", "cancelled", "no longer the head");
    forge.shows("feature", "success", "verified");
    forge.edit(1, |request| request.state = "merged");
    forge.await_polls();
    assert_eq!(forge.checks("feature").len(), 1);
}

#[test]
fn a_closed_request_loses_its_green() {
    for kind in BOTH {
        assert_eq!(StandIn::exercised(kind).checks("feature").len(), 2);
    }
}

#[test]
fn a_key_that_lapses_turns_it_red_with_no_other_news() {
    let (forge, desk) = green(Kind::GitHub, "", NO_POLLING);
    let end = Timestamp::from_unix(unix_now() + 8);
    forge.project.amend_policy("roles = [\"qa\"]", &format!("roles = [\"qa\"]\nvalid_until = \"{end}\""));
    forge.project.run("sync").passes();
    forge.notify(&desk, "default", WEBHOOK_SECRET, PUSH).has_status(204);
    forge.shows("feature", "failure", "password-reset");
    assert!(unix_now() >= end.unix());
}

#[test]
fn an_exception_that_lapses_turns_it_red_with_no_other_news() {
    let project = Project::drafted().after(|it| it.agree(SLUG)).after(Project::run_ci);
    project.review(SLUG, &REVIEW.replace("[minor]", "[major]")).passes();
    let forge = StandIn::of(Kind::GitHub, project, "");
    forge.open("feature", "main");
    let desk = forge.serve(NO_POLLING);
    forge.shows("feature", "failure", "finding-open");
    let end = Timestamp::from_unix(unix_now() + 20);
    forge.project.approve(SLUG, &format!("exception:F1 --expires {end} --reason Later"), "risk").passes();
    forge.project.approve(SLUG, "acceptance --push", "qa").passes();
    forge.notify(&desk, "default", WEBHOOK_SECRET, PUSH).has_status(204);
    forge.shows("feature", "success", "verified");
    forge.shows("feature", "failure", "exception-expired");
}

#[test]
fn what_it_cannot_judge_is_not_green() {
    for kind in BOTH {
        let (forge, desk) = green(kind, "", "--poll 1");
        health(&desk, 200);
        forge.move_remote("origin.git", "away.git");
        let shown = forge.shows("feature", "failure", "could not judge");
        assert!(!shown.sent.to_string().contains("origin.git"), "{shown:?}");
        health(&desk, 503);
        forge.move_remote("away.git", "origin.git");
        forge.shows("feature", "success", "verified");
        drop(desk);
        forge.move_remote("origin.git", "away.git");
        Outcome::from(forge.command(forge.port, "").output().unwrap()).cannot_judge("no repository can be served");
        assert_eq!(forge.checks("feature").pop().unwrap().state, "failure");
    }
}

#[test]
fn a_fork_in_the_policy_is_not_green() {
    let (forge, _desk) = green(Kind::GitHub, "", "--poll 1");
    let project = &forge.project;
    let start = forge.commit("countersign-policy");
    project.amend_policy("test-1", "test-2");
    let one = forge.commit("countersign-policy");
    project.git(&format!("update-ref refs/heads/countersign-policy {start}"));
    project.amend_policy("test-1", "test-3");
    let both = project.git(&format!("commit-tree -p {one} -p countersign-policy -m Both countersign-policy^{{tree}}"));
    project.git(&format!("push --quiet origin {both}:refs/heads/countersign-policy"));
    forge.shows("feature", "failure", "could not judge");
}

#[test]
fn a_forge_that_fails_shows_in_health_and_a_red_needs_no_list() {
    let (forge, desk) = green(Kind::GitHub, "", "--poll 1");
    health(&desk, 200);
    forge.state().broken = Some("GET /repos/example/shop/pulls");
    health(&desk, 503);
    forge.withdraw();
    forge.shows("feature", "failure", "password-reset");
    forge.state().broken = Some("POST /repos");
    forge.overwrite("feature", "success");
    forge.await_polls();
    health(&desk, 503);
    forge.state().broken = None;
    forge.shows("feature", "failure", "password-reset");
    health(&desk, 200);
    assert!(desk.log().contains("the check cannot be reported: GET"), "{}", desk.log());
}

#[test]
fn a_copy_that_is_behind_leaves_no_green() {
    let (forge, _desk) = green(Kind::GitHub, "", "--poll 1");
    // The second copy reads a replica that never hears of the withdrawal.
    forge.project.git("clone --quiet --mirror ../origin.git ../replica.git");
    let replica =
        format!("[url \"{}\"]\ninsteadOf = {}\n", forge.project.outside("replica.git").display(), forge.remote());
    forge.project.write("../other-home/.gitconfig", replica);
    let mut command = forge.command(free_port(), "--poll 1");
    command.env("HOME", forge.project.outside("other-home"));
    let mut behind = forge.start(0, command);
    forge.await_polls();
    assert_eq!(forge.checks("feature").len(), 1);
    forge.withdraw();
    eventually("the copy that is behind posts a green", || (forge.checks("feature").len() >= 3).then_some(()));
    behind.server.kill().and_then(|()| behind.server.wait()).unwrap();
    forge.await_polls();
    forge.shows("feature", "failure", "password-reset");
}

#[test]
fn with_the_gates_key_it_records_one_receipt_as_a_request_passes() {
    let project = Project::accepted().after(|it| it.enroll("gate", "gate"));
    let forge = StandIn::of(Kind::GitLab, project, "");
    let receipts = || {
        forge.project.run("sync").passes();
        Vec::from_iter(forge.project.records().into_iter().map(|(_, it)| it).filter(|it| it.kind() == "receipt"))
    };
    forge.open("feature", "main");
    let desk = forge.serve("--poll 1 --gate-key ../qa");
    forge.shows("feature", "success", "verified");
    forge.await_polls();
    assert!(desk.log().contains("no receipt was recorded") && receipts().is_empty(), "{}", desk.log());
    drop(desk);
    let _desk = forge.serve("--poll 1 --gate-key ../gate");
    forge.project.verify_by_hand(&eventually("there is a receipt", || receipts().pop()), "gate").passes();
    forge.await_polls();
    assert_eq!(receipts().len(), 1);
}

#[test]
fn the_app_signs_as_openssl_expects_and_renews_its_token() {
    let (forge, desk) = green(Kind::GitHub, "", "--poll 1");
    forge.await_polls();
    assert_eq!(forge.state().tokens.len(), 1);
    let requests = forge.server.requests();
    let jwt = requests[0].headers["authorization"].strip_prefix("Bearer ").unwrap();
    let (signed, signature) = jwt.rsplit_once('.').unwrap();
    forge.project.write("../signature", URL_SAFE_NO_PAD.decode(signature).unwrap());
    forge.project.feed("openssl", "dgst -sha256 -prverify ../app.pem -signature ../signature", signed).passes();
    let claims = URL_SAFE_NO_PAD.decode(signed.split_once('.').unwrap().1).unwrap();
    let claims: Value = serde_json::from_slice(&claims).unwrap();
    let (issued, end) = (claims["iat"].as_i64().unwrap(), claims["exp"].as_i64().unwrap());
    assert!(claims["iss"] == APP && issued < unix_now() && end - issued <= 600, "{claims}");
    assert!(requests[1].body.contains(r#""repositories":["shop"]"#));

    // The first is revoked, and the next is about to expire.
    let mut state = forge.state();
    state.token_seconds = 60;
    state.tokens.push("revoked".into());
    drop(state);
    eventually("it renews early", || (forge.state().tokens.len() > 4).then_some(()));
    forge.withdraw();
    forge.shows("feature", "failure", "password-reset");
    assert!(!desk.log().contains("ghs_") && !desk.log().contains("cannot be reported"), "{}", desk.log());
}

#[test]
fn a_reason_reaches_the_forge_as_text() {
    let (forge, _desk) = green(Kind::GitHub, "", "--poll 1");
    let reason = "@everyone <img src=x> [see](https://evil.example)";
    forge.project.run(&format!("reject {SLUG} acceptance --key ../qa --reason '{reason}' --push")).passes();
    let sent = forge.shows("feature", "failure", "objection-open").sent;
    let summary = sent["output"]["summary"].as_str().unwrap();
    assert!(summary.contains(r"\@everyone \<img src=x\> \[see\](https\://evil.example)"), "{summary}");
}

#[cfg(unix)]
#[test]
fn a_configuration_takes_secrets_from_files_and_variables_and_git_sees_none() {
    use std::os::unix::fs::PermissionsExt;
    let forge = StandIn::accepted(Kind::GitLab, "");
    let project = &forge.project;
    forge.open("feature", "main");
    project.write("../desk/token", format!("\u{feff}{STATUS_TOKEN}\r\n"));
    let seen = project.outside("seen");
    project.write("../pack", format!("#!/bin/sh\nenv >> '{}'\nexec \"$@\"\n", seen.display()));
    fs::set_permissions(project.outside("pack"), fs::Permissions::from_mode(0o755)).unwrap();
    project.git(&format!("config --global uploadpack.packObjectsHook '{}'", project.outside("pack").display()));
    let command = |check: &str| {
        let (remote, pin, port) = (forge.remote(), project.pin(), forge.port);
        let repository = format!("name = 'shop'\nremote = '{remote}'\npolicy_sha256 = '{pin}'");
        let text =
            format!("listen = '127.0.0.1:{port}'\n[[repositories]]\n{repository}\n[repositories.check]\n{check}");
        project.write("../desk/desk.toml", text);
        let mut command = project.local_command("serve --config ../desk/desk.toml");
        command.env("COUNTERSIGN_SHOP_HOOK", WEBHOOK_SECRET).env("TOKEN", "unrelated");
        command
    };
    let desk = forge.start(
        forge.port,
        command("forge = 'GitLab'\ntoken_file = 'token'\nwebhook_secret_variable = 'COUNTERSIGN_SHOP_HOOK'"),
    );
    forge.shows("feature", "success", "verified");
    forge.notify(&desk, "shop", WEBHOOK_SECRET, PUSH).has_status(204);
    let shown = fs::read_to_string(seen).unwrap() + &desk.log();
    assert!(shown.contains("unrelated") && !shown.contains(STATUS_TOKEN) && !shown.contains(WEBHOOK_SECRET));
    drop(desk);
    for (check, cause) in [
        ("token_file = 'token'", "cannot tell which forge 127.0.0.1 is"),
        ("forge = 'gitea'", "it needs a token"),
        ("forge = 'gitea'\ntoken = 'hunter2'", "a secret does not belong in the configuration"),
        ("forge = 'gitea'\ntoken_variable = 'hunter2'", "token_variable must start with COUNTERSIGN_"),
        ("forge = 'gitea'\ntoken_variable = 'COUNTERSIGN_NONE'", "COUNTERSIGN_NONE is not set"),
        ("forge = 'github'\ntoken_file = 'token'", "it reports as an App"),
        ("forge = 'github'\napp_id = 7\napp_key = 'token'", "this is not an App's private key"),
    ] {
        let said = Outcome::from(command(check).output().unwrap()).cannot_judge(cause).all();
        assert!(!said.contains("hunter2") && !said.contains(STATUS_TOKEN), "{said}");
    }
}
