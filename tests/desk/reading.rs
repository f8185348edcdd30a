use std::io::Cursor;

use crate::{harness::*, support::*};

#[test]
fn the_inbox_follows_pushes_and_agrees_with_the_command() {
    let desk = Team::new().serve();
    let mut pat = desk.log_in("pat");
    let offered = |page: &Reply| page.text.matches("/spec?branch=").count();
    let of_command = || {
        desk.project.run("inbox --identity pat@example.com --format json").passes().json()["waiting"]
            .as_array()
            .unwrap()
            .len()
    };
    desk.project.git("push --quiet origin feature:copy");
    desk.project.git("switch --quiet --create tidy main");
    desk.project.draft_chore("tidy", "[\"src/**\"]");
    desk.project.git("push --quiet origin tidy");
    assert_eq!((offered(&pat.await_text("/", "2 things wait")), of_command()), (2, 2));
    desk.project.approve("tidy", "spec", "product").passes();
    desk.project.run("sync").passes();
    assert_eq!((offered(&pat.await_text("/", "One thing waits")), of_command()), (1, 1));
    pat.get("/r/default?search=CHORE").says("Its plan waits for").lacks("Password reset");
    desk.project.git("push --quiet origin :feature :copy");
    pat.await_text("/", "Nothing waits for you");
    pat.get(DELIVERY).has_status(404);
}

#[test]
fn whoever_signed_before_sees_what_changed_and_can_ask_for_all() {
    let desk = Team::new().serve();
    let mut pat = desk.log_in("pat");
    pat.sign("spec");
    pat.get(&format!("{DELIVERY}/spec")).says("You have signed exactly this").lacks("/approve");
    desk.project.commit_edit(LIVING_PATH, "SHALL", "SHALL always");
    desk.push();
    pat.await_text("/", "It has changed since you signed");
    pat.get(&format!("{DELIVERY}/spec")).says("only what changed").says("always").says("all=yes").lacks("--full");
    pat.get(&format!("{DELIVERY}/spec?all=yes")).says("always").lacks("only what changed");
}

#[test]
fn a_delivery_on_two_branches_that_differ_must_be_chosen() {
    let team = Team::new();
    team.project.git("switch --quiet --create other");
    team.project.commit_edit(LIVING_PATH, "SHALL", "SHALL never");
    team.project.git("push --quiet origin other");
    let desk = team.serve();
    let mut pat = desk.log_in("pat");
    pat.get(&format!("{DELIVERY}/spec")).says("Choose a branch").says("/spec?branch=other").lacks("/approve");
    pat.get(&format!("{DELIVERY}/spec?branch=feature")).lacks("never");
    let form = pat.get(&format!("{DELIVERY}/spec?branch=other")).says("never").form("/approve");
    pat.submit(&Form { action: format!("{DELIVERY}/spec/approve"), ..form.clone() }).has_status(422);
    pat.complete(&form);
}

#[test]
fn a_file_that_is_cut_short_is_named_beside_the_button_and_can_be_read_whole() {
    let team = Team::new();
    team.project.commit_file("src/large.py", (0..20_000).map(|n| format!("value_{n} = {n}\n")).collect::<String>());
    team.project.agree(SLUG);
    team.project.run_ci();
    team.project.review(SLUG, REVIEW).passes();
    team.push();
    let desk = team.serve();
    let mut quinn = desk.log_in("quinn");
    let page =
        quinn.get(&format!("{DELIVERY}/acceptance")).says("some other way first: src/large.py").lacks("value_19999");
    let key = &page.text.split_once("file=").unwrap().1[..64];
    quinn.get(&format!("{DELIVERY}/acceptance?file={key}")).says("value_19999").lacks("/approve");
    quinn.get(&format!("{DELIVERY}?file={key}")).says("value_19999");
    quinn.get(&format!("{DELIVERY}?file={}", "0".repeat(64))).has_status(404);
}

#[test]
fn the_language_is_the_browsers_until_another_is_chosen() {
    let desk = Team::new().serve();
    let mut pat = desk.log_in("pat");
    pat.headers.insert("accept-language", "fr-CH, es-MX;q=0.9, en;q=0.8".into());
    pat.get(&format!("{DELIVERY}/spec")).says("<html lang=\"es\">").says("Usted confirma").says("Su decisión");
    pat.get("/?lang=en").says("One thing waits");
    pat.get("/").says("<html lang=\"en\">");
}

