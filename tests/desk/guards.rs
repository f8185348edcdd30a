use crate::{harness::*, support::*};

#[test]
fn another_host_or_origin_is_turned_away() {
    let desk = Team::new().serve();
    let (mut pat, before) = (desk.log_in("pat"), desk.ledger_tip());
    let form = pat.get(&format!("{DELIVERY}/spec")).form("/approve");
    for host in ["attacker.example".into(), "localhost".into(), format!("127.0.0.1:{}", desk.port)] {
        pat.headers.insert("host", host);
        pat.get("/").has_status(421).lacks("Password");
    }
    pat.headers.clear();
    for origin in
        ["", "null", "http://localhost:1", "https://attacker.example", &format!("{}.attacker.example", desk.origin())]
    {
        pat.headers.insert("origin", origin.into());
        pat.submit(&form).has_status(403);
        pat.log_in().has_status(403);
    }
    assert_eq!(desk.ledger_tip(), before);
    pat.headers.clear();
    pat.complete(&form);
}

#[test]
fn every_answer_carries_the_policy_and_no_file_of_the_repository_is_served() {
    let desk = Team::new().serve();
    let mut pat = desk.log_in("pat");
    let files = [
        "/README.md",
        "/assets/README.md",
        "/assets/..%2fREADME.md",
        "/r/default/README.md",
        "/r/default/d/password-reset/spec.md",
    ];
    for (path, status) in
        ["/", DELIVERY, "/assets/desk.js", "/health"].map(|it| (it, 200)).into_iter().chain(files.map(|it| (it, 404)))
    {
        let reply = pat.get(path).has_status(status);
        let policy = reply.headers["content-security-policy"].to_str().unwrap();
        assert!(
            policy.starts_with("default-src 'none'; script-src 'self';") && policy.contains("frame-ancestors 'none'")
        );
        assert!(!policy.contains("unsafe") && reply.headers["x-content-type-options"] == "nosniff");
        assert_eq!(reply.headers["cache-control"] == "no-store", path != "/assets/desk.js");
    }
}

#[test]
fn a_branchs_text_stays_text_on_every_page() {
    const HOSTILE: &str = "<script>alert(1)</script><img src=x onerror=y>";
    let team = Team::new();
    team.project.edit(SPEC_PATH, "Password reset", &format!("'{HOSTILE}\"'"));
    team.project.edit(LIVING_PATH, "AC-AUTH-7KQ2M-001: ", &format!("AC-AUTH-7KQ2M-001: {HOSTILE}"));
    team.project.write("src/page.html", HOSTILE);
    team.project.commit(HOSTILE);
    team.project.take_through(SLUG);
    team.project.git("push --quiet origin 'feature:refs/heads/\"><script>x</script>'");
    team.push();
    let desk = team.serve();
    let mut quinn = desk.log_in("quinn");
    let of_delivery = ["", "/spec", "/plan", "/review", "/acceptance"].map(|below| format!("{DELIVERY}{below}"));
    let check = |reply: Reply| {
        assert_eq!(reply.has_status(200).says("alert(1)").lacks("<img src=x").text.matches("<script").count(), 1)
    };
    of_delivery
        .iter()
        .map(String::as_str)
        .chain(["/", "/r/default", "/r/default?search=%3Cscript%3E"])
        .for_each(|path| check(quinn.get(path)));
    desk.project.git("push --quiet origin feature:main");
    check(quinn.await_text("/r/default/landed", "alert(1)"));
}

#[test]
fn a_form_is_bounded() {
    let desk = Team::new().serve();
    let mut pat = desk.log_in("pat");
    let form = pat.get(&format!("{DELIVERY}/spec")).form("/reject");
    pat.request("POST", "/login", vec![b'a'; 1 << 20]).has_status(200);
    pat.request("POST", "/login", vec![b'a'; (1 << 20) + 1]).has_status(413);
    pat.submit(&form.clone().with("reason", &"é".repeat(4_001))).has_status(422).says("at most 4000");
    pat.complete(&form.with("reason", &"é".repeat(4_000)));
}

#[test]
fn one_client_cannot_use_up_anothers_logins() {
    let desk = Team::new().serve();
    let mut flood = desk.browser("stranger");
    flood.headers.insert("x-forwarded-for", "198.51.100.1, 192.0.2.7".into());
    let statuses: Vec<u16> = (0..400).map(|_| flood.request("POST", "/logout", Vec::new()).status).collect();
    assert!(statuses[..120].iter().all(|status| *status == 200) && statuses.contains(&429));
    let mut pat = desk.browser("pat");
    pat.headers.insert("x-forwarded-for", "192.0.2.7, 192.0.2.8".into());
    pat.log_in().has_status(200);
}

