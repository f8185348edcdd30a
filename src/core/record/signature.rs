//! SSHSIG verification. It is stricter than `ssh-keygen -Y verify` in three ways: weak keys are refused, Ed25519 is
//! verified strictly, and a hardware key must have been touched.

use ed25519_dalek::{Signature, VerifyingKey};
use sha2::{Digest, Sha256};
use ssh_key::{
    Algorithm, PublicKey, SshSig,
    public::{Ed25519PublicKey, KeyData},
};

use super::{Malformed, defect::start_of};
use crate::{language::Quoted, names::Diagnostic, policy::Key};

/// The SSHSIG namespace, which keeps a signature made for anything else from passing as a record's.
pub const NAMESPACE: &str = "countersign";

/// A FIDO signature ends in a flags byte and a four-byte counter (OpenSSH's PROTOCOL.u2f).
type FidoTrailer = [u8; 5];
const USER_PRESENT: u8 = 0x01;

/// Returns the key that signed `message`.
pub(super) fn verify(armored: &[u8], message: &[u8]) -> Result<Key, Malformed> {
    let signature =
        SshSig::from_pem(armored).map_err(|error| Malformed::NotSshSignature { diagnostic: Diagnostic::new(error) })?;
    if signature.namespace() != NAMESPACE {
        let quoted = Quoted(start_of(signature.namespace()));
        return Err(Malformed::Namespace { quoted, wanted: Quoted(NAMESPACE.into()) });
    }
    // OpenSSH verifies as if this field were empty, so it would refuse a signature that covers anything else.
    if !signature.reserved().is_empty() {
        return Err(Malformed::ReservedField);
    }
    let key = Key::try_from(signature.public_key().clone()).map_err(|invalid| Malformed::UnfitKey { invalid })?;
    let signed = || SshSig::signed_data(NAMESPACE, signature.hash_alg(), message).map_err(Malformed::unparsed);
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
        (_, algorithm) => return Err(Malformed::Algorithm { algorithm: algorithm.to_string() }),
    }
    Ok(key)
}

fn touched(signature: &[u8]) -> Result<(&[u8], &FidoTrailer), Malformed> {
    let split = signature.split_last_chunk().filter(|(_, [flags, ..]): &(_, &FidoTrailer)| flags & USER_PRESENT != 0);
    split.ok_or(Malformed::NotTouched)
}

fn verify_strictly(point: &Ed25519PublicKey, message: &[u8], signature: &[u8]) -> Result<(), Malformed> {
    VerifyingKey::from_bytes(&point.0)
        .and_then(|key| key.verify_strict(message, &Signature::from_slice(signature)?))
        .map_err(|_| Malformed::ContentDiffers)
}

fn verify_plainly(signature: &SshSig, message: &[u8]) -> Result<(), Malformed> {
    PublicKey::from(signature.public_key().clone())
        .verify(NAMESPACE, message, signature)
        .map_err(|_| Malformed::ContentDiffers)
}
