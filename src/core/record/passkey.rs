//! A browser's WebAuthn assertion as an SSH signature, after OpenSSH's PROTOCOL.u2f and PROTOCOL.sshsig.
//!
//! What is checked here holds under any policy. The origin, and whether the key may be synced, are passed on as a
//! [`Ceremony`] for the policy to judge.

use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use p256::ecdsa::{RecoveryId, Signature, VerifyingKey, signature::Verifier};
use serde::{Deserialize, de::IgnoredAny};
use sha2::{Digest, Sha256};
use ssh_key::{
    Algorithm, EcdsaCurve, HashAlg,
    encoding::{self, CheckedSum, Decode, Decoder, Encode, Reader, Writer, pem::PemLabel},
    public::KeyData,
};

use super::{Malformed, defect::start_of};
use crate::{
    language::Quoted,
    names::Origin,
    policy::{Ceremony, Key},
};

/// The namespace of a login. It is not a record's, so neither can pass for the other.
pub const LOGIN_NAMESPACE: &str = "countersign-login";

const ALGORITHM: &str = "webauthn-sk-ecdsa-sha2-nistp256@openssh.com";
const MAGIC: &[u8; 6] = b"SSHSIG";
const VERSION: u32 = 1;

const USER_PRESENT: u8 = 0x01;
const USER_VERIFIED: u8 = 0x04;
const BACKUP_ELIGIBLE: u8 = 0x08;
const BACKED_UP: u8 = 0x10;
const ATTESTED_DATA: u8 = 0x40;
const EXTENSION_DATA: u8 = 0x80;

/// What `navigator.credentials.get` returns, byte for byte.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Assertion {
    pub authenticator_data: Vec<u8>,
    pub client_data: Vec<u8>,
    /// In DER.
    pub signature: Vec<u8>,
}

/// An SSHSIG whose signature is an assertion. The `ssh-key` crate does not read these.
pub(super) struct PasskeySignature {
    pub key: KeyData,
    pub namespace: String,
    pub reserved: Vec<u8>,
    hash: HashAlg,
    body: Body,
}

/// An assertion in OpenSSH's layout.
struct Body {
    /// `r` and `s`, as two mpints.
    integers: Vec<u8>,
    flags: u8,
    counter: u32,
    origin: String,
    client_data: Vec<u8>,
    extensions: Vec<u8>,
}

/// What matters in the client's data, beyond its fixed beginning.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Framing {
    #[serde(default)]
    cross_origin: bool,
    top_origin: Option<IgnoredAny>,
}

/// What a browser must be given as its challenge, for the assertion to be a signature of `message`.
pub fn passkey_challenge(namespace: &str, message: &[u8]) -> Vec<u8> {
    challenge(namespace, HashAlg::Sha512, message)
}

/// SSHSIG's signed data. Unlike the crate's function for it, this cannot fail.
fn challenge(namespace: &str, hash: HashAlg, message: &[u8]) -> Vec<u8> {
    let mut data = MAGIC.to_vec();
    for string in [namespace.as_bytes(), b"", hash.as_str().as_bytes(), &hash.digest(message)] {
        data.extend(u32::try_from(string.len()).unwrap_or(u32::MAX).to_be_bytes());
        data.extend(string);
    }
    data
}

impl Assertion {
    /// The keys for which this is a signature of `message`, made at `origin`. A policy lists no credential ids, so the
    /// key is recovered from the signature.
    ///
    /// Anybody can make an assertion that yields some keys. It proves something only of a key that is already known.
    pub fn signers(&self, origin: &Origin, namespace: &str, message: &[u8]) -> Result<Vec<Key>, Malformed> {
        let body = self.body(origin)?;
        body.check(&passkey_challenge(namespace, message))?;
        let (signed, signature) = (body.signed(origin.host()), body.signature()?);
        let recover = |id| VerifyingKey::recover_from_msg(&signed, &signature, RecoveryId::from_byte(id)?).ok();
        Ok((0..=RecoveryId::MAX).filter_map(recover).filter_map(|point| Key::at_origin(point, origin).ok()).collect())
    }

