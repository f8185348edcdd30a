use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use serde_json::Value;

use crate::{harness::*, support::*};

const SESSION: &str = "countersign-session";

#[test]
fn a_stranger_gets_the_same_page_at_every_address() {
    let desk = Team::new().serve();
    desk.log_in("pat").get(DELIVERY).has_status(200).says("Password reset");
    let mut stranger = desk.browser("stranger");
    stranger.log_in().has_status(422).says("not enrolled").lacks("shop");
    let usual = stranger.get("/").has_status(401).lacks("shop").lacks("example").text;
    let others =
        ["/r/default", "/r/other", "/r/default/landed", "/r/default/pack", "/r/default/d/absent", "/nothing", "/r/%ff"];
    let of_delivery =
        ["", "/spec", "/review", "/spec?branch=feature", "/nonsense"].map(|below| format!("{DELIVERY}{below}"));
    for path in of_delivery.iter().map(String::as_str).chain(others) {
        assert_eq!(stranger.get(path).has_status(401).text, usual, "{path}");
    }
    let refusals =
        [SLUG, "absent"].map(|slug| stranger.request("POST", &format!("/r/default/d/{slug}/spec/approve"), Vec::new()));
    assert_eq!(
        refusals.map(|reply| reply.has_status(401).text).each_ref().map(|text| text.contains("login has ended")),
        [true; 2]
    );
    stranger.get("/health").has_status(200).lacks("default");
}

#[test]
fn a_revocation_ends_a_login() {
    let desk = Team::new().serve_with("--poll 3600");
    let (mut pat, mut quinn) = (desk.log_in("pat"), desk.log_in("quinn"));
    let form = pat.get(&format!("{DELIVERY}/spec")).form("/approve");
    let signed = pat.answered(&form, &desk.log_in("pat").post(&form));
    desk.project.write("../pat.pub", pat.passkey.public_key());
    let subject = desk.project.propose("revoke ../pat.pub");
    desk.project.approve_policy(&subject, "ada").passes();
    desk.push();
    let before = desk.ledger_tip();
    pat.post(&signed).has_status(401);
    pat.get("/").has_status(401);
    pat.log_in().has_status(422);
    assert_eq!(desk.ledger_tip(), before);
    quinn.get("/").has_status(200);
}

#[test]
fn a_login_is_no_record_and_a_record_is_no_login() {
    let desk = Team::new().serve();
    let (mut pat, before) = (desk.log_in("pat"), desk.ledger_tip());
    let (login, form) =
        (Form { action: "/login".into(), fields: [].into() }, pat.get(&format!("{DELIVERY}/spec")).form("/approve"));
    let (asked_to_log_in, asked_to_sign) = (pat.post(&login), pat.post(&form));
    let (logging_in, signing) = (pat.answered(&login, &asked_to_log_in), pat.answered(&form, &asked_to_sign));
    pat.post(&signing.clone().with("answer", &logging_in.fields["answer"])).has_status(422).says("Nothing was signed");
    pat.post(&logging_in.clone().with("answer", &signing.fields["answer"])).has_status(422).says("cannot be used");
    assert_eq!(desk.ledger_tip(), before);
    // Whoever overhears a login lacks the secret in its cookie.
    let mut listener = desk.browser("stranger");
    listener.post(&login).has_status(200);
    listener.post(&logging_in).has_status(422);
    pat.post(&logging_in).has_status(200);
    pat.post(&signing).has_status(200);
}

