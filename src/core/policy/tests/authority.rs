use super::{key, policy, retired, signer, time, token};
use crate::{
    names::Role::{self, Ci, Engineering, Product, Qa, Release},
    policy::{Credential, Key, Policy},
};

fn answer(policy: &Policy, key: &Key, roles: &[Role], at: &str) -> String {
    let fingerprint = key.fingerprint().to_string();
    match policy.authorize(Credential::Key(key), roles, time(at)) {
        Ok(identity) => identity.to_string(),
        Err(refusal) => refusal.to_string().replace(&fingerprint, "K"),
    }
}

#[test]
fn a_key_signs_in_the_roles_of_its_own_entry_only() {
    let policy = policy(&[signer("Ana", "qa product", key(1)), signer("ana", "release", key(2))].concat());
    assert_eq!(answer(&policy, &key(1), &[Qa], "2030-01-01"), "ana");
    assert_eq!(answer(&policy, &key(2), &[Ci, Release], "2030-01-01"), "ana");
    assert_eq!(
        answer(&policy, &key(1), &[Release, Ci], "2030-01-01"),
        "the key K of ana is enrolled for product and qa, but this needs the role release or ci"
    );
    assert!(policy.authorize(Credential::Key(&key(1)), &[], time("2030-01-01")).is_err());
}

#[test]
fn only_the_very_key_is_enrolled() {
    let policy = policy(&signer("ana", "qa", key(1)));
    assert_eq!(policy.enrolled(&key(1)).unwrap().identity.as_str(), "ana");
    for stranger in [key(2), token(1)] {
        assert_eq!(policy.enrolled(&stranger), None);
        assert_eq!(answer(&policy, &stranger, &[Qa], "2030-01-01"), "the key K is not enrolled in the policy");
    }
}

#[test]
fn a_key_lapses_at_the_stated_second() {
    let policy =
        policy(&format!("{}valid_until = 2031-01-01\n{}", signer("ana", "qa", key(1)), retired(&key(2), "2030-01-01")));
    assert_eq!(answer(&policy, &key(2), &[Qa], "2029-12-31T23:59:59Z"), "ana");
    assert_eq!(answer(&policy, &key(2), &[Qa], "2030-01-01"), "the key K of ana lapsed at 2030-01-01T00:00:00Z");
    assert_eq!(answer(&policy, &key(1), &[Qa], "2030-12-31T23:59:59Z"), "ana");
    assert_eq!(answer(&policy, &key(1), &[Qa], "2031-01-01"), "the key K of ana lapsed at 2031-01-01T00:00:00Z");
    assert!(policy.enrolled(&key(2)).is_some());
}

#[test]
fn a_retired_key_ends_with_its_entry_at_the_latest() {
    let entry = format!("{}{}", signer("ana", "qa", key(1)), retired(&key(2), "2035-01-01"));
    assert_eq!(answer(&policy(&entry), &key(2), &[Qa], "2032-01-01"), "ana");
    let leaver = policy(&format!("{entry}valid_until = 2031-01-01\n"));
    assert_eq!(answer(&leaver, &key(2), &[Qa], "2032-01-01"), "the key K of ana lapsed at 2031-01-01T00:00:00Z");
}

#[test]
fn a_revoked_key_never_counted() {
    let revoked = format!("revoked_keys = ['{}', '{}']\n", key(1).fingerprint(), key(3).fingerprint());
    let policy = policy(&[revoked, signer("ana", "qa", key(1)), signer("ana", "qa", key(2))].concat());
    assert_eq!(answer(&policy, &key(2), &[Qa], "1999-01-01"), "ana");
    assert_eq!(answer(&policy, &key(1), &[Qa], "1999-01-01"), "the key K of ana is revoked");
    assert_eq!(answer(&policy, &key(3), &[Qa], "1999-01-01"), "the key K is revoked");
    assert!(policy.enrolled(&key(1)).is_some());
}

#[test]
fn hardware_keys_are_required_of_people_only() {
    let signers = [signer("ana", "qa", key(1)), signer("bo", "qa", token(2)), signer("ci", "ci", key(3))].concat();
    assert_eq!(answer(&policy(&signers), &key(1), &[Qa], "2030-01-01"), "ana");
    let strict = policy(&format!("require_hardware_keys = true\n{signers}"));
    assert_eq!(
        answer(&strict, &key(1), &[Qa], "2030-01-01"),
        "the key K of ana is not a hardware (sk-) key, which the policy requires of people"
    );
    assert_eq!(answer(&strict, &token(2), &[Qa], "2030-01-01"), "bo");
    assert_eq!(answer(&strict, &key(3), &[Release, Ci], "2030-01-01"), "ci");
}

#[test]
fn holders_are_the_distinct_identities_that_authorize_admits() {
    let parts = [
        format!("revoked_keys = ['{}']\n", key(4).fingerprint()),
        signer("zoe", "qa", key(1)),
        signer("ana", "qa", key(2)),
        signer("zoe", "qa", key(3)),
        signer("revoked", "qa", key(4)),
        signer("pat", "product", key(5)),
        signer("left", "qa", key(6)) + "valid_until = 2030-01-01\n",
    ];
    let policy = policy(&parts.concat());
    let holders = |role, at| policy.holders(role, time(at)).iter().map(|name| name.as_str()).collect::<Vec<_>>();
    assert_eq!(holders(Qa, "2029-01-01"), ["ana", "left", "zoe"]);
    assert_eq!(holders(Qa, "2030-01-01"), ["ana", "zoe"]);
    assert_eq!(holders(Product, "2030-01-01"), ["pat"]);
    assert!(holders(Engineering, "2030-01-01").is_empty());
}
