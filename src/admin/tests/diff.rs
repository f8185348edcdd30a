use crate::{
    admin::diff,
    policy_builders::{key, policy, retired, signer, time},
};

const DROPS_OBJECTIONS: &str = "looser    signers: ana's objections as qa with K1 stop counting, since the key is no \
    longer listed for that. A valid_until would keep them";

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
    let signers = [signer("ana", "qa", key(1)), signer("bo", "qa", key(2)), signer("cy", "risk", key(3))].concat();
    for (setting, forth, back) in [
        ("version = '2'", "neutral", "neutral"),
        ("integration = 'main'", "neutral", "neutral"),
        ("adopted_at = '1111111111111111111111111111111111111111'", "looser", "stricter"),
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
        ("thresholds = { ratification = 1 }", "looser", "stricter"),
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
            DROPS_OBJECTIONS,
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
        [
            DROPS_OBJECTIONS,
            "stricter  signers: ana is no longer listed as qa with K1; voids those signatures on landed work"
        ]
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

#[test]
fn edits_are_looser_than_a_change_which_is_looser_than_a_tree() {
    let binds = |what: &str| format!("acceptance_binds = '{what}'");
    assert_eq!(lines("", &binds("edits")), ["looser    acceptance_binds: from change to edits"]);
    assert!(lines(&binds("edits"), &binds("change"))[0].starts_with("stricter"));
    assert!(lines(&binds("edits"), &binds("tree"))[0].starts_with("stricter"));
    assert!(lines(&binds("tree"), &binds("edits"))[0].starts_with("looser"));
}

#[test]
fn the_spec_lane_is_graded_by_its_paths_and_phases() {
    let lane = "lanes = [{ kind = 'spec', paths = ['a'], phases = ['spec'] }]";
    assert_eq!(lines("", lane), ["looser    lanes: adds spec within \"a\" needing only spec"]);
    assert_eq!(
        lines(lane, &lane.replace("'a'", "'a', 'b'")),
        ["looser    lanes: adds \"b\" as a path of the spec lane"]
    );
    assert_eq!(
        lines(lane, &lane.replace("['spec']", "['spec', 'plan']")),
        ["stricter  lanes: adds plan as a phase of the spec lane"]
    );
}

const LOCKS: &str = "[[lanes]]\nname = 'locks'\npaths = ['lock/a', 'lock/b']\nmax_lines = 50\n\
    verify = ['build', 'test']\nreport = ['junit.xml']\nphases = ['acceptance']\n";

fn effects(old: &str, new: &str) -> String {
    lines(old, new).iter().map(|line| line.split(' ').next().unwrap()).collect::<Vec<_>>().join(" ")
}

#[test]
fn each_field_of_a_named_lane_is_graded_in_both_directions() {
    for (old, new, forth, back) in [
        (LOCKS, "", "stricter", "looser"),
        (", 'lock/b'", "", "stricter", "looser"),
        ("50", "51", "looser", "stricter"),
        ("max_lines = 50", "", "looser", "stricter"),
        (", 'test'", "", "looser", "stricter"),
        ("'test'", "'true'", "looser stricter", "looser stricter"),
        ("'build', 'test'", "'test', 'build'", "neutral", "neutral"),
        ("'junit.xml'", "", "looser", "stricter"),
        ("'acceptance'", "", "looser", "stricter"),
        ("'lock/a', 'lock/b'", "'lock/b', 'lock/a'", "", ""),
    ] {
        let changed = LOCKS.replace(old, new);
        assert_eq!([effects(LOCKS, &changed), effects(&changed, LOCKS)], [forth, back], "{old} to {new}");
    }
    assert!(lines(LOCKS, &LOCKS.replace(", 'test'", ""))[0].contains("voids the lane's evidence and acceptances"));
}

#[test]
fn moving_or_narrowing_a_lane_is_looser_if_a_laxer_one_then_takes_its_work() {
    let lax = LOCKS.replace("locks", "lax").replace("'acceptance'", "").replace("'lock/a', 'lock/b'", "'lock/**'");
    let (both, swapped) = (format!("{LOCKS}{lax}"), format!("{lax}{LOCKS}"));
    assert!(lines(&both, &swapped)[0].starts_with("looser    lanes: lax now comes before locks; voids"));
    assert_eq!(effects(&swapped, &both), "stricter");
    assert_eq!(lines(&both, &lax)[0], "looser    lanes: what no longer fits locks may take lax, which asks for less");
    assert_eq!(effects(&both, &both.replacen("50", "10", 1)), "looser stricter");

    let apart = |text: &str| text.replace("lock/**", "docs/**");
    assert_eq!(effects(&apart(&both), &apart(&swapped)), "neutral");
    assert_eq!(effects(&apart(&both), &apart(&lax)), "stricter");
}

#[test]
fn a_lane_edit_voids_what_it_moves_to_another_slug_and_a_successor_spares_landed_work() {
    let voids = |old: &str, new: &str| lines(old, new).iter().any(|line| line.contains("; voids"));
    let (wider, other) = (LOCKS.replace("50", "60"), LOCKS.replace("locks", "other"));
    assert!(voids(&wider, LOCKS) && !voids(LOCKS, &wider));
    assert!(voids(LOCKS, &LOCKS.replace(", 'lock/b'", "")));
    assert!(voids(LOCKS, &format!("{other}{LOCKS}")) && !voids(LOCKS, &format!("{LOCKS}{other}")));
    assert!(!voids(LOCKS, &format!("{}{LOCKS}", other.replace("lock/", "docs/"))));
    assert!(voids(&format!("{LOCKS}{other}"), &format!("{wider}{other}")));

    let admin = signer("ada", "admin", key(1));
    for edited in ["", &LOCKS.replace(", 'test'", "")] {
        assert!(lines(LOCKS, edited)[0].contains("landed"));
        assert!(!lines(&format!("{LOCKS}{admin}"), &format!("{edited}{admin}"))[0].contains("landed"));
    }
}

#[test]
fn more_ratifiers_are_stricter() {
    let signers = [signer("ana", "risk", key(1)), signer("bo", "risk", key(2))].concat();
    let [one, two] = [1, 2].map(|count| format!("thresholds = {{ ratification = {count} }}\n{signers}"));
    assert!(lines(&one, &two)[0].starts_with("stricter  thresholds: from ratification by 1 to ratification by 2"));
    assert!(lines(&two, &one)[0].starts_with("looser"));
}

#[test]
fn it_says_what_an_admin_can_do_and_that_a_successor_leaves_landed_work_alone() {
    let (ada, bob, ana) = (signer("ada", "admin", key(1)), signer("bob", "admin", key(2)), signer("ana", "qa", key(3)));
    assert_eq!(
        lines(&format!("{ada}{ana}"), &format!("previous = '{}'\n{bob}", "0".repeat(64))),
        [
            "looser    signers: bob becomes an admin with K2, and so can help to change any rule",
            "stricter  signers: ada is no longer an admin with K1. The versions that it signed stand",
            "stricter  signers: ana can no longer sign as qa with K3; voids those signatures on open work",
        ]
    );
    assert_eq!(
        lines(&format!("{ada}{bob}"), &format!("[thresholds]\npolicy = 2\n{ada}{bob}")),
        ["stricter  thresholds: later versions of the policy need 2 of the admins to sign, not 1"]
    );
}

#[test]
fn a_first_good_until_spares_records_and_a_second_of_the_same_key_narrows_that() {
    let revoked = |commits: &[u8]| {
        let key = key(1).fingerprint();
        let entry = |n: &u8| format!("{{ key = '{key}', commit = '{0:040}', ledger = ['{0:040}'] }},", n);
        format!("revoked_keys = ['{key}']\ngood_until = [{}]\n", String::from_iter(commits.iter().map(entry)))
    };
    let effects = |old, new| -> Vec<String> {
        lines(&revoked(old), &revoked(new)).iter().map(|line| line.split(' ').next().unwrap().into()).collect()
    };
    assert_eq!(effects(&[], &[1]), ["looser"]);
    assert_eq!(effects(&[1], &[1, 2]), ["stricter"]);
    assert_eq!(effects(&[1, 2], &[1]), ["looser"]);
    assert_eq!(effects(&[1], &[2]), ["looser", "stricter"]);
}
