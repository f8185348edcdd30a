//! From what a browser returns to a login, or to a record.

use base64::{Engine, engine::general_purpose::STANDARD};
use countersign::{
    names::{Origin, Timestamp},
    policy::{Key, Policy, Unauthorized},
    record::{Assertion, Draft, LOGIN_NAMESPACE, NAMESPACE, Sealed, Withdrawal, passkey_challenge},
};
use serde_json::json;

use super::*;

fn origin() -> Origin {
    ORIGIN.parse().unwrap()
}

fn key_of(passkey: &Passkey) -> Key {
    passkey.public_key().parse().unwrap()
}

fn draft(reason: usize) -> Draft {
    let claims = json!({
        "repository": "example/shop", "delivery": SLUG, "phase": "spec", "identity": "qa@example.com",
        "signedAt": "2020-01-01T00:00:00Z", "reason": reason.to_string(), "nonce": "0".repeat(64),
    });
    Draft::new(&serde_json::from_value::<Withdrawal>(claims).unwrap()).unwrap()
}

fn seal(draft: Draft, assertion: &Assertion, signer: &Passkey) -> Option<Envelope> {
    let sealed = draft.seal_with_passkey(assertion, &key_of(signer), &origin()).ok()?;
    assert_eq!(sealed.signers, [key_of(signer)]);
    Some(Envelope::parse(str::from_utf8(&sealed.bytes).unwrap()))
}

#[test]
fn a_browsers_public_key_is_an_ssh_key_of_its_host() {
    let key = Key::of_passkey(&passkey().spki(), &origin()).unwrap();
    assert_eq!((key.to_string(), key.is_passkey()), (passkey().public_key(), true));
    assert!(!Token::Ecdsa.public_key().parse::<Key>().unwrap().is_passkey());

    let ed25519 = [STANDARD.decode("MCowBQYDK2VwAyEA").unwrap(), vec![9; 32]].concat();
    let (spki, mut off_curve) = (passkey().spki(), passkey().spki());
    off_curve[90] ^= 1;
    for bad in [&ed25519[..], &off_curve, &spki[..90], &[&spki[..], &[0]].concat(), &[]] {
        assert!(Key::of_passkey(bad, &origin()).unwrap_err().to_string().contains("ES256"));
    }
}

#[test]
fn an_assertion_holds_for_one_origin_namespace_and_message() {
    let assert_by = |signer: Passkey| signer.assert(&passkey_challenge(LOGIN_NAMESPACE, b"nonce"));
    let login = assert_by(passkey());
    assert!(login.signers(&origin(), LOGIN_NAMESPACE, b"nonce").unwrap().contains(&key_of(&passkey())));
    assert!(!login.may_be_synced() && assert_by(flagged(SOUND | Passkey::SYNCABLE)).may_be_synced());

    let created = String::from_utf8(login.client_data.clone()).unwrap().replace(".get", ".create");
    for (assertion, namespace, message, cause) in [
        (login.clone(), NAMESPACE, "nonce", "differs"),
        (login.clone(), LOGIN_NAMESPACE, "other", "differs"),
        (assert_by(Passkey { origin: format!("{ORIGIN}:1"), ..passkey() }), LOGIN_NAMESPACE, "nonce", "not sign at"),
        (assert_by(Passkey { rp_id: "example.com".into(), ..passkey() }), LOGIN_NAMESPACE, "nonce", "another host"),
        (assert_by(flagged(Passkey::PRESENT)), LOGIN_NAMESPACE, "nonce", "did not check its user"),
        (Assertion { client_data: created.into(), ..login.clone() }, LOGIN_NAMESPACE, "nonce", "client data"),
        (Assertion { signature: vec![0x30, 0], ..login.clone() }, LOGIN_NAMESPACE, "nonce", "not a WebAuthn"),
        (Assertion { authenticator_data: vec![0; 36], ..login.clone() }, LOGIN_NAMESPACE, "nonce", "not a WebAuthn"),
    ] {
        let refusal = assertion.signers(&origin(), namespace, message.as_bytes()).unwrap_err().to_string();
        assert!(refusal.contains(cause), "{cause}: {refusal}");
    }
}

#[test]
fn a_draft_is_sealed_only_by_its_own_challenge_and_signer() {
    let assertion = passkey().assert(&draft(0).passkey_challenge());
    assert!(seal(draft(0), &assertion, &passkey()).is_some());
    assert!(seal(draft(1), &assertion, &passkey()).is_none());
    assert!(seal(draft(0), &assertion, &Passkey::new(2, ORIGIN)).is_none());
    let login = passkey().assert(&passkey_challenge(LOGIN_NAMESPACE, &draft(0).message()));
    assert!(seal(draft(0), &login, &passkey()).is_none());
}

#[test]
fn an_integer_may_be_short() {
    let project = Project::new().after(|it| it.write("../passkey.pub", passkey().public_key()));
    let assertions = (0..10_000).map(|counter| Passkey { counter, ..passkey() }.assert(&draft(0).passkey_challenge()));
    // In DER the fourth byte is the length of r, and s has what is left after six bytes of tags and lengths.
    let lengths =
        |it: &Assertion| [usize::from(it.signature[3]), it.signature.len() - 6 - usize::from(it.signature[3])];
    for which in 0..2 {
        let short = assertions.clone().find(|assertion| lengths(assertion)[which] < 32).unwrap();
        assert!(short.signers(&origin(), NAMESPACE, &draft(0).message()).unwrap().contains(&key_of(&passkey())));
        project.verify_by_hand(&seal(draft(0), &short, &passkey()).unwrap(), "passkey").passes();
    }
}

