use std::{collections::BTreeMap, fs, thread};

use base64::{
    Engine,
    engine::general_purpose::{STANDARD, URL_SAFE_NO_PAD},
};
use countersign::{names::Timestamp, policy::Key};
use serde_json::{Value, json};

use crate::{harness::*, notices::Listener, support::*};

const UNKNOWN: &str = "not a valid invitation";

impl Desk {
    /// The token of `ada`'s invitation to `<name>@example.com`.
    fn invite(&self, name: &str, options: &str) -> String {
        invite(&self.project, name, options)
    }

    /// Someone whose device would make the passkey of this seed.
    fn newcomer(&self, seed: u8) -> Browser {
        Browser { passkey: Passkey::new(seed, &self.origin()), ..self.browser("stranger") }
    }

    fn policy_tip(&self) -> String {
        self.project.git("ls-remote origin refs/heads/countersign-policy")
    }
}

impl Browser {
    /// Follows the link, as the script would.
    fn open(&mut self, token: &str) -> Reply {
        let form = self.get("/invitation").form("/invitation").with("token", token);
        self.complete(&form)
    }

    fn join(&mut self, token: &str) -> Reply {
        let form = self.open(token).form("/join");
        self.enrol(&form, &self.passkey.clone()).has_status(200);
        self.get("/join").says("One step is left").says(&fingerprint(&self.passkey))
    }

    fn enrol(&mut self, form: &Form, new: &Passkey) -> Reply {
        let last = self.last_sending(form, new);
        self.post(&last)
    }

    /// Does what the script would, up to the form that the last of the form's prompts completes.
    fn last_sending(&mut self, form: &Form, new: &Passkey) -> Form {
        let asked = self.post(form).has_status(200).json()["create"].clone();
        let created =
            json!({ "credential": URL_SAFE_NO_PAD.encode("new"), "publicKey": URL_SAFE_NO_PAD.encode(new.spki()) });
        let form = form.clone().with("answer", &created.to_string()).with("ticket", asked["ticket"].as_str().unwrap());
        let trial = self.post(&form).has_status(200);
        assert_eq!(trial.json()["get"]["credential"], created["credential"]);
        let tried = signed_by(new, &form, &trial);
        if form.action == "/join" {
            return tried;
        }
        let consent = self.post(&tried).has_status(200);
        self.answered(&form, &consent)
    }
}

fn signed_by(passkey: &Passkey, form: &Form, asked: &Reply) -> Form {
    Browser { port: 0, passkey: passkey.clone(), cookies: BTreeMap::new(), headers: BTreeMap::new() }
        .answered(form, asked)
}

fn invite(project: &Project, name: &str, options: &str) -> String {
    let link = project.run(&format!("policy invite {name}@example.com {options} --key ../ada")).passes().stdout;
    link.trim_end().split_once("/invitation#").unwrap().1.into()
}

fn fingerprint(passkey: &Passkey) -> String {
    passkey.public_key().parse::<Key>().unwrap().fingerprint().to_string()
}

/// The digests of the proposals in this admin's inbox that mention `text`.
fn waiting(project: &Project, admin: &str, text: &str) -> Vec<String> {
    project.run("sync").passes();
    let inbox = project.run(&format!("inbox --key ../{admin} --format json")).passes().json();
    let proposals = inbox["proposals"].as_array().into_iter().flatten();
    proposals
        .filter(|it| it["changes"].to_string().contains(text))
        .map(|it| it["subject"].as_str().unwrap().into())
        .collect()
}

/// `ada` approves the one proposal that mentions this passkey.
#[track_caller]
fn confirm(project: &Project, passkey: &Passkey) -> String {
    let [subject] = &waiting(project, "ada", &fingerprint(passkey))[..] else { panic!("not one proposal waits") };
    project.run(&format!("policy approve {subject} --key ../ada --push")).passes().says(&fingerprint(passkey)).all()
}

