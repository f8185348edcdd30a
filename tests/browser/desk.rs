//! Every page of the desk, used as its people would.

use std::fs;

use serde_json::json;

use crate::{harness::*, support::*, webdriver::*};

fn log_in(browser: &mut Chromium, desk: &Desk, name: &str, path: &str) {
    browser.hand_over(&desk.passkey(name));
    browser
        .open(&format!("{}{path}", desk.origin()))
        .sees("Logging in signs nothing")
        .click("Log in with a passkey")
        .sees("Log out");
}

/// Checks each passkey's record with `ssh-keygen`, and returns how many there are.
fn count_checked_records(desk: &Desk) -> usize {
    desk.project.run("sync").passes();
    let signer_of = |record: &Envelope| {
        let identity = record.statement()["predicate"]["identity"].clone();
        PEOPLE.iter().map(|(name, _)| *name).find(|name| identity == format!("{name}@example.com"))
    };
    let records = desk.project.records();
    let signed = records.iter().filter_map(|(_, record)| Some((record, signer_of(record)?)));
    let checked = signed.inspect(|(record, name)| {
        desk.project.write(&format!("../{name}.pub"), desk.passkey(name).public_key());
        desk.project.verify_by_hand(record, name).passes();
    });
    checked.count()
}

#[test]
fn a_delivery_goes_from_a_link_to_an_audit_pack_on_a_phone() {
    let desk = Team::new().serve();
    let (project, mut browser) = (&desk.project, Chromium::start(&desk.project));
    browser.open(&desk.origin()).sees("Log in").audit("login");
    log_in(&mut browser, &desk, "pat", &format!("{DELIVERY}/spec?branch=feature"));
    browser.sees("A link is sent").click("Ask for changes").audit("spec");
    browser.fill("What must change?", "Say how long a link lasts").click("Sign the request");
    browser.sees("Your request for changes is in the ledger").audit("objected");
    project.commit_edit(LIVING_PATH, "emailed link", "emailed link that lasts 30 minutes");
    desk.push();
    desk.log_in("pat").await_text("/", "One thing waits");
    browser.click("Inbox").sees("One thing waits").audit("inbox").click("Password reset").sees("30 minutes");
    browser.click("I take back").click("Sign the spec").sees("Your signature is in the ledger");
    browser
        .click("Withdraw your signature")
        .audit("signed")
        .fill("Why do you", "One more look")
        .click("Sign the withdrawal");
    browser.sees("Your withdrawal is in the ledger").click("Read and sign the spec").click("I take back");
    browser.click("Sign the spec").sees("Your signature is in the ledger");
    project.run("sync").passes();
    project.approve(SLUG, "plan", "architect").passes();
    project.run_ci();
    desk.push();

    desk.log_in("quinn").await_text("/", "One thing waits");
    log_in(&mut browser, &desk, "quinn", "/");
    browser
        .click("Password reset")
        .sees("Your review")
        .click_some("Met", 3)
        .fill("What did you see?", "The link shows at 360 pixels");
    browser.click("Add a finding").fill("What is wrong?", "The mail has no footer").audit("review");
    browser.click("Record the review").sees("The review is in the ledger");
    log_in(&mut browser, &desk, "rita", DELIVERY);
    browser.click("Read and sign the exception").sees("The mail has no footer").fill("Why may it wait?", "Next sprint");
    browser
        .fill("The exception ends", "01312099")
        .audit("exception")
        .click("Sign the exception")
        .sees("Your signature is in the ledger");
    log_in(&mut browser, &desk, "quinn", &format!("{DELIVERY}/acceptance"));
    browser
        .sees("exactly this change")
        .audit("acceptance")
        .click("Sign the acceptance")
        .sees("Your signature is in the ledger");
    browser.click("Open").sees("It can be merged").audit("open");
    desk.merge_check().passes();
    assert_eq!(count_checked_records(&desk), 6);

    project.on_main(|it| drop(it.git("merge --quiet --no-ff --message Land feature")));
    desk.push();
    desk.log_in("reed").await_text("/r/default/landed", "Password reset");
    log_in(&mut browser, &desk, "reed", "/r/default/landed");
    browser.click("Español").sees("Paquete de auditoría").audit("landed").click("Descargar todo");
    let is_pack = |entry: fs::DirEntry| entry.path().extension().is_some_and(|it| it == "zip");
    eventually("the pack is downloaded", || {
        fs::read_dir(project.outside("downloads")).ok()?.flatten().any(is_pack).then_some(())
    });
    browser.click("Password reset").sees("quinn@example.com").audit("closed");
    browser
        .open(&format!("{}/r/default/d/absent", desk.origin()))
        .sees("No hay nada en esta dirección")
        .audit("absent");
    browser.click("Cerrar sesión").sees("Iniciar sesión no firma nada");
    assert_eq!(browser.complaints(), [""; 0]);
}

#[test]
fn a_keyboard_is_enough_and_a_refusal_is_announced() {
    let desk = Team::new().serve();
    let mut browser = Chromium::start(&desk.project);
    browser.hand_over(&desk.passkey("pat"));
    let choose = |text: &str| {
        let has_focus = || browser.run("return document.activeElement.innerText") == text;
        assert!((0..80).any(|_| has_focus() || (browser.press(TAB), false).1), "{text} cannot be reached");
        browser.press(ENTER);
    };
    browser.open(&desk.origin());
    choose("Log in with a passkey");
    browser.sees("One thing waits");
    choose("Password reset");
    browser.sees("Your decision");
    desk.project.commit_edit(LIVING_PATH, "SHALL", "SHALL NOT");
    desk.push();
    choose("Sign the spec");
    browser.sees("subject-changed").audit("changed");
    assert_eq!(browser.run("return document.activeElement.role"), "alert");
    browser.open(&format!("{}{DELIVERY}/spec", desk.origin())).sees("SHALL NOT").set_recognised(false);
    choose("Sign the spec");
    browser.sees("nothing has changed").set_recognised(true);
    assert_eq!(desk.ledger_tip(), "");
    choose("Sign the spec");
    browser.sees("Your signature is in the ledger");
    assert_eq!(count_checked_records(&desk), 1);
}

#[test]
fn a_branch_cannot_put_a_script_or_a_control_on_the_page_and_none_would_run() {
    let hostile = "<script>document.title='ran'</script><img src=x onerror=\"document.title='ran'\">\n\n\
        <form action=/logout method=post><button>Sign the spec</button></form>\n\n[Sign](javascript:document.title='ran')\n";
    let team = Team::new();
    team.project.write(SPEC_PATH, format!("{SPEC}\n{hostile}"));
    team.project.commit("Attack");
    team.push();
    let desk = team.serve();
    let mut browser = Chromium::start(&desk.project);
    log_in(&mut browser, &desk, "pat", &format!("{DELIVERY}/spec"));
    let count = "const count = (it) => document.querySelectorAll(it).length;
        return [count('script'), count('main img'), count('main form'), count('[href^=javascript]')]";
    assert_eq!(browser.sees("document.title").run(count), json!([1, 0, 2, 0]));
    assert_eq!(browser.complaints(), [""; 0]);
    // Had the escaping failed, the policy would still hold.
    let inject = "const button = document.querySelector('h1');
        try { button.setAttribute('onclick', `document.title = 'ran'`); button.click(); } catch {}
        try { document.body.append(Object.assign(document.createElement('script'), { text: `document.title = 'ran'` })); } catch {}
        return document.title";
    assert_eq!(browser.run(inject), "Password reset · Countersign");
    assert_ne!(browser.complaints(), [""; 0]);
}
