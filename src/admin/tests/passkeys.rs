use ssh_key::public::{EcdsaPublicKey, KeyData, SkEcdsaSha2NistP256};

use crate::{
    admin::{advice, diff, enroll, rotate},
    names::Role,
    policy::Key,
    policy_builders::{HEAD, key, policy, signer, time},
};

const TABLE: &str = "[passkeys]\norigin = 'https://sign.example.com'\n";

fn passkey(host: &str) -> Key {
    let secret = p256::ecdsa::SigningKey::from_slice(&[1; 32]).unwrap();
    let EcdsaPublicKey::NistP256(point) = (*secret.verifying_key()).into() else { panic!() };
    KeyData::from(SkEcdsaSha2NistP256::new(point, host)).try_into().unwrap()
}

fn changes(old: &str, new: &str) -> Vec<String> {
    diff(&policy(old), &policy(new), time("2030-01-01")).iter().map(ToString::to_string).collect()
}

#[test]
fn a_passkey_is_enrolled_only_for_a_person_and_at_the_policys_host() {
    let (ana, ours) = ("ana".parse().unwrap(), passkey("sign.example.com"));
    let (bare, with_table) = (format!("{HEAD}{}", signer("ana", "qa", key(1))), format!("{HEAD}{TABLE}"));
    assert!(enroll(&with_table, &ana, &[Role::Qa], &ours).unwrap().contains(&ours.to_string()));
    assert!(rotate(&format!("{bare}{TABLE}"), &ana, &ours, None, time("2030-01-01")).is_ok());

    let refusal = |text: &str, role, key: &Key| enroll(text, &ana, &[role], key).unwrap_err().to_string();
    assert!(refusal(&bare, Role::Qa, &ours).contains("first add a [passkeys] table"));
    assert!(refusal(&with_table, Role::Qa, &passkey("example.com")).contains("not made at https://sign.example.com"));
    assert!(refusal(&with_table, Role::Ci, &ours).contains("only a person"));
    assert!(rotate(&bare, &ana, &ours, None, time("2030-01-01")).unwrap_err().to_string().contains("[passkeys]"));
}

#[test]
fn each_change_to_the_table_is_marked() {
    let voids = "; voids those signatures, landed work included";
    assert!(changes("", TABLE).contains(&"looser    passkeys: adds passkeys at https://sign.example.com".into()));
    assert!(changes("", TABLE).iter().all(|line| line.starts_with("looser")));
    assert!(changes(TABLE, "").iter().all(|line| line.starts_with("stricter")));
    assert_eq!(changes(TABLE, &format!("{TABLE}roles = ['READER', 'risk', 'QA', 'product', 'qa']")), [""; 0]);
    assert_eq!(
        changes(&format!("{TABLE}roles = ['qa']"), &format!("{TABLE}roles = ['admin']").replace(".com", ".com:444")),
        [
            "looser    passkeys: adds passkeys at https://sign.example.com:444".into(),
            "looser    passkeys: adds passkeys for admin".into(),
            format!("stricter  passkeys: removes passkeys at https://sign.example.com{voids}"),
            format!("stricter  passkeys: removes passkeys for qa{voids}"),
        ]
    );
    let hardware = changes(TABLE, &format!("require_hardware_keys = true\n{TABLE}"));
    assert_eq!(hardware[1], format!("stricter  passkeys: removes passkeys that can be synced{voids}"));
}

#[test]
fn deleting_one_of_a_persons_keys_is_said_to_drop_its_withdrawals() {
    let (kept, old) = (signer("ana", "qa", key(1)), signer("ana", "qa", passkey("sign.example.com")));
    let drops = |new: &str| {
        let lines = changes(&format!("{TABLE}{kept}{old}"), new);
        lines.iter().any(|line| line.starts_with("looser") && line.contains("ana's withdrawals"))
    };
    assert!(drops(&kept));
    assert!(!drops(&format!("{kept}{old}")) && !drops(""));
    assert!(!drops(&format!("revoked_keys = ['{}']\n{kept}", passkey("sign.example.com").fingerprint())));
}

#[test]
fn advice_names_passkeys_that_do_not_count_and_trust_that_is_too_wide() {
    let team = [("ci", "ci", 1), ("pat", "product", 2), ("eve", "engineering", 3), ("quinn", "qa", 4)];
    let team = team.map(|(name, role, seed)| signer(name, role, key(seed))).concat();
    let notes = |settings: &str, roles: &str| {
        let ana = signer("ana", roles, passkey("sign.example.com"));
        advice(&policy(&format!("{settings}\n{team}{ana}")), time("2030-01-01"))
    };
    assert_eq!(notes(TABLE, "qa risk reader"), [""; 0]);
    for (settings, roles, expected) in [
        (String::new(), "qa", "has no [passkeys] table"),
        (TABLE.replace("sign.", "desk."), "qa", "is not a passkey of https://desk.example.com"),
        (TABLE.into(), "qa engineering", "cannot sign as engineering"),
        (format!("{TABLE}roles = ['qa', 'admin']"), "qa", "passkeys count for admin"),
        (format!("{TABLE}roles = ['qa', 'engineering']"), "qa", "passkeys count for engineering"),
        (format!("thresholds.ratification = 1\n{TABLE}"), "risk", "ratification threshold of 1 is out of reach"),
    ] {
        let notes = notes(&settings, roles);
        assert!(matches!(&notes[..], [note] if note.contains(expected)), "{expected}: {notes:?}");
    }
    assert!(notes("passkeys.origin = 'http://localhost:8080'", "qa").concat().contains("only for a trial"));
}