fn log_in(browser: &mut Browser) {
    eventually("the passkey logs in", || (browser.log_in().status == 200).then_some(()));
}

fn claims_of(token: &str) -> Value {
    serde_json::from_slice(&URL_SAFE_NO_PAD.decode(token.split_once('.').unwrap().0).unwrap()).unwrap()
}

/// A token made with stock `ssh-keygen`.
fn token_by_hand(project: &Project, claims: &Value, key: &str, namespace: &str) -> String {
    project.write("../claims", claims.to_string());
    fs::remove_file(project.outside("claims.sig")).ok();
    Outcome::from(
        project.program("ssh-keygen", &format!("-Y sign -f ../{key} -n {namespace} ../claims")).output().unwrap(),
    )
    .passes();
    token_of(claims, &fs::read_to_string(project.outside("claims.sig")).unwrap())
}

fn token_of(claims: &Value, armored: &str) -> String {
    let signature = STANDARD.decode(String::from_iter(armored.lines().filter(|line| !line.starts_with('-')))).unwrap();
    format!("{}.{}", URL_SAFE_NO_PAD.encode(claims.to_string()), URL_SAFE_NO_PAD.encode(signature))
}

fn opening(token: &str) -> Form {
    Form { action: "/invitation".into(), fields: [("token".into(), token.into())].into() }
}

fn joining(token: &str) -> Form {
    Form { action: "/join".into(), ..opening(token) }
}

#[test]
fn an_invited_person_signs_once_an_admin_has_confirmed_their_passkey() {
    let desk = Team::new().serve();
    let (token, mut nia) = (desk.invite("nia", "--role product --name 'Nia <b>'"), desk.newcomer(50));
    nia.open(&token).says("Join example/shop").says("ada@example.com invites you to join as nia@example.com");
    nia.get("/join?lang=es").says("Crear una llave de acceso");
    nia.get("/join?lang=en");
    let users = [(); 2].map(|()| nia.post(&joining(&token)).json()["create"]["user"].clone());
    assert_ne!(users[0], users[1]);
    nia.join(&token).lacks("Another passkey");
    nia.log_in().has_status(422).says("has yet to confirm it");
    assert!(confirm(&desk.project, &nia.passkey).contains("sign only once nia@example.com has told you"));
    nia.await_text("/join", "You have joined");
    log_in(&mut nia);
    nia.get("/").says("Nia &").lacks("<b>");
    nia.sign("spec");
    desk.project.run("sync").passes();
    desk.project.run(&format!("status {SLUG}")).passes().says("the plan is not approved");
    assert!(!desk.log().contains(&token[..40]));

    let before = desk.policy_tip();
    let mut finder = desk.newcomer(51);
    finder.open(&token).says("has been used").lacks("shop");
    finder.post(&joining(&token)).has_status(422).says("has been used");
    assert_eq!(desk.policy_tip(), before);
}

#[test]
fn people_who_join_at_once_at_two_copies_all_get_in_without_joining_again() {
    let desk = Team::new().serve();
    let port = free_port();
    let _copy = Team { project: desk.project.clone(), port }.start(desk.command(port, ""));
    let mut people = [50, 51, 52, 53].map(|seed| (desk.newcomer(seed), desk.invite(&format!("p{seed}"), "--role qa")));
    people[1].0.port = port;
    people[3].0.port = port;
    thread::scope(|scope| people.iter_mut().for_each(|(browser, token)| drop(scope.spawn(|| browser.join(token)))));
    let subjects = people.each_ref().map(|(it, _)| waiting(&desk.project, "ada", &fingerprint(&it.passkey)).remove(0));
    let approve =
        |subjects: &[String]| desk.project.run(&format!("policy approve {} --key ../ada --push", subjects.join(" ")));
    assert!(!approve(&subjects[..1]).passes().all().contains("supersedes"));
    assert_eq!(waiting(&desk.project, "ada", "").len(), 3);
    people[1].0.get("/join").says("One step is left");
    desk.project.run(&format!("policy approve {} --key ../qa", subjects[1])).exits(1);
    approve(&subjects[1..3]).passes().says("and no other").says("It has its quorum");
    people[..3].iter_mut().for_each(|(browser, _)| log_in(browser));
    // The one that nobody approved did not come in with the others.
    people[3].0.log_in().has_status(422);
    let other = desk.project.amend_policy("test-1", "test-2");
    approve(&[subjects[3].clone(), other]).cannot_judge("approve it alone");
    confirm(&desk.project, &people[3].0.passkey);
    log_in(&mut people[3].0);
    desk.project.run("policy show").passes().says("test-2");
    let inbox = desk.project.run("inbox --key ../ada --format json").passes().json();
    assert_eq!((&inbox["proposals"], &inbox["superseded"]), (&Value::Null, &Value::Null));
}

