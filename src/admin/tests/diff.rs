use crate::{
    admin::diff,
    policy_builders::{key, policy, retired, signer, time},
};

fn lines(old: &str, new: &str) -> Vec<String> {
    let shorten =
        |line: String| (1..4).fold(line, |line, n| line.replace(&key(n).fingerprint().to_string(), &format!("K{n}")));
    diff(&policy(old), &policy(new), time("2030-01-01")).iter().map(ToString::to_string).map(shorten).collect()
}

#[test]
fn comments_and_order_make_no_difference() {
    let (ana, bo) = (signer("ana", "qa", key(1)), signer("bo", "qa", key(2)));
    let (old, new) = (
        format!("exempt_paths = ['a', 'b']\n{ana}{bo}"),
        format!("# note\nepoch = 1\nexempt_paths = ['b', 'a']\n{bo}{ana}"),
    );
    assert_eq!(lines(&old, &new), [""; 0]);
}

#[test]
fn every_setting_is_marked_in_both_directions() {
    let signers = [signer("ana", "qa", key(1)), signer("bo", "qa", key(2))].concat();
    for (setting, forth, back) in [
        ("version = '2'", "neutral", "neutral"),
        ("integration = 'main'", "neutral", "neutral"),
        ("epoch = 2", "stricter", "looser"),
        ("acceptance_binds = 'tree'", "stricter", "looser"),
        ("distinct_approvers = true", "stricter", "looser"),
        ("require_proof = false", "looser", "stricter"),
        ("require_isolated_review = true", "stricter", "looser"),
        ("require_receipt = true", "stricter", "looser"),
        ("require_hardware_keys = true", "stricter", "looser"),
        ("allow_flaky = true", "looser", "stricter"),
        ("strength_gate = 'no-broken'", "stricter", "looser"),
        ("strength_threshold = 80", "looser", "stricter"),
        ("strength_cap = 20", "stricter", "looser"),
        ("exempt_paths = ['docs/**']", "looser", "stricter"),
        ("contract_rules = ['require-command \"make\"']", "stricter", "looser"),
        ("thresholds = { acceptance = 2 }", "stricter", "looser"),
        ("rules = [{ paths = ['a'], phase = 'acceptance' }]", "stricter", "looser"),
        ("lanes = [{ kind = 'chore', paths = ['a'], phases = ['acceptance'] }]", "looser", "stricter"),
    ] {
        let (name, changed) = (setting.split(' ').next().unwrap(), format!("{setting}\n{signers}"));
        for (found, effect) in [(lines(&signers, &changed), forth), (lines(&changed, &signers), back)] {
            assert!(found[0].starts_with(&format!("{effect:8}  {name}: ")), "{found:?}");
            assert!(found.iter().all(|line| line.starts_with(effect)), "{found:?}");
        }
    }
}

#[test]
fn a_new_repository_voids_everything_in_json_too() {
    let mut renamed = policy("");
    renamed.repository = "other".into();
    let expected = serde_json::json!([{
        "effect": "neutral", "setting": "repository", "change": "from \"example/shop\" to \"other\"", "voids": "every open approval",
    }]);
    assert_eq!(serde_json::to_value(diff(&policy(""), &renamed, time("2030-01-01"))).unwrap(), expected);
}

#[test]
fn it_says_who_gains_and_loses_what() {
    let ana = signer("ana", "qa", key(1));
    assert_eq!(
        lines(&ana, &signer("bo", "qa product", key(1))),
        [
            "looser    signers: bo can now sign as product, qa with K1",
            "stricter  signers: ana can no longer sign as qa with K1; voids those signatures, landed work included",
        ]
    );
    assert_eq!(
        lines(&ana, &(signer("ana", "qa", key(2)) + &retired(&key(1), "2030-01-01"))),
        [
            "looser    signers: ana can now sign as qa with K2",
            "stricter  signers: ana can no longer sign as qa with K1; voids those signatures on open work",
            "stricter  signers: the end of ana's key K1 moves from never to 2030-01-01T00:00:00Z; voids its open signatures from then on",
        ]
    );
    let revoked = format!("revoked_keys = ['{}']\n{ana}", key(1).fingerprint());
    assert_eq!(
        lines(&ana, &revoked)[0],
        "stricter  revoked_keys: adds K1 of ana; voids all it signed, landed work included"
    );
    assert_eq!(
        lines(&revoked, &ana),
        ["looser    revoked_keys: removes K1 of ana", "looser    signers: ana can now sign as qa with K1"]
    );
}

#[test]
fn a_lapsed_key_still_matters_to_the_past() {
    let leaver = signer("ana", "qa", key(1)) + "valid_until = 2020-01-01";
    assert_eq!(
        lines(&leaver, ""),
        ["stricter  signers: ana is no longer listed as qa with K1; voids those signatures on landed work"]
    );
    assert_eq!(lines("", &leaver), ["looser    signers: ana is listed, though unable to sign now, as qa with K1"]);
    assert!(lines(&leaver, &leaver.replace("2020-", "2021-"))[0].starts_with("looser    signers: the end of"));
}

#[test]
fn an_edited_rule_shows_what_was_edited() {
    let signers = [signer("ana", "qa", key(1)), signer("bo", "qa", key(2))].concat();
    let rule = |rest: &str| format!("[[rules]]\npaths = ['pay/**']\nphase = 'acceptance'\n{rest}\n{signers}");
    assert_eq!(
        lines(&rule("signers = ['ana']"), &rule("threshold = 2")),
        [
            "looser    rules: adds bo as a signer for acceptance of \"pay/**\"",
            "stricter  rules: acceptance of \"pay/**\" needs 2 to sign, not 1",
        ]
    );
}
