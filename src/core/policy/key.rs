//! Public keys that are fit to be trusted, and their fingerprints.
//!
//! Two keys with the same point or modulus are one key, even if one is wrapped as an `sk-` key.

use std::{fmt, str::FromStr};

use schemars::JsonSchema;
use serde_with::{DeserializeFromStr, SerializeDisplay};
use ssh_key::{
    HashAlg, PublicKey,
    public::{EcdsaPublicKey, Ed25519PublicKey, KeyData, RsaPublicKey, SkEcdsaSha2NistP256},
};

use crate::names::{Because, Expected, Invalid, Origin};

/// The DER that comes before the point in the SubjectPublicKeyInfo of every uncompressed P-256 key (RFC 5480).
const P256_SPKI: &[u8] =
    b"\x30\x59\x30\x13\x06\x07\x2a\x86\x48\xce\x3d\x02\x01\x06\x08\x2a\x86\x48\xce\x3d\x03\x01\x07\x03\x42\x00";

/// A public key of a supported type that is not known to be weak.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Key(KeyData);

/// Why text is not a usable public key. It never repeats the text, which may be a private key.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum KeyError {
    #[error("this is a private key; give the public half, from the .pub file")]
    Private,
    #[error("this is a certificate; give the plain key that it certifies")]
    Certificate,
    #[error("this holds several lines; give one public key")]
    SeveralLines,
    #[error("the key does not decode; give the whole line of an OpenSSH .pub file, such as \"ssh-ed25519 AAAA...\"")]
    Undecodable,
    #[error("this passkey is not an ES256 (P-256) key, the only kind that OpenSSH can check")]
    NotEs256,
    #[error(transparent)]
    Unfit(#[from] Invalid),
}

impl Key {
    /// The key of a passkey that was made at `origin`, from what the browser's `getPublicKey()` returns.
    pub fn of_passkey(spki: &[u8], origin: &Origin) -> Result<Self, KeyError> {
        let point = spki.strip_prefix(P256_SPKI).filter(|point| point.len() == 65);
        let point = point.and_then(|point| p256::ecdsa::VerifyingKey::from_sec1_bytes(point).ok());
        Self::at_origin(point.ok_or(KeyError::NotEs256)?, origin)
    }

    pub(crate) fn at_origin(point: p256::ecdsa::VerifyingKey, origin: &Origin) -> Result<Self, KeyError> {
        let EcdsaPublicKey::NistP256(point) = point.into() else { return Err(KeyError::NotEs256) };
        Ok(KeyData::from(SkEcdsaSha2NistP256::new(point, origin.host())).try_into()?)
    }

    pub fn data(&self) -> &KeyData {
        &self.0
    }

    pub fn fingerprint(&self) -> Fingerprint {
        Fingerprint(self.0.fingerprint(HashAlg::Sha256))
    }

    /// Whether it is a FIDO (`sk-`) key. Only a trustworthy enrolment shows that a real token holds it.
    pub fn is_hardware(&self) -> bool {
        matches!(self.0, KeyData::SkEd25519(_) | KeyData::SkEcdsaSha2NistP256(_))
    }

    /// Whether it is a FIDO key of some web site. `ssh-keygen` makes only those whose application starts with `ssh:`.
    pub fn is_passkey(&self) -> bool {
        let application = match &self.0 {
            KeyData::SkEd25519(key) => key.application(),
            KeyData::SkEcdsaSha2NistP256(key) => key.application(),
            _ => return false,
        };
        !application.starts_with("ssh:")
    }

    /// Whether a page at `origin` can make SSH signatures with it.
    pub fn is_passkey_of(&self, origin: &Origin) -> bool {
        matches!(&self.0, KeyData::SkEcdsaSha2NistP256(key) if key.application() == origin.host())
    }

    /// The curve point or RSA modulus. One private key can be listed as several public keys, which all share this.
    pub(super) fn material(&self) -> &[u8] {
        match &self.0 {
            KeyData::Ed25519(point) => &point.0,
            KeyData::SkEd25519(key) => &key.public_key().0,
            KeyData::Ecdsa(point) => point.as_sec1_bytes(),
            KeyData::SkEcdsaSha2NistP256(key) => key.ec_point().as_bytes(),
            KeyData::Rsa(key) => key.n().as_bytes(),
            _ => &[],
        }
    }
}

