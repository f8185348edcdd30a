//! SSHSIG verification. It is stricter than `ssh-keygen -Y verify` in these ways: weak keys are refused, Ed25519 is
//! verified strictly, a hardware key must have been touched, and a passkey must have verified its user.

use ed25519_dalek::{Signature, VerifyingKey};
use sha2::{Digest, Sha256};
use ssh_key::{
    Algorithm, LineEnding, PublicKey, SshSig,
    encoding::{DecodePem, EncodePem},
    public::{Ed25519PublicKey, KeyData},
};

use super::{Malformed, defect::start_of, passkey::PasskeySignature};
use crate::{
    language::Quoted,
    names::Diagnostic,
    policy::{Ceremony, Key},
};

/// The SSHSIG namespace, which keeps a signature made for anything else from passing as a record's.
pub const NAMESPACE: &str = "countersign";

/// A FIDO signature ends in a flags byte and a four-byte counter (OpenSSH's PROTOCOL.u2f).
type FidoTrailer = [u8; 5];
const USER_PRESENT: u8 = 0x01;

/// An SSHSIG of either form, not yet checked.
pub(super) enum AnySignature {
    Plain(SshSig),
    Passkey(PasskeySignature),
}

impl AnySignature {
    pub fn parse(armored: &[u8]) -> Result<Self, Malformed> {
        SshSig::from_pem(armored)
            .map(Self::Plain)
            .or_else(|error| PasskeySignature::decode_pem(armored).map(Self::Passkey).map_err(|_| error))
            .map_err(|error| Malformed::NotSshSignature { diagnostic: Diagnostic::new(error) })
    }

    pub fn armor(&self) -> Result<String, Malformed> {
        match self {
            Self::Plain(signature) => signature.encode_pem_string(LineEnding::LF),
            Self::Passkey(signature) => signature.encode_pem_string(LineEnding::LF),
        }
        .map_err(Malformed::unparsed)
    }

    pub fn key(&self) -> &KeyData {
        match self {
            Self::Plain(signature) => signature.public_key(),
            Self::Passkey(signature) => &signature.key,
        }
    }

    /// Returns the key that signed `message` and, if it did so in a browser, how.
    pub fn verify(&self, message: &[u8]) -> Result<(Key, Option<Ceremony>), Malformed> {
        self.verify_in(NAMESPACE, message)
    }

    fn verify_in(&self, wanted: &str, message: &[u8]) -> Result<(Key, Option<Ceremony>), Malformed> {
        let (namespace, reserved) = match self {
            Self::Plain(signature) => (signature.namespace(), signature.reserved()),
            Self::Passkey(signature) => (signature.namespace.as_str(), signature.reserved.as_slice()),
        };
        if namespace != wanted {
            return Err(Malformed::Namespace { quoted: Quoted(start_of(namespace)), wanted: Quoted(wanted.into()) });
        }
        // OpenSSH verifies as if this field were empty, so it would refuse a signature that covers anything else.
        if !reserved.is_empty() {
            return Err(Malformed::ReservedField);
        }
        let key = Key::try_from(self.key().clone()).map_err(|invalid| Malformed::UnfitKey { invalid })?;
        let ceremony = match self {
            Self::Plain(signature) => verify_by_algorithm(signature, &key, message).map(|()| None)?,
            Self::Passkey(signature) => Some(signature.verify(&key, message)?),
        };
        Ok((key, ceremony))
    }
}

impl From<&SshSig> for AnySignature {
    fn from(signature: &SshSig) -> Self {
        Self::Plain(signature.clone())
    }
}

/// The key that signed something other than a record, checked as strictly as a record's.
pub fn signer_in(namespace: &str, signature: &SshSig, message: &[u8]) -> Result<Key, Malformed> {
    AnySignature::from(signature).verify_in(namespace, message).map(|(key, _)| key)
}

fn verify_by_algorithm(signature: &SshSig, key: &Key, message: &[u8]) -> Result<(), Malformed> {
    let signed =
        || SshSig::signed_data(signature.namespace(), signature.hash_alg(), message).map_err(Malformed::unparsed);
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
            verify_plainly(signature, message)?;
        }
        (KeyData::Ecdsa(_), Algorithm::Ecdsa { .. }) | (KeyData::Rsa(_), Algorithm::Rsa { hash: Some(_) }) => {
            verify_plainly(signature, message)?;
        }
        (_, algorithm) => return Err(Malformed::Algorithm { algorithm: algorithm.to_string() }),
    }
    Ok(())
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
        .verify(signature.namespace(), message, signature)
        .map_err(|_| Malformed::ContentDiffers)
}