#[test]
fn two_admins_who_name_the_same_requests_sign_the_same_version() {
    let desk = Team::new().serve();
    desk.project.amend_policy("policy = 1", "policy = 2");
    desk.push();
    let mut people = [50, 51].map(|seed| desk.newcomer(seed));
    for (browser, name) in people.iter_mut().zip(["nia", "noor"]) {
        let token = desk.invite(name, "--role qa");
        eventually("the desk has the version", || (browser.post(&opening(&token)).status == 200).then_some(()));
        browser.join(&token);
    }
    let [one, other] = &waiting(&desk.project, "ada", "")[..] else { panic!("two should wait") };
    desk.project.run(&format!("policy approve {one} {other} --key ../ada --push")).passes().says("approve it: 1");
    people[0].log_in().has_status(422);
    desk.project.git("push --quiet origin feature:main");
    desk.project.run(&format!("policy approve {other} {one} --key ../bob --push")).passes().says("has its quorum");
    people.iter_mut().for_each(log_in);
}

#[test]
fn without_an_admins_invitation_a_stranger_learns_nothing_and_writes_nothing() {
    let desk = Team::new().serve();
    let (token, mut stranger, before) = (desk.invite("nia", "--role qa"), desk.newcomer(50), desk.policy_tip());
    let claims = claims_of(&token);
    let with = |name: &str, value: Value| {
        let mut claims = claims.clone();
        claims[name] = value;
        claims
    };
    let by_ada = |claims: &Value| token_by_hand(&desk.project, claims, "ada", "countersign-invitation");
    stranger.post(&opening(&by_ada(&claims))).has_status(200);
    stranger.cookies.clear();
    let promoted = with("invitee", json!({ "identity": "nia@example.com", "roles": ["risk"] }));
    let refused = [
        String::new(),
        "a.b".into(),
        token[..token.len() - 4].into(),
        format!("{}.{}", URL_SAFE_NO_PAD.encode(promoted.to_string()), token.split_once('.').unwrap().1),
        token_by_hand(&desk.project, &claims, "qa", "countersign-invitation"),
        token_by_hand(&desk.project, &claims, "ada", "countersign"),
        by_ada(&with("repository", json!("example/other"))),
        by_ada(&with("origin", json!("https://sign.example.com"))),
        by_ada(&with("policy", json!("0".repeat(64)))),
    ];
    let usual = stranger.post(&opening("")).says(UNKNOWN).text;
    for token in &refused {
        for form in [opening(token), joining(token)] {
            assert_eq!(stranger.post(&form).has_status(422).text, usual, "{token}");
        }
    }
    let issued = claims["issued"].as_str().unwrap().parse::<Timestamp>().unwrap().unix();
    let days_on = |days: i64| json!(Timestamp::from_unix(issued + days * 86_400));
    for expired in [with("expires", days_on(0)), with("issued", days_on(-15))] {
        stranger.post(&joining(&by_ada(&expired))).has_status(422).says("has expired").lacks("shop");
    }
    stranger.post(&joining(&by_ada(&with("issued", days_on(1))))).has_status(422).says("clock is ahead");
    for path in ["/invitation", "/join"] {
        stranger.get(path).has_status(200).lacks("shop").lacks("example");
    }
    for path in ["/me/add", "/me/lost"] {
        stranger.request("POST", path, Vec::new()).has_status(401);
    }
    stranger.get("/me").has_status(401);
    assert_eq!(desk.policy_tip(), before);
}

