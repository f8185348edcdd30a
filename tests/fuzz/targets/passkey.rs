//! The input is an assertion, and then damage to the SSH signature that the assertion becomes.
//!
//! Nearly any pair of integers is some key's signature, so the whole verifier is reached without a private key.
#![no_main]

use std::sync::LazyLock;

use base64::{
    Engine,
    engine::general_purpose::{STANDARD, URL_SAFE_NO_PAD},
};
use countersign::{
    names::{Digest, Origin},
    record::{Assertion, Draft, NAMESPACE, Sealed, Withdrawal, plain_envelope},
};
use serde_json::{Value, json};

static DRAFT: LazyLock<Draft> = LazyLock::new(|| {
    let claims = json!({
        "repository": "example/shop", "delivery": "reset", "phase": "spec", "identity": "qa@example.com",
        "signedAt": "2020-01-01T00:00:00Z", "reason": "No", "nonce": Digest::of(""),
    });
    Draft::new(&serde_json::from_value::<Withdrawal>(claims).unwrap()).unwrap()
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| run(bytes));

fn run(bytes: &[u8]) {
    let parts: Vec<&[u8]> = bytes.splitn(4, |byte| *byte == b'|').collect();
    let [signature, flags_and_more, client_data_tail, damage] = parts[..] else { return };
    let origin: Origin = "https://sign.example.com".parse().unwrap();
    let host = Digest::of(origin.host()).to_string();
    let host = (0..64).step_by(2).map(|at| u8::from_str_radix(&host[at..at + 2], 16).unwrap());
    let challenge = URL_SAFE_NO_PAD.encode(DRAFT.passkey_challenge());
    let start = format!(r#"{{"type":"webauthn.get","challenge":"{challenge}","origin":"{origin}""#);
    let assertion = Assertion {
        authenticator_data: host.chain(flags_and_more.iter().copied()).collect(),
        client_data: [start.as_bytes(), client_data_tail].concat(),
        signature: signature.into(),
    };
    for key in assertion.signers(&origin, NAMESPACE, &DRAFT.message()).unwrap_or_default() {
        assert_eq!(flags_and_more[0] & 0x45, 0x05, "unsound flags were accepted");
        let sealed = DRAFT.clone().seal_with_passkey(&assertion, &key, &origin).expect("a recovered key verifies");
        assert_eq!(plain_envelope(&sealed.bytes, sealed.id, Some(&key.fingerprint())), Some(sealed.bytes.clone()));

        let mut envelope: Value = serde_json::from_slice(&sealed.bytes).unwrap();
        let blob = damaged(&unarmor(&envelope["signatures"][0]["sig"]), damage);
        envelope["signatures"][0]["sig"] = armor(&blob).into();
        if Sealed::read("", envelope.to_string().into()).is_ok_and(|read| read.signers == sealed.signers) {
            let holds = |part: &[u8]| blob.windows(part.len()).any(|window| window == part);
            assert!(holds(&assertion.client_data) && holds(&flags_and_more[..5]), "what was signed has changed");
        }
    }
}

/// Each four bytes of `damage` are a place, a count of bytes to take out there, and a byte to put in.
fn damaged(blob: &[u8], damage: &[u8]) -> Vec<u8> {
    let mut blob = blob.to_vec();
    for &[high, low, count, byte] in damage.as_chunks().0 {
        let at = usize::from(u16::from_be_bytes([high, low])) % (blob.len() + 1);
        blob.splice(at..blob.len().min(at + usize::from(count)), [byte]);
    }
    blob
}

fn unarmor(sig: &Value) -> Vec<u8> {
    let pem = String::from_utf8(STANDARD.decode(sig.as_str().unwrap()).unwrap()).unwrap();
    STANDARD.decode(pem.lines().filter(|line| !line.starts_with('-')).collect::<String>()).unwrap()
}

fn armor(blob: &[u8]) -> String {
    let base64 = STANDARD.encode(blob);
    let lines: Vec<_> = base64.as_bytes().chunks(70).map(String::from_utf8_lossy).collect();
    STANDARD.encode(format!("-----BEGIN SSH SIGNATURE-----\n{}\n-----END SSH SIGNATURE-----\n", lines.join("\n")))
}
