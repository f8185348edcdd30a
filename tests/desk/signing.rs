use std::thread;

use crate::{harness::*, support::*};

/// The spec and the plan are signed, and the tests have run.
pub fn tested() -> Team {
    let team = Team::new();
    team.project.agree(SLUG);
    team.project.run_ci();
    team.push();
    team
}

fn passing_review(quinn: &mut Browser) -> Form {
    let page = quinn.get(&format!("{DELIVERY}/review")).has_status(200);
    let ids = regex::Regex::new("name=\"(verdict-[^\"]+)\"").unwrap();
    let form = ids.captures_iter(&page.text).fold(page.form("/review"), |form, found| form.with(&found[1], "true"));
    let unfilled: Vec<String> =
        form.fields.iter().filter(|(_, value)| value.is_empty()).map(|(name, _)| name.clone()).collect();
    unfilled.iter().fold(form, |form, name| form.with(name, "I opened the mail and saw the link"))
}

#[test]
fn product_and_qa_take_a_delivery_through_with_passkeys_alone() {
    let desk = Team::new().serve();
    let mut pat = desk.log_in("pat");
    pat.get("/").says("One thing waits").says(&format!("{DELIVERY}/spec?branch=feature"));
    pat.get(&format!("{DELIVERY}/spec")).says("You confirm that this is what should be built");
    pat.sign("spec");
    pat.await_text("/", "Nothing waits for you");
    desk.project.run("sync").passes();
    desk.project.approve(SLUG, "plan", "architect").passes();
    desk.project.run_ci();
    desk.push();
    desk.merge_check().blocks("review-missing");

    let mut quinn = desk.log_in("quinn");
    quinn.await_text("/", &format!("{DELIVERY}/review?branch=feature"));
    let review = passing_review(&mut quinn);
    let acceptance = quinn.complete(&review).says("exactly this change").form("/acceptance/approve");
    quinn.complete(&acceptance).says("Your signature is in the ledger");
    desk.merge_check().passes().says("pat@example.com").says("quinn@example.com");
}

#[test]
fn what_changed_after_the_page_was_shown_is_not_signed() {
    let desk = Team::new().serve();
    let mut pat = desk.log_in("pat");
    let form = pat.get(&format!("{DELIVERY}/spec")).form("/approve");
    let asked = pat.post(&form).has_status(200);
    desk.project.commit_edit(LIVING_PATH, "SHALL", "SHALL NOT");
    desk.push();
    let before = desk.ledger_tip();
    pat.post(&pat.answered(&form, &asked)).has_status(409).says("[subject-changed]");
    pat.submit(&form).has_status(409).says("[subject-changed]");
    // A signature on the old content does not fit the new, whatever the form says.
    let renewed = pat.get(&format!("{DELIVERY}/spec")).form("/approve");
    pat.post(&pat.answered(&renewed, &asked)).has_status(422).says("Nothing was signed");
    assert_eq!(desk.ledger_tip(), before);
    pat.sign("spec");
}

#[test]
fn an_objection_blocks_until_it_is_read_and_overruled() {
    let desk = Team::new().serve();
    desk.project.take_through(SLUG);
    desk.push();
    let mut pat = desk.log_in("pat");
    let page = pat.get(&format!("{DELIVERY}/spec"));
    let (unaware, objection) = (page.form("/approve"), page.form("/reject"));
    pat.submit(&objection).has_status(422).says("Give a reason");
    pat.complete(&objection.with("reason", "Too <b>vague</b>"))
        .says("request for changes is in the ledger")
        .lacks("<b>vague");
    desk.merge_check().blocks("objection-open");
    pat.get("/").says("Nothing waits for you");

    pat.submit(&unaware).has_status(409).says("[objection-open]");
    let page = pat.get(&format!("{DELIVERY}/spec")).says("I take back my request");
    let ids = page.text.split_once("name=\"overrule\" value=\"").unwrap().1.split('"').next().unwrap();
    pat.complete(&page.form("/approve").with("overrule", ids));
    desk.merge_check().passes();
}

