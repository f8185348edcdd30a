//! Making a record: claims become a [`Draft`], which is signed and then [`Sealed`].

use ssh_key::SshSig;

use super::{
    AnyRecord, Claims, Defect, envelope,
    passkey::{Assertion, PasskeySignature, passkey_challenge},
    signature::{AnySignature, NAMESPACE},
    statement,
};
use crate::{
    names::{Digest, Origin, Slug},
    policy::{Fingerprint, Key},
};

/// A statement that is ready to sign.
#[derive(Debug, Clone)]
pub struct Draft {
    payload: Vec<u8>,
}

/// A record that is ready to store. It has been read back, so the gate can read it too.
#[derive(Debug, Clone)]
pub struct Sealed {
    pub delivery: Slug,
    pub id: Digest,
    /// The keys whose signatures on it are valid, whoever holds them.
    pub signers: Vec<Key>,
    pub bytes: Vec<u8>,
}

impl Draft {
    pub fn new<T: Claims>(claims: &T) -> Result<Self, Defect> {
        Ok(Self { payload: statement::write(claims)? })
    }

    /// What the key must sign, in [`NAMESPACE`].
    pub fn message(&self) -> Vec<u8> {
        envelope::pre_authentication_encoding(&self.payload)
    }

    /// What a browser must be given, for its assertion to seal this.
    pub fn passkey_challenge(&self) -> Vec<u8> {
        passkey_challenge(NAMESPACE, &self.message())
    }

    /// For a statement that is about no delivery.
    pub fn into_envelope(self, signature: &SshSig) -> Result<Vec<u8>, Defect> {
        envelope::write(&self.payload, Some(&signature.into()))
    }

    pub fn seal(self, signature: Option<&SshSig>) -> Result<Sealed, Defect> {
        self.seal_with(signature.map(AnySignature::from).as_ref())
    }

    /// Fails unless `key` made the assertion, at `origin` and for this draft's challenge.
    pub fn seal_with_passkey(self, assertion: &Assertion, key: &Key, origin: &Origin) -> Result<Sealed, Defect> {
        let signature = PasskeySignature::new(assertion, key, origin, NAMESPACE).map_err(envelope::bad_signature)?;
        self.seal_with(Some(&AnySignature::Passkey(signature)))
    }

    fn seal_with(self, signature: Option<&AnySignature>) -> Result<Sealed, Defect> {
        Sealed::read("", envelope::write(&self.payload, signature)?)
    }
}

impl Sealed {
    /// Takes an envelope that was made elsewhere.
    pub fn read(file: &str, bytes: Vec<u8>) -> Result<Self, Defect> {
        let (payload, signatures) = envelope::open(&bytes)?;
        let signers = signatures.keys.clone();
        let delivery = AnyRecord::from_payload(&payload, file, signatures)?.delivery().clone();
        Ok(Self { delivery, id: Digest::of(payload), signers, bytes })
    }
}

/// The record `id` on one line, as Countersign writes it, with only `key`'s signature. `None` if `bytes` are not that.
pub fn plain_envelope(bytes: &[u8], id: Digest, key: Option<&Fingerprint>) -> Option<Vec<u8>> {
    let (payload, signature) = envelope::extract(bytes, id, key)?;
    Draft { payload }.seal_with(signature.as_ref()).ok().map(|sealed| sealed.bytes)
}

/// Like [`plain_envelope`], for an admin's signature on a version of the policy.
pub fn plain_policy_approval(bytes: &[u8], id: Digest, key: &Fingerprint) -> Option<Vec<u8>> {
    let (payload, signature) = envelope::extract(bytes, id, Some(key))?;
    envelope::write(&payload, signature.as_ref()).ok()
}
