use crate::{
    admin::{Effect, advice, diff, enroll_account, revoke_accounts},
    names::Role,
    policy::Policy,
    policy_builders::{COMMIT, FORGE, HEAD, account, id, key, policy, signer, time, workflow},
};

fn enroll(text: &str, name: &str, role: Role, account: u64) -> Result<String, String> {
    enroll_account(text, &name.parse().unwrap(), &[role], id(account)).map_err(|error| error.cause)
}

#[test]
fn an_account_is_enrolled_once_and_fills_its_placeholder() {
    let draft = format!("{HEAD}{FORGE}{}", account("ana", "qa", "'REPLACE_WITH_ID' # hers"));
    let filled = enroll(&draft, "ana", Role::Qa, 5).unwrap();
    assert!(filled.ends_with("account = 5 # hers\n"), "{filled}");
    assert_eq!(enroll(&filled, "ana", Role::Qa, 5).as_ref(), Ok(&filled));
    let more = enroll(&enroll(&filled, "ana", Role::Risk, 5).unwrap(), "bob", Role::Qa, 6).unwrap();
    let signers = Policy::parse(more.as_bytes()).unwrap().signers;
    let entries: Vec<_> = signers.iter().map(|it| (it.account, it.roles.len())).collect();
    assert_eq!(entries, [(Some(id(5)), 2), (Some(id(6)), 1)]);
    assert!(enroll(&filled, "bob", Role::Qa, 5).unwrap_err().contains("already listed"));
    assert!(enroll(&filled, "bob", Role::Qa, u64::MAX).unwrap_err().contains("too large"));
    assert!(enroll(HEAD, "ana", Role::Qa, 5).unwrap_err().contains("no [forge]"));

    let revoked = revoke_accounts(&filled, &[id(5)]).unwrap();
    assert_eq!(Policy::parse(revoked.as_bytes()).unwrap().revoked_accounts, [id(5)].into());
    assert_eq!(revoke_accounts(&revoked, &[id(5)]).unwrap(), revoked);
    assert!(enroll(&revoked, "ana", Role::Qa, 5).unwrap_err().contains("revoked"));
}

#[test]
fn every_new_trust_in_a_forge_shows_as_looser() {
    let old = format!("{FORGE}{}{}", workflow(), account("ana", "qa", 5));
    let pinned = format!("'{COMMIT}'");
    for (from, to, change) in [
        ("account = 5", "account = 6".into(), "ana can now sign as qa with account 6"),
        ("42", "43".into(), "(id 43)"),
        ("42", "42\napi = 'https://example.com'".into(), "at https://example.com"),
        ("42", "42\napprovals = 'live'".into(), "no collector"),
        ("42", "42\napi_authorities = 'x'".into(), "TLS authorities"),
        ("ci.yml", "other.yml".into(), "other.yml"),
        (COMMIT, COMMIT.replace('1', "2"), "at 2222"),
        (&pinned, format!("{pinned}\nretired_commits = [{pinned}]"), "landed work"),
        (&pinned, format!("{pinned}\nallow_self_hosted = true"), "self-hosted"),
        (&pinned, format!("{pinned}\nissuer = 'https://token.actions.githubusercontent.com/acme'"), ".com/acme"),
        (&pinned, format!("{pinned}\ntrusted_roots = 'x'"), "Sigstore roots"),
    ] {
        let found = diff(&policy(&old), &policy(&old.replace(from, &to)), time("2030-01-01"));
        assert!(found[0].effect == Effect::Looser && found[0].change.contains(change), "{found:?}");
    }
    let revoked = diff(&policy(&old), &policy(&format!("revoked_accounts = [5]\n{old}")), time("2030-01-01"));
    assert!(revoked.iter().all(|it| it.effect == Effect::Stricter) && revoked[0].change == "adds 5 of ana");
}

#[test]
fn advice_knows_what_accounts_and_a_workflow_need() {
    let people = [account("pat", "product", 1), account("eve", "engineering", 2), account("ana", "qa", 3)].concat();
    let on = |top: &str, forge: &str, end: &str| {
        advice(&policy(&format!("{top}\n{FORGE}{forge}\n{}{people}{end}", workflow())), time("2030-01-01")).join("\n")
    };
    let live = "approvals = 'live'";
    assert_eq!([on("", live, ""), on("", "", &signer("bot", "collector", key(1)))], ["", ""]);
    assert!(on("", "", "").contains("enrolled as collector"));
    assert!(on("", "api = 'https://git.example.com/api/v3'", "").contains("Enterprise Server"));
    assert!(on("require_hardware_keys = true", live, "").contains("no account can approve"));
    assert!(on("", live, "valid_until = 2030-01-09").contains("the account 3 of ana lapses"));
}
