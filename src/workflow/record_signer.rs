//! Signing a record.

use std::io;

use ssh_key::SshSig;
use zeroize::Zeroizing;

use super::Result;
use crate::{
    findings::{Message, Remedy},
    gate::{Code, Finding},
    names::Identity,
    policy::Key,
    record::{Claims, Draft, NAMESPACE, Sealed},
    signer::SigningKey,
};

/// A key, with the means to ask for its passphrase.
pub struct RecordSigner {
    pub key: SigningKey,
    pub ask: fn(&str) -> io::Result<Zeroizing<String>>,
    /// Called just before the key signs, since a hardware key then waits for a touch.
    pub announce: fn(&Key),
}

impl RecordSigner {
    pub fn public(&self) -> &Key {
        self.key.public()
    }

    pub fn sign(&self, claims: &impl Claims) -> Result<Sealed> {
        let draft = Draft::new(claims)?;
        let signature = self.signature(&draft)?;
        Ok(draft.seal(Some(&signature))?)
    }

    pub(crate) fn signature(&self, draft: &Draft) -> Result<SshSig> {
        self.signature_in(NAMESPACE, &draft.message())
    }

    pub(crate) fn signature_in(&self, namespace: &str, message: &[u8]) -> Result<SshSig> {
        (self.announce)(self.public());
        Ok(self.key.sign(namespace, message, &mut { self.ask })?)
    }
}

/// Refuses a key that is enrolled under another name than the user expects.
pub(crate) fn confirm_identity(enrolled: &Identity, expected: Option<&Identity>) -> Result<()> {
    let Some(expected) = expected.filter(|expected| *expected != enrolled) else { return Ok(()) };
    let message = Message::EnrolledAsAnother { identity: enrolled.clone(), expected: expected.clone() };
    Err(Finding::new(Code::SignerUnknown, expected, message, Remedy::UseOwnKey).into())
}