#[test]
fn an_invitation_ends_with_its_admins_key_even_between_two_prompts() {
    let desk = Team::new().serve_with("--poll 3600");
    let (token, mut nia) = (desk.invite("nia", "--role qa"), desk.newcomer(50));
    let last = nia.last_sending(&joining(&token), &nia.passkey.clone());
    let subject = desk.project.propose("revoke ada@example.com");
    desk.project.approve_policy(&subject, "bob").passes();
    desk.push();
    let before = desk.policy_tip();
    nia.post(&last).has_status(422).says(UNKNOWN);
    assert_eq!(desk.policy_tip(), before);
}

#[test]
fn one_invitation_proposes_three_passkeys_and_only_one_gets_in() {
    let desk = Team::new().serve();
    let token = desk.invite("nia", "--role qa");
    let [mut nia, mut second, mut third, mut fourth] = [50, 51, 52, 53].map(|seed| desk.newcomer(seed));
    let late = fourth.last_sending(&joining(&token), &fourth.passkey.clone());
    let last = nia.last_sending(&joining(&token), &nia.passkey.clone());
    nia.post(&last).has_status(200);
    let once = desk.policy_tip();
    nia.post(&last).has_status(200);
    assert_eq!(desk.policy_tip(), once);
    second.join(&token);
    third.join(&token);
    let before = desk.policy_tip();
    fourth.post(&late).has_status(422).says("can propose no more");
    fourth.post(&joining(&token)).has_status(422).says("can propose no more");
    assert_eq!(desk.policy_tip(), before);
    nia.open(&token).says(&fingerprint(&nia.passkey)).says("Another passkey").lacks(&fingerprint(&second.passkey));
    let rival = waiting(&desk.project, "ada", &fingerprint(&second.passkey)).remove(0);
    confirm(&desk.project, &nia.passkey);
    assert_eq!(waiting(&desk.project, "ada", ""), [""; 0]);
    desk.project.approve_policy(&rival, "ada").blocks("policy-unfit");
}

#[test]
fn a_passkey_that_fails_its_trial_or_the_policy_is_not_proposed() {
    let desk = Team::new().serve();
    let (token, mut nia, before) = (desk.invite("nia", "--role qa"), desk.newcomer(50), desk.policy_tip());
    let (form, sound) = (joining(&token), nia.passkey.clone());
    nia.enrol(&form, &Passkey { flags: Passkey::PRESENT, ..sound.clone() }).has_status(422).says("failed its trial");
    nia.enrol(&form, &Passkey { origin: "http://localhost:1".into(), ..sound.clone() })
        .has_status(422)
        .says("failed its trial");
    nia.enrol(&form, &desk.passkey("pat")).has_status(422).says("lists this passkey already");
    let ticket = nia.post(&form).json()["create"]["ticket"].as_str().unwrap().to_owned();
    let created = |key: &[u8]| {
        let answer = json!({ "credential": "AA", "publicKey": URL_SAFE_NO_PAD.encode(key) });
        form.clone().with("answer", &answer.to_string()).with("ticket", &ticket)
    };
    nia.post(&created(b"not ES256")).has_status(422).says("failed its trial");
    // One that holds only someone's public key cannot have it enrolled.
    let asked = nia.post(&created(&desk.newcomer(51).passkey.spki()));
    nia.post(&signed_by(&sound, &form, &asked)).has_status(422).says("not the passkey that was asked for");
    assert_eq!(desk.policy_tip(), before);
    nia.passkey.flags |= Passkey::SYNCABLE | Passkey::SYNCED;
    nia.join(&token);
}

