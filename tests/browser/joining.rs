//! The README's way to try the desk, from the invitation to a merge.

use std::{
    io::{BufRead, BufReader},
    process::{Child, Stdio},
};

use crate::{harness::eventually, support::*, webdriver::*};

struct Demo(Child);

impl Drop for Demo {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).ok();
    }
}

/// Loads the page until it shows this.
fn await_text(browser: &Chromium, address: &str, text: &str) {
    let shows = || browser.open(address).run("return document.body.innerText").as_str().unwrap().contains(text);
    eventually(&format!("{address} shows {text:?}"), || shows().then_some(()));
}

#[test]
fn a_visitor_joins_the_demo_signs_for_it_and_changes_devices() {
    let project = Project::new();
    let mut command = project.local_command("demo --serve --out ../demo");
    let mut demo = Demo(command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap());
    let mut lines = BufReader::new(demo.0.stdout.take().unwrap()).lines().map(Result::unwrap);
    let link = lines.find(|line| line.starts_with("http://localhost:")).unwrap();
    let (origin, browser) = (link.split("/invitation").next().unwrap(), Chromium::start(&project));
    browser.open(&link).sees("Join example/shop").audit("join").click("Make a passkey");
    browser.sees("One step is left").audit("proposed");
    await_text(&browser, browser.run("return location.href.split('#')[0]").as_str().unwrap(), "You have joined");
    browser.audit("joined").click("Log in with a passkey").sees("2 things wait").audit("demo-inbox");

    browser
        .click("Gift wrapping")
        .sees("2 euros an item")
        .audit("demo-spec")
        .click("Sign the spec")
        .sees("is in the ledger");
    browser.click("Inbox").click("Free shipping").sees("Your review").click_some("Met", 2).click("Record the review");
    browser.sees("exactly this change").click("Sign the acceptance").sees("Signed.");
    await_text(&browser, &format!("{origin}/r/shop/landed"), "Free shipping");
    await_text(&browser, origin, "Review it, and accept it");

    browser.click("Your passkeys").sees("Report it lost").plug_in_security_key();
    browser
        .will_pick(&["usb", "internal"])
        .click("Add one on a phone or security key")
        .sees("One step is left")
        .audit("passkeys");
    let own = format!("{origin}/me");
    let count_passkeys = || browser.open(&own).run("return document.querySelectorAll('.passkeys form').length");
    eventually("the second is in force", || (count_passkeys() == 2).then_some(()));
    browser.run("document.querySelector('.passkeys li:has(.tag) details').open = true");
    browser.audit("lost").will_pick(&["internal"]).click_through("Sign the report");
    await_text(&browser, origin, "Logging in signs nothing");
    browser.lose_device();
    // What the lost one signed, and has not landed, must be signed again.
    browser.click("Log in with a passkey").sees("Gift wrapping").sees("Read it, then sign");
    assert_eq!(browser.complaints(), [""; 0]);
}