#[test]
fn what_has_landed_is_listed_and_its_pack_checks_with_ssh_keygen() {
    let desk = Team::new().serve();
    desk.log_in("pat").sign("spec");
    let project = &desk.project;
    project.run("sync").passes();
    project.approve(SLUG, "plan", "architect").passes();
    project.accept(SLUG);
    let unmerged = project.git("rev-parse feature");
    project.on_main(|it| drop(it.git("merge --quiet --no-ff --message Land feature")));
    desk.push();
    let mut reed = desk.log_in("reed");
    reed.await_text("/r/default/landed", "Password reset").says("verified").says("pat@example.com").says(DELIVERY);
    reed.get(DELIVERY).has_status(200).says("pat@example.com").lacks("/withdraw");
    reed.get(&format!("/r/default/landed?to={unmerged}")).has_status(404);

    let pack = reed.get("/r/default/pack").has_status(200);
    zip::ZipArchive::new(Cursor::new(pack.bytes)).unwrap().extract(project.outside("packs")).unwrap();
    let folder = std::fs::read_dir(project.outside("packs")).unwrap().next().unwrap().unwrap().path();
    let checked = project.program("sh", &format!("verify.sh {}", project.pin())).current_dir(folder).output().unwrap();
    Outcome::from(checked).passes();
}

#[test]
fn older_steps_are_on_later_pages_and_no_run_is_cut_in_two() {
    let team = Team::new();
    (0..3).for_each(|number| team.project.commit_file("src/reset.py", format!("value = {number}\nother = 2\n")));
    team.project.take_through(SLUG);
    team.project.git("switch --quiet main");
    team.project.git("merge --quiet --ff-only feature");
    (0..48).for_each(|_| team.project.commit("Nothing"));
    team.push();
    let desk = team.serve();
    let mut reed = desk.log_in("reed");
    let first = reed.get("/r/default/landed").says("Password reset").lacks("not accepted");
    let older = &first.text.split_once("href=\"?to=").unwrap().1[..40];
    reed.get(&format!("/r/default/landed?to={older}")).has_status(200).lacks("Password reset").lacks("Older");
}

#[test]
fn every_listed_verdict_follows_a_move_of_the_base() {
    let team = Team::new();
    for number in 0..30 {
        team.project.git(&format!("switch --quiet --create chore-{number} main"));
        team.project.write("README.md", format!("# Shop {number}\n"));
        team.project.draft_chore(&format!("chore-{number}"), "[\"README.md\"]");
    }
    team.project.git("push --quiet --all origin");
    let desk = team.serve();
    let mut reed = desk.log_in("reed");
    let count_blocked = |reed: &mut Browser| reed.get("/r/default").text.matches("tag bad").count();
    assert_eq!(count_blocked(&mut reed), 0);
    desk.project.on_main(|it| it.commit_file("README.md", "# Store\n"));
    desk.push();
    eventually("all 30 are blocked", || (count_blocked(&mut reed) == 30).then_some(()));
}

#[test]
fn a_signed_branch_that_has_fallen_behind_is_not_said_to_be_ready() {
    let desk = Team::new().serve();
    let mut pat = desk.log_in("pat");
    desk.project.take_through(SLUG);
    desk.push();
    pat.await_text("/r/default", "It can be merged");
    desk.project.on_main(|it| it.commit_file("NEWS", "news\n"));
    desk.push();
    pat.await_text("/r/default", "the base has moved").lacks("It can be merged");
}

#[test]
fn a_branch_that_stays_put_leaves_the_list_when_its_delivery_lands_and_returns_if_the_base_loses_it() {
    let desk = Team::new().serve();
    let (project, mut pat) = (&desk.project, desk.log_in("pat"));
    // Its name starts like the other's, and like the ledger's.
    project.git("switch --quiet --create c main");
    project.draft_chore("tidy", "[\"src/**\"]");
    project.git("push --quiet origin c c:f");
    pat.await_text("/", "2 things wait").says("Password reset");
    project.land_anyway("feature");
    project.git("push --quiet origin main :f");
    pat.await_text("/", "One thing waits").lacks("Password reset");
    project.git("push --quiet --force origin main~:main");
    pat.await_text("/", "2 things wait").says("Password reset");
}
