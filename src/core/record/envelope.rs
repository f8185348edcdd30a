//! DSSE 1.0.2.

use base64::{
    Engine, alphabet,
    engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig, general_purpose::STANDARD},
};
use serde::{Deserialize, Serialize};
use ssh_key::{LineEnding, SshSig};

use super::{Claims, Defect, signature, statement};
use super::{Malformed, defect::start_of};
use crate::{language::Quoted, names::Diagnostic};
use crate::{
    names::{Digest, Slug},
    policy::{Fingerprint, Key},
};

/// The SSHSIG namespace, which keeps a signature made for anything else from passing as a record's.
pub const NAMESPACE: &str = "countersign";
pub const MAX_RECORD_BYTES: usize = 64 << 20;
const MAX_SIGNATURES: usize = 16;
const PAYLOAD_TYPE: &str = "application/vnd.in-toto+json";

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Envelope {
    payload: String,
    payload_type: String,
    signatures: Vec<Signature>,
}

#[derive(Serialize, Deserialize)]
struct Signature {
    /// Unsigned, so written for people and never read.
    keyid: Option<String>,
    sig: String,
}

/// A statement that is ready to sign.
#[derive(Debug)]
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
        pre_authentication_encoding(&self.payload)
    }

    pub fn seal(self, signature: Option<&SshSig>) -> Result<Sealed, Defect> {
        let signatures = signature.into_iter().map(Signature::new).collect::<Result<_, _>>()?;
        let envelope =
            Envelope { payload: STANDARD.encode(&self.payload), payload_type: PAYLOAD_TYPE.into(), signatures };
        let mut bytes = serde_json::to_vec(&envelope).map_err(|error| not_an_envelope(Malformed::unparsed(error)))?;
        bytes.push(b'\n');
        Sealed::read("", bytes)
    }
}

impl Sealed {
    /// Takes an envelope that was made elsewhere.
    pub fn read(file: &str, bytes: Vec<u8>) -> Result<Self, Defect> {
        let (payload, signers) = open(&bytes)?;
        let delivery = statement::read(&payload, file, signers.clone())?.delivery().clone();
        Ok(Self { delivery, id: Digest::of(payload), signers, bytes })
    }
}

impl Signature {
    fn new(signature: &SshSig) -> Result<Self, Defect> {
        let armored = signature
            .to_pem(LineEnding::LF)
            .map_err(|error| Defect::Signature { cause: Malformed::unparsed(error) })?;
        let keyid = signature.public_key().fingerprint(ssh_key::HashAlg::Sha256).to_string();
        Ok(Self { keyid: Some(keyid), sig: STANDARD.encode(armored) })
    }
}

/// Returns the payload and the keys that validly signed it. An envelope whose signatures all fail is damaged,
/// not unsigned.
pub(super) fn open(bytes: &[u8]) -> Result<(Vec<u8>, Vec<Key>), Defect> {
    if bytes.len() > MAX_RECORD_BYTES {
        return Err(Defect::TooLarge { limit: MAX_RECORD_BYTES });
    }
    let envelope: Envelope =
        serde_json::from_slice(bytes).map_err(|error| not_an_envelope(Malformed::unparsed(error)))?;
    if envelope.payload_type != PAYLOAD_TYPE {
        return Err(not_an_envelope(Malformed::PayloadType { quoted: Quoted(start_of(&envelope.payload_type)) }));
    }
    if envelope.signatures.len() > MAX_SIGNATURES {
        return Err(not_an_envelope(Malformed::TooManySignatures { limit: MAX_SIGNATURES }));
    }
    let payload = decode(&envelope.payload)?;
    let message = pre_authentication_encoding(&payload);
    let (mut keys, mut failure) = (Vec::new(), None);
    for Signature { sig, .. } in &envelope.signatures {
        let verify =
            |armored: Vec<u8>| signature::verify(&armored, &message).map_err(|cause| Defect::Signature { cause });
        match decode(sig).and_then(verify) {
            Ok(key) => keys.push(key),
            Err(defect) => failure = Some(defect),
        }
    }
    match failure {
        Some(defect) if keys.is_empty() => Err(defect),
        _ => Ok((payload, keys)),
    }
}

/// The record `id` on one line, as Countersign writes it, with only `key`'s signature. `None` if `bytes` are not that.
pub fn plain_envelope(bytes: &[u8], id: Digest, key: Option<&Fingerprint>) -> Option<Vec<u8>> {
    let envelope: Envelope = serde_json::from_slice(bytes).ok()?;
    let draft = Draft { payload: decode(&envelope.payload).ok().filter(|payload| Digest::of(payload) == id)? };
    let by_key = |Signature { sig, .. }: &Signature| {
        let armored = decode(sig).ok()?;
        let signer = signature::verify(&armored, &draft.message()).ok()?;
        SshSig::from_pem(armored).ok().filter(|_| Some(&signer.fingerprint()) == key)
    };
    let signature = if key.is_some() { Some(envelope.signatures.iter().find_map(by_key)?) } else { None };
    draft.seal(signature.as_ref()).ok().map(|sealed| sealed.bytes)
}

fn pre_authentication_encoding(payload: &[u8]) -> Vec<u8> {
    [format!("DSSEv1 {} {PAYLOAD_TYPE} {} ", PAYLOAD_TYPE.len(), payload.len()).as_bytes(), payload].concat()
}

/// DSSE obliges a verifier to take either alphabet, and says nothing of padding.
fn decode(text: &str) -> Result<Vec<u8>, Defect> {
    const ANY_PADDING: GeneralPurposeConfig =
        GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent);
    const PLAIN: GeneralPurpose = GeneralPurpose::new(&alphabet::STANDARD, ANY_PADDING);
    const URL_SAFE: GeneralPurpose = GeneralPurpose::new(&alphabet::URL_SAFE, ANY_PADDING);
    let decoded = PLAIN.decode(text).or_else(|error| URL_SAFE.decode(text).map_err(|_| error));
    decoded.map_err(|error| not_an_envelope(Malformed::BadEncoding { diagnostic: Diagnostic::new(error) }))
}

fn not_an_envelope(cause: Malformed) -> Defect {
    Defect::Envelope { cause }
}