    /// Whether the authenticator says that the passkey can be copied to other devices. Data too short to say counts so.
    pub fn may_be_synced(&self) -> bool {
        self.authenticator_data.get(32).is_none_or(|flags| flags & BACKUP_ELIGIBLE != 0)
    }

    fn body(&self, origin: &Origin) -> Result<Body, Malformed> {
        let split = self.authenticator_data.split_first_chunk::<32>();
        let split = split.and_then(|(host, rest)| Some((host, rest.split_first_chunk::<5>()?)));
        let (host, (&[flags, counter @ ..], extensions)) = split.ok_or(Malformed::NotAssertion)?;
        if host[..] != Sha256::digest(origin.host())[..] {
            return Err(Malformed::OtherHost { origin: origin.clone() });
        }
        let signature = Signature::from_der(&self.signature).map_err(|_| Malformed::NotAssertion)?;
        Ok(Body {
            integers: ssh_key::Signature::try_from(signature).map_err(Malformed::unparsed)?.as_bytes().into(),
            flags,
            counter: u32::from_be_bytes(counter),
            origin: origin.to_string(),
            client_data: self.client_data.clone(),
            extensions: extensions.into(),
        })
    }
}

impl PasskeySignature {
    pub fn new(assertion: &Assertion, key: &Key, origin: &Origin, namespace: &str) -> Result<Self, Malformed> {
        let (key, body) = (key.data().clone(), assertion.body(origin)?);
        Ok(Self { key, namespace: namespace.into(), reserved: Vec::new(), hash: HashAlg::Sha512, body })
    }

    /// `key` is its own, once that has been found fit.
    pub fn verify(&self, key: &Key, message: &[u8]) -> Result<Ceremony, Malformed> {
        let (KeyData::SkEcdsaSha2NistP256(token), true) = (key.data(), key.is_passkey()) else {
            return Err(Malformed::Algorithm { algorithm: ALGORITHM.into() });
        };
        let (body, signature) = (&self.body, self.body.signature()?);
        body.check(&challenge(&self.namespace, self.hash, message))?;
        VerifyingKey::from_sec1_bytes(token.ec_point().as_bytes())
            .and_then(|point| point.verify(&body.signed(token.application()), &signature))
            .map_err(|_| Malformed::ContentDiffers)?;
        Ok(Ceremony { origin: body.origin.clone(), may_be_synced: body.flags & BACKUP_ELIGIBLE != 0 })
    }
}

impl Body {
    /// Everything but the signature itself.
    fn check(&self, challenge: &[u8]) -> Result<(), Malformed> {
        let has = |flag: u8| self.flags & flag != 0;
        if !has(USER_PRESENT) {
            return Err(Malformed::NotTouched);
        }
        if !has(USER_VERIFIED) {
            return Err(Malformed::UserNotVerified);
        }
        let is_backup_impossible = has(BACKED_UP) && !has(BACKUP_ELIGIBLE);
        if has(ATTESTED_DATA) || has(EXTENSION_DATA) == self.extensions.is_empty() || is_backup_impossible {
            return Err(Malformed::Flags { hex: format!("{:#04x}", self.flags) });
        }
        self.check_client_data(challenge)
    }