#[test]
fn a_cookie_cannot_be_altered_and_logging_out_removes_it() {
    let desk = Team::new().serve();
    let mut pat = desk.browser("pat");
    let lines =
        pat.log_in().headers.get_all("set-cookie").iter().map(|it| it.to_str().unwrap().to_owned()).collect::<Vec<_>>();
    assert!(lines.iter().all(|line| line.contains("HttpOnly") && line.contains("SameSite=Lax")), "{lines:?}");
    let kept = pat.cookies[SESSION].clone();
    let mut session: Value = serde_json::from_slice(&URL_SAFE_NO_PAD.decode(&kept).unwrap()).unwrap();
    let issued: countersign::names::Timestamp = session["challenge"]["issued_at"].as_str().unwrap().parse().unwrap();
    session["challenge"]["issued_at"] = countersign::names::Timestamp::from_unix(issued.unix() - 1).to_string().into();
    for altered in [URL_SAFE_NO_PAD.encode(session.to_string()), "junk".into(), kept[..kept.len() / 2].into()] {
        pat.cookies.insert(SESSION.into(), altered);
        pat.get("/").has_status(401);
    }
    pat.cookies.insert(SESSION.into(), kept);
    let out = pat.get("/").has_status(200).form("/logout");
    pat.submit(&out).has_status(200);
    pat.get("/").has_status(401);
}

#[test]
fn a_synced_passkey_cannot_log_in_where_hardware_is_required() {
    for (needs_hardware, status) in [(false, 200), (true, 422)] {
        let team = Team::new();
        if needs_hardware {
            team.project.amend_policy("exempt_paths", "require_hardware_keys = true\nexempt_paths");
            team.push();
        }
        let desk = team.serve();
        let mut pat = desk.log_in("pat");
        pat.passkey.flags |= Passkey::SYNCABLE | Passkey::SYNCED;
        pat.log_in().has_status(status);
    }
}

#[test]
fn each_repository_shows_only_to_those_that_its_policy_enrols() {
    let shop = Team::new();
    let books = Team { project: Project::drafted(), port: shop.port };
    books.project.edit("../policy.toml", "example/shop", "example/books");
    books.project.enroll_key("pat", "product", &shop.passkey("pat").public_key());
    books.project.set_policy(&format!("[passkeys]\norigin = \"{}\"", shop.origin()));
    books.project.publish();
    let entry = |name: &str, Team { project, .. }: &Team| {
        let (remote, policy, pin) = (project.outside("origin.git"), project.policy_path(), project.pin());
        format!(
            "[[repositories]]\nname = \"{name}\"\nremote = {remote:?}\npolicy = {policy:?}\npolicy_sha256 = \"{pin}\"\n"
        )
    };
    let config = format!(
        "listen = \"127.0.0.1:{}\"\ndata = \"data\"\n{}{}",
        shop.port,
        entry("shop", &shop),
        entry("books", &books)
    );
    shop.project.write("../desk.toml", format!("\u{feff}{}", config.replace('\n', "\r\n")));
    let command = shop.project.local_command("serve --config ../desk.toml");
    let desk = shop.start(command);
    assert!(desk.project.outside("data/books").is_dir());
    let mut pat = desk.log_in("pat");
    pat.get("/").says("2 things wait").says("example/books");
    let form = pat.get("/r/books/d/password-reset/spec").form("/approve");
    let mut quinn = desk.log_in("quinn");
    quinn.get("/").says("example/shop").lacks("books");
    let [hidden, absent] =
        ["books", "absent"].map(|name| quinn.get(&format!("/r/{name}/d/password-reset")).has_status(404).text);
    assert_eq!(hidden, absent);
    quinn.submit(&form).has_status(404);
    pat.complete(&form);
    pat.await_text("/", "One thing waits").says("/r/shop/d/password-reset/spec");
}

#[test]
fn a_passkey_logs_in_as_soon_as_it_is_enrolled() {
    let desk = Team::new().serve_with("--poll 3600");
    let mut newcomer = desk.browser("newcomer");
    desk.project.write("../new.pub", newcomer.passkey.public_key());
    let subject = desk.project.propose("enroll new@example.com --role reader --key ../new.pub");
    desk.project.approve_policy(&subject, "ada").passes();
    newcomer.log_in().has_status(422);
    desk.project.run("sync").passes();
    newcomer.log_in().has_status(200);
}