impl TryFrom<KeyData> for Key {
    type Error = Invalid;

    fn try_from(data: KeyData) -> Result<Self, Invalid> {
        let checked = match &data {
            KeyData::Ed25519(point) => check_ed25519(point),
            KeyData::SkEd25519(key) => check_ed25519(key.public_key()),
            KeyData::Ecdsa(point) => check_ecdsa(point),
            KeyData::SkEcdsaSha2NistP256(key) => check_ecdsa(&EcdsaPublicKey::NistP256(*key.ec_point())),
            KeyData::Rsa(key) => check_rsa(key),
            KeyData::Certificate(_) => Err(Because::KeyIsCertificate),
            _ => Err(Because::KeyUnsupported),
        };
        let key = Self(data);
        checked.map_err(|cause| Invalid::new(&key.fingerprint().to_string(), Expected::Key).because(cause))?;
        Ok(key)
    }
}

fn check_ed25519(point: &Ed25519PublicKey) -> Result<(), Because> {
    let key = ed25519_dalek::VerifyingKey::from_bytes(&point.0).map_err(|_| Because::KeyOffCurve)?;
    if key.is_weak() {
        return Err(Because::KeyOfSmallOrder);
    }
    if key.to_edwards().compress().0 != point.0 {
        return Err(Because::KeyNotCanonical);
    }
    Ok(())
}

fn check_ecdsa(point: &EcdsaPublicKey) -> Result<(), Because> {
    const UNCOMPRESSED: u8 = 4;
    if !point.as_sec1_bytes().starts_with(&[UNCOMPRESSED]) {
        return Err(Because::KeyNotCanonical);
    }
    let on_curve = match point {
        EcdsaPublicKey::NistP256(_) => p256::ecdsa::VerifyingKey::try_from(point).is_ok(),
        EcdsaPublicKey::NistP384(_) => p384::ecdsa::VerifyingKey::try_from(point).is_ok(),
        EcdsaPublicKey::NistP521(_) => p521::ecdsa::VerifyingKey::try_from(point).is_ok(),
    };
    on_curve.then_some(()).ok_or(Because::KeyOffCurve)
}

fn check_rsa(key: &RsaPublicKey) -> Result<(), Because> {
    // `key_size` rounds up to whole bytes, so it would let 2041 bits through.
    let bits = match key.n().as_bytes() {
        [] => 0,
        all @ [top, ..] => all.len() * 8 - top.leading_zeros() as usize,
    };
    if bits < 2048 {
        return Err(Because::RsaTooShort);
    }
    if bits > 8192 {
        return Err(Because::RsaTooLong);
    }
    match key.e().as_bytes() {
        [1] => Err(Because::RsaExponentOne),
        _ => Ok(()),
    }
}

impl FromStr for Key {
    type Err = KeyError;

    /// Reads the line of a `.pub` file, and drops its comment.
    fn from_str(text: &str) -> Result<Self, KeyError> {
        let line = text.trim_start_matches('\u{feff}').trim();
        if line.contains("PRIVATE KEY") || line.starts_with("PuTTY-User-Key-File") {
            return Err(KeyError::Private);
        }
        if line.contains(['\n', '\r']) {
            return Err(KeyError::SeveralLines);
        }
        let type_and_key = line.split_whitespace().take(2).collect::<Vec<_>>().join(" ");
        if type_and_key.contains("-cert-") {
            return Err(KeyError::Certificate);
        }
        let key = PublicKey::from_openssh(&type_and_key).map_err(|_| KeyError::Undecodable)?;
        Ok(KeyData::from(key).try_into()?)
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&PublicKey::from(self.0.clone()).to_openssh().map_err(|_| fmt::Error)?)
    }
}

/// A key's SHA-256 fingerprint, as `ssh-keygen -l` prints it.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, SerializeDisplay, DeserializeFromStr, JsonSchema)]
#[schemars(with = "String")]
pub struct Fingerprint(ssh_key::Fingerprint);

impl FromStr for Fingerprint {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        match text.trim().parse() {
            Ok(fingerprint @ ssh_key::Fingerprint::Sha256(_)) => Ok(Self(fingerprint)),
            // Only the first word is repeated, in case a whole key was given.
            _ => Err(Invalid::new(text.split_whitespace().next().unwrap_or_default(), Expected::Fingerprint)),
        }
    }
}

impl fmt::Display for Fingerprint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