#[test]
fn nothing_is_reported_or_kept_while_the_remote_refuses_the_push() {
    let desk = Team::new().serve();
    let (token, mut nia, before) = (desk.invite("nia", "--role qa"), desk.newcomer(50), desk.policy_tip());
    desk.project.git("--git-dir ../origin.git config receive.hideRefs refs/heads/countersign-policy");
    nia.open(&token);
    nia.enrol(&joining(&token), &nia.passkey.clone()).has_status(503).says("take it as not recorded");
    nia.get("/join").says("Make a passkey").lacks("Another passkey");
    assert_eq!(desk.policy_tip(), before);
    desk.project.git("--git-dir ../origin.git config --unset receive.hideRefs");
    desk.newcomer(51).join(&token);
    assert_eq!(waiting(&desk.project, "ada", "").len(), 1);
}

#[test]
fn a_second_device_needs_a_fresh_signature_and_gets_no_more_than_the_first() {
    let desk = Team::new().serve();
    let identity = "identity = \"pat@example.com\"";
    desk.project.amend_policy(identity, &format!("{identity}\nvalid_until = 2999-01-01T00:00:00Z"));
    desk.push();
    let (mut pat, mut tablet, before) = (desk.log_in("pat"), desk.newcomer(50), desk.policy_tip());
    pat.get("/").says("href=\"/me\"");
    let form =
        pat.get("/me").says(&fingerprint(&pat.passkey)).lacks(&fingerprint(&desk.passkey("quinn"))).form("/me/add");
    let asked = pat.post(&form).json()["create"].clone();
    assert_eq!(
        (&asked["exclude"], &asked["attachment"]),
        (&json!(URL_SAFE_NO_PAD.encode("credential")), &json!("platform"))
    );
    let mut thief = Browser { cookies: pat.cookies.clone(), ..desk.newcomer(51) };
    thief.enrol(&form, &thief.passkey.clone()).has_status(422).says("not the passkey that was asked for");
    // Consent to one passkey is not consent to another.
    let (own, thiefs) = (pat.last_sending(&form, &tablet.passkey), thief.last_sending(&form, &thief.passkey.clone()));
    thief.post(&thiefs.with("answer", &own.fields["answer"])).has_status(422);
    assert_eq!(desk.policy_tip(), before);

    pat.post(&own).has_status(200);
    pat.get("/me").says("One step is left").says(&fingerprint(&tablet.passkey));
    tablet.log_in().has_status(422);
    for seed in [52, 53] {
        pat.enrol(&form, &desk.newcomer(seed).passkey).has_status(200);
    }
    pat.post(&form).has_status(422).says("3 of your passkeys wait");
    assert!(confirm(&desk.project, &tablet.passkey).contains("ends at 2999-01-01"));
    log_in(&mut tablet);
    tablet.sign("spec");
    let page = pat.get("/me").has_status(200).lacks("waits for approval");
    assert_eq!(page.text.matches("Added on 20").count(), 1);
}

