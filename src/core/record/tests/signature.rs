//! Signatures made in software. Those of `ssh-keygen`, ECDSA and RSA among them, are in the vectors.

use ed25519_dalek::{Signer, SigningKey, Verifier};
use sha2::{Digest as _, Sha256, Sha512};
use ssh_key::{
    Algorithm, Signature,
    public::{EcdsaPublicKey, Ed25519PublicKey, KeyData, SkEcdsaSha2NistP256, SkEd25519},
};

use super::*;
use crate::{policy::tests::token, record::signature::AnySignature};

const MESSAGE: &[u8] = b"message";
const TOUCHED: u8 = 0x01;
const PIN_ONLY: u8 = 0x04;

fn verify(armored: &[u8], message: &[u8]) -> Result<Key, Malformed> {
    AnySignature::parse(armored)?.verify(message).map(|(key, _)| key)
}

fn signed_data() -> Vec<u8> {
    SshSig::signed_data(NAMESPACE, HashAlg::Sha512, MESSAGE).unwrap()
}

fn armored(key: impl Into<KeyData>, algorithm: Algorithm, bytes: &[u8]) -> Vec<u8> {
    let signature = SshSig::new(key.into(), NAMESPACE, HashAlg::Sha512, Signature::new(algorithm, bytes).unwrap());
    signature.unwrap().to_pem(LineEnding::LF).unwrap().into()
}

/// A token signs with the flags `signed`, and the signature then claims the flags `claimed`.
fn by_token(sign: impl Fn(&[u8]) -> Vec<u8>, signed: u8, claimed: u8) -> Vec<u8> {
    let data = [&Sha256::digest("ssh:")[..], &[signed, 0, 0, 0, 7], &Sha256::digest(signed_data())].concat();
    [sign(&data), vec![claimed, 0, 0, 0, 7]].concat()
}

fn ed25519_token(signed: u8, claimed: u8) -> Vec<u8> {
    let sign = |data: &[u8]| SigningKey::from_bytes(&[1; 32]).sign(data).to_bytes().to_vec();
    armored(token(1).data().clone(), Algorithm::SkEd25519, &by_token(sign, signed, claimed))
}

fn ecdsa_token(signed: u8, claimed: u8) -> Vec<u8> {
    let secret = p256::ecdsa::SigningKey::from_slice(&[1; 32]).unwrap();
    let sign = |data: &[u8]| {
        let signature: p256::ecdsa::Signature = secret.sign(data);
        Signature::try_from(signature).unwrap().as_bytes().to_vec()
    };
    let EcdsaPublicKey::NistP256(point) = (*secret.verifying_key()).into() else { panic!() };
    armored(SkEcdsaSha2NistP256::new(point, "ssh:"), Algorithm::SkEcdsaSha2NistP256, &by_token(sign, signed, claimed))
}

#[track_caller]
fn assert_invalid(armored: &[u8], message: &[u8], cause: &str) {
    let refusal = verify(armored, message).unwrap_err();
    assert!(refusal.to_string().contains(cause), "{refusal}");
}

#[test]
fn a_signature_holds_for_one_message_in_one_namespace() {
    let pem = |namespace| sign(1, namespace, MESSAGE).to_pem(LineEnding::LF).unwrap().into_bytes();
    assert_eq!(verify(&pem(NAMESPACE), MESSAGE), Ok(key(1)));
    assert_invalid(&pem(NAMESPACE), b"other", "differs");
    assert_invalid(&pem("git"), MESSAGE, "namespace \"git\"");
    assert_invalid(b"junk", MESSAGE, "not an SSH signature");
}

#[test]
fn a_hardware_key_must_have_been_touched() {
    for token in [ed25519_token, ecdsa_token] {
        let touched = token(TOUCHED | PIN_ONLY, TOUCHED | PIN_ONLY);
        assert!(verify(&touched, MESSAGE).unwrap().is_hardware());
        assert_invalid(&touched, b"other", "differs");
        assert_invalid(&token(PIN_ONLY, PIN_ONLY), MESSAGE, "not touched");
        assert_invalid(&token(0, TOUCHED), MESSAGE, "differs");
    }
}

#[test]
fn the_algorithm_is_the_keys_own() {
    let plain = sign(1, NAMESPACE, MESSAGE);
    let as_token = armored(token(1).data().clone(), Algorithm::Ed25519, plain.signature_bytes());
    assert_invalid(&as_token, MESSAGE, "not an accepted algorithm");
}

#[test]
fn anyone_could_sign_for_a_small_order_key() {
    let mut neutral = [0; 32];
    neutral[0] = 1;
    let forged = [neutral, [0; 32]].concat();
    assert_invalid(&armored(Ed25519PublicKey(neutral), Algorithm::Ed25519, &forged), MESSAGE, "small-order");
    let as_token = SkEd25519::new(Ed25519PublicKey(neutral), "ssh:");
    let forged = [forged, vec![TOUCHED, 0, 0, 0, 0]].concat();
    assert_invalid(&armored(as_token, Algorithm::SkEd25519, &forged), MESSAGE, "small-order");
}

#[test]
fn ed25519_is_verified_strictly() {
    // With the neutral point as R, s = k * a satisfies the plain equation.
    let secret = SigningKey::from_bytes(&[1; 32]);
    let (public, scalar) = (secret.verifying_key(), secret.to_scalar());
    let mut neutral = [0; 32];
    neutral[0] = 1;
    let hash = Sha512::digest([&neutral[..], public.as_bytes(), &signed_data()].concat());
    let product = hash.iter().rev().flat_map(|byte| (0..8).rev().map(move |bit| byte >> bit & 1));
    let zero = scalar + -scalar;
    let product = product.fold(zero, |sum, bit| if bit == 1 { sum + sum + scalar } else { sum + sum });
    let lax = ed25519_dalek::Signature::from_components(neutral, product.to_bytes());
    assert!(public.verify(&signed_data(), &lax).is_ok());
    assert_invalid(&armored(key(1).data().clone(), Algorithm::Ed25519, &lax.to_bytes()), MESSAGE, "differs");
}
