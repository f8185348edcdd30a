use std::fs;

use crate::{harness::*, support::*};

#[test]
fn with_the_remote_down_it_shows_what_it_knows_and_signs_nothing() {
    let desk = Team::new().serve();
    let mut pat = desk.log_in("pat");
    let form = pat.get(&format!("{DELIVERY}/spec")).form("/approve");
    let signed = pat.answered(&form, &desk.log_in("pat").post(&form));
    let (remote, away, before) =
        (desk.project.outside("origin.git"), desk.project.outside("away.git"), desk.ledger_tip());
    fs::rename(&remote, &away).unwrap();
    pat.post(&signed).has_status(503).says("Nothing was recorded");
    pat.get(DELIVERY).has_status(200).says("cannot be reached").says("Password reset");
    pat.get("/health").has_status(503);
    desk.browser("stranger").get("/").has_status(401).lacks("reached");
    assert!(desk.log().contains("`git ls-remote` failed"), "{}", desk.log());
    fs::rename(&away, &remote).unwrap();
    assert_eq!(desk.ledger_tip(), before);
    pat.post(&signed).has_status(200);
    pat.get("/health").has_status(200);
    pat.get(DELIVERY).lacks("cannot be reached");
}

#[cfg(unix)]
pub fn set_hook(project: &Project, name: &str, script: &str) {
    use std::os::unix::fs::PermissionsExt;
    project.write(&format!("../origin.git/hooks/{name}"), format!("#!/bin/sh\n{script}\n"));
    fs::set_permissions(project.outside(&format!("origin.git/hooks/{name}")), fs::Permissions::from_mode(0o755))
        .unwrap();
}

#[cfg(unix)]
#[test]
fn a_record_that_the_remote_refuses_is_neither_shown_nor_pushed_later() {
    let desk = Team::new().serve();
    let mut pat = desk.log_in("pat");
    let page = pat.get(&format!("{DELIVERY}/spec"));
    set_hook(&desk.project, "pre-receive", "echo No pushes today; exit 1");
    pat.submit(&page.form("/reject").with("reason", "Refused"))
        .has_status(503)
        .says("take it as not recorded")
        .says("No pushes today");
    pat.get(DELIVERY).lacks("Refused");
    set_hook(&desk.project, "pre-receive", "");
    pat.complete(&page.form("/approve"));
    assert_eq!(
        desk.project.git("--git-dir ../origin.git ls-tree -r --name-only countersign-ledger").matches(SLUG).count(),
        1
    );
}

#[cfg(unix)]
#[test]
fn killed_in_a_push_it_starts_again_with_or_without_its_folder() {
    for hook in ["pre-receive", "post-receive"] {
        let desk = Team::new().serve();
        let (mut pat, team) = (desk.log_in("pat"), || Team { project: desk.project.clone(), port: desk.port });
        let (again, afresh) = (team(), team());
        let form = pat.sign("spec").form("/withdraw").with("reason", "Killed");
        set_hook(&desk.project, hook, &format!("kill -9 {}; exit 1", desk.server.id()));
        let sending = std::thread::spawn({
            let mut pat = Browser { cookies: pat.cookies.clone(), ..desk.browser("pat") };
            move || pat.submit(&form)
        });
        assert!(sending.join().is_err(), "it was acknowledged");
        set_hook(&desk.project, hook, "");
        drop(desk);

        let expected = if hook == "pre-receive" { "Nothing waits" } else { "One thing waits" };
        let desk = again.serve();
        pat.get("/").says(expected);
        fs::remove_dir_all(desk.project.outside(&format!("data-{}", desk.port))).unwrap();
        drop(desk);
        let _desk = afresh.serve();
        pat.get("/").says(expected);
        let form = pat.get(&format!("{DELIVERY}/spec")).form("/reject");
        pat.complete(&form.with("reason", "It works again"));
    }
}

#[cfg(unix)]
#[test]
fn asked_to_stop_it_finishes_the_signature_in_hand() {
    let mut desk = Team::new().serve();
    let mut pat = desk.log_in("pat");
    let (form, before) = (pat.get(&format!("{DELIVERY}/spec")).form("/approve"), desk.ledger_tip());
    set_hook(&desk.project, "pre-receive", &format!("kill -TERM {}; sleep 1", desk.server.id()));
    pat.submit(&form).has_status(200);
    assert!(desk.server.wait().unwrap().success() && desk.log().ends_with("stopped\n"), "{}", desk.log());
    assert_ne!(desk.ledger_tip(), before);
}

