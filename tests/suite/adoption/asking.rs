//! What holds on every forge: consent, the policy, secrets, and what cannot be read.

use std::fs;

use super::stand_in::*;
use crate::support::*;

const DESK: &str = "--gate desk --desk http://localhost:8080 --app-id 7";

fn branches(forge: &Forge) -> String {
    forge.project.at("origin.git").git("--git-dir=. branch --format=%(refname:short)")
}

#[test]
fn with_no_terminal_it_shows_each_request_and_changes_nothing_until_told_to() {
    let forge = Forge::github();
    let shown = forge.adopt(&format!("{SIGNERS} {DESK}")).exits(1).says("--yes").says("qa@example.com");
    assert!(forge.writes().is_empty() && branches(&forge) == "main");
    forge.project.run_local("policy pin").cannot_judge("--policy");

    let made = forge.adopt(&format!("{SIGNERS} {DESK} --yes")).passes().says("guarded: ");
    assert_eq!((forge.writes().len(), branches(&forge).as_str()), (4, "countersign-policy\nmain"));
    for write in forge.writes() {
        let line = format!("{} {} {}", write.method, write.target, write.body.replace(SECRET, "..."));
        assert!(shown.stdout.contains(&line), "{line}\n{}", shown.stdout);
    }
    assert!(forge.writes()[3].body.contains(SECRET));
    let kept = fs::read_to_string(forge.project.root.join(".git/countersign/adoption.json")).unwrap();
    assert!([shown.all(), made.all(), kept].iter().all(|text| !text.contains(SECRET) && !text.contains(TOKEN)));

    for again in [format!("{SIGNERS} {DESK}"), String::new()] {
        forge.adopt(&again).passes().says("guarded: ");
    }
    assert_eq!(forge.writes().len(), 4);
}

#[cfg(unix)]
#[test]
fn at_a_terminal_it_asks() {
    let forge = Forge::github();
    for (answer, said, writes) in [("n", "nothing was changed", 0), ("y", "each precondition was read back", 4)] {
        let mut command = forge.adoption(&format!("{SIGNERS} {DESK}"));
        command.stdin(std::process::Stdio::inherit());
        let mut terminal = rexpect::session::spawn_command(command, Some(120_000)).unwrap();
        assert!(terminal.exp_string("[y/N]").unwrap().contains("POST /repos/example/shop/rulesets"));
        terminal.send_line(answer).unwrap();
        assert!(terminal.exp_eof().unwrap().contains(said));
        assert_eq!(forge.writes().len(), writes);
    }
}

#[test]
fn a_published_policy_is_neither_trusted_unasked_nor_replaced() {
    let forge = Forge::github();
    let pin = forge.project.run("policy publish --push --format json").passes().json()["sha256"].clone();
    forge.adopt(&format!("{SIGNERS} {DESK} --yes")).cannot_judge("policy trust PIN");
    forge.project.write("../other.toml", fs::read_to_string(forge.project.policy_path()).unwrap() + "# Other\n");
    forge.adopt(&format!("--policy ../other.toml {DESK} --yes")).cannot_judge("another policy is published");
    forge.adopt(&format!("--policy-sha256 {pin} {SIGNERS} {DESK} --yes")).cannot_judge("policy enroll");
    assert!(forge.writes().is_empty());

    let adopted = forge.adopt(&format!("--policy-sha256 {pin} {DESK} --yes --format json")).passes().json();
    assert_eq!((&adopted["pin"], &adopted["publishes"]), (&pin, &false.into()));
}

