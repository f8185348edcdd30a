//! Makers of records, shared with the gate's tests.

mod envelope;
mod forge;
mod signature;
mod statement;
mod vectors;

use base64::{Engine, engine::general_purpose::STANDARD};
use serde_json::{Value, json};
use ssh_key::{HashAlg, LineEnding, PrivateKey, SshSig, private::Ed25519Keypair};

use super::*;
use crate::policy::tests::{key, time};

/// Signs with the private half of [`key`].
fn sign(seed: u8, namespace: &str, message: &[u8]) -> SshSig {
    PrivateKey::from(Ed25519Keypair::from_seed(&[seed; 32])).sign(namespace, HashAlg::Sha512, message).unwrap()
}

pub fn seal(claims: &impl Claims, seed: Option<u8>) -> Sealed {
    let draft = Draft::new(claims).unwrap();
    let signature = seed.map(|seed| sign(seed, NAMESPACE, &draft.message()));
    draft.seal(signature.as_ref()).unwrap()
}

fn altered(envelope: &[u8], alter: impl FnOnce(&mut Value)) -> Vec<u8> {
    let mut value = serde_json::from_slice(envelope).unwrap();
    alter(&mut value);
    serde_json::to_vec(&value).unwrap()
}

pub fn stripped(envelope: &[u8]) -> Vec<u8> {
    altered(envelope, |envelope| envelope["signatures"] = json!([]))
}

/// The envelope with one more signature, ahead of its own.
pub fn cosigned(envelope: &[u8], seed: u8) -> Vec<u8> {
    let signature = entry(&sign(seed, NAMESPACE, &message(&payload(envelope))));
    altered(envelope, |envelope| envelope["signatures"].as_array_mut().unwrap().insert(0, signature))
}

/// The payload and the keys that signed it.
pub fn signed_content(envelope: &[u8]) -> (Vec<u8>, Vec<Key>) {
    let (payload, signatures) = super::envelope::open(envelope).unwrap();
    (payload, signatures.keys)
}

fn payload(envelope: &[u8]) -> String {
    String::from_utf8(signed_content(envelope).0).unwrap()
}

fn message(payload: &str) -> Vec<u8> {
    format!("DSSEv1 28 application/vnd.in-toto+json {} {payload}", payload.len()).into()
}

fn entry(signature: &SshSig) -> Value {
    json!({ "sig": STANDARD.encode(signature.to_pem(LineEnding::LF).unwrap()) })
}

fn envelope_of(payload: &str, signatures: &[Value]) -> Vec<u8> {
    let payload = STANDARD.encode(payload);
    json!({ "payload": payload, "payloadType": "application/vnd.in-toto+json", "signatures": signatures })
        .to_string()
        .into()
}

fn withdrawal() -> Withdrawal {
    Withdrawal {
        repository: "example/shop".into(),
        delivery: "reset".parse().unwrap(),
        phase: "spec".parse().unwrap(),
        identity: "ana@example.com".parse().unwrap(),
        signed_at: time("2030-01-01"),
        // Its base64 differs between the two alphabets.
        reason: "Why??????".into(),
        tips: Vec::new(),
        nonce: Digest::of("nonce"),
    }
}

/// The keys that signed an envelope.
fn signers(envelope: &[u8]) -> Result<Vec<Key>, Defect> {
    let AnyRecord::Withdrawal(record) = AnyRecord::open("record.json", envelope)? else { panic!("another kind") };
    Ok(record.verified().map_or_else(Vec::new, |verified| verified.keys().to_vec()))
}

#[track_caller]
fn assert_refused(envelope: &[u8], cause: &str) {
    let defect = AnyRecord::open("record.json", envelope).unwrap_err().to_string();
    assert!(defect.contains(cause), "{defect}");
}