#[test]
fn a_withdrawal_turns_the_gate_red() {
    let desk = Team::new().serve();
    let mut pat = desk.log_in("pat");
    let withdrawal = pat.sign("spec").form("/spec/withdraw").with("reason", "Second thoughts");
    desk.project.run("sync").passes();
    desk.project.approve(SLUG, "plan", "architect").passes();
    desk.project.accept(SLUG);
    desk.merge_check().passes();
    pat.complete(&withdrawal).says("Your withdrawal is in the ledger");
    desk.merge_check().blocks("approval-withdrawn");
    pat.sign("spec");
    desk.merge_check().passes();
}

#[test]
fn risk_grants_an_exception_with_a_reason_and_a_date() {
    let desk = tested().serve();
    let (mut quinn, mut rita) = (desk.log_in("quinn"), desk.log_in("rita"));
    let review = passing_review(&mut quinn).with("finding-1", "The mail has no footer").with("severity-1", "major");
    quinn.complete(&review).says("The review is in the ledger");
    rita.await_text("/", "exception:F1");
    let form = rita.get(&format!("{DELIVERY}/exception:F1")).says("The mail has no footer").form("/approve");
    rita.submit(&form.clone().with("expires", "2999-01-01")).has_status(422).says("Give a reason");
    let form = form.with("reason", "Next sprint");
    rita.submit(&form.clone().with("expires", "2020-01-01")).has_status(409).says("[exception-expired]");
    rita.complete(&form.with("expires", "2999-01-01")).says("Your signature is in the ledger");
    quinn.sign("acceptance");
    desk.merge_check().passes();
}

#[test]
fn a_review_with_a_slip_is_not_recorded_and_none_replaces_another_unread() {
    let desk = tested().serve();
    let (mut quinn, before) = (desk.log_in("quinn"), desk.ledger_tip());
    let review = passing_review(&mut quinn);
    quinn
        .submit(&review.clone().with("pointer-AC-AUTH-7KQ2M-001", "no_such_test"))
        .has_status(409)
        .says("[pointer-unresolved]");
    quinn.submit(&review.clone().with("verdict-AC-AUTH-7KQ2M-001", "")).has_status(422).says("AC-AUTH-7KQ2M-001");
    desk.log_in("pat").submit(&review).has_status(409);
    assert_eq!(desk.ledger_tip(), before);
    quinn.complete(&review.clone().with("finding-1", "It leaks").with("severity-1", "blocker"));
    quinn.submit(&review).has_status(422).says("This has changed");
    let revised = passing_review(&mut quinn);
    quinn.complete(&revised.clone().with("notes", "Looked again")).says("It leaks").lacks("/acceptance/approve");
    let resolved = passing_review(&mut quinn).with("resolved-F1", "on");
    quinn.complete(&resolved).says("/acceptance/approve");
}

#[test]
fn a_reader_and_an_engineer_look_and_cannot_sign() {
    let desk = Team::new().serve();
    let mut pat = desk.log_in("pat");
    let (page, before) = (pat.get(&format!("{DELIVERY}/spec")), desk.ledger_tip());
    for name in ["reed", "eng"] {
        let mut other = desk.log_in(name);
        other.get("/").says("Nothing waits for you").says("Password reset");
        for phase in ["spec", "plan"] {
            other
                .get(&format!("{DELIVERY}/{phase}"))
                .says("You cannot sign this now")
                .lacks("/approve")
                .lacks("/reject");
        }
        other.submit(&page.form("/approve")).has_status(409);
        other.submit(&page.form("/reject").with("reason", "No")).has_status(409);
        let plan = Form { action: format!("{DELIVERY}/plan/approve"), ..page.form("/approve") };
        other.submit(&plan.with("subject", &desk.project.subject_of("plan"))).has_status(409);
    }
    assert_eq!(desk.ledger_tip(), before);
    pat.sign("spec");
}