#[test]
fn it_does_not_start_on_what_it_cannot_serve() {
    let team = Team::new();
    let (listen, pin) = (format!("--listen 127.0.0.1:{}", team.port), team.project.pin());
    let run = |options: &str| team.project.run_local(&format!("serve {listen} {options}"));
    run("--remote ../origin.git").cannot_judge("needs a pin");
    run(&format!("--remote ../absent.git --policy-sha256 {pin}"))
        .cannot_judge("no repository can be served")
        .says("absent.git");
    run(&format!("--remote ../origin.git --policy-sha256 {}", "0".repeat(64)))
        .cannot_judge("no repository can be served");
    let with_token = run(&format!("--remote http://user:secret@127.0.0.1:1/shop.git --policy-sha256 {pin}"));
    assert!(!with_token.cannot_judge("credential helper").stderr.contains("secret"));
    let entry = format!("[[repositories]]\nname = \"shop\"\nremote = \"../origin.git\"\npolicy_sha256 = \"{pin}\"\n");
    for (config, cause) in [
        (entry.repeat(2), "two repositories are named shop"),
        (entry.replace("remote", "url"), "line 3"),
        (entry.replace("shop", "team/shop"), "is not a name for a repository"),
        ("repositories = []".into(), "names no repository"),
    ] {
        team.project.write("../desk.toml", config);
        run("--config ../desk.toml").cannot_judge(cause).says("desk.toml");
    }
    team.serve().log_in("pat");
}

#[test]
#[cfg(unix)]
fn no_other_user_of_the_machine_can_read_the_mirror() {
    use std::{fs, os::unix::fs::PermissionsExt};
    let is_private = |folder: std::path::PathBuf| fs::metadata(folder).unwrap().permissions().mode() & 0o077 == 0;
    let desk = Team::new().serve();
    assert!(is_private(desk.project.outside(&format!("data-{}/default", desk.port))));

    let team = Team::new();
    let (scratch, pin) = (team.project.outside("tmp"), team.project.pin());
    fs::create_dir(&scratch).unwrap();
    let serve = format!("serve --remote ../origin.git --listen 127.0.0.1:{} --policy-sha256 {pin}", team.port);
    let mut command = team.project.local_command(&serve);
    command.env("TMPDIR", &scratch);
    let _desk = team.start(command);
    assert!(is_private(fs::read_dir(scratch).unwrap().next().unwrap().unwrap().path()));
}

#[test]
fn no_garbled_request_is_an_error_of_the_desk_or_signs_anything() {
    use proptest::{collection::vec, prelude::*, sample::select, test_runner::*};

    const JUNK: &str = r#"(\PC|[0-9a-f]{40}|[-%;,=&{}":\[\] ]|HEAD|es|e30|9{30}){0,5}"#;
    let desk = Team::new().serve();
    let (mut pat, before) = (desk.log_in("pat"), desk.ledger_tip());
    let form = pat.get(&format!("{DELIVERY}/spec")).form("/approve");
    let own = form.fields.keys().map(String::as_str);
    let names = own
        .chain(["answer", "ticket", "overrule", "lang", "search", "from", "to"])
        .map(String::from)
        .collect::<Vec<_>>();
    let pages = ["/", "/join", "/r/default", "/r/default/landed", DELIVERY];
    let requests = (vec((select(names), JUNK), 1..4), select(pages.to_vec()), "[ -~]{1,30}");
    // A person may send only so many forms at once.
    let config = Config { cases: 40, rng_seed: RngSeed::Fixed(1), max_shrink_iters: 0, ..Config::default() };
    let visitor = std::cell::RefCell::new(pat);
    let tried = TestRunner::new(config).run(&requests, |(fields, page, language)| {
        let mut pat = visitor.borrow_mut();
        pat.headers.insert("accept-language", language);
        let garbled = fields.iter().fold(form.clone(), |form, (name, value)| form.with(name, value));
        let query = serde_urlencoded::to_string(&fields).unwrap();
        for reply in [pat.post(&garbled), pat.get(&format!("{page}?{query}"))] {
            prop_assert!(reply.status < 500 && reply.status != 429, "{} {}", reply.status, reply.text);
        }
        Ok(())
    });
    tried.unwrap();
    assert_eq!(desk.ledger_tip(), before);
    visitor.into_inner().complete(&form);
    assert_ne!(desk.ledger_tip(), before);
}