#[test]
fn a_policy_that_cannot_be_followed_shows_nothing() {
    let desk = Team::new().serve();
    let mut pat = desk.log_in("pat");
    let form = pat.get(&format!("{DELIVERY}/spec")).form("/approve");
    let rival = desk.project.clone_as("rival", "");
    desk.project.amend_policy("exempt_paths = []", "exempt_paths = [\"a\"]");
    rival.amend_policy("exempt_paths = []", "exempt_paths = [\"b\"]");
    desk.project.git("fetch --quiet ../rival countersign-policy");
    let both = desk.project.git("commit-tree -p countersign-policy -p FETCH_HEAD -m Fork countersign-policy^{tree}");
    desk.project.git(&format!("push --quiet origin {both}:refs/heads/countersign-policy"));
    pat.submit(&form).has_status(503);
    pat.get(DELIVERY).has_status(503).lacks("Password reset");
    pat.get("/").says("cannot be shown").lacks("Password reset").lacks("Nothing waits for you.");
    pat.get("/health").has_status(503);
}

/// Adds branches to the remote as a forge's database would, whether or not a file could have such a name.
fn add_branches(project: &Project, names: &[&[u8]]) {
    project.git("--git-dir ../origin.git pack-refs --all");
    let (path, tip) = (project.outside("origin.git/packed-refs"), project.git("rev-parse feature"));
    let listed = fs::read(&path).unwrap();
    let mut lines: Vec<Vec<u8>> = listed.split_inclusive(|it| *it == b'\n').skip(1).map(Vec::from).collect();
    lines.extend(names.iter().map(|name| [tip.as_bytes(), b" refs/heads/", name, b"\n"].concat()));
    fs::write(path, lines.concat()).unwrap();
}

#[test]
fn no_name_of_a_branch_stops_the_desk() {
    let long = "x".repeat(300);
    let odd: &[&[u8]] = &[b"@", b"-x", b"origin/main", b"a\xff", b"CON", b"refs/heads/main", b"a{b}<i>\"'"];
    for names in [&[&b"HEAD/x"[..]], &[long.as_bytes()], odd] {
        let desk = Team::new().serve();
        add_branches(&desk.project, names);
        desk.project.commit_edit(LIVING_PATH, "SHALL", "SHALL always");
        desk.project.git("push --quiet origin feature");
        let (mut pat, address) = (desk.log_in("pat"), format!("{DELIVERY}/spec?branch=feature"));
        // Any form waits for a fetch.
        pat.submit(&Form { action: format!("{DELIVERY}/spec/reject"), fields: [].into() });
        pat.get("/health").has_status(200);
        let form = pat.await_text(&address, "always").form("/approve");
        pat.complete(&form).says("Your signature is in the ledger");
        let (team, port) = (Team { project: desk.project.clone(), port: desk.port }, free_port());
        let command = team.command(port, "");
        let _afresh = team.start(command);
        Browser { port, ..pat }.get("/").has_status(200).says("Password reset");
    }
}

#[test]
fn a_branch_that_cannot_be_fetched_does_not_hold_back_a_revocation() {
    let desk = Team::new().serve_with("--poll 1");
    let (mut pat, mut quinn) = (desk.log_in("pat"), desk.log_in("quinn"));
    pat.get(DELIVERY).has_status(200);
    desk.project.write("../pat.pub", pat.passkey.public_key());
    let subject = desk.project.propose("revoke ../pat.pub");
    desk.project.approve_policy(&subject, "ada").passes();
    let mirror = fs::read_dir(desk.project.outside(&format!("data-{}/default", desk.port))).unwrap().next();
    fs::write(mirror.unwrap().unwrap().path().join("refs/remotes/origin/stuck.lock"), "").unwrap();
    desk.project.git("push --quiet origin feature:stuck");
    quinn.await_text("/", "cannot be reached");
    desk.project.run("sync").passes();
    eventually("the login ends", || (pat.get(DELIVERY).status == 401).then_some(()));
    quinn.get(DELIVERY).has_status(200).says("cannot be reached");
}