#[test]
fn only_the_passkey_that_logged_in_signs_and_only_with_its_owner_verified() {
    let desk = Team::new().serve();
    let (mut pat, before) = (desk.log_in("pat"), desk.ledger_tip());
    let (form, own) = (pat.get(&format!("{DELIVERY}/spec")).form("/approve"), pat.passkey.clone());
    pat.passkey = desk.passkey("quinn");
    pat.submit(&form).has_status(422).says("not the passkey that you logged in with");
    pat.passkey = Passkey { flags: Passkey::PRESENT, ..own.clone() };
    pat.submit(&form).has_status(422).says("Nothing was signed");
    assert_eq!(desk.ledger_tip(), before);
    pat.passkey = own;
    pat.sign("spec");
}

#[test]
fn a_link_cannot_claim_a_signature() {
    let desk = Team::new().serve();
    let mut pat = desk.log_in("pat");
    let form = pat.get(&format!("{DELIVERY}/spec")).form("/approve");
    let done = pat.submit(&form).json()["go"].as_str().unwrap().to_owned();
    pat.get(&done).says("Your signature is in the ledger");
    desk.log_in("quinn").get(&done).has_status(200).lacks("is in the ledger");
    pat.get(&format!("{DELIVERY}?done={}", "0".repeat(64))).has_status(200).lacks("is in the ledger");
    desk.project.run("reject password-reset spec --key ../product --reason Vague --push").passes();
    pat.get(&done).says("does not count now").says("Vague").lacks("is in the ledger");
}

#[test]
fn two_copies_share_logins_and_lose_no_record_when_all_sign_at_once() {
    let team = Team::new();
    let slugs: Vec<String> = (0..8).map(|number| format!("chore-{number}")).collect();
    for slug in &slugs {
        team.project.git(&format!("switch --quiet --create {slug} main"));
        team.project.draft_chore(slug, "[\"src/**\"]");
    }
    team.project.git("push --quiet --all origin");
    let (port, twin) = (free_port(), Team { project: team.project.clone(), port: team.port });
    let command = twin.command(port, "");
    let (desk, _other) = (team.serve(), twin.start(command));
    let cookies = desk.log_in("pat").cookies;
    thread::scope(|scope| {
        for (number, slug) in slugs.iter().enumerate() {
            let ports = if number % 2 == 0 { [desk.port, port] } else { [port, desk.port] };
            let mut pat = Browser { cookies: cookies.clone(), port: ports[0], ..desk.browser("pat") };
            scope.spawn(move || {
                let form = pat.get(&format!("/r/default/d/{slug}/spec")).form("/approve");
                let asked = pat.post(&form).has_status(200);
                pat.port = ports[1];
                let done = pat.post(&pat.answered(&form, &asked)).has_status(200).json();
                pat.port = ports[0];
                pat.get(done["go"].as_str().unwrap()).says("Your signature is in the ledger");
            });
        }
    });
    let files = desk.project.git("--git-dir ../origin.git ls-tree -r --name-only countersign-ledger");
    assert!(slugs.iter().all(|slug| files.contains(&format!("/{slug}/"))), "{files}");
}

#[test]
fn a_file_is_shown_whole_only_as_the_page_that_links_to_it_has_it() {
    let team = Team::new();
    let prepare = |last: &str| {
        let lines: String = (0..20_000).map(|n| format!("value_{n} = {n}\n")).collect();
        team.project.commit_file("src/large.py", lines + last);
        team.project.run_ci();
        team.project.review(SLUG, REVIEW).passes();
        team.push();
    };
    team.project.agree(SLUG);
    prepare("harmful = 1\n");
    let desk = Team { project: team.project.clone(), port: team.port }.serve();
    let mut quinn = desk.log_in("quinn");
    let link_of = |page: Reply| {
        let link = page.text.split("href=\"").find(|it| it.split('"').next().unwrap().contains("file=")).unwrap();
        link.split('"').next().unwrap().replace("&#38;", "&")
    };
    let links = ["acceptance", "review"].map(|step| link_of(quinn.get(&format!("{DELIVERY}/{step}"))));
    links.iter().for_each(|link| drop(quinn.get(link).says("harmful")));
    prepare("harmless = 1\n");
    let key = links[0].rsplit_once("file=").unwrap().1;
    quinn.await_text(&format!("{DELIVERY}?file={key}"), "harmless");
    for link in &links {
        assert!(!quinn.get(link).text.contains("harmless"), "{link} shows other content");
        quinn.get(link).says("This has changed");
    }
}