    /// OpenSSH compares the beginning as bytes, so JSON that only means the same would not pass an auditor's check.
    fn check_client_data(&self, challenge: &[u8]) -> Result<(), Malformed> {
        fn after<'a>(data: &'a [u8], start: &str) -> Option<&'a [u8]> {
            data.strip_prefix(start.as_bytes())
        }
        let rest = after(&self.client_data, r#"{"type":"webauthn.get","challenge":""#).ok_or(Malformed::ClientData)?;
        let rest = after(rest, &format!("{}\"", URL_SAFE_NO_PAD.encode(challenge))).ok_or(Malformed::ContentDiffers)?;
        let rest = after(rest, r#","origin":""#).ok_or(Malformed::ClientData)?;
        if self.origin.contains(['"', '\\', '\0']) || after(rest, &format!("{}\"", self.origin)).is_none() {
            return Err(Malformed::OriginDiffers { quoted: Quoted(start_of(&self.origin)) });
        }
        match serde_json::from_slice(&self.client_data).map_err(|_| Malformed::ClientData)? {
            Framing { cross_origin: false, top_origin: None } => Ok(()),
            _ => Err(Malformed::Framed),
        }
    }

    /// The bytes that the authenticator signed.
    fn signed(&self, host: &str) -> Vec<u8> {
        let (host, client_data) = (Sha256::digest(host), Sha256::digest(&self.client_data));
        [&host[..], &[self.flags], &self.counter.to_be_bytes(), &self.extensions, &client_data].concat()
    }

    fn signature(&self) -> Result<Signature, Malformed> {
        ssh_key::Signature::new(Algorithm::Ecdsa { curve: EcdsaCurve::NistP256 }, self.integers.as_slice())
            .and_then(|signature| Signature::try_from(&signature))
            .map_err(|_| Malformed::ContentDiffers)
    }
}

impl PemLabel for PasskeySignature {
    const PEM_LABEL: &'static str = "SSH SIGNATURE";
}

impl Decode for PasskeySignature {
    type Error = ssh_key::Error;

    fn decode(reader: &mut Decoder<impl Reader>) -> ssh_key::Result<Self> {
        if reader.read(&mut [0; MAGIC.len()])? != MAGIC || u32::decode(reader)? != VERSION {
            return Err(ssh_key::Error::FormatEncoding);
        }
        Ok(Self {
            key: reader.read_prefixed(KeyData::decode)?,
            namespace: String::decode(reader)?,
            reserved: Vec::decode(reader)?,
            hash: HashAlg::decode(reader)?,
            body: reader.read_prefixed(Body::decode)?,
        })
    }
}

impl Decode for Body {
    type Error = ssh_key::Error;

    fn decode(reader: &mut Decoder<impl Reader>) -> ssh_key::Result<Self> {
        if String::decode(reader)? != ALGORITHM {
            return Err(ssh_key::Error::AlgorithmUnknown);
        }
        Ok(Self {
            integers: Vec::decode(reader)?,
            flags: u8::decode(reader)?,
            counter: u32::decode(reader)?,
            origin: String::decode(reader)?,
            client_data: Vec::decode(reader)?,
            extensions: Vec::decode(reader)?,
        })
    }
}

impl Encode for PasskeySignature {
    fn encoded_len(&self) -> encoding::Result<usize> {
        let strings = [self.namespace.encoded_len()?, self.reserved.encoded_len()?, self.hash.encoded_len()?];
        let nested = [self.key.encoded_len_prefixed()?, self.body.encoded_len_prefixed()?];
        [MAGIC.len(), VERSION.encoded_len()?, strings.checked_sum()?, nested.checked_sum()?].checked_sum()
    }

    fn encode(&self, writer: &mut impl Writer) -> encoding::Result<()> {
        writer.write(MAGIC)?;
        VERSION.encode(writer)?;
        self.key.encode_prefixed(writer)?;
        self.namespace.encode(writer)?;
        self.reserved.encode(writer)?;
        self.hash.encode(writer)?;
        self.body.encode_prefixed(writer)
    }
}

impl Encode for Body {
    fn encoded_len(&self) -> encoding::Result<usize> {
        let strings = [self.origin.encoded_len()?, self.client_data.encoded_len()?, self.extensions.encoded_len()?];
        let numbers = [self.integers.encoded_len()?, self.flags.encoded_len()?, self.counter.encoded_len()?];
        [ALGORITHM.encoded_len()?, numbers.checked_sum()?, strings.checked_sum()?].checked_sum()
    }

    fn encode(&self, writer: &mut impl Writer) -> encoding::Result<()> {
        ALGORITHM.encode(writer)?;
        self.integers.encode(writer)?;
        self.flags.encode(writer)?;
        self.counter.encode(writer)?;
        self.origin.encode(writer)?;
        self.client_data.encode(writer)?;
        self.extensions.encode(writer)
    }
}
