//! SSHSIG verification. It is stricter than `ssh-keygen -Y verify` in three ways: weak keys are refused, Ed25519 is
//! verified strictly, and a hardware key must have been touched.

use ed25519_dalek::{Signature, VerifyingKey};
use sha2::{Digest, Sha256};
use ssh_key::{
    Algorithm, PublicKey, SshSig,
    public::{Ed25519PublicKey, KeyData},
};

use super::NAMESPACE;
use crate::policy::Key;

/// A FIDO signature ends in a flags byte and a four-byte counter (OpenSSH's PROTOCOL.u2f).
type FidoTrailer = [u8; 5];
const USER_PRESENT: u8 = 0x01;
const MISMATCH: &str = "the content differs from what was signed";

/// Returns the key that signed `message`.
pub(super) fn verify(armored: &[u8], message: &[u8]) -> Result<Key, String> {
    let signature = SshSig::from_pem(armored).map_err(|error| format!("it is not an SSH signature: {error}"))?;
    if signature.namespace() != NAMESPACE {
        return Err(format!("it was made in namespace {:?}, not {NAMESPACE:?}", signature.namespace()));
    }
    // OpenSSH verifies as if this field were empty, so it would refuse a signature that covers anything else.
    if !signature.reserved().is_empty() {
        return Err("its reserved field is not empty".into());
    }
    let key = Key::try_from(signature.public_key().clone()).map_err(|invalid| invalid.to_string())?;
    let signed = || SshSig::signed_data(NAMESPACE, signature.hash_alg(), message).map_err(|error| error.to_string());
    let bytes = signature.signature_bytes();
    match (key.data(), signature.algorithm()) {
        (KeyData::Ed25519(point), Algorithm::Ed25519) => verify_strictly(point, &signed()?, bytes)?,
        (KeyData::SkEd25519(token), Algorithm::SkEd25519) => {
            let (bytes, trailer) = touched(bytes)?;
            let (application, data) = (Sha256::digest(token.application()), Sha256::digest(signed()?));
            verify_strictly(token.public_key(), &[&application[..], trailer, &data[..]].concat(), bytes)?;
        }
        (KeyData::SkEcdsaSha2NistP256(_), Algorithm::SkEcdsaSha2NistP256) => {
            touched(bytes)?;
            verify_plainly(&signature, message)?;
        }
        (KeyData::Ecdsa(_), Algorithm::Ecdsa { .. }) | (KeyData::Rsa(_), Algorithm::Rsa { hash: Some(_) }) => {
            verify_plainly(&signature, message)?;
        }
        (_, algorithm) => return Err(format!("{algorithm} is not an accepted algorithm for its key")),
    }
    Ok(key)
}

fn touched(signature: &[u8]) -> Result<(&[u8], &FidoTrailer), String> {
    let split = signature.split_last_chunk().filter(|(_, [flags, ..]): &(_, &FidoTrailer)| flags & USER_PRESENT != 0);
    split.ok_or_else(|| "the hardware key was not touched".into())
}

fn verify_strictly(point: &Ed25519PublicKey, message: &[u8], signature: &[u8]) -> Result<(), String> {
    VerifyingKey::from_bytes(&point.0)
        .and_then(|key| key.verify_strict(message, &Signature::from_slice(signature)?))
        .map_err(|_| MISMATCH.into())
}

fn verify_plainly(signature: &SshSig, message: &[u8]) -> Result<(), String> {
    PublicKey::from(signature.public_key().clone()).verify(NAMESPACE, message, signature).map_err(|_| MISMATCH.into())
}
