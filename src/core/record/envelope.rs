//! The envelope around a statement and its signatures: DSSE 1.0.2.

use base64::{
    Engine, alphabet,
    engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig, general_purpose::STANDARD},
};
use serde::{Deserialize, Serialize};

use super::{Defect, Malformed, defect::start_of, signature::AnySignature};
use crate::{
    language::Quoted,
    names::{Diagnostic, Digest},
    policy::{Ceremony, Fingerprint, Key},
};

pub const MAX_RECORD_BYTES: usize = 64 << 20;
const MAX_SIGNATURES: usize = 16;
const PAYLOAD_TYPE: &str = "application/vnd.in-toto+json";

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Envelope {
    payload: String,
    payload_type: String,
    signatures: Vec<EnvelopeSignature>,
}

#[derive(Serialize, Deserialize)]
struct EnvelopeSignature {
    /// Unsigned, so written for people and never read.
    keyid: Option<String>,
    sig: String,
}

/// The valid signatures of an envelope: each one's key and, at the same index, how a browser made it.
#[derive(Debug, Clone, Default)]
pub(super) struct Signatures {
    pub keys: Vec<Key>,
    pub ceremonies: Vec<Option<Ceremony>>,
}

impl EnvelopeSignature {
    fn read(&self) -> Result<AnySignature, Defect> {
        AnySignature::parse(&decode(&self.sig)?).map_err(bad_signature)
    }

    fn new(signature: &AnySignature) -> Result<Self, Defect> {
        let armored = signature.armor().map_err(bad_signature)?;
        let keyid = signature.key().fingerprint(ssh_key::HashAlg::Sha256).to_string();
        Ok(Self { keyid: Some(keyid), sig: STANDARD.encode(armored) })
    }
}

/// An envelope on one line.
pub(super) fn write(payload: &[u8], signature: Option<&AnySignature>) -> Result<Vec<u8>, Defect> {
    let signatures = signature.into_iter().map(EnvelopeSignature::new).collect::<Result<_, _>>()?;
    let envelope = Envelope { payload: STANDARD.encode(payload), payload_type: PAYLOAD_TYPE.into(), signatures };
    let mut bytes = serde_json::to_vec(&envelope).map_err(|error| not_an_envelope(Malformed::unparsed(error)))?;
    bytes.push(b'\n');
    Ok(bytes)
}

/// Returns the payload and its valid signatures. An envelope whose signatures all fail is damaged,
/// not unsigned.
pub(super) fn open(bytes: &[u8]) -> Result<(Vec<u8>, Signatures), Defect> {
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
    let (mut valid, mut failure) = (Signatures::default(), None);
    for entry in &envelope.signatures {
        match entry.read().and_then(|signature| signature.verify(&message).map_err(bad_signature)) {
            Ok((key, ceremony)) => {
                valid.keys.push(key);
                valid.ceremonies.push(ceremony);
            }
            Err(defect) => failure = Some(defect),
        }
    }
    match failure {
        Some(defect) if valid.keys.is_empty() => Err(defect),
        _ => Ok((payload, valid)),
    }
}

/// The payload, if its digest is `id`, and the valid signature by `key`, if a key is given.
pub(super) fn extract(bytes: &[u8], id: Digest, key: Option<&Fingerprint>) -> Option<(Vec<u8>, Option<AnySignature>)> {
    let envelope: Envelope = serde_json::from_slice(bytes).ok()?;
    let payload = decode(&envelope.payload).ok().filter(|payload| Digest::of(payload) == id)?;
    let by_key = |entry: &EnvelopeSignature| {
        let signature = entry.read().ok()?;
        let (signer, _) = signature.verify(&pre_authentication_encoding(&payload)).ok()?;
        (Some(&signer.fingerprint()) == key).then_some(signature)
    };
    let signature = if key.is_some() { Some(envelope.signatures.iter().find_map(by_key)?) } else { None };
    Some((payload, signature))
}

/// The bytes that DSSE signs.
pub(super) fn pre_authentication_encoding(payload: &[u8]) -> Vec<u8> {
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

pub(super) fn bad_signature(cause: Malformed) -> Defect {
    Defect::Signature { cause }
}