#[test]
fn a_lost_passkey_is_revoked_and_what_had_landed_is_spared() {
    let desk = Team::new().serve();
    let (mut pat, mut tablet) = (desk.log_in("pat"), desk.newcomer(50));
    pat.sign("spec");
    let form = pat.get("/me").form("/me/add");
    pat.enrol(&form, &tablet.passkey).has_status(200);
    confirm(&desk.project, &tablet.passkey);
    log_in(&mut tablet);
    // Whoever has the lost device asks for a passkey of their own.
    let finders = desk.newcomer(51).passkey;
    pat.enrol(&form, &finders).has_status(200);
    let report =
        tablet.get("/me").says("If you did not ask for it").form("/me/lost").with("key", &fingerprint(&pat.passkey));
    let before = desk.policy_tip();
    tablet.submit(&report.clone().with("key", &fingerprint(&desk.passkey("quinn")))).has_status(404);
    Browser { cookies: tablet.cookies.clone(), ..desk.newcomer(52) }.submit(&report).has_status(422);
    assert_eq!(desk.policy_tip(), before);

    tablet.submit(&report).has_status(200);
    let once = desk.policy_tip();
    tablet.submit(&report).has_status(200);
    assert_eq!(desk.policy_tip(), once);
    tablet.get("/me").says("reported lost");
    desk.project.amend_policy("test-1", "test-2");
    assert_eq!(waiting(&desk.project, "ada", &fingerprint(&finders)).len(), 1);
    let spared = format!("{} up to {}", fingerprint(&pat.passkey), desk.project.git("rev-parse origin/main"));
    assert!(confirm(&desk.project, &pat.passkey).contains(&spared));
    assert_eq!(waiting(&desk.project, "ada", ""), [""; 0]);
    tablet.await_text("/me", "revoked");
    pat.get("/").has_status(401);
    tablet.sign("spec");
}

#[test]
fn an_invitation_replaces_the_only_device() {
    let desk = Team::new().serve();
    let (mut lost, mut new) = (desk.log_in("pat"), desk.newcomer(50));
    lost.sign("spec");
    let token = desk.invite("pat", &format!("--role product --replace {}", fingerprint(&lost.passkey)));
    new.open(&token).says("replaces the one that you lost");
    new.join(&token);
    assert!(confirm(&desk.project, &new.passkey).contains(&format!("{} up to", fingerprint(&lost.passkey))));
    log_in(&mut new);
    lost.get("/").has_status(401);
    new.sign("spec");
}

#[test]
fn one_passkey_serves_a_second_repository() {
    let team = Team::new();
    let other = Project::drafted();
    other.write(
        "../policy.toml",
        fs::read_to_string(other.policy_path()).unwrap().replace("example/shop", "example/bank"),
    );
    other.set_policy(&format!("[passkeys]\norigin = \"{}\"", team.origin()));
    other.govern(1);
    other.publish();
    let table = |name: &str, it: &Project| {
        format!(
            "[[repositories]]\nname = '{name}'\nremote = '{}'\npolicy_sha256 = '{}'\n",
            it.outside("origin.git").display(),
            it.pin()
        )
    };
    team.project.write("../desk.toml", table("shop", &team.project) + &table("bank", &other));
    let command = team.project.local_command(&format!("serve --config ../desk.toml --listen 127.0.0.1:{}", team.port));
    let desk = team.start(command);
    let (token, mut pat, mut quinn) = (invite(&other, "pat", "--role qa"), desk.log_in("pat"), desk.log_in("quinn"));
    let form = pat.open(&token).says("Join example/bank").says("Use the passkey that I have").form("/join");
    quinn.open(&token).lacks("Use the passkey that I have");
    quinn.submit(&form).has_status(401);
    pat.submit(&form).has_status(200);
    pat.get("/join").says("One step is left").says(&fingerprint(&pat.passkey));
    pat.get("/r/bank").has_status(404);
    confirm(&other, &pat.passkey);
    pat.await_text("/me", "example/bank: ").says("example/shop: ");
    pat.get("/r/bank").has_status(200);

    let (form, tablet) = (pat.get("/me").form("/me/add"), desk.newcomer(50).passkey);
    pat.enrol(&form, &tablet).has_status(200);
    assert!(confirm(&desk.project, &tablet).contains("can now sign as product"));
    assert!(confirm(&other, &tablet).to_lowercase().contains("can now sign as qa"));
}