#[test]
fn what_cannot_be_read_is_an_error_and_stops_an_adoption_before_it_starts() {
    let forge = Forge::github();
    forge.settings().forbidden = Some("/hooks");
    forge.adopt(&format!("{SIGNERS} {DESK} --yes")).cannot_judge("403");
    assert!(forge.writes().is_empty() && branches(&forge) == "main");

    forge.settings().forbidden = None;
    forge.adopt(&format!("{SIGNERS} {DESK} --yes")).passes();
    assert_eq!(forge.faults(), ["", ""]);
    forge.settings().hides_bypass = true;
    assert_eq!(forge.faults(), ["unreadable unreadable unreadable", ""]);
    forge.settings().forbidden = Some("GET");
    assert_eq!(forge.faults(), ["unreadable", ""]);
    forge.project.run_local("doctor --forge").cannot_judge("COUNTERSIGN_ADMIN_TOKEN");
}

#[test]
fn an_adoption_that_is_cut_short_goes_on_and_quotes_no_secret() {
    let forge = Forge::github();
    forge.settings().forbidden = Some("POST /repos/example/shop/hooks");
    let failed = forge.adopt(&format!("{SIGNERS} {DESK} --yes")).cannot_judge("3 of 4 changes were made");
    assert!(failed.all().contains("Forbidden: {") && !failed.all().contains(SECRET));
    forge.settings().forbidden = None;
    forge.adopt("--yes").passes();
    assert_eq!((forge.faults(), forge.writes().len()), (["".into(), "".into()], 5));
}

#[test]
fn a_token_for_a_new_remote_does_not_go_to_the_old_one() {
    let (forge, next) = (Forge::github(), Forge::github());
    forge.adopt(&format!("{SIGNERS} {DESK} --yes")).passes();
    forge.project.git(&format!("remote set-url origin {}/example/shop.git", next.server.url()));
    let before = forge.server.requests().len();
    Outcome::from(forge.command("doctor --forge").output().unwrap()).cannot_judge("--forge KIND");
    assert_eq!((forge.server.requests().len(), next.server.requests().len()), (before, 0));
}

#[test]
fn what_is_missing_from_the_command_is_named() {
    let forge = Forge::github();
    for (options, cause) in [
        (DESK.into(), "--signer"),
        (SIGNERS.into(), "--gate"),
        (format!("{SIGNERS} --gate desk"), "--desk"),
        (format!("{SIGNERS} --gate desk --desk http://localhost:8080"), "--app-id"),
        (format!("{DESK} --signer qa@example.com tester ../qa.pub"), "--signer qa@example.com tester"),
        (format!("{SIGNERS} --gate ci --trust-project trust"), "--trust-project"),
    ] {
        forge.adopt(&format!("{options} --yes")).cannot_judge(cause);
    }
    let mut unsigned = forge.adoption(&format!("{SIGNERS} {DESK} --yes"));
    Outcome::from(unsigned.env_remove("COUNTERSIGN_WEBHOOK_SECRET").output().unwrap()).cannot_judge("WEBHOOK_SECRET");
    assert!(forge.writes().is_empty() && branches(&forge) == "main");
}

#[cfg(unix)]
#[test]
fn a_plain_server_is_guarded_once_its_hook_answers_with_this_pin_and_is_obeyed() {
    let project = Project::new().after(Project::publish);
    let adopted =
        project.run_local(&format!("adopt --forge git --gate hook {SIGNERS} --yes --format json")).exits(1).json();
    assert_eq!([&adopted["made"], &adopted["guarded"]], [true, false]);
    let install = |pin: &str, after: &str| {
        let hook = format!("#!/bin/sh\n'{}' hook --policy-sha256 {pin}{after}\n", env!("CARGO_BIN_EXE_countersign"));
        project.write("../origin.git/hooks/pre-receive", hook);
        countersign::platform::make_executable(&project.outside("origin.git/hooks/pre-receive")).unwrap();
        project.run_local("doctor --forge")
    };
    let (pin, refs) = (adopted["pin"].as_str().unwrap(), project.git("ls-remote origin"));
    install(pin, "").passes().says("the server's hook refuses pushes");
    project.run_local("adopt").passes().says("guarded: ");
    install(pin, " || true").blocks("forge-hook");
    install(&"0".repeat(64), "").blocks("forge-hook");
    assert_eq!(project.git("ls-remote origin"), refs);
}