#[test]
fn who_may_log_in() {
    let now: Timestamp = "2030-01-01".parse().unwrap();
    let log_in = |settings: &str, entry: &str, signer: &Passkey, may_be_synced| {
        let entry = format!("[[signers]]\nidentity = 'ana'\npublic_key = '{}'\n{entry}", passkey().public_key());
        let policy = Policy::parse(format!("schema = 1\nrepository = 'a'\n{settings}\n{entry}").as_bytes()).unwrap();
        policy.log_in(&key_of(signer), may_be_synced, now).map(|signer| signer.identity.to_string())
    };
    let (qa, hardware) = ("roles = ['qa']", format!("{TABLE}\nrequire_hardware_keys = true"));
    let only_qa = TABLE.replace(" }", ", roles = ['qa'] }");
    for (settings, entry) in
        [(TABLE, "roles = ['reader']"), (TABLE, "roles = ['engineering']"), (&only_qa, qa), (&hardware, qa)]
    {
        assert_eq!(log_in(settings, entry, &passkey(), false).unwrap(), "ana");
    }
    assert!(log_in(TABLE, qa, &passkey(), true).is_ok());

    let refusal = |settings: &str, entry: &str| log_in(settings, entry, &passkey(), true).unwrap_err();
    let revoked = format!("{TABLE}\nrevoked_keys = ['{}']", key_of(&passkey()).fingerprint());
    assert!(matches!(refusal(&revoked, qa), Unauthorized::Revoked { .. }));
    assert!(matches!(refusal(TABLE, "roles = ['qa']\nvalid_until = 2030-01-01"), Unauthorized::Lapsed { .. }));
    assert!(matches!(refusal(&hardware, qa), Unauthorized::Synced { .. }));
    assert!(matches!(refusal("", qa), Unauthorized::NoPasskeys { .. }));
    assert!(matches!(refusal(&TABLE.replace("sign.", ""), qa), Unauthorized::OtherHost { .. }));
    assert!(matches!(refusal(&only_qa, "roles = ['reader']"), Unauthorized::PasskeyRole { .. }));
    assert!(matches!(refusal(TABLE, "roles = ['ci']"), Unauthorized::PasskeyRole { .. }));
    assert!(matches!(log_in(TABLE, qa, &Passkey::new(2, ORIGIN), false), Err(Unauthorized::NotEnrolled { .. })));
}

/// Whatever is sealed is the blob that the specifications give, OpenSSH verifies it, and no change of one bit survives.
#[test]
fn random_assertions_agree_with_openssh() {
    let project = Project::new();
    for seed in seeds(60) {
        let mut dice = Dice::new(seed);
        let mut flags = u8::try_from(dice.below(256)).unwrap();
        if !dice.one_in(3) {
            flags = flags & !Passkey::ATTESTED | SOUND | Passkey::SYNCABLE;
        }
        let has = |flag: u8| flags & flag != 0;
        let length = if has(Passkey::EXTENDED) == dice.one_in(8) { 0 } else { 1 + dice.below(90) };
        let signer = Passkey {
            flags,
            extensions: vec![0xa0; length],
            counter: u32::try_from(dice.below(1 << 31)).unwrap(),
            high_s: dice.one_in(2),
            ..Passkey::new(u8::try_from(dice.below(256)).unwrap(), ORIGIN)
        };
        let is_sound = flags & (SOUND | Passkey::ATTESTED) == SOUND
            && has(Passkey::EXTENDED) == (length > 0)
            && (has(Passkey::SYNCABLE) || !has(Passkey::SYNCED));

        let assertion = signer.assert(&draft(seed).passkey_challenge());
        let signers = assertion.signers(&origin(), NAMESPACE, &draft(seed).message());
        let sealed = seal(draft(seed), &assertion, &signer);
        let is_recovered = signers.is_ok_and(|keys| keys.contains(&key_of(&signer)));
        assert_eq!([is_recovered, sealed.is_some()], [is_sound; 2], "seed {seed}");
        let Some(record) = sealed else { continue };
        assert_eq!(record.signature, signer.sign(&record.payload).signature, "seed {seed}");
        project.write("../passkey.pub", signer.public_key());
        project.verify_by_hand(&record, "passkey").passes();

        let blob = unarmor(record.signature.as_ref().unwrap());
        let opens = |blob: &[u8]| {
            Sealed::read("", Envelope { signature: Some(pem(blob)), ..record.clone() }.text().into()).is_ok()
        };
        assert!(opens(&blob));
        for _ in 0..20 {
            let (mut changed, at) = (blob.clone(), dice.below(blob.len()));
            changed[at] ^= 1 << dice.below(8);
            assert!(!opens(&changed) && !opens(&blob[..at]), "seed {seed}, byte {at}");
        }
        assert!(!opens(&[&blob[..], &[0]].concat()), "seed {seed}");
    }
}

fn unarmor(pem: &str) -> Vec<u8> {
    STANDARD.decode(pem.lines().filter(|line| !line.starts_with('-')).collect::<String>()).unwrap()
}