#[test]
fn a_synced_passkey_is_refused_where_the_policy_requires_hardware() {
    let project = Project::drafted().after(|it| it.enroll_key("hal", "admin", &Token::Ed25519.public_key()));
    let desk = Team::of(project, "require_hardware_keys = true").serve();
    let now = i64::try_from(std::time::UNIX_EPOCH.elapsed().unwrap().as_secs()).unwrap();
    let claims = json!({
        "repository": "example/shop",
        "origin": desk.origin(),
        "policy": desk.project.pin(),
        "invitee": { "identity": "nia@example.com", "roles": ["qa"] },
        "issued": Timestamp::from_unix(now),
        "expires": Timestamp::from_unix(now + 3600),
    });
    let token =
        |flags| token_of(&claims, &Token::Ed25519.signature_in("countersign-invitation", &claims.to_string(), flags));
    let (mut nia, before) = (desk.newcomer(50), desk.policy_tip());
    nia.post(&opening(&token(0))).has_status(422).says(UNKNOWN);
    let form = nia.open(&token(Token::TOUCHED)).says("choose a security key").form("/join");
    let synced = Passkey { flags: nia.passkey.flags | Passkey::SYNCABLE, ..nia.passkey.clone() };
    nia.enrol(&form, &synced).has_status(422).says("can be copied").says("choose a security key");
    assert_eq!(desk.policy_tip(), before);
    nia.join(&token(Token::TOUCHED));
}

#[test]
fn the_admin_hears_of_a_mistake_before_the_link_is_sent() {
    let team = Team::new();
    let run = |options: &str| team.project.run(&format!("policy invite pat@example.com {options}"));
    run("--role product --key ../ada").passes().says("grants nothing");
    run("--role product --key ../qa").exits(1);
    run("--role engineering --key ../ada").cannot_judge("does not count for engineering");
    run("--role qa --name ' ' --key ../ada").cannot_judge("one line of text");
    run("--role qa --days 15 --key ../ada").exits(2);
    let others = fingerprint(&team.passkey("quinn"));
    run(&format!("--role qa --replace {others} --key ../ada")).cannot_judge(&fingerprint(&team.passkey("pat")));
    let without = Project::new().after(|it| it.govern(1));
    without.run("policy invite pat@example.com --role qa --key ../ada").cannot_judge("no [passkeys]");
}

#[test]
fn the_admins_are_told_once_of_each_request_and_never_its_code() {
    let (team, hook) = (Team::new(), Listener::webhook());
    let command = hook.attach(team.command(team.port, "--notify json --poll 1"), "COUNTERSIGN_JSON_URL");
    let desk = team.start(command);
    // The first message is about the delivery.
    hook.received(1);
    let told = |count: usize| hook.received(count)[count - 1].parse::<Value>().unwrap();
    let (mut nia, mut oli) = (desk.newcomer(50), desk.newcomer(51));
    nia.join(&desk.invite("nia", "--role reader"));
    let message = told(2);
    let notice = &message["notices"][0];
    assert_eq!([&notice["event"], &notice["adds"]], [&json!("passkey"), &json!(["nia@example.com"])]);
    assert!(notice["people"].as_array().unwrap().contains(&json!("ada@example.com")), "{message}");
    assert!(message["summary"].as_str().unwrap().contains("a new passkey for nia@example.com waits"), "{message}");
    assert!(!message.to_string().contains("SHA256:"), "{message}");

    oli.join(&desk.invite("oli", "--role reader"));
    told(3);
    // Oli's request outlasts this new version, and is no news.
    confirm(&desk.project, &nia.passkey);
    log_in(&mut nia);
    let form = nia.get("/me").form("/me/add");
    let mut tablet = desk.newcomer(52);
    nia.enrol(&form, &tablet.passkey).has_status(200);
    assert_eq!(told(4)["notices"].as_array().unwrap().len(), 1);
    confirm(&desk.project, &tablet.passkey);
    log_in(&mut tablet);
    let report = tablet.get("/me").form("/me/lost").with("key", &fingerprint(&nia.passkey));
    tablet.submit(&report).has_status(200);
    assert!(told(5)["summary"].as_str().unwrap().contains("a passkey of nia@example.com was reported lost"));
}