#[test]
fn a_signature_can_be_withdrawn_while_its_delivery_is_edited_broken_or_gone() {
    let edit: fn(&Project) = |it| it.commit_edit(LIVING_PATH, "SHALL", "SHALL always");
    let break_it: fn(&Project) = |it| it.commit_file(SPEC_PATH, "junk");
    let remove: fn(&Project) = |it| drop(it.git("reset --quiet --hard main"));
    for (hide, sign_of_it) in [(edit, "always"), (break_it, "document-invalid"), (remove, "nothing at this address")] {
        let desk = Team::new().serve();
        let mut pat = desk.log_in("pat");
        pat.sign("spec");
        desk.project.run("sync").passes();
        desk.project.approve(SLUG, "plan", "architect").passes();
        desk.project.accept(SLUG);
        desk.merge_check().passes();
        let accepted = desk.project.git("rev-parse HEAD");
        hide(&desk.project);
        desk.push();
        let form = pat.await_text(DELIVERY, sign_of_it).form("/spec/withdraw");
        desk.log_in("quinn").get(DELIVERY).lacks("/spec/withdraw");
        pat.complete(&form.with("reason", "No")).says("Your withdrawal is in the ledger").lacks("/spec/withdraw");
        desk.project.git(&format!("reset --quiet --hard {accepted}"));
        desk.merge_check().blocks("approval-withdrawn");
    }
}

#[test]
fn the_page_names_the_repository_that_the_signature_binds() {
    let desk = tested().serve();
    let mut quinn = desk.log_in("quinn");
    for step in ["spec", "review"] {
        assert!(quinn.get(&format!("{DELIVERY}/{step}")).text.contains("example/shop"), "{step}");
    }
}

#[test]
fn an_objection_outlives_a_lost_passkey_and_its_finder_can_add_none() {
    let desk = Team::new().serve();
    desk.project.take_through(SLUG);
    desk.push();
    desk.merge_check().passes();
    let mut pat = desk.log_in("pat");
    let form = pat.get(&format!("{DELIVERY}/spec")).form("/reject");
    pat.complete(&form.with("reason", "Too vague"));
    desk.merge_check().blocks("objection-open");
    desk.project.write("../pat.pub", pat.passkey.public_key());
    let subject = desk.project.propose("revoke ../pat.pub --good-until origin/main");
    desk.project.approve_policy(&subject, "ada").passes();
    desk.merge_check().blocks("objection-open");
    desk.log_in("quinn").await_text("/", "Too vague");
    desk.project.approve(SLUG, "spec --overrule", "product").passes();
    desk.merge_check().passes();

    let (_, objection) = desk.project.record("objection");
    let later = objection.statement().to_string().replace("Too vague", "Found it");
    desk.project.file_record(&pat.passkey.sign(later).text());
    desk.merge_check().passes();
}

#[test]
fn a_review_leads_on_only_to_the_acceptance_of_what_was_reviewed() {
    let desk = tested().serve();
    let mut quinn = desk.log_in("quinn");
    let review = passing_review(&mut quinn);
    let next = quinn.submit(&review).json()["go"].as_str().unwrap().replace("#decide", "");
    quinn.get(&next).says("/acceptance/approve");
    desk.project.run("sync").passes();
    desk.project.commit_file("src/other.py", "swapped = 1\n");
    desk.project.run_ci();
    desk.project.review(SLUG, REVIEW).passes();
    desk.push();
    eventually("it can be accepted", || {
        let page = quinn.get(&format!("{DELIVERY}/acceptance")).text;
        (page.contains("swapped") && page.contains("/acceptance/approve")).then_some(())
    });
    assert!(!quinn.get(&next).text.contains("/acceptance/approve"), "another change is offered");
}
